"""Measures the whole daemon beside its baselines, and prints the rows as Markdown."""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench import BUNDLED, Bench, per_cpu_second, row, run_json
from callers import idle_streams, load_beside_abuse
from ciphers import compare_ciphers
from cluster import cluster, soak
from delivered import delivered_path
from downlinks import listening, queueing, rotation
from failover import kills
from flood import flood
from forward import forward
from groups import groups, silence
from search import search


def throughput(bench: Bench) -> None:
    ways: dict[str, tuple[object, ...]] = {
        "UDP, 32 unconfirmed frames a datagram": BUNDLED,
        "gRPC Ingest, 1,000 a call": ("--transport", "ingest", "--bundle", 1000),
    }
    for what, options in ways.items():
        rates = []
        for engine in ("auto", "table"):
            with bench.serve("--engine", engine) as daemon:
                rates.append(per_cpu_second(daemon.load("--rate", bench.rate, *options)))
        baseline = f"{rates[1] / 1e6:.2f} M with `--engine table`: {rates[0] / rates[1]:.1f} times"
        row(what, f"{rates[0] / 1e6:.2f} M frames per CPU-second", baseline)


def datagrams(bench: Bench) -> None:
    rate = ("--rate", bench.rate // 8)
    for backend in ("recvmmsg", "io_uring"):
        with bench.serve("--udp-backend", backend) as daemon:
            nanoseconds = 1e9 / per_cpu_second(daemon.load(*rate))
            command = ["slicegate-baseline", "discard"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as loop:
                assert loop.stdout is not None
                # The generator rightly complains that the daemon took none of these.
                daemon.load(*rate, "--udp", loop.stdout.readline().strip(), check=False)
                cost = json.loads(loop.stdout.readline())
        bare = 1e9 * cost["cpu_seconds"] / cost["datagrams"]
        baseline = f"{bare:.0f} ns in a bare recvmmsg loop: {nanoseconds / bare:.2f} times"
        row(f"UDP, one frame a datagram, {backend}", f"{nanoseconds:.0f} ns of CPU", baseline)


def decrypt(bench: Bench) -> None:
    with bench.serve(name="raw") as daemon:
        for mode in ("eax", "ctr"):
            options = ("--transport", "decrypt", "--mode", mode, "--bundle", 1000)
            rate = per_cpu_second(daemon.load(*options, "--rate", bench.rate // 2))
            what = f"gRPC Decrypt, 1,000 devices a call, {mode.upper()}"
            row(what, f"{rate / 1e6:.2f} M items per CPU-second")
        device = "0000000000000001"
        key = ("--cipher", "present-80", "--usage", "raw", "--key", "0123456789abcdef0123")
        daemon.ask("device", "add", device, *key)
        command, pipe = ["slicegate-baseline", "minimal-grpc"], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as minimal:
            assert minimal.stdout is not None
            address = minimal.stdout.readline().strip()
            calls = run_json("slicegate-baseline", "calls", device, address, "--data", daemon.data)
    for share in ("p50", "p99"):
        ours, empty = calls["daemon"][share], calls["minimal"][share]
        baseline = f"{empty} µs for an empty call on a minimal server: {ours / empty:.2f} times"
        row(f"one Decrypt call on an idle daemon, {share}", f"{ours} µs", baseline)


def latency(bench: Bench) -> None:
    with bench.serve() as daemon:
        search = ("--find-rate", "--rate", bench.rate, "--duration", "4s", "--max-p99", "200ms")
        top = daemon.load(*BUNDLED, *search, "--confirmed", "0.1%")
    rate = top["highest_rate"]
    row("top rate by UDP, the generator on the same cores", f"{rate / 1e6:.2f} M frames a second")
    reading = top["delivered"] / top["read_back_seconds"]
    row(
        "a subscriber catching up", f"{reading / 1e6:.2f} M a second", f"{reading / rate:.2f} times"
    )

    with bench.serve("--retention-size", "1GiB") as daemon:
        options = ("--rate", int(rate / 3), "--confirmed", "1%", "--duration", "20s")
        result = daemon.load(*BUNDLED, *options)
    frame = result["answer_latency_us"]
    bare = run_json("slicegate-baseline", "sync", bench.folder / "bare", "32KiB", "10s")
    row(
        "a confirmed frame at a third of the top rate",
        f"p50 {frame['p50']} µs, p99 {frame['p99']} µs; "
        f"the generator's own lag: p99 {result['send_lag_us']['p99']} µs",
        f"a bare synced write: p50 {bare['p50']} µs, p99 {bare['p99']} µs: "
        f"{frame['p99'] / bare['p99']:.1f} times",
    )


def size(bench: Bench, scale: int = 1) -> None:
    name, count = f"fleet-{scale}", scale * bench.devices
    keys = bench.folder / "keys.csv"
    generate = ("device", "generate", "--count", count, "--cipher", "present-80", "--json")
    run_json("slicegate", *generate, "--out", keys)
    with bench.serve(name=name) as daemon:
        started = time.monotonic()
        daemon.ask("device", "import", keys)
        row(f"import, {count:,} rows", f"{time.monotonic() - started:.1f} s")
        # Every device sends, so that every replay window exists.
        seconds = f"{1.2 * count / (bench.rate // 2)}s"
        daemon.load(*BUNDLED, "--key-file", keys, "--rate", bench.rate // 2, "--duration", seconds)
    keys.unlink()
    with bench.serve(name=name) as daemon:
        row(f"start to ready, {count:,} devices", f"{daemon.seconds_to_ready:.1f} s")
        time.sleep(2)
        before, wakeups = daemon.ask("status"), daemon.wakeups()
        row(f"memory, {count:,} devices", f"{before['resident_bytes'] / count:.0f} bytes a device")
        if scale == 1:
            time.sleep(10)
            wakeups = daemon.wakeups() - wakeups
            busy = (daemon.ask("status")["cpu_seconds"] - before["cpu_seconds"]) / 10
            row("an idle daemon", f"{busy:.2%} of a core, {wakeups / 10:.0f} wake-ups a second")


def calls_during_import(bench: Bench) -> None:
    count, keys = 2 * bench.devices, bench.folder / "keys.csv"
    generate = ("device", "generate", "--count", count, "--cipher", "present-80", "--json")
    run_json("slicegate", *generate, "--out", keys)
    device = "0000000000000001"
    slowest = dict.fromkeys(("device disable", "token revoke", "device show"), 0.0)

    def timed(name: str, call: Callable[..., object], *arguments: str) -> None:
        started = time.monotonic()
        call(*arguments)
        slowest[name] = max(slowest[name], time.monotonic() - started)

    with bench.serve(name="importing") as daemon:
        daemon.ask("device", "add", device, "--cipher", "present-80", "--key", "0123456789" * 2)
        tokens = [f"token-{i}" for i in range(200)]
        for token in tokens:
            daemon.make_token(token, "read")
        started = time.monotonic()
        command = ["slicegate", "device", "import", str(keys), "--data", str(daemon.data)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as importing:
            # The calls take turns, so that each meets every phase of the import.
            while importing.poll() is None:
                timed("device disable", daemon.ask, "device", "disable", device)
                if tokens:
                    timed("token revoke", daemon.revoke_token, tokens.pop())
                timed("device show", daemon.ask, "device", "show", device)
                daemon.ask("device", "enable", device)
                time.sleep(0.1)
        if importing.returncode != 0:
            raise SystemExit("the import failed")
        seconds = time.monotonic() - started
    keys.unlink()
    calls = ", ".join(f"`{name}` {longest:.2f} s" for name, longest in slowest.items())
    row(f"the slowest calls during an import of {count:,} rows", calls, f"it took {seconds:.1f} s")


PARTS: dict[str, Callable[[Bench], None]] = {
    "delivered": delivered_path,
    "throughput": throughput,
    "datagrams": datagrams,
    "decrypt": decrypt,
    "latency": latency,
    "size": size,
    "ciphers": compare_ciphers,
    "groups": groups,
    "silence": silence,
    "tenfold": lambda bench: size(bench, 10),
    "import": calls_during_import,
    "listening": listening,
    "queueing": queueing,
    "rotation": rotation,
    "forward": forward,
    "search": search,
    "cluster": cluster,
    "kills": kills,
    "soak": soak,
    "flood": flood,
    "streams": idle_streams,
    "abuse": load_beside_abuse,
}
ON_REQUEST = ("kills", "soak")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--devices", type=int, default=1_000_000)
    parser.add_argument("--rate", type=int, default=2_000_000, help="frames a second to offer")
    parser.add_argument("--folder", help="on the disk to measure; it needs about 10 GB")
    arguments = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        print("| what | measured | baseline |\n|---|---|---|")
        for part in arguments.only or [name for name in PARTS if name not in ON_REQUEST]:
            PARTS[part](Bench(Path(folder), arguments.devices, arguments.rate))


if __name__ == "__main__":
    main()
