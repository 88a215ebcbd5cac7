"""An AES-128 device that listens for downlinks, written from docs/protocol.md."""

import hashlib
import struct

from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC
from harness import PATIENCE_SECONDS, Daemon
from slicegate.v1.ingest_pb2 import VERDICT_ACCEPTED, IngestRequest

ACKNOWLEDGEMENT, LISTENING_UPLINK, DOWNLINK = 0x12, 0x13, 0x14
HEADER = struct.Struct(">BBHI8s")
TAG_BYTES = 8


class Listener:
    """Registers itself with the daemon. It stays within key version 0 and the first segment."""

    def __init__(self, daemon: Daemon, device_id: str) -> None:
        self.id, self._daemon, self._id_bytes = device_id, daemon, bytes.fromhex(device_id)
        self._counter, self._handled = 0, bytes(4)
        root = hashlib.sha256(self._id_bytes).digest()[:16]
        row = {"device_id": device_id, "cipher": "aes-128", "root_key": root.hex()}
        daemon.import_keys("framed", [row])
        derivation = CMAC(AES(root))
        derivation.update(self._id_bytes + b"\x01" + bytes(7))
        self._cipher = AESCCM(derivation.finalize(), TAG_BYTES)

    def uplink(self, payload: bytes = b"", room: int = 255) -> bytes:
        self._counter += 1
        plaintext = self._handled + bytes([room]) + payload
        length = len(plaintext) + TAG_BYTES
        header = HEADER.pack(LISTENING_UPLINK, 0, length, self._counter, self._id_bytes)
        return header + self._cipher.encrypt(header[:13], plaintext, None)

    def handle(self, reply: bytes | None) -> bytes | None:
        """Verifies the last uplink's reply. Returns its data, or None for an acknowledgement."""
        assert reply
        kind, _, length, counter, device = HEADER.unpack_from(reply)
        assert (length, counter, device) == (len(reply) - 16, self._counter, self._id_bytes)
        if kind == ACKNOWLEDGEMENT:
            self._cipher.decrypt(reply[:13], reply[16:], None)
            return None
        self._handled = reply[16:20]
        mixed = bytes(a ^ b for a, b in zip(reply[8:12], self._handled, strict=True))
        plaintext = self._cipher.decrypt(reply[:8] + mixed + reply[12:13], reply[20:], None)
        assert (kind, plaintext[0]) == (DOWNLINK, 0)
        return plaintext[1:]

    def report(self, payload: bytes = b"", room: int = 255) -> bytes | None:
        """Sends an uplink straight to the daemon, and handles the reply."""
        request = IngestRequest(frames=self.uplink(payload, room), want_downlinks=True)
        with self._daemon.client() as client:
            response = client.ingest.Ingest(request, timeout=PATIENCE_SECONDS, wait_for_ready=True)
        assert list(response.verdicts) == [VERDICT_ACCEPTED]
        return self.handle(b"".join(response.downlinks) + response.acknowledgements)
