//! Edits the line that a person types at an idle shell. It does no I/O, so output can interrupt it at any point.

use std::collections::VecDeque;
use std::ops::Range;

use shelld_protocol::limits::COMMAND_BYTES;

use super::keys::{self, Key};

/// Earlier lines that Up can reach.
const HISTORY_LINES: usize = 1000;

/// What a key asks of the editor's owner.
#[derive(Debug, PartialEq)]
pub enum Request {
    /// Follow with [`Editor::finish_line`] or [`Editor::continue_line`].
    Enter(String),
    /// Complete the last word of this, which is the line up to the cursor.
    Complete(String),
    Redraw,
    Leave,
}

#[derive(Default)]
pub struct Editor {
    /// Keys not yet looked at.
    unread: String,
    line: Vec<char>,
    cursor: usize,
    /// Newest first.
    history: VecDeque<Vec<char>>,
    /// How far Up has gone, and the line that was being typed before.
    recalled: Option<(usize, Vec<char>)>,
    is_pasting: bool,
}

impl Editor {
    /// `history` is oldest first.
    pub fn new(history: impl Iterator<Item = String>) -> Self {
        let mut editor = Self::default();
        history.for_each(|line| editor.remember(line.chars().collect()));
        editor
    }

    pub fn line(&self) -> &[char] {
        &self.line
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn push(&mut self, keys: &str) {
        if self.unread.len() < COMMAND_BYTES {
            self.unread += keys;
        }
    }

    pub fn take_unread(&mut self) -> String {
        std::mem::take(&mut self.unread)
    }

    /// Applies keys up to the first that the owner must act on.
    pub fn next_request(&mut self) -> Option<Request> {
        let (mut taken, mut request) = (0, None);
        while request.is_none() {
            let Some((key, length)) = keys::first(&self.unread[taken..]) else { break };
            taken += length;
            request = self.apply(key);
        }
        self.unread.drain(..taken);
        request
    }

    pub fn finish_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        self.remember(line);
        (self.cursor, self.recalled) = (0, None);
    }

    pub fn continue_line(&mut self) {
        self.line.push('\n');
        self.cursor = self.line.len();
    }

    pub fn insert_text(&mut self, text: &str) {
        text.chars().for_each(|character| self.insert(character));
    }

    fn remember(&mut self, line: Vec<char>) {
        if !line.is_empty() && self.history.front() != Some(&line) {
            self.history.push_front(line);
            self.history.truncate(HISTORY_LINES);
        }
    }

    fn apply(&mut self, key: Key) -> Option<Request> {
        let (cursor, end) = (self.cursor, self.line.len());
        match key {
            Key::PasteStart | Key::PasteEnd => self.is_pasting = key == Key::PasteStart,
            Key::Cancel => (self.line, self.cursor, self.recalled, self.is_pasting) = (Vec::new(), 0, None, false),
            Key::Enter if self.is_pasting => self.insert('\n'),
            Key::Text('\t') if !self.is_pasting => {
                return Some(Request::Complete(self.line[..cursor].iter().collect()));
            }
            Key::Text(character) => self.insert(character),
            _ if self.is_pasting => {}
            Key::Enter if self.line.iter().all(|character| character.is_whitespace()) => self.delete(0..end),
            Key::Enter => return Some(Request::Enter(self.line.iter().collect())),
            Key::EndOfInput if self.line.is_empty() => return Some(Request::Leave),
            Key::Redraw => return Some(Request::Redraw),
            Key::Backspace => self.delete(cursor.saturating_sub(1)..cursor),
            Key::Delete | Key::EndOfInput => self.delete(cursor..end.min(cursor + 1)),
            Key::DeleteWord => self.delete(self.word_start()..cursor),
            Key::DeleteToStart => self.delete(0..cursor),
            Key::DeleteToEnd => self.delete(cursor..end),
            Key::Left => self.cursor = cursor.saturating_sub(1),
            Key::Right => self.cursor = end.min(cursor + 1),
            Key::WordLeft => self.cursor = self.word_start(),
            Key::WordRight => self.cursor += word_length(self.line[cursor..].iter()),
            Key::Home => self.cursor = 0,
            Key::End => self.cursor = end,
            Key::Up => self.recall(Some(self.recalled.as_ref().map_or(0, |(depth, _)| depth + 1))),
            Key::Down => self.recall(self.recalled.as_ref().and_then(|(depth, _)| depth.checked_sub(1))),
            Key::Other => {}
        }
        None
    }

    fn insert(&mut self, character: char) {
        if self.line.len() <= COMMAND_BYTES {
            self.line.insert(self.cursor, character);
            self.cursor += 1;
        }
    }

    fn delete(&mut self, range: Range<usize>) {
        self.cursor = range.start;
        self.line.drain(range);
    }

    fn word_start(&self) -> usize {
        self.cursor - word_length(self.line[..self.cursor].iter().rev())
    }

    /// Shows the line at `depth` in the history, or with none, the one that was being typed.
    fn recall(&mut self, depth: Option<usize>) {
        if depth.is_some_and(|depth| depth >= self.history.len()) {
            return;
        }
        let draft = self.recalled.take().map_or_else(|| std::mem::take(&mut self.line), |(_, draft)| draft);
        match depth {
            Some(depth) => (self.line, self.recalled) = (self.history[depth].clone(), Some((depth, draft))),
            None => self.line = draft,
        }
        self.cursor = self.line.len();
    }
}

/// The length of the spaces that `characters` begin with, and the word after them.
fn word_length<'a>(characters: impl Iterator<Item = &'a char> + Clone) -> usize {
    let spaces = characters.clone().take_while(|character| character.is_whitespace()).count();
    spaces + characters.skip(spaces).take_while(|character| !character.is_whitespace()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(keys: &str, entered: &str) {
        let mut editor = Editor::new(["old".into(), "new".into(), "new".into()].into_iter());
        editor.push(&format!("{keys}\rnext"));
        assert_eq!(editor.next_request(), Some(Request::Enter(entered.into())), "{keys:?}");
        assert_eq!(editor.take_unread(), "next");
    }

    #[test]
    fn the_usual_keys_edit_the_line() {
        check("é日x\x7f\x1b[D\x1b[Da\x1bOFz", "aé日z");
        check("one two  \x17three\x01\x1b[3~\x04", "e three");
        check("a b c\x1bb\x1b[1;5D\x0b\x1b[15~", "a ");
        check("a b\x01\x1bf\x15", " b");
        check("wrong\x03 \rright", "right");
    }

    #[test]
    fn history_is_recalled_and_the_draft_comes_back() {
        check("\x1b[A", "new");
        check("\x1b[A\x1b[A\x1b[A!", "old!");
        check("draft\x1b[A\x1b[A\x1b[B\x1b[B\x1b[B", "draft");
    }

    #[test]
    fn a_paste_is_text_and_enters_nothing() {
        check("\x1b[200~a\tb\rc\r\n\x15\x1b[201~", "a\tb\nc\n");
    }

    #[test]
    fn half_a_sequence_waits_for_the_rest() {
        let mut editor = Editor::default();
        for keys in ["ab\x1b[", "Dx"] {
            editor.push(keys);
            assert_eq!(editor.next_request(), None);
        }
        assert_eq!(editor.line(), ['a', 'x', 'b']);
    }
}
