//! `shellctl diff` and `shellctl undo`.

use super::*;

#[test]
fn a_pipe_gets_the_exact_patch() {
    let (daemon, mut client) = start(OPEN);
    daemon.cli(&["diff"]).outputs("", 0).stderr_has("no recorded command has changed anything");
    client.one_shot("printf 'one\\r\\n\\033[2J\\n' > text; printf '\\0' > binary");
    let patch = client.ok("diff", json!({}))["patch"].take();
    daemon.cli(&["diff"]).outputs(text(&patch), 0).stderr_has("not shown: binary (added, binary)");
    daemon.cli(&["diff", "--stat"]).outputs(" binary | added (binary)\n text   | 2 ++\n 2 files changed, +2 -0\n", 0);
    assert_has(&daemon.cli(&["diff", "--color"]).stdout, "\x1b[32m+one\\r\x1b[0m");
    assert_has(&daemon.cli(&["history"]).stdout, "2 files");
}

#[test]
fn a_terminal_gets_colours_and_the_pager_and_no_escape_sequence_of_a_file() {
    let (mut daemon, mut client) = start(OPEN);
    client.one_shot("sed -i.old 's/^40$/\x1b]0;title\x07/' a.txt; rm a.txt.old");
    daemon.env.push(("PAGER".into(), "sed 's/^/paged /'".into()));
    let mut terminal = daemon.terminal(SHELLCTL, &["diff"]);
    assert_eq!(terminal.finish(), 0);
    assert_has(&terminal.written(), "paged \x1b[31m-40\x1b[0m");
    assert_has(&terminal.text(), "paged +\\u{1b}]0;title\\u{7}");
    assert_has(&terminal.text(), "(`sed -i.old");

    for pager in ["no-such-pager", ""] {
        daemon.env.push(("GIT_PAGER".into(), pager.into()));
        let mut terminal = daemon.terminal(SHELLCTL, &["diff"]);
        assert_eq!(terminal.finish(), 0);
        assert_has(&terminal.text(), "\n-40");
    }
}

#[test]
fn only_a_person_at_a_terminal_undoes_without_a_question() {
    let (mut daemon, mut client) = start(CAUTIOUS);
    client.one_shot("rm a.txt");
    daemon.cli(&["undo"]).exits(126).stderr_has("shellctl approve");
    daemon.env.push(("CLAUDECODE".into(), "1".into()));
    assert_eq!(daemon.terminal(SHELLCTL, &["undo"]).finish(), 126);
    assert_eq!(contents(&daemon, "a.txt"), None);

    daemon.env.pop();
    let mut terminal = daemon.terminal(SHELLCTL, &["undo"]);
    assert_eq!(terminal.finish(), 0);
    assert_has(&terminal.text(), "restored  a.txt");
    assert_eq!(contents(&daemon, "a.txt"), Some(numbers(40)));
}

#[test]
fn paths_are_relative_to_the_current_folder_and_a_conflict_names_the_way_out() {
    let (daemon, mut client) = start(OPEN);
    fs::create_dir_all(daemon.workspace.join(".git")).unwrap();
    daemon.write(".git/HEAD", "ref: refs/heads/main\n");
    fs::create_dir_all(daemon.workspace.join("src")).unwrap();
    client.one_shot("rm a.txt; echo one > src/b.txt");
    daemon.write("src/b.txt", "two\n");
    daemon.cli(&["undo"]).exits(125).stderr_has("src/b.txt").stderr_has("--path");
    assert_eq!(contents(&daemon, "a.txt"), None);

    let undo_in_src = |more: &[&str]| {
        let mut command = daemon.command(SHELLCTL);
        command.current_dir(daemon.workspace.join("src")).args(["undo", "--path", "../a.txt"]).args(more);
        Running::spawn(&mut command, "").finish().exits(0).stdout
    };
    assert_has(&undo_in_src(&["--dry-run"]), "would change 1 file");
    assert_eq!(contents(&daemon, "a.txt"), None);
    assert_has(&undo_in_src(&[]), "restored  a.txt");
    daemon.cli(&["undo"]).exits(0).stderr_has("was an undo itself");
}

#[test]
fn doctor_shows_the_store() {
    let (daemon, mut client) = start_with_config(OPEN, "[undo]\nstore_mib = 64\nkeep_days = 3");
    client.one_shot("touch new");
    assert_has(&daemon.cli(&["doctor"]).stdout, "MiB for 1 workspace, kept for 3 days");
}
