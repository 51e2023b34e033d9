//! Prints successive replies as one text.
//!
//! The daemon collapses a redrawn line only within one reply. So an unfinished last line is held back, and read
//! again from its start when more of it has come. It is shown once the command goes quiet.

use std::io::{self, IsTerminal, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use shelld_client::{Client, Error};
use shelld_protocol::{Cursor, Format, ReadParams, Reply, State, Stream, limits};

use super::PAGE_BYTES;
use crate::failure::Result;
use crate::{show, term};

pub struct Printer {
    source: ReadParams,
    open: Option<OpenLine>,
    /// What has been printed of the unfinished line.
    shown: String,
    /// The next read of the error stream.
    stderr: Option<ReadParams>,
}

struct OpenLine {
    start: Cursor,
    text: String,
}

impl Printer {
    pub fn new(source: &ReadParams, with_stderr: bool) -> Self {
        let source = ReadParams { max_bytes: Some(limits::OUTPUT_BYTES), ..source.clone() };
        let stderr = with_stderr.then(|| ReadParams { stream: Some(Stream::Stderr), ..source.clone() });
        Self { source, open: None, shown: String::new(), stderr }
    }

    /// There may be something to print even if no output comes.
    pub fn wants_turn(&self) -> bool {
        self.stderr.is_some() || self.open.as_ref().is_some_and(|open| open.text != self.shown)
    }

    pub fn print(&mut self, client: &mut Client, reply: &Reply, waited_for_output: bool) -> Result<()> {
        if let Some(lost) = reply.lost_bytes.filter(|lost| *lost > 0) {
            self.close_line()?;
            show::note(format_args!(
                "{lost} bytes of output are no longer kept; `log_mib` in config.toml sets the bound"
            ));
        }
        match self.source.format.unwrap_or_default() {
            Format::Text if reply.cursor > reply.start => self.print_text(client, reply)?,
            Format::Text if waited_for_output => self.flush()?,
            Format::Text => {}
            format => show::output(&decode(&reply.output, format)?)?,
        }
        self.copy_stderr(client)
    }

    /// Shows the line that is held back.
    pub fn flush(&mut self) -> Result<()> {
        self.open.as_ref().map(|open| open.text.clone()).map_or(Ok(()), |text| self.show(&text))
    }

    fn close_line(&mut self) -> Result<()> {
        self.flush()?;
        (self.open, self.shown) = (None, String::new());
        Ok(())
    }

    fn print_text(&mut self, client: &mut Client, reply: &Reply) -> Result<()> {
        let stretch = |start| ReadParams { cursor: Some(start), end: Some(reply.cursor), ..self.source.clone() };
        let (start, text) = match &self.open {
            None => (reply.start, reply.output.clone()),
            Some(open) => match client.read_resuming(&stretch(open.start))?.value {
                again if again.more || again.start != open.start => (open.start, open.text.clone() + &reply.output),
                again => (open.start, again.output),
            },
        };
        let (lines, rest) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
        let may_grow = !rest.is_empty() && !reply.more && reply.exit_code.is_none() && reply.state != State::Exited;
        let line_start = match may_grow {
            true if lines.is_empty() => Some(start),
            true => {
                let last = client.read_resuming(&ReadParams { last_lines: Some(1), ..stretch(start) })?.value;
                (last.output == rest).then_some(last.start)
            }
            false => None,
        };
        self.open = None;
        match line_start.filter(|start| reply.cursor.0 - start.0 < PAGE_BYTES as u64) {
            Some(start) => {
                self.open = Some(OpenLine { start, text: rest.to_owned() });
                self.show(lines)
            }
            None => self.show(&text).and_then(|()| self.close_line()),
        }
    }

    /// Prints `text`, which begins where the unfinished line does. A line that changed after it was shown comes anew.
    fn show(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        match text.strip_prefix(&self.shown) {
            Some(added) => show::output(added.as_bytes())?,
            None => show::output(format!("\n{text}").as_bytes())?,
        }
        text[text.rfind('\n').map_or(0, |end| end + 1)..].clone_into(&mut self.shown);
        Ok(())
    }

    fn copy_stderr(&mut self, client: &mut Client) -> Result<()> {
        let Some(read) = &mut self.stderr else { return Ok(()) };
        loop {
            let reply = client.read_resuming(read)?.value;
            read.cursor = Some(reply.cursor);
            let bytes = decode(&reply.output, read.format.unwrap_or_default())?;
            let bytes = if io::stderr().is_terminal() { term::clean(&bytes).into_bytes() } else { bytes };
            let _ = io::stderr().write_all(&bytes);
            if !reply.more {
                return Ok(());
            }
        }
    }
}

fn decode(output: &str, format: Format) -> Result<Vec<u8>> {
    match format {
        Format::Base64 => Ok(BASE64_STANDARD.decode(output).map_err(|error| Error::Decode(error.to_string()))?),
        Format::Text | Format::Ansi => Ok(output.into()),
    }
}
