#!/usr/bin/env bash
# Counts the verdicts of `bench try`, for docs/performance.md. Usage: try_counts.sh BUILD_FOLDER
set -eu
build=$1

# The program's own library is the engine, stretched to 120% of its time.
try() {
  "$build/bin/bench" try --vs "$1" -- "$build/tests/paced_caller" threads=1 256x256x256x"$2" 2>&1
}

try "gain=$build/lib/libgemmscope_blas.so,loss=$build/tests/libpaced_150.so" 3000
for _ in $(seq 20); do
  try "itself=$build/tests/libpaced_120.so" 600 | grep '^itself  ' | grep -oE 'no difference|faster|slower'
done | sort | uniq -c
