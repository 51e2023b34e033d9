//! `shellctl trust`.

use std::fs;

use super::*;

#[test]
fn the_whole_repository_is_trusted_and_nothing_else() {
    let bed = Bed::new("# keep me\n");
    fs::create_dir_all(bed.work.join("src")).unwrap();
    assert!(bed.command("git").args(["init", "-q"]).status().unwrap().success());
    bed.cli(&["trust", "--workspace", "src"]).exits(0);
    bed.cli(&["check", "mkdir made"]).exits(0);
    bed.cli(&["-w", "../home", "check", "mkdir made"]).exits(1);

    bed.cli(&["trust", "--profile", "Read-Only"]).exits(0);
    bed.cli(&["check", "mkdir made"]).exits(2);
    let expected = format!("# keep me\n\n[[workspace]]\npath = {:?}\nprofile = \"read-only\"\n", bed.work);
    assert_eq!(fs::read_to_string(bed.state.join("policy.toml")).unwrap(), expected);
}

#[test]
fn a_linked_policy_stays_linked() {
    let bed = Bed::new(CAUTIOUS);
    let (link, real) = (bed.state.join("policy.toml"), bed.home.join("dotfiles.toml"));
    fs::rename(&link, &real).unwrap();
    std::os::unix::fs::symlink("../home/dotfiles.toml", &link).unwrap();
    bed.cli(&["trust"]).exits(0);
    assert!(link.is_symlink());
    assert_has(&fs::read_to_string(real).unwrap(), "[[workspace]]");
}

#[test]
fn a_broken_policy_is_left_alone() {
    let bed = Bed::new("profile = \"open\"\n[[rule]\n");
    bed.cli(&["trust"]).gives("", 125).says("policy.toml is unchanged: line 2");
    assert_eq!(fs::read_to_string(bed.state.join("policy.toml")).unwrap(), "profile = \"open\"\n[[rule]\n");
}

#[test]
fn callers_at_once_all_keep_their_entries() {
    let bed = Bed::new(CAUTIOUS);
    let folders = ["a", "b", "c", "d", "e", "f"];
    folders.iter().for_each(|folder| fs::create_dir(bed.work.join(folder)).unwrap());
    for running in folders.map(|folder| bed.spawn_cli(&["trust", "-w", folder])) {
        running.finish().exits(0);
    }
    assert_eq!(fs::read_to_string(bed.state.join("policy.toml")).unwrap().matches("[[workspace]]").count(), 6);
}
