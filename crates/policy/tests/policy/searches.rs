//! Searches that would show a protected file without naming it.

use std::fs;
use std::path::Path;
use std::process::Command;

use shelld_policy::{Context, RealFileSystem};
use shelld_protocol::Action;

use crate::world::{World, assert_class_in, assert_outcome, outcome, policy, rule};

const SECRET: &str = "KEY=made-up-secret";

fn project() -> World {
    World::new("").with_files([".env", "src/a.py", "src/.env.example", "deploy/prod.env", "node_modules/a/id_rsa"])
}

#[test]
fn a_search_that_may_show_a_protected_file_asks() {
    let commands = [
        "grep -r KEY",
        "grep -rn KEY deploy",
        "grep -d recurse KEY .",
        "grep -R KEY *",
        "cd src && grep -r KEY ..",
        "grep -r --exclude=.env KEY .",
        "grep -r --exclude='*env' --include='*v' KEY .",
        "grep -r KEY ~",
        "rg KEY",
        "rg -uu -g '!deploy' KEY",
        "ag --hidden --ignore deploy KEY",
        "ack --ignore-dir deploy KEY",
        "git grep --no-index KEY",
        "git diff --no-index src deploy",
        "diff -rN src deploy",
        "find . -type f -exec grep KEY {} +",
        "find . -name '*env' -execdir cat {} \\;",
        "find . -maxdepth 1 -type f -print0 | xargs -0 head",
        "find . -type d -name deploy | xargs grep -r KEY",
        "find . -name '*env' | while read f; do cat \"$f\"; done",
        "find . -type f -exec sh -c 'cat \"$1\"' _ {} \\;",
        "grep -rl KEY . | xargs cat",
        "cat $(rg --files)",
        "rg --files | grep env | xargs cat",
        "tar cf - . | grep -a KEY",
        "tar -cz deploy",
        "tar -C deploy -cf /dev/stdout .",
        "tar cf - . --exclude='*env'",
        "find . -type f | tar cf - -T -",
        "zip -qr - . | strings",
        "find . | zip - -@",
        "find . | cpio -o",
        "pax -w .",
        "gzip -rc . | zcat",
        "find . -type f -exec cp {} /dev/stdout \\;",
    ];
    assert_class_in(&mut project(), "bash", "guarded", &commands);
    assert_class_in(&mut project(), "pwsh", "guarded", &["Get-ChildItem -Recurse | Select-String KEY"]);
}

#[test]
fn a_search_that_cannot_show_one_is_a_read() {
    let commands = [
        "grep -r KEY src node_modules",
        "grep KEY .",
        "tar cf - src | wc -c",
        "tar --exclude=./.env --exclude=deploy -cf - .",
        "zip -r - . -x '*.env'",
        "git archive HEAD",
        "grep -rl KEY .",
        "grep -rc KEY .",
        "grep -r --include=*.{py,js} KEY .",
        "grep -r --exclude='*.env' KEY .",
        "grep -r --exclude .env --exclude-dir deploy KEY",
        "rg -g '!deploy' KEY",
        "rg --hidden -t py KEY",
        "rg --max-depth 1 KEY",
        "ls | rg KEY",
        "ag --python KEY",
        "git grep KEY",
        "git grep --no-index KEY -- '*.py'",
        "diff -rq src deploy",
        "find . -name '*.py' | xargs grep KEY",
        "find . -type f | xargs wc -l",
        "find . -type f -exec grep -l KEY {} +",
        "find . -path ./deploy -prune -o -type f ! -name '.env*' -exec cat {} +",
        "find . -mindepth 2 -type f -not -path './deploy/*' -not -name .env -exec cat {} +",
    ];
    assert_class_in(&mut project(), "bash", "read", &commands);
}

#[test]
fn rules_and_links_protect_files_with_ordinary_names() {
    let with_rule = World::new(&rule("deny", "path = '**/private.txt'")).with_files(["docs/private.txt", "src/a"]);
    assert_outcome(&with_rule.context(), "ask", &["grep -r a ."]);
    assert_outcome(&with_rule.context(), "allow", &["grep -r a src"]);

    let links = [(".env", "config/real"), ("src/keys", "/home/me/.ssh")];
    let with_links = World::new("").with_files(["config/real", "/home/me/.ssh/a"]).with_links(&links);
    assert_outcome(&with_links.context(), "ask", &["grep -r a config", "grep -R a src"]);
    assert_outcome(&with_links.context(), "allow", &["grep -r a src"]);
}

#[test]
fn walls_need_no_question_and_let_no_search_out() {
    let outside_rule = rule("allow", "command = 'uname'\noutside = true");
    for world in [World::confined(""), World::confined(&outside_rule)] {
        assert_outcome(&world.with_files([".env"]).context(), "allow", &["grep -r KEY .", "uname; grep -r KEY ."]);
    }
}

#[test]
fn a_search_beyond_the_bound_asks_and_dependencies_do_not_count() {
    let names = |folder: &'static str| (0..200_001).map(move |number| format!("{folder}/{number}"));
    let world = World::new("").with_files(names("node_modules")).with_files(names("/data"));
    assert_outcome(&world.context(), "allow", &["grep -r KEY .", "grep -rl KEY /data"]);
    assert_outcome(&world.context(), "ask", &["grep -r KEY /data"]);
}

/// These searches only read, so each is run too.
#[test]
fn the_verdict_agrees_with_what_the_real_programs_show() {
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().canonicalize().unwrap();
    let workspace = home.join("app");
    let files = [".env", "ignored/a.env", "local/b.env", "tracked/.env.test", "untracked/.env.test"];
    let others = [(".gitignore", "/.env\nignored/\n"), ("local/.gitignore", "*.env\n"), ("src/a.py", "KEY\n")];
    for (name, text) in files.map(|name| (name, SECRET)).into_iter().chain(others) {
        let path = workspace.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    run("git init -q && git add src tracked", &workspace, &home);

    let cautious = policy("");
    let context = Context::bare(&cautious, &workspace, &home, &RealFileSystem);
    let has_ripgrep = run("rg --version", &workspace, &home).contains("ripgrep");
    for command in [
        "rg KEY",
        "rg KEY local",
        "rg KEY ignored",
        "rg -u KEY",
        "rg --hidden KEY",
        "rg --hidden -g '!*tracked' KEY",
        "rg -g '*' KEY",
        "rg -uu -t py KEY",
        "git grep KEY",
        "git grep KEY src untracked",
        "git grep KEY -- ':!tracked'",
        "git grep --untracked KEY untracked",
        "git grep --untracked KEY local",
        "git grep --no-index KEY local",
        "git ls-files | xargs cat",
        "git ls-files '*.py' | xargs cat",
        "grep -r --include='*.py' KEY .",
        "grep -r --exclude-dir=local KEY .",
        "find . \\( -name '*.py' -o -name '*.test' \\) -exec cat {} +",
        "find . -name '*.env*' -prune -o -type f -exec grep KEY {} +",
    ] {
        if command.starts_with("rg") && !has_ripgrep {
            assert!(std::env::var_os("CI").is_none(), "ripgrep is not installed");
            continue;
        }
        let expected = if run(command, &workspace, &home).contains(SECRET) { "ask" } else { "allow" };
        assert_eq!(outcome(&context, Action::command(command)), expected, "{command}");
    }
}

fn run(command: &str, folder: &Path, home: &Path) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(folder).env_clear().env("HOME", home);
    let output = shell.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into()
}

#[test]
fn an_archive_that_goes_to_a_file_shows_nothing() {
    assert_class_in(&mut project(), "bash", "project", &["tar czf out.tgz .", "zip -r out.zip ."]);
}

#[test]
fn git_archive_asks_if_a_protected_file_is_tracked() {
    // An index that cannot be read is taken to list every file.
    let mut world = project().with_files([".git/index"]);
    assert_class_in(&mut world, "bash", "guarded", &["git archive HEAD | tar xO", "git archive HEAD deploy"]);
    assert_class_in(&mut world, "bash", "read", &["git archive HEAD src"]);
    assert_class_in(&mut world, "bash", "project", &["git archive -o a.tar HEAD"]);
}
