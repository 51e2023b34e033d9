//! A word after expansion, with as much as is known of it.

use std::rc::Rc;

use shelld_protocol::shorten;

/// The text of a word of which nothing is known.
pub(crate) const UNKNOWN_TEXT: &str = "…";
/// The text of an unknown word that a substitution or an array gives.
pub(crate) const SUBSTITUTION_TEXT: &str = "$(…)";
/// The text of an unknown word that stands for every name in the workspace.
pub(crate) const LISTING_TEXT: &str = "$(ls)";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Arg {
    pub text: String,
    pub shape: Shape,
    /// The wildcard pattern that this word is a match of.
    pub pattern: Option<Rc<str>>,
    /// What it is if the numbers and found paths in it turn out to be empty.
    pub if_empty: Option<Rc<str>>,
    /// It is the process id of a job that the shell has started, or of that job's group.
    pub is_own_job: bool,
}

/// How much of a word is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// The text is the whole word.
    Exact,
    /// The text has a 0 where a number will stand.
    Numeric,
    /// The text stands for paths that a search will find.
    /// With `may_split`, they may be split at blanks or start with a dash.
    Found { may_split: bool },
    /// The path of a process substitution.
    Pipe { is_download: bool },
    /// Only the first `known_length` bytes of the text are real.
    Unknown { known_length: usize, splits: bool, is_download: bool },
}

impl Arg {
    pub fn new(text: impl Into<String>, shape: Shape) -> Self {
        Self { text: text.into(), shape, pattern: None, if_empty: None, is_own_job: false }
    }

    pub fn exact(text: impl Into<String>) -> Self {
        Self::new(text, Shape::Exact)
    }

    /// An unknown value that stays one word.
    pub fn unknown(text: impl Into<String>) -> Self {
        Self::new(text, Shape::Unknown { known_length: 0, splits: false, is_download: false })
    }

    /// An unknown value that may be any number of words.
    pub fn unknown_words(text: impl Into<String>) -> Self {
        Self::new(text, Shape::Unknown { known_length: 0, splits: true, is_download: false })
    }

    /// A number whose value is not known.
    pub fn number() -> Self {
        Self::new("0", Shape::Numeric)
    }

    pub fn is_exact(&self) -> bool {
        self.shape == Shape::Exact
    }

    pub fn is_exact_or_numeric(&self) -> bool {
        matches!(self.shape, Shape::Exact | Shape::Numeric)
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.shape, Shape::Unknown { .. })
    }

    /// The text, if it can be read as code.
    pub fn as_code(&self) -> Option<&str> {
        if self.is_exact_or_numeric() && self.if_empty.is_none() { Some(&self.text) } else { None }
    }

    /// As much of its beginning as is known.
    pub fn known_prefix(&self) -> &str {
        match self.shape {
            Shape::Unknown { known_length, .. } => &self.text[..known_length],
            _ => &self.text,
        }
    }

    /// It may turn out to be several words, or none.
    pub fn splits(&self) -> bool {
        matches!(self.shape, Shape::Unknown { splits: true, .. })
    }

    /// It may be several words, even if each is a path.
    pub fn may_be_several(&self) -> bool {
        self.splits() || self.shape == Shape::Found { may_split: true }
    }

    pub fn may_be_flag(&self) -> bool {
        self.splits() || (!self.is_known() && matches!(self.known_prefix(), "" | "-"))
    }

    pub fn is_workspace_listing(&self) -> bool {
        !self.is_known() && self.text.trim_start_matches("./") == LISTING_TEXT
    }

    pub fn is_download(&self) -> bool {
        matches!(self.shape, Shape::Pipe { is_download: true } | Shape::Unknown { is_download: true, .. })
    }

    /// What follows its first `length` bytes, which must be known.
    pub fn skip_bytes(&self, length: usize) -> Self {
        let (skipped, text) = self.text.split_at(length);
        let mut rest = Self::new(text, self.shape);
        if let Some(if_empty) = &self.if_empty {
            rest.if_empty = Some(if_empty.strip_prefix(skipped).unwrap_or(if_empty).into());
        }
        if let Shape::Unknown { known_length, .. } = &mut rest.shape {
            *known_length -= length;
        }
        rest
    }

    pub fn short_text(&self) -> String {
        shorten(&self.text, 60)
    }
}

/// What is known of a variable's value or a command's output.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Value {
    Text(Rc<str>),
    /// Text that is much like this. It counts as unknown, but may give a reason to ask.
    RoughText(Rc<str>),
    Number,
    /// The process ids of jobs that the shell has started.
    Jobs,
    /// Every name in the workspace. Nothing else is known of them.
    Listing,
    /// One harmless word, such as a branch's name.
    Word,
    /// Paths that a search finds, each kind given as a path that stands for it.
    Found {
        paths: Rc<[String]>,
        may_split: bool,
    },
    /// The several arguments of `$@`.
    Arguments(Rc<[Arg]>),
    Download,
    #[default]
    Unknown,
}

impl Value {
    pub fn rough_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::RoughText(text) => Some(text),
            _ => None,
        }
    }

    /// Makes a text inexact, and leaves any other value as it is.
    pub fn into_rough_text(self) -> Self {
        if let Self::Text(text) = self { Self::RoughText(text) } else { self }
    }

    pub fn is_number(&self) -> bool {
        match self {
            Self::Text(text) => {
                let digits = text.strip_prefix('-').unwrap_or(text);
                &**text != "-" && digits.bytes().all(|byte| byte.is_ascii_digit())
            }
            other => matches!(other, Self::Number | Self::Jobs),
        }
    }

    /// What is known of a value that is one of these two.
    pub fn merge(&self, other: &Self) -> Self {
        if self == other {
            self.clone()
        } else if *self == Self::Download || *other == Self::Download {
            Self::Download
        } else if self.is_number() && other.is_number() {
            Self::Number
        } else {
            Self::Unknown
        }
    }
}

/// The texts of the words, with a blank between each two.
pub(crate) fn join_texts(args: &[Arg]) -> String {
    let texts: Vec<&str> = args.iter().map(|arg| arg.text.as_str()).collect();
    texts.join(" ")
}

impl From<&Arg> for Value {
    fn from(arg: &Arg) -> Self {
        match arg.shape {
            Shape::Exact => Self::Text(arg.text.as_str().into()),
            Shape::Numeric if arg.text == "0" && arg.is_own_job => Self::Jobs,
            Shape::Numeric if arg.text == "0" => Self::Number,
            Shape::Found { .. } if arg.if_empty.as_ref().is_some_and(|other| !other.is_empty()) => Self::Unknown,
            Shape::Found { may_split } => Self::Found { paths: [arg.text.clone()].into(), may_split },
            _ if arg.is_workspace_listing() => Self::Listing,
            _ if arg.is_download() => Self::Download,
            _ => Self::Unknown,
        }
    }
}
