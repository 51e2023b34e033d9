//! `shellctl doctor`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::*;

/// The one check that is not ok.
#[track_caller]
fn complaint(bed: &Bed, name: &str, code: i32) -> (String, String) {
    let report = bed.cli(&["doctor", "--json"]).exits(code).json();
    let complaints: Vec<_> = report["checks"].as_array().unwrap().iter().filter(|it| it["status"] != "ok").collect();
    assert!(complaints.len() == 1 && complaints[0]["name"] == name && report["ok"] == (code == 0), "{report:#}");
    (text(&complaints[0]["detail"]).into(), text(&complaints[0]["remedy"]).into())
}

#[test]
fn a_sound_set_up_passes_and_no_daemon_is_started() {
    let bed = Bed::new(OPEN);
    let report = bed.cli(&["doctor"]).exits(0).stdout;
    let names: Vec<_> = report.lines().map(|line| line.split_whitespace().nth(1).unwrap()).collect();
    assert_eq!(names, ["daemon", "versions", "permissions", "config", "policy", "service", "shells", "disk"]);
    assert!(report.lines().all(|line| line.starts_with("ok")) && bed.try_connect().is_none(), "{report}");
    bed.start();
    assert_has(&bed.cli(&["doctor"]).exits(0).stdout, &format!("pid {}", bed.daemon_pid()));
}

#[test]
fn a_broken_config_or_policy_is_named() {
    let bed = Bed::new(OPEN);
    bed.set_config("\nmax_sesions = 3\n");
    assert_has(&complaint(&bed, "config", 1).0, "config.toml:2");
    bed.set_config("shell = \"no-such-shell\"\n");
    assert_has(&complaint(&bed, "shells", 1).0, "no-such-shell");
    bed.set_config("");
    bed.set_policy("profile = \"opne\"\n");
    assert_has(&complaint(&bed, "policy", 1).0, "state/policy.toml");
    bed.set_policy(OPEN);
    fs::create_dir(bed.work.join(".shelld")).unwrap();
    bed.write(".shelld/policy.toml", "[[rule]\n");
    assert_has(&complaint(&bed, "policy", 1).0, "work/.shelld/policy.toml");
    bed.write(".shelld/policy.toml", &"#\n".repeat(1 << 20));
    assert_has(&complaint(&bed, "policy", 1).0, "at most 1 MiB");
    fs::remove_dir_all(bed.work.join(".shelld")).unwrap();
    std::os::unix::fs::symlink(".shelld", bed.work.join(".shelld")).unwrap();
    assert_has(&complaint(&bed, "policy", 1).0, "symbolic links");
}

#[test]
fn the_remedy_for_loose_permissions_mends_them() {
    let bed = Bed::new(OPEN);
    for (path, mode) in [(bed.state.clone(), 0o755), (bed.state.join("policy.toml"), 0o666)] {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        let (_, remedy) = complaint(&bed, "permissions", 1);
        Running::spawn(bed.command("sh").args(["-c", remedy.split('`').nth(1).unwrap()]), "").finish().exits(0);
        bed.cli(&["doctor"]).exits(0);
    }
}

#[test]
fn logs_beyond_their_bound_are_a_warning() {
    let bed = Bed::new(OPEN);
    bed.set_config("total_log_mib = 1\n");
    shelld_os::create_private_dir(&bed.state.join("sessions/one")).unwrap();
    File::create(bed.state.join("sessions/one/log")).unwrap().set_len(3 << 20).unwrap();
    let (detail, remedy) = complaint(&bed, "disk", 0);
    assert_has(&detail, "3 MiB");
    assert_has(&remedy, "--purge");
}
