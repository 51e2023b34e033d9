//! The screen, built from as little of the log as gives the right picture.
//!
//! `landmarks` finds points before which nothing shows any more. The model is built from the newest one when it is
//! wanted, passing over finished visits to the alternate screen, and is dropped again while that stays cheap. Where
//! no such point comes, as under a program that only updates parts of its screen, the model is kept and fed in
//! batches, before the log can be trimmed.

mod guard;
mod landmarks;
mod model;
mod repaints;

use std::io;

pub(crate) use landmarks::{Landmarks, Point};
use model::Model;

use crate::Log;
use crate::reader::{Token, boundary_near};
use crate::settings::Settings;

/// How far behind the log the model, or the point to build it from, may fall.
const BACKLOG_BYTES: u64 = 384 << 10;
/// How many stretches to pass over are remembered. Further ones are replayed.
const SKIPS: usize = 8;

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

/// Output on the alternate screen that no longer shows.
struct Skip {
    from: u64,
    to: Point,
}

pub(crate) struct Screen {
    /// Where to build a model from.
    origin: Point,
    skips: Vec<Skip>,
    model: Option<Box<Model>>,
    /// Where the present visit to the alternate screen began.
    entered: Option<u64>,
}

impl Screen {
    pub fn new(origin: Point) -> Self {
        Self { entered: origin.settings.alternate.then_some(origin.offset), origin, skips: Vec::new(), model: None }
    }

    pub fn origin(&self) -> &Point {
        &self.origin
    }

    pub fn holds_model(&self) -> bool {
        self.model.is_some()
    }

    /// Nothing that was drawn on the present screen before `point` shows any more.
    pub fn restart_at(&mut self, point: Point) {
        let Some(from) = self.entered else {
            // A model that is past the point is still the shortest way, as between two queries.
            self.model.take_if(|model| model.offset() < point.offset);
            self.skips.clear();
            self.origin = point;
            return;
        };
        self.skips.pop_if(|skip| skip.from == from);
        if self.skips.len() < SKIPS {
            self.skips.push(Skip { from, to: point });
        }
    }

    pub fn enter_alternate(&mut self, offset: u64) {
        self.entered = Some(offset);
    }

    /// `token` has left the alternate screen, and `settings` hold after it.
    pub fn leave_alternate(&mut self, token: &Token, settings: &Settings) {
        let mut point = Point::new(token.start, settings);
        point.settings.alternate = true;
        self.restart_at(point);
        self.entered = None;
    }

    /// The model at `position`, where `settings` hold.
    pub fn model(&mut self, log: &Log, position: u64, settings: &Settings) -> io::Result<&mut Model> {
        let mut lost = false;
        let model = self.model.get_or_insert_with(|| Box::new(Model::new(&self.origin)));
        for skip in &self.skips {
            if model.offset() < skip.to.offset {
                lost |= feed(model, log, skip.from)?;
                model.jump(&skip.to);
            }
        }
        if lost | feed(model, log, position)? {
            model.adopt(settings);
        }
        Ok(model)
    }

    /// Drops the model if it is cheap to build again, and otherwise keeps it near `position`.
    pub fn settle(&mut self, log: &Log, position: u64, settings: &Settings) -> io::Result<()> {
        if position - self.origin.offset <= BACKLOG_BYTES && self.origin.offset >= log.first {
            // A full-screen program's screen is wanted after every key.
            self.model.take_if(|_| !settings.alternate);
        } else if self.model.as_ref().is_none_or(|model| position - model.offset() > BACKLOG_BYTES) {
            self.model(log, position, settings)?;
            self.skips.clear();
        }
        Ok(())
    }
}

/// Feeds the model up to `end`, and tells whether some of that output was gone.
fn feed(model: &mut Model, log: &Log, end: u64) -> io::Result<bool> {
    let lost = model.offset() < log.first.min(end);
    let start =
        if lost && log.first < end { boundary_near(log, &(log.first..end))? } else { model.offset().max(log.first) };
    model.feed(log, start..end)?;
    Ok(lost)
}
