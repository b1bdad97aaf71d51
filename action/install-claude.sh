#!/usr/bin/env bash
# Installs the version of Claude Code that is tested, and on a hosted runner what its sandbox needs.
set -euo pipefail

if [[ -z $CIB_AGENT_BIN ]]; then
  # From its own folder, so that no .npmrc of the workspace's is read.
  mkdir "$CIB_FOLDER/claude"
  cd "$CIB_FOLDER/claude"
  if ! npm install --no-audit --no-fund --no-package-lock --prefix . @anthropic-ai/claude-code@2.1.358; then
    echo "fault=Claude Code was not installed, so nothing was run. The log says why." >> "$GITHUB_OUTPUT"
    exit 2
  fi
  echo "binary=$PWD/node_modules/.bin/claude" >> "$GITHUB_OUTPUT"
fi

# A failure here ends nothing: the check's preflight decides whether the sandbox works.
if [[ $CIB_ADD_SANDBOX == true ]] && ! { command -v bwrap && command -v socat; } > /dev/null; then
  { sudo -n apt-get update -qq && sudo -n apt-get install -qq --yes bubblewrap socat; } ||
    echo "::warning title=cib check::bubblewrap and socat could not be installed."
fi
