//! The time for a verdict, beside the safe-chains crate. The commands are only judged.

use std::hint::black_box;
use std::time::Instant;

use shelld_policy::{Context, Policy, RealFileSystem};
use shelld_protocol::Action;

const ROUNDS: usize = 301;
const COMMANDS: [&str; 8] = [
    "ls -la",
    "git status --short && git diff --stat",
    "grep -rn 'fn main' crates | sort | head -20",
    "find . -name '*.rs' -newer Cargo.toml | xargs wc -l",
    "sed -n '10,40p' README.md",
    "cargo test --workspace 2>&1 | tail -30",
    "for name in a b c; do echo \"$name: $(wc -c <Cargo.toml)\"; done",
    "cat > notes.txt <<'END'\nsome text\nEND",
];

fn micros_each<T>(judge: impl Fn(&str) -> T) -> f64 {
    let began = Instant::now();
    for command in COMMANDS {
        black_box(judge(command));
    }
    began.elapsed().as_secs_f64() * 1e6 / COMMANDS.len() as f64
}

fn main() -> std::io::Result<()> {
    let (policy, workspace, home) = (Policy::default(), std::env::current_dir()?, std::env::temp_dir());
    let search_path = "/usr/local/bin:/usr/bin:/bin";
    let context = Context { search_path, ..Context::bare(&policy, &workspace, &home, &RealFileSystem) };
    let ours = |command: &str| shelld_policy::judge(&[Action::command(command)], &context);
    let rounds: (Vec<f64>, Vec<f64>) =
        (0..ROUNDS).map(|_| (micros_each(ours), micros_each(safe_chains::is_safe_command))).unzip();
    let [ours, theirs] = [rounds.0, rounds.1].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("  {:56} {:6.2}   {ours:8.2} µs / {theirs:.2} µs", "a verdict / safe-chains", ours / theirs);
    Ok(())
}
