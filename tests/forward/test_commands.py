"""Downlinks over MQTT: commands, and the changes of their state."""

import json
import time
from datetime import datetime
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

import pytest
from harness import wait_until
from listener import Listener

DEVICE = "70b3d57ed00000a1"
TOPIC = f"slicegate/default/{DEVICE}/down"


@pytest.fixture(autouse=True)
def valve(daemon):
    return Listener(daemon, DEVICE)


def follow(daemon, broker, *options):
    """Returns once the forwarder has subscribed, and has a position among the changes of state."""
    forwarder = daemon.follow(broker, "--downlinks", *options)
    broker.process.logged("-down 1 ")
    wait_until(
        lambda: any(":downlinks" in each["name"] for each in daemon.rows("consumer", "list"))
    )
    return forwarder


def command(broker, payload, *options, topic=TOPIC, **fields):
    broker.publish(topic, json.dumps({"payload": payload, **fields}), *options)


def states(broker, least, topic=TOPIC):
    """Waits for that many distinct answers on the topic, and returns all."""

    def answers():
        bodies = (each.body for each in broker.publications() if each.topic == f"{topic}/state")
        return [json.loads(body) for body in dict.fromkeys(bodies)]

    wait_until(lambda: len(answers()) >= least)
    return answers()


def queued(daemon):
    return [each.get("idempotency_key") for each in daemon.rows("downlink", "list")]


def test_a_command_reaches_the_device_once(daemon, make_broker, version, valve):
    broker = make_broker(version=version)
    forwarder = follow(daemon, broker)
    for _ in range(2):
        command(broker, "003c", id="a7", expires="1h")
    forwarder.wait_for("commands_total", 1, result="repeated")
    assert forwarder.metric("commands_total", result="queued") == 1
    assert [valve.report(), valve.report()] == [b"\x00\x3c", None]

    changes = daemon.rows("downlink", "watch", "--from=start", "--no-follow")
    assert [each["state"] for each in changes] == ["queued", "sent", "delivered"]
    assert states(broker, 3) == [each | {"id": "a7"} for each in changes]
    (listed,) = daemon.rows("downlink", "list")
    created, expires = (datetime.fromisoformat(listed[key]) for key in ("created_at", "expires_at"))
    assert (expires - created).total_seconds() == pytest.approx(3600, abs=60)
    assert [forwarder.metric("up", link=link) for link in ("commands", "states")] == [1, 1]


def test_bad_commands_are_refused_and_block_nothing(daemon, broker):
    forwarder = follow(daemon, broker)
    command(broker, "01", id="taken")
    command(broker, "01", id=7)
    anonymous = ["003c", "[]", "{", '{"payload": "00", "id": 7.5}', "[" * 4000]
    anonymous.append('{"payload": "00"}'.ljust(4097))
    named = {
        "missing": {},
        "number": {"payload": 60},
        "odd": {"payload": "003"},
        "text": {"payload": "open"},
        "long": {"payload": "00" * 256},
        "expiry": {"payload": "00", "expires": "soon"},
        "distant": {"payload": "00", "expires": "366d"},
        "extra": {"payload": "00", "device_id": DEVICE},
        "taken": {"payload": "02"},
        "k" * 129: {"payload": "00"},
    }
    for body in anonymous + [json.dumps(fields | {"id": name}) for name, fields in named.items()]:
        broker.publish(TOPIC, body)
    broker.publish(TOPIC, '{"payload": "00", "id": "last"}'.ljust(4096))

    def refusals():
        answers = (json.loads(each.body) for each in broker.publications() if each.topic != TOPIC)
        return [each for each in answers if each["state"] == "refused"]

    wait_until(lambda: len(refusals()) >= len(anonymous) + len(named))
    forwarder.wait_for("commands_total", 3, result="queued")
    assert queued(daemon) == ["taken", "7", "last"]
    assert all(each["error"] for each in refusals())
    assert {each.get("id") for each in refusals()} >= named.keys()
    assert forwarder.metric("commands_total", result="refused") == len(anonymous) + len(named)


def test_a_topic_cannot_reach_another_groups_device(daemon, broker):
    other, unknown = Listener(daemon, "70b3d57ed00000b2").id, "70b3d57ed00000c3"
    daemon.cli("device", "set", other, "--group=acme")
    follow(daemon, broker)
    errors = set()
    for group, device in ("default", other), ("default", unknown), ("none", other), ("acme", "x"):
        topic = f"slicegate/{group}/{device}/down"
        command(broker, "00", topic=topic, id="a")
        (answer,) = states(broker, 1, topic)
        assert (answer["state"], answer["id"]) == ("refused", "a")
        if group == "default":
            errors.add(answer["error"].replace(device, ""))
    assert len(errors) == 1, "the error must not reveal that the device exists"
    assert queued(daemon) == []


def test_only_the_chosen_groups_on_a_topic_of_ones_own(daemon, broker):
    pump = Listener(daemon, "70b3d57ed00000b2").id
    daemon.cli("device", "set", pump, "--group=acme")
    follow(daemon, broker, "--group=acme", "--downlink-topic=to/{device_id}/{group}")
    subscriptions = [line.split()[-1] for line in broker.process.log if "-down 1 " in line]
    assert subscriptions == ["to/+/acme"]
    daemon.cli("downlink", "send", DEVICE, "00", "--idempotency-key=unseen")
    command(broker, "00", topic=f"to/{DEVICE}/default", id="ignored")
    command(broker, "00", topic=f"to/{pump}/acme", id="seen")
    assert [each["id"] for each in states(broker, 1, f"to/{pump}/acme")] == ["seen"]
    assert states(broker, 0, f"to/{DEVICE}/default") == []
    assert sorted(queued(daemon)) == ["seen", "unseen"]


def test_retained_commands_are_ignored(daemon, make_broker, version):
    broker = make_broker(version=version)
    command(broker, "01", "--retain", id="before")
    forwarder = follow(daemon, broker)
    command(broker, "02", "--retain", id="while connected")
    command(broker, "03", id="plain")
    expected = ["plain"] if version == "5" else ["while connected", "plain"]
    forwarder.wait_for("commands_total", len(expected), result="queued")
    assert queued(daemon) == expected
    assert forwarder.metric("commands_total", result="ignored") >= 1


def test_commands_and_changes_wait_for_a_stopped_forwarder(daemon, make_broker, version, valve):
    broker = make_broker(version=version)
    daemon.cli("downlink", "send", DEVICE, "01")
    forwarder = follow(daemon, broker)
    assert forwarder.stop(SIGTERM) == 0
    assert [valve.report(), valve.report()] == [b"\x01", None]
    command(broker, "02", id="later")
    forwarder.start()
    # The first downlink was queued before the consumer existed.
    assert [each["state"] for each in states(broker, 3)] == ["sent", "delivered", "queued"]
    assert valve.report() == b"\x02"


@pytest.mark.parametrize("killed", [False, True])
def test_commands_wait_for_a_stopped_daemon(daemon, make_broker, version, killed):
    broker = make_broker(version=version)
    forwarder = follow(daemon, broker)
    daemon.stop(SIGKILL)
    ids = [str(index) for index in range(30)]  # more than Mosquitto sends without acknowledgement
    for each in ids:
        command(broker, "00", id=each)
    wait_until(lambda: forwarder.get("/readyz")[0] == 503)
    time.sleep(0.3)  # for a wrong acknowledgement to reach the broker
    if killed:
        forwarder.stop(SIGKILL)
    daemon.start()
    if killed:
        forwarder.start()
    assert [each["id"] for each in states(broker, len(ids))] == ids == queued(daemon)


def test_changes_wait_for_a_stopped_broker(daemon, broker):
    forwarder = follow(daemon, broker)
    broker.kill()
    daemon.cli("downlink", "send", DEVICE, "01", "--idempotency-key=before")
    for link in "commands", "states":
        forwarder.wait_for("failures_total", 1, link=link)
    forwarder.process.send_signal(SIGSTOP)  # so that the app subscribes first
    broker.start()
    forwarder.process.send_signal(SIGCONT)
    broker.process.logged("-down 1 ")
    command(broker, "02", id="after")
    assert [each["id"] for each in states(broker, 2)] == ["before", "after"]


def test_only_the_first_shard_takes_commands(daemon, broker):
    second = daemon.follow(broker, "--downlinks", "--shard=1/2")
    daemon.fill(100)
    second.wait_for("messages_total", 1)
    first = follow(daemon, broker, "--shard=0/2")
    command(broker, "00")
    first.wait_for("commands_total", 1, result="queued")
    assert len([line for line in broker.process.log if "-down 1 " in line]) == 1
    assert len(queued(daemon)) == 1
