# Loads the user's files for a one-shot command, without their banners, aliases, history or job control.
export -n HISTFILE=/dev/null 2>/dev/null
unset -v PROMPT_COMMAND
__shelld_before_rc
# An `exec` in any of the files would swallow the command.
__shelld_stand_in_for_exec
{
    #include load
} 7<&0 8>&1 9>&2 <"$__shelld_rc_input" >/dev/null 2>&1
\builtin shopt -u expand_aliases autocd cdable_vars cdspell 2>/dev/null || [[ 1 ]]
builtin trap - DEBUG
builtin set +m +H +o history
__shelld_after_rc || [[ 1 ]]
__shelld_takes_any_hook=1 __shelld_collect_hooks || [[ 1 ]]
__shelld_run_hooks || [[ 1 ]]
__shelld_check_start || [[ 1 ]]
builtin unset -v HISTFILE 2>/dev/null || [[ 1 ]]
# An interrupt sends SIGTERM, which an interactive shell would ignore.
builtin trap 'builtin exit 143' TERM
