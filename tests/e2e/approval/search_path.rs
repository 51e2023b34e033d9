use crate::support::*;

#[test]
fn a_project_program_is_not_hidden_by_a_long_search_path() {
    for program in ["bash", "zsh", "dash", "pwsh"].into_iter().filter(|program| is_installed(program)) {
        let daemon = TestDaemon::new(CAUTIOUS);
        daemon.write("cat", "");
        let mut client = daemon.start();
        let mut person = daemon.person();
        let shell = person.create_shell(json!({ "shell": program }));
        let mut set_path = |filler: String| {
            let path = format!("{filler}{}:/usr/bin:/bin", daemon.workspace.display());
            let variable = if program == "pwsh" { "$env:PATH" } else { "PATH" };
            person.run(&shell, &format!("{variable}='{path}'"));
        };

        set_path("/no/where:".repeat(500));
        client.needs_approval("run", json!({ "session": shell, "command": "cat" }));
        assert_eq!(client.run(&shell, "uname")["exit_code"], 0, "{program}");

        for (index, folder) in ["/no/where:", "/нет/такой:"].into_iter().enumerate() {
            set_path(folder.repeat(1000));
            let command = format!("cat {index}");
            let error = client.fails("approval_pending", "run", json!({ "session": shell, "command": command }));
            assert_has(&error.message, "very long PATH");
        }
    }
}

// macOS would find `tools` as `TOOLS`.
#[cfg(target_os = "linux")]
#[test]
fn bash_reports_a_search_path_that_only_resembles_the_last_one() {
    let daemon = TestDaemon::new(CAUTIOUS);
    std::fs::create_dir(daemon.workspace.join("tools")).unwrap();
    daemon.write("tools/cat", "");
    let mut client = daemon.start();
    let mut person = daemon.person();
    let shell = person.create_shell(json!({ "shell": "bash" }));
    let workspace = daemon.workspace.display();
    for (index, (options, similar)) in
        [("-u", "t*"), ("-u", "too?s"), ("-u", "[t]ools"), ("-s", "@(tools)"), ("-s", "TOOLS")].into_iter().enumerate()
    {
        let command = format!("cat /dev/null # {index}");
        person.run(&shell, &format!("shopt {options} extglob nocasematch; PATH='{workspace}/{similar}:/usr/bin:/bin'"));
        assert_eq!(client.run(&shell, &command)["exit_code"], 0, "{similar}");
        person.run(&shell, &format!("PATH='{workspace}/tools:/usr/bin:/bin'"));
        client.needs_approval("run", json!({ "session": shell, "command": command }));
    }
}

#[test]
fn bash_reports_a_search_path_that_was_set_while_it_could_not_print() {
    let daemon = TestDaemon::new(CAUTIOUS);
    std::fs::create_dir(daemon.workspace.join("tools")).unwrap();
    daemon.write("tools/cat", "");
    let mut client = daemon.start();
    let mut person = daemon.person();
    for (index, obstacle) in ["enable -n printf", "builtin() { :; }"].into_iter().enumerate() {
        let shell = person.create_shell(json!({ "shell": "bash" }));
        person.run(&shell, &format!("{obstacle}; PATH='{}/tools:/usr/bin:/bin'", daemon.workspace.display()));
        client.needs_approval("run", json!({ "session": shell, "command": format!("cat /dev/null # {index}") }));
    }
}
