"""The calls whose time is measured."""

import json
from functools import partial

from harness import Daemon, Work

JUDGED_COMMAND = "git log --oneline | grep -v wip | head -20"


def live_run(daemon: Daemon) -> Work:
    return partial(daemon.client.run, "true", daemon.client.create_shell())


def one_shot(daemon: Daemon) -> Work:
    return partial(daemon.client.run, "true")


def approval_check(daemon: Daemon) -> Work:
    return partial(daemon.client.call, "approval.check", action={"kind": "command", "command": JUDGED_COMMAND})


def hook(daemon: Daemon) -> Work:
    event = {
        "hook_event_name": "PreToolUse",
        "cwd": str(daemon.workspace),
        "tool_name": "Bash",
        "tool_input": {"command": JUDGED_COMMAND},
    }
    return partial(daemon.run_program, "shellctl", "hook", "claude-code", "--enforce", stdin=json.dumps(event).encode())
