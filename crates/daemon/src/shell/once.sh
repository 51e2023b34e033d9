# Loads the user's files for a one-shot command, without their banners, aliases or job control.
__shelld_builtin=command
unset ENV __shelld_init
case $__shelld_previous in ?*) export ENV="$__shelld_previous" ;; esac
__shelld_before_rc
# This is one statement, so that no alias in the files changes how the rest is read.
{
    # An `exec` in any of the files would swallow the command.
    __shelld_stand_in_for_exec
    alias exit=__shelld_exit_early
    {
        #include load
    } 7<&0 8>&1 9>&2 <"$__shelld_rc_input" >/dev/null 2>&1
    unset -f unalias command
    unalias -a
    set +m
    __shelld_after_rc || :
    __shelld_check_start || :
    # An interrupt sends SIGTERM, which an interactive shell would ignore.
    trap 'exit 143' TERM
}
