#!/bin/sh
# Runs in the checkout, confined like the agent, since git runs the filters that the agent may have named there.
# Commits what is left uncommitted, and packs the new commits.
export GIT_DIR=.git
rm -f .git/index.lock .git/HEAD.lock "$ROTA_SCRATCH/bundle" "$ROTA_SCRATCH/bundle.lock"
git add --all
tree=$(git write-tree)
if [ "$tree" != "$(git rev-parse 'HEAD^{tree}')" ]; then
  merged=$(git rev-parse --quiet --verify MERGE_HEAD || true)
  commit=$(git commit-tree --no-gpg-sign -p HEAD ${merged:+-p "$merged"} -m 'Add what the agent left uncommitted' "$tree")
  git update-ref HEAD "$commit"
  rm -f .git/MERGE_HEAD
fi

tip=$(git rev-parse --verify 'HEAD^{commit}')
new=$(git rev-list -n 1 "$tip" "^$ROTA_START")
[ -z "$new" ] || git bundle create --quiet "$ROTA_SCRATCH/bundle" HEAD "^$ROTA_START"
# A branch that is already there also follows a step back.
[ -z "$new$ROTA_DELIVERED" ] || echo "rota: tip $tip"
