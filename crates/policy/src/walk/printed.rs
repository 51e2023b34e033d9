//! Works out what `echo` and `printf` print. Shells disagree on flags and backslashes, so most of it is only rough.

use super::Walker;
use crate::arg::{Arg, Value, join_texts};

pub(super) fn echo_output(args: &[Arg]) -> Value {
    if args.iter().any(Arg::is_download) {
        return Value::Download;
    }
    let has_flag = args.first().is_some_and(|first| first.text.starts_with('-'));
    if !has_flag && args.iter().all(|arg| arg.is_exact() && !arg.text.contains('\\')) {
        return Value::Text((join_texts(args) + "\n").into());
    }
    let is_flag = |arg: &&Arg| arg.text.starts_with('-') && arg.text[1..].chars().all(|letter| "neE".contains(letter));
    let flag_count = args.iter().take_while(is_flag).count();
    with_blanks_unescaped(&(join_texts(&args[flag_count..]) + "\n"))
}

impl Walker<'_> {
    /// What several commands print in turn, as far as it is text.
    pub(super) fn joined_output(&mut self, outputs: &[Value]) -> Value {
        let texts = || outputs.iter().filter_map(Value::rough_text);
        // Each `{ cat; cat; }` in a pipeline doubles the text.
        let length: usize = texts().map(str::len).sum();
        if length == 0 || !self.spend_bytes(length) {
            return Value::Unknown;
        }
        Value::RoughText(texts().collect::<String>().into())
    }

    pub(super) fn printf_output(&mut self, args: &[Arg]) -> Value {
        let mut args = args.iter().skip_while(|arg| arg.text == "--").map(|arg| arg.text.as_str()).peekable();
        let Some(format) = args.next() else { return Value::Unknown };
        let format = format.replace("%%", "");
        let mut text = String::new();
        // The format is used again for as long as values are left.
        while self.spend_bytes(format.len()) {
            let mut pieces = format.split('%');
            text.extend(pieces.next());
            for directive in pieces {
                text.extend(args.next());
                text.extend(directive.split_once(char::is_alphabetic).map(|(_, after)| after));
            }
            if args.peek().is_none() || !format.contains('%') {
                break;
            }
        }
        with_blanks_unescaped(&text)
    }
}

fn with_blanks_unescaped(text: &str) -> Value {
    Value::RoughText(text.replace(r"\n", "\n").replace(r"\r", "\r").replace(r"\t", "\t").into())
}
