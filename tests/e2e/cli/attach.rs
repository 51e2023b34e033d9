//! `shellctl attach`, on a real terminal.

use rustix::process::Signal;

use super::*;

const DETACH: &str = "\x1d";

fn attach(daemon: &TestDaemon, flags: &[&str]) -> Terminal {
    let terminal = daemon.terminal(SHELLCTL, &[&["attach", "main"], flags].concat());
    eventually("the detach key to be named", || terminal.written().contains("Ctrl-] detaches from main"));
    terminal
}

/// Waits until the cursor is on a line that ends with the prompt and `typed`.
#[track_caller]
fn wait_for_prompt(terminal: &Terminal, typed: &str) {
    eventually(&format!("a prompt with {typed:?}"), || {
        let screen = terminal.screen();
        let line = screen.rows(0, 100).nth(screen.cursor_position().0.into()).unwrap();
        line.starts_with("main ") && line.trim_end().ends_with(format!("$ {typed}").trim_end())
    });
}

#[test]
fn the_present_screen_is_drawn_and_an_agents_work_follows_in_colour() {
    let (daemon, mut client) = start_with_shell(OPEN);
    client.run("main", "echo before$((1 + 1))");
    let mut terminal = attach(&daemon, &[]);
    terminal.wait_for("before2");
    terminal.press("half typed");
    wait_for_prompt(&terminal, "half typed");

    client.run("main", r"printf '\033[32mgreen\033[m'");
    client.run("main", "echo last");
    terminal.wait_for("before2\n$ printf '\\033[32mgreen\\033[m'\ngreen\n$ echo last\nlast\nmain ");
    assert_eq!(terminal.screen().cell(3, 0).unwrap().fgcolor(), vt100::Color::Idx(2));
    wait_for_prompt(&terminal, "half typed");

    terminal.press(DETACH);
    assert_eq!(terminal.finish(), 0);
    assert_has(&terminal.text(), "last\nshellctl: detached");
    terminal.assert_restored();
    assert_eq!(client.state("main"), "idle");
}

#[test]
fn lines_are_edited_recalled_and_run_without_a_question() {
    let (daemon, mut client) = start_with_shell(CAUTIOUS);
    client.run("main", "echo agent");
    let mut terminal = attach(&daemon, &[]);
    terminal.press("kdir made && echo $((6 * 7))x\x7f\x01m\r");
    terminal.wait_for("\n42\n");
    assert!(daemon.workspace.join("made").is_dir());
    wait_for_prompt(&terminal, "");

    terminal.press("\x1b[A\x1b[A again\r");
    terminal.wait_for("\nagent again\n");
    wait_for_prompt(&terminal, "");

    terminal.press("for n in 1 2; do\recho turn$n\rdone\r");
    terminal.wait_for("turn1\nturn2\n");
    wait_for_prompt(&terminal, "");

    terminal.press("exit 3\r");
    assert_eq!(terminal.finish(), 0);
    assert_has(&terminal.text(), "main has ended (exit, code 3)");
    terminal.assert_restored();
}

#[test]
fn a_password_reaches_the_command_and_no_record() {
    let (daemon, mut client) = start_with_shell(OPEN);
    client.run("main", "read -rsp 'Word: ' word; echo \"length ${#word}\"");
    let mut terminal = attach(&daemon, &[]);
    terminal.wait_for("\nWord:");
    terminal.press("mulberry\r");
    terminal.wait_for("length 8");
    assert_lacks(&(terminal.written() + &daemon.cli(&["audit", "--json"]).stdout), "mulberry");
}

#[test]
fn the_rest_of_a_password_does_not_become_a_command_when_its_prompt_goes_away() {
    let (daemon, mut client) = start_with_shell(OPEN);
    client.run("main", "read -rsn 3 -p 'Password: '");
    let mut terminal = attach(&daemon, &[]);
    terminal.wait_for("\nPassword:");
    terminal.press("mul");
    terminal.wait_for("Keys are ignored until Enter");
    terminal.press("berry\recho $((6 * 7))z\r");
    terminal.wait_for("42z");
    assert_lacks(&(terminal.written() + &daemon.cli(&["audit", "--json"]).stdout), "berry");
}

#[test]
fn keys_arrive_in_order_and_ctrl_c_stops_a_command() {
    let (daemon, mut client) = start_with_shell(OPEN);
    client.run("main", "head -n 200 >typed; sleep 600");
    let mut terminal = attach(&daemon, &[]);
    for key in numbers(200).replace('\n', "\r").chars() {
        terminal.press(&key.to_string());
    }
    eventually("all keys", || std::fs::read_to_string(daemon.workspace.join("typed")).unwrap() == numbers(200));
    terminal.press("\x03");
    wait_for_prompt(&terminal, "");
}

#[test]
fn the_size_follows_the_terminal_and_comes_back() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let mut terminal = attach(&daemon, &[]);
    assert_eq!(client.run("main", "stty size")["output"], "30 100\n");
    terminal.resize(70, 20);
    eventually("the new size", || client.run("main", "stty size")["output"] == "20 70\n");
    terminal.press(DETACH);
    terminal.finish();
    assert_eq!(client.run("main", "stty size")["output"], "40 120\n");
}

#[test]
fn a_terminal_of_a_few_columns_cuts_no_text() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let mut terminal = attach(&daemon, &[]);
    terminal.resize(10, 20);
    terminal.press("stty size\r");
    terminal.wait_for("30 100");
    terminal.resize(70, 20);
    eventually("the new size", || client.ok("screen", json!({ "session": "main" }))["cols"] == 70);
}

#[test]
fn the_size_is_that_of_who_types_and_comes_back_after_the_last_viewer() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let mut size = || client.ok("screen", json!({ "session": "main" }))["cols"].clone();
    let mut first = attach(&daemon, &[]);
    let mut second = attach(&daemon, &[]);
    second.resize(70, 20);
    eventually("the second viewer's size", || size() == 70);
    first.press("stty size\r");
    second.wait_for("30 100");
    first.press(DETACH);
    first.finish();
    assert_eq!(size(), 100);
    signal(second.pid(), Signal::HUP);
    second.finish();
    assert_eq!(size(), 120);
}

#[test]
fn tab_completes_names_in_the_shells_folder() {
    let (daemon, mut client) = start_with_shell(OPEN);
    client.run("main", "mkdir inner; cd inner; echo found >'note one'; touch 'note two'");
    let mut terminal = attach(&daemon, &[]);
    terminal.press("cat n\t\t");
    terminal.wait_for("note one  note two");
    terminal.press("o\t\r");
    terminal.wait_for("\nfound\n");
}

#[test]
fn read_only_passes_on_neither_keys_nor_size() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let mut watcher = attach(&daemon, &["--read-only"]);
    let mut writer = attach(&daemon, &[]);
    watcher.resize(70, 20);
    watcher.press("touch made\r");
    writer.press("stty size\r");
    watcher.wait_for("30 100");
    watcher.press(DETACH);
    assert_eq!(watcher.finish(), 0);
    assert_eq!(client.ok("history", json!({}))["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn queries_and_the_clipboard_stay_away_from_the_terminal() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let mut terminal = attach(&daemon, &[]);
    daemon.write("noise", "\x1b[6n\x1b[c\x1b]11;?\x07\x1b]52;c;aGk=\x07\x1b]0;title\x07\x1b[21tshown\n");
    // The first key ends the hint, after which output is followed and not redrawn.
    terminal.press("x");
    wait_for_prompt(&terminal, "x");
    client.run("main", "stty -echo; cat noise");
    terminal.wait_for("shown");
    for sequence in ["\x1b[6n", "\x1b[c", "\x1b]", "\x1b[21t"] {
        assert_lacks(&terminal.written(), sequence);
    }
}

#[test]
fn the_terminal_is_restored_on_every_way_out() {
    let (daemon, mut client) = start_with_shell(OPEN);
    client.run("main", r"printf '\033[?1049h\033[?25l\033[?1000h\033[?1h\033=\033[9;9H\033[44mfull'; read");
    for fatal in [None, Some(Signal::TERM), Some(Signal::HUP), Some(Signal::INT)] {
        let mut terminal = attach(&daemon, &[]);
        terminal.wait_for("full");
        assert!(terminal.screen().alternate_screen() && terminal.screen().application_cursor());
        match fatal {
            Some(fatal) => signal(terminal.pid(), fatal),
            None => terminal.press(DETACH),
        }
        terminal.finish();
        terminal.assert_restored();
    }
    let mut terminal = attach(&daemon, &[]);
    client.ok("close", json!({ "session": "main" }));
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
    assert_has(&terminal.text(), "main has ended (closed");
}

#[test]
fn a_person_edits_a_file_in_vim() {
    if !is_installed("vim") {
        return;
    }
    let (daemon, mut client) = start_with_shell(OPEN);
    daemon.write("note", "from the agent\n");
    client.run("main", "vim -u NONE -N note");
    let mut terminal = attach(&daemon, &[]);
    terminal.press("ofrom the person");
    terminal.wait_for("from the agent\nfrom the person");
    terminal.press("\x1b:wq\r");
    wait_for_prompt(&terminal, "");
    assert!(!terminal.screen().alternate_screen());
    assert_eq!(std::fs::read_to_string(daemon.workspace.join("note")).unwrap(), "from the agent\nfrom the person\n");
}

#[test]
fn it_goes_on_through_a_restart_of_the_daemon() {
    let (daemon, mut client) = start_with_shell(OPEN);
    client.ok(
        "run",
        json!({ "session": "main", "command": format!("{WAIT_FOR_GO}; echo back$((1 + 1))"), "wait_ms": 0 }),
    );
    let mut terminal = attach(&daemon, &[]);
    daemon.kill();
    daemon.write("go", "");
    terminal.wait_for("back2");
    wait_for_prompt(&terminal, "");
    terminal.press("echo $((6 * 7))z\r");
    terminal.wait_for("42z");
}
