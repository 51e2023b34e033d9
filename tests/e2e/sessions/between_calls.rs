//! What a reply tells of the time since the one before.

use crate::support::*;

fn start_with_shell() -> (TestDaemon, Rpc, String) {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let session = client.create_shell(json!({}));
    (daemon, client, session)
}

#[test]
fn a_command_names_what_a_job_printed_before_it() {
    for shell in ["bash", "zsh", "dash"].into_iter().filter(|shell| is_installed(shell)) {
        let daemon = TestDaemon::new(OPEN);
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        daemon.write("job", "until [ -e go ]; do sleep .02; done; echo error $((6 * 7)); exec sleep 600");
        client.run(&session, "printf first");
        assert_eq!(client.run(&session, "sh job &")["unread"], Value::Null, "{shell}");
        daemon.write("go", "");
        let printed = json!({ "session": session, "cursor": 0, "pattern": "error 42\n", "wait_ms": WAIT_TIMEOUT_MS });
        assert_eq!(client.ok("read", printed)["matched"], true);

        let reply = client.run(&session, "echo next");
        assert_output(&reply, "next\n", 0);
        let Value::Object(unread) = &reply["unread"] else { panic!("{shell}: {reply:#}") };
        let read = client.ok("read", json!({ "session": session, "cursor": unread["start"], "end": unread["end"] }));
        assert_eq!(read["output"], "error 42\n", "{shell}");
        assert_eq!(client.run(&session, "true")["unread"], Value::Null, "{shell}");
    }
}

#[test]
fn the_end_of_a_silent_job_is_told_once() {
    let (_daemon, mut client, session) = start_with_shell();
    client.run(&session, "sleep 600 &");
    client.run(&session, "sleep 601 &");
    let job = pids(&client.run(&session, "echo $!")["output"])[0];
    signal(job, rustix::process::Signal::KILL);
    eventually("the job to die", || !shelld_os::is_alive(job));
    let ended = &client.run(&session, "true")["ended_jobs"];
    assert_eq!(column(ended.as_array().unwrap(), "pid"), json!([job]));
    assert_eq!(client.run(&session, "true")["ended_jobs"], Value::Null);
}

#[test]
fn a_persons_keys_are_told_once_even_if_they_show_nothing() {
    let (daemon, mut client, session) = start_with_shell();
    assert_eq!(client.run(&session, "read -s a; read b")["person_typed"], Value::Null);
    daemon.person().send(&session, "hidden\n");
    assert_eq!(client.ok("read", json!({ "session": session }))["person_typed"], true);
    assert_eq!(client.send(&session, "b\n")["person_typed"], Value::Null);
}

#[test]
fn an_answer_to_a_prompt_that_has_gone_is_refused() {
    let (daemon, mut client, session) = start_with_shell();
    let answer = json!({ "session": session, "text": "touch up the header\n" });
    assert_eq!(client.run(&session, "read title")["state"], "waiting_for_input");
    daemon.person().send(&session, "by hand\n");
    assert_has(&client.fails("exited", "send", answer.clone()).message, "nothing was typed");

    assert_eq!(client.run(&session, "read title")["state"], "waiting_for_input");
    daemon.person().send(&session, "by hand\n");
    daemon.person().run(&session, "read other");
    client.fails("exited", "send", answer);
    assert_output(&client.send(&session, "seen\n"), "by hand\n$ read other\nseen\n", 0);
    assert_output(&client.send(&session, "echo $other\n"), "seen\n", 0);
    assert!(!daemon.workspace.join("header").exists());
}
