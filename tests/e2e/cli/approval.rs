//! The verbs about approval, without a terminal.

use super::*;

fn request(bed: &Bed, command: &str) -> String {
    let refusal = bed.cli(&["run", "--json", command]).exits(126);
    let id = text(&refusal.json()["error"]["data"]["approval"]).to_owned();
    refusal.says(&format!("shellctl approve {id}"));
    id
}

#[test]
fn a_request_is_listed_approved_and_then_repeated() {
    let bed = Bed::new(CAUTIOUS);
    let id = request(&bed, "mkdir made");
    let list = bed.cli(&["approvals"]).stdout;
    assert_has(&list, &id);
    assert_has(&list, "mkdir made");
    assert_has(&bed.cli(&["approve", &id]).exits(0).stdout, "allowed once: mkdir made");
    bed.cli(&["approve", &id]).exits(125).says(&id);
    bed.cli(&["run", "mkdir made"]).gives("", 0);
    assert!(bed.work.join("made").is_dir());
    assert_has(&bed.cli(&["audit"]).stdout, "person");
}

#[test]
fn a_waiting_caller_hears_the_reason_for_a_denial() {
    let bed = Bed::new(CAUTIOUS);
    let mut client = bed.start();
    let waiting = bed.spawn_cli(&["run", "--approval-wait", "60", "--reason", "for logs", "mkdir made"]);
    let row = eventually_some("the request", || client.approvals().pop());
    assert_eq!(row["client_reason"], "for logs");
    bed.cli(&["deny", text(&row["approval"]), "--reason", "Use out/."]).gives("denied: mkdir made\n", 0);
    waiting.finish().gives("", 126).says("Use out/.");
}

#[test]
fn a_grant_is_saved_listed_and_revoked() {
    let bed = Bed::new(CAUTIOUS);
    let id = request(&bed, "git tag v1");
    assert_has(&bed.cli(&["approve", &id, "--scope", "workspace"]).exits(0).stdout, "saved: ");
    bed.cli(&["check", "git tag v1"]).exits(0);
    let list = bed.cli(&["grants"]).stdout;
    assert_has(&list, "`git tag");
    let grant = list.lines().nth(1).unwrap().split(' ').next().unwrap();
    bed.cli(&["grants", "revoke", grant]).gives("", 0);
    bed.cli(&["check", "git tag v1"]).exits(1);
}

#[test]
fn check_explains_each_part_and_runs_nothing() {
    let bed = Bed::new(&(rule("deny", "command", "git push") + "reason = 'Not from here.'\n"));
    bed.cli(&["check", "ls", "-l"]).exits(0);
    bed.cli(&["check", "mkdir made"]).exits(1);
    let explained = bed.cli(&["check", "ls && mkdir made && git push"]).exits(2).stdout;
    for part in ["allow  ls", "ask    mkdir made", "deny   git push", "Not from here.", "(by rule)"] {
        assert_has(&explained, part);
    }
    assert!(!bed.work.join("made").exists());
}

#[test]
fn watching_without_a_terminal_prints_each_change() {
    let bed = Bed::new(CAUTIOUS);
    let first = request(&bed, "mkdir first");
    let (plain, as_json) =
        (bed.spawn_cli(&["approvals", "--watch"]), bed.spawn_cli(&["approvals", "--watch", "--json"]));
    plain.wait_for("mkdir first");
    as_json.wait_for("mkdir first");
    bed.cli(&["deny", &first]).exits(0);
    plain.wait_for(&format!("{first}  denied"));
    as_json.wait_for(r#""gone":true"#);
    bed.restart();
    request(&bed, "mkdir second");
    plain.wait_for("mkdir second");
}

#[test]
fn inside_a_session_nobody_is_asked_and_nothing_can_be_approved() {
    let (bed, mut client) = with_shell(CAUTIOUS);
    let id = request(&bed, "mkdir made");
    bed.write(
        "job",
        &format!("shellctl run 'mkdir made'; a=$?; shellctl approve {id}; b=$?; shellctl trust; echo $a $b $?"),
    );
    let reply = client.ok("run", json!({ "session": "main", "command": "sh job", "until": "exit" }));
    assert_has(text(&reply["output"]), "126 125 125");
    assert_eq!(client.check("mkdir made"), "ask");
}
