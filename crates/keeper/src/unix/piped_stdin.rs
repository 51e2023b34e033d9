//! Takes a one-shot's stdin from the client that asked for it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::time::Duration;

/// The client has a thread that waits only for this.
const TIMEOUT: Duration = Duration::from_secs(10);

pub fn receive(socket: &Path) -> io::Result<File> {
    try_receive(socket).map_err(|error| io::Error::other(format!("its stdin was not handed over: {error}")))
}

fn try_receive(socket: &Path) -> io::Result<File> {
    let client = shelld_os::ipc::connect_unix(socket)?;
    client.set_read_timeout(Some(TIMEOUT))?;
    let (_, [descriptor]) = shelld_os::unix::receive_descriptors(&client, &mut [0])?;
    let stdin = File::from(descriptor);
    let file_type = stdin.metadata()?.file_type();
    // A folder or a device would be a way past the walls.
    if !(file_type.is_file() || file_type.is_fifo() || file_type.is_socket()) {
        return Err(io::Error::other("it is no file, pipe or socket"));
    }
    Ok(stdin)
}
