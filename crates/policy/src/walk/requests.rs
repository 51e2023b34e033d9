//! Works out the HTTP request that curl, wget or HTTPie makes.

use super::{Input, Walker};
use crate::arg::Arg;
use crate::effect::{Effect, Other};
use crate::http_method::Method;
use crate::table::{Call, Property, Role};
use crate::url::Url;

const HTTPIE_NAMES: [&str; 4] = ["http", "https", "xh", "xhs"];

/// The method with which a call requests its `url` operands.
pub(super) fn method_of(call: &Call) -> Method {
    if may_hide_method(call) {
        return Method::Unknown;
    }
    let is_curl = call.name == "curl";
    let is_upload = is_curl && call.has_flag(&["-T", "--upload-file"]);
    let sends_data_as_query = is_curl && call.has_flag(&["-G", "--get"]) && !call.has_flag(&["-F", "--form"]);
    let has_body = is_upload || (call.has(Property::Sends) && !sends_data_as_query);
    let asks_for_head = if is_curl { call.has_flag(&["-I", "--head"]) } else { call.has_flag(&["--spider"]) };
    let name = match call.with_role(Role::Method).last() {
        Some(given) if given.is_exact() => &given.text,
        Some(_) => return Method::Unknown,
        None if is_upload => "PUT",
        None if has_body => "POST",
        None if asks_for_head => "HEAD",
        None => "GET",
    };
    Method::new(name, has_body)
}

fn may_hide_method(call: &Call) -> bool {
    // Many servers take the method from such a header or field.
    let overrides = |arg: &Arg| {
        let text = arg.text.to_ascii_lowercase();
        ["x-http-method", "x-method-override", "_method="].iter().any(|name| text.contains(name))
    };
    call.may_have_any_flag
        || !call.unlisted.is_empty()
        || call.has(Property::Unknown)
        || call.args.iter().any(overrides)
}

/// An item of HTTPie is a header (`a:b`), a part of the query (`a==b`), or else data for the body.
fn is_body_item(item: &str) -> bool {
    let separator = item.find([':', '=', '@']).map_or("", |start| &item[start..]);
    !separator.starts_with("==") && (!separator.starts_with(':') || separator.starts_with(":="))
}

impl Walker<'_> {
    /// HTTPie's operands are an optional method, a URL, and items.
    pub(super) fn walk_httpie(&mut self, call: &Call) {
        if !HTTPIE_NAMES.contains(&call.name) {
            return;
        }
        let operands: Vec<&Arg> = call.operands().collect();
        let is_method = |arg: &Arg| arg.text != "localhost" && arg.text.bytes().all(|byte| byte.is_ascii_alphabetic());
        let (given_method, address, items) = match &operands[..] {
            [] => return,
            [method, address, items @ ..] if is_method(method) => (Some(method.text.as_str()), address, items),
            [address, items @ ..] => (None, address, items),
        };
        for item in items {
            if let Some(at) = item.known_prefix().find('@') {
                self.mention_paths(&[item.skip_bytes(at + 1)]);
            }
        }
        let reads_input = !matches!(self.input, Input::Terminal) && !call.has_flag(&["-I", "--ignore-stdin"]);
        let has_body = reads_input || call.has(Property::Sends) || items.iter().any(|item| is_body_item(&item.text));
        let is_known = operands.iter().all(|arg| arg.is_exact());
        let name = given_method.unwrap_or(if has_body { "POST" } else { "GET" });
        let method = if is_known && !may_hide_method(call) { Method::new(name, has_body) } else { Method::Unknown };
        if !is_known {
            self.add_effect(Other::UsesNetwork);
        }
        if !self.spend(address.text.len() / 8) {
            return;
        }
        let url = Url::parse(&full_address(&address.text, call.name.ends_with('s')));
        let sends_data = !method.is_surely_in(&["GET", "HEAD"]);
        self.add_effect(Effect::Url { url: Box::new(url), sends_data, method });
    }
}

/// For HTTPie, `:3000/a` and `:/a` are on this machine.
fn full_address(address: &str, is_secure: bool) -> String {
    let scheme = if is_secure { "https" } else { "http" };
    match address.strip_prefix(':') {
        Some(rest) if rest.starts_with("//") => format!("{scheme}{address}"),
        Some(rest) if rest.starts_with(|it: char| it.is_ascii_digit()) => format!("{scheme}://localhost{address}"),
        Some(rest) => format!("{scheme}://localhost{rest}"),
        None if address.contains("://") => address.into(),
        None => format!("{scheme}://{address}"),
    }
}
