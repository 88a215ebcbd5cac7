"""The subscribers in Python and Node.js."""

import json
import signal
from collections.abc import Iterable
from typing import Any

import pytest
from harness import METERS, SUBSCRIBE, SUBSCRIBERS, Daemon, Spawn, output_of, run, wait_until
from listener import Listener
from slicegate import Client
from slicegate.v1.ingest_pb2 import VERDICT_ACCEPTED, IngestStreamRequest

each_subscriber = pytest.mark.parametrize("subscribe", SUBSCRIBERS.values(), ids=SUBSCRIBERS)


def ingest(daemon: Daemon, meters: list[dict[str, Any]]) -> None:
    requests = (IngestStreamRequest(frames=bytes.fromhex(meter["frame"])) for meter in meters)
    with daemon.client() as client:
        verdicts = [response.verdicts[0] for response in client.ingest.IngestStream(requests)]
    assert verdicts == [VERDICT_ACCEPTED] * len(meters)


def parsed(lines: Iterable[str]) -> list[dict[str, Any]]:
    return [json.loads(line) for line in lines]


def rows_for(meters: list[dict[str, Any]]) -> list[dict[str, Any]]:
    fields = ("device_id", "key_version", "counter", "payload")
    return [{field: meter[field] for field in fields} for meter in meters]


def has_caught_up(daemon: Daemon) -> bool:
    return [consumer["lag"] for consumer in daemon.rows("consumer", "list")] == [0]


@each_subscriber
def test_resumes_after_it_is_killed(fleet: Daemon, spawn: Spawn, subscribe: list[str]) -> None:
    settings = fleet.settings_for("read")
    ingest(fleet, METERS[:4])
    app = spawn([*subscribe, "billing"], settings)
    wait_until(lambda: len(app.out) >= 4 and has_caught_up(fleet))
    app.kill()
    app.wait()
    ingest(fleet, METERS[4:])

    resumed = output_of([*subscribe, "billing", "--no-follow"], settings)
    assert parsed(app.out) == rows_for(METERS[:4])
    assert parsed(resumed.splitlines()) == rows_for(METERS[4:])


@each_subscriber
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "crash"])
def test_resumes_after_the_daemon_restarts(
    fleet: Daemon, spawn: Spawn, subscribe: list[str], ending: int
) -> None:
    app = spawn([*subscribe, "billing"], fleet.settings_for("read"))
    ingest(fleet, METERS[:4])
    wait_until(lambda: has_caught_up(fleet))
    fleet.stop(ending)
    app.logged("will try again")
    fleet.start()
    ingest(fleet, METERS[4:])
    wait_until(lambda: len(app.out) >= len(METERS))
    assert parsed(app.out) == rows_for(METERS)


def test_reads_only_the_groups_that_it_names(fleet: Daemon, client: Client) -> None:
    for meter, group in zip(METERS, ["north", "south", "east"], strict=False):
        client.set_device(meter["device_id"], group=group)
    ingest(fleet, METERS)
    groups = "--group north --group east --group west".split()
    result = run([*SUBSCRIBE, "billing", "--no-follow", *groups], fleet.settings_for("read"))
    assert parsed(result.stdout.splitlines()) == rows_for([METERS[0], METERS[2]])
    assert (result.returncode, result.stderr) == (0, "there is no group west yet\n")


@each_subscriber
def test_commits_nothing_that_it_failed_to_handle(fleet: Daemon, subscribe: list[str]) -> None:
    settings = fleet.settings_for("read")
    ingest(fleet, METERS)
    command = [*subscribe, "billing", "--no-follow"]
    failed = run(["sh", "-c", '"$@" > /dev/full', "sh", *command], settings)
    assert failed.returncode != 0 and "no space left" in failed.stderr.lower()
    assert parsed(output_of(command, settings).splitlines()) == rows_for(METERS)


def test_node_keeps_every_bit_of_an_id(daemon: Daemon) -> None:
    # A Number takes the first two for the same id, and a signed integer cannot hold the last.
    ids = [f"{each:016x}" for each in (2**53, 2**53 + 1, 0x70B3D57ED0000001, 2**64 - 2)]
    for each in ids:
        Listener(daemon, each).report(b"a")
    settings = daemon.settings_for("read")

    def read(*arguments: str) -> list[str]:
        printed = output_of([*SUBSCRIBERS["node"], *arguments, "--no-follow"], settings)
        return [row["device_id"] for row in parsed(printed.splitlines())]

    assert read("all") == ids
    assert read("some", "--device", ids[1], "--device", ids[3].upper()) == [ids[1], ids[3]]
    refused = run([*SUBSCRIBERS["node"], "bad", "--device", "1234"], settings)
    assert refused.returncode == 1 and "not a device id" in refused.stderr
