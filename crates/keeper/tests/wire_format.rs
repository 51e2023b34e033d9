//! Pins the bytes of the keeper's channel. Keepers outlive upgrades, so a new daemon must still speak to an old one.

use serde::Serialize;
use serde::de::DeserializeOwned;
use shelld_cell::channel::Confinement;
use shelld_keeper::channel::{
    self, Exit, Extent, ForegroundProcess, Greeting, Launch, Modes, Notice, Probe, ProbeTiming, Request, Signal,
    Status, StopStep, Target, TerminalUse, TimeLimit,
};
use shelld_os::{Connection, ThreadState, Timer, TimerKind};

const STATUS_JSON: &str = concat!(
    r#"{"pid":7,"logs":[{"first":1,"end":2,"spilled":true},{"first":0,"end":0,"spilled":false}],"#,
    r#""output_at":3,"streaming":true,"run":4,"run_start":5,"run_error":"failed","#,
    r#""exit":{"code":130,"signal":2,"end":6,"at":8},"closed":"killed","gone":true}"#,
);

const LAUNCH_JSON: &str = concat!(
    r#"{"program":"sh","args":["-i"],"env":[[{"Unix":[65]},{"Unix":[98]}]],"cwd":"folder","size":[80,24],"#,
    r#""live":true,"log_bytes":9,"descriptors":1024,"run":2,"session_memo":"s","run_memo":"r"}"#,
);

/// Checks that `message` is written as `json`, and that reading `json` loses nothing.
#[track_caller]
fn check<Message: Serialize + DeserializeOwned>(message: Message, json: &str) {
    assert_eq!(serde_json::to_string(&message).unwrap(), json);
    let read: Message = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&read).unwrap(), json);
}

fn status() -> Status {
    Status {
        pid: 7,
        logs: [Extent { first: 1, end: 2, in_memory: true }, Extent::default()],
        output_at: 3,
        streaming: true,
        run: 4,
        run_start: 5,
        run_error: Some("failed".into()),
        timed_out_run: None,
        init_pid: None,
        outside_exit: None,
        exit: Some(Exit { code: 130, signal: Some(2), end: 6, at: 8 }),
        closed: Some("killed".into()),
        finished: true,
    }
}

fn launch() -> Box<Launch> {
    Box::new(Launch {
        program: "sh".into(),
        args: vec!["-i".into()],
        env: vec![("A".into(), "b".into())],
        text_env: Vec::new(),
        cwd: "folder".into(),
        size: Some((80, 24)),
        live: true,
        stdin_socket: None,
        log_bytes: 9,
        descriptor_limit: Some(1024),
        run: 2,
        session_metadata: "s".into(),
        run_metadata: "r".into(),
    })
}

/// The variables of a launch are tagged with the system's name.
fn for_this_system(pieces: &[&str]) -> String {
    pieces.concat().replace("Unix", if cfg!(windows) { "Windows" } else { "Unix" })
}

#[test]
fn a_start_request_keeps_its_json() {
    let json = for_this_system(&[r#"{"start":{"id":1,"launch":"#, LAUNCH_JSON, "}}"]);
    check(Request::Start { id: 1, launch: launch() }, &json);
}

#[test]
fn variables_as_text_keep_their_json() {
    let mut launch = launch();
    launch.move_text_variables();
    let json = LAUNCH_JSON.replace(r#"[[{"Unix":[65]},{"Unix":[98]}]]"#, r#"[],"text_env":[["A","b"]]"#);
    check(launch, &json);
}

#[cfg(unix)]
#[test]
fn a_variable_that_is_not_text_arrives_exactly() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let latin = (OsStr::new("C"), OsStr::from_bytes(b"caf\xe9"));
    let mut launch = launch();
    launch.env.push((latin.0.into(), latin.1.into()));
    launch.move_text_variables();
    let received: Launch = serde_json::from_str(&serde_json::to_string(&launch).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(received.variables()), [latin, (OsStr::new("A"), OsStr::new("b"))]);
}

#[test]
fn a_confined_start_keeps_its_json() {
    let mut confinement = Confinement {
        cell: "cell".into(),
        session: Default::default(),
        is_read_only: true,
        readable_files: vec!["a".into()],
        writable_files: vec!["b".into()],
    };
    confinement.session.0 = "s".into();
    let outside_env = vec![("C".into(), "d".into())];
    let json = for_this_system(&[
        r#"{"start_confined":{"id":1,"launch":"#,
        LAUNCH_JSON,
        r#","confinement":{"cell":"cell","session":"s","is_read_only":true,"readable_files":["a"],"#,
        r#""writable_files":["b"]},"outside_env":[[{"Unix":[67]},{"Unix":[100]}]]}}"#,
    ]);
    check(Request::StartConfined { id: 1, launch: launch(), confinement, outside_env }, &json);
}

#[test]
fn a_run_outside_keeps_its_json() {
    let json = for_this_system(&[r#"{"begin_outside":{"launch":"#, LAUNCH_JSON, "}}"]);
    check(Request::BeginOutside { launch: launch() }, &json);
}

#[test]
fn the_status_of_a_confined_session_keeps_its_json() {
    let outside_exit = Some(Exit { code: 1, signal: None, end: 10, at: 11 });
    let json = concat!(
        r#"{"pid":7,"logs":[{"first":1,"end":2,"spilled":true},{"first":0,"end":0,"spilled":false}],"#,
        r#""output_at":3,"streaming":true,"run":4,"run_start":5,"run_error":"failed","#,
        r#""init_pid":9,"outside_exit":{"code":1,"signal":null,"end":10,"at":11},"#,
        r#""exit":{"code":130,"signal":2,"end":6,"at":8},"closed":"killed","gone":true}"#,
    );
    check(Status { init_pid: Some(9), outside_exit, ..status() }, json);
}

#[test]
fn every_other_request_keeps_its_json() {
    check(
        Request::Begin {
            run: 1,
            run_metadata: "m".into(),
            script: "s".into(),
            line: "l".into(),
            end_marker: "c".into(),
        },
        r#"{"begin":{"run":1,"memo":"m","script":"s","line":"l","cue":"c"}}"#,
    );
    check(Request::Prompt { line: "l".into(), always: true }, r#"{"prompt":{"line":"l","always":true}}"#);
    check(Request::Input { id: 1, run: 2, secret: 3 }, r#"{"input":{"id":1,"run":2,"secret":3}}"#);
    check(Request::CleanUpRun { run: 1, restore_modes: true }, r#"{"tidy":{"run":1,"restore_modes":true}}"#);
    check(Request::AppendToLog, r#""note""#);
    check(Request::Resize { id: 1, cols: 80, rows: 24 }, r#"{"resize":{"id":1,"cols":80,"rows":24}}"#);
    check(Request::Probe { id: 1 }, r#"{"probe":{"id":1}}"#);
    check(
        Request::Signal { run: 1, target: Target::Shell, signal: Signal::Interrupt },
        r#"{"signal":{"run":1,"target":"shell","signal":"interrupt"}}"#,
    );
    check(Target::Foreground, r#""foreground""#);
    check([Signal::Urgent, Signal::Terminate, Signal::Kill], r#"["urgent","terminate","kill"]"#);
    check(Request::Close { reason: "r".into() }, r#"{"close":{"reason":"r"}}"#);
    check(Request::Release, r#""release""#);
    let steps = vec![StopStep { after_ms: 3, request: Request::Release, payload: vec![4] }];
    check(
        Request::LimitTime(TimeLimit { run: 1, after_ms: 2, end_marker: "end".into(), steps }),
        r#"{"limit_time":{"run":1,"after_ms":2,"end_marker":"end","steps":[{"after_ms":3,"request":"release","payload":[4]}]}}"#,
    );
}

#[test]
fn every_notice_keeps_its_json() {
    let greeting = Greeting {
        version: 1,
        keeper_pid: 2,
        terminal: Some("tty".into()),
        session_metadata: "s".into(),
        run_metadata: "r".into(),
        status: status(),
    };
    let greeting_start =
        r#"{"greeting":{"version":1,"keeper_pid":2,"terminal":"tty","session_memo":"s","run_memo":"r","status":"#;
    check(Notice::Greeting(Box::new(greeting)), &[greeting_start, STATUS_JSON, "}}"].concat());
    check(Notice::Status(status()), &[r#"{"status":"#, STATUS_JSON, "}"].concat());
    check(Notice::MemoryLog { stream: 1, start: 2 }, r#"{"spill":{"stream":1,"start":2}}"#);
    check(Notice::Answer { id: 1, result: Ok(None) }, r#"{"answer":{"id":1,"result":{"Ok":null}}}"#);
    check(Notice::Answer { id: 1, result: Err("no".into()) }, r#"{"answer":{"id":1,"result":{"Err":"no"}}}"#);

    let threads = [
        ThreadState::Elsewhere,
        ThreadState::Unknown,
        ThreadState::Polling,
        ThreadState::Running,
        ThreadState::Reading,
    ];
    let terminal = TerminalUse {
        unread: true,
        modes: Some(Modes { canonical: true, echo: false, eof: 4, raw_output: false }),
        foreground: vec![ForegroundProcess { pid: 3, threads: threads.into(), ..ForegroundProcess::default() }],
        ..TerminalUse::default()
    };
    let probe = Probe { end: 2, terminal, ..Probe::default() };
    let probe_json = concat!(
        r#"{"answer":{"id":1,"result":{"Ok":{"end":2,"unread":true,"modes":{"canonical":true,"echo":false,"eof":4},"#,
        r#""foreground":[{"pid":3,"threads":["elsewhere","unknown","polling","running","reading"]}]}}}}"#,
    );
    check(Notice::Answer { id: 1, result: Ok(Some(probe)) }, probe_json);
}

#[test]
fn a_probe_of_a_relay_keeps_its_json() {
    let timers = vec![Timer { thread: 4, left_us: 50, kind: TimerKind::Terminal }];
    let threads = [ThreadState::Polling].into();
    let relay = ForegroundProcess { pid: 3, threads, parent: 2, cpu_us: 9, timers, reads_in_other_thread: true };
    let terminal = TerminalUse {
        modes: Some(Modes { raw_output: true, ..Modes::default() }),
        detached: vec![relay],
        inner: vec![TerminalUse::default()],
        connection: Some(Connection::Local),
        ..TerminalUse::default()
    };
    let json = concat!(
        r#"{"end":2,"unread":false,"modes":{"canonical":false,"echo":false,"eof":0,"raw_output":true},"#,
        r#""foreground":[],"detached":[{"pid":3,"threads":["polling"],"parent":2,"cpu_us":9,"#,
        r#""timers":[{"thread":4,"left_us":50,"kind":"terminal"}],"reads_in_other_thread":true}],"#,
        r#""inner":[{"unread":false,"modes":null,"foreground":[]}],"connection":"local","#,
        r#""timing":{"start_us":5,"end_us":6},"after_escape":true}"#,
    );
    check(Probe { end: 2, terminal, timing: Some(ProbeTiming { start_us: 5, end_us: 6 }), after_escape: true }, json);
    check(([TimerKind::Sleep, TimerKind::Other], Connection::Network), r#"[["sleep","other"],"network"]"#);
}

#[test]
fn a_frame_keeps_its_layout() {
    let mut frame = Vec::new();
    channel::encode(&Request::Release, b"abc", &mut frame).unwrap();
    assert_eq!(frame, b"\x09\0\0\0\x03\0\0\0\"release\"abc");
}
