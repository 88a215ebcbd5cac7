"""What groups cost: subscribers that are limited to one, and counting silent devices."""

import contextlib
import statistics
import subprocess
import threading
from pathlib import Path

from bench import BUNDLED, Bench, Daemon, per_cpu_second, row, run_json

GROUPS = 100
ROUNDS = 3


def import_in_groups(bench: Bench, daemon: Daemon) -> Path:
    plain, keys = bench.folder / "ungrouped.csv", bench.folder / "grouped.csv"
    generate = ("device", "generate", "--count", bench.devices, "--cipher", "present-80")
    run_json("slicegate", *generate, "--json", "--out", plain)
    header, *rows = plain.read_text().splitlines()
    lines = [f"{header},group", *(f"{line},g{i % GROUPS}" for i, line in enumerate(rows))]
    keys.write_text("\n".join(lines))
    plain.unlink()
    daemon.ask("device", "import", keys)
    return keys


def cost_with_subscribers(daemon: Daemon, load: tuple[object, ...], tokens: list[Path]) -> float:
    """Returns the daemon's CPU nanoseconds for a frame, while each token has a subscriber."""
    command = ["slicegate-baseline", "subscribe", "--data", daemon.data, *tokens]
    pipe = subprocess.PIPE
    with subprocess.Popen([str(word) for word in command], stdin=pipe, stdout=pipe) as readers:
        assert readers.stdout is not None
        readers.stdout.readline()
        result = daemon.load(*load)
        received = int(readers.communicate()[0])
    if tokens and received != result["verdicts"]["accepted"]:
        raise SystemExit(f"the subscribers got {received} of {result['verdicts']['accepted']}")
    return 1e9 / per_cpu_second(result)


def subscribers(bench: Bench, daemon: Daemon, load: tuple[object, ...]) -> None:
    limited = [bench.folder / f"g{i}.token" for i in range(GROUPS)]
    for path in limited:
        create = ("token", "create", path.stem, "--role", "read", "--group", path.stem)
        path.write_text(daemon.ask(*create)["token"])
    ways = [[], [daemon.data / "admin.token"], limited]
    rounds = [[cost_with_subscribers(daemon, load, way) for way in ways] for _ in range(ROUNDS)]
    none, one, many = (statistics.median(costs) for costs in zip(*rounds, strict=True))
    row(
        f"{GROUPS} subscribers, each limited to one group",
        f"{many:.0f} ns of CPU per frame, {many - none:.0f} more than with no subscriber",
        f"one that reads everything: {one:.0f} ns, {one - none:.0f} more",
    )


def p99_while(daemon: Daemon, load: tuple[object, ...], counts: bool) -> int:
    def count_every_second() -> None:
        while counts and not done.wait(1):
            command = ["slicegate", "group", "list", "--data", str(daemon.data)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    for i in range(GROUPS):
        daemon.ask("group", "set", f"g{i}", "--silent-after", "1s" if counts else "never")
    done = threading.Event()
    counting = threading.Thread(target=count_every_second)
    with contextlib.ExitStack() as stack:
        counting.start()
        stack.callback(counting.join)
        stack.callback(done.set)
        return int(daemon.load(*load, "--confirmed", "1%")["answer_latency_us"]["p99"])


def load_from(bench: Bench, keys: Path) -> tuple[object, ...]:
    return (*BUNDLED, "--key-file", keys, "--rate", bench.rate // 4, "--duration", "4s")


def groups(bench: Bench) -> None:
    with bench.serve(name="groups") as daemon:
        subscribers(bench, daemon, load_from(bench, import_in_groups(bench, daemon)))


def silence(bench: Bench) -> None:
    with bench.serve(name="silence") as daemon:
        load = load_from(bench, import_in_groups(bench, daemon))
        rounds = [[p99_while(daemon, load, on) for on in (False, True)] for _ in range(ROUNDS)]
    without, counting = (", ".join(map(str, way)) for way in zip(*rounds, strict=True))
    row(
        "p99 wait for an acknowledgement, while silence is counted every second",
        f"{counting} µs",
        f"with no counting: {without} µs",
    )
