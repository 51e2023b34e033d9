//! Running work that touches clients' files on a thread of its own.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};

use shelld_protocol::{ErrorKind, RpcError};
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};
use tokio::time::timeout;

use super::access::ClientFiles;
use super::mount_slots::no_answer;
use super::nearby_thread::NearbyThread;

/// Whatever waits for a job without needing its result goes on after this long.
pub const SLOW_JOB: Duration = Duration::from_millis(200);
/// Most jobs are done within this time.
const QUICK_JOB: Duration = Duration::from_micros(500);
/// A job that has not started after this long has no processor free for it.
const QUICK_START: Duration = Duration::from_micros(50);
/// A job fails when one of its file system calls has taken this long. That leaves time for an automount.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_THREADS: usize = 256;

/// Jobs that are at work, as opposed to stuck. A long command takes much memory to judge.
static WORKING: Semaphore = Semaphore::const_new(16);
static THREADS: Semaphore = Semaphore::const_new(MAX_THREADS);

tokio::task_local! {
    /// Set when the future that is being polled has stopped to wait for a job.
    static WAITS_FOR_JOB: Cell<bool>;
}

/// Work that is under way on its thread.
pub struct Job<T> {
    outcome: oneshot::Receiver<Result<T, RpcError>>,
    is_nearby: bool,
    has_started: Arc<AtomicBool>,
    files: AbandonOnDrop,
}

/// Leave for a job to do work that may take much memory.
pub struct Turn(Option<SemaphorePermit<'static>>);

/// Gives what `work` gives, unless a file system that it needs does not answer.
pub async fn with_client_files<T, F>(work: F) -> Result<T, RpcError>
where
    T: Send + 'static,
    F: FnOnce(&ClientFiles) -> Result<T, RpcError> + Send + 'static,
{
    let turn = Turn::take().await;
    Job::start_on(NearbyThread::reserve(), work)?.finish(turn).await
}

/// Polls `future` until it is done, or waits for something other than a job.
pub async fn poll_through_jobs(future: &mut (impl Future + Unpin)) {
    poll_fn(|context| {
        WAITS_FOR_JOB.sync_scope(Cell::new(false), || {
            let is_pending = Pin::new(&mut *future).poll(context).is_pending();
            if is_pending && WAITS_FOR_JOB.with(Cell::get) { Poll::Pending } else { Poll::Ready(()) }
        })
    })
    .await;
}

/// Lets [`poll_through_jobs`] know what the wait is for.
fn as_wait_for_job<F: Future + Unpin>(mut wait: F) -> impl Future<Output = F::Output> {
    poll_fn(move |context| {
        let progress = Pin::new(&mut wait).poll(context);
        let _ = WAITS_FOR_JOB.try_with(|waits| waits.set(progress.is_pending()));
        progress
    })
}

impl Turn {
    pub async fn take() -> Self {
        Self(as_wait_for_job(pin!(WORKING.acquire())).await.ok())
    }
}

impl<T: Send + 'static> Job<T> {
    /// Starts work that is to go on beside the caller's own.
    pub fn start(work: impl FnOnce(&ClientFiles) -> Result<T, RpcError> + Send + 'static) -> Result<Self, RpcError> {
        Self::start_on(None, work)
    }

    fn start_on(
        nearby_thread: Option<NearbyThread>,
        work: impl FnOnce(&ClientFiles) -> Result<T, RpcError> + Send + 'static,
    ) -> Result<Self, RpcError> {
        let Ok(thread_permit) = THREADS.try_acquire() else {
            let message = format!("{MAX_THREADS} calls are stuck on file systems that do not answer; check the mounts");
            return Err(ErrorKind::Limit.because(message));
        };
        let files = AbandonOnDrop(Arc::default());
        let for_thread = files.0.clone();
        let has_started = Arc::new(AtomicBool::new(false));
        let start_flag = has_started.clone();
        let (sender, outcome) = oneshot::channel();
        let job = move || {
            start_flag.store(true, Ordering::Relaxed);
            let outcome = work(&for_thread);
            drop(thread_permit);
            let _ = sender.send(for_thread.require_no_failure().and(outcome));
        };
        let is_nearby = nearby_thread.is_some();
        match nearby_thread {
            Some(thread) => thread.run(job),
            None => drop(tokio::task::spawn_blocking(job)),
        }
        Ok(Self { outcome, is_nearby, has_started, files })
    }

    /// The turn is given up early if the job is stuck.
    pub async fn finish(mut self, mut turn: Turn) -> Result<T, RpcError> {
        self.wait_if_quick();
        loop {
            match timeout(SLOW_JOB, as_wait_for_job(&mut self.outcome)).await {
                Ok(Ok(outcome)) => return outcome,
                Ok(Err(_)) => {
                    return Err(ErrorKind::Internal.because("the call hit a bug in shelld; its log says where"));
                }
                Err(_) => {}
            }
            let Some((path, waited)) = self.files.0.current_call() else { continue };
            if waited >= CALL_TIMEOUT {
                return Err(no_answer(&path));
            }
            if waited >= SLOW_JOB / 2 {
                drop(turn.0.take());
            }
        }
    }

    /// Keeps the runtime's thread awake for a moment, because going to sleep and being woken takes as long as a quick job.
    fn wait_if_quick(&self) {
        let began = Instant::now();
        let is_under_way = || self.is_nearby || self.has_started.load(Ordering::Relaxed);
        let limit = || if is_under_way() { QUICK_JOB } else { QUICK_START };
        while self.outcome.is_empty() && began.elapsed() < limit() {
            if self.is_nearby { std::thread::yield_now() } else { std::hint::spin_loop() }
        }
    }
}

struct AbandonOnDrop(Arc<ClientFiles>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.abandon();
    }
}
