//! Splits shell text into simple commands, keywords and operators.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::heredoc::Heredoc;
use super::{
    Assignment, Body, Dialect, Fault, ForHead, Joint, MAX_DEPTH, MAX_TOKENS, Parsed, Piece, Redirect, Script,
    Statement, Target, Word, bare, is_name, tree,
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
struct Level {
    tokens: Vec<Token>,
    /// What must still come to close each open block.
    closers: Vec<&'static str>,
    negated: bool,
}

impl Level {
    fn push(&mut self, kind: Kind, span: Range<usize>) {
        self.tokens.push(Token { kind, span, negated: std::mem::take(&mut self.negated) });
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
        depth,
        tokens_left: MAX_TOKENS,
        joined_at: None,
    };
    let mut level = Level::default();
    let fault = match lexer.level(&mut level).and_then(|()| tree::nest(&mut level.tokens)) {
        Ok(script) => return Parsed { script, fault: None },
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
    fn skip_blanks(&mut self) {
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
        tree::nest(&mut level.tokens)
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
                self.refuse_in_sh("`((` in a plain sh")?;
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

    pub fn refuse_in_sh(&self, what: &'static str) -> Lexed<()> {
        if self.dialect == Dialect::Sh { Err(Fault::Unsupported(what)) } else { Ok(()) }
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

    fn next_word(&mut self) -> Lexed<Option<Word>> {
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
                self.refuse_in_sh("`[[` in a plain sh")?;
                let body = Body::Test(self.test()?);
                level.push(Kind::Command(body, self.redirects()?), start..self.at);
            }
            Some("function") => {
                self.refuse_in_sh("`function` in a plain sh")?;
                let name = self.required_word()?;
                self.empty_brackets();
                level.push(Kind::Function(bare(&name).ok_or(Fault::Syntax)?.into()), start..self.at);
            }
            Some("coproc") => return Err(Fault::Unsupported("`coproc`")),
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

    fn empty_brackets(&mut self) -> bool {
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

    fn simple(&mut self, level: &mut Level) -> Lexed<()> {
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
            return Err(Fault::Unsupported("a named descriptor"));
        }
        if words.is_empty() && head.split_once('[').is_some_and(|(name, _)| is_name(name)) {
            return Err(Fault::Unsupported("an array's element"));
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

    fn redirects(&mut self) -> Lexed<Vec<Redirect>> {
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
            return Err(Fault::Unsupported("a descriptor above 9"));
        }
        // `>&-` ends at its dash, and what follows is another word.
        self.skip_blanks();
        let is_closing = matches!(operator, "<&" | ">&") && self.eat("-");
        let word = if is_closing { vec![Piece::Bare("-".into())] } else { self.next_word()?.ok_or(Fault::Syntax)? };
        if operator.starts_with('&') && self.dialect == Dialect::Sh {
            // dash reads `a &>f b` as two commands.
            self.skip_blanks();
            if !self.at_word_end() || self.sees_redirect() {
                return Err(Fault::Unsupported("`&>` in a plain sh"));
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
