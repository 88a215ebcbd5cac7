import pytest

pytest.register_assert_rewrite("forwarder", "harness")

from forwarder import Source  # noqa: E402
from harness import Process  # noqa: E402
from targets import Broker, Webhook  # noqa: E402


@pytest.fixture
def spawn():
    """Starts processes that end with the test."""
    processes = []

    def start(command, settings):
        processes.append(Process(command, settings))
        return processes[-1]

    yield start
    for process in reversed(processes):
        process.kill()
        process.wait()
        print(process.args, "\n", *process.log[-20:])  # shown if the test failed


@pytest.fixture
def daemon(tmp_path, spawn):
    return Source(tmp_path, spawn)


@pytest.fixture
def make_broker(tmp_path, spawn):
    return lambda *settings, **options: Broker(tmp_path, spawn, *settings, **options)


@pytest.fixture
def make_webhook():
    webhooks = []

    def make(tls=None):
        webhooks.append(Webhook(tls))
        return webhooks[-1]

    yield make
    for webhook in webhooks:
        webhook.kill()


@pytest.fixture(params=["5", "3.1.1"])
def version(request):
    return request.param


@pytest.fixture
def broker(make_broker):
    return make_broker()


@pytest.fixture
def webhook(make_webhook):
    return make_webhook()


@pytest.fixture(params=["broker", "webhook"])
def target(request):
    return request.getfixturevalue(request.param)
