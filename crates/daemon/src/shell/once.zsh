# Loads the user's rc files for a one-shot command, without their banners, aliases, history or job control.
builtin unset HISTFILE ZDOTDIR
[[ -n $__shelld_previous ]] && export ZDOTDIR=$__shelld_previous
[[ -r ${ZDOTDIR:-$HOME}/.zshenv ]] && . "${ZDOTDIR:-$HOME}/.zshenv" >/dev/null 2>&1
[[ -r ${ZDOTDIR:-$HOME}/.zshrc ]] && . "${ZDOTDIR:-$HOME}/.zshrc" >/dev/null 2>&1
\builtin setopt no_aliases no_auto_cd no_cdable_vars no_monitor no_bang_hist interactive_comments
builtin unset HISTFILE
