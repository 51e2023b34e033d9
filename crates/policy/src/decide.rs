//! Steps to a verdict.
//!
//! For each step the first of these decides: a built-in denial, a deny rule, an ask rule, something opaque or
//! protected, an allow rule or a grant, the profile. The strictest step decides the whole.

use std::collections::{HashMap, HashSet};

use shelld_protocol::{By, Decision, GrantRule, Part, Verdict, shorten};

use crate::effect::{Access, Breadth, Effect, Step};
use crate::places::{Guard, Places};
use crate::profile::Reach;
use crate::rules::Rule;
use crate::url::Url;
use crate::{Context, Judgement, Profile, grants};

/// Parts in a verdict. The strictest are kept.
const MAX_PARTS: usize = 100;
/// Effects listed for one part.
const MAX_EFFECTS: usize = 12;
/// Beyond this many narrow grants, one for the whole request is saved instead.
const MAX_GRANTS: usize = 32;
const MAX_SCRIPTS: usize = 8;

/// The decision on one step.
struct Ruling {
    decision: Decision,
    by: By,
    reason: String,
    /// What would let it pass. None is a grant for the whole request.
    grants: Vec<Option<GrantRule>>,
    is_read: bool,
}

pub(crate) struct Judge<'a> {
    context: &'a Context<'a>,
    places: &'a Places<'a>,
    profile: Profile,
    parts: Vec<Part>,
    /// Where the part with some action, span and text is.
    seen: HashMap<(usize, Option<usize>, String), usize>,
    /// That of the first of the strictest steps that do more than read.
    verdict: Option<Verdict>,
    grants: Vec<GrantRule>,
    scripts: Vec<std::path::PathBuf>,
}

fn ruling(decision: Decision, by: By, reason: String) -> Ruling {
    Ruling { decision, by, reason, grants: vec![None], is_read: false }
}

/// Orders parts by how much they say: a denial, then an ask that no model may lift, and so on.
fn weight(decision: Decision, by: By) -> (Decision, bool) {
    (decision, by != By::Profile)
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context<'a>, places: &'a Places<'a>) -> Self {
        let limit = if context.read_only {
            Some(Profile::ReadOnly)
        } else {
            context.workspace_policy.and_then(|policy| policy.profile)
        };
        let profile = context.policy.profile_in(places).min(limit.unwrap_or(Profile::Open));
        Self {
            context,
            places,
            profile,
            parts: Vec::new(),
            seen: HashMap::new(),
            verdict: None,
            grants: Vec::new(),
            scripts: Vec::new(),
        }
    }

    /// Decides the steps of one action. `identity` is what a grant for the whole of it would say.
    pub fn add(&mut self, action: usize, identity: &str, steps: &[Step]) {
        let is_granted = self.context.grants.iter().any(|grant| grant.kind == "request" && grant.pattern == identity);
        let bare: HashSet<_> = steps
            .iter()
            .filter(|step| step.breadth == Breadth::Nothing && !step.is_guess)
            .map(|step| &step.span)
            .collect();
        let mut wanted = Vec::new();
        for step in steps {
            let Some(mut ruling) = self.rule(step) else { continue };
            if ruling.decision == Decision::Ask && self.profile == Profile::ReadOnly && ruling.by != By::Rule {
                ruling.decision = Decision::Deny;
                ruling.reason += " The read-only profile denies that.";
            } else if ruling.decision == Decision::Ask
                && is_granted
                && bare.is_empty()
                && self.profile != Profile::ReadOnly
            {
                (ruling.decision, ruling.by, ruling.reason) =
                    (Decision::Allow, By::Grant, "This very request was approved before.".into());
            }
            // The `sudo` of `sudo bash` has the same span as its shell.
            if ruling.decision == Decision::Ask && !bare.contains(&step.span) {
                wanted.append(&mut ruling.grants);
            }
            self.record(action, step, ruling);
        }
        let mut unique = HashSet::new();
        wanted.retain(|grant| unique.insert(grant.clone()));
        match wanted.into_iter().collect::<Option<Vec<_>>>().filter(|narrow| narrow.len() <= MAX_GRANTS) {
            Some(narrow) => self.grants.extend(narrow),
            None if !bare.is_empty() => {}
            None => self.grants.push(grants::request(identity)),
        }
    }

    fn rules(&self, decision: Decision) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let workspace = self.context.workspace_policy.filter(|_| decision != Decision::Allow);
        let policies = std::iter::once(self.context.policy).chain(workspace);
        policies.flat_map(|policy| &policy.rules).filter(move |rule| rule.decision == decision)
    }

    /// None for a guess that came to nothing.
    fn rule(&self, step: &Step) -> Option<Ruling> {
        let subject = format!("`{}`", shorten(step.text.lines().next().unwrap_or_default(), 80));
        let (mut forbidden, mut guarded) = (None, None);
        for effect in step.all_effects() {
            match effect {
                Effect::Forbidden(what) => forbidden = Some(what.clone()),
                Effect::Opaque(what) => {
                    guarded = guarded.or_else(|| Some((By::Opaque, format!("{what}, so its effects cannot be told"))))
                }
                Effect::Protected(what) => guarded = guarded.or_else(|| Some((By::Protected, what.clone()))),
                Effect::File(file) => match self.places.guard(file) {
                    Some(Guard::Forbidden(why)) => forbidden = forbidden.or_else(|| Some(format!("{effect}, {why}"))),
                    Some(Guard::Protected(why)) => {
                        guarded = guarded.or_else(|| Some((By::Protected, format!("{effect}, {why}"))))
                    }
                    None => {}
                },
                _ => {}
            }
        }
        let caught = |decision| self.rules(decision).find(|rule| rule.matcher.catches(step, self.places) == Some(true));
        let by_rule = |rule: &Rule, verb: &str| {
            let reason = rule.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
            ruling(rule.decision, By::Rule, format!("{subject} {verb} the rule {}.{reason}", rule.label))
        };
        if step.is_guess {
            let is_denied =
                forbidden.is_some() || caught(Decision::Deny).is_some_and(|rule| rule.matcher.is_about_commands());
            let reason = format!("{subject} would be denied, and is given to a program that may run it.");
            return is_denied.then(|| ruling(Decision::Ask, By::Opaque, reason));
        } else if let Some(what) = forbidden {
            return Some(ruling(Decision::Deny, By::Builtin, format!("{subject} {what}. That is never allowed.")));
        } else if let Some(rule) = caught(Decision::Deny) {
            return Some(by_rule(rule, "is denied by"));
        }
        let mut doubtful = self.rules(Decision::Deny).chain(self.rules(Decision::Ask));
        let guarded = guarded.or_else(|| {
            let rule = doubtful
                .find(|rule| rule.matcher.is_about_commands() && rule.matcher.catches(step, self.places).is_none())?;
            Some((By::Opaque, format!("has an unknown value, with which it could match the rule {}", rule.label)))
        });
        let otherwise = match guarded {
            Some((by, what)) => ruling(Decision::Ask, by, format!("{subject} {what}.")),
            None => self.weigh(step, &subject),
        };
        let is_read_only_denial = self.profile == Profile::ReadOnly && otherwise.decision != Decision::Allow;
        Some(
            caught(Decision::Ask)
                .filter(|_| !is_read_only_denial)
                .map_or(otherwise, |rule| by_rule(rule, "needs approval by")),
        )
    }

    fn reach(&self, effect: &Effect) -> Reach {
        match effect {
            Effect::File(file) => self.places.reach(file),
            Effect::Url { url, sends: false } if Url::parse(url, "http").is_loopback() => Reach::Project,
            Effect::Assign { reach, .. } | Effect::Other(reach, _) => *reach,
            _ => Reach::Beyond,
        }
    }

    /// Applies allow rules, grants and the profile to each effect.
    fn weigh(&self, step: &Step, subject: &str) -> Ruling {
        let can_widen = self.profile != Profile::ReadOnly;
        let for_program = self.rules(Decision::Allow).find(|rule| can_widen && rule.matcher.allows_program(step));
        let (mut grants, mut worst, mut excuse) = (Vec::new(), None::<(Reach, &Effect)>, None);
        for (index, effect) in step.all_effects().enumerate() {
            let (reach, is_own) = (self.reach(effect), index < step.effects.len());
            if self.profile.decide(reach) == Decision::Allow {
                continue;
            }
            let for_effect = || {
                self.rules(Decision::Allow).find(|rule| can_widen && rule.matcher.covers(effect, self.places, false))
            };
            let grant = grants::narrowest(step, effect, reach, is_own);
            if let Some(rule) = for_program.filter(|_| is_own).or_else(for_effect) {
                excuse = Some((By::Rule, format!("{subject} is allowed by the rule {}.", rule.label)));
            } else if let Some(grant) = grant.as_ref().filter(|grant| can_widen && self.context.grants.contains(grant))
            {
                excuse = Some((
                    By::Grant,
                    format!("{subject} is allowed by the grant `{}`.", shorten(&grant.to_string(), 80)),
                ));
            } else {
                grants.push(grant);
                worst = worst.filter(|(before, _)| *before >= reach).or(Some((reach, effect)));
            }
        }
        let profile = self.profile;
        if let Some((reach, effect)) = worst {
            let decision = profile.decide(reach);
            let place =
                if reach == Reach::Beyond && matches!(effect, Effect::File(_)) { self.why_beyond(effect) } else { "" };
            let verb = if decision == Decision::Deny { "denies" } else { "asks about" };
            let reason =
                format!("{subject} {}{place}. The {profile} profile {verb} that.", shorten(&effect.to_string(), 300));
            return Ruling { decision, by: By::Profile, reason, grants, is_read: false };
        }
        match (excuse, step.all_effects().find(|effect| self.reach(effect) > Reach::Read)) {
            (Some((by, reason)), _) => ruling(Decision::Allow, by, reason),
            (None, Some(effect)) => {
                let effect = shorten(&effect.to_string(), 300);
                ruling(Decision::Allow, By::Profile, format!("{subject} {effect}. The {profile} profile allows that."))
            }
            (None, None) => {
                Ruling { is_read: true, ..ruling(Decision::Allow, By::Profile, format!("{subject} changes nothing.")) }
            }
        }
    }

    fn why_beyond(&self, effect: &Effect) -> &'static str {
        match effect {
            Effect::File(file) if file.path == self.places.workspace && file.access == Access::Delete => {
                ", the whole workspace"
            }
            Effect::File(file) if self.places.is_local(&file.path) => ", which is more than the project's own files",
            _ if self.places.home.starts_with(self.places.workspace) => {
                ", and this workspace is too wide to count as a project"
            }
            _ => ", outside the workspace",
        }
    }

    /// A step that was walked several times, as in a loop, makes one part.
    fn record(&mut self, action: usize, step: &Step, ruling: Ruling) {
        let (start, end) = step.span.as_ref().map(|span| (span.start, span.end)).unzip();
        let index = *self.seen.entry((action, start, step.text.clone())).or_insert(self.parts.len());
        let Ruling { decision, by, reason, is_read, .. } = ruling;
        if !is_read && self.verdict.as_ref().is_none_or(|worst| weight(decision, by) > weight(worst.decision, worst.by))
        {
            self.verdict = Some(Verdict { decision, by, reason: reason.clone(), parts: Vec::new() });
        }
        match self.parts.get_mut(index) {
            None => self.parts.push(Part {
                text: step.text.clone(),
                decision,
                by,
                reason,
                effects: Vec::new(),
                action,
                start,
                end,
            }),
            Some(part) if weight(decision, by) > weight(part.decision, part.by) => {
                (part.decision, part.by, part.reason) = (decision, by, reason)
            }
            Some(_) => {}
        }
        for effect in step.all_effects() {
            let (effects, file) =
                (&mut self.parts[index].effects, if let Effect::File(file) = effect { Some(file) } else { None });
            let is_noise = file.is_some_and(|file| file.access == Access::Mention) && by != By::Protected;
            if effects.len() < MAX_EFFECTS && !is_noise {
                let text = shorten(&effect.to_string(), 300);
                effects.extend((!effects.contains(&text)).then_some(text));
            }
            if let Some(file) = file.filter(|file| file.access == Access::Run && self.scripts.len() < MAX_SCRIPTS)
                && !self.scripts.contains(&file.path)
                && self.context.fs.is_file(&file.path)
                && self.places.guard(file).is_none()
                && !self
                    .rules(Decision::Deny)
                    .chain(self.rules(Decision::Ask))
                    .any(|rule| rule.matcher.covers(effect, self.places, true))
            {
                self.scripts.push(file.path.clone());
            }
        }
    }

    /// `is_exempt` is for actions that even a broken policy must not hold up, such as closing a session.
    pub fn finish(mut self, is_exempt: bool) -> Judgement {
        let mut verdict = self.verdict.take().unwrap_or_else(|| {
            let reason = if self.parts.is_empty() { "Nothing here needs approval." } else { "This only reads." };
            Verdict { decision: Decision::Allow, by: By::Profile, reason: reason.into(), parts: Vec::new() }
        });
        if let Some(error) = self.context.broken.filter(|_| !is_exempt) {
            let reason = format!("The policy is broken, so everything asks until it is mended: {error}");
            for part in self.parts.iter_mut().filter(|part| part.decision != Decision::Deny) {
                (part.decision, part.by, part.reason) = (Decision::Ask, By::BrokenPolicy, reason.clone());
            }
            if verdict.decision == Decision::Deny {
                verdict.reason += &format!(" The policy is also broken: {error}");
            } else {
                verdict = Verdict { decision: Decision::Ask, by: By::BrokenPolicy, reason, parts: Vec::new() };
            }
        }
        let reviewable = verdict.decision == Decision::Ask && verdict.by == By::Profile;
        if self.parts.len() > MAX_PARTS {
            self.parts.sort_by_key(|part| std::cmp::Reverse(weight(part.decision, part.by)));
            self.parts.truncate(MAX_PARTS);
            self.parts.sort_by_key(|part| (part.action, part.start));
        }
        verdict.parts = self.parts;
        let mut unique = HashSet::new();
        self.grants.retain(|grant| verdict.decision == Decision::Ask && unique.insert(grant.clone()));
        Judgement { verdict, grants: self.grants, reviewable, scripts: self.scripts }
    }
}
