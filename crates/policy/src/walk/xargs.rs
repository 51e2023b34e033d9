//! Follows `xargs`, which runs a command with the items of its input.

use super::{Input, Walker};
use crate::arg::{Arg, LISTING_TEXT, Shape, UNKNOWN_TEXT, Value};
use crate::effect::{Access, Opaque};
use crate::table::{Call, Role};

impl Walker<'_> {
    pub(super) fn walk_xargs(&mut self, call: &Call) {
        for file in call.with_role(Role::Read) {
            self.use_file(file, Access::Read);
        }
        let command = call.rest_args();
        let marker = marker(call);
        let has_unclear_marker = marker.as_ref().is_some_and(|marker| !marker.is_exact() || marker.text.is_empty());
        if has_unclear_marker || call.may_have_any_flag || !call.unlisted.is_empty() {
            self.add_effect(Opaque::UnclearCommandStart);
            self.guess_commands(command);
            return;
        }

        if command.is_empty() && self.is_whole_listing(&self.input.value()) {
            self.output = Value::Listing;
            return;
        }
        let splits_at_blanks = marker.is_none() && !call.has_flag(&["-0", "--null"]);
        let items: Vec<Arg> = match self.input.value() {
            Value::Found { paths, may_split } if !call.has_flag(&["-a", "--arg-file", "-d", "--delimiter"]) => {
                let shape = Shape::Found { may_split: may_split || splits_at_blanks };
                paths.iter().map(|path| Arg::new(path, shape)).collect()
            }
            Value::Jobs if splits_at_blanks && !call.has_flag(&["-a", "--arg-file", "-d", "--delimiter"]) => {
                vec![Arg { is_own_job: true, ..Arg::number() }]
            }
            whole if self.is_whole_listing(&whole) => vec![Arg::unknown_words(LISTING_TEXT)],
            other => {
                let shape = Shape::Unknown { known_length: 0, splits: true, is_download: other == Value::Download };
                vec![Arg::new(UNKNOWN_TEXT, shape)]
            }
        };
        // A `-n` or `-L` after the marker makes xargs append its items after all.
        let may_append = marker.is_none() || call.has_flag(&["-n", "-L", "-l", "--max-args", "--max-lines"]);
        for item in &items {
            if command.is_empty() || !self.spend(command.len()) {
                break;
            }
            if let Some(marker) = &marker {
                let command = self.replace_marker(command, &marker.text, item);
                self.walk_xargs_command(&command);
            }
            if may_append {
                self.walk_xargs_command(&[command, std::slice::from_ref(item)].concat());
            }
        }
        // The output that is known is only that for the last item.
        if items.len() > 1 || !matches!(self.output, Value::Found { .. }) {
            self.forget_output();
        }
    }

    fn walk_xargs_command(&mut self, command: &[Arg]) {
        self.in_subshell(|walker| {
            walker.input = Input::Pipe(Value::Unknown);
            walker.walk_as_step(command);
        });
    }
}

/// The text that xargs replaces by each item, if it was told to.
fn marker(call: &Call) -> Option<Arg> {
    let flag = call.flags.iter().rfind(|flag| ["-I", "-i", "-J", "--replace"].contains(&flag.name))?;
    Some(flag.first_value.clone().unwrap_or_else(|| Arg::exact("{}")))
}
