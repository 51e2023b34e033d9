"""The same work on two daemons, one of which stores ten times as much."""

import statistics
from collections.abc import Callable

from rig import Rig, Work, compare

Filler = Callable[[Rig, int], dict[str, Work]]


def sessions(rig: Rig, count: int) -> dict[str, Work]:
    shells = [rig.client.shell() for _ in range(count)]
    return {"run": lambda: rig.client.run("true", shells[-1]), "one-shot": lambda: rig.client.run("true")}


def ended(rig: Rig, count: int) -> dict[str, Work]:
    for _ in range(count):
        rig.client.run("true")
    return sessions(rig, 1)


def write_megabyte(rig: Rig) -> None:
    (rig.work / "lines").write_text("".join(f"line {number:074}\n" for number in range(12_500)))


def running(rig: Rig, megabytes: int) -> dict[str, Work]:
    write_megabyte(rig)
    session, command = rig.client.shell(), "cat" + " lines" * megabytes + "; read -r"
    state = rig.client.call("run", session=session, command=command, wait_ms=300_000)["state"]
    if state != "waiting_for_input":
        raise RuntimeError(f"the long command is {state}")
    return {"tail": lambda: rig.client.call("read", session=session, last_lines=50)}


def log(rig: Rig, megabytes: int) -> dict[str, Work]:
    write_megabyte(rig)
    session = rig.client.shell()
    middle = rig.client.run("cat" + " lines" * (megabytes - 1), session)["cursor"] // 2
    rig.client.run("cat lines", session)
    return {
        "run": lambda: rig.client.run("true", session),
        "read": lambda: rig.client.call("read", session=session, cursor=middle),
        "tail": lambda: rig.client.call("read", session=session, last_lines=50),
        "search": lambda: rig.client.call("search", session=session, pattern="never there"),
    }


def audit(rig: Rig, rows: int) -> dict[str, Work]:
    actions = [{"kind": "read_file", "path": f"src/{number}.rs"} for number in range(1000)]
    for _ in range(rows // len(actions)):
        rig.client.call("approval.check", actions=actions, record=True)
    session = rig.client.shell()
    return {"run": lambda: rig.client.run("true", session), "audit.list": lambda: rig.client.call("audit.list")}


def lower_quartile(samples: list[float]) -> float:
    """About half of all restarts are held up for as long again or more, so their median jumps about."""
    return statistics.quantiles(samples)[0]


def growth() -> None:
    cases: list[tuple[Filler, int, str]] = [
        (sessions, 50, "live sessions"),
        (ended, 500, "ended sessions"),
        (log, 25, "MB"),
        (running, 25, "MB, still running"),
        (audit, 10_000, "audit rows"),
    ]
    for fill, size, unit in cases:
        with Rig() as small, Rig() as large:
            few, many = fill(small, size), fill(large, 10 * size)
            for name, work in few.items():
                rounds = 7 if name == "search" else 200
                compare(f"{name} with {10 * size} {unit}", rounds, {"": many[name], str(size): work})
            restarts: dict[str, Work] = {"": large.restart, str(size): small.restart}
            compare(f"restart with {10 * size} {unit}", 101, restarts, lower_quartile)
