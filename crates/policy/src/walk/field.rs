//! Builds one argument from the text and the values that a word expands to.

use crate::arg::{Arg, Shape};
use crate::wildcard;

pub(super) struct Field {
    arg: Arg,
    /// The same text as a shell pattern. It is empty until a character that could be a wildcard is added.
    pub pattern: String,
    /// It makes an argument. A field with nothing but empty unquoted expansions makes none.
    pub exists: bool,
    /// The text without the numbers and paths that may turn out to be empty.
    if_empty: Option<String>,
}

impl Default for Field {
    fn default() -> Self {
        Self { arg: Arg::exact(""), pattern: String::new(), exists: false, if_empty: None }
    }
}

impl Field {
    /// Adds text in which wildcards count.
    pub fn add_unquoted(&mut self, text: &str) {
        if !self.pattern.is_empty() {
            self.pattern += text;
        } else if text.contains(['*', '?', '[']) {
            wildcard::push_quoted(&self.arg.text, &mut self.pattern);
            self.pattern += text;
        }
        self.push_text(text);
        self.exists |= !text.is_empty();
    }

    pub fn add_quoted(&mut self, text: &str) {
        if !self.pattern.is_empty() {
            wildcard::push_quoted(text, &mut self.pattern);
        }
        self.push_text(text);
        self.exists = true;
    }

    fn push_text(&mut self, text: &str) {
        self.arg.text += text;
        if let Some(if_empty) = &mut self.if_empty {
            *if_empty += text;
        }
    }

    /// Adds an unknown value that stays one word, shown as `text`.
    pub fn add_unknown(&mut self, text: &str) {
        let known_length = match self.arg.shape {
            Shape::Unknown { known_length, .. } => known_length,
            Shape::Exact | Shape::Numeric => self.arg.text.len(),
            Shape::Found { .. } | Shape::Pipe { .. } => 0,
        };
        if self.arg.is_known() {
            self.arg.shape = Shape::Unknown { known_length, splits: false, is_download: false };
        }
        self.add_quoted(text);
    }

    /// Notes that the unknown value may be several words, or none.
    pub fn mark_splitting(&mut self) {
        if let Shape::Unknown { splits, .. } = &mut self.arg.shape {
            *splits = true;
        }
    }

    /// Notes that the unknown value comes from the network.
    pub fn mark_download(&mut self) {
        if let Shape::Unknown { is_download, .. } = &mut self.arg.shape {
            *is_download = true;
        }
    }

    /// Adds `text` in place of a value of which only the shape is known.
    pub fn add_placeholder(&mut self, text: &str, shape: Shape) {
        match self.arg.shape {
            Shape::Exact | Shape::Numeric => {
                self.arg.shape = shape;
                self.add_quoted(text);
            }
            Shape::Found { .. } if !matches!(shape, Shape::Pipe { .. }) => self.add_quoted(text),
            _ => self.add_unknown(text),
        }
    }

    /// Adds a placeholder for what a command prints, which is nothing if it fails.
    pub fn add_optional(&mut self, text: &str, shape: Shape) {
        let if_empty = self.if_empty.take().unwrap_or_else(|| self.arg.text.clone());
        self.add_placeholder(text, shape);
        self.if_empty = Some(if_empty);
    }

    /// Adds the process id of one of the shell's jobs.
    pub fn add_job(&mut self) {
        self.add_optional("0", Shape::Numeric);
        self.arg.is_own_job = true;
    }

    pub fn into_arg(mut self) -> Arg {
        // With any other text beside it, a job's id becomes that of another process.
        self.arg.is_own_job &= matches!(self.arg.text.as_str(), "0" | "-0");
        let Some(if_empty) = self.if_empty else { return self.arg };
        if !self.arg.is_known() {
            return self.arg;
        }
        let may_become_flag = if_empty.starts_with('-') && !self.arg.text.starts_with('-');
        if may_become_flag || wildcard::has_wildcard(&self.pattern) {
            return Arg::unknown(self.arg.text);
        }
        self.arg.if_empty = Some(if_empty.into());
        self.arg
    }
}
