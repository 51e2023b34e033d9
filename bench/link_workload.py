"""Usage: link_workload.py FOLDER. Repeats each kind of call for link_order.py, and prints when it did so."""

import json
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import hosts
from calls import approval_check, hook, live_run, one_shot
from confinement import Side, make_repository, write_files
from harness import Daemon, Work

SECONDS_FOR_EACH = 20


def search_check(daemon: Daemon) -> Work:
    """The policy looks at the files that a search would show."""
    write_files(daemon.workspace / "src", 1)
    action = {"kind": "command", "command": "cd src && grep -rn TODO . | sort"}
    return partial(daemon.client.call, "approval.check", action=action)


def routed_command(side: Side) -> Work:
    side.run_program("shellctl", "init", "claude-code")
    steps = hosts.claude_code(side, hosts.COMMANDS["echo"])
    works = [work for work in [steps.before, steps.routed, steps.after] if work]
    return lambda: [work() for work in works]


def calls(programs: Path) -> Iterator[tuple[str, Daemon, Work]]:
    """The quickest come first, since each later one uses most of their functions too."""
    with Daemon(programs) as daemon:
        yield "A run in a live shell", daemon, live_run(daemon)
        yield "A verdict on a pipeline", daemon, approval_check(daemon)
        yield "A verdict on a search", daemon, search_check(daemon)
        yield "A hook", daemon, hook(daemon)
        yield "A one-shot", daemon, one_shot(daemon)
    with Side(programs, is_confined=True) as side:
        make_repository(side.workspace, hosts.WORKSPACE_FILES)
        side.wait_for_first_copy()
        shell = side.create_shell()
        yield "A confined run", side, partial(side.run, "true", shell)
        yield "A recorded edit", side, partial(side.run, "echo $RANDOM > src/0/0.txt", shell)
        yield "A routed command", side, routed_command(side)


def main() -> None:
    periods = {}
    for title, daemon, work in calls(Path(sys.argv[1])):
        # What only a first call does is left out.
        work()
        began = time.monotonic()
        while time.monotonic() < began + SECONDS_FOR_EACH:
            work()
            # This leaves the caches cold, as they are for a real call.
            daemon.run_program("bash", "-c", "true")
        periods[title] = f"{began:.3f},{time.monotonic():.3f}"
    print(json.dumps(periods))


if __name__ == "__main__":
    main()
