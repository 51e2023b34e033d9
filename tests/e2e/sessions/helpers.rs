//! Short-lived helpers are no jobs.

use crate::support::*;

#[test]
fn a_helper_that_soon_ends_is_no_job_and_a_process_that_stays_is_one() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let helper = "(trap '' HUP; sleep .02 &)";
    assert_eq!(client.one_shot(helper)["jobs"], 0);
    assert_eq!(client.run(&shell, helper)["jobs"], 0);

    assert_eq!(client.one_shot("(sleep 600 &)")["jobs"], 1);
    assert_eq!(client.run(&shell, "sleep 600 &")["jobs"], 1);
    assert_eq!(client.run(&shell, helper)["jobs"], 1);
    assert_eq!(client.run(&shell, "sleep 600 & read x")["jobs"], 2);
}

#[test]
fn subscribers_hear_of_a_job_once_it_counts() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let mut watcher = daemon.connect();
    watcher.ok("events.subscribe", json!({}));
    client.run(&shell, "sleep 600 &");
    eventually("an event with the job", || {
        let event = watcher.event();
        event["state"] == "idle" && event["jobs"] == 1
    });
}
