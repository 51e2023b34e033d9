//! A command ends with the `shellctl run` that waits for it, unless that leaves it running on purpose.

use rustix::process::Signal;

use super::*;

const SLEEPER: &str = "sh -c 'echo $$; exec sleep 600'";

fn printed_pid(running: &Running) -> u32 {
    running.wait_for("\n");
    running.stdout().trim().parse().unwrap()
}

#[test]
fn a_command_ends_when_its_shellctl_is_killed() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    // SIGHUP is not among these, because shellctl rightly ignores it when the tests run under `nohup`.
    for (flags, sent) in [(&[][..], Signal::TERM), (&["--no-tty"], Signal::USR1), (&["-s", &shell], Signal::KILL)] {
        let running = daemon.spawn_cli(&[&["run"], flags, &[SLEEPER]].concat());
        let command = printed_pid(&running);
        signal(running.pid(), sent);
        eventually("the command to end", || !shelld_os::is_alive(command));
    }
    eventually("the shell to be idle", || client.state(&shell) == "idle");
    let entries = client.rows("audit.list", "entries");
    assert_eq!(entries.iter().filter(|entry| entry["action"]["kind"] == "interrupt").count(), 3);
}

#[test]
fn that_holds_across_a_restart_which_itself_ends_nothing() {
    let daemon = TestDaemon::new(OPEN);
    daemon.start();
    let running = daemon.spawn_cli(&["run", "echo $$; until [ -e go ]; do sleep .02; done; echo on; exec sleep 600"]);
    let command = printed_pid(&running);
    daemon.cli(&["daemon", "restart"]).exits(0);
    daemon.write("go", "");
    running.wait_for("on\n");
    signal(running.pid(), Signal::KILL);
    eventually("the command to end", || !shelld_os::is_alive(command));
}

#[test]
fn a_command_that_is_left_running_stays() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let command = "echo up; until [ -e go ]; do sleep .02; done; exit 7";
    daemon.cli(&["run", "--name", "a", "--pattern", "up", command]).exits(0);
    daemon.cli(&["run", "--name", "b", "--wait", "0", command]).exits(124);
    daemon.cli(&["run", "--name", "c", "--json", "--no-tty", "--pattern", "up", command]).exits(0);
    daemon.write("go", "");
    for name in ["a", "b", "c"] {
        assert_eq!(client.read_to_exit(name)["exit_code"], 7);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn shellctl_works_from_inside_a_pid_namespace() {
    let daemon = TestDaemon::new(OPEN);
    let inside = |args: &[&str]| {
        Running::spawn(daemon.command("unshare").args(["-Ur", "--pid", "--fork", "--mount-proc"]).args(args), "")
            .finish()
    };
    if inside(&["true"]).code != 0 {
        assert!(std::env::var_os("CI").is_none(), "this test needs a user namespace");
        eprintln!("skipped: no user namespace can be made here");
        return;
    }
    daemon.start();
    let pid = daemon.pid();
    inside(&["shellctl", "run", "echo hi; exit 3"]).outputs("hi\n", 3);
    inside(&["shellctl", "daemon", "stop"]).exits(0);
    eventually("the daemon to stop", || !shelld_os::is_alive(pid));
}
