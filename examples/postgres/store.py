"""A webhook for `slicegate forward` that stores each message as a row in PostgreSQL.

PGHOST, PGDATABASE and libpq's other variables say which database.
"""

import argparse
import base64
import hmac
import json
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg

MAX_BODY_BYTES = 16 << 20
INSERT = """
    INSERT INTO readings (device_id, key_version, counter, received_at, group_name, payload)
    SELECT device_id, key_version, counter, received_at, "group", decode(payload, 'hex')
    FROM json_to_recordset(%s::json) AS message (
        device_id text, key_version smallint, counter bigint, received_at timestamptz,
        "group" text, payload text)
    ON CONFLICT (device_id, key_version, counter) DO NOTHING
"""
FIELDS = "device_id", "key_version", "counter", "received_at", "group", "payload"


def store(body: bytes) -> None:
    """Returns once all of the request's messages are committed. Otherwise it stores none."""
    # Names and labels are left out, since PostgreSQL refuses some text that JSON allows.
    messages = [{field: message[field] for field in FIELDS} for message in json.loads(body)]
    with psycopg.connect(connect_timeout=10) as database:
        # With this setting off, a commit would return before it is on disk.
        database.execute("SET synchronous_commit = on")
        database.execute(INSERT, [json.dumps(messages)])


class Webhook(BaseHTTPRequestHandler):
    secret: bytes
    timeout = 30

    def do_POST(self) -> None:
        self.send_response(self.take_request())
        self.send_header("Content-Length", "0")
        self.end_headers()

    def take_request(self) -> HTTPStatus:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return HTTPStatus.LENGTH_REQUIRED
        if int(length) > MAX_BODY_BYTES:
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE  # the forwarder then sends fewer messages
        body = self.rfile.read(int(length))
        if not self.is_signed(body):
            return HTTPStatus.UNAUTHORIZED
        try:
            store(body)
        except (
            ValueError,
            KeyError,
            TypeError,
            psycopg.DataError,
            psycopg.IntegrityError,
        ) as error:
            print(f"refused a request: {error!r}", file=sys.stderr)
            return HTTPStatus.BAD_REQUEST
        except psycopg.Error as error:
            print(f"cannot store: {error}", file=sys.stderr)
            return HTTPStatus.SERVICE_UNAVAILABLE  # the forwarder then tries again
        return HTTPStatus.OK

    def is_signed(self, body: bytes) -> bool:
        """Does not check the request's age, since a replayed request adds no row."""
        prefix = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}."
        digest = hmac.digest(self.secret, prefix.encode() + body, "sha256")
        expected = b"v1," + base64.b64encode(digest)
        signatures = self.headers.get("webhook-signature", "").encode().split()
        return any(hmac.compare_digest(expected, signature) for signature in signatures)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        if code != HTTPStatus.OK:
            super().log_request(code, size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("secret_file", type=Path, help="holds the forwarder's signing secret")
    parser.add_argument("--port", type=int, default=8080, help="on 127.0.0.1; 8080 by default")
    arguments = parser.parse_args()
    try:
        secret = arguments.secret_file.read_text().strip().removeprefix("whsec_")
        Webhook.secret = base64.b64decode(secret, validate=True)
        if len(Webhook.secret) < 24:
            raise ValueError("the secret must have at least 24 bytes")
        server = ThreadingHTTPServer(("127.0.0.1", arguments.port), Webhook)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot start: {error}")
    print(f"listening on 127.0.0.1:{server.server_port}", file=sys.stderr)
    server.serve_forever()


if __name__ == "__main__":
    main()
