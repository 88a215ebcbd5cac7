"""Starts and stops a real Mosquitto on loopback, for the benchmarks and for the Python tests."""

import getpass
import shutil
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from local_daemon import wait_for


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class LocalBroker:
    """Runs Mosquitto from construction until `kill` or the end of a `with`.

    `settings` are lines of mosquitto.conf that follow the listener on `port`.
    """

    def __init__(
        self,
        folder: Path,
        *settings: str,
        spawn: Callable[[list[str]], subprocess.Popen[Any]] = subprocess.Popen,
    ) -> None:
        self.port, self._spawn = free_port(), spawn
        self._file = folder / f"mosquitto-{self.port}.conf"
        # As root it would otherwise change to a user who cannot read the folder.
        user = f"user {getpass.getuser()}"
        lines = ["per_listener_settings true", user, f"listener {self.port} 127.0.0.1", *settings]
        self._file.write_text("\n".join([*lines, ""]))
        self.start()

    def start(self) -> None:
        """Returns once the broker listens, or raises. A restart keeps the port."""
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = self._spawn([program, "-c", str(self._file)])
        try:
            wait_for("Mosquitto", self._is_listening, interval=0.01)
        except BaseException:
            self.kill()
            raise

    def _is_listening(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"Mosquitto exited with status {self.process.returncode}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> "LocalBroker":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
