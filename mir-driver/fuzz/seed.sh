#!/bin/sh
# Fills corpus/ from the project's own tests: each small function alone, for each target, saved after several passes.
# Usage: seed.sh MIRC
set -eu
mirc=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p corpus/llvm corpus/bitcode corpus/mir corpus/json corpus/model
cp ../../mir-pipeliner/models/*.json ../../mir-pipeliner/examples/*.json corpus/model
cp ../llvm/tests/cases/*.ll ../cli/tests/*/*.ll src/loops.ll corpus/llvm
cp ../llvm/tests/bitcode/records.ll corpus/llvm
cp ../llvm/tests/bitcode/versions/*.bc corpus/bitcode
cp ../cli/tests/*/*.mir ../../mir-core/tests/saved/*.mir corpus/mir
cp ../../mir-core/tests/saved/*.json corpus/json

for target in x86_64:x86-64-v2 powerpc64le:pwr9 aarch64:cortex-a55; do
    architecture=${target%:*}
    case $architecture in x86_64) processor=-march ;; *) processor=-mcpu ;; esac
    for source in ../cli/tests/programs/*.c ../cli/tests/objects/*.c* ../llvm/tests/programs/*.cpp; do
        level=$(shuf -n 1 -e -O2 -O2 '-O2 -g' '-O2 -Xclang -disable-llvm-passes' '-O2 -g -Xclang -disable-llvm-passes')
        # Some of the programs are for one target only.
        clang-22 --target="$architecture-linux-gnu" "$processor=${target#*:}" $level -fno-unroll-loops -w -S \
            -emit-llvm "$source" -o "$work/all.ll" 2>/dev/null || continue
        sed -n 's/^define [^@]*@\([A-Za-z0-9_]*\)(.*/\1/p' "$work/all.ll" | shuf -n 12 | while read -r name; do
            llvm-extract-22 -S --func="$name" "$work/all.ll" -o - | sed '/^;/d; s/ *; preds.*//; /^$/d' >"$work/one.ll"
            [ "$(wc -c <"$work/one.ll")" -gt 9000 ] || cp "$work/one.ll" "corpus/llvm/$architecture-$name.ll"
        done
    done
    opt-22 -S -mtriple="$architecture-linux-gnu" -passes=rewrite-statepoints-for-gc ../cli/tests/gc/shapes.ll \
        -o "$work/all.ll"
    for name in wide variadic entry; do
        llvm-extract-22 -S --func="$name" "$work/all.ll" -o "corpus/llvm/$architecture-statepoints-$name.ll"
    done
    for seed in $(seq 20); do
        { echo "target triple = \"$architecture-linux-gnu\""; llvm-stress-22 -size=20 -seed="$seed"; } \
            >"corpus/llvm/$architecture-stress-$seed.ll"
    done
done

for source in corpus/llvm/*.ll; do
    llvm-as-22 "$source" -o "corpus/bitcode/$(basename "$source" .ll).bc" 2>/dev/null || true
    for form in mir json; do
        pass=$(shuf -n 1 -e input input settle legalise select hoist two-address allocate frame)
        "$mirc" -j1 "$(shuf -n 1 -e -O2 -O3)" -stop-after="$pass" --emit "$form" "$source" \
            -o "corpus/$form/$(basename "$source" .ll).$form" 2>/dev/null || true
    done
done
for source in ../cli/tests/*/*.mir ../../mir-core/opt/tests/*/*.mir; do
    for form in mir json; do
        "$mirc" -stop-after=input --emit "$form" "$source" -o "corpus/$form/$(basename "$source" .mir).$form" \
            2>/dev/null || true
    done
done
