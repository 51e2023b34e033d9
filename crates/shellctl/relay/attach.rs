//! Relays a whole session: its current screen, then its output as it comes, and a prompt while its shell is idle.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use shelld_client::Client;
use shelld_protocol::{Cursor, EndReason, HistoryParams, Reply, RunId, Screen, SessionRow, State, escape};

use super::connection::{FinishedRead, KeyDelivery, LineStatus, SessionConnection};
use super::editor::{Editor, EditorAction};
use super::hint::DetachHint;
use super::password::PasswordEntry;
use super::prompt::Prompt;
use super::{Access, SizeOverride, Typed, complete, draw_output, draw_screen};
use crate::ask::WaitingConnections;
use crate::context::{Context, Target};
use crate::failure::Result;
use crate::follow::LONG_WAIT;
use crate::show::{self, Style};
use crate::term::ansi::ERASE_TO_SCREEN_END;
use crate::term::key::CTRL_C;
use crate::term::{self, Input};

/// After such a pause, a key gives the session this terminal's size again, in case another viewer has changed it.
const TYPING_PAUSE: Duration = Duration::from_millis(500);
/// How many of the workspace's latest commands are fetched. The session's own become the prompt's history.
const HISTORY_ROWS: usize = 200;
/// A viewer who cannot type may also detach with these keys.
const READ_ONLY_DETACH_KEYS: [char; 2] = ['q', CTRL_C];
const PASSWORD_NOTICE: &str = "The command ended while a password was being typed. Keys are ignored until Enter.";

/// Why [`attach`] returned.
pub enum AttachOutcome {
    Detached,
    SessionEnded { reason: Option<EndReason>, exit_code: Option<i32> },
}

/// What the shell is doing, as far as the output drawn so far tells.
#[derive(PartialEq)]
enum ShellState {
    /// A read that is in progress will tell. Keys are queued in the editor until then.
    Unknown,
    Idle,
    Busy(RunningCommand),
}

#[derive(Clone, PartialEq)]
struct RunningCommand {
    run: Option<RunId>,
    waits_for_secret: bool,
}

impl RunningCommand {
    fn from_reply(reply: &Reply) -> Self {
        Self { run: reply.run.clone(), waits_for_secret: reply.state == State::WaitingForSecret }
    }
}

/// Each method that returns `Option<AttachOutcome>` returns `None` to stay attached.
struct Viewer<'a, 'c> {
    connection: SessionConnection<'a, 'c>,
    access: Access,
    shell_state: ShellState,
    editor: Editor,
    prompt: Prompt,
    password: PasswordEntry,
    /// The shell's folder, in which file names are completed.
    cwd: PathBuf,
    last_key_time: Option<Instant>,
    hint: Option<DetachHint>,
}

/// Relays the session in `row` until it ends or the person detaches.
pub fn attach(
    context: &Context,
    client: Client,
    target: Target,
    row: &SessionRow,
    access: Access,
) -> Result<AttachOutcome> {
    let editor = Editor::new(fetch_history(&client, row)?);
    let name = escape(row.name.as_ref().unwrap_or(&row.session.0));
    let _size_override = match access {
        Access::ReadWrite => SizeOverride::new(&client, &target),
        Access::ReadOnly => None,
    };
    let mut connections = WaitingConnections::new(context);
    connections.may_ask = access == Access::ReadWrite;
    let mut viewer = Viewer {
        connection: SessionConnection::open(client, target, Cursor(0), &mut connections)?,
        access,
        shell_state: ShellState::Unknown,
        editor,
        prompt: Prompt::new(&name),
        password: PasswordEntry::default(),
        cwd: row.cwd.clone(),
        last_key_time: None,
        hint: None,
    };
    if access == Access::ReadWrite {
        // Changes of size are heard only from here on, and a new terminal often has one in its first moments.
        viewer.connection.resize_to_terminal();
    }
    viewer.draw_first_screen(&name)?;
    let outcome = viewer.run();
    viewer.prompt.hide()?;
    // Whatever lies below the cursor would mix with the next prompt of the person's own shell.
    if !term::is_on_alternate_screen() {
        term::draw(ERASE_TO_SCREEN_END.as_bytes())?;
    }
    outcome
}

/// Returns the latest commands that were started in the session, oldest first.
fn fetch_history(client: &Client, row: &SessionRow) -> Result<Vec<String>> {
    let params = HistoryParams { workspace: row.workspace.clone(), limit: Some(HISTORY_ROWS), ..Default::default() };
    let newest_first = client.call(&params)?.runs;
    let mut commands = Vec::new();
    for run in newest_first.into_iter().rev() {
        if run.session.as_ref() == Some(&row.session) && run.started_at.is_some() {
            commands.push(run.command);
        }
    }
    Ok(commands)
}

impl Viewer<'_, '_> {
    fn draw_first_screen(&mut self, session_name: &str) -> Result<()> {
        let terminal_size = term::size();
        // Scrolling by a whole screen keeps what the terminal showed in its scrollback.
        let rows = terminal_size.map_or(0, |size| usize::from(size.rows));
        term::draw("\r\n".repeat(rows).as_bytes())?;
        let screen = self.redraw()?;
        self.hint = Some(DetachHint::new(session_name, self.access, &screen, terminal_size));
        self.draw_hint()
    }

    fn run(&mut self) -> Result<AttachOutcome> {
        loop {
            let hint_expiry = self.hint.as_ref().map(|hint| hint.expires_at);
            let input = self.connection.next_input(hint_expiry);
            if let Some(outcome) = self.handle_input(input)? {
                return Ok(outcome);
            }
            let can_edit = self.shell_state == ShellState::Idle && self.access == Access::ReadWrite;
            if can_edit && let Some(outcome) = self.edit_line()? {
                return Ok(outcome);
            }
        }
    }

    fn handle_input(&mut self, input: Input<FinishedRead>) -> Result<Option<AttachOutcome>> {
        match input {
            Input::Background(read) => self.handle_read(read),
            Input::Keys(keys) => self.handle_keys(Typed::new(&keys)),
            Input::Resized => {
                if self.access == Access::ReadWrite {
                    self.connection.resize_to_terminal();
                }
                self.redraw()?;
                Ok(None)
            }
            // The hint has expired, and a redraw removes it.
            Input::TimedOut => {
                self.redraw()?;
                Ok(None)
            }
            Input::Closed => Ok(Some(AttachOutcome::Detached)),
        }
    }

    fn handle_read(&mut self, read: FinishedRead) -> Result<Option<AttachOutcome>> {
        let Some(reply) = self.connection.finish_read(read)? else { return Ok(None) };
        self.draw_reply(&reply)?;
        if self.connection.has_new_request(&reply) {
            let was_full_screen = term::is_on_alternate_screen();
            self.prompt.hide()?;
            // A redraw to remove the hint would wipe a note too.
            self.hint = None;
            self.connection.ask_about_connections(&reply)?;
            if was_full_screen {
                self.redraw()?;
                return Ok(None);
            }
        }
        // In any other state one more read follows, because this one may have covered only one command's output.
        if reply.state == State::Exited && !reply.more && self.shell_state == ShellState::Unknown {
            return Ok(Some(AttachOutcome::SessionEnded { reason: reply.end_reason, exit_code: reply.exit_code }));
        }
        self.update_shell_state(&reply);
        self.start_next_read();
        if self.shell_state == ShellState::Idle && self.password.is_unfinished() {
            self.prompt.print_above(Style::WARN, PASSWORD_NOTICE)?;
        }

        // Queued keys belong to a running command, even while earlier output of it is still being drawn.
        let is_running = !matches!(reply.state, State::Idle | State::Exited) && reply.exit_code.is_none();
        if is_running {
            let keys = self.editor.take_queued_keys();
            self.send_keys(RunningCommand::from_reply(&reply), &keys)?;
        }
        Ok(None)
    }

    fn update_shell_state(&mut self, reply: &Reply) {
        let was_busy = matches!(self.shell_state, ShellState::Busy(_));
        if was_busy && reply.more && reply.exit_code.is_none() {
            // The same command is still running.
            return;
        }
        let has_command_ended = was_busy && reply.exit_code.is_some();
        self.shell_state = if reply.more || has_command_ended || reply.state == State::Exited {
            ShellState::Unknown
        } else if reply.state == State::Idle {
            ShellState::Idle
        } else {
            ShellState::Busy(RunningCommand::from_reply(reply))
        };
    }

    fn start_next_read(&mut self) {
        match &self.shell_state {
            // The read names the command, or else the command's end could pass unnoticed.
            ShellState::Busy(command) => self.connection.start_read(command.run.clone(), LONG_WAIT),
            ShellState::Idle => self.connection.start_read(None, LONG_WAIT),
            ShellState::Unknown => self.connection.start_read(None, Duration::ZERO),
        }
    }

    fn handle_keys(&mut self, typed: Typed) -> Result<Option<AttachOutcome>> {
        let follows_pause = self.last_key_time.is_none_or(|time| time.elapsed() > TYPING_PAUSE);
        self.last_key_time = Some(Instant::now());

        let mut was_resized = false;
        if self.access == Access::ReadWrite && !typed.keys.is_empty() {
            if follows_pause {
                was_resized = self.connection.resize_to_terminal();
            }
            match &self.shell_state {
                ShellState::Busy(command) => self.send_keys(command.clone(), typed.keys)?,
                ShellState::Idle | ShellState::Unknown => self.editor.queue_keys(typed.keys),
            }
        }

        let quits_watching = self.access == Access::ReadOnly && typed.keys.contains(READ_ONLY_DETACH_KEYS);
        if typed.has_detach_key || quits_watching {
            return Ok(Some(AttachOutcome::Detached));
        }
        // Any key removes the hint.
        if self.hint.is_some() || was_resized {
            self.redraw()?;
        }
        Ok(None)
    }

    /// Keys that come too late for the command are typed ahead, as in any shell. A late password is dropped.
    fn send_keys(&mut self, command: RunningCommand, keys: &str) -> Result<()> {
        let is_password = command.waits_for_secret || self.password.is_unfinished();
        let delivery = self.connection.send_keys(command.run, keys)?;
        if is_password {
            self.password.note_keys(keys);
        } else if delivery == KeyDelivery::CommandEnded {
            self.editor.queue_keys(keys);
        }
        Ok(())
    }

    /// Applies the queued keys to the line at the prompt, and draws the result.
    fn edit_line(&mut self) -> Result<Option<AttachOutcome>> {
        if self.password.is_unfinished() {
            let keys = self.editor.take_queued_keys();
            self.editor.queue_keys(self.password.skip_rest(&keys));
        }
        while let Some(action) = self.editor.next_action() {
            match action {
                EditorAction::Detach => return Ok(Some(AttachOutcome::Detached)),
                EditorAction::Redraw => {
                    self.redraw()?;
                    return Ok(None);
                }
                EditorAction::Complete(before_cursor) => self.complete_path(&before_cursor)?,
                EditorAction::Enter(line) => match self.connection.enter_line(&line) {
                    Ok(LineStatus::Accepted) => {
                        self.leave_prompt()?;
                        return Ok(None);
                    }
                    Ok(LineStatus::Incomplete) => self.editor.continue_line(),
                    Err(error) => self.prompt.print_above(Style::BAD, &escape(&error.to_string()))?,
                },
            }
        }
        self.prompt.show(self.editor.line(), self.editor.cursor())?;
        self.draw_hint()?;
        Ok(None)
    }

    fn complete_path(&mut self, before_cursor: &str) -> Result<()> {
        let completion = complete::complete_path(before_cursor, &self.cwd);
        self.editor.insert_text(&completion.addition);
        if completion.addition.is_empty() && !completion.choices.is_empty() {
            self.prompt.print_above(Style::PLAIN, &escape(&completion.choices))?;
        }
        Ok(())
    }

    /// Hides the line that was entered, because the session's output shows it too.
    fn leave_prompt(&mut self) -> Result<()> {
        self.editor.finish_line();
        self.shell_state = ShellState::Unknown;
        self.start_next_read();
        self.prompt.hide()
    }

    fn draw_reply(&mut self, reply: &Reply) -> Result<()> {
        if !reply.output.is_empty() || reply.state != State::Idle {
            let output = self.prompt.hide_for_output(&reply.output)?;
            draw_output(output, reply.lost_bytes)?;
        }
        if let Some(cwd) = &reply.cwd {
            self.set_cwd(cwd);
        }
        Ok(())
    }

    fn set_cwd(&mut self, cwd: &Path) {
        self.prompt.set_folder(&escape(&show::path(cwd)));
        cwd.clone_into(&mut self.cwd);
    }

    /// Replaces all that the terminal shows with the session's current screen, and returns that screen.
    fn redraw(&mut self) -> Result<Screen> {
        let screen = self.connection.restart_from_screen()?;
        self.prompt.hide_for_redraw()?;
        draw_screen(&screen)?;
        self.shell_state = ShellState::Unknown;
        self.hint = None;
        Ok(screen)
    }

    fn draw_hint(&self) -> Result<()> {
        match &self.hint {
            Some(hint) => hint.draw(),
            None => Ok(()),
        }
    }
}
