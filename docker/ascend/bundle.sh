#!/usr/bin/env bash
# Copies programs to FOLDER with their loader and all their libraries, so that they run from the same
# path on an older system.
#
#   bundle.sh FOLDER PROGRAM...
#
# A process has one glibc and one libstdc++. Ours need Debian 12's, and CANN, which is loaded into the
# process later, was built for older ones. So the newer ones serve both. They are named inside the
# programs, not in LD_LIBRARY_PATH, so that the base's own programs go on using the base's.
set -euo pipefail
folder=$1
shift

mkdir -p "$folder"/{bin,lib}
ldd "$@" | awk '$2 == "=>" { print $3 }' | sort -u | xargs cp --dereference -t "$folder/lib"
loader=$(patchelf --print-interpreter "$1")
cp --dereference "$loader" "$folder/lib"

# The parts of glibc only work with others of the same release. CANN links to these, and they are loaded
# at the start, because a library with a search path of its own would find the base's.
system=$(dirname "$(realpath "$loader")")
parts=()
for part in libdl.so.2 libpthread.so.0 libresolv.so.2 librt.so.1 libutil.so.1; do
  cp --dereference "$system/$part" "$folder/lib"
  parts+=(--add-needed "$part")
done
cp -R "$system/gconv" "$folder/lib"

for program in "$@"; do
  copy=$folder/bin/${program##*/}
  cp "$program" "$copy"
  patchelf "${parts[@]}" "$copy"
  patchelf --set-interpreter "$folder/lib/${loader##*/}" "$copy"
  # Unlike RUNPATH, RPATH comes before LD_LIBRARY_PATH and holds for the libraries' own needs.
  patchelf --force-rpath --set-rpath "$folder/lib" "$copy"
  if LD_TRACE_LOADED_OBJECTS=1 "$copy" | grep -vF -e "$folder/lib/" -e linux-vdso; then
    echo "$copy would take those libraries from the system" >&2
    exit 1
  fi
done
