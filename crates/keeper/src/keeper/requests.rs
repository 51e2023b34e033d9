//! Carries out the daemon's requests.

use std::io;
use std::time::Instant;

use shelld_cell::channel::Confinement;

use super::time_limit::StopTimer;
use super::{Keeper, has_unread_input};
use crate::channel::{Launch, Notice, Probe, Request, TerminalUse};
use crate::system::Host;

impl Keeper {
    /// Handles the requests that have arrived, and drops the connection if it has failed.
    pub(super) fn read_requests(&mut self) {
        if self.try_read_requests().is_err() {
            self.connection = None;
        }
    }

    fn try_read_requests(&mut self) -> io::Result<()> {
        if let Some(connection) = &mut self.connection {
            connection.receive(&mut self.read_buffer)?;
        }
        while let Some(connection) = &mut self.connection
            && let Some(frame) = connection.next_frame()?
        {
            if let Some(request) = frame.message {
                self.handle(request, &frame.payload);
            }
        }
        Ok(())
    }

    pub(super) fn handle(&mut self, request: Request, payload: &[u8]) {
        self.output.flush_timer.flush_next_reads();
        let current_run = self.state.status.run;
        match request {
            Request::Start { id, launch } => {
                let result = self.start(*launch, None, payload);
                self.answer(id, result.map(|()| None));
            }
            Request::StartConfined { id, launch, confinement, outside_env } => {
                self.outside_env = outside_env;
                let result = self.start(*launch, Some(&confinement), payload);
                self.answer(id, result.map(|()| None));
            }
            Request::BeginOutside { mut launch } => {
                launch.env.splice(..0, self.outside_env.iter().cloned());
                self.begin(launch.run, |host| host.start_outside(&launch), payload);
                self.state.run_metadata = launch.run_metadata;
            }
            Request::Begin { run, run_metadata, script, line, end_marker } => {
                self.begin(run, |host| host.send_command(&script, &line), payload);
                self.state.run_metadata = run_metadata;
                self.output.flush_timer.wait_for_end_marker(end_marker, Instant::now());
            }
            Request::Prompt { line, always } => self.host.prompt(&line, always),
            Request::Input { id, run, secret } => {
                let result = if run == current_run { self.queue_input(payload, secret) } else { Ok(()) };
                self.answer(id, result.map(|()| None));
            }
            Request::CleanUpRun { run, restore_modes } => {
                if run == current_run {
                    self.drop_input();
                    if restore_modes {
                        self.host.restore_modes();
                    }
                }
            }
            Request::AppendToLog => self.append_to_log(payload),
            Request::Resize { id, cols, rows } => {
                self.append_to_log(payload);
                let result = self.host.resize(cols, rows).map_err(|error| error.to_string());
                self.answer(id, result.map(|()| None));
            }
            Request::Probe { id } => {
                let probe = self.probe();
                self.answer(id, Ok(Some(probe)));
            }
            Request::Signal { run, target, signal } => {
                // Once a run outside has ended, the target would be the shell, which had no part in it.
                if run == current_run && self.state.status.outside_exit.is_none() {
                    self.host.signal(target, signal);
                }
            }
            Request::LimitTime(limit) => self.stop_timer = StopTimer::new(limit, Instant::now()),
            Request::Close { reason } => self.close(reason),
            Request::Release => self.is_released = self.state.status.finished,
        }
    }

    /// The status goes first, so that the daemon knows a request's effects when it gets the answer.
    fn answer(&mut self, id: u64, result: Result<Option<Probe>, String>) {
        self.queue_status();
        if let Some(connection) = &mut self.connection {
            connection.queue(&Notice::Answer { id, result }, &[]);
        }
    }

    fn start(&mut self, launch: Launch, confinement: Option<&Confinement>, note: &[u8]) -> Result<(), String> {
        if self.has_started() {
            return Err("this keeper already has a program".into());
        }
        self.output.set_limit(launch.log_bytes);
        let started = self.host.start(&launch, confinement).map_err(|error| error.to_string())?;
        (self.state.status.pid, self.state.status.init_pid) = started;
        self.output.append(note);
        self.state.status.run = launch.run;
        self.state.status.run_start = self.output.end();
        self.state.session_metadata = launch.session_metadata;
        self.state.run_metadata = launch.run_metadata;
        Ok(())
    }

    fn begin(&mut self, run: u64, start: impl FnOnce(&mut Host) -> io::Result<()>, note: &[u8]) {
        self.drain_output();
        self.drop_input();
        // The shell can start work while the note is written, since its output is not read until afterwards.
        let sent = start(&mut self.host);
        self.output.append(note);
        let status = &mut self.state.status;
        status.run = run;
        status.outside_exit = None;
        status.run_start = self.output.end();
        status.run_error = sent.err().map(|error| error.to_string());
    }

    fn append_to_log(&mut self, bytes: &[u8]) {
        self.drain_output();
        self.output.append(bytes);
    }

    /// The first `secret_length` bytes are a secret, whose echo must not reach the log.
    fn queue_input(&mut self, bytes: &[u8], secret_length: usize) -> Result<(), String> {
        if secret_length > 0 {
            let modes = self.host.modes();
            // What was printed before cannot be the echo, so it must not pass through the filter.
            self.drain_output();
            let is_password_prompt = modes.canonical && !modes.echo;
            if !is_password_prompt {
                self.output.expect_echo(&bytes[..secret_length.min(bytes.len())])?;
            }
        }
        self.input.push(bytes)?;
        self.write_input();
        Ok(())
    }

    /// The order matters: a program that has taken its input and is asleep after that has printed its response,
    /// and the second drain shows whether it printed anything that the first one missed.
    fn probe(&mut self) -> Probe {
        self.drain_output();
        let end = self.output.end();
        let unread = has_unread_input(&self.input, &self.host);
        let (users, timing) = self.host.probe();
        let terminal = TerminalUse { unread, modes: Some(self.host.modes()), ..users };
        self.drain_output();
        Probe { end, terminal, timing, after_escape: self.input.ends_with_escape() }
    }
}
