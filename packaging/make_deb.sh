#!/usr/bin/env bash
# Packs a tree that has been built into FOLDER, in place of any earlier package, and prints its path.
#
#   packaging/make_deb.sh BUILD FOLDER
set -euo pipefail
shopt -u patsub_replacement 2>/dev/null || true
packaging=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=$(realpath "$1")
folder=$2

"$packaging/../scripts/install.sh" debhelper >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
cp -R "$packaging/debian" "$work/source"

version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
maintainer="${DEBFULLNAME:-Local build} <${DEBEMAIL:-nobody@localhost}>"
for file in "$work"/source/debian/{changelog,control}; do
  text=$(<"$file")
  text=${text//@VERSION@/$version}
  text=${text//@DATE@/$(date --rfc-email --date "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")}
  printf '%s\n' "${text//@MAINTAINER@/$maintainer}" >"$file"
done

if ! env -C "$work/source" SPARSECORE_BUILD="$build" DEB_BUILD_OPTIONS=noautodbgsym \
  dpkg-buildpackage --build=binary --no-sign --no-check-builddeps >"$work/log" 2>&1; then
  cat "$work/log" >&2
  exit 1
fi
mkdir -p "$folder"
rm -f "$folder"/sparsecore_*.deb
mv "$work"/sparsecore_*.deb "$folder"
realpath "$folder"/sparsecore_*.deb
