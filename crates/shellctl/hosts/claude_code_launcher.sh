# Claude Code starts its hooks and MCP servers through this file too. Those run as they are.
case $1 in
*' && pwd -P >| '*) ;;
*)
    case $AI_AGENT:${CLAUDE_PROJECT_DIR:+project} in
    *_agent:*) ;;
    *_harness:* | *:project)
        # shelld's own go on working after shellctl has moved.
        [ -n "$program" ] && [ "$program" != "$installed" ] && case $1 in
        "$installed "*) exec /bin/sh -c "\"\$0\" ${1#"$installed "}" "$program" ;;
        esac
        exec /bin/sh -c "$1"
        ;;
    esac
    ;;
esac
