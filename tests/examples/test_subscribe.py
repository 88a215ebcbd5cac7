import json
import signal
from typing import Any

import pytest
from harness import METERS, SUBSCRIBE, Daemon, Spawn, output_of, run, wait_until
from slicegate import Client
from slicegate.v1.ingest_pb2 import VERDICT_ACCEPTED, IngestStreamRequest


def ingest(daemon: Daemon, meters: list[dict[str, Any]]) -> None:
    requests = (IngestStreamRequest(frames=bytes.fromhex(meter["frame"])) for meter in meters)
    with daemon.client() as client:
        verdicts = [response.verdicts[0] for response in client.ingest.IngestStream(requests)]
    assert verdicts == [VERDICT_ACCEPTED] * len(meters)


def lines_for(meters: list[dict[str, Any]]) -> list[str]:
    fields = ("device_id", "key_version", "counter", "payload")
    return [json.dumps({field: meter[field] for field in fields}) + "\n" for meter in meters]


def has_caught_up(daemon: Daemon) -> bool:
    return [consumer["lag"] for consumer in daemon.rows("consumer", "list")] == [0]


def test_resumes_after_it_is_killed(fleet: Daemon, spawn: Spawn) -> None:
    settings = fleet.settings_for("read")
    ingest(fleet, METERS[:4])
    app = spawn([*SUBSCRIBE, "billing"], settings)
    wait_until(lambda: len(app.out) >= 4 and has_caught_up(fleet))
    app.kill()
    app.wait()
    ingest(fleet, METERS[4:])

    resumed = output_of([*SUBSCRIBE, "billing", "--no-follow"], settings)
    assert app.out == lines_for(METERS[:4])
    assert resumed == "".join(lines_for(METERS[4:]))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "crash"])
def test_resumes_after_the_daemon_restarts(fleet: Daemon, spawn: Spawn, ending: int) -> None:
    app = spawn([*SUBSCRIBE, "billing"], fleet.settings_for("read"))
    ingest(fleet, METERS[:4])
    wait_until(lambda: has_caught_up(fleet))
    fleet.stop(ending)
    app.logged("will try again")
    fleet.start()
    ingest(fleet, METERS[4:])
    wait_until(lambda: len(app.out) >= len(METERS))
    assert app.out == lines_for(METERS)


def test_reads_only_the_groups_that_it_names(fleet: Daemon, client: Client) -> None:
    for meter, group in zip(METERS, ["north", "south", "east"], strict=False):
        client.set_device(meter["device_id"], group=group)
    ingest(fleet, METERS)
    groups = "--group north --group east --group west".split()
    result = run([*SUBSCRIBE, "billing", "--no-follow", *groups], fleet.settings_for("read"))
    assert (result.returncode, result.stdout) == (0, "".join(lines_for([METERS[0], METERS[2]])))
    assert result.stderr == "there is no group west yet\n"


def test_commits_nothing_that_it_failed_to_handle(fleet: Daemon) -> None:
    settings = fleet.settings_for("read")
    ingest(fleet, METERS)
    command = [*SUBSCRIBE, "billing", "--no-follow"]
    failed = run(["sh", "-c", '"$@" > /dev/full', "sh", *command], settings)
    assert failed.returncode != 0 and "No space left" in failed.stderr
    assert output_of(command, settings) == "".join(lines_for(METERS))
