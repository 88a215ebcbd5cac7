"""What holds for every target: positions, selection, stopping, retention, memory and health."""

import re
import time
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import pytest
from forwarder import Source, by_device
from harness import PATIENCE_SECONDS, run, wait_until


def test_resumes_at_its_position(daemon, target):
    for _ in range(2):
        daemon.fill()
        daemon.forward(target)
        assert daemon.lag() == 0
    assert target.messages() == daemon.journal()


@pytest.mark.parametrize("start", ["start", "now", "cursor", "time", "since"])
def test_where_a_new_consumer_starts(daemon, webhook, start):
    daemon.fill()
    old = len(daemon.journal())
    daemon.fill()
    journal = daemon.journal()
    option, skipped = {
        "start": ("--from=start", 0),
        "now": ("--from=now", len(journal)),
        "cursor": (f"--from={journal[4]['cursor']}", 5),
        "time": (f"--from={journal[old]['received_at']}", old),
        "since": ("--since=1h", 0),
    }[start]
    daemon.forward(webhook, option)
    assert webhook.messages() == journal[skipped:]


@pytest.mark.parametrize("start", ["now", "cursor", "received_at"])
def test_from_never_skips_for_an_existing_consumer(daemon, webhook, start):
    daemon.fill()
    daemon.forward(webhook)
    daemon.fill()
    journal = daemon.journal()
    daemon.forward(webhook, "--from", journal[-1].get(start, start))
    assert webhook.messages() == journal


def test_from_now_is_kept_although_nothing_was_delivered(daemon, webhook):
    daemon.fill()
    old = len(daemon.journal())
    webhook.kill()
    forwarder = daemon.follow(webhook, "--from=now")
    wait_until(lambda: daemon.lag() == 0)
    daemon.fill()
    forwarder.stop(SIGKILL)
    webhook.start()
    daemon.forward(webhook, "--from=now")
    assert webhook.messages() == daemon.journal()[old:]


def test_groups_and_details(daemon, target):
    daemon.fill()
    for device, group in zip(daemon.rows("device", "list"), "abc", strict=False):
        details = ("--name", 'Pümpe "1"\n', "--label", "site=a\\b")
        daemon.cli("device", "set", device["device_id"], "--group", group, *details)
    daemon.fill(100)
    options = ("--group=a", "--group=b", "--details")
    daemon.forward(target, *options)
    assert target.messages() == daemon.journal(*options) != []
    assert daemon.lag() == 0


def test_shards_divide_the_devices_and_their_number_can_change(daemon, make_webhook):
    daemon.fill(200, "--seed=1")
    before = [make_webhook(), make_webhook()]
    for index, webhook in enumerate(before):
        daemon.forward(webhook, "--shard", f"{index}/2")
    shares = [by_device(each.messages()) for each in before]
    assert all(shares) and not shares[0].keys() & shares[1].keys()
    assert shares[0] | shares[1] == by_device(daemon.journal())
    slowest = len(daemon.journal())

    daemon.fill(200, "--seed=2")
    daemon.forward(before[0], "--shard", "0/2")
    assert (daemon.lag("app:0/2"), daemon.lag("app:1/2"), daemon.lag()) == (0, 200, None)
    after = make_webhook()
    for index in range(3):
        daemon.forward(after, "--shard", f"{index}/3")
    assert sorted(after.messages(), key=str) == sorted(daemon.journal()[slowest:], key=str)


@pytest.mark.parametrize("signal", [SIGTERM, SIGINT], ids=["term", "int"])
def test_a_signal_lets_the_target_confirm(daemon, webhook, signal):
    daemon.fill()

    def answer(messages):
        wait_until(lambda: forwarders)
        forwarders[0].process.send_signal(signal)
        time.sleep(0.3)
        return 200

    forwarders, webhook.answer = [], answer
    forwarders.append(daemon.follow(webhook))
    assert forwarders[0].process.wait(PATIENCE_SECONDS) == 0
    assert (webhook.messages(), daemon.lag()) == (daemon.journal(), 0)


def peak_mib(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_failing_target_costs_little_memory_and_moves_no_position(daemon, target, fault):
    daemon.fill()
    delivered = len(daemon.journal())
    forwarder = daemon.follow(target, "--timeout=1s")
    wait_until(lambda: daemon.lag() == 0)
    before = peak_mib(forwarder.process)
    getattr(target, fault)()
    load = "--devices=100 --cipher=aes-128 --payload=1000 --transport=ingest --check=after"
    daemon.load(*load.split(), "--rate=50k", "--duration=2s")
    backlog = daemon.rows("status")[0]["journal_messages"] - delivered
    assert backlog > 50_000, "as JSON, that is over 100 MB"
    forwarder.wait_for("failures_total", 1, link="target")
    assert peak_mib(forwarder.process) - before < 40
    assert forwarder.stop(SIGTERM) == 0
    assert daemon.lag() == backlog


@pytest.mark.parametrize("limited", [False, True])
def test_counts_what_retention_dropped(tmp_path, spawn, webhook, limited):
    daemon = Source(tmp_path, spawn, "--retention-size=64KiB")
    token = ["--role=read", "--group=default"] if limited else None
    daemon.fill(20)
    daemon.forward(webhook, token=token)
    daemon.load("--devices=10", "--transport=ingest", "--rate=10k", "--duration=0.5s")
    wait_until(lambda: daemon.rows("status")[0]["journal_bytes"] <= 64 * 1024)
    daemon.fill(20)

    forwarder = daemon.follow(webhook, token=token)
    wait_until(lambda: daemon.journal()[-1] in webhook.messages())
    dropped = daemon.rows("status")[0]["frames"]["accepted"] - len(webhook.messages())
    assert dropped > 1000
    assert forwarder.metric("dropped_total") == (1 if limited else dropped)
    forwarder.process.logged("retention")


@pytest.mark.parametrize("link", ["target", "daemon"])
def test_health_and_metrics_follow_a_failure(daemon, target, link):
    daemon.fill()
    forwarder = daemon.follow(target)
    wait_until(lambda: daemon.lag() == 0)
    assert forwarder.metric("messages_total") == len(daemon.journal())
    assert forwarder.get("/readyz")[0] == 200

    if link == "target":
        target.kill()
        daemon.fill()
    else:
        daemon.stop()
    forwarder.wait_for("failures_total", 2, link=link)
    other = "daemon" if link == "target" else "target"
    assert (forwarder.metric("up", link=link), forwarder.metric("up", link=other)) == (0, 1)
    assert forwarder.metric("failures_total", link=other) == 0
    assert forwarder.get("/healthz")[0] == 200
    status, cause = forwarder.get("/readyz")
    assert status == 503 and cause.strip()

    (target if link == "target" else daemon).start()
    forwarder.wait_for("up", 1, link=link)
    forwarder.wait_for("messages_total", len(daemon.journal()))
    assert forwarder.get("/readyz")[0] == 200


def test_the_first_call_to_the_daemon_must_succeed(daemon, webhook):
    invocation = daemon.invocation(webhook, [])
    daemon.stop()
    result = run(*invocation)
    assert result.returncode > 0 and daemon.address in result.stderr
