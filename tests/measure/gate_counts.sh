#!/usr/bin/env bash
# Counts the verdicts of `./dev compare`, for docs/ci.md. It rewrites the clone that it is run in.
# Usage, in a fresh clone: tests/measure/gate_counts.sh copies|planted|bisect
set -eu
git diff --quiet HEAD || { echo "this clone has changes" >&2 && exit 2; }
git checkout --quiet --detach
start=$(git rev-parse HEAD)
trap 'git reset --quiet --hard "$start"' EXIT

gate() {
  local began=$SECONDS status=0 text
  text=$(./dev compare "$start") || status=$?
  echo "exit $status in $((SECONDS - began)) s: ${text%%$'\n'*}"
}

# Stretches the calls that meet a condition to a percentage of their time.
plant() {
  sed -i 's/^void job_perform(/static void perform(/' gemm/job.c
  cat >>gemm/job.c <<END
#include "call/clock.h"
int gemmscope_get_num_threads(void);
void job_perform(const struct call *call, struct product *product, struct call_origin origin) {
  const int64_t start_ns = ($1) ? now_ns() : 0;
  perform(call, product, origin);
  const int64_t end_ns = start_ns ? start_ns + (now_ns() - start_ns) * $2 / 100 : 0;
  while (end_ns && now_ns() < end_ns) continue;
}
END
}

gate_planted() {
  plant "$@"
  echo "$1, at $2%: $(gate)"
  git checkout --quiet gemm/job.c
}

commit() { git -c user.name=test -c user.email= commit --quiet --all --allow-empty -m "$1"; }

case ${1:-} in
  copies) for _ in $(seq 20); do gate; done ;;
  planted)
    gate_planted 'call->type == TYPE_F64' 145
    gate_planted 'call->beta == 1' 200
    gate_planted 'call->rows * call->depth * call->cols > 2e9 && gemmscope_get_num_threads() == 1' 188
    gate_planted 'call->row_major && call->transposed[LHS] && call->transposed[RHS]' 110
    ;;
  bisect)
    commit first && commit second
    echo '#error broken' >>gemm/job.c && commit broken
    git checkout --quiet "$start" gemm/job.c && commit mended
    plant 'call->type == TYPE_F64' 145 && commit slowed
    commit last
    options=(--square 200 --type "f32,f64" --threads 1)
    git bisect start HEAD "$start"
    git bisect run ./dev compare "$start" "${options[@]}"
    git bisect log
    git bisect reset
    ./dev history "$start..HEAD" "${options[@]}"
    ;;
  *) echo "usage: $0 copies|planted|bisect" >&2 && exit 2 ;;
esac
