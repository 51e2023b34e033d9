//! The Rust client, used as a library.

use std::thread;

use shelld_client::{Client, Connector, Error};
use shelld_protocol::{ErrorKind, Event, InfoParams, Paths, RunParams, SubscribeParams};

use super::*;

fn connect(bed: &Bed) -> Client {
    bed.start();
    Connector::new(Paths::under(bed.state.clone())).without_starting().connect().unwrap()
}

fn run(bed: &Bed, command: &str) -> RunParams {
    RunParams { workspace: bed.work.clone(), command: command.into(), ..Default::default() }
}

#[test]
fn threads_share_a_connection_and_each_gets_its_own_reply() {
    let bed = Bed::new(OPEN);
    let client = connect(&bed);
    let slow = client.start(&run(&bed, &format!("{AWAIT_GO}; echo slow"))).unwrap();
    thread::scope(|scope| {
        let slow = scope.spawn(|| slow.wait().unwrap().value.output);
        let (client, bed) = (&client, &bed);
        let quick =
            [1, 2, 3, 4].map(|n| scope.spawn(move || client.call(&run(bed, &format!("echo {n}"))).unwrap().output));
        assert_eq!(quick.map(|thread| thread.join().unwrap()).concat(), numbers(4));
        bed.write("go", "");
        assert_eq!(slow.join().unwrap(), "slow\n");
    });
}

#[test]
fn a_call_is_cancelled_from_another_thread() {
    let bed = Bed::new(CAUTIOUS);
    let client = connect(&bed);
    client.call(&SubscribeParams::default()).unwrap();
    let pending = client.start(&run(&bed, "mkdir made")).unwrap();
    let call = pending.id();
    let waiter = thread::spawn(move || pending.wait().unwrap_err().kind());
    while !matches!(client.next_event().unwrap().value, Event::Approval(_)) {}
    client.cancel(call).unwrap();
    assert_eq!(waiter.join().unwrap(), Some(ErrorKind::Cancelled));
}

#[test]
fn closing_releases_a_thread_that_waits_for_events() {
    let bed = Bed::new(OPEN);
    let client = connect(&bed);
    let listener = client.clone();
    let waiter = thread::spawn(move || listener.next_event());
    client.call(&InfoParams {}).unwrap();
    client.close();
    assert!(matches!(waiter.join().unwrap(), Err(Error::Disconnected)));
}

#[test]
fn an_oversize_call_is_refused_and_the_connection_kept() {
    let bed = Bed::new(OPEN);
    let client = connect(&bed);
    assert_eq!(client.call(&run(&bed, &"x".repeat(9 << 20))).unwrap_err().kind(), Some(ErrorKind::Limit));
    assert_eq!(client.call(&InfoParams {}).unwrap().pid, bed.daemon_pid());
}
