#!/usr/bin/env bash
# Installs the action's own copy of the project, at the versions that it is tested with.
set -euo pipefail
# shellcheck source=action/library-path.sh
source "$GITHUB_ACTION_PATH/action/library-path.sh"

# -I, here and in the other steps, keeps the job's PYTHONPATH and the workspace's modules out.
"$CIB_PYTHON" -I -m venv "$CIB_FOLDER/venv"
cd "$GITHUB_ACTION_PATH"
"$CIB_FOLDER/venv/bin/python" -I -m pip install \
  --quiet --disable-pip-version-check --no-input --no-compile --constraint constraints.txt ".[codex]"
