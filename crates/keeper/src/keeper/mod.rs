//! The keeper's loop: wait, move bytes, handle the daemon's requests, and report what changed.
//!
//! This is the same on every system. What differs is behind [`Host`].

mod requests;
mod status;
mod time_limit;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use self::status::now_ms;
use self::time_limit::StopTimer;
use crate::FINAL_STATE_FILE;
use crate::channel::{Exit, Greeting, Status, VERSION};
use crate::connection::Connection;
use crate::input::InputQueue;
use crate::log::{MAIN_STREAM, STREAM_COUNT};
use crate::output::Output;
use crate::system::Host;

/// How many foreground processes a probe looks at.
pub const MAX_PROBED_PROCESSES: usize = 64;
/// The read buffer stays this small until a read fills it, since an idle session keeps it.
const INITIAL_READ_BUFFER_BYTES: usize = 16 << 10;
/// With this much, one read can empty a terminal. Linux wakes a blocked writer only after a read that has.
const MAX_READ_BUFFER_BYTES: usize = 64 << 10;
/// A read that brings this much has most likely left more behind, so the next one is made without waiting.
const LARGE_READ_BYTES: usize = 1 << 10;
/// How much of a flood is read before the daemon's requests are looked at again.
const MAX_BURST_BYTES: usize = 64 << 10;
/// This is more than a terminal or a pipe holds, so draining this much gets all that was written before.
const MAX_DRAIN_BYTES: usize = 1 << 20;
/// How long a keeper waits for the daemon that started it.
const FIRST_CONNECTION_TIMEOUT: Duration = Duration::from_secs(30);
/// How often a keeper whose session has ended on a full disk tries again to save its final state.
const SAVE_RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// How long processes have to end by themselves when the session is closed.
const CLOSE_GRACE_PERIOD: Duration = Duration::from_secs(1);
const KILL_INTERVAL: Duration = Duration::from_millis(20);
/// A process of another user, or one stuck in the kernel, cannot be killed. The keeper gives up after this long.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Keeper {
    folder: PathBuf,
    host: Host,
    connection: Option<Connection>,
    output: Output,
    input: InputQueue,
    read_buffer: Vec<u8>,
    /// All that a new daemon is told.
    state: Greeting,
    /// The status that the connected daemon has.
    reported_status: Status,
    /// Until when a keeper without a program waits for a daemon.
    connection_deadline: Instant,
    /// The variables of every command that runs outside.
    outside_env: Vec<(OsString, OsString)>,
    stop_timer: Option<StopTimer>,
    closing: Option<Closing>,
    /// The daemon has let this keeper exit.
    is_released: bool,
}

/// The progress of ending the session's processes.
struct Closing {
    started_at: Instant,
    next_kill_at: Instant,
}

impl Keeper {
    pub fn open(folder: &Path) -> io::Result<Self> {
        shelld_os::create_private_dir(folder)?;
        std::env::set_current_dir(folder)?;
        let host = Host::open(folder)?;
        let mut output = Output::new(folder);
        output.logs[MAIN_STREAM].create_first_segment();
        let state = Greeting {
            version: VERSION,
            keeper_pid: std::process::id(),
            terminal: host.terminal_path(),
            ..Greeting::default()
        };
        Ok(Self {
            folder: folder.to_owned(),
            host,
            connection: None,
            output,
            input: InputQueue::default(),
            read_buffer: vec![0; INITIAL_READ_BUFFER_BYTES],
            state,
            reported_status: Status::default(),
            connection_deadline: Instant::now() + FIRST_CONNECTION_TIMEOUT,
            outside_env: Vec::new(),
            stop_timer: None,
            closing: None,
            is_released: false,
        })
    }

    pub fn run(mut self) {
        while !self.prepare_to_exit() {
            let deadline = self.next_deadline();
            let has_input = !self.input.is_empty();
            let ready = self.host.wait(self.connection.as_ref(), has_input, deadline);

            for stream in 0..STREAM_COUNT {
                if ready.output[stream] {
                    self.read_burst(stream);
                }
            }
            if ready.requests {
                self.read_requests();
            }
            if ready.new_connection {
                self.accept_daemon();
            }
            if ready.terminated {
                self.close("lost".into());
            }
            if ready.child {
                self.reap();
            }
            self.write_input();
            self.enforce_time_limit();
            self.run_timers();
            self.report_status();
        }
        self.host.remove_runtime_files();
        if !self.has_started() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }

    fn has_started(&self) -> bool {
        self.state.status.pid != 0
    }

    /// When the loop has to wake up although nothing happens.
    fn next_deadline(&self) -> Option<Instant> {
        let next_kill = self.closing.as_ref().map(|closing| closing.next_kill_at);
        let next_exit_attempt = if self.connection.is_some() {
            None
        } else if !self.has_started() {
            Some(self.connection_deadline)
        } else if self.state.status.finished {
            Some(Instant::now() + SAVE_RETRY_INTERVAL)
        } else {
            None
        };
        let next_stop_step = self.stop_timer.as_ref().and_then(|timer| timer.deadline(self.connection.is_some()));
        [self.output.next_deadline(), next_kill, next_stop_step, next_exit_attempt].into_iter().flatten().min()
    }

    /// Whether the keeper may exit. If the session has ended with no daemon to tell, this saves the final state
    /// first. If that fails, the keeper stays to tell the next daemon itself.
    fn prepare_to_exit(&self) -> bool {
        if self.is_released {
            return true;
        }
        if self.connection.is_some() {
            return false;
        }
        if !self.has_started() {
            return self.connection_deadline <= Instant::now();
        }
        if !self.state.status.finished {
            return false;
        }
        self.save_final_state().is_ok() || !self.folder.exists()
    }

    fn save_final_state(&self) -> io::Result<()> {
        let path = self.folder.join(FINAL_STATE_FILE);
        let mut file = shelld_os::private_file().write(true).create(true).truncate(true).open(path)?;
        io::Write::write_all(&mut file, &serde_json::to_vec(&self.state)?)
    }

    fn write_input(&mut self) {
        if !self.input.is_empty() {
            self.input.write_with(self.host.modes(), |bytes| self.host.write(bytes));
        }
    }

    /// Drops the input that the program has not read, and stops expecting its echo.
    fn drop_input(&mut self) {
        self.input = InputQueue::default();
        self.host.drop_input();
        self.output.forget_secrets();
    }

    /// Reads for as long as reads are large, up to a bound.
    fn read_burst(&mut self, stream: usize) {
        let mut total = 0;
        while total < MAX_BURST_BYTES {
            let count = self.read_output(stream);
            if count < LARGE_READ_BYTES {
                break;
            }
            total += count;
        }
    }

    /// Reads once. In a flood it then polls for the next piece, because even a read that does not block goes to sleep
    /// while Linux is still handing one over.
    fn read_output(&mut self, stream: usize) -> usize {
        let count = self.host.read(stream, &mut self.read_buffer);
        if count > 0 {
            let bytes = &self.read_buffer[..count];
            self.output.push(stream, bytes);
            self.stop_timer.take_if(|timer| timer.sees_end_in(bytes));
        }
        if count == self.read_buffer.len() {
            self.read_buffer.resize(MAX_READ_BUFFER_BYTES, 0);
        }
        if count >= LARGE_READ_BYTES && self.output.flush_timer.is_flooding() {
            self.host.busy_poll_output();
        }
        count
    }

    /// Moves all output that has been written so far into the logs.
    fn drain_output(&mut self) {
        for stream in 0..STREAM_COUNT {
            let mut total = 0;
            while total < MAX_DRAIN_BYTES {
                let count = self.read_output(stream);
                if count == 0 {
                    break;
                }
                total += count;
            }
        }
        self.output.flush();
    }

    fn reap(&mut self) {
        let reaped = self.host.reap();
        if let Some(ProgramExit { code, signal }) = reaped.outside_exit {
            self.drain_output();
            self.drop_input();
            self.host.end_outside();
            self.stop_timer = None;
            self.state.status.outside_exit = Some(Exit { code, signal, end: self.output.end(), at: now_ms() });
        }
        if let Some(ProgramExit { code, signal }) = reaped.exit
            && self.state.status.exit.is_none()
        {
            self.drain_output();
            self.drop_input();
            self.state.status.exit = Some(Exit { code, signal, end: self.output.end(), at: now_ms() });
        }
        if reaped.none_left && self.has_started() {
            self.finish();
        }
    }

    /// Makes the logs final, once no process is left.
    fn finish(&mut self) {
        self.drain_output();
        for log in &mut self.output.logs {
            log.retry_disk();
        }
        self.closing = None;
        self.state.status.finished = true;
    }

    /// Asks the session's processes to end. [`Self::run_timers`] kills those that do not.
    fn close(&mut self, reason: String) {
        if !self.has_started() {
            self.is_released = true;
        } else if self.closing.is_none() && !self.state.status.finished {
            self.state.status.closed = Some(reason);
            self.host.hang_up();
            let now = Instant::now();
            self.closing = Some(Closing { started_at: now, next_kill_at: now + CLOSE_GRACE_PERIOD });
        }
    }

    fn enforce_time_limit(&mut self) {
        while let Some(timer) = &mut self.stop_timer {
            let status = &mut self.state.status;
            // Once a one-shot is being stopped, the steps go on for what its shell leaves behind.
            let has_ended = status.finished || status.exit.is_some() && !timer.has_started();
            let Some(step) = timer.take_due_step(Instant::now(), self.connection.is_some()) else { return };
            if has_ended || timer.run != status.run {
                self.stop_timer = None;
                return;
            }
            status.timed_out_run = Some(timer.run);
            self.handle(step.request, &step.payload);
        }
    }

    fn run_timers(&mut self) {
        let now = Instant::now();
        self.output.run_timers(now, || has_unread_input(&self.input, &self.host));
        let Some(closing) = &mut self.closing else { return };
        if now < closing.next_kill_at {
            return;
        }
        if now - closing.started_at > CLOSE_TIMEOUT {
            self.finish();
        } else {
            closing.next_kill_at = now + KILL_INTERVAL;
            self.host.kill_all();
            self.reap();
        }
    }
}

fn has_unread_input(input: &InputQueue, host: &Host) -> bool {
    !input.is_empty() || host.has_unread_input()
}

/// What woke the keeper.
#[derive(Default)]
pub struct Ready {
    pub output: [bool; STREAM_COUNT],
    /// The connection to the daemon can be read.
    pub requests: bool,
    pub new_connection: bool,
    /// A process of the session has ended or stopped.
    pub child: bool,
    /// The system asks the keeper itself to end, or the warden of its cell has gone.
    pub terminated: bool,
}

/// What waiting for children found.
#[derive(Default)]
pub struct Reaped {
    pub exit: Option<ProgramExit>,
    pub outside_exit: Option<ProgramExit>,
    /// The session has no process any more.
    pub none_left: bool,
}

/// How the session's program ended.
#[derive(Clone, Copy)]
pub struct ProgramExit {
    pub code: i32,
    pub signal: Option<i32>,
}
