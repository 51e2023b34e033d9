//! The keeper's loop: wait, move bytes, obey the daemon, and say what changed. The same on every system.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{fs, io};

use crate::LAST_WORDS;
use crate::channel::{Exit, Greeting, Launch, Notice, Probe, Request, Status, VERSION};
use crate::input::{InputQueue, MAX_QUEUED};
use crate::link::Link;
use crate::output::{MAX_SECRETS, Output};
use crate::system::Host;

const READ_BYTES: usize = 16 << 10;
const PLENTY_BYTES: usize = 1 << 10;
/// How much of a flood is read before the daemon's requests are looked at again.
const TURN_BYTES: usize = 64 << 10;
/// More than a terminal or a pipe holds, so draining this much gets all that was written before.
const DRAIN_BYTES: usize = 1 << 20;
/// How long a keeper waits for the daemon that started it.
const FIRST_CONTACT: Duration = Duration::from_secs(30);
/// How long processes have to end by themselves when the session is closed.
const CLOSE_GRACE: Duration = Duration::from_secs(1);
/// How often a keeper whose session has ended on a full disk tries again to leave word of it.
const LAST_WORDS_RETRY: Duration = Duration::from_secs(2);
const KILL_INTERVAL: Duration = Duration::from_millis(20);
/// A process of another user, or one stuck in the kernel, cannot be killed. It is given up after this long.
const CLOSE_PATIENCE: Duration = Duration::from_secs(10);

type Answer = Result<Option<Probe>, String>;

pub struct Keeper {
    folder: PathBuf,
    host: Host,
    link: Option<Link>,
    output: Output,
    input: InputQueue,
    scratch: Vec<u8>,
    state: Greeting,
    /// The status that the daemon has.
    reported: Status,
    /// Until when a keeper without a program waits for a daemon.
    contact_due: Instant,
    /// When closing began, and when processes are next killed.
    closing: Option<(Instant, Instant)>,
    released: bool,
}

impl Keeper {
    pub fn open(folder: &Path) -> io::Result<Self> {
        shelld_os::create_private_dir(folder)?;
        std::env::set_current_dir(folder)?;
        let host = Host::open(folder)?;
        let mut output = Output::new(folder);
        output.logs[0].prepare();
        let (keeper_pid, terminal) = (std::process::id(), host.terminal_path());
        Ok(Self {
            folder: folder.to_owned(),
            state: Greeting { version: VERSION, keeper_pid, terminal, ..Greeting::default() },
            host,
            output,
            link: None,
            input: InputQueue::default(),
            scratch: vec![0; READ_BYTES],
            reported: Status::default(),
            contact_due: Instant::now() + FIRST_CONTACT,
            closing: None,
            released: false,
        })
    }

    pub fn serve(mut self) {
        while !self.may_leave() {
            let unused = (self.link.is_none() && !self.has_started()).then_some(self.contact_due);
            let unheard = (self.link.is_none() && self.state.status.gone).then(|| Instant::now() + LAST_WORDS_RETRY);
            let due =
                [self.output.due(), self.closing.map(|(_, due)| due), unused, unheard].into_iter().flatten().min();
            let ready = self.host.wait(self.link.as_ref(), !self.input.is_empty(), due);

            for stream in (0..2).filter(|stream| ready.output[*stream]) {
                self.take_turn(stream);
            }
            if ready.link {
                self.obey();
            }
            if ready.connection {
                self.greet();
            }
            if ready.terminated {
                self.close("lost".into());
            }
            if ready.child {
                self.reap();
            }
            self.write_input();
            self.keep_time();
            self.report();
        }
        self.host.leave();
        if !self.has_started() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }

    fn has_started(&self) -> bool {
        self.state.status.pid != 0
    }

    /// With no daemon to tell, the end is left on disk. If that fails, the keeper stays to tell the next one.
    fn may_leave(&mut self) -> bool {
        if self.released || self.link.is_some() {
            return self.released;
        }
        if !self.has_started() {
            return self.contact_due <= Instant::now();
        }
        let leave_word = || {
            let path = self.folder.join(LAST_WORDS);
            let file = shelld_os::private_file().write(true).create(true).truncate(true).open(path)?;
            io::Write::write_all(&mut &file, &serde_json::to_vec(&self.state)?)
        };
        self.state.status.gone && (leave_word().is_ok() || !self.folder.exists())
    }

    fn greet(&mut self) {
        let Some(stream) = self.host.accept() else { return };
        self.update_status();
        let mut link = Link::new(stream);
        link.queue(&Notice::Greeting(Box::new(self.state.clone())), &[]);
        self.link = Some(link);
        self.reported = Status::default();
        self.contact_due = Instant::now();
    }

    fn obey(&mut self) {
        let mut connected = self.link.as_mut().is_some_and(|link| link.fill(&mut self.scratch).is_ok());
        while let Some(link) = self.link.as_mut().filter(|_| connected) {
            match link.next_frame() {
                Ok(Some(frame)) => frame.message.into_iter().for_each(|request| self.handle(request, &frame.payload)),
                Ok(None) => return,
                Err(_) => connected = false,
            }
        }
        self.link = None;
    }

    fn handle(&mut self, request: Request, payload: &[u8]) {
        self.output.pace.hurry();
        let current = self.state.status.run;
        let (id, result) = match request {
            Request::Start { id, launch } => (id, self.start(*launch, payload)),
            Request::Input { id, run, .. } if run != current => (id, Ok(None)),
            Request::Input { id, secret, .. } => (id, self.type_in(payload, secret)),
            Request::Probe { id } => (id, Ok(Some(self.probe()))),
            Request::Resize { id, cols, rows } => {
                self.note(payload);
                (id, self.host.resize(cols, rows).map(|()| None).map_err(|error| error.to_string()))
            }
            Request::Begin { run, memo, script, line, cue } => {
                self.begin(run, memo, &script, &line, payload);
                return self.output.pace.await_cue(cue, Instant::now());
            }
            Request::Prompt { line, always } => return self.host.prompt(&line, always),
            Request::Tidy { run, .. } | Request::Signal { run, .. } if run != current => return,
            Request::Tidy { restore_modes, .. } => return self.tidy(restore_modes),
            Request::Signal { target, signal, .. } => return self.host.signal(target, signal),
            Request::Note => return self.note(payload),
            Request::Close { reason } => return self.close(reason),
            Request::Release => return self.released = self.state.status.gone,
        };
        self.queue_status();
        if let Some(link) = &mut self.link {
            link.queue(&Notice::Answer { id, result }, &[]);
        }
    }

    fn start(&mut self, launch: Launch, note: &[u8]) -> Answer {
        if self.has_started() {
            return Err("this keeper already has a program".into());
        }
        self.output.set_limit(launch.log_bytes);
        self.state.status.pid = self.host.start(&launch).map_err(|error| error.to_string())?;
        self.output.note(note);
        (self.state.status.run, self.state.status.run_start) = (launch.run, self.output.end());
        (self.state.session_memo, self.state.run_memo) = (launch.session_memo, launch.run_memo);
        Ok(None)
    }

    fn begin(&mut self, run: u64, memo: String, script: &str, line: &str, note: &[u8]) {
        self.drain();
        self.tidy(false);
        // The shell can set to work while the note is written: its output is not read until afterwards.
        let status = &mut self.state.status;
        status.run_error = self.host.hand_over(script, line).err().map(|error| error.to_string());
        self.output.note(note);
        self.state.run_memo = memo;
        (status.run, status.run_start) = (run, self.output.end());
    }

    fn tidy(&mut self, restore_modes: bool) {
        self.input = InputQueue::default();
        self.host.drop_input();
        self.output.forget_secrets();
        if restore_modes {
            self.host.restore_modes();
        }
    }

    fn note(&mut self, bytes: &[u8]) {
        self.drain();
        self.output.note(bytes);
    }

    fn type_in(&mut self, bytes: &[u8], secret: usize) -> Answer {
        if secret > 0 {
            let modes = self.host.modes();
            // What was printed before cannot be the echo, and at a password prompt there is none.
            self.drain();
            if (modes.echo || !modes.canonical) && !self.output.expect_echo(&bytes[..secret.min(bytes.len())]) {
                return Err(format!("the program has yet to take {MAX_SECRETS} earlier secrets"));
            }
        }
        if !self.input.push(bytes) {
            return Err(format!("{} MiB of earlier input are still unread", MAX_QUEUED >> 20));
        }
        self.write_input();
        Ok(None)
    }

    fn write_input(&mut self) {
        if !self.input.is_empty() {
            self.input.write_with(self.host.modes(), |bytes| self.host.write(bytes));
        }
    }

    fn has_unread_input(&self) -> bool {
        !self.input.is_empty() || self.host.has_unread_input()
    }

    /// The order matters: a program that has taken its input and is asleep after that has printed its response,
    /// and the second drain shows whether it printed anything that the first one missed.
    fn probe(&mut self) -> Probe {
        self.drain();
        let (end, unread) = (self.output.end(), self.has_unread_input());
        let foreground = self.host.foreground();
        let modes = self.host.modes();
        self.drain();
        Probe { end, unread, modes, foreground }
    }

    /// A read that brings much has most likely left more, which saves asking.
    fn take_turn(&mut self, stream: usize) {
        let mut total = 0;
        while total < TURN_BYTES
            && let count @ PLENTY_BYTES.. = self.read_output(stream)
        {
            total += count;
            if self.output.pace.is_flooding() {
                self.host.linger();
            }
        }
    }

    fn read_output(&mut self, stream: usize) -> usize {
        let count = self.host.read(stream, &mut self.scratch);
        if count > 0 {
            self.output.push(stream, &self.scratch[..count]);
        }
        count
    }

    fn drain(&mut self) {
        for stream in 0..2 {
            let mut total = 0;
            while total < DRAIN_BYTES {
                match self.read_output(stream) {
                    0 => break,
                    count => total += count,
                }
            }
        }
        self.output.flush();
    }

    fn reap(&mut self) {
        let reaped = self.host.reap();
        if let Some((code, signal)) = reaped.exit.filter(|_| self.state.status.exit.is_none()) {
            self.drain();
            self.tidy(false);
            self.state.status.exit = Some(Exit { code, signal, end: self.output.end(), at: now_ms() });
        }
        if reaped.none_left && self.has_started() {
            self.finish();
        }
    }

    fn finish(&mut self) {
        self.drain();
        self.output.logs.iter_mut().for_each(|log| log.retry_disk());
        self.closing = None;
        self.state.status.gone = true;
    }

    fn close(&mut self, reason: String) {
        if !self.has_started() {
            self.released = true;
        } else if self.closing.is_none() && !self.state.status.gone {
            self.state.status.closed = Some(reason);
            self.host.hang_up();
            self.closing = Some((Instant::now(), Instant::now() + CLOSE_GRACE));
        }
    }

    fn keep_time(&mut self) {
        let now = Instant::now();
        self.output.tick(now, || !self.input.is_empty() || self.host.has_unread_input());
        match self.closing.filter(|(_, due)| *due <= now) {
            Some((began, _)) if now - began > CLOSE_PATIENCE => self.finish(),
            Some((began, _)) => {
                self.closing = Some((began, now + KILL_INTERVAL));
                self.host.kill_all();
                self.reap();
            }
            None => {}
        }
    }

    fn update_status(&mut self) {
        let logs = self.output.logs.each_ref().map(|log| log.extent());
        if logs != self.state.status.logs {
            (self.state.status.logs, self.state.status.output_at) = (logs, now_ms());
            self.state.status.streaming = self.output.pace.was_streaming;
        }
    }

    fn queue_status(&mut self) {
        self.update_status();
        let Some(link) = self.link.as_mut().filter(|_| self.reported != self.state.status) else { return };
        for (stream, log) in self.output.logs.iter().enumerate() {
            if let Some(bytes) = log.spill() {
                link.queue(&Notice::Spill { stream, start: log.extent().first }, bytes);
            }
        }
        self.reported = self.state.status.clone();
        link.queue(&Notice::Status(self.reported.clone()), &[]);
    }

    fn report(&mut self) {
        self.update_status();
        self.flush_link();
        if self.output.pace.due().is_none() && self.link.as_ref().is_some_and(|link| !link.is_backed_up()) {
            self.queue_status();
            self.flush_link();
        }
    }

    fn flush_link(&mut self) {
        self.link.take_if(|link| link.flush().is_err());
    }
}

fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}

/// What woke the keeper.
#[derive(Default)]
pub struct Ready {
    pub output: [bool; 2],
    pub link: bool,
    pub connection: bool,
    pub child: bool,
    /// The system asks the keeper itself to end.
    pub terminated: bool,
}

/// What waiting for children found.
#[derive(Default)]
pub struct Reaped {
    /// The program's exit code, and the signal that ended it.
    pub exit: Option<(i32, Option<i32>)>,
    pub none_left: bool,
}
