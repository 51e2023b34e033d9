// Generated from proto/openrpc.json by `npm run generate`. Do not edit.

/** Something that a client wants done. Clients may name the first five kinds; the daemon adds the rest. */
export type Action =
  | {
      command: string;
      /** Default: the folder given as `workspace`. */
      cwd?: string;
      /** Judged like assignments before the command. */
      env?: {
        [k: string]: string;
      };
      /** The client may type into the command without asking, so a bare shell or interpreter needs approval. */
      has_unjudged_input?: boolean;
      kind: "command";
      /** The shell that will read it, by name or path. Default: bash. */
      shell?: string;
    }
  | {
      kind: "read_file";
      path: string;
    }
  | {
      is_delete?: boolean;
      kind: "write_file";
      path: string;
      /** The start of the new content. 256 characters are kept. */
      preview?: string;
    }
  | {
      kind: "fetch";
      url: string;
    }
  | {
      kind: "search_web";
      query: string;
    }
  | {
      cwd: string;
      env?: {
        [k: string]: string;
      };
      kind: "create";
      /** The shell's path. */
      shell: string;
    }
  | {
      kind: "input";
      /** The name of the program in the foreground. */
      program: string;
      session: SessionId;
      /** `text` for a person, with each key by its name, as in `:wq<enter>`. Absent if it has no key. */
      shown?: string;
      /** The bytes typed, with Enter as a newline. Absent for a secret, and for keys of a person that may be one. */
      text?: string;
    }
  | {
      /** A name in lower case, or an address. Every loopback address is `localhost`. */
      host: string;
      kind: "connect";
      port: number;
    }
  | {
      kind: "interrupt";
      session: SessionId;
    }
  | {
      kind: "close";
      session: SessionId;
    }
  | {
      kind: "evict";
      session: SessionId;
    };

/** Leave to go ahead. */
export interface Allowed {
  by: By;
  /** Always `allow`. */
  decision: Decision;
  reason: string;
}

/** Identifies a request for a person's decision. */
export type ApprovalId = string;

/** A request for a person's decision. */
export interface ApprovalRow {
  actions: Action[];
  approval: ApprovalId;
  by: By;
  client?: string;
  /** The `reason` that the client gave. */
  client_reason?: string;
  expires_at: Timestamp;
  /** If it is allowed, the command runs beyond the walls. */
  outside?: boolean;
  parts: Part[];
  /** Why the daemon asks. */
  reason: string;
  requested_at: Timestamp;
  /** What a scope wider than `once` would allow or deny. With none, a denial covers the same request. */
  rules: GrantRule[];
  run?: RunId;
  session?: SessionId;
  status: ApprovalStatus;
  /** A caller is waiting for the answer now. */
  waiting: boolean;
  workspace: string;
}

/** The whole row, as it is now. */
export interface ApprovalRowChange {
  actions: Action[];
  approval: ApprovalId;
  by: By;
  client?: string;
  /** The `reason` that the client gave. */
  client_reason?: string;
  expires_at: Timestamp;
  /** The row is in no list any more: a session was purged, or a request is no longer open. */
  gone?: boolean;
  /** If it is allowed, the command runs beyond the walls. */
  outside?: boolean;
  parts: Part[];
  /** Why the daemon asks. */
  reason: string;
  requested_at: Timestamp;
  /** What a scope wider than `once` would allow or deny. With none, a denial covers the same request. */
  rules: GrantRule[];
  run?: RunId;
  session?: SessionId;
  status: ApprovalStatus;
  /** A caller is waiting for the answer now. */
  waiting: boolean;
  workspace: string;
}

/** How far a request has come. Only an `open` one can be answered. */
export type ApprovalStatus = "open" | "allowed" | "denied" | "expired" | "withdrawn" | (string & {});

/** Open requests, oldest first. */
export interface Approvals {
  approvals: ApprovalRow[];
}

/** Audit entries, newest first. */
export interface AuditEntries {
  entries: AuditEntry[];
}

/** One action in the audit: the decision on it, or the outcome that a client reported. */
export interface AuditEntry {
  action: Action;
  approval?: ApprovalId;
  /** For a person's answer: the name of the client that asked. */
  asked_by?: string;
  at: Timestamp;
  by?: By;
  /** The name of the client that asked, or that answered. */
  client?: string;
  /** The `reason` that the asking client gave. */
  client_reason?: string;
  /** With `by` `person`: the name of that person's client. */
  decided_by?: string;
  decision?: Decision;
  id: number;
  outcome?: unknown;
  /** The command was to run beyond the walls. */
  outside?: boolean;
  /** That client's process id. */
  pid?: number;
  reason?: string;
  review?: ReviewRecord;
  run?: RunId;
  session?: SessionId;
  /** For the entry that starts a session: its name. */
  session_name?: string;
  workspace: string;
}

/** An audit entry's decision, or `reported` for what a client did itself. */
export type AuditOutcome = "allow" | "ask" | "deny" | "reported";

/** Something that the walls stopped during a command. */
export interface Blocked {
  /** The request that a person must answer, while a connection waits for it. */
  approval?: ApprovalId;
  kind: BlockedKind;
  /** Why it was stopped, or what became of it, where the kind does not say enough. */
  reason?: string;
  /** A path, or `host:port`. */
  target: string;
}

/** What kind of act the walls stopped. */
export type BlockedKind = "read" | "write" | "connect" | (string & {});

/** What made a decision. */
export type By =
  | "profile"
  | "builtin"
  | "rule"
  | "protected"
  | "opaque"
  | "broken_policy"
  | "grant"
  | "model"
  | "person"
  | "host"
  | (string & {});

/** What has happened to a file. */
export type ChangeKind = "modified" | "added" | "deleted" | (string & {});

/** A file, a link or an empty folder that has changed. */
export interface ChangedFile {
  change: ChangeKind;
  /** In a `diff`: the lines removed. */
  deletions?: number;
  folder?: boolean;
  /** In a `diff`: the lines added. */
  insertions?: number;
  /** In a `diff`: why the patch lacks some or all of it. */
  omitted?: Omission;
  /** Relative to the workspace. */
  path: string;
  /** False if its old content was not kept, so that it cannot be brought back. */
  saved?: boolean;
  /** Another command was running too, and may have made the change. */
  shared?: boolean;
}

/** What a command has changed in its workspace. */
export interface Changes {
  /** The first 20, by path. */
  files: ChangedFile[];
  /** The `.git` folders whose `HEAD`, refs, index or settings have changed. They are not among the files. */
  repositories?: string[];
  /** How many files. */
  total: number;
}

/** Whether this machine can confine sessions. It is found by building a cell and trying its walls. */
export interface Confinement {
  available: boolean;
  /** Why not, and how to mend it. */
  reason?: string;
}

/** A shell that is ready. */
export interface Created {
  /** The session is inside the walls. */
  confined?: boolean;
  cwd: string;
  /** The sessions that were closed to make room. */
  evicted: SessionId[];
  name?: string;
  /** The shell's process id. */
  pid: number;
  /** What was left out of the rc files, and why. */
  rc_note?: string;
  session: SessionId;
  /** The workspace after widening. */
  workspace: string;
}

/** An offset into a session's log. */
export type Cursor = number;

/** A verdict's answer, from the mildest to the strictest. */
export type Decision = "allow" | "ask" | "deny";

/** What some commands have changed. */
export interface Diff {
  /** The first 10,000, by path. */
  files: ChangedFile[];
  /** In git's format, for `git apply` in the workspace. */
  patch: string;
  /** The `.git` folders that have changed. */
  repositories?: string[];
  /** Those of the chosen runs that changed something, oldest first, up to 10,000. */
  runs: RunId[];
  /** How many files. */
  total: number;
}

/** A result with nothing to say. */
export type Empty = Record<string, never>;

/** Why a session ended. */
export type EndReason = "closed" | "evicted" | "exit" | "lost" | (string & {});

/** The `data` of an error. */
export interface ErrorData {
  /** With `approval_pending`: the request that a person must answer. */
  approval?: ApprovalId;
  kind: ErrorKind;
  /** With `conflict`: the files that have been changed since, relative to the workspace. */
  paths?: string[];
  /** The row in `history` of the command that was held or denied. */
  run?: RunId;
}

/** The case of an error. */
export type ErrorKind =
  | "not_found"
  | "busy"
  | "exited"
  | "denied"
  | "approval_pending"
  | "forbidden"
  | "limit"
  | "spawn_failed"
  | "name_taken"
  | "storage"
  | "cancelled"
  | "conflict"
  | "parse_error"
  | "invalid_request"
  | "method_not_found"
  | "invalid_params"
  | "internal"
  | (string & {});

/** A row that changed or went. */
export type Event =
  | ({
      kind: "session";
    } & SessionRowChange)
  | ({
      kind: "run";
    } & RunRowChange)
  | ({
      kind: "approval";
    } & ApprovalRowChange)
  | {
      kind: "lagged";
    };

/** How output is encoded. */
export type Format = "text" | "ansi" | "base64";

/** Identifies a saved grant. */
export type GrantId = string;

/** A saved permission or, with the `decision` `deny`, a saved denial. */
export interface GrantRow {
  created_at: Timestamp;
  /** `deny` for a denial. Absent for a permission. */
  decision?: Decision;
  grant: GrantId;
  rule: GrantRule;
  scope: Scope;
  /** The session in which it holds. */
  session?: SessionId;
  /** Where it holds. Absent for `always`. */
  workspace?: string;
}

/** A narrow permission or denial that an answer wider than `once` saves. */
export interface GrantRule {
  /**
   * How `pattern` is matched, such as `command`, `exact`, `read`, `write`, `url` or `input_to`.
   * The kind of a denial is one of these after `deny_`.
   */
  kind: string;
  pattern: string;
}

/** Grants and saved denials, oldest first. */
export interface Grants {
  grants: GrantRow[];
}

/** What the daemon can do. */
export interface Hello {
  /** The names of its methods. */
  features: string[];
  protocol: number;
  version: string;
}

/** Which questions about a command an agent's host has settled. None of these lifts a denial. */
export type HostApproval = "permitted" | "person" | "person_outside";

/** The running daemon. */
export interface Info {
  /** Absent in a release that has no walls. */
  confinement?: Confinement;
  pid: number;
  protocol: number;
  version: string;
}

/** A process that was left running in the background, with all that share its group. */
export interface Job {
  /** The command line after which it was first seen, cut to 100 characters. */
  command: string;
  pid: number;
}

/** A line that matched. */
export interface Match {
  /** With `context`: the lines after. */
  after?: string[];
  /** With `context`: the lines before. */
  before?: string[];
  /** Where the line starts. */
  cursor: Cursor;
  /** Set for a line of the error stream, which has its own cursors. */
  stream?: Stream;
  /** The clean line. */
  text: string;
}

/** Lines that matched, oldest first. Those of the error stream come last. */
export interface Matches {
  /** Where to search next. */
  cursor: Cursor;
  /** Output asked for that is no longer kept. */
  lost_bytes?: number;
  matches: Match[];
  /** The search stopped before the end of the log. */
  more?: boolean;
  /** After a search of both streams: where to go on with `stream: "stderr"`, if more of its lines match. */
  stderr_cursor?: Cursor;
}

/** Why a patch does not have all of a file's change. */
export type Omission = "binary" | "protected" | "not_saved" | "too_long" | (string & {});

/** What happens to output beyond `max_bytes`. */
export type Overflow = "elide" | "page";

/** The verdict on one part of an action, such as one program of a command line. */
export interface Part {
  /** Which of the actions it belongs to, from 0. */
  action: number;
  by: By;
  decision: Decision;
  /** What it does, such as `writes /tmp/x`. */
  effects: string[];
  /** Where it ends in the command. */
  end?: number;
  reason: string;
  /** Where it starts in the command, in bytes of UTF-8. */
  start?: number;
  /** The part as it was written, cut to a bound. */
  text: string;
}

/** Output, with the state of the session and of one command. */
export interface Reply {
  /** What the walls have stopped during that command. */
  blocked?: Blocked[];
  /** Once that command has ended: what it changed in the workspace, if anything. */
  changes?: Changes;
  /** The session is inside the walls. */
  confined?: boolean;
  /** Where to read next. */
  cursor: Cursor;
  /** The shell's directory. */
  cwd?: string;
  duration_ms?: number;
  /** Why the session ended. */
  end_reason?: EndReason;
  /** The background jobs that have ended since this client's last reply. */
  ended_jobs?: Job[];
  /** Once that command has ended. A signal gives 128 + n. */
  exit_code?: number;
  /** The command was stopped by `interrupt` or `kill_after_ms`. */
  interrupted?: boolean;
  /** How many background processes are alive. */
  jobs?: number;
  /** Output asked for that is no longer kept. */
  lost_bytes?: number;
  /** `pattern` matched. */
  matched?: boolean;
  /** The page is full and more output follows. */
  more?: boolean;
  /** Why its changes are not recorded, and cannot be undone. */
  not_recorded?: string;
  /** What was elided: pass it to `read` as `cursor` and `end`. */
  omitted?: Span;
  output: string;
  /** That command was run beyond the walls. */
  outside?: boolean;
  /** Text held back until its line is complete. */
  pending_input?: string;
  /** A person has typed or run something in the session since this client's last reply. */
  person_typed?: boolean;
  /** The command that this is about: the caller's own, the one named, or else the latest. */
  run?: RunId;
  /** The screen's text, while a full-screen program is up. */
  screen?: string;
  session: SessionId;
  /** The signal that ended it. A live shell tells only the exit code. */
  signal?: number;
  /** Where `output` began. */
  start: Cursor;
  state: State;
  /** The error stream of a run on pipes, bounded like `output`. */
  stderr?: string;
  /** What was elided from `stderr`: pass it to `read` with `stream: "stderr"`. */
  stderr_omitted?: Span;
  /** What was printed before this command and after this client's last reply. Read it like `omitted`. */
  unread?: Span;
}

/** What a reviewing model was asked and what it said, each cut to a bound. */
export interface ReviewRecord {
  answer: string;
  /** The answer came from the cache. */
  cached?: boolean;
  model: string;
  prompt: string;
}

/** What `grants.revoke_many` has removed, oldest first. */
export interface Revoked {
  revoked: GrantRow[];
}

/** Who is behind a connection. */
export type Role = "agent" | "person";

/** A JSON-RPC error object. */
export interface RpcError {
  code: number;
  data: ErrorData;
  message: string;
}

/** Identifies one command, from its first request to its end. */
export type RunId = string;

/** What a row of the history is, if it is not a command. */
export type RunKind = "undo" | "edit" | (string & {});

/** What has become of a run. Each run has exactly one. */
export type RunOutcome = "denied" | "running" | "ok" | "failed" | "pending" | "expired";

/** One command. */
export interface RunRow {
  /** The request that it waited for. */
  approval?: ApprovalId;
  /** What the walls stopped. */
  blocked?: Blocked[];
  /** What allowed or denied it. Absent until that is decided. */
  by?: By;
  /** Once it has ended: what it changed in the workspace, if anything. */
  changes?: Changes;
  client?: string;
  /** The `reason` that the client gave. */
  client_reason?: string;
  command: string;
  /** It ran inside the walls. */
  confined?: boolean;
  /** The folder it was judged for. */
  cwd: string;
  /** With `by` `person`: the name of that person's client. */
  decided_by?: string;
  duration_ms?: number;
  /** Where its output ends. */
  end?: Cursor;
  ended_at?: Timestamp;
  exit_code?: number;
  interrupted?: boolean;
  /** Why its changes are not recorded, and cannot be undone. */
  not_recorded?: string;
  /** It ran beyond the walls, or asked to. */
  outside?: boolean;
  /** Why it was allowed, denied or left unanswered. Absent if the profile allowed it, or a person gave no reason. */
  reason?: string;
  requested_at: Timestamp;
  run: RunId;
  /** Absent for a command. Other rows have no session, and their `command` only describes them. */
  run_kind?: RunKind;
  /** Absent for a one-shot that has not started. */
  session?: SessionId;
  signal?: number;
  /** Where its output starts. */
  start?: Cursor;
  started_at?: Timestamp;
  status: RunStatus;
  workspace: string;
}

/** The whole row, as it is now. */
export interface RunRowChange {
  /** The request that it waited for. */
  approval?: ApprovalId;
  /** What the walls stopped. */
  blocked?: Blocked[];
  /** What allowed or denied it. Absent until that is decided. */
  by?: By;
  /** Once it has ended: what it changed in the workspace, if anything. */
  changes?: Changes;
  client?: string;
  /** The `reason` that the client gave. */
  client_reason?: string;
  command: string;
  /** It ran inside the walls. */
  confined?: boolean;
  /** The folder it was judged for. */
  cwd: string;
  /** With `by` `person`: the name of that person's client. */
  decided_by?: string;
  duration_ms?: number;
  /** Where its output ends. */
  end?: Cursor;
  ended_at?: Timestamp;
  exit_code?: number;
  /** The row is in no list any more: a session was purged, or a request is no longer open. */
  gone?: boolean;
  interrupted?: boolean;
  /** Why its changes are not recorded, and cannot be undone. */
  not_recorded?: string;
  /** It ran beyond the walls, or asked to. */
  outside?: boolean;
  /** Why it was allowed, denied or left unanswered. Absent if the profile allowed it, or a person gave no reason. */
  reason?: string;
  requested_at: Timestamp;
  run: RunId;
  /** Absent for a command. Other rows have no session, and their `command` only describes them. */
  run_kind?: RunKind;
  /** Absent for a one-shot that has not started. */
  session?: SessionId;
  signal?: number;
  /** Where its output starts. */
  start?: Cursor;
  started_at?: Timestamp;
  status: RunStatus;
  workspace: string;
}

/** How far a command has come. */
export type RunStatus = "awaiting_approval" | "denied" | "running" | "ended" | "approved" | "expired" | (string & {});

/** Commands, newest first. */
export interface Runs {
  runs: RunRow[];
}

/** How far an answer reaches. */
export type Scope = "once" | "session" | "workspace" | "always";

/** What a terminal would show. */
export interface Screen {
  /** A full-screen program has switched to the alternate screen. */
  alternate: boolean;
  cols: number;
  /** Where to read from to follow on. */
  cursor: Cursor;
  /** From 0. */
  cursor_col: number;
  /** From 0. */
  cursor_row: number;
  rows: number;
  text: string;
}

/** How a screen is encoded. */
export type ScreenFormat = "text" | "ansi";

/** Identifies a session. */
export type SessionId = string;

/** One session. */
export interface SessionRow {
  /** The name of the client that made it. */
  client?: string;
  /** The latest command, cut to 4,096 characters. */
  command?: string;
  /** It is inside the walls. */
  confined?: boolean;
  created_at: Timestamp;
  cwd: string;
  end_reason?: EndReason;
  ended_at?: Timestamp;
  /** The latest command's exit code. */
  exit_code?: number;
  /** How many background processes are alive. */
  jobs: number;
  name?: string;
  /** It runs one command and ends. */
  one_shot?: boolean;
  /** The shell's process id. */
  pid: number;
  pinned?: boolean;
  /** The latest command's id. */
  run?: RunId;
  session: SessionId;
  /** The shell's path. */
  shell: string;
  state: State;
  workspace: string;
}

/** The whole row, as it is now. */
export interface SessionRowChange {
  /** The name of the client that made it. */
  client?: string;
  /** The latest command, cut to 4,096 characters. */
  command?: string;
  /** It is inside the walls. */
  confined?: boolean;
  created_at: Timestamp;
  cwd: string;
  end_reason?: EndReason;
  ended_at?: Timestamp;
  /** The latest command's exit code. */
  exit_code?: number;
  /** The row is in no list any more: a session was purged, or a request is no longer open. */
  gone?: boolean;
  /** How many background processes are alive. */
  jobs: number;
  name?: string;
  /** It runs one command and ends. */
  one_shot?: boolean;
  /** The shell's process id. */
  pid: number;
  pinned?: boolean;
  /** The latest command's id. */
  run?: RunId;
  session: SessionId;
  /** The shell's path. */
  shell: string;
  state: State;
  workspace: string;
}

/** Sessions, oldest first. */
export interface Sessions {
  sessions: SessionRow[];
}

/** Why an undo leaves a file as it is. */
export type SkipReason = "not_saved" | "shared" | (string & {});

/** A file that an undo leaves as it is. */
export interface SkippedFile {
  /** Relative to the workspace. */
  path: string;
  reason: SkipReason;
}

/** A stretch of a log. */
export interface Span {
  end: Cursor;
  start: Cursor;
}

/** What a session is doing. */
export type State = "idle" | "running" | "waiting_for_input" | "waiting_for_secret" | "exited" | (string & {});

/** A stream of a run on pipes. Each has its own cursors. */
export type Stream = "stdout" | "stderr";

/** Milliseconds since the Unix epoch. */
export type Timestamp = number;

/** What an undo has done, or would do. */
export interface Undone {
  /** The first 10,000, each with what the undo does to it. */
  files: ChangedFile[];
  /** The `.git` folders that go back. */
  repositories?: string[];
  /** The undo's own run, which can be undone in turn. Absent if nothing was written. */
  run?: RunId;
  /** The runs that are taken back, oldest first, up to 10,000. */
  runs: RunId[];
  /** What it leaves as it is, up to 1,000. */
  skipped?: SkippedFile[];
  /** How many files it changes. */
  total: number;
}

/** What a call waits for. */
export type Until = "settled" | "exit" | "output";

/** The verdict on some actions. The strictest part decides. */
export interface Verdict {
  by: By;
  /** Only for a check with `confined`: new sessions of the workspace are inside the walls. */
  confined?: boolean;
  decision: Decision;
  /** If it is allowed, the command runs beyond the walls. */
  outside?: boolean;
  parts: Part[];
  reason: string;
}

/** Introduces the client. Optional, and only as a connection's first call. */
export interface HelloParams {
  /** A name for history and the audit. Each name has its own default cursors. */
  client?: string | null;
  /** Default: `agent`. */
  role?: Role | null;
}

/** Ends a call of this connection with `cancelled`, and withdraws its approval request. Stops no command. */
export interface CancelParams {
  /** The call's JSON-RPC id. */
  id: unknown;
}

/** Starts a live shell, and returns when it is ready. May evict the workspace's oldest shell. */
export interface CreateParams {
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** How long to wait for a person before failing with `approval_pending`. Default: 25000. */
  approval_wait_ms?: number | null;
  /** The client program's own environment. Default: the daemon's. Never offer it to a model. */
  base_env?: {
    [k: string]: string;
  } | null;
  /** The terminal's width. Default: 120. */
  cols?: number | null;
  /** The starting folder. Default: the folder given as `workspace`, where relative paths also start. */
  cwd?: string | null;
  /** Variables set last, and judged like assignments before the command. */
  env?: {
    [k: string]: string;
  } | null;
  /** A name to use instead of the id, unique among the workspace's live sessions. */
  name?: string | null;
  /** Spare this session from eviction. */
  pinned?: boolean | null;
  /** Load the user's rc files. Default: true for `create`, false for a one-shot. */
  rc?: boolean | null;
  /** Judge this call under the `read-only` profile. */
  read_only?: boolean | null;
  /** Why this is wanted, shown to the person who is asked. */
  reason?: string | null;
  /** The terminal's height. Default: 40. */
  rows?: number | null;
  /** The shell, by name or path. Default: the configured one, else bash. */
  shell?: string | null;
}

/** Runs a command in a live shell, or without `session` as a one-shot in a session of its own. */
export interface RunParams {
  /** The script to run, up to 1 MiB. */
  command: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** How long to wait for a person before failing with `approval_pending`. Default: 25000. */
  approval_wait_ms?: number | null;
  /** The client program's own environment. Default: the daemon's. Never offer it to a model. */
  base_env?: {
    [k: string]: string;
  } | null;
  /** The terminal's width. Default: 120. */
  cols?: number | null;
  /** The starting folder. Default: the folder given as `workspace`, where relative paths also start. */
  cwd?: string | null;
  /** Variables set last, and judged like assignments before the command. */
  env?: {
    [k: string]: string;
  } | null;
  /** How the output is encoded. Default: `text`. */
  format?: Format | null;
  /** The questions about a one-shot that the agent's host has settled already. Never offer it to a model. */
  host_approved?: HostApproval | null;
  /** Interrupt the command if this connection ends first. `read` can take that back, or renew it. */
  interrupt_on_disconnect?: boolean | null;
  /** Interrupt the command after this long. */
  kill_after_ms?: number | null;
  /** Put placeholders in place of secrets, also for `pattern`, and refuse a command or text that holds one. */
  mask?: boolean | null;
  /** The most bytes of text to return, up to 1 MiB. Default: 16384. */
  max_bytes?: number | null;
  /** A name to use instead of the id, unique among the workspace's live sessions. */
  name?: string | null;
  /** Ask to run this one command beyond the walls. It changes nothing where there are none. */
  outside?: boolean | null;
  /** What to do with output beyond `max_bytes`. Default: `page` for read, else `elide`. */
  overflow?: Overflow | null;
  /** A regex over the clean text from the reply's `start`. A match returns early. */
  pattern?: string | null;
  /** Load the user's rc files. Default: true for `create`, false for a one-shot. */
  rc?: boolean | null;
  /** Judge this call under the `read-only` profile. */
  read_only?: boolean | null;
  /** Why this is wanted, shown to the person who is asked. */
  reason?: string | null;
  /** Also return as soon as a connection from inside the walls waits for a person. */
  return_if_blocked?: boolean | null;
  /** The terminal's height. Default: 40. */
  rows?: number | null;
  /** The id or name of an idle shell. */
  session?: string | null;
  /** The shell, by name or path. Default: the configured one, else bash. */
  shell?: string | null;
  /** The name of the client's socket in the state folder's `stdin`, which sends a one-shot's stdin as a descriptor. */
  stdin_socket?: string | null;
  /** False runs a one-shot on pipes, with two streams and an empty stdin. */
  tty?: boolean | null;
  /** What to wait for. Default: `exit` with a `pattern`, else `output` for read and `settled` otherwise. */
  until?: Until | null;
  /** The longest wait, counted from approval. Running out kills nothing. Default: run 30000, send 5000, read 0. */
  wait_ms?: number | null;
  /** The same, for what follows `command` on its line, such as ` && pwd`. */
  wrapper_end?: string | null;
  /** The client program's own shell code, which a one-shot runs before `command`. Never offer it to a model. */
  wrapper_start?: string | null;
}

/** Types into a session: `text`, then `keys`, then `enter`. At an idle shell, a complete line becomes a run. */
export interface SendParams {
  /** An id or a name. */
  session: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** How long to wait for a person before failing with `approval_pending`. Default: 25000. */
  approval_wait_ms?: number | null;
  /** At the prompt of Python or Node, enter the lines of `text` so that they run as they would in a file. */
  block?: boolean | null;
  /** Press Enter last. */
  enter?: boolean | null;
  /** How the output is encoded. Default: `text`. */
  format?: Format | null;
  /** Key names such as `enter`, `tab`, `up`, `f5`, `ctrl-c` or `alt-x`. */
  keys?: string[] | null;
  /** Put placeholders in place of secrets, also for `pattern`, and refuse a command or text that holds one. */
  mask?: boolean | null;
  /** The most bytes of text to return, up to 1 MiB. Default: 16384. */
  max_bytes?: number | null;
  /** What to do with output beyond `max_bytes`. Default: `page` for read, else `elide`. */
  overflow?: Overflow | null;
  /** A regex over the clean text from the reply's `start`. A match returns early. */
  pattern?: string | null;
  /** Record text for a program only if the terminal is sure to echo it. That always holds for a person. */
  private?: boolean | null;
  /** Judge this call under the `read-only` profile. */
  read_only?: boolean | null;
  /** Why this is wanted, shown to the person who is asked. */
  reason?: string | null;
  /** Also return as soon as a connection from inside the walls waits for a person. */
  return_if_blocked?: boolean | null;
  /** Fail with `exited` unless this command is still running. */
  run?: RunId | null;
  /** Keep `text` out of every log, record and event. */
  secret?: boolean | null;
  /** Text to type. A newline is Enter. */
  text?: string | null;
  /** The input is for a running program: fail with `exited` at an idle shell. */
  to_program?: boolean | null;
  /** What to wait for. Default: `exit` with a `pattern`, else `output` for read and `settled` otherwise. */
  until?: Until | null;
  /** The longest wait, counted from approval. Running out kills nothing. Default: run 30000, send 5000, read 0. */
  wait_ms?: number | null;
}

/** Reads a session's output. Only a read without `cursor` or `run` moves the client's default cursor. */
export interface ReadParams {
  /** An id or a name. With `run` it may be empty, and the daemon then also takes a call without it. */
  session: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Where to start. Default: the start of `run`, else the client's default cursor. */
  cursor?: Cursor | null;
  /** Where to stop. */
  end?: Cursor | null;
  /** How the output is encoded. Default: `text`. */
  format?: Format | null;
  /** True interrupts `run` if this connection ends first. False takes that back, for any connection. */
  interrupt_on_disconnect?: boolean | null;
  /** Give only this many lines before the end. */
  last_lines?: number | null;
  /** Put placeholders in place of secrets, also for `pattern`, and refuse a command or text that holds one. */
  mask?: boolean | null;
  /** The most bytes of text to return, up to 1 MiB. Default: 16384. */
  max_bytes?: number | null;
  /** What to do with output beyond `max_bytes`. Default: `page` for read, else `elide`. */
  overflow?: Overflow | null;
  /** A regex over the clean text from the reply's `start`. A match returns early. */
  pattern?: string | null;
  /** Also return as soon as a connection from inside the walls waits for a person. */
  return_if_blocked?: boolean | null;
  /** Read this command's output and exit code. */
  run?: RunId | null;
  /** Which stream of a run on pipes. Default: `stdout`. */
  stream?: Stream | null;
  /** What to wait for. Default: `exit` with a `pattern`, else `output` for read and `settled` otherwise. */
  until?: Until | null;
  /** The longest wait, counted from approval. Running out kills nothing. Default: run 30000, send 5000, read 0. */
  wait_ms?: number | null;
}

/** Ends a session, and returns when its whole process tree is gone. May be repeated. */
export interface CloseParams {
  /** An id or a name. */
  session: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Also delete its output and history. */
  purge?: boolean | null;
}

/** Stops the whole command line, by force if need be, and keeps the shell. */
export interface InterruptParams {
  /** An id or a name. */
  session: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Put placeholders in place of secrets. */
  mask?: boolean | null;
  /** Fail with `exited` unless this command is still running. */
  run?: RunId | null;
}

/** Lists sessions, oldest first. */
export interface ListParams {
  /** List every workspace. */
  all?: boolean | null;
  /** Add ended sessions. */
  ended?: boolean | null;
  /** Give only the newest this many. */
  limit?: number | null;
  /** Give only the session with this id. */
  session?: SessionId | null;
  /** An absolute folder, widened to the enclosing git root. Required unless `all` is true. */
  workspace?: string | null;
}

/** Gives what a terminal attached to the session would show. */
export interface ScreenParams {
  /** An id or a name. */
  session: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Default: `text`. */
  format?: ScreenFormat | null;
  /** Put placeholders in place of secrets. */
  mask?: boolean | null;
}

/** Changes the size of a session's terminal. */
export interface ResizeParams {
  /** From 1 to 1000. */
  cols: number;
  /** From 1 to 1000. */
  rows: number;
  /** An id or a name. */
  session: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
}

/** Finds the lines of a session's clean text that match a regex. */
export interface SearchParams {
  /** A regex, tried on each line. */
  pattern: string;
  /** An id or a name. */
  session: string;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Lines to give before and after each match. */
  context?: number | null;
  /** Where to start. Default: the start of the log. */
  cursor?: Cursor | null;
  /** Put placeholders in place of secrets, before the pattern sees the text. */
  mask?: boolean | null;
  /** Default: 50. */
  max_matches?: number | null;
  /** Which stream of a run on pipes. Default: both, or with a `cursor` only `stdout`. */
  stream?: Stream | null;
}

/** Shows what a command has changed. With neither `run` nor `since`, it is the latest that changed something. */
export interface DiffParams {
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** The unchanged lines around each change. With as many as a file has, the patch holds all of it. Default: 3. */
  context?: number | null;
  /** Put placeholders in place of secrets. */
  mask?: boolean | null;
  /** The longest patch. Default: 1 MiB, which is also the most. */
  max_bytes?: number | null;
  /** Only these files and folders, relative to the workspace or absolute. */
  paths?: string[] | null;
  /** Only this run. */
  run?: RunId | null;
  /** This run, and all that began later. */
  since?: RunId | null;
}

/** Takes back what a command has changed, and keeps later edits. It chooses runs as `diff` does. */
export interface UndoParams {
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** How long to wait for a person before failing with `approval_pending`. Default: 25000. */
  approval_wait_ms?: number | null;
  /** Say what would be done, and write nothing. */
  dry_run?: boolean | null;
  /** Only these files and folders, relative to the workspace or absolute. */
  paths?: string[] | null;
  /** Judge this call under the `read-only` profile. */
  read_only?: boolean | null;
  /** Why this is wanted, shown to the person who is asked. */
  reason?: string | null;
  /** Only this run. */
  run?: RunId | null;
  /** This run, and all that began later. */
  since?: RunId | null;
}

/** Lists a workspace's commands, newest first. Filters combine, and apply before `limit`. */
export interface HistoryParams {
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Give only commands older than this one. */
  before?: RunId | null;
  /** Only those of the client with this name. */
  client?: string | null;
  /** Default: 50. */
  limit?: number | null;
  /** Only commands with this outcome. */
  outcome?: RunOutcome | null;
  /** Only this command. */
  run?: RunId | null;
  /** Only those of the session with this id, or of all that have had this name. */
  session?: string | null;
  /** Only those from this time on. */
  since?: Timestamp | null;
  /** Only those with this text, in any letter case, in what was asked for or in a reason that a client gave. */
  text?: string | null;
  /** Only those before this time. */
  until?: Timestamp | null;
}

/** Gives the verdict on some actions, and opens no request. */
export interface ApprovalCheckParams {
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Give this or `actions`. */
  action?: Action | null;
  /** The strictest decides. */
  actions?: Action[] | null;
  /** Give the verdict that `run` would get. Without it the caller may act by itself, so the walls do not count. */
  confined?: boolean | null;
  /** Judge under the `read-only` profile. */
  read_only?: boolean | null;
  /** Write the verdict to the audit. Default: false. */
  record?: boolean | null;
}

/** Asks leave for something that the client will do itself. Anything but allow is an error. */
export interface ApprovalRequestParams {
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
  /** Give this or `actions`. */
  action?: Action | null;
  /** The strictest decides. */
  actions?: Action[] | null;
  /** How long to wait for a person before failing with `approval_pending`. Default: 25000. */
  approval_wait_ms?: number | null;
  /** Judge this call under the `read-only` profile. */
  read_only?: boolean | null;
  /** Why this is wanted, shown to the person who is asked. */
  reason?: string | null;
}

/** Lists the requests that are still open, oldest first. */
export interface ApprovalListParams {
  /** Only those of this workspace. */
  workspace?: string | null;
}

/** Answers a request. Only for a person. */
export interface ApprovalResolveParams {
  approval: ApprovalId;
  /** `allow` or `deny`. */
  decision: Decision;
  /** With `allow` for a connection: also allow the other public hosts that its command goes on to ask for. */
  all_hosts?: boolean | null;
  /** Passed on to the caller with a denial. */
  reason?: string | null;
  /** How far the answer reaches. Default: `once`. */
  scope?: Scope | null;
}

/** Lists what answers wider than `once` have saved: grants, and denials. */
export interface GrantsListParams {
  /** Only those that hold in this workspace. */
  workspace?: string | null;
}

/** Removes a grant or a saved denial. Only for a person. */
export interface GrantsRevokeParams {
  grant: GrantId;
}

/** Removes several grants and saved denials. If an id is unknown, none is removed. Only for a person. */
export interface GrantsRevokeManyParams {
  /** Remove all that were saved for `workspace` or its sessions. Those of the scope `always` stay. */
  all?: boolean | null;
  /** Give this or `all`. */
  grants?: GrantId[] | null;
  /** Required with `all`, and only for that. */
  workspace?: string | null;
}

/** Lists the audit, newest first. Filters combine, and apply before `limit`. */
export interface AuditListParams {
  /** Give only entries older than the one with this `id`. */
  before?: number | null;
  /** Only those of the client with this name. */
  client?: string | null;
  /** Default: 50. */
  limit?: number | null;
  /** Only entries with this decision. */
  outcome?: AuditOutcome | null;
  /** Only those of the session with this id, or of all that have had this name. */
  session?: string | null;
  /** Only those from this time on. */
  since?: Timestamp | null;
  /** Only those with this text, in any letter case, in what was asked for or in a reason that a client gave. */
  text?: string | null;
  /** Only those before this time. */
  until?: Timestamp | null;
  /** Only entries of this workspace. */
  workspace?: string | null;
}

/** Records something that the client did itself. */
export interface AuditReportParams {
  action: Action;
  /** How it went: a text, or any JSON value. 4,096 characters are kept. */
  outcome: unknown;
  /** An absolute folder, widened to the enclosing git root. */
  workspace: string;
}

/** Starts notifications named `event`, and gives the subscription's id. */
export interface EventsSubscribeParams {
  /** Only events of this workspace. */
  workspace?: string | null;
}

/** Ends a subscription of this connection, or without `subscription` all of them. */
export interface EventsUnsubscribeParams {
  /** What `events.subscribe` gave. */
  subscription?: number | null;
  /** Only subscriptions to this workspace. */
  workspace?: string | null;
}

/** Describes the daemon. */
export type DaemonInfoParams = Record<string, never>;

/** Stops the daemon. Only for a person. */
export interface DaemonStopParams {
  /** Also end every session. Otherwise they run on, and the next daemon adopts them. */
  close_sessions?: boolean | null;
}

/** Gives this document. */
export type RpcDiscoverParams = Record<string, never>;

/** Each method's params and result. */
export interface Methods {
  hello: {
    params: HelloParams;
    result: Hello;
  };
  cancel: {
    params: CancelParams;
    result: Empty;
  };
  create: {
    params: CreateParams;
    result: Created;
  };
  run: {
    params: RunParams;
    result: Reply;
  };
  send: {
    params: SendParams;
    result: Reply;
  };
  read: {
    params: ReadParams;
    result: Reply;
  };
  close: {
    params: CloseParams;
    result: Empty;
  };
  interrupt: {
    params: InterruptParams;
    result: Reply;
  };
  list: {
    params: ListParams;
    result: Sessions;
  };
  screen: {
    params: ScreenParams;
    result: Screen;
  };
  resize: {
    params: ResizeParams;
    result: Empty;
  };
  search: {
    params: SearchParams;
    result: Matches;
  };
  diff: {
    params: DiffParams;
    result: Diff;
  };
  undo: {
    params: UndoParams;
    result: Undone;
  };
  history: {
    params: HistoryParams;
    result: Runs;
  };
  "approval.check": {
    params: ApprovalCheckParams;
    result: Verdict;
  };
  "approval.request": {
    params: ApprovalRequestParams;
    result: Allowed;
  };
  "approval.list": {
    params: ApprovalListParams;
    result: Approvals;
  };
  "approval.resolve": {
    params: ApprovalResolveParams;
    result: Empty;
  };
  "grants.list": {
    params: GrantsListParams;
    result: Grants;
  };
  "grants.revoke": {
    params: GrantsRevokeParams;
    result: Empty;
  };
  "grants.revoke_many": {
    params: GrantsRevokeManyParams;
    result: Revoked;
  };
  "audit.list": {
    params: AuditListParams;
    result: AuditEntries;
  };
  "audit.report": {
    params: AuditReportParams;
    result: Empty;
  };
  "events.subscribe": {
    params: EventsSubscribeParams;
    result: number;
  };
  "events.unsubscribe": {
    params: EventsUnsubscribeParams;
    result: boolean;
  };
  "daemon.info": {
    params: DaemonInfoParams;
    result: Info;
  };
  "daemon.stop": {
    params: DaemonStopParams;
    result: Empty;
  };
  "rpc.discover": {
    params: RpcDiscoverParams;
    result: unknown;
  };
}
