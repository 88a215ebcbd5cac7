"""A real daemon on loopback, and the examples as processes."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from local_daemon import LocalDaemon, wait_for
from slicegate import Client

ROOT = Path(__file__).parents[2]
GATEWAY = [str(ROOT / "examples/go-gateway/bin/gateway"), "-listen", "127.0.0.1:0"]
SUBSCRIBE = [sys.executable, str(ROOT / "examples/python/subscribe.py")]
SUBSCRIBERS = {"python": SUBSCRIBE, "node": ["node", str(ROOT / "examples/node/subscribe.js")]}
SEND_DOWNLINK = [sys.executable, str(ROOT / "examples/python/send_downlink.py")]
DECRYPTERS = {
    "python": [sys.executable, str(ROOT / "examples/python/decrypt.py")],
    "java": ["java", "-jar", str(ROOT / "examples/java/target/decrypt.jar")],
}
PATIENCE_SECONDS = 60

# A confirmed frame and its acknowledgement for each cipher, each from a device of its own.
METERS: list[dict[str, Any]] = [
    vector
    for vector in json.loads((ROOT / "tests/data/frames.json").read_text())
    if "acknowledgement" in vector and vector["key_version"] == 0
]

# A device's first listening uplink for each cipher, with room for 32 bytes.
LISTENERS: list[dict[str, Any]] = [
    vector
    for vector in json.loads((ROOT / "tests/data/downlinks.json").read_text())
    if vector["handled"] == "00000000"
]

Settings = dict[str, str]


def environment(settings: Settings) -> Settings:
    """Keeps the tests from any daemon or proxy that the shell names."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("SLICEGATE_") and not name.lower().endswith("_proxy")
    } | settings


def run(
    command: list[str], settings: Settings, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=environment(settings),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


def output_of(command: list[str], settings: Settings, stdin: str = "") -> str:
    result = run(command, settings, stdin)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wait_until(holds: Callable[[], object]) -> None:
    wait_for("a condition", holds, PATIENCE_SECONDS, interval=0.02)


class Process(subprocess.Popen[str]):
    """Runs in the background, and gathers the lines of both its outputs."""

    def __init__(self, command: list[str], settings: Settings) -> None:
        pipe = subprocess.PIPE
        super().__init__(
            command,
            env=environment(settings),
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
        )
        self.out: list[str] = []
        self.log: list[str] = []
        for stream, lines in (self.stdout, self.out), (self.stderr, self.log):
            threading.Thread(target=self._gather, args=(stream, lines), daemon=True).start()

    @staticmethod
    def _gather(stream: IO[str], lines: list[str]) -> None:
        with stream:
            for line in stream:
                lines.append(line)

    def logged(self, text: str) -> str:
        """Waits for a line of the log that holds the text."""
        wait_until(lambda: any(text in line for line in self.log))
        return next(line for line in self.log if text in line)


Spawn = Callable[[list[str], Settings], Process]


class Daemon(LocalDaemon):
    process: Process

    def __init__(self, folder: Path, spawn: Spawn, *options: str) -> None:
        super().__init__(folder / "data", *options, spawn=lambda command: spawn(command, {}))
        self.address = self.endpoints["grpc"]

    def client(self) -> Client:
        return Client(self.address, (self.data / "admin.token").read_text().strip())

    def cli(self, *arguments: str, stdin: str = "") -> str:
        return output_of(["slicegate", *arguments, "--data", str(self.data)], {}, stdin)

    def rows(self, *arguments: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.cli(*arguments, "--json").splitlines()]

    def settings_for(self, role: str) -> Settings:
        """What a user would set, with a token that has this role alone."""
        token = self.data.parent / f"{role}.token"
        token.write_text(self.cli("token", "create", f"only-{role}", "--role", role))
        return {"SLICEGATE_SERVER": self.address, "SLICEGATE_TOKEN_FILE": str(token)}

    def import_keys(self, usage: str, devices: list[dict[str, Any]]) -> None:
        keys = self.data.parent / "keys.csv"
        rows = [
            f"{each['device_id']},{each['cipher']},{each['root_key']},{each.get('key_version', 0)}"
            for each in devices
        ]
        keys.write_text("\n".join(["device_id,cipher,key,key_version", *rows, ""]))
        self.cli("device", "import", str(keys), "--usage", usage)

    def load(self, *options: str) -> str:
        """Fails if a plaintext or an acknowledgement is wrong, or an acknowledged frame is lost."""
        loadgen = ["slicegate-loadgen", "--data", str(self.data), "--quiet", "--json"]
        return output_of([*loadgen, *options], {})
