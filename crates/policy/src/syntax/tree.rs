//! Has tree-sitter-bash check the order of the tokens and nest them. A kind of node that is not listed here is a fault.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::lexer::{Kind, Lexed, Token};
use super::{Body, Fault, Joint, Script, Statement};

thread_local! {
    static PARSER: RefCell<Option<Parser>> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
    });
}

fn parse(outline: &str) -> Option<Tree> {
    PARSER.with_borrow_mut(|parser| {
        let parser = parser.as_mut()?;
        parser.reset();
        // Recovering from errors is the one slow thing that it does, and the result would not be used.
        let mut stop_at_error =
            |state: &ParseState| if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let options = ParseOptions::new().progress_callback(&mut stop_at_error);
        let mut read = |offset: usize, _| outline.as_bytes().get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    })
}

/// Takes the commands out of `tokens`. If tree-sitter finds an error, they are left as they were.
pub(super) fn nest(tokens: &mut [Token]) -> Lexed<Script> {
    let (mut outline, mut starts) = (String::new(), Vec::with_capacity(tokens.len()));
    for token in tokens.iter() {
        starts.push(outline.len());
        outline += match token.kind {
            Kind::Mark(mark) => mark,
            Kind::Command(..) => "c",
            Kind::Redirects(_) => ">f",
            Kind::For(_) => "for v in w",
            Kind::Case(_) => "case w in",
            Kind::Patterns(_) => "\"p\")",
            Kind::Function(_) => "f()",
        };
        outline.push(' ');
    }
    outline.push('\n');
    let tree = parse(&outline).filter(|tree| !tree.root_node().has_error()).ok_or(Fault::Syntax)?;
    let mut nester = Nester { tokens, starts };
    let script = nester.script(vec![tree.root_node()])?;
    // Whatever the tree is like, no command may go missing.
    if tokens.iter().all(|token| matches!(token.kind, Kind::Mark(_))) { Ok(script) } else { Err(Fault::Syntax) }
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

struct Nester<'a> {
    tokens: &'a mut [Token],
    /// Where each token starts in the outline.
    starts: Vec<usize>,
}

impl Nester<'_> {
    fn token_at(&mut self, offset: usize) -> &mut Token {
        &mut self.tokens[self.starts.partition_point(|start| *start <= offset) - 1]
    }

    fn take(&mut self, node: Node) -> Kind {
        std::mem::replace(&mut self.token_at(node.start_byte()).kind, Kind::Mark(""))
    }

    /// Lists and pipelines are flattened without recursion: a long one is a deep tree, and the grammar hangs a
    /// redirect on a whole list where the shell gives it to the last command.
    fn script(&mut self, mut nodes: Vec<Node>) -> Lexed<Script> {
        let mut script = Script::new();
        nodes.reverse();
        while let Some(node) = nodes.pop() {
            let joint = match node.kind() {
                "program" | "list" | "pipeline" | "redirected_statement" | "do_group" => {
                    nodes.extend(children(node).into_iter().rev());
                    continue;
                }
                operator if let Some(joint) = Joint::of(operator) => joint,
                "file_redirect" => {
                    let (Kind::Redirects(redirects), Some(last)) = (self.take(node), script.last_mut()) else {
                        return Err(Fault::Syntax);
                    };
                    last.redirects = redirects;
                    last.span.end = self.token_at(node.start_byte()).span.end;
                    continue;
                }
                _ if !node.is_named() => continue,
                _ => {
                    script.push(self.statement(node)?);
                    continue;
                }
            };
            script.last_mut().ok_or(Fault::Syntax)?.joint = joint;
        }
        Ok(script)
    }

    fn statement(&mut self, node: Node) -> Lexed<Statement> {
        let end = self.token_at(node.end_byte() - 1).span.end;
        let first = self.token_at(node.start_byte());
        let (span, negated) = (first.span.start..end, first.negated);
        let mut redirects = Vec::new();
        let mut inner = if node.kind() == "command" { Vec::new() } else { children(node) };
        let body = match (node.kind(), self.take(node)) {
            ("command", Kind::Command(body, own)) => {
                redirects = own;
                body
            }
            ("subshell", _) => Body::Subshell(self.script(inner)?),
            ("compound_statement", _) => Body::Group(self.script(inner)?),
            ("if_statement", _) => Body::If(self.branches(inner)?),
            ("while_statement", _) => {
                let body = inner.split_off(inner.len() - 1);
                Body::While { condition: self.script(inner)?, body: self.script(body)? }
            }
            ("for_statement", Kind::For(head)) => {
                Body::For { head, body: self.script(inner.split_off(inner.len() - 1))? }
            }
            ("case_statement", Kind::Case(subject)) => {
                let (mut words, mut arms) = (vec![subject], Vec::new());
                for item in inner.into_iter().filter(|item| item.kind() == "case_item") {
                    let Kind::Patterns(patterns) = self.take(item) else { return Err(Fault::Syntax) };
                    words.extend(patterns);
                    arms.push(self.script(children(item).split_off(1))?);
                }
                Body::Case { words, arms }
            }
            ("function_definition", Kind::Function(name)) => {
                Body::Function { name, body: Rc::new(self.script(inner.split_off(1))?) }
            }
            _ => return Err(Fault::Syntax),
        };
        Ok(Statement { body, redirects, span, negated, joint: Joint::Next })
    }

    fn branches(&mut self, nodes: Vec<Node>) -> Lexed<Vec<Script>> {
        let open =
            |node| if matches!(Node::kind(&node), "elif_clause" | "else_clause") { children(node) } else { vec![node] };
        let nodes: Vec<Node> = nodes.into_iter().flat_map(open).collect();
        let lists = nodes.split(|node| matches!(node.kind(), "then" | "elif" | "else"));
        lists.map(|list| self.script(list.to_vec())).collect()
    }
}
