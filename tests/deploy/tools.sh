# shellcheck shell=bash
# Shared by the checks of the image, the chart and the cluster: their tools, and the image itself.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

tools=$build/deploy
base=localhost/debian:12
image=localhost/slicegate:check
export PYTHONDONTWRITEBYTECODE=1

# need_conda FOLDER PACKAGE...: installs them from conda-forge, and puts them first in the path.
need_conda() {
  local prefix=$tools/$1
  shift
  PATH=$prefix/bin:$PATH
  [[ -d $prefix/bin ]] || from_conda_forge "$prefix" "$@"
}

need_helm() {
  need_conda helm kubernetes-helm=4.2.0
}

# With a store of its own, and mounts that end with it.
private_buildah() {
  unshare --mount buildah --root "$tools/images" --runroot "$tools/images-run" "$@"
}

# Builds the Dockerfile into $tools/slicegate.tar, on a base that needs no registry.
# It compiles the programs, unless $SLICEGATE_BIN holds them.
build_image() {
  need_packages buildah mmdebstrap
  mkdir -p "$tools"
  local programs=()
  if ! private_buildah inspect --type image "$base" >/dev/null 2>&1; then
    unshare --mount mmdebstrap --quiet --variant=apt bookworm "$tools/base.tar"
    image_of "$tools/base.tar" "$base"
    rm "$tools/base.tar"
  fi
  [[ -z ${SLICEGATE_BIN:-} ]] || programs=(--build-context "programs=$SLICEGATE_BIN")
  echo "Building the image; the log is $tools/image.log"
  private_buildah bud --pull-never --isolation chroot --layers --build-arg "BASE=$base" \
    --build-arg "JOBS=${JOBS:-}" "${programs[@]}" --file "$root/deploy/container/Dockerfile" \
    --tag "$image" "$root" >"$tools/image.log" 2>&1 || { tail -n 30 "$tools/image.log" && exit 1; }
  save_image "$image" "$tools/slicegate.tar"
}

# image_of FILE NAME [ENTRYPOINT [BASE]]: an image of one file, or of what a tar file holds.
image_of() {
  local container
  container=$(private_buildah from --pull-never "${4:-scratch}")
  private_buildah add --quiet "$container" "$1" /
  [[ -z ${3:-} ]] || private_buildah config --entrypoint "$3" "$container"
  private_buildah commit --quiet --rm "$container" "$2" >/dev/null
}

save_image() {
  rm -f "$2"
  private_buildah push --quiet "$1" "docker-archive:$2:$1"
}
