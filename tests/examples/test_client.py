"""The Python client's typed methods for messages, devices, groups and tokens."""

import re
import signal
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from harness import PATIENCE_SECONDS, ROOT, Daemon, output_of
from listener import Listener
from slicegate import Client
from slicegate.v1.admin_pb2 import ListTokensRequest
from slicegate.v1.device_pb2 import GetRequest
from slicegate.v1.message_pb2 import Message


def payloads(messages: Iterable[Message]) -> list[bytes]:
    return [message.payload for message in messages]


def test_commits_only_what_was_handled(client: Client, valve: Listener) -> None:
    valve.report(b"a")
    assert next(client.subscribe("billing")).payload == b"a"
    assert payloads(client.subscribe("billing", follow=False)) == [b"a"]
    assert payloads(client.subscribe("billing", follow=False)) == []
    assert payloads(client.subscribe("billing", start="oldest", follow=False)) == [b"a"]


@pytest.mark.parametrize("consumer", ["", "billing"])
def test_resumes_from_its_cursor_after_a_crash(
    daemon: Daemon, client: Client, valve: Listener, consumer: str
) -> None:
    valve.report(b"before")
    messages = client.subscribe(consumer, start="now")
    valve.report(b"a")
    assert next(messages).payload == b"a"
    daemon.stop(signal.SIGKILL)
    with ThreadPoolExecutor() as pool:
        following = pool.submit(next, messages)  # A consumer's commit now finds no daemon.
        daemon.start()
        valve.report(b"b")
        assert following.result().payload == b"b"
    if consumer:
        assert payloads(client.subscribe(consumer, follow=False)) == [b"b"]


def test_filters_and_details(client: Client, valve: Listener, pump: Listener) -> None:
    client.set_device(valve.id, name="inlet", group="north", labels={"floor": "2"})
    valve.report(b"a")
    pump.report(b"b")
    (first,) = client.subscribe(groups="north", details=True, follow=False)
    assert (first.name, first.group, dict(first.labels)) == ("inlet", "north", {"floor": "2"})
    assert payloads(client.subscribe(devices=pump.id, follow=False)) == [b"b"]
    assert payloads(client.subscribe(cursor=first.cursor, follow=False)) == [b"b"]
    with pytest.raises(ValueError, match="at most 10,000"):
        client.subscribe(devices=range(10_001))
    with pytest.raises(grpc.RpcError) as refusal:
        client.subscribe(heartbeat=timedelta(milliseconds=1))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_closing_the_client_ends_its_streams(client: Client) -> None:
    with ThreadPoolExecutor() as pool:
        messages = pool.submit(payloads, client.subscribe("billing"))
        changes = pool.submit(list, client.watch_downlinks())
        time.sleep(0.2)  # so that both are waiting for the daemon
        client.close()
        assert (messages.result(PATIENCE_SECONDS), changes.result(PATIENCE_SECONDS)) == ([], [])


def test_a_dropped_iterator_frees_its_stream(client: Client, valve: Listener) -> None:
    for _ in range(300):  # more than the daemon allows at once
        client.subscribe()
    valve.report(b"a")
    assert payloads(client.subscribe(follow=False)) == [b"a"]


def test_sets_devices_and_groups(client: Client, valve: Listener, pump: Listener) -> None:
    number = int(valve.id, 16)
    assert client.set_device(valve.id, name="inlet", labels={"floor": "2", "make": "x"}) == 1
    assert client.set_device([number, pump.id.upper()], group="north") == 2
    assert client.set_device([number, pump.id], labels={"make": ""}) == 1
    device = client.devices.Get(GetRequest(device_id=number)).device
    assert (device.name, device.group, dict(device.labels)) == ("inlet", "north", {"floor": "2"})

    client.set_group("north", silent_after=timedelta(hours=1))
    north = {group.name: group for group in client.list_groups()}["north"]
    assert (north.devices, north.silent_after_us) == (2, 3_600_000_000)
    client.set_group("north", silent_after=None)
    assert not any(group.HasField("silent_after_us") for group in client.list_groups())

    bad: int | str
    for bad in "1234", f"0x{valve.id[2:]}", -1, 1 << 64:
        with pytest.raises(ValueError, match="not a device id"):
            client.set_device(bad, name="")


def test_creates_limited_tokens(
    daemon: Daemon, client: Client, valve: Listener, pump: Listener
) -> None:
    client.set_device(valve.id, group="north")
    valve.report(b"ours")
    pump.report(b"theirs")
    end = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)
    token = client.create_token("north", ["read", "view"], groups=["north"], expires=end)
    with Client(daemon.address, token) as tenant:
        assert payloads(tenant.subscribe("billing", follow=False)) == [b"ours"]
        assert [group.name for group in tenant.list_groups()] == ["north"]
        with pytest.raises(grpc.RpcError) as refusal:
            tenant.watch_downlinks()
        assert refusal.value.code() == grpc.StatusCode.PERMISSION_DENIED

    client.create_token("brief", "read", expires=timedelta(hours=1))
    listed = client.admin.ListTokens(ListTokensRequest()).tokens
    expiry = {each.name: each.expires_at_us / 1e6 for each in listed}
    assert expiry["north"] == end.timestamp()
    assert expiry["brief"] == pytest.approx(time.time() + 3600, abs=PATIENCE_SECONDS)
    with pytest.raises(ValueError, match="at least one group"):
        client.create_token("everything", "read", groups=[])


def test_the_readme_example_works(daemon: Daemon, client: Client, valve: Listener) -> None:
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "examples/README.md").read_text(), re.S)
    client.set_device(valve.id, name="inlet", group="north")
    valve.report(b"leak")
    printed = output_of([sys.executable, "-c", code], daemon.settings_for("admin"))
    assert printed == "inlet b'leak'\n"
    assert valve.report() == b"close"
