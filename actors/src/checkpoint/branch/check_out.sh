#!/bin/sh
# Runs in the checkout, which has no .git. It reads the owner's repository, and cannot write there.
# What is ignored stays, and a file that is already right keeps its time, so that builds stay warm.
# The branch of earlier work may be gone by now.
start=$(git -C "$ROTA_REPOSITORY" rev-parse --quiet --verify "$ROTA_START^{commit}" ||
  git -C "$ROTA_REPOSITORY" rev-parse --verify 'HEAD^{commit}')
name=$(git -C "$ROTA_REPOSITORY" config user.name || echo Rota)
email=$(git -C "$ROTA_REPOSITORY" config user.email || echo rota@localhost)

git clone --quiet --shared --no-checkout -c "user.name=$name" -c "user.email=$email" -- "$ROTA_REPOSITORY" "$ROTA_SCRATCH/clone"
mv "$ROTA_SCRATCH/clone/.git" .git
mkdir -p .git/info
[ ! -f "$ROTA_GIT/info/exclude" ] || cat "$ROTA_GIT/info/exclude" >>.git/info/exclude
# The clone of a shallow repository has only what its branches reach.
git cat-file -e "$start" 2>/dev/null || git fetch --quiet --update-shallow origin "$start"
git update-ref "refs/heads/$ROTA_BRANCH" "$start"
git symbolic-ref HEAD "refs/heads/$ROTA_BRANCH"
git reset --quiet
git reset --quiet --hard
git clean --quiet -ffd
mkdir -p -- "./$ROTA_INSIDE"

echo "rota: start $start"
[ -z "$ROTA_EARLIER" ] || git -C "$ROTA_REPOSITORY" for-each-ref --no-merged="$start" --sort=-committerdate --count=20 \
  --format='rota: unmerged %(refname:lstrip=2)' "refs/heads/$ROTA_EARLIER*"
