//! `init` on files as people have them.

use std::fs;

use super::init::write_in_home;
use super::*;

const JSON: (&str, &str) = ("opencode", ".config/opencode/opencode.jsonc");
const HOOKS: (&str, &str) = ("gemini", ".gemini/settings.json");
const TOML: (&str, &str) = ("codex", ".codex/config.toml");
const YAML: (&str, &str) = ("continue", ".continue/config.yaml");

/// The file after `init`, and after `init --remove`. The program is called PROGRAM, and the state folder HOME.
#[track_caller]
fn edit((agent, name): (&str, &str), before: &str) -> [String; 2] {
    let daemon = TestDaemon::new(OPEN);
    let path = write_in_home(&daemon, name, before);
    let [installed, again, removed] = [&[][..], &[], &["--remove"]].map(|more| {
        // These tests are about the edits themselves, which are all there is once the user has changed the file.
        let _ = fs::remove_dir_all(daemon.state.join("original-settings"));
        daemon.cli(&[&["init", agent], more].concat()).exits(0);
        let text = fs::read_to_string(&path).unwrap().replace(SHELLCTL, "PROGRAM");
        text.replace(daemon.state.to_str().unwrap(), "HOME").replace(daemon.home.to_str().unwrap(), "~")
    });
    assert_eq!(installed, again);
    [installed, removed]
}

/// Installing only adds text, and removing gives back every byte: with a BOM and CRLF too.
#[track_caller]
fn round_trip(file: (&str, &str), before: &str) -> String {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let [installed, removed] = edit(file, before);
    assert_has(&installed, "PROGRAM");
    let mut added = installed.chars();
    assert!(before.chars().all(|kept| added.any(|found| found == kept)), "{installed}");
    assert_eq!(removed, before, "{installed}");
    assert_eq!(edit(file, &windows(before)), [windows(&installed), windows(before)]);
    installed
}

#[test]
fn json_keeps_comments_order_numbers_and_indentation() {
    let before = "// mine\n{\n\t\"z\": 1.50, // why\n\t\"a\": \"\\u00e9\",\n\t/* end */\n\t\"big\": 12345678901234567890123,\n}\n";
    assert_has(&round_trip(JSON, before), "\n\t\"mcp\": {\n\t\t\"shelld\": {\n\t\t\t\"type\": \"local\",\n");
    round_trip(JSON, "{\n    \"mcp\": {\n        // none yet\n    }\n}\n");
    round_trip(JSON, "{\n  \"mcp\": {\n    \"other\": { \"type\": \"remote\" } // theirs\n  },\n  \"b\": [1,2]\n}");
    round_trip(
        HOOKS,
        "{\n  \"hooks\": {\n    \"BeforeTool\": [\n      { \"hooks\": [{ \"command\": \"true\" }] }\n    ]\n  }\n}\n",
    );
}

#[test]
fn json_that_is_empty_null_or_repeats_a_key_gets_an_entry_that_counts() {
    for before in ["", " \n", "{}", "{\"mcp\":null}", "{\"mcp\":{\"a\":{}},\"mcp\":{\"b\":{}}}"] {
        let installed: Value = serde_json::from_str(&edit(JSON, before)[0]).unwrap();
        assert_eq!(installed["mcp"]["shelld"]["command"], json!(["PROGRAM", "mcp"]), "{before}");
    }
}

/// Leaves out the keys that other tests check.
fn without_options(toml: &str) -> String {
    let options = ["env_vars = ", "default_tools_approval_mode = ", "omit_tools_from = "];
    toml.split_inclusive('\n').filter(|line| !options.iter().any(|option| line.starts_with(option))).collect()
}

#[test]
fn toml_keeps_comments_and_layout() {
    let before =
        "# mine\nmodel   = 'x' # why\n\n[mcp_servers.other]\ncommand = \"o\"\n\n[tui]\na = [\n  1,\n]\n# end\n";
    let entry = "\n[mcp_servers.shelld]\ncommand = \"PROGRAM\"\nargs = [\"mcp\"]\nenv = { SHELLD_HOME = \"HOME\" }\n";
    assert_eq!(without_options(&round_trip(TOML, before)), format!("{before}{entry}"));
    round_trip(TOML, "mcp_servers.other.command = 'o'\n");
    round_trip(TOML, "[mcp_servers]\nother = { command = 'o' }\n");
    let [installed, removed] = edit(TOML, "mcp_servers = { other = { command = 'o' } } # why\n");
    assert!(
        installed.contains("shelld = { command = \"PROGRAM\"")
            && removed.contains("'o' }")
            && !removed.contains("shelld")
    );
}

#[test]
fn a_stale_toml_entry_is_changed_in_place() {
    let file = |command: &str, home: &str| {
        format!(
            "# above\n[mcp_servers.shelld]\ncommand = {command} # where\nargs = [\n  'mcp',\n]\ntool_timeout_sec = 90\n\n\
             [mcp_servers.shelld.env]\nSHELLD_HOME = {home}\n\n# next\n[tui]\n"
        )
    };
    assert_eq!(
        edit(TOML, &file("'/old'", "'/old'")).map(|text| without_options(&text)),
        [file("\"PROGRAM\"", "\"HOME\""), "# above\n\n# next\n[tui]\n".into()]
    );
    assert_eq!(
        edit(TOML, "[mcp_servers]\nshelld.command = 'x'\nb.command = 'y'\n")[1],
        "[mcp_servers]\nb.command = 'y'\n"
    );
}

#[test]
fn yaml_keeps_comments_anchors_and_layout() {
    let entry =
        "  - name: shelld\n    command: \"PROGRAM\"\n    args: [\"mcp\"]\n    env: {\"SHELLD_HOME\":\"HOME\"}\n";
    let plain = "%YAML 1.1\n---\nname: é # why\nbase: &base\n  a: 1\nmodels:\n  - <<: *base\nrules:\n  - |\n    mcpServers:\n# end\n";
    assert_eq!(round_trip(YAML, plain), format!("{plain}mcpServers:\n{entry}"));
    let listed = |entry: &str| format!("name: é\nmcpServers: # tools\n{entry}  # theirs\n  - name: other\nz: 1\n");
    assert_eq!(round_trip(YAML, &listed("")), listed(entry));
    round_trip(YAML, "mcpServers:\n- uses: a/b\n-   name: c\n");
    round_trip(YAML, "mcpServers: [{name: other}] # why\n");
    round_trip(YAML, "{\"mcpServers\": [\n  {\"name\": \"other\"}\n]}\n");
    for (empty, left) in [
        ("", ""),
        (" []", ""),
        (" ~", ""),
        (" # none", "mcpServers: [] # none\n"),
        (" [] # none", "mcpServers: [] # none\n"),
    ] {
        let [installed, removed] = edit(YAML, &format!("a: 1\nmcpServers:{empty}\nz: 2\n"));
        assert!(installed.ends_with(&format!("\n{entry}z: 2\n")), "{installed}");
        assert_eq!(removed, format!("a: 1\n{left}z: 2\n"));
    }
    assert_eq!(
        edit(YAML, "# later")[0],
        format!("# later\nname: Local Config\nversion: 1.0.0\nschema: v1\nmcpServers:\n{entry}")
    );
}

#[test]
fn a_stale_yaml_entry_is_changed_in_place() {
    let file = |ours: &str| format!("mcpServers:\n  - name: a\n{ours}  # about b\n  - name: b\n");
    let stale = "  - command: '/it''s old' # where\n    name: shelld\n    args:\n      - serve\n    cwd: /x\n";
    let fresh = "  - command: \"PROGRAM\" # where\n    name: shelld\n    args: [\"mcp\"]\n    cwd: /x\n    env: {\"SHELLD_HOME\":\"HOME\"}\n";
    assert_eq!(edit(YAML, &file(stale)), [file(fresh), file("")]);
    let [installed, removed] = edit(YAML, "mcpServers: [{name: a}, {name: shelld, env: {A: b}}]\n");
    assert_has(&installed, r#"env: {"A":"b","SHELLD_HOME":"HOME"}"#);
    assert_eq!(removed, "mcpServers: [{name: a}]\n");
}
