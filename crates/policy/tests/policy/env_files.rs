//! Which names are those of env files. Verdicts, the walls and masking must agree.

use shelld_policy::{glob_covers, is_env_file, walls};
use shelld_protocol::Decision::{Allow, Ask};

use crate::world::{OPEN, World, assert_decision};

const SECRET: &str = "
.env .env.local .env-prod .env_local .envrc .ENV.Production .dev.vars .dev.vars.staging prod.env api/db.env .flaskenv
app.env.local prod.env.bak example.com.env resample.env .env.dist.local .env.json .Renviron";
const PLAIN: &str = "
.env.example .env.sample .env.template .env.dist .env-example .env_sample .env.local.example .envrc.example .env.tpl
example.env .example.env app.sample.env prod.env.example .dev.vars.example .flaskenv.sample .env.example.json
src/env.ts config.env.ts .env.d.ts env environment.md vars.tf";

#[test]
fn verdicts_walls_and_masking_agree_on_each_name() {
    let world = World::new(OPEN);
    let walls = walls(&world.context()).unwrap();
    for (names, is_secret) in [(SECRET, true), (PLAIN, false)] {
        for name in names.split_whitespace() {
            assert_decision(&world, if is_secret { Ask } else { Allow }, &[&format!("cat {name}")]);
            assert_eq!(is_env_file(name.rsplit('/').next().unwrap()), is_secret, "{name}");
            let path = world.workspace.join(name.to_lowercase());
            let covers = |globs: &[String]| globs.iter().any(|glob| glob_covers(glob, &path));
            assert_eq!(covers(&walls.secrets) && !covers(&walls.not_secrets), is_secret, "{name}");
        }
    }
}

#[test]
fn folders_and_code_with_such_names_are_no_env_files() {
    let files = [".env-3.12/pyvenv.cfg", ".env/conda-meta/history", "org.app.env/A.java", "prod.env", ".envs/a"];
    let world = World::new(OPEN).with_files(files).with_files(["/home/me/.aws/team.env/a"]);
    assert_decision(&world, Allow, &["ls .env-3.12 .env org.app.env", "tool process.env", "python3 -m app.env"]);
    assert_decision(&world, Ask, &["tool prod.env", "tool --env-file=prod.env", "ls .envs", "ls ~/.aws/team.env"]);
}
