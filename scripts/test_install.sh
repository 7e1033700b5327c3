#!/usr/bin/env bash
# Tries each way of installing the latest commit, in bare roots made by debootstrap. It needs root on
# Debian 12, and 8 GB. Every stage compiles in /src with one ccache, so each file is compiled once.
#
#   scripts/test_install.sh [STAGE...]    with no stage, all of these
#
#   demo      scripts/demo.sh, in a git clone
#   tests     scripts/test.sh, likewise
#   package   the offline bundle installs in a root with no network, and an ordinary user runs the demo
#   service   after `package`: the service under systemd, from its first start to an upgrade and a purge
#   image     the CPU image's steps; then the demo and the server as its user
#   ascend    after `image`: the Ascend image's steps, on Debian 11 with the tests' double of CANN
#
# WORK names a folder in which the roots, the cache and the logs are kept for the next run.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
umask 022

all=(demo tests package service image ascend)
stages=("${@:-${all[@]}}")
for stage in "${stages[@]}"; do
  [[ " ${all[*]} " == *" $stage "* ]] || { echo "There is no stage $stage; choose from: ${all[*]}" >&2 && exit 2; }
done
((EUID == 0)) || { echo "Run this as root: it makes roots, and mounts inside them" >&2 && exit 1; }

scripts/install.sh debootstrap git iproute2 jq systemd-container
work=$(realpath -m "${WORK:-$(mktemp -d -p /var/tmp)}")
[[ -n ${WORK:-} ]] || trap 'rm -rf --one-file-system "$work"' EXIT
mkdir -p "$work"/{ccache,logs,roots}

enter=(tests/install/enter.sh --bind "$work/ccache:/var/cache/ccache" --env CCACHE_DIR=/var/cache/ccache)
for name in JOBS http_proxy https_proxy no_proxy; do
  [[ -z ${!name:-} ]] || enter+=(--env "$name=${!name}")
done
# shellcheck source=tests/install/roots.sh
source tests/install/roots.sh
# shellcheck source=tests/install/dockerfile.sh
source tests/install/dockerfile.sh
debian_sources >/dev/null || apt-get update -qq

commit=$(git rev-parse HEAD)
clone=$work/roots/clone/src

# Runs a command in a git clone, in a root that starts with nothing but ccache.
in_clone() {
  if [[ ! -d $clone ]]; then
    need_root cached
    copy_root "$work/roots/cached" "$work/roots/clone"
    git clone --quiet --no-hardlinks . "$clone"
  fi
  git -C "$clone" fetch --quiet "$PWD" HEAD
  git -C "$clone" checkout --quiet --detach "$commit"
  "${enter[@]}" --directory /src "$work/roots/clone" "$@"
}

# Lays out the tests' double in ROOT as CANN is installed.
add_cann_double() {
  local toolkit=/usr/local/Ascend/ascend-toolkit
  in_clone scripts/build.sh cann_double_libraries
  mkdir -p "$1$toolkit/lib64"
  cp "$clone"/build/cann-double/*.so "$1$toolkit/lib64"
  echo "export LD_LIBRARY_PATH=$toolkit/lib64" >"$1$toolkit/set_env.sh"
}

# Leaves in $work/context what `docker build` would be sent.
make_context() {
  rm -rf "$work/context"
  mkdir "$work/context"
  git archive "$commit" | tar -x -C "$work/context" --no-same-permissions --anchored --exclude-from .dockerignore
}

need_stage() { [[ -d $work/roots/$1 ]] || { echo "Run the stage $1 first" && return 1; }; }

stage_demo() { in_clone scripts/demo.sh; }

stage_tests() { in_clone scripts/test.sh; }

stage_package() {
  local root=$work/roots/package
  in_clone scripts/offline_bundle.sh
  copy_root "$work/roots/bookworm" "$root"
  tar -x -C "$root/root" -f "$clone/build/package/sparsecore-offline.tar"
  tests/install/enter.sh --offline "$root" /root/sparsecore-offline/install.sh --yes
  tests/install/enter.sh --offline --user nobody:nogroup --env HOME=/nonexistent "$root" sparsecore demo
}

stage_service() {
  local root=$work/roots/service options=()
  need_stage package
  copy_root "$work/roots/package" "$root"
  apt_install "$root" dbus systemd-sysv
  rm "$root/usr/sbin/policy-rc.d"
  add_cann_double "$root"
  cp tests/install/in_systemd.sh "$root/root"
  # It needs a scope from the host's systemd, if there is one.
  [[ -d /run/systemd/system ]] || options=(--keep-unit)
  timeout 15m systemd-nspawn --directory "$root" --private-network --register=no --link-journal=no \
    --console=read-only "${options[@]}" --boot systemd.run=/root/in_systemd.sh systemd.show_status=no
}

stage_image() {
  need_root cached
  make_context
  build_image "$work/context/docker/Dockerfile" "$work/context" image debian:12-slim=cached
  run_image image "$(<tests/install/in_image.sh)"
  # shellcheck disable=SC2016
  run_image image '"${ENTRYPOINT[@]}" demo'
}

# Debian 11 has glibc 2.31, which is older than that of any of the CANN images.
stage_ascend() {
  local dockerfile=$work/context/docker/ascend/Dockerfile
  need_stage image
  need_root bullseye
  copy_root "$work/roots/bullseye" "$work/roots/cann"
  add_cann_double "$work/roots/cann"
  make_context
  build_image "$dockerfile" "$work/context" ascend \
    "$(sed -n 's/^ARG CPU_IMAGE=//p' "$dockerfile")=image" "$(sed -n 's/^ARG CANN_IMAGE=//p' "$dockerfile")=cann"
  run_image ascend "$(<tests/install/in_image.sh)"
}

failed=()
for stage in "${stages[@]}"; do
  log=$work/logs/$stage.log
  echo "$stage: writing to $log"
  SECONDS=0
  # Inside a condition, errexit would be off for the whole stage.
  set +e
  (set -e && "stage_$stage") >"$log" 2>&1 </dev/null
  status=$?
  set -e
  if ((status == 0)); then
    echo "$stage: passed in $SECONDS s"
  else
    tail -n 40 "$log"
    echo "$stage: FAILED after $SECONDS s"
    failed+=("$stage")
  fi
done
echo "$((${#stages[@]} - ${#failed[@]})) passed, ${#failed[@]} failed"
((${#failed[@]} == 0))
