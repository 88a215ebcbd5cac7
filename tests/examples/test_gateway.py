import json
import resource
import signal
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from pathlib import Path

import grpc
import pytest
from harness import GATEWAY, LISTENERS, METERS, PATIENCE_SECONDS, Daemon, Process, Spawn, wait_until
from listener import Listener
from radio import Device, port_of
from slicegate import Client
from slicegate.v1 import ingest_pb2 as ingest
from slicegate.v1.admin_pb2 import GetStatusRequest


@pytest.fixture
def gateway(fleet: Daemon, spawn: Spawn) -> Process:
    return spawn(GATEWAY, fleet.settings_for("ingest"))


@pytest.fixture
def devices(gateway: Process) -> list[Device]:
    return [Device(gateway, meter) for meter in METERS]


def verdicts(daemon: Daemon) -> dict[str, int]:
    with daemon.client() as client:
        counts = client.admin.GetStatus(GetStatusRequest()).verdicts
    return {each.verdict: each.frames for each in counts if each.frames}


def assert_each_was_delivered_once(daemon: Daemon) -> None:
    payloads = [message["payload"] for message in daemon.rows("tail", "--no-follow")]
    assert sorted(payloads) == sorted(meter["payload"] for meter in METERS)


def test_only_the_sender_hears_its_acknowledgement(
    fleet: Daemon, gateway: Process, devices: list[Device]
) -> None:
    faulty = Device(gateway, METERS[0])
    gateway.send_signal(signal.SIGSTOP)  # so that these share a bundle
    for device in devices:
        bad_tag = device.frame[:-1] + bytes([device.frame[-1] ^ 1])
        faulty.send(bad_tag + device.frame[:-3])
        device.send()
        faulty.send(bad_tag)
        faulty.send(b"")
    gateway.send_signal(signal.SIGCONT)

    assert all(device.is_acknowledged() for device in devices)
    assert faulty.receive(seconds=1) is None  # which is also time enough for a wrong retry
    assert verdicts(fleet) == {"accepted": len(devices), "bad_tag": 2 * len(devices)}
    devices[0].send()
    assert devices[0].is_acknowledged()
    assert_each_was_delivered_once(fleet)


def test_each_reply_goes_to_the_address_of_its_uplink(
    fleet: Daemon, client: Client, gateway: Process, devices: list[Device]
) -> None:
    fleet.import_keys("framed", LISTENERS)
    # Every third listener has nothing queued, and is owed a plain acknowledgement.
    queued = {
        each["device_id"]: client.send_downlink(each["device_id"], bytes(i)).downlink_id
        for i, each in enumerate(LISTENERS)
        if i % 3
    }
    radios, faulty = [Device(gateway) for _ in LISTENERS], Device(gateway)
    gateway.send_signal(signal.SIGSTOP)  # so that these share a bundle
    for listener, radio, device in zip_longest(LISTENERS, radios, devices):
        uplink = bytes.fromhex(listener["uplink"])
        faulty.send(uplink[:-1] + bytes([uplink[-1] ^ 1]))
        radio.send(uplink)
        if device:
            device.send()
    gateway.send_signal(signal.SIGCONT)

    for i, (listener, radio) in enumerate(zip(LISTENERS, radios, strict=True)):
        reply = radio.receive()
        assert reply and reply[4:16] == bytes.fromhex(listener["uplink"])[4:16]
        if listener["device_id"] in queued:
            assert (reply[0], len(reply)) == (0x14, 29 + i)
            assert int.from_bytes(reply[16:20]) == queued[listener["device_id"]]
        else:
            assert (reply[0], len(reply)) == (0x12, 24)
    assert all(device.is_acknowledged() for device in devices)
    assert faulty.receive(seconds=0.2) is None
    assert all(radio.receive(seconds=0.01) is None for radio in radios)


def test_each_downlink_has_a_datagram_of_its_own(
    fleet: Daemon, client: Client, gateway: Process, valve: Listener, pump: Listener
) -> None:
    client.send_downlink(valve.id, b"open")
    client.send_downlink(pump.id, bytes(255))
    radio = Device(gateway)
    radio.send(valve.uplink() + pump.uplink())
    assert valve.handle(radio.receive()) == b"open"
    assert pump.handle(radio.receive()) == bytes(255)

    radio.send(valve.uplink())
    assert valve.handle(radio.receive()) is None
    assert [each["state"] for each in fleet.rows("downlink", "list")] == ["delivered", "sent"]


def test_a_retransmission_draws_a_lost_downlink_again(
    client: Client, gateway: Process, valve: Listener
) -> None:
    client.send_downlink(valve.id, b"open")
    uplink = valve.uplink()
    for radio in Device(gateway), Device(gateway):
        radio.send(uplink)
        assert valve.handle(radio.receive()) == b"open"


def test_carries_a_mixed_load(fleet: Daemon, gateway: Process) -> None:
    traffic = "--rate 5000 --duration 1s --bundle 8 --payload 0,16,1024 --confirmed 50%"
    faults = "--duplicates 5% --invalid 5%"
    gateway_address = f"127.0.0.1:{port_of(gateway)}"
    result = json.loads(fleet.load("--udp", gateway_address, *traffic.split(), *faults.split()))
    assert result["delivered"] == result["verdicts"]["accepted"] > 2000
    assert result["acknowledged"] > 1000
    assert result["unaccounted"] >= 0, "the daemon got some frames twice"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "crash"])
def test_holds_frames_across_a_restart(
    fleet: Daemon, gateway: Process, devices: list[Device], ending: int
) -> None:
    before, in_flight, meanwhile = devices[0], devices[1:5], devices[5:]
    before.send()
    assert before.is_acknowledged()
    fleet.process.send_signal(signal.SIGSTOP)
    for device in in_flight:
        device.send()
    assert in_flight[0].receive(seconds=0.3) is None
    fleet.process.send_signal(ending)
    fleet.stop(signal.SIGCONT)
    gateway.logged("will try again")
    for device in meanwhile:
        device.send()
    fleet.start()

    assert all(device.is_acknowledged() for device in in_flight + meanwhile)
    assert_each_was_delivered_once(fleet)


def test_retries_until_the_disk_takes_the_frames(fleet: Daemon, devices: list[Device]) -> None:
    pid, limit = fleet.process.pid, resource.RLIMIT_FSIZE
    usual = resource.prlimit(pid, limit)
    resource.prlimit(pid, limit, (0, usual[1]))
    for device in devices:
        device.send()
    wait_until(lambda: verdicts(fleet).get("storage_failed", 0) >= 2 * len(devices))
    assert devices[0].receive(seconds=0.1) is None
    resource.prlimit(pid, limit, usual)

    assert all(device.is_acknowledged() for device in devices)
    assert_each_was_delivered_once(fleet)


def test_finishes_what_it_holds_before_it_stops(
    fleet: Daemon, gateway: Process, devices: list[Device]
) -> None:
    devices[0].send()
    assert devices[0].is_acknowledged()
    fleet.process.send_signal(signal.SIGSTOP)
    devices[1].send()
    assert devices[1].receive(seconds=0.5) is None
    gateway.terminate()
    assert devices[1].receive(seconds=0.2) is None
    fleet.process.send_signal(signal.SIGCONT)
    assert devices[1].is_acknowledged()
    assert gateway.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize("held", [0, 1])
def test_stopped_with_no_daemon_it_fails_only_if_frames_are_lost(
    fleet: Daemon, gateway: Process, devices: list[Device], held: int
) -> None:
    fleet.stop(signal.SIGKILL)
    for device in devices[:held]:
        device.send()
    gateway.logged(f"holding {held} frames")
    gateway.terminate()
    assert gateway.wait(PATIENCE_SECONDS) == (1 if held else 0)


def test_gives_up_when_its_token_is_revoked(
    fleet: Daemon, gateway: Process, devices: list[Device]
) -> None:
    devices[0].send()
    assert devices[0].is_acknowledged()
    fleet.cli("token", "revoke", "only-ingest")
    devices[1].send()
    assert gateway.wait(PATIENCE_SECONDS) == 1
    assert "try again" not in gateway.logged("Unauthenticated")


def test_retries_two_verdicts_and_no_others(tmp_path: Path, spawn: Spawn) -> None:
    """A stand-in answers here, since a real daemon cannot be overloaded frame by frame."""
    seen: Counter[int] = Counter()

    def answer(
        requests: Iterator[ingest.IngestStreamRequest], _: object
    ) -> Iterator[ingest.IngestStreamResponse]:
        for request in requests:
            wishes = request.frames[23::24]  # Each frame ends with the verdict to get twice.
            seen.update(wishes)
            names = [ingest.Verdict.keys()[wish if seen[wish] < 3 else -1] for wish in wishes]
            yield ingest.IngestStreamResponse(verdicts=names)  # type: ignore[arg-type]

    handler = grpc.stream_stream_rpc_method_handler(
        answer, ingest.IngestStreamRequest.FromString, ingest.IngestStreamResponse.SerializeToString
    )
    routes = grpc.method_handlers_generic_handler(
        "slicegate.v1.IngestService", {"IngestStream": handler}
    )
    server = grpc.server(ThreadPoolExecutor(), [routes])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        token = tmp_path / "token"
        token.write_text("any")
        gateway = spawn(GATEWAY, {"SLICEGATE_SERVER": address, "SLICEGATE_TOKEN_FILE": str(token)})
        every = ingest.Verdict.values()
        frames = [b"\x10\x00\x00\x08" + bytes(19) + bytes([verdict]) for verdict in every]
        Device(gateway, METERS[0]).send(b"".join(frames))
        wait_until(lambda: len(seen) == len(every))
        gateway.terminate()
        assert gateway.wait(PATIENCE_SECONDS) == 0
    finally:
        server.stop(None)
    retried = (ingest.VERDICT_OVERLOADED, ingest.VERDICT_STORAGE_FAILED)
    assert seen == {verdict: 3 if verdict in retried else 1 for verdict in every}
