# zsh's part of keeping the hooks of the user's files.

__shelld_builtin=builtin __shelld_folder_hooks=

# Takes the prompt hooks that are worth keeping. Those for a change of folder all stay, behind one that silences them.
__shelld_collect_hooks() {
    builtin emulate -L zsh
    builtin local hook
    for hook in precmd $precmd_functions; do
        (( $+functions[$hook] )) && __shelld_is_environment_hook $hook " $functions[$hook]" || builtin continue
        [[ $hook == precmd ]] && hook=__shelld_precmd && functions[$hook]=$functions[precmd]
        [[ "$__shelld_hooks " == *" $hook "* ]] || __shelld_hooks+=" $hook"
    done
    for hook in chpwd ${chpwd_functions:#__shelld_*}; do
        (( $+functions[$hook] )) || builtin continue
        [[ $hook == chpwd ]] && hook=__shelld_chpwd && functions[$hook]=$functions[chpwd] && builtin unfunction chpwd
        [[ "$__shelld_folder_hooks " == *" $hook "* ]] || __shelld_folder_hooks+=" $hook"
    done
    [[ -z $__shelld_folder_hooks ]] || builtin eval 'chpwd_functions=(__shelld_changed_folder)'
    builtin typeset -g +x -m '__shelld_*'
}

# Runs the hooks that $1 names. Their traps are local, because direnv's removes the one on INT.
__shelld_run_hooks() {
    builtin emulate -L zsh
    builtin setopt local_traps no_err_exit no_err_return unset
    builtin local __shelld_hook __shelld_here=$PWD __shelld_is_in_hook=1
    for __shelld_hook in ${=1}; do
        builtin eval $__shelld_hook || [[ -n 1 ]]
    done
    __shelld_return_to $__shelld_here || [[ -n 1 ]]
} </dev/null >/dev/null 2>&1

# This runs in the middle of a command, whose rest was judged with the PATH from before.
__shelld_changed_folder() {
    [[ -z ${__shelld_is_in_hook-} ]] || builtin return 0
    builtin local __shelld_judged_path=$PATH __shelld_entries __shelld_entry
    __shelld_run_hooks "$__shelld_folder_hooks"
    [[ $PATH == "$__shelld_judged_path" ]] || __shelld_check_path "$__shelld_judged_path" || __shelld_stop_command
}

