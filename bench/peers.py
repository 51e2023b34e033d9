"""shelld beside bash, a bare PTY, tmux and pexpect."""

import json
import os
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pexpect

from rig import Connection, Rig, Work, compare

FLOOD_BYTES = 40_000_000
FLOODS = {
    "plain": "0123456789" * 7 + "012345678\n",
    "coloured": "\x1b[1;32m   Compiling\x1b[0m some-crate \x1b[36mv1.2.3\x1b[0m (\x1b[2m/a/path/to/it\x1b[0m)\n",
    "full-screen": "\x1b[H" + "".join(f"\x1b[{row};1H\x1b[3{row % 8}m{'#' * 100}\x1b[K" for row in range(1, 41)),
}

Runner = Callable[[str], object]


@contextmanager
def tmux(rig: Rig) -> Iterator[Runner]:
    server = ("-f", "/dev/null", "-S", str(rig.root / "tmux"))
    rig.spawn("tmux", *server, "new-session", "-d", "-x120", "-y40", "bash --norc")
    signal = f"tmux -S {server[-1]} wait-for -S ran"
    try:
        yield lambda line: rig.spawn("tmux", *server, "send-keys", f"{line}; {signal}", "Enter", ";", "wait-for", "ran")
    finally:
        rig.spawn("tmux", *server, "kill-server")


@contextmanager
def expect(rig: Rig) -> Iterator[Runner]:
    env = {**rig.env, "PS1": "<ready>"}
    with pexpect.spawn("bash --norc --noediting", env=env, cwd=rig.work, maxread=65536, timeout=300) as shell:
        shell.delaybeforesend = shell.delayafterread = None
        shell.expect_exact("<ready>")
        yield lambda line: (shell.sendline(line), shell.expect_exact("<ready>"))


def bare_pty(file: Path) -> None:
    ours, theirs = os.openpty()
    with subprocess.Popen(["cat", file], stdout=theirs), suppress(OSError):
        os.close(theirs)
        while os.read(ours, 1 << 16):
            pass
    os.close(ours)


def write_flood(rig: Rig, kind: str) -> Path:
    file = rig.work / kind
    file.write_text(FLOODS[kind] * (FLOOD_BYTES // len(FLOODS[kind])))
    return file


def latency() -> None:
    with Rig() as rig, tmux(rig) as in_tmux, expect(rig) as in_pexpect:
        client, bash = rig.client, partial(rig.spawn, "bash", "-c", "true")
        live = partial(client.run, "true", client.shell())
        others: dict[str, Work] = {
            "bash -c": bash,
            "tmux": partial(in_tmux, "true"),
            "pexpect": partial(in_pexpect, "true"),
        }
        compare("run in a live shell", 300, {"": live, **others})
        compare("one-shot run", 300, {"": partial(client.run, "true"), "bash -c": bash})

        command = "git log --oneline | grep -v wip | head -20"
        check = partial(client.call, "approval.check", action={"kind": "command", "command": command})
        compare("approval.check", 300, {"": check, "bash -c": bash})
        event = {"hook_event_name": "PreToolUse", "cwd": str(rig.work), "tool_name": "Bash"}
        payload = json.dumps({**event, "tool_input": {"command": command}}).encode()
        hook = partial(rig.spawn, "shellctl", "hook", "claude-code", "--enforce", stdin=payload)
        compare("shellctl hook", 300, {"": hook, "bash -c": bash})

        flood, noisy, is_done = write_flood(rig, "plain"), Connection(rig), threading.Event()

        def keep_flooding(session: str) -> None:
            while not is_done.is_set():
                noisy.run(f"cat {flood}", session)

        flooder = threading.Thread(target=keep_flooding, args=[noisy.shell()])
        flooder.start()
        sides: dict[str, Work] = {"": live, "bash -c": bash}
        compare("p99 of a run beside a flood", 1000, sides, lambda times: statistics.quantiles(times, n=100)[-1])
        is_done.set()
        flooder.join()


def floods() -> None:
    with Rig() as rig, tmux(rig) as in_tmux, expect(rig) as in_pexpect:
        session = rig.client.shell()

        def with_screen(command: str) -> None:
            rig.client.run(command, session)
            rig.client.call("screen", session=session)

        for kind in FLOODS:
            file = write_flood(rig, kind)
            runners = {"": with_screen, "tmux": in_tmux, "pexpect": in_pexpect}
            sides = {name: partial(runner, f"cat {file}") for name, runner in runners.items()}
            compare(f"40 MB, {kind}", 11, {**sides, "bare PTY loop": partial(bare_pty, file)})


def total(field: str, files: list[Path]) -> int:
    return sum(
        int(line.split()[1]) for file in files for line in file.read_text().splitlines() if field in line.split()
    )


def pss_mib(pids: list[int]) -> float:
    return total("Pss:", [Path(f"/proc/{pid}/smaps_rollup") for pid in pids]) / 1024


def memory() -> None:
    with Rig() as rig:
        client, daemon = rig.client, rig.daemon.pid
        flooded = client.shell()
        for kind in FLOODS:
            client.call("screen", session=client.run(f"cat {write_flood(rig, kind)}", flooded)["session"])
        alone = pss_mib([daemon])
        pids = [daemon, *(int(client.run("echo $PPID", client.shell())["output"]) for _ in range(200))]
        print(f"  the daemon after floods: {alone:.1f} MiB PSS")
        print(f"  each of 200 idle sessions, without its shell: {(pss_mib(pids) - alone) / 200:.2f} MiB PSS")
        time.sleep(3)
        keeper = int(client.run("echo $PPID", flooded)["output"])
        print(f"  the session of the floods, once idle: {pss_mib([keeper]):.2f} MiB PSS")
        # The daemon's spare threads end after ten idle seconds.
        time.sleep(12)
        threads = [thread / "status" for pid in pids for thread in Path(f"/proc/{pid}/task").iterdir()]
        before = total("voluntary_ctxt_switches:", threads)
        time.sleep(5)
        print(f"  wake-ups in five idle seconds: {total('voluntary_ctxt_switches:', threads) - before}")
