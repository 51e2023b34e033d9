//! The keeper's named pipes: one for the daemon, and the private way into a live shell.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, thread};

use shelld_os::ipc::{self, Pipe};

use super::queue::{Bell, Queue};
use crate::{COMMAND_FILE, SHELL_INPUT, SOCKET};

/// The pause after a failure to accept.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Gives the daemons that connect.
pub fn listen(folder: &Path, bell: &Bell) -> io::Result<mpsc::Receiver<Pipe>> {
    let (listener, bell) = (ipc::bind(&folder.join(SOCKET))?, bell.clone());
    let (sender, accepted) = mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || {
        loop {
            match listener.accept().map(|pipe| sender.send(pipe)) {
                Ok(Ok(())) => bell.ring(),
                Ok(Err(_)) => return,
                Err(_) => thread::sleep(ACCEPT_PAUSE),
            }
        }
    })?;
    Ok(accepted)
}

/// A connection to the daemon that never blocks.
pub struct Stream {
    pipe: Arc<Pipe>,
    incoming: Queue,
    outgoing: Queue,
}

impl Stream {
    pub fn new(pipe: Pipe, bell: &Bell) -> io::Result<Self> {
        let pipe = Arc::new(pipe);
        let (reader, writer) = (Shared(pipe.clone()), Shared(pipe.clone()));
        Ok(Self { pipe, outgoing: Queue::into_sink(bell, || Ok(writer))?, incoming: Queue::from_source(bell, reader)? })
    }

    pub fn is_readable(&self) -> bool {
        self.incoming.is_busy() || self.incoming.is_closed()
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let has_ended = self.incoming.is_closed();
        match self.incoming.take(buffer) {
            0 if !has_ended => Err(io::ErrorKind::WouldBlock.into()),
            count => Ok(count),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.outgoing.put(bytes)? {
            0 => Err(io::ErrorKind::WouldBlock.into()),
            count => Ok(count),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.incoming.close();
        self.outgoing.close();
        ipc::disconnect(&self.pipe);
    }
}

struct Shared(Arc<Pipe>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
    }

    /// A pipe's own flush would wait for the daemon to read.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A pipe for short fixed lines, which the shell opens once, and a file for the command itself.
pub struct ShellChannel {
    lines: Queue,
    command: PathBuf,
}

impl ShellChannel {
    pub fn create(folder: &Path, bell: &Bell) -> io::Result<Self> {
        let listener = ipc::bind(&folder.join(SHELL_INPUT))?;
        Ok(Self { lines: Queue::into_sink(bell, move || listener.accept())?, command: folder.join(COMMAND_FILE) })
    }

    /// The file is closed again, or the shell could not open it.
    pub fn hand_over(&self, script: &str, line: &str) -> io::Result<()> {
        fs::write(&self.command, script)?;
        if self.lines.put(line.as_bytes())? < line.len() { Err(io::ErrorKind::WriteZero.into()) } else { Ok(()) }
    }

    /// The queue is busy until the shell has read: that is what flushing a pipe waits for.
    pub fn prompt(&self, line: &str, always: bool) {
        if always || !self.lines.is_busy() {
            let _ = self.lines.put(line.as_bytes());
        }
    }
}

impl Drop for ShellChannel {
    fn drop(&mut self) {
        self.lines.close();
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_shell_gets_its_lines_in_order_and_no_needless_prompt() {
        let (scratch, bell) = (tempfile::tempdir().unwrap(), Bell::default());
        let channel = ShellChannel::create(scratch.path(), &bell).unwrap();
        channel.hand_over("the command", "run\n").unwrap();
        channel.prompt("needless\n", false);
        channel.prompt("always\n", true);

        let pipe = fs::File::open(fs::read_to_string(scratch.path().join(SHELL_INPUT)).unwrap()).unwrap();
        let mut lines = BufReader::new(pipe).lines().map(Result::unwrap);
        assert_eq!(lines.by_ref().take(2).collect::<Vec<_>>(), ["run", "always"]);
        assert_eq!(fs::read_to_string(scratch.path().join(COMMAND_FILE)).unwrap(), "the command");

        while channel.lines.is_busy() {
            bell.wait(None);
        }
        channel.prompt("again\n", false);
        assert_eq!(lines.next().unwrap(), "again");
        drop(channel);
        assert_eq!(lines.next(), None);
    }
}
