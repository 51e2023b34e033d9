//! The method of an HTTP request, and the `method` of a rule.

pub(crate) const METHOD_NAMES: [&str; 16] = [
    "GET",
    "HEAD",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "OPTIONS",
    "TRACE",
    "CONNECT",
    "QUERY",
    "PURGE",
    "PROPFIND",
    "PROPPATCH",
    "MKCOL",
    "COPY",
    "MOVE",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// One of [`METHOD_NAMES`].
    Known(&'static str),
    /// A GET or HEAD with a body, which sends more than its name says.
    WithBody(&'static str),
    Unknown,
}

impl Method {
    pub const GET: Self = Self::Known("GET");

    pub fn new(name: &str, has_body: bool) -> Self {
        match METHOD_NAMES.into_iter().find(|known| known.eq_ignore_ascii_case(name)) {
            Some(name @ ("GET" | "HEAD")) if has_body => Self::WithBody(name),
            Some(name) => Self::Known(name),
            None => Self::Unknown,
        }
    }

    /// Matches for an allow rule that lists methods.
    pub fn is_surely_in(self, names: &[&str]) -> bool {
        matches!(self, Self::Known(name) if names.contains(&name))
    }

    /// Matches for a deny or ask rule, which with no `names` holds for every method.
    pub fn may_be_in(self, names: &[&str]) -> bool {
        match self {
            Self::Known(name) | Self::WithBody(name) => names.is_empty() || names.contains(&name),
            Self::Unknown => true,
        }
    }
}
