# Functions that stand in, while the start-up files load, for what would take the shell away from its caller.
#
# Another shell or a multiplexer is skipped, and loading goes on. A question gets no answer, since even an empty one may
# mean yes. Loading ends there, as it does at `exit`. The shell's own script defines __shelld_start_over for that, which
# starts the shell again without the files, and __shelld_tell, which tells the caller.

# These find, in a file, a command that gives `exec` a program, and one that starts a shell or a multiplexer.
__shelld_exec_pattern='^([^#]*[;&|({[:space:]])?exec[[:space:]]+[^0-9<>&{[:space:]]'
__shelld_program_pattern='(^|[;&|{)]|then|else)[[:space:]]*'
__shelld_program_pattern=$__shelld_program_pattern'((bash|zsh|fish|nu|xonsh|elvish|pwsh)( +-+[a-z]+)* *($|[;&|#])|'
__shelld_program_pattern=$__shelld_program_pattern'(tmux|screen|zellij|byobu)($|[ ;&|]))'

__shelld_add_stand_ins() {
    __shelld_stand_ins=
    __shelld_stand_in read __shelld_read
    # In sh no function can stand in for a special builtin.
    case $__shelld_builtin in builtin) __shelld_stand_in exit __shelld_exit_early ;; esac
}

__shelld_stand_in() {
    __shelld_stand_ins="$__shelld_stand_ins $1"
    case $__shelld_builtin in
        builtin) builtin eval "function $1 { $2 \"\$@\"; }" ;;
        *) eval "$1() { $2 \"\$@\"; }" ;;
    esac
}

# A file may ask whether the program is installed, and a function would make it seem so.
__shelld_stand_in_for_program() {
    case $__shelld_found in *"$1"*)
        case $(command -v "$1") in /*) __shelld_stand_in "$1" "__shelld_program $1" ;; esac
    esac
}

__shelld_stand_in_for_exec() {
    case $__shelld_builtin in
        builtin) __shelld_stand_in exec __shelld_exec_early ;;
        *) command alias exec=__shelld_exec_early ;;
    esac
}

# Says whether the file can be loaded, and adds the stand-ins that its text calls for. They are not always there,
# because the redirections of a function do not last, and `which` gives no path for one.
__shelld_prepare_file() {
    "$__shelld_builtin" test -r "$1" || return 1
    __shelld_found=$(command -p grep -Eo "$__shelld_program_pattern" "$1" 2>/dev/null)
    command -p grep -Eq "$__shelld_exec_pattern" "$1" 2>/dev/null && __shelld_stand_in_for_exec
    __shelld_for_each 'bash zsh fish nu xonsh elvish pwsh tmux screen zellij byobu' __shelld_stand_in_for_program
}

__shelld_remove_stand_ins() {
    __shelld_for_each "$__shelld_stand_ins" __shelld_remove_stand_in
    __shelld_stand_ins=
}

# The user's own function of that name stays. sh cannot show whose it is.
__shelld_remove_stand_in() {
    case $__shelld_builtin:$("$__shelld_builtin" typeset -f "$1" 2>/dev/null) in
        command:* | *__shelld_*) "$__shelld_builtin" unset -f "$1" ;;
    esac
}

# Whether standard input is still what the files were given, and no file or pipe of their own.
__shelld_has_callers_input() {
    "$__shelld_builtin" test -t 0 || "$__shelld_builtin" test /dev/fd/0 -ef "${__shelld_rc_input-}"
}

__shelld_is_loading_shell() {
    case ${__shelld_is_loading-}:${BASH_SUBSHELL-${ZSH_SUBSHELL-unknown}} in
        1:0) ;;
        # A subshell has the same $$.
        1:unknown) "$__shelld_builtin" test "$(__shelld_replace /bin/sh -c 'echo $PPID')" = $$ ;;
        *) return 1 ;;
    esac
}

__shelld_program() {
    if __shelld_has_callers_input && __shelld_takes_terminal "$@"; then
        __shelld_tell skipped "\`$*\` was skipped"
    else
        command "$@"
    fi
}

__shelld_takes_terminal() {
    case " $* " in
        ' tmux '*' -d '* | ' tmux '*' -d'[!\ ]* | ' tmux '*' -Ad'*) case $* in *attach*) ;; *) return 1 ;; esac ;;
        ' tmux ' | ' tmux -'[2u]' ' | ' tmux'*' attach'* | ' tmux'*' new'[\ -]* | ' tmux a '* | ' tmux at '*) ;;
        ' screen -'[lwvX]* | ' screen -dm'* | ' screen -d -m'*) return 1 ;;
        ' screen '* | ' byobu '* | ' zellij ' | ' zellij attach '*) ;;
        *)
            shift
            for __shelld_word; do
                case $__shelld_word in -l | -i | -il | -li | --login | --interactive) ;; *) return 1 ;; esac
            done
            ;;
    esac
}

__shelld_exec_early() {
    case $# in 0) return 0 ;; esac
    __shelld_is_loading_shell || __shelld_replace "$@"
    __shelld_tell skipped "\`exec $*\` was skipped"
}

__shelld_exit_early() {
    __shelld_stop_loading 'one of them ends the shell'
    "$__shelld_builtin" exit "$@"
}

__shelld_read() {
    if __shelld_is_question "$@"; then
        # zsh's `read -q`, which compinit uses, has a plain no.
        case ${ZSH_VERSION:+zsh}" $* " in zsh*' -q'* | zsh*' -'[a-z]q*)
            __shelld_tell skipped 'a question was declined'
            return 1
        esac
        __shelld_stop_loading 'one of them asks a question'
    fi
    "$__shelld_builtin" read "$@"
}

__shelld_is_question() {
    case ${ZSH_VERSION:+zsh}" $* " in
        # These read another descriptor, or only look whether a key has been typed.
        *' -u'* | *' -'[a-z]u* | zsh*' -'[pz]' '* | *' -t 0 '* | *' -t0 '* | zsh*' -t -'*) return 1 ;;
        # A fraction of a second is the wait for a terminal's answer to a query.
        *' -t 0.'* | *' -t0.'* | *' -t .'*) return 1 ;;
        # Such an answer ends in a letter of its own.
        *' -d'* | *' -'[a-z]d* | *' -'[a-z][a-z]d*) return 1 ;;
        # These read the terminal whatever standard input is.
        zsh*' -'[kq]* | zsh*' -'[a-z][kq]*) ;;
        *) __shelld_has_callers_input ;;
    esac
}

# Returns only in a subshell.
__shelld_stop_loading() {
    __shelld_is_loading_shell || return 0
    set +eu
    __shelld_tell stopped "loading stopped where $1, so only the variables exported before that are set"
    __shelld_start_over
}

