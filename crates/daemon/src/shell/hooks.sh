# Prompt hooks that make the environment follow the folder, as direnv's does, and the PATH that they leave.
# The daemon sets __shelld_workspace.

__shelld_hooks=

# Whether to keep the hook $1, whose code is $2. A theme is slow, and nobody sees a prompt.
# The policy has judged no hook that a command sets, so only a known tool's function is kept then.
__shelld_is_environment_hook() {
    case $1 in *[!A-Za-z0-9_:.-]*) ;; *)
        case $1 in
            *direnv* | *_mise* | *_rtx* | *asdf* | *pyenv* | *rbenv* | *nodenv* | *goenv* | *jenv* | *fnm* | *nvm* | \
                *conda* | *mamba* | *autoenv* | *shadowenv* | *hermit* | *chruby* | *sdkman* | *vfox*) return 0 ;;
        esac
    esac
    case ${__shelld_takes_any_hook-} in '') return 1 ;; esac
    case $1 in *starship* | *p9k* | *powerline* | _omp* | *__bp_* | *__vsc_* | *iterm2* | *_zsh_autosuggest*) return 1 ;; esac
    case $2 in
        *PS1* | *PROMPT=*) return 1 ;;
        *export\ * | *eval\ * | *source\ * | *[\ \;\	].\ * | .\ * | *PATH=* | *activate*) return 0 ;;
    esac
    return 1
}

# The command was judged with the PATH in $1. Fails if it now finds a program of the workspace in place of that one's.
__shelld_check_path() {
    __shelld_entries=${PATH-}: __shelld_unjudged=
    while "$__shelld_builtin" test -n "$__shelld_entries" && "$__shelld_builtin" test -z "$__shelld_unjudged"; do
        __shelld_entry=${__shelld_entries%%:*} __shelld_entries=${__shelld_entries#*:}
        case :$1: in *:"$__shelld_entry":*) continue ;; esac
        case $__shelld_entry/ in "$__shelld_workspace"/* | [!/]* | /)
            __shelld_unjudged=$(__shelld_list_words | __shelld_find_unjudged "${__shelld_entry:-.}" "$1")
        esac
    done
    "$__shelld_builtin" test -z "$__shelld_unjudged"
}

__shelld_list_words() {
    "$__shelld_builtin" printf '%s\n' "$__shelld_command" | command -p tr -d "\"'\\\\" |
        command -p tr -cs 'A-Za-z0-9_.+-' '\n'
}

# Prints the first word that is now a program in the folder $1, and is another with the PATH in $2. Runs in a subshell.
__shelld_find_unjudged() {
    while "$__shelld_builtin" read -r __shelld_word; do
        "$__shelld_builtin" test -f "$1/$__shelld_word" || continue
        # A virtual environment's Python is judged as any other is.
        case $__shelld_word in python* | pip | pip3 | pytest) "$__shelld_builtin" test -f "$1/../pyvenv.cfg" && continue ;; esac
        "$__shelld_builtin" test "$(command -v -- "$__shelld_word")" -ef "$1/$__shelld_word" || continue
        case $(PATH=$2 && command -v -- "$__shelld_word") in
            */*) "$__shelld_builtin" printf %s "$1/$__shelld_word" && break ;;
        esac
    done
}

__shelld_refuse() {
    "$__shelld_builtin" printf 'shelld: stopped, because PATH has changed since the command was judged, and now finds %s. %s\n' \
        "$__shelld_unjudged" 'Run it again in a session, or give the path of the program.' >&2
    return 126
}

