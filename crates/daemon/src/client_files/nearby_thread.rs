//! A thread that does its work on the processor of whoever waits for it.
//!
//! The system would wake a thread on an idle processor. That is slow to wake, and has none of the data in its caches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use shelld_os::{LastingThread, Pinned};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, SemaphorePermit};

/// After this long without work, the thread gives back the memory that has been freed.
const RELEASE_DELAY: Duration = Duration::from_secs(1);

static ORDERS: LazyLock<Sender<Order>> = LazyLock::new(start_thread);
/// It is set once the thread has started, on a system that can pin it.
static THREAD: OnceLock<LastingThread> = OnceLock::new();
static IS_FREE: Semaphore = Semaphore::const_new(1);

/// The right to give the thread one piece of work.
pub struct NearbyThread {
    pinned: Pinned,
    permit: SemaphorePermit<'static>,
}

struct Order {
    reservation: NearbyThread,
    runtime: Handle,
    work: Box<dyn FnOnce() + Send>,
}

impl NearbyThread {
    /// Gives `None` if it is busy, or the system cannot choose a thread's processor.
    pub fn reserve() -> Option<Self> {
        LazyLock::force(&ORDERS);
        let permit = IS_FREE.try_acquire().ok()?;
        let pinned = THREAD.get()?.pin_to_callers_processor()?;
        Some(Self { pinned, permit })
    }

    /// The work begins when the caller yields, if not sooner.
    pub fn run(self, work: impl FnOnce() + Send + 'static) {
        let _ = ORDERS.send(Order { reservation: self, runtime: Handle::current(), work: Box::new(work) });
    }
}

fn start_thread() -> Sender<Order> {
    let (sender, orders) = channel();
    // Without the thread, all work goes to the runtime's pool.
    let _ = std::thread::Builder::new().name("nearby".into()).spawn(move || serve(&orders));
    sender
}

fn serve(orders: &Receiver<Order>) {
    let Some(thread) = LastingThread::current() else { return };
    shelld_os::shorten_time_slice();
    let _ = THREAD.set(thread);
    while let Some(Order { reservation, runtime, work }) = next_order(orders) {
        let NearbyThread { pinned, permit } = reservation;
        // Long work may move to another processor, and what it starts must not inherit the pin.
        drop(pinned);
        let _context = runtime.enter();
        let _ = catch_unwind(AssertUnwindSafe(work));
        drop(permit);
    }
}

fn next_order(orders: &Receiver<Order>) -> Option<Order> {
    if let Ok(order) = orders.recv_timeout(RELEASE_DELAY) {
        return Some(order);
    }
    shelld_os::release_free_memory();
    orders.recv().ok()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::thread::available_parallelism;

    use tokio::sync::oneshot;

    use super::*;

    async fn run_nearby<T: Send + 'static>(work: fn() -> T) -> Option<T> {
        let (sender, outcome) = oneshot::channel();
        loop {
            if let Some(thread) = NearbyThread::reserve() {
                thread.run(move || drop(sender.send(work())));
                return outcome.await.ok();
            }
            tokio::task::yield_now().await;
        }
    }

    #[tokio::test]
    async fn work_may_use_every_processor_even_after_other_work_has_panicked() {
        assert_eq!(run_nearby::<()>(|| panic!("on purpose")).await, None);
        assert_eq!(run_nearby(|| available_parallelism().unwrap()).await, available_parallelism().ok());
    }
}
