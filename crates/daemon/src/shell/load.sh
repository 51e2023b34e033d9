# Loads the files that __shelld_rc names: with `1` only the one in ENV, and otherwise the profiles too.
# `||` keeps a `set -e` in them from acting before the shell is ready.
case $__shelld_rc in all | login)
    [ -r /etc/profile ] && command . /etc/profile || :
    __shelld_keep_path "$__shelld_client_path" || :
    __shelld_prepare_file ~/.profile && command . ~/.profile || :
esac
__shelld_prepare_file "${ENV-}" && command . "$ENV" || :
