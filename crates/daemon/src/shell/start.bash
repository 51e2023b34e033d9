
# Loads the user's files into a live bash, or the state of the one before it, and turns to the private channel.

__shelld_start_over() {
    __shelld_after_rc
    __shelld_replace "$__shelld_shell" --rcfile "$__shelld_folder/init.bash" --noediting -i -s \
        "$__shelld_nonce" "$__shelld_run" '' '' "$__shelld_shell" <>"$__shelld_tty" >&0 2>&0
}

export -n HISTFILE=/dev/null 2>/dev/null
set +o history --
trap - EXIT
if [[ -e $__shelld_folder/revival ]]; then
    . "$__shelld_folder/revival" 2>/dev/null
    builtin command -p rm -f "$__shelld_folder/revival"
    __shelld_start_folder=$PWD
    builtin declare -ft trap __shelld_trap __shelld_set_trap
elif [[ $__shelld_rc ]]; then
    unset -v PROMPT_COMMAND
    __shelld_before_rc
    #include load
    __shelld_takes_any_hook=1
fi
__shelld_last=1
\__shelld_unlock 2>/dev/null
\builtin shopt -u expand_aliases autocd cdable_vars cdspell 2>/dev/null || [[ 1 ]]
builtin shopt -s interactive_comments
builtin trap - DEBUG
__shelld_return_to "$__shelld_start_folder" || [[ 1 ]]
[[ $- == *E* && $__shelld_on_err ]] && __shelld_errtrace=1
__shelld_watch_failures
builtin trap -- "$__shelld_on_urg" URG
builtin trap '__shelld_leaving=1; builtin exit 129' HUP

__shelld_open_terminal
__shelld_reopen
__shelld_end
