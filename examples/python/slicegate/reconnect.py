"""Keeps a stream going while the daemon restarts or is unreachable."""

import logging
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import grpc

from slicegate.connection import TIMEOUT_SECONDS
from slicegate.v1.downlink_pb2 import WatchResponse
from slicegate.v1.message_pb2 import SubscribeResponse

log = logging.getLogger("slicegate")

_RETRY_SECONDS = 1
_TEMPORARY = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
}

Response = TypeVar("Response", SubscribeResponse, WatchResponse)


def _pause_or_raise(error: grpc.RpcError, closed: threading.Event) -> None:
    """Waits until the next attempt is due. Raises the error if trying again cannot help."""
    if error.code() not in _TEMPORARY:
        raise error
    if not closed.is_set():
        log.warning("will try again: %s", error.details())
        closed.wait(_RETRY_SECONDS)


def retrying(method: Callable[..., object], request: Any, closed: threading.Event) -> None:
    """Repeats a call until it succeeds, or the client is closed."""
    while not closed.is_set():
        try:
            method(request, timeout=TIMEOUT_SECONDS)
            return
        except grpc.RpcError as error:
            _pause_or_raise(error, closed)


def resuming(
    method: Callable[[Any], Iterator[Response]], request: Any, closed: threading.Event
) -> Iterator[Response]:
    """Yields a stream's responses, and reopens it at the last cursor whenever it breaks."""
    while not closed.is_set():
        try:
            # gRPC cancels the call once nothing refers to it.
            for response in method(request):
                request.cursor = response.cursor  # which replaces any other starting point
                yield response
            return
        except grpc.RpcError as error:
            _pause_or_raise(error, closed)
