"""Sends a downlink, and prints its states until it ends. Exits with 0 only if it was delivered."""

import argparse
import sys
from datetime import timedelta

import grpc
from slicegate import Client, DownlinkRefused
from slicegate.v1.downlink_pb2 import DownlinkState


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", help="the device's id, in hex")
    parser.add_argument("payload", type=bytes.fromhex, help="up to 255 bytes, in hex")
    parser.add_argument("--expires", type=int, default=3600, metavar="SECONDS")
    parser.add_argument("--idempotency-key", default="", help="makes it safe to run this again")
    arguments = parser.parse_args()
    with Client.from_environment() as client:
        changes = client.watch_downlinks()  # before sending, so that no change is missed
        queued = client.send_downlink(
            arguments.device,
            arguments.payload,
            idempotency_key=arguments.idempotency_key,
            expires=timedelta(seconds=arguments.expires),
        )
        ours = int(arguments.device, 16), queued.downlink_id
        states = (each.state for each in changes if (each.device_id, each.downlink_id) == ours)
        state = queued.state
        while True:
            name = DownlinkState.Name(state).removeprefix("DOWNLINK_STATE_").lower()
            print(f"{queued.downlink_id:08x} {name}", flush=True)
            if name not in ("queued", "sent"):
                return 0 if name == "delivered" else 1
            state = next(each for each in states if each > state)  # The watch repeats "queued".


if __name__ == "__main__":
    try:
        sys.exit(main())
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
    except (DownlinkRefused, OSError, ValueError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
