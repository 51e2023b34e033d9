//! The key behind tags and fingerprints. Without it, neither can be used to test a guess at a secret.

use ring::hmac;
use shelld_protocol::placeholder_tag;

use super::visible::join_lines;

/// A keyed hash of a text.
pub(super) type Digest = u64;

#[derive(Clone)]
pub struct MaskKey {
    hmac: hmac::Key,
    multiplier: u64,
}

impl MaskKey {
    pub fn new(bytes: &[u8]) -> Self {
        let mut key = Self { hmac: hmac::Key::new(hmac::HMAC_SHA256, bytes), multiplier: 0 };
        // An even multiplier would lose the top bit of what it multiplies.
        key.multiplier = key.digest(b"") | 1;
        key
    }

    pub(super) fn digest(&self, text: &[u8]) -> Digest {
        let signature = hmac::sign(&self.hmac, text);
        let first_bytes = signature.as_ref().first_chunk().copied().unwrap_or_default();
        Digest::from_be_bytes(first_bytes)
    }

    /// A keyed hash in hex, which is long enough to stand for a text.
    pub fn fingerprint(&self, text: &str) -> String {
        let signature = hmac::sign(&self.hmac, text.as_bytes());
        // The first half is left out, since a placeholder's tag comes from it.
        let last_bytes = signature.as_ref().last_chunk().copied().unwrap_or_default();
        format!("{:032x}", u128::from_be_bytes(last_bytes))
    }

    /// A weak hash that is cheap enough to compute at every byte of a log.
    #[inline]
    pub(super) fn quick_hash(&self, bytes: [u8; 8]) -> u32 {
        (u64::from_le_bytes(bytes).wrapping_mul(self.multiplier) >> u32::BITS) as u32
    }

    /// Line ends do not count, since a terminal, a file and a screen each have their own.
    pub(super) fn placeholder(&self, name: &str, secret: &[u8]) -> String {
        shelld_protocol::placeholder(name, &placeholder_tag(self.digest(&join_lines(secret).bytes)))
    }
}
