#!/usr/bin/env bash
# Packs a tree that has been built into FOLDER, in place of any earlier package, and prints its path.
# It needs debhelper.
#
#   packaging/make_deb.sh BUILD FOLDER
set -euo pipefail
build=$(realpath "$1")
folder=$2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
cp -R "$(dirname "${BASH_SOURCE[0]}")/debian" "$work/source"

# dpkg takes the version from here.
cat >"$work/source/debian/changelog" <<END
sparsecore ($(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")) unstable; urgency=medium

  * Built from a checkout, whose history lists the changes.

 -- $(sed -n 's/^Maintainer: //p' "$work/source/debian/control")  $(date --rfc-email)
END

if ! env -C "$work/source" SPARSECORE_BUILD="$build" DEB_BUILD_OPTIONS=noautodbgsym \
  dpkg-buildpackage --build=binary --no-sign --no-check-builddeps >"$work/log" 2>&1; then
  cat "$work/log" >&2
  exit 1
fi
mkdir -p "$folder"
rm -f "$folder"/sparsecore_*.deb
mv "$work"/sparsecore_*.deb "$folder"
realpath "$folder"/sparsecore_*.deb
