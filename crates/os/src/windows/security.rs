//! Who this process is, and security descriptors that let nobody else in.

use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle};
use std::ptr::null_mut;

use widestring::{U16CStr, U16CString};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSecurityDescriptorToStringSecurityDescriptorW, ConvertSidToStringSidW,
    ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo, SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES,
    TOKEN_INFORMATION_CLASS, TOKEN_QUERY, TokenElevation, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{check, own};

/// The group that owns what an elevated process creates.
pub const ADMINISTRATORS: &str = "S-1-5-32-544";

/// Memory that the system has allocated for us.
pub struct Local(pub *mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or came from a call that leaves the freeing to us.
        unsafe { LocalFree(self.0) };
    }
}

impl Local {
    /// # Safety
    /// It holds UTF-16 with a NUL at the end.
    unsafe fn text(&self) -> String {
        // SAFETY: the caller's promise.
        unsafe { U16CStr::from_ptr_str(self.0.cast()) }.to_string_lossy()
    }
}

/// This user's SID, as text.
pub fn user() -> io::Result<String> {
    // SAFETY: the answer begins with a pointer to the SID, which lies further on in it.
    about_token(TokenUser, |answer| unsafe { sid_text(answer[0] as PSID) })?
}

/// The description of an object that only this user can open. What an elevated process serves is also closed to the
/// user's other processes, which would gain its rights.
pub fn for_user_alone() -> io::Result<U16CString> {
    let is_elevated = about_token(TokenElevation, |answer| answer[0] != 0)?;
    let (user, label) = (user()?, if is_elevated { "S:(ML;;NWNR;;;HI)" } else { "" });
    Ok(U16CString::from_str_truncate(format!("O:{user}D:P(A;;GA;;;{user}){label}")))
}

fn about_token<T>(class: TOKEN_INFORMATION_CLASS, read: impl FnOnce(&[usize]) -> T) -> io::Result<T> {
    let (mut token, mut answer, mut length) = (null_mut(), [0usize; 32], 0);
    // This class insists on its exact size.
    let size = if class == TokenElevation { size_of::<u32>() } else { size_of_val(&answer) } as u32;
    // SAFETY: the token is opened here, and `answer` has at least `size` bytes.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = own(token)?;
        check(GetTokenInformation(token.as_raw_handle(), class, answer.as_mut_ptr().cast(), size, &mut length))?;
    }
    Ok(read(&answer))
}

/// # Safety
/// `sid` points at a SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = Local(null_mut());
    // SAFETY: the caller's promise. On success `text` is a string.
    unsafe { check(ConvertSidToStringSidW(sid, (&raw mut text.0).cast())).map(|()| text.text()) }
}

/// A security descriptor.
pub struct Descriptor(pub Local);

impl Descriptor {
    pub fn parse(description: &U16CStr) -> io::Result<Self> {
        let mut parsed = Local(null_mut());
        // SAFETY: `description` ends in a NUL.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                description.as_ptr(),
                SDDL_REVISION_1,
                &mut parsed.0,
                null_mut(),
            )
        })?;
        Ok(Self(parsed))
    }

    /// For creating an object. They point into `self`.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0.0, bInheritHandle: 0 }
    }

    /// The owner and the descriptor of a file, a folder or a pipe.
    pub fn of(object: BorrowedHandle<'_>) -> io::Result<(String, Self)> {
        let (object, parts) = (object.as_raw_handle(), OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
        let (mut owner, mut found) = (null_mut(), Local(null_mut()));
        // SAFETY: `owner` points into `found`, which outlives its use.
        unsafe {
            match GetSecurityInfo(
                object,
                SE_FILE_OBJECT,
                parts,
                &mut owner,
                null_mut(),
                null_mut(),
                null_mut(),
                &mut found.0,
            ) {
                0 if owner.is_null() => Ok((String::new(), Self(found))),
                0 => Ok((sid_text(owner)?, Self(found))),
                code => Err(io::Error::from_raw_os_error(code.cast_signed())),
            }
        }
    }

    /// Who is let in, as text that can be compared.
    pub fn entries(&self) -> io::Result<String> {
        let mut text = Local(null_mut());
        // SAFETY: this holds a descriptor. On success `text` is a string.
        let text = unsafe {
            check(ConvertSecurityDescriptorToStringSecurityDescriptorW(
                self.0.0,
                SDDL_REVISION_1,
                DACL_SECURITY_INFORMATION,
                (&raw mut text.0).cast(),
                null_mut(),
            ))?;
            text.text()
        };
        Ok(text.trim_start_matches(|character| character != '(').to_owned())
    }
}
