"""Running programs, for the checks in this folder."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "deploy/helm/slicegate"


class Failed(Exception):
    """A program exited with an error."""


def run(*words: str | Path, feed: str = "") -> str:
    done = subprocess.run(words, input=feed, capture_output=True, text=True, timeout=300)
    if done.returncode != 0:
        raise Failed(f"{' '.join(map(str, words))}\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout


def refused(reason: str, action: Callable[[], object]) -> None:
    try:
        action()
    except Failed as error:
        assert reason in str(error), error
    else:
        raise AssertionError(f"not refused with: {reason}")


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.splitlines()]


def wait_for(what: str, condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
