//! Keeps shelld from asking what an agent's host has asked already.

use shelld_protocol::{By, Decision, HostApproval};

use super::judge::Assessment;
use super::request::Placement;

/// Turns an ask into an allow, if the host's approval covers it.
pub fn apply_host_approval(approval: HostApproval, placement: &Placement, assessment: &mut Assessment) {
    let verdict = assessment.verdict();
    if verdict.decision != Decision::Ask {
        return;
    }
    let reason = match approval {
        // Behind walls the profile asks only about what does real harm.
        HostApproval::Permitted if verdict.only_profile_asks() && matches!(placement, Placement::Unconfined(_)) => {
            "The agent's own permissions allow it."
        }
        HostApproval::Person if !verdict.outside => "A person allowed it in the agent.",
        HostApproval::PersonOutside => "A person allowed it in the agent.",
        HostApproval::Permitted | HostApproval::Person => return,
    };
    assessment.decide(Decision::Allow, By::Host, reason.into());
    assessment.judgement.reviewable = false;
}
