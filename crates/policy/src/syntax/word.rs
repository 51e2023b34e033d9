//! Reads one word: its quotes, escapes and expansions.

use super::lexer::{Lexed, Lexer};
use super::{Dialect, Fault, Piece, Word, bare, is_name};

const OPERATORS: &[&str] =
    &[":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "/", "^", ",", "@Q", "@U", "@L", "@u"];

fn add(word: &mut Word, text: &str, quoted: bool) {
    match word.last_mut() {
        Some(Piece::Quoted(last)) if quoted => last.push_str(text),
        Some(Piece::Bare(last)) if !quoted => last.push_str(text),
        _ if quoted => word.push(Piece::Quoted(text.into())),
        _ => word.push(Piece::Bare(text.into())),
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Lexer<'a> {
    pub(super) fn at_word_end(&mut self) -> bool {
        match self.peek() {
            Some(b'<') => !self.sees("<("),
            Some(b'>') => !self.sees(">("),
            next => matches!(next, None | Some(b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')')),
        }
    }

    /// Takes ASCII characters, across joined lines.
    pub(super) fn take_while(&mut self, is_wanted: fn(u8) -> bool) -> String {
        let mut taken = String::new();
        while let Some(byte) = self.peek().filter(|byte| is_wanted(*byte)) {
            taken.push(byte.into());
            self.at += 1;
        }
        taken
    }

    /// Takes one character as it stands.
    fn take_char(&mut self) -> Lexed<&'a str> {
        let rest = &self.text[self.at..];
        let length = rest.chars().next().ok_or(Fault::Incomplete)?.len_utf8();
        self.at += length;
        Ok(&rest[..length])
    }

    /// Takes one character, and those after it that mean nothing in any context.
    fn take_run(&mut self) -> Lexed<&'a str> {
        let start = self.at;
        self.take_char()?;
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest
            .iter()
            .position(|byte| matches!(byte, 0..=b')' | b';' | b'<' | b'>' | b'['..=b']' | b'`' | b'{'..=b'}'))
            .unwrap_or(rest.len());
        Ok(&self.text[start..self.at])
    }

    fn single_quoted(&mut self) -> Lexed<&'a str> {
        let (text, _) = self.text[self.at..].split_once('\'').ok_or(Fault::Incomplete)?;
        self.at += text.len() + 1;
        Ok(text)
    }

    pub(super) fn word(&mut self) -> Lexed<Word> {
        self.spend()?;
        let mut word = Word::new();
        while !self.at_word_end() {
            match self.eat_any(&["<(", ">("]) {
                Some(opener) => word.push(Piece::Pipe { script: self.substitution()?, is_fed: opener == ">(" }),
                None => self.unquoted_piece(&mut word)?,
            }
        }
        let name = bare(&word).and_then(|text| text.strip_suffix('='));
        if name.is_some_and(|name| is_name(name.trim_end_matches('+'))) && self.eat("(") {
            word.push(Piece::Array(self.nested(Self::array)?));
            if !self.at_word_end() {
                return Err(Fault::Syntax);
            }
        }
        Ok(word)
    }

    fn array(&mut self) -> Lexed<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return Ok(words);
            } else if self.sees("[") {
                self.refuse("an array's element");
            } else if self.at_word_end() {
                return Err(self.unexpected());
            }
            words.push(self.word()?);
        }
    }

    fn unquoted_piece(&mut self, word: &mut Word) -> Lexed<()> {
        match self.eat_any(&["\\", "'", "\"", "`", "$"]) {
            Some("\\") => add(word, self.take_char()?, true),
            Some("'") => add(word, self.single_quoted()?, true),
            Some("\"") => word.extend(self.quoted_text(Some(b'"'))?),
            Some("`") => word.push(self.backticks(false, false)?),
            Some(_) => self.dollar(word, false)?,
            None => {
                add(word, self.take_run()?, false);
                return Ok(());
            }
        }
        self.spend()
    }

    /// Reads up to `closer`, or with none to the end, as a heredoc's text is.
    pub(super) fn quoted_text(&mut self, closer: Option<u8>) -> Lexed<Word> {
        let mut word = Word::new();
        while self.peek() != closer {
            self.quoted_piece(&mut word, closer.is_some())?;
        }
        self.at += usize::from(closer.is_some());
        if word.is_empty() {
            add(&mut word, "", true);
        }
        Ok(word)
    }

    fn quoted_piece(&mut self, word: &mut Word, in_quotes: bool) -> Lexed<()> {
        match self.peek().ok_or(Fault::Incomplete)? {
            b'\\' => {
                self.at += 1;
                let escaped = self.take_char()?;
                if !(matches!(escaped, "$" | "`" | "\\") || (in_quotes && escaped == "\"")) {
                    add(word, "\\", true);
                }
                add(word, escaped, true);
            }
            b'`' => {
                self.at += 1;
                word.push(self.backticks(true, in_quotes)?);
            }
            b'$' => {
                self.at += 1;
                self.dollar(word, true)?;
            }
            _ => {
                let start = self.at;
                self.take_char()?;
                let rest = &self.text.as_bytes()[self.at..];
                let is_special = |byte: &u8| matches!(byte, b'\\' | b'`' | b'$' | b'"' | b'\'' | b'{' | b'}');
                self.at += rest.iter().position(is_special).unwrap_or(rest.len());
                add(word, &self.text[start..self.at], true);
            }
        }
        Ok(())
    }

    fn backticks(&mut self, quoted: bool, in_quotes: bool) -> Lexed<Piece> {
        self.spend()?;
        let mut text = String::new();
        while !self.eat("`") {
            if !self.eat("\\") {
                text += self.take_run()?;
                continue;
            }
            let escaped = self.take_char()?;
            if escaped == "\"" && quoted && !in_quotes {
                return Err(Fault::Unsupported("an escaped quote in backticks"));
            }
            if !(matches!(escaped, "$" | "`" | "\\") || (in_quotes && escaped == "\"")) {
                text.push('\\');
            }
            text += escaped;
        }
        Ok(Piece::Backticks { text, quoted })
    }

    /// Reads what follows a `$`.
    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Lexed<()> {
        let is_zsh = self.dialect == Dialect::Zsh;
        let piece = match self.peek() {
            Some(b'(') if self.eat("((") => Piece::Arithmetic(self.arithmetic("))")?),
            Some(b'(') if self.eat("(") => Piece::Output { script: self.substitution()?, quoted },
            Some(b'{') if self.eat("{") => self.nested(|lexer| lexer.braced(quoted))?,
            Some(b'[') => return Err(Fault::Unsupported("`$[…]`")),
            Some(b'\'') if !quoted && self.eat("'") => Piece::Quoted(self.ansi_quoted()?),
            Some(b'"') if !quoted && self.dialect == Dialect::Bash => return Ok(()),
            Some(b'=' | b'~' | b'^' | b'+') if is_zsh => return Err(Fault::Unsupported("a zsh expansion flag")),
            _ => {
                let Some(name) = self.parameter(false) else {
                    add(word, "$", quoted);
                    return Ok(());
                };
                if is_zsh && self.sees("[") {
                    return Err(Fault::Unsupported("an array's element"));
                }
                // In zsh, `$x:h` is the folder of x.
                let operator = if is_zsh && self.sees(":") { ":" } else { "" };
                Piece::Variable { name, operator, operand: Word::new(), quoted }
            }
        };
        word.push(piece);
        self.spend()
    }

    fn parameter(&mut self, is_braced: bool) -> Option<String> {
        match self.peek()? {
            b'0'..=b'9' if is_braced => Some(self.take_while(|byte| byte.is_ascii_digit())),
            b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!' => self.take_char().ok().map(Into::into),
            byte => is_name_byte(byte).then(|| self.take_while(is_name_byte)),
        }
    }

    /// Reads what follows `${`. The operator of a length is `length`, and that of an element or a slice is `:`.
    fn braced(&mut self, quoted: bool) -> Lexed<Piece> {
        let is_length = !self.sees("#}") && self.eat("#");
        let name = self.parameter(true).unwrap_or_default();
        let mut is_usual = !(name.is_empty() || (name == "!" && !self.sees("}")) || (name == "$" && self.sees("(")));
        let (mut operand, mut quoted_whole) = (Word::new(), quoted);
        let is_element = self.eat("[");
        if is_element && self.eat_any(&["@]", "*]"]).is_some() {
            quoted_whole = false;
        } else if is_element {
            operand.push(Piece::Arithmetic(self.arithmetic("]")?));
        }
        let found = self.eat_any(OPERATORS);
        let mut operator = found.unwrap_or_default();
        if found.is_none() && self.eat(":") {
            operator = ":";
            operand.push(Piece::Arithmetic(self.arithmetic("}")?));
        } else {
            is_usual &= found.is_some() || self.sees("}");
            while !self.eat("}") {
                self.operand_piece(&mut operand, quoted)?;
            }
        }
        if !is_usual {
            self.refuse("an indirect or unusual `${…}`");
            operator = ":";
        }
        if is_length {
            operator = "length";
        } else if is_element && !operator.ends_with('=') {
            operator = ":";
        }
        Ok(Piece::Variable { name, operator, operand, quoted: quoted_whole })
    }

    fn operand_piece(&mut self, operand: &mut Word, quoted: bool) -> Lexed<()> {
        const UNSUPPORTED: Fault = Fault::Unsupported("quoting in `${…}` that shells read differently");
        let opens_in_zsh = self.dialect == Dialect::Zsh && matches!(self.peek(), Some(b'{' | b'('));
        if opens_in_zsh || self.sees("<(") || self.sees(">(") || (quoted && self.sees("$'")) {
            return Err(UNSUPPORTED);
        }
        let start = self.at;
        let is_single = self.sees("'");
        self.unquoted_piece(operand)?;
        // Inside double quotes, whether these quote anything depends on the operator and the shell.
        let text = &self.text[start..self.at];
        let is_unclear = if is_single { text.contains(['$', '`', '"', '}', '\\']) } else { text.contains("\\\"") };
        if quoted && is_unclear && text.len() > 2 { Err(UNSUPPORTED) } else { Ok(()) }
    }

    pub(super) fn arithmetic(&mut self, closer: &'static str) -> Lexed<Word> {
        self.nested(|lexer| {
            let (mut word, mut brackets) = (Word::new(), 0_usize);
            while brackets > 0 || !lexer.eat(closer) {
                match lexer.peek().ok_or(Fault::Incomplete)? {
                    b'$' | b'`' => {
                        lexer.quoted_piece(&mut word, false)?;
                        continue;
                    }
                    b'"' => {
                        lexer.at += 1;
                        word.extend(lexer.quoted_text(Some(b'"'))?);
                        lexer.spend()?;
                        continue;
                    }
                    b'\'' | b'\\' | b'{' | b'}' => return Err(Fault::Syntax),
                    b'(' | b'[' => brackets += 1,
                    b')' | b']' => brackets = brackets.checked_sub(1).ok_or(Fault::Syntax)?,
                    _ => {}
                }
                if brackets > super::MAX_DEPTH {
                    return Err(Fault::TooDeep);
                }
                add(&mut word, lexer.take_run()?, true);
            }
            Ok(word)
        })
    }

    /// Reads what follows `$'`.
    fn ansi_quoted(&mut self) -> Lexed<String> {
        const UNSUPPORTED: Fault = Fault::Unsupported("an unusual escape in `$'…'`");
        let mut text = String::new();
        loop {
            match self.take_char()? {
                "'" => return Ok(text),
                "\\" => {}
                other => {
                    text += other;
                    continue;
                }
            }
            let escaped = self.take_char()?;
            let (radix, most) = match escaped {
                "x" => (16, 2),
                "u" => (16, 4),
                "U" => (16, 8),
                "0" | "1" | "2" | "3" | "4" | "5" | "6" | "7" => {
                    self.at -= 1;
                    (8, 3)
                }
                "c" | "C" | "M" => return Err(UNSUPPORTED),
                _ => {
                    if escaped == "'" {
                        self.refuse_in_sh("`$'…'` in a plain sh");
                    }
                    match "abeEfnrtv\\'\"?".find(escaped) {
                        Some(index) => text.push(b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[index].into()),
                        None if self.dialect == Dialect::Zsh => text += escaped,
                        None => text.extend(["\\", escaped]),
                    }
                    continue;
                }
            };
            let rest = &self.text[self.at..];
            let digits = &rest[..rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count()];
            self.at += digits.len();
            match u32::from_str_radix(digits, radix).ok().ok_or(UNSUPPORTED)? {
                // A NUL ends the string, which is how `read -d $'\0'` is written.
                0 if self.text[self.at..].starts_with('\'') => {}
                0 => return Err(UNSUPPORTED),
                256.. if radix == 8 => return Err(UNSUPPORTED),
                code => text.push(char::from_u32(code).ok_or(UNSUPPORTED)?),
            }
        }
    }
}
