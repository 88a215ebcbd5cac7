"""Publications, topics, logins and refusals."""

import json
import re

import pytest
from harness import output_of, wait_until
from listener import Listener

DEVICE = "70b3d57ed00000a1"


def test_publishes_the_lines_of_tail(daemon, make_broker, version):
    broker = make_broker(version=version)
    daemon.fill(500, "--payload=1,16,1024")
    daemon.forward(broker)
    lines = daemon.cli("tail", "--no-follow", "--json").splitlines()
    assert broker.publications() == [
        (1, False, f"slicegate/default/{json.loads(line)['device_id']}/up", line) for line in lines
    ]
    broker.process.logged("(p5," if version == "5" else "(p2,")


@pytest.mark.parametrize(
    "options, pattern",
    [
        ([], "slicegate-app-[0-9a-f]{8}"),
        (["--shard=1/2"], "slicegate-app-1-[0-9a-f]{8}"),
        (["--client-id=slicegate-mine"], "slicegate-mine"),
    ],
)
def test_client_ids(daemon, broker, options, pattern):
    daemon.fill(100)
    daemon.forward(broker, *options)
    assert re.search(rf" as {pattern} \(", broker.process.logged(" as slicegate-"))


def test_every_field_of_a_template(daemon, broker):
    Listener(daemon, DEVICE).report(b"21.5")
    daemon.cli("device", "set", DEVICE, "--name=Pump", "--label=site=north")
    template = "{group}/{device_id}/v{key_version}/{gateway}/{name}-{label.site}/{label.none}"
    daemon.forward(broker, "--topic", template)
    (message,), (publication,) = daemon.journal("--details"), broker.publications()
    assert publication.topic == f"default/{DEVICE}/v0/{message['gateway']}/Pump-north/-"
    assert json.loads(publication.body) == message


def test_names_and_labels_stay_within_their_level(daemon, make_broker, version):
    levels = {
        "": "-",
        "a/b/": "a%2Fb%2F",
        "+": "%2B",
        "#": "%23",
        "$SYS": "%24SYS",
        "50%2F": "50%252F",
        "\x01\t\r\n\x7f": "%01%09%0D%0A%7F",
        "\x80\x9f": "%C2%80%C2%9F",
        "\ufdd0\uffff\U0001fffe": "%EF%B7%90%EF%BF%BF%F0%9F%BF%BE",
        "Pümpe {group} 水\U0001f4a7": "Pümpe {group} 水\U0001f4a7",
        "/" * 256: "%2F" * 256,
    }
    for index, text in enumerate(levels):
        device = Listener(daemon, f"{index + 1:016x}")
        daemon.cli("device", "set", device.id, "--name", text, "--label", f"site={text}")
        device.report()
    broker = make_broker(version=version)
    daemon.forward(broker, "--topic", "{name}/{label.site}")
    topics = [each.topic for each in broker.publications()]
    assert topics == [f"{level}/{level}" for level in levels.values()]


@pytest.fixture
def login(tmp_path):
    """The settings of a broker that knows one user."""
    file = tmp_path / "users"
    output_of(["mosquitto_passwd", "-c", "-b", str(file), "ann", "sésame 1"], {})
    return f"password_file {file}"


@pytest.mark.parametrize("saved", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n"])
def test_password_files(daemon, make_broker, login, tmp_path, saved):
    broker = make_broker(login)
    (tmp_path / "password").write_bytes(saved.format("sésame 1").encode())
    daemon.fill()
    daemon.forward(broker, "--username=ann", "--password-file", tmp_path / "password")
    assert broker.messages() == daemon.journal()


def test_a_refused_login_stops_it(daemon, make_broker, login, tmp_path, version):
    broker, file = make_broker(login, version=version), tmp_path / "password"
    broker.arguments[0] = broker.arguments[0].replace("//", "//ann@")
    daemon.fill()
    file.write_text("wrong-word")
    error = daemon.error_of(broker, "--password-file", file)
    assert re.search("login|authori[sz]ed", error) and "wrong-word" not in error
    file.write_text("sésame 1")
    daemon.forward(broker, "--password-file", file)
    assert broker.messages() == daemon.journal()


@pytest.fixture
def access_list(daemon, tmp_path):
    """The settings of a broker that refuses the second of three messages."""
    allowed, forbidden = Listener(daemon, DEVICE), Listener(daemon, "70b3d57ed00000b2")
    for device in allowed, forbidden, allowed:
        device.report()
    (tmp_path / "acl").write_text(f"topic write slicegate/default/{DEVICE}/up\n")
    return "allow_anonymous true", f"acl_file {tmp_path / 'acl'}"


def test_a_refused_publication_stops_it(daemon, make_broker, access_list):
    assert "70b3d57ed00000b2" in daemon.error_of(make_broker(*access_list))
    assert daemon.journal("--consumer=app", "--no-commit")[-2:] == daemon.journal()[1:]


def test_dead_letters(daemon, make_broker, access_list, tmp_path):
    broker, file = make_broker(*access_list), tmp_path / "dead"
    forwarder = daemon.follow(broker, "--dead-letters", file)
    wait_until(lambda: daemon.lag() == 0)
    first, refused, last = daemon.journal()
    assert (broker.messages(), json.loads(file.read_text())) == ([first, last], refused)
    assert (forwarder.metric("messages_total"), forwarder.metric("dead_letters_total")) == (2, 1)


def test_the_old_protocol_hides_a_refusal(daemon, make_broker, access_list):
    broker = make_broker(*access_list, version="3.1.1")
    daemon.forward(broker)
    assert (broker.messages(), daemon.lag()) == (daemon.journal()[::2], 0)


def test_a_message_over_the_brokers_size_limit_is_a_refusal(daemon, make_broker, tmp_path):
    broker, file = make_broker("allow_anonymous true", "max_packet_size 1000"), tmp_path / "dead"
    device = Listener(daemon, DEVICE)
    for size in 1, 900, 1:
        device.report(bytes(size))
    daemon.forward(broker, "--dead-letters", file)
    first, refused, last = daemon.journal()
    assert (broker.messages(), json.loads(file.read_text())) == ([first, last], refused)
