//! What must go on working inside.

use super::site::*;
use crate::support::*;

#[test]
fn every_live_shell_keeps_its_state_and_is_confined() {
    let mut site = confined_site!();
    for (shell, set, get) in [
        ("bash", "word=kept", "echo $word"),
        ("zsh", "word=kept", "echo $word"),
        ("dash", "word=kept", "echo $word"),
        ("pwsh", "$word = 'kept'", "echo $word"),
    ] {
        if !is_installed(shell) {
            continue;
        }
        let created = site.unasked("create", json!({ "shell": shell }));
        assert_eq!(created["confined"], true);
        let session = text(&created["session"]);
        site.client.run(session, set);
        assert_output(&site.client.run(session, get), "kept\n", 0);
        let reply = site.job_with("touch ~/made", json!({ "session": session }));
        assert_eq!(blocked(&reply), [("write", &*site.path("~/made"))], "{shell}: {reply:#}");
        let reply = site.client.ok("run", json!({ "session": session, "command": "echo out", "outside": true }));
        assert_output(&reply, "out\n", 0);
    }
}

#[test]
fn rc_files_load_inside_and_move_no_command() {
    let mut site = confined_site!();
    site.write("here", "yes\n");
    site.write("~/.profile", "export FROM=profile; cd /");
    site.write("~/.bashrc", "cd; exec sh");
    let session = site.shell();
    for params in [json!({ "session": session }), json!({ "rc": true }), json!({ "rc": true, "tty": false })] {
        assert_output(&site.job_with("echo $FROM; cat here", params), "profile\nyes\n", 0);
    }
}

#[test]
fn a_run_on_pipes_is_confined() {
    let mut site = confined_site!();
    let reply = site.job_with("echo out; touch ~/made", json!({ "tty": false }));
    assert_output(&reply, "out\n", 1);
    assert_eq!(blocked(&reply), [("write", &*site.path("~/made"))]);
}

#[test]
fn piped_stdin_arrives_inside() {
    let site = confined_site!();
    let mut run = site.daemon.command(SHELLCTL);
    run.args(["run", "--json", "tr a-z A-Z; test -t 1"]);
    let reply = Running::spawn(&mut run, "pear\n").finish().json();
    assert_output(&reply, "PEAR\n", 0);
    assert_eq!(reply["confined"], true);
}

#[test]
fn prompts_and_job_control_work() {
    let mut site = confined_site!();
    let session = site.shell();
    site.write_program("ask", "read -p 'Name? ' name < /dev/tty; echo \"hello $name\" > /dev/stdout");
    let asking = site.unasked("run", json!({ "session": session, "command": "./ask", "wait_ms": WAIT_TIMEOUT_MS }));
    assert_eq!(asking["state"], "waiting_for_input", "{asking:#}");

    site.client
        .ok("send", json!({ "session": session, "keys": ["ctrl+z"], "until": "exit", "wait_ms": WAIT_TIMEOUT_MS }));
    assert_has(text(&site.client.run(&session, "jobs")["output"]), "Stopped");
    site.client.run(&session, "fg");
    site.client.ok("send", json!({ "session": session, "text": "you\n", "wait_ms": 0 }));
    site.client.read_to_exit(&session);
    let log = site.client.ok("read", json!({ "session": session, "cursor": 0 }));
    assert_has(text(&log["output"]), "hello you\n");

    site.client.run_until(Some(&session), "echo started; sleep 600", "started\n");
    assert_eq!(site.client.ok("interrupt", json!({ "session": session }))["exit_code"], 130);
}

#[test]
fn the_temp_folder_is_shared_and_shared_memory_and_new_terminals_work() {
    if !is_installed("python3") {
        return;
    }
    let mut site = confined_site!();
    let temp = tempfile::tempdir_in("/tmp").unwrap();
    let file = temp.path().join("file");
    site.write("use.py", "import multiprocessing, os\nos.openpty()\nprint(multiprocessing.Pool(2).map(abs, [-1]))\n");
    assert_output(&site.job(&format!("python3 use.py > {}", file.display())), "", 0);
    assert_eq!(std::fs::read_to_string(file).unwrap(), "[1]\n");
}

#[test]
fn closing_a_session_ends_its_jobs() {
    let mut site = confined_site!();
    let session = site.shell();
    site.write_program("hold", "trap '' HUP TERM; exec 3> lock; flock 3; echo held; exec sleep 600");
    site.client.run_until(Some(&session), "setsid -w ./hold", "held\n");
    let is_free = |site: &Site| site.daemon.command("flock").args(["-n", "lock", "true"]).status().unwrap().success();
    assert!(!is_free(&site));
    site.client.ok("close", json!({ "session": session }));
    eventually("the job to end", || is_free(&site));
}

#[test]
fn npm_keeps_the_users_mirror_and_does_not_see_its_token() {
    if !is_installed("npm") {
        return;
    }
    let npmrc = format!("registry=https://mirror.invalid/\n//mirror.invalid/:_authToken={SECRET}\n");
    let script = "npm config get registry; cat ~/.npmrc \"$NPM_CONFIG_USERCONFIG\" 2>/dev/null; true";
    for (more_policy, has_mirror, has_token) in [
        ("", true, false),
        ("[confine]\nhide = ['~/.npmrc']", false, false),
        ("[confine]\nshow = ['~/.npmrc']", true, true),
    ] {
        let mut site = confined_site!(more_policy);
        site.write("~/.npmrc", &npmrc);
        let output = site.job(script)["output"].take();
        let seen = (text(&output).starts_with("https://mirror.invalid/\n"), text(&output).contains(SECRET));
        assert_eq!(seen, (has_mirror, has_token), "{more_policy}: {output}");
    }
}

#[test]
fn the_user_can_show_a_projects_env_file_to_its_programs() {
    let mut site = confined_site!();
    site.write(".env", SECRET);
    site.write(".env.production", SECRET);
    let shell = site.shell();
    let can_read = |site: &mut Site, name: &str| {
        site.job_with(&format!("cat {name}"), json!({ "session": shell }))["exit_code"] == 0
    };
    site.write(".shelld/policy.toml", "[confine]\nshow = ['.env']");
    assert!(!can_read(&mut site, ".env"), "a project's own policy opens nothing");
    site.daemon.set_policy(&format!("{CONFINED}[confine]\nshow = ['.env']"));
    assert_eq!([can_read(&mut site, ".env"), can_read(&mut site, ".env.production")], [true, false]);
    site.daemon.set_policy(CONFINED);
    assert!(!can_read(&mut site, ".env"));
}

#[test]
fn a_link_with_a_shown_name_shows_no_other_secret() {
    let mut site = confined_site!("[confine]\nshow = ['.env']");
    site.write("~/.ssh/id_ed25519", SECRET);
    site.write(".env.production", SECRET);
    for target in ["~/.ssh/id_ed25519", ".env.production"] {
        site.job(&format!("ln -sf {target} .env"));
        site.daemon.set_policy(&format!("{CONFINED}[confine]\nshow = ['.env'] # {target}"));
        assert_lacks(text(&site.job("cat .env ~/.ssh/id_ed25519 .env.production")["output"]), SECRET);
    }
}
