//! The screens that the model has seen, so that it need not be sent a whole one for each key.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use shelld_protocol::{Reply, RunId, SessionId};

const MAX_REMEMBERED_SCREENS: usize = 16;
/// The changed rows stand in for a screen that is this many times as long.
const MIN_SAVING_FACTOR: usize = 3;
/// A smaller screen costs less than the words that would explain its changes.
const MIN_SCREEN_BYTES: usize = 200;

#[derive(Default)]
pub struct SeenScreens {
    screens: Mutex<VecDeque<SeenScreen>>,
}

struct SeenScreen {
    session: SessionId,
    run: Option<RunId>,
    text: String,
}

impl SeenScreens {
    /// Remembers the reply's screen. Gives the rows that differ from the one before, if that is much shorter.
    pub fn update(&self, reply: &Reply) -> Option<String> {
        let mut screens = self.screens.lock().unwrap_or_else(PoisonError::into_inner);
        let index = screens.iter().position(|seen| seen.session == reply.session);
        let before = index.and_then(|index| screens.remove(index));
        let text = reply.screen.as_deref()?;
        screens.truncate(MAX_REMEMBERED_SCREENS - 1);
        screens.push_front(SeenScreen { session: reply.session.clone(), run: reply.run.clone(), text: text.into() });

        let changes = changed_rows(&before.filter(|seen| seen.run == reply.run)?.text, text);
        let is_much_shorter = text.len() >= MIN_SCREEN_BYTES && changes.len() * MIN_SAVING_FACTOR <= text.len();
        is_much_shorter.then_some(changes)
    }
}

fn changed_rows(before: &str, after: &str) -> String {
    let mut old_rows = before.lines();
    let mut new_rows = after.lines();
    let mut changes = String::new();
    for number in 1.. {
        let (old, new) = (old_rows.next(), new_rows.next());
        if old.is_none() && new.is_none() {
            break;
        }
        let new = new.unwrap_or_default();
        if old.unwrap_or_default() != new {
            changes += &format!("row {number}: {new}\n");
        }
    }
    changes
}
