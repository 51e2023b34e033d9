//! Reads a simple command: its assignments, words and redirects.

use std::cell::OnceCell;
use std::rc::Rc;

use shelld_protocol::Syntax;

use super::lexer::Lexer;
use super::token::{TokenKind, TokenList};
use super::{
    Assignment, Body, ParseError, ParseResult, Piece, Redirect, RedirectTarget, Word, bare_text, is_name,
    split_assignment,
};

/// An operator stands before those that it starts with.
const REDIRECT_OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];

#[derive(Default)]
struct SimpleCommand {
    assignments: Vec<Assignment>,
    words: Vec<Word>,
    redirects: Vec<Redirect>,
    /// Where the last of those ends.
    end: usize,
}

impl Lexer<'_> {
    pub(super) fn simple_command(&mut self, list: &mut TokenList) -> ParseResult<()> {
        let start = self.position;
        let mut command = SimpleCommand { end: start, ..SimpleCommand::default() };
        let result = self.read_elements(&mut command);
        let SimpleCommand { assignments, words, redirects, end } = command;

        let is_one_word = result.is_ok() && words.len() == 1 && assignments.is_empty() && redirects.is_empty();
        if is_one_word && self.eat_empty_parentheses() {
            let name = bare_text(&words[0]).ok_or(ParseError::Syntax)?;
            list.push(TokenKind::Function(name.into()), start..end);
            return Ok(());
        }
        // What was read before an error is kept, so that denials apply to it.
        list.push(TokenKind::Command(Body::Simple { assignments, words }, redirects), start..end);
        result?;
        if self.looking_at("(") { Err(ParseError::Syntax) } else { Ok(()) }
    }

    fn read_elements(&mut self, command: &mut SimpleCommand) -> ParseResult<()> {
        loop {
            if let Some(redirect) = self.redirect()? {
                command.redirects.push(redirect);
            } else if let Some(mut word) = self.next_word()? {
                if !command.words.is_empty() {
                    self.read_extended_wildcards(&mut word)?;
                }
                self.add_word(command, word);
            } else {
                return Ok(());
            }
            command.end = self.position;
        }
    }

    /// Reads on past `!(a|b)` and the like. The command is opaque, but what it may delete must still be seen.
    fn read_extended_wildcards(&mut self, word: &mut Word) -> ParseResult<()> {
        while let Some(Piece::Bare(text)) = word.last_mut()
            && text.ends_with(['!', '*', '?', '+', '@'])
            && let Some(length) = group_length(&self.text[self.position..])
        {
            self.note_unsupported("an extended wildcard");
            self.position += length;
            // All names but some are taken for all names.
            if text.ends_with(['!', '*']) {
                text.pop();
                text.push('*');
            } else {
                word.push(Piece::Quoted("()".into()));
            }
            if !self.at_word_end() {
                word.extend(self.word()?);
            }
        }
        Ok(())
    }

    /// Adds a word, which is an assignment if it has that form and stands before the program.
    fn add_word(&mut self, command: &mut SimpleCommand, mut word: Word) {
        let head = match word.first() {
            Some(Piece::Bare(head)) => head.as_str(),
            _ => "",
        };
        let in_braces = head.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        if in_braces.is_some_and(is_name) && self.at_redirect() {
            self.note_unsupported("a named descriptor");
        }
        if !command.words.is_empty() {
            command.words.push(word);
            return;
        }
        if head.split_once('[').is_some_and(|(name, _)| is_name(name)) {
            self.note_unsupported("an array's element");
        }
        let Some((target, value)) = split_assignment(head) else {
            command.words.push(word);
            return;
        };
        let is_append = target.ends_with('+');
        let name = target.trim_end_matches('+').to_owned();
        word[0] = Piece::Bare(value.to_owned());
        if is_append {
            word.insert(0, Piece::quoted_variable(&name));
        }
        command.assignments.push(Assignment { name, value: word });
    }

    fn at_redirect(&mut self) -> bool {
        matches!(self.peek(), Some(b'<' | b'>'))
    }

    pub(super) fn redirects(&mut self) -> ParseResult<Vec<Redirect>> {
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(redirects)
    }

    fn redirect(&mut self) -> ParseResult<Option<Redirect>> {
        self.skip_blanks();
        let start = self.position;
        let descriptor = self.take_while(|byte| byte.is_ascii_digit());
        let is_possible = self.at_word_end() && (descriptor.is_empty() || self.at_redirect());
        let operator = if is_possible { self.eat_any(&REDIRECT_OPERATORS) } else { None };
        let Some(operator) = operator else {
            self.position = start;
            return Ok(None);
        };
        if self.syntax == Syntax::Zsh && operator.contains('>') {
            self.eat_any(&["!", "|"]);
        }
        if descriptor.len() > 1 && self.syntax != Syntax::Bash {
            self.note_unsupported("a descriptor above 9");
        }
        // `>&-` ends at its dash, and what follows is another word.
        self.skip_blanks();
        let is_closing = matches!(operator, "<&" | ">&") && self.eat("-");
        let word =
            if is_closing { vec![Piece::Bare("-".into())] } else { self.next_word()?.ok_or(ParseError::Syntax)? };
        if operator.starts_with('&') && self.syntax == Syntax::Sh {
            // dash reads `a &>f b` as two commands.
            self.skip_blanks();
            if !self.at_word_end() || self.at_redirect() {
                self.note_unsupported("`&>` in a plain sh");
            }
        }
        let descriptor = descriptor.parse::<u32>().ok();
        let target = match operator {
            "<<<" => RedirectTarget::Text(Rc::new(OnceCell::from(word))),
            "<<" | "<<-" => RedirectTarget::Text(self.expect_heredoc(&word, operator)?),
            "<&" | ">&" => RedirectTarget::Duplicate(word),
            // A file opened as stdout for reading can be written through /dev/stdout.
            "<" if !matches!(descriptor, Some(1 | 2)) => RedirectTarget::Read(word),
            _ => RedirectTarget::Write(word),
        };
        let is_stdin = match descriptor {
            Some(number) => number == 0,
            None => operator.starts_with('<'),
        };
        Ok(Some(Redirect { is_stdin, target }))
    }
}

/// The length of the parentheses with which `text` starts, with all that they hold.
fn group_length(text: &str) -> Option<usize> {
    let mut depth = 1;
    for (index, byte) in text.strip_prefix('(')?.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 1 => return Some(index + "()".len()),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}
