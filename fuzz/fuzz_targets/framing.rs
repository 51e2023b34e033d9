//! The daemon's JSON-RPC lines and the keeper's frames. Requests are only read, never carried out.

#![no_main]

use serde::de::DeserializeOwned;
use serde_json::Value;
use shelld_keeper::channel::{Notice, Request, decode, encode};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_line(bytes);
    // A fuzzer seldom gets a whole envelope right, so the bytes also stand as the params of one.
    if let [choice, params @ ..] = bytes {
        let method = shelld_protocol::METHODS[usize::from(*choice) % shelld_protocol::METHODS.len()];
        check_line(
            &[format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{"#).as_bytes(), params, b"}}"]
                .concat(),
        );
    }

    let mut framed = [(bytes.len() as u32).to_le_bytes(), [0; 4]].concat();
    framed.extend(bytes);
    let mut wire = Vec::new();
    encode(&Request::Note, bytes, &mut wire).unwrap();
    assert_eq!(frames::<Request>(&wire, 5), [Ok((true, bytes.to_vec()))]);
    for wire in [bytes, &framed] {
        assert_eq!(frames::<Request>(wire, 3), frames::<Request>(wire, usize::MAX));
        assert_eq!(frames::<Notice>(wire, 3), frames::<Notice>(wire, usize::MAX));
    }
});

/// Every refusal is one line that a client can read and match to its call.
fn check_line(line: &[u8]) {
    for refusal in shelld_daemon::refusals(line) {
        let reply: Value = serde_json::from_str(&refusal).unwrap();
        assert!(!refusal.contains('\n') && reply["error"]["code"].is_i64());
        assert!(matches!(reply["id"], Value::Null | Value::Number(_) | Value::String(_)));
    }
}

/// Whether each frame was understood, and its payload, when the wire comes `chunk` bytes at a time.
fn frames<Message: DeserializeOwned>(wire: &[u8], chunk: usize) -> Vec<Result<(bool, Vec<u8>), ()>> {
    let (mut buffer, mut found) = (Vec::new(), Vec::new());
    for piece in wire.chunks(chunk) {
        buffer.extend(piece);
        while let Some(frame) = decode::<Message>(&mut buffer).transpose() {
            found.push(frame.map(|frame| (frame.message.is_some(), frame.payload)).map_err(drop));
            if found.last() == Some(&Err(())) {
                return found;
            }
        }
    }
    found
}
