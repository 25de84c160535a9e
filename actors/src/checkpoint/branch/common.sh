#!/bin/sh
# Opens each of the other scripts. Rota reads the lines that begin with "rota: ".
set -eu
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_COMMON_DIR
command -v git >/dev/null || { echo 'Work on a branch needs the git program. Install it.'; exit 1; }

git() {
  command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false \
    -c core.fsync=committed,reference "$@"
}
