//! Drives a program on a real terminal, and shows what a person would see.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::*;

const COLS: u16 = 100;
const ROWS: u16 = 30;

/// The program is killed when this is dropped.
pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    reader: JoinHandle<()>,
    first_modes: String,
}

impl Terminal {
    pub fn spawn(bed: &Bed, program: &str, args: &[&str]) -> Self {
        let pty = native_pty_system().openpty(PtySize { cols: COLS, rows: ROWS, ..PtySize::default() }).unwrap();
        let first_modes = modes(&*pty.master);
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&bed.work);
        command.env_clear();
        bed.env.iter().for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        let child = pty.slave.spawn_command(command).unwrap();
        let seen = Arc::new(Mutex::new((vt100::Parser::new(side(ROWS), side(COLS), 0), Vec::new())));
        let (mut output, shared) = (pty.master.try_clone_reader().unwrap(), seen.clone());
        let reader = thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let (screen, bytes) = &mut *shared.lock().unwrap();
                screen.process(&buffer[..length]);
                bytes.extend(&buffer[..length]);
            }
        });
        Self { keys: pty.master.take_writer().unwrap(), master: pty.master, child, seen, reader, first_modes }
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        self.seen.lock().unwrap().0.screen_mut().set_size(side(rows), side(cols));
        self.master.resize(PtySize { cols, rows, ..PtySize::default() }).unwrap();
    }

    pub fn screen(&self) -> vt100::Screen {
        self.seen.lock().unwrap().0.screen().clone()
    }

    pub fn text(&self) -> String {
        self.screen().contents()
    }

    /// All that the program has written, with its escapes.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into_owned()
    }

    /// Waits until the screen shows `part`.
    #[track_caller]
    pub fn wait_for(&self, part: &str) {
        let is_shown = within_patience(|| self.text().contains(part).then_some(())).is_some();
        assert!(is_shown, "the screen never showed {part:?}:\n{}", self.text());
    }

    /// Waits for the program's end and the last of its output, and gives its exit code. A signal gives 1.
    #[track_caller]
    pub fn finish(&mut self) -> u32 {
        let status = within_patience(|| self.child.try_wait().unwrap());
        let Some(status) = status else { panic!("the program did not end:\n{}", self.text()) };
        eventually("the end of the output", || self.reader.is_finished());
        status.exit_code()
    }

    /// The line discipline is as it was at the start, and no mode of the screen is left on.
    #[track_caller]
    pub fn assert_restored(&self) {
        assert_eq!(modes(&*self.master), self.first_modes);
        let (screen, fresh) = (self.screen(), vt100::Parser::default());
        assert_eq!(screen.input_mode_formatted(), fresh.screen().input_mode_formatted());
        assert_eq!(screen.attributes_formatted(), fresh.screen().attributes_formatted());
        assert!(!screen.alternate_screen() && !screen.hide_cursor());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            signal(self.pid(), rustix::process::Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

fn side(cells: u16) -> NonZeroU16 {
    NonZeroU16::new(cells).unwrap()
}

fn modes(master: &dyn MasterPty) -> String {
    let termios = master.get_termios().unwrap();
    format!("{:?} {:?} {:?}", termios.input_flags, termios.output_flags, termios.local_flags)
}
