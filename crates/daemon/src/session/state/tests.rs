//! Each row gives a state, an event, and what must follow.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use shelld_keeper::channel::{self, Exit, Extent, ForegroundProcess, Probe, Status, TerminalUse};
use shelld_os::ThreadState;
use shelld_protocol::{Cursor, EndReason, RunId, RunRow, RunStatus, SessionRow, ShellKind, State, Timestamp};
use shelld_terminal::Modes;

use super::Effect::*;
use super::Phase::*;
use super::*;
use crate::session::typing::RunEdit;
use crate::store::SessionRecord;
use crate::undo::Recorded;

/// The number of the command that [`running`] runs.
const RUN: u64 = 7;
const RUN_ENDED: [Effect; 2] = [SaveRun, PublishRun];
const ROW_CHANGED: [Effect; 2] = [SaveSession, PublishSession];

/// A state with its own clock, which only the test moves.
struct Fixture {
    state: SessionState,
    now: Now,
}

impl Fixture {
    fn new(command: Option<RunRow>) -> Self {
        let record = SessionRecord {
            row: SessionRow { one_shot: command.is_some(), cwd: "/start".into(), ..SessionRow::default() },
            named_folder: None,
            kind: ShellKind::Bash,
            nonce: String::new(),
            size: Some((80, 24)),
            search_path: String::new(),
            log_format: 1,
            logs: Default::default(),
            cursors: Default::default(),
            held: Default::default(),
            bookmark: None,
            confinement: None,
            has_agent_key: false,
            script_revision: 0,
        };
        let now = Now { instant: Instant::now(), timestamp: Timestamp(1000) };
        Self { state: SessionState::new(record, command, now.instant), now }
    }

    fn apply(&mut self, event: Event<'_>) -> Vec<Effect> {
        self.state.apply(event, self.now)
    }

    fn after(mut self, event: Event<'_>) -> Self {
        self.apply(event);
        self
    }

    fn later(mut self, ms: u64) -> Self {
        self.now.instant += Duration::from_millis(ms);
        self.now.timestamp.0 += ms;
        self
    }

    fn run(&self) -> &RunRow {
        &self.state.latest_run.as_ref().unwrap().row
    }
}

fn row(number: u64) -> RunRow {
    RunRow {
        run: RunId(format!("{number:x}")),
        command: "make".into(),
        status: RunStatus::Running,
        ..RunRow::default()
    }
}

/// The status of a keeper whose current run started at offset 10, and whose log ends at `end`.
fn status(run: u64, end: u64) -> Status {
    let log = Extent { end, ..Extent::default() };
    Status { pid: 42, run, run_start: 10, logs: [log, Extent::default()], ..Status::default() }
}

fn exited(status: Status, code: i32) -> Status {
    Status { exit: Some(Exit { code, signal: None, end: 30, at: 2000 }), ..status }
}

fn report(status: &Status, marks: RunMarks) -> Event<'_> {
    Event::KeeperReported { status, scan: Scan { marks, ..Scan::default() } }
}

fn no_marks() -> RunMarks {
    RunMarks { run: RUN, ..RunMarks::default() }
}

fn start_mark() -> RunMarks {
    RunMarks { has_started: true, ..no_marks() }
}

fn end_mark(run: u64, exit_code: i32) -> RunMarks {
    RunMarks { run, end: Some(EndMark { exit_code, cwd: Some("/next".into()), offset: 30 }), ..RunMarks::default() }
}

fn starting() -> Fixture {
    Fixture::new(None)
}

fn idle() -> Fixture {
    starting().after(report(&status(0, 5), end_mark(0, 0)))
}

/// The command is on its way to the shell.
fn sent() -> Fixture {
    idle().after(Event::CommandSent(Box::new(row(RUN))))
}

fn running() -> Fixture {
    sent().after(report(&status(RUN, 20), start_mark()))
}

fn one_shot() -> Fixture {
    Fixture::new(Some(row(RUN))).after(report(&status(RUN, 20), no_marks()))
}

fn probe(threads: &[ThreadState]) -> Probe {
    let process =
        ForegroundProcess { pid: 43, threads: BTreeSet::from_iter(threads.iter().copied()), ..Default::default() };
    let modes = channel::Modes { canonical: true, echo: true, eof: 4, raw_output: false };
    let terminal = TerminalUse { modes: Some(modes), foreground: vec![process], ..TerminalUse::default() };
    Probe { end: 20, terminal, ..Probe::default() }
}

fn probed(probe: &Probe) -> Event<'_> {
    Event::Probed { probe, input_count_before: 0, asks_for_secret: !probe.terminal.modes.unwrap().echo }
}

fn held(text: &str, may_hold_secret: bool) -> Event<'static> {
    Event::RunInputEdited {
        run: RUN,
        typist: "a",
        edit: RunEdit { held: text.into(), may_hold_secret, ..RunEdit::default() },
    }
}

#[test]
fn each_event_gives_its_phase_and_effects() {
    let printing = status(RUN, 40);
    let shell_exited = exited(status(RUN, 40), 3);
    let all_gone = Status { finished: true, ..shell_exited.clone() };
    let undelivered = Status { run_error: Some("disk full".into()), ..status(RUN, 10) };
    let before_the_command = status(0, 8);
    let mut trimmed = status(0, 900);
    trimmed.logs[0].first = 500;
    let reading = probe(&[ThreadState::Reading]);
    let with_answers = |marks| Event::KeeperReported {
        status: &printing,
        scan: Scan { marks, query_answers: b"answer".to_vec(), ..Scan::default() },
    };
    let interrupt = || Event::InterruptRequested { run: RUN };
    let end = || report(&printing, end_mark(RUN, 0));
    let idle_line = |line: &str| Event::IdleLineEdited { typist: "a", line: line.into() };
    let cursors = |stdout| Event::CursorsMoved { client: "a", cursors: [stdout, 0] };
    let ended_with = |clean_up: &[Effect]| [&RUN_ENDED, clean_up, &ROW_CHANGED].concat();
    let committed = || vec![SaveSession, Commit];

    #[rustfmt::skip]
    let table = [
        ("rc files print", starting(), report(&before_the_command, RunMarks::default()), Starting, vec![]),
        ("a shell gets ready", starting(), report(&before_the_command, end_mark(0, 0)), Idle, ROW_CHANGED.into()),
        ("an rc file exits", starting(), report(&shell_exited, RunMarks::default()), Exited, ROW_CHANGED.into()),
        ("a starting shell is adopted", starting(), Event::Adopted, Starting, vec![SaveSession]),
        ("its first mark was trimmed", starting().after(report(&trimmed, RunMarks::default())), Event::Adopted, Idle, vec![SaveSession]),

        ("a command is sent", idle(), Event::CommandSent(Box::new(row(RUN))), Running, vec![PublishSession]),
        ("it starts", sent(), report(&printing, start_mark()), Running, vec![SaveRun, PublishRun]),
        ("it starts and ends at once", sent(), end(), Idle, ended_with(&[])),
        ("it cannot be handed over", sent(), report(&undelivered, no_marks()), Idle,
            [vec![LogUndeliveredCommand("disk full".into())], ended_with(&[])].concat()),
        ("the previous command's mark comes late", sent(), report(&before_the_command, end_mark(0, 0)), Running, vec![]),
        ("it prints", running(), report(&printing, no_marks()), Running, vec![]),
        ("it asks the terminal", running(), with_answers(no_marks()), Running, vec![AnswerQueries(b"answer".into())]),
        ("it asks and ends", running(), with_answers(end_mark(RUN, 0)), Idle, ended_with(&[])),
        ("it ends", running(), end(), Idle, ended_with(&[])),
        ("its end mark is repeated", running().after(end()), end(), Idle, vec![]),
        ("it ends after input", running().after(Event::InputSent), end(), Idle,
            ended_with(&[DiscardUnreadInput { restore_modes: false }])),

        ("it is interrupted", running(), interrupt(), Running, vec![SaveRun]),
        ("it ends after that", running().after(interrupt()), end(), Idle,
            ended_with(&[DiscardUnreadInput { restore_modes: true }, ResetScreenModes])),
        ("the interrupt comes too late", running().after(end()), interrupt(), Idle, vec![]),
        ("the interrupt is for another run", running(), Event::InterruptRequested { run: RUN - 1 }, Running, vec![]),

        ("it starts to wait", running(), probed(&reading), Running, vec![PublishSession]),
        ("it still waits", running().after(probed(&reading)), probed(&reading), Running, vec![]),
        ("it prints after waiting", running().after(probed(&reading)), report(&printing, no_marks()), Running, ROW_CHANGED.into()),
        ("input overtakes a probe", running().after(Event::InputSent), probed(&reading), Running, vec![]),
        ("a probe comes before the shell has the command", sent(), probed(&reading), Running, vec![]),
        ("an idle shell is probed", idle(), probed(&reading), Idle, vec![]),

        ("the shell exits in a command", running(), report(&shell_exited, no_marks()), Exited, ended_with(&[])),
        ("its last job ends", running().after(report(&shell_exited, no_marks())), report(&all_gone, no_marks()), Finished, ROW_CHANGED.into()),
        ("a one-shot ends", one_shot(), report(&all_gone, no_marks()), Finished, ended_with(&[])),
        ("an interrupted one-shot needs no clean-up", one_shot().after(interrupt()), report(&all_gone, no_marks()), Finished, ended_with(&[])),
        ("a close is requested", running(), Event::CloseRequested(EndReason::Closed), Running, vec![]),

        ("it is resized", idle(), Event::Resized { cols: 9, rows: 9 }, Idle, vec![SaveSession]),
        ("a client reads on", idle(), cursors(5), Idle, committed()),
        ("a client reads again", idle().after(cursors(5)), cursors(3), Idle, vec![]),
        ("a purged session is read", idle().after(Event::Purged), cursors(5), Idle, vec![Commit]),

        ("half a line is typed", idle(), idle_line("ec"), Idle, committed()),
        ("a whole line is typed", idle(), idle_line(""), Idle, vec![]),
        ("a line is denied", idle().after(idle_line("rm")), Event::LineDenied { typist: "a" }, Idle, committed()),
        ("text is held from a nested shell", running(), held("ec", false), Running, committed()),
        ("held text may be a secret", running(), held("hunter2", true), Running, vec![]),
        ("text is held after the end", running().after(end()), held("ec", false), Idle, vec![]),
    ];
    for (name, mut fixture, event, phase, effects) in table {
        let actual = fixture.apply(event);
        assert_eq!((fixture.state.phase, actual), (phase, effects), "{name}");
    }
}

#[test]
fn a_run_and_its_session_say_how_they_ended() {
    let lost = Status { finished: true, closed: Some("lost".into()), ..status(RUN, 40) };
    let evicted = Status { closed: Some("evicted".into()), ..exited(status(RUN, 40), 129) };
    let undelivered = Status { run_error: Some(String::new()), ..status(RUN, 40) };
    for (status, marks, exit_code, end, end_reason) in [
        (status(RUN, 40), end_mark(RUN, 2), Some(2), 30, None),
        (exited(status(RUN, 40), 3), no_marks(), Some(3), 30, Some(EndReason::Exit)),
        // The command's own code stands, even if the shell has exited since.
        (exited(status(RUN, 40), 3), end_mark(RUN, 2), Some(2), 30, Some(EndReason::Exit)),
        (evicted, no_marks(), Some(129), 30, Some(EndReason::Evicted)),
        (lost, no_marks(), None, 40, Some(EndReason::Lost)),
        (undelivered, no_marks(), None, 10, None),
    ] {
        let fixture = running().later(250).after(report(&status, marks));
        let run = fixture.run();
        assert_eq!((run.status, run.duration_ms), (RunStatus::Ended, Some(250)), "{status:?}");
        assert_eq!((run.exit_code, run.start, run.end), (exit_code, Some(Cursor(10)), Some(Cursor(end))), "{status:?}");
        let session = &fixture.state.record.row;
        assert_eq!((session.exit_code, session.end_reason), (exit_code, end_reason), "{status:?}");
    }
}

#[test]
fn an_adopted_run_is_timed_by_its_row() {
    let mut fixture = running();
    let row = RunRow { started_at: Some(Timestamp(1200)), ..row(RUN) };
    fixture.state = SessionState::restore(fixture.state.record, Running, Some(row), fixture.now.instant);
    let fixture = fixture.after(report(&exited(status(RUN, 40), 0), no_marks()));
    assert_eq!(fixture.run().duration_ms, Some(800));
}

#[test]
fn marks_give_the_next_command_its_folder_and_path() {
    // A piece may come again, and one that follows a gap counts for nothing.
    let pieces = [(0, "/old"), (0, "/b"), (2, "in"), (2, "in"), (9, "/lost")];
    let search_path = pieces.map(|(offset, piece)| (offset, piece.to_owned())).into();
    let marks = RunMarks { search_path, ..end_mark(RUN, 0) };
    let mut fixture = running();
    fixture.state.record.row.cwd = "/start".into();
    let record = fixture.after(report(&status(RUN, 40), marks)).state.record;
    assert_eq!((record.row.cwd.to_str(), record.search_path.as_str()), (Some("/next"), "/bin"));
}

#[test]
fn a_probe_says_what_the_program_waits_for() {
    use State::{Running as AtWork, WaitingForInput, WaitingForSecret};
    use ThreadState::{Polling, Reading, Running as Computing, Unknown};

    let mut unread = probe(&[Reading]);
    unread.terminal.unread = true;
    let overtaken = Probe { end: 15, ..probe(&[Polling]) };
    let mut no_echo = probe(&[Reading]);
    no_echo.terminal.modes.as_mut().unwrap().echo = false;
    for (probe, shows_prompt, quiet_ms, expected) in [
        (probe(&[Reading]), false, 0, WaitingForInput),
        (no_echo, false, 0, WaitingForSecret),
        (unread, true, 500, AtWork),
        (probe(&[Computing]), true, 500, AtWork),
        (probe(&[Reading, Computing]), true, 500, AtWork),
        (probe(&[Polling]), false, 500, AtWork),
        (probe(&[Polling]), true, 0, WaitingForInput),
        (overtaken, true, 500, AtWork),
        (probe(&[Unknown]), true, 199, AtWork),
        (probe(&[Unknown]), true, 200, WaitingForInput),
    ] {
        let mut fixture = running().later(quiet_ms);
        fixture.state.modes = Modes { unfinished_line: shows_prompt, ..Modes::default() };
        assert_eq!(fixture.after(probed(&probe)).state.public_state(), expected, "{probe:?} after {quiet_ms} ms");
    }
}

#[test]
fn the_first_reason_to_close_stays() {
    let fixture =
        idle().after(Event::CloseRequested(EndReason::Evicted)).after(Event::CloseRequested(EndReason::Closed));
    assert_eq!(fixture.state.closing, Some(EndReason::Evicted));
}

#[test]
fn the_client_that_is_furthest_behind_makes_room_for_a_new_one() {
    let mut fixture = idle();
    for position in 1..=65 {
        fixture.apply(Event::CursorsMoved { client: &format!("client {position}"), cursors: [position, 0] });
    }
    let cursors = &fixture.state.record.cursors;
    assert_eq!((cursors.len(), cursors.get("client 1"), cursors.get("client 2")), (64, None, Some(&[2, 0])));
}

#[test]
fn a_line_for_a_nested_shell_ends_with_its_run_and_one_for_the_idle_shell_does_not() {
    let fixture =
        running().after(held("nested", false)).after(Event::IdleLineEdited { typist: "b", line: "idle".into() });
    assert_eq!(fixture.state.typing.pending("a").as_deref(), Some("nested"));
    let typing = fixture.after(report(&status(RUN, 40), end_mark(RUN, 0))).state.typing;
    assert_eq!((typing.pending("a"), typing.pending("b").as_deref()), (None, Some("idle")));
}

#[test]
fn an_unfinished_line_is_restored_only_while_its_shell_lives() {
    for (phase, expected) in [(Idle, Some("ec")), (Finished, None)] {
        let fixture = idle().after(Event::IdleLineEdited { typist: "a", line: "ec".into() });
        let restored = SessionState::restore(fixture.state.record, phase, None, fixture.now.instant);
        assert_eq!(restored.typing.pending("a").as_deref(), expected);
    }
}

#[test]
fn changes_go_into_the_latest_row_unless_that_has_been_purged() {
    let not_recorded = || Event::ChangesRecorded(Recorded::failed("the disk is full".into()));
    let mut fixture = running();
    assert_eq!(fixture.apply(not_recorded()), [SaveRun, Commit, PublishRun]);
    assert_eq!(fixture.run().not_recorded.as_deref(), Some("the disk is full"));
    assert_eq!(running().after(Event::Purged).apply(not_recorded()), []);
}
