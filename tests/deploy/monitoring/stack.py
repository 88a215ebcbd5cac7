"""Real daemons and a real Prometheus that scrapes them, all on free ports of loopback."""

import json
import re
import secrets
import subprocess
import urllib.parse
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from local_daemon import ANY_PORT, LocalDaemon, wait_for

ROOT = Path(__file__).resolve().parents[3]
MONITORING = ROOT / "deploy/monitoring"


def start(cleanup: ExitStack, log: Path, *command: str) -> subprocess.Popen[bytes]:
    with log.open("wb") as output:
        process = cleanup.enter_context(subprocess.Popen(command, stderr=output))
    cleanup.callback(process.kill)
    return process


class Daemon(LocalDaemon):
    def __init__(self, cleanup: ExitStack, folder: Path, *options: str) -> None:
        folder.mkdir(exist_ok=True)
        log = folder / "daemon.log"
        super().__init__(folder / "data", *options, spawn=lambda words: start(cleanup, log, *words))

    def run(self, command: str, check: bool = True) -> str:
        words = [*command.split(), f"--data={self.data}"]
        done = subprocess.run(words, check=check, stdout=subprocess.PIPE, text=True, timeout=60)
        return done.stdout

    def load(self, options: str = "", check: bool = True) -> None:
        self.run(f"slicegate-loadgen --quiet --rate 1k --duration 1s --bundle 10 {options}", check)


class Forwarder:
    """Its webhook is a path that the daemon's metrics port does not have, so all is refused."""

    def __init__(self, cleanup: ExitStack, daemon: Daemon, consumer: str) -> None:
        log = daemon.data.parent / "forwarder.log"
        command = ["slicegate", "forward", f"http://{daemon.endpoints['metrics']}/nowhere"]
        command += [f"--data={daemon.data}", f"--consumer={consumer}", f"--metrics={ANY_PORT}"]
        self.process = start(cleanup, log, *command, f"--dead-letters={log.with_suffix('.jsonl')}")
        serving = r"serving health and metrics on (\S+)"
        self.metrics = wait_for("the forwarder", lambda: re.search(serving, log.read_text()))[1]


def tls_options(folder: Path) -> list[str]:
    certificate, key = folder / "server.crt", folder / "server.key"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "90"]
    request += ["-subj", "/CN=localhost", "-out", str(certificate), "-keyout", str(key)]
    subprocess.run(request, check=True, capture_output=True)
    return [f"--tls-cert={certificate}", f"--tls-key={key}"]


def start_replicas(cleanup: ExitStack, folder: Path, count: int) -> list[Daemon]:
    log, key = folder / "nats.log", folder / "sealing.key"
    key.write_text(secrets.token_hex(32))
    start(cleanup, log, "nats-server", "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", str(folder))
    address = wait_for("NATS", lambda: re.search(r"connections on (\S+)", log.read_text()))[1]
    options = f"--nats-url=nats://{address}", "--nats-copies=1", f"--sealing-key-file={key}"
    # The last one has TLS, since some metrics exist only then.
    extras = [[] for _ in range(count - 1)] + [tls_options(folder)]
    return [Daemon(cleanup, folder / f"replica-{i}", *options, *extras[i]) for i in range(count)]


class Prometheus:
    def __init__(
        self, cleanup: ExitStack, folder: Path, *daemons: Daemon, forwarder: Forwarder | None = None
    ) -> None:
        jobs = {
            "slicegate": [daemon.endpoints["metrics"] for daemon in daemons],
            "slicegate-forward": [forwarder.metrics] if forwarder else [],
        }
        settings = {
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": [str(MONITORING / "alerts.yml")],
            "scrape_configs": [
                {"job_name": name, "static_configs": [{"targets": targets}]}
                for name, targets in jobs.items()
            ],
        }
        config, log = folder / "prometheus.yml", folder / "prometheus.log"
        config.write_text(json.dumps(settings))
        flags = [f"--config.file={config}", f"--storage.tsdb.path={folder / 'tsdb'}"]
        start(cleanup, log, "prometheus", f"--web.listen-address={ANY_PORT}", *flags)
        wait_for("Prometheus", lambda: "Server is ready" in log.read_text())
        listening = r'"Listening on" address=(\S+)'
        self.address = wait_for("its port", lambda: re.search(listening, log.read_text()))[1]
        rates = "rate(slicegate_batches_total[1m])"
        wait_for("two scrapes of each", lambda: len(self.query(rates)) == len(daemons))

    def get(self, path: str, **parameters: str) -> Any:
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=10) as response:
            return json.load(response)["data"]

    def query(self, expression: str) -> Any:
        return self.get("query", query=expression)["result"]
