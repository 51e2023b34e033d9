//! What is known of the shell at one point of a command: its folder and its variables.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::arg::Value;
use crate::bounds::{Bound, MAX_FOLDERS, MAX_VARIABLES, ReachedBounds};
use crate::names::NAMES;

/// `None` is a folder that cannot be known.
pub(super) type Folder = Option<Rc<Path>>;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct State {
    /// Each folder that the shell may be in. There is always at least one.
    pub folders: Vec<Folder>,
    variables: Rc<BTreeMap<Rc<str>, Value>>,
    /// An `exit` came before this point.
    pub has_exited: bool,
    shared: Rc<Shared>,
}

/// What all states of one walk have in common, so that no branch or subshell can lose it.
#[derive(Debug, Default, PartialEq, Eq)]
struct Shared {
    bounds: ReachedBounds,
    /// The variables for whose values there was no room. Reading one stops the walk.
    dropped_variables: RefCell<BTreeSet<String>>,
}

/// The states in which a command may succeed and fail.
pub(super) struct Outcome {
    pub ok: State,
    pub failed: State,
}

impl State {
    pub fn new(folder: PathBuf, home: &Path) -> Self {
        let user = home.file_name().map_or(Value::Unknown, |name| Value::Text(name.to_string_lossy().into()));
        let known = [("HOME", Value::Text(home.to_string_lossy().into())), ("USER", user.clone()), ("LOGNAME", user)];
        let variables = Rc::new(known.map(|(name, value)| (name.into(), value)).into());
        Self { folders: vec![Some(folder.into())], variables, has_exited: false, shared: Rc::default() }
    }

    pub fn bounds(&self) -> &ReachedBounds {
        &self.shared.bounds
    }

    /// The first of the folders, which is the only one while a simple command is walked.
    pub fn folder(&self) -> Option<&Path> {
        self.folders[0].as_deref()
    }

    pub fn assigned(&self, name: &str) -> Option<&Value> {
        let value = self.variables.get(name);
        if value.is_none() && self.shared.dropped_variables.borrow().contains(name) {
            self.bounds().stop(Bound::Variables);
        }
        value
    }

    pub fn get(&self, name: &str) -> Value {
        match (self.assigned(name), &self.folders[..]) {
            (Some(value), _) => value.clone(),
            (None, [Some(folder)]) if name == "PWD" => Value::Text(folder.to_string_lossy().into()),
            (None, _) if name == "!" => Value::Jobs,
            (None, _) if NAMES.variables.numeric.contains(name) => Value::Number,
            (None, _) if NAMES.variables.single_words.contains(name) => Value::Word,
            (None, _) => Value::Unknown,
        }
    }

    pub fn set(&mut self, name: &str, value: Value) {
        if NAMES.variables.volatile.contains(name) {
            return;
        }
        if self.variables.len() < MAX_VARIABLES || self.variables.contains_key(name) {
            Rc::make_mut(&mut self.variables).insert(name.into(), value);
        } else {
            self.drop_variable(name);
        }
    }

    /// Stops following a variable for lack of room.
    pub fn drop_variable(&mut self, name: &str) {
        if self.variables.contains_key(name) {
            Rc::make_mut(&mut self.variables).remove(name);
        }
        self.shared.dropped_variables.borrow_mut().insert(name.into());
    }

    pub fn has_assignments(&self) -> bool {
        self.variables.keys().any(|name| !is_given_to_every_shell(name))
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    /// Forgets the values of the variables that `is_lost` picks.
    pub fn forget(&mut self, is_lost: impl Fn(&str) -> bool) {
        for (name, value) in Rc::make_mut(&mut self.variables) {
            if is_lost(name) {
                *value = Value::Unknown;
            }
        }
    }

    /// Keeps only what every shell is given.
    pub fn forget_all(&mut self) {
        self.forget(|name| !is_given_to_every_shell(name));
    }

    pub fn add_folder(&mut self, folder: Folder) {
        if self.folders.contains(&folder) {
            return;
        }
        if self.folders.len() < MAX_FOLDERS {
            self.folders.push(folder);
            return;
        }
        self.bounds().lose_detail(Bound::Folders);
        if !self.folders.contains(&None) {
            self.folders.push(None);
        }
    }

    /// Widens this state to cover `other` too.
    pub fn merge(&mut self, other: &State) {
        if other.has_exited && !self.has_exited {
            return;
        }
        if self.has_exited && !other.has_exited {
            self.clone_from(other);
            return;
        }
        for folder in &other.folders {
            self.add_folder(folder.clone());
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            let names = self.variables.keys().chain(other.variables.keys());
            let merged = names.map(|name| (name.clone(), self.get(name).merge(&other.get(name))));
            self.variables = Rc::new(merged.collect());
        }
    }

    /// A measure of the work that copying or merging it takes.
    pub fn size(&self) -> usize {
        let argument_count = match self.variables.get("@") {
            Some(Value::Arguments(args)) => args.len(),
            _ => 0,
        };
        self.variables.len() + argument_count / 8
    }
}

impl Outcome {
    pub fn both(state: State) -> Self {
        Self { ok: state.clone(), failed: state }
    }

    /// The state after the command, whether it succeeded or not.
    pub fn either(mut self) -> State {
        self.ok.merge(&self.failed);
        self.ok
    }

    pub fn merge(&mut self, other: &Outcome) {
        self.ok.merge(&other.ok);
        self.failed.merge(&other.failed);
    }
}

fn is_given_to_every_shell(name: &str) -> bool {
    matches!(name, "HOME" | "USER" | "LOGNAME")
}
