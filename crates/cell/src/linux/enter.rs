//! Starting a program inside a cell.
//!
//! The keeper stays outside. A copy of it joins the cell's namespaces, makes PID and mount namespaces for this session
//! alone, and starts their init and the program. When the copy exits, both become children of the keeper.

use std::fs::{self, File};
use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::mount::{MountPropagationFlags, UnmountFlags};
use rustix::process::{Pid, WaitOptions};
use rustix::thread::UnshareFlags;
use serde::{Deserialize, Serialize};
use shelld_os::linux::{MountChange, change_mount, fork, install_filter, serve_as_init, unshare};

use super::mounts::{During, Root, new_file_system};
use super::sync_flag::GREETING_TIMEOUT;
use super::{descriptors, restrict};
use crate::channel::{Confinement, Started};
use crate::{SESSION_FOLDER, TERMINAL};

/// Where the warden listens for keepers, in the cell's folder.
pub const KEEPER_SOCKET: &str = "join.sock";
/// Root could change the machine through these even without capabilities.
const READ_ONLY_IN_PROC: [&str; 5] = ["/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs"];

/// What the warden tells a keeper, along with the cell's namespaces. This is a stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Invitation {
    /// Where the view is, in the warden's mount namespace.
    pub view: PathBuf,
    /// The workspace, and its repository's folders.
    pub project: Vec<PathBuf>,
    /// What `[confine] write` lists. It is read-only in the view, so that a change holds for the next session.
    pub write: Vec<PathBuf>,
    pub temp_dirs: Vec<PathBuf>,
    /// Writable folders whose changes stay in the cell.
    pub private: Vec<PathBuf>,
}

/// A session's place in a cell. The warden stays for as long as this does.
pub struct Member {
    warden: UnixStream,
    /// The session's init stays for as long as this is open.
    init_release: Option<PipeWriter>,
}

/// All that the copy of the keeper works with.
struct Entry<'a> {
    confinement: &'a Confinement,
    invitation: Invitation,
    session_folder: &'a Path,
    terminal: Option<&'a Path>,
    has_piped_stdin: bool,
    warden: &'a UnixStream,
}

impl Member {
    /// Starts `command` inside. A `terminal` becomes its three streams, less a piped stdin. The caller must be a
    /// subreaper.
    pub fn start(
        confinement: &Confinement,
        session_folder: &Path,
        terminal: Option<&Path>,
        has_piped_stdin: bool,
        command: &mut Command,
    ) -> io::Result<(Self, Started)> {
        let warden = shelld_os::ipc::connect_unix(&confinement.cell.join(KEEPER_SOCKET)).during("reach the warden")?;
        warden.set_read_timeout(Some(GREETING_TIMEOUT))?;
        let (invitation, namespaces) = descriptors::receive(&warden).during("join the cell")?;
        let entry = Entry { confinement, invitation, session_folder, terminal, has_piped_stdin, warden: &warden };

        let (release_reader, init_release) = io::pipe()?;
        let (mut outcome_reader, outcome_writer) = io::pipe()?;
        let copy = fork(move || {
            let outcome = entry.start(namespaces, release_reader.into(), command).map_err(|error| error.to_string());
            let _ = serde_json::to_writer(io::BufWriter::new(outcome_writer), &outcome);
        })?;
        let mut outcome = Vec::new();
        outcome_reader.read_to_end(&mut outcome)?;
        rustix::io::retry_on_intr(|| {
            rustix::process::waitpid(Pid::from_raw(copy.cast_signed()), WaitOptions::empty())
        })?;
        let started = serde_json::from_slice::<Result<Started, String>>(&outcome)?.map_err(io::Error::other)?;
        Ok((Self { warden, init_release: Some(init_release) }, started))
    }

    /// Lets the init exit with the last background job. It must wait for the program, which is not its child.
    pub fn note_program_exit(&mut self) {
        self.init_release = None;
    }

    /// A descriptor that becomes readable when the warden has gone, and nobody keeps the walls up to date any more.
    pub fn warden_exit(&self) -> BorrowedFd<'_> {
        self.warden.as_fd()
    }
}

impl Entry<'_> {
    /// The user namespace comes first, since it gives the right to join the others.
    fn start(self, namespaces: [OwnedFd; 4], init_release: OwnedFd, command: &mut Command) -> io::Result<Started> {
        for namespace in namespaces {
            rustix::thread::move_into_link_name_space(namespace.as_fd(), None).during("join the cell")?;
        }
        unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID).during("make the session's namespaces")?;
        // The warden's later mounts reach this session, and none of this session's reach back.
        rustix::mount::mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
        let view = Root::open(&self.invitation.view)?;
        self.mount_session_files(&view).during("mount the session's files")?;
        self.set_writable_places(&view).during("set what may be written")?;
        let init = start_init(&view, init_release).during("mount /proc")?;

        std::env::set_current_dir(&self.invitation.view)?;
        rustix::process::pivot_root(".", ".").during("enter the view")?;
        rustix::mount::unmount(".", UnmountFlags::DETACH)?;
        std::env::set_current_dir("/")?;

        if self.terminal.is_some() {
            // A descriptor from outside has no path in here, which `tty` and `/dev/stdout` need.
            let terminal = File::options().read(true).write(true).open(TERMINAL)?;
            if !self.has_piped_stdin {
                command.stdin(terminal.try_clone()?);
            }
            command.stdout(terminal.try_clone()?).stderr(terminal);
        }
        self.restrict()?;
        Ok(Started { program: command.spawn()?.id(), init })
    }

    fn mount_session_files(&self, view: &Root) -> io::Result<()> {
        let host = Root::open(Path::new("/"))?;
        view.attach(new_file_system("devpts", &[("mode", "620"), ("ptmxmode", "666")])?, "/dev/pts")?;
        if let Some(terminal) = self.terminal {
            let tree = host.copy_tree(terminal)?;
            change_mount(&tree, MountChange::ReadOnly)?;
            view.attach(tree, TERMINAL)?;
        }

        view.attach(new_file_system("tmpfs", &[("mode", "700"), ("size", "64m")])?, SESSION_FOLDER)?;
        let real_folder = Root::open(self.session_folder)?;
        let Confinement { readable_files, writable_files, .. } = self.confinement;
        for name in readable_files.iter().chain(writable_files) {
            let path = Path::new(SESSION_FOLDER).join(name);
            File::create(self.invitation.view.join(path.strip_prefix("/").unwrap_or(&path)))?;
            let tree = real_folder.copy_tree(name)?;
            if !writable_files.contains(name) {
                change_mount(&tree, MountChange::ReadOnly)?;
            }
            view.attach(tree, path)?;
        }
        Ok(())
    }

    fn set_writable_places(&self, view: &Root) -> io::Result<()> {
        if self.confinement.is_read_only {
            for path in &self.invitation.project {
                change_mount(view.find(path)?, MountChange::ReadOnly)?;
            }
            return Ok(());
        }
        for path in &self.invitation.write {
            let Ok(tree) = view.copy_tree(path) else { continue };
            change_mount(&tree, MountChange::Writable).during(format_args!("make {path:?} writable"))?;
            view.attach(tree, path)?;
        }
        Ok(())
    }

    fn restrict(&self) -> io::Result<()> {
        let Invitation { project, write, temp_dirs, private, .. } = &self.invitation;
        let mut shared = temp_dirs.clone();
        if !self.confinement.is_read_only {
            shared.extend(project.iter().chain(write).cloned());
        }
        shared.push(SESSION_FOLDER.into());
        restrict::drop_capabilities().during("drop capabilities")?;
        restrict::limit_writes(&shared, private).during("apply Landlock")?;
        let paused_calls = install_filter().during("apply seccomp")?;
        descriptors::send(self.warden, &self.confinement.session, &[paused_calls.as_fd()]).during("reach the warden")
    }
}

/// Only a process in the new PID namespace can mount its `/proc`, so the init does.
fn start_init(view: &Root, release: OwnedFd) -> io::Result<u32> {
    let (mut problem_reader, mut problem_writer) = io::pipe()?;
    // Sessions share `/tmp`, where scripts name files after `$$`. So each numbers its processes from another start.
    let first_pid = 100 + std::process::id() % 251 * 100;
    let init = fork(move || {
        let _ = fs::write("/proc/sys/kernel/ns_last_pid", first_pid.to_string());
        match new_file_system("proc", &[]).and_then(|proc| view.attach(proc, "/proc")) {
            Ok(()) => serve_as_init(release),
            Err(error) => drop(write!(problem_writer, "{error}")),
        }
    })?;
    let mut problem = String::new();
    problem_reader.read_to_string(&mut problem)?;
    if !problem.is_empty() {
        return Err(io::Error::other(problem));
    }
    for path in READ_ONLY_IN_PROC {
        let Ok(tree) = view.copy_tree(path) else { continue };
        change_mount(&tree, MountChange::ReadOnly)?;
        view.attach(tree, path)?;
    }
    Ok(init)
}
