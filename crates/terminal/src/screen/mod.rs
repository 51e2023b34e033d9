//! Builds the screen from as little of the log as gives the right picture.
//!
//! `repaint_points` finds points before which nothing shows any more. The model is built from the newest one when it is
//! wanted, passing over finished visits to the alternate screen, and is dropped again while that stays cheap. Where
//! no such point comes, as under a program that only updates parts of its screen, the model is kept and fed in
//! batches, before the log can be trimmed.

mod cell_updates;
mod full_frames;
mod model;
mod panics;
mod repaint_points;

use std::io;

use model::Model;
pub(crate) use repaint_points::{RepaintPoint, RepaintPoints};

use crate::Log;
use crate::reader::{Token, token_boundary_near};
use crate::settings::Settings;

/// How far behind the log the model, or the point to build it from, may fall.
const MAX_BACKLOG_BYTES: u64 = 384 << 10;
/// How many stretches to pass over are remembered. Further ones are replayed.
const MAX_SKIPS: usize = 8;

/// A screen at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// A line for each row, without trailing spaces or empty rows at the end.
    pub text: String,
    /// Redraws the screen, the cursor and the modes on a real terminal.
    pub ansi: String,
    pub cursor_row: u16,
    pub cursor_col: u16,
    pub alternate: bool,
    /// The offset to follow from.
    pub cursor: u64,
}

/// Output on the alternate screen that does not show any more, which a model passes over.
struct Skip {
    from: u64,
    to: RepaintPoint,
}

pub(crate) struct Screen {
    /// Where to build a model from.
    origin: RepaintPoint,
    skips: Vec<Skip>,
    model: Option<Box<Model>>,
    /// Where the present visit to the alternate screen began.
    alternate_since: Option<u64>,
}

impl Screen {
    pub fn new(origin: RepaintPoint) -> Self {
        let alternate_since = origin.settings.alternate.then_some(origin.offset);
        Self { alternate_since, origin, skips: Vec::new(), model: None }
    }

    pub fn origin(&self) -> &RepaintPoint {
        &self.origin
    }

    pub fn holds_model(&self) -> bool {
        self.model.is_some()
    }

    /// Records that nothing that was drawn on the present screen before `point` shows any more.
    pub fn restart_at(&mut self, point: RepaintPoint) {
        let Some(from) = self.alternate_since else {
            // A model that is already past the point is kept, since it has less to catch up on than a new one.
            self.model.take_if(|model| model.offset() < point.offset);
            self.skips.clear();
            self.origin = point;
            return;
        };
        // A later point of the same visit replaces an earlier one.
        self.skips.pop_if(|skip| skip.from == from);
        if self.skips.len() < MAX_SKIPS {
            self.skips.push(Skip { from, to: point });
        }
    }

    pub fn enter_alternate(&mut self, offset: u64) {
        self.alternate_since = Some(offset);
    }

    /// `token` has left the alternate screen, and `settings` hold after it.
    pub fn leave_alternate(&mut self, token: &Token, settings: &Settings) {
        let mut point = RepaintPoint::new(token.start, settings);
        point.settings.alternate = true;
        self.restart_at(point);
        self.alternate_since = None;
    }

    /// The model at `position`, where `settings` hold.
    pub fn model(&mut self, log: &Log, position: u64, settings: &Settings) -> io::Result<&mut Model> {
        let model = self.model.get_or_insert_with(|| Box::new(Model::new(&self.origin)));
        let mut missed_output = false;
        for skip in &self.skips {
            if model.offset() < skip.to.offset {
                missed_output |= is_output_gone(model, log, skip.from);
                feed_model(model, log, skip.from)?;
                model.jump_to(&skip.to);
            }
        }
        missed_output |= is_output_gone(model, log, position);
        feed_model(model, log, position)?;
        if missed_output {
            model.replace_settings(settings);
        }
        Ok(model)
    }

    /// Drops the model if it is cheap to build again, and otherwise keeps it near `position`.
    pub fn drop_or_advance_model(&mut self, log: &Log, position: u64, settings: &Settings) -> io::Result<()> {
        let is_cheap_to_build = position - self.origin.offset <= MAX_BACKLOG_BYTES && self.origin.offset >= log.first;
        if is_cheap_to_build {
            // A full-screen program's screen is wanted after every key, so its model stays.
            if !settings.alternate {
                self.model = None;
            }
        } else if self.model.as_ref().is_none_or(|model| position - model.offset() > MAX_BACKLOG_BYTES) {
            self.model(log, position, settings)?;
            self.skips.clear();
        }
        Ok(())
    }
}

/// Whether some of the output that the model needs to reach `end` has been trimmed from the log.
fn is_output_gone(model: &Model, log: &Log, end: u64) -> bool {
    model.offset() < log.first.min(end)
}

/// Feeds the model what the log still has, up to `end`.
fn feed_model(model: &mut Model, log: &Log, end: u64) -> io::Result<()> {
    let start = if model.offset() < log.first && log.first < end {
        token_boundary_near(log, &(log.first..end))?
    } else {
        model.offset().max(log.first)
    };
    model.feed(log, start..end)
}
