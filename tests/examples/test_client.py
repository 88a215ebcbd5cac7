"""The Python client's typed methods for messages, devices, groups and tokens."""

import re
import signal
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import grpc
import pytest
import slicegate.client
from harness import PATIENCE_SECONDS, ROOT, Daemon, output_of
from listener import Listener
from slicegate import Client
from slicegate.v1.admin_pb2 import ListTokensRequest
from slicegate.v1.device_pb2 import GetRequest
from slicegate.v1.message_pb2 import CommitRequest, Message, SubscribeRequest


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


def test_shards_split_the_devices_and_resume(daemon: Daemon, client: Client) -> None:
    devices = [Listener(daemon, f"70b3d57ed00001{i:02x}") for i in range(12)]

    def report(payload: bytes) -> list[tuple[str, bytes]]:
        for device in devices:
            device.report(payload)
        return [(device.id, payload) for device in devices]

    def read(index: int, count: int) -> list[tuple[str, bytes]]:
        messages = client.subscribe("app", shard=(index, count), follow=False)
        return [(f"{each.device_id:016x}", each.payload) for each in messages]

    sent = report(b"a")
    left, right = read(0, 2), read(1, 2)
    assert left and right and sorted(left + right) == sent
    assert read(0, 2) == read(1, 2) == []
    assert [each["name"] for each in daemon.rows("consumer", "list")] == ["app:0/2", "app:1/2"]

    # Only one of the two workers has read these when three take over.
    sent = report(b"b")
    assert read(0, 2) == [(device, b"b") for device, _ in left]
    assert sorted(read(0, 3) + read(1, 3) + read(2, 3)) == sent

    for shard in (0, 0), (2, 2), (0, 257):
        with pytest.raises(grpc.RpcError) as refusal:
            read(*shard)
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_starts_at_a_time(client: Client, valve: Listener) -> None:
    assert payloads(client.subscribe("billing", follow=False)) == []
    for payload in b"a", b"b", b"c":
        valve.report(payload)
    _, second, _ = client.subscribe(follow=False)
    tick = timedelta(microseconds=1)
    then = datetime.fromtimestamp(0, timezone(timedelta(hours=-7))) + second.received_at_us * tick
    assert payloads(client.subscribe(start=then, follow=False)) == [b"b", b"c"]
    assert payloads(client.subscribe(start=then + tick, follow=False)) == [b"c"]
    unread = client.subscribe("billing", start=then, keep_unread=True, follow=False)
    assert payloads(unread) == [b"a", b"b", b"c"]
    again = client.subscribe("billing", start=then, keep_unread=True, follow=False)
    assert payloads(again) == [b"b", b"c"]
    with pytest.raises(ValueError, match="no time zone"):
        client.subscribe(start=datetime.now())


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

    bad: int | str | bytes
    for bad in "1234", f"0x{valve.id[2:]}", -1, 1 << 64, bytes.fromhex(valve.id):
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


def test_a_program_for_the_first_release_works(daemon: Daemon, valve: Listener) -> None:
    valve.report(b"a")
    token = (daemon.data / "admin.token").read_text().strip()
    with slicegate.client.Client(daemon.address, token, plaintext=True) as client:
        request = SubscribeRequest(consumer="old", stop_at_end=True)
        (message,) = [m for each in client.messages.Subscribe(request) for m in each.messages]
        client.messages.Commit(CommitRequest(consumer="old", cursor=message.cursor))
    assert message.payload == b"a"
    assert [each["lag"] for each in daemon.rows("consumer", "list")] == [0]


def test_the_readme_example_works(daemon: Daemon, client: Client, valve: Listener) -> None:
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "examples/README.md").read_text(), re.S)
    client.set_device(valve.id, name="inlet", group="north")
    valve.report(b"leak")
    printed = output_of([sys.executable, "-c", code], daemon.settings_for("admin"))
    assert printed == "inlet b'leak'\n"
    assert valve.report() == b"close"
