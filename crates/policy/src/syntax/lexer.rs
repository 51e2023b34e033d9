//! Splits shell text into simple commands, keywords and operators.

use std::ops::Range;

use super::heredoc::Heredoc;
use super::{
    Body, Dialect, Fault, ForHead, Joint, MAX_DEPTH, MAX_TOKENS, Parsed, Piece, Redirect, Script, Statement, Word,
    bare, chain, is_name, tree,
};

pub(super) type Lexed<T> = Result<T, Fault>;

pub(super) struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    pub negated: bool,
}

pub(super) enum Kind {
    /// A keyword or an operator.
    Mark(&'static str),
    Command(Body, Vec<Redirect>),
    /// Those of the block that has just ended.
    Redirects(Vec<Redirect>),
    For(ForHead),
    Case(Word),
    Patterns(Vec<Word>),
    Function(String),
}

/// The tokens of a whole text, or of one substitution in it.
#[derive(Default)]
pub(super) struct Level {
    tokens: Vec<Token>,
    /// What must still come to close each open block.
    closers: Vec<&'static str>,
    negated: bool,
}

impl Level {
    pub fn push(&mut self, kind: Kind, span: Range<usize>) {
        self.tokens.push(Token { kind, span, negated: std::mem::take(&mut self.negated) });
    }

    /// Takes the commands out of the tokens. After a syntax error they are left as they were.
    fn script(&mut self) -> Lexed<Script> {
        chain::link(&mut self.tokens).map_or_else(|| tree::nest(&mut self.tokens), Ok)
    }

    fn ends_a_command(&self) -> bool {
        match self.tokens.last().map(|token| &token.kind) {
            Some(Kind::Mark(mark)) => matches!(*mark, "fi" | "done" | "esac" | "}" | ")"),
            Some(Kind::Command(..) | Kind::Redirects(_) | Kind::For(_)) => true,
            _ => false,
        }
    }

    fn awaits_a_command(&self) -> bool {
        matches!(self.tokens.last().map(|token| &token.kind), Some(Kind::Mark("&&" | "||" | "|") | Kind::Function(_)))
    }
}

pub(super) struct Lexer<'a> {
    pub text: &'a str,
    pub at: usize,
    pub dialect: Dialect,
    /// Heredocs whose text starts on the next line.
    pub heredocs: Vec<Heredoc>,
    pub in_substitution: bool,
    /// The first thing that was read past, but cannot be judged.
    doubt: Option<Fault>,
    depth: usize,
    tokens_left: usize,
    /// Where the last backslash-newline ended.
    joined_at: Option<usize>,
}

pub(super) fn parse(text: &str, dialect: Dialect, depth: usize) -> Parsed {
    let heredocs = Vec::new();
    let mut lexer = Lexer {
        text,
        at: 0,
        dialect,
        heredocs,
        in_substitution: false,
        doubt: None,
        depth,
        tokens_left: MAX_TOKENS,
        joined_at: None,
    };
    let mut level = Level::default();
    let fault = match lexer.level(&mut level).and_then(|()| level.script()) {
        Ok(script) => return Parsed { script, fault: lexer.doubt },
        Err(fault) => Some(fault),
    };
    let salvage = |token: Token| match token.kind {
        Kind::Command(body, redirects) => {
            Some(Statement { body, redirects, span: token.span, negated: false, joint: Joint::Next })
        }
        _ => None,
    };
    Parsed { script: level.tokens.into_iter().filter_map(salvage).collect(), fault }
}

impl Lexer<'_> {
    /// The next byte, after any backslash-newline.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at..)? {
                [b'\\', b'\n', ..] => {
                    self.at += 2;
                    self.joined_at = Some(self.at);
                }
                rest => return rest.first().copied(),
            }
        }
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        // Skipped for good, or each failed attempt would pass over a long run of joined lines again.
        self.peek();
        let start = self.at;
        for byte in expected.bytes() {
            if self.peek() != Some(byte) {
                self.at = start;
                return false;
            }
            self.at += 1;
        }
        true
    }

    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let next = self.peek()?;
        choices.iter().copied().find(|choice| choice.as_bytes()[0] == next && self.eat(choice))
    }

    pub fn sees(&mut self, expected: &str) -> bool {
        self.peek();
        let start = self.at;
        let is_there = self.eat(expected);
        self.at = start;
        is_there
    }

    pub fn spend(&mut self) -> Lexed<()> {
        self.tokens_left = self.tokens_left.checked_sub(1).ok_or(Fault::TooLong)?;
        Ok(())
    }

    fn descend(&mut self) -> Lexed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Fault::TooDeep) } else { self.spend() }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Lexed<T>) -> Lexed<T> {
        self.descend()?;
        let value = read(self)?;
        self.depth -= 1;
        Ok(value)
    }

    /// Skips blanks and a comment.
    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t')) {
            self.at += 1;
        }
        if self.peek() == Some(b'#') {
            self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at);
        }
    }

    pub fn skip_lines(&mut self) -> Lexed<()> {
        loop {
            self.skip_blanks();
            if !self.eat("\n") {
                return Ok(());
            }
            self.read_heredocs()?;
        }
    }

    /// Reads what follows `$(`, with its closing bracket.
    pub fn substitution(&mut self) -> Lexed<Script> {
        let outer = (std::mem::take(&mut self.heredocs), std::mem::replace(&mut self.in_substitution, true));
        let mut level = Level::default();
        self.nested(|lexer| lexer.level(&mut level))?;
        (self.heredocs, self.in_substitution) = outer;
        level.script()
    }

    fn level(&mut self, level: &mut Level) -> Lexed<()> {
        loop {
            self.skip_blanks();
            let start = self.at;
            if self.peek().is_none() {
                let is_open = self.in_substitution || !level.closers.is_empty() || !self.heredocs.is_empty();
                let is_joined = self.joined_at == Some(self.text.len());
                return if is_open || is_joined || level.awaits_a_command() { Err(Fault::Incomplete) } else { Ok(()) };
            }
            self.spend()?;
            if self.sees("\n") {
                if level.ends_a_command() {
                    level.push(Kind::Mark(";"), start..start);
                }
                level.negated = false;
                self.skip_lines()?;
            } else if self.eat_any(&[";;&", ";;", ";&"]).is_some() {
                if level.closers.last() != Some(&"esac") {
                    return Err(Fault::Syntax);
                }
                level.push(Kind::Mark(";;"), start..self.at);
                self.patterns(level)?;
            } else if self.sees("&>") {
                self.command(level)?;
            } else if let Some(mark) = self.eat_any(&["&&", "||", "|&", "|", "&", ";"]) {
                if !level.ends_a_command() {
                    return Err(Fault::Syntax);
                }
                level.push(Kind::Mark(if mark == "|&" { "|" } else { mark }), start..self.at);
            } else if self.eat("((") {
                self.refuse_in_sh("`((` in a plain sh");
                let body = Body::Arithmetic(self.arithmetic("))")?);
                level.push(Kind::Command(body, self.redirects()?), start..self.at);
            } else if self.eat("(") {
                self.open(level, Kind::Mark("("), ")", start)?;
            } else if self.eat(")") {
                if self.in_substitution && level.closers.is_empty() {
                    return if self.heredocs.is_empty() { Ok(()) } else { Err(Fault::Syntax) };
                }
                self.close(level, ")", start)?;
            } else {
                self.command(level)?;
            }
        }
    }

    pub fn refuse(&mut self, what: &'static str) {
        self.doubt.get_or_insert(Fault::Unsupported(what));
    }

    pub fn refuse_in_sh(&mut self, what: &'static str) {
        if self.dialect == Dialect::Sh {
            self.refuse(what);
        }
    }

    fn open(&mut self, level: &mut Level, kind: Kind, closer: &'static str, start: usize) -> Lexed<()> {
        level.push(kind, start..self.at);
        level.closers.push(closer);
        self.descend()
    }

    fn close(&mut self, level: &mut Level, closer: &'static str, start: usize) -> Lexed<()> {
        if level.closers.pop() != Some(closer) {
            return Err(Fault::Syntax);
        }
        self.depth -= 1;
        self.divide(level, closer, start);
        let redirects = self.redirects()?;
        if !redirects.is_empty() {
            level.push(Kind::Redirects(redirects), start..self.at);
        }
        Ok(())
    }

    /// Adds a keyword that ends a list. The shell needs no `;` between `fi` and `done`, but the grammar does.
    fn divide(&self, level: &mut Level, mark: &'static str, start: usize) {
        if level.ends_a_command() {
            level.push(Kind::Mark(";"), start..start);
        }
        level.push(Kind::Mark(mark), start..self.at);
    }

    /// Takes the next word if it is one of `keywords`, unquoted.
    fn keyword(&mut self, keywords: &[&'static str]) -> Option<&'static str> {
        let (next, start) = (self.peek()?, self.at);
        keywords.iter().copied().filter(|keyword| keyword.as_bytes()[0] == next).find(|keyword| {
            let is_whole = self.eat(keyword) && self.at_word_end();
            if !is_whole {
                self.at = start;
            }
            is_whole
        })
    }

    pub fn next_word(&mut self) -> Lexed<Option<Word>> {
        self.skip_blanks();
        if self.at_word_end() { Ok(None) } else { self.word().map(Some) }
    }

    fn required_word(&mut self) -> Lexed<Word> {
        self.next_word()?.ok_or_else(|| self.unexpected())
    }

    pub fn unexpected(&mut self) -> Fault {
        if self.peek().is_none() { Fault::Incomplete } else { Fault::Syntax }
    }

    fn command(&mut self, level: &mut Level) -> Lexed<()> {
        const KEYWORDS: &[&str] = &[
            "if", "then", "elif", "else", "fi", "while", "until", "for", "select", "do", "done", "case", "esac", "{",
            "}", "!", "[[", "function", "time", "coproc",
        ];
        let start = self.at;
        let follows_pipe = matches!(level.tokens.last(), Some(Token { kind: Kind::Mark("|"), .. }));
        match self.keyword(KEYWORDS) {
            Some("if") => self.open(level, Kind::Mark("if"), "fi", start)?,
            Some("{") => self.open(level, Kind::Mark("{"), "}", start)?,
            Some("while" | "until") => self.open(level, Kind::Mark("while"), "done", start)?,
            Some("for" | "select") => {
                let head = self.for_head()?;
                self.open(level, Kind::For(head), "done", start)?;
            }
            Some("case") => {
                let subject = self.required_word()?;
                self.skip_lines()?;
                self.keyword(&["in"]).ok_or_else(|| self.unexpected())?;
                self.open(level, Kind::Case(subject), "esac", start)?;
                self.patterns(level)?;
            }
            Some("then" | "elif" | "else" | "do") if level.closers.is_empty() => return Err(Fault::Syntax),
            Some(mark @ ("then" | "elif" | "else" | "do")) => self.divide(level, mark, start),
            Some(closer @ ("fi" | "done" | "esac" | "}")) => self.close(level, closer, start)?,
            Some("!") => level.negated = !level.negated,
            Some("[[") => {
                self.refuse_in_sh("`[[` in a plain sh");
                let body = Body::Test(self.test()?);
                level.push(Kind::Command(body, self.redirects()?), start..self.at);
            }
            Some("function") => {
                self.refuse_in_sh("`function` in a plain sh");
                let name = self.required_word()?;
                self.empty_brackets();
                level.push(Kind::Function(bare(&name).ok_or(Fault::Syntax)?.into()), start..self.at);
            }
            Some("coproc") => self.refuse("`coproc`"),
            Some("time") if !follows_pipe && self.is_time_keyword() => {}
            _ => {
                self.at = start;
                self.simple(level)?;
            }
        }
        Ok(())
    }

    /// With any flag but `-p`, `time` is left to be judged as the program of that name.
    fn is_time_keyword(&mut self) -> bool {
        self.skip_blanks();
        self.keyword(&["-p"]);
        self.skip_blanks();
        !self.sees("-")
    }

    pub fn empty_brackets(&mut self) -> bool {
        self.skip_blanks();
        let start = self.at;
        let is_there = self.eat("(") && {
            self.skip_blanks();
            self.eat(")")
        };
        if !is_there {
            self.at = start;
        }
        is_there
    }

    fn for_head(&mut self) -> Lexed<ForHead> {
        self.skip_blanks();
        if self.eat("((") {
            return self.arithmetic("))").map(ForHead::Arithmetic);
        }
        let name = bare(&self.required_word()?).filter(|name| is_name(name)).ok_or(Fault::Syntax)?.to_owned();
        self.skip_lines()?;
        let mut words = Vec::new();
        if self.keyword(&["in"]).is_none() {
            words.push(vec![Piece::Variable { name: "@".into(), operator: "", operand: Vec::new(), quoted: true }]);
            return Ok(ForHead::Words { name, words });
        }
        while let Some(word) = self.next_word()? {
            words.push(word);
        }
        Ok(ForHead::Words { name, words })
    }

    /// Reads `a|b)`, unless the `case` ends here.
    fn patterns(&mut self, level: &mut Level) -> Lexed<()> {
        self.skip_lines()?;
        let start = self.at;
        if self.keyword(&["esac"]).is_some() {
            return self.close(level, "esac", start);
        }
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.required_word()?);
            self.skip_blanks();
            if self.eat_any(&["|", ")"]).ok_or_else(|| self.unexpected())? == ")" {
                level.push(Kind::Patterns(patterns), start..self.at);
                return Ok(());
            }
        }
    }

    /// Reads the words of `[[ … ]]`, where operators and brackets are not the shell's.
    fn test(&mut self) -> Lexed<Vec<Word>> {
        let (mut words, mut brackets) = (Vec::new(), 0_usize);
        loop {
            while matches!(self.peek(), Some(b' ' | b'\t' | b'\n')) && self.heredocs.is_empty() {
                self.at += 1;
            }
            // Inside a regular expression's brackets these two are plain text.
            if self.sees("#") || (self.sees("]]") && brackets > 0) {
                return Err(Fault::Syntax);
            }
            if self.keyword(&["]]"]).is_some() {
                return Ok(words);
            }
            if !self.at_word_end() {
                words.push(self.word()?);
                continue;
            }
            match self.eat_any(&["&&", "|", "(", ")", "<", ">"]).ok_or_else(|| self.unexpected())? {
                "(" => brackets += 1,
                ")" => brackets = brackets.checked_sub(1).ok_or(Fault::Syntax)?,
                _ => {}
            }
            self.spend()?;
        }
    }
}
