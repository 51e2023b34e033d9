//! Text attributes, such as colour and bold, as the SGR sequences that set them since the last reset.
//!
//! The sequences are kept as they were written, because parsing each one would slow a flood.

use crate::lexer::ESC;

const CAPACITY: usize = 96;

#[derive(Debug, Clone)]
pub(crate) struct Attributes {
    bytes: [u8; CAPACITY],
    length: usize,
    /// Some sequences did not fit.
    pub is_partial: bool,
}

impl Attributes {
    pub const PLAIN: Self = Self { bytes: [0; CAPACITY], length: 0, is_partial: false };

    pub fn sequences(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// Records an SGR sequence.
    #[inline]
    pub fn add(&mut self, sequence: &[u8]) {
        if starts_with_reset(sequence) {
            self.length = 0;
            self.is_partial = sequence.len() > CAPACITY;
        } else if !self.has_room_for(sequence) {
            self.make_room_for(sequence);
        }
        if let Some(space) = self.bytes.get_mut(self.length..self.length + sequence.len()) {
            space.copy_from_slice(sequence);
            self.length += sequence.len();
        }
    }

    /// Whether a further sequence, with parameters of this length, can be added without the loss of any.
    pub fn is_sure_to_hold(&self, params_length: usize) -> bool {
        let length = params_length + "\x1b[m".len();
        let fits = |attributes: &Self| attributes.length + length <= CAPACITY;
        fits(self) || {
            let mut compacted = self.clone();
            compacted.drop_replaced_colours();
            fits(&compacted)
        }
    }

    fn has_room_for(&self, sequence: &[u8]) -> bool {
        self.length + sequence.len() <= CAPACITY
    }

    /// Drops the colours that later ones have replaced and, if that is not enough, everything.
    fn make_room_for(&mut self, sequence: &[u8]) {
        self.drop_replaced_colours();
        if !self.has_room_for(sequence) {
            self.length = 0;
            self.is_partial = true;
        }
    }

    /// Goes from the newest sequence to the oldest, and fills the buffer from its end with those that still count.
    fn drop_replaced_colours(&mut self) {
        let original = self.clone();
        let mut start = CAPACITY;
        let mut has_newer_colour = [false; 2];
        for body in original.sequences().rsplit(|&byte| byte == ESC).filter(|body| !body.is_empty()) {
            if let Some(layer) = colour_layer(body) {
                if has_newer_colour[layer as usize] {
                    continue;
                }
                has_newer_colour[layer as usize] = true;
            }
            start -= body.len() + 1;
            self.bytes[start] = ESC;
            self.bytes[start + 1..][..body.len()].copy_from_slice(body);
        }
        self.bytes.copy_within(start.., 0);
        self.length = CAPACITY - start;
    }
}

pub(crate) fn starts_with_reset(sequence: &[u8]) -> bool {
    matches!(sequence[2..], [b'm', ..] | [b'0', b'm' | b';', ..] | [b'0', b'0', b'm' | b';', ..])
}

#[derive(Clone, Copy)]
enum Layer {
    Foreground,
    Background,
}

/// The layer whose colour a sequence sets, if it does nothing else. `body` is what follows the sequence's ESC.
fn colour_layer(body: &[u8]) -> Option<Layer> {
    match body[1..] {
        [b'9', b'0'..=b'7', b'm'] | [b'3', b'0'..=b'7' | b'9', b'm'] => Some(Layer::Foreground),
        [b'1', b'0', b'0'..=b'7', b'm'] | [b'4', b'0'..=b'7' | b'9', b'm'] => Some(Layer::Background),
        [b'3', b'8', b';', form, b';', ..] if is_one_extended_colour(body, form) => Some(Layer::Foreground),
        [b'4', b'8', b';', form, b';', ..] if is_one_extended_colour(body, form) => Some(Layer::Background),
        _ => None,
    }
}

/// Whether `body` has just the parameters of `38;5;INDEX` or `38;2;RED;GREEN;BLUE`. `form` is that `5` or `2`.
fn is_one_extended_colour(body: &[u8], form: u8) -> bool {
    let parameter_count = body.split(|&byte| byte == b';').count();
    matches!((form, parameter_count), (b'5', 3) | (b'2', 5))
}
