"""The cost of recording changes, beside the same build with it off and beside a shadow git."""

import random
import shutil
import statistics
from functools import partial
from pathlib import Path

from harness import THIS_BUILD, Builds, Daemon, Work, compare, interleave, print_ratio, print_ratios, time_ms

SHADOW_GIT = "shadow git"
UNDO_OFF = "undo off"

TREE_FILES = [1_000, 10_000, 100_000]
REPOSITORY_FILES = 20_000
FILES_PER_FOLDER = 20
FOLDERS_PER_GROUP = 50
LINES_PER_FILE = 50

FIRST_COPY_ROUNDS = 3
CALL_ROUNDS = 300
GIT_ROUNDS = 21

EDITED_FILE = "src/0/0/0.txt"
# Each edit gives the file a content that the store does not have yet.
EDIT = f"echo $RANDOM >> {EDITED_FILE}"
# The policy finds that this may write, so it gets both of its checkpoints.
NO_CHANGE = f"true || echo >> {EDITED_FILE}"
READ = f"test -e {EDITED_FILE}"


class Side(Daemon):
    """A daemon whose workspace has `file_count` files."""

    def __init__(self, programs: Path, file_count: int, is_recording: bool) -> None:
        super().__init__(programs, "workspace")
        self.is_recording = is_recording
        with (self.state / "config.toml").open("a") as config:
            config.write(f"[undo]\nenabled = {str(is_recording).lower()}\n")
        write_tree(self.workspace / "src", file_count)

    def in_live_shell(self, command: str) -> Work:
        return partial(self.run, command, self.client.create_shell())

    def run(self, command: str, session: str) -> None:
        reply = self.client.run(command, session)
        if self.is_recording and "not_recorded" in reply:
            raise RuntimeError(f"{command} was not recorded: {reply}")
        if ("changes" in reply) != (self.is_recording and command == EDIT):
            raise RuntimeError(f"{command} has the wrong changes: {reply}")

    def git(self, *args: str) -> None:
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        self.run_program("git", *settings, *args)


class ShadowGit:
    """A repository outside the workspace, in which agents keep their checkpoints."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.folder = side.root / "shadow"
        self.git = partial(side.git, f"--git-dir={self.folder}", "--work-tree=.")

    def first_copy(self) -> None:
        self.git("init")
        self.checkpoint()

    def checkpoint(self) -> None:
        self.git("add", "--all")
        self.git("write-tree")

    def edit_and_checkpoint(self) -> None:
        with (self.side.workspace / EDITED_FILE).open("a") as file:
            file.write("more\n")
        self.checkpoint()


def write_tree(top: Path, file_count: int) -> None:
    """Files of about 2 kB, no two alike, which compress about as well as source code."""
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdefghijklmnop", k=generator.randint(2, 10))) for _ in range(100)]
    lines = [f"    {' '.join(generator.choices(words, k=5))}\n" for _ in range(10_000)]
    for number in range(file_count):
        folder_number = number // FILES_PER_FOLDER
        folder = top / str(folder_number // FOLDERS_PER_GROUP) / str(folder_number)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text("".join(generator.choices(lines, k=LINES_PER_FILE)))


def median_ms(work: Work) -> float:
    return statistics.median(interleave(GIT_ROUNDS, {"work": work})["work"])


def extra_ms(recording: Side, plain: Side, command: str) -> float:
    """What recording adds to a command: the checkpoints before and after it, and the summary of its changes."""
    sides = {THIS_BUILD: recording.in_live_shell(command), UNDO_OFF: plain.in_live_shell(command)}
    times = interleave(CALL_ROUNDS, sides)
    return statistics.median(times[THIS_BUILD]) - statistics.median(times[UNDO_OFF])


def compare_first_copy(title: str, recording: Side, shadow: ShadowGit) -> None:
    times: dict[str, list[float]] = {THIS_BUILD: [], SHADOW_GIT: []}
    for _ in range(FIRST_COPY_ROUNDS):
        shutil.rmtree(recording.state / "undo", ignore_errors=True)
        shutil.rmtree(shadow.folder, ignore_errors=True)
        recording.restart()
        times[THIS_BUILD].append(time_ms(recording.wait_for_first_copy))
        times[SHADOW_GIT].append(time_ms(shadow.first_copy))
    print_ratios(title, times)


def compare_with_shadow_git(programs: Path, file_count: int) -> float:
    """Gives what recording adds to an edit. Two checkpoints of ours are set against a single one of git's."""
    with Side(programs, file_count, True) as recording, Side(programs, file_count, False) as plain:
        shadow = ShadowGit(plain)
        compare_first_copy(f"first copy of {file_count} files", recording, shadow)
        no_change_ms = extra_ms(recording, plain, NO_CHANGE)
        print_ratio(f"no change in {file_count} files", SHADOW_GIT, no_change_ms, median_ms(shadow.checkpoint), "ms")
        edit_ms = extra_ms(recording, plain, EDIT)
        git_ms = median_ms(shadow.edit_and_checkpoint)
        print_ratio(f"one change in {file_count} files", SHADOW_GIT, edit_ms, git_ms, "ms")
        return edit_ms


def compare_in_repository(programs: Path) -> None:
    with Side(programs, REPOSITORY_FILES, True) as recording, Side(programs, REPOSITORY_FILES, False) as plain:
        for side in [recording, plain]:
            for args in [["init"], ["add", "."], ["commit", "-m", "Start"], ["gc"]]:
                side.git(*args)
        recording.wait_for_first_copy()
        edit_ms = extra_ms(recording, plain, EDIT)
        status_ms = median_ms(partial(plain.git, "status"))
        print_ratio(f"one change in {REPOSITORY_FILES} files", "git status", edit_ms, status_ms, "ms")
        reads = {THIS_BUILD: recording.in_live_shell(READ), UNDO_OFF: plain.in_live_shell(READ)}
        compare("a command that only reads", CALL_ROUNDS, reads)


def undo(builds: Builds) -> None:
    edit_ms = [compare_with_shadow_git(builds.this, file_count) for file_count in TREE_FILES]
    print_ratio(f"one change in {TREE_FILES[-1]} files", str(TREE_FILES[0]), edit_ms[-1], edit_ms[0], "ms")
    compare_in_repository(builds.this)
