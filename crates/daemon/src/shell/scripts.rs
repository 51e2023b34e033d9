//! The scripts of bash, zsh and sh, put together from their files.

/// Shells outlive upgrades, so this goes up whenever new scripts need other lines from the daemon than old ones.
pub const SCRIPT_REVISION: u32 = 1;

/// The scripts begin a line with this to say what they have left out of the rc files.
pub const RC_NOTE_PREFIX: &str = "shelld: rc files: ";

/// Where a script loads the user's files. That cannot be a function, so its text is put in.
pub const LOAD_MARKER: &str = "#include load";
const SHARED: &str = concat!(include_str!("rc.sh"), include_str!("stand_ins.sh"), include_str!("hooks.sh"));

pub struct Scripts {
    /// The shell's own functions for rc files.
    rc: &'static str,
    load: &'static str,
    live: &'static str,
    one_shot: &'static str,
}

pub const BASH: Scripts = Scripts {
    rc: include_str!("rc.bash"),
    load: include_str!("load.bash"),
    live: concat!(include_str!("live.bash"), include_str!("traps.bash"), include_str!("start.bash")),
    one_shot: include_str!("once.bash"),
};

pub const ZSH: Scripts = Scripts {
    rc: include_str!("rc.zsh"),
    load: include_str!("load.zsh"),
    live: concat!(include_str!("strict.zsh"), include_str!("live.zsh")),
    one_shot: include_str!("once.zsh"),
};

pub const SH: Scripts =
    Scripts { rc: "", load: include_str!("load.sh"), live: include_str!("live.sh"), one_shot: include_str!("once.sh") };

impl Scripts {
    pub fn live(&self) -> String {
        self.join(include_str!("live_rc.sh"), self.live)
    }

    pub fn one_shot(&self) -> String {
        self.join(include_str!("once_rc.sh"), self.one_shot)
    }

    fn join(&self, functions: &str, main: &str) -> String {
        [SHARED, self.rc, functions, &main.replace(LOAD_MARKER, self.load)].concat()
    }
}
