//! Effects as prose. Each text completes a sentence that starts with the part, as in "`npm ci` uses the network".

use std::fmt::{self, Display, Formatter};

use shelld_protocol::host_and_port;

use super::{
    Access, Effect, Forbidden, LineRewrite, Loss, Opaque, Other, Protected, ScriptLanguage, UnknownPath, UnlistedArg,
};
use crate::profile::Reach;

impl Display for Effect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => write!(f, "{} {}", file.access, file.path.display()),
            Self::Url { url, sends_data: true, .. } => write!(f, "sends data to {}", url.text()),
            Self::Url { url, sends_data: false, .. } => write!(f, "fetches {}", url.text()),
            Self::Connect { host, port } => write!(f, "reaches {}", host_and_port(host, *port)),
            Self::Assign { name, reach: Reach::Beyond, .. } => write!(f, "sets {name}, which changes what commands do"),
            Self::Assign { name, .. } => write!(f, "sets {name}"),
            Self::Other(other) => other.fmt(f),
            Self::Protected(protected) => protected.fmt(f),
            Self::Opaque(opaque) => opaque.fmt(f),
            Self::Forbidden(forbidden) => forbidden.fmt(f),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read => f.write_str("reads"),
            Self::Write => f.write_str("writes"),
            Self::Delete => f.write_str("deletes"),
            Self::Run => f.write_str("runs"),
            Self::Build => f.write_str("runs code in"),
            Self::Edit => f.write_str("changes files in"),
            Self::Mention => f.write_str("is given"),
        }
    }
}

impl Display for UnknownPath {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Computed(path) => write!(f, "the unknown path `{path}`"),
            Self::InUnknownFolder(path) => write!(f, "`{path}` in a folder that is not known"),
        }
    }
}

impl Display for ScriptLanguage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sed => f.write_str("a sed script"),
            Self::Awk => f.write_str("an awk script"),
        }
    }
}

impl Display for UnlistedArg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Subcommand(word) => write!(f, "the unknown subcommand `{word}`"),
            Self::Flag(word) => write!(f, "the unknown flag `{word}`"),
            Self::Operand(word) => write!(f, "the unexpected argument `{word}`"),
        }
    }
}

impl Display for Other {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::SearchesWeb => f.write_str("searches the web"),
            Self::StopsOwnJob => f.write_str("signals one of the caller's own jobs"),
            Self::SignalsAnyProcess => f.write_str("may signal a process that is not one of the caller's own jobs"),
            Self::Loses(Loss::Database) => f.write_str("can wipe a database"),
            Self::Loses(Loss::Workspace) => f.write_str("empties the workspace"),
            Self::Loses(Loss::UncheckedFolder(folder)) => {
                write!(f, "deletes more of {} than can be checked for a repository", folder.display())
            }
            Self::Loses(Loss::Repository(folder)) => write!(f, "deletes the repository {}", folder.display()),
            Self::UsesNetwork => f.write_str("uses the network"),
            Self::Installs => f.write_str("installs or removes software"),
            Self::DiscardsGitWork => f.write_str("can discard work in git"),
            Self::ChangesSystem => f.write_str("changes something outside the workspace"),
            Self::RunsAsOtherUser => f.write_str("runs as another user"),
            Self::ChangesLaterCommands => f.write_str("changes what later commands do"),
            Self::HasUnnamedEffects => f.write_str("can run or change things that it does not name"),
            Self::UnknownProgram => f.write_str("runs a program whose effects are unknown"),
            Self::MayDownloadTool(tool) => write!(f, "may download `{tool}`, which the project lacks"),
            Self::InputMayRun { program } => write!(f, "is text that {program} may run as a command"),
            Self::UnlistedArg(arg) => write!(f, "has {arg}"),
            Self::ArgumentsFromInput => f.write_str("gets arguments from its input where a flag or a path could stand"),
            Self::UnknownValueMayBeFlag(value) => {
                write!(f, "has the unknown value `{value}` where a flag or a path could stand")
            }
            Self::FileNamesMayBeFlags => f.write_str("is given file names that it could take for flags"),
            Self::UnknownValueInExec => f.write_str("has an unknown value in the command that it runs"),
            Self::UsesUnknownPath(Access::Edit, path) => write!(f, "writes {path}"),
            Self::UsesUnknownPath(Access::Run | Access::Build, path) => write!(f, "runs code from {path}"),
            Self::UsesUnknownPath(access, path) => write!(f, "{access} {path}"),
            Self::DeletesSplitNames => f.write_str("deletes names that may have been split at blanks"),
            Self::WritesComputedBackup => f.write_str("writes a backup to a computed path"),
            Self::TakesPathsFromList => f.write_str("takes paths from a list that is not shown"),
            Self::MakesUnknownLink => f.write_str("makes a link that cannot be followed"),
            Self::UnreadableScript(script) => write!(f, "has {script} that is computed or cannot be followed"),
            Self::ScriptMayRunCommands(script) => {
                write!(f, "has {script} that may run commands or open files of its choice")
            }
            Self::DefinesFunction(name) => write!(f, "defines the function `{name}`, which changes what commands do"),
            Self::DefinesAlias => f.write_str("defines an alias, which changes what commands do"),
            Self::SetsTrap => f.write_str("sets a trap, which changes what later commands do"),
            Self::ChangesShellOptions => f.write_str("changes the shell's options, and so what later commands do"),
            Self::MayChangeShellOptions => f.write_str("may change the shell's options"),
            Self::ComputedFormat => f.write_str("has a format that is computed"),
            Self::UnquotedTestArgument(value) => write!(f, "has `{value}` unquoted, which could be any test"),
            Self::MayNotBeNumber(variable) => write_may_not_be_number(f, variable.as_deref()),
        }
    }
}

impl Display for Protected {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::ShowsFile(file) => {
                write!(f, "may show the protected file {}, which a narrower search would leave out", file.display())
            }
            Self::SearchesTooWidely(folder) => {
                write!(f, "goes through more of {} than can be checked for protected files", folder.display())
            }
            Self::ShowsAgentKey => f.write_str("would show the agent's own API key"),
            Self::RevealsCredentials => f.write_str("reveals credentials"),
            Self::WritesSettings => f.write_str("writes settings that decide what runs later"),
        }
    }
}

impl Display for Opaque {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bound(bound) => bound.fmt(f),
            Self::Unparsed(error) => error.fmt(f),
            Self::RewrittenLine(rewrite) => rewrite.fmt(f),
            Self::UnknownAction => f.write_str("is not understood by this release"),
            Self::UnresolvablePath => f.write_str("names a path that cannot be followed"),
            Self::ComputedProgram => f.write_str("runs a program whose name is computed"),
            Self::ComputedShellText => f.write_str("runs shell text that is computed"),
            Self::ComputedRedirect => f.write_str("redirects to a descriptor or file that is computed"),
            Self::UnclearCommandStart => f.write_str("runs a command whose start cannot be told"),
            Self::UnclearShellStart => f.write_str("starts a shell in a way that is not followed"),
            Self::RunsHiddenCommands => f.write_str("runs commands that it does not show"),
            Self::RunsDownload => f.write_str("runs what it downloads"),
            Self::RunsCommandOutput => f.write_str("runs what another command prints"),
            Self::RunsDescriptor => f.write_str("runs what a descriptor holds"),
            Self::RunsUnjudgedInput => f.write_str("runs whatever comes on its stdin, which shelld is not shown"),
            Self::RunsPipedText => f.write_str("runs what is piped into it"),
            Self::RunsComputedInput => f.write_str("runs commands from its input, which is computed"),
            Self::RunsUnknownPath(path) => write!(f, "runs {path}"),
            Self::DeletesUnknownTree(path) => write!(f, "deletes everything under {path}"),
            Self::DeletesIfValueIsEmpty(path) => write!(f, "deletes {} if a value is empty", path.display()),
            Self::UnlistedSetting(setting) => write!(f, "has the setting `{setting}`, which may run a command"),
            Self::Recursion => f.write_str("calls itself"),
            Self::SetsComputedVariable(name) => write!(f, "sets the computed variable `{name}`"),
            Self::NamesComputedVariable(name) => write!(f, "names the computed variable `{name}`"),
            Self::TestsComputedVariable => f.write_str("tests a variable whose name is computed"),
            Self::SetsVariableAttribute => {
                f.write_str("gives a variable an attribute that changes what assignments do")
            }
            Self::AssignsArrayFromText => f.write_str("assigns an array from text"),
            Self::AssignsThroughPrintf => f.write_str("sets a variable through `%n`"),
            Self::CommandInArithmetic => f.write_str("has a command hidden in arithmetic"),
            Self::NotANumber(name) => write!(f, "calculates with `{name}`, which holds no number"),
            Self::MayNotBeNumber(variable) => write_may_not_be_number(f, variable.as_deref()),
        }
    }
}

impl Display for LineRewrite {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Completion => f.write_str("has a tab, which the shell completes"),
            Self::EditingKeys => f.write_str("has keys that edit the line or recall another"),
            Self::HistoryExpansion => f.write_str("uses history expansion"),
            Self::PossibleHistoryExpansion => f.write_str("may use history expansion"),
            Self::ZshComment => f.write_str("has a `#`, which an interactive zsh may not take for a comment"),
        }
    }
}

impl Display for Forbidden {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::RunsDownload => f.write_str("runs what it downloads"),
            Self::PipesDownloadToShell => f.write_str("runs a download in a shell"),
            Self::ForkBomb => f.write_str("is a fork bomb"),
            Self::MeantForPerson => f.write_str("is meant for a person"),
        }
    }
}

fn write_may_not_be_number(f: &mut Formatter<'_>, variable: Option<&str>) -> fmt::Result {
    match variable {
        Some(name) => write!(f, "calculates with `{name}`, which may not hold a number"),
        None => f.write_str("calculates with a value that may not be a number"),
    }
}
