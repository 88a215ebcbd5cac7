#!/usr/bin/env bash
# Uses all that is installed under a prefix: installed.sh PREFIX [OPTIONS OF THE DAEMON]
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/package/support.sh
source "$here/support.sh"
prefix=$1
shift

work=$(mktemp -d)
cd "$work"
export PATH=$prefix/bin:$PATH SLICEGATE_DATA=$work/data
expect "the program is the installed one" "$(command -v slicegate)" "$prefix/bin/slicegate"

slicegate serve "$@" --{udp,grpc,metrics}=127.0.0.1:0 --log-level warning &
daemon=$!
trap 'kill "$daemon"; wait "$daemon"; rm -rf "$work"' EXIT
while [[ ! -f data/endpoints.json ]]; do kill -0 "$daemon" && sleep 0.05 || exit 1; done
do_main_job "frames are decrypted and stored"

manual() { zcat "$prefix/share/man/man1/$1.1.gz" | mandoc -Wwarning,stop -Tascii | sed 's/.\x08//g'; }
expect "the man page has nested commands" "$(manual slicegate)" \
  "*slicegate device rotate*--grace TIME*Retire the old*slicegate token create*--role ROLE*"
expect "the man page has the cluster" "$(manual slicegate)" "*slicegate migrate*--nats-url URLS*"
expect "the load generator has a man page" "$(manual slicegate-loadgen)" "*--find-rate*Search*"

"$here/completion.sh" "$prefix"

cp -r "$here/consumer" .
cmake -S consumer -B consumer/build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
expect "find_package finds this prefix" "$(grep ^slicegate_DIR consumer/build/CMakeCache.txt)" \
  "*=$prefix/*"
cmake --build consumer/build >/dev/null
# The first test vector of Bogdanov et al., CHES 2007.
expect "another project encrypts with the library" "$(consumer/build/consumer)" 5579c1387b228445
find "$prefix/include/slicegate" -name '*.h' -printf '#include "%P"\n' |
  c++ -std=c++20 -fsyntax-only -I "$prefix/include/slicegate" -x c++ -
echo "ok: the installed headers need no others"
