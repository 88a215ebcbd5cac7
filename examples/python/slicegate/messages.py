"""Reads messages. This needs the read role."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import chain
from typing import Literal

import grpc

from slicegate.arguments import Ids, Names, device_ids, microseconds, names
from slicegate.connection import TIMEOUT_SECONDS, Connection
from slicegate.reconnect import log, pause_or_raise, resuming
from slicegate.v1.message_pb2 import (
    CommitRequest,
    Message,
    Start,
    SubscribeRequest,
    SubscribeResponse,
)


class MessageMethods(Connection):
    def subscribe(
        self,
        consumer: str = "",
        *,
        groups: Names = (),
        devices: Ids = (),
        details: bool = False,
        start: Literal["oldest", "now"] | None = None,
        cursor: str | None = None,
        follow: bool = True,
        heartbeat: timedelta | None = None,
    ) -> Iterator[Message]:
        """Opens a subscription, and returns its messages. It reconnects for as long as it takes.

        It starts at `start`, or after `cursor`, or else at the consumer's position. Messages come
        in batches, and a batch is committed when you ask for the message after its last. So a crash
        or a `break` repeats the current batch next time. Without a consumer, nothing is committed.

        `details` adds each device's name and labels. `follow=False` stops at the last message.
        `heartbeat` keeps a quiet stream open through a proxy.
        """
        request = SubscribeRequest(
            consumer=consumer,
            groups=names(groups),
            device_ids=device_ids(devices),
            details=details,
            stop_at_end=not follow,
            heartbeat_interval_us=microseconds(heartbeat) or 0,
        )
        # The daemon's refusal has the code of a temporary overload, and would be retried forever.
        if len(request.device_ids) > 10_000 or len(request.groups) > 1_000:
            raise ValueError("a subscription takes at most 10,000 devices and 1,000 groups")
        if start is not None and cursor is not None:
            raise ValueError("give either a start or a cursor")
        if start is not None:
            request.start = Start.Value(f"START_{start.upper()}")
        if cursor is not None:
            request.cursor = cursor
        responses = resuming(self.messages.Subscribe, request, self._closed)
        # The first response fixes the starting point, so that "now" is the time of this call.
        first = next(responses, None)
        if first is None:
            return iter(())
        for group in first.unknown_groups:
            log.warning("there is no group %s yet", group)
        for device in first.unknown_device_ids:
            log.warning("there is no device %016x yet", device)
        return self._deliver(consumer, chain([first], responses))

    def _deliver(self, consumer: str, responses: Iterator[SubscribeResponse]) -> Iterator[Message]:
        for response in responses:
            if response.dropped:
                log.warning("retention removed %d unread messages", response.dropped)
            yield from response.messages
            if consumer:  # Only now, so that a crash repeats messages and skips none.
                self._commit(CommitRequest(consumer=consumer, cursor=response.cursor))

    def _commit(self, request: CommitRequest) -> None:
        while not self._closed.is_set():
            try:
                self.messages.Commit(request, timeout=TIMEOUT_SECONDS)
                return
            except grpc.RpcError as error:
                pause_or_raise(error, self._closed)
