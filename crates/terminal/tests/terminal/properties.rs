//! Properties that hold for generated output.

use std::num::NonZeroU16;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use regex::Regex;
use shelld_protocol::Format;
use shelld_terminal::{Follower, Modes, View, command_note, reset_note, size_mark};

use crate::support::*;

const FORMATS: [Format; 3] = [Format::Text, Format::Ansi, Format::Base64];
const PLAIN: &str = "a|word |\r\n|\n|\t|é|日本|😀|e\u{301}|\x1b[1;31m|\x1b[m|\x1b]0;tïtle\x07|\x1bPq\x1b\\|\x07|\u{85}|\
    a line that is long enough to wrap when it is joined by another";
const REDRAWS: &str = "\r|\x08|\x1b[K|\x1b[1K|\x1b[2K|\x1b[A|\x1b[3A|\x1b[2B|\x1b[9C|\x1b[4D|\x1b[H|\x1b[5;70H|\x1b[J|\x1b[2J|\
    \x1b[2P|\x1b[3@|\x1b[2X|\x1b[9b|\x1b7|\x1b8|\x1bM|\x1bc|\x1b(0|\x1b[?1049h|\x1b[?1049l|\x1b[999A|\x1b[999B|\x1b[999;999H|\
    \x1b[2;3r|\x1b[?6h|\x1b[?7l|\x1b[4h|\x1bH|\x1b[6n|\x1b[L|\x1b[2M|\x1b[9S|\x1b[T|\x1b[3H|\x1b[r|\x1b[!p|\u{fe0f}|\u{200d}|\x1b|\x1b[|\x1b]";
/// What vt100 gets right by itself, so that it can serve as the reference for our shortcuts.
const NATIVE: &str = "a|word |é|\r|\r\n|\r\n1\r\n2\r\n3|\r\n\r\n\r\n|0123456789012345678901234567890123456789|\x1b[31m|\x1b[m|\x1b[K|\
    \x1b[F|\x1b[3F|\x1b[E|\x1b[H|\x1b[2;2H|\x1b[2J|\x1b[J|\x1b[H\x1b[2J|\x1b[L|\x1b[?1049h\x1b[H\x1b[2Jx\x1b[?1049l\r";

const SETTINGS: &str =
    "\x1b[?1h|\x1b[?2004h|\x1b[?25l|\x1b[?7l|\x1b[4h|\x1b=|\x1b(0|\x1b)0|\x0e|\x1b7|\x1b[1m|\x1b[44m";
/// Rows of a frame on a screen of seven columns, and sequences that may keep it from covering the screen.
const ROWS: &str = "\x1b[K|ab\x1b[K|\x1b[2Kc|0123456|01234|日本語x|é─\x1b[K|\x1b[32md\x1b[K|\x1b[44m\x1b[K|e\x1b[J|f|";
const DISTURBANCES: &str = "|||||||||||||||||||\r|\n|\r\n|\t|\x08|g|日|01234567|\x1b[1K|\x1b[1J|\x1b[2C|\x1b[2;3H|\x1b[9H|\x1b[2H|\x1bM|\
    \x1b[L|\x1b[M|\x1b[P|\x1b[@|\x1b[S|\x1b[T|\x1b[?25l|\x1b[m|\x1b[1m|\x1b[38;5;9m|\x1b[9H\n\x1b[2H|\x1b]0;title\x07";
/// Updates to cells, and a few sequences that end a run of them.
const UPDATES: &str = "\x1b[H|\x1b[2;3H|\x1b[3;6H|\x1b[9;9H|\x1b[2H|a|bc|é─|0123456|\r|\r\n|\x1b[K|\x1b[2C|\x1b[4G|\x1b[m|\x1b[1m|\
    \x1b[31m|\x1b[38;2;10;20;30m|\x1b[44m|\x1b[?25l|\x1b]0;title\x07";
const ROW_TEXTS: &str = "abc|def|g\x1b[31mhi\x1b[m|j\x1b[K|\x1b[Kkl|mn|opqr|0123456";
const QUERIES: &str = "\x1b[5n|\x1b[c|\x1b[?1$p|\x1b]11;?\x07";
const OTHER_DRAWING: &str = "日|e\u{301}|\x1b7|\x1b8|\x1b[L|\x1b[P|\x1b[1K|\x1b[J|\x1b[2;3r\x1b[H|\x1b[r\x1b[H";
/// What plain lines hold, with few enough letters that patterns match now and then.
const LINE_PARTS: &str = "a|b|c| |\t|é|日|\x1b[31m|\x1b[m\x1b[K|abcabcabcabcabcabcabcabc";
const PATTERNS: &str = r"^needle$|needle|^ab$|c\s+a$|\Aneedle|needle\z|^$|^.{30}b|(?s)needle.*needle|\bb\b";

fn one_of(pieces: &'static str) -> impl Strategy<Value = Vec<u8>> {
    select(pieces.split('|').map(Vec::from).collect::<Vec<_>>())
}

fn joined(piece: impl Strategy<Value = Vec<u8>>, count: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(piece, 0..count).prop_map(|pieces| pieces.concat())
}

fn plain_piece() -> impl Strategy<Value = Vec<u8>> {
    let rare = vec![
        mark("S;1"),
        mark("E;1;0;/é"),
        command_note(NONCE, "echo é\tb\nc", true),
        reset_note(NONCE, Modes::default()),
        size_mark(NONCE, 7, 3),
        b"\xff".to_vec(),
        b"\xe2\x82".to_vec(),
        [&b"\x1b]0;open"[..], &mark("E;2;0;")].concat(),
    ];
    prop_oneof![4 => one_of(PLAIN), 1 => select(rare)]
}

/// Three rows from the top down, which may or may not cover the screen.
fn frame() -> impl Strategy<Value = Vec<u8>> {
    let row =
        |start| (one_of(start), one_of(DISTURBANCES), one_of(ROWS), one_of(DISTURBANCES)).prop_map(<[_; 4]>::from);
    [row("\x1b[H|\x1b[1;1H"), row("\r\n|\x1b[2;1H"), row("\r\n|\x1b[3H")].prop_map(|rows| rows.concat().concat())
}

/// Redraws of rows, and perhaps something else. The long title before them starts a new search for replaced ones.
fn round_of_redraws() -> impl Strategy<Value = Vec<u8>> {
    let title = format!("\x1b]0;{}\x07", "t".repeat(4 << 10));
    let jump = one_of("\x1b[H|\x1b[1;1H|\x1b[2H|\x1b[2;1H|\x1b[9H");
    let text = prop_oneof![18 => one_of(ROW_TEXTS), 1 => one_of(ROWS), 1 => one_of(DISTURBANCES)];
    let redraw = (jump, one_of("|||\x1b[m|\x1b[1m|\x1b[32m|\x1b[0;44m"), text).prop_map(<[_; 3]>::from);
    (joined(redraw.prop_map(|parts| parts.concat()), 9), one_of(DISTURBANCES))
        .prop_map(move |(redraws, other)| [title.as_bytes(), &redraws, &other].concat())
}

fn emulate(bytes: &[u8]) -> vt100::Parser {
    let mut parser = vt100::Parser::new(NonZeroU16::new(3).unwrap(), NonZeroU16::new(7).unwrap(), 0);
    parser.process(bytes);
    parser
}

/// What each cell looks like.
fn cells(parser: &vt100::Parser) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    let appearance = |cell: &vt100::Cell| match cell.contents().trim().to_owned() {
        blank if blank.is_empty() => (blank, None),
        text => (text, Some((cell.fgcolor(), cell.bgcolor(), cell.bold()))),
    };
    (0..21).map(|at| parser.screen().cell(at / 7, at % 7).map(appearance)).collect()
}

/// Runs of plain lines, of which some are longer than a program can redraw, with anything between them.
fn long_output() -> impl Strategy<Value = Vec<u8>> {
    let line = (joined(one_of(LINE_PARTS), 6), one_of("\r\n|\n")).prop_map(|(text, end)| [text, end].concat());
    let run = (vec(line, 1..4), select(vec![1, 330, 500, 1001, 2500]))
        .prop_map(|(lines, times)| lines.concat().repeat(times));
    let other = prop_oneof![plain_piece(), one_of(REDRAWS), one_of("needle\r\n|\x1b[999Aneedle\r\n")];
    joined((run, joined(other, 4)).prop_map(|(run, other)| [run, other].concat()), 6)
}

fn any_output() -> impl Strategy<Value = Vec<u8>> {
    joined(prop_oneof![4 => plain_piece(), 5 => one_of(REDRAWS), 1 => vec(any::<u8>(), 1..9)], 120)
}

/// Reads a log that grows by `chunks`, in pages of `sizes`.
fn paged(memory: &MemoryLog, format: Format, chunks: &[u64], sizes: &[usize]) -> Vec<u8> {
    let mut output = Vec::new();
    let mut cursor = 0;
    let mut end = 0;
    let mut chunks = chunks.iter().cycle();
    let mut sizes = sizes.iter().cycle();
    while end < memory.end() {
        end = memory.end().min(end + chunks.next().unwrap());
        loop {
            let view = View { complete: end == memory.end(), ..view(format, *sizes.next().unwrap()) };
            let page = memory.log().page(cursor..end, &view).unwrap();
            assert!(page.output.len() <= view.max_bytes && page.cursor >= cursor + u64::from(page.more));
            output.extend(decode(&page.output, format));
            cursor = page.cursor;
            if !page.more {
                break;
            }
        }
    }
    assert_eq!(cursor, memory.end());
    output
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7711), failure_persistence: None, ..Config::default() })]

    #[test]
    fn pages_add_up_where_nothing_is_redrawn(
        bytes in joined(plain_piece(), 80), chunks in vec(1..60u64, 1..5), sizes in vec(4..40usize, 1..5),
    ) {
        let memory = MemoryLog::new(bytes);
        prop_assert_eq!(String::from_utf8(paged(&memory, Format::Text, &chunks, &sizes)).unwrap(), memory.text());
    }

    #[test]
    fn raw_pages_always_add_up(bytes in any_output(), chunks in vec(1..200u64, 1..5), sizes in vec(4..40usize, 1..5)) {
        let memory = MemoryLog::new(bytes);
        for format in [Format::Ansi, Format::Base64] {
            prop_assert_eq!(paged(&memory, format, &chunks, &sizes), decode(&memory.read_from(0, format), format));
        }
        let text = String::from_utf8(paged(&memory, Format::Text, &chunks, &sizes)).unwrap();
        prop_assert!(text.chars().all(|character| !character.is_control() || "\n\t".contains(character)));
    }

    #[test]
    fn base64_is_the_programs_bytes(parts in vec(vec(any::<u8>(), 0..200), 0..5)) {
        let memory = MemoryLog::new(parts.join(&[mark("E;1;0;/"), command_note(NONCE, "ls", true)].concat()[..]));
        prop_assert_eq!(paged(&memory, Format::Base64, &[33], &[4, 21]), parts.concat());
    }

    #[test]
    fn head_omitted_and_tail_add_up(bytes in joined(plain_piece(), 200), max_bytes in 0..400usize) {
        let memory = MemoryLog::new(bytes);
        let notice = Regex::new(r"\[\.\.\.[^\]]*\]\r?\n").unwrap();
        for format in FORMATS {
            let read = |range| decode(&memory.log().page(range, &view(format, 1 << 20)).unwrap().output, format);
            let excerpt = memory.log().elide(0..memory.end(), &view(format, max_bytes)).unwrap();
            let gap = excerpt.omitted.clone().unwrap_or(0..0);
            let head = read(0..gap.start);
            let tail = read(gap.end..memory.end());
            prop_assert!(excerpt.output.len() <= max_bytes && excerpt.cursor == memory.end());
            prop_assert_eq!([&head[..], &read(gap), &tail].concat(), read(0..memory.end()));
            let output = decode(&excerpt.output, format);
            let between = output.strip_prefix(&head[..]).and_then(|rest| rest.strip_suffix(&tail[..])).unwrap();
            prop_assert!(notice.replace(str::from_utf8(between).unwrap(), "").trim().is_empty());
        }
    }

    #[test]
    fn noise_breaks_no_bound(bytes in any_output(), cols in 0..12u16, rows in 0..6u16, max_bytes in 0..300usize) {
        let memory = MemoryLog::new(bytes);
        let log = memory.log();
        let range = memory.end() / 7..memory.end();
        for format in FORMATS {
            let view = View { cols, ..view(format, max_bytes) };
            let excerpt = log.elide(range.clone(), &view).unwrap();
            prop_assert!(excerpt.output.len() <= max_bytes);
            prop_assert!(excerpt.omitted.is_none_or(|gap| range.start <= gap.start && gap.end <= range.end));
            prop_assert!(log.last_lines(range.clone(), 2, &view).unwrap() >= range.start);
        }
        let found = log.search(range, &Regex::new("7711;0123").unwrap(), 1, 9, cols).unwrap();
        prop_assert_eq!(found.matches, []);
        let screen = memory.screen((cols, rows));
        prop_assert!(screen.cursor_row < rows.max(3) && screen.cursor_col < cols.max(7));
    }

    #[test]
    fn the_screen_is_that_of_a_model_that_saw_everything(bytes in joined(one_of(NATIVE), 120), chunk in 1..90usize) {
        let memory = MemoryLog::new(&bytes);
        let whole = emulate(&bytes);
        let screen = memory.follower((7, 3), chunk).screen(&memory.log()).unwrap();
        let rows: Vec<String> = whole.screen().rows(0, 7).map(|row| row.trim_end().to_owned()).collect();
        let (row, col) = whole.screen().cursor_position();
        prop_assert_eq!(screen.text, rows.join("\n").trim_end().to_owned());
        prop_assert_eq!((screen.cursor_row, screen.cursor_col), (row, col.min(6)));
    }

    #[test]
    fn no_frame_loses_a_cell_that_still_shows(
        start in one_of("|\x1b[?1049h"), frames in vec(frame(), 1..30), chunk in 1..90usize,
    ) {
        for frame in &frames {
            let memory = MemoryLog::new([&start[..], b"\x1b[HOLD\xe6\x97\xa5OLD-ROW2OLD-ROW", frame].concat());
            let screen = memory.follower((7, 3), chunk).screen(&memory.log()).unwrap();
            let whole = emulate(&memory.bytes);
            let input = String::from_utf8_lossy(&memory.bytes);
            let (row, col) = whole.screen().cursor_position();
            prop_assert_eq!((screen.cursor_row, screen.cursor_col), (row, col.min(6)), "{:?}", input);
            prop_assert_eq!(cells(&emulate(screen.ansi.as_bytes())), cells(&whole), "{:?}", input);
        }
    }

    #[test]
    fn gathered_updates_draw_what_single_ones_do(
        bytes in joined(prop_oneof![30 => one_of(UPDATES), 1 => one_of(OTHER_DRAWING)], 200),
    ) {
        // A saved cursor would be lost at a clear, and a first one keeps frames from counting.
        let memory = MemoryLog::new([b"\x1b7", &bytes[..], b"z"].concat());
        let screen = memory.screen((7, 3));
        let whole = emulate(&memory.bytes);
        let (row, col) = whole.screen().cursor_position();
        let input = String::from_utf8_lossy(&memory.bytes);
        prop_assert_eq!((screen.cursor_row, screen.cursor_col), (row, col.min(6)), "{:?}", input);
        prop_assert_eq!(cells(&emulate(screen.ansi.as_bytes())), cells(&whole), "{:?}", input);
    }

    #[test]
    fn passing_over_drawing_changes_nothing(
        bytes in joined(prop_oneof![12 => one_of(UPDATES), 1 => one_of(SETTINGS), 1 => one_of(QUERIES), 1 => plain_piece()], 80),
    ) {
        // Nothing is passed over in what arrives a byte at a time. The clear shows which attributes were tracked.
        let memory = MemoryLog::new([&bytes[..], b"\x1b[H\x1b[2Jz"].concat());
        let before_clear = MemoryLog::new(&bytes);
        let [singly, at_once] = [1, memory.bytes.len()].map(|chunk| {
            let screen = memory.follower((7, 3), chunk).screen(&memory.log()).unwrap();
            (screen, before_clear.answers((7, 3), chunk), before_clear.follower((7, 3), chunk).modes())
        });
        prop_assert_eq!(singly, at_once, "{:?}", String::from_utf8_lossy(&bytes));
    }

    #[test]
    fn passing_over_replaced_redraws_changes_neither_text_nor_screen(
        start in joined(one_of(REDRAWS), 3), rounds in joined(round_of_redraws(), 6), count in 1..4usize,
    ) {
        let passed_over = MemoryLog::new([start, rounds].concat());
        // Nothing is passed over after this other spelling of a jump.
        let jump = regex::bytes::Regex::new(r"(\x1b\[[0-9;]*)H").unwrap();
        let followed = MemoryLog::new(jump.replace_all(&passed_over.bytes, &b"${1}f"[..]));
        let view = View { cols: 7, ..view(Format::Text, 1 << 20) };
        let [passed_over, followed] = [passed_over, followed].map(|memory| {
            let text = memory.log().elide(0..memory.end(), &view).unwrap();
            let last_lines = memory.log().last_lines(0..memory.end(), count, &view).unwrap();
            let screen = memory.screen((7, 3));
            (text, last_lines, cells(&emulate(screen.ansi.as_bytes())), screen.cursor_row, screen.cursor_col)
        });
        prop_assert_eq!(passed_over, followed);
    }

    #[test]
    fn a_follower_that_resumes_at_a_bookmark_shows_the_same(
        settings in joined(one_of(SETTINGS), 8), before in joined(one_of(NATIVE), 60), after in joined(one_of(NATIVE), 20),
    ) {
        let memory = MemoryLog::new([&settings[..], b"\r\n", numbers(9).as_bytes(), &before, &after].concat());
        let log = memory.log();
        let mut first = Follower::new(7, 3, 0);
        for end in (0..memory.end() - after.len() as u64).step_by(5) {
            first.advance(&log, end, &mut |_, _| {}).unwrap();
        }
        let bookmark = first.bookmark_after(0);
        prop_assume!(bookmark.is_some());
        let mut second = Follower::resume(&bookmark.unwrap());
        let [first, second] = [&mut first, &mut second].map(|follower| {
            follower.advance(&log, memory.end(), &mut |_, _| {}).unwrap();
            (follower.screen(&log).unwrap(), Modes { unfinished_line: false, ..follower.modes() })
        });
        prop_assert_eq!(first, second);
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7711), failure_persistence: None, ..Config::default() })]

    #[test]
    fn passing_over_plain_lines_changes_no_search(
        bytes in long_output(), pattern in one_of(PATTERNS), context in 0..3usize, cols in select(vec![7, 80]),
    ) {
        let memory = MemoryLog::new(bytes);
        let pattern = str::from_utf8(&pattern).unwrap();
        let search = |pattern: String| {
            memory.log().search(0..memory.end(), &Regex::new(&pattern).unwrap(), context, 40, cols).unwrap()
        };
        // A pattern with `\A` is given every line by itself, even if that part of it can never match.
        prop_assert_eq!(search(format!("(?m){pattern}")), search(format!(r"(?m){pattern}|\Anever")));
    }
}
