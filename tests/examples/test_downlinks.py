"""The Python client's downlinks, and send_downlink.py."""

import signal
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice

import pytest
from harness import (
    LISTENERS,
    METERS,
    PATIENCE_SECONDS,
    SEND_DOWNLINK,
    Daemon,
    Spawn,
    run,
    wait_until,
)
from listener import Listener
from slicegate import Client, DownlinkRefused, OutgoingDownlink
from slicegate.v1 import downlink_pb2 as api

UNKNOWN = "00000000000000ff"


def states(downlinks: Iterable[api.Downlink]) -> list[str]:
    names = (api.DownlinkState.Name(each.state) for each in downlinks)
    return [name.removeprefix("DOWNLINK_STATE_").lower() for name in names]


def test_sends_once_for_each_idempotency_key(client: Client, valve: Listener) -> None:
    first = client.send_downlink(valve.id, b"a", idempotency_key="k", expires=timedelta(hours=2))
    again = client.send_downlink(int(valve.id, 16), b"a", idempotency_key="k")
    assert (again.status, again.downlink_id) == (api.QUEUE_STATUS_REPEATED, first.downlink_id)
    with pytest.raises(DownlinkRefused, match="other data"):
        client.send_downlink(valve.id, b"b", idempotency_key="k")
    (listed,) = client.list_downlinks()
    assert listed.expires_at_us - listed.created_at_us == pytest.approx(7200e6, abs=60e6)
    assert [valve.report(), valve.report()] == [b"a", None]


def test_a_batch_says_which_were_refused(client: Client, valve: Listener) -> None:
    batch = [(valve.id, b"a"), (UNKNOWN, b"b"), (valve.id, bytes(256)), (valve.id, b"d")]
    with pytest.raises(DownlinkRefused, match="2 of 4 .* index 1: there is no device") as raised:
        client.send_downlinks(OutgoingDownlink(*each) for each in batch)
    refusal = raised.value
    assert (refusal.refused, refusal.status) == ([1, 2], api.QUEUE_STATUS_UNKNOWN_DEVICE)
    assert "255 bytes" in refusal.results[2].error
    assert [valve.report(), valve.report()] == [b"a", b"d"]


def test_a_group_keeps_out_other_devices(client: Client, valve: Listener, pump: Listener) -> None:
    client.set_device(valve.id, group="north")
    client.send_downlink(valve.id, b"a", group="north")
    with pytest.raises(DownlinkRefused) as raised:
        client.send_downlink(pump.id, b"b", group="north")
    assert raised.value.status == api.QUEUE_STATUS_UNKNOWN_DEVICE
    assert (valve.report(), pump.report()) == (b"a", None)


def test_lists_every_page_and_cancels(
    fleet: Daemon, client: Client, valve: Listener, pump: Listener
) -> None:
    fleet.import_keys("framed", LISTENERS)
    devices = [valve.id, pump.id, *(each["device_id"] for each in METERS + LISTENERS)]
    batch = [OutgoingDownlink(device, b"a") for device in devices for _ in range(64)]
    assert len(batch) > 1000, "that is the size of a page"
    ids = [result.downlink_id for result in client.send_downlinks(batch)]
    assert [each.downlink_id for each in client.list_downlinks()] == ids

    assert client.cancel_downlinks(valve.id, f"{ids[1]:08x}") == 1
    assert states(client.list_downlinks(valve.id)) == ["queued", "cancelled"] + ["queued"] * 62
    assert client.cancel_downlinks(valve.id) == 63
    assert (valve.report(), pump.report()) == (None, b"a")


def test_a_watch_misses_and_repeats_nothing_across_a_crash(
    daemon: Daemon, client: Client, valve: Listener
) -> None:
    client.send_downlink(valve.id, b"before the watch")
    changes = client.watch_downlinks()
    valve.report()
    sent = next(changes)
    daemon.stop(signal.SIGKILL)
    daemon.start()
    valve.report()
    assert states([sent, *islice(changes, 1)]) == ["sent", "delivered"]
    assert states(client.watch_downlinks(cursor=sent.cursor, follow=False)) == ["delivered"]
    everything = client.watch_downlinks(oldest=True, follow=False)
    assert states(everything) == ["queued", "sent", "delivered"]


def test_a_named_watch_commits_only_what_was_handled(
    daemon: Daemon, client: Client, valve: Listener
) -> None:
    client.send_downlink(valve.id, b"before the watch")
    assert states(client.watch_downlinks("app", follow=False)) == []
    valve.report()
    assert states([next(client.watch_downlinks("app"))]) == ["sent"]
    assert states(client.watch_downlinks("app", follow=False)) == ["sent"]
    daemon.stop(signal.SIGKILL)
    daemon.start()
    valve.report()
    assert states(client.watch_downlinks("app", follow=False)) == ["delivered"]
    everything = client.watch_downlinks("app", oldest=True, follow=False)
    assert states(everything) == ["queued", "sent", "delivered"]


def test_the_example_waits_for_its_own_downlink(
    daemon: Daemon, spawn: Spawn, client: Client, valve: Listener
) -> None:
    settings = daemon.settings_for("send")
    command = [*SEND_DOWNLINK, valve.id, "c0ffee", "--idempotency-key", "k"]
    client.send_downlink(valve.id, b"too large", expires=timedelta(hours=1))
    app = spawn(command, settings)
    wait_until(lambda: app.out)
    assert [valve.report(room=3), valve.report()] == [b"\xc0\xff\xee", None]
    assert app.wait(PATIENCE_SECONDS) == 0
    wait_until(lambda: len(app.out) >= 3)
    ours = f"{list(client.list_downlinks())[1].downlink_id:08x}"
    assert app.out == [f"{ours} {state}\n" for state in ("queued", "sent", "delivered")]

    again = run(command, settings)
    assert (again.returncode, again.stdout) == (0, f"{ours} delivered\n")


def test_the_example_fails_unless_it_is_delivered(daemon: Daemon, valve: Listener) -> None:
    settings = daemon.settings_for("send")
    expired = run([*SEND_DOWNLINK, valve.id, "00", "--expires", "1"], settings)
    assert (expired.returncode, expired.stdout.split()[1::2]) == (1, ["queued", "expired"])
    refused = run([*SEND_DOWNLINK, UNKNOWN, "00"], settings)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("there is no device") and refused.stderr.count("\n") == 1
