"""Measures shelld beside its peers, and prints ratios."""

import argparse
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import building
import confinement
import growth
import hosts
import memory
import peers
import scale
import undo
from harness import Builds

ROOT = Path(__file__).resolve().parents[1]


def verdicts(_: Builds) -> None:
    """Times the policy crate of this source tree, whichever programs were named."""
    cargo = ["cargo", "run", "--quiet", "--release", "--locked", "--target-dir", "target/bench-verdicts"]
    subprocess.run([*cargo, "--manifest-path", "bench/verdicts/Cargo.toml"], cwd=ROOT, check=True)


GROUPS: dict[str, Callable[[Builds], None]] = {
    "latency": peers.latency,
    "floods": peers.floods,
    "memory": memory.memory,
    "growth": growth.growth,
    "confinement": confinement.confinement,
    "undo": undo.undo,
    "hosts": hosts.hosts,
    "builds": building.building,
    "scale": scale.scale,
    "verdicts": verdicts,
}


def programs_folder(name: str) -> Path:
    folder = Path(name).resolve()
    for program in ["shelld", "shellctl"]:
        if not (folder / program).is_file():
            raise argparse.ArgumentTypeError(f"{folder} does not hold {program}")
    return folder


def this_build() -> Path:
    if folder := os.environ.get("SHELLD_BIN"):
        return programs_folder(folder)
    subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target/release"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog="SHELLD_BIN names a folder with the shelld and shellctl to measure. Without it they are built.",
    )
    parser.add_argument(
        "--baseline",
        metavar="FOLDER",
        type=programs_folder,
        help="a folder with the shelld and shellctl of another build, as one more peer in latency, floods and memory",
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)} (default: all)")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"unknown groups {sorted(unknown)}; there are {', '.join(GROUPS)}")
    try:
        builds = Builds(this_build(), args.baseline)
    except argparse.ArgumentTypeError as error:
        parser.error(f"SHELLD_BIN: {error}")
    for name in args.groups or GROUPS:
        print(f"\n{name}", flush=True)
        GROUPS[name](builds)


if __name__ == "__main__":
    main()
