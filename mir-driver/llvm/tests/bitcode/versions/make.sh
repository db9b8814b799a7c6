#!/bin/sh
# Writes the sample as bitcode and as text, with the clang of one version.
# Usage: make.sh VERSION CLANG
set -eu
cd "$(dirname "$0")"
flags="--target=x86_64-linux-gnu -O1 -g -fdebug-compilation-dir=. -fno-ident -x c++ -emit-llvm sample.cpp"
"$2" --no-default-config --version >/dev/null 2>&1 && flags="--no-default-config $flags"
"$2" $flags -c -o "$1.bc"
"$2" $flags -S -o "$1.ll"
