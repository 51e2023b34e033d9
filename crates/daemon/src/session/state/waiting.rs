//! Whether a running command waits for input. The kernel's view of it decides, and never its text.
//!
//! A program waits if it has a [`Reader`], and has come to rest: it does not compute, and no timer is about to make it
//! go on. One look cannot always tell, so [`Observations`] keeps what the looks since the last input have found.

use std::collections::HashMap;
use std::time::Duration;

use shelld_keeper::channel::{ForegroundProcess, Probe, ProbeTiming, TerminalUse};
use shelld_os::{ThreadState, Timer, TimerKind};
use shelld_terminal::Modes;

use super::reader::{Evidence, Reader, only_reads};

/// Where one look does not settle it, a program must also have been quiet this long.
const MIN_QUIET: Duration = Duration::from_millis(200);
/// A timer up to this long may be for the next frame of an animation, whichever thread has it.
const MAX_FRAME_TIMER: Duration = Duration::from_millis(300);
/// A timer up to this long may be for the next report of progress, or for a delayed answer to a key.
const MAX_STEP_TIMER: Duration = Duration::from_millis(1100);
/// After Escape, a timer up to this long may be the wait for the rest of a key. Editors' idle timers are longer.
const MAX_ESCAPE_TIMER: Duration = Duration::from_millis(2500);
/// After Escape, so many timers of one thread are waited for in a row.
const MAX_TIMERS_AFTER_ESCAPE: u32 = 3;
/// The kernel may let a timer run this much longer.
const TIMER_SLACK: Duration = Duration::from_millis(4);
/// Output that follows sooner than this belongs to the same frame.
const MIN_FRAME_GAP: Duration = Duration::from_millis(20);
/// So many frames without input are an animation.
const MIN_FRAMES: u32 = 2;
/// Processor time is compared between looks that are at least, and at most, this far apart.
const MIN_CPU_INTERVAL: Duration = Duration::from_millis(40);
const MAX_CPU_INTERVAL: Duration = Duration::from_secs(1);
/// A program is busy if it uses more than this share of one processor.
const BUSY_SHARE: f64 = 0.05;
/// A full-screen program that takes keys counts as waiting after this long, even if it never comes to rest.
const MAX_FULL_SCREEN_WAIT: Duration = Duration::from_secs(2);
/// How many threads' timers are remembered.
const MAX_AWAITED_TIMERS: usize = 256;

/// One probe, and what the session knew when it came.
pub struct Look<'a> {
    pub probe: &'a Probe,
    pub screen: Modes,
    pub printed_during_probe: bool,
    pub quiet_for: Duration,
    /// The last look found the program waiting, and nothing was printed or typed since.
    pub was_waiting: bool,
}

impl Look<'_> {
    fn processes(&self) -> impl Iterator<Item = &ForegroundProcess> {
        self.probe.terminal.with_inner().into_iter().flat_map(TerminalUse::processes)
    }

    fn is_quiet_for(&self, time: Duration) -> bool {
        !self.printed_during_probe && self.quiet_for >= time
    }

    /// When the look began and ended, on the keeper's clock.
    fn times(&self) -> (Duration, Duration) {
        let ProbeTiming { start_us, end_us } = self.probe.timing.unwrap_or_default();
        (Duration::from_micros(start_us), Duration::from_micros(end_us))
    }
}

/// All points in time here are on the keeper's clock.
#[derive(Debug, Default)]
pub struct Observations {
    /// Something was typed, and nothing was printed since.
    owes_answer: bool,
    /// How often an unfinished screen was drawn on since the last input, and the pause before the latest time.
    frames: u32,
    frame_gap: Duration,
    /// The timer of each thread that is being waited out, or has been.
    timers: HashMap<u32, AwaitedTimer>,
    /// When the sleeps end that were seen by the latest look to find no reader, for each thread.
    sleeps: HashMap<u32, Duration>,
    cpu_sample: Option<CpuSample>,
    busy_at: Option<Duration>,
    /// When the first look since the last input found a reader.
    reading_since: Option<Duration>,
    /// The full-screen program did not come to rest before the last input, so it is not waited for as long again.
    never_rests: bool,
}

#[derive(Debug)]
struct AwaitedTimer {
    length: Duration,
    due_at: Duration,
    /// How many of the thread's timers have been waited for, with this one.
    count: u32,
}

#[derive(Debug)]
struct CpuSample {
    at: Duration,
    used_us: HashMap<u32, u64>,
}

impl Observations {
    pub fn note_input(&mut self) {
        *self = Self { owes_answer: true, never_rests: self.never_rests, ..Self::default() };
    }

    /// `screen` is from before the output, which came after a pause of `gap`.
    pub fn note_output(&mut self, screen: Modes, gap: Duration) {
        let is_unfinished = screen.unfinished_line || screen.hidden_cursor;
        if gap > MAX_STEP_TIMER {
            self.frames = 0;
        } else if gap >= MIN_FRAME_GAP && !self.owes_answer {
            self.frames = if is_unfinished { self.frames.saturating_add(1) } else { 0 };
            self.frame_gap = gap;
        }
        // A program that has asked for keys may redraw on a timer for ever.
        if !asks_for_keys(screen) {
            self.timers.clear();
        }
        self.owes_answer = false;
        self.cpu_sample = None;
        self.busy_at = None;
    }

    pub fn is_waiting(&mut self, look: &Look<'_>) -> bool {
        let Some(reader) = Reader::find(look.probe, look.screen) else {
            self.cpu_sample = None;
            self.note_sleeps(look);
            return false;
        };
        if self.is_finishing_sleep(look, &reader) {
            return false;
        }
        let is_busy = self.has_been_busy(look, &reader);
        // A thread that wakes for a moment does not end a wait.
        if look.was_waiting && !look.printed_during_probe && !is_busy {
            return true;
        }
        let has_timer = self.awaits_timer(look, &reader);
        if !is_busy && !has_timer && self.is_at_rest(look, &reader) {
            self.never_rests = false;
            return true;
        }
        let is_escape_pending = has_timer && look.probe.after_escape;
        self.takes_keys_while_active(look, &reader) && !is_escape_pending
    }

    fn note_sleeps(&mut self, look: &Look<'_>) {
        let (_, ended) = look.times();
        let timers = look.processes().flat_map(|process| &process.timers);
        let sleeps = timers.filter(|timer| timer.kind == TimerKind::Sleep).take(MAX_AWAITED_TIMERS);
        self.sleeps = sleeps.map(|timer| (timer.thread, ended + length(timer))).collect();
    }

    /// The end of a long sleep looks like a short one, which would not have counted as work.
    fn is_finishing_sleep(&self, look: &Look<'_>, reader: &Reader<'_>) -> bool {
        let (started, _) = look.times();
        let is_known = |timer: &Timer| self.sleeps.get(&timer.thread).is_some_and(|ends_at| started < *ends_at);
        let sleep_matters = reader.evidence == Evidence::Quiet || reader.reads_in_other_thread();
        sleep_matters && !reader.shows_prompt && reader.timers().any(is_known)
    }

    fn is_at_rest(&self, look: &Look<'_>, reader: &Reader<'_>) -> bool {
        let mut quiet_needed = if reader.evidence == Evidence::Quiet { MIN_QUIET } else { Duration::ZERO };
        for process in look.processes().filter(|process| process.threads.contains(&ThreadState::Running)) {
            // The rest of a pipeline may go on working while one of its programs asks something.
            let asks_regardless = reader.hides_input || reader.shows_prompt && !reader.includes(process.pid);
            if !asks_regardless {
                return false;
            }
            quiet_needed = MIN_QUIET;
        }
        // An animation may take several ticks of its timer for each frame.
        if self.relevant_timers(look, reader).any(|timer| length(timer) <= MAX_FRAME_TIMER) {
            quiet_needed = MIN_QUIET;
        }
        if self.frames >= MIN_FRAMES && !asks_for_keys(look.screen) && !reader.has_only_input_to_wait_for() {
            quiet_needed = quiet_needed.max(2 * self.frame_gap);
        }
        // A background job may keep printing while a plain read waits.
        quiet_needed.is_zero() && reader.evidence == Evidence::Blocked || look.is_quiet_for(quiet_needed)
    }

    /// Whether the reader's processes have lately used much processor time, even if they are asleep just now.
    fn has_been_busy(&mut self, look: &Look<'_>, reader: &Reader<'_>) -> bool {
        let (now, _) = look.times();
        let interval = self.cpu_sample.as_ref().map(|sample| now.saturating_sub(sample.at));
        if interval.is_none_or(|interval| interval >= MIN_CPU_INTERVAL) {
            let used_us = reader.processes.iter().map(|process| (process.pid, process.cpu_us)).collect();
            let earlier = self.cpu_sample.replace(CpuSample { at: now, used_us });
            if let Some((earlier, interval)) = earlier.zip(interval)
                && (interval <= MAX_CPU_INTERVAL || look.was_waiting)
                && earlier.used_since(reader) > interval.mul_f64(BUSY_SHARE)
            {
                self.busy_at = Some(now);
            }
        }
        !reader.hides_input && self.busy_at.is_some_and(|busy_at| now.saturating_sub(busy_at) < MIN_QUIET)
    }

    /// Whether a timer has yet to show what it does. One that fires in silence and is set again is waited for once.
    fn awaits_timer(&mut self, look: &Look<'_>, reader: &Reader<'_>) -> bool {
        let (started, ended) = look.times();
        let mut is_pending = false;
        for timer in self.relevant_timers(look, reader).collect::<Vec<_>>() {
            let length = length(timer);
            let awaited = self.timers.get(&timer.thread);
            let is_new = match awaited {
                Some(awaited) if length > awaited.length + TIMER_SLACK => true,
                // A thread shows only its next timer, behind which the one for Escape may be hidden.
                Some(awaited) if look.probe.after_escape && started >= awaited.due_at => {
                    length != awaited.length && awaited.count < MAX_TIMERS_AFTER_ESCAPE
                }
                Some(_) => false,
                None => self.timers.len() < MAX_AWAITED_TIMERS,
            };
            if is_new {
                let count = awaited.map_or(1, |awaited| awaited.count + 1);
                self.timers.insert(timer.thread, AwaitedTimer { length, due_at: ended + length + TIMER_SLACK, count });
            }
            is_pending |= self.timers.get(&timer.thread).is_some_and(|awaited| started < awaited.due_at);
        }
        is_pending
    }

    fn relevant_timers<'a>(&self, look: &Look<'_>, reader: &Reader<'a>) -> impl Iterator<Item = &'a Timer> {
        reader.timers().filter(|timer| {
            // After twice its limit of quiet, a timer has fired without printing, even if no look saw it.
            self.timer_limit(timer.kind, look, reader)
                .is_some_and(|limit| length(timer) <= limit && look.quiet_for < 2 * limit)
        })
    }

    /// The longest timer of this kind that may still be part of the program's answer.
    fn timer_limit(&self, kind: TimerKind, look: &Look<'_>, reader: &Reader<'_>) -> Option<Duration> {
        let screen = look.screen;
        let is_escape = look.probe.after_escape;
        let may_answer_slowly = self.owes_answer || !asks_for_keys(screen);
        let shows_edited_line =
            asks_for_keys(screen) && screen.unfinished_line && !screen.hidden_cursor && !screen.alternate;
        match kind {
            TimerKind::Terminal if is_escape => Some(MAX_ESCAPE_TIMER),
            // Line editors keep timers for their own upkeep.
            _ if shows_edited_line && self.frames < MIN_FRAMES && !self.owes_answer && !is_escape => None,
            TimerKind::Terminal if may_answer_slowly => Some(MAX_STEP_TIMER),
            TimerKind::Sleep
                if may_answer_slowly && (reader.evidence == Evidence::Quiet || reader.reads_beside_work()) =>
            {
                Some(MAX_STEP_TIMER)
            }
            _ => Some(MAX_FRAME_TIMER),
        }
    }

    /// Whether this is a monitor or an editor that has had its time, and goes on redrawing or computing.
    fn takes_keys_while_active(&mut self, look: &Look<'_>, reader: &Reader<'_>) -> bool {
        let (now, _) = look.times();
        let reading_for = now.saturating_sub(*self.reading_since.get_or_insert(now));
        let is_full_screen = look.screen.alternate || look.screen.application_cursor;
        let longest_wait = if self.never_rests { MIN_QUIET } else { MAX_FULL_SCREEN_WAIT };
        let has_had_time = is_full_screen && reader.evidence != Evidence::Quiet && reading_for >= longest_wait;
        self.never_rests = is_full_screen && (self.never_rests || has_had_time);
        has_had_time && !look.printed_during_probe
    }
}

impl CpuSample {
    /// A process that does nothing but read has finished whatever it computed.
    fn used_since(&self, reader: &Reader<'_>) -> Duration {
        let workers = reader.processes.iter().filter(|process| !only_reads(process));
        let used = workers.map(|process| process.cpu_us.saturating_sub(*self.used_us.get(&process.pid).unwrap_or(&0)));
        Duration::from_micros(used.sum())
    }
}

/// Whether the program has switched on a mode that only concerns keys or a full screen. A spinner has no use for them.
fn asks_for_keys(screen: Modes) -> bool {
    screen.alternate || screen.application_cursor || screen.bracketed_paste
}

fn length(timer: &Timer) -> Duration {
    Duration::from_micros(timer.left_us)
}

#[cfg(test)]
mod tests {
    use shelld_keeper::channel;

    use super::*;

    /// Looks every 50 ms at a quiet program in raw mode, and gives the first time at which it waits, in ms.
    fn first_wait(screen: Modes, after_escape: bool, process_at: impl Fn(u64) -> ForegroundProcess) -> Option<u64> {
        let mut observations = Observations::default();
        (0..5000).step_by(50).find(|ms| {
            let modes = Some(channel::Modes::default());
            let terminal = TerminalUse { modes, foreground: vec![process_at(*ms)], ..TerminalUse::default() };
            let timing = Some(ProbeTiming { start_us: ms * 1000, end_us: ms * 1000 });
            let probe = &Probe { end: 0, terminal, timing, after_escape };
            let quiet_for = Duration::from_millis(*ms);
            observations.is_waiting(&Look { probe, screen, printed_during_probe: false, quiet_for, was_waiting: false })
        })
    }

    fn polling(timer: Option<(TimerKind, u64)>) -> ForegroundProcess {
        let timers = Vec::from_iter(timer.map(|(kind, ms)| Timer { thread: 1, left_us: ms * 1000, kind }));
        let threads = [ThreadState::Polling, ThreadState::Elsewhere].into();
        ForegroundProcess { pid: 1, threads, timers, ..ForegroundProcess::default() }
    }

    #[test]
    fn a_timer_delays_a_prompt_only_if_it_may_be_part_of_the_answer() {
        let prompt = Modes { unfinished_line: true, ..Modes::default() };
        let line_editor = Modes { bracketed_paste: true, ..prompt };
        let full_screen = Modes { alternate: true, ..Modes::default() };
        for (screen, after_escape, timer_ms, expected_ms) in [
            (prompt, false, 4000, 0),
            (prompt, false, 80, 200),
            (prompt, false, 500, 550),
            (line_editor, false, 100, 0),
            (line_editor, true, 500, 550),
            (full_screen, false, 1000, 0),
            (full_screen, true, 1000, 1050),
            (full_screen, true, 4000, 0),
            (Modes::default(), false, 4000, 200),
        ] {
            let waits_at = first_wait(screen, after_escape, |_| polling(Some((TimerKind::Terminal, timer_ms))));
            assert_eq!(waits_at, Some(expected_ms), "{screen:?} with {timer_ms} ms, Escape: {after_escape}");
        }
    }

    #[test]
    fn the_timer_for_escape_is_waited_for_behind_an_earlier_one() {
        let full_screen = Modes { alternate: true, ..Modes::default() };
        let next_timer = |ms| match ms {
            0..320 => 320,
            320..500 => 180,
            _ => 15_000,
        };
        assert_eq!(first_wait(full_screen, true, |ms| polling(Some((TimerKind::Terminal, next_timer(ms))))), Some(500));
    }

    #[test]
    fn work_between_the_looks_counts_until_it_stops() {
        let works_until =
            |end_ms: u64| move |ms: u64| ForegroundProcess { cpu_us: ms.min(end_ms) * 300, ..polling(None) };
        assert_eq!(first_wait(Modes::default(), false, works_until(1000)), Some(1200));
        assert_eq!(first_wait(Modes::default(), false, works_until(u64::MAX)), None);
    }

    #[test]
    fn a_long_sleep_is_work_to_its_end() {
        let sleeper = |ms: u64| polling(4000_u64.checked_sub(ms).map(|left| (TimerKind::Sleep, left)));
        assert_eq!(first_wait(Modes::default(), false, sleeper), Some(4000));
    }
}
