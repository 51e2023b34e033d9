# What bash, zsh and sh do before and after they load the user's start-up files, live or for a one-shot.
#
# The daemon sets __shelld_start_folder, and __shelld_kept, the names of the variables that the files must not change.
# The shell's own script sets __shelld_builtin, the word before a builtin that keeps a function from running instead.
# It loads the files itself, because inside a function their `declare` would make local variables.

__shelld_before_rc() {
    __shelld_client_path=${PATH-} __shelld_is_loading=1
    __shelld_for_each "$__shelld_kept" __shelld_save
    # These keep oh-my-zsh and oh-my-bash from offering an update, and ssh-add from asking for a passphrase.
    __shelld_for_each 'DISABLE_AUTO_UPDATE SSH_ASKPASS SSH_ASKPASS_REQUIRE' __shelld_save
    export DISABLE_AUTO_UPDATE=true SSH_ASKPASS=false SSH_ASKPASS_REQUIRE=force
    __shelld_add_stand_ins
}

__shelld_after_rc() {
    __shelld_is_loading=
    __shelld_remove_stand_ins
    case ${DISABLE_AUTO_UPDATE-} in true) __shelld_restore DISABLE_AUTO_UPDATE ;; esac
    case ${SSH_ASKPASS-} in false) __shelld_restore SSH_ASKPASS ;; esac
    case ${SSH_ASKPASS_REQUIRE-} in force) __shelld_restore SSH_ASKPASS_REQUIRE ;; esac
    case $__shelld_rc in all | login) __shelld_merge_path ;; esac
    __shelld_for_each "$__shelld_kept" __shelld_restore
    __shelld_return_to "$__shelld_start_folder"
}

# Calls the function $2 with each word of $1. The shells split words in different ways, but `eval` is the same in all.
__shelld_for_each() {
    "$__shelld_builtin" eval "for __shelld_name in $1; do $2 \"\$__shelld_name\"; done"
}

__shelld_save() {
    eval "__shelld_had_$1=\${$1+1} __shelld_was_$1=\${$1-}"
}

# The `eval` also keeps a read-only variable from being a fatal error.
__shelld_restore() {
    "$__shelld_builtin" eval "case \${__shelld_had_$1-} in
        1) $__shelld_builtin export $1=\"\$__shelld_was_$1\" ;;
        *) $__shelld_builtin unset $1 ;;
    esac" 2>/dev/null
}

__shelld_return_to() {
    "$__shelld_builtin" test . -ef "$1" || "$__shelld_builtin" cd -- "$1" >/dev/null 2>&1
    "$__shelld_builtin" test . -ef "$1"
}

# The system's profile may set PATH anew. What it adds goes behind what was there before, which is $1.
__shelld_keep_path() {
    __shelld_set_path "$1:${PATH-}"
}

# What the client has put ahead of the system's folders, such as a virtual environment, stays first. Then comes the
# PATH that the files have made, and last whatever they have dropped.
__shelld_merge_path() {
    __shelld_first=:$__shelld_client_path:
    for __shelld_entry in /usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin; do
        __shelld_first=${__shelld_first%%:"$__shelld_entry":*}:
    done
    __shelld_set_path "$__shelld_first${PATH-}:$__shelld_client_path"
}

# Leaves out empty and repeated entries.
__shelld_set_path() {
    __shelld_entries=$1: __shelld_merged=
    while "$__shelld_builtin" test -n "$__shelld_entries"; do
        __shelld_entry=${__shelld_entries%%:*} __shelld_entries=${__shelld_entries#*:}
        case :$__shelld_merged: in
            *:"$__shelld_entry":*) ;;
            *) __shelld_merged=$__shelld_merged${__shelld_entry:+${__shelld_merged:+:}$__shelld_entry} ;;
        esac
    done
    "$__shelld_builtin" eval "$__shelld_builtin"' export PATH="$__shelld_merged"' 2>/dev/null
}

