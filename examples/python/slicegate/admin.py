"""Manages devices, groups and tokens. Listing needs the view role, and the rest the admin role."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from slicegate.arguments import Ids, Names, device_ids, epoch_microseconds, microseconds, names
from slicegate.connection import TIMEOUT_SECONDS, Connection
from slicegate.v1 import admin_pb2 as api
from slicegate.v1.device_pb2 import UpdateRequest


class AdminMethods(Connection):
    def set_device(
        self,
        devices: Ids,
        *,
        name: str | None = None,
        group: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> int:
        """Changes one device or several, and returns how many were not already as asked.

        What is left out stays as it is. A label with an empty value is removed.
        """
        request = UpdateRequest(
            device_ids=device_ids(devices), name=name, group=group, labels=labels
        )
        return self.devices.Update(request, timeout=TIMEOUT_SECONDS).changed

    def list_groups(self) -> list[api.Group]:
        """Returns the groups that the token may see, sorted by name."""
        return list(self.admin.ListGroups(api.ListGroupsRequest(), timeout=TIMEOUT_SECONDS).groups)

    def set_group(self, name: str, *, silent_after: timedelta | None) -> None:
        """Sets when the group's devices count as silent: never, for None. Creates it if need be."""
        request = api.SetGroupRequest(name=name, silent_after_us=microseconds(silent_after))
        self.admin.SetGroup(request, timeout=TIMEOUT_SECONDS)

    def create_token(
        self,
        name: str,
        roles: Names,
        *,
        groups: Names | None = None,
        expires: timedelta | datetime | None = None,
    ) -> str:
        """Returns a new token with roles such as "read". The daemon never shows it again.

        By default it has the groups and the expiry of this client's token.
        """
        request = api.CreateTokenRequest(
            name=name, roles=[api.Role.Value(f"ROLE_{role.upper()}") for role in names(roles)]
        )
        if groups is not None:
            request.groups.extend(names(groups))
            if not request.groups:  # The daemon would take that as all of the caller's groups.
                raise ValueError("give at least one group, or None for this client's groups")
        if isinstance(expires, datetime):
            request.expires_at_us = epoch_microseconds(expires.astimezone())
        elif expires is not None:
            request.expires_in_us = microseconds(expires)
        return self.admin.CreateToken(request, timeout=TIMEOUT_SECONDS).token
