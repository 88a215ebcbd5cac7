"""Requests, signatures, and what each answer does."""

import base64
import json
import os
import stat
import time
from email.utils import formatdate

import pytest
from forwarder import by_device
from harness import wait_until
from standardwebhooks import Webhook as Verifier
from standardwebhooks.webhooks import WebhookVerificationError
from targets import NO_ANSWER


def sizes(webhook):
    return [len(json.loads(each.body)) for each in webhook.requests]


def new_secret(size=32):
    return base64.b64encode(os.urandom(size)).decode()


@pytest.mark.parametrize("options, most", [([], 1000), (["--batch=70"], 70)])
def test_posts_arrays_of_the_objects_of_tail(daemon, webhook, options, most):
    daemon.fill(2500)
    daemon.forward(webhook, *options)
    assert webhook.messages() == daemon.journal()
    assert max(sizes(webhook)) == most
    assert len({each.headers["webhook-id"] for each in webhook.requests}) == len(webhook.requests)
    request = webhook.requests[0]
    assert (request.path, request.headers["content-type"]) == ("/in?fleet=1", "application/json")
    assert int(request.headers["webhook-timestamp"]) == pytest.approx(request.time, abs=60)
    assert "webhook-signature" not in request.headers


def test_headers(daemon, webhook, tmp_path):
    file = tmp_path / "headers"
    file.write_bytes("\ufeffAuthorization: Bearer a:b\r\n\r\nX-Key:7\r\n".encode())
    daemon.fill()
    daemon.forward(webhook, "--header", "X-A: 1, 2", "--header", "X-B: b", "--header-file", file)
    expected = {"Authorization": "Bearer a:b", "X-Key": "7", "X-A": "1, 2", "X-B": "b"}
    assert {name: webhook.requests[0].headers[name] for name in expected} == expected


@pytest.mark.parametrize(
    "saved, lengths",
    [
        ("whsec_{}\n", [32]),
        ("{}", [24]),
        ("\ufeffwhsec_{}\r\n{}\r\n", [64, 32]),
        ("{}\n{}\n{}\n{}\n", [32, 33, 34, 35]),
    ],
)
def test_each_secret_signs_each_request(daemon, webhook, tmp_path, saved, lengths):
    secrets = [new_secret(length) for length in lengths]
    (tmp_path / "secret").write_bytes(saved.format(*secrets).encode())
    webhook.answer_first(500)
    daemon.fill()
    daemon.forward(webhook, "--batch=8", "--secret-file", tmp_path / "secret")
    assert webhook.messages() == daemon.journal()
    for request in webhook.requests:
        for secret in secrets:
            assert Verifier(secret).verify(request.body, dict(request.headers))
        with pytest.raises(WebhookVerificationError):
            Verifier(new_secret()).verify(request.body, dict(request.headers))


@pytest.mark.parametrize("failure", [NO_ANSWER, 408, 429, 500, 503])
def test_retries_the_same_request(daemon, webhook, failure):
    webhook.answer_first(failure, 202, then=204)
    daemon.fill()
    daemon.forward(webhook, "--batch=8", "--timeout=1s")
    first, second, *_ = webhook.requests
    assert (first.body, first.headers["webhook-id"]) == (second.body, second.headers["webhook-id"])
    assert by_device(webhook.messages()) == by_device(daemon.journal())


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_waits_for_retry_after(daemon, webhook, form):
    earliest = []

    def answer(messages):
        if earliest:
            return 200
        earliest.append(time.time() + 2 if form == "seconds" else int(time.time()) + 3)
        return 429, {
            "Retry-After": 2 if form == "seconds" else formatdate(earliest[0], usegmt=True)
        }

    webhook.answer = answer
    daemon.fill()
    daemon.forward(webhook)
    assert webhook.requests[1].time >= earliest[0]
    assert webhook.messages() == daemon.journal()


@pytest.mark.parametrize("value", ["soon", "-5", "Thu, 01 Jan 1970 00:00:01 GMT"])
def test_a_useless_retry_after_leaves_the_backoff(daemon, webhook, value):
    webhook.answer_first((503, {"Retry-After": value}))
    daemon.fill()
    daemon.forward(webhook)
    assert webhook.requests[1].time - webhook.requests[0].time >= 0.05
    assert webhook.messages() == daemon.journal()


def test_halves_a_request_that_is_too_large(daemon, webhook):
    webhook.answer = lambda messages: 413 if len(messages) > 12 else 200
    daemon.fill(100)
    daemon.forward(webhook, "--batch=40")
    assert sizes(webhook) == [40, 20] + [10] * 10
    assert webhook.messages() == daemon.journal()


@pytest.mark.parametrize("status", [301, 307, 400, 401, 404, 413])
def test_a_refusal_stops_it_and_commits_nothing_more(daemon, webhook, status):
    webhook.answer_first(200, then=(status, {"Location": "/elsewhere"}))
    daemon.fill()
    assert str(status) in daemon.error_of(webhook, "--batch=8")
    assert sizes(webhook) == ([8, 8, 4, 2, 1] if status == 413 else [8, 8])
    journal = daemon.journal()
    assert daemon.journal("--consumer=app") in (journal, journal[8:])


def test_dead_letters_are_private_and_appended(daemon, webhook, tmp_path):
    file = tmp_path / "dead"
    webhook.answer_first(400)
    daemon.fill(20)
    daemon.forward(webhook, "--batch=8", "--dead-letters", file)
    webhook.answer_first(503, 422)
    daemon.fill(20)
    forwarder = daemon.follow(webhook, "--batch=8", "--dead-letters", file)
    wait_until(lambda: daemon.lag() == 0)
    lines, journal = daemon.cli("tail", "--no-follow", "--json").splitlines(), daemon.journal()
    assert file.read_text().splitlines() == lines[:8] + lines[20:28]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert webhook.messages() == journal[8:20] + journal[28:]
    assert (forwarder.metric("messages_total"), forwarder.metric("dead_letters_total")) == (12, 8)
