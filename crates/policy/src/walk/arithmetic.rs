//! Arithmetic. The shell evaluates a variable's text there in turn, and a subscript in that text can run commands,
//! so arithmetic is only a read on what is known to be a number.

use super::Walker;
use crate::arg::{Arg, Shape, Value};
use crate::effect::Effect;
use crate::syntax::{Piece, is_name};

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '#'
}

fn is_literal(text: &str) -> bool {
    text.parse::<i32>().is_ok() && (text == "0" || !text.starts_with('0'))
}

fn is_assignment(text: &str) -> bool {
    text.starts_with('=') && !text.starts_with("==")
}

/// Whether it is a sum or product of plain terms, which cannot fail.
fn is_sure(expression: &str) -> bool {
    expression.split(['+', '-', '*']).map(str::trim).all(|term| is_literal(term) || is_name(term))
}

impl Walker<'_> {
    pub(super) fn arithmetic(&mut self, expression: &[Piece]) {
        let mut text = Arg::unknown("…", false);
        self.nested(|walker| {
            text = walker.single(expression);
            walker.here()
        });
        self.calculate(&text);
    }

    pub(super) fn calculate(&mut self, expression: &Arg) {
        let mut rest = expression.text.as_str();
        if !is_sure(rest) || expression.if_empty.is_some() {
            self.may_abort();
        }
        if !matches!(expression.shape, Shape::Exact | Shape::Numeric) {
            return self.doubt("calculates with a value that may not be a number".into());
        } else if rest.contains(['$', '`']) {
            return self.shell_does(Effect::opaque("has a command hidden in arithmetic"));
        }
        // Only these leading `i = 0` are certain to happen.
        loop {
            let (first, after) = rest.split_once([',', ';']).unwrap_or((rest, ""));
            match first.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
                Some((name, value)) if is_name(name) && is_literal(value) && self.spend(1) => {
                    self.assign(name, &Arg::new("0", Shape::Numeric), false);
                }
                _ => break,
            }
            rest = after;
        }
        while let Some(start) = rest.find(is_word).filter(|_| self.spend(1)) {
            let (before, from) = rest.split_at(start);
            let (name, after) = from.split_at(from.find(|c| !is_word(c)).unwrap_or(from.len()));
            rest = after;
            if is_name(name) {
                self.operand(name, before.trim_end(), after.trim_start());
            }
        }
    }

    fn doubt(&mut self, what: String) {
        self.shell_does(if self.has_loaded_variable { Effect::Opaque(what) } else { Effect::beyond(what) });
    }

    fn operand(&mut self, name: &str, before: &str, after: &str) {
        let (value, is_stepped) = (self.state.get(name), before.ends_with("++") || before.ends_with("--"));
        match &value {
            _ if value.is_number() || (is_assignment(after) && !is_stepped) => {}
            Value::Text(_) => {
                self.shell_does(Effect::opaque(format!("calculates with `{name}`, which holds no number")))
            }
            _ => self.doubt(format!("calculates with `{name}`, which may not hold a number")),
        }
        let is_compared = after.starts_with("<=") || after.starts_with(">=");
        let is_changed = is_stepped
            || ["++", "--", "["].iter().any(|operator| after.starts_with(operator))
            || (!is_compared && is_assignment(after.trim_start_matches(|c| "+-*/%<>&^|".contains(c))));
        if is_changed {
            self.assign(name, &Arg::new("0", Shape::Numeric), false);
            self.state.set(name, value.or(&Value::Number));
        }
    }
}
