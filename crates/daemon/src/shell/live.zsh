# Makes an interactive zsh take its commands from the private channel. It is the .zshrc of a ZDOTDIR of our own.
# The daemon sets __shelld_nonce, _tty, _lines, _command_file, _folder, _rc and _previous (the user's ZDOTDIR) above.
# It puts the scripts for rc files and strict.zsh before this.

__shelld_run=0 __shelld_running=1 __shelld_status=0 __shelld_failure= __shelld_strict= __shelld_path=
__shelld_command= __shelld_execs= __shelld_last= __shelld_trace= __shelld_wrappers= __shelld_on_err= __shelld_also=
# exec.sh passes these.
(( $# == 5 )) && __shelld_run=$2 __shelld_rc=$3 __shelld_previous=$4 __shelld_shell=$5

__shelld_mark() {
    builtin printf '\033]7711;%s;%s\007' "$__shelld_nonce" "$1" >|"$__shelld_tty"
}

__shelld_load() {
    builtin emulate -L zsh
    builtin . "$__shelld_command_file"
    __shelld_running=1 __shelld_failure=
    __shelld_mark "S;$__shelld_run"
    [[ -z $__shelld_hooks ]] || __shelld_catch_up
    case $__shelld_strict:$__shelld_command in
        1:* | *'set '(|[-+][a-z]' ')-(|[a-zA-Z]|[a-zA-Z][a-zA-Z])e* | *err(|_)exit* | *ERR(|_)EXIT*) __shelld_wrap ;;
    esac
    if [[ -n $__shelld_execs ]] && builtin . "$__shelld_folder/exec.sh"; then
        __shelld_wrappers+=' exec'
        function exec { __shelld_exec "$@"; }
    fi
}

# A file that the hooks read may have changed since the last command.
__shelld_catch_up() {
    builtin local __shelld_judged_path=$PATH
    __shelld_run_hooks "$__shelld_hooks"
    [[ $PATH == "$__shelld_judged_path" ]] || __shelld_check_path "$__shelld_judged_path" ||
        __shelld_command=__shelld_refuse
}

# Returns the last command's status, so that $? carries over.
__shelld_begin() {
    __shelld_load
    if [[ -n $__shelld_strict ]]; then
        __shelld_strict=
        __shelld_watch_failures
        builtin setopt csh_junkie_history $__shelld_also
    fi
    builtin return "$__shelld_status"
}

__shelld_report() {
    builtin emulate -L zsh
    builtin setopt no_local_traps
    builtin local __shelld_has_run=$__shelld_running
    [[ -n $__shelld_running ]] && __shelld_status=${__shelld_failure:-$__shelld_last}
    [[ $1 == "$__shelld_run" ]] || __shelld_run=$1 __shelld_status=130
    __shelld_running= __shelld_command= __shelld_execs= __shelld_also=
    # SIGURG comes with each SIGINT that is meant to stop the line, whatever the user's trap on INT does.
    (( $+functions[TRAPURG] )) || TRAPURG() { { __shelld_interrupted; } 2>/dev/null; }

    builtin unfunction return precmd preexec periodic zshaddhistory ${=__shelld_wrappers}
    __shelld_wrappers=
    builtin typeset -g +x __shelld_last __shelld_trace __shelld_strict __shelld_failure
    [[ -z $PS1$PS2$HISTFILE$TMOUT$precmd_functions$preexec_functions$periodic_functions$zshaddhistory_functions ]] ||
        __shelld_reset
    # The hooks run before the PATH is reported, and not again for an end mark that is repeated.
    [[ -z $__shelld_hooks || -z $__shelld_has_run ]] || __shelld_run_hooks "$__shelld_hooks"

    if [[ $PATH != "$__shelld_path" ]]; then
        __shelld_path=$PATH
        [[ $PATH == *[^[:ascii:]]* ]] && __shelld_last=${PATH[1,2000]} || __shelld_last=${PATH[1,7000]}
        __shelld_mark "P;$__shelld_run;${__shelld_last//[[:cntrl:]]/?}"
    fi
    __shelld_last=$PWD
    [[ $PWD == *[[:cntrl:]]* || $#PWD -gt 2000 ]] && __shelld_last=
    __shelld_mark "E;$__shelld_run;$__shelld_status;$__shelld_last"
}

# Whatever the command or an rc file has set up, prompts stay empty and history unwritten.
__shelld_reset() {
    __shelld_collect_hooks
    builtin typeset -g +r HISTFILE TMOUT {precmd,preexec,periodic,zshaddhistory}_functions
    builtin unset HISTFILE TMOUT {precmd,preexec,periodic,zshaddhistory}_functions
    # These two cannot be made writable. A prompt goes nowhere, and runs nothing with PROMPT_SUBST off.
    [[ ${(t)PS1} == *readonly* ]] || builtin typeset -g +x PS1=
    [[ ${(t)PS2} == *readonly* ]] || builtin typeset -g +x PS2=
}

# May be repeated. With the number of a run that never began, says that it was interrupted.
__shelld_end() {
    __shelld_last=$? __shelld_trace=
    # This disables a function that stands in for `builtin`, without running any command.
    [[ -z ${functions[builtin]-} ]] || dis_functions[builtin]=
    [[ -o xtrace ]] && __shelld_trace='builtin set -x;'
    [[ -o err_exit || -o csh_junkie_history ]] && __shelld_strict=1
    # Without NOTIFY, zsh tells of a suspended job again before each command.
    builtin setopt no_err_exit no_csh_junkie_history no_aliases no_bang_hist no_zle notify no_prompt_sp no_prompt_cr \
        no_prompt_subst no_correct no_correct_all ${__shelld_also:+no_err_return}
    # `&&` keeps what fails in there from firing a trap on ZERR.
    __shelld_report "${1-$__shelld_run}" && [[ -n 1 ]]
}

__shelld_interrupted() {
    [[ -n $__shelld_running ]] || builtin return 0
    __shelld_failure=130
    __shelld_abandon
}

# ERR_EXIT may be on all the same, as after a sourced file has set it, and zsh would then exit.
__shelld_relax() {
    [[ -o err_exit ]] && builtin setopt no_err_exit csh_junkie_history
    builtin return 0
}

# Abandons the whole line, and the shell lives on. Only an interrupt reaches beyond an `eval` or a sourced file.
__shelld_abandon() {
    __shelld_relax
    () {
        builtin setopt local_options local_traps
        TRAPINT() { builtin return 130; }
        builtin kill -INT $$
    }
}

__shelld_replace() {
    builtin exec "$@"
}

__shelld_start_over() {
    __shelld_after_rc
    __shelld_replace /usr/bin/env "ZDOTDIR=$__shelld_folder" "$__shelld_shell" +Z -i -s \
        "$__shelld_nonce" "$__shelld_run" '' "${ZDOTDIR-}" "$__shelld_shell" <>"$__shelld_tty" >&0 2>&0
}

__shelld_stop_command() {
    __shelld_refuse || __shelld_failure=126
    (( ZSH_SUBSHELL )) && builtin exit 126
    __shelld_abandon
}

builtin unset HISTFILE ZDOTDIR skip_global_compinit
builtin set --
[[ -n $__shelld_previous ]] && export ZDOTDIR=$__shelld_previous
TRAPINT() { { (( ZSH_SUBSHELL )) || __shelld_relax; builtin return 130; } 2>/dev/null; }
TRAPZERR() { { __shelld_failed $?; } 8>&2 2>/dev/null; }

# This is one statement, so that no alias in these files changes how the rest is read.
{
    if [[ -n $__shelld_rc ]]; then
        __shelld_before_rc
        #include load
    fi
    [[ -z ${functions[builtin]-} ]] || dis_functions[builtin]=
    builtin setopt no_aliases no_auto_cd no_cdable_vars no_local_options no_check_jobs rm_star_silent
    builtin setopt interactive_comments
    if [[ -n $__shelld_rc ]]; then
        __shelld_after_rc || [[ -n 1 ]]
        __shelld_takes_any_hook=1 __shelld_collect_hooks || [[ -n 1 ]]
        __shelld_run_hooks "$__shelld_folder_hooks"
    fi
    __shelld_return_to "$__shelld_start_folder" || [[ -n 1 ]]
    builtin unfunction exec 2>/dev/null || [[ -n 1 ]]
    # Opening the channel only to read would wait for a writer, and so for ever if the keeper has died.
    exec <>"$__shelld_lines"
    # The shell's own output is only prompts. Each command is given the terminal.
    exec <"$__shelld_lines" >/dev/null 2>&1
    __shelld_end
}
