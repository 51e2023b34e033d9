
# The traps of a live bash: ours, which stop a line and keep the shell, and the user's beside them.

# Before 5.1, bash dies of SIGINT once a trap has reset it.
__shelld_can_reset_int=
[[ $BASH_VERSION == [34].* || $BASH_VERSION == 5.0.* ]] || __shelld_can_reset_int=1

# SIGURG comes with each SIGINT that is meant to stop the line. During `wait`, bash loses the second of the two.
# With no trap in its way, SIGINT is enough. If it comes a second time, there was one that we have not seen.
# In POSIX mode it has been enough only if stdin is the channel again.
# That case runs no simple command, not even a function. If SIGINT came just after a fork, the next simple command waits
# for the child, and inside a trap it would do so without giving it the terminal, where an interrupt looks for it.
__shelld_on_urg='{
    ((__shelld_status_at_urg = $?, 1))
    if [[ $__shelld_running && $__shelld_on_int == - && ! $__shelld_status &&
        ( ! -o posix || /dev/fd/0 -ef $__shelld_lines ) ]]; then
        ((__shelld_status = 130))
    else
        __shelld_interrupted "$__shelld_status_at_urg"
    fi
} 19>&2 2>/dev/null'

__shelld_interrupted() {
    [[ $__shelld_running ]] || return 0
    [[ $__shelld_on_int == - && ! $__shelld_can_reset_int ]] && return 0
    __shelld_status=130
    [[ $__shelld_caught || $__shelld_on_int == - ]] || builtin eval -- "$__shelld_on_int" 2>&19 || builtin :
    # After a success this is not inside the trap on ERR. The builtins would go on waiting, with no next command.
    case $1:$BASH_COMMAND in 0:* | *:read* | *:IFS=*' read'* | *:select* | *:mapfile*)
        __shelld_abandon && builtin :
    esac
    __shelld_abandon
}

# Abandons the whole line, and the shell lives on. The user's trap on INT is back for the next command.
# bash acts on the signal at the next command. It leaves only the innermost trap properly, and never runs an outer one
# again, so the trap on URG, which may run inside that on ERR, must have no command after this one.
__shelld_abandon() {
    [[ $__shelld_running ]] || return 0
    [[ $- == *e* ]] && __shelld_errexit=1
    builtin set +e
    if [[ $__shelld_can_reset_int ]]; then
        builtin trap - INT
    elif [[ $__shelld_on_int != - ]]; then
        __shelld_running=
        __shelld_revive
    fi
    builtin enable kill
    builtin kill -INT $$
}

# Under `set -e` a failure stops the command line instead of the shell. So does Ctrl-Z, or `a; b` would go on to b.
__shelld_failed() {
    [[ $BASH_SUBSHELL == 0 ]] && [[ $- == *e* || $1 == 14[68] && $(builtin jobs -s) ]] || return 0
    [[ ! $__shelld_running ]] || __shelld_status=$1
    __shelld_abandon
    builtin :
}

# Under `set -e` bash exits on a syntax error or an unset variable with no trap to stop it.
__shelld_exiting() {
    [[ $- == *e* && $BASH_SUBSHELL == 0 && $__shelld_running && ! $__shelld_leaving ]] || return "$1"
    __shelld_status=$1 __shelld_running=
    __shelld_revive
}

# Puts the user's traps beside ours, and keeps them from firing for our own steps.
trap() {
    { __shelld_trap "$@" && return; } 19>&2 2>/dev/null
}
declare -ft trap

__shelld_trap() {
    [[ $BASH_SUBSHELL != 0 || $# == 0 || $1 == -[!-]* ]] && { builtin trap "$@" 2>&19; return; }
    [[ $1 == -- ]] && builtin shift
    [[ $# == 1 || ${1-} =~ ^[0-9]+$ ]] && builtin set -- - "$@"
    builtin local __shelld_signal __shelld_result=0
    for __shelld_signal in "${@:2}"; do
        __shelld_set_trap "$1" "$__shelld_signal" || __shelld_result=1
    done
    return "$__shelld_result"
}

# The user's action runs inside a `case`, because that leaves $? and PIPESTATUS as they are.
__shelld_set_trap() {
    builtin local __shelld_action="$1" __shelld_open=
    [[ $1 == - ]] && __shelld_action=
    __shelld_open='case ${FUNCNAME-}:${FUNCNAME[1]-}:$BASH_COMMAND:$((__shelld_code = $?)) in '
    __shelld_open+='trap:* | *__shelld_*) ;; *)'
    case $__shelld_action:$2 in
        # An action that `trap -p` has printed is complete already.
        *__shelld_*) ;;
        *:0 | *:[Ee][Xx][Ii][Tt])
            __shelld_action='{ __shelld_exiting $? && builtin :; } 2>/dev/null; '$__shelld_action ;;
        :*) __shelld_action=$1 ;;
        *:[Ee][Rr][Rr])
            __shelld_action="$__shelld_open $1"$'\n;; esac; { __shelld_failed $__shelld_code; } 2>/dev/null' ;;
        *:DEBUG | *:debug | *:RETURN | *:return) __shelld_action="$__shelld_open $1"$'\n;; esac' ;;
        *:2 | *:INT | *:SIGINT | *:int) __shelld_action='case $((__shelld_caught = 1)) in *) '$1$'\n;; esac' ;;
    esac
    case $2 in
        URG | SIGURG) return 0 ;;
        2 | INT | SIGINT | int) __shelld_on_int=$__shelld_action __shelld_caught= ;;
        [Ee][Rr][Rr]) __shelld_on_err=${__shelld_action#-} && __shelld_watch_failures; return 0 ;;
    esac
    builtin trap -- "$__shelld_action" "$2" 2>&19
}
declare -ft __shelld_trap __shelld_set_trap

__shelld_watch_failures() {
    if [[ $__shelld_on_err ]]; then
        # Our `set -E` would make the user's trap fire again for each function and subshell that fails.
        __shelld_note_errtrace
        [[ $__shelld_errtrace || ${FUNCNAME[*]} == *source* ]] || builtin set +E
        builtin trap -- "$__shelld_on_err" ERR
    else
        builtin set -E
        builtin trap '{ __shelld_failed $?; } 2>/dev/null' ERR
    fi
}

# Only its text shows that a command has asked for an option that is on already.
__shelld_note_errtrace() {
    case $__shelld_command in *'set -E'* | *'set -eE'* | *errtrace*) __shelld_errtrace=1 ;; esac
}
