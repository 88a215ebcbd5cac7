"""How long a subscription takes to start at a time, in one daemon and in a cluster."""

import contextlib
import dataclasses
import statistics
import subprocess
import time
from datetime import UTC, datetime

from bench import BUNDLED, SECONDS, Bench, Daemon, row
from local_cluster import Cluster

DEVICES, SEARCHES = 10_000, 15


def seconds_to_tail(daemon: Daemon, *options: str) -> float:
    started = time.monotonic()
    command = ["slicegate", "tail", "--no-follow", "--data", str(daemon.data), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


def measure(what: str, daemon: Daemon, rate: int) -> None:
    dataclasses.replace(daemon, devices=DEVICES).load(*BUNDLED, "--rate", rate)
    oldest = daemon.ask("tail", "--limit", 1)
    first = datetime.fromisoformat(oldest["received_at"]).timestamp()
    step = SECONDS / SEARCHES
    times = [datetime.fromtimestamp(first + i * step, UTC).isoformat() for i in range(SEARCHES)]
    searches = [seconds_to_tail(daemon, "--from", each, "--limit", "1") for each in times]
    # With a filter on one device, the daemon reads the whole journal and sends next to nothing.
    scan = seconds_to_tail(daemon, "--device", oldest["device_id"])
    row(
        f"`tail --from TIME` among {daemon.ask('status')['journal_messages']:,} messages, {what}",
        f"{statistics.median(searches) * 1000:.0f} ms, and at most {max(searches) * 1000:.0f} ms",
        f"{scan * 1000:.0f} ms to read them all",
    )


def search(bench: Bench) -> None:
    with bench.serve(name="search") as daemon:
        measure("in one daemon", daemon, bench.rate)
    with contextlib.ExitStack() as stack:
        measure("in a cluster", Cluster(stack, bench).replicas[0], bench.rate // 8)
