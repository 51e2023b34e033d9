# Loads the user's rc file for a one-shot command, without its banners, aliases, history or job control.
HISTFILE=/dev/null
[[ -r ~/.bashrc ]] && . ~/.bashrc >/dev/null 2>&1
\builtin shopt -u expand_aliases autocd cdable_vars cdspell 2>/dev/null
builtin trap - DEBUG
builtin set +m +H +o history
HISTFILE=/dev/null
