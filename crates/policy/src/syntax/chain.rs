//! The usual command line: commands with one operator after each, and nothing to nest.
//!
//! Starting tree-sitter on a cold cache is a large part of a verdict's time, and such a line does not need it.

use super::lexer::{Kind, Token};
use super::{Joint, Script, Statement};

/// Takes the commands out of `tokens` if they are such a line, and otherwise leaves them as they are.
pub(super) fn link(tokens: &mut [Token]) -> Option<Script> {
    let joints: Vec<Joint> = tokens.chunks(2).map(joint).collect::<Option<_>>()?;
    if matches!(joints.last(), Some(Joint::And | Joint::Or | Joint::Pipe)) {
        return None;
    }
    let statement = |(token, joint): (&mut Token, Joint)| match std::mem::replace(&mut token.kind, Kind::Mark("")) {
        Kind::Command(body, redirects) => {
            Some(Statement { body, redirects, span: token.span.clone(), negated: token.negated, joint })
        }
        _ => None,
    };
    tokens.iter_mut().step_by(2).zip(joints).map(statement).collect()
}

/// What follows a command, if the pair is a command and its operator.
fn joint(pair: &[Token]) -> Option<Joint> {
    let Kind::Command(..) = pair[0].kind else { return None };
    match pair.get(1).map(|token| &token.kind) {
        None | Some(Kind::Mark(";")) => Some(Joint::Next),
        Some(Kind::Mark(mark)) => Joint::of(mark),
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Body, tree};
    use super::*;

    const MARKS: [&str; 6] = [";", "&&", "||", "|", "&", "("];

    /// Each digit of `number` is a mark or, beyond them, a command.
    fn tokens(number: usize, length: usize) -> Vec<Token> {
        let token = |index: usize| {
            let digit = number / (MARKS.len() + 1).pow(index as u32) % (MARKS.len() + 1);
            let command = Kind::Command(Body::Test(Vec::new()), Vec::new());
            let kind = MARKS.get(digit).map_or(command, |mark| Kind::Mark(mark));
            Token { kind, span: 3 * index..3 * index + 2, negated: index % 3 == 1 }
        };
        (0..length).map(token).collect()
    }

    #[test]
    fn every_short_line_that_is_linked_is_as_tree_sitter_nests_it() {
        let mut linked = 0;
        for length in 0..=6 {
            for number in 0..(MARKS.len() + 1).pow(length as u32) {
                let mut given = tokens(number, length);
                if let Some(script) = link(&mut given) {
                    assert_eq!(
                        format!("{:?}", tree::nest(&mut tokens(number, length)).unwrap()),
                        format!("{script:?}")
                    );
                    linked += 1;
                } else {
                    assert!(given.iter().all(|token| !matches!(token.kind, Kind::Mark(""))));
                }
            }
        }
        // The empty line, and up to three commands: five operators between them, and three ways to end.
        assert_eq!(linked, 1 + 3 * (1 + 5 + 25));
    }
}
