"""A routed command of each host, beside that host's own `bash -c` of the same script."""

import json
import shlex
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from confinement import Side, can_confine, make_repository
from harness import Builds, Work, interleave, print_ratio

ROUNDS = 100
WORKSPACE_FILES = 1_000
BASH = "/bin/bash"

OUTPUT = "hello\n"
COMMANDS = {"echo": "echo hello", "edit": "echo $RANDOM >> src/0/0.txt; echo hello"}

# Claude Code loads the user's functions and aliases from such a file before each command.
SNAPSHOT = "".join(f'helper{number}() {{ command ls "$@"; }}\nalias short{number}=ls\n' for number in range(20))


@dataclass
class Steps:
    """What a host starts for one command. `own` and `routed` give the command's output."""

    own: Callable[[], str]
    routed: Callable[[], str]
    before: Work
    after: Work | None = None
    name_of_extras: str = "hooks"


def start(side: Side, arguments: list[str], env: Mapping[str, str], stdin: str = "") -> str:
    """Every host starts a process that leads its own session, on no terminal."""
    finished = subprocess.run(
        arguments,
        input=stdin,
        env={**side.env, "SHELL": BASH, **env},
        cwd=side.workspace,
        start_new_session=True,
        capture_output=True,
        text=True,
        check=False,
    )
    if finished.returncode != 0 or finished.stderr:
        raise RuntimeError(f"a step of the host failed: {finished}")
    return finished.stdout


def hook_event(side: Side, name: str, tool: str, command: str) -> str:
    event = {"hook_event_name": name, "cwd": str(side.workspace), "tool_name": tool, "tool_input": {"command": command}}
    return json.dumps(event)


def claude_code(side: Side, command: str) -> Steps:
    settings = json.loads((side.root / ".claude/settings.json").read_text())
    prefix = settings["env"]["CLAUDE_CODE_SHELL_PREFIX"]
    snapshot = side.root / ".claude/shell-snapshots/snapshot-bash-1.sh"
    snapshot.parent.mkdir(exist_ok=True)
    snapshot.write_text(SNAPSHOT)
    parts = [
        f"source {shlex.quote(str(snapshot))} 2>/dev/null || true",
        "{ shopt -u extglob || setopt NO_EXTENDED_GLOB; } >/dev/null 2>&1 || true",
        f"eval {shlex.quote(command)} < /dev/null",
        f"pwd -P >| {shlex.quote(str(side.root / 'claude-cwd'))}",
    ]
    script = " && ".join(parts)
    env = {**settings["env"], "CLAUDECODE": "1", "AI_AGENT": "claude-code_2_agent"}
    hook_env = {**env, "AI_AGENT": "claude-code_2_harness", "CLAUDE_PROJECT_DIR": str(side.workspace)}

    # The host puts the prefix into the line that it gives to its shell, for hooks too.
    def hook(name: str) -> Work:
        line = shlex.join([prefix, settings["hooks"][name][0]["hooks"][0]["command"]])
        return partial(start, side, ["/bin/sh", "-c", line], hook_env, hook_event(side, name, "Bash", command))

    return Steps(
        own=partial(start, side, [BASH, "-c", script], env),
        routed=partial(start, side, [BASH, "-c", shlex.join([prefix, script])], env),
        before=hook("PreToolUse"),
        after=hook("PostToolUse"),
    )


def opencode(side: Side, command: str) -> Steps:
    launcher = json.loads((side.root / ".config/opencode/opencode.json").read_text())["shell"]
    env = {"OPENCODE": "1", "AGENT": "1"}
    from_plugin = {
        "SHELLD_OPENCODE_FOLDER": str(side.workspace),
        "SHELLD_OPENCODE_ASKED": "",
        "SHELLD_OPENCODE_CONFINED": "1" if side.is_confined else "",
    }
    return Steps(
        own=partial(start, side, [BASH, "-c", command], env),
        routed=partial(start, side, [launcher, "-c", command], env | from_plugin),
        # It has no hooks, but the plugin asks before each command whether the workspace is confined.
        before=partial(start, side, [launcher, "--shelld-walls"], env),
        name_of_extras="plugin",
    )


def gemini(side: Side, command: str) -> Steps:
    settings = json.loads((side.root / ".gemini/settings.json").read_text())
    hook_env = {"GEMINI_SESSION_ID": "bench", "GEMINI_PROJECT_DIR": str(side.workspace)}

    def hook(name: str, text: str) -> Callable[[], str]:
        line = settings["hooks"][name][0]["hooks"][0]["command"]
        return partial(start, side, [BASH, "-c", line], hook_env, hook_event(side, name, "run_shell_command", text))

    def in_wrapper(text: str) -> Callable[[], str]:
        lines = [
            "shopt -u promptvars nullglob extglob nocaseglob dotglob",
            f"_bgpids_file={shlex.quote(str(side.root / 'bgpids.tmp'))}",
            "(",
            """trap 'jobs -p > "$_bgpids_file"' EXIT""",
            text,
            ")",
            "__code=$?",
            "exit $__code",
        ]
        return partial(start, side, [BASH, "-c", "\n".join(lines)], {"GEMINI_CLI": "1", "GEMINI_CLI_IN_SHELL": "1"})

    # The hook routes a command by replacing its text.
    before = hook("BeforeTool", command)
    replaced = json.loads(before())["hookSpecificOutput"]["tool_input"]["command"]
    return Steps(own=in_wrapper(command), routed=in_wrapper(replaced), before=before, after=hook("AfterTool", replaced))


HOSTS = {"claude-code": claude_code, "opencode": opencode, "gemini": gemini}


def expect_output(step: Callable[[], str]) -> None:
    if (output := step()) != OUTPUT:
        raise RuntimeError(f"the command printed {output!r}")


def check_history(side: Side, command: str) -> None:
    """A launcher that ran its command by itself would look fast."""
    runs = side.client.call("history", limit=ROUNDS)["runs"]
    if [run["command"] for run in runs] != [command] * ROUNDS:
        raise RuntimeError(f"{command} was not routed each time")
    for run in runs:
        side.check(run)
        if ("changes" in run) != (command == COMMANDS["edit"]):
            raise RuntimeError(f"{command} has the wrong changes: {run}")


def compare_steps(title: str, steps: Steps) -> None:
    works: dict[str, Work] = {
        "before": steps.before,
        "routed": partial(expect_output, steps.routed),
        "after": steps.after or (lambda: None),
        "own": partial(expect_output, steps.own),
    }
    times = {name: median(samples) for name, samples in interleave(ROUNDS, works).items()}
    print_ratio(title, "bash -c", times["routed"], times["own"], "ms")
    print_ratio(f"  its {steps.name_of_extras}", "bash -c", times["before"] + times["after"], times["own"], "ms")


def compare_host(programs: Path, host: str, is_confined: bool) -> None:
    with Side(programs, is_confined) as side:
        make_repository(side.workspace, WORKSPACE_FILES)
        side.run_program("shellctl", "init", host)
        side.wait_for_first_copy()
        for name, command in COMMANDS.items():
            title = f"{host}, {'confined' if is_confined else 'no walls'}, {name}"
            compare_steps(title, HOSTS[host](side, command))
            check_history(side, command)


def hosts(builds: Builds) -> None:
    walls = [False, True] if can_confine(builds.this) else [False]
    for host in HOSTS:
        for is_confined in walls:
            compare_host(builds.this, host, is_confined)
