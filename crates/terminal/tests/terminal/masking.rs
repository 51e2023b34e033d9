//! Placeholders in place of secrets. Every secret here is made up.

use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use regex::Regex;
use shelld_protocol::Format;
use shelld_terminal::{KnownValue, Log, MaskKey, Masking, PatternWatch, Secrets, View, command_note};

use crate::support::*;

const VALUE: &str = "Q7LM2XW9RT4BV8NC1ZK6";
const ODD_VALUE: &str = "p@ss/\"wörd\" 42&more";
const KEY_LINE: &str = "TUFERSBVUCBLRVkgRk9SIFRFU1RTIE9OTFkgTUFERSBVUCBLRVkgRk9SIFRFU1RT";

static SECRETS: LazyLock<Secrets> = LazyLock::new(|| {
    let key = MaskKey::new(b"a key for tests");
    let values = [("TOKEN", VALUE), ("PASSWORD", ODD_VALUE)].map(|(name, value)| KnownValue::new(&key, name, value));
    Secrets::new(key, values.map(Arc::new).into())
});

/// Tokens are put together here, so that no scanner takes this file for a leak.
fn vendor_token() -> String {
    format!("ghp_{}", "J3H5G".repeat(8))
}

fn private_key(line_start: &str, line_end: &str) -> String {
    let edge = |word| format!("-----{word} RSA PRIVATE KEY-----");
    [&edge("BEGIN"), KEY_LINE, KEY_LINE, "U0hPUlQ=", &edge("END")].join(&format!("{line_end}{line_start}"))
}

/// The log as it was when it ended at `end`.
fn masked_until(memory: &MemoryLog, end: u64) -> Log<'_> {
    Log { masking: Some(Masking { secrets: &SECRETS, end, is_complete: false }), ..memory.log() }
}

fn masked(memory: &MemoryLog) -> Log<'_> {
    masked_until(memory, memory.end())
}

/// Writes each placeholder as `<NAME>`.
fn without_tags(text: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[masked:(\w+):[0-9a-f]{8}\]").unwrap());
    PLACEHOLDER.replace_all(text, "<$1>").into_owned()
}

fn read(output: impl AsRef<[u8]>, view: &View) -> String {
    let memory = MemoryLog::new(output);
    let page = masked(&memory).page(0..memory.end(), view).unwrap();
    without_tags(&String::from_utf8_lossy(&decode(&page.output, view.format)))
}

#[track_caller]
fn check(output: &str, expected: &str) {
    assert_eq!(read(output, &view(Format::Text, 1 << 20)), expected, "{output:?}");
}

#[test]
fn a_known_value_is_masked_however_it_is_drawn() {
    let (head, tail) = VALUE.split_at(9);
    for between in ["", "\x1b[1;31m\x1b[K", "\r\n", " \r\n    ", "\x1b]0;title\x07", "x\x08", "xyz\x1b[3D"] {
        check(&format!("a {head}{between}{tail} b"), "a <TOKEN> b");
    }
    check(&format!("{VALUE}{VALUE}"), "<TOKEN><TOKEN>");
    assert_eq!(read(command_note(NONCE, &format!("echo {VALUE}"), false), &view(Format::Text, 99)), "$ echo <TOKEN>\n");
}

#[test]
fn a_known_value_is_masked_in_its_encoded_forms() {
    for form in
        ["p%40ss%2F%22w%C3%B6rd%22%2042%26more", "p%40ss/%22w%C3%B6rd%22+42%26more", r#"p@ss/\"w\u00f6rd\" 42&more"#]
    {
        check(form, "<PASSWORD>");
    }
    check(&STANDARD.encode(VALUE), "<TOKEN>");
    for (user, expected) in [("ab", "YWI6<TOKEN>YK"), ("abc", "YWJjOl<TOKEN>Cg=="), ("abcd", "YWJjZDp<TOKEN>go=")] {
        check(&STANDARD.encode(format!("{user}:{VALUE}\n")), expected);
    }
}

#[test]
fn one_value_has_one_tag() {
    let token = vendor_token();
    let text = SECRETS.mask(&format!("{VALUE} {} {token} {token} {token}0", STANDARD.encode(VALUE))).into_owned();
    let words: Vec<&str> = text.split(' ').collect();
    assert!(words[0] == words[1] && words[2] == words[3] && words[3] != words[4], "{text}");
    assert!(words.iter().all(|word| shelld_protocol::holds_authentic_placeholder(word)));
    assert_eq!(SECRETS.mask(&private_key("", "\n")), SECRETS.mask(&private_key("", "\r\n")));
}

#[test]
fn known_shapes_are_masked() {
    check(&format!("token={}.", vendor_token()), "token=<GITHUB_TOKEN>.");
    check(&format!("AKIA{} sk-ant-{}", "A1".repeat(8), "a-b_".repeat(9)), "<AWS_KEY_ID> <ANTHROPIC_KEY>");
    check(
        "redis://:p@ss@cache:6379/0 amqp://app:pw@mq",
        "redis://:<URL_PASSWORD>@cache:6379/0 amqp://app:<URL_PASSWORD>@mq",
    );
    for (line_start, line_end) in [("", "\r\n"), ("    12\t", "\n"), ("-", "\n"), ("", "\\n")] {
        check(&format!("a {} b", private_key(line_start, line_end)), "a <PRIVATE_KEY> b");
    }
    let key = private_key("", "\n");
    let lines: Vec<&str> = key.lines().collect();
    for part in [&lines[..2], &lines[2..]] {
        check(&format!("a part:\n{}\nand so on\n", part.join("\n")), "a part:\n<PRIVATE_KEY>\nand so on\n");
    }
}

#[test]
fn ordinary_output_is_left_alone() {
    for text in [
        "9fceb02d0ae598e95dc970b74767f19372d61af8 123e4567-e89b-12d3-a456-426614174000",
        "task-abcdefghijklmnopqrstuvwxyz sk-folding-cube-spinner-large npm_config_user_agent_with_a_long_name",
        r#"http://localhost:3000/@scope {"url":"http://a:1","mail":"b@c"} ssh://git@host:22/x http://[::1]:80,a@b"#,
        "postgres://app:${DB_PASSWORD}@db mysql://app:***@db postgres://user:password@db",
        "if line == \"-----BEGIN PRIVATE KEY-----\" {\n} else if line == \"-----END PRIVATE KEY-----\" {",
        &format!("-----BEGIN PUBLIC KEY-----\n{KEY_LINE}\n-----END PUBLIC KEY-----"),
    ] {
        check(text, text);
    }
}

#[test]
fn the_raw_formats_are_masked_too() {
    let output = format!("\x1b[1m{VALUE}\x1b[m\x1b]0;{VALUE}\x07\x1b]0;title\x07\0{VALUE}\0");
    for format in [Format::Ansi, Format::Base64] {
        assert_eq!(read(&output, &view(format, 999)), "\x1b[1m<TOKEN>\x1b[m\x1b]0;title\x07\0<TOKEN>\0");
    }
}

#[test]
fn what_may_become_a_secret_is_held_back_while_the_command_runs() {
    let running = View { complete: false, ..view(Format::Text, 999) };
    for (output, shown) in [
        (&VALUE[..9], ""),
        (&vendor_token()[..12], ""),
        ("postgres://app:hunt", "postgres://app:"),
        (&private_key("", "\n")[..50], ""),
        ("listening on http://localhost:3000", "listening on http://localhost:3000"),
    ] {
        assert_eq!(read(format!("a {output}"), &running), format!("a {shown}"));
        assert_eq!(read([output.as_bytes(), &mark("E;1;0;/")].concat(), &running), output);
    }
}

#[test]
fn searches_and_patterns_see_the_masked_text() {
    let memory = MemoryLog::new(format!("one\r\n{VALUE}\r\n{}x\x08{}\r\n", &VALUE[..9], &VALUE[9..]));
    for (pattern, count) in [(&VALUE[..5], 0), ("masked:TOKEN", 2)] {
        let pattern = Regex::new(pattern).unwrap();
        assert_eq!(masked(&memory).search(0..memory.end(), &pattern, 1, 9, 80).unwrap().matches.len(), count);
        let has_matched = PatternWatch::new(pattern, 0, 80).advance(&masked(&memory), memory.end()).unwrap();
        assert_eq!(has_matched, count > 0);
    }
}

#[test]
fn a_search_sees_the_masked_text_among_many_plain_lines() {
    let filler = numbers(20_000);
    let memory = MemoryLog::new(format!("{filler}{VALUE}\r\n{filler}{}\r\n{filler}", private_key("", "\r\n")));
    for (pattern, count) in [(&VALUE[..5], 0), (&KEY_LINE[..9], 0), ("masked:", 2), ("(?m)^12345$", 3)] {
        let found = masked(&memory).search(0..memory.end(), &Regex::new(pattern).unwrap(), 1, 9, 80).unwrap();
        assert_eq!(found.matches.len(), count, "{pattern}");
    }
}

#[test]
fn secrets_are_masked_throughout_a_long_log() {
    let memory = MemoryLog::new(repeated(9000, |n| format!("{n}é{VALUE}")));
    let page = masked(&memory).page(0..memory.end(), &view(Format::Text, 1 << 20)).unwrap();
    assert!(without_tags(&page.output) == repeated(9000, |n| format!("{n}é<TOKEN>")));
}

#[test]
fn a_screen_is_masked_where_it_wraps_or_cuts_a_secret() {
    for (output, expected) in [
        (format!("is {VALUE}!"), "is <TOKEN>\n!"),
        (format!("{}\r\nend", vendor_token()), "<GITHUB_TOKEN>\n\n\nend"),
        (format!("{}\r\nend", private_key("", "\r\n")), "<PRIVATE_KEY>\n\n\nend"),
        (format!("is {}", &VALUE[..9]), "is "),
    ] {
        let memory = MemoryLog::new(&output);
        let screen = memory.screen((16, 4));
        assert_eq!(without_tags(&masked(&memory).mask_screen(screen.text).unwrap()), expected);
        let ansi = masked(&memory).mask_screen(screen.ansi).unwrap();
        assert!(!["LM2X", "J3H5", "U0hP"].iter().any(|part| ansi.contains(part)), "{ansi:?}");
    }
}

/// Lines of lower-case text and secrets, with colours at any place.
fn output_with_secrets() -> impl Strategy<Value = String> {
    let words = [VALUE.into(), vendor_token(), "word ".into(), "é".into(), "\r\n".into(), "-".into()];
    let colours = vec(select(&["", "", "", "", "\x1b[31m", "\x1b[m\x1b[K"][..]), 1..20);
    (vec(select(words.to_vec()), 1..8), colours).prop_map(|(words, colours)| {
        let text = words.join(" ") + "\r\n";
        text.chars().zip(colours.iter().cycle()).map(|(character, colour)| format!("{character}{colour}")).collect()
    })
}

/// Fails if the output has four characters in a row of a secret's random part.
fn assert_reveals_nothing(output: &[u8]) {
    static NOT_TEXT: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9]*[mK]").unwrap());
    let text = NOT_TEXT.replace_all(&String::from_utf8_lossy(output), "").into_owned();
    for secret in [VALUE, &vendor_token()[4..]] {
        assert!(!(0..=secret.len() - 4).any(|start| text.contains(&secret[start..start + 4])), "{text:?}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(7711), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_colour_page_or_pause_reveals_a_secret(
        output in output_with_secrets(),
        format in select(&[Format::Text, Format::Ansi, Format::Base64][..]),
        chunk in 1..90usize,
        max_bytes in 4..90usize,
    ) {
        let memory = MemoryLog::new(&output);
        let view = View { complete: false, ..view(format, max_bytes) };
        let mut pages = Vec::new();
        let mut cursor = 0;
        for end in memory.chunk_ends(chunk) {
            loop {
                let page = masked_until(&memory, end).page(cursor..end, &view).unwrap();
                prop_assert!(page.output.len() <= max_bytes && page.cursor >= cursor + u64::from(page.more));
                pages.extend(decode(&page.output, format));
                cursor = page.cursor;
                if !page.more {
                    break;
                }
            }
        }
        prop_assert_eq!(cursor, memory.end());
        assert_reveals_nothing(&pages);
    }

    #[test]
    fn no_range_reveals_a_secret(
        output in output_with_secrets(),
        format in select(&[Format::Text, Format::Ansi, Format::Base64][..]),
        edges in [any::<u64>(), any::<u64>()],
        max_bytes in 4..200usize,
    ) {
        let memory = MemoryLog::new(&output);
        let [first, second] = edges.map(|edge| edge % (memory.end() + 1));
        let excerpt = masked(&memory).elide(first.min(second)..first.max(second), &view(format, max_bytes)).unwrap();
        prop_assert!(excerpt.output.len() <= max_bytes);
        assert_reveals_nothing(&decode(&excerpt.output, format));
    }
}
