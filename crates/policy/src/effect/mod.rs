//! What a step can do. Decisions are made on these values, and `display` turns them into prose afterwards.

mod display;

use std::path::PathBuf;

use crate::bounds::Bound;
use crate::http_method::Method;
use crate::profile::Reach;
use crate::syntax::ParseError;
use crate::url::Url;

#[derive(Debug, Clone)]
pub(crate) enum Effect {
    File(FileUse),
    Url {
        url: Box<Url>,
        sends_data: bool,
        method: Method,
    },
    /// A connection from inside the walls. The host is in its canonical form.
    Connect {
        host: String,
        port: u16,
    },
    Assign {
        name: String,
        value: Option<String>,
        reach: Reach,
    },
    /// The profile decides these, by their reach.
    Other(Other),
    /// These ask under every profile.
    Protected(Protected),
    /// These ask under every profile, since what they do cannot be told.
    Opaque(Opaque),
    /// The built-in denials that name no path.
    Forbidden(Forbidden),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FileUse {
    pub access: Access,
    /// The absolute path, with links followed.
    pub path: PathBuf,
    /// The absolute path as it was written.
    pub written_path: PathBuf,
    pub is_recursive: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    Delete,
    /// Runs the file.
    Run,
    /// Runs the code of the project in this folder.
    Build,
    /// Changes unnamed files in this folder.
    Edit,
    /// Hands the path to code that may do anything with it.
    Mention,
}

/// A path whose place on the disk cannot be worked out.
#[derive(Debug, Clone)]
pub(crate) enum UnknownPath {
    Computed(String),
    InUnknownFolder(String),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ScriptLanguage {
    Sed,
    Awk,
}

/// An argument that the program's entry in the table does not account for.
#[derive(Debug, Clone)]
pub(crate) enum UnlistedArg {
    Subcommand(String),
    Flag(String),
    Operand(String),
}

#[derive(Debug, Clone)]
pub(crate) enum Other {
    SearchesWeb,
    StopsOwnJob,
    SignalsAnyProcess,
    Loses(Loss),
    UsesNetwork,
    Installs,
    DiscardsGitWork,
    ChangesSystem,
    RunsAsOtherUser,
    ChangesLaterCommands,
    HasUnnamedEffects,
    UnknownProgram,
    MayDownloadTool(String),
    InputMayRun {
        program: String,
    },
    UnlistedArg(UnlistedArg),
    ArgumentsFromInput,
    UnknownValueMayBeFlag(String),
    FileNamesMayBeFlags,
    UnknownValueInExec,
    UsesUnknownPath(Access, UnknownPath),
    DeletesSplitNames,
    WritesComputedBackup,
    TakesPathsFromList,
    MakesUnknownLink,
    UnreadableScript(ScriptLanguage),
    ScriptMayRunCommands(ScriptLanguage),
    DefinesFunction(String),
    DefinesAlias,
    SetsTrap,
    ChangesShellOptions,
    MayChangeShellOptions,
    ComputedFormat,
    UnquotedTestArgument(String),
    /// Arithmetic on the named variable, or on a value with no name.
    MayNotBeNumber(Option<String>),
}

impl Other {
    pub fn reach(&self) -> Reach {
        match self {
            Self::SearchesWeb | Self::StopsOwnJob | Self::UsesUnknownPath(Access::Mention, _) => Reach::Read,
            Self::FileNamesMayBeFlags => Reach::Project,
            _ => Reach::Beyond,
        }
    }
}

/// What a command destroys, although it stays within the project.
#[derive(Debug, Clone)]
pub(crate) enum Loss {
    Database,
    /// All that is in the workspace.
    Workspace,
    Repository(PathBuf),
    /// The look for a repository in this folder has reached its bound.
    UncheckedFolder(PathBuf),
}

#[derive(Debug, Clone)]
pub(crate) enum Protected {
    /// A search may print what is in this file.
    ShowsFile(PathBuf),
    /// The look at what a search of this folder goes through has reached its bound.
    SearchesTooWidely(PathBuf),
    RevealsCredentials,
    ShowsAgentKey,
    WritesSettings,
}

#[derive(Debug, Clone)]
pub(crate) enum Opaque {
    Bound(Bound),
    Unparsed(ParseError),
    RewrittenLine(LineRewrite),
    UnknownAction,
    UnresolvablePath,
    ComputedProgram,
    ComputedShellText,
    ComputedRedirect,
    UnclearCommandStart,
    UnclearShellStart,
    RunsHiddenCommands,
    /// An interpreter runs it. In a shell it is [`Forbidden`].
    RunsDownload,
    RunsCommandOutput,
    RunsDescriptor,
    RunsPipedText,
    RunsComputedInput,
    RunsUnjudgedInput,
    RunsUnknownPath(UnknownPath),
    DeletesUnknownTree(UnknownPath),
    DeletesIfValueIsEmpty(PathBuf),
    UnlistedSetting(String),
    Recursion,
    SetsComputedVariable(String),
    NamesComputedVariable(String),
    TestsComputedVariable,
    SetsVariableAttribute,
    AssignsArrayFromText,
    AssignsThroughPrintf,
    CommandInArithmetic,
    NotANumber(String),
    /// As [`Other::MayNotBeNumber`], once some variable holds text that arithmetic would run.
    MayNotBeNumber(Option<String>),
}

/// What an interactive shell does to a typed line before it runs it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum LineRewrite {
    Completion,
    EditingKeys,
    HistoryExpansion,
    PossibleHistoryExpansion,
    ZshComment,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Forbidden {
    RunsDownload,
    PipesDownloadToShell,
    ForkBomb,
    MeantForPerson,
}

impl From<Other> for Effect {
    fn from(other: Other) -> Self {
        Self::Other(other)
    }
}

impl From<Loss> for Effect {
    fn from(loss: Loss) -> Self {
        Self::Other(Other::Loses(loss))
    }
}

impl From<Protected> for Effect {
    fn from(protected: Protected) -> Self {
        Self::Protected(protected)
    }
}

impl From<Opaque> for Effect {
    fn from(opaque: Opaque) -> Self {
        Self::Opaque(opaque)
    }
}

impl From<Forbidden> for Effect {
    fn from(forbidden: Forbidden) -> Self {
        Self::Forbidden(forbidden)
    }
}
