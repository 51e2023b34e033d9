//! Text to statements.
//!
//! tree-sitter-bash gives wrong trees, with no error, for several kinds of word: it misses backticks in a heredoc,
//! files arguments as a redirect's targets, and splits a word at backslash-newline. So `lexer` and `word` read words,
//! redirects and heredocs as the shell does, and `tree` has tree-sitter check and nest the outline that remains.
//! An outline with nothing to nest goes through `chain` instead.
//! fish and PowerShell get `plain`, which knows only words and separators.

mod chain;
mod heredoc;
mod lexer;
mod plain;
mod simple;
mod tree;
mod word;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Levels of nesting, of any kind, beyond which a command is opaque.
pub(crate) const MAX_DEPTH: usize = 64;
/// Words, expansions and operators in one text, beyond which it is opaque.
const MAX_TOKENS: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Bash,
    /// May be dash or bash, so what they read differently is opaque.
    Sh,
    Zsh,
    Fish,
    PowerShell,
}

impl Dialect {
    pub fn of(program: &str) -> Option<Self> {
        Some(match program_name(program).to_ascii_lowercase().as_str() {
            "bash" | "rbash" => Self::Bash,
            "sh" | "dash" | "ash" | "ksh" | "mksh" => Self::Sh,
            "zsh" => Self::Zsh,
            "fish" => Self::Fish,
            "pwsh" | "powershell" => Self::PowerShell,
            _ => return None,
        })
    }
}

/// A program's name without its folder or `.exe`.
pub(crate) fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

pub(crate) type Script = Vec<Statement>;

#[derive(Debug)]
pub(crate) struct Statement {
    pub body: Body,
    pub redirects: Vec<Redirect>,
    pub span: Range<usize>,
    /// `!` stands before it.
    pub negated: bool,
    /// What joins it to the next statement.
    pub joint: Joint,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Joint {
    Next,
    And,
    Or,
    Pipe,
    Background,
}

impl Joint {
    fn of(operator: &str) -> Option<Self> {
        Some(match operator {
            "&&" => Self::And,
            "||" => Self::Or,
            "|" => Self::Pipe,
            "&" => Self::Background,
            _ => return None,
        })
    }
}

#[derive(Debug)]
pub(crate) enum Body {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    /// `[[ … ]]`
    Test(Vec<Word>),
    /// `(( … ))`
    Arithmetic(Word),
    Group(Script),
    Subshell(Script),
    /// Conditions and branches in turn, and then the `else` branch if there is one.
    If(Vec<Script>),
    While {
        condition: Script,
        body: Script,
    },
    For {
        head: ForHead,
        body: Script,
    },
    Case {
        words: Vec<Word>,
        arms: Vec<Script>,
    },
    Function {
        name: String,
        body: Rc<Script>,
    },
}

#[derive(Debug)]
pub(crate) enum ForHead {
    Words { name: String, words: Vec<Word> },
    Arithmetic(Word),
}

#[derive(Debug)]
pub(crate) struct Assignment {
    pub name: String,
    pub value: Word,
}

#[derive(Debug)]
pub(crate) struct Redirect {
    pub is_stdin: bool,
    pub target: Target,
}

#[derive(Debug)]
pub(crate) enum Target {
    Read(Word),
    Write(Word),
    /// `>&word`: a descriptor if it is a number, and otherwise a file.
    Duplicate(Word),
    /// A heredoc or here-string. A heredoc's text is only known once its line has ended.
    Text(Rc<OnceCell<Word>>),
}

pub(crate) type Word = Vec<Piece>;

#[derive(Debug)]
pub(crate) enum Piece {
    /// Text in which braces, `~` and wildcards count.
    Bare(String),
    Quoted(String),
    /// `$name`, or `${name OPERATOR operand}`.
    Variable {
        name: String,
        operator: &'static str,
        operand: Word,
        quoted: bool,
    },
    /// `$(…)`
    Output {
        script: Script,
        quoted: bool,
    },
    /// Backticks, whose text is parsed when it is walked.
    Backticks {
        text: String,
        quoted: bool,
    },
    /// `<(…)`, or `>(…)` if it `is_fed`.
    Pipe {
        script: Script,
        is_fed: bool,
    },
    Arithmetic(Word),
    /// The `(…)` of an array's assignment.
    Array(Vec<Word>),
}

/// The text of a word that has no quotes and no expansions.
pub(crate) fn bare(word: &[Piece]) -> Option<&str> {
    match word {
        [Piece::Bare(text)] => Some(text),
        _ => None,
    }
}

/// Why a text could not be read to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The shell would wait for more.
    Incomplete,
    Syntax,
    /// Valid, perhaps, but not followed here.
    Unsupported(&'static str),
    TooDeep,
    TooLong,
}

impl Fault {
    /// Completes "It …".
    pub fn describe(self) -> String {
        match self {
            Self::Incomplete => "ends inside a quote, heredoc, block or pipeline".into(),
            Self::Syntax => "has a syntax error, or syntax that is not analysed".into(),
            Self::Unsupported(what) => format!("uses {what}"),
            Self::TooDeep => format!("is nested more than {MAX_DEPTH} deep"),
            Self::TooLong => "is too long to follow".into(),
        }
    }
}

/// After a fault, `script` has the commands that could still be made out, so that denials apply to them.
pub(crate) struct Parsed {
    pub script: Script,
    pub fault: Option<Fault>,
}

/// `depth` is the nesting at which `text` already stands.
pub(crate) fn parse(text: &str, dialect: Dialect, depth: usize) -> Parsed {
    let mut parsed = match dialect {
        Dialect::Fish | Dialect::PowerShell => plain::parse(text, dialect),
        _ => lexer::parse(text, dialect, depth),
    };
    // Shells drop a NUL or stop at it, so the words that they see are not these.
    if text.contains('\0') {
        parsed.fault.get_or_insert(Fault::Unsupported("a NUL character"));
    }
    parsed
}
