"""One connection to a daemon, with a stub for each of its services."""

import ipaddress
import os
import threading
from pathlib import Path
from typing import Self

import grpc

from slicegate.bearer import Bearer
from slicegate.v1.admin_pb2_grpc import AdminServiceStub
from slicegate.v1.cipher_pb2_grpc import CipherServiceStub
from slicegate.v1.device_pb2_grpc import DeviceServiceStub
from slicegate.v1.downlink_pb2_grpc import DownlinkServiceStub
from slicegate.v1.ingest_pb2_grpc import IngestServiceStub
from slicegate.v1.message_pb2_grpc import MessageServiceStub

TIMEOUT_SECONDS = 30  # for each call that the typed methods make, except streams

_OPTIONS = [
    ("grpc.max_receive_message_length", 32 << 20),  # a reply is about as large as its request
    ("grpc.max_reconnect_backoff_ms", 2_000),  # by default, two minutes
    # Pings find a daemon that vanished while a stream was quiet.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Connection:
    """Uses TLS if given a certificate, and beyond loopback unless `plaintext` is set."""

    def __init__(
        self,
        server: str,
        token: str,
        *,
        ca: bytes | None = None,
        client_cert: bytes | None = None,
        client_key: bytes | None = None,
        plaintext: bool = False,
    ) -> None:
        if (client_cert is None) != (client_key is None):
            raise ValueError("mutual TLS needs both a client certificate and its key")
        if ca is None and client_cert is None and (plaintext or _is_loopback(server)):
            channel = grpc.insecure_channel(server, _OPTIONS)
        else:
            credentials = grpc.ssl_channel_credentials(ca, client_key, client_cert)
            channel = grpc.secure_channel(server, credentials, _OPTIONS)
        self._channel = grpc.intercept_channel(channel, Bearer(token))
        self._closed = threading.Event()
        self.admin = AdminServiceStub(self._channel)
        self.cipher = CipherServiceStub(self._channel)
        self.devices = DeviceServiceStub(self._channel)
        self.downlinks = DownlinkServiceStub(self._channel)
        self.ingest = IngestServiceStub(self._channel)
        self.messages = MessageServiceStub(self._channel)

    @classmethod
    def from_environment(cls) -> Self:
        """Reads the SLICEGATE_ variables. Raises ValueError or OSError if they will not do."""
        server, token = os.getenv("SLICEGATE_SERVER"), _read("SLICEGATE_TOKEN_FILE")
        if not server or token is None:
            raise ValueError("set SLICEGATE_SERVER to HOST:PORT, and SLICEGATE_TOKEN_FILE")
        return cls(
            server,
            token.decode().strip(),
            ca=_read("SLICEGATE_CA"),
            client_cert=_read("SLICEGATE_CLIENT_CERT"),
            client_key=_read("SLICEGATE_CLIENT_KEY"),
            plaintext=os.getenv("SLICEGATE_PLAINTEXT") == "1",
        )

    def close(self) -> None:
        """Also ends the subscriptions and watches that other threads are reading."""
        self._closed.set()
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _read(variable: str) -> bytes | None:
    path = os.getenv(variable)
    return Path(path).read_bytes() if path else None


def _is_loopback(server: str) -> bool:
    host = server.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
