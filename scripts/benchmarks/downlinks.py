"""Measures what listening costs, how fast downlinks are queued, and a rotation over the air."""

import csv
import json
import random
import statistics
import subprocess
import time

from bench import BUNDLED, Bench, per_cpu_second, row, run_json


def listening(bench: Bench) -> None:
    kinds = {"confirmed": ("--confirmed", 1), "listening": ("--listening", 1)}
    costs: dict[str, list[float]] = {kind: [] for kind in kinds}
    load = (*BUNDLED, "--rate", bench.rate // 4, "--duration", "3s")
    with bench.serve(name="listening") as daemon:
        # The kinds take turns, so that a change in the machine's speed affects both.
        for _ in range(5):
            for kind, options in kinds.items():
                costs[kind].append(1e9 / per_cpu_second(daemon.load(*load, *options)))
    ours, confirmed = statistics.median(costs["listening"]), statistics.median(costs["confirmed"])
    row(
        "a listening frame with an empty queue",
        f"{ours:.0f} ns of CPU",
        f"{confirmed:.0f} ns for a confirmed frame: {ours / confirmed:.2f} times",
    )


def queueing(bench: Bench) -> None:
    keys, lines = bench.folder / "keys.csv", bench.folder / "downlinks.jsonl"
    generate = ("device", "generate", "--count", bench.devices, "--cipher", "present-80", "--json")
    run_json("slicegate", *generate, "--out", keys)
    with keys.open() as file:
        devices = [key["device_id"] for key in csv.DictReader(file)]
    random.Random(1).shuffle(devices)
    with lines.open("w") as file:
        for number, device in enumerate(devices):
            print(json.dumps({"device_id": device, "payload": f"{number:032x}"}), file=file)
    with bench.serve(name="queueing") as daemon:
        daemon.ask("device", "import", keys)
    # After a restart, the queues cannot hide in memory that the import has freed.
    with bench.serve(name="queueing") as daemon, lines.open() as file:
        before = daemon.ask("status")["resident_bytes"]
        command = ["slicegate", "downlink", "send", "--data", str(daemon.data)]
        started = time.monotonic()
        subprocess.run(command, stdin=file, stdout=subprocess.DEVNULL, check=True)
        seconds = time.monotonic() - started
        growth = daemon.ask("status")["resident_bytes"] - before
        if (queued := daemon.metric("slicegate_downlinks_open")) != bench.devices:
            raise SystemExit(f"{queued:.0f} of {bench.devices} downlinks were queued")
    keys.unlink()
    lines.unlink()
    row(f"queueing {bench.devices:,} downlinks of 16 bytes, one a device", f"{seconds:.1f} s")
    row("the daemon's memory for them", f"{growth / bench.devices:.0f} bytes a downlink")


def rotation(bench: Bench) -> None:
    # No device sends more than once a second, so that a reply has time to reach it.
    rate = min(bench.rate // 8, bench.devices)
    with bench.serve(name="rotation") as daemon:
        # The generator stops once all have rotated. It fails if one has not, or a reading is lost.
        result = daemon.load(
            *(*BUNDLED, "--rate", rate, "--duration", "100s"),
            *("--listening", 1, "--rotate", "--radio-loss", "10%"),
        )
    rotated = result["rotation"]
    row(
        f"rotating {bench.devices:,} devices over the air, with 10% loss each way",
        f"{rotated['on_new_version']:,} on the new version after {rotated['seconds']:.1f} s at "
        f"{rate:,} frames a second; {result['lost']} of {result['acknowledged']:,} acknowledged "
        f"readings lost, and {result['unchecked']} unchecked",
    )
