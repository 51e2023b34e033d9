//! What the policy asks of the walls.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use shelld_policy::{Context, Policy, is_safe_outside, walls};

use crate::world::{HOME, World, policy, rule};

/// Reads globs as a warden does: one for any depth holds only in the workspace.
#[track_caller]
fn assert_covers(globs: &[String], workspace: &Path, covered: &[&str], not_covered: &[&str]) {
    let covers = |path: &str| {
        let path = workspace.join(path);
        globs.iter().filter(|glob| glob.starts_with('/') || path.starts_with(workspace)).any(|glob| {
            assert!(glob.starts_with('/') || glob.starts_with("**/"), "{glob}");
            let matcher = GlobBuilder::new(glob).literal_separator(true).build().unwrap().compile_matcher();
            path.ancestors().any(|folder| matcher.is_match(folder))
        })
    };
    let wrong: Vec<_> =
        covered.iter().filter(|it| !covers(it)).chain(not_covered.iter().filter(|it| covers(it))).collect();
    assert!(wrong.is_empty(), "{wrong:?} in {globs:?}");
}

#[test]
fn the_built_in_lists_become_globs() {
    let links = [
        ("/home/me/.aws", "dotfiles/aws"),
        ("/home/me/.config", "dotfiles/config"),
        ("/home/me/.bashrc", "app/rc"),
        (".env.example", "sample"),
    ];
    let world = World::confined("").with_links(&links).with_files([".env/pyvenv.cfg"]);
    let walls = walls(&world.context()).unwrap();
    let secrets = [
        "a/.env.local",
        "/home/me/.ssh/a",
        "/home/me/.netrc",
        "/home/me/.zsh_history",
        "/home/me/.mozilla/a",
        "/home/me/dotfiles/aws/a",
        "/home/me/dotfiles/config/gh/a",
        "/etc/ssh/a_key",
    ];
    let plain = ["a", "sample", "/proc/1/environ", "/home/me/dotfiles/config/a", "/home/me/.config/google-chrome"];
    assert_covers(&walls.secrets, &world.workspace, &secrets, &plain);
    assert_covers(&walls.not_secrets, &world.workspace, &["a/.env.example", ".env/bin/python"], &["a/.env"]);
    let active = [".claude/a", "a/.mcp.json", ".vscode/tasks.json", ".shelld/a", ".envrc"];
    assert_covers(&walls.active_settings, &world.workspace, &active, &[".npmrc", ".vscode/launch.json"]);
    assert_covers(&walls.settings, &world.workspace, &[".npmrc", "rc"], &[".git/config", ".git/index"]);
    assert!(walls.active_settings.iter().all(|glob| walls.settings.contains(glob)));
    assert!(walls.caches.contains(&"/home/me/.cargo".into()));
    assert!(walls.private.contains(&"/home/me/dotfiles/config/chromium".into()));
}

#[test]
fn path_rules_and_hide_become_globs() {
    let rules = [
        rule("deny", "path = 'vault'"),
        rule("ask", "path = 'data/*.db'\naccess = 'read'"),
        rule("deny", "path = './Cargo.lock'\naccess = 'write'"),
        rule("allow", "path = 'open'"),
        "[confine]\nhide = ['~/notes/*.md']".into(),
    ];
    let project = policy(&format!("{}[confine]\nhide = ['*.pem']\nwrite = ['/opt']", rule("deny", "path = '/srv/a'")));
    let mut world = World::confined(&rules.concat());
    world.workspace = "/home/me/[a]{b}\\*".into();
    let world = world.with_links(&[("data", "/mnt/data"), ("vault", "/mnt/vault")]);
    let walls = walls(&Context { workspace_policy: Some(&project), ..world.context() }).unwrap();
    let hidden = [
        "a/vault/b",
        "/mnt/vault/b",
        "data/a.db",
        "/mnt/data/a.db",
        "/home/me/notes/a.md",
        "a/b.pem",
        "/srv/a/b",
        "/home/me/.local/state/shelld/shelld.sock",
    ];
    assert_covers(&walls.hidden, &world.workspace, &hidden, &["open", "a/data/a.db", "Cargo.lock", "/mnt/data/a"]);
    assert_covers(&walls.read_only, &world.workspace, &["Cargo.lock"], &["a/Cargo.lock", "vault"]);
    assert!(walls.write.is_empty());
}

#[test]
fn confine_opens_real_paths_but_follows_no_link_made_from_inside() {
    let text =
        "[confine]\nwrite = ['~/data', '../b', 'out', '~/data/c']\ncaches = ['~/.ccache']\ndevices = ['/dev/kvm']";
    let links = [("/home/me/data", "/mnt/data"), ("out", "/home/me/bin"), ("/mnt/data/c", "/home/me/bin")];
    let walls = walls(&World::confined(text).with_links(&links).context()).unwrap();
    assert_eq!(walls.write, ["/mnt/data", "/home/me/b"].map(PathBuf::from));
    assert_eq!(walls.caches.last().unwrap(), Path::new("/home/me/.ccache"));
    assert_eq!(walls.devices, [Path::new("/dev/kvm")]);
}

#[test]
fn a_temp_folder_that_has_become_a_link_opens_nothing() {
    let world = World { temp_dirs: vec!["/tmp".into(), "/tmp/a/own".into()], ..World::confined("") };
    let world = world.with_links(&[("/tmp/a/own", "/home/me/bin")]);
    assert_eq!(walls(&world.context()).unwrap().temp_dirs, [Path::new("/tmp")]);
}

#[test]
fn some_workspaces_cannot_be_confined() {
    for (workspace, text, complaint) in [
        ("/", "", "home folder"),
        ("/home", "", "home folder"),
        ("/home/me", "", "home folder"),
        ("/home/me/.ssh/a", "", "the walls hide"),
        ("/home/me/.config/shelld/a", "", "the walls hide"),
        ("/home/me/work/a", "[confine]\nhide = ['~/w*']", "the walls hide"),
        ("/home/me/app", "[confine]\nwrite = ['..']", "would make /home/me writable"),
        ("/home/me/app", "[confine]\ncaches = ['../.local']", "shelld's own"),
    ] {
        let world = World { workspace: workspace.into(), ..World::confined(text) };
        let error = walls(&world.context()).unwrap_err();
        assert!(error.contains(complaint), "{workspace}: {error}");
    }
}

#[test]
fn mistakes_in_the_keys_of_confinement_are_named_with_their_line() {
    for (text, line, complaint) in [
        ("[confine]\nwrite = ['/']", 2, "the whole system"),
        ("[confine]\nwrite = [\n'~/a',\n'~/a/..']", 4, "the home folder"),
        ("[confine]\ncaches = ['/home']", 2, "the home folder"),
        ("[confine]\nwrite = ['~/.config']", 2, "shelld's own"),
        ("[confine]\nwrite = ['~/.local/state/shelld/a']", 2, "shelld's own"),
        ("[confine]\nwrite = ['~/a/*']", 2, "only `hide` and `show` take wildcards"),
        ("[confine]\nwrite = ['$HOME/a']", 2, "only `~/` is expanded"),
        ("[confine]\nwrite = '~/a'", 2, "a list of paths"),
        ("[confine]\nhide = ['[a']", 2, "no path pattern"),
        ("[confine]\ndevices = ['/dev/../etc']", 2, "under `/dev`"),
        ("[confine]\ncache = []", 2, "did you mean `caches`"),
        ("[[confine]]", 1, "one `[confine]`"),
        (&rule("deny", "command = 'a'\noutside = true"), 3, "only goes with an `allow` rule"),
        (&rule("allow", "path = 'a'\noutside = true"), 3, "only goes with an `allow` rule"),
        (&rule("allow", "command = 'a'\noutside = 'yes'"), 3, "`true` or `false`"),
        (&rule("allow", "host = 'https://a.test'"), 2, "no scheme or path"),
        (&rule("allow", "host = 'a.test'\nmatch = 'b.test'"), 3, "does not match"),
    ] {
        let file = Path::new("/home/me/.config/shelld/policy.toml");
        let error = Policy::parse(text.as_bytes(), file, Path::new(HOME)).unwrap_err().to_string();
        assert!(error.contains(&format!("line {line}:")) && error.contains(complaint), "{text}: {error}");
    }
}

#[test]
fn variables_that_load_code_do_not_go_outside() {
    let unsafe_names = "PATH LD_PRELOAD BASH_ENV GIT_SSH_COMMAND EDITOR PYTHONPATH NODE_OPTIONS npm_config_script_shell \
        Npm_Config_Shell RUSTC_WRAPPER CC MAKEFLAGS JAVA_HOME XDG_DATA_DIRS SSL_CERT_FILE REQUESTS_CA_BUNDLE \
        BASH_FUNC_ls%% AWS_CONFIG_FILE PSQLRC SUDO_ASKPASS https_proxy fpath";
    for name in unsafe_names.split(' ') {
        assert!(!is_safe_outside(name), "{name}");
    }
    for name in ["X", "VERSION", "DATABASE_URL", "LANG", "NODE_ENV", "RUST_LOG", "GIT_AUTHOR_NAME", "AWS_PROFILE"] {
        assert!(is_safe_outside(name), "{name}");
    }
}
