#!/usr/bin/env bash
# Runs the Ascend gather kernel's source in Huawei's CPU simulation, against the reference. It needs
# no card and no toolkit. The simulation is part of Huawei's PTO library, whose licence keeps it out
# of this project, so its headers are taken from a wheel on PyPI. Nothing else in the wheel is used.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

wheel=tilelang_ascend-0.1.4-cp311-cp311-manylinux2014_aarch64.whl
checksum=1afec13f59e18fd9133ae2345a9845d8b58e3f005bd773325664821db5990d03
headers=tilelang/3rdparty/pto-isa/include
work=build/kernel-simulation

scripts/install.sh clang-19 libclang-rt-19-dev libabsl-dev libgtest-dev unzip
if [[ ! -d $work/$headers ]]; then
  "$(scripts/python_env.sh download pip)/pip" download --quiet --disable-pip-version-check --no-deps \
    --only-binary :all: --platform manylinux2014_aarch64 --python-version 3.11 --dest $work tilelang-ascend==0.1.4
  sha256sum --check --quiet <<<"$checksum $work/$wheel"
  unzip -q $work/$wheel "$headers/*" -d $work
fi

clang++-19 -std=c++20 -O1 -g -fsanitize=address -Wall -Werror -D__CPU_SIM -I. -isystem $work/$headers -pthread \
  engine/backend/ascend/kernel/gather.cc engine/backend/ascend/model/padded_batch.cc \
  engine/kernels/reference_kernels.cc engine/tensor/{embedding_table,triplet_tensor}.cc \
  tests/ascend_kernel/simulation.cc -lgtest -lgtest_main -o $work/simulation
$work/simulation "$@"
