//! Staying awake for the next piece of a flood.
//!
//! Linux hands over a terminal's output 4 KiB at a time. A reader that sleeps in between must be woken for each piece
//! while the writer waits, and waking an idle processor takes about as long as the piece does.

use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_micros(200);
/// A wait in vain is paid off over this many times its length. That bounds the processor time that a slow writer
/// wastes, and the time that a busy machine makes a yielding keeper lose.
const REPAYMENT: u32 = 10;
/// With more than this to pay off, the keeper sleeps between pieces.
const CREDIT: Duration = Duration::from_millis(40);
const LARGEST_DEBT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Linger {
    paid_off: Option<Instant>,
}

impl Linger {
    /// Gives way to anything else that can run, until the piece is there or patience ends.
    pub fn until(&mut self, mut has_piece: impl FnMut() -> bool, mut clock: impl FnMut() -> Instant) {
        let began = clock();
        let debt = self.paid_off.map_or(Duration::ZERO, |end| end.saturating_duration_since(began));
        while debt <= CREDIT && !has_piece() {
            std::thread::yield_now();
            let waited = clock() - began;
            if waited > PATIENCE {
                self.paid_off = Some(began + LARGEST_DEBT.min(debt + waited * REPAYMENT));
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn waiting_in_vain_takes_a_small_part_of_the_time() {
        // A yield returns at once on an idle machine, and after another program's turn on a busy one.
        for yield_time in [Duration::from_micros(2), Duration::from_millis(3)] {
            let (start, mut linger, mut wasted) = (Instant::now(), Linger::default(), Duration::ZERO);
            let now = Cell::new(start);
            while now.get() < start + Duration::from_millis(500) {
                let look = || {
                    now.set(now.get() + yield_time);
                    wasted += yield_time;
                    false
                };
                linger.until(look, || now.get());
                now.set(now.get() + Duration::from_micros(100));
            }
            assert!((45..60).contains(&wasted.as_millis()), "{wasted:?}");
        }
    }

    #[test]
    fn pieces_that_come_in_time_are_always_waited_for() {
        let (now, mut linger, mut looks) = (Instant::now(), Linger::default(), 0);
        for _ in 0..10 {
            let third_look = || {
                looks += 1;
                looks % 3 == 0
            };
            linger.until(third_look, || now);
        }
        assert_eq!(looks, 30);
    }
}
