# bash's part of loading the user's files and keeping their hooks. Uses nothing newer than bash 3.2.

__shelld_builtin=builtin __shelld_has_bashrc=

__shelld_find_profile() {
    for __shelld_file in ~/.bash_profile ~/.bash_login ~/.profile; do
        __shelld_prepare_file "$__shelld_file" && return
    done
}

# Many a profile loads .bashrc, which must not be loaded twice. This trap sees its first command.
__shelld_watch_for_bashrc='[[ ! ${BASH_SOURCE-} -ef ~/.bashrc ]] || { __shelld_has_bashrc=1; set +T; builtin trap - DEBUG; }'

# Takes the hooks from PROMPT_COMMAND, and from where starship and bash-preexec move them.
__shelld_collect_hooks() {
    builtin local text piece statement
    for text in ${PROMPT_COMMAND+"${PROMPT_COMMAND[@]}"} ${precmd_functions+"${precmd_functions[@]}"} \
        "${STARSHIP_PROMPT_COMMAND-}" "${_PRESERVED_PROMPT_COMMAND-}"; do
        text+=';' statement=
        while [[ $text ]]; do
            piece=${text%%[;$'\n']*}
            statement+=$piece
            if __shelld_is_whole "$statement"; then
                __shelld_consider_hook "$statement"
                statement=
            else
                statement+=${text:${#piece}:1}
            fi
            text=${text:${#piece}+1}
        done
    done
}

__shelld_is_whole() {
    [[ $1 != *[!A-Za-z0-9_\ ]* && $1 != *[!\ ]\ *[!\ ]* ]] || "$BASH" -n -c -- "$1" 2>/dev/null
}

__shelld_consider_hook() {
    builtin local hook="${1#"${1%%[! ]*}"}" code
    hook=${hook%"${hook##*[! ]}"}
    [[ $hook && $'\n'$__shelld_hooks != *$'\n'"$hook"$'\n'* ]] || return 0
    code=$(builtin declare -f -- "${hook%% *}") || [[ ${__shelld_takes_any_hook-} ]] || return 0
    __shelld_is_environment_hook "$hook" "$hook $code" && __shelld_hooks+=$hook$'\n'
    return 0
}

# Call it before `||`, so that a failure neither fires a trap nor counts under `set -e`.
__shelld_run_hooks() {
    builtin local __shelld_here="${PWD-.}" __shelld_flags="$-" __shelld_on_int="${__shelld_on_int--}"
    builtin set +u
    builtin eval -- "$__shelld_hooks"
    [[ $__shelld_flags == *u* ]] && builtin set -u
    __shelld_return_to "$__shelld_here"
} </dev/null >/dev/null 2>&1

