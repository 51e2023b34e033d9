//! Messages that carry descriptors. Each is one JSON value, sent in one piece.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use serde::Serialize;
use serde::de::DeserializeOwned;
use shelld_os::unix::{receive_descriptors, send_descriptors};

/// A socket takes this much in one piece.
const MAX_MESSAGE_BYTES: usize = 32 << 10;

pub fn send(socket: impl AsFd, message: &impl Serialize, descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    if json.len() > MAX_MESSAGE_BYTES {
        return Err(io::Error::other("the lists of `[confine]` are too long"));
    }
    send_descriptors(socket, &json, descriptors)
}

pub fn receive<Message: DeserializeOwned, const COUNT: usize>(
    socket: impl AsFd,
) -> io::Result<(Message, [OwnedFd; COUNT])> {
    let mut json = vec![0; MAX_MESSAGE_BYTES];
    let (length, descriptors) = receive_descriptors(socket, &mut json)?;
    Ok((serde_json::from_slice(&json[..length])?, descriptors))
}
