//! Running work that touches clients' files on a thread of its own.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};

use shelld_protocol::{ErrorKind, RpcError};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::access::ClientFiles;
use super::mount_slots::no_answer;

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

/// Gives what `work` gives, unless a file system that it needs does not answer.
pub async fn with_client_files<T, F>(work: F) -> Result<T, RpcError>
where
    T: Send + 'static,
    F: FnOnce(&ClientFiles) -> Result<T, RpcError> + Send + 'static,
{
    let mut job = pin!(run(work));
    poll_fn(|context| {
        let progress = job.as_mut().poll(context);
        let _ = WAITS_FOR_JOB.try_with(|waits| waits.set(progress.is_pending()));
        progress
    })
    .await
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

async fn run<T, F>(work: F) -> Result<T, RpcError>
where
    T: Send + 'static,
    F: FnOnce(&ClientFiles) -> Result<T, RpcError> + Send + 'static,
{
    let mut working_permit = WORKING.acquire().await.ok();
    let Ok(thread_permit) = THREADS.try_acquire() else {
        let message = format!("{MAX_THREADS} calls are stuck on file systems that do not answer; check the mounts");
        return Err(ErrorKind::Limit.because(message));
    };
    let files = AbandonOnDrop(Arc::default());
    let for_thread = files.0.clone();
    let has_started = Arc::new(AtomicBool::new(false));
    let start_flag = has_started.clone();
    let mut thread = tokio::task::spawn_blocking(move || {
        start_flag.store(true, Ordering::Relaxed);
        let _permit = thread_permit;
        let outcome = work(&for_thread);
        for_thread.require_no_failure()?;
        outcome
    });
    wait_for_quick_job(&thread, &has_started);
    loop {
        match timeout(SLOW_JOB, &mut thread).await {
            Ok(Ok(outcome)) => return outcome,
            Ok(Err(_)) => return Err(ErrorKind::Internal.because("the call hit a bug in shelld; its log says where")),
            Err(_) => {}
        }
        let Some((path, waited)) = files.0.current_call() else { continue };
        if waited >= CALL_TIMEOUT {
            return Err(no_answer(&path));
        }
        if waited >= SLOW_JOB / 2 {
            drop(working_permit.take());
        }
    }
}

/// Keeps the runtime's thread awake for a moment, because going to sleep and being woken takes as long as a quick job.
fn wait_for_quick_job<T>(job: &JoinHandle<T>, has_started: &AtomicBool) {
    let began = Instant::now();
    let limit = || if has_started.load(Ordering::Relaxed) { QUICK_JOB } else { QUICK_START };
    while !job.is_finished() && began.elapsed() < limit() {
        std::hint::spin_loop();
    }
}

struct AbandonOnDrop(Arc<ClientFiles>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.abandon();
    }
}
