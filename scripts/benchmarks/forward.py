"""How fast `slicegate forward` delivers a backlog to a local Mosquitto and a local webhook."""

import base64
import json
import os
import statistics
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench import BUNDLED, Bench, Daemon, row, run_json
from local_broker import LocalBroker

ROUNDS = 5


class CountingWebhook(ThreadingHTTPServer):
    """Counts the messages of signed requests. It parses no JSON, so that it is not the limit."""

    messages = 0

    class Handler(BaseHTTPRequestHandler):
        server: "CountingWebhook"
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            if "webhook-signature" in self.headers:
                self.server.messages += body.count(b"{")  # a message has no nested objects
            self.send_response_only(204)
            self.end_headers()

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), self.Handler)


def add_backlog(daemon: Daemon, rate: int, seconds: int) -> int:
    """Returns how many messages the journal then holds."""
    daemon.load(*BUNDLED, "--rate", rate, "--duration", f"{seconds}s")
    return int(daemon.ask("status")["journal_messages"])


def seconds_to_forward(daemon: Daemon, url: str, *options: str) -> float:
    """Times the delivery of the whole journal, with the forwarder's start and its last commit."""
    data = ("--data", str(daemon.data))
    command = ["slicegate", "forward", url, "--consumer", "bench", "--no-follow", *data, *options]
    started = time.monotonic()
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    seconds = time.monotonic() - started
    if done.returncode != 0 or daemon.ask("consumer", "list")["lag"] != 0:
        raise SystemExit(f"the forwarder did not deliver everything:\n{done.stderr}")
    delete = ["slicegate", "consumer", "delete", "bench", *data]
    subprocess.run(delete, check=True, stdout=subprocess.DEVNULL)
    return seconds


def to_mqtt(daemon: Daemon, count: int, port: int, version: str) -> None:
    message = daemon.ask("tail", "--limit", 1)
    body = json.dumps(message, separators=(",", ":"))
    topic = f"slicegate/{message['group']}/{message['device_id']}/up"
    baseline = ("slicegate-baseline", "mqtt", "--port", port, "--mqtt-version", version)
    url = f"mqtt://127.0.0.1:{port}"
    ours, alone = [], []
    for _ in range(ROUNDS):
        ours.append(count / seconds_to_forward(daemon, url, "--mqtt-version", version))
        result = run_json(*baseline, "--count", count, "--body", body, "--topic", topic)
        alone.append(result["messages_per_second"])
    rate, library = statistics.median(ours), statistics.median(alone)
    row(
        f"forwarding {count:,} messages to Mosquitto, MQTT {version}",
        f"{rate:,.0f} a second",
        f"{library:,.0f} with libmosquitto alone: {rate / library:.0%}",
    )


def to_webhook(bench: Bench, daemon: Daemon, count: int) -> None:
    secret = bench.folder / "webhook.secret"
    secret.write_bytes(b"whsec_" + base64.b64encode(os.urandom(32)))
    rates = []
    with CountingWebhook() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        for _ in range(ROUNDS):
            server.messages = 0
            rates.append(count / seconds_to_forward(daemon, url, "--secret-file", str(secret)))
            if server.messages != count:
                raise SystemExit(f"the webhook got {server.messages} of {count} messages")
        server.shutdown()
    what = f"forwarding {count:,} messages to a webhook, with signatures"
    row(what, f"{statistics.median(rates):,.0f} a second")


def forward(bench: Bench) -> None:
    with bench.serve(name="forward") as daemon:
        count = add_backlog(daemon, bench.rate // 8, seconds=1)
        with LocalBroker(bench.folder, "allow_anonymous true", "log_type error") as broker:
            for version in ("5", "3.1.1"):
                to_mqtt(daemon, count, broker.port, version)
        # A webhook is faster, so it needs a longer backlog for a round of similar length.
        to_webhook(bench, daemon, add_backlog(daemon, bench.rate // 8, seconds=7))
