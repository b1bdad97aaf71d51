# Keeps the history of every bash.

[[ :$PATH: == *:"$__shims":* ]] || PATH=$__shims:$PATH

# Runs before each command. It keeps xtrace on and pointed at the history, but lends it out from `set -x` to `set +x`.
# Meanwhile each command is recorded as it is written.
__history_keep() {
  local wants_xtrace='set ?([!-]* |-[!-]* )-*([a-zA-Z])@(x|o xtrace)*'
  case $BASH_COMMAND in
    trap\ *RETURN*) set +T ;;  # Or else every function would inherit that trap.
  esac
  if [[ $__history_lent && $- == *x* ]]; then
    printf '\036%s\037%s\037\037%s\037%s\n' "$EPOCHREALTIME" $BASHPID "${PWD-}" "$BASH_COMMAND" >>"$__history" || :
    return 0
  fi
  [[ ${PS4-} == "$__history_ps4" ]] || __history_their_ps4=${PS4-}
  if [[ $BASH_COMMAND == $wants_xtrace ]]; then
    set +x
    __history_lent=1 PS4=$__history_their_ps4 BASH_XTRACEFD=2
  elif [[ $- != *x* || ${PS4-} != "$__history_ps4" ]]; then
    __history_lent='' PS4=$__history_ps4 BASH_XTRACEFD=97
    export -n BASH_XTRACEFD
    set -x
  fi
}

if [[ -z ${__history_ps4-} ]]; then
  [[ -n ${BASH_EXECUTION_STRING+given} || ! -f $0 || $0 -ef $BASH ]] || __history_add bash "$0" "$@" || :
  __history_ps4=$'\036${EPOCHREALTIME-}\037${BASHPID-}\037\037${PWD-}\037'
  if ((BASH_VERSINFO >= 5)) && [[ -w $__history ]]; then
    exec 97>>"$__history"
    __history_lent=${-//[^x]/} __history_their_ps4='+ '
    set -T
    trap '{ __history_keep "$_"; } 2>/dev/null 97>&2' DEBUG
  fi
fi
