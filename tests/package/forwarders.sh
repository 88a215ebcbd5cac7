#!/usr/bin/env bash
# The life of the package's forwarders under a real systemd. lifecycle.sh runs it in its container.
set -euo pipefail
[[ -f /checks/slicegate.deb ]] || { echo "Run scripts/check-package systemd." >&2 && exit 1; }
# shellcheck source=tests/package/support.sh
source /checks/support.sh

export SLICEGATE_DATA=/var/lib/slicegate
letters=/var/lib/slicegate-forward/web-hook/dead-letters.jsonl
unit() { systemctl show --value --property "$2" "slicegate-forward@$1"; }
has() { [[ $(unit "$1" "$2") == "$3" ]]; }
has_lines() { [[ -f $1 && $(sort -u "$1" | wc -l) == "$2" ]]; }

# eventually WHAT COMMAND...
eventually() {
  local deadline=$((SECONDS + 30))
  until "${@:2}"; do
    ((SECONDS < deadline)) || { echo "FAILED: $1" >&2 && exit 1; }
    sleep 0.1
  done
  echo "ok: $1"
}

# Follows docs/install.md.
add_forwarder() {
  install -d -m 700 "$1"
  slicegate token create "$1" --role read --role send >"$1/token"
  cp example.conf "$1.conf"
}

mkdir -p /etc/systemd/system/slicegate-forward@.service.d
printf '[Service]\nSystemCallErrorNumber=kill\n' \
  >/etc/systemd/system/slicegate-forward@.service.d/kill.conf
systemctl daemon-reload
systemctl start slicegate

openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \
  -keyout /etc/mosquitto/broker.key -out /etc/mosquitto/broker.crt 2>/dev/null
mosquitto_passwd -b -c /etc/mosquitto/passwords slicegate open-sesame
chown mosquitto /etc/mosquitto/{broker.key,passwords}
cat >/etc/mosquitto/conf.d/check.conf <<'END'
max_queued_messages 0
password_file /etc/mosquitto/passwords
listener 8883 127.0.0.1
certfile /etc/mosquitto/broker.crt
keyfile /etc/mosquitto/broker.key
END
systemctl restart mosquitto
# The session keeps what is published before the subscriber is back.
subscribe=(mosquitto_sub -h localhost -p 8883 --cafile /etc/mosquitto/broker.crt -u slicegate
  -P open-sesame -i app -c -q 1 -t 'slicegate/+/+/up')
eventually "the broker is up" "${subscribe[@]}" -E
"${subscribe[@]}" -W 200 >/tmp/published &

cd /etc/slicegate/forward
add_forwarder home
echo open-sesame >home/password
sed -i -E 's|^URL=.*|URL=mqtts://localhost|
  s|^#(OPTIONS=.*)|\1 --target-ca /etc/mosquitto/broker.crt --metrics 127.0.0.1:5793|' home.conf

# The daemon's metrics port stands in for a webhook that refuses everything.
add_forwarder web-hook
echo "whsec_$(openssl rand -base64 32)" >web-hook/signing
cat >web-hook.conf <<END
URL=http://localhost:5792/readings?site=a%20b&cost=\$5
CONSUMER=billing
OPTIONS=--secret-file secret_signing --header 'X-Site: north pole' --dead-letters $letters
END

add_forwarder idle
systemctl enable --quiet --now slicegate-forward@{home,web-hook}
eventually "messages reach a broker, with TLS and a password" \
  has_lines /tmp/published "$(count_messages)"
eventually "refused messages become dead letters" has_lines "$letters" "$(count_messages)"

hook=$(unit web-hook MainPID)
expect "settings reach the forwarder unchanged" "$(tr '\0' '|' <"/proc/$hook/cmdline")" \
  "*/readings?site=a%20b&cost=\$5|--consumer|billing|*|X-Site: north pole|*"
expect "a forwarder has no capabilities, and a filter" "$(cat "/proc/$hook/status")" \
  $'*CapBnd:\t0000000000000000*NoNewPrivs:\t1\nSeccomp:\t2*'
expect "each has a user that is neither the daemon's, root nor the other's" \
  "$(stat -c %u "/proc/$hook" "/proc/$(unit home MainPID)" "$SLICEGATE_DATA" / | sort -u | wc -l)" 4
expect "dead letters are private" "$(stat -c %a "$letters")" 600

# Its first restart finds no daemon.
systemctl stop slicegate
systemctl kill --signal=KILL slicegate-forward@home
eventually "a forwarder is restarted until the daemon is back" has home NRestarts 2
systemctl start slicegate
do_main_job "the daemon serves again"
eventually "it then delivers the rest" has_lines /tmp/published "$(count_messages)"
expect "a forwarder outlasts the daemon's restart" "$(unit web-hook MainPID)" "$hook"

dpkg --install /checks/slicegate.deb >/dev/null
expect "an upgrade restarts the forwarders that run, and no other" \
  "$(unit web-hook ActiveState) $(($(unit web-hook MainPID) != hook)) $(unit idle ActiveState)" \
  "active 1 inactive"
do_main_job "the upgraded daemon serves"
eventually "forwarding goes on after an upgrade" has_lines /tmp/published "$(count_messages)"

systemctl stop slicegate-forward@web-hook
expect "a forwarder stops cleanly" "$(unit web-hook Result) $(unit web-hook ExecMainStatus)" "success 0"
echo OPTIONS=--no-such-option >>idle.conf
systemctl start slicegate-forward@idle || true
eventually "a bad option fails the unit, with no restart" has idle ActiveState failed
expect "no forwarder broke the filter" \
  "$(journalctl -u 'slicegate-forward@*' | grep -c 'status=31/SYS')" 0

dpkg --remove slicegate >/dev/null
expect "removing the package stops the forwarders" "$(unit home ActiveState)" inactive
expect "a purge says that it keeps dead letters" "$(dpkg --purge slicegate 2>&1)" "*Kept*dead letters*"
expect "a purge disables the forwarders" "$(find /etc/systemd -name 'slicegate-forward@?*.service')" ""
expect "a purge keeps their settings and secrets" "$(echo home* home/* example*)" \
  "home home.conf home/password home/token example\\*"
