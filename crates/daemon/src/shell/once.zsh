# Loads the user's files for a one-shot command, without their banners, aliases, history or job control.
builtin unset HISTFILE ZDOTDIR skip_global_compinit
[[ -n $__shelld_previous ]] && export ZDOTDIR=$__shelld_previous
__shelld_before_rc
# An `exec` in any of the files would swallow the command.
__shelld_stand_in_for_exec
# This is one statement, so that no alias in the files changes how the rest is read.
{
    {
        #include load
    } 7<&0 8>&1 9>&2 <"$__shelld_rc_input" >/dev/null 2>&1
    builtin setopt no_aliases no_auto_cd no_cdable_vars no_monitor no_bang_hist interactive_comments
    __shelld_after_rc || [[ -n 1 ]]
    __shelld_takes_any_hook=1 __shelld_collect_hooks || [[ -n 1 ]]
    __shelld_run_hooks "$__shelld_folder_hooks $__shelld_hooks"
    __shelld_check_start || [[ -n 1 ]]
    builtin typeset -g +r HISTFILE
    builtin unset HISTFILE
    # An interrupt sends SIGTERM, which an interactive shell would ignore.
    builtin trap 'builtin exit 143' TERM
}
