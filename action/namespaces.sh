#!/usr/bin/env bash
# Ubuntu 24.04 denies the sandbox its user namespaces. `allow` lifts that, and `restore` puts it back.
set -euo pipefail

setting=kernel.apparmor_restrict_unprivileged_userns

# A failure here ends nothing: the check's preflight decides whether the sandbox works.
set_to() {
  sudo -n sysctl -w "$setting=$1" && return
  echo "::warning title=cib check::$setting could not be set to $1."
  return 1
}

if [[ $1 == restore ]]; then
  set_to 1 || true
elif [[ $(sysctl -n "$setting" 2> /dev/null) == 1 ]] && set_to 0; then
  echo "changed=true" >> "$GITHUB_OUTPUT"
fi
