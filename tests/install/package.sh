#!/usr/bin/env bash
# Checks what `cmake --install` and the Debian package hold. scripts/test_install.sh installs and runs them.
#
#   tests/install/package.sh BUILD
set -euo pipefail
build=$(realpath "$1")
repository=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR
cd "$folder"

cmake --install "$build" --prefix "$folder/prefix" >/dev/null
diff <(ls prefix/bin) <(printf '%s\n' sparsecore sparsecore-load)
diff <(find prefix -name '*.so*' -o -name '*.a') /dev/null
diff prefix/etc/sparsecore/sparsecore.toml "$repository/deploy/sparsecore.toml"
diff -r prefix/share/doc/sparsecore/docs "$repository/docs"
diff -r --exclude __pycache__ prefix/share/doc/sparsecore/deploy "$repository/deploy"
protoc -I prefix/share/sparsecore -o /dev/null prefix/share/sparsecore/proto/*.proto
version=$(prefix/bin/sparsecore --version)
version=${version#sparsecore }

echo "threads = 1" >prefix/etc/sparsecore/sparsecore.toml
cmake --install "$build" --prefix "$folder/prefix" >/dev/null
grep -qx "threads = 1" prefix/etc/sparsecore/sparsecore.toml

package=$(DPKG_DEB_COMPRESSOR_TYPE=none "$repository/packaging/make_deb.sh" "$build" .)
dpkg-deb --raw-extract "$package" root
[[ $(dpkg-deb --field "$package" Version) == "$version" ]]
[[ $(dpkg-deb --field "$package" Depends) == *libgrpc++*librocksdb* ]]
grep -qx /etc/sparsecore/sparsecore.toml root/DEBIAN/conffiles
grep -q try-restart root/DEBIAN/postinst
cmp root/lib/systemd/system/sparsecore.service "$repository/deploy/systemd/sparsecore.service"
diff -r root/usr/share/doc/sparsecore/docs "$repository/docs"
root/usr/bin/sparsecore --version

# The images' tags are written out, and must follow the version.
diff <(grep -rhoP 'sparsecore(-ascend)?:\K\d+\.[\d.]*\d' "$repository"/{docker,docs} | sort -u) - <<<"$version"
