//! Works out which files an expression of `find` may pick. A test that needs more than a path may go either way.

use super::filter::Filter;
use super::{Met, Search};
use crate::arg::Arg;
use crate::bounds::MAX_DEPTH;
use crate::step::TermKind;
use crate::table::Call;
use crate::wildcard::shell_matches;

/// An expression with more words is taken to pick every file, since each file would have to go through it.
const MAX_WORDS: usize = 256;

/// `And` gives the lesser of two, and `Or` the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn of(is_true: bool) -> Self {
        if is_true { Self::Yes } else { Self::No }
    }

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

enum Node {
    Always(Truth),
    Name {
        pattern: Vec<char>,
        ignores_case: bool,
    },
    Path {
        pattern: Vec<char>,
        ignores_case: bool,
    },
    Type(String),
    Prune,
    /// It prints the path or runs a command on it, and then has this value.
    Action(Truth),
    Not(Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
}

pub(super) struct Expression {
    top: Node,
    may_pick_links: bool,
}

/// What an expression is tried on.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Entry(&'a Met<'a>),
    /// Anything that lies under the folder whose path, with a last slash, this is.
    Under(&'a str),
}

#[derive(Default)]
struct Outcome {
    may_act: bool,
    surely_prunes: bool,
}

type Word<'a> = (&'a str, Option<&'a Arg>);

pub(crate) fn search_of_find(call: &Call) -> Search {
    let words = words_of(call);
    let is_pruning_off = call.has_flag(&["-depth", "-d"]) && call.has_flag(&["-prune"]);
    let is_readable =
        call.unlisted.is_empty() && !call.may_have_any_flag && !is_pruning_off && words.len() <= MAX_WORDS;
    let mut rest = &words[..];
    let parsed = if is_readable { parse_or(&mut rest, 0).filter(|_| rest.is_empty()) } else { None };
    let mut top = parsed.unwrap_or(Node::Action(Truth::Yes));
    if !words.iter().any(|(name, _)| is_action(name)) {
        top = Node::And(vec![top, Node::Action(Truth::Yes)]);
    }
    // `-type f` rules links out, unless it is one of several choices.
    let wants_only_files =
        words.iter().any(|(name, value)| *name == "-type" && value.is_some_and(|arg| arg.text == "f"));
    let may_pick_links = !wants_only_files || call.has_flag(&["-o", "-or"]);
    let max_depth = words.iter().rfind(|(name, _)| *name == "-maxdepth").and_then(|(_, value)| *value);
    Search {
        max_depth: max_depth.filter(|arg| arg.is_exact()).and_then(|arg| arg.text.parse().ok()),
        follows_links: call.has_flag(&["-L", "-follow"]),
        filter: Filter { expression: Some(Expression { top, may_pick_links }), ..Filter::default() },
        ..Search::default()
    }
}

/// The tests, actions and operators in their order, each with its first value.
fn words_of<'a>(call: &'a Call) -> Vec<Word<'a>> {
    let mut flags = call.flags.iter().peekable();
    let mut words = Vec::new();
    for (index, arg) in call.args.iter().enumerate() {
        if let Some(flag) = flags.next_if(|flag| flag.index == index) {
            words.push((flag.name, flag.first_value.as_ref()));
        } else if matches!(arg.text.as_str(), "(" | ")" | "!" | ",") && call.term_kinds[index] != TermKind::FlagValue {
            words.push((arg.text.as_str(), None));
        }
    }
    words
}

fn is_action(name: &str) -> bool {
    matches!(name, "-exec" | "-execdir" | "-ok" | "-okdir" | "-print" | "-print0")
}

fn take(words: &mut &[Word], names: &[&str]) -> bool {
    let is_next = words.first().is_some_and(|(name, _)| names.contains(name));
    if is_next {
        *words = &words[1..];
    }
    is_next
}

fn parse_or(words: &mut &[Word], depth: usize) -> Option<Node> {
    let mut choices = vec![parse_and(words, depth)?];
    while take(words, &["-o", "-or"]) {
        choices.push(parse_and(words, depth)?);
    }
    Some(Node::Or(choices))
}

fn parse_and(words: &mut &[Word], depth: usize) -> Option<Node> {
    let mut tests = Vec::new();
    while words.first().is_some_and(|(name, _)| !matches!(*name, "-o" | "-or" | ")" | ",")) {
        if !take(words, &["-a", "-and"]) {
            tests.push(parse_test(words, depth)?);
        }
    }
    Some(Node::And(tests))
}

fn parse_test(words: &mut &[Word], depth: usize) -> Option<Node> {
    let ((name, value), rest) = words.split_first().filter(|_| depth < MAX_DEPTH)?;
    *words = rest;
    let value = value.filter(|arg| arg.is_exact()).map(|arg| arg.text.as_str());
    let ignores_case = name.starts_with("-i");
    let pattern =
        |text: &str| if ignores_case { text.to_lowercase().chars().collect() } else { text.chars().collect() };
    Some(match (*name, value) {
        ("!" | "-not", _) => Node::Not(Box::new(parse_test(words, depth + 1)?)),
        ("(", _) => parse_or(words, depth + 1).filter(|_| take(words, &[")"]))?,
        ("-name" | "-iname", Some(text)) => Node::Name { pattern: pattern(text), ignores_case },
        ("-path" | "-ipath" | "-wholename" | "-iwholename", Some(text)) => {
            Node::Path { pattern: pattern(text), ignores_case }
        }
        ("-type", Some(letters)) => Node::Type(letters.into()),
        ("-prune", _) => Node::Prune,
        ("-print" | "-print0", _) => Node::Action(Truth::Yes),
        (name, _) if is_action(name) => Node::Action(Truth::Maybe),
        ("-maxdepth" | "-mindepth" | "-H" | "-L" | "-P" | "-xdev" | "-true", _) => Node::Always(Truth::Yes),
        _ => Node::Always(Truth::Maybe),
    })
}

impl Expression {
    pub fn may_pick(&self, met: &Met) -> bool {
        self.outcome(Subject::Entry(met)).may_act
    }

    pub fn may_pick_links(&self) -> bool {
        self.may_pick_links
    }

    /// Whether neither the folder nor anything under it is picked.
    pub fn skips_all_under(&self, folder: &Met) -> bool {
        let own = self.outcome(Subject::Entry(folder));
        let picks_inside = || self.outcome(Subject::Under(&format!("{}/", folder.written))).may_act;
        !own.may_act && (own.surely_prunes || !picks_inside())
    }

    fn outcome(&self, subject: Subject) -> Outcome {
        let mut outcome = Outcome::default();
        self.top.evaluate(subject, Truth::Yes, &mut outcome);
        outcome
    }
}

impl Node {
    /// `is_reached` is whether `find` gets as far as this node.
    fn evaluate(&self, subject: Subject, is_reached: Truth, outcome: &mut Outcome) -> Truth {
        let matches = |pattern: &[char], text: &str, ignores_case: bool| {
            if ignores_case { shell_matches(pattern, &text.to_lowercase()) } else { shell_matches(pattern, text) }
        };
        match (self, subject) {
            (Self::Always(truth), _) => *truth,
            (Self::Name { pattern, ignores_case }, Subject::Entry(met)) => {
                Truth::of(matches(pattern, met.name, *ignores_case))
            }
            (Self::Path { pattern, ignores_case }, Subject::Entry(met)) => {
                Truth::of(matches(pattern, met.written, *ignores_case))
            }
            (Self::Path { pattern, ignores_case }, Subject::Under(folder))
                if pattern.ends_with(&['/', '*']) && matches(pattern, folder, *ignores_case) =>
            {
                Truth::Yes
            }
            (Self::Type(letters), Subject::Entry(met)) => match (letters.as_str(), met.is_folder) {
                ("d", is_folder) => Truth::of(is_folder),
                ("f" | "l", true) => Truth::No,
                _ => Truth::Maybe,
            },
            (Self::Name { .. } | Self::Path { .. } | Self::Type(_), Subject::Under(_)) => Truth::Maybe,
            (Self::Prune, _) => {
                outcome.surely_prunes |= is_reached == Truth::Yes;
                Truth::Yes
            }
            (Self::Action(truth), _) => {
                outcome.may_act |= is_reached != Truth::No;
                *truth
            }
            (Self::Not(node), _) => node.evaluate(subject, is_reached, outcome).not(),
            (Self::And(nodes), _) => {
                nodes.iter().fold(Truth::Yes, |all, node| all.min(node.evaluate(subject, is_reached.min(all), outcome)))
            }
            (Self::Or(nodes), _) => nodes
                .iter()
                .fold(Truth::No, |any, node| any.max(node.evaluate(subject, is_reached.min(any.not()), outcome))),
        }
    }
}
