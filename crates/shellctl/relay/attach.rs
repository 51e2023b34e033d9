//! A whole session on this terminal: its present screen, then its output live, and a prompt while its shell is idle.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use shelld_client::Client;
use shelld_protocol::{Cursor, HistoryParams, Reply, RunId, SessionRow, State, escape, shorten};

use super::editor::{Editor, Request};
use super::link::{self, Link};
use super::prompt::Prompt;
use super::{Fit, complete, until_detach};
use crate::context::Target;
use crate::failure::Result;
use crate::show::{self, Style};
use crate::term::{self, Input};

/// How long the line that names the detach key covers part of the screen.
const HINT_TIME: Duration = Duration::from_secs(4);
/// After such a pause in typing, a key takes the size back from any other viewer.
const TYPING_PAUSE: Duration = Duration::from_millis(500);
/// The workspace's latest commands, among which the session's own become the prompt's history.
const HISTORY_ROWS: usize = 200;

/// What the shell is doing, as far as the output drawn so far tells.
enum Phase {
    /// A read is under way that will tell. Keys wait for it.
    Unsure,
    Idle,
    Busy {
        run: Option<RunId>,
        wants_secret: bool,
    },
}

struct View {
    link: Link,
    read_only: bool,
    phase: Phase,
    editor: Editor,
    prompt: Prompt,
    cwd: PathBuf,
    last_key: Option<Instant>,
    /// The line that names the detach key, its row, and when it goes.
    hint: Option<(String, u16, Instant)>,
}

/// Gives the last reply if the session ended, and none if the person detached.
pub fn attach(client: Client, target: Target, row: &SessionRow, read_only: bool) -> Result<Option<Reply>> {
    let history = HistoryParams { workspace: row.workspace.clone(), limit: Some(HISTORY_ROWS), before: None };
    let runs = client.call(&history)?.runs.into_iter().rev();
    let own = runs.filter(|run| run.session.as_ref() == Some(&row.session) && run.started_at.is_some());
    let editor = Editor::new(own.map(|run| run.command));
    let name = escape(row.name.as_ref().unwrap_or(&row.session.0));
    let _fit = (!read_only).then(|| Fit::new(&client, &target));
    let link = Link::open(client, target, Cursor(0))?;
    let (prompt, cwd) = (Prompt::new(&name), row.cwd.clone());
    let mut view = View { link, read_only, phase: Phase::Unsure, editor, prompt, cwd, last_key: None, hint: None };
    view.begin(&name)?;
    let outcome = view.follow();
    view.prompt.hide()?;
    // Whatever lies below the cursor would mix with the next prompt of the person's own shell.
    if !term::is_alternate() {
        term::draw(b"\x1b[J")?;
    }
    outcome
}

impl View {
    fn begin(&mut self, name: &str) -> Result<()> {
        let size = term::size();
        // Scrolling keeps what the terminal showed in its scrollback.
        term::draw("\r\n".repeat(size.map_or(0, |size| size.rows.into())).as_bytes())?;
        let screen = self.redraw()?;
        let mut hint = format!(" Ctrl-] detaches from {name}{} ", if self.read_only { " (read-only)" } else { "" });
        if size.is_some_and(|size| size.cols < screen.cols || size.rows < screen.rows) {
            hint += &format!("· it is {}x{}, larger than this terminal ", screen.cols, screen.rows);
        }
        let rows = size.map_or(screen.rows, |size| size.rows);
        let row = if screen.cursor_row + 2 < rows { rows } else { 1 };
        let hint = shorten(&hint, size.map_or(screen.cols, |size| size.cols).saturating_sub(1).into());
        self.hint = Some((hint, row, Instant::now() + HINT_TIME));
        self.draw_hint()
    }

    fn follow(&mut self) -> Result<Option<Reply>> {
        loop {
            match self.link.console.next(self.hint.as_ref().map(|(_, _, until)| *until)) {
                Input::Posted(fetched) => {
                    if let Some(reply) = self.link.accept(fetched)? {
                        self.show(&reply)?;
                        if reply.state == State::Exited && !reply.more && matches!(self.phase, Phase::Unsure) {
                            return Ok(Some(reply));
                        }
                        self.advance(&reply)?;
                    }
                }
                Input::Keys(keys) => {
                    let (keys, is_detaching) = until_detach(&keys);
                    let is_typing = !self.read_only && !keys.is_empty();
                    let has_paused = self.last_key.replace(Instant::now()).is_none_or(|at| at.elapsed() > TYPING_PAUSE);
                    let is_refitted = is_typing && has_paused && self.link.fit();
                    if is_typing {
                        self.take_keys(keys)?;
                    }
                    if is_detaching || self.read_only && keys.contains(['q', '\x03']) {
                        return Ok(None);
                    }
                    if self.hint.is_some() || is_refitted {
                        self.redraw()?;
                    }
                }
                Input::Resized => {
                    if !self.read_only {
                        self.link.fit();
                    }
                    self.redraw()?;
                }
                Input::TimedOut => drop(self.redraw()?),
                Input::Closed => return Ok(None),
            }
            if matches!(self.phase, Phase::Idle) && !self.read_only && !self.edit()? {
                return Ok(None);
            }
        }
    }

    fn redraw(&mut self) -> Result<shelld_protocol::Screen> {
        let screen = self.link.screen()?;
        self.prompt.forget()?;
        let switch = if screen.alternate { "\x1b[?1049h" } else { "\x1b[?1049l" };
        term::draw(format!("{switch}\x1b[m\x1b[H\x1b[J{}", screen.text).as_bytes())?;
        term::set_line_open(screen.cursor_col > 0);
        (self.phase, self.hint) = (Phase::Unsure, None);
        Ok(screen)
    }

    fn draw_hint(&self) -> Result<()> {
        let Some((hint, row, _)) = &self.hint else { return Ok(()) };
        let is_line_open = term::take_open_line();
        term::draw(format!("\x1b7\x1b[{row}H\x1b[0;7m{hint}\x1b[m\x1b8").as_bytes())?;
        term::set_line_open(is_line_open);
        Ok(())
    }

    fn show(&mut self, reply: &Reply) -> Result<()> {
        if !reply.output.is_empty() || reply.state != State::Idle {
            let output = self.prompt.give_way(&reply.output)?;
            link::draw(&Reply { output: output.into(), ..reply.clone() })?;
        }
        if let Some(cwd) = &reply.cwd {
            self.prompt.set_folder(&escape(&show::path(cwd)));
            self.cwd.clone_from(cwd);
        }
        Ok(())
    }

    /// Starts the next read. While a command runs the read names it, or its end could pass unnoticed.
    fn advance(&mut self, reply: &Reply) -> Result<()> {
        let was_busy = matches!(self.phase, Phase::Busy { .. });
        self.phase = match reply.state {
            _ if was_busy && reply.more && reply.exit_code.is_none() => {
                std::mem::replace(&mut self.phase, Phase::Unsure)
            }
            _ if reply.more || was_busy && reply.exit_code.is_some() => Phase::Unsure,
            State::Exited => Phase::Unsure,
            State::Idle => Phase::Idle,
            state => Phase::Busy { run: reply.run.clone(), wants_secret: state == State::WaitingForSecret },
        };
        match &self.phase {
            Phase::Busy { run, .. } => self.link.fetch(run.clone(), true),
            phase => self.link.fetch(None, matches!(phase, Phase::Idle)),
        }
        // Keys that waited belong to the command, even while its output is still being caught up with.
        if !matches!(reply.state, State::Idle | State::Exited) && reply.exit_code.is_none() {
            let keys = self.editor.take_unread();
            self.pass(reply.run.clone(), reply.state == State::WaitingForSecret, &keys)?;
        }
        Ok(())
    }

    fn take_keys(&mut self, keys: &str) -> Result<()> {
        match &self.phase {
            Phase::Busy { run, wants_secret } => self.pass(run.clone(), *wants_secret, keys)?,
            Phase::Idle | Phase::Unsure => self.editor.push(keys),
        }
        Ok(())
    }

    /// Keys that come too late for a command are typed ahead, as in any shell. A late password is dropped.
    fn pass(&mut self, run: Option<RunId>, wants_secret: bool, keys: &str) -> Result<()> {
        if !self.link.type_into(run, keys)? && !wants_secret {
            self.editor.push(keys);
        }
        Ok(())
    }

    /// Lets the editor take the keys that wait. Gives false if the person leaves.
    fn edit(&mut self) -> Result<bool> {
        while let Some(request) = self.editor.next_request() {
            match request {
                Request::Leave => return Ok(false),
                Request::Redraw => return self.redraw().map(|_| true),
                Request::Complete(before) => {
                    let completion = complete::path(&before, &self.cwd);
                    self.editor.insert_text(&completion.addition);
                    if completion.addition.is_empty() && !completion.choices.is_empty() {
                        self.prompt.say(Style::PLAIN, &escape(&completion.choices))?;
                    }
                }
                Request::Enter(line) => match self.link.enter(&line) {
                    Ok(false) => self.editor.continue_line(),
                    Ok(true) => {
                        // The session's log has the command line, so the local copy goes.
                        self.editor.finish_line();
                        self.phase = Phase::Unsure;
                        self.link.fetch(None, false);
                        return self.prompt.hide().map(|()| true);
                    }
                    Err(error) => self.prompt.say(Style::BAD, &escape(&error.to_string()))?,
                },
            }
        }
        self.prompt.show(self.editor.line(), self.editor.cursor())?;
        self.draw_hint().map(|()| true)
    }
}
