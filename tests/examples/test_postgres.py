"""The recipe in examples/postgres, against a private PostgreSQL server."""

import base64
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import ROOT, Daemon, Process, Spawn, output_of, run, wait_until
from pages import check_page

RECIPE = ROOT / "examples/postgres"


class Postgres:
    """Listens only on a socket in its own folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self.settings = {
            "PGHOST": str(folder),
            "PGPORT": "5432",
            "PGUSER": "app",
            "PGDATABASE": "postgres",
            "PSQLRC": os.devnull,
        }
        self._run("initdb", "--username=app", "--auth=trust", "--no-sync", "--locale=C.UTF-8")
        self.start()

    def _run(self, program: str, *arguments: str) -> None:
        path = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        command = [str(path), "--pgdata=data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, env={}, check=True, timeout=60)

    def start(self) -> None:
        # The example must not rely on the server's default for commits.
        options = f"-h '' -k '{self._folder}' -c synchronous_commit=off -c wal_writer_delay=10s"
        self._run("pg_ctl", "start", "--log=log", f"--options={options}")

    def crash(self) -> None:
        if (self._folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def query(self, statement: str) -> list[str]:
        return output_of(["psql", "-Atc", statement], self.settings).splitlines()

    def readings(self) -> list[str]:
        columns = "device_id, key_version, counter, encode(payload, 'hex')"
        return sorted(self.query(f"SELECT {columns} FROM readings"))


@pytest.fixture
def postgres() -> Iterator[Postgres]:
    # Unlike tmp_path, this folder is one that the server's user can reach.
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        yield server
        server.crash()


def new_secret(file: Path) -> str:
    file.write_text(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}\n")
    return str(file)


class Recipe:
    """The table and the running webhook, and the command of a forwarder that posts to it."""

    def __init__(self, postgres: Postgres, daemon: Daemon, spawn: Spawn) -> None:
        postgres.query((RECIPE / "schema.sql").read_text())
        self.secret = new_secret(daemon.data.parent / "webhook.secret")
        command = ["/usr/bin/python3", str(RECIPE / "store.py"), self.secret, "--port=0"]
        self.webhook: Process = spawn(command, postgres.settings)
        url = f"http://{self.webhook.logged('listening on').split()[-1]}"
        self.forward = ["slicegate", "forward", url, "--consumer=db", f"--data={daemon.data}"]


def messages(daemon: Daemon, *options: str) -> list[str]:
    rows = daemon.rows("tail", "--no-follow", *options)
    return sorted("{device_id}|{key_version}|{counter}|{payload}".format(**row) for row in rows)


def send(daemon: Daemon) -> None:
    daemon.load("--devices=20", "--rate=2000", "--duration=250ms", "--confirmed=100%")


def test_the_recipe_prints_what_it_shows(tmp_path: Path, postgres: Postgres) -> None:
    check_page("examples/postgres/README.md", tmp_path, least_outputs=4, settings=postgres.settings)


def test_a_crash_of_the_database_loses_nothing(
    postgres: Postgres, daemon: Daemon, spawn: Spawn
) -> None:
    recipe = Recipe(postgres, daemon, spawn)
    forward = [*recipe.forward, f"--secret-file={recipe.secret}", "--no-follow"]
    send(daemon)
    output_of(forward, {})
    postgres.crash()
    confirmed = messages(daemon)

    send(daemon)
    forwarder = spawn(forward, {})
    wait_until(lambda: sum("cannot store" in line for line in recipe.webhook.log) >= 3)
    unconfirmed = messages(daemon, "--consumer=db", "--no-commit")
    assert confirmed and unconfirmed
    assert sorted(confirmed + unconfirmed) == messages(daemon)

    postgres.start()
    assert forwarder.wait(30) == 0
    assert postgres.readings() == messages(daemon)


def test_a_request_with_another_signature_or_none_stores_nothing(
    tmp_path: Path, postgres: Postgres, daemon: Daemon, spawn: Spawn
) -> None:
    recipe = Recipe(postgres, daemon, spawn)
    send(daemon)
    for options in [], [f"--secret-file={new_secret(tmp_path / 'other.secret')}"]:
        result = run([*recipe.forward, "--no-follow", *options], {})
        assert result.returncode == 1 and "401" in result.stderr
    assert postgres.readings() == []
