# shellcheck shell=bash
# Shared by the scripts in this folder: package lists, installing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# shellcheck disable=SC2034 # each script uses the lists that it needs
{
  build_packages=(g++ cmake ninja-build pkg-config ccache libgrpc++-dev libprotobuf-dev
    protobuf-compiler protobuf-compiler-grpc grpc-proto libnghttp2-dev liburing-dev libsqlite3-dev
    libspdlog-dev prometheus-cpp-dev libcivetweb-dev libcurl4-openssl-dev zlib1g-dev libsodium-dev
    libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libcsv-dev libnats-dev libsystemd-dev
    libutf8proc-dev libzip-dev libexpat1-dev libmosquitto-dev)
  avr_packages=(gcc-avr avr-libc simavr libsimavr-dev arduino-builder arduino-core-avr)
  test_packages=(libgtest-dev libgmock-dev qemu-user openssl iproute2 libfaketime swtpm tpm2-tools)
  tidy_packages=(clang-tidy-19 python3 ccache valgrind libclang-rt-19-dev)
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian; make sure that you have the like of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs a program that Debian 12 lacks, under the given prefix.
from_conda_forge() {
  local prefix=$1 package=$2
  command -v micromamba >/dev/null || { echo "Install $package, or micromamba to fetch it." >&2 && exit 1; }
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${@:2}"
}

# Puts a nats-server in the path. Debian 12's cannot sync each write, and its Go is too old to build
# a newer one, but can fetch a Go that is not.
need_nats() {
  local tools=$build/nats version=v2.14.4 go=go
  PATH=$tools:$PATH
  [[ $(nats-server --version 2>/dev/null) != *"$version" ]] || return 0
  echo "Building nats-server $version"
  command -v go >/dev/null || need_packages golang-go ca-certificates
  if ! printf '%s\n' go1.26 "$(go env GOVERSION)" | sort -VC; then
    local toolchain
    toolchain=golang.org/toolchain@v0.0.1-go1.26.3.linux-$(go env GOARCH)
    mkdir -p "$tools"
    (cd "$tools" && go mod download "$toolchain")
    cp -rT --no-preserve=mode "$(go env GOMODCACHE)/$toolchain" "$tools/go"
    chmod -R +x "$tools/go/bin" "$tools/go/pkg/tool"
    go=$tools/go/bin/go
  fi
  GOBIN=$tools CGO_ENABLED=0 "$go" install "github.com/nats-io/nats-server/v2@$version"
}

# Configures build/ with the given CMake options. A folder that exists keeps its generator.
configure() {
  local generator=()
  [[ -f $build/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S "$root" -B "$build" "${generator[@]}" --log-level=WARNING "$@"
}

compile() {
  cmake --build "$build" --parallel "$(nproc)" "$@"
}

# Puts the two programs first in the path: those in $SLICEGATE_BIN, or else a fresh build.
need_programs() {
  [[ ${SLICEGATE_BIN-} ]] || "$root/scripts/build"
  SLICEGATE_BIN=$(realpath "${SLICEGATE_BIN:-$build/bin}")
  export SLICEGATE_BIN PATH=$SLICEGATE_BIN:$PATH
}

need_root() {
  ((EUID == 0)) || { echo "Run this as root: it makes namespaces and containers." >&2 && exit 1; }
}

# Builds the named test programs.
build_tests() {
  need_packages "${build_packages[@]}" "${test_packages[@]}"
  configure -DSLICEGATE_TESTS=ON
  compile --target "$@"
}
