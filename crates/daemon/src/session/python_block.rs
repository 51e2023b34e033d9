//! Enters several lines at a Python prompt so that they run as they would in a file.
//!
//! Typed as they are, a blank line would end a function early, and the last block would wait for one more Enter.

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";
/// A line that starts with one of these words belongs to the statement above it.
const CONTINUING_WORDS: [&str; 4] = ["else", "elif", "except", "finally"];
/// The prompt waits for a blank line after a statement that starts with one of these words, even if it has one line.
const COMPOUND_WORDS: [&str; 8] = ["if", "for", "while", "try", "with", "def", "class", "async"];

/// Whether `code` is more than a simple statement, or the first line of a block that is typed line by line.
pub fn is_block(code: &str) -> bool {
    let code = code.trim();
    code.contains('\n') || COMPOUND_WORDS.contains(&first_word(code)) && !code.ends_with(':')
}

/// Whether a screen ends with the empty prompt of Python or IPython.
pub fn ends_with_prompt(screen: &str) -> bool {
    let line = screen.trim_end().lines().last().unwrap_or_default();
    line.ends_with(">>>") || line.starts_with("In [") && line.ends_with("]:")
}

/// What to type for `code`, with the Enter that runs it.
pub fn keys_for(code: &str, takes_paste: bool) -> String {
    let code = without_common_indent(code.trim_end());
    // A prompt that takes a paste indents typed lines by itself.
    if takes_paste { format!("{PASTE_START}{code}\n{PASTE_END}\n") } else { line_by_line(&code) }
}

fn without_common_indent(code: &str) -> String {
    let first_line = code.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let indent = &first_line[..first_line.len() - first_line.trim_start().len()];
    let lines: Vec<&str> = code.lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
    lines.join("\n")
}

/// Leaves a blank line after each compound statement at top level, and nowhere else.
fn line_by_line(code: &str) -> String {
    let mut keys = String::new();
    let mut open = OpenSyntax::default();
    let mut is_in_block = false;
    let mut follows_decorator = false;
    for line in code.lines() {
        let starts_statement = open.is_empty();
        open.scan(line);
        if starts_statement {
            let statement = line.trim_start();
            if statement.is_empty() || statement.starts_with('#') {
                continue;
            }
            let first_word = first_word(line);
            if line.starts_with(char::is_whitespace) {
                is_in_block = true;
            } else if !CONTINUING_WORDS.contains(&first_word) {
                if is_in_block && !follows_decorator {
                    keys.push('\n');
                }
                follows_decorator = line.starts_with('@');
                is_in_block = follows_decorator || COMPOUND_WORDS.contains(&first_word);
            }
        }
        keys += line;
        keys.push('\n');
    }
    if is_in_block && open.is_empty() {
        keys.push('\n');
    }
    keys
}

fn first_word(line: &str) -> &str {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// What makes a statement go on in the next line.
#[derive(Default)]
struct OpenSyntax {
    quote: Option<&'static str>,
    brackets: usize,
    ends_with_backslash: bool,
}

impl OpenSyntax {
    fn is_empty(&self) -> bool {
        self.quote.is_none() && self.brackets == 0 && !self.ends_with_backslash
    }

    fn scan(&mut self, line: &str) {
        self.ends_with_backslash = false;
        let mut rest = line.as_bytes();
        while let Some(&byte) = rest.first() {
            let quote_here = |quote: &&str| rest.starts_with(quote.as_bytes());
            let mut length = 1;
            if byte == b'\\' {
                self.ends_with_backslash = rest.len() == 1;
                length = rest.len().min(2);
            } else if self.quote.is_some() {
                length = self.quote.take_if(|quote| quote_here(quote)).map_or(1, str::len);
            } else if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(quote_here) {
                self.quote = Some(quote);
                length = quote.len();
            } else if byte == b'#' {
                break;
            } else if b"([{".contains(&byte) {
                self.brackets += 1;
            } else if b")]}".contains(&byte) {
                self.brackets = self.brackets.saturating_sub(1);
            }
            rest = &rest[length..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_lines_end_blocks_and_nothing_else() {
        for (code, keys) in [
            ("a = 1\n\nb = 2", "a = 1\nb = 2\n"),
            ("for a in b: f(a)", "for a in b: f(a)\n\n"),
            ("def f():\n  a\n\n  b\nf()\n", "def f():\n  a\n  b\n\nf()\n"),
            ("if a:\n  b\n\n# c\nelse:\n  d", "if a:\n  b\nelse:\n  d\n\n"),
            ("@a\n@b\nclass C: pass\nformat(C)", "@a\n@b\nclass C: pass\n\nformat(C)\n"),
            ("def f(\n  a,\n):\n  \"\"\"x\n\ny\"\"\"\nf(1)", "def f(\n  a,\n):\n  \"\"\"x\n\ny\"\"\"\n\nf(1)\n"),
            ("a = '(' # \"\nb = 1 + \\\n  2", "a = '(' # \"\nb = 1 + \\\n  2\n"),
            ("  if a:\n    b\n  c", "if a:\n  b\n\nc\n"),
        ] {
            assert_eq!(keys_for(code, false), keys, "{code:?}");
        }
    }
}
