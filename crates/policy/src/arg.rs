//! A word after expansion, with as much as is known of it.

use std::rc::Rc;

use shelld_protocol::shorten;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Arg {
    pub text: String,
    pub shape: Shape,
    /// The wildcard that it is a match of.
    pub pattern: Option<Rc<str>>,
    /// What it is if the numbers and found paths in it turn out to be empty.
    pub if_empty: Option<Rc<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Exact,
    /// Has a 0 where a number will stand.
    Numeric,
    /// Stands for paths that a search will find. Loose ones may be split at blanks or start with a dash.
    Found {
        is_loose: bool,
    },
    /// The path of a process substitution.
    Pipe {
        is_download: bool,
    },
    /// Only the first `known` bytes of the text are real.
    Unknown {
        known: usize,
        splits: bool,
        is_download: bool,
    },
}

impl Arg {
    pub fn new(text: impl Into<String>, shape: Shape) -> Self {
        Self { text: text.into(), shape, pattern: None, if_empty: None }
    }

    pub fn exact(text: impl Into<String>) -> Self {
        Self::new(text, Shape::Exact)
    }

    pub fn unknown(text: impl Into<String>, splits: bool) -> Self {
        Self::new(text, Shape::Unknown { known: 0, splits, is_download: false })
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.shape, Shape::Unknown { .. })
    }

    /// The text, if it can be read as code.
    pub fn source(&self) -> Option<&str> {
        (matches!(self.shape, Shape::Exact | Shape::Numeric) && self.if_empty.is_none()).then_some(&self.text)
    }

    /// As much of its beginning as is known.
    pub fn start(&self) -> &str {
        match self.shape {
            Shape::Unknown { known, .. } => &self.text[..known],
            _ => &self.text,
        }
    }

    /// It may turn out to be several words, or none.
    pub fn splits(&self) -> bool {
        matches!(self.shape, Shape::Unknown { splits: true, .. })
    }

    /// It may be several words, even if each is a path.
    pub fn may_be_several(&self) -> bool {
        self.splits() || self.shape == Shape::Found { is_loose: true }
    }

    pub fn may_be_flag(&self) -> bool {
        self.splits() || (!self.is_known() && matches!(self.start(), "" | "-"))
    }

    pub fn is_download(&self) -> bool {
        matches!(self.shape, Shape::Pipe { is_download: true } | Shape::Unknown { is_download: true, .. })
    }

    /// What follows its first `length` bytes, which must be known.
    pub fn after(&self, length: usize) -> Self {
        let mut rest = Self::new(&self.text[length..], self.shape);
        rest.if_empty =
            self.if_empty.as_ref().map(|other| other.strip_prefix(&self.text[..length]).unwrap_or(other).into());
        if let Shape::Unknown { known, .. } = &mut rest.shape {
            *known -= length;
        }
        rest
    }

    pub fn shown(&self) -> String {
        shorten(&self.text, 60)
    }
}

/// What is known of a variable's value or a command's output.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Value {
    Text(Rc<str>),
    Number,
    /// One harmless word, such as a branch's name.
    Word,
    /// Paths that a search finds, each kind given as a path that stands for it.
    Found {
        paths: Rc<[String]>,
        is_loose: bool,
    },
    Download,
    #[default]
    Unknown,
}

impl Value {
    pub fn is_number(&self) -> bool {
        match self {
            Self::Text(text) => {
                text.strip_prefix('-').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit()) && &**text != "-"
            }
            other => *other == Self::Number,
        }
    }

    /// What is known of a value that is one of these two.
    pub fn or(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Download, _) | (_, Self::Download) => Self::Download,
            _ if self.is_number() && other.is_number() => Self::Number,
            _ => Self::Unknown,
        }
    }
}

impl From<&Arg> for Value {
    fn from(arg: &Arg) -> Self {
        match arg.shape {
            Shape::Exact => Self::Text(arg.text.as_str().into()),
            Shape::Numeric if arg.text == "0" => Self::Number,
            Shape::Found { .. } if arg.if_empty.as_ref().is_some_and(|other| !other.is_empty()) => Self::Unknown,
            Shape::Found { is_loose } => Self::Found { paths: [arg.text.clone()].into(), is_loose },
            _ if arg.is_download() => Self::Download,
            _ => Self::Unknown,
        }
    }
}
