//! Follows redirects: the files that they open, and the input that they give a command.

use super::files::Extent;
use super::{Input, Walker};
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Access, Opaque, Other};
use crate::syntax::{Redirect, RedirectTarget, Word};

impl Walker<'_> {
    pub(super) fn walk_redirects(&mut self, redirects: &[Redirect]) {
        for redirect in redirects {
            match &redirect.target {
                RedirectTarget::Text(body) => {
                    let text = match body.get() {
                        Some(body) => {
                            let text = self.expand_unsplit(body);
                            match Value::from(&text) {
                                Value::Unknown => Value::RoughText(text.text.into()),
                                known => known,
                            }
                        }
                        None => Value::Unknown,
                    };
                    if redirect.is_stdin {
                        self.input = Input::Text(text);
                    }
                }
                RedirectTarget::Read(word) | RedirectTarget::Write(word) | RedirectTarget::Duplicate(word) => {
                    self.in_each_folder(|walker| {
                        walker.walk_file_redirect(redirect, word);
                        walker.unchanged()
                    });
                }
            }
        }
    }

    fn walk_file_redirect(&mut self, redirect: &Redirect, word: &Word) {
        let targets = self.expand_words(std::slice::from_ref(word));
        for target in &targets {
            match redirect.target {
                RedirectTarget::Read(_) => self.open_file(target, Access::Read),
                RedirectTarget::Duplicate(_) => self.duplicate_descriptor(target),
                _ => self.open_file(target, Access::Write),
            }
        }
        if redirect.is_stdin {
            let is_duplicate = matches!(redirect.target, RedirectTarget::Duplicate(_));
            self.input = match &targets[..] {
                [target] if matches!(target.shape, Shape::Pipe { .. }) => Input::Pipe(self.output.clone()),
                [target] if !is_duplicate => Input::File(target.clone()),
                _ => Input::Pipe(Value::Unknown),
            };
        }
    }

    /// The word after `>&` names a file unless it is a number or `-`.
    fn duplicate_descriptor(&mut self, target: &Arg) {
        let is_descriptor = target.text.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        if is_descriptor && target.is_exact_or_numeric() {
            return;
        }
        // bash expands this word a second time.
        if !target.is_known() || target.text.contains(['$', '`', '\\', '\'', '"', '(', '*', '?', '[', '~', '{']) {
            self.add_shell_effect(Opaque::ComputedRedirect);
        }
        self.open_file(target, Access::Write);
    }

    fn open_file(&mut self, path: &Arg, access: Access) {
        let prefix = path.known_prefix();
        if prefix.starts_with("/dev/tcp/") || prefix.starts_with("/dev/udp/") {
            self.add_shell_effect(Other::UsesNetwork);
            return;
        }
        let effects = self.file_effects(path, access, Extent::File);
        self.step.shell_effects.extend(effects);
    }
}
