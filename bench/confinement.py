"""The cost of the walls, beside the same build without them and beside bubblewrap."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from harness import SYSTEM_PATH, THIS_BUILD, Builds, Daemon, Work, compare, print_ratios, time_ms

NO_WALLS = "no walls"
BUBBLEWRAP = "bubblewrap"
BWRAP = shutil.which("bwrap", path=SYSTEM_PATH)

CALL_ROUNDS = 300
CREATE_ROUNDS = 100
FIRST_SESSION_ROUNDS = 15
WORK_ROUNDS = 21

FIRST_SESSION_FILES = [100, 50_000]
WORK_FILES = 5_000
ARCHIVE_FILES = 1_000
FILES_PER_FOLDER = 50
CONNECTS = 1_000


class Side(Daemon):
    """A daemon whose every session must be confined, or else none."""

    def __init__(self, programs: Path, is_confined: bool) -> None:
        # A cell shares the temp folder, so a home in there would not get its usual walls.
        super().__init__(programs, "confined" if is_confined else "workspace", Path.home())
        self.is_confined = is_confined

    def check(self, reply: dict[str, Any]) -> None:
        if reply.get("confined", False) != self.is_confined:
            raise RuntimeError(f"`confined` should be {self.is_confined} in {reply}")
        if reply.get("blocked"):
            raise RuntimeError(f"the walls stopped a part of the work: {reply}")

    def run(self, command: str, session: str | None = None, **params: object) -> None:
        self.check(self.client.run(command, session, **params))

    def create_shell(self) -> str:
        reply = self.client.call("create")
        self.check(reply)
        return str(reply["session"])


def can_confine(programs: Path) -> bool:
    """Prints the reason if it cannot."""
    with Side(programs, is_confined=True) as side:
        state = side.client.request("daemon.info", {})["confinement"]
    if not state["available"]:
        print(f"  work in the walls is skipped, since no cell can be built: {state['reason']}", flush=True)
    return bool(state["available"])


def run_in_bubblewrap(
    daemon: Daemon, workspace: Path, command: str, options: Sequence[str] = ("--unshare-net",)
) -> None:
    files = ["--ro-bind", "/", "/", "--bind", "/tmp", "/tmp", "--bind", str(workspace), str(workspace)]
    fresh = ["--proc", "/proc", "--dev", "/dev"]
    namespaces = ["--unshare-user", "--unshare-pid", "--unshare-ipc", *options]
    daemon.run_program("bwrap", *files, *fresh, *namespaces, "--chdir", str(workspace), "bash", "-c", command)


def write_files(top: Path, count: int) -> None:
    for number in range(count):
        folder = top / str(number // FILES_PER_FOLDER)
        folder.mkdir(parents=True, exist_ok=True)
        # Few contents make few objects, as in a repository that has been packed.
        (folder / f"{number}.txt").write_text(f"line {number % FILES_PER_FOLDER:034}\n" * 50)


def make_repository(folder: Path, file_count: int) -> None:
    write_files(folder / "src", file_count)
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for args in [["init"], ["add", "."], ["commit", "--allow-empty", "-m", "Start"]]:
        subprocess.run([*git, *args], cwd=folder, env={"PATH": SYSTEM_PATH}, capture_output=True, check=True)


def fill_workspace(side: Side) -> None:
    shutil.copy(Path(__file__).with_name("connects.py"), side.workspace)
    write_files(side.root / "archived", ARCHIVE_FILES)
    side.run_program("tar", "-cf", "files.tar", "-C", str(side.root), "archived")
    make_repository(side.workspace, WORK_FILES)


def compare_calls(confined: Side, plain: Side) -> None:
    def sides(make_work: Callable[[Side], Work]) -> dict[str, Work]:
        works = {THIS_BUILD: make_work(confined), NO_WALLS: make_work(plain)}
        if BWRAP:
            works[BUBBLEWRAP] = partial(run_in_bubblewrap, plain, plain.workspace, "true")
        return works | {"bash -c": partial(plain.run_program, "bash", "-c", "true")}

    # These shells stay, so the cell stands in all that follows.
    compare("run in a live shell", CALL_ROUNDS, sides(lambda side: partial(side.run, "true", side.create_shell())))
    # Bubblewrap leaves the kernel namespaces to take down, which slows whatever comes next.
    pair: dict[str, Work] = {THIS_BUILD: partial(confined.run, "true", confined.create_shell())}
    pair["bash -c"] = partial(plain.run_program, "bash", "-c", "true")
    compare("the same, with no other peer", CALL_ROUNDS, pair)
    compare("one-shot on a PTY", CALL_ROUNDS, sides(lambda side: partial(side.run, "true")))
    compare("one-shot on pipes", CALL_ROUNDS, sides(lambda side: partial(side.run, "true", tty=False)))
    compare("create", CREATE_ROUNDS, sides(lambda side: side.create_shell))


def compare_work(confined: Side, plain: Side) -> None:
    def sides(next_command: Callable[[], str]) -> dict[str, Work]:
        works: dict[str, Work] = {
            THIS_BUILD: lambda: confined.run(next_command(), tty=False),
            NO_WALLS: lambda: plain.run(next_command(), tty=False),
        }
        if BWRAP:
            works[BUBBLEWRAP] = lambda: run_in_bubblewrap(plain, plain.workspace, next_command())
        return works

    # Each untar has a new folder, so that none pays for removing files. It comes last, as it makes the tree grow.
    untars = (f"mkdir out{number} && tar -xf files.tar --no-same-owner -C out{number}" for number in itertools.count())
    compare(f"git status, {WORK_FILES} files", WORK_ROUNDS, sides(lambda: "git status"))
    compare(f"grep -r, {WORK_FILES} files", WORK_ROUNDS, sides(lambda: "grep -rl 049 src"))
    compare(f"{CONNECTS} connects", WORK_ROUNDS, sides(lambda: f"python3 connects.py {CONNECTS}"))
    compare(f"untar, {ARCHIVE_FILES} files", WORK_ROUNDS, sides(lambda: next(untars)))


def time_first_sessions(programs: Path, workspace: Path) -> dict[str, float]:
    """A cell is kept for a while after its last session, so only a new daemon is sure to build one."""
    with Side(programs, is_confined=True) as confined, Side(programs, is_confined=False) as plain:
        sides = {THIS_BUILD: confined, NO_WALLS: plain}
        # This pays for what a daemon does only once, such as trying whether the machine can build a cell.
        for side in sides.values():
            make_repository(side.workspace, 0)
            side.run("true")
        works: dict[str, Work] = {
            name: partial(side.run, "true", workspace=str(workspace)) for name, side in sides.items()
        }
        if BWRAP:
            works[BUBBLEWRAP] = partial(run_in_bubblewrap, plain, workspace, "true")
        return {name: time_ms(work) for name, work in works.items()}


def compare_first_sessions(programs: Path, file_count: int) -> None:
    with tempfile.TemporaryDirectory(prefix="bench", dir=Path.home()) as folder:
        make_repository(Path(folder), file_count)
        _warm_up, *rounds = [time_first_sessions(programs, Path(folder)) for _ in range(FIRST_SESSION_ROUNDS + 1)]
    times = {name: [times_of_round[name] for times_of_round in rounds] for name in rounds[0]}
    print_ratios(f"first session, {file_count} files", times)


def confinement(builds: Builds) -> None:
    if not can_confine(builds.this):
        return
    if not BWRAP:
        print("  bwrap is not installed, so the rows of bubblewrap are left out", flush=True)
    with Side(builds.this, is_confined=True) as confined, Side(builds.this, is_confined=False) as plain:
        fill_workspace(confined)
        fill_workspace(plain)
        compare_calls(confined, plain)
        compare_work(confined, plain)
    for file_count in FIRST_SESSION_FILES:
        compare_first_sessions(builds.this, file_count)
