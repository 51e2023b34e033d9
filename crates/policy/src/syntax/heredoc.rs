//! Finds where a heredoc ends, and reads the expansions in it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::lexer::{Lexed, Lexer};
use super::{Fault, Piece, Word};

pub(super) struct Heredoc {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl Lexer<'_> {
    pub(super) fn expect_heredoc(&mut self, word: &Word, strips_tabs: bool) -> Lexed<Rc<OnceCell<Word>>> {
        let mut heredoc = Heredoc { delimiter: String::new(), is_quoted: false, strips_tabs, body: Rc::default() };
        for piece in word {
            let (Piece::Bare(text) | Piece::Quoted(text)) = piece else {
                return Err(Fault::Unsupported("an expansion as a heredoc's delimiter"));
            };
            heredoc.delimiter += text;
            heredoc.is_quoted |= matches!(piece, Piece::Quoted(_));
        }
        let body = heredoc.body.clone();
        self.heredocs.push(heredoc);
        Ok(body)
    }

    /// Reads the heredocs of the line that has just ended.
    pub(super) fn read_heredocs(&mut self) -> Lexed<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let (whole, start) = (self.text, self.at);
            let end = self.pass_delimiter(&heredoc)?;
            let after = self.at;
            let mut body = vec![Piece::Quoted(whole[start..end].into())];
            if !heredoc.is_quoted {
                (self.text, self.at) = (&whole[..end], start);
                let pieces = self.quoted_text(None);
                (self.text, self.at) = (whole, after);
                body = pieces.map_err(|fault| if fault == Fault::Incomplete { Fault::Syntax } else { fault })?;
            }
            if heredoc.strips_tabs {
                body.iter_mut().enumerate().for_each(|(index, piece)| strip_tabs(piece, index == 0));
            }
            heredoc.body.get_or_init(|| body);
        }
        Ok(())
    }

    /// Moves past the delimiter's line, and gives where that line starts.
    fn pass_delimiter(&mut self, heredoc: &Heredoc) -> Lexed<usize> {
        let (mut start, mut joined) = (self.at, String::new());
        for line in self.text[self.at..].split_inclusive('\n') {
            self.at += line.len();
            let line = line.strip_suffix('\n').unwrap_or(line);
            if !heredoc.is_quoted && (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
                joined += &line[..line.len() - 1];
                continue;
            }
            let is_joined = self.at - start > line.len() + 1;
            joined += line;
            let whole = if heredoc.strips_tabs { joined.trim_start_matches('\t') } else { &joined };
            match whole.strip_prefix(&heredoc.delimiter) {
                // Shells disagree on whether these end the heredoc.
                Some("") if is_joined => return Err(Fault::Unsupported("a heredoc's delimiter over two lines")),
                Some(rest) if self.in_substitution && rest.contains(')') => return Err(Fault::Syntax),
                Some("") => return Ok(start),
                _ => {}
            }
            start = self.at;
            joined.clear();
        }
        Err(Fault::Incomplete)
    }
}

fn strip_tabs(piece: &mut Piece, starts_a_line: bool) {
    if let Piece::Quoted(text) = piece {
        let lines = text.split_inclusive('\n').enumerate();
        *text =
            lines.map(|(n, line)| if n > 0 || starts_a_line { line.trim_start_matches('\t') } else { line }).collect();
    }
}
