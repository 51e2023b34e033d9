//! A live shell reports its `PATH` in a mark, which has room for only so much of it.

use std::ops::RangeInclusive;

use shelld_policy::CUT_SEARCH_PATH_END;

/// The lengths at which the shells' scripts cut it, in bytes or characters. Adopted shells may run older scripts.
/// A character that is cut in two is stored as up to two bytes more.
const CUT_LENGTHS: [RangeInclusive<usize>; 2] = [2000..=2002, 7000..=7002];
const SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

/// Tells the policy that more entries may follow, if the `reported` search path may have been cut.
pub(super) fn mark_if_cut(reported: &str) -> String {
    // No count of its characters is above that of its bytes.
    if reported.len() < *CUT_LENGTHS[0].start() {
        return reported.into();
    }
    let lengths = [reported.len(), reported.chars().count(), reported.encode_utf16().count()];
    if !CUT_LENGTHS.iter().any(|cut| lengths.iter().any(|length| cut.contains(length))) {
        return reported.into();
    }
    let whole_entries = reported.trim_end_matches(|character| character != SEPARATOR);
    format!("{whole_entries}{CUT_SEARCH_PATH_END}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_the_length_at_which_shells_cut_loses_its_last_entry() {
        let path = |letter: &str, length: usize| format!("/bin{SEPARATOR}{}", letter.repeat(length - 5));
        for cut in [path("a", 2000), path("é", 2000), path("a", 7000)] {
            assert_eq!(mark_if_cut(&cut), format!("/bin{SEPARATOR}{CUT_SEARCH_PATH_END}"));
        }
        assert_eq!(mark_if_cut(&path("a", 3000)), path("a", 3000));
    }
}
