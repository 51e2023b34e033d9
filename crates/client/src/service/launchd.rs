//! A launchd agent in the user's login session.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use shelld_protocol::HOME_VARIABLE;

use super::{Backend, Definition, Result, Setup, tool, with_lines, xml};

const PLIST: &str = "Library/LaunchAgents/shelld.plist";
const LABEL: &str = "shelld";
/// `bootout` may return before the job has gone, and until then `bootstrap` fails.
const BOOTSTRAP_RETRIES: usize = 10;
const BOOTSTRAP_PAUSE: Duration = Duration::from_millis(200);

pub struct Launchd;

impl Backend for Launchd {
    fn places(&self, user_home: &Path) -> Vec<PathBuf> {
        vec![user_home.join(PLIST)]
    }

    fn define(&self, user_home: &Path, setup: &Setup) -> Result<Vec<Definition>> {
        let home = setup.home.iter().map(|home| self.home_setting(home));
        let variables: Vec<_> = home.chain(setup.search_path.iter().map(|folders| variable("PATH", folders))).collect();
        let changes = [
            ("<string>/usr/local/bin/shelld<", &*self.program_setting(&setup.program)),
            ("<key>PATH<", &variables.join("\n")),
        ];
        let text = with_lines(include_str!("../../../../launchd/shelld.plist"), &changes);
        Ok(vec![Definition { path: user_home.join(PLIST), text }])
    }

    fn home_setting(&self, home: &str) -> String {
        variable(HOME_VARIABLE, home)
    }

    fn program_setting(&self, program: &str) -> String {
        format!("<string>{}</string>", xml(program))
    }

    fn enable(&self, files: &[PathBuf]) -> Result<()> {
        // launchd keeps the definition that it loaded, whatever becomes of the file.
        let was_loaded = launchctl(&["bootout", &job()]).is_ok();
        launchctl(&["enable", &job()])?;
        let bootstrap = || launchctl(&["bootstrap", &domain(), &files[0].to_string_lossy()]);
        for _ in 0..if was_loaded { BOOTSTRAP_RETRIES } else { 0 } {
            if bootstrap().is_ok() {
                return Ok(());
            }
            thread::sleep(BOOTSTRAP_PAUSE);
        }
        bootstrap()
    }

    fn disable(&self, _: &[PathBuf]) -> Result<()> {
        launchctl(&["bootout", &job()]).or_else(|error| self.check_enabled().map_or(Ok(()), |()| Err(error)))
    }

    fn check_enabled(&self) -> Result<()> {
        launchctl(&["print", &job()])
    }

    fn start(&self) -> Result<()> {
        launchctl(&["kickstart", &job()])
    }

    fn restart(&self) -> Result<()> {
        launchctl(&["kickstart", "-k", &job()])
    }
}

fn domain() -> String {
    #[cfg(unix)]
    let user = rustix::process::getuid().as_raw();
    #[cfg(not(unix))]
    let user = 0;
    format!("gui/{user}")
}

fn job() -> String {
    format!("{}/{LABEL}", domain())
}

fn launchctl(args: &[&str]) -> Result<()> {
    tool::run("launchctl", args)
}

fn variable(name: &str, value: &str) -> String {
    format!("<key>{name}</key><string>{}</string>", xml(value))
}
