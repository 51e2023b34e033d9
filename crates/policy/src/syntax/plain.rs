//! fish and PowerShell: plain words, quotes, separators and redirects. Anything else is a fault.

use super::{Body, Dialect, Fault, Joint, MAX_TOKENS, Parsed, Piece, Redirect, Script, Statement, Target, Word, bare};

const FISH_KEYWORDS: &str = "and or not ! begin end if else for while function switch case";
const POWERSHELL_KEYWORDS: &str =
    "if else elseif for foreach while do switch function filter try trap param class using return throw .";

pub(super) fn parse(text: &str, dialect: Dialect) -> Parsed {
    let mut reader = Reader { text, at: 0, is_fish: dialect == Dialect::Fish, fault: None, tokens: 0 };
    let mut script = Script::new();
    while reader.at < text.len() && reader.tokens <= MAX_TOKENS {
        script.extend(reader.statement());
    }
    let is_dangling = script.last().is_some_and(|last| matches!(last.joint, Joint::And | Joint::Or | Joint::Pipe));
    let fault = if reader.tokens > MAX_TOKENS {
        Some(Fault::TooLong)
    } else if is_dangling || is_open(text, reader.is_fish) {
        Some(Fault::Incomplete)
    } else {
        reader.fault
    };
    Parsed { script, fault }
}

/// Whether a quote, a bracket, one of fish's blocks or an escaped line end is still open.
fn is_open(text: &str, is_fish: bool) -> bool {
    let escape = if is_fish { '\\' } else { '`' };
    let (mut quote, mut brackets, mut unquoted) = (None, 0_isize, String::new());
    let mut characters = text.strip_suffix('\n').unwrap_or(text).chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some('\''), '`') => {}
            (_, found) if found == escape => {
                if characters.next().is_none() {
                    return true;
                }
            }
            (Some(open), found) => quote = quote.filter(|_| found != open),
            (None, '\'' | '"') => quote = Some(character),
            (None, '#') if unquoted.is_empty() || unquoted.ends_with(char::is_whitespace) => {
                unquoted.extend(characters.find(|next| *next == '\n'));
            }
            (None, '(' | '{') => brackets += 1,
            (None, ')' | '}') => brackets -= 1,
            (None, _) => unquoted.push(character),
        }
    }
    let blocks = unquoted.split([';', '\n', '|', '&']).map(|command| match command.split_whitespace().next() {
        Some("begin" | "if" | "for" | "while" | "function" | "switch") => 1,
        Some("end") => -1,
        _ => 0,
    });
    quote.is_some() || brackets > 0 || (is_fish && blocks.sum::<isize>() > 0)
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    is_fish: bool,
    fault: Option<Fault>,
    tokens: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let found = choices.iter().copied().find(|choice| self.rest().starts_with(choice))?;
        self.at += found.len();
        Some(found)
    }

    fn refuse(&mut self) {
        let what = if self.is_fish { "fish beyond plain words" } else { "PowerShell beyond plain words" };
        self.fault.get_or_insert(Fault::Unsupported(what));
    }

    fn skip_blanks(&mut self) {
        // In PowerShell a comma makes a list, whose items count as words here.
        let is_blank = |c| c == ' ' || c == '\t' || (c == ',' && !self.is_fish);
        self.at = self.text.len() - self.rest().trim_start_matches(is_blank).len();
    }

    fn statement(&mut self) -> Option<Statement> {
        let (mut words, mut redirects) = (Vec::<Word>::new(), Vec::new());
        self.skip_blanks();
        let mut span = self.at..self.at;
        let joint = loop {
            self.tokens += 1;
            self.skip_blanks();
            if self.rest().starts_with('#') {
                self.at += self.rest().find(['\n', '\r']).unwrap_or(self.rest().len());
            }
            if self.rest().is_empty() || self.tokens > MAX_TOKENS {
                break Joint::Next;
            }
            match self.eat(&["&&", "||", "|", ";", "\n", "\r", "2>&1", ">&2", "2>>", "2>", ">>", ">"]) {
                Some("&&") => break Joint::And,
                Some("||") => break Joint::Or,
                Some("|") => break Joint::Pipe,
                Some(";" | "\n" | "\r") => break Joint::Next,
                Some("2>&1" | ">&2") => {}
                Some(_) => {
                    self.skip_blanks();
                    if self.is_fish || self.eat(&["$null"]).is_none() {
                        redirects.push(Redirect { is_stdin: false, target: Target::Write(self.word()) });
                    }
                }
                None => {
                    let word = self.word();
                    if self.is_keyword(&word, words.is_empty()) {
                        self.refuse();
                    } else if !word.is_empty() {
                        words.push(word);
                    }
                }
            }
            span.end = self.at;
        };
        let is_empty = words.is_empty() && redirects.is_empty();
        let body = Body::Simple { assignments: Vec::new(), words };
        (!is_empty).then_some(Statement { body, redirects, span, negated: false, joint })
    }

    fn is_keyword(&self, word: &Word, is_first: bool) -> bool {
        let keywords = if self.is_fish { FISH_KEYWORDS } else { POWERSHELL_KEYWORDS };
        bare(word).is_some_and(|text| {
            let is_listed = keywords.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(text));
            text == "--%" || (is_first && (is_listed || text.contains('=')))
        })
    }

    /// Always moves on. A character that is not plain is refused and ends the word.
    fn word(&mut self) -> Word {
        let (mut word, start) = (Word::new(), self.at);
        while self.tokens <= MAX_TOKENS {
            self.tokens += 1;
            let (rest, is_fish) = (self.rest(), self.is_fish);
            let is_plain = |c: char| {
                c.is_alphanumeric() || "-_./:=+*?~%^!".contains(c) || if is_fish { ",@".contains(c) } else { c == '\\' }
            };
            let plain = &rest[..rest.find(|c| !is_plain(c)).unwrap_or(rest.len())];
            if !plain.is_empty() {
                self.at += plain.len();
                word.push(Piece::Bare(plain.replace('\\', "/")));
            } else if let Some(quote) = self.eat(&["'", "\""]) {
                let text = self.rest().split(quote).next().unwrap_or_default();
                self.at = self.text.len().min(self.at + text.len() + 1);
                // PowerShell takes typographic quotes for real ones, and starts a new word after a leading string.
                let is_special = |c| match c {
                    '\\' => is_fish,
                    '$' | '`' => quote == "\"",
                    _ => !is_fish && ('\u{2018}'..='\u{201e}').contains(&c),
                };
                let runs_on = self.rest().starts_with(|c: char| !c.is_whitespace() && !";|,".contains(c));
                if text.contains(is_special) || (!is_fish && runs_on) {
                    self.refuse();
                }
                // Its cmdlets expand wildcards and `~` themselves, whatever the quotes.
                word.push(if is_fish || text.is_empty() {
                    Piece::Quoted(text.into())
                } else {
                    Piece::Bare(text.replace('\\', "/"))
                });
            } else {
                let ends = self.at > start && rest.starts_with([' ', '\t', '\n', '\r', ';', '|', ',', '&', '>']);
                if let Some(character) = rest.chars().next().filter(|_| !ends) {
                    self.at += character.len_utf8();
                    self.refuse();
                }
                break;
            }
        }
        word
    }
}
