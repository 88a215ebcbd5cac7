"""Checks the ports of LED's layouts, and times them beside C++. scripts/check-led-ports runs this.

A port answers each line `LAYOUT,KEY,BLOCK,COUNT` on its standard input with `BLOCK,NANOSECONDS`.
Keys and blocks are in hex. It passes the block through the cipher COUNT times, with the pass's
number XORed into both subkeys, so that each pass has a new key and the first has KEY itself. The
time is its thread's CPU time.
"""

import argparse
import contextlib
import functools
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
KNOWN_ANSWERS = HERE.parents[3] / "tests/data/blocks.json"
CIPHERS = ("led-64", "led-80-alt", "led-128")

# The paper decrypts only on the 4-bit layout.
ENCRYPTIONS = ("4-bit serial", "4-bit", "8-bit", "16-bit", "32-bit", "64-bit")
DECRYPTIONS = ("decryption 1", "decryption 2")
LAYOUTS = ENCRYPTIONS + DECRYPTIONS

ROUNDS = 7
# Mono compiles a method once, at its first call, but Java recompiles it as it gathers a profile.
WARM_UP_SECONDS = {"Java": 0.35, "C#": 0.02, "Python": 0.02}
TIMED_SECONDS = 0.12
CHAIN_BLOCKS = {"Java": 2048, "C#": 2048, "Python": 16}
TIMED_KEY, TIMED_BLOCK = "21831277f905c505", "8f942167e83b8d3a"

# Sends (layout, key, block, count) to a port, and returns (block, nanoseconds).
Ask = Callable[[str, str, str, int], tuple[int, int]]
Command = tuple[str, ...]


@contextlib.contextmanager
def start(command: Command) -> Iterator[Ask]:
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as port:

        def ask(layout: str, key: str, block: str, count: int) -> tuple[int, int]:
            assert port.stdin and port.stdout
            print(layout, key, block, count, sep=",", file=port.stdin, flush=True)
            reply = port.stdout.readline()
            if not reply:
                sys.exit(f"{' '.join(command)} gave no answer for {layout}")
            result, nanoseconds = reply.split(",")
            return int(result, 16), int(nanoseconds)

        yield ask


def check(language: str, command: Command) -> None:
    vectors = [row for row in json.loads(KNOWN_ANSWERS.read_text()) if row["cipher"] in CIPHERS]
    if missing := set(CIPHERS) - {row["cipher"] for row in vectors}:
        sys.exit(f"{KNOWN_ANSWERS} has no answers for {', '.join(sorted(missing))}")
    with start(command) as ask:
        for layout, row in itertools.product(LAYOUTS, vectors):
            block, expected = row["plaintext"], row["ciphertext"]
            if layout in DECRYPTIONS:
                block, expected = expected, block
            result, _ = ask(layout, row["key"], block, 1)
            if result != int(expected, 16):
                sys.exit(
                    f"{language}, {layout}: {row['cipher']} with key {row['key']} "
                    f"gives {result:016x}, and not {expected}"
                )
    print(f"{language}: {len(LAYOUTS)} variants each give all {len(vectors)} known answers.")


@functools.cache
def end_of_chain(reference: Command, decrypt: bool, count: int) -> int:
    with start(reference) as ask:
        return ask("decryption 1" if decrypt else "64-bit", TIMED_KEY, TIMED_BLOCK, count)[0]


def best_of(trial: Callable[[], float], seconds: float) -> float:
    best = trial()  # before the clock starts, since it may wait for the process to start
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        best = max(best, trial())
    return best


def time_port(ports: dict[str, Command], language: str, layout: str) -> float:
    """Returns the best KiB/s of a new process, whose JIT has therefore seen no other layout."""
    count = CHAIN_BLOCKS[language]
    reference = ports["Java" if language == "Python" else "Python"]
    expected = end_of_chain(reference, layout in DECRYPTIONS, count)
    with start(ports[language]) as ask:

        def chain() -> float:
            result, nanoseconds = ask(layout, TIMED_KEY, TIMED_BLOCK, count)
            if result != expected:
                sys.exit(f"{language}, {layout}: a timed chain disagrees with another language's")
            return 8 * count / 1024 * 1e9 / nanoseconds

        best_of(chain, WARM_UP_SECONDS[language])
        return best_of(chain, TIMED_SECONDS)


def time_cpp(program: str) -> Iterator[tuple[str, float, int]]:
    """Yields the layout, KiB/s and table bytes of each row that slicegate-tables has for LED-64."""
    output = subprocess.check_output([program, "layouts", "--seconds", "1"], text=True)
    heading, _, *lines = (
        [cell.strip() for cell in line.split("|")] for line in output.splitlines() if "|" in line
    )
    rows = [dict(zip(heading, line, strict=True)) for line in lines]
    index = {(row["work"], row["layout"]): row for row in rows if row["cipher"] == "led-64"}
    for layout in LAYOUTS:
        label = (f"decrypt {layout[-1]}", "4-bit") if layout in DECRYPTIONS else ("encrypt", layout)
        row = index[label]
        yield layout, float(row["KiB/s"]), int(row["table bytes"])


def ranking(rounds: dict[str, list[float]]) -> str:
    """Orders the layouts, with ~ between neighbours whose ranges overlap."""
    order = sorted(rounds, key=lambda layout: statistics.median(rounds[layout]), reverse=True)
    text = order[0]
    for ahead, behind in itertools.pairwise(order):
        text += f" {'>' if min(rounds[ahead]) > max(rounds[behind]) else '~'} {behind}"
    return text


def cell(rounds: list[float]) -> str:
    median = statistics.median(rounds)
    spread = max(abs(speed / median - 1) for speed in rounds)
    return f"{median:,.{0 if median >= 100 else 1}f} ±{spread:.0%}"


def compare(ports: dict[str, Command], cpp_program: str) -> None:
    speeds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    sizes = {}
    # Everything takes turns, so that all meet the same changes in the machine's speed.
    for _ in range(ROUNDS):
        for layout, speed, size in time_cpp(cpp_program):
            speeds["C++"][layout].append(speed)
            sizes[layout] = size
        for language, layout in itertools.product(ports, LAYOUTS):
            speeds[language][layout].append(time_port(ports, language, layout))
    # Dropping the slowest and the fastest round keeps one disturbance from widening a range.
    for column in speeds.values():
        for layout in LAYOUTS:
            column[layout] = sorted(column[layout])[1:-1]

    print("\nLED-64 in KiB/s, with a new key for each block\n")
    print("| layout | table bytes |", " | ".join(speeds), "|")
    print("|---" * (2 + len(speeds)) + "|")
    for layout in LAYOUTS:
        name = f"4-bit, {layout}" if layout in DECRYPTIONS else layout
        cells = " | ".join(cell(column[layout]) for column in speeds.values())
        print(f"| {name} | {sizes[layout]:,} | {cells} |")

    print("\nIn these rankings, ~ marks a difference that is within noise.")
    for language, column in speeds.items():
        print(f"\n{language}")
        efficiency = {name: [speed / sizes[name] for speed in column[name]] for name in LAYOUTS}
        for measure, rounds in (("speed:", column), ("efficiency:", efficiency)):
            for group in (ENCRYPTIONS, DECRYPTIONS):
                print(f"  {measure:11}", ranking({name: rounds[name] for name in group}))


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks and times the ports of LED's layouts.")
    parser.add_argument("compiled", help="the folder of the compiled Java and C# ports")
    parser.add_argument("--time", metavar="PROGRAM", help="also time them beside slicegate-tables")
    options = parser.parse_args()
    ports: dict[str, Command] = {
        "Java": ("java", "-cp", options.compiled, "LedLayouts"),
        "C#": ("mono", f"{options.compiled}/LedLayouts.exe"),
        "Python": (sys.executable, str(HERE / "led_layouts.py")),
    }
    for language, command in ports.items():
        check(language, command)
    if options.time:
        compare(ports, options.time)


if __name__ == "__main__":
    main()
