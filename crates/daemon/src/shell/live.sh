# Makes an interactive POSIX shell, such as dash, take its commands from the private channel. It is named by ENV.
# The daemon sets __shelld_nonce, _shell, _tty, _lines, _command_file, _folder, _rc and _previous (the user's ENV).

__shelld_run=0 __shelld_running=1 __shelld_status=0 __shelld_errexit= __shelld_allexport= __shelld_path=
__shelld_execs= __shelld_on_int=- __shelld_on_exit= __shelld_leaving= __shelld_builtin=command
# exec.sh passes these, and so does __shelld_revive.
case $# in 5) __shelld_run=$2 __shelld_rc=$3 __shelld_previous=$4 __shelld_shell=$5 ;; esac

__shelld_mark() {
    command printf '\033]7711;%s;%s\007' "$__shelld_nonce" "$1" >|"$__shelld_tty"
}

# Returns the last command's status, so that $? carries over.
__shelld_begin() {
    . "$__shelld_command_file"
    __shelld_running=1
    __shelld_mark "S;$__shelld_run"
    case $__shelld_on_int in -) ;; *) trap -- "$__shelld_on_int" INT ;; esac
    case $__shelld_execs in ?*) . "$__shelld_folder/exec.sh" && command alias exec=__shelld_exec ;; esac
    set -- "$__shelld_errexit$__shelld_allexport"
    __shelld_errexit= __shelld_allexport=
    case $1 in ?*) set "-$1" ;; esac
    return "$__shelld_status"
}

# May be repeated. With the number of a run that never began, says that it was interrupted.
__shelld_end() {
    set -- "${1-$__shelld_run}" "$?"
    __shelld_relax
    case $__shelld_running in 1) __shelld_status=$2 ;; esac
    case $1 in "$__shelld_run") ;; *) __shelld_run=$1 __shelld_status=130 ;; esac
    __shelld_running= __shelld_command= __shelld_leaving=

    # Whatever the command or an rc file has set up, prompts stay empty, its aliases off and history unwritten.
    # After `command`, a read-only variable is an ordinary failure.
    __shelld_reset_aliases
    command eval 'unset PS1 PS2; PS1= PS2='
    command eval 'HISTFILE=/dev/null'
    # dash ignores TMOUT, but `sh` may be bash or ksh. Only a new one is rid of a read-only variable.
    case ${TMOUT+t}${BASH_VERSION-}${KSH_VERSION-} in t?*) command unset TMOUT || __shelld_revive ;; esac

    case ${PATH-} in
        "$__shelld_path" | *[[:cntrl:]]*) ;;
        *) __shelld_path=${PATH-} && __shelld_mark "P;$__shelld_run;$(command printf %.7000s "$__shelld_path")" ;;
    esac
    case ${PWD-} in
        *[[:cntrl:]]*) __shelld_mark "E;$__shelld_run;$__shelld_status;" ;;
        *) __shelld_mark "E;$__shelld_run;$__shelld_status;${PWD-}" ;;
    esac
}

# Switches off what would disturb our own steps, until the next command.
__shelld_relax() {
    set -- "$-"
    set +ea
    case $1 in *e*) __shelld_errexit=e ;; esac
    case $1 in *a*) __shelld_allexport=a ;; esac
    unset -f command
}

# No function can stand in for a special builtin, so these two are aliases.
__shelld_reset_aliases() {
    command unalias -a
    command alias trap=__shelld_trap exit='__shelld_leaving=1 exit'
}

# Keeps our traps on EXIT and URG in place, and remembers the user's.
__shelld_trap() {
    case $#:${1-} in 0: | *:-[!-]*) trap "$@"; return ;; *:--) shift ;; esac
    case $#:${1-} in 1:* | *:[0-9] | *:[0-9][0-9]) set -- - "$@" ;; esac
    __shelld_action=${1-}
    shift
    for __shelld_signal; do
        case $__shelld_action:$__shelld_signal in
            -:0 | -:[Ee][Xx][Ii][Tt]) __shelld_set_exit_trap '' ;;
            *:0 | *:[Ee][Xx][Ii][Tt]) __shelld_set_exit_trap "$__shelld_action" ;;
            *:2 | *:[Ii][Nn][Tt]) __shelld_on_int=$__shelld_action && trap -- "$__shelld_action" INT ;;
            *:URG) ;;
            *) trap -- "$__shelld_action" "$__shelld_signal" || return ;;
        esac
    done
}

__shelld_set_exit_trap() {
    __shelld_on_exit=$1
    trap "__shelld_exiting \$? && :; $1" EXIT
}

# The shell exits on a failure under `set -e`, and on `return`, with no trap to stop it.
__shelld_exiting() {
    # A subshell has the same $$.
    case $(exec /bin/sh -c 'echo $PPID') in $$) ;; *) return "$1" ;; esac
    case $__shelld_running:$__shelld_leaving in
        1:) ;;
        # The command has lost the terminal by now, and the user's trap needs it.
        1:1) exec >|"$__shelld_tty" 2>&1; return "$1" ;;
        *) return "$1" ;;
    esac
    __shelld_status=$1 __shelld_running=
    __shelld_relax
    __shelld_revive
}

# A new shell takes this one's place, with its variables, options and traps. dash cannot list its functions.
__shelld_revive() {
    {
        command printf 'umask %s\n' "$(command umask)"
        set | command -p sed -E -e '/^(BASH[A-Z_]*|E?UID|PPID|SHELLOPTS|FUNCNAME|GROUPS|RANDOM|LINENO|OPTIND|_)=/d'
        readonly -p | command -p sed -E -e '/^readonly( -[a-z]+)? (BASH[A-Z_]*|E?UID|PPID|SHELLOPTS|TMOUT)(=|$)/d'
        trap
        set +o
    } >|"$__shelld_folder/revival" || return 0
    __shelld_start_again
}

__shelld_start_over() {
    __shelld_after_rc
    __shelld_start_again
}

__shelld_start_again() {
    __shelld_replace /usr/bin/env "__shelld_init=$__shelld_folder/init.sh" 'ENV=$__shelld_init' "$__shelld_shell" \
        -i -s "$__shelld_nonce" "$__shelld_run" '' "${ENV-}" "$__shelld_shell" <>"$__shelld_tty" >&0 2>&0
}

__shelld_replace() {
    exec "$@"
}

# SIGURG comes with each SIGINT that is meant to stop the line. The user's trap is back for the next command.
__shelld_abandon() {
    case $__shelld_running in 1) trap - INT && command kill -INT $$ ;; esac
}

HISTFILE=/dev/null
set --
unset ENV __shelld_init
case $__shelld_previous in ?*) export ENV="$__shelld_previous" ;; esac
__shelld_set_exit_trap ''
if [ -e "$__shelld_folder/revival" ]; then
    command . "$__shelld_folder/revival" 2>/dev/null
    command -p rm -f "$__shelld_folder/revival"
    __shelld_start_folder=$PWD
    # A trap that is running is not listed.
    __shelld_set_exit_trap "$__shelld_on_exit"
else
    __shelld_reset_aliases
    case $__shelld_rc in ?*)
        __shelld_before_rc
        #include load
    esac
fi
\__shelld_relax
\command unalias -a
case ${__shelld_is_loading-} in 1) __shelld_after_rc ;; esac
__shelld_return_to "$__shelld_start_folder"
command set +o emacs +o vi 2>/dev/null
trap '{ __shelld_abandon; } 2>/dev/null' URG

# The shell's own output is only prompts and job notices. Each command is given the terminal.
# Opening the channel only to read would wait for a writer, and so for ever if the keeper has died.
exec <>"$__shelld_lines" <"$__shelld_lines" >/dev/null 2>&1
__shelld_end
