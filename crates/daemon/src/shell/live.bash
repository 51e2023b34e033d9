# Makes an interactive bash take its commands from the private channel. Needs nothing newer than bash 3.2.
# The daemon sets __shelld_nonce, _shell, _tty, _lines, _command_file, _folder and _rc above.
# It puts the scripts for rc files before this, and traps.bash and start.bash after it.

# A bash that takes over from another is started in POSIX mode, which loads no other rc file.
[[ ${__shelld_init-} ]] && set +o posix && unset -v ENV __shelld_init

# __shelld_status is empty from a command's start until it ends or is stopped.
__shelld_run=0 __shelld_running=1 __shelld_status= __shelld_followed= __shelld_errexit= __shelld_errtrace=
__shelld_command= __shelld_execs= __shelld_settings= __shelld_place= __shelld_chores= __shelld_wrappers=
__shelld_on_int=- __shelld_caught= __shelld_on_err= __shelld_leaving= __shelld_has_255= __shelld_args=("$@")
# exec.sh passes these.
[[ $# == 5 ]] && __shelld_run=$2 __shelld_rc=$3 __shelld_shell=$5
[[ -t 255 ]] && __shelld_has_255=1
# The folder and PATH that were last reported are also the one key of this array, since bash compares keys soonest.
__shelld_has_keys=
[[ $BASH_VERSINFO -ge 4 ]] && declare -A __shelld_reported && __shelld_has_keys=1

# This and __shelld_end print their marks to stdout, which is the terminal. A caller waits for all that comes before
# the end mark, and each word costs bash time, run or not, so the rare work is in other functions.
# Returns the last command's status, so that $? carries over.
__shelld_begin() {
    builtin . "$__shelld_command_file"
    __shelld_carried=${__shelld_status:-0} __shelld_status= __shelld_running=1
    builtin printf '\033]7711;%s\007' "$__shelld_nonce;S;$__shelld_run"
    [[ $__shelld_carried$__shelld_hooks$__shelld_chores$__shelld_execs == 0 && $__shelld_command != *exit* ]] ||
        __shelld_carry_over
}

__shelld_carry_over() {
    [[ $__shelld_hooks$__shelld_chores$__shelld_execs || $__shelld_command == *exit* ]] && __shelld_prepare
    return "$__shelld_carried"
}

# May be repeated. With the number of a run that never began, says that it was interrupted.
__shelld_end() {
    # This gets the status of a child that an interrupt left unwaited for, which must not count under `set -e`.
    __shelld_status=${__shelld_status:-$?} __shelld_running= __shelld_chores=1 || [[ 1 ]]
    # One test shows that __shelld_finish would do nothing, as after most commands.
    [[ $__shelld_has_keys && ${__shelld_reported[$#${TMOUT+t}${PROMPT_COMMAND+c}$__shelld_hooks:${PWD-}:${PATH-}]-} ]] ||
        __shelld_finish "${1-}"
    builtin printf '\033]7711;%s\007' "$__shelld_nonce;E;$__shelld_run;$__shelld_status;$__shelld_cwd"
    __shelld_rest
}

__shelld_finish() {
    [[ $1 && $1 != "$__shelld_run" ]] && __shelld_run=$1 __shelld_status=130 __shelld_followed=$1
    __shelld_unlock_if_needed
    # A line that was stopped may have left stdout anywhere.
    [[ $1 ]] && __shelld_open_terminal
    [[ $__shelld_hooks ]] && __shelld_follow
    builtin test ":${PWD-}:${PATH-}" = "$__shelld_place" || __shelld_locate
}

# A file that the hooks read may have changed since the last command.
__shelld_catch_up() {
    builtin local __shelld_judged_path="${PATH-}"
    __shelld_chores=1
    __shelld_run_hooks || [[ 1 ]]
    [[ ${PATH-} == "$__shelld_judged_path" ]] || __shelld_check_path "$__shelld_judged_path" ||
        __shelld_command=__shelld_refuse
}

# The hooks run before the PATH is reported, and not again for an end mark that is repeated.
__shelld_follow() {
    [[ $__shelld_followed != "$__shelld_run" ]] || return 0
    __shelld_followed=$__shelld_run
    __shelld_run_hooks || [[ 1 ]]
}

__shelld_locate() {
    __shelld_cwd=${PWD-}
    [[ $__shelld_cwd == *[[:cntrl:]]* || ${#__shelld_cwd} -gt 2000 ]] && __shelld_cwd=
    __shelld_last=${PATH-}
    __shelld_last=${__shelld_last:0:7000}
    builtin printf '\033]7711;%s;P;%s;%.7000s\007' "$__shelld_nonce" "$__shelld_run" "${__shelld_last//[[:cntrl:]]/?}" ||
        return 0
    __shelld_reported=() __shelld_place=:${PWD-}:${PATH-}
    [[ ! $__shelld_has_keys ]] || __shelld_reported[0$__shelld_place]=1
}

# If a late interrupt cuts this short, the chores remain, and are done before the next command.
__shelld_rest() {
    __shelld_unlock_if_needed
    case $__shelld_wrappers:$__shelld_command in
        1* | *enable* | *posix* | *-E* | *-eE* | *errtrace*) __shelld_repair ;;
    esac
    __shelld_command=
    __shelld_tidy
    [[ $__shelld_errexit || $- == *a* || $__shelld_on_int != - ]] || __shelld_chores=
}

# Few commands call for this.
__shelld_repair() {
    __shelld_note_errtrace
    [[ $__shelld_wrappers ]] && builtin unset -f exec exit
    __shelld_wrappers= __shelld_leaving=
    builtin enable . eval exec printf return test
    # Leaving POSIX mode switches this on, and BASHOPTS does not show it.
    builtin shopt -u expand_aliases
}

__shelld_prepare() {
    [[ $__shelld_hooks ]] && __shelld_catch_up
    __shelld_tidy
    __shelld_caught=
    [[ $__shelld_on_int == - ]] || builtin trap -- "$__shelld_on_int" INT
    __shelld_wrappers=1
    [[ -o posix ]] || __shelld_wrap
    __shelld_hide
    [[ $__shelld_errexit ]] && __shelld_errexit= && builtin set -e
}

# A function would undo the redirections of `exec`, so these stand in only for a command that needs them.
__shelld_wrap() {
    [[ $__shelld_execs ]] && builtin . "$__shelld_folder/exec.sh" && exec() { __shelld_exec "$@"; }
    [[ $__shelld_command == *exit* ]] && exit() { { __shelld_exit $? && builtin :; } 2>/dev/null; builtin exit "$@"; }
    builtin export -nf exec exit || builtin :
}

# Under `set -e`, only an `exit` outside a trap ends the shell. Inside one, BASH_COMMAND stands still.
__shelld_exit() {
    [[ $BASH_COMMAND == *__shelld_* ]] && __shelld_leaving=1
    return "$1"
}

# Whatever the command or an rc file has set up, prompts stay empty, aliases off and history unwritten.
__shelld_tidy() {
    builtin unset -f builtin return
    __shelld_open_terminal
    [[ -p /dev/fd/0 && ! -t 2 && ( -t 255 || ! $__shelld_has_255 ) ]] || __shelld_reopen
    # Most commands change none of this. bash 3.2 has no BASHOPTS to tell by, and tidies every time.
    __shelld_last="$SHELLOPTS ${BASHOPTS-$RANDOM} ${PS0+p} ${PS1-u}${PS2-u} ${HISTFILE-}"
    builtin test "$__shelld_last" = "$__shelld_settings" || __shelld_reset
}

# A variable that is read-only keeps its value, which does no harm with these options off and the history empty.
__shelld_reset() {
    [[ $- == *e* ]] && __shelld_errexit=1
    builtin set +e +t +H +o history +o vi +o emacs
    builtin shopt -u expand_aliases promptvars
    builtin history -c
    # `set -v` would print our trap at each failure.
    [[ $__shelld_on_err ]] || { __shelld_watch_failures && [[ $- == *v* ]] && builtin trap - ERR; }
    builtin unset -v PS0
    builtin export -n PS1= PS2=
    builtin export HISTFILE=/dev/null
    builtin export -n HISTFILE
    __shelld_settings="$SHELLOPTS ${BASHOPTS-} ${PS0+p} ${PS1-u}${PS2-u} ${HISTFILE-}"
    __shelld_hide
}

# Under `set -a` every assignment exports.
__shelld_hide() {
    builtin export -n PS1 PS2 "${!__shelld_@}"
}

# It is opened anew for each command, since a program may leave it in non-blocking mode.
# After `builtin`, the redirections of `exec` would not last.
__shelld_open_terminal() {
    builtin unset -f exec
    exec 1<>"$__shelld_tty"
}

# The shell's stderr has only prompts and job notices. bash hands the terminal to a job through descriptor 255.
__shelld_reopen() {
    # Opening the channel only to read would wait for a writer, and so for ever if the keeper has died.
    exec <>"$__shelld_lines" <"$__shelld_lines" 2>/dev/null
    [[ -t 255 || ! $__shelld_has_255 ]] || exec 255<>"$__shelld_tty"
}

# __shelld_last stays set if a function has replaced `builtin`. Then the end mark is lost, and the daemon asks again.
__shelld_unlock_if_needed() {
    __shelld_last=1
    builtin unset -v __shelld_last
    [[ ! ${__shelld_last-}${TMOUT+t}${PROMPT_COMMAND+c} ]] || __shelld_unlock
}

# Removes what would keep the shell from waiting for the next command.
__shelld_unlock() {
    # In POSIX mode no function can stand in for `unset`.
    [[ ${__shelld_last-} ]] && POSIXLY_CORRECT=1 && unset -f builtin && unset -v POSIXLY_CORRECT
    __shelld_repair
    [[ ! ${__shelld_is_loading-} ]] || __shelld_after_rc || [[ 1 ]]
    __shelld_collect_hooks || [[ 1 ]]
    __shelld_takes_any_hook=
    # Only a new shell is rid of a read-only variable.
    builtin unset -v TMOUT PROMPT_COMMAND || __shelld_revive
}

# A new bash takes this one's place, with its variables, functions, options and traps.
__shelld_revive() {
    [[ $- == *e* ]] && __shelld_errexit=1
    builtin set +e
    builtin umask -p >|"$__shelld_folder/revival" && {
        builtin shopt -p
        builtin declare -p | builtin command -p sed -E \
            -e '/^declare -[-a-zA-Z]* (BASH[A-Z_]*|FUNCNAME|GROUPS|RANDOM|SRANDOM|EPOCH[A-Z]*|LINENO|_)(=|$)/d' \
            -e 's/^declare -[-a-zA-Z]* (TMOUT|PROMPT_COMMAND)(=|$)/declare __shelld_dropped\2/'
        builtin declare -f
        builtin trap -p
        builtin set +o
    } >>"$__shelld_folder/revival" || return 0
    builtin trap - INT
    __shelld_replace /usr/bin/env "__shelld_init=$__shelld_folder/init.bash" 'ENV=$__shelld_init' \
        "$__shelld_shell" --posix --noediting -i -s "${__shelld_args[@]}" <>"$__shelld_tty" >&0 2>&0
}

__shelld_replace() {
    builtin exec "$@" 255>&-
}
