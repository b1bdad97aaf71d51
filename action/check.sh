#!/usr/bin/env bash
# Runs `cib check` in a throwaway home, and records its exit status. No other step is given the key.
set -euo pipefail
# shellcheck source=action/library-path.sh
source "$GITHUB_ACTION_PATH/action/library-path.sh"

# Only the key that was passed in may be spent, never a login that the machine happens to have.
unset OPENAI_API_KEY CODEX_HOME ANTHROPIC_API_KEY CLAUDE_CONFIG_DIR ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS
unset CLAUDE_CODE_OAUTH_TOKEN
# A gateway that the job exports gets that key. It never gets a subscription's token.
[[ -n $CIB_API_KEY ]] || unset OPENAI_BASE_URL ANTHROPIC_BASE_URL
export HOME="$CIB_FOLDER/home"
mkdir "$HOME"

flags=("--output-dir=$CIB_FOLDER/run")
[[ -z $CIB_BACKEND ]] || flags+=("--backend=$CIB_BACKEND")
[[ -z $CIB_MODEL ]] || flags+=("--model=$CIB_MODEL")
[[ -z $CIB_BASE_URL ]] || flags+=("--base-url=$CIB_BASE_URL")
[[ -z $CIB_AGENT_BIN ]] || flags+=("--agent-bin=$CIB_AGENT_BIN")
[[ $CIB_UNCONFINED != true ]] || flags+=(--no-sandbox)
[[ -z $CIB_MAX_COST_USD ]] || flags+=("--max-cost-usd=$CIB_MAX_COST_USD")
# A baseline has to have every case.
[[ -z $CIB_CHANGED_SINCE || $CIB_BASELINE_ROLE == keep ]] || flags+=("--changed-since=$CIB_CHANGED_SINCE")
if [[ $CIB_BASELINE_ROLE == compare && -f $CIB_BASELINE/run.json ]]; then
  flags+=("--baseline=$CIB_BASELINE")
elif [[ $CIB_BASELINE_ROLE == compare ]]; then
  echo "::warning title=cib check::The default branch has left no baseline, so the thresholds decide."
fi
if [[ -n $CIB_SCRIPTED ]]; then
  flags+=("--scripted=$CIB_SCRIPTED")
  unset CIB_API_KEY CIB_TOKEN
elif [[ -n $CIB_API_KEY && -z $CIB_BACKEND$CIB_BASE_URL ]]; then
  # The config chooses the backend. Only Codex reads this name, so OpenAI's key cannot be sent to Anthropic.
  export OPENAI_API_KEY="$CIB_API_KEY"
elif [[ -n $CIB_API_KEY ]]; then
  flags+=(--api-key-env=CIB_API_KEY)
  [[ -z $CIB_TOKEN ]] || echo "::warning title=cib check::anthropic-api-key is billed, and claude-code-oauth-token is not used."
elif [[ -n $CIB_TOKEN ]]; then
  export CLAUDE_CODE_OAUTH_TOKEN="$CIB_TOKEN"
  flags+=(--api-key-env=CLAUDE_CODE_OAUTH_TOKEN)
fi

# The check prints prompts and answers, so the runner is told to obey no command until it sees this token again.
# Both streams go down one pipe, or a line on stderr could arrive outside the pause.
token="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
echo "::stop-commands::$token"
"$CIB_FOLDER/venv/bin/python" -I -m cib_bench check "${flags[@]}" -- "${CIB_CONFIG:-cib.yaml}" 2>&1 &
check=$!

# A cancelled job signals this shell alone. The check must hear of it to end its agents, and is then waited for.
trap 'kill -TERM "$check" 2> /dev/null || true' INT TERM
status=0
wait "$check" || status=$?
until wait; do :; done

printf '\n::%s::\n' "$token"
echo "status=$status" >> "$GITHUB_OUTPUT"
