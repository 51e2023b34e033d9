//! Sorts a command's arguments into subcommands, flags and operands, by its entry.

use super::entry::{Flag, Meaning, Operands, Style};
use super::{Entry, Named, Prints, Role, TABLE, Trait};
use crate::arg::{Arg, Shape};
use crate::effect::Place;
use crate::wildcard::star_matches;

/// A command, read by the table.
pub(crate) struct Call<'a> {
    pub args: &'a [Arg],
    /// The entry's words, such as `git stash list`.
    pub name: &'static str,
    pub entry: &'static Entry,
    /// The harmless settings of the program itself.
    pub settings: &'static str,
    pub traits: Vec<Trait>,
    /// Flags' values in order, and then operands.
    pub values: Vec<(Role, Arg)>,
    /// Each known flag, with the index of the word that it is in, and its first value.
    pub flags: Vec<(&'static str, usize, Option<Arg>)>,
    /// The role of the words from an index on.
    pub rest: Option<(Role, usize)>,
    /// The commands of `-exec`.
    pub execs: Vec<&'a [Arg]>,
    pub places: Vec<Place>,
    /// What the table does not account for. Each completes a sentence.
    pub doubts: Vec<String>,
    /// An unknown value stands where it could be a flag.
    pub may_have_any_flag: bool,
    /// A flag's value may be several words or none, which would give the next words other roles.
    pub is_shifty: bool,
    pub prints: Option<Prints>,
    has_subcommands: bool,
    shared: Vec<&'static Entry>,
    layout: Option<&'static Operands>,
    operands: Vec<usize>,
    at: usize,
}

impl<'a> Call<'a> {
    pub fn read(args: &'a [Arg], name: &'static str, named: &'static Named) -> Self {
        let mut call = Self {
            args,
            name,
            entry: &named.entry,
            settings: &named.entry.settings,
            traits: Vec::new(),
            values: Vec::new(),
            flags: Vec::new(),
            rest: None,
            execs: Vec::new(),
            places: vec![Place::Operand; args.len()],
            doubts: Vec::new(),
            may_have_any_flag: false,
            is_shifty: false,
            prints: named.entry.prints,
            has_subcommands: named.has_subcommands,
            shared: Vec::new(),
            layout: named.entry.operands.as_ref(),
            operands: Vec::new(),
            at: 1,
        };
        let mut takes_flags = true;
        while let Some(arg) = args.get(call.at).filter(|_| call.rest.is_none()) {
            call.at += 1;
            let is_bundle = call.at == 2 && call.entry.style == Style::Bundled && arg.is_known();
            if takes_flags && arg.text == "--" {
                takes_flags = false;
                call.places[call.at - 1] = Place::Flag;
                call.known_flag("--", None);
            } else if takes_flags && (is_bundle || (arg.start().starts_with('-') && arg.text.len() > 1)) {
                call.flag(arg);
            } else {
                call.may_have_any_flag |=
                    takes_flags && arg.may_be_flag() && !call.next_role().is_some_and(Role::takes_the_rest);
                call.operand(arg);
            }
        }
        call.finish();
        call
    }

    pub fn has(&self, effect: Trait) -> bool {
        self.traits.contains(&effect)
    }

    pub fn has_flag(&self, names: &[&str]) -> bool {
        self.flags.iter().any(|(name, ..)| names.contains(name))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Arg> {
        self.values.iter().filter(move |(found, _)| *found == role).map(|(_, arg)| arg)
    }

    pub fn operands(&self) -> impl Iterator<Item = &'a Arg> {
        self.operands.iter().map(|index| &self.args[*index])
    }

    fn roles(&self) -> (&'static [Role], Option<usize>) {
        match self.layout {
            Some(layout) if self.has(Trait::Given) && layout.repeated != Some(0) && !layout.roles.is_empty() => {
                (&layout.roles[1..], layout.repeated.map(|index| index - 1))
            }
            Some(layout) => (&layout.roles, layout.repeated),
            None if self.entry.is_lenient() => (&[Role::Mention], Some(0)),
            None if self.entry.does.is_empty() => (&[], None),
            None => (&[Role::Text], Some(0)),
        }
    }

    fn next_role(&self) -> Option<Role> {
        self.roles().0.get(self.operands.len()).copied()
    }

    fn operand(&mut self, arg: &Arg) {
        let index = self.at - 1;
        let special = self.entry.words.iter().find(|(pattern, _)| star_matches(pattern, arg.start()));
        let special = special.filter(|(pattern, _)| arg.is_known() || pattern.ends_with('*'));
        if let Some((pattern, meaning)) = special {
            self.places[index] = Place::Unsure;
            self.apply(meaning, Some(arg.after(pattern.find('*').unwrap_or(pattern.len()))));
            self.may_have_any_flag |= arg.splits();
            return;
        }
        if self.has_subcommands && self.operands.is_empty() {
            let found =
                TABLE.get(&format!("{} {}", self.name, arg.text)).filter(|_| arg.is_known() && !arg.text.contains(' '));
            if let Some((name, named)) = found {
                self.shared.extend(Some(self.entry).filter(|entry| entry.shares_flags));
                (self.name, self.entry, self.has_subcommands) = (name, &named.entry, named.has_subcommands);
                (self.layout, self.prints) = (named.entry.operands.as_ref(), named.entry.prints);
                return;
            } else if self.layout.is_none() {
                self.doubts.push(format!("has the unknown subcommand `{}`", arg.shown()));
                self.rest = Some((Role::Remote, index));
                return;
            }
        }
        if let Some(role) = self.next_role().filter(|role| role.takes_the_rest()) {
            self.rest = Some((role, index));
            return;
        }
        self.operands.push(index);
        // ssh alone takes flags between its last operand and its command.
        if let Some(role) = self.next_role().filter(|role| role.takes_the_rest() && *role != Role::Remote) {
            self.rest = Some((role, self.at));
        }
    }

    fn flag(&mut self, arg: &Arg) {
        let (index, text) = (self.at - 1, arg.start());
        self.places[index] = Place::Flag;
        self.may_have_any_flag |= arg.may_be_several();
        let is_number = text.len() > 1
            && text.starts_with('-')
            && text.bytes().skip(1).all(|byte| byte.is_ascii_digit() || byte == b'.');
        if is_number && arg.is_known() && self.known_flag("-NUM", None) {
            return;
        }
        if text.starts_with("--") || matches!(self.entry.style, Style::Words | Style::Cmdlet) {
            let is_cmdlet = self.entry.is_cmdlet();
            let (name, value) = match text.find(if is_cmdlet { ':' } else { '=' }) {
                Some(end) => (&text[..end], Some(arg.after(end + 1))),
                None => (text, None),
            };
            let name = if is_cmdlet { name.to_ascii_lowercase() } else { name.into() };
            if !arg.is_known() && value.is_none() {
                self.may_have_any_flag = true;
            } else if !self.known_flag(&name, value.clone()) {
                self.unknown_flag(&name, value);
            }
            return;
        }
        let is_bundle = !text.starts_with('-');
        for (offset, letter) in text.char_indices().skip(usize::from(!is_bundle)) {
            let name = format!("-{letter}");
            let Some((_, flag)) = self.lookup(&name) else {
                if !(letter.is_ascii_digit() && self.lookup("-NUM").is_some()) {
                    return self.unknown_flag(&name, None);
                }
                continue;
            };
            if !is_bundle && (flag.is_attached || !flag.meaning.roles.is_empty()) {
                let end = offset + letter.len_utf8();
                // If the joined value is empty, the flag takes the next word.
                self.may_have_any_flag |= !flag.is_attached
                    && (arg.start().len() == end && !arg.is_known()
                        || arg.if_empty.as_ref().is_some_and(|other| other.len() == end))
                    && self.args.get(self.at).is_some_and(|next| next.text.starts_with('-'));
                self.known_flag(&name, (end < arg.text.len()).then(|| arg.after(end)));
                return;
            } else if self.flags.len() > self.args.len() + 256 {
                return self.unknown_flag(&name, None);
            }
            self.known_flag(&name, None);
        }
        self.may_have_any_flag |= !arg.is_known() || matches!(arg.shape, Shape::Found { .. });
    }

    fn lookup(&self, name: &str) -> Option<(&'static str, &'static Flag)> {
        let mut entries = std::iter::once(self.entry).chain(self.shared.iter().copied());
        entries.find_map(|entry| entry.flags.get_key_value(name)).map(|(name, flag)| (&**name, flag))
    }

    fn known_flag(&mut self, name: &str, joined: Option<Arg>) -> bool {
        // A switch that is listed may also be negated.
        let negated = || {
            let (_, flag) = self.lookup(&format!("--{}", name.strip_prefix("--no-")?))?;
            Some(()).filter(|()| flag.meaning.traits.is_empty() && flag.meaning.operands.is_none())
        };
        let Some((name, flag)) = self.lookup(name) else { return negated().is_some() };
        let index = self.at - 1;
        // `--dry-run=false` is no dry run, and after an operand some programs take a flag for a file.
        let is_doubtful = joined.is_some() || !self.operands.is_empty();
        if is_doubtful
            && flag.meaning.roles.is_empty()
            && flag.meaning.operands.is_none()
            && flag.meaning.traits.contains(&Trait::Harmless)
        {
            return true;
        }
        let first = joined.clone().or_else(|| self.args.get(self.at).filter(|_| !flag.is_attached).cloned());
        self.flags.push((name, index, first.filter(|_| flag.is_attached || !flag.meaning.roles.is_empty())));
        if flag.is_attached && joined.is_none() {
            self.note(&flag.meaning);
        } else {
            self.apply(&flag.meaning, joined);
        }
        true
    }

    fn unknown_flag(&mut self, name: &str, value: Option<Arg>) {
        if let Some(place) = self.places.get_mut(self.at).filter(|_| value.is_none()) {
            *place = Place::Unsure;
        }
        self.values.extend(value.filter(|_| !self.entry.is_inert).map(|value| (Role::Mention, value)));
        // `yarn test --help` runs the project's script.
        let is_own = !(self.entry.is_lenient() && self.name.contains(' '));
        let is_alone = is_own && self.args.len() == self.name.split(' ').count() + 1;
        if is_alone && (name == "--help" || (name == "--version" && self.args.len() == 2)) {
            self.traits.push(Trait::Harmless);
        } else if !self.entry.is_lenient() && !self.entry.flags.contains_key("*") {
            self.doubts.push(format!("has the unknown flag `{}`", shelld_protocol::shorten(name, 40)));
        }
    }

    fn note(&mut self, meaning: &'static Meaning) {
        for effect in &meaning.traits {
            if !self.has(*effect) {
                self.traits.push(*effect);
            }
        }
        self.layout = meaning.operands.as_ref().or(self.layout);
        // Once a flag has changed the form of the output, no other brings it back.
        if self.prints != Some(Prints::Text) {
            self.prints = meaning.prints.or(self.prints);
        }
    }

    fn apply(&mut self, meaning: &'static Meaning, mut joined: Option<Arg>) {
        self.note(meaning);
        for role in &meaning.roles {
            if role.takes_the_rest() {
                // `-mpytest` has its first word joined to the flag.
                self.values.extend(joined.take().map(|first| (*role, first)));
                self.rest = Some((*role, self.at));
            } else if *role == Role::Exec {
                let rest = &self.args[self.at..];
                let ends = |at: &usize| {
                    rest[*at].text == ";" || (rest[*at].text == "+" && *at > 0 && rest[at - 1].text == "{}")
                };
                let length = (0..rest.len()).find(ends).unwrap_or(rest.len());
                self.execs.push(&rest[..length]);
                self.places[self.at..self.at + length].fill(Place::Value);
                self.at = self.args.len().min(self.at + length + 1);
            } else if let Some(value) = joined.take() {
                self.values.push((*role, value));
            } else if let Some(value) = self.args.get(self.at) {
                let precedes_flag = self.args.get(self.at + 1).is_some_and(|next| next.text.starts_with('-'));
                self.is_shifty |= value.may_be_several() || (precedes_flag && value.if_empty.as_deref() == Some(""));
                self.may_have_any_flag |= self.is_shifty;
                self.values.push((*role, value.clone()));
                self.places[self.at] = Place::Value;
                self.at += 1;
            }
        }
    }

    /// Gives the operands their roles, now that their number and all flags are known.
    fn finish(&mut self) {
        let (roles, repeated) = self.roles();
        let count = self.operands.len();
        for (position, index) in self.operands.iter().enumerate() {
            let slot = match repeated {
                // The repeated role gets at least one operand.
                Some(repeated) if position > repeated => {
                    (position + roles.len()).saturating_sub(count.max(roles.len())).max(repeated)
                }
                _ => position,
            };
            let arg = &self.args[*index];
            match roles.get(slot) {
                Some(Role::Does(effect)) => self.traits.push(*effect),
                Some(role) => self.values.push((*role, arg.clone())),
                None => self.doubts.push(format!("has the unexpected argument `{}`", arg.shown())),
            }
            // A value that splits shifts those after it into other roles.
            if (arg.splits() || matches!(arg.shape, Shape::Found { .. })) && repeated.is_none() {
                self.values.extend(
                    roles
                        .iter()
                        .skip(slot + 1)
                        .filter(|role| matches!(role, Role::Write | Role::Output))
                        .map(|role| (*role, arg.clone())),
                );
            }
        }
        if self.has(Trait::Version) && self.args.len() == 2 && self.flags.len() <= 2 && self.values.is_empty() {
            self.traits.push(Trait::Harmless);
        }
        if !self.has(Trait::Harmless) {
            self.traits.extend(&self.entry.does);
        }
        self.doubts.truncate(3);
    }
}
