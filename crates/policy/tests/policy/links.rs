//! Rules and protected paths that name a link.

use std::cell::RefCell;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use shelld_policy::{Context, FileSystem, Policy, RealFileSystem, judge};
use shelld_protocol::Decision::{Allow, Ask, Deny};
use shelld_protocol::{Action, Decision};

use crate::world::{OPEN, World, assert_class_in, assert_decision, policy, rule};

fn decide(command: &str, context: &Context) -> Decision {
    judge(&[Action::command(command)], context).verdict.decision
}

#[test]
fn a_deny_rule_covers_where_its_links_lead() {
    let links = [("link", "/srv/real"), ("~odd", "link"), ("/home/me/far", "app/link"), ("/opt", "/srv")];
    for pattern in [
        "/home/me/app/link/a/*.txt",
        "link/a",
        "./link",
        "./~odd/a/b.txt",
        "~/far/**/b.*",
        "/opt/real/",
        "link",
        "**/link/a/*.txt",
    ] {
        let rules = rule("deny", &format!("path = '{pattern}'"));
        let world = World::new(&format!("{OPEN}{rules}")).with_links(&links);
        assert_decision(&world, Deny, &["cat /srv/real/a/b.txt", "cat link/a/b.txt", "cd /srv/real && rm a/b.txt"]);
        assert_decision(&world, Allow, &["cat /srv/other/a/b.txt"]);

        let world = World::new(OPEN).with_links(&links);
        let context = Context { workspace_policy: Some(&policy(&rules)), ..world.context() };
        assert_eq!(decide("cat /srv/real/a/b.txt", &context), Deny, "{pattern}");
    }
}

#[test]
fn a_rule_covers_both_its_last_link_and_the_target() {
    let rules = format!("{OPEN}{}", rule("ask", "path = 'link/key'\naccess = 'write'"));
    let world = World::new(&rules).with_links(&[("link", "real"), ("real/key", "../target")]);
    assert_decision(&world, Ask, &["rm real/key", "touch target"]);
    assert_decision(&world, Allow, &["cat target", "touch real/other"]);
}

#[test]
fn a_home_folder_that_is_a_link_is_still_the_home_folder() {
    let rules = [OPEN.into(), rule("deny", "path = '~/a/*'"), rule("deny", "path = '/home/me/b'")];
    let world = World::new(&rules.concat()).with_links(&[("/home/me", "/disk/me"), ("/disk/me/a", "/srv/a")]);
    assert_decision(&world, Deny, &["cat /srv/a/x", "cat ~/a/x", "cat /disk/me/b", "rm -r /disk/me"]);
    assert_decision(&world, Ask, &["cat /disk/me/.aws/config"]);
}

#[test]
fn an_allow_rule_follows_only_links_that_an_agent_cannot_have_made() {
    let decide = |patterns: &[&str], link: &str| {
        let rules: String = patterns.iter().map(|pattern| rule("allow", &format!("path = '{pattern}'"))).collect();
        World::new(&rules).with_links(&[(link, "/srv/real")]).decide("touch /srv/real/a.md")
    };
    assert_eq!(decide(&["/link/*.md"], "/link"), Allow);
    assert_eq!(decide(&["~/notes/*.md"], "/home/me/notes"), Allow);
    for (patterns, link) in [
        (&["out/*.md"][..], "out"),
        (&["out"], "out"),
        (&["/tmp/out/*.md"], "/tmp/out"),
        (&["~/other-project/out/*.md"], "/home/me/other-project/out"),
        (&["~/notes"], "/home/me/notes"),
        (&["~/notes/*.md", "~/n*"], "/home/me/notes"),
    ] {
        assert_eq!(decide(patterns, link), Ask, "{patterns:?}");
    }
}

#[test]
fn a_temp_folder_that_has_become_a_link_does_not_make_its_target_one() {
    let world = World { temp_dirs: vec!["/tmp".into(), "/tmp/a/own".into()], ..World::profile("workspace") };
    let world = world.with_links(&[("/tmp/a/own", "/home/me/bin")]);
    let commands = ["touch /tmp/a/b", "touch /tmp/a/own/b", "touch ~/bin/b"];
    assert_eq!(commands.map(|command| decide(command, &world.context())), [Allow, Ask, Ask]);
}

#[test]
fn a_protected_link_protects_its_target() {
    let world = &mut World::new("").with_files(["/home/me/app/dots/config/gh/hosts.yml"]).with_links(&[
        ("/home/me/.ssh", "app/dots/ssh"),
        ("/home/me/.config", "app/dots/config"),
        ("/home/me/.aws/credentials", "../app/dots/aws"),
        ("/home/me/.bashrc", "app/dots/bashrc"),
        ("/home/me/notes", "app/notes"),
        ("dots/config/shelld/policy.toml", "/home/me/app/dots/policy"),
        (".env.local", "config/local"),
        (".git/hooks/pre-commit", "../../check.sh"),
        (".shelld/policy.toml", "../rules.toml"),
    ]);
    assert_class_in(
        world,
        "bash",
        "guarded",
        &[
            "cat dots/ssh/config",
            "cat dots/config/gh/hosts.yml",
            "cat dots/aws",
            "cat config/local",
            "echo >>dots/bashrc",
            "touch check.sh",
        ],
    );
    assert_class_in(world, "bash", "denied", &["touch dots/policy", "touch rules.toml"]);
    assert_class_in(world, "bash", "read", &["cat dots/bashrc check.sh dots/policy"]);
    assert_class_in(world, "bash", "project", &["touch dots/config/other notes/a config/other"]);
}

#[test]
fn a_real_link_counts_as_soon_as_it_is_made() {
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().canonicalize().unwrap();
    let workspace = home.join("app");
    fs::create_dir(&workspace).unwrap();
    // The listing of a folder that has long been unchanged is kept.
    fs::File::open(&home).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let policy = Policy::parse(rule("deny", "path = '~/link'").as_bytes(), Path::new("policy.toml"), &home).unwrap();
    let context = Context::bare(&policy, &workspace, &home, &RealFileSystem);
    let decide_both = || ["cat keys/a", "cat real/a"].map(|command| decide(command, &context));

    assert_eq!(decide_both(), [Allow, Allow]);
    symlink("app/keys", home.join(".ssh")).unwrap();
    symlink("app/real", home.join("link")).unwrap();
    assert_eq!(decide_both(), [Ask, Deny]);
}

/// A world with a remote mount at `/mnt/far`, which notes each path that it is asked about.
struct Watched {
    world: World,
    asked: RefCell<Vec<PathBuf>>,
}

impl Watched {
    fn note(&self, path: &Path) -> &World {
        self.asked.borrow_mut().push(path.into());
        &self.world
    }
}

impl FileSystem for Watched {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        self.note(path).read_link(path)
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<String> {
        self.note(folder).list(folder, limit)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.note(path).is_file(path)
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.note(path).is_dir(path)
    }

    fn remote_mounts(&self) -> Arc<[PathBuf]> {
        ["/mnt/far".into()].into()
    }
}

#[test]
fn a_verdict_leaves_alone_the_folders_that_it_does_not_need() {
    let text = [
        "[[workspace]]\npath = '/mnt/far/app'\nprofile = 'open'\n".into(),
        rule("deny", "path = '/mnt/far/link'"),
        rule("deny", "path = '~/far'"),
        rule("deny", "path = '/srv/keys/*.pem'"),
        rule("allow", "path = '/mnt/far/out'"),
    ];
    let links = [("/mnt/far/link", "real"), ("/home/me/far", "/mnt/far/a"), ("/home/me/.aws", "/mnt/far/aws")];
    let fs = Watched { world: World::new(&text.concat()).with_links(&links), asked: RefCell::default() };
    let context = Context { fs: &fs, ..fs.world.context() };

    assert_eq!(["cat a", "touch a"].map(|command| decide(command, &context)), [Allow, Ask]);
    let mut asked = fs.asked.take();
    asked.retain(|path| path.starts_with("/mnt/far") || path.starts_with("/srv"));
    assert_eq!(asked, [] as [PathBuf; 0]);

    let commands = ["cat /mnt/far/real/a", "cat /mnt/far/a", "cat /mnt/far/aws/config"];
    assert_eq!(commands.map(|command| decide(command, &context)), [Deny, Deny, Ask]);
}

#[test]
fn links_are_followed_on_the_remote_mount_of_the_home_folder() {
    let links = [("/mnt/far/link", "/home/me/app")];
    for text in [
        rule("deny", "path = '/mnt/far/link/a'"),
        rule("deny", "command = 'touch'\nworkspace = '/mnt/far/link'"),
        "[[workspace]]\npath = '/mnt/far/link'\nprofile = 'read-only'\n".into(),
    ] {
        let world = World::new(&format!("{OPEN}{text}")).with_links(&links);
        let fs = Watched { world, asked: RefCell::default() };
        let decide_with_home = |home| {
            let context = Context { fs: &fs, home: Path::new(home), ..fs.world.context() };
            decide("touch a", &Context { policy: &context.policy.for_workspace(&context), ..context })
        };
        assert_eq!(["/mnt/far/me", "/home/me"].map(decide_with_home), [Deny, Allow], "{text}");
    }
}
