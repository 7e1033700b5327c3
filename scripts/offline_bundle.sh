#!/usr/bin/env bash
# Builds the Debian package, and build/package/sparsecore-offline.tar: the package, all that it depends
# on, and a script that installs them with no network. Arguments go to build.sh.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/package.sh "$@"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/sparsecore-offline
mkdir -p "$bundle" "$work"/{lists,archives}/partial

# With a state of its own apt takes nothing as installed, and needs no root.
apt=(apt-get -qq -o Dir::State="$work" -o Dir::State::status=/dev/null -o Dir::Cache="$work"
  -o Dir::Cache::archives=archives -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true)
"${apt[@]}" update
"${apt[@]}" install --yes --download-only --no-install-recommends \
  "$PWD"/build/package/sparsecore_*.deb logrotate

# apt writes a version's colon as %3a, which it would decode on the other side.
for package in "$work"/archives/*.deb build/package/sparsecore_*.deb; do
  name=${package##*/}
  cp "$package" "$bundle/${name//%3a/_}"
done
env -C "$bundle" dpkg-scanpackages . >"$work/Packages"
mv "$work/Packages" "$bundle"
cp packaging/install_offline.sh "$bundle/install.sh"

tar --create --owner=0 --group=0 --file build/package/sparsecore-offline.tar -C "$work" sparsecore-offline
realpath build/package/sparsecore-offline.tar
