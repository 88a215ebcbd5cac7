"""Nothing is missing, and each device is in order, whichever process is killed under load."""

import time
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

import pytest
from forwarder import by_device
from harness import wait_until

RATE = 3000


@pytest.mark.parametrize("kind", ["5", "3.1.1", "webhook"])
def test_killing_each_process_in_turn(daemon, spawn, make_broker, make_webhook, kind):
    # Mosquitto confirms a publication before it saves it, so a kill loses its subscribers' queues.
    # A subscriber with QoS 0 has no queue: Mosquitto writes to its socket before it confirms.
    target = make_webhook() if kind == "webhook" else make_broker(version=kind, app_qos=0)
    forwarder = daemon.follow(target)

    def start_load():
        options = f"--devices=100 --rate={RATE} --bundle=4 --duration=2m --check=after --quiet"
        return spawn(["slicegate-loadgen", f"--data={daemon.data}", *options.split()], {})

    def wait_for_progress():
        forwarder.wait_for("messages_total", forwarder.metric("messages_total") + RATE // 4)

    def freeze_target():
        """Leaves messages unconfirmed for long enough that a wrong commit would include them."""
        target.freeze()
        time.sleep(0.6)

    def restart_target():
        # The forwarder must not reach a new broker before the subscriber does.
        forwarder.process.send_signal(SIGSTOP)
        target.start()
        forwarder.process.send_signal(SIGCONT)

    load = start_load()
    wait_for_progress()

    forwarder.stop(SIGKILL)
    forwarder.start()
    wait_for_progress()

    freeze_target()
    target.kill()
    forwarder.wait_for("failures_total", 1, link="target")
    restart_target()
    wait_for_progress()

    daemon.stop(SIGKILL)
    load.kill()
    forwarder.wait_for("failures_total", 1, link="daemon")
    daemon.start()
    load = start_load()
    wait_for_progress()

    # With both gone, only the committed position says what must be repeated.
    freeze_target()
    forwarder.stop(SIGKILL)
    target.kill()
    target.start()
    forwarder.start()
    wait_for_progress()

    load.kill()
    load.wait()
    wait_until(lambda: daemon.lag() == 0)
    assert forwarder.stop(SIGTERM) == 0
    assert by_device(target.messages()) == by_device(daemon.journal())
