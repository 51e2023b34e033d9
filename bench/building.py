"""An install, a build and a download inside the walls, beside no walls and beside bubblewrap."""

import hashlib
import random
import shutil
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import projects
from confinement import BUBBLEWRAP, BWRAP, NO_WALLS, Side, can_confine, make_repository, run_in_bubblewrap
from harness import THIS_BUILD, Builds, print_ratios, time_ms
from server import PACED, Server, serving

ROUNDS = 5
FULL_SPEED_ROUNDS = 9
DOWNLOAD_BYTES = 100_000_000
DOWNLOAD = "download.bin"


@dataclass
class Job:
    """Only `command` is timed. `clean` runs before it, and `is_done` looks at the workspace after it."""

    title: str
    command: str
    clean: str
    is_done: Callable[[Path], bool]
    requests: int
    rounds: int


@dataclass
class Place:
    workspace: Path
    run: Callable[[str], None]


def has_packages(workspace: Path) -> bool:
    """npm itself compares each package with its checksum."""
    files = [path for path in workspace.glob("node_modules/*/**/*") if path.is_file()]
    return len(files) == projects.PACKAGES * projects.FILES_PER_PACKAGE


def has_program(workspace: Path) -> bool:
    printed = subprocess.check_output([workspace / "target/debug/app"])
    return int(printed) == projects.CRATES * projects.FUNCTIONS_PER_CRATE


def has_download(digest: bytes, workspace: Path) -> bool:
    return hashlib.sha256((workspace / DOWNLOAD).read_bytes()).digest() == digest


def make_jobs(server: Server) -> dict[str, list[Job]]:
    """The jobs, by the program that they need."""
    npm = f"npm ci --registry {server.url} --no-audit --no-fund --no-update-notifier"
    npm_clean = "rm -rf node_modules ~/.npm/_cacache"
    npm_job = Job(f"npm ci, {projects.PACKAGES} packages", npm, npm_clean, has_packages, projects.PACKAGES, ROUNDS)
    cargo = "cargo build --offline --target-dir target"
    cargo_job = Job(f"cargo build, {projects.CRATES + 1} crates", cargo, "rm -rf target", has_program, 0, ROUNDS)
    curl = f"curl -fsS -o {DOWNLOAD} '{server.url}/{DOWNLOAD}"
    is_whole = partial(has_download, hashlib.sha256(server.files[f"/{DOWNLOAD}"]).digest())
    downloads = [
        Job("100 MB download at 100 MB/s", f"{curl}{PACED}'", f"rm -f {DOWNLOAD}", is_whole, 1, ROUNDS),
        Job("100 MB download at full speed", f"{curl}'", f"rm -f {DOWNLOAD}", is_whole, 1, FULL_SPEED_ROUNDS),
    ]
    return {"npm": [npm_job], "cargo": [cargo_job], "curl": downloads}


def time_job(job: Job, place: Place, server: Server) -> float:
    place.run(job.clean)
    server.requests.clear()
    took_ms = time_ms(partial(place.run, job.command))
    if not job.is_done(place.workspace):
        raise RuntimeError(f"{job.command} left the wrong result in {place.workspace}")
    if len(server.requests) != job.requests:
        raise RuntimeError(f"{job.command} made {len(server.requests)} requests, and not {job.requests}")
    return took_ms


def compare_job(job: Job, places: dict[str, Place], server: Server) -> None:
    names = list(places)
    times: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(job.rounds + 1):
        for name in names:
            times[name].append(time_job(job, places[name], server))
        names = [*names[1:], names[0]]
    # The first round is to warm up.
    print_ratios(job.title, {name: samples[1:] for name, samples in times.items()})


def tool_folders() -> list[str]:
    """Rustup's `cargo` finds no toolchain from a scratch home, so the toolchain's own folder is used."""
    folders = [str(Path(path).parent) for path in map(shutil.which, ["node", "npm"]) if path]
    if shutil.which("rustc"):
        sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
        folders.insert(0, f"{sysroot}/bin")
    return folders


def make_side(programs: Path, is_confined: bool, server: Server) -> Side:
    side = Side(programs, is_confined)
    # Without walls, only the profile `open` lets an install run unasked.
    profile = "confined" if is_confined else "open"
    (side.state / "policy.toml").write_text(f'profile = "{profile}"\n{server.allow_rule}')
    side.env["PATH"] = ":".join([str(programs), *tool_folders(), side.env["PATH"]])
    for cache in [".npm", ".cargo"]:
        (side.root / cache).mkdir()
    return side


def fill_workspace(folder: Path, packages: dict[str, bytes], server: Server) -> None:
    projects.write_npm_project(folder, packages, server.url)
    projects.write_cargo_workspace(folder)
    (folder / ".gitignore").write_text("node_modules/\ntarget/\n")
    make_repository(folder, 0)


def bubblewrap_place(plain: Side) -> Place:
    """It has a workspace that no daemon watches. It keeps the machine's network, or it would reach no server."""
    workspace = plain.root / "bubblewrap"
    workspace.mkdir()
    options = ["--bind", str(plain.root), str(plain.root)]
    return Place(workspace, partial(run_in_bubblewrap, plain, workspace, options=options))


def building(builds: Builds) -> None:
    if not can_confine(builds.this):
        return
    packages = projects.make_packages()
    files = {projects.registry_path(name): content for name, content in packages.items()}
    files[f"/{DOWNLOAD}"] = random.Random(0).randbytes(DOWNLOAD_BYTES)
    with ExitStack() as stack:
        server = stack.enter_context(serving(files))
        confined = stack.enter_context(make_side(builds.this, True, server))
        plain = stack.enter_context(make_side(builds.this, False, server))
        sides = {THIS_BUILD: confined, NO_WALLS: plain}
        places = {name: Place(side.workspace, partial(side.run, tty=False)) for name, side in sides.items()}
        if BWRAP:
            places[BUBBLEWRAP] = bubblewrap_place(plain)
        else:
            print("  bwrap is not installed, so the rows of bubblewrap are left out", flush=True)
        for place in places.values():
            fill_workspace(place.workspace, packages, server)
        # This shell keeps the cell standing while the other sides have their turns.
        confined.create_shell()
        for program, jobs in make_jobs(server).items():
            if not shutil.which(program, path=plain.env["PATH"]):
                print(f"  {program} is not installed, so its rows are left out", flush=True)
                continue
            for job in jobs:
                compare_job(job, places, server)
