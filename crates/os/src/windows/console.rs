//! The console of a session's programs, seen from inside. A pseudoconsole shows its modes and its unread input only
//! to a process that is attached to it.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    AttachConsole, CTRL_C_EVENT, ENABLE_ECHO_INPUT, ENABLE_LINE_INPUT, FlushConsoleInputBuffer, FreeConsole,
    GenerateConsoleCtrlEvent, GetConsoleMode, GetConsoleProcessList, INPUT_RECORD, KEY_EVENT, PeekConsoleInputW,
    SetConsoleCtrlHandler, SetConsoleMode,
};
use windows_sys::core::BOOL;

use super::{OwnJob, check};

/// How much unread input is looked at.
const MAX_EVENTS: usize = 64;
const MAX_ATTACHED: usize = 4096;

/// This process's attachment. A process has one at most.
#[derive(Debug)]
pub struct Console {
    job: OwnJob,
    input: File,
}

#[derive(Debug, Clone, Copy)]
pub struct InputMode(u32);

impl InputMode {
    pub fn gathers_lines(self) -> bool {
        self.0 & ENABLE_LINE_INPUT != 0
    }

    pub fn echoes(self) -> bool {
        self.0 & ENABLE_ECHO_INPUT != 0
    }
}

impl Console {
    /// Leaves the parent's console, and lets children hear Ctrl-C: deafness to it is inherited.
    pub fn prepare_for_children() {
        // SAFETY: neither takes a pointer.
        unsafe {
            FreeConsole();
            SetConsoleCtrlHandler(None, 0);
        }
    }

    /// Attaches to the console of the job's oldest process, which may not have one yet. Start no child after this.
    pub fn attach(job: OwnJob) -> io::Result<Self> {
        unsafe extern "system" fn ignore(_: u32) -> BOOL {
            1
        }
        let oldest = job.members().into_iter().next().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: the handler does nothing. Attaching forgets handlers, but not the flag that ignores Ctrl-C.
        unsafe {
            check(SetConsoleCtrlHandler(None, 1))?;
            check(AttachConsole(oldest.pid))?;
            SetConsoleCtrlHandler(Some(ignore), 1);
        }
        let input = File::options().read(true).write(true).open("CONIN$").inspect_err(|_| leave())?;
        Ok(Self { job, input })
    }

    pub fn mode(&self) -> Option<InputMode> {
        let mut mode = 0;
        // SAFETY: the handle is open.
        check(unsafe { GetConsoleMode(self.input.as_raw_handle(), &mut mode) }).ok().map(|()| InputMode(mode))
    }

    pub fn set_mode(&self, mode: InputMode) {
        // SAFETY: the handle is open.
        unsafe { SetConsoleMode(self.input.as_raw_handle(), mode.0) };
    }

    /// A read leaves the release of its last key behind, so only presses count.
    pub fn has_unread_keys(&self) -> bool {
        let (mut events, mut count) = ([INPUT_RECORD::default(); MAX_EVENTS], 0);
        // SAFETY: the length is that of the buffer, and an event's type says which part of the union it uses.
        unsafe {
            PeekConsoleInputW(self.input.as_raw_handle(), events.as_mut_ptr(), MAX_EVENTS as u32, &mut count);
            let is_press =
                |event: &INPUT_RECORD| u32::from(event.EventType) == KEY_EVENT && event.Event.KeyEvent.bKeyDown != 0;
            events.iter().take(count as usize).any(is_press)
        }
    }

    pub fn drop_input(&self) {
        // SAFETY: the handle is open.
        unsafe { FlushConsoleInputBuffer(self.input.as_raw_handle()) };
    }

    /// Sends Ctrl-C to all who share the console, unless one of them is not in the job.
    pub fn interrupt(&self) {
        let mut attached = vec![0u32; MAX_ATTACHED];
        // SAFETY: the length is that of the buffer.
        let count = unsafe { GetConsoleProcessList(attached.as_mut_ptr(), MAX_ATTACHED as u32) } as usize;
        let own = self.job.pids();
        let is_stranger = |pid: &u32| !own.contains(pid) && (crate::is_alive(*pid) || super::table::is_hidden(*pid));
        if count > 0 && attached.get(..count).is_some_and(|attached| !attached.iter().any(is_stranger)) {
            // SAFETY: takes only numbers.
            unsafe { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) };
        }
    }
}

/// Closing a pseudoconsole ends every process that is still attached, so this must come first.
impl Drop for Console {
    fn drop(&mut self) {
        leave();
    }
}

fn leave() {
    // SAFETY: takes nothing.
    unsafe { FreeConsole() };
}
