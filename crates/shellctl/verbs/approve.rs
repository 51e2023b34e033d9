//! `shellctl approve`: allows a request.

use shelld_protocol::{ApprovalId, ApprovalListParams, Decision, ResolveParams, Scope, escape, shorten};

use crate::ask::describe;
use crate::context::Context;
use crate::failure::Result;
use crate::show;

/// The characters of an action that the confirmation repeats.
const SUMMARY_CHARS: usize = 200;

/// Allow a request. Only a person can, from outside every session
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl approve ID
  shellctl approve ID --scope workspace    and do not ask about it here again")]
pub struct Args {
    /// The request, as `shellctl approvals` lists it
    id: String,
    /// How far the approval reaches
    #[arg(long, default_value = "once")]
    scope: ScopeFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ScopeFlag {
    /// This request alone
    Once,
    /// The rest of the session
    Session,
    /// This workspace, until revoked
    Workspace,
    /// Every workspace, until revoked
    Always,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let scope = Some(match args.scope {
        ScopeFlag::Once => Scope::Once,
        ScopeFlag::Session => Scope::Session,
        ScopeFlag::Workspace => Scope::Workspace,
        ScopeFlag::Always => Scope::Always,
    });
    resolve(context, &ResolveParams { approval: ApprovalId(args.id), decision: Decision::Allow, scope, reason: None })
}

/// Answers a request, and says what it was that has been answered.
pub fn resolve(context: &Context, answer: &ResolveParams) -> Result<i32> {
    let person = context.person()?;
    let open = person.call(&ApprovalListParams::default())?.approvals;
    context.present(&person.call_raw(answer)?, |_| {
        let Some(row) = open.iter().find(|row| row.approval == answer.approval) else { return Ok(()) };
        let summary = escape(&shorten(&describe::summary(row), SUMMARY_CHARS));
        show::line(format_args!("{}: {summary}", describe::answer(answer.decision, answer.scope)))?;
        for rule in row.rules.iter().filter(|_| answer.scope.is_some_and(|scope| scope != Scope::Once)) {
            show::line(format_args!("saved: {}", escape(&describe::rule(rule))))?;
        }
        if answer.decision == Decision::Allow && !row.waiting {
            show::line("Its caller is no longer waiting, so it takes effect when the call is repeated.")?;
        }
        Ok(())
    })
}
