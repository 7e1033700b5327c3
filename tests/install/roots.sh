# Makes bare Debian roots in $work/roots, with the host's mirror and apt settings.
# shellcheck shell=bash disable=SC2154

# Prints the host's sources for Debian 12, in the format of sources.list.
debian_sources() {
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) $(CODENAME) main' 'Identifier: Packages' 'Origin: Debian' |
    grep -E ' bookworm(-updates|-security)? ' | sort -u
}

# bootstrap SUITE ROOT
bootstrap() {
  local suite=$1 root=$2 mirror proxy
  mirror=$(debian_sources | awk '$3 == "bookworm" && !found++ { print $2 }')
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  http_proxy=${proxy:-${http_proxy:-}} unshare --mount --pid --fork --kill-child --mount-proc \
    debootstrap --variant=minbase "$suite" "$root" "$mirror"

  debian_sources | sed "s/ bookworm/ $suite/" >"$root/etc/apt/sources.list"
  apt-config dump | { grep -E '^Acquire::(https?::|Check-|Retries)' || true; } >"$root/etc/apt/apt.conf.d/host"
  cp --dereference /etc/hosts /etc/resolv.conf "$root/etc"
  # As in Debian's container images: no syncing, and installing a daemon does not start it.
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  rm -f "$root"/var/cache/apt/archives/*.deb
}

# copy_root FROM TO
copy_root() {
  rm -rf --one-file-system "$2"
  cp --archive --reflink=auto "$1" "$2"
}

# apt_install ROOT PACKAGE...
apt_install() {
  "${enter[@]}" "$1" apt-get update -qq
  "${enter[@]}" --env DEBIAN_FRONTEND=noninteractive "$1" \
    apt-get install -y -qq --no-install-recommends "${@:2}"
}

# Makes the root of that name, unless it is there: a Debian release, or `cached`, which is Debian 12 with
# ccache.
need_root() {
  local root=$work/roots/$1
  [[ ! -d $root ]] || return 0
  rm -rf --one-file-system "$root.partial"
  if [[ $1 == cached ]]; then
    need_root bookworm
    copy_root "$work/roots/bookworm" "$root.partial"
    apt_install "$root.partial" ccache
  else
    bootstrap "$1" "$root.partial"
  fi
  mv "$root.partial" "$root"
}
