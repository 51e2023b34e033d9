//! A YAML document as nodes that know where they are in its text.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::Value;

const DEPTH: usize = 128;

pub struct Node {
    /// In bytes, from its first character to its last. Empty for a value that is left out.
    pub span: Range<usize>,
    /// It is written in brackets or braces.
    pub is_flow: bool,
    content: Content,
}

enum Content {
    /// Numbers and flags count as text, and an alias as its name.
    Scalar(Value),
    List(Vec<Node>),
    /// Keys and values by turns.
    Map(Vec<Node>),
}

impl Node {
    pub fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }

    pub fn items(&self) -> &[Node] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    /// The key of this name, and its value.
    pub fn entry(&self, name: &str) -> Option<(&Node, &Node)> {
        let Content::Map(nodes) = &self.content else { return None };
        nodes.chunks_exact(2).rfind(|pair| pair[0].value() == name).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn value(&self) -> Value {
        let name = |key: Value| key.as_str().map_or_else(|| key.to_string(), Into::into);
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::value).collect(),
            Content::Map(nodes) => nodes.chunks_exact(2).map(|pair| (name(pair[0].value()), pair[1].value())).collect(),
        }
    }
}

/// Gives `None` for a text that holds nothing but comments.
pub fn parse(text: &str) -> Result<Option<Node>, String> {
    // The parser counts characters.
    let offsets: Vec<_> = text.char_indices().map(|(offset, _)| offset).collect();
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(text.len());
    let (mut open, mut documents) = (Vec::<Node>::new(), Vec::new());
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| format!("line {}: {}; mend that first", error.marker().line(), error.info()))?;
        let start = offset(span.start.index());
        let written = text[start..offset(span.end.index()).max(start)].trim_end();
        let node =
            |content| Node { span: start..start + written.len(), is_flow: written.starts_with(['[', '{']), content };
        let done = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == DEPTH => {
                return Err(format!("it is nested more than {DEPTH} deep"));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let is_list = matches!(event, Event::SequenceStart(..));
                open.push(node(if is_list { Content::List(Vec::new()) } else { Content::Map(Vec::new()) }));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(mut closed) = open.pop() else { continue };
                if closed.is_flow {
                    closed.span.end = start + 1;
                }
                closed
            }
            Event::Scalar(value, ScalarStyle::Plain, ..) if ["", "~", "null"].contains(&&*value) => {
                let end = if written == value { start + written.len() } else { start };
                Node { span: start..end, ..node(Content::Scalar(Value::Null)) }
            }
            Event::Scalar(value, style, ..) => {
                let end = start + quoted_length(written, style).unwrap_or(written.len());
                Node { span: start..end, ..node(Content::Scalar(value.into())) }
            }
            Event::Alias(_) => node(Content::Scalar(written.into())),
            _ => continue,
        };
        match open.last_mut() {
            Some(Node { span, content: Content::List(nodes) | Content::Map(nodes), .. }) => {
                if !done.span.is_empty() {
                    span.end = done.span.end;
                }
                nodes.push(done);
            }
            _ => documents.push(done),
        }
    }
    if documents.len() > 1 {
        return Err("it holds several documents; mend that first".into());
    }
    Ok(documents.pop().filter(|root| !root.span.is_empty()))
}

/// The parser's span of a quoted text may go on through the comment after it.
fn quoted_length(written: &str, style: ScalarStyle) -> Option<usize> {
    let mut bytes = written.bytes().enumerate().skip(1).peekable();
    while let Some((index, byte)) = bytes.next() {
        match (style, byte) {
            (ScalarStyle::DoubleQuoted, b'\\') => drop(bytes.next()),
            (ScalarStyle::SingleQuoted, b'\'') if bytes.next_if(|(_, next)| *next == b'\'').is_some() => {}
            (ScalarStyle::DoubleQuoted, b'"') | (ScalarStyle::SingleQuoted, b'\'') => return Some(index + 1),
            _ => {}
        }
    }
    None
}
