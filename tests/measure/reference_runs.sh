#!/usr/bin/env bash
# Rewrites results/, for docs/performance.md. Needs an AVX-512 CPU with nothing else running.
# Usage: reference_runs.sh PEERS_PREFIX SEED [gemm|routines], with a seed that was never used for tuning.
set -eu
CONDA_PREFIX=$(realpath "$1")
export CONDA_PREFIX
seed=$2
cd "$(dirname "$0")/../../results"

measure() {
  ../build/bin/bench --vs all --threads 1,2 --time 0.4 --no-findings --json "$1-$run.json" "${@:2}"
}

gemm() {
  measure core-f32 --suite core
  measure core-f32-offset --suite core --offset 4
  for type in f32 f64; do
    measure edges-$type --suite edges --type $type
    measure random-$type --suite random --seed "$seed" --type $type
  done
  GEMMSCOPE_ISA=avx2 OPENBLAS_CORETYPE=Haswell BLIS_ARCH_TYPE=haswell MKL_ENABLE_INSTRUCTIONS=AVX2 \
    ONEDNN_MAX_CPU_ISA=AVX2 LIBXSMM_TARGET=hsw measure random-f32-avx2 --suite random --seed "$seed"
}

routines() {
  for type in bf16 i8u8; do measure layers-$type --suite layers --type $type; done
  for type in f32 i8u8; do measure layers-$type-prepacked --suite layers --type $type --prepack a; done
  measure batches-f32 --suite batches
  measure random-cf64 --suite random --seed "$seed" --type cf64
  measure random-syrk-f64 --suite random --seed "$seed" --routine syrk --type f64
  measure random-gemv-f32 --suite random --seed "$seed" --routine gemv
}

for run in 1 2; do
  [[ ${3:-} == routines ]] || gemm
  [[ ${3:-} == gemm ]] || routines
done
