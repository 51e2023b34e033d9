"""Runs the named groups of measurements, or all of them."""

import subprocess
import sys
from collections.abc import Callable

import growth
import peers


def verdicts() -> None:
    manifest = "bench/verdicts/Cargo.toml"
    build = ["cargo", "run", "--quiet", "--release", "--locked", "--target-dir", "target/bench-verdicts"]
    subprocess.run([*build, "--manifest-path", manifest], check=True)


GROUPS: dict[str, Callable[[], None]] = {
    "latency": peers.latency,
    "floods": peers.floods,
    "memory": peers.memory,
    "growth": growth.growth,
    "verdicts": verdicts,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(GROUPS):
        sys.exit(f"unknown groups {sorted(unknown)}; there are {', '.join(GROUPS)}")
    for name in sys.argv[1:] or GROUPS:
        print(f"\n{name}", flush=True)
        GROUPS[name]()
