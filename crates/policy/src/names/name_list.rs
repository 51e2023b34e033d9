//! Lists of names, in which `*` stands for any text.

use serde::Deserialize;

use crate::wildcard::star_matches;

#[derive(PartialEq)]
pub(super) struct NamePattern {
    pub text: Box<str>,
    /// The bytes that a name must start and end with. They rule out most patterns without fetching their text.
    first_byte: Option<u8>,
    last_byte: Option<u8>,
}

impl NamePattern {
    pub fn new(text: &str) -> Self {
        let unless_wildcard = |byte: Option<u8>| byte.filter(|byte| *byte != b'*');
        Self {
            text: text.into(),
            first_byte: unless_wildcard(text.bytes().next()),
            last_byte: unless_wildcard(text.bytes().next_back()),
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        let may_match = |wanted: Option<u8>, found: Option<u8>| wanted.is_none() || wanted == found;
        may_match(self.first_byte, name.bytes().next())
            && may_match(self.last_byte, name.bytes().next_back())
            && star_matches(&self.text, name)
    }
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct NameList(Vec<NamePattern>);

impl From<String> for NameList {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(NamePattern::new).collect())
    }
}

impl NameList {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|pattern| &*pattern.text)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }
}

/// Programs, each with its first arguments.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct PhraseList(Vec<NameList>);

impl From<String> for PhraseList {
    fn from(text: String) -> Self {
        Self(text.split(',').map(|phrase| phrase.to_owned().into()).collect())
    }
}

impl PhraseList {
    /// The number of words in the longest phrase with which a command starts.
    pub fn longest_match(&self, program: &str, args: &[String]) -> Option<usize> {
        let is_match = |phrase: &&NameList| {
            let mut words = std::iter::once(program).chain(args.iter().map(String::as_str));
            phrase.0.iter().all(|pattern| words.next().is_some_and(|word| pattern.matches(word)))
        };
        self.0.iter().filter(is_match).map(|phrase| phrase.0.len()).max()
    }
}
