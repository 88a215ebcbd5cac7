"""The chart's forwarders in the test cluster, with a broker and a webhook on the next host."""

import base64
import json
import secrets
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from commands import json_lines, refused, run, wait_for
from recording import Name
from release import Release, allow_io_uring

HOST = "10.200.0.2"
# Kubernetes would expand this in an argument, and YAML would end the string.
AWKWARD = '$(PATH) $$ "a": #b'


class Webhook(BaseHTTPRequestHandler):
    received: set[Name] = set()

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_right = self.headers["X-Note"] == AWKWARD and "webhook-signature" in self.headers
        if is_right:
            self.received.update((each["device_id"], each["counter"]) for each in messages)
        self.send_response(204 if is_right else 400)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def start_targets(cleanup: ExitStack, work: Path) -> Path:
    """Returns the file in which a subscriber lists what is published."""
    server = cleanup.enter_context(ThreadingHTTPServer((HOST, 8080), Webhook))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cleanup.callback(server.shutdown)

    run("mosquitto_passwd", "-b", "-c", work / "passwords", "app", "open-sesame")
    settings = ["user root", f"listener 1883 {HOST}", f"password_file {work}/passwords"]
    settings += ["max_queued_messages 0", "log_dest none", ""]
    (work / "mosquitto.conf").write_text("\n".join(settings))
    cleanup.callback(subprocess.Popen(["mosquitto", "-c", work / "mosquitto.conf"]).kill)
    subscribe = f"mosquitto_sub -h {HOST} -u app -P open-sesame -i app -c -q 1 -t #".split()
    wait_for("the broker", lambda: subprocess.run([*subscribe, "-E"]).returncode == 0)
    published = work / "published"
    output = cleanup.enter_context(published.open("w"))
    cleanup.callback(subprocess.Popen(subscribe, stdout=output).kill)
    return published


def check_forwarders(release: Release, work: Path) -> None:
    token = release.command("token", "create", "forwarder", "--role=read", "--role=send")
    signing = base64.b64encode(secrets.token_bytes(32)).decode()
    literals = f"token={token}", "password=open-sesame", f"secret={signing}"
    run(*"kubectl create secret generic app".split(), *(f"--from-literal={x}" for x in literals))
    home = {"name": "home", "url": f"mqtt://app@{HOST}", "passwordSecret": "app", "downlinks": True}
    hook = {"name": "hook", "url": f"http://{HOST}:8080", "signingSecret": "app"}
    io_uring = allow_io_uring()

    def apply(**changes: object) -> None:
        entries = home, hook | {"headers": {"X-Note": AWKWARD}} | changes
        release.apply(io_uring, forwarders=[each | {"tokenSecret": "app"} for each in entries])

    def names(lines: str) -> set[Name]:
        whole = lines[: lines.rfind("\n") + 1]
        return {(each["device_id"], each["counter"]) for each in json_lines(whole)}

    def await_delivery() -> int:
        stored = names(release.command("tail", "--no-follow", "--json"))
        wait_for("the webhook's messages", lambda: Webhook.received == stored)
        wait_for("the broker's messages", lambda: names(published.read_text()) == stored)
        return len(stored)

    with ExitStack() as cleanup:
        published = start_targets(cleanup, work)
        apply(shards=2)
        release.wait_for_api()
        before = await_delivery()

        # Follows docs/kubernetes.md, with messages that arrive meanwhile.
        refused("paused=true", lambda: apply(shards=3))
        apply(shards=2, paused=True)
        run("kubectl", "wait", "--for=delete", "pod", "--selector=slicegate/forwarder=hook")
        run("helm", "test", "slicegate")
        apply(shards=3)
        after = await_delivery()
        assert 0 < before < after
        release.apply()
        release.wait_for_api()
    print(f"Forwarders deliver {after} messages to a broker, and to a webhook in 2 and 3 shards.")
