"""Sends data to devices, and follows what becomes of it. This needs the send role."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from itertools import chain, islice

from slicegate.arguments import Id, device_id, downlink_id, microseconds
from slicegate.connection import TIMEOUT_SECONDS, Connection
from slicegate.reconnect import log, resuming, retrying
from slicegate.v1 import downlink_pb2 as api

_TAKEN = (api.QUEUE_STATUS_QUEUED, api.QUEUE_STATUS_REPEATED)


@dataclass(frozen=True)
class OutgoingDownlink:
    """One downlink of a batch, with the arguments of `send_downlink`."""

    device: Id
    payload: bytes
    _: KW_ONLY
    idempotency_key: str = ""
    expires: timedelta | None = None
    group: str = ""


class DownlinkRefused(Exception):
    """The daemon refused some downlinks, and queued any others.

    `results` has an entry for every downlink, in order, and `refused` the refused ones' indexes.
    `status` and `reason` are those of the first refusal.
    """

    def __init__(self, results: list[api.QueueResult]) -> None:
        super().__init__(results)
        self.results = results
        self.refused = [i for i, result in enumerate(results) if result.status not in _TAKEN]
        first = results[self.refused[0]]
        self.status, self.reason = first.status, first.error

    def __str__(self) -> str:
        if len(self.results) == 1:
            return self.reason
        count = f"{len(self.refused)} of {len(self.results)} downlinks refused"
        return f"{count}, the first at index {self.refused[0]}: {self.reason}"


class DownlinkMethods(Connection):
    def send_downlink(
        self,
        device: Id,
        payload: bytes,
        *,
        idempotency_key: str = "",
        expires: timedelta | None = None,
        group: str = "",
    ) -> api.QueueResult:
        """Queues a downlink durably, and returns its id and state. Raises DownlinkRefused.

        It expires after 7 days by default. A call that raises `grpc.RpcError` may still have queued
        it, so only a call with an idempotency key is safe to repeat. With a `group`, a device in
        any other group is refused as unknown.
        """
        one = OutgoingDownlink(
            device, payload, idempotency_key=idempotency_key, expires=expires, group=group
        )
        return self.send_downlinks([one])[0]

    def send_downlinks(self, downlinks: Iterable[OutgoingDownlink]) -> list[api.QueueResult]:
        """Queues up to 10,000 downlinks in one call. Raises DownlinkRefused if any is refused."""
        request = api.QueueRequest(
            downlinks=[
                api.NewDownlink(
                    device_id=device_id(each.device),
                    payload=each.payload,
                    idempotency_key=each.idempotency_key,
                    expires_in_us=microseconds(each.expires),
                    group=each.group,
                )
                for each in downlinks
            ]
        )
        results = list(self.downlinks.Queue(request, timeout=TIMEOUT_SECONDS).results)
        if any(result.status not in _TAKEN for result in results):
            raise DownlinkRefused(results)
        return results

    def list_downlinks(self, device: Id | None = None) -> Iterator[api.Downlink]:
        """Yields one device's downlinks or all, oldest first, with those that ended lately."""
        request = api.ListDownlinksRequest(device_id=None if device is None else device_id(device))
        while True:
            page = self.downlinks.ListDownlinks(request, timeout=TIMEOUT_SECONDS)
            yield from page.downlinks
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def cancel_downlinks(self, device: Id, downlink: Id | None = None) -> int:
        """Cancels one of a device's downlinks, or all. Returns how many had not ended already."""
        name = api.DownlinkName(
            device_id=device_id(device),
            downlink_id=None if downlink is None else downlink_id(downlink),
        )
        request = api.CancelRequest(downlinks=[name])
        return self.downlinks.Cancel(request, timeout=TIMEOUT_SECONDS).cancelled

    def watch_downlinks(
        self,
        consumer: str = "",
        *,
        oldest: bool = False,
        cursor: str | None = None,
        follow: bool = True,
    ) -> Iterator[api.Downlink]:
        """Opens a watch, and returns each change of state. It reconnects for as long as it takes.

        It starts at the oldest change kept, or after a change's cursor, or else at the consumer's
        position. Without one, it starts at the time of this call. A consumer's position is
        committed as in `subscribe`. `follow=False` stops at the last change.
        """
        if oldest and cursor is not None:
            raise ValueError("give either oldest or a cursor")
        request = api.WatchRequest(consumer=consumer, stop_at_end=not follow)
        if oldest:
            request.oldest = True
        if cursor is not None:
            request.cursor = cursor
        responses = resuming(self.downlinks.Watch, request, self._closed)
        # The first response fixes the starting point, so that no change after this call is missed.
        first = list(islice(responses, 1))
        return self._changes(consumer, chain(first, responses))

    def _changes(
        self, consumer: str, responses: Iterator[api.WatchResponse]
    ) -> Iterator[api.Downlink]:
        for response in responses:
            if response.dropped:
                log.warning("some changes of downlinks may have been deleted before they were read")
            yield from response.changes
            if consumer:
                commit = api.CommitWatchRequest(consumer=consumer, cursor=response.cursor)
                retrying(self.downlinks.CommitWatch, commit, self._closed)
