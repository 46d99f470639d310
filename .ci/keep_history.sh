#!/usr/bin/env bash
# Adds a comparison to origin's branch speed-history, and replaces the latest result there. The
# branch is left in build-history/kept. Usage: keep_history.sh COMPARISON.json RESULT.json
set -euo pipefail
branch=speed-history
kept=build-history/kept

git worktree add --quiet --detach --no-checkout "$kept"
if [[ $(git ls-remote origin "refs/heads/$branch") ]]; then
  git -C "$kept" fetch --quiet origin "$branch"
  git -C "$kept" checkout --quiet -B "$branch" FETCH_HEAD
else
  git -C "$kept" symbolic-ref HEAD "refs/heads/$branch"
fi
commit=$(git rev-parse --short=12 HEAD)
cp "$1" "$kept/$commit.json"
cp "$2" "$kept/latest.json"
git -C "$kept" add .
git -C "$kept" -c user.name=CI -c user.email= commit --quiet -m "Add the speed of $commit"
git -C "$kept" push --quiet origin "$branch"
