"""Prints each message as a line of JSON, and resumes where its consumer left off.

A message may come twice, if this app or the daemon stops between handling and committing it.
"""

import argparse
import json
import sys

import grpc
from slicegate import Client
from slicegate.v1.message_pb2 import Message


def handle(message: Message) -> None:
    """Your work goes here. Device, key version and counter tell a repeat."""
    line = {
        "device_id": f"{message.device_id:016x}",
        "key_version": message.key_version,
        "counter": message.counter,
        "payload": message.payload.hex(),
    }
    print(json.dumps(line), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("consumer", help="the name under which the daemon keeps the position")
    parser.add_argument("--no-follow", action="store_true", help="stop at the last message")
    parser.add_argument(
        "--group", action="append", default=[], help="read only this group; may be repeated"
    )
    arguments = parser.parse_args()
    with Client.from_environment() as client:
        for message in client.subscribe(
            arguments.consumer, groups=arguments.group, follow=not arguments.no_follow
        ):
            handle(message)


if __name__ == "__main__":
    try:
        main()
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
