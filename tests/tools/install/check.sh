#!/usr/bin/env bash
# Usage: check.sh BUILD_DIR
# Installs a finished build and moves it. Then, outside the checkout, builds and runs a program
# against it through find_package and through pkg-config.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/staged"
cp "$here/CMakeLists.txt" "$here/../../../examples/quick_start.cc" "$scratch"
cd "$scratch"
mv staged prefix

cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix"
cmake --build build
build/quick_start cmake-db
[[ $(prefix/bin/tamis get cmake-db born:ada) == 1815 ]]

PKG_CONFIG_PATH=$(dirname "$(find "$scratch/prefix" -name tamis.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs tamis)"
c++ -std=c++20 quick_start.cc "${flags[@]}" -o quick_start
LD_LIBRARY_PATH=$(pkg-config --variable=libdir tamis) ./quick_start pkg-config-db
[[ $(prefix/bin/tamis get pkg-config-db born:ada) == 1815 ]]
