#!/usr/bin/env bash
# Unpacks a Debian package into build/debian, without what it depends on. It is for a daemon that
# the tests run themselves, and that installing would start as a service of the system.
#
#   scripts/unpack.sh PACKAGE
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

root=$PWD/build/debian
[[ ! -e $root/$1.unpacked ]] || exit 0
if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so $1 is not unpacked. It is needed on the PATH." >&2
  exit 0
fi

mkdir -p "$root"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
apt=(apt-get -qq -o "APT::Sandbox::User=$(id -un)")
# If the system's lists of packages are missing or old, it fetches its own, which needs no root.
if ! "${apt[@]}" download "$1" 2>/dev/null; then
  mkdir -p lists/partial
  apt+=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work")
  "${apt[@]}" update
  "${apt[@]}" download "$1"
fi
dpkg-deb --extract ./*.deb "$root"
touch "$root/$1.unpacked"
