"""Devices that talk to the Go gateway."""

import socket
from typing import Any

from harness import PATIENCE_SECONDS, Process


class Device:
    """A meter with a socket of its own."""

    def __init__(self, gateway: Process, meter: dict[str, Any] | None = None) -> None:
        self.frame = bytes.fromhex(meter["frame"]) if meter else b""
        self.acknowledgement = bytes.fromhex(meter["acknowledgement"]) if meter else b""
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.connect(("127.0.0.1", port_of(gateway)))

    def __del__(self) -> None:
        self._socket.close()

    def send(self, datagram: bytes | None = None) -> None:
        self._socket.send(self.frame if datagram is None else datagram)

    def receive(self, seconds: float = PATIENCE_SECONDS) -> bytes | None:
        self._socket.settimeout(seconds)
        try:
            return self._socket.recv(2048)
        except TimeoutError:
            return None

    def is_acknowledged(self) -> bool:
        return self.receive() == self.acknowledgement


def port_of(gateway: Process) -> int:
    return int(gateway.logged("listening on").rpartition(":")[2])
