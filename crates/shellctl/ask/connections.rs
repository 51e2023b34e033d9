//! Looks after the connections that wait for a person while a command is followed.
//!
//! A person at this terminal is asked about each request once. Anybody else is told once how a person answers.

use std::io::{self, Write};
use std::time::Duration;

use shelld_protocol::{ApprovalId, ReadParams, Reply};

use super::prompt::{ApprovalPrompt, OnQuit, Outcome};
use crate::context::Context;
use crate::failure::Result;
use crate::{blocked, flags, show, term};

/// While a request is open, a read cannot return early for another, so reads are this short.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct WaitingConnections<'a> {
    context: &'a Context,
    /// Whether to ask a person who is here, and not leave the answer to somebody elsewhere.
    pub may_ask: bool,
    /// Whether the person is in the middle of typing something else, which must not answer a question.
    pub is_typing: bool,
    /// What to do if a command needs what the walls have blocked.
    pub how_to_leave: &'static str,
    on_quit: OnQuit,
    is_confined: bool,
    /// The requests that were open in the latest reply.
    open: Vec<ApprovalId>,
    /// Those of them that have not been asked about or told of.
    new: Vec<ApprovalId>,
    /// Whether a request is still open although it has been asked about or told of.
    is_left_open: bool,
}

impl<'a> WaitingConnections<'a> {
    /// For a command that somebody else may have started. Quitting a question leaves its request open.
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            may_ask: true,
            is_typing: false,
            how_to_leave: "repeat the command with `shellctl run --outside`, which asks a person",
            on_quit: OnQuit::LeaveOpen,
            is_confined: false,
            open: Vec::new(),
            new: Vec::new(),
            is_left_open: false,
        }
    }

    /// For a command that this program has started. Quitting a question denies its request.
    pub fn of_own_command(context: &'a Context, flags: &flags::Approval) -> Self {
        Self { may_ask: flags.approval_wait.is_none(), on_quit: OnQuit::Deny, ..Self::new(context) }
    }

    /// Takes in a reply, and says whether it has a request for [`ask_or_tell`](Self::ask_or_tell).
    pub fn update(&mut self, reply: &Reply) -> bool {
        let open = blocked::awaited_requests(reply);
        self.new = open.iter().filter(|approval| !self.open.contains(approval)).cloned().collect();
        self.is_left_open = open.len() > self.new.len();
        self.open = open;
        self.is_confined = reply.confined;
        !self.new.is_empty()
    }

    /// Deals with the new requests of the reply that was last taken in.
    pub fn ask_or_tell(&mut self, reply: &Reply) -> Result<()> {
        let mut unanswered = Vec::new();
        for approval in std::mem::take(&mut self.new) {
            if !self.ask(&approval)? {
                unanswered.push(approval);
            }
        }
        if !unanswered.is_empty() {
            self.is_left_open = true;
            show::note(format_args!(
                "connecting to {} waits for a person, who can run `{}` in their own terminal; \
                 --all-hosts also allows the further hosts of this command",
                blocked::waiting_hosts(reply, &unanswered),
                blocked::approve_command(&unanswered),
            ));
        }
        Ok(())
    }

    /// Makes a read return when there is another request. Only a daemon with walls knows the param for that.
    pub fn prepare_read(&self, params: &mut ReadParams) {
        params.return_if_blocked = (self.is_confined && !self.is_left_open).then_some(true);
        if self.is_left_open {
            params.wait_ms = params.wait_ms.map(|wait| wait.min(flags::millis(POLL_INTERVAL)));
        }
    }

    /// Says what the walls have stopped and what to do next. A new request is only told of, since the wait is over.
    pub fn report(mut self, reply: &Reply) -> Result<()> {
        self.may_ask = false;
        if self.update(reply) {
            self.ask_or_tell(reply)?;
        }
        if let Some(acts) = blocked::stopped_file_access(reply) {
            show::note(format_args!("the walls blocked {acts}; if that is needed, {}", self.how_to_leave));
        }
        if let Some(advice) = blocked::advice_on_env_file(reply) {
            show::note(advice);
        }
        if let Some(acts) = blocked::stopped_connections(reply) {
            show::note(format_args!(
                "the walls blocked {acts}; only a person can allow a host, when asked or with a `host` rule"
            ));
        }
        Ok(())
    }

    /// Asks the person here, if there is one, and says whether the request is closed now.
    fn ask(&self, approval: &ApprovalId) -> Result<bool> {
        if !self.may_ask || !self.context.can_ask_person() {
            return Ok(false);
        }
        // The daemon may know that this is inside a session although the environment does not say so.
        let Ok(mut prompt) = ApprovalPrompt::connect(self.context, None) else { return Ok(false) };
        if term::take_line_unfinished() {
            let _ = io::stderr().write_all(b"\n");
        }
        if self.is_typing {
            prompt.ignore_keys_until_pause();
        }
        Ok(!matches!(prompt.ask_about(approval, self.on_quit)?, Outcome::Quit))
    }
}
