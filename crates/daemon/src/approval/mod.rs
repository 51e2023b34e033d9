//! From a request to a decision.
//!
//! A [`PendingApproval`] has a [`Request`] judged under the `policies` and `grants`. If the verdict is `ask`, it goes to
//! a model's `review` and then to the `queue`, where a person answers. What may go ahead gets a `permit`, and recording
//! that in the `audit` is the only way to get an [`Approved`] request.

mod audit;
mod caller;
mod early_verdict;
mod env_secrets;
mod grant_tokens;
mod grants;
mod host;
mod judge;
mod notify;
mod pending;
mod permit;
mod policies;
mod policy_file;
mod project;
mod queue;
mod random_words;
mod request;
mod resolve;
mod review;
mod service;
mod slow_verdict;
mod walls;

pub use self::caller::Caller;
pub use self::pending::{AskOptions, PendingApproval};
pub use self::permit::Approved;
pub use self::policy_file::{read as read_small_file, verify_policy};
pub use self::project::Project;
pub use self::request::{Description, Placement, Request, RequestKind, TypedLine};
pub use self::resolve::Answer;
pub use self::service::Approvals;
pub use self::walls::WallPolicy;
