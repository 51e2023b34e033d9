//! A policy as people save or paste it means what a clean one does, or is refused with the cause.

use std::path::Path;

use shelld_policy::{Policy, walls};
use shelld_protocol::Decision::{Allow, Deny};

use crate::world::{HOME, OPEN, World, assert_decision, input, rule};

/// Ways in which a value gets changed.
const CHANGES: [fn(&str) -> String; 9] = [
    |text| format!(" {text} "),
    |text| format!("\t{text}\t"),
    |text| format!("\u{a0}{text}\u{202f}"),
    |text| format!("\u{feff}{text}\u{200b}"),
    |text| format!("\u{202a}{text}\u{202c}"),
    |text| text.replace(' ', "\u{a0}"),
    |text| text.replace(' ', "  "),
    |text| text.replace('-', "\u{2011}"),
    |text| text.replace('e', "e\u{ad}"),
];

#[test]
fn no_odd_character_switches_a_rule_off() {
    for change in CHANGES {
        for (key, pattern, command) in [
            ("command", "git push --force", "git push --force"),
            ("regex", "^git push -f$", "git push -f"),
            ("regex", "git push", "git push"),
            ("path", "my notes/to-do", "cat 'my notes/to-do'"),
            ("path", "~/private", "cat ~/private/a"),
            ("url", "https://my-site.example/private/*", "curl https://my-site.example/private/a"),
            ("host", "my-site.example", "curl my-site.example"),
        ] {
            let rule = rule(&change("deny"), &format!("{key} = '{}'", change(pattern)));
            let world = World::new(&format!("profile = '{}'\n{rule}", change("open")));
            assert_eq!([world.decide(command), world.decide("mkdir a")], [Deny, Allow], "{rule:?}");
        }
        let world = World::new(&rule("deny", &format!("input_to = '{}'", change("redis-cli"))));
        assert_eq!(world.judge(input("redis-cli", Some("a\n"))).verdict.decision, Deny);

        let world = World::new(&format!("[[workspace]]\npath = '{}'\nprofile = 'read-only'", change("/home/me/app")));
        assert_decision(&world, Deny, &["mkdir a"]);

        let lists = format!("[confine]\nhide = ['{}']\nwrite = ['{}']", change("~/my notes"), change("~/test-data"));
        let walls = walls(&World::confined(&lists).context()).unwrap();
        assert!(walls.hidden.contains(&"/home/me/my notes".into()), "{lists:?}");
        assert!(walls.write.contains(&"/home/me/test-data".into()), "{lists:?}");
    }
}

#[test]
fn a_loosely_typed_pattern_holds_and_so_does_its_literal_reading() {
    for (fields, denied, allowed) in [
        ("command = 'Git Push'", &["git push"][..], "git pull"),
        ("command = 'RM -RF'", &["rm -rf a"], "rm a"),
        ("command = 'Git branch -D'", &["git branch -D a"], "git branch -d a"),
        ("command = 'git push.'", &["git push"], "git pull"),
        ("command = 'git add .'", &["git add ."], "git add a"),
        ("command = '$ git push'", &["git push"], "git pull"),
        ("command = '“git push”'", &["git push"], "git pull"),
        ("command = 'git commit -m “a b”'", &["git commit -m 'a b'"], "git commit -m a"),
        ("command = 'go test ./…'", &["go test ./..."], "go test ."),
        ("regex = '^rm '", &["rm a", "rm"], "rmdir a"),
        ("regex = '^Git push'", &["git push"], "git pull"),
        ("regex = '[–—]'", &["echo a—b"], "echo a"),
        ("path = 'Bob’s files'", &["cat \"Bob's files\"", "cat 'Bob’s files'"], "cat Bob"),
        (r"path = 'config\keys'", &["cat config/keys"], "cat config/a"),
    ] {
        let world = World::new(&format!("{OPEN}{}", rule("deny", fields)));
        assert_decision(&world, Deny, denied);
        assert_decision(&world, Allow, &[allowed]);
    }
}

#[test]
fn a_folder_that_really_has_an_odd_name_is_the_one_that_is_trusted() {
    let mut world = World::new("[[workspace]]\npath = '~/a\u{a0}b'\nprofile = 'open'");
    world = world.with_files(["/home/me/a\u{a0}b/file"]);
    for (folder, is_trusted) in [("/home/me/a\u{a0}b", true), ("/home/me/a b", false)] {
        world.workspace = folder.into();
        assert_eq!(world.decide("mkdir a") == Allow, is_trusted);
    }
}

#[test]
fn what_is_unclear_is_refused_with_its_cause() {
    for (fields, cause) in [
        ("command = 'git push –force'", "`–force` has a long dash"),
        ("regex = 'rm (—force|-f)'", "long dash"),
        ("command = “git push”", "curly quote (U+201C)"),
        ("command\u{a0}= 'git push'", "special space (U+00A0)"),
        ("\u{feff}command = 'git push'", "invisible character (U+FEFF)"),
        ("# note\u{2028}command = 'git push'", "only looks like a line break"),
        ("```toml", "Markdown fence"),
        ("c\0o\0", "UTF-16"),
        (r#"regex = "\bpush""#, "single quotes"),
        (r#"path = "a\temp""#, "single quotes"),
        ("path = '$HOME/private'", "not `$HOME`"),
        ("path = '\u{200b}'", "some text"),
        ("url = 'POST https://example.com'", "`method`"),
        ("url = 'example.com'\nmethod = 'PSOT'", "unknown method"),
        ("url = 'example.com'\nmethod = []", "empty"),
        ("host = 'example.com'\nmethod = 'GET'", "only goes with `url`"),
        ("input_to = 'python -i'", "one program"),
        ("command = 'make'\nworkspace = 'app'", "absolute"),
        ("command = 'make'\nworkspace = '~/code/*'", "no wildcard"),
    ] {
        let parsed = Policy::parse(rule("deny", fields).as_bytes(), Path::new("policy.toml"), Path::new(HOME));
        let message = parsed.expect_err(fields).to_string();
        assert!(message.contains(cause) && message.contains(", line "), "{message}");
    }
}

#[test]
fn a_rule_in_claude_codes_spelling_is_refused_or_holds_in_both_readings() {
    for (pattern, meant) in
        [("git push:*", "git push"), ("Bash(git push:*)", "git push"), ("Bash(ls)", "ls"), ("rm:*", "rm")]
    {
        let text = rule("deny", &format!("command = '{pattern}'"));
        let error =
            Policy::parse(text.as_bytes(), Path::new("policy.toml"), Path::new(HOME)).err().unwrap().to_string();
        assert!(error.contains("Claude Code") && error.contains(&format!("write `{meant}`")), "{error}");
    }
    for (fields, denied, allowed) in [
        ("command = 'npm run test:*'", &["npm run test:unit", "npm run test -- a"][..], "npm run lint"),
        ("command = 'yarn test:*'\nnot_match = ['yarn test']", &["yarn test:unit"], "yarn test"),
        ("command = 'rm -rf:*'", &["rm -rf a"], "rm a"),
        ("command = 'git push origin :*'", &["git push origin :a"], "git push origin a"),
    ] {
        let world = World::new(&format!("{OPEN}{}", rule("deny", fields)));
        assert_decision(&world, Deny, denied);
        assert_decision(&world, Allow, &[allowed]);
    }
    let world = World::new(&rule("allow", "command = 'npm run test:*'"));
    assert_eq!(["npm run test:unit", "npm run test"].map(|command| world.decide(command) == Allow), [true, false]);
}
