"""The two kinds of target. Each has `arguments` for the forwarder, and `messages` that it got."""

import json
import signal
import socket
import threading
import time
from collections import namedtuple
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from harness import output_of, wait_until
from local_broker import LocalBroker, free_port

Publication = namedtuple("Publication", "qos retained topic body")
Request = namedtuple("Request", "path headers body time status")
NO_ANSWER = None


class Broker(LocalBroker):
    """Mosquitto, with an app that subscribes to every topic.

    `settings` are for the forwarder's listener. The app has another, which is open to all.
    """

    def __init__(self, folder, spawn, *settings, version="5", scheme="mqtt", app_qos=1):
        self._spawn_app, self._app_qos, self._app = spawn, app_qos, None
        port = free_port()
        self._address = ["-h", "127.0.0.1", "-p", str(port), "-V", "5"]
        super().__init__(
            folder,
            *(settings or ["allow_anonymous true"]),
            *(f"listener {port} 127.0.0.1", "allow_anonymous true"),
            *(f"log_type {each}" for each in ("error", "notice", "information", "subscribe")),
            "max_queued_messages 1000000",  # by default it drops what a subscriber is 1,000 behind
            spawn=lambda command: spawn(command, {}),
        )
        self.arguments = [f"{scheme}://127.0.0.1:{self.port}", "--mqtt-version", version]

    def start(self):
        super().start()
        self.process.logged("running")
        options = ["-t", "#", "-q", str(self._app_qos), "--retain-as-published", "-k", "600"]
        command = ["mosquitto_sub", *self._address, *options, "-F", r"%q\t%r\t%t\t%x"]
        self._app = self._app or self._spawn_app(command, {})  # it reconnects by itself
        self.process.logged(f" {self._app_qos} #")

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def publish(self, topic, body, *options):
        command = ["mosquitto_pub", *self._address, "-q", "1", "-t", topic, "-m", body, *options]
        output_of(command, {})

    def publications(self):
        """Returns all that the broker has accepted so far, by waiting for one more."""
        marker = f"marker/{uuid4()}"
        self.publish(marker, "")
        wait_until(lambda: any(marker in line for line in reversed(self._app.out)))
        rows = (line[:-1].split("\t") for line in self._app.out)
        return [
            Publication(int(qos), retained == "1", topic, bytes.fromhex(body).decode())
            for qos, retained, topic, body in rows
            if not topic.startswith("marker/")
        ]

    def messages(self):
        return [json.loads(each.body) for each in self.publications() if each.topic.endswith("/up")]


class Webhook:
    """A web server. `answer` maps a request's messages to a status, or to (status, headers)."""

    def __init__(self, tls=None):
        self.requests, self.answer = [], lambda messages: 200
        self._port, self._tls, self._connections = free_port(), tls, []
        self.arguments = [f"{'https' if tls else 'http'}://127.0.0.1:{self._port}/in?fleet=1"]
        self.start()

    def start(self):
        webhook = self
        thawed = self._thawed = threading.Event()
        killed = self._killed = threading.Event()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                webhook._connections.append(self.connection)
                with suppress(OSError):  # the tests break connections on purpose
                    super().handle()

            def do_POST(self):
                length = int(self.headers["content-length"])
                body = self.rfile.read(length)
                thawed.wait()
                if len(body) == length and not killed.is_set():
                    webhook._respond(self, body)

        self.thaw()
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def _respond(self, handler, body):
        answer = self.answer(json.loads(body))
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.requests.append(Request(handler.path, handler.headers, body, time.time(), status))
        if status is not NO_ANSWER:
            handler.send_response_only(status)
            for name, value in {"content-length": 0, **headers}.items():
                handler.send_header(name, value)
            handler.end_headers()

    def answer_first(self, *answers, then=200):
        remaining = iter(answers)
        self.answer = lambda messages: next(remaining, then)

    def freeze(self):
        self._thawed.clear()

    def thaw(self):
        self._thawed.set()

    def kill(self):
        """Closes every socket and forgets the unanswered requests, as a killed process would."""
        self._killed.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.thaw()

    def messages(self):
        accepted = (each for each in self.requests if each.status in range(200, 300))
        return [message for each in accepted for message in json.loads(each.body)]
