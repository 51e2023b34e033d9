# The editor that git gets when nobody has chosen one. It accepts a prepared message, and refuses to pass anything else
# as edited. The daemon joins these lines into one, and leaves out the comments.
case ${1##*/} in
    *_EDITMSG | MERGE_MSG | SQUASH_MSG) exit 0 ;;
    git-rebase-todo) ;;
    *)
        echo "shelld: no editor is open, so $1 was not edited. Use a command that needs none, or set GIT_EDITOR." >&2;
        # `git config` takes no notice of an editor that fails, only of one that was interrupted.
        case ${1##*/} in *config*) exit 130 ;; *) exit 1 ;; esac ;;
esac;
# Our variable hides the editors that git would have tried next.
editor=$(git config sequence.editor) ||
    case $GIT_EDITOR in : | *SHELLD_EDITOR*) ;; *) editor=$GIT_EDITOR ;; esac;
[ -z "$editor" ] || exec sh -c "$editor \"\$@\"" "$editor" "$@";
echo "The plan:" >&2;
grep '^[a-z]' "$1" >&2;
# With --autosquash the commits themselves say what is to be done. The file `done` shows a rebase that is under way.
[ ! -e "${1%/*}/done" ] && [ "$(git config --bool rebase.autoSquash)" != true ] &&
    grep -Eq '^(fixup|squash|f|s) ' "$1" && exit 0;
echo "shelld: nobody has edited this plan, so nothing was done. Run the command again after
    GIT_SEQUENCE_EDITOR=\"sed -i.bak '2s/^pick/fixup/'\" or the like to change it,
    GIT_SEQUENCE_EDITOR=: to accept it, or GIT_SEQUENCE_EDITOR=vi to type." >&2;
exit 1
