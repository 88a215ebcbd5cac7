import threading
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import METERS, PATIENCE_SECONDS, Daemon, Process, Settings, Spawn
from listener import Listener
from slicegate import Client

pytest.register_assert_rewrite("pages")


@pytest.fixture
def spawn() -> Iterator[Spawn]:
    """Starts processes that end with the test."""
    processes: list[Process] = []

    def start(command: list[str], settings: Settings) -> Process:
        processes.append(Process(command, settings))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
        print(process.args, *process.log[-20:])  # shown if the test failed


@pytest.fixture
def daemon(tmp_path: Path, spawn: Spawn) -> Daemon:
    return Daemon(tmp_path, spawn)


@pytest.fixture
def fleet(daemon: Daemon) -> Daemon:
    """A daemon that knows METERS."""
    daemon.import_keys("framed", METERS)
    return daemon


@pytest.fixture
def client(daemon: Daemon) -> Iterator[Client]:
    """Has the admin token. It closes after a while, so that no test waits forever for a stream."""
    with daemon.client() as client:
        timer = threading.Timer(PATIENCE_SECONDS, client.close)
        timer.start()
        yield client
        timer.cancel()


@pytest.fixture
def valve(daemon: Daemon) -> Listener:
    return Listener(daemon, "70b3d57ed00000a1")


@pytest.fixture
def pump(daemon: Daemon) -> Listener:
    return Listener(daemon, "70b3d57ed00000b2")
