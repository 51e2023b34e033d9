//! What an approval wider than `once` saves.

use shelld_policy::GrantKind;
use shelld_protocol::Decision::{Allow, Ask};
use shelld_protocol::{Action, Env, GrantRule};

use crate::world::{World, assert_decision, input, policy};

/// Approves `action`, and checks that it then passes.
fn approved(action: Action) -> World {
    let mut world = World::new("");
    world.grants = world.judge(action.clone()).grants;
    assert_eq!(world.judge(action.clone()).verdict.decision, Allow, "{action} with {:?}", world.grants);
    world
}

#[test]
fn grants_are_narrow() {
    for (command, saved, passes, asks) in [
        ("ls && git tag v1", "exact git tag v1", "git tag v1 | cat", &["git tag v2", "git tag v1 >a", "git push"][..]),
        (
            "cargo test a",
            "command cargo test",
            "cargo test -p b",
            &["cargo run", "cd /opt && cargo test", "A=1 cargo test"],
        ),
        ("npm run lint", "exact npm run lint", "npm run lint", &["npm run deploy"]),
        ("git push origin a", "exact git push origin a", "git push origin a", &["git push origin a --force"]),
        ("python3 a.py", "exact python3 a.py", "timeout 5 python3 a.py", &["python3", "python3 -c 1", "python3 b.py"]),
        ("rm -r build", "exact rm -r build", "rm -r build", &["cd /opt && rm -r build"]),
        ("echo a >log", "write /home/me/app/log", "date >>log", &["echo >other", "rm log"]),
        ("A=1 ls", "assign A=1", "A=1 pwd", &["A=2 ls"]),
        ("python3 <<E\n1\nE", "request python3 <<E\n1\nE", "python3 <<E\n1\nE", &["python3", "python3 <<E\n2\nE"]),
        ("cat .env", "request cat .env", "cat .env", &["cat .env | cat", "cat .env.local"]),
        ("x=a; touch \"$x$y\"", "request x=a; touch \"$x$y\"", "x=a; touch \"$x$y\"", &["touch \"a$y\""]),
    ] {
        let world = approved(Action::command(command));
        assert_eq!(world.grants.iter().map(ToString::to_string).collect::<Vec<_>>(), [saved]);
        assert_decision(&world, Allow, &[passes]);
        assert_decision(&world, Ask, asks);
    }
}

#[test]
fn the_same_request_passes_afterwards() {
    for command in [
        "sudo apt install jq",
        "$tool x",
        "alias a=ls",
        "f() { touch a; }",
        "cp *.md /opt/",
        "curl -o a example.com",
        "rm /opt/a",
        "echo 'open",
    ] {
        approved(Action::command(command));
    }
    approved(Action::WriteFile { path: ".env".into(), preview: None, is_delete: None });
    approved(Action::Fetch { url: "https://example.com".into() });
    approved(Action::Create {
        shell: "/bin/bash".into(),
        cwd: "/".into(),
        env: Some(Env::from([("PATH".into(), "/a".into())])),
    });
}

#[test]
fn nothing_is_saved_for_a_bare_shell_or_interpreter() {
    for command in ["bash", "python3 -q", "sudo sh", "sudo -i", "node"] {
        assert_eq!(World::new("").judge(Action::command(command)).grants, [], "{command}");
    }
}

#[test]
fn a_later_rule_outranks_a_grant() {
    let mut world = approved(Action::command("mkdir a"));
    world.policy = policy("[[rule]]\ncommand = 'mkdir'\ndecision = 'ask'");
    assert_decision(&world, Ask, &["mkdir a"]);
}

#[test]
fn a_grant_for_input_covers_one_program() {
    let world = approved(input("python3", Some("6 * 7\n")));
    assert_eq!(
        [input("python3", Some("a\n")), input("node", Some("a\n"))].map(|action| world.judge(action).verdict.decision),
        [Allow, Ask]
    );
}

#[test]
fn a_stored_grant_of_an_unknown_kind_loads_and_covers_nothing() {
    let mut world = World::new("");
    let stored = r#"[{"kind": "prefix", "pattern": "mkdir a"}, {"kind": "Exact", "pattern": "mkdir a"}]"#;
    world.grants = serde_json::from_str::<Vec<GrantRule>>(stored).unwrap();
    assert!(world.grants.iter().all(|rule| GrantKind::of(rule).is_none()));
    assert_decision(&world, Ask, &["mkdir a"]);

    world.grants[0].kind = GrantKind::Exact.as_str().into();
    assert_decision(&world, Allow, &["mkdir a"]);
}

#[test]
fn a_grant_for_one_test_file_covers_the_next() {
    for (command, passes, asks) in [
        ("pytest tests/a.py", &["pytest -q tests/b.py"][..], &["pytest --basetemp=/opt/a", "python tests/b.py"][..]),
        (
            "python -m pytest a.py::t",
            &["python -m pytest", "python -m pytest -xq -k 'a or b' tests/b.py /home/me/app/c.py"],
            &["python -m pytest -p evil a.py", "python -m pytest /opt/a.py", "python -m http.server", "python a.py"],
        ),
        ("python3 -m unittest tests.test_a", &["python3 -m unittest -v tests.test_b.Case"], &["python3 -m app.main"]),
        ("uv run pytest a.py", &["uv run pytest b.py"], &["uv run python b.py", "uv run --with x pytest b.py"]),
        (".venv/bin/pytest a.py", &[".venv/bin/pytest b.py"], &["/tmp/pytest b.py"]),
        ("npx jest a.test.js", &["npx jest src/b.test.js -t adds"], &["npx jest -u a.test.js", "npx tsc"]),
        ("npx vitest run a.test.ts", &["npx vitest run b.test.ts"], &["npx vitest init"]),
        ("npm run test -- a.test.js", &["npm run test -- b.test.js"], &["npm run test:live", "npm run deploy"]),
        (
            "node --test a.test.js",
            &["node --test", "node --test test/b.js"],
            &["node --test deploy.js", "node --test -t deploy.js", "node --test -r ./x.js a.test.js", "node a.js"],
        ),
        ("go test ./pkg", &["go test ./other -run A"], &["go run ."]),
        ("cargo test name", &["cargo test other"], &["cargo run"]),
        ("bundle exec rspec spec/a_spec.rb", &["bundle exec rspec spec/b_spec.rb:12"], &["bundle exec rake"]),
        ("vendor/bin/phpunit tests/ATest.php", &["vendor/bin/phpunit tests/BTest.php"], &["php tests/BTest.php"]),
        ("python3 manage.py test a", &["python3 manage.py test b c"], &["python3 manage.py test b --settings=live"]),
        ("python manage.py test app.a", &["python manage.py test app.b"], &["python manage.py migrate"]),
        (
            "python tests/test_a.py",
            &["python tests/test_b.py -v"],
            &["python tests/reset.py", "python /tmp/test_a.py", "python ../test_a.py", "python tests/test_b.py --live"],
        ),
        ("python lint.py tests/test_a.py", &[], &["python lint.py tests/test_b.py"]),
        ("rm tests/test_a.py", &[], &["rm tests/test_b.py"]),
    ] {
        let mut world = World::new("").with_files(["node_modules/.bin/jest", "node_modules/.bin/vitest"]);
        world.grants = world.judge(Action::command(command)).grants;
        assert_decision(&world, Allow, &[&[command], passes].concat());
        assert_decision(&world, Ask, asks);
    }
}

#[test]
fn an_exact_grant_for_a_test_file_still_covers_just_that_file() {
    let mut world = World::new("");
    world.grants = vec![GrantRule { kind: "exact".into(), pattern: "node a.test.js".into() }];
    assert_eq!(["node a.test.js", "node b.test.js"].map(|command| world.decide(command)), [Allow, Ask]);
}
