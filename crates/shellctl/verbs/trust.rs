//! `shellctl trust`: sets a workspace's profile in `policy.toml`, and keeps the rest of the file as it is.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use shelld_client::Client;
use shelld_protocol::escape;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, TableLike, Value};

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::show;

pub const DEFAULT_PROFILE: &str = "workspace";
const PROFILES: [(&str, &str); 4] = [
    ("read-only", "reads pass, and everything else is denied"),
    ("cautious", "reads pass, and everything else asks"),
    ("workspace", "reads, writes inside it and its own code pass; the network, installs and the rest ask"),
    ("open", "everything passes but protected files, what cannot be analysed, and what is denied"),
];
/// Links that are followed to the policy file.
const LINK_DEPTH: usize = 40;
const BOM: &str = "\u{feff}";

/// Set how much may run in this workspace without asking. Only a person can
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl trust                       edits, builds and tests in this project stop asking
  shellctl trust --profile cautious    ask again")]
pub struct Args {
    /// The workspace's profile
    #[arg(long, value_name = "NAME", default_value = DEFAULT_PROFILE, ignore_case = true)]
    #[arg(value_parser = PROFILES.map(|(name, meaning)| clap::builder::PossibleValue::new(name).help(meaning)))]
    profile: String,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let profile = args.profile.to_lowercase();
    let workspace = set_profile(context, &context.person()?, &context.workspace()?, &profile)?;
    let policy = context.connector.paths().policy();
    if context.json {
        let (workspace, policy) = (workspace.to_string_lossy(), policy.to_string_lossy());
        show::line(serde_json::json!({ "workspace": workspace, "profile": profile, "policy": policy }))?;
        return Ok(0);
    }
    let meaning = PROFILES.iter().find(|(name, _)| *name == profile).map_or("", |(_, meaning)| meaning);
    show::line(escape(&format!("{} now has the profile {profile}: {meaning}.", show::path(&workspace))))?;
    show::line(escape(&format!("This is saved in {}.", show::path(&policy))))?;
    if workspace.parent().is_none() || is_same_folder("~", &workspace) {
        show::note("the home folder and / have no inside, so writes there still ask; trust a project's folder instead");
    }
    Ok(0)
}

/// Gives the workspace as the daemon widens it. `_person` shows that the daemon accepted the caller as a person.
pub fn set_profile(context: &Context, _person: &Client, folder: &Path, profile: &str) -> Result<PathBuf> {
    let workspace = shelld_os::workspace_root(folder, env::home_dir().as_deref())
        .map_err(|error| Failure::other(format!("cannot use the folder {}: {error}", folder.display())))?;
    let workspace = crate::context::absolute(&workspace)?;
    let paths = context.connector.paths();
    let file = follow_links(paths.policy());
    let failed = |problem: String| Failure::other(format!("{} is unchanged: {problem}", file.display()));
    shelld_os::create_private_dir(&paths.config_dir).map_err(|error| failed(error.to_string()))?;
    // Two callers at once would each save the file without the other's entry.
    let lock = shelld_os::private_file().create(true).append(true).read(true).open(paths.state_dir.join("trust.lock"));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|error| failed(error.to_string()))?;
    let text = match fs::read_to_string(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        outcome => outcome.map_err(|error| failed(error.to_string()))?,
    };
    let edited = with_profile(&text, &workspace, profile).map_err(failed)?;
    replace(&file, &edited).map_err(|error| failed(error.to_string()))?;
    Ok(workspace)
}

/// Unlike `canonicalize`, this also finds where a dangling link leads.
pub fn follow_links(mut path: PathBuf) -> PathBuf {
    for _ in 0..LINK_DEPTH {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

fn replace(file: &Path, text: &str) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(file) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(file).map(drop).map_err(|error| error.error)
}

fn with_profile(text: &str, workspace: &Path, profile: &str) -> std::result::Result<String, String> {
    let body = text.strip_prefix(BOM).unwrap_or(text);
    let mut document = body.parse::<DocumentMut>().map_err(|error| {
        let before = error.span().and_then(|span| body.get(..span.start)).unwrap_or_default();
        format!("line {}: {}; mend that first", before.matches('\n').count() + 1, error.message())
    })?;
    let entries = document.entry("workspace").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    let mut entry = InlineTable::new();
    entry.insert("path", workspace.to_string_lossy().as_ref().into());
    entry.insert("profile", profile.into());
    let mut appended = String::new();
    match entries {
        Item::ArrayOfTables(tables) => {
            // Added as text, because the document would put a new table above the comments that end the file.
            if !update(tables.iter_mut().map(|table| table as &mut dyn TableLike), workspace, profile) {
                appended = format!("[[workspace]]\n{}", entry.into_table());
            }
        }
        Item::Value(Value::Array(array)) => {
            let tables = array.iter_mut().filter_map(Value::as_inline_table_mut);
            if !update(tables.map(|table| table as &mut dyn TableLike), workspace, profile) {
                array.push(entry);
            }
        }
        _ => return Err("`workspace` must be a list of `[[workspace]]` tables; mend that first".into()),
    }
    let mut edited = document.to_string().replace("\r\n", "\n");
    while !appended.is_empty() && !edited.is_empty() && !edited.ends_with("\n\n") {
        edited.push('\n');
    }
    edited += &appended;
    let edited = if body.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited };
    Ok(text[..text.len() - body.len()].to_owned() + &edited)
}

/// Sets the profile in every entry for `workspace`, and says whether there was one.
fn update<'a>(entries: impl Iterator<Item = &'a mut dyn TableLike>, workspace: &Path, profile: &str) -> bool {
    let mut is_found = false;
    for entry in entries {
        if entry.get("path").and_then(Item::as_str).is_some_and(|path| is_same_folder(path, workspace)) {
            let mut value = Value::from(profile);
            match entry.get_mut("profile").and_then(Item::as_value_mut) {
                Some(old) => {
                    value.decor_mut().clone_from(old.decor());
                    *old = value;
                }
                None => drop(entry.insert("profile", Item::Value(value))),
            }
            is_found = true;
        }
    }
    is_found
}

fn is_same_folder(written: &str, workspace: &Path) -> bool {
    let path = match (Path::new(written).strip_prefix("~"), env::home_dir()) {
        (Ok(inside), Some(home)) => home.join(inside),
        _ => written.into(),
    };
    let real = |path: &Path| shelld_os::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    path.is_absolute() && real(&path) == real(workspace)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const ENTRY: &str = "[[workspace]]\npath = \"/no/app\"\nprofile = \"open\"\n";

    fn check(before: &str, after: &str) {
        assert_eq!(with_profile(before, Path::new("/no/app"), "open").as_deref(), Ok(after));
    }

    #[test]
    fn a_new_entry_goes_last() {
        check("", ENTRY);
        check(
            "# mine\nprofile = 'cautious' # why\n# end",
            &format!("# mine\nprofile = 'cautious' # why\n# end\n\n{ENTRY}"),
        );
        check("workspace = []\n", "workspace = [{ path = \"/no/app\", profile = \"open\" }]\n");
    }

    #[test]
    fn an_old_entry_is_changed_in_place() {
        let policy = |profile| format!("[[workspace]]\npath = '/no/app/'\n# a\nprofile = {profile}  # b\n[[rule]]\n");
        check(&policy("'Cautious'"), &policy("\"open\""));
    }

    #[test]
    fn a_bom_and_crlf_are_kept() {
        check("\u{feff}# a\r\nx = 1\r\n", &format!("\u{feff}# a\r\nx = 1\r\n\r\n{}", ENTRY.replace('\n', "\r\n")));
    }

    #[test]
    fn a_broken_file_is_refused_with_its_line() {
        for (text, complaint) in [("x = 1\n[[rule]\n", "line 2"), ("workspace = 1", "must be a list")] {
            assert!(with_profile(text, Path::new("/no/app"), "open").unwrap_err().contains(complaint));
        }
    }
}
