//! Runs on pipes, and the job that holds their processes.

use std::fs;

use serde_json::json;
use shelld_os::is_alive;
use shelld_protocol::{CloseParams, InterruptParams, ListParams, ReadParams, State};

use crate::bed::{Bed, eventually};

#[test]
fn a_run_gives_both_streams_and_its_exit_code() {
    let reply = Bed::new().run("echo \"a & b\"\n>&2 echo trouble\nexit /b 7");
    assert_eq!((reply.state, reply.exit_code), (State::Exited, Some(7)));
    assert_eq!((&*reply.output, reply.stderr.as_deref()), ("\"a & b\"\n", Some("trouble\n")));
}

#[test]
fn the_last_command_gives_the_exit_code() {
    let bed = Bed::new();
    assert_eq!(bed.run("cmd /d /c exit 3").exit_code, Some(3));
    assert_eq!(bed.run("echo fine").exit_code, Some(0));
}

#[test]
fn paths_have_no_verbatim_prefix() {
    let bed = Bed::new();
    assert_eq!(bed.run("echo here>made.txt").cwd.unwrap().to_str(), bed.work.to_str());
    assert!(!bed.work.to_str().unwrap().starts_with(r"\\?\"));
    assert_eq!(fs::read_to_string(bed.work.join("made.txt")).unwrap(), "here\r\n");
}

#[test]
fn a_flood_arrives_whole() {
    let bed = Bed::new();
    let text: String = (0..100_000).map(|number| format!("line {number}\n")).collect();
    fs::write(bed.work.join("flood.txt"), &text).unwrap();
    let session = bed.run("type flood.txt").session;
    let (mut read, mut cursor) = (String::new(), json!(0));
    loop {
        let page = bed.call::<ReadParams>(json!({ "session": session, "cursor": cursor, "max_bytes": 1 << 19 }));
        read.push_str(&page.output);
        cursor = json!(page.cursor);
        if !page.more {
            break;
        }
    }
    assert!(read == text, "{} of {} bytes", read.len(), text.len());
}

#[test]
fn close_ends_an_orphan_and_spares_another_session() {
    let bed = Bed::new();
    let gate = bed.gate();
    bed.start(&gate.wait);
    let (bystander, _held) = gate.catch();
    let reply = bed.run(&format!("start \"\" /b {}", gate.wait));
    let (orphan, _held) = gate.catch();
    assert_eq!((reply.state, reply.jobs), (State::Exited, Some(1)));

    bed.call::<CloseParams>(json!({ "session": reply.session, "purge": true }));
    assert!(!is_alive(orphan) && is_alive(bystander));
    assert!(!bed.state.join("sessions").join(reply.session.0).exists());
}

#[test]
fn a_session_is_listed_until_its_last_process_ends() {
    let bed = Bed::new();
    let gate = bed.gate();
    bed.run(&format!("start \"\" /b {}", gate.wait));
    let held = gate.catch();
    let listed = || bed.call::<ListParams>(json!({})).sessions.len();
    assert_eq!(listed(), 1);
    drop(held);
    eventually("the session to go", || listed() == 0);
}

#[test]
fn interrupt_stops_the_whole_command() {
    let bed = Bed::new();
    let gate = bed.gate();
    let session = bed.start(&format!("{}\necho went on", gate.wait)).session;
    let (waiter, _held) = gate.catch();
    let reply = bed.call::<InterruptParams>(json!({ "session": session }));
    assert!(reply.interrupted && !reply.output.contains("went on"), "{reply:?}");
    assert_eq!((reply.state, reply.exit_code), (State::Exited, Some(143)));
    eventually("the command to end", || !is_alive(waiter));
}
