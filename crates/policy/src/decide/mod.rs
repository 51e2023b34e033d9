//! Gathers the rulings on all steps into one verdict. The strictest step decides the whole.
//!
//! `ruling` decides one step, and `reason` says why. `inside` and `outside` add what holds on either side of the walls.

mod denials;
mod inside;
mod outside;
mod reason;
mod ruling;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use ruling::Ruling;
use shelld_protocol::{By, Decision, Part, Verdict, shorten};

use crate::effect::{Access, Effect};
use crate::grants::{Grant, SavedRules};
use crate::paths::Paths;
use crate::profile::Reach;
use crate::rules::Matching;
use crate::step::{GrantWidth, Step};
use crate::walls::Openings;
use crate::{Context, GrantKind, Judgement, Placement, PolicyError, Profile};

/// Parts in a verdict. The strictest are kept.
const MAX_PARTS: usize = 100;
/// Effects listed for one part.
const MAX_EFFECTS: usize = 12;
const MAX_EFFECT_CHARS: usize = 300;
/// Beyond this many narrow grants, one for the whole request is saved instead.
const MAX_GRANTS: usize = 32;
/// Scripts that a reviewing model is shown. It may not decide on a request with more.
const MAX_SCRIPTS: usize = 8;

pub(crate) struct Judge<'a> {
    context: &'a Context<'a>,
    paths: &'a Paths<'a>,
    saved: SavedRules<'a>,
    profile: Profile,
    side: Side,
    wants_walls: bool,
    openings: OnceCell<Openings>,
    /// Whether a connection is being judged. Those always come from inside the walls.
    has_connection: bool,
    only_reads: bool,
    parts: Vec<Part>,
    part_indexes: HashMap<PartKey, usize>,
    /// The verdict on the first of the strictest steps that do more than read.
    strictest: Option<Verdict>,
    grants: Vec<Grant>,
    /// The pattern of a `request` grant for each action.
    requests: Vec<String>,
    scripts: Vec<PathBuf>,
}

/// What the walls mean for a verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    /// There are none, or the profile does not rely on them.
    Neither,
    Inside,
    Outside,
}

/// A step that was walked several times, as in a loop, has the same key each time and so makes one part.
#[derive(PartialEq, Eq, Hash)]
struct PartKey {
    action: usize,
    start: Option<usize>,
    text: String,
}

/// Of two equal decisions, the one that the profile did not make is the stricter, since no model may lift it.
pub fn strictness(decision: Decision, by: By) -> (Decision, bool) {
    (decision, by != By::Profile)
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context<'a>, paths: &'a Paths<'a>) -> Self {
        let choice = context.profile_choice(paths);
        let (profile, side) = match context.placement {
            Placement::Inside { is_read_only, .. } => {
                let walls_suffice = choice.inside == Profile::Confined && (is_read_only || !context.read_only);
                (choice.inside, if walls_suffice { Side::Inside } else { Side::Neither })
            }
            Placement::Restoring => (choice.inside.min(Profile::Confined), Side::Neither),
            Placement::Unconfined(_) | Placement::Outside => (choice.without_walls(), Side::Neither),
        };
        Self {
            context,
            paths,
            saved: SavedRules::new(context),
            profile: if context.read_only { Profile::ReadOnly } else { profile },
            side,
            wants_walls: choice.wants_walls,
            openings: OnceCell::new(),
            has_connection: false,
            only_reads: true,
            parts: Vec::new(),
            part_indexes: HashMap::new(),
            strictest: None,
            grants: Vec::new(),
            requests: Vec::new(),
            scripts: Vec::new(),
        }
    }

    /// Decides the steps of one action. `request` is the pattern of a grant for the whole of it.
    pub fn add_action(&mut self, action: usize, request: &str, steps: &[Step]) {
        // A bare shell never gets a grant. It is known by its span, which the `sudo` of `sudo bash` shares.
        let mut bare_shell_spans = HashSet::new();
        for step in steps {
            if step.grant_width == GrantWidth::Nothing && !step.is_guess {
                bare_shell_spans.insert(&step.span);
            }
        }
        // What a bound hides may be denied, now or when the request is made again.
        let reaches_bound = steps.iter().any(|step| self.hiding_bound(step).is_some());
        let may_grant_request = bare_shell_spans.is_empty() && !reaches_bound;
        let is_request_granted = may_grant_request && self.has_grant(GrantKind::Request, request);

        let mut narrow_grants = Vec::new();
        let mut needs_request_grant = false;
        for step in steps {
            let Some(mut ruling) = self.rule_on(step) else { continue };
            self.apply_saved_denials(request, step, &mut ruling);
            if self.profile == Profile::ReadOnly {
                ruling.deny_ask_as_read_only();
            } else if is_request_granted {
                ruling.allow_ask_by_request_grant();
            }
            if ruling.decision == Decision::Ask && !bare_shell_spans.contains(&step.span) {
                match ruling.narrow_grants.take() {
                    Some(grants) => narrow_grants.extend(grants),
                    None => needs_request_grant = true,
                }
            }
            self.record(action, step, &ruling);
        }

        self.requests.push(request.into());
        remove_duplicates(&mut narrow_grants);
        if !needs_request_grant && narrow_grants.len() <= MAX_GRANTS {
            self.grants.extend(narrow_grants);
        } else if may_grant_request {
            self.grants.push(Grant::new(GrantKind::Request, request));
        }
    }

    fn has_grant(&self, kind: GrantKind, pattern: &str) -> bool {
        self.saved.has_grant(kind, pattern)
    }

    fn record(&mut self, action: usize, step: &Step, ruling: &Ruling) {
        let decision = ruling.decision;
        let by = ruling.reason.by();
        let is_stricter_than =
            |other_decision, other_by| strictness(decision, by) > strictness(other_decision, other_by);
        let reason = ruling.explain(step, self.profile);

        let is_strictest = self.strictest.as_ref().is_none_or(|other| is_stricter_than(other.decision, other.by));
        if is_strictest && !ruling.only_reads() {
            self.strictest = Some(Verdict { decision, by, reason: reason.clone(), ..Verdict::default() });
        }

        let start = step.span.as_ref().map(|span| span.start);
        let end = step.span.as_ref().map(|span| span.end);
        let key = PartKey { action, start, text: step.text.clone() };
        let index = *self.part_indexes.entry(key).or_insert(self.parts.len());
        if index == self.parts.len() {
            let text = step.text.clone();
            self.parts.push(Part { text, decision, by, reason, effects: Vec::new(), action, start, end });
        } else if is_stricter_than(self.parts[index].decision, self.parts[index].by) {
            let part = &mut self.parts[index];
            part.decision = decision;
            part.by = by;
            part.reason = reason;
        }

        // A bare shell does whatever is typed into it.
        self.only_reads &= step.bound.is_none() && step.grant_width != GrantWidth::Nothing;
        for effect in step.all_effects() {
            self.only_reads &= self.reach(effect) == Reach::Read;
            self.has_connection |= matches!(effect, Effect::Connect { .. });
            // Any argument may be a path, so one is only worth listing when it is protected.
            let is_mention = matches!(effect, Effect::File(file) if file.access == Access::Mention);
            if !is_mention || by == By::Protected {
                list_effect(&mut self.parts[index], effect);
            }
            self.record_script(effect);
        }
    }

    /// Keeps a script that a reviewing model may be shown.
    fn record_script(&mut self, effect: &Effect) {
        let Effect::File(file) = effect else { return };
        if file.access != Access::Run || self.scripts.len() > MAX_SCRIPTS || self.scripts.contains(&file.path) {
            return;
        }
        if !self.context.fs.is_file(&file.path) || self.paths.restriction(file).is_some() {
            return;
        }
        let mut rules = self.context.deny_and_ask_rules();
        if !rules.any(|rule| rule.matcher.matches_effect(effect, self.paths, Matching::Generous)) {
            self.scripts.push(file.path.clone());
        }
    }

    /// With a `policy_error`, whatever is not denied asks.
    pub fn finish(mut self, policy_error: Option<&PolicyError>) -> Judgement {
        let mut verdict = self.strictest.take().unwrap_or_else(|| {
            let reason = if self.parts.is_empty() { "Nothing here needs approval." } else { "This only reads." };
            Verdict { decision: Decision::Allow, by: By::Profile, reason: reason.into(), ..Verdict::default() }
        });
        verdict.parts = self.parts;
        if let Some(error) = policy_error {
            apply_broken_policy(&mut verdict, error);
        }
        keep_strictest_parts(&mut verdict.parts);
        if let Placement::Unconfined(why) = self.context.placement
            && self.wants_walls
            && !self.has_connection
            && verdict.decision == Decision::Ask
        {
            verdict.reason += &format!(" No walls hold here, because {why}.");
        }

        let mut grants = Vec::new();
        let requests = denials::requests_in_question(self.requests, &verdict.parts);
        if verdict.decision == Decision::Ask {
            remove_duplicates(&mut self.grants);
            grants = self.grants.into_iter().map(Grant::into_rule).collect();
        }
        let shows_all_scripts = self.scripts.len() <= MAX_SCRIPTS;
        self.scripts.truncate(MAX_SCRIPTS);
        let reviewable =
            verdict.decision == Decision::Ask && verdict.by == By::Profile && shows_all_scripts && !self.has_connection;
        Judgement { verdict, grants, requests, reviewable, scripts: self.scripts, only_reads: self.only_reads }
    }
}

fn list_effect(part: &mut Part, effect: &Effect) {
    if part.effects.len() >= MAX_EFFECTS {
        return;
    }
    let text = shorten(&effect.to_string(), MAX_EFFECT_CHARS);
    if !part.effects.contains(&text) {
        part.effects.push(text);
    }
}

fn apply_broken_policy(verdict: &mut Verdict, error: &PolicyError) {
    let reason = format!("The policy is broken, so everything asks until it is mended: {error}");
    for part in &mut verdict.parts {
        if part.decision != Decision::Deny {
            part.decision = Decision::Ask;
            part.by = By::BrokenPolicy;
            part.reason = reason.clone();
        }
    }
    if verdict.decision == Decision::Deny {
        verdict.reason += &format!(" The policy is also broken: {error}");
    } else {
        verdict.decision = Decision::Ask;
        verdict.by = By::BrokenPolicy;
        verdict.reason = reason;
    }
}

fn keep_strictest_parts(parts: &mut Vec<Part>) {
    if parts.len() > MAX_PARTS {
        parts.sort_by_key(|part| Reverse(strictness(part.decision, part.by)));
        parts.truncate(MAX_PARTS);
        parts.sort_by_key(|part| (part.action, part.start));
    }
}

fn remove_duplicates(grants: &mut Vec<Grant>) {
    let mut seen = HashSet::new();
    grants.retain(|grant| seen.insert(grant.clone()));
}
