//! `shellctl daemon`: looks at, stops and restarts the daemon, whatever protocol it speaks.

use std::thread;
use std::time::{Duration, Instant};

use shelld_client::service::Service;
use shelld_client::{Client, Connector, Error};
use shelld_protocol::{Info, InfoParams, PROTOCOL, Role, StopParams, VERSION, escape};

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::show;

/// How long a daemon may take to end, closing every session included.
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// Show, stop or restart the daemon. Any other verb starts it when needed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl daemon status
  shellctl daemon restart                  after an upgrade or a change to config.toml
  shellctl daemon stop --close-sessions")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say whether the daemon is running, and exit with 1 if not
    Status,
    /// Stop the daemon. Sessions run on, and the next daemon adopts them
    Stop {
        /// Also end every session
        #[arg(long)]
        close_sessions: bool,
    },
    /// Stop the daemon if it is running, and start it. Sessions run on
    Restart,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let connector = context.connector.clone().any_protocol();
    match args.action {
        Action::Status => match running(&connector)? {
            Some(client) => status(context, &client),
            None => show::line(if context.json { "null" } else { "shelld is not running" }).map(|()| 1),
        },
        Action::Stop { close_sessions } => {
            // Sessions outlive the daemon, and only a daemon can close them.
            let has_sessions = || connector.paths().sessions().read_dir().is_ok_and(|mut all| all.next().is_some());
            let _started = (close_sessions && has_sessions()).then(|| connector.connect()).transpose()?;
            show::line(match (stop(connector, close_sessions)?, close_sessions) {
                _ if context.json => "{}",
                (false, _) => "shelld is not running",
                (true, false) => "shelld has stopped; its sessions run on",
                (true, true) => "shelld has stopped, and its sessions are closed",
            })
            .map(|()| 0)
        }
        Action::Restart => status(context, &restart(context)?),
    }
}

/// Goes through the login service if there is one and it can be reached.
pub fn restart(context: &Context) -> Result<Client> {
    let paths = context.connector.paths();
    if context.connector.is_inside_session() {
        return Err(Failure::other("only a person can restart the daemon; run this in a terminal of your own"));
    }
    check_config(context)?;
    stop(context.connector.clone().any_protocol(), false)?;
    match Service::find(paths).ok().flatten().map(|service| service.restart()) {
        Some(Ok(())) => match context.connector.clone().without_starting().reconnect() {
            Err(Error::NotRunning) => {}
            outcome => return Ok(outcome?),
        },
        Some(Err(error)) => show::note(format_args!("{error}; starting the daemon without the service")),
        None => {}
    }
    context.agent()
}

/// Keeps a working daemon from giving way to one that cannot start.
pub fn check_config(context: &Context) -> Result<()> {
    let config = shelld_daemon::Config::load(&context.connector.paths().config());
    config.map(drop).map_err(|error| Failure::other(format!("the daemon is left as it is, because of {error}")))
}

pub fn running(connector: &Connector) -> Result<Option<Client>> {
    match connector.clone().without_starting().connect() {
        Err(Error::NotRunning) => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}

fn status(context: &Context, client: &Client) -> Result<i32> {
    context.present(&client.call_raw(&InfoParams {})?, |Info { version, protocol, pid }| {
        let paths = context.connector.paths();
        show::line(format_args!("shelld {} is running (pid {pid}, protocol {protocol})", escape(version)))?;
        for (what, path) in [("socket", paths.socket()), ("policy", paths.policy()), ("log", paths.daemon_log())] {
            show::line(format_args!("{what:8}{}", escape(&show::path(&path))))?;
        }
        if version != VERSION || *protocol != PROTOCOL {
            show::note(format_args!("this is version {VERSION}; `shellctl daemon restart` changes over to it"));
        }
        Ok(())
    })
}

/// Returns once the process has gone. Gives false if there was none.
fn stop(connector: Connector, close_sessions: bool) -> Result<bool> {
    let Some(person) = running(&connector.role(Role::Person))? else { return Ok(false) };
    let pid = person.call(&InfoParams {})?.pid;
    match person.call(&StopParams { close_sessions: close_sessions.then_some(true) }) {
        Ok(_) | Err(Error::Disconnected) => drop(person),
        Err(error) => return Err(error.into()),
    }
    let began = Instant::now();
    while shelld_os::is_alive(pid) {
        if began.elapsed() > STOP_TIMEOUT {
            return Err(Failure::other(format!("the daemon (pid {pid}) was told to stop, and is still running")));
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(true)
}
