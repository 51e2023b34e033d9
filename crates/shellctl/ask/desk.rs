//! Shows requests to the person at this terminal, and takes one key for each.
//!
//! The desk holds a person's connection with a subscription, so it learns when somebody else answers first.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use shelld_client::{Client, Error};
use shelld_protocol::{
    ApprovalId, ApprovalListParams, ApprovalRow, ApprovalStatus, Change, Decision, ErrorKind, Event, ResolveParams,
    Scope, SubscribeParams, escape, limits,
};

use super::describe;
use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Style};
use crate::term::{Console, Input};
use crate::verbs::trust;

/// Keys are ignored this long after a request went by itself, so that one meant for it cannot answer the next.
const DEAF_TIME: Duration = Duration::from_millis(600);
const CHOICES: &str = "\
Allow? [y] once  [s] session  [w] workspace  [a] always  [t] trust workspace
       [n] deny  [r] deny with a reason";
const CTRL_C: char = '\x03';
const CTRL_D: char = '\x04';

type Inputs = Console<std::result::Result<Event, Error>>;

pub enum Outcome {
    /// Allowed or denied, here or elsewhere.
    Answered,
    /// It expired or was withdrawn.
    Lapsed,
    /// The person gave no answer, and wants to leave.
    Left,
}

/// What happened while a request was on show.
enum Turn {
    Keys(String),
    Over(Outcome),
}

pub struct Desk<'a> {
    context: &'a Context,
    person: Client,
    workspace: Option<PathBuf>,
    deaf_until: Instant,
}

impl<'a> Desk<'a> {
    pub fn open(context: &'a Context, workspace: Option<PathBuf>) -> Result<Self> {
        let person = context.person()?;
        person.call(&SubscribeParams { workspace: workspace.clone() })?;
        Ok(Self { context, person, workspace, deaf_until: Instant::now() })
    }

    /// Asks about the caller's own request. Leaving it unanswered denies it.
    pub fn ask_about(&mut self, approval: &ApprovalId) -> Result<Outcome> {
        let inputs = self.listen()?;
        let Some(row) = self.open_requests()?.into_iter().find(|row| row.approval == *approval) else {
            return Ok(Outcome::Answered);
        };
        match self.ask(&inputs, &row)? {
            Outcome::Left => self.resolve(&row, Decision::Deny, None, Some("cancelled at the prompt".into())),
            outcome => Ok(outcome),
        }
    }

    /// Asks about each request in turn, until the person leaves.
    pub fn watch(&mut self) -> Result<()> {
        let inputs = self.listen()?;
        loop {
            if let Some(row) = self.open_requests()?.first() {
                if matches!(self.ask(&inputs, row)?, Outcome::Left) {
                    return Ok(());
                }
                say("\n");
                continue;
            }
            say(&Style::DIM.paint("Waiting for requests; q quits."));
            let is_leaving = loop {
                match inputs.next(None) {
                    Input::Keys(keys) if keys.contains(['q', CTRL_C, CTRL_D]) => break true,
                    Input::Closed => break true,
                    Input::Posted(event) => match event? {
                        Event::Approval(Change { gone: false, .. }) | Event::Lagged => break false,
                        _ => {}
                    },
                    _ => {}
                }
            };
            say(if is_leaving { "\n" } else { "\r\x1b[K\x07" });
            if is_leaving {
                return Ok(());
            }
        }
    }

    fn listen(&self) -> Result<Inputs> {
        let (inputs, person) = (Console::open_for_questions()?, self.person.clone());
        inputs.post(std::iter::repeat_with(move || person.next_event().map(|event| event.value)));
        Ok(inputs)
    }

    fn open_requests(&self) -> Result<Vec<ApprovalRow>> {
        Ok(self.person.call(&ApprovalListParams { workspace: self.workspace.clone() })?.approvals)
    }

    fn ask(&mut self, inputs: &Inputs, row: &ApprovalRow) -> Result<Outcome> {
        present(row, false);
        loop {
            let keys = match self.next_turn(inputs, row)? {
                Turn::Keys(keys) => keys,
                Turn::Over(outcome) => return Ok(outcome),
            };
            // Several characters at once are a paste or a function key, not an answer.
            let Ok(key) = keys.trim_end_matches(['\r', '\n']).parse::<char>() else { continue };
            let scope = match key.to_ascii_lowercase() {
                'y' | 'o' => Scope::Once,
                's' => Scope::Session,
                'w' => Scope::Workspace,
                'a' => Scope::Always,
                't' if self.trust(row) => Scope::Once,
                'n' | 'd' => return self.resolve(row, Decision::Deny, None, None),
                'r' => return self.deny_with_reason(inputs, row),
                'q' | CTRL_C | CTRL_D => return Ok(leave()),
                'v' => {
                    say("\n");
                    present(row, true);
                    continue;
                }
                _ => continue,
            };
            return self.resolve(row, Decision::Allow, Some(scope), None);
        }
    }

    fn next_turn(&mut self, inputs: &Inputs, row: &ApprovalRow) -> Result<Turn> {
        let status = loop {
            match inputs.next(None) {
                Input::Keys(keys) if Instant::now() >= self.deaf_until => return Ok(Turn::Keys(keys)),
                Input::Closed => return Ok(Turn::Over(Outcome::Left)),
                Input::Posted(event) => match event? {
                    Event::Approval(now) if now.row.approval == row.approval && now.gone => break now.row.status,
                    Event::Lagged if self.open_requests()?.iter().all(|open| open.approval != row.approval) => {
                        break ApprovalStatus::Unknown;
                    }
                    _ => {}
                },
                _ => {}
            }
        };
        self.deaf_until = Instant::now() + DEAF_TIME;
        let (words, outcome) = match status {
            ApprovalStatus::Allowed => ("allowed by somebody else", Outcome::Answered),
            ApprovalStatus::Denied => ("denied by somebody else", Outcome::Answered),
            ApprovalStatus::Expired => ("expired", Outcome::Lapsed),
            ApprovalStatus::Withdrawn => ("withdrawn", Outcome::Lapsed),
            _ => ("no longer open", Outcome::Answered),
        };
        say(&format!("{words}\n"));
        Ok(Turn::Over(outcome))
    }

    fn deny_with_reason(&mut self, inputs: &Inputs, row: &ApprovalRow) -> Result<Outcome> {
        let mut reason = String::new();
        say("reason: ");
        loop {
            let keys = match self.next_turn(inputs, row)? {
                Turn::Keys(keys) => keys,
                Turn::Over(outcome) => return Ok(outcome),
            };
            for key in keys.chars().take_while(|key| *key != '\x1b') {
                match key {
                    '\r' | '\n' => {
                        say("\n");
                        return self.resolve(row, Decision::Deny, None, (!reason.is_empty()).then_some(reason));
                    }
                    CTRL_C => return Ok(leave()),
                    '\x7f' | '\x08' => {
                        let width = reason.pop().and_then(unicode_width::UnicodeWidthChar::width).unwrap_or(0);
                        say(&"\x08 \x08".repeat(width));
                    }
                    _ if key.is_control() || reason.len() + key.len_utf8() > limits::NOTE_BYTES => {}
                    _ => {
                        reason.push(key);
                        say(&key.to_string());
                    }
                }
            }
        }
    }

    /// A failure leaves the question open.
    fn trust(&self, row: &ApprovalRow) -> bool {
        let outcome = trust::set_profile(self.context, &self.person, &row.workspace, trust::DEFAULT_PROFILE);
        say(&match &outcome {
            Ok(workspace) => format!("trusted {}; ", escape(&show::path(workspace))),
            Err(failure) => format!("\n{}\n> ", Style::BAD.paint(&escape(&failure.to_string()))),
        });
        outcome.is_ok()
    }

    fn resolve(
        &self,
        row: &ApprovalRow,
        decision: Decision,
        scope: Option<Scope>,
        reason: Option<String>,
    ) -> Result<Outcome> {
        match self.person.call(&ResolveParams { approval: row.approval.clone(), decision, scope, reason }) {
            Ok(_) => say(&format!("{}\n", Style::of(decision).paint(describe::answer(decision, scope)))),
            Err(error) if error.kind() == Some(ErrorKind::NotFound) => say("too late: it is no longer open\n"),
            Err(error) => return Err(error.into()),
        }
        Ok(Outcome::Answered)
    }
}

impl Drop for Desk<'_> {
    /// The thread that waits for events would otherwise keep the subscription, and the daemon would think that a
    /// person still watches.
    fn drop(&mut self) {
        self.person.close();
    }
}

fn present(row: &ApprovalRow, in_full: bool) {
    let description = describe::request(row, in_full);
    let view = if description.is_cut { "  [v] view all" } else { "" };
    say(&format!("{}\n{CHOICES}{view}\n> ", description.lines.join("\n")));
}

fn leave() -> Outcome {
    say("\n");
    Outcome::Left
}

/// Writes to stderr while the terminal is in raw mode.
fn say(text: &str) {
    let _ = io::stderr().write_all(text.replace('\n', "\r\n").as_bytes());
}
