//! The flags with which `history` and `audit` choose rows.

use std::path::PathBuf;

use shelld_client::Client;
use shelld_protocol::Timestamp;

use crate::context::Context;
use crate::failure::Result;
use crate::moment;

#[derive(clap::Args, Default, PartialEq)]
pub struct Filters {
    /// Only from this time on: an age such as 10m, 2h or 3d, a local date, or a date and time
    #[arg(long, value_name = "TIME", value_parser = moment::parse_since)]
    pub since: Option<Timestamp>,
    /// Only before this time. A date includes that day
    #[arg(long, value_name = "TIME", value_parser = moment::parse_until)]
    pub until: Option<Timestamp>,
    /// Only this session: an id, or a name for all that have had it
    #[arg(short, long)]
    pub session: Option<String>,
    /// Only this client
    #[arg(long, value_name = "NAME")]
    pub client: Option<String>,
    /// Only with this text, in any letter case, in what was asked for or in a client's reason
    #[arg(long, visible_alias = "grep", allow_hyphen_values = true)]
    pub text: Option<String>,
}

impl Filters {
    /// The workspace to look in. A session's id is found from anywhere.
    pub fn workspace(&self, context: &Context, client: &Client) -> Result<PathBuf> {
        match &self.session {
            Some(session) => Ok(context.find_session(client, session)?.workspace),
            None => context.workspace(),
        }
    }

    pub fn are_given(&self) -> bool {
        *self != Self::default()
    }
}
