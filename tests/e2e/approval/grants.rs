use crate::support::*;

const COMMAND: &str = "git tag v1";

fn grant(client: &mut Rpc, session: Option<&str>, scope: &str) {
    let approval = client.needs_approval("run", json!({ "session": session, "command": COMMAND }));
    client.resolve(&approval, "allow", scope);
    assert!(passes(client, session));
}

fn passes(client: &mut Rpc, session: Option<&str>) -> bool {
    client.call("run", json!({ "session": session, "command": COMMAND })).is_ok()
}

#[test]
fn a_session_grant_holds_in_that_session_across_a_restart_and_ends_with_it() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let other = client.create_shell(json!({}));
    grant(&mut client, Some(&shell), "session");
    let mut client = daemon.restart();
    assert_eq!([Some(&*shell), Some(&*other), None].map(|session| passes(&mut client, session)), [true, false, false]);
    client.ok("close", json!({ "session": shell }));
    assert!(client.rows("grants.list", "grants").is_empty());
}

#[test]
fn a_session_grant_for_a_one_shot_lasts_as_long_as_the_connection() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let mut other = daemon.connect();
    grant(&mut client, None, "session");
    assert_eq!([passes(&mut client, None), passes(&mut other, None)], [true, false]);
    drop(client);
    eventually("the grant to end", || other.rows("grants.list", "grants").is_empty());
}

#[test]
fn lasting_grants_reach_as_far_as_their_scope_until_revoked() {
    for (scope, elsewhere) in [("workspace", "ask"), ("always", "allow")] {
        let daemon = TestDaemon::new(CAUTIOUS);
        grant(&mut daemon.start(), None, scope);
        let mut client = daemon.restart();
        let mut neighbour = daemon.connect();
        neighbour.workspace = daemon.root.join("neighbour");
        std::fs::create_dir(&neighbour.workspace).unwrap();
        assert_eq!(
            [client.check(COMMAND), neighbour.check(COMMAND), client.check("git push")],
            ["allow", elsewhere, "ask"]
        );
        client.fails("denied", "run", json!({ "command": COMMAND, "read_only": true }));

        let id = client.rows("grants.list", "grants")[0]["grant"].clone();
        daemon.person().call_exact("grants.revoke", json!({ "grant": id })).unwrap();
        assert_eq!([client.check(COMMAND), daemon.restart().check(COMMAND)], ["ask", "ask"]);
    }
}

#[test]
fn a_new_grant_releases_the_other_calls_that_it_covers() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let calls = [client.create_shell(json!({})), client.create_shell(json!({}))].map(|shell| {
        client.start("run", json!({ "workspace": daemon.workspace, "session": shell, "command": COMMAND }))
    });
    eventually("both requests", || client.approvals().len() == 2);
    let open = client.approvals();
    client.resolve(text(&open[0]["approval"]), "allow", "workspace");
    for call in calls {
        assert!(client.finish(call).unwrap().get("exit_code").is_some());
    }
    assert!(client.approvals().is_empty());
}

#[test]
fn a_saved_answer_holds_no_token_and_covers_only_the_same_one() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let cases = [
        ("curl -H 'Authorization: Bearer made-up-1' https://example.com/a", "allow"),
        ("API_TOKEN=made-up-1 deploy --password made-up-1", "allow"),
        ("$tool --token=made-up-1", "allow"),
        ("git clone https://me:made-up-1@example.com/a", "deny"),
    ];
    for (command, decision) in cases {
        let action = json!({ "action": { "kind": "command", "command": command } });
        let approval = client.needs_approval("approval.request", action);
        assert_lacks(&client.approvals()[0]["rules"].to_string(), "made-up");
        client.resolve(&approval, decision, "always");
    }
    let mut client = daemon.restart();
    let grants = client.rows("grants.list", "grants");
    assert_lacks(&json!(grants).to_string(), "made-up");
    for (command, decision) in cases {
        assert_eq!(client.check(command), decision, "{command}");
        assert_eq!(client.check(&command.replace("made-up-1", "made-up-2")), "ask", "{command}");
    }
    let request = grants.iter().find(|grant| grant["rule"]["kind"] == "request").unwrap();
    assert_eq!(client.check(text(&request["rule"]["pattern"])), "ask");
}

#[test]
fn a_token_that_an_earlier_build_has_stored_is_removed_and_its_grant_still_holds() {
    const TOKEN: &str = "Zq7c1f09d2e4b6a8";
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let commands = [format!("vercel -t {TOKEN}"), format!("deploy --password made-up -k {TOKEN}")];
    for command in ["vercel unmasked", &commands[1]] {
        let action = json!({ "action": { "kind": "command", "command": command } });
        let approval = client.needs_approval("approval.request", action);
        client.resolve(&approval, "allow", "always");
    }
    let stop_and_open = || {
        daemon.cli(&["daemon", "stop"]).exits(0);
        daemon.reap();
        rusqlite::Connection::open(daemon.state.join("shelld.db")).unwrap()
    };
    let count_tokens = |database: rusqlite::Connection| -> i64 {
        database.query_row("SELECT count(*) FROM grants WHERE instr(document, ?)", [TOKEN], |row| row.get(0)).unwrap()
    };
    // The first grant gets a token and has no fingerprint. The second has one, and only its password is hidden.
    let database = stop_and_open();
    let update =
        "UPDATE grants SET document = replace(replace(document, 'unmasked', '-t ' || ?1), '-k ***', '-k ' || ?1)";
    database.execute(update, [TOKEN]).unwrap();
    assert_eq!(count_tokens(database), 2);

    for _ in 0..2 {
        let mut client = daemon.start();
        assert_lacks(&json!(client.rows("grants.list", "grants")).to_string(), TOKEN);
        for command in &commands {
            assert_eq!(client.check(command), "allow", "{command}");
            assert_eq!(client.check(&command.replace("Zq7", "Zq8")), "ask", "{command}");
        }
        assert_eq!(count_tokens(stop_and_open()), 0);
    }
}

/// Saves a grant for each command, and gives the ids of all grants.
fn save_grants(client: &mut Rpc, grants: &[(&str, &str)]) -> Vec<String> {
    for (command, scope) in grants {
        let approval = client.needs_approval("run", json!({ "command": command }));
        client.resolve(&approval, "allow", scope);
    }
    client.rows("grants.list", "grants").iter().map(|row| text(&row["grant"]).into()).collect()
}

#[test]
fn several_grants_are_revoked_together_or_not_at_all() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let ids = save_grants(&mut client, &[("tool-a", "workspace"), ("tool-b", "always"), ("tool-c", "workspace")]);
    daemon.cli(&["grants", "revoke", &ids[0], "typo", &ids[1]]).exits(125).stderr_has("\"typo\", so nothing was");
    assert_eq!(save_grants(&mut client, &[]), ids);
    daemon.cli(&["grants", "revoke", &ids[0], &ids[1], &ids[0]]).outputs("", 0);
    assert_eq!(save_grants(&mut daemon.restart(), &[]), ids[2..]);
}

#[test]
fn revoking_all_spares_other_workspaces_and_what_holds_always() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let mut neighbour = daemon.connect();
    neighbour.workspace = daemon.root.join("neighbour");
    std::fs::create_dir(&neighbour.workspace).unwrap();
    save_grants(&mut neighbour, &[("tool-a", "workspace")]);
    save_grants(&mut client, &[("tool-a", "workspace"), ("tool-b", "always"), ("tool-c", "session")]);

    for params in [json!({}), json!({ "all": true }), json!({ "grants": [] }), json!({ "workspace": daemon.workspace })]
    {
        assert_eq!(daemon.person().call_exact("grants.revoke_many", params).unwrap_err().kind, "invalid_params");
    }
    client.fails("forbidden", "grants.revoke_many", json!({ "all": true }));
    let removed = daemon.cli(&["grants", "revoke", "--all"]).exits(0).stdout;
    assert!(removed.contains("tool-a") && removed.contains("tool-c") && !removed.contains("tool-b"), "{removed}");
    assert_eq!(["tool-a", "tool-b", "tool-c"].map(|command| client.check(command)), ["ask", "allow", "ask"]);
    assert_eq!(neighbour.check("tool-a"), "allow");
}
