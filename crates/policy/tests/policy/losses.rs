//! Wiping a database, emptying the workspace and deleting a nested repository.

use crate::world::{World, assert_class_in, assert_outcome};

const FILES: [&str; 12] = [
    "artisan",
    "manage.py",
    "bin/rails",
    "vendor/bin/sail",
    "node_modules/.bin/prisma",
    "node_modules/patched/.git/HEAD",
    "src/a.py",
    "build/a.o",
    "build/_deps/fmt-src/.git/HEAD",
    "notes.txt",
    "libs/c/zlib/.git/HEAD",
    "checkout/.git",
];

#[track_caller]
fn assert_with_and_without_walls(expected: &str, commands: &[&str]) {
    for world in [World::profile("workspace"), World::confined("")] {
        assert_outcome(&world.with_files(FILES).context(), expected, commands);
    }
}

#[test]
fn wiping_a_database_asks() {
    let commands = [
        "php artisan migrate:fresh --seed",
        "php -d memory_limit=1G artisan --env testing db:wipe",
        "./vendor/bin/sail artisan migrate:refresh",
        "bin/rails db:drop",
        "RAILS_ENV=test bundle exec rake db:create db:schema:load",
        "ruby bin/rails db:migrate VERSION=0",
        "npx prisma migrate reset --force",
        "npx -y prisma@6 db push --accept-data-loss",
        "pnpm prisma db push --force-reset",
        "node_modules/.bin/prisma migrate reset",
        "echo 'DROP TABLE a;' | npx prisma db execute --stdin",
        "./manage.py flush",
        "uv run python manage.py migrate --database other shop zero",
        "poetry run django-admin reset_db",
        "python -m django flush",
        "python -mdjango flush",
        "alembic -c a.ini downgrade base",
        "node node_modules/typeorm/cli.js schema:drop",
        "yarn sequelize db:drop",
        "bunx knex migrate:rollback --all",
        "mix do ecto.drop, ecto.create",
        "dotnet ef database drop -f",
        "cargo sqlx database reset",
        "./gradlew flywayClean",
        "php bin/console doctrine:database:drop --force",
        "npm run db:reset",
        "mise exec -- supabase db reset",
        "dropdb -h localhost shop",
        "mysqladmin -u root drop shop",
        "redis-cli -n 2 flushall",
        "psql -c 'select 1; drop schema public cascade'",
        "mysql -e'TRUNCATE users'",
        "sqlite3 app.db 'DELETE FROM users'",
        "sqlite3 app.db <<E\nbegin;\nDROP TABLE a;\nE",
        "printf 'DROP TABLE a;' | psql",
        "printf '%s\\n' 'select 1;' 'drop table a;' | sqlite3 app.db",
        "printf -- 'begin;\\nTRUNCATE %s;\\n' a | tee log | mysql shop",
        "echo -e 'select 1;\\nDROP TABLE a;' | sqlite3 app.db",
        "echo -n \"DROP TABLE $name\" | psql",
        "{ echo 'begin;'; echo 'drop table a;'; } | psql",
        "psql <<E\nDROP TABLE $name;\nE",
        "mongosh --eval 'db.dropDatabase()'",
        "sh -c 'cd src && rails db:reset'",
    ];
    assert_with_and_without_walls("ask", &commands);
    let reason = World::profile("workspace").judge(shelld_protocol::Action::command("rake db:drop")).verdict.reason;
    assert!(reason.contains("can wipe a database"), "{reason}");
    assert_outcome(&World::confined("").context(), "ask outside", &["docker compose down -v"]);
}

#[test]
fn the_harmless_verbs_of_database_tools_do_not_ask() {
    let commands = [
        "php artisan migrate",
        "php artisan help migrate:fresh",
        "php artisan migrate:fresh --help",
        "bin/rails db:migrate db:seed",
        "rake -T db:drop",
        "npx prisma migrate dev --name reset",
        "npx prisma db push",
        "python manage.py test flush",
        "python manage.py migrate shop 0002",
        "alembic downgrade -1",
        "sqlite3 app.db \"select * from log where text = 'drop table a'\"",
        "sqlite3 app.db 'delete from users where id = 1'",
        "printf 'select %s;\\n' 1 | sqlite3 app.db",
        "grep rails db:drop",
        "git commit -m 'rails db:drop'",
        "make clean",
    ];
    assert_with_and_without_walls("allow", &commands);
}

#[test]
fn emptying_the_workspace_asks() {
    let commands = [
        "rm -rf *",
        "rm -f ./*",
        "rm -rf -- */",
        "rm -rf \"$PWD\"/*",
        "rm -rf $(pwd)/{*,.cache}",
        "rm -rf [a-z]*",
        "cd src && rm -rf ../*",
        "find . -delete",
        "find * -delete",
        "find . -mindepth 1 -delete",
        "find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +",
        "find . -path ./.git -prune -o -type f -print0 | xargs -0 rm",
        "ls | xargs rm -rf",
        "ls -A | grep -v keep | xargs -I{} rm -rf ./{}",
        "rm -rf $(ls -A)",
        "ls | while read f; do rm -rf \"$f\"; done",
        "for f in *; do rm -rf \"$f\"; done",
        "echo * | xargs rm -rf",
        "git ls-files | xargs rm",
        "git ls-files -z | xargs -0 rm -f",
        "git ls-files -co . | sort -r | xargs -d '\\n' rm",
        "git ls-files | grep -v keep | while read f; do rm \"$f\"; done",
        "git ls-files | tr '\\n' '\\0' | xargs -0 rm",
        "git ls-tree -r --name-only HEAD | xargs rm",
        "rm $(git ls-files)",
        "rg --files | xargs rm",
        "ls | sort -k1 | uniq | xargs rm -rf",
        "find . -type f | tac | xargs rm",
        "rm -rf !(x)",
        "shopt -s extglob\nrm -rf ./!(.git|@(a|b))",
        "ls !(x); rm -rf *",
        "git rm -r :/",
        "git rm -rf .",
        "git rm -r '*'",
        "mv * /tmp/",
        "rsync -a --delete /tmp/empty/ .",
    ];
    assert_with_and_without_walls("ask", &commands);
    let commands = ["Remove-Item * -Recurse -Force", "Remove-Item -Path .\\* -Recurse", "gci | Remove-Item -Recurse"];
    assert_class_in(&mut World::new("").with_files(FILES), "pwsh", "beyond", &commands);
}

#[test]
fn deleting_a_nested_repository_asks() {
    let commands =
        ["rm -rf libs/c/zlib", "rm -r libs/", "rm -rf libs/*", "rm -rf checkout", "find libs -type f -exec rm {} +"];
    assert_with_and_without_walls("ask", &commands);
}

#[test]
fn deleting_some_files_does_not_ask() {
    let commands = [
        "rm -rf build node_modules",
        "rm -rf build/*",
        "cd build && rm -rf *",
        "rm -f *.txt",
        "rm -rf [Bb]*",
        "rmdir *",
        "git ls-files '*.orig' | xargs rm",
        "git ls-files src | xargs rm",
        "git ls-files -ci --exclude-standard | xargs rm",
        "git ls-files | grep x | sort | xargs rm",
        "git ls-files | xargs wc -l",
        "mv * src/",
        "mv libs third_party",
        "for f in *; do mv \"$f\" \"old-$f\"; done",
        "find . -name '*.o' -delete",
        "find . -name node_modules -prune -exec rm -rf {} +",
        "find . -type f -exec rm {}.bak \\;",
        "find . -mindepth 1 -type d -exec rmdir {} +",
        "find . -type d -empty -delete",
        "find build -mindepth 1 -delete",
        "rsync -a --delete src/ build/",
    ];
    assert_with_and_without_walls("allow", &commands);
    let commands = ["rm -rf build/!(x)", "rm !(x).txt", "rm -r @(a|b)", "ls | grep x | tr a b | xargs rm"];
    assert_outcome(&World::confined("").with_files(FILES).context(), "allow", &commands);
    assert_class_in(&mut World::new(""), "pwsh", "project", &["gci -Recurse -Filter '*.o' | Remove-Item"]);
}

#[test]
fn a_folder_that_is_too_big_to_check_for_a_repository_asks() {
    let names: Vec<String> = (0..200_001).map(|number| format!("data/{number}")).collect();
    let world = World::profile("workspace").with_files(names.iter().map(String::as_str));
    assert_outcome(&world.context(), "ask", &["rm -rf data"]);
}

#[test]
fn one_approval_covers_the_same_wipe_and_no_other() {
    for (command, others) in [
        ("RAILS_ENV=test bin/rails db:reset", ["bin/rails db:reset", "RAILS_ENV=production bin/rails db:reset"]),
        ("php artisan migrate:fresh --env=testing", ["php artisan migrate:fresh", "php artisan db:wipe --env=testing"]),
        ("printf 'DROP TABLE a;' | psql", ["printf 'DROP TABLE b;' | psql", "psql -c 'DROP TABLE b'"]),
    ] {
        for world in [World::new(""), World::profile("workspace"), World::confined("")] {
            let mut world = world.with_files(FILES);
            assert_outcome(&world.context(), "ask", &[command]);
            world.grants = world.judge(shelld_protocol::Action::command(command)).grants;
            assert_outcome(&world.context(), "allow", &[command]);
            assert_outcome(&world.context(), "ask", &others);
        }
    }
}

#[test]
fn text_that_doubles_in_each_part_of_a_pipeline_reaches_a_bound() {
    assert_with_and_without_walls("ask", &[&format!("echo a{}", " | { cat; cat; }".repeat(60))]);
}
