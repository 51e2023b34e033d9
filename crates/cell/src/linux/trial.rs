//! Finding out whether this machine can confine, by building a cell and trying its walls.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, WaitOptions};
use shelld_protocol::{SessionId, Walls};

use super::enter::Member;
use crate::channel::{Confinement, Settings};

/// It exits with 0 only if the workspace can be written, and nothing else in the scratch folder read or written.
const SCRIPT: &str = "echo >made && ! read -r line <../home/secret && ! echo >../home/open && ! echo >../outside";
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Uses a scratch folder in `parent`. It must run in a process of its own. The error says how to mend the cause.
pub fn try_walls(parent: &Path) -> Result<(), String> {
    let scratch = tempfile::Builder::new().prefix("trial").tempdir_in(parent).map_err(|error| error.to_string())?;
    let mut warden = None;
    let outcome = scratch.path().canonicalize().and_then(|folder| try_in(&folder, &mut warden));
    if let Some(mut warden) = warden {
        let _ = warden.kill();
        let _ = warden.wait();
    }
    outcome.map_err(|error| format!("{error}; {}", advice(&error.to_string())))
}

fn try_in(folder: &Path, warden: &mut Option<Child>) -> io::Result<()> {
    let [workspace, home, cell] = ["work", "home", "cell"].map(|name| folder.join(name));
    fs::create_dir(&workspace)?;
    fs::create_dir(&home)?;
    fs::write(home.join("secret"), "made up\n")?;
    fs::write(home.join("open"), "")?;
    let secrets = vec![format!("{}/secret", globset::escape(&home.to_string_lossy()))];
    let walls = Walls { workspace: workspace.clone(), home: home.clone(), secrets, ..Walls::default() };

    let mut command = shelld_os::current_exe_command()?;
    command.arg("ward").arg(&cell).stdin(Stdio::piped()).stdout(Stdio::piped());
    let warden = warden.insert(command.spawn()?);
    let (Some(stdin), Some(stdout)) = (warden.stdin.take(), warden.stdout.take()) else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    serde_json::to_writer(io::BufWriter::new(stdin), &Settings { walls, ..Settings::default() })?;
    let mut line = String::new();
    BufReader::new(stdout).read_line(&mut line)?;
    if line != "\n" {
        return Err(io::Error::other(line.trim_end().to_owned()));
    }
    let _connection = shelld_os::ipc::connect_unix(&cell.join(crate::DAEMON_SOCKET))?;

    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let confinement = Confinement {
        cell,
        session: SessionId::default(),
        is_read_only: false,
        readable_files: Vec::new(),
        writable_files: Vec::new(),
    };
    let mut script = Command::new("/bin/sh");
    script
        .args(["-c", SCRIPT])
        .current_dir(&workspace)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let (mut member, started) = Member::start(&confinement, folder, None, false, &mut script)?;
    let exit = rustix::process::waitpid(Pid::from_raw(started.program.cast_signed()), WaitOptions::empty())?;
    member.note_program_exit();
    rustix::process::waitpid(Pid::from_raw(started.init.cast_signed()), WaitOptions::empty())?;

    let has_passed = exit.is_some_and(|(_, status)| status.exit_status() == Some(0));
    if !has_passed || !workspace.join("made").exists() || folder.join("outside").exists() {
        return Err(io::Error::other("a cell was built, but its walls did not hold"));
    }
    Ok(())
}

fn advice(problem: &str) -> &'static str {
    let setting_is = |path: &str, value: &str| fs::read_to_string(path).is_ok_and(|text| text.trim() == value);
    let is_in_container = ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| Path::new(marker).exists());
    if setting_is("/proc/sys/user/max_user_namespaces", "0") {
        "user namespaces are switched off: run `sudo sysctl user.max_user_namespaces=15000`"
    } else if setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0") {
        "user namespaces are switched off: run `sudo sysctl kernel.unprivileged_userns_clone=1`"
    } else if setting_is(APPARMOR_SWITCH, "1") {
        "AppArmor forbids user namespaces: install the profile that `shellctl doctor` prints"
    } else if problem.contains("seccomp") {
        "another filter already takes notifications: under WSL, set `networkingMode=nat` in .wslconfig"
    } else if is_in_container {
        "a container must allow user namespaces: start it with `--security-opt seccomp=unconfined --security-opt systempaths=unconfined`"
    } else {
        "it takes Linux 5.12 or later, with user namespaces allowed to ordinary users"
    }
}
