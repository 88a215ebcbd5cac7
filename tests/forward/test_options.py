"""A bad option stops the forwarder with an error that names it, and quotes no secret."""

import base64
import re
from types import SimpleNamespace

import pytest
from harness import run
from local_broker import free_port

MQTT, HTTP = "mqtt://{address}", "http://{address}/"
SECRET = base64.b64encode(b"hunter2" * 4).decode()
FILES = {
    "empty": "",
    "short": base64.b64encode(bytes(23)).decode(),
    "long": base64.b64encode(bytes(65)).decode(),
    "text": "hunter2 is not base64, nor a header, nor a key",
    "five": f"{SECRET}\n" * 5,
    "huge": "X-A: " + "a" * 65536,
    "good": SECRET,
}
# The URL, the options, and a pattern that the error must match.
CASES = [
    ("ftp://{address}", [], "mqtt"),
    ("{address}", [], "mqtt"),
    ("mqtt://127.0.0.1:70000", [], "URL|port"),
    ("mqtt://ann:hunter2@{address}", [], "--password-file"),
    (MQTT, ["--mqtt-version=4"], "--mqtt-version"),
    (MQTT, ["--username=ann", "--password-file=absent"], "absent"),
    (MQTT, ["--username=ann", "--password-file=huge"], "huge"),
    (MQTT, ["--secret-file=good"], "--secret-file"),
    (MQTT, ["--target-ca=good"], "--target-ca"),
    ("mqtts://{address}", ["--target-ca=absent"], "absent"),
    ("https://{address}", ["--target-cert=text"], "--target-key"),
    (HTTP, ["--downlinks"], "--downlinks"),
    (MQTT, ["--downlinks", "--no-follow"], "--no-follow"),
    ("http://ann:hunter2@{address}", [], "--header-file"),
    (HTTP, ["--topic=a"], "--topic"),
    (HTTP, ["--dead-letters=absent/dead"], "absent/dead"),
    (HTTP, ["--from=yesterday"], "--from|cursor"),
    (HTTP, [f"--header=X-{index}: 1" for index in range(65)], "header"),
    *[(HTTP, [f"--header={each}"], "header") for each in ("X", "X: 1\r\nY: 2", "X: " + "a" * 8193)],
    *[(HTTP, [f"--header-file={each}"], f"--header-file|{each}") for each in ("text", "huge")],
    *[
        (HTTP, [f"--secret-file={each}"], "secret")
        for each in ("empty", "short", "long", "text", "five")
    ],
    *[(HTTP, [f"--batch={each}"], "--batch") for each in (0, 10001)],
    *[(HTTP, [f"--timeout={each}"], "--timeout") for each in ("999ms", "11m")],
    *[(HTTP, [f"--shard={each}"], "--shard") for each in ("2/2", "0/0", "1")],
    *[
        (MQTT, ["--topic", each], "--topic")
        for each in ("", "a/+", "a/#", "{counter}", "{name", "{label.}", "a" * 1025)
    ],
    *[
        (MQTT, ["--downlinks", f"--downlink-topic={each}"], "--downlink-topic")
        for each in ("{device_id}", "{group}", "x{group}/{device_id}", "{group}/{device_id}/{name}")
    ],
]


def test_bad_options(daemon, tmp_path, monkeypatch, subtests):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    address = f"127.0.0.1:{free_port()}"
    for url, options, word in CASES:
        with subtests.test(f"{url} {options}"[:100]):
            target = SimpleNamespace(arguments=[url.format(address=address)])
            error = daemon.error_of(target, *options)
            assert re.search(word, error) and "hunter2" not in error and SECRET not in error


def test_the_consumer_is_required(daemon, webhook):
    result = run(["slicegate", "forward", *webhook.arguments, f"--data={daemon.data}"], {})
    assert result.returncode > 0 and "--consumer" in result.stderr


@pytest.mark.parametrize(
    "has, options, lacks", [("send", [], "read"), ("read", ["--downlinks"], "send")]
)
def test_a_missing_role_is_named(daemon, broker, has, options, lacks):
    result = run(*daemon.invocation(broker, options, token=["--role", has]))
    assert result.returncode > 0 and lacks in result.stderr
