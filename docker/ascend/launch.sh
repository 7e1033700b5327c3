#!/bin/bash
# Starts the bundled program that has this script's name, in CANN's environment.

# shellcheck source=/dev/null
source /usr/local/Ascend/ascend-toolkit/set_env.sh || exit
# The base lists the toolkit's folders, with those for linking, before the driver that the host mounts.
driver=/usr/local/Ascend/driver/lib64
export LD_LIBRARY_PATH=$driver:$driver/common:$driver/driver:$LD_LIBRARY_PATH
export GCONV_PATH=/opt/sparsecore/lib/gconv
exec "/opt/sparsecore/bin/${0##*/}" "$@"
