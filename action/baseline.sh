#!/usr/bin/env bash
# The default branch's latest result is the baseline of every other branch, and lives in GitHub's cache.
# `name` says where and under which key. `gather` puts there what a later check needs of this one.
set -euo pipefail

# A cache is found again only under the same path.
place="$RUNNER_TEMP/cib-baseline"
rm -rf "$place"

if [[ $1 == name ]]; then
  check="$(printf '%s\0' "$CIB_CONFIG" "$CIB_BACKEND" "$CIB_MODEL" "$CIB_SCRIPTED" | cksum | tr ' ' -)"
  role=compare
  [[ $GITHUB_REF != "refs/heads/$CIB_DEFAULT_BRANCH" || $GITHUB_EVENT_NAME == pull_request* ]] || role=keep
  {
    echo "role=$role"
    echo "path=$place"
    echo "prefix=cib-baseline-$check-"
    echo "key=cib-baseline-$check-$GITHUB_RUN_ID-${CIB_FOLDER##*-}"
  } >> "$GITHUB_OUTPUT"
else
  mkdir "$place"
  cd "$CIB_FOLDER/run"
  cp run.json design.jsonl evidence.jsonl "$place"
  [[ ! -d workspaces ]] || cp -r workspaces "$place"
fi
