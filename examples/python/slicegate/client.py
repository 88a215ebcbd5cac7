"""Joins the typed methods into one class."""

from slicegate.admin import AdminMethods
from slicegate.downlinks import DownlinkMethods
from slicegate.messages import MessageMethods


class Client(AdminMethods, DownlinkMethods, MessageMethods):
    """A connection, with typed methods for the common tasks and a stub for each service.

    It uses TLS if given a certificate, and beyond loopback unless `plaintext` is set. A call that
    fails raises `grpc.RpcError`.
    """
