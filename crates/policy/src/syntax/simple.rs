//! Reads a simple command: its assignments, words and redirects.

use std::cell::OnceCell;
use std::rc::Rc;

use super::lexer::{Kind, Level, Lexed, Lexer};
use super::{Assignment, Body, Dialect, Fault, Piece, Redirect, Target, Word, bare, is_name};

impl Lexer<'_> {
    pub(super) fn simple(&mut self, level: &mut Level) -> Lexed<()> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let mut span = self.at..self.at;
        let outcome = loop {
            match self.element(&mut assignments, &mut words, &mut redirects) {
                Ok(true) => span.end = self.at,
                other => break other,
            }
        };
        if outcome.is_ok()
            && let ([name], [], []) = (&words[..], &assignments[..], &redirects[..])
            && self.empty_brackets()
        {
            level.push(Kind::Function(bare(name).ok_or(Fault::Syntax)?.into()), span);
            return Ok(());
        }
        level.push(Kind::Command(Body::Simple { assignments, words }, redirects), span);
        outcome?;
        if self.sees("(") { Err(Fault::Syntax) } else { Ok(()) }
    }

    /// Reads one more piece of a simple command, if there is one.
    fn element(
        &mut self,
        assignments: &mut Vec<Assignment>,
        words: &mut Vec<Word>,
        redirects: &mut Vec<Redirect>,
    ) -> Lexed<bool> {
        if let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
            return Ok(true);
        }
        let Some(mut word) = self.next_word()? else { return Ok(false) };
        let head = match word.first() {
            Some(Piece::Bare(head)) => head.as_str(),
            _ => "",
        };
        if head.starts_with('{') && head.ends_with('}') && is_name(&head[1..head.len() - 1]) && self.sees_redirect() {
            self.refuse("a named descriptor");
        }
        if words.is_empty() && head.split_once('[').is_some_and(|(name, _)| is_name(name)) {
            self.refuse("an array's element");
        }
        match head
            .split_once('=')
            .filter(|(name, _)| words.is_empty() && is_name(name.strip_suffix('+').unwrap_or(name)))
        {
            Some((name, value)) => {
                let (name, value) = (name.to_owned(), value.to_owned());
                word[0] = Piece::Bare(value);
                let name = name.strip_suffix('+').map_or(name.clone(), |name| {
                    word.insert(
                        0,
                        Piece::Variable { name: name.into(), operator: "", operand: Vec::new(), quoted: true },
                    );
                    name.to_owned()
                });
                assignments.push(Assignment { name, value: word });
            }
            None => words.push(word),
        }
        Ok(true)
    }

    fn sees_redirect(&mut self) -> bool {
        matches!(self.peek(), Some(b'<' | b'>'))
    }

    pub(super) fn redirects(&mut self) -> Lexed<Vec<Redirect>> {
        std::iter::from_fn(|| self.redirect().transpose()).collect()
    }

    fn redirect(&mut self) -> Lexed<Option<Redirect>> {
        self.skip_blanks();
        let start = self.at;
        let descriptor = self.take_while(|byte| byte.is_ascii_digit());
        let is_possible = self.at_word_end() && (descriptor.is_empty() || self.sees_redirect());
        let operators = ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        let Some(operator) = is_possible.then(|| self.eat_any(&operators)).flatten() else {
            self.at = start;
            return Ok(None);
        };
        if self.dialect == Dialect::Zsh && operator.contains('>') {
            self.eat_any(&["!", "|"]);
        }
        if descriptor.len() > 1 && self.dialect != Dialect::Bash {
            self.refuse("a descriptor above 9");
        }
        // `>&-` ends at its dash, and what follows is another word.
        self.skip_blanks();
        let is_closing = matches!(operator, "<&" | ">&") && self.eat("-");
        let word = if is_closing { vec![Piece::Bare("-".into())] } else { self.next_word()?.ok_or(Fault::Syntax)? };
        if operator.starts_with('&') && self.dialect == Dialect::Sh {
            // dash reads `a &>f b` as two commands.
            self.skip_blanks();
            if !self.at_word_end() || self.sees_redirect() {
                self.refuse("`&>` in a plain sh");
            }
        }
        let descriptor = descriptor.parse::<u32>().ok();
        let target = match operator {
            "<<<" => Target::Text(Rc::new(OnceCell::from(word))),
            "<<" | "<<-" => Target::Text(self.expect_heredoc(&word, operator == "<<-")?),
            "<&" | ">&" => Target::Duplicate(word),
            // A file opened as stdout for reading can be written through /dev/stdout.
            "<" if !matches!(descriptor, Some(1 | 2)) => Target::Read(word),
            _ => Target::Write(word),
        };
        Ok(Some(Redirect { is_stdin: descriptor.map_or(operator.starts_with('<'), |number| number == 0), target }))
    }
}
