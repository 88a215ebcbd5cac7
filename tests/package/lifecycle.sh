#!/usr/bin/env bash
# The package's life under a real systemd. It purges and restores, so boot.sh runs it in a container.
set -euo pipefail
[[ -f /checks/slicegate.deb ]] || { echo "Run scripts/check-package systemd." >&2 && exit 1; }
# shellcheck source=tests/package/support.sh
source /checks/support.sh
trap '(($? == 0)) || journalctl --no-pager -n 30 -u "slicegate*"' EXIT

export SLICEGATE_DATA=/var/lib/slicegate
config=/etc/slicegate/slicegate.toml
drop_ins=/etc/systemd/system/slicegate.service.d
install_package() { dpkg --install /checks/slicegate.deb >/dev/null; }
unit() { systemctl show --value --property "$1" slicegate; }
restart() { systemctl daemon-reload && systemctl reset-failed && systemctl restart slicegate; }

# A call that the filter forbids must not pass unseen, as it might with the unit's EPERM.
mkdir -p "$drop_ins"
printf '[Service]\nSystemCallErrorNumber=kill\n' >"$drop_ins/kill.conf"

install_package
expect "installing enables and starts it" "$(unit UnitFileState) $(unit ActiveState)" "enabled active"
expect "it tells systemd when it is ready" "$(unit Type) $(unit SubState)" "notify running"
expect "it has no capabilities, and a filter" "$(cat "/proc/$(unit MainPID)/status")" \
  $'*CapBnd:\t0000000000000000*NoNewPrivs:\t1\nSeccomp:\t2*'
expect "its data is private" "$(stat -c '%U %a' "$SLICEGATE_DATA")" "slicegate 700"
do_main_job "it serves under the filter"
# Which back end that was depends on the kernel.
journalctl -o cat -u slicegate | grep ready

slicegate sealing-key change /etc/slicegate/sealing.key >/dev/null
cat >"$drop_ins/stricter.conf" <<'END'
[Service]
LoadCredential=sealing.key:/etc/slicegate/sealing.key
Environment=SLICEGATE_SEALING_KEY_FILE=%d/sealing.key
SystemCallFilter=~io_uring_setup
END
rm "$SLICEGATE_DATA/sealing.key"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout /etc/slicegate/server.key \
  -out /etc/slicegate/server.crt 2>/dev/null
chown slicegate /etc/slicegate/server.key
sed -i -E 's/^#([^ ])/\1/; 1i udp-backend = "recvmmsg"' "$config"
restart
do_main_job "it serves with a credential, recvmmsg and every sample setting"
env -u SLICEGATE_DATA slicegate status --server 127.0.0.1:5791 --server-name localhost \
  --ca /etc/slicegate/server.crt --token-file "$SLICEGATE_DATA/admin.token" >/dev/null
slicegate backup /var/backups/slicegate >/dev/null
expect "it never broke the filter" "$(journalctl -u slicegate | grep -c 'status=31/SYS')" 0

systemctl kill --signal=KILL slicegate
# The crash leaves endpoints.json behind, which must not count as being ready.
until [[ $(unit NRestarts) == 1 && $(unit ActiveState) == active ]]; do sleep 0.05; done
expect "it comes back from a crash" "$(unit NRestarts) $(count_messages)" "1 800"

before=$(unit MainPID)
install_package
expect "an upgrade restarts it" "$(unit ActiveState) $(($(unit MainPID) != before))" "active 1"
expect "an upgrade keeps the settings" "$(head -n 1 "$config")" "*recvmmsg*"

systemctl stop slicegate
expect "it stops cleanly" "$(unit Result) $(unit ExecMainStatus)" "success 0"
slicegate restore /var/backups/slicegate --data "$SLICEGATE_DATA" --replace \
  --sealing-key-file /etc/slicegate/sealing.key >/dev/null
expect "a restore as root leaves no file of root's" "$(find "$SLICEGATE_DATA" ! -user slicegate)" ""
restart
expect "a backup is restored" "$(count_messages)" 800

sed -i '1i no-such-setting = 1' "$config"
expect "a bad setting fails the start" "$(restart 2>/dev/null || echo failed)" failed
sed -i 1d "$config"
restart

expect "a purge says what it keeps" "$(dpkg --purge slicegate 2>&1)" "*Kept $SLICEGATE_DATA*"
expect "a purge stops it" "$(unit ActiveState)" inactive
expect "a purge removes the settings, and no key" "$(cd /etc/slicegate && echo *)" \
  "sealing.key server.crt server.key"
sed -i /io_uring/d "$drop_ins/stricter.conf" # the default settings try it again
install_package
expect "a new install finds the messages" "$(count_messages)" 800

systemctl disable --quiet --now slicegate
install_package
expect "an upgrade leaves it disabled" "$(unit UnitFileState) $(unit ActiveState)" "disabled inactive"

/checks/forwarders.sh
