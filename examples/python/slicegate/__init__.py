"""A client for the Slicegate daemon. The messages of its API are in `slicegate.v1`."""

from slicegate.client import Client
from slicegate.downlinks import DownlinkRefused, OutgoingDownlink

__all__ = ["Client", "DownlinkRefused", "OutgoingDownlink"]
