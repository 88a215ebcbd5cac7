"""Reads messages. This needs the read role."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import Literal

from slicegate.arguments import Ids, Names, device_ids, epoch_microseconds, microseconds, names
from slicegate.connection import Connection
from slicegate.reconnect import log, resuming, retrying
from slicegate.v1.message_pb2 import (
    CommitRequest,
    Message,
    Shard,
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
        shard: tuple[int, int] | None = None,
        details: bool = False,
        start: Literal["oldest", "now"] | datetime | None = None,
        cursor: str | None = None,
        keep_unread: bool = False,
        follow: bool = True,
        heartbeat: timedelta | None = None,
    ) -> Iterator[Message]:
        """Opens a subscription, and returns its messages. It reconnects for as long as it takes.

        It starts at `start`, or after `cursor`, or else at the consumer's position. Messages come
        in batches, and a batch is committed when you ask for the message after its last. So a crash
        or a `break` repeats the current batch next time. Without a consumer, nothing is committed.

        A `start` that is a time needs a time zone. `keep_unread` starts no later than the
        consumer's position. `shard=(1, 4)` reads the second of four shares of the devices, with a
        position of its own.

        `details` adds each device's name and labels. `follow=False` stops at the last message.
        `heartbeat` keeps a quiet stream open through a proxy.
        """
        request = SubscribeRequest(
            consumer=consumer,
            groups=names(groups),
            device_ids=device_ids(devices),
            shard=None if shard is None else Shard(index=shard[0], count=shard[1]),
            details=details,
            keep_unread=keep_unread,
            stop_at_end=not follow,
            heartbeat_interval_us=microseconds(heartbeat) or 0,
        )
        # The daemon's refusal has the code of a temporary overload, and would be retried forever.
        if len(request.device_ids) > 10_000 or len(request.groups) > 1_000:
            raise ValueError("a subscription takes at most 10,000 devices and 1,000 groups")
        if start is not None and cursor is not None:
            raise ValueError("give either a start or a cursor")
        if isinstance(start, datetime):
            request.start_time_us = epoch_microseconds(start)
        elif start is not None:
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
        return self._deliver(request, chain([first], responses))

    def _deliver(
        self, request: SubscribeRequest, responses: Iterator[SubscribeResponse]
    ) -> Iterator[Message]:
        shard = request.shard if request.HasField("shard") else None
        for response in responses:
            if response.dropped:
                log.warning("retention removed %d unread messages", response.dropped)
            yield from response.messages
            if request.consumer:  # Only now, so that a crash repeats messages and skips none.
                commit = CommitRequest(
                    consumer=request.consumer, cursor=response.cursor, shard=shard
                )
                retrying(self.messages.Commit, commit, self._closed)
