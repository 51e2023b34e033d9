//! The attribute changes since the last reset, kept as they were written, because parsing each would slow a flood.

use crate::lexer::ESC;

const BYTES: usize = 96;

#[derive(Debug, Clone)]
pub(crate) struct Pen {
    bytes: [u8; BYTES],
    length: usize,
    /// Some changes did not fit.
    pub is_partial: bool,
}

impl Pen {
    pub const PLAIN: Self = Self { bytes: [0; BYTES], length: 0, is_partial: false };

    pub fn sequences(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// When there is no room, replaced colours go first, and then all that came before.
    pub fn add(&mut self, sequence: &[u8]) {
        if matches!(sequence[2..], [b'm', ..] | [b'0', b'm' | b';', ..] | [b'0', b'0', b'm' | b';', ..]) {
            (self.length, self.is_partial) = (0, sequence.len() > BYTES);
        } else if self.length + sequence.len() > BYTES {
            self.drop_replaced_colours();
            if self.length + sequence.len() > BYTES {
                (self.length, self.is_partial) = (0, true);
            }
        }
        if let Some(space) = self.bytes.get_mut(self.length..self.length + sequence.len()) {
            space.copy_from_slice(sequence);
            self.length += sequence.len();
        }
    }

    fn drop_replaced_colours(&mut self) {
        let (before, mut start, mut is_set) = (self.clone(), BYTES, [false; 2]);
        for body in before.sequences().rsplit(|&byte| byte == ESC).filter(|body| !body.is_empty()) {
            if !sole_colour(body).is_some_and(|layer| std::mem::replace(&mut is_set[layer], true)) {
                start -= body.len() + 1;
                self.bytes[start] = ESC;
                self.bytes[start + 1..][..body.len()].copy_from_slice(body);
            }
        }
        self.bytes.copy_within(start.., 0);
        self.length = BYTES - start;
    }
}

/// For what follows the ESC of a sequence: 0 if it only sets the text's colour, and 1 if only the background's.
fn sole_colour(body: &[u8]) -> Option<usize> {
    let parameters = || body.split(|&byte| byte == b';').count();
    match body[1..] {
        [b'9', b'0'..=b'7', b'm'] => Some(0),
        [b'1', b'0', b'0'..=b'7', b'm'] => Some(1),
        [layer @ (b'3' | b'4'), b'0'..=b'7' | b'9', b'm'] => Some(usize::from(layer - b'3')),
        [layer @ (b'3' | b'4'), b'8', b';', form, b';', ..]
            if matches!((form, parameters()), (b'5', 3) | (b'2', 5)) =>
        {
            Some(usize::from(layer - b'3'))
        }
        _ => None,
    }
}
