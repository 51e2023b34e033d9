//! Follows loops, and the `break`, `continue` and `return` that leave a body early.

use super::Walker;
use super::state::State;
use super::variables::Export;
use crate::arg::{Arg, UNKNOWN_TEXT};
use crate::bounds::{Bound, MAX_PASSES};
use crate::syntax::{Script, Word};

impl Walker<'_> {
    pub(super) fn walk_while(&mut self, condition: &Script, body: &Script) {
        self.walk_until_stable(|walker| {
            walker.state = walker.walk_script(condition).either();
            walker.note_jump();
            walker.walk_script(body).either()
        });
    }

    pub(super) fn walk_arithmetic_for(&mut self, expression: &Word, body: &Script) {
        self.walk_arithmetic(expression);
        self.walk_until_stable(|walker| {
            walker.state = walker.walk_script(body).either();
            walker.walk_arithmetic(expression);
            walker.state.clone()
        });
    }

    pub(super) fn walk_for(&mut self, name: &str, words: &[Word], body: &Script) {
        let mut items: Vec<Arg> = Vec::new();
        self.in_each_folder(|walker| {
            let found = walker.expand_words(words);
            if items != found {
                items.extend(found);
            }
            walker.unchanged()
        });
        if items.is_empty() {
            items.push(Arg::unknown_words(UNKNOWN_TEXT));
        }
        let is_list_exact = self.state.folders.len() == 1 && items.iter().all(Arg::is_exact);
        let first_step = self.steps.len();
        for item in &items {
            if !self.spend(1) {
                break;
            }
            let walk_body = |walker: &mut Self| {
                walker.assign(name, item, Export::No);
                walker.walk_script(body).either()
            };
            if is_list_exact && item.pattern.is_none() {
                let before = self.state.clone();
                self.walk_once(walk_body);
                // `select` and `break` may skip any item.
                self.state.merge(&before);
            } else {
                self.walk_until_stable(walk_body);
            }
        }
        self.note_deleting_loop(&items, first_step);
    }

    /// Notes that a loop or a function may end in the present state.
    pub(super) fn note_jump(&mut self) {
        match &mut self.jumps {
            Some(jumps) => jumps.merge(&self.state),
            None => self.jumps = Some(self.state.clone()),
        }
    }

    /// Walks the body of a loop or a function once, and goes on from wherever it may have ended.
    pub(super) fn walk_once(&mut self, walk_body: impl FnOnce(&mut Self) -> State) {
        let outer_jumps = self.jumps.take();
        self.unordered_depth += 1;
        self.state = walk_body(self);
        self.unordered_depth -= 1;
        let inner_jumps = self.jumps.take();
        self.jumps = outer_jumps;
        if let Some(jumps) = inner_jumps {
            self.state.merge(&jumps);
            // `break 2` and `return` go further out.
            self.note_jump();
        }
        self.forget_output();
    }

    /// Walks a loop's body until it has been seen in every state that it can start in.
    fn walk_until_stable(&mut self, walk_body: impl Fn(&mut Self) -> State) {
        for pass in 1..=MAX_PASSES + 1 {
            let before = self.state.clone();
            self.walk_once(&walk_body);
            let after = std::mem::replace(&mut self.state, before.clone());
            self.state.merge(&after);
            if self.state == before || self.budget == 0 {
                break;
            }
            if pass == MAX_PASSES {
                self.lose_detail(Bound::Passes);
                self.state.forget_all();
                self.state.add_folder(None);
            }
        }
    }
}
