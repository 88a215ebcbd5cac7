"""Runs the console blocks of a manual page in one shell, and compares what they print.

A command starts with "$ ", and continues while a line ends in a backslash or a single quote is
open. The lines up to the next command are its output, with ... for any text within a line.
"""

import re
import socket
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from harness import PATIENCE_SECONDS, ROOT, Settings, run

DAEMON_PORTS = {"UDP": "5790", "GRPC": "5791", "METRICS": "5792"}
DEFAULT_PORTS = DAEMON_PORTS | {"BROKER": "11883", "WEBHOOK": "8080"}
DIVIDER = "====="


@dataclass
class Step:
    command: str
    output: list[str] = field(default_factory=list)

    def is_unfinished(self) -> bool:
        return self.command.endswith("\\") or self.command.count("'") % 2 == 1


def steps_of(page: str) -> list[Step]:
    steps: list[Step] = []
    for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for line in block.splitlines():
            if steps and steps[-1].is_unfinished():
                steps[-1].command += f"\n{line}"
            elif line.startswith("$ "):
                steps.append(Step(line.removeprefix("$ ")))
            else:
                steps[-1].output.append(line)
    return steps


def free_ports() -> dict[str, str]:
    """Returns a different unused loopback port for each listener that a page may start."""
    ports = {}
    with ExitStack() as held:
        for listener in DEFAULT_PORTS:
            kind = socket.SOCK_DGRAM if listener == "UDP" else socket.SOCK_STREAM
            probe = held.enter_context(socket.socket(type=kind))
            probe.bind(("127.0.0.1", 0))
            ports[listener] = str(probe.getsockname()[1])
    return ports


def normalised(lines: list[str]) -> str:
    """Ignores the padding of columns, which depends on the width of times and ports."""
    return "\n".join(" ".join(line.split()) for line in lines)


def check_page(
    name: str, tmp_path: Path, least_outputs: int, settings: Settings | None = None
) -> list[str]:
    """Fails unless every command prints what the page shows, and enough of them show output.

    Returns what each command printed.
    """
    ports = free_ports()
    replacements = {DEFAULT_PORTS[listener]: port for listener, port in ports.items()}
    page = (ROOT / name).read_text()
    any_port = rf"\b({'|'.join(replacements)})\b"
    steps = steps_of(re.sub(any_port, lambda match: replacements[match[0]], page))
    assert sum(bool(step.output) for step in steps) >= least_outputs

    # However the script ends, it stops what it started. pytest shows their logs after a failure.
    script = [
        'cd "$1"',
        "trap 'kill $(jobs -p) 2>/dev/null || true; cat $TMPDIR/*/*log >&2 || true' EXIT",
        *(f"{step.command}\necho {DIVIDER}" for step in steps),
    ]
    addresses = {f"SLICEGATE_{each}": f"127.0.0.1:{ports[each]}" for each in DAEMON_PORTS}
    shell = ["timeout", str(PATIENCE_SECONDS - 5), "bash", "-euc", "\n".join(script)]
    result = run(
        [*shell, name, str(ROOT)], addresses | (settings or {}) | {"TMPDIR": str(tmp_path)}
    )
    assert result.returncode == 0, result.stdout + result.stderr

    outputs = result.stdout.split(f"{DIVIDER}\n")[:-1]
    for step, printed in zip(steps, outputs, strict=True):
        pattern = ".*".join(map(re.escape, normalised(step.output).split("...")))
        assert re.fullmatch(pattern, normalised(printed.splitlines())), f"{step.command}\n{printed}"
    return outputs
