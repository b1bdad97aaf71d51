#!/usr/bin/env bash
# The run's folder stays for later steps. The runner removes it with the job's other temporary files.
set -euo pipefail

[[ -z $CIB_FOLDER ]] || rm -rf "${CIB_FOLDER:?}"/{home,venv,claude}
exit "$CIB_EXIT_CODE"
