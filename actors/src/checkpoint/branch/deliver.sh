#!/bin/sh
# Runs in the owner's git folder, the only place that it can write. Nothing of the checkout runs here.
# Takes the commits in, and then makes or moves the branch in one step. It can be run twice.
export GIT_DIR=.
[ ! -f "$ROTA_SCRATCH/bundle" ] ||
  git -c fetch.fsckObjects=true fetch --quiet --no-tags --no-write-fetch-head --no-recurse-submodules "$ROTA_SCRATCH/bundle" HEAD

is_checked_out() {
  grep -qsxF "ref: refs/heads/$1" HEAD worktrees/*/HEAD
}

# A branch that the owner has moved, or is working on, is left alone, and the next free name is taken.
for name in "$ROTA_BRANCH" $(seq -f "$ROTA_NAME-%g" 2 100); do
  now=$(git rev-parse --quiet --verify "refs/heads/$name" || true)
  if [ "$now" != "$ROTA_TIP" ]; then
    if [ -n "$now" ] && [ "$name $now" != "$ROTA_BRANCH $ROTA_DELIVERED" ]; then continue; fi
    if is_checked_out "$name" || [ -e "refs/heads/$name.lock" ]; then continue; fi
    git update-ref -m 'rota: work of an agent' "refs/heads/$name" "$ROTA_TIP" "$now"
  fi
  echo "rota: branch $name"
  exit
done
echo "There is no free name for the branch. Delete some of $ROTA_NAME-*."
exit 1
