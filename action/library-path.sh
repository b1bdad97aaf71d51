#!/usr/bin/env bash
# Sourced by each step that starts Python. setup-python's build finds its own library only where hosted runners keep it,
# and the action does not let setup-python change the job's environment.
if [[ -n ${CIB_FETCHED_PYTHON:-} ]]; then
  export LD_LIBRARY_PATH="${CIB_FETCHED_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
