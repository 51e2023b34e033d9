//! The words in which an entry says what its operands and flags are, and what its program does.

use crate::profile::parse_choice;

/// What an operand or a flag's value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Text,
    Read,
    Write,
    /// Written, unless it is `-`.
    Output,
    Delete,
    /// A path that goes away, with all that it holds, to the destination.
    Move,
    /// The destination of the `Read`, `Move` or `Link` operands.
    Into,
    /// What a new link points to.
    Link,
    /// The folder that the program works in.
    Folder,
    /// Written by a call that `Creates`, and otherwise read.
    Archive,
    /// A file that holds the names of files to read.
    List,
    /// A path, or `REVISION:path`.
    Revision,
    /// A branch to switch to, or a path to overwrite if one exists.
    Checkout,
    /// Any word, which code may take as a path.
    Mention,
    Script,
    /// A program's text in a language that is not analysed.
    Code,
    Shell,
    Sed,
    Awk,
    Url,
    /// An HTTP method. Any but GET and HEAD `Sends`.
    Method,
    /// Text, or `@file`.
    Data,
    /// A shell variable that gets a value.
    Name,
    /// `NAME=VALUE` for the command that is run.
    Assignment,
    /// `key=value`, which is opaque unless the entry lists the key.
    Setting,
    /// A command that ends at `;` or `{} +`.
    Exec,
    /// Text whose presence has an effect.
    Does(Property),
    // These take all the words that remain.
    Command,
    /// A command in which an unknown program is the project's own.
    Tool,
    /// Words that are joined and read as shell text.
    Line,
    /// A command that runs somewhere else.
    Remote,
    Arguments,
    /// Text, with no more flags.
    Rest,
}

/// What a call does, or how its arguments are to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Property {
    /// Runs the code of the project in its folder.
    Project,
    /// Changes unnamed files in its folder.
    Edit,
    Network,
    Install,
    /// Can discard work in git.
    Discard,
    /// Changes something outside the workspace.
    System,
    /// Stops jobs of the calling shell.
    StopsJob,
    /// Signals processes that may be anyone's.
    Signals,
    /// Runs as another user.
    Admin,
    /// Changes what later commands do.
    Changes,
    /// Can run or change things that it does not name.
    Unknown,
    /// Runs commands that it does not show.
    Opaque,
    /// Reveals credentials.
    Secret,
    /// Writes settings that decide what runs later.
    Configure,
    /// Is meant for a person, and so is always denied.
    Person,
    /// Cancels the entry's `does`.
    Harmless,
    /// `Harmless` if it is the only argument.
    Version,
    /// What would be read is written.
    InPlace,
    Recursive,
    /// It deletes only folders that are empty.
    OnlyEmpty,
    /// It deletes from the destination what the source lacks.
    Mirrors,
    /// A flag has given what the first operand would be.
    Given,
    Creates,
    Sends,
    /// With no script or code, it runs what comes on its input.
    Interpreter,
    /// With no path, it reads its folder.
    Here,
    /// The command that it runs can change the calling shell.
    InShell,
    /// A `Tool` that the project lacks is downloaded.
    Fetches,
    /// A `Tool` may also be given as shell text.
    TakesLine,
}

const ROLES: &[(&str, Role)] = &[
    ("text", Role::Text),
    ("read", Role::Read),
    ("write", Role::Write),
    ("output", Role::Output),
    ("delete", Role::Delete),
    ("move", Role::Move),
    ("into", Role::Into),
    ("link", Role::Link),
    ("folder", Role::Folder),
    ("archive", Role::Archive),
    ("list", Role::List),
    ("revision", Role::Revision),
    ("checkout", Role::Checkout),
    ("mention", Role::Mention),
    ("script", Role::Script),
    ("code", Role::Code),
    ("shell", Role::Shell),
    ("sed", Role::Sed),
    ("awk", Role::Awk),
    ("url", Role::Url),
    ("method", Role::Method),
    ("data", Role::Data),
    ("name", Role::Name),
    ("assignment", Role::Assignment),
    ("setting", Role::Setting),
    ("exec", Role::Exec),
    ("command", Role::Command),
    ("tool", Role::Tool),
    ("line", Role::Line),
    ("remote", Role::Remote),
    ("arguments", Role::Arguments),
    ("rest", Role::Rest),
    ("project", Role::Does(Property::Project)),
    ("edit", Role::Does(Property::Edit)),
    ("network", Role::Does(Property::Network)),
    ("install", Role::Does(Property::Install)),
    ("discard", Role::Does(Property::Discard)),
    ("system", Role::Does(Property::System)),
    ("stops-job", Role::Does(Property::StopsJob)),
    ("signals", Role::Does(Property::Signals)),
    ("admin", Role::Does(Property::Admin)),
    ("changes", Role::Does(Property::Changes)),
    ("unknown", Role::Does(Property::Unknown)),
    ("opaque", Role::Does(Property::Opaque)),
    ("secret", Role::Does(Property::Secret)),
    ("configure", Role::Does(Property::Configure)),
    ("person", Role::Does(Property::Person)),
    ("harmless", Role::Does(Property::Harmless)),
    ("version", Role::Does(Property::Version)),
    ("in-place", Role::Does(Property::InPlace)),
    ("recursive", Role::Does(Property::Recursive)),
    ("only-empty", Role::Does(Property::OnlyEmpty)),
    ("mirrors", Role::Does(Property::Mirrors)),
    ("given", Role::Does(Property::Given)),
    ("creates", Role::Does(Property::Creates)),
    ("sends", Role::Does(Property::Sends)),
    ("interpreter", Role::Does(Property::Interpreter)),
    ("here", Role::Does(Property::Here)),
    ("in-shell", Role::Does(Property::InShell)),
    ("takes-line", Role::Does(Property::TakesLine)),
    ("fetches", Role::Does(Property::Fetches)),
];

impl Role {
    pub(super) fn parse(word: &str) -> Result<Self, String> {
        parse_choice("word", word, ROLES).map_err(|error| error.to_string())
    }

    pub fn takes_remaining_words(self) -> bool {
        matches!(self, Self::Command | Self::Tool | Self::Line | Self::Remote | Self::Arguments | Self::Rest)
    }
}
