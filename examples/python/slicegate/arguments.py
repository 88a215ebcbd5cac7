"""Converts the typed methods' arguments to what the API takes."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import overload

Id = int | str  # A string is in hex, as the `slicegate` commands print it.
Ids = Id | Iterable[Id]
Names = str | Iterable[str]


def device_id(value: Id) -> int:
    return _parse_id(value, "device", digits=16)


def downlink_id(value: Id) -> int:
    return _parse_id(value, "downlink", digits=8)


def device_ids(values: Ids) -> list[int]:
    if isinstance(values, bytes | bytearray):  # Each byte would count as an id.
        raise ValueError(f"{values!r} is not a device id: give an integer, or a string in hex")
    return [device_id(each) for each in ([values] if isinstance(values, Id) else values)]


def names(values: Names) -> list[str]:
    """Takes a lone string as one name, and not as a list of letters."""
    return [values] if isinstance(values, str) else list(values)


@overload
def microseconds(span: timedelta) -> int: ...
@overload
def microseconds(span: None) -> None: ...
def microseconds(span: timedelta | None) -> int | None:
    return None if span is None else span // timedelta(microseconds=1)


def epoch_microseconds(time: datetime) -> int:
    if time.utcoffset() is None:
        raise ValueError(f"{time} has no time zone: give it one, such as tzinfo=datetime.UTC")
    return microseconds(time - datetime.fromtimestamp(0, UTC))


def _parse_id(value: Id, kind: str, digits: int) -> int:
    if isinstance(value, int) and 0 <= value < 16**digits:
        return value
    if isinstance(value, str) and re.fullmatch(f"[0-9A-Fa-f]{{{digits}}}", value):
        return int(value, 16)
    raise ValueError(f"{value!r} is not a {kind} id, which has {digits} hex digits")
