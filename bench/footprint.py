"""The memory of one cell, and of a watched tree."""

from contextlib import suppress
from pathlib import Path

from confinement import Side
from memory import pss_mib, sum_field
from undo import FILES_PER_FOLDER, write_tree

CELLS = 20
BASE_FILES = 1_000
MORE_FILES = 10_000
MORE_FOLDERS = 5_000

# These lines of /proc/meminfo leave out the caches that the kernel can drop.
KERNEL_FIELDS = ["SUnreclaim:", "KernelStack:", "PageTables:", "Percpu:"]


def warden_pids(side: Side) -> list[int]:
    """A warden's command line is `shelld ward FOLDER`, with a folder in its daemon's state."""
    pids = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if f"\0ward\0{side.state}/".encode() in file.read_bytes():
                pids.append(int(file.parent.name))
    if not pids:
        raise RuntimeError("no warden was found")
    return pids


def new_workspace(side: Side, name: str) -> str:
    folder = side.root / "workspaces" / name
    folder.mkdir(parents=True)
    return str(folder)


def open_workspaces(side: Side, count: int) -> None:
    """Each gets a live shell, which keeps its cell standing."""
    for number in range(count):
        side.check(side.client.call("create", workspace=new_workspace(side, str(number))))


def kernel_mib() -> float:
    return sum(sum_field(field, [Path("/proc/meminfo")]) for field in KERNEL_FIELDS) / 1024


def growth_for_each_workspace(side: Side) -> tuple[float, float]:
    """The MiB that a workspace with one shell adds to the daemon, and to the kernel."""
    side.create_shell()
    daemon_before, kernel_before = pss_mib([side.process.pid]), kernel_mib()
    open_workspaces(side, CELLS)
    return (pss_mib([side.process.pid]) - daemon_before) / CELLS, (kernel_mib() - kernel_before) / CELLS


def print_cell(programs: Path) -> None:
    # Both stay until the end, so that neither frees kernel memory while the other is measured.
    with Side(programs, is_confined=False) as plain, Side(programs, is_confined=True) as confined:
        plain_daemon, plain_kernel = growth_for_each_workspace(plain)
        daemon, kernel = growth_for_each_workspace(confined)
        wardens = warden_pids(confined)
        print(f"  each of {CELLS} cells, its warden: {pss_mib(wardens) / len(wardens):.2f} MiB PSS")
        print(f"  each of {CELLS} cells, in the daemon: {daemon - plain_daemon:.2f} MiB PSS")
        print(f"  each of {CELLS} cells, in the whole machine's kernel: {kernel - plain_kernel:.2f} MiB", flush=True)


def count_watches(pids: list[int]) -> int:
    """The daemon holds the warden's inotify instance too, so a watch may be listed twice."""
    watches: set[str] = set()
    for file in [file for pid in pids for file in Path(f"/proc/{pid}/fdinfo").iterdir()]:
        with suppress(FileNotFoundError):
            watches.update(line for line in file.read_text().splitlines() if line.startswith("inotify wd:"))
    return len(watches)


def measure_tree(programs: Path, file_count: int, folder_count: int) -> dict[str, float]:
    """Pages of the program's own file are left out, since they do not depend on the tree."""
    with Side(programs, is_confined=True) as side:
        write_tree(side.workspace / "src", file_count)
        for number in range(folder_count - file_count // FILES_PER_FOLDER):
            (side.workspace / "empty" / str(number // 100) / str(number)).mkdir(parents=True)
        side.create_shell()
        side.wait_for_first_copy()
        pids = [side.process.pid, *warden_pids(side)]
        daemon, warden = (sum_field("Pss_Anon:", [Path(f"/proc/{pid}/smaps_rollup")]) for pid in pids)
        return {"KiB in the daemon": daemon, "KiB in the warden": warden, "inotify watches": count_watches(pids)}


def print_watched_tree(programs: Path) -> None:
    """Each of two trees has more of one thing than a third tree, and as much of the other."""
    folders = (BASE_FILES + MORE_FILES) // FILES_PER_FOLDER
    base = measure_tree(programs, BASE_FILES, folders)
    larger = [
        ("folders", MORE_FOLDERS, measure_tree(programs, BASE_FILES, folders + MORE_FOLDERS)),
        ("files", MORE_FILES, measure_tree(programs, BASE_FILES + MORE_FILES, folders)),
    ]
    for unit, added, figures in larger:
        parts = [f"{round((figures[name] - base[name]) * 1000 / added)} {name}" for name in figures]
        print(f"  each 1000 watched {unit}: {', '.join(parts)}", flush=True)
