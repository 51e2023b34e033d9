"""Generated from proto/openrpc.json by scripts/generate.py. Do not edit."""

# fmt: off
from os import PathLike
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

SessionId: TypeAlias = str
"""Identifies a session."""


class CommandAction(TypedDict):
    """Run a command line."""
    command: str
    cwd: NotRequired[str]
    """Default: the folder given as `workspace`."""
    env: NotRequired[dict[str, str]]
    """Judged like assignments before the command."""
    has_unjudged_input: NotRequired[bool]
    """The client may type into the command without asking, so a bare shell or interpreter needs approval."""
    kind: Literal["command"]
    shell: NotRequired[str]
    """The shell that will read it, by name or path. Default: bash."""


class ReadFileAction(TypedDict):
    """Read a file or folder."""
    kind: Literal["read_file"]
    path: str


class WriteFileAction(TypedDict):
    """Write or delete a file."""
    is_delete: NotRequired[bool]
    kind: Literal["write_file"]
    path: str
    preview: NotRequired[str]
    """The start of the new content. 256 characters are kept."""


class FetchAction(TypedDict):
    """Download a URL."""
    kind: Literal["fetch"]
    url: str


class SearchWebAction(TypedDict):
    """Query a search engine."""
    kind: Literal["search_web"]
    query: str


class CreateAction(TypedDict):
    """Start a live shell."""
    cwd: str
    env: NotRequired[dict[str, str]]
    kind: Literal["create"]
    shell: str
    """The shell's path."""


class InputAction(TypedDict):
    """Type into a running program."""
    kind: Literal["input"]
    program: str
    """The name of the program in the foreground."""
    session: SessionId
    shown: NotRequired[str]
    """`text` for a person, with each key by its name, as in `:wq<enter>`. Absent if it has no key."""
    text: NotRequired[str]
    """The bytes typed, with Enter as a newline. Absent for a secret, and for keys of a person that may be one."""


class ConnectAction(TypedDict):
    """Open a TCP connection from inside the walls."""
    host: str
    """A name in lower case, or an address. Every loopback address is `localhost`."""
    kind: Literal["connect"]
    port: int


class InterruptAction(TypedDict):
    """Stop a session's command."""
    kind: Literal["interrupt"]
    session: SessionId


class CloseAction(TypedDict):
    """End a session."""
    kind: Literal["close"]
    session: SessionId


class EvictAction(TypedDict):
    """Close a session to make room for another."""
    kind: Literal["evict"]
    session: SessionId


Action: TypeAlias = CommandAction | ReadFileAction | WriteFileAction | FetchAction | SearchWebAction | CreateAction | InputAction | ConnectAction | InterruptAction | CloseAction | EvictAction
"""Something that a client wants done. Clients may name the first five kinds; the daemon adds the rest."""

By: TypeAlias = Literal["profile", "builtin", "rule", "protected", "opaque", "broken_policy", "grant", "model", "person", "host"] | str
"""What made a decision."""

Decision: TypeAlias = Literal["allow", "ask", "deny"]
"""A verdict's answer, from the mildest to the strictest."""


class Allowed(TypedDict):
    """Leave to go ahead."""
    by: By
    decision: Decision
    """Always `allow`."""
    reason: str

ApprovalId: TypeAlias = str
"""Identifies a request for a person's decision."""

Timestamp: TypeAlias = int
"""Milliseconds since the Unix epoch."""


class Part(TypedDict):
    """The verdict on one part of an action, such as one program of a command line."""
    action: int
    """Which of the actions it belongs to, from 0."""
    by: By
    decision: Decision
    effects: list[str]
    """What it does, such as `writes /tmp/x`."""
    end: NotRequired[int]
    """Where it ends in the command."""
    reason: str
    start: NotRequired[int]
    """Where it starts in the command, in bytes of UTF-8."""
    text: str
    """The part as it was written, cut to a bound."""


class GrantRule(TypedDict):
    """A narrow permission or denial that an answer wider than `once` saves."""
    kind: str
    """How `pattern` is matched, such as `command`, `exact`, `read`, `write`, `url` or `input_to`. The kind of a denial is one of these after `deny_`."""
    pattern: str

RunId: TypeAlias = str
"""Identifies one command, from its first request to its end."""

ApprovalStatus: TypeAlias = Literal["open", "allowed", "denied", "expired", "withdrawn"] | str
"""How far a request has come. Only an `open` one can be answered."""


class ApprovalRow(TypedDict):
    """A request for a person's decision."""
    actions: list[Action]
    approval: ApprovalId
    by: By
    client: NotRequired[str]
    client_reason: NotRequired[str]
    """The `reason` that the client gave."""
    expires_at: Timestamp
    outside: NotRequired[bool]
    """If it is allowed, the command runs beyond the walls."""
    parts: list[Part]
    reason: str
    """Why the daemon asks."""
    requested_at: Timestamp
    rules: list[GrantRule]
    """What a scope wider than `once` would allow or deny. With none, a denial covers the same request."""
    run: NotRequired[RunId]
    session: NotRequired[SessionId]
    status: ApprovalStatus
    waiting: bool
    """A caller is waiting for the answer now."""
    workspace: str


class ApprovalRowChange(TypedDict):
    """The whole row, as it is now."""
    actions: list[Action]
    approval: ApprovalId
    by: By
    client: NotRequired[str]
    client_reason: NotRequired[str]
    """The `reason` that the client gave."""
    expires_at: Timestamp
    gone: NotRequired[bool]
    """The row is in no list any more: a session was purged, or a request is no longer open."""
    outside: NotRequired[bool]
    """If it is allowed, the command runs beyond the walls."""
    parts: list[Part]
    reason: str
    """Why the daemon asks."""
    requested_at: Timestamp
    rules: list[GrantRule]
    """What a scope wider than `once` would allow or deny. With none, a denial covers the same request."""
    run: NotRequired[RunId]
    session: NotRequired[SessionId]
    status: ApprovalStatus
    waiting: bool
    """A caller is waiting for the answer now."""
    workspace: str


class Approvals(TypedDict):
    """Open requests, oldest first."""
    approvals: list[ApprovalRow]


class ReviewRecord(TypedDict):
    """What a reviewing model was asked and what it said, each cut to a bound."""
    answer: str
    cached: NotRequired[bool]
    """The answer came from the cache."""
    model: str
    prompt: str


class AuditEntry(TypedDict):
    """One action in the audit: the decision on it, or the outcome that a client reported."""
    action: Action
    approval: NotRequired[ApprovalId]
    asked_by: NotRequired[str]
    """For a person's answer: the name of the client that asked."""
    at: Timestamp
    by: NotRequired[By]
    client: NotRequired[str]
    """The name of the client that asked, or that answered."""
    client_reason: NotRequired[str]
    """The `reason` that the asking client gave."""
    decided_by: NotRequired[str]
    """With `by` `person`: the name of that person's client."""
    decision: NotRequired[Decision]
    id: int
    outcome: NotRequired[Any]
    outside: NotRequired[bool]
    """The command was to run beyond the walls."""
    pid: NotRequired[int]
    """That client's process id."""
    reason: NotRequired[str]
    review: NotRequired[ReviewRecord]
    run: NotRequired[RunId]
    session: NotRequired[SessionId]
    session_name: NotRequired[str]
    """For the entry that starts a session: its name."""
    workspace: str


class AuditEntries(TypedDict):
    """Audit entries, newest first."""
    entries: list[AuditEntry]

AuditOutcome: TypeAlias = Literal["allow", "ask", "deny", "reported"]
"""An audit entry's decision, or `reported` for what a client did itself."""

BlockedKind: TypeAlias = Literal["read", "write", "connect"] | str
"""What kind of act the walls stopped."""


class Blocked(TypedDict):
    """Something that the walls stopped during a command."""
    approval: NotRequired[ApprovalId]
    """The request that a person must answer, while a connection waits for it."""
    kind: BlockedKind
    reason: NotRequired[str]
    """Why it was stopped, or what became of it, where the kind does not say enough."""
    target: str
    """A path, or `host:port`."""

ChangeKind: TypeAlias = Literal["modified", "added", "deleted"] | str
"""What has happened to a file."""

Omission: TypeAlias = Literal["binary", "protected", "not_saved", "too_long"] | str
"""Why a patch does not have all of a file's change."""


class ChangedFile(TypedDict):
    """A file, a link or an empty folder that has changed."""
    change: ChangeKind
    deletions: NotRequired[int]
    """In a `diff`: the lines removed."""
    folder: NotRequired[bool]
    insertions: NotRequired[int]
    """In a `diff`: the lines added."""
    omitted: NotRequired[Omission]
    """In a `diff`: why the patch lacks some or all of it."""
    path: str
    """Relative to the workspace."""
    saved: NotRequired[bool]
    """False if its old content was not kept, so that it cannot be brought back."""
    shared: NotRequired[bool]
    """Another command was running too, and may have made the change."""


class Changes(TypedDict):
    """What a command has changed in its workspace."""
    files: list[ChangedFile]
    """The first 20, by path."""
    repositories: NotRequired[list[str]]
    """The `.git` folders whose `HEAD`, refs, index or settings have changed. They are not among the files."""
    total: int
    """How many files."""


class Confinement(TypedDict):
    """Whether this machine can confine sessions. It is found by building a cell and trying its walls."""
    available: bool
    reason: NotRequired[str]
    """Why not, and how to mend it."""


class Created(TypedDict):
    """A shell that is ready."""
    confined: NotRequired[bool]
    """The session is inside the walls."""
    cwd: str
    evicted: list[SessionId]
    """The sessions that were closed to make room."""
    name: NotRequired[str]
    pid: int
    """The shell's process id."""
    rc_note: NotRequired[str]
    """What was left out of the rc files, and why."""
    session: SessionId
    workspace: str
    """The workspace after widening."""

Cursor: TypeAlias = int
"""An offset into a session's log."""


class Diff(TypedDict):
    """What some commands have changed."""
    files: list[ChangedFile]
    """The first 10,000, by path."""
    patch: str
    """In git's format, for `git apply` in the workspace."""
    repositories: NotRequired[list[str]]
    """The `.git` folders that have changed."""
    runs: list[RunId]
    """Those of the chosen runs that changed something, oldest first, up to 10,000."""
    total: int
    """How many files."""


class Empty(TypedDict):
    """A result with nothing to say."""

EndReason: TypeAlias = Literal["closed", "evicted", "exit", "lost"] | str
"""Why a session ended."""

ErrorKind: TypeAlias = Literal["not_found", "busy", "exited", "denied", "approval_pending", "forbidden", "limit", "spawn_failed", "name_taken", "storage", "cancelled", "conflict", "parse_error", "invalid_request", "method_not_found", "invalid_params", "internal"] | str
"""The case of an error."""


class ErrorData(TypedDict):
    """The `data` of an error."""
    approval: NotRequired[ApprovalId]
    """With `approval_pending`: the request that a person must answer."""
    kind: ErrorKind
    paths: NotRequired[list[str]]
    """With `conflict`: the files that have been changed since, relative to the workspace."""
    run: NotRequired[RunId]
    """The row in `history` of the command that was held or denied."""

State: TypeAlias = Literal["idle", "running", "waiting_for_input", "waiting_for_secret", "exited"] | str
"""What a session is doing."""


class SessionRowChange(TypedDict):
    """The whole row, as it is now."""
    client: NotRequired[str]
    """The name of the client that made it."""
    command: NotRequired[str]
    """The latest command, cut to 4,096 characters."""
    confined: NotRequired[bool]
    """It is inside the walls."""
    created_at: Timestamp
    cwd: str
    end_reason: NotRequired[EndReason]
    ended_at: NotRequired[Timestamp]
    exit_code: NotRequired[int]
    """The latest command's exit code."""
    gone: NotRequired[bool]
    """The row is in no list any more: a session was purged, or a request is no longer open."""
    jobs: int
    """How many background processes are alive."""
    name: NotRequired[str]
    one_shot: NotRequired[bool]
    """It runs one command and ends."""
    pid: int
    """The shell's process id."""
    pinned: NotRequired[bool]
    run: NotRequired[RunId]
    """The latest command's id."""
    session: SessionId
    shell: str
    """The shell's path."""
    state: State
    workspace: str

RunKind: TypeAlias = Literal["undo", "edit"] | str
"""What a row of the history is, if it is not a command."""

RunStatus: TypeAlias = Literal["awaiting_approval", "denied", "running", "ended", "approved", "expired"] | str
"""How far a command has come."""


class RunRowChange(TypedDict):
    """The whole row, as it is now."""
    approval: NotRequired[ApprovalId]
    """The request that it waited for."""
    blocked: NotRequired[list[Blocked]]
    """What the walls stopped."""
    by: NotRequired[By]
    """What allowed or denied it. Absent until that is decided."""
    changes: NotRequired[Changes]
    """Once it has ended: what it changed in the workspace, if anything."""
    client: NotRequired[str]
    client_reason: NotRequired[str]
    """The `reason` that the client gave."""
    command: str
    confined: NotRequired[bool]
    """It ran inside the walls."""
    cwd: str
    """The folder it was judged for."""
    decided_by: NotRequired[str]
    """With `by` `person`: the name of that person's client."""
    duration_ms: NotRequired[int]
    end: NotRequired[Cursor]
    """Where its output ends."""
    ended_at: NotRequired[Timestamp]
    exit_code: NotRequired[int]
    gone: NotRequired[bool]
    """The row is in no list any more: a session was purged, or a request is no longer open."""
    interrupted: NotRequired[bool]
    not_recorded: NotRequired[str]
    """Why its changes are not recorded, and cannot be undone."""
    outside: NotRequired[bool]
    """It ran beyond the walls, or asked to."""
    reason: NotRequired[str]
    """Why it was allowed, denied or left unanswered. Absent if the profile allowed it, or a person gave no reason."""
    requested_at: Timestamp
    run: RunId
    run_kind: NotRequired[RunKind]
    """Absent for a command. Other rows have no session, and their `command` only describes them."""
    session: NotRequired[SessionId]
    """Absent for a one-shot that has not started."""
    signal: NotRequired[int]
    start: NotRequired[Cursor]
    """Where its output starts."""
    started_at: NotRequired[Timestamp]
    status: RunStatus
    workspace: str


class SessionEvent(SessionRowChange):
    kind: Literal["session"]


class RunEvent(RunRowChange):
    kind: Literal["run"]


class ApprovalEvent(ApprovalRowChange):
    kind: Literal["approval"]


class LaggedEvent(TypedDict):
    """The subscriber fell behind and missed events: list again."""
    kind: Literal["lagged"]


Event: TypeAlias = SessionEvent | RunEvent | ApprovalEvent | LaggedEvent
"""A row that changed or went."""

Format: TypeAlias = Literal["text", "ansi", "base64"]
"""How output is encoded."""

GrantId: TypeAlias = str
"""Identifies a saved grant."""

Scope: TypeAlias = Literal["once", "session", "workspace", "always"]
"""How far an answer reaches."""


class GrantRow(TypedDict):
    """A saved permission or, with the `decision` `deny`, a saved denial."""
    created_at: Timestamp
    decision: NotRequired[Decision]
    """`deny` for a denial. Absent for a permission."""
    grant: GrantId
    rule: GrantRule
    scope: Scope
    session: NotRequired[SessionId]
    """The session in which it holds."""
    workspace: NotRequired[str]
    """Where it holds. Absent for `always`."""


class Grants(TypedDict):
    """Grants and saved denials, oldest first."""
    grants: list[GrantRow]


class Hello(TypedDict):
    """What the daemon can do."""
    features: list[str]
    """The names of its methods."""
    protocol: int
    version: str

HostApproval: TypeAlias = Literal["permitted", "person", "person_outside"]
"""Which questions about a command an agent's host has settled. None of these lifts a denial."""


class Info(TypedDict):
    """The running daemon."""
    confinement: NotRequired[Confinement]
    """Absent in a release that has no walls."""
    pid: int
    protocol: int
    version: str


class Job(TypedDict):
    """A process that was left running in the background, with all that share its group."""
    command: str
    """The command line after which it was first seen, cut to 100 characters."""
    pid: int

Stream: TypeAlias = Literal["stdout", "stderr"]
"""A stream of a run on pipes. Each has its own cursors."""


class Match(TypedDict):
    """A line that matched."""
    after: NotRequired[list[str]]
    """With `context`: the lines after."""
    before: NotRequired[list[str]]
    """With `context`: the lines before."""
    cursor: Cursor
    """Where the line starts."""
    stream: NotRequired[Stream]
    """Set for a line of the error stream, which has its own cursors."""
    text: str
    """The clean line."""


class Matches(TypedDict):
    """Lines that matched, oldest first. Those of the error stream come last."""
    cursor: Cursor
    """Where to search next."""
    lost_bytes: NotRequired[int]
    """Output asked for that is no longer kept."""
    matches: list[Match]
    more: NotRequired[bool]
    """The search stopped before the end of the log."""
    stderr_cursor: NotRequired[Cursor]
    """After a search of both streams: where to go on with `stream: \"stderr\"`, if more of its lines match."""

Overflow: TypeAlias = Literal["elide", "page"]
"""What happens to output beyond `max_bytes`."""


class Span(TypedDict):
    """A stretch of a log."""
    end: Cursor
    start: Cursor


class Reply(TypedDict):
    """Output, with the state of the session and of one command."""
    blocked: NotRequired[list[Blocked]]
    """What the walls have stopped during that command."""
    changes: NotRequired[Changes]
    """Once that command has ended: what it changed in the workspace, if anything."""
    confined: NotRequired[bool]
    """The session is inside the walls."""
    cursor: Cursor
    """Where to read next."""
    cwd: NotRequired[str]
    """The shell's directory."""
    duration_ms: NotRequired[int]
    end_reason: NotRequired[EndReason]
    """Why the session ended."""
    ended_jobs: NotRequired[list[Job]]
    """The background jobs that have ended since this client's last reply."""
    exit_code: NotRequired[int]
    """Once that command has ended. A signal gives 128 + n."""
    interrupted: NotRequired[bool]
    """The command was stopped by `interrupt` or `kill_after_ms`."""
    jobs: NotRequired[int]
    """How many background processes are alive."""
    lost_bytes: NotRequired[int]
    """Output asked for that is no longer kept."""
    matched: NotRequired[bool]
    """`pattern` matched."""
    more: NotRequired[bool]
    """The page is full and more output follows."""
    not_recorded: NotRequired[str]
    """Why its changes are not recorded, and cannot be undone."""
    omitted: NotRequired[Span]
    """What was elided: pass it to `read` as `cursor` and `end`."""
    output: str
    outside: NotRequired[bool]
    """That command was run beyond the walls."""
    pending_input: NotRequired[str]
    """Text held back until its line is complete."""
    person_typed: NotRequired[bool]
    """A person has typed or run something in the session since this client's last reply."""
    run: NotRequired[RunId]
    """The command that this is about: the caller's own, the one named, or else the latest."""
    screen: NotRequired[str]
    """The screen's text, while a full-screen program is up."""
    session: SessionId
    signal: NotRequired[int]
    """The signal that ended it. A live shell tells only the exit code."""
    start: Cursor
    """Where `output` began."""
    state: State
    stderr: NotRequired[str]
    """The error stream of a run on pipes, bounded like `output`."""
    stderr_omitted: NotRequired[Span]
    """What was elided from `stderr`: pass it to `read` with `stream: \"stderr\"`."""
    unread: NotRequired[Span]
    """What was printed before this command and after this client's last reply. Read it like `omitted`."""


class Revoked(TypedDict):
    """What `grants.revoke_many` has removed, oldest first."""
    revoked: list[GrantRow]

Role: TypeAlias = Literal["agent", "person"]
"""Who is behind a connection."""


class RpcError(TypedDict):
    """A JSON-RPC error object."""
    code: int
    data: ErrorData
    message: str

RunOutcome: TypeAlias = Literal["denied", "running", "ok", "failed", "pending", "expired"]
"""What has become of a run. Each run has exactly one."""


class RunRow(TypedDict):
    """One command."""
    approval: NotRequired[ApprovalId]
    """The request that it waited for."""
    blocked: NotRequired[list[Blocked]]
    """What the walls stopped."""
    by: NotRequired[By]
    """What allowed or denied it. Absent until that is decided."""
    changes: NotRequired[Changes]
    """Once it has ended: what it changed in the workspace, if anything."""
    client: NotRequired[str]
    client_reason: NotRequired[str]
    """The `reason` that the client gave."""
    command: str
    confined: NotRequired[bool]
    """It ran inside the walls."""
    cwd: str
    """The folder it was judged for."""
    decided_by: NotRequired[str]
    """With `by` `person`: the name of that person's client."""
    duration_ms: NotRequired[int]
    end: NotRequired[Cursor]
    """Where its output ends."""
    ended_at: NotRequired[Timestamp]
    exit_code: NotRequired[int]
    interrupted: NotRequired[bool]
    not_recorded: NotRequired[str]
    """Why its changes are not recorded, and cannot be undone."""
    outside: NotRequired[bool]
    """It ran beyond the walls, or asked to."""
    reason: NotRequired[str]
    """Why it was allowed, denied or left unanswered. Absent if the profile allowed it, or a person gave no reason."""
    requested_at: Timestamp
    run: RunId
    run_kind: NotRequired[RunKind]
    """Absent for a command. Other rows have no session, and their `command` only describes them."""
    session: NotRequired[SessionId]
    """Absent for a one-shot that has not started."""
    signal: NotRequired[int]
    start: NotRequired[Cursor]
    """Where its output starts."""
    started_at: NotRequired[Timestamp]
    status: RunStatus
    workspace: str


class Runs(TypedDict):
    """Commands, newest first."""
    runs: list[RunRow]


class Screen(TypedDict):
    """What a terminal would show."""
    alternate: bool
    """A full-screen program has switched to the alternate screen."""
    cols: int
    cursor: Cursor
    """Where to read from to follow on."""
    cursor_col: int
    """From 0."""
    cursor_row: int
    """From 0."""
    rows: int
    text: str

ScreenFormat: TypeAlias = Literal["text", "ansi"]
"""How a screen is encoded."""


class SessionRow(TypedDict):
    """One session."""
    client: NotRequired[str]
    """The name of the client that made it."""
    command: NotRequired[str]
    """The latest command, cut to 4,096 characters."""
    confined: NotRequired[bool]
    """It is inside the walls."""
    created_at: Timestamp
    cwd: str
    end_reason: NotRequired[EndReason]
    ended_at: NotRequired[Timestamp]
    exit_code: NotRequired[int]
    """The latest command's exit code."""
    jobs: int
    """How many background processes are alive."""
    name: NotRequired[str]
    one_shot: NotRequired[bool]
    """It runs one command and ends."""
    pid: int
    """The shell's process id."""
    pinned: NotRequired[bool]
    run: NotRequired[RunId]
    """The latest command's id."""
    session: SessionId
    shell: str
    """The shell's path."""
    state: State
    workspace: str


class Sessions(TypedDict):
    """Sessions, oldest first."""
    sessions: list[SessionRow]

SkipReason: TypeAlias = Literal["not_saved", "shared"] | str
"""Why an undo leaves a file as it is."""


class SkippedFile(TypedDict):
    """A file that an undo leaves as it is."""
    path: str
    """Relative to the workspace."""
    reason: SkipReason


class Undone(TypedDict):
    """What an undo has done, or would do."""
    files: list[ChangedFile]
    """The first 10,000, each with what the undo does to it."""
    repositories: NotRequired[list[str]]
    """The `.git` folders that go back."""
    run: NotRequired[RunId]
    """The undo's own run, which can be undone in turn. Absent if nothing was written."""
    runs: list[RunId]
    """The runs that are taken back, oldest first, up to 10,000."""
    skipped: NotRequired[list[SkippedFile]]
    """What it leaves as it is, up to 1,000."""
    total: int
    """How many files it changes."""

Until: TypeAlias = Literal["settled", "exit", "output"]
"""What a call waits for."""


class Verdict(TypedDict):
    """The verdict on some actions. The strictest part decides."""
    by: By
    confined: NotRequired[bool]
    """Only for a check with `confined`: new sessions of the workspace are inside the walls."""
    decision: Decision
    outside: NotRequired[bool]
    """If it is allowed, the command runs beyond the walls."""
    parts: list[Part]
    reason: str


class HelloParams(TypedDict):
    client: NotRequired[str | None]
    """A name for history and the audit. Each name has its own default cursors."""
    role: NotRequired[Role | None]
    """Default: `agent`."""


class CancelParams(TypedDict):
    id: Any
    """The call's JSON-RPC id."""


class CreateParams(TypedDict):
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    approval_wait_ms: NotRequired[int | None]
    """How long to wait for a person before failing with `approval_pending`. Default: 25000."""
    base_env: NotRequired[dict[str, str] | None]
    """The client program's own environment. Default: the daemon's. Never offer it to a model."""
    cols: NotRequired[int | None]
    """The terminal's width. Default: 120."""
    cwd: NotRequired[str | PathLike[str] | None]
    """The starting folder. Default: the folder given as `workspace`, where relative paths also start."""
    env: NotRequired[dict[str, str] | None]
    """Variables set last, and judged like assignments before the command."""
    name: NotRequired[str | None]
    """A name to use instead of the id, unique among the workspace's live sessions."""
    pinned: NotRequired[bool | None]
    """Spare this session from eviction."""
    rc: NotRequired[bool | None]
    """Load the user's rc files. Default: true for `create`, false for a one-shot."""
    read_only: NotRequired[bool | None]
    """Judge this call under the `read-only` profile."""
    reason: NotRequired[str | None]
    """Why this is wanted, shown to the person who is asked."""
    rows: NotRequired[int | None]
    """The terminal's height. Default: 40."""
    shell: NotRequired[str | None]
    """The shell, by name or path. Default: the configured one, else bash."""


class RunParams(TypedDict):
    command: str
    """The script to run, up to 1 MiB."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    approval_wait_ms: NotRequired[int | None]
    """How long to wait for a person before failing with `approval_pending`. Default: 25000."""
    base_env: NotRequired[dict[str, str] | None]
    """The client program's own environment. Default: the daemon's. Never offer it to a model."""
    cols: NotRequired[int | None]
    """The terminal's width. Default: 120."""
    cwd: NotRequired[str | PathLike[str] | None]
    """The starting folder. Default: the folder given as `workspace`, where relative paths also start."""
    env: NotRequired[dict[str, str] | None]
    """Variables set last, and judged like assignments before the command."""
    format: NotRequired[Format | None]
    """How the output is encoded. Default: `text`."""
    host_approved: NotRequired[HostApproval | None]
    """The questions about a one-shot that the agent's host has settled already. Never offer it to a model."""
    interrupt_on_disconnect: NotRequired[bool | None]
    """Interrupt the command if this connection ends first. `read` can take that back, or renew it."""
    kill_after_ms: NotRequired[int | None]
    """Interrupt the command after this long."""
    mask: NotRequired[bool | None]
    """Put placeholders in place of secrets, also for `pattern`, and refuse a command or text that holds one."""
    max_bytes: NotRequired[int | None]
    """The most bytes of text to return, up to 1 MiB. Default: 16384."""
    name: NotRequired[str | None]
    """A name to use instead of the id, unique among the workspace's live sessions."""
    outside: NotRequired[bool | None]
    """Ask to run this one command beyond the walls. It changes nothing where there are none."""
    overflow: NotRequired[Overflow | None]
    """What to do with output beyond `max_bytes`. Default: `page` for read, else `elide`."""
    pattern: NotRequired[str | None]
    """A regex over the clean text from the reply's `start`. A match returns early."""
    rc: NotRequired[bool | None]
    """Load the user's rc files. Default: true for `create`, false for a one-shot."""
    read_only: NotRequired[bool | None]
    """Judge this call under the `read-only` profile."""
    reason: NotRequired[str | None]
    """Why this is wanted, shown to the person who is asked."""
    return_if_blocked: NotRequired[bool | None]
    """Also return as soon as a connection from inside the walls waits for a person."""
    rows: NotRequired[int | None]
    """The terminal's height. Default: 40."""
    session: NotRequired[str | None]
    """The id or name of an idle shell."""
    shell: NotRequired[str | None]
    """The shell, by name or path. Default: the configured one, else bash."""
    stdin_socket: NotRequired[str | None]
    """The name of the client's socket in the state folder's `stdin`, which sends a one-shot's stdin as a descriptor."""
    tty: NotRequired[bool | None]
    """False runs a one-shot on pipes, with two streams and an empty stdin."""
    until: NotRequired[Until | None]
    """What to wait for. Default: `exit` with a `pattern`, else `output` for read and `settled` otherwise."""
    wait_ms: NotRequired[int | None]
    """The longest wait, counted from approval. Running out kills nothing. Default: run 30000, send 5000, read 0."""
    wrapper_end: NotRequired[str | None]
    """The same, for what follows `command` on its line, such as ` && pwd`."""
    wrapper_start: NotRequired[str | None]
    """The client program's own shell code, which a one-shot runs before `command`. Never offer it to a model."""


class SendParams(TypedDict):
    session: str
    """An id or a name."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    approval_wait_ms: NotRequired[int | None]
    """How long to wait for a person before failing with `approval_pending`. Default: 25000."""
    block: NotRequired[bool | None]
    """At the prompt of Python or Node, enter the lines of `text` so that they run as they would in a file."""
    enter: NotRequired[bool | None]
    """Press Enter last."""
    format: NotRequired[Format | None]
    """How the output is encoded. Default: `text`."""
    keys: NotRequired[list[str] | None]
    """Key names such as `enter`, `tab`, `up`, `f5`, `ctrl-c` or `alt-x`."""
    mask: NotRequired[bool | None]
    """Put placeholders in place of secrets, also for `pattern`, and refuse a command or text that holds one."""
    max_bytes: NotRequired[int | None]
    """The most bytes of text to return, up to 1 MiB. Default: 16384."""
    overflow: NotRequired[Overflow | None]
    """What to do with output beyond `max_bytes`. Default: `page` for read, else `elide`."""
    pattern: NotRequired[str | None]
    """A regex over the clean text from the reply's `start`. A match returns early."""
    private: NotRequired[bool | None]
    """Record text for a program only if the terminal is sure to echo it. That always holds for a person."""
    read_only: NotRequired[bool | None]
    """Judge this call under the `read-only` profile."""
    reason: NotRequired[str | None]
    """Why this is wanted, shown to the person who is asked."""
    return_if_blocked: NotRequired[bool | None]
    """Also return as soon as a connection from inside the walls waits for a person."""
    run: NotRequired[RunId | None]
    """Fail with `exited` unless this command is still running."""
    secret: NotRequired[bool | None]
    """Keep `text` out of every log, record and event."""
    text: NotRequired[str | None]
    """Text to type. A newline is Enter."""
    to_program: NotRequired[bool | None]
    """The input is for a running program: fail with `exited` at an idle shell."""
    until: NotRequired[Until | None]
    """What to wait for. Default: `exit` with a `pattern`, else `output` for read and `settled` otherwise."""
    wait_ms: NotRequired[int | None]
    """The longest wait, counted from approval. Running out kills nothing. Default: run 30000, send 5000, read 0."""


class ReadParams(TypedDict):
    session: str
    """An id or a name. With `run` it may be empty, and the daemon then also takes a call without it."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    cursor: NotRequired[Cursor | None]
    """Where to start. Default: the start of `run`, else the client's default cursor."""
    end: NotRequired[Cursor | None]
    """Where to stop."""
    format: NotRequired[Format | None]
    """How the output is encoded. Default: `text`."""
    interrupt_on_disconnect: NotRequired[bool | None]
    """True interrupts `run` if this connection ends first. False takes that back, for any connection."""
    last_lines: NotRequired[int | None]
    """Give only this many lines before the end."""
    mask: NotRequired[bool | None]
    """Put placeholders in place of secrets, also for `pattern`, and refuse a command or text that holds one."""
    max_bytes: NotRequired[int | None]
    """The most bytes of text to return, up to 1 MiB. Default: 16384."""
    overflow: NotRequired[Overflow | None]
    """What to do with output beyond `max_bytes`. Default: `page` for read, else `elide`."""
    pattern: NotRequired[str | None]
    """A regex over the clean text from the reply's `start`. A match returns early."""
    return_if_blocked: NotRequired[bool | None]
    """Also return as soon as a connection from inside the walls waits for a person."""
    run: NotRequired[RunId | None]
    """Read this command's output and exit code."""
    stream: NotRequired[Stream | None]
    """Which stream of a run on pipes. Default: `stdout`."""
    until: NotRequired[Until | None]
    """What to wait for. Default: `exit` with a `pattern`, else `output` for read and `settled` otherwise."""
    wait_ms: NotRequired[int | None]
    """The longest wait, counted from approval. Running out kills nothing. Default: run 30000, send 5000, read 0."""


class CloseParams(TypedDict):
    session: str
    """An id or a name."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    purge: NotRequired[bool | None]
    """Also delete its output and history."""


class InterruptParams(TypedDict):
    session: str
    """An id or a name."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    mask: NotRequired[bool | None]
    """Put placeholders in place of secrets."""
    run: NotRequired[RunId | None]
    """Fail with `exited` unless this command is still running."""


class ListParams(TypedDict):
    all: NotRequired[bool | None]
    """List every workspace."""
    ended: NotRequired[bool | None]
    """Add ended sessions."""
    limit: NotRequired[int | None]
    """Give only the newest this many."""
    session: NotRequired[SessionId | None]
    """Give only the session with this id."""
    workspace: NotRequired[str | PathLike[str] | None]
    """An absolute folder, widened to the enclosing git root. Required unless `all` is true."""


class ScreenParams(TypedDict):
    session: str
    """An id or a name."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    format: NotRequired[ScreenFormat | None]
    """Default: `text`."""
    mask: NotRequired[bool | None]
    """Put placeholders in place of secrets."""


class ResizeParams(TypedDict):
    cols: int
    """From 1 to 1000."""
    rows: int
    """From 1 to 1000."""
    session: str
    """An id or a name."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""


class SearchParams(TypedDict):
    pattern: str
    """A regex, tried on each line."""
    session: str
    """An id or a name."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    context: NotRequired[int | None]
    """Lines to give before and after each match."""
    cursor: NotRequired[Cursor | None]
    """Where to start. Default: the start of the log."""
    mask: NotRequired[bool | None]
    """Put placeholders in place of secrets, before the pattern sees the text."""
    max_matches: NotRequired[int | None]
    """Default: 50."""
    stream: NotRequired[Stream | None]
    """Which stream of a run on pipes. Default: both, or with a `cursor` only `stdout`."""


class DiffParams(TypedDict):
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    context: NotRequired[int | None]
    """The unchanged lines around each change. With as many as a file has, the patch holds all of it. Default: 3."""
    mask: NotRequired[bool | None]
    """Put placeholders in place of secrets."""
    max_bytes: NotRequired[int | None]
    """The longest patch. Default: 1 MiB, which is also the most."""
    paths: NotRequired[list[str] | None]
    """Only these files and folders, relative to the workspace or absolute."""
    run: NotRequired[RunId | None]
    """Only this run."""
    since: NotRequired[RunId | None]
    """This run, and all that began later."""


class UndoParams(TypedDict):
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    approval_wait_ms: NotRequired[int | None]
    """How long to wait for a person before failing with `approval_pending`. Default: 25000."""
    dry_run: NotRequired[bool | None]
    """Say what would be done, and write nothing."""
    paths: NotRequired[list[str] | None]
    """Only these files and folders, relative to the workspace or absolute."""
    read_only: NotRequired[bool | None]
    """Judge this call under the `read-only` profile."""
    reason: NotRequired[str | None]
    """Why this is wanted, shown to the person who is asked."""
    run: NotRequired[RunId | None]
    """Only this run."""
    since: NotRequired[RunId | None]
    """This run, and all that began later."""


class HistoryParams(TypedDict):
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    before: NotRequired[RunId | None]
    """Give only commands older than this one."""
    client: NotRequired[str | None]
    """Only those of the client with this name."""
    limit: NotRequired[int | None]
    """Default: 50."""
    outcome: NotRequired[RunOutcome | None]
    """Only commands with this outcome."""
    run: NotRequired[RunId | None]
    """Only this command."""
    session: NotRequired[str | None]
    """Only those of the session with this id, or of all that have had this name."""
    since: NotRequired[Timestamp | None]
    """Only those from this time on."""
    text: NotRequired[str | None]
    """Only those with this text, in any letter case, in what was asked for or in a reason that a client gave."""
    until: NotRequired[Timestamp | None]
    """Only those before this time."""


class ApprovalCheckParams(TypedDict):
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    action: NotRequired[Action | None]
    """Give this or `actions`."""
    actions: NotRequired[list[Action] | None]
    """The strictest decides."""
    confined: NotRequired[bool | None]
    """Give the verdict that `run` would get. Without it the caller may act by itself, so the walls do not count."""
    read_only: NotRequired[bool | None]
    """Judge under the `read-only` profile."""
    record: NotRequired[bool | None]
    """Write the verdict to the audit. Default: false."""


class ApprovalRequestParams(TypedDict):
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""
    action: NotRequired[Action | None]
    """Give this or `actions`."""
    actions: NotRequired[list[Action] | None]
    """The strictest decides."""
    approval_wait_ms: NotRequired[int | None]
    """How long to wait for a person before failing with `approval_pending`. Default: 25000."""
    read_only: NotRequired[bool | None]
    """Judge this call under the `read-only` profile."""
    reason: NotRequired[str | None]
    """Why this is wanted, shown to the person who is asked."""


class ApprovalListParams(TypedDict):
    workspace: NotRequired[str | PathLike[str] | None]
    """Only those of this workspace."""


class ApprovalResolveParams(TypedDict):
    approval: ApprovalId
    decision: Decision
    """`allow` or `deny`."""
    all_hosts: NotRequired[bool | None]
    """With `allow` for a connection: also allow the other public hosts that its command goes on to ask for."""
    reason: NotRequired[str | None]
    """Passed on to the caller with a denial."""
    scope: NotRequired[Scope | None]
    """How far the answer reaches. Default: `once`."""


class GrantsListParams(TypedDict):
    workspace: NotRequired[str | PathLike[str] | None]
    """Only those that hold in this workspace."""


class GrantsRevokeParams(TypedDict):
    grant: GrantId


class GrantsRevokeManyParams(TypedDict):
    all: NotRequired[bool | None]
    """Remove all that were saved for `workspace` or its sessions. Those of the scope `always` stay."""
    grants: NotRequired[list[GrantId] | None]
    """Give this or `all`."""
    workspace: NotRequired[str | PathLike[str] | None]
    """Required with `all`, and only for that."""


class AuditListParams(TypedDict):
    before: NotRequired[int | None]
    """Give only entries older than the one with this `id`."""
    client: NotRequired[str | None]
    """Only those of the client with this name."""
    limit: NotRequired[int | None]
    """Default: 50."""
    outcome: NotRequired[AuditOutcome | None]
    """Only entries with this decision."""
    session: NotRequired[str | None]
    """Only those of the session with this id, or of all that have had this name."""
    since: NotRequired[Timestamp | None]
    """Only those from this time on."""
    text: NotRequired[str | None]
    """Only those with this text, in any letter case, in what was asked for or in a reason that a client gave."""
    until: NotRequired[Timestamp | None]
    """Only those before this time."""
    workspace: NotRequired[str | PathLike[str] | None]
    """Only entries of this workspace."""


class AuditReportParams(TypedDict):
    action: Action
    outcome: Any
    """How it went: a text, or any JSON value. 4,096 characters are kept."""
    workspace: str | PathLike[str]
    """An absolute folder, widened to the enclosing git root."""


class EventsSubscribeParams(TypedDict):
    workspace: NotRequired[str | PathLike[str] | None]
    """Only events of this workspace."""


class EventsUnsubscribeParams(TypedDict):
    subscription: NotRequired[int | None]
    """What `events.subscribe` gave."""
    workspace: NotRequired[str | PathLike[str] | None]
    """Only subscriptions to this workspace."""


class DaemonInfoParams(TypedDict):
    pass


class DaemonStopParams(TypedDict):
    close_sessions: NotRequired[bool | None]
    """Also end every session. Otherwise they run on, and the next daemon adopts them."""


class RpcDiscoverParams(TypedDict):
    pass
