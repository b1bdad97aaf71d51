#!/usr/bin/env bash
# Turns any ending into a verdict, a job summary and outputs. It needs Python only if the check wrote a result.
set -euo pipefail
# shellcheck source=action/library-path.sh
source "$GITHUB_ACTION_PATH/action/library-path.sh"

result="$CIB_FOLDER/run/check-result.json"
report="$CIB_FOLDER/run/report"
output() { echo "$1=$2" >> "$GITHUB_OUTPUT"; }

verdict=invalid code=2 headline="The check ended without a result. The log says why." agreed=false
if [[ $CIB_INSTALL != success ]]; then
  headline="cib-bench was not installed, so nothing was run. The log says why."
elif [[ -f $result ]]; then
  output result-path "$result"
  read -r stated stated_code stated_headline < <(
    "$CIB_FOLDER/venv/bin/python" -I -c '
import json, sys
result = json.load(sys.stdin.buffer)
print(result["verdict"], result["exit_code"], *result["headline"].split())' < "$result"
  ) || true
  # Python also exits 1 when it crashes, so a verdict needs both the file and the status.
  if [[ $stated == invalid || (-n $stated && $stated_code == "$CIB_STATUS") ]]; then
    verdict=$stated code=$stated_code headline=$stated_headline agreed=true
  fi
fi
headline="${CIB_FAULT:-$headline}"
title="$(tr '[:lower:]' '[:upper:]' <<< "$verdict")"

output verdict "$verdict"
output exit-code "$code"
if [[ $agreed == true && -f $report/report.md ]]; then
  output report-path "$report/report.html"
  cat "$report/report.md" >> "$GITHUB_STEP_SUMMARY"
else
  printf '# cib check\n\n**%s**: %s\n' "$title" "$headline" >> "$GITHUB_STEP_SUMMARY"
fi
[[ $verdict == pass ]] || echo "::error title=cib check::$title: ${headline//%/%25}"
