//! Finds secrets, so that placeholders can be shown instead.
//!
//! A secret is a `known` value in one of its `forms`, or text with one of the `shapes`. Both are looked for in the
//! `visible` text of the raw bytes, which leaves out colours. `spans` does that around the range that is being read, so
//! no edge of a page can split a secret, and the reader gives one token for each. Cursors stay offsets in the raw log.
//!
//! A value may also come together only as the cursor moves. So clean text, and the `screen`, are searched once more.

mod forms;
mod key;
mod known;
mod private_keys;
mod screen;
mod secrets;
mod shapes;
mod spans;
mod variables;
mod visible;

pub use key::MaskKey;
pub use known::KnownValue;
pub use secrets::Secrets;
pub use shapes::secrets_by_shape;
pub use spans::Masking;
pub(crate) use spans::{Ahead, Spans};
pub use variables::{says_secret, secret_in_variable, suspected_secrets};
