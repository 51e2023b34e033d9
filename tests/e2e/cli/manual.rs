//! Completions and manual pages, in the programs that read them.

use super::*;

fn output(bed: &Bed, program: &str, args: &[&str]) -> String {
    let done = Running::spawn(bed.command(program).args(args), "").finish().exits(0);
    assert_eq!(done.stderr, "");
    done.stdout
}

#[test]
fn bash_completes_verbs_and_flags() {
    let bed = Bed::new(OPEN);
    let script = r#"eval "$(shellctl completions bash)"
        try() { COMP_WORDS=(shellctl "$@"); COMP_CWORD=$#; _shellctl shellctl "${!#}" "${COMP_WORDS[$# - 1]}"; echo $COMPREPLY; }
        try att; try run --kill; try service uni"#;
    assert_eq!(output(&bed, "bash", &["-c", script]), "attach\n--kill-after\nuninstall\n");
    assert!(bed.try_connect().is_none());
}

#[test]
fn fish_completes_and_zsh_loads_its_script() {
    let bed = Bed::new(OPEN);
    if needs("fish") {
        let script = "shellctl completions fish | source; complete -C 'shellctl trust --profile read'";
        assert!(output(&bed, "fish", &["--no-config", "-c", script]).starts_with("read-only"));
    }
    if needs("zsh") {
        let script = "autoload compinit; compinit -uD; source <(shellctl completions zsh); echo $_comps[shellctl]";
        assert_eq!(output(&bed, "zsh", &["-fc", script]), "_shellctl\n");
    }
}

#[test]
fn each_verb_has_a_page_with_its_examples_line_by_line() {
    let bed = Bed::new(OPEN);
    bed.cli(&["man", "pages/man1"]).gives("", 0);
    for page in ["shelld", "shellctl", "shellctl-doctor", "shellctl-service-install"] {
        assert!(bed.work.join(format!("pages/man1/{page}.1")).is_file(), "{page}");
    }
    if needs("man") {
        let page = output(&bed, "man", &["-M", "pages", "shellctl-run"]);
        assert!(page.lines().any(|line| line.trim() == "shellctl run --kill-after 5m cargo test"), "{page}");
    }
}
