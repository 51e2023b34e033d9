# Loads the files that __shelld_rc names: with `1` only .zshenv and .zshrc, and otherwise the profiles too.
# `||` keeps a `set -e` in them from acting before the shell is ready.
for __shelld_file in .zshenv .zprofile .zshrc .zlogin; do
    [[ $__shelld_rc != 1 || $__shelld_file == .zsh* ]] || builtin continue
    if [[ $__shelld_file == .zprofile ]]; then
        __shelld_earlier_path=$PATH
        for __shelld_profile in /etc/zprofile /etc/zsh/zprofile; do
            [[ -r $__shelld_profile ]] && builtin . "$__shelld_profile" || [[ -n 1 ]]
        done
        __shelld_keep_path "$__shelld_earlier_path" || [[ -n 1 ]]
        # A user who logs in with another shell has the PATH in that one's profile.
        if [[ $__shelld_rc == all && ! -e ${ZDOTDIR:-$HOME}/.zprofile ]] && __shelld_prepare_file ~/.profile; then
            builtin emulate sh -c '. ~/.profile' || [[ -n 1 ]]
        fi
    fi
    __shelld_prepare_file "${ZDOTDIR:-$HOME}/$__shelld_file" && builtin . "${ZDOTDIR:-$HOME}/$__shelld_file" || [[ -n 1 ]]
done
