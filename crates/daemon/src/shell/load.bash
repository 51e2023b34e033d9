# Loads the files that __shelld_rc names: `login` for the profiles, `1` for .bashrc, and `all` for both.
# `||` keeps a `set -e` in them from acting before the shell is ready.
if [[ $__shelld_rc == all || $__shelld_rc == login ]]; then
    [[ -r /etc/profile ]] && . /etc/profile || [[ 1 ]]
    __shelld_keep_path "$__shelld_client_path" || [[ 1 ]]
    if __shelld_find_profile; then
        __shelld_prepare_file ~/.bashrc && set -T && builtin trap -- "$__shelld_watch_for_bashrc" DEBUG
        . "$__shelld_file" || [[ 1 ]]
        [[ $__shelld_has_bashrc ]] || { builtin set +T; builtin trap - DEBUG; }
    fi
fi
if [[ $__shelld_rc != login && ! $__shelld_has_bashrc ]] && __shelld_prepare_file ~/.bashrc; then
    . ~/.bashrc || [[ 1 ]]
fi
