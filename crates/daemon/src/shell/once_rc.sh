# What every one-shot that loads the user's files has. The daemon sets __shelld_command, and __shelld_again, the
# arguments that run it without them. While the files load, the command's three streams are descriptors 7, 8 and 9.

# On pipes the files must not use up the command's input, nor find an end of input, which may mean yes. A read of a
# new terminal's master waits for ever.
if [ -t 0 ]; then
    __shelld_rc_input=$__shelld_tty
elif [ -r /dev/ptmx ]; then
    __shelld_rc_input=/dev/ptmx
else
    __shelld_rc_input=/dev/null
fi

# A command's output is its own, unless it runs with less than was asked for.
__shelld_tell() {
    case $1 in stopped) "$__shelld_builtin" printf 'shelld: rc files: %s\n' "$2" >&9 ;; esac
}

__shelld_start_over() {
    __shelld_after_rc
    __shelld_check_start 2>&9
    eval "__shelld_replace \"\$__shelld_shell\" $__shelld_again <&7 >&8 2>&9 7<&- 8>&- 9>&-"
}

__shelld_replace() {
    case $__shelld_builtin in builtin) builtin exec "$@" ;; *) exec "$@" ;; esac
}

# Tells the daemon that loading is over, and ends the shell unless the command will run as it was judged.
__shelld_check_start() {
    "$__shelld_builtin" : >|"$__shelld_folder/loading"
    if ! __shelld_return_to "$__shelld_start_folder"; then
        "$__shelld_builtin" printf 'shelld: cannot return to %s after the rc files\n' "$__shelld_start_folder" >&2
        "$__shelld_builtin" exit 126
    fi
    __shelld_check_path "$__shelld_client_path" || __shelld_stop_command
}

__shelld_stop_command() {
    __shelld_refuse || "$__shelld_builtin" exit 126
}

