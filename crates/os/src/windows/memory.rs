//! A process's command line and directory, which Windows keeps only in that process's own memory.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::AsRawHandle;
use std::path::PathBuf;
use std::ptr::null_mut;

use widestring::{U16CStr, U16CString};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::{IsWow64Process, PROCESS_VM_READ};
use windows_sys::Win32::UI::Shell::CommandLineToArgvW;

use super::check;
use super::security::Local;
use super::table::Opened;

// Places in the process's environment block and in its parameters, counted in words.
const PARAMETERS: usize = 4;
const DIRECTORY: usize = 16 / size_of::<usize>() + 5;
const COMMAND_LINE: usize = DIRECTORY + 7;

/// A process's command line, split as most programs split it.
pub fn argv(pid: u32) -> Option<Vec<String>> {
    let line = U16CString::from_vec_truncate(parameter(&Opened::new(pid, PROCESS_VM_READ).ok()?, COMMAND_LINE)?);
    let mut count = 0;
    // SAFETY: `line` ends in a NUL. What comes back is null, or `count` pointers to strings in the same block.
    unsafe {
        let block = Local(CommandLineToArgvW(line.as_ptr(), &mut count).cast());
        let words =
            (!block.0.is_null()).then(|| std::slice::from_raw_parts(block.0.cast::<*const u16>(), count as usize))?;
        Some(words.iter().map(|word| U16CStr::from_ptr_str(*word).to_string_lossy()).collect())
    }
}

/// A process's directory, with links resolved. A 32-bit process keeps it elsewhere, and gives `None`.
pub fn cwd(pid: u32) -> Option<PathBuf> {
    let (process, mut is_narrow) = (Opened::new(pid, PROCESS_VM_READ).ok()?, 0);
    // SAFETY: the handle is open.
    check(unsafe { IsWow64Process(process.0.as_raw_handle(), &mut is_narrow) }).ok()?;
    crate::canonicalize(OsString::from_wide(&parameter(&process, DIRECTORY).filter(|_| is_narrow == 0)?)).ok()
}

/// Each is two words: a length in bytes in the low 16 bits, and an address.
fn parameter(process: &Opened, place: usize) -> Option<Vec<u16>> {
    let block = read::<usize>(process, process.basics()?.PebBaseAddress as usize, PARAMETERS + 1)?;
    let parameters = read::<usize>(process, block[PARAMETERS], place + 2)?;
    read(process, parameters[place + 1], (parameters[place] & 0xffff) / 2).filter(|text| !text.is_empty())
}

fn read<Number: Copy + From<u16>>(process: &Opened, address: usize, count: usize) -> Option<Vec<Number>> {
    let mut numbers = vec![Number::from(0); count];
    let (process, size) = (process.0.as_raw_handle(), size_of_val(&numbers[..]));
    // SAFETY: `size` is that of the buffer, and any bits make a number. The system checks the other process's address.
    check(unsafe { ReadProcessMemory(process, address as *const _, numbers.as_mut_ptr().cast(), size, null_mut()) })
        .ok()?;
    Some(numbers)
}
