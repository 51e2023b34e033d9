"""The same work on two confined daemons, one of which has ten times as many files, runs, cells or connections."""

import itertools
import resource
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import footprint
from confinement import Side, can_confine
from harness import RUN_TIMEOUT_MS, THIS_BUILD, Builds, Connection, Work, compare, print_ratio, time_ms
from memory import pss_mib
from server import Server, serving
from undo import EDIT, write_tree

FILES = 2_000
RECORDED_RUNS = 200
# Ten times each of these three is within the daemon's limits.
CELLS = 5
CLIENTS = 40
OPEN_CONNECTIONS = 80

CALL_ROUNDS = 50
SLOW_ROUNDS = 9
SMALL_TREE_FILES = 100
FETCHES = 100


@dataclass
class Load:
    """What a daemon has been filled with: how long that took, and the work to time on it, by name."""

    fill_ms: float
    calls: dict[str, Work]
    slow_work: dict[str, Work] = field(default_factory=dict)
    clients: list[Connection] = field(default_factory=list)


def edit(side: Side, session: str | None = None, command: str = EDIT) -> str:
    reply = side.client.run(command, session)
    side.check(reply)
    if "changes" not in reply:
        raise RuntimeError(f"the edit was not recorded: {reply}")
    return str(reply["run"])


def usual_calls(side: Side) -> dict[str, Work]:
    return {"run": partial(side.run, "true", side.create_shell()), "one-shot": partial(side.run, "true")}


def with_files(side: Side, count: int) -> Load:
    write_tree(side.workspace / "src", count)
    fill_ms = time_ms(side.wait_for_first_copy)
    return Load(fill_ms, {"edit": partial(edit, side, side.create_shell()), "one-shot edit": partial(edit, side)})


def with_recorded_runs(side: Side, count: int) -> Load:
    write_tree(side.workspace / "src", SMALL_TREE_FILES)
    session = side.create_shell()
    side.wait_for_first_copy()
    first_run = edit(side, session)
    # Each replaces its file, since a file that grew with the runs would be slower to record.
    fill_ms = time_ms(lambda: [edit(side, session, f"echo {number} > counter.txt") for number in range(count)])
    calls: dict[str, Work] = {
        "edit": partial(edit, side, session),
        "diff": partial(side.client.call, "diff", run=first_run),
        "history": partial(side.client.call, "history", limit=20),
    }
    return Load(fill_ms, calls)


def with_cells(side: Side, count: int) -> Load:
    """The calls go to one more cell, whose start also pays for what a daemon does only once."""
    calls = usual_calls(side)
    fill_ms = time_ms(partial(footprint.open_workspaces, side, count))
    workspaces = (footprint.new_workspace(side, f"new{number}") for number in itertools.count())
    return Load(fill_ms, calls, {"first session": lambda: side.run("true", workspace=next(workspaces))})


def with_clients(side: Side, count: int) -> Load:
    def connect() -> Connection:
        client = Connection(side)
        client.call("history", limit=1)
        return client

    calls = usual_calls(side) | {"connect": connect}
    clients: list[Connection] = []
    fill_ms = time_ms(lambda: clients.extend(connect() for _ in range(count)))
    return Load(fill_ms, calls, clients=clients)


def with_open_connections(server: Server, side: Side, count: int) -> Load:
    with (side.state / "policy.toml").open("a") as policy:
        policy.write(server.allow_rule)
    shutil.copy(Path(__file__).with_name("fetches.py"), side.workspace)
    calls = usual_calls(side)
    script = f"python3 fetches.py {server.server_port}"

    def hold() -> None:
        reply = side.client.call("run", command=f"{script} {count} hold", pattern="are open", wait_ms=RUN_TIMEOUT_MS)
        side.check(reply)
        if "all are open" not in reply["output"]:
            raise RuntimeError(f"the connections were not opened: {reply}")

    return Load(time_ms(hold), calls, {f"{FETCHES} fetches": partial(side.run, f"{script} {FETCHES} close")})


def compare_sizes(programs: Path, fill: Callable[[Side, int], Load], size: int, unit: str) -> None:
    with Side(programs, is_confined=True) as small, Side(programs, is_confined=True) as large:
        small_load = fill(small, size)
        large_load = fill(large, 10 * size)
        amount, peer = f"{10 * size} {unit}", str(size)
        print_ratio(f"getting to {amount}", peer, large_load.fill_ms, small_load.fill_ms, "ms")
        for name, work in small_load.calls.items():
            compare(f"{name} with {amount}", CALL_ROUNDS, {THIS_BUILD: large_load.calls[name], peer: work})
        daemons = [pss_mib([side.process.pid]) for side in [large, small]]
        print_ratio(f"daemon with {amount}", peer, daemons[0], daemons[1], "MiB")
        wardens = [pss_mib(footprint.warden_pids(side)) for side in [large, small]]
        print_ratio(f"wardens with {amount}", peer, wardens[0], wardens[1], "MiB")
        # This comes after the memory is read, since it may add cells.
        for name, work in small_load.slow_work.items():
            compare(f"{name} with {amount}", SLOW_ROUNDS, {THIS_BUILD: large_load.slow_work[name], peer: work})


def scale(builds: Builds) -> None:
    if not can_confine(builds.this):
        return
    # The server's ends of the connections come close to the usual limit of 1,024 descriptors.
    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    # The kernel's figure is taken first, before there is anything for it to free.
    footprint.print_cell(builds.this)
    footprint.print_watched_tree(builds.this)
    compare_sizes(builds.this, with_files, FILES, "files")
    compare_sizes(builds.this, with_recorded_runs, RECORDED_RUNS, "recorded runs")
    compare_sizes(builds.this, with_cells, CELLS, "more cells")
    compare_sizes(builds.this, with_clients, CLIENTS, "clients")
    with serving({"/page": b"page"}) as server:
        compare_sizes(builds.this, partial(with_open_connections, server), OPEN_CONNECTIONS, "open connections")
