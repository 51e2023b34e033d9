//! Connects this terminal to a session's: output is drawn here, and keys and the size go there.

mod attach;
mod complete;
mod editor;
mod fit;
mod keys;
mod link;
mod prompt;

use std::time::Instant;

pub use attach::attach;
pub use fit::Fit;
use link::Link;
use shelld_client::Client;
use shelld_protocol::{Reply, Role, State};

use crate::context::{Context, Target};
use crate::failure::Result;
use crate::follow::Stop;
use crate::term::{self, Input};

/// Ctrl-], which few programs use.
const DETACH_KEY: char = '\x1d';
const CTRL_C: &str = "\x03";

/// The connection has a name of its own, so that typing does not move the default cursor of `shellctl read`.
pub fn connect(context: &Context, read_only: bool) -> Result<Client> {
    let role = if read_only { Role::Agent } else { Role::Person };
    Ok(context.connector.clone().named("shellctl attach").role(role).connect()?)
}

/// Relays one command that has just started, until it ends or the person detaches.
pub fn command(context: &Context, target: &Target, first: Reply, deadline: Option<Instant>) -> Result<(Stop, Reply)> {
    let has_ended = |reply: &Reply| !reply.more && (reply.exit_code.is_some() || reply.state == State::Exited);
    // If the daemon does not take this caller for a person, the output is still shown.
    let (client, takes_keys) = match connect(context, false) {
        Ok(person) => (person, true),
        Err(_) => (connect(context, true)?, false),
    };
    let run = first.run.clone();
    let mut link = Link::open(client, target.clone(), first.cursor)?;
    link::draw(&first)?;
    let (mut last, mut was_ctrl_c) = (first, false);
    link.fetch(run.clone(), true);
    while !has_ended(&last) {
        match link.console.next(deadline) {
            Input::Posted(fetched) => {
                let Some(reply) = link.accept(fetched)? else { continue };
                link::draw(&reply)?;
                last = reply;
                link.fetch(run.clone(), true);
            }
            Input::Keys(keys) => {
                let (keys, is_detaching) = until_detach(&keys);
                // In a full-screen program Ctrl-C is an ordinary key.
                let is_ctrl_c = keys.ends_with(CTRL_C) && !term::is_alternate();
                let is_repeated = was_ctrl_c && keys == CTRL_C || keys.ends_with(&CTRL_C.repeat(2));
                if is_ctrl_c && (is_repeated || !takes_keys) {
                    link.interrupt(run.clone())?;
                } else if takes_keys {
                    link.type_into(run.clone(), keys)?;
                }
                was_ctrl_c = is_ctrl_c;
                if is_detaching {
                    return Ok((Stop::TimedOut, last));
                }
            }
            Input::Resized => drop(link.fit()),
            Input::Closed | Input::TimedOut => return Ok((Stop::TimedOut, last)),
        }
    }
    Ok((Stop::Ended, last))
}

/// The keys before the detach key, and whether it was pressed.
fn until_detach(keys: &str) -> (&str, bool) {
    keys.split_once(DETACH_KEY).map_or((keys, false), |(before, _)| (before, true))
}
