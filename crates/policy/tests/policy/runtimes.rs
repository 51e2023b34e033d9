//! Version managers and Python's virtual environments.

use crate::world::{World, assert_class_in, assert_outcome, rule};

const MANAGERS: [&str; 11] = [
    "mise exec --",
    "mise x node@22 --",
    "asdf exec",
    "nvm exec 22",
    "fnm exec --using 22",
    "volta run --node 22",
    "pyenv exec",
    "rbenv exec",
    "rustup run stable",
    "conda run -n a",
    "direnv exec .",
];

#[test]
fn a_version_manager_is_judged_by_what_it_runs() {
    let denial = rule("deny", "command = 'git push'");
    let trusted = World::new(&format!("profile = 'workspace'\n{denial}"));
    let confined = World::confined(&denial);
    for manager in MANAGERS {
        for (world, install) in [(&trusted, "ask"), (&confined, "ask outside")] {
            assert_outcome(&world.context(), "allow", &[&format!("{manager} npm test")]);
            assert_outcome(&world.context(), install, &[&format!("{manager} npm install -g a")]);
            assert_outcome(&world.context(), "deny", &[&format!("{manager} git push")]);
        }
    }
    let installs = ["mise install", "mise use -g node@22", "nvm install 22", "asdf plugin add a", "pyenv install 3"];
    assert_outcome(&trusted.context(), "ask", &installs);
    assert_outcome(&confined.context(), "ask outside", &installs);
}

#[test]
fn a_shim_is_what_its_name_says() {
    let world = &mut World::new("");
    assert_class_in(world, "bash", "read", &["~/.pyenv/shims/python --version"]);
    assert_class_in(world, "bash", "project", &["~/.nvm/versions/node/v22.1.0/bin/npm test", ".pyenv/shims/ls"]);
    assert_class_in(world, "bash", "beyond", &["~/.pyenv/shims/pip install a", "~/Downloads/npm test"]);
}

#[test]
fn the_python_of_a_virtual_environment_is_python() {
    let files = [".venv/pyvenv.cfg", ".venv/bin/pip", ".venv/bin/pytest", ".venv/bin/ls", "fake/bin/python"];
    let links = [
        (".venv/bin/python", "python3.12"),
        (".venv/bin/python3.12", "/usr/bin/python3.12"),
        (".venv/bin/python2", "/usr/bin/rm"),
    ];
    let world = &mut World::new("").with_files(files).with_files(["fake/pyvenv.cfg"]).with_links(&links);
    assert_class_in(world, "bash", "read", &[".venv/bin/python --version"]);
    let commands = [
        ".venv/bin/python -m pytest",
        ".venv/bin/python3.12 a.py",
        ".venv/bin/pytest",
        ".venv/bin/ls",
        "fake/bin/python -V",
    ];
    assert_class_in(world, "bash", "project", &commands);
    let commands = [".venv/bin/python -m pip install a", ".venv/bin/pip install a", ".venv/bin/python2 a"];
    assert_class_in(world, "bash", "beyond", &commands);

    world.search_path = "/home/me/app/.venv/bin:/usr/bin".into();
    assert_class_in(world, "bash", "project", &["python -m pytest", "python a.py", "ls"]);
    assert_class_in(world, "bash", "beyond", &["python -m pip install a"]);
}

#[test]
fn a_deny_rule_reaches_the_command_that_an_environment_runs() {
    let world = World::new(&rule("deny", "command = 'git push'"));
    let commands = [
        "pixi run git push",
        "pixi run -e dev 'make && git push'",
        "devbox run git push",
        "nix develop -c git push",
        "nix develop .#ci --accept-flake-config --command bash -c 'git push'",
        "nix-shell -p git --run 'git push'",
        "guix shell git -- git push",
    ];
    assert_outcome(&world.context(), "deny", &commands);
}
