//! One entry of the table, and how it is compiled from its file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::role::{Property, Role};

/// The longest chain of entries that are `like` one another. A longer one is taken for a cycle.
const MAX_LIKE_CHAIN: usize = 4;

/// What is known of a program's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Prints {
    Text,
    /// Some lines of its input, if it is given no file.
    Input,
    /// Paths under those that it reads.
    Paths,
    /// The names in the folders that it reads.
    Names,
    /// The process ids of the shell's jobs.
    Jobs,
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
    Kill,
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

/// The roles of the operands in order. One of them may repeat.
#[derive(Debug, Clone, Default)]
pub(super) struct Operands {
    pub roles: Vec<Role>,
    pub repeated: Option<usize>,
}

impl Operands {
    fn parse(text: &str) -> Result<Self, String> {
        let mut operands = Self::default();
        for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
            if word.ends_with('*') {
                operands.repeated.get_or_insert(operands.roles.len());
            }
            operands.roles.push(Role::parse(word.trim_end_matches('*'))?);
        }
        Ok(operands)
    }
}

/// What a flag, or an operand of a certain form, does.
#[derive(Debug, Default)]
pub(super) struct Meaning {
    /// One for each value that it takes.
    pub roles: Vec<Role>,
    pub properties: Vec<Property>,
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
                _ => match Role::parse(word)? {
                    Role::Does(property) => meaning.properties.push(property),
                    role => meaning.roles.push(role),
                },
            }
        }
        Ok(meaning)
    }

    fn only_reads(&self) -> bool {
        let is_plain = |property: &Property| matches!(property, Property::Given | Property::Recursive | Property::Here);
        self.properties.iter().all(is_plain)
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
pub(super) struct RawEntry {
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
    partial: bool,
    #[serde(rename = "examples")]
    _examples: IgnoredAny,
}

#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub does: Vec<Property>,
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
    pub has_only_read_flags: bool,
    /// No argument at all, listed or not, makes it do harm, so unknown values are fine.
    pub is_inert: bool,
    /// Only its subcommands are known. Any other call is judged as that of an unknown program.
    pub(super) is_partial: bool,
}

impl Entry {
    pub(super) fn compile(raw: &RawEntry, file: &BTreeMap<String, RawEntry>) -> Result<Self, String> {
        let mut chain = vec![raw];
        while let Some(like) = &chain[chain.len() - 1].like {
            let Some((_, base)) = file.iter().find(|(key, _)| super::expand_key(key).contains(like)) else {
                return Err(format!("this file has no entry `{like}`"));
            };
            chain.push(base);
            if chain.len() > MAX_LIKE_CHAIN {
                return Err("`like` goes round in a circle".into());
            }
        }
        let mut entry = Self::default();
        for raw in chain.into_iter().rev() {
            entry.add(raw)?;
        }
        entry.has_only_read_flags = entry.flags.values().all(|flag| flag.meaning.only_reads())
            && entry.words.iter().all(|(_, meaning)| meaning.only_reads());
        // An exact word must be tried before a pattern that also matches it.
        entry.words.sort_by_key(|(pattern, _)| pattern.contains('*'));
        entry.flags.shrink_to_fit();
        Ok(entry)
    }

    fn add(&mut self, raw: &RawEntry) -> Result<(), String> {
        if let Some(does) = &raw.does {
            let meaning = Meaning::parse(does)?;
            if !meaning.roles.is_empty() {
                return Err(format!("`does` takes effects, not `{does}`"));
            }
            self.does = meaning.properties;
        }
        if let Some(operands) = &raw.operands {
            self.operands = Some(Operands::parse(operands)?);
        }
        self.style = raw.style.unwrap_or(self.style);
        self.prints = raw.prints.or(self.prints);
        self.handler = raw.handler.or(self.handler);
        self.is_inert |= raw.inert;
        self.is_partial |= raw.partial;
        self.shares_flags |= raw.shares_flags;
        self.settings = format!("{} {}", self.settings, raw.settings).trim().into();
        for (patterns, meaning) in &raw.words {
            let meaning = Arc::new(Meaning::parse(meaning)?);
            self.words.extend(patterns.split_whitespace().map(|pattern| (pattern.into(), meaning.clone())));
        }
        self.add_flags(raw)
    }

    fn add_flags(&mut self, raw: &RawEntry) -> Result<(), String> {
        let harmless = [(raw.flags.as_str(), ""), (raw.values.as_str(), "text")];
        let others = raw.on.iter().map(|(list, meaning)| (list.as_str(), meaning.as_str()));
        let mut seen = HashSet::new();
        for (list, meaning) in harmless.into_iter().chain(others) {
            let meaning = Arc::new(Meaning::parse(meaning)?);
            for word in list.split_whitespace() {
                // `-?` is a flag of its own, and any other last `?` marks an optional value.
                let is_attached = word.ends_with('?') && word != "-?";
                let word = if is_attached { &word[..word.len() - 1] } else { word };
                for name in self.style.flag_names(word) {
                    if !seen.insert(name.clone()) {
                        return Err(format!("`{name}` is listed twice"));
                    }
                    self.flags.insert(name.into(), Flag { meaning: meaning.clone(), is_attached });
                }
            }
        }
        Ok(())
    }

    pub fn has_operands(&self) -> bool {
        self.operands.is_some()
    }

    pub fn deletes_operands(&self) -> bool {
        self.operands.as_ref().is_some_and(|operands| operands.roles.contains(&Role::Delete))
    }

    pub fn is_cmdlet(&self) -> bool {
        self.style == Style::Cmdlet
    }

    /// It runs the project's code, which may take arguments that the entry does not list.
    pub fn accepts_any_argument(&self) -> bool {
        self.does.contains(&Property::Project)
    }
}

impl Style {
    /// The flags that one word of a list stands for.
    fn flag_names(self, word: &str) -> Vec<String> {
        let is_group = word.starts_with('-') && !word.starts_with("--") && word != "-NUM";
        match self {
            Self::Letters | Self::Bundled if is_group => {
                word.chars().skip(1).map(|letter| format!("-{letter}")).collect()
            }
            Self::Cmdlet => vec![word.to_ascii_lowercase()],
            _ => vec![word.into()],
        }
    }
}
