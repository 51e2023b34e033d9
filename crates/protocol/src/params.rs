//! Params of the terminal methods.
//!
//! Params are one flat object. Shared groups are spliced in by a macro, because serde cannot name an
//! unknown or ill-typed field through `flatten`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Cursor, Env, RunId};

/// Declares a params struct: `required` fields, `optional` ones, and the groups named after `with`.
macro_rules! params {
    (
        $(#[$doc:meta])* $name:ident $(with $($group:ident),+)?;
        $(required { $($(#[$required_doc:meta])* $required:ident: $required_type:ty,)* })?
        $(optional { $($optional:tt)* })?
    ) => {
        params!(@splice [$($($group)+)?] [$(#[$doc])* $name]
            [$($($(#[$required_doc])* pub $required: $required_type,)*)?] [$($($optional)*)?]);
    };
    (@splice [start $($rest:ident)*] $head:tt $required:tt [$($optional:tt)*]) => {
        params!(@splice [$($rest)*] $head $required [$($optional)*
            /// A name to use instead of the id, unique among the workspace's live sessions.
            name: String,
            /// The shell, by name or path. Default: the configured one, else bash.
            shell: String,
            /// Load the user's rc files. Default: true for `create`, false for a one-shot.
            rc: bool,
            /// The starting folder. Default: the folder given as `workspace`, where relative paths also start.
            cwd: PathBuf,
            /// The terminal's width. Default: 120.
            cols: u16,
            /// The terminal's height. Default: 40.
            rows: u16,
            /// The client program's own environment. Default: the daemon's. Never offer it to a model.
            base_env: Env,
            /// Variables set last, and judged like assignments before the command.
            env: Env,
        ]);
    };
    (@splice [ask $($rest:ident)*] $head:tt $required:tt [$($optional:tt)*]) => {
        params!(@splice [$($rest)*] $head $required [$($optional)*
            /// How long to wait for a person before failing with `approval_pending`. Default: 25000.
            approval_wait_ms: u64,
            /// Why this is wanted, shown to the person who is asked.
            reason: String,
            /// Judge this call under the `read-only` profile.
            read_only: bool,
        ]);
    };
    (@splice [reply $($rest:ident)*] $head:tt $required:tt [$($optional:tt)*]) => {
        params!(@splice [$($rest)*] $head $required [$($optional)*
            /// The longest wait, counted from approval. Running out kills nothing. Default: run 30000, send 5000, read 0.
            wait_ms: u64,
            /// What to wait for. Default: `exit` with a `pattern`, else `output` for read and `settled` otherwise.
            until: Until,
            /// A regex over the clean text from the reply's `start`. A match returns early.
            pattern: String,
            /// Also return as soon as a connection from inside the walls waits for a person.
            return_if_blocked: bool,
            /// The most bytes of text to return, up to 1 MiB. Default: 16384.
            max_bytes: usize,
            /// How the output is encoded. Default: `text`.
            format: Format,
            /// What to do with output beyond `max_bytes`. Default: `page` for read, else `elide`.
            overflow: Overflow,
            /// Put placeholders in place of secrets, also for `pattern`, and refuse a command or text that holds one.
            mask: bool,
        ]);
    };
    (@splice [runs $($rest:ident)*] $head:tt $required:tt [$($optional:tt)*]) => {
        params!(@splice [$($rest)*] $head $required [$($optional)*
            /// Only this run.
            run: RunId,
            /// This run, and all that began later.
            since: RunId,
            /// Only these files and folders, relative to the workspace or absolute.
            paths: Vec<PathBuf>,
        ]);
    };
    (@splice [filters $($rest:ident)*] $head:tt $required:tt [$($optional:tt)*]) => {
        params!(@splice [$($rest)*] $head $required [$($optional)*
            /// Only those from this time on.
            since: crate::Timestamp,
            /// Only those before this time.
            until: crate::Timestamp,
            /// Only those of the session with this id, or of all that have had this name.
            session: String,
            /// Only those of the client with this name.
            client: String,
            /// Only those with this text, in any letter case, in what was asked for or in a reason that a client gave.
            text: String,
        ]);
    };
    (@splice [] [$(#[$doc:meta])* $name:ident] [$($required:tt)*] [$($(#[$field_doc:meta])* $field:ident: $type:ty,)*]) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($required)*
            $(
                $(#[$field_doc])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
        }
    };
}
pub(crate) use params;

/// What a call waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Until {
    /// The command has ended, or has taken all input so far and waits for more.
    Settled,
    /// The command has ended.
    Exit,
    /// There is output past the cursor, or the command ends.
    Output,
}

/// How output is encoded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// No escapes, LF line ends, and redrawn lines once, in their last form.
    #[default]
    Text,
    /// Escapes kept.
    Ansi,
    /// The program's bytes as the terminal delivered them.
    Base64,
}

/// What happens to output beyond `max_bytes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Overflow {
    /// Head, a one-line notice and tail.
    Elide,
    /// A contiguous piece; `more` says that another follows.
    Page,
}

/// A stream of a run on pipes. Each has its own cursors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    #[default]
    Stdout,
    Stderr,
}

/// Which questions about a command an agent's host has settled. None of these lifts a denial.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum HostApproval {
    /// The host's own permissions let it run. That settles what only the profile asks, where there are no walls.
    Permitted,
    /// A person has allowed it in the host. That settles any question, except about leaving the walls.
    Person,
    /// A person has allowed it in the host, and was told that it would run outside the walls.
    PersonOutside,
}

/// How a screen is encoded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ScreenFormat {
    #[default]
    Text,
    /// Bytes that redraw the screen, its cursor and its input modes on a terminal of the same size.
    Ansi,
}

params! {
    /// Starts a live shell, and returns when it is ready. May evict the workspace's oldest shell.
    CreateParams with start, ask;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
    }
    optional {
        /// Spare this session from eviction.
        pinned: bool,
    }
}

params! {
    /// Runs a command in a live shell, or without `session` as a one-shot in a session of its own.
    RunParams with start, ask, reply;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// The script to run, up to 1 MiB.
        command: String,
    }
    optional {
        /// The id or name of an idle shell.
        session: String,
        /// Interrupt the command after this long.
        kill_after_ms: u64,
        /// Interrupt the command if this connection ends first. `read` can take that back, or renew it.
        interrupt_on_disconnect: bool,
        /// Ask to run this one command beyond the walls. It changes nothing where there are none.
        outside: bool,
        /// False runs a one-shot on pipes, with two streams and an empty stdin.
        tty: bool,
        /// The name of the client's socket in the state folder's `stdin`, which sends a one-shot's stdin as a descriptor.
        stdin_socket: String,
        /// The client program's own shell code, which a one-shot runs before `command`. Never offer it to a model.
        wrapper_start: String,
        /// The same, for what follows `command` on its line, such as ` && pwd`.
        wrapper_end: String,
        /// The questions about a one-shot that the agent's host has settled already. Never offer it to a model.
        host_approved: HostApproval,
    }
}

params! {
    /// Types into a session: `text`, then `keys`, then `enter`. At an idle shell, a complete line becomes a run.
    SendParams with ask, reply;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// An id or a name.
        session: String,
    }
    optional {
        /// Fail with `exited` unless this command is still running.
        run: RunId,
        /// Text to type. A newline is Enter.
        text: String,
        /// Key names such as `enter`, `tab`, `up`, `f5`, `ctrl-c` or `alt-x`.
        keys: Vec<String>,
        /// Press Enter last.
        enter: bool,
        /// Keep `text` out of every log, record and event.
        secret: bool,
        /// Record text for a program only if the terminal is sure to echo it. That always holds for a person.
        private: bool,
        /// The input is for a running program: fail with `exited` at an idle shell.
        to_program: bool,
        /// At the prompt of Python or Node, enter the lines of `text` so that they run as they would in a file.
        block: bool,
    }
}

params! {
    /// Reads a session's output. Only a read without `cursor` or `run` moves the client's default cursor.
    ReadParams with reply;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// An id or a name. With `run` it may be empty, and the daemon then also takes a call without it.
        // It was released as required, and clients that are generated from the schema rely on its type.
        #[cfg_attr(test, schemars(required))]
        #[serde(skip_serializing_if = "Option::is_none")]
        session: Option<String>,
    }
    optional {
        /// Read this command's output and exit code.
        run: RunId,
        /// Where to start. Default: the start of `run`, else the client's default cursor.
        cursor: Cursor,
        /// Where to stop.
        end: Cursor,
        /// Give only this many lines before the end.
        last_lines: usize,
        /// Which stream of a run on pipes. Default: `stdout`.
        stream: Stream,
        /// True interrupts `run` if this connection ends first. False takes that back, for any connection.
        interrupt_on_disconnect: bool,
    }
}

params! {
    /// Ends a session, and returns when its whole process tree is gone. May be repeated.
    CloseParams;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// An id or a name.
        session: String,
    }
    optional {
        /// Also delete its output and history.
        purge: bool,
    }
}

params! {
    /// Stops the whole command line, by force if need be, and keeps the shell.
    InterruptParams;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// An id or a name.
        session: String,
    }
    optional {
        /// Fail with `exited` unless this command is still running.
        run: RunId,
        /// Put placeholders in place of secrets.
        mask: bool,
    }
}

params! {
    /// Lists sessions, oldest first.
    ListParams;
    optional {
        /// An absolute folder, widened to the enclosing git root. Required unless `all` is true.
        workspace: PathBuf,
        /// Add ended sessions.
        ended: bool,
        /// Give only the newest this many.
        limit: usize,
        /// List every workspace.
        all: bool,
        /// Give only the session with this id.
        session: crate::SessionId,
    }
}

params! {
    /// Gives what a terminal attached to the session would show.
    ScreenParams;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// An id or a name.
        session: String,
    }
    optional {
        /// Default: `text`.
        format: ScreenFormat,
        /// Put placeholders in place of secrets.
        mask: bool,
    }
}

params! {
    /// Changes the size of a session's terminal.
    ResizeParams;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// An id or a name.
        session: String,
        /// From 1 to 1000.
        cols: u16,
        /// From 1 to 1000.
        rows: u16,
    }
}

params! {
    /// Finds the lines of a session's clean text that match a regex.
    SearchParams;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        /// An id or a name.
        session: String,
        /// A regex, tried on each line.
        pattern: String,
    }
    optional {
        /// Lines to give before and after each match.
        context: usize,
        /// Default: 50.
        max_matches: usize,
        /// Where to start. Default: the start of the log.
        cursor: Cursor,
        /// Which stream of a run on pipes. Default: both, or with a `cursor` only `stdout`.
        stream: Stream,
        /// Put placeholders in place of secrets, before the pattern sees the text.
        mask: bool,
    }
}

params! {
    /// Lists a workspace's commands, newest first. Filters combine, and apply before `limit`.
    HistoryParams with filters;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
    }
    optional {
        /// Default: 50.
        limit: usize,
        /// Give only commands older than this one.
        before: RunId,
        /// Only this command.
        run: RunId,
        /// Only commands with this outcome.
        outcome: crate::RunOutcome,
    }
}
