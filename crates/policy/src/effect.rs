//! What the walk finds: parts, and what each of them does.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use crate::profile::Reach;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    Delete,
    /// Runs the file.
    Run,
    /// Runs the code of the project in this folder.
    Build,
    /// Changes unnamed files in this folder.
    Edit,
    /// Hands the path to code that may do anything with it.
    Mention,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FileUse {
    pub access: Access,
    /// Absolute, with links followed.
    pub path: PathBuf,
    /// Absolute, as it was written.
    pub named: PathBuf,
    pub is_recursive: bool,
}

/// The texts complete a sentence that starts with the part, as in "`npm ci` installs software".
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Effect {
    File(FileUse),
    Url {
        url: String,
        sends: bool,
    },
    Assign {
        name: String,
        value: Option<String>,
        reach: Reach,
    },
    Other(Reach, String),
    /// Reveals credentials without naming a file.
    Protected(String),
    Opaque(String),
    Forbidden(String),
}

impl Effect {
    pub fn beyond(what: impl Into<String>) -> Self {
        Self::Other(Reach::Beyond, what.into())
    }

    pub fn opaque(what: impl Into<String>) -> Self {
        Self::Opaque(what.into())
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => {
                let verb = match file.access {
                    Access::Read => "reads",
                    Access::Write => "writes",
                    Access::Delete => "deletes",
                    Access::Run => "runs",
                    Access::Build => "runs code in",
                    Access::Edit => "changes files in",
                    Access::Mention => "is given",
                };
                write!(f, "{verb} {}", file.path.display())
            }
            Self::Url { url, sends: true } => write!(f, "sends data to {url}"),
            Self::Url { url, .. } => write!(f, "fetches {url}"),
            Self::Assign { name, reach: Reach::Beyond, .. } => write!(f, "sets {name}, which changes what commands do"),
            Self::Assign { name, .. } => write!(f, "sets {name}"),
            Self::Other(_, what) | Self::Protected(what) | Self::Opaque(what) | Self::Forbidden(what) => {
                f.write_str(what)
            }
        }
    }
}

/// One word of a command, as rules see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Term {
    pub text: String,
    pub is_known: bool,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// The program, a subcommand or an operand.
    Operand,
    Flag,
    Value,
    /// Follows a flag that may or may not take a value.
    Unsure,
}

/// What a wider approval of a part may cover.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Breadth {
    /// The same words.
    #[default]
    Words,
    /// Any command that starts with this many of its words.
    Leading(usize),
    /// Only the same request: the words do not say what it does.
    Request,
    /// Nothing: it starts a bare shell or interpreter.
    Nothing,
}

/// One program, or one other thing, that an action does.
#[derive(Debug, Clone, Default)]
pub(crate) struct Step {
    pub text: String,
    pub span: Option<Range<usize>>,
    /// The program as it was named, and its arguments.
    pub terms: Vec<Term>,
    /// The same with wildcards left as they were written.
    pub words: Vec<String>,
    /// The words of the wrappers before it.
    pub wrappers: Vec<String>,
    /// What the program does.
    pub effects: Vec<Effect>,
    /// What the shell does around it: redirects, assignments and expansions. No command rule allows these.
    pub shell_effects: Vec<Effect>,
    pub breadth: Breadth,
    /// An unknown program's arguments spell this command. It counts only if it would be denied.
    pub is_guess: bool,
    /// The program that this types into.
    pub input_to: Option<String>,
}

impl Step {
    pub fn all_effects(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().chain(&self.shell_effects)
    }
}
