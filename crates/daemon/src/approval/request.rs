//! What can be put to the approval service.

use std::hash::DefaultHasher;
use std::path::{Path, PathBuf};

use shelld_policy::Reader;
use shelld_protocol::{Action, RunId, SessionId};

use crate::store::SessionRecord;

/// Something that a client wants done. The value that is judged is the one that is later carried out.
pub trait Request: Send {
    /// Says what carrying it out would do.
    fn describe(&self) -> Description;

    /// Hashes whatever else an answer depends on, such as the environment of a new session. Two requests are the
    /// same only if their descriptions and this both agree.
    fn hash_context(&self, _: &mut DefaultHasher) {}

    /// The session that it would start, which is recorded together with the decision.
    fn new_session(&self, _is_outside: bool) -> Option<SessionRecord> {
        None
    }
}

/// A request as the policy, the audit and a person see it.
#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct Description {
    pub kind: RequestKind,
    pub workspace: PathBuf,
    pub cwd: PathBuf,
    pub search_path: String,
    /// A list of the command's variables would have an agent's key.
    pub lists_agent_key: bool,
    pub session: Option<SessionId>,
    /// The command that it comes from, if it is a connection.
    pub run: Option<RunId>,
    pub placement: Placement,
    pub actions: Vec<Action>,
    /// Further actions, too many to show. They are all judged, and only the strictest are shown and recorded.
    pub unlisted_actions: Vec<Action>,
    pub typed_lines: Vec<TypedLine>,
    /// The program that typed input goes to, if what the policy lets it run may count for the input.
    pub reader: Option<Reader>,
    /// Set if the text is a secret. This action stands for it wherever it would be shown or recorded.
    pub redacted: Option<Action>,
}

impl Description {
    pub fn of_workspace(workspace: &Path) -> Self {
        Self { workspace: workspace.into(), cwd: workspace.into(), ..Self::default() }
    }
}

/// Where a request would be carried out. The policy's `Placement` has the details, and borrows its text.
#[derive(Debug, Clone, PartialEq, Hash)]
pub enum Placement {
    /// The text is a clause that says why.
    Unconfined(String),
    Inside {
        may_leave: bool,
        is_read_only: bool,
    },
    Outside,
    Restoring,
}

impl Default for Placement {
    fn default() -> Self {
        Self::Unconfined("the client acts by itself".into())
    }
}

impl Placement {
    pub(super) fn for_policy(&self) -> shelld_policy::Placement<'_> {
        match *self {
            Self::Unconfined(ref reason) => shelld_policy::Placement::Unconfined(reason),
            Self::Inside { may_leave, is_read_only } => shelld_policy::Placement::Inside { may_leave, is_read_only },
            Self::Outside => shelld_policy::Placement::Outside,
            Self::Restoring => shelld_policy::Placement::Restoring,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum RequestKind {
    /// The usual case. It is judged and audited, and gets no row in the history.
    #[default]
    Judged,
    /// It is judged. Its first action is a command, which gets a row in the history.
    Command,
    /// It is judged, and gets a row in the history with this text.
    Undo(String),
    /// It stops or resizes something, which no policy may forbid and no full disk may prevent.
    AlwaysAllowed {
        /// The command that is running, for the audit.
        run: Option<RunId>,
    },
}

/// Text that a nested shell will read, or may.
#[derive(Debug, Clone, PartialEq, Hash)]
pub struct TypedLine {
    pub text: String,
    pub shell: String,
    /// The text is most likely for another program, so only a denial counts.
    pub only_denials: bool,
}

/// For `approval.request` the client acts by itself, so a description is all that there is.
impl Request for &Description {
    fn describe(&self) -> Description {
        Description::clone(self)
    }
}
