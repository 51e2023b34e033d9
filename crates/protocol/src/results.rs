//! Results of the terminal methods. Fields that do not apply are left out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{ApprovalId, By, Changes, Cursor, RunId, RunKind, SessionId, Timestamp};

/// Declares a result struct: fields that are `always` there, `optional` ones, and `flags` that appear when true.
macro_rules! result {
    (
        $(#[$doc:meta])* $name:ident;
        $(always { $($(#[$always_doc:meta])* $always:ident: $always_type:ty,)* })?
        $(optional { $($(#[$optional_doc:meta])* $optional:ident: $optional_type:ty,)* })?
        $(flags { $($(#[$flag_doc:meta])* $flag:ident,)* })?
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub struct $name {
            $($($(#[$always_doc])* pub $always: $always_type,)*)?
            $($(
                $(#[$optional_doc])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )*)?
            $($(
                $(#[$flag_doc])*
                #[serde(default, skip_serializing_if = "crate::is_false")]
                pub $flag: bool,
            )*)?
        }
    };
}
pub(crate) use result;

/// Declares an enum that is a string on the wire, and tolerates values of later releases. The first is the default.
macro_rules! wire_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub enum $name {
            #[default]
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)*
            /// A value added by a later release.
            #[serde(other, rename = "unknown")]
            #[cfg_attr(test, schemars(skip))]
            Unknown,
        }

        impl $name {
            /// The word on the wire.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                    Self::Unknown => "unknown",
                }
            }
        }
    };
}
pub(crate) use wire_enum;

wire_enum! {
    /// What a session is doing.
    State {
        Idle = "idle",
        Running = "running",
        WaitingForInput = "waiting_for_input",
        WaitingForSecret = "waiting_for_secret",
        Exited = "exited",
    }
}

wire_enum! {
    /// Why a session ended.
    EndReason {
        /// Its shell exited.
        Exit = "exit",
        Closed = "closed",
        Evicted = "evicted",
        /// Its keeper was killed, or the machine restarted.
        Lost = "lost",
    }
}

wire_enum! {
    /// How far a command has come.
    RunStatus {
        AwaitingApproval = "awaiting_approval",
        /// Allowed by a person, and waiting for its caller to repeat the call.
        Approved = "approved",
        Denied = "denied",
        /// Never started: its request ran out or was withdrawn.
        Expired = "expired",
        Running = "running",
        Ended = "ended",
    }
}

wire_enum! {
    /// What kind of act the walls stopped.
    BlockedKind {
        Read = "read",
        Write = "write",
        Connect = "connect",
    }
}

result! {
    /// Something that the walls stopped during a command.
    Blocked;
    always {
        kind: BlockedKind,
        /// A path, or `host:port`.
        target: String,
    }
    optional {
        /// The request that a person must answer, while a connection waits for it.
        approval: ApprovalId,
        /// Why it was stopped, or what became of it, where the kind does not say enough.
        reason: String,
    }
}

result! {
    /// A result with nothing to say.
    Empty;
}

result! {
    /// A shell that is ready.
    Created;
    always {
        session: SessionId,
        /// The workspace after widening.
        workspace: PathBuf,
        /// The shell's process id.
        pid: u32,
        cwd: PathBuf,
        /// The sessions that were closed to make room.
        evicted: Vec<SessionId>,
    }
    optional {
        name: String,
        /// What was left out of the rc files, and why.
        rc_note: String,
    }
    flags {
        /// The session is inside the walls.
        confined,
    }
}

result! {
    /// A stretch of a log.
    Span;
    always {
        start: Cursor,
        end: Cursor,
    }
}

result! {
    /// A process that was left running in the background, with all that share its group.
    Job;
    always {
        pid: u32,
        /// The command line after which it was first seen, cut to 100 characters.
        command: String,
    }
}

result! {
    /// Output, with the state of the session and of one command.
    Reply;
    always {
        session: SessionId,
        state: State,
        output: String,
        /// Where `output` began.
        start: Cursor,
        /// Where to read next.
        cursor: Cursor,
    }
    optional {
        /// The command that this is about: the caller's own, the one named, or else the latest.
        run: RunId,
        /// Once that command has ended. A signal gives 128 + n.
        exit_code: i32,
        /// The signal that ended it. A live shell tells only the exit code.
        signal: i32,
        duration_ms: u64,
        /// The shell's directory.
        cwd: PathBuf,
        /// How many background processes are alive.
        jobs: u32,
        /// What was elided: pass it to `read` as `cursor` and `end`.
        omitted: Span,
        /// What was printed before this command and after this client's last reply. Read it like `omitted`.
        unread: Span,
        /// The background jobs that have ended since this client's last reply.
        ended_jobs: Vec<Job>,
        /// Output asked for that is no longer kept.
        lost_bytes: u64,
        /// The screen's text, while a full-screen program is up.
        screen: String,
        /// Text held back until its line is complete.
        pending_input: String,
        /// Why the session ended.
        end_reason: EndReason,
        /// The error stream of a run on pipes, bounded like `output`.
        stderr: String,
        /// What was elided from `stderr`: pass it to `read` with `stream: "stderr"`.
        stderr_omitted: Span,
        /// What the walls have stopped during that command.
        blocked: Vec<Blocked>,
        /// Once that command has ended: what it changed in the workspace, if anything.
        changes: Changes,
        /// Why its changes are not recorded, and cannot be undone.
        not_recorded: String,
    }
    flags {
        /// The session is inside the walls.
        confined,
        /// That command was run beyond the walls.
        outside,
        /// The command was stopped by `interrupt` or `kill_after_ms`.
        interrupted,
        /// The page is full and more output follows.
        more,
        /// `pattern` matched.
        matched,
        /// A person has typed or run something in the session since this client's last reply.
        person_typed,
    }
}

result! {
    /// One session.
    SessionRow;
    always {
        session: SessionId,
        workspace: PathBuf,
        state: State,
        /// The shell's process id.
        pid: u32,
        cwd: PathBuf,
        /// How many background processes are alive.
        jobs: u32,
        /// The shell's path.
        shell: PathBuf,
        created_at: Timestamp,
    }
    optional {
        name: String,
        /// The name of the client that made it.
        client: String,
        /// The latest command, cut to 4,096 characters.
        command: String,
        /// The latest command's id.
        run: RunId,
        /// The latest command's exit code.
        exit_code: i32,
        end_reason: EndReason,
        ended_at: Timestamp,
    }
    flags {
        pinned,
        /// It runs one command and ends.
        one_shot,
        /// It is inside the walls.
        confined,
    }
}

result! {
    /// Sessions, oldest first.
    Sessions;
    always {
        sessions: Vec<SessionRow>,
    }
}

result! {
    /// One command.
    RunRow;
    always {
        run: RunId,
        workspace: PathBuf,
        command: String,
        /// The folder it was judged for.
        cwd: PathBuf,
        status: RunStatus,
        requested_at: Timestamp,
    }
    optional {
        /// Absent for a one-shot that has not started.
        session: SessionId,
        client: String,
        /// The `reason` that the client gave.
        client_reason: String,
        /// What allowed or denied it. Absent until that is decided.
        by: By,
        /// With `by` `person`: the name of that person's client.
        decided_by: String,
        /// Why it was allowed, denied or left unanswered. Absent if the profile allowed it, or a person gave no reason.
        reason: String,
        /// The request that it waited for.
        approval: ApprovalId,
        exit_code: i32,
        signal: i32,
        /// Where its output starts.
        start: Cursor,
        /// Where its output ends.
        end: Cursor,
        started_at: Timestamp,
        ended_at: Timestamp,
        duration_ms: u64,
        /// What the walls stopped.
        blocked: Vec<Blocked>,
        /// Once it has ended: what it changed in the workspace, if anything.
        changes: Changes,
        /// Why its changes are not recorded, and cannot be undone.
        not_recorded: String,
        /// Absent for a command. Other rows have no session, and their `command` only describes them.
        run_kind: RunKind,
    }
    flags {
        interrupted,
        /// It ran inside the walls.
        confined,
        /// It ran beyond the walls, or asked to.
        outside,
    }
}

result! {
    /// Commands, newest first.
    Runs;
    always {
        runs: Vec<RunRow>,
    }
}

result! {
    /// What a terminal would show.
    Screen;
    always {
        text: String,
        /// From 0.
        cursor_row: u16,
        /// From 0.
        cursor_col: u16,
        cols: u16,
        rows: u16,
        /// A full-screen program has switched to the alternate screen.
        alternate: bool,
        /// Where to read from to follow on.
        cursor: Cursor,
    }
}

result! {
    /// A line that matched.
    Match;
    always {
        /// The clean line.
        text: String,
        /// Where the line starts.
        cursor: Cursor,
    }
    optional {
        /// With `context`: the lines before.
        before: Vec<String>,
        /// With `context`: the lines after.
        after: Vec<String>,
        /// Set for a line of the error stream, which has its own cursors.
        stream: crate::Stream,
    }
}

result! {
    /// Lines that matched, oldest first. Those of the error stream come last.
    Matches;
    always {
        matches: Vec<Match>,
        /// Where to search next.
        cursor: Cursor,
    }
    optional {
        /// Output asked for that is no longer kept.
        lost_bytes: u64,
        /// After a search of both streams: where to go on with `stream: "stderr"`, if more of its lines match.
        stderr_cursor: Cursor,
    }
    flags {
        /// The search stopped before the end of the log.
        more,
    }
}
