//! `shelld trust FOLDER PROFILE`: sets a workspace's profile in `policy.toml`, and keeps the rest of the file as it is.
//!
//! `shellctl trust` runs this. Anybody else can run it too, so it checks for itself that the caller is a person.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, io};

use shelld_client::{AgentMarker, Connector};
use shelld_os::TextFile;
use shelld_protocol::{Paths, Role, line_number};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, TableLike, Value};

const PROFILES: [&str; 5] = ["read-only", "cautious", "workspace", "confined", "open"];

/// Gives the workspace that holds `folder`.
pub fn run(folder: &Path, profile: &str) -> Result<String, String> {
    if !PROFILES.contains(&profile) {
        return Err(format!("there is no profile {profile:?}; choose one of {}", PROFILES.join(", ")));
    }
    let connector = Connector::from_env().map_err(|error| error.to_string())?;
    if let Some(marker) = AgentMarker::find(connector.paths()) {
        return Err(marker.to_string());
    }
    // The daemon refuses this role to every process inside a session.
    let person = connector.named("shelld").role(Role::Person).connect().map_err(|error| error.to_string())?;
    let paths = person.connector().paths();

    let workspace = find_workspace(folder)?;
    let file = shelld_os::follow_links(&paths.policy());
    let unchanged = |error: io::Error| format!("{} is unchanged: {error}", file.display());
    shelld_os::create_private_dir(&paths.config_dir).map_err(unchanged)?;
    let _lock = lock_policy(paths).map_err(unchanged)?;
    edit_policy(&file, &workspace, profile).map_err(unchanged)?;
    Ok(workspace)
}

fn find_workspace(folder: &Path) -> Result<String, String> {
    let workspace = shelld_os::workspace_root(folder, env::home_dir().as_deref())
        .map_err(|error| format!("cannot use the folder {}: {error}", folder.display()))?;
    match workspace.to_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err(format!("the path {} is not valid UTF-8, which shelld needs", workspace.display())),
    }
}

/// Without the lock, two callers at once would each save the file without the other's entry.
fn lock_policy(paths: &Paths) -> io::Result<File> {
    let path = paths.state_dir.join("trust.lock");
    let file = shelld_os::private_file().create(true).append(true).read(true).open(path)?;
    file.lock()?;
    Ok(file)
}

fn edit_policy(path: &Path, workspace: &str, profile: &str) -> io::Result<()> {
    let mut file = TextFile::read(path)?;
    let mut edited = with_profile(&file.text, workspace, profile).map_err(io::Error::other)?;
    // The TOML editor cannot keep a mix of line ends, so a file that has one gets CRLF throughout.
    if file.text.contains("\r\n") {
        edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    file.text = edited;
    file.save()
}

fn with_profile(text: &str, workspace: &str, profile: &str) -> Result<String, String> {
    let mut document = text.parse::<DocumentMut>().map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        format!(
            "line {}: {}; mend that first",
            line_number(text, offset),
            shelld_policy::explain_syntax_error(text, offset, error.message())
        )
    })?;
    let mut new_entry = InlineTable::new();
    new_entry.insert("path", workspace.into());
    new_entry.insert("profile", profile.into());

    match document.entry("workspace").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(tables) => {
            let was_listed = update_entries(tables.iter_mut(), workspace, profile);
            if !was_listed {
                return Ok(append_entry(document.to_string(), new_entry));
            }
        }
        Item::Value(Value::Array(array)) => {
            let tables = array.iter_mut().filter_map(Value::as_inline_table_mut);
            let was_listed = update_entries(tables, workspace, profile);
            if !was_listed {
                array.push(new_entry);
            }
        }
        _ => return Err("`workspace` must be a list of `[[workspace]]` tables; mend that first".into()),
    }
    Ok(document.to_string())
}

/// The entry is added as text, because the document would put a new table above the comments that end the file.
fn append_entry(mut text: String, entry: InlineTable) -> String {
    while !text.is_empty() && !text.ends_with("\n\n") {
        text.push('\n');
    }
    format!("{text}[[workspace]]\n{}", entry.into_table())
}

/// Sets the profile in every entry for `workspace`, and says whether there was one.
fn update_entries<'a, T: TableLike + 'a>(
    entries: impl Iterator<Item = &'a mut T>,
    workspace: &str,
    profile: &str,
) -> bool {
    let mut was_listed = false;
    for entry in entries {
        let path = entry.get("path").and_then(Item::as_str);
        if path.is_some_and(|path| is_same_folder(path, workspace)) {
            set_profile(entry, profile);
            was_listed = true;
        }
    }
    was_listed
}

fn set_profile(entry: &mut impl TableLike, profile: &str) {
    let Some(value) = entry.get_mut("profile").and_then(Item::as_value_mut) else {
        entry.insert("profile", toml_edit::value(profile));
        return;
    };
    // The decor is the spaces and the comment around the value.
    let decor = value.decor().clone();
    *value = profile.into();
    *value.decor_mut() = decor;
}

/// `workspace` is canonical, and `written` is a path as the user wrote it.
fn is_same_folder(written: &str, workspace: &str) -> bool {
    let mut path = PathBuf::from(written);
    if let Ok(inside_home) = path.strip_prefix("~")
        && let Some(home) = env::home_dir()
    {
        path = home.join(inside_home);
    }
    path.is_absolute() && shelld_os::canonicalize(&path).unwrap_or(path) == Path::new(workspace)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    const ENTRY: &str = "[[workspace]]\npath = \"/no/app\"\nprofile = \"open\"\n";

    /// The policy after `/no/app` has been given the profile `open`.
    fn edit(before: &str) -> io::Result<String> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("policy.toml");
        fs::write(&file, before)?;
        edit_policy(&file, "/no/app", "open")?;
        fs::read_to_string(&file)
    }

    #[track_caller]
    fn check(before: &str, after: &str) {
        assert_eq!(edit(before).unwrap(), after);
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
        let expected = format!("\u{feff}# a\r\nx = 1\r\n\r\n{}", ENTRY.replace('\n', "\r\n"));
        check("\u{feff}# a\r\nx = 1\r\n", &expected);
        check("\u{feff}# a\r\nx = 1\n", &expected);
    }

    #[test]
    fn a_broken_file_is_refused_with_its_line() {
        for (text, complaint) in [("x = 1\n[[rule]\n", "line 2"), ("workspace = 1", "must be a list")] {
            assert!(edit(text).unwrap_err().to_string().contains(complaint));
        }
    }
}
