# Makes an interactive POSIX shell, such as dash, take its commands from the private channel. It is named by ENV.
# The daemon sets __shelld_nonce, _tty, _lines, _command_file, _rc and _previous (the user's ENV) above.

__shelld_run=0 __shelld_running=1 __shelld_status=0 __shelld_errexit= __shelld_allexport= __shelld_path=

__shelld_mark() {
    command printf '\033]7711;%s;%s\007' "$__shelld_nonce" "$1" >"$__shelld_tty"
}

# Returns the last command's status, so that $? carries over.
__shelld_begin() {
    . "$__shelld_command_file"
    __shelld_running=1
    __shelld_mark "S;$__shelld_run"
    set -- "$__shelld_errexit$__shelld_allexport"
    __shelld_errexit= __shelld_allexport=
    case $1 in ?*) set "-$1" ;; esac
    return "$__shelld_status"
}

# May be repeated. With the number of a run that never began, says that it was interrupted.
__shelld_end() {
    set -- "${1-$__shelld_run}" "$?" "$-"
    set +ea
    case $3 in *e*) __shelld_errexit=e ;; esac
    case $3 in *a*) __shelld_allexport=a ;; esac
    case $__shelld_running in 1) __shelld_status=$2 ;; esac
    case $1 in "$__shelld_run") ;; *) __shelld_run=$1 __shelld_status=130 ;; esac
    __shelld_running= __shelld_command=

    # Whatever the command or an rc file has set up, prompts stay empty, aliases off and history unwritten.
    unalias -a
    unset PS1 PS2 TMOUT
    PS1= PS2= HISTFILE=/dev/null

    case ${PATH-} in
        "$__shelld_path" | *[[:cntrl:]]*) ;;
        *) __shelld_path=${PATH-} && __shelld_mark "P;$__shelld_run;$(command printf %.7000s "$__shelld_path")" ;;
    esac
    case ${PWD-} in
        *[[:cntrl:]]*) __shelld_mark "E;$__shelld_run;$__shelld_status;" ;;
        *) __shelld_mark "E;$__shelld_run;$__shelld_status;${PWD-}" ;;
    esac
}

HISTFILE=/dev/null
set --
unset ENV __shelld_init
case $__shelld_previous in ?*) export ENV="$__shelld_previous" ;; esac
case $__shelld_rc in ?*) [ -r "${ENV-}" ] && . "$ENV" ;; esac
\unalias -a
command set +o emacs +o vi 2>/dev/null
trap 'trap - INT; kill -INT $$' URG

# The shell's own output is only prompts and job notices. Each command is given the terminal.
exec <"$__shelld_lines" >/dev/null 2>&1
__shelld_end
