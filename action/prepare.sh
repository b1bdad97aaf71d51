#!/usr/bin/env bash
# Refuses, before any paid call, the inputs that only the action reads. Makes its folder and names the artifact.
set -euo pipefail
shopt -s nocasematch # As GitHub compares strings.

# No message repeats an input, which could hold a workflow command.
fault() { echo "fault=$1" >> "$GITHUB_OUTPUT"; }
refuse() {
  fault "$1"
  echo "$1"
  exit 2
}

[[ $RUNNER_OS != Windows ]] || refuse "The action does not run on Windows. Use a Linux runner."
[[ $CIB_NO_SANDBOX =~ ^(true|false)?$ ]] || refuse "The input no-sandbox must be true or false."
[[ $CIB_USE_BASELINE =~ ^(true|false)?$ ]] || refuse "The input baseline must be true or false."
[[ $CIB_RETENTION_DAYS =~ ^[0-9]*$ ]] || refuse "The input retention-days must be a whole number."
[[ $CIB_ARTIFACT_NAME != *[[:cntrl:]\"\\/:\<\>\|*?]* ]] ||
  refuse "The input artifact-name must be one line with no slash, backslash, colon, double quote, angle bracket, bar, asterisk or question mark."

case $CIB_BACKEND in
  direct-codex) backend=direct-codex ;;
  claude-code) backend=claude-code ;;
  promptfoo-codex-sdk) backend=promptfoo-codex-sdk ;;
  "") backend="" ;;
  *) refuse "The input backend must be direct-codex, claude-code or promptfoo-codex-sdk." ;;
esac
if [[ -z $backend && $CIB_HAS_ANTHROPIC_KEY == true ]]; then
  [[ $CIB_HAS_OPENAI_KEY != true ]] || refuse "With both keys, the input backend must say which to use."
  backend=claude-code
fi
key=openai-api-key has_key=$CIB_HAS_OPENAI_KEY
[[ $backend != claude-code ]] || key="anthropic-api-key or claude-code-oauth-token" has_key=$CIB_HAS_ANTHROPIC_KEY

# The check still runs, so that it reads the config and writes its own invalid result.
[[ $has_key == true || $CIB_NEEDS_KEY != true ]] ||
  fault "The input $key is empty, so no model was called. Pass the key from a secret. GitHub keeps the repository's secrets from a pull request by a fork or by Dependabot."

folder="$(mktemp -d "$RUNNER_TEMP/cib-XXXXXX")"
file="${CIB_CONFIG##*/}"
file="${file%.*}"
words="${file:-library}${CIB_MODEL:+-$CIB_MODEL}-${folder##*-}"
words="${words//[^[:alnum:]._-]/-}"
{
  echo "folder=$folder"
  echo "backend=$backend"
  echo "artifact=${CIB_ARTIFACT_NAME:-cib-${words#cib[._-]}}"
} >> "$GITHUB_OUTPUT"
