//! One entry of the table, and the words that it is written in.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::profile::choose;

/// Entries that one may be `like`, through one another.
const MAX_LIKENESS: usize = 4;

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
    Does(Trait),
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trait {
    /// Runs the code of the project in its folder.
    Project,
    Edit,
    Network,
    Install,
    Discard,
    System,
    Admin,
    Changes,
    Unknown,
    Opaque,
    Secret,
    Configure,
    Person,
    /// Cancels the entry's `does`.
    Harmless,
    /// `Harmless` if it is the only argument.
    Version,
    /// What would be read is written.
    InPlace,
    Recursive,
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
}

/// What is known of a program's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Prints {
    Text,
    /// Some lines of its input, if it is given no file.
    Input,
    /// Paths under those that it reads.
    Paths,
    /// A number, if it is given no file.
    Number,
    /// One word that is no flag.
    Word,
    /// Its input, unchanged, if it is given no file.
    Same,
    Folder,
    Workspace,
    /// The path of an installed program.
    Program,
    TempPath,
    Download,
}

/// Programs that need more than the table can say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Handler {
    Find,
    Xargs,
    Shell,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Style {
    /// `-abc` is three flags.
    #[default]
    Letters,
    /// `-abc` is one flag.
    Words,
    /// As `Letters`, but the first word needs no dash, and values follow the whole group.
    Bundled,
    /// As `Words`, in any letter case.
    Cmdlet,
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
    ("project", Role::Does(Trait::Project)),
    ("edit", Role::Does(Trait::Edit)),
    ("network", Role::Does(Trait::Network)),
    ("install", Role::Does(Trait::Install)),
    ("discard", Role::Does(Trait::Discard)),
    ("system", Role::Does(Trait::System)),
    ("admin", Role::Does(Trait::Admin)),
    ("changes", Role::Does(Trait::Changes)),
    ("unknown", Role::Does(Trait::Unknown)),
    ("opaque", Role::Does(Trait::Opaque)),
    ("secret", Role::Does(Trait::Secret)),
    ("configure", Role::Does(Trait::Configure)),
    ("person", Role::Does(Trait::Person)),
    ("harmless", Role::Does(Trait::Harmless)),
    ("version", Role::Does(Trait::Version)),
    ("in-place", Role::Does(Trait::InPlace)),
    ("recursive", Role::Does(Trait::Recursive)),
    ("given", Role::Does(Trait::Given)),
    ("creates", Role::Does(Trait::Creates)),
    ("sends", Role::Does(Trait::Sends)),
    ("interpreter", Role::Does(Trait::Interpreter)),
    ("here", Role::Does(Trait::Here)),
    ("in-shell", Role::Does(Trait::InShell)),
    ("fetches", Role::Does(Trait::Fetches)),
];

fn role(word: &str) -> Result<Role, String> {
    choose("word", word, ROLES).map_err(|error| error.to_string())
}

impl Role {
    pub fn takes_the_rest(self) -> bool {
        matches!(self, Self::Command | Self::Tool | Self::Line | Self::Remote | Self::Arguments | Self::Rest)
    }
}

/// The roles of the operands in order. One of them may repeat.
#[derive(Debug, Clone, Default)]
pub(super) struct Operands {
    pub roles: Vec<Role>,
    pub repeated: Option<usize>,
}

impl Operands {
    fn parse(text: &str) -> Result<Self, String> {
        let words = || text.split([' ', ',']).filter(|word| !word.is_empty());
        let roles = words().map(|word| role(word.trim_end_matches('*'))).collect::<Result<_, _>>()?;
        Ok(Self { roles, repeated: words().position(|word| word.ends_with('*')) })
    }
}

/// What a flag, or an operand of a certain form, does.
#[derive(Debug, Default)]
pub(super) struct Meaning {
    /// One for each value that it takes.
    pub roles: Vec<Role>,
    pub traits: Vec<Trait>,
    pub operands: Option<Operands>,
    pub prints: Option<Prints>,
}

impl Meaning {
    fn parse(text: &str) -> Result<Self, String> {
        let mut meaning = Self::default();
        for word in text.split_whitespace() {
            match word.split_once('=') {
                Some(("operands", roles)) => meaning.operands = Some(Operands::parse(roles)?),
                Some(("prints", kind)) => {
                    meaning.prints = Some(toml::Value::from(kind).try_into().map_err(|error| format!("{error}"))?);
                }
                _ => match role(word)? {
                    Role::Does(effect) => meaning.traits.push(effect),
                    role => meaning.roles.push(role),
                },
            }
        }
        Ok(meaning)
    }

    fn is_idle(&self) -> bool {
        let is_plain = |effect: &Trait| matches!(effect, Trait::Given | Trait::Recursive | Trait::Here);
        self.traits.iter().all(is_plain)
            && self.roles.iter().all(|role| matches!(role, Role::Text | Role::Read | Role::List))
    }
}

#[derive(Debug, Clone)]
pub(super) struct Flag {
    pub meaning: Arc<Meaning>,
    /// Its value is optional, and can only be joined to it.
    pub is_attached: bool,
}

/// An entry as it stands in its file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Written {
    like: Option<String>,
    does: Option<String>,
    operands: Option<String>,
    flags: String,
    values: String,
    on: BTreeMap<String, String>,
    words: BTreeMap<String, String>,
    settings: String,
    style: Option<Style>,
    prints: Option<Prints>,
    handler: Option<Handler>,
    shares_flags: bool,
    inert: bool,
    #[serde(rename = "examples")]
    _examples: IgnoredAny,
}

#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub does: Vec<Trait>,
    pub settings: String,
    pub handler: Option<Handler>,
    pub(super) prints: Option<Prints>,
    pub(super) operands: Option<Operands>,
    pub(super) flags: HashMap<Box<str>, Flag>,
    /// Operands that match a pattern.
    pub(super) words: Vec<(String, Arc<Meaning>)>,
    pub(super) style: Style,
    /// Its flags may also follow a subcommand.
    pub(super) shares_flags: bool,
    /// No flag makes it do more than read.
    pub has_only_idle_flags: bool,
    /// No argument at all, listed or not, makes it do harm, so unknown values are fine.
    pub is_inert: bool,
}

impl Entry {
    pub(super) fn compile(written: &Written, file: &BTreeMap<String, Written>) -> Result<Self, String> {
        let mut chain = vec![written];
        while let Some(like) = &chain[chain.len() - 1].like {
            let found = file.iter().find(|(key, _)| super::spellings(key).contains(like));
            chain.push(found.ok_or_else(|| format!("this file has no entry `{like}`"))?.1);
            if chain.len() > MAX_LIKENESS {
                return Err("`like` goes round in a circle".into());
            }
        }
        let mut entry = Self::default();
        for written in chain.into_iter().rev() {
            entry.add(written)?;
        }
        let meanings =
            || entry.flags.values().map(|flag| &flag.meaning).chain(entry.words.iter().map(|(_, meaning)| meaning));
        let has_only_idle_flags = meanings().all(|meaning| meaning.is_idle());
        entry.has_only_idle_flags = has_only_idle_flags;
        entry.words.sort_by_key(|(pattern, _)| pattern.contains('*'));
        entry.flags.shrink_to_fit();
        Ok(entry)
    }

    fn add(&mut self, written: &Written) -> Result<(), String> {
        if let Some(does) = &written.does {
            let meaning = Meaning::parse(does)?;
            if !meaning.roles.is_empty() {
                return Err(format!("`does` takes effects, not `{does}`"));
            }
            self.does = meaning.traits;
        }
        self.operands = written.operands.as_deref().map(Operands::parse).transpose()?.or(self.operands.take());
        self.style = written.style.unwrap_or(self.style);
        self.prints = written.prints.or(self.prints);
        self.handler = written.handler.or(self.handler);
        self.is_inert |= written.inert;
        self.shares_flags |= written.shares_flags;
        self.settings = format!("{} {}", self.settings, written.settings).trim().into();
        for (patterns, meaning) in &written.words {
            let meaning = Arc::new(Meaning::parse(meaning)?);
            self.words.extend(patterns.split_whitespace().map(|pattern| (pattern.into(), meaning.clone())));
        }
        let plain = [(written.flags.as_str(), ""), (&written.values, "text")];
        let mut seen = HashSet::new();
        for (names, meaning) in
            plain.into_iter().chain(written.on.iter().map(|(names, meaning)| (&**names, &**meaning)))
        {
            let meaning = Arc::new(Meaning::parse(meaning)?);
            for (name, is_attached) in names.split_whitespace().flat_map(|listed| self.style.names(listed)) {
                if !seen.insert(name.clone()) {
                    return Err(format!("`{name}` is listed twice"));
                }
                self.flags.insert(name.into(), Flag { meaning: meaning.clone(), is_attached });
            }
        }
        Ok(())
    }

    pub fn has_operands(&self) -> bool {
        self.operands.is_some()
    }

    pub(super) fn is_cmdlet(&self) -> bool {
        self.style == Style::Cmdlet
    }

    /// Its arguments are the project's business, so one that is not listed is no surprise.
    pub fn is_lenient(&self) -> bool {
        self.does.contains(&Trait::Project)
    }
}

impl Style {
    /// The flags that one word of a list stands for, and whether their values are attached.
    fn names(self, listed: &str) -> Vec<(String, bool)> {
        let name = listed.strip_suffix('?').filter(|name| *name != "-");
        let (name, is_attached) = (name.unwrap_or(listed), name.is_some());
        match name.strip_prefix('-').filter(|letters| !letters.starts_with('-') && *letters != "NUM") {
            Some(letters) if matches!(self, Self::Letters | Self::Bundled) => {
                letters.chars().map(|letter| (format!("-{letter}"), is_attached)).collect()
            }
            _ if self == Self::Cmdlet => vec![(name.to_ascii_lowercase(), is_attached)],
            _ => vec![(name.into(), is_attached)],
        }
    }
}
