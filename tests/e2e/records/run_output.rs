use crate::support::*;

#[test]
fn a_run_is_read_without_its_session() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let earlier = client.run(&shell, "echo earlier; false")["run"].clone();
    let running = client.run_until(Some(&shell), "echo running; cat", "running")["run"].clone();
    let one_shot = client.one_shot("echo once")["run"].clone();
    assert_eq!(client.ok("read", json!({ "run": running }))["output"], "running\n");

    let mut client = daemon.restart();
    assert_output(&client.ok("read", json!({ "run": earlier })), "earlier\n", 1);
    assert_output(&client.ok("read", json!({ "run": earlier, "session": "" })), "earlier\n", 1);
    daemon.cli(&["read", "--run", text(&one_shot)]).outputs("once\n", 0);
    assert_eq!(daemon.cli(&["read", "--json", "--run", text(&earlier)]).exits(0).json()["session"], shell);
}

#[test]
fn a_run_without_output_says_why() {
    let daemon = TestDaemon::new(&rule("deny", "command", "rmdir"));
    let mut client = daemon.start();
    let denied = client.fails("denied", "run", json!({ "command": "rmdir x" })).data["run"].clone();
    let pending = client.fails("approval_pending", "run", json!({ "command": "git push" })).data["run"].clone();
    let purged = client.one_shot("echo gone");
    client.ok("close", json!({ "session": purged["session"], "purge": true }));
    let neighbour = daemon.root.join("neighbour");
    std::fs::create_dir(&neighbour).unwrap();
    let foreign = client.ok("run", json!({ "workspace": neighbour, "command": "echo there" }))["run"].clone();

    for (run, why) in [
        (&denied, "was denied"),
        (&pending, "approval"),
        (&purged["run"], "purged"),
        (&foreign, "neighbour"),
        (&json!("no id"), "there is no run"),
    ] {
        assert_has(&client.fails("not_found", "read", json!({ "run": run })).message, why);
        daemon.cli(&["read", "--run", text(run)]).exits(125).stderr_has(why);
    }
    assert_has(&client.fails("invalid_params", "read", json!({})).message, "unless `run`");
}
