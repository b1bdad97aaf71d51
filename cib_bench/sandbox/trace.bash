# Keeps the history of every bash.

[[ :$PATH: == *:"$__shims":* ]] || PATH=$__shims:$PATH

# Runs before each command, and turns xtrace on for the history. From `set -x` to `set +x` xtrace is lent out, and each
# command is recorded as it is written.
__history_keep() {
  local options=$-
  set +x
  # Or else every function would inherit that trap.
  [[ $BASH_COMMAND != trap\ *RETURN* ]] || set +T
  if [[ $__history_lent && $options == *x* ]]; then
    printf '\036%s\037%s\037\037%s\037%s\n' "$EPOCHREALTIME" $BASHPID "${PWD-}" "$BASH_COMMAND" >>"$__history" || :
    set -x
    return 0
  fi
  [[ ${PS4-} == "$__history_ps4" ]] || __history_their_ps4=${PS4-}
  if [[ $BASH_COMMAND == set\ * && $BASH_COMMAND == $__history_wants_xtrace ]]; then
    __history_lent=1 PS4=$__history_their_ps4 BASH_XTRACEFD=2
    return 0
  fi
  if [[ ${BASH_XTRACEFD-} != 97 || ${PS4-} != "$__history_ps4" ]]; then
    __history_lent='' PS4=$__history_ps4 BASH_XTRACEFD=97
    export -n BASH_XTRACEFD
  fi
  # These start no program, and may ask whether xtrace is on.
  case $BASH_COMMAND in
    case\ * | for\ * | \[* | \(\(* | echo\ * | printf\ * | local\ * | read\ * | set\ [-+]o) ;;
    *\ *) set -x ;;
    *=*) ;;
    *) set -x ;;
  esac
  # Without -T, this does not run inside a function or subshell.
  [[ $- == *T* ]] || set -x
}

if [[ -z ${__history_ps4-} ]]; then
  [[ -n ${BASH_EXECUTION_STRING+given} || ! -f $0 || $0 -ef $BASH ]] || __history_add bash "$0" "$@" || :
  __history_ps4=$'\036${EPOCHREALTIME-}\037${BASHPID-}\037\037${PWD-}\037'
  if ((BASH_VERSINFO >= 5)) && [[ -w $__history ]]; then
    exec 97>>"$__history"
    __history_wants_xtrace='set ?([!-]* |-[!-]* )-*([a-zA-Z])@(x|o xtrace)*'
    __history_lent=${-//[^x]/} __history_their_ps4='+ '
    # An exported SHELLOPTS brings both -T and -x from the bash above.
    [[ $- != *T* ]] || __history_lent=
    set -T
    trap '{ __history_keep "$_"; } 2>/dev/null 97>&2' DEBUG
  fi
fi
