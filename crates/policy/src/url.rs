//! Just enough of URLs to tell which host and path one names.

use std::net::Ipv4Addr;

use crate::wildcard::star_matches;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Url {
    pub scheme: String,
    host: String,
    /// Empty for the scheme's own.
    port: String,
    /// With its query, and without dot segments.
    pub path: String,
    /// Clients would all agree on the host and path.
    is_plain: bool,
}

impl Url {
    /// Reads a URL, or a pattern for some. One with no scheme gets `default_scheme`.
    pub fn parse(text: &str, default_scheme: &str) -> Self {
        let text = text.trim().split('#').next().unwrap_or_default();
        let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+*".contains(&byte));
        let file = text.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"));
        let (scheme, rest) =
            text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)).or(file).unwrap_or((default_scheme, text));
        let (authority, path) = rest.split_at(rest.find(['/', '?', '\\']).unwrap_or(rest.len()));
        let address = authority.rsplit('@').next().unwrap_or_default();
        let (host, port) = address.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((address, ""));
        let scheme = scheme.to_ascii_lowercase();
        let port = if matches!((scheme.as_str(), port), ("http", "80") | ("https", "443")) { "" } else { port };
        let is_odd = |c: char| c.is_control() || c.is_whitespace() || "\\{}".contains(c);
        let is_plain = !text.contains(is_odd) && !authority.contains(['@', '%', ',']);
        let host = decode(host).trim_end_matches('.').to_lowercase();
        Self { scheme, host, port: port.into(), path: normalize(path), is_plain }
    }

    pub fn is_loopback(&self) -> bool {
        let is_local = matches!(self.host.as_str(), "localhost" | "[::1]" | "0.0.0.0")
            || self.host.parse::<Ipv4Addr>().is_ok_and(|address| address.is_loopback());
        is_local && self.is_plain && matches!(self.scheme.as_str(), "http" | "https")
    }

    /// A pattern with no path stands for the whole site. A generous match overlooks the scheme and an unnamed port.
    pub fn matches(&self, url: &Url, is_generous: bool) -> bool {
        let is_same_service = star_matches(&self.scheme, &url.scheme) && star_matches(&self.port, &url.port);
        let path = if is_generous && !self.path.contains('?') {
            url.path.split('?').next().unwrap_or_default()
        } else {
            &url.path
        };
        star_matches(&self.host, &url.host)
            && (self.path == "/" || star_matches(&self.path, path))
            && if is_generous {
                self.port.is_empty() || star_matches(&self.port, &url.port)
            } else {
                is_same_service && url.is_plain
            }
    }

    pub fn has_host(&self) -> bool {
        !self.host.is_empty()
    }
}

/// Undoes `%XX`.
fn decode(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn normalize(path: &str) -> String {
    let (path, query) = path.split_at(path.find('?').unwrap_or(path.len()));
    let path = decode(path);
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']).skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    format!("/{}{query}", segments.join("/"))
}
