//! What each event does to the state.

use shelld_keeper::channel::Probe;
use shelld_protocol::{Blocked, State};

use super::event::{Effect, Event, Now};
use super::value::{Phase, SessionState};
use super::waiting::{Look, Observations};
use crate::shell::may_replace_shell;

/// So many clients' default cursors are kept. Beyond this, the client that is furthest behind starts over.
const MAX_CURSOR_CLIENTS: usize = 64;
/// So much of what the walls have stopped is kept for one command.
const MAX_BLOCKED: usize = 50;

impl SessionState {
    pub fn apply(&mut self, event: Event<'_>, now: Now) -> Vec<Effect> {
        let mut effects = Vec::new();
        match event {
            Event::KeeperConnected { pid } => self.keeper_pid = Some(pid),
            Event::KeeperReleased => self.keeper_pid = None,
            Event::KeeperReported { status, scan } => self.apply_report(status, scan, now, &mut effects),
            Event::Adopted => {
                // A shell that has been printing for long may have had its first mark trimmed away.
                if self.phase == Phase::Starting && self.record.logs[0].first > 0 {
                    self.phase = Phase::Idle;
                }
                effects.push(Effect::SaveSession);
            }
            Event::ShellIdentified(shell) => {
                self.is_shell_identified = true;
                if shell.path != self.record.row.shell {
                    self.record.row.shell = shell.path;
                    self.record.kind = shell.kind;
                    effects.extend([Effect::SaveSession, Effect::PublishSession]);
                }
            }
            Event::CommandSent(row) => {
                self.is_shell_identified &= !may_replace_shell(&row.command);
                self.phase = Phase::Running;
                self.has_command_started = false;
                self.observations = Observations::default();
                self.set_latest_run(*row, Some(now.instant));
                self.note_activity(now);
                effects.push(Effect::PublishSession);
            }
            Event::InputSent => {
                self.input_count += 1;
                self.typing.has_typed = true;
                self.observations.note_input();
                self.note_activity(now);
            }
            Event::Probed { probe, input_count_before, asks_for_secret } => {
                self.apply_probe(probe, input_count_before, asks_for_secret, now, &mut effects)
            }
            Event::InterruptRequested { run } => {
                if let Some(running) = self.running_mut(run) {
                    running.row.interrupted = true;
                    effects.push(Effect::SaveRun);
                }
            }
            Event::Blocked(entries) => self.edit_blocked(&mut effects, |all| {
                for entry in entries {
                    match all.iter().position(|known| known.kind == entry.kind && known.target == entry.target) {
                        Some(index) => all[index] = entry,
                        None => all.push(entry),
                    }
                }
                // A connection that waits must be seen, so it is the oldest of the others that go.
                while all.len() > MAX_BLOCKED {
                    all.remove(all.iter().position(|known| known.approval.is_none()).unwrap_or(0));
                }
            }),
            Event::Unblocked(target) => {
                self.edit_blocked(&mut effects, |all| all.retain(|known| known.target != target))
            }
            Event::ChangesRecorded(recorded) => {
                if let Some(latest) = self.latest_run.as_mut().filter(|_| !self.is_purged) {
                    recorded.write_to(&mut latest.row);
                    effects.extend([Effect::SaveRun, Effect::Commit, Effect::PublishRun]);
                }
            }
            Event::CloseRequested(reason) => self.closing = self.closing.or(Some(reason)),
            Event::Resized { cols, rows } => {
                self.record.size = Some((cols, rows));
                effects.push(Effect::SaveSession);
            }
            Event::CursorsMoved { client, cursors } => self.move_cursors(client, cursors, &mut effects),
            Event::IdleLineEdited { typist, line } => {
                self.typing.set_idle_line(typist, line);
                self.store_held_lines(&mut effects);
            }
            Event::RunInputEdited { run, typist, edit } => {
                if self.running_mut(run).is_some() {
                    self.typing.apply_run_edit(typist, edit);
                }
                self.store_held_lines(&mut effects);
            }
            Event::LineDenied { typist } => {
                self.typing.forget_line(typist);
                self.store_held_lines(&mut effects);
            }
            Event::Purged => self.is_purged = true,
        }
        if self.is_purged {
            // Saving would bring the deleted row back.
            effects.retain(|effect| *effect != Effect::SaveSession);
        }
        effects
    }

    fn apply_probe(
        &mut self,
        probe: &Probe,
        input_count_before: u64,
        asks_for_secret: bool,
        now: Now,
        effects: &mut Vec<Effect>,
    ) {
        let is_busy = matches!(self.phase, Phase::Starting | Phase::Running);
        // Input that was sent during the probe may already have ended the wait that it saw.
        let is_current = self.input_count == input_count_before;
        let mut waiting_for = None;
        if is_busy && is_current && self.has_command_started {
            let look = Look {
                probe,
                screen: self.modes,
                printed_during_probe: probe.end != self.record.logs[0].end,
                quiet_for: now.instant.saturating_duration_since(self.last_activity),
                was_waiting: self.waiting_for.is_some(),
            };
            if self.observations.is_waiting(&look) {
                waiting_for = Some(if asks_for_secret { State::WaitingForSecret } else { State::WaitingForInput });
            }
        }
        if waiting_for != self.waiting_for {
            self.waiting_for = waiting_for;
            effects.push(Effect::PublishSession);
        }
    }

    /// The cursors are committed before the reply is sent, so that a restart repeats no output.
    fn move_cursors(&mut self, client: &str, to: [u64; 2], effects: &mut Vec<Effect>) {
        let all = &mut self.record.cursors;
        if all.len() >= MAX_CURSOR_CLIENTS
            && !all.contains_key(client)
            && let Some((furthest_behind, _)) = all.iter().min_by_key(|(_, cursors)| **cursors)
        {
            all.remove(&furthest_behind.clone());
        }
        let current = all.entry(client.to_owned()).or_default();
        let next = [current[0].max(to[0]), current[1].max(to[1])];
        if next != *current {
            *current = next;
            effects.extend([Effect::SaveSession, Effect::Commit]);
        }
    }

    fn edit_blocked(&mut self, effects: &mut Vec<Effect>, edit: impl FnOnce(&mut Vec<Blocked>)) {
        let Some(latest) = &mut self.latest_run else { return };
        let mut all = latest.row.blocked.clone().unwrap_or_default();
        edit(&mut all);
        let blocked = if all.is_empty() { None } else { Some(all) };
        if blocked != latest.row.blocked && !self.is_purged {
            latest.row.blocked = blocked;
            effects.extend([Effect::SaveRun, Effect::PublishRun]);
        }
    }

    fn store_held_lines(&mut self, effects: &mut Vec<Effect>) {
        let held = self.typing.held_lines(self.latest_run.as_ref().map(|run| &run.row.run));
        if held != self.record.held {
            self.record.held = held;
            effects.extend([Effect::SaveSession, Effect::Commit]);
        }
    }
}
