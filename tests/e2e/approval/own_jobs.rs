use crate::support::*;

#[test]
fn stopping_ones_own_job_needs_no_question() {
    for program in ["bash", "zsh", "dash"].into_iter().filter(|program| is_installed(program)) {
        let daemon = TestDaemon::new(CAUTIOUS);
        let mut client = daemon.start();
        let shell = client.create_shell(json!({ "shell": program }));
        for stop in ["kill %%", "kill $!", "kill -9 PID"] {
            client.run(&shell, "sleep 600 &");
            let job = pids(&client.run(&shell, "echo $!")["output"])[0];
            assert_eq!(client.run(&shell, &stop.replace("PID", &job.to_string()))["exit_code"], 0, "{program}: {stop}");
            eventually("the job to end", || !shelld_os::is_alive(job));
        }
        let own_shell = pids(&client.run(&shell, "echo $$")["output"])[0];
        let keeper = shelld_os::ancestry(own_shell).unwrap()[1];
        for other in [own_shell, keeper, daemon.pid(), std::process::id()] {
            assert_eq!(client.check(&format!("kill {other}")), "ask", "{program}");
        }
    }
}

#[test]
fn a_job_of_another_session_is_the_agents_own_unless_a_person_started_it() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let server = pids(&client.run_until(None, "sleep 600 & echo $!; wait", "^\\d+\\n")["output"])[0];
    let mut person = daemon.person();
    let shell = person.create_shell(json!({}));
    person.run(&shell, "sleep 600 &");
    let persons_job = pids(&person.run(&shell, "echo $!")["output"])[0];
    assert_eq!(client.check(&format!("kill {persons_job}")), "ask");

    let elsewhere = tempfile::tempdir().unwrap();
    let action = json!({ "kind": "command", "command": format!("kill {server}") });
    let verdict = client.ok("approval.check", json!({ "workspace": elsewhere.path(), "action": action }));
    assert_eq!(verdict["decision"], "ask");

    assert_eq!(client.one_shot(&format!("kill {server}"))["exit_code"], 0);
    eventually("the server to end", || !shelld_os::is_alive(server));
}
