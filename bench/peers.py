"""The time of calls and floods, beside bash, a bare PTY, tmux, pexpect, ripgrep and a baseline build."""

import os
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO

import pexpect

from calls import approval_check, hook, live_run, one_shot
from confinement import write_files
from harness import THIS_BUILD, Builds, Connection, Daemon, Work, compare

CALL_ROUNDS = 300
P99_ROUNDS = 1000
# It is even, so that each of two builds goes first equally often.
FLOOD_ROUNDS = 12
SEARCHED_FILES = 20_000

FLOOD_BYTES = 40_000_000
LOG_BLOCK_BYTES = 64 << 10
FLOODS = {
    "plain": "0123456789" * 7 + "012345678\n",
    "coloured": "\x1b[1;32m   Compiling\x1b[0m some-crate \x1b[36mv1.2.3\x1b[0m (\x1b[2m/a/path/to/it\x1b[0m)\n",
    "full-screen": "\x1b[H" + "".join(f"\x1b[{row};1H\x1b[3{row % 8}m{'#' * 100}\x1b[K" for row in range(1, 41)),
}
ROW_UPDATES = "row-updates"
SEARCHED_FLOODS = ["plain", "coloured"]
SOUGHT_LINE = "needle"

# Runs a command line in a live shell, and waits for its end.
Runner = Callable[[str], None]


@contextmanager
def start_daemons(builds: Builds) -> Iterator[dict[str, Daemon]]:
    with ExitStack() as stack:
        yield {name: stack.enter_context(Daemon(folder)) for name, folder in builds.by_name().items()}


@contextmanager
def tmux_shell(daemon: Daemon) -> Iterator[Runner]:
    socket = daemon.root / "tmux"
    tmux = partial(daemon.run_program, "tmux", "-f", "/dev/null", "-S", str(socket))

    def run(line: str) -> None:
        tmux("send-keys", f"{line}; tmux -S {socket} wait-for -S ran", "Enter", ";", "wait-for", "ran")

    tmux("new-session", "-d", "-x120", "-y40", "bash --norc")
    try:
        yield run
    finally:
        tmux("kill-server")


@contextmanager
def pexpect_shell(daemon: Daemon) -> Iterator[Runner]:
    prompt = "<ready>"
    env = {**daemon.env, "PS1": prompt}
    with pexpect.spawn("bash --norc --noediting", env=env, cwd=daemon.workspace, maxread=65536, timeout=300) as shell:

        def run(line: str) -> None:
            shell.sendline(line)
            shell.expect_exact(prompt)

        shell.delaybeforesend = None
        shell.delayafterread = None
        shell.expect_exact(prompt)
        yield run


def read_through_bare_pty(file: Path, log: IO[bytes] | None = None) -> None:
    master, slave = os.openpty()
    with subprocess.Popen(["cat", file], stdout=slave), suppress(OSError):
        os.close(slave)
        while output := os.read(master, 1 << 16):
            if log:
                log.write(output)
    os.close(master)


def row_updates() -> str:
    """Each update rewrites one row. Nothing clears, scrolls or repaints the screen."""

    def update(number: int) -> str:
        return f"\x1b[{number % 40 + 1};1H\x1b[3{number % 8}m{number:0100}\x1b[0m"

    return "".join(update(number) for number in range(FLOOD_BYTES // len(update(39))))


def write_flood(daemon: Daemon, kind: str) -> Path:
    file = daemon.workspace / kind
    file.write_text(row_updates() if kind == ROW_UPDATES else FLOODS[kind] * (FLOOD_BYTES // len(FLOODS[kind])))
    return file


def for_each_build(daemons: dict[str, Daemon], make_work: Callable[[Daemon], Work]) -> dict[str, Work]:
    return {name: make_work(daemon) for name, daemon in daemons.items()}


@contextmanager
def flooding(daemon: Daemon) -> Iterator[None]:
    """Keeps one more session of the daemon printing for as long as the `with` block."""
    command = f"cat {write_flood(daemon, 'plain')}"
    connection = Connection(daemon)
    session = connection.create_shell()
    stop = Event()

    def flood() -> None:
        while not stop.is_set():
            connection.run(command, session)

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(flood)
        try:
            yield
        finally:
            stop.set()
        result.result()


def p99(samples: list[float]) -> float:
    return statistics.quantiles(samples, n=100)[-1]


def latency(builds: Builds) -> None:
    with start_daemons(builds) as daemons:
        ours = daemons[THIS_BUILD]
        bash: dict[str, Work] = {"bash -c": partial(ours.run_program, "bash", "-c", "true")}
        live_runs = for_each_build(daemons, live_run)
        with tmux_shell(ours) as in_tmux, pexpect_shell(ours) as in_pexpect:
            shells = {"tmux": partial(in_tmux, "true"), "pexpect": partial(in_pexpect, "true")}
            compare("run in a live shell", CALL_ROUNDS, {**live_runs, **bash, **shells})
        compare("one-shot run", CALL_ROUNDS, for_each_build(daemons, one_shot) | bash)
        compare("approval.check", CALL_ROUNDS, for_each_build(daemons, approval_check) | bash)
        compare("shellctl hook", CALL_ROUNDS, for_each_build(daemons, hook) | bash)

        # Each daemon has a flood of its own, or only one of the two would be busy.
        with ExitStack() as stack:
            for daemon in daemons.values():
                stack.enter_context(flooding(daemon))
            compare("p99 of a run beside a flood", P99_ROUNDS, live_runs | bash, p99)

    with start_daemons(builds) as daemons:
        checks = for_each_build(daemons, check_of_large_search)
        grep = partial(daemons[THIS_BUILD].run_program, "grep", "-rl", "line", "src")
        compare(f"approval.check of grep -r, {SEARCHED_FILES:,} files", FLOOD_ROUNDS, {**checks, "the grep": grep})


def check_of_large_search(daemon: Daemon) -> Work:
    write_files(daemon.workspace / "src", SEARCHED_FILES)
    return partial(daemon.client.call, "approval.check", action={"kind": "command", "command": "grep -r line src"})


def shelld_shell(daemon: Daemon) -> Runner:
    """Each run also asks for the screen, which the daemon builds only on demand."""
    session = daemon.client.create_shell()

    def run(line: str) -> None:
        daemon.client.run(line, session)
        daemon.client.call("screen", session=session)

    return run


def log_flood(daemon: Daemon, kind: str) -> str:
    """Gives a session that has printed the flood and then the sought line. It has a secret for `mask` to look for."""
    with write_flood(daemon, kind).open("a") as file:
        file.write(f"{SOUGHT_LINE}\n")
    (daemon.workspace / ".env").write_text("API_TOKEN=made-up-4f9c2e71b8d3a605\n")
    session = daemon.client.create_shell()
    daemon.client.run(f"cat {kind}", session)
    return session


def search(daemon: Daemon, session: str, **params: object) -> None:
    matches = daemon.client.call("search", session=session, pattern=f"^{SOUGHT_LINE}$", **params)["matches"]
    if len(matches) != 1:
        raise RuntimeError(f"the search found {matches}")


def compare_searches(daemons: dict[str, Daemon], kind: str) -> None:
    ours = daemons[THIS_BUILD]
    searches = {name: partial(search, daemon, log_flood(daemon, kind)) for name, daemon in daemons.items()}
    ripgrep: dict[str, Work] = {"ripgrep": partial(ours.run_program, "rg", f"^{SOUGHT_LINE}$", kind)}
    compare(f"search of 40 MB, {kind}", FLOOD_ROUNDS, {**searches, **ripgrep})
    # A baseline may not know `mask`.
    masked = partial(searches[THIS_BUILD], mask=True)
    compare(f"search of 40 MB, {kind}, masked", FLOOD_ROUNDS, {THIS_BUILD: masked, **ripgrep})


def floods(builds: Builds) -> None:
    with start_daemons(builds) as daemons:
        ours = daemons[THIS_BUILD]
        runners = {name: shelld_shell(daemon) for name, daemon in daemons.items()}
        with tmux_shell(ours) as in_tmux, pexpect_shell(ours) as in_pexpect:
            runners |= {"tmux": in_tmux, "pexpect": in_pexpect}
            for kind in [*FLOODS, ROW_UPDATES]:
                # Each workspace has its own copy, so that both daemons judge the same command in the same way.
                files = [write_flood(daemon, kind) for daemon in daemons.values()]
                sides: dict[str, Work] = {name: partial(run, f"cat {kind}") for name, run in runners.items()}
                sides["bare PTY loop"] = partial(read_through_bare_pty, files[0])
                # It grows from round to round as a session's log does, since new pages cost more than reused ones.
                with TemporaryFile(dir=ours.workspace.parent, buffering=LOG_BLOCK_BYTES) as log:
                    sides["PTY loop with a log"] = partial(read_through_bare_pty, files[0], log)
                    compare(f"40 MB, {kind}", FLOOD_ROUNDS, sides)
        if not shutil.which("rg", path=ours.env["PATH"]):
            print("  rg is not installed, so the searches are left out", flush=True)
            return
        for kind in SEARCHED_FLOODS:
            compare_searches(daemons, kind)
