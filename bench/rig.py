"""A daemon of its own under the default policy, and interleaved timing."""

import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

PROGRAMS = Path(os.environ.get("SHELLD_BIN", "target/release")).resolve()

Work = Callable[[], object]


class Connection:
    def __init__(self, rig: "Rig") -> None:
        self.workspace = str(rig.work)
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(rig.state / "shelld.sock"))
        self.replies = self.socket.makefile("rb")

    def call(self, method: str, **params: object) -> dict[str, Any]:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"workspace": self.workspace, **params}}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        reply = json.loads(self.replies.readline())
        if "error" in reply:
            raise RuntimeError(reply["error"]["message"])
        return dict(reply["result"])

    def shell(self) -> str:
        return str(self.call("create")["session"])

    def run(self, command: str, session: str | None = None) -> dict[str, Any]:
        reply = self.call("run", command=command, session=session, wait_ms=300_000)
        if reply.get("exit_code") != 0:
            raise RuntimeError(f"{command} gave {reply}")
        return reply


class Rig:
    def __init__(self) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="bench")
        self.root = Path(self.scratch.name)
        self.state, self.work = self.root / "state", self.root / "work"
        self.state.mkdir(mode=0o700)
        self.work.mkdir()
        (self.state / "config.toml").write_text("max_sessions = 1000\n")
        path = f"{PROGRAMS}:/usr/local/bin:/usr/bin:/bin"
        self.env = {"HOME": str(self.root), "SHELLD_HOME": str(self.state), "PATH": path, "LANG": "C.UTF-8"}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.spawn("shellctl", "daemon", "stop", "--close-sessions")
        self.daemon.wait()
        self.scratch.cleanup()

    def start(self) -> None:
        """Returns when the daemon has answered a call."""
        self.daemon = subprocess.Popen([PROGRAMS / "shelld"], env=self.env, stderr=subprocess.DEVNULL)
        while self.daemon.poll() is None:
            try:
                self.client = Connection(self)
                self.client.call("history", limit=1)
                return
            except OSError:
                time.sleep(0.0005)
        raise RuntimeError("the daemon did not start")

    def restart(self) -> None:
        self.daemon.kill()
        self.daemon.wait()
        self.start()

    def spawn(self, program: str, *args: str, stdin: bytes = b"") -> bytes:
        """Runs a program by its full path, so that no side pays for a search."""
        path = next(found for folder in self.env["PATH"].split(":") if (found := Path(folder, program)).exists())
        argv = [str(path), *args]
        return subprocess.run(argv, input=stdin, env=self.env, cwd=self.work, capture_output=True, check=True).stdout


def interleave(rounds: int, sides: Mapping[str, Work]) -> dict[str, list[float]]:
    """Each side's times in milliseconds, after one round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds + 1):
        for name, work in sides.items():
            began = time.perf_counter()
            work()
            times[name].append((time.perf_counter() - began) * 1000)
    return {name: samples[1:] for name, samples in times.items()}


def compare(
    title: str, rounds: int, sides: Mapping[str, Work], summary: Callable[[list[float]], float] = statistics.median
) -> None:
    """Prints the first side's time as a ratio of each other's."""
    (_, ours), *others = ((name, summary(samples)) for name, samples in interleave(rounds, sides).items())
    for name, theirs in others:
        print(f"  {f'{title} / {name}':56} {ours / theirs:6.2f}   {ours:8.2f} ms / {theirs:.2f} ms", flush=True)
