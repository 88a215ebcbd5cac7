"""A daemon with messages, and the forwarders that read from it."""

from contextlib import closing
from http.client import HTTPConnection
from uuid import uuid4

from harness import PATIENCE_SECONDS, Daemon, run, wait_until


class Source(Daemon):
    """A daemon. Its forwarders use the consumer `app`, and a token with the fewest roles."""

    def __init__(self, folder, spawn, *options):
        super().__init__(folder, spawn, *options)
        self._spawn_forwarder = spawn

    def fill(self, count=20, *options):
        """Adds messages from ten devices."""
        rate = ("--rate", str(count * 20), "--duration", "50ms")
        self.load("--devices", "10", "--transport", "ingest", "--bundle", "10", *rate, *options)

    def journal(self, *options):
        return self.rows("tail", "--no-follow", *options)

    def lag(self, consumer="app"):
        """Returns None for a consumer that does not exist."""
        return {each["name"]: each["lag"] for each in self.rows("consumer", "list")}.get(consumer)

    def invocation(self, target, options, token=None):
        words = [*target.arguments, *map(str, options)]
        if "--consumer" not in words:
            words += ["--consumer", "app"]
        token = token or ["--role=read", *(["--role=send"] if "--downlinks" in words else [])]
        file = self.data.parent / f"{uuid4()}.token"
        file.write_text(self.cli("token", "create", file.stem, *token))
        settings = {"SLICEGATE_SERVER": self.address, "SLICEGATE_TOKEN_FILE": str(file)}
        return ["slicegate", "forward", *words], settings

    def forward(self, target, *options, token=None):
        """Delivers the messages that exist now."""
        result = run(*self.invocation(target, [*options, "--no-follow"], token))
        assert result.returncode == 0, result.stderr

    def error_of(self, target, *options, token=None):
        """Returns the error with which a forwarder must stop."""
        result = run(*self.invocation(target, options, token))
        assert result.returncode > 0, result.stderr
        _, found, error = f"\n{result.stderr}".partition("\nslicegate: ")
        assert found, result.stderr
        return error

    def follow(self, target, *options, token=None):
        invocation = self.invocation(target, [*options, "--metrics", "127.0.0.1:0"], token)
        return Forwarder(lambda: self._spawn_forwarder(*invocation))


class Forwarder:
    """Runs in the background."""

    def __init__(self, spawn):
        self._spawn = spawn
        self.start()

    def start(self):
        self.process = self._spawn()
        self._address = self.process.logged("serving health and metrics on").split()[-1]

    def stop(self, signal_number):
        self.process.send_signal(signal_number)
        return self.process.wait(PATIENCE_SECONDS)

    def get(self, path):
        with closing(HTTPConnection(self._address, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def metric(self, name, **labels):
        selector = "".join(f'{{{key}="{value}"}}' for key, value in labels.items())
        lines = (line.rpartition(" ") for line in self.get("/metrics")[1].splitlines())
        values = {series: value for series, _, value in lines}
        return float(values[f"slicegate_forward_{name}{selector}"])

    def wait_for(self, name, least, **labels):
        wait_until(lambda: self.metric(name, **labels) >= least)


def by_device(messages):
    """Returns each device's messages in the order of their first arrival."""
    devices = {}
    for message in messages:
        key = message["key_version"], message["counter"]
        assert devices.setdefault(message["device_id"], {}).setdefault(key, message) == message
    return {device: list(firsts.values()) for device, firsts in devices.items()}
