//! Files that only their owner can open. A file takes its access list from its folder.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::ptr::null_mut;

use widestring::U16CString;
use windows_sys::Win32::Security::Authorization::{SE_FILE_OBJECT, SetNamedSecurityInfoW};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorDacl, PROTECTED_DACL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{CreateDirectoryW, FILE_FLAG_BACKUP_SEMANTICS, READ_CONTROL};

use super::check;
use super::security::{self, ADMINISTRATORS, Descriptor};

/// Creates a folder that only this user and the system can open, or makes an existing one of ours private.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let user = security::user()?;
    let description = format!("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;{user})");
    let wanted = Descriptor::parse(&U16CString::from_str_truncate(description))?;
    let (Some(above), Some(last)) = (path.parent(), path.file_name()) else { return Err(not_ours()) };
    fs::create_dir_all(above)?;
    // The prefix that `std` adds lifts the limit on a path's length.
    let name = U16CString::from_os_str(above.canonicalize()?.join(last)).map_err(io::Error::other)?;
    // SAFETY: `name` ends in a NUL, and `wanted` outlives the call.
    match check(unsafe { CreateDirectoryW(name.as_ptr(), &wanted.attributes()) }) {
        Err(_) if path.is_dir() => {}
        created => return created,
    }

    let (owner, present) = describe(path)?;
    if owner != user && owner != ADMINISTRATORS {
        return Err(not_ours());
    }
    // Setting the list visits every file under the folder.
    if present.entries()? == wanted.entries()? {
        return Ok(());
    }
    let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    let (mut list, mut is_present, mut is_default) = (null_mut(), 0, 0);
    // SAFETY: `list` points into `wanted`, which outlives its use, and `name` ends in a NUL.
    unsafe {
        check(GetSecurityDescriptorDacl(wanted.0.0, &mut is_present, &mut list, &mut is_default))?;
        match SetNamedSecurityInfoW(name.as_ptr(), SE_FILE_OBJECT, parts, null_mut(), null_mut(), list, null_mut()) {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code.cast_signed())),
        }
    }
}

fn not_ours() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "the folder is not this user's alone")
}

fn describe(folder: &Path) -> io::Result<(String, Descriptor)> {
    Descriptor::of(
        File::options().access_mode(READ_CONTROL).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder)?.as_handle(),
    )
}

/// Options that create a file as private as its folder.
pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

/// Batch files do not count: their arguments cannot be quoted safely.
pub fn is_executable(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("exe") || ending.eq_ignore_ascii_case("com"))
        && path.is_file()
}

/// Reads at an offset, so that several threads can share one file.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_folder_lets_in_the_user_and_the_system() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("a").join("b");
        for _ in 0..2 {
            create_private_dir(&folder).unwrap();
            let entries = describe(&folder).unwrap().1.entries().unwrap();
            assert!(
                entries.starts_with("(A;OICI;FA;;;SY)(A;OICI;FA;;;") && entries.matches('(').count() == 2,
                "{entries}"
            );
        }
        fs::write(folder.join("file"), "text").unwrap();
    }
}
