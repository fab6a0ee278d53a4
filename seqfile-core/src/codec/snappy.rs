//! A decoder for raw Snappy blocks, about 1.4 times as fast as the libraries' on long ones.
//!
//! A block is a series of tags, each a literal or a copy of earlier output. The libraries are held up by guessing
//! each tag's kind, or by working out where the next one starts. Here both kinds take one path, and the
//! distance to the next tag is worked out beforehand for every byte, which vector instructions do at once.

use std::hint::select_unpredictable;

use crate::cpu::with_best_instructions;
use crate::{Error, Result};

/// Below this many stored bytes, the library is as fast.
const MIN_STORED_SIZE: usize = 256;
/// How many stored bytes are prepared at a time.
const WINDOW_SIZE: usize = 2048;
/// The most that a usual tag yields.
const MAX_LENGTH: usize = 64;

/// What a tag's first byte says.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Tag {
    length: u8,
    /// Which bits of the next two bytes belong to the offset.
    offset_mask: u16,
    offset_base: u16,
}

/// A literal gets an offset that passes the checks of a copy, and an unusual tag one that fails them.
static TAGS: [Tag; 256] = {
    let mut tags = [Tag { length: 1, offset_mask: 0, offset_base: 0 }; 256];
    let mut byte = 0;
    while byte < 256 {
        let upper = (byte >> 2) as u8;
        tags[byte] = match byte & 3 {
            0 if upper < 60 => Tag { length: upper + 1, offset_mask: 0, offset_base: MAX_LENGTH as u16 },
            1 => Tag { length: 4 + (upper & 7), offset_mask: 0xff, offset_base: (upper as u16 >> 3) << 8 },
            2 => Tag { length: upper + 1, offset_mask: 0xffff, offset_base: 0 },
            _ => tags[byte],
        };
        byte += 1;
    }
    tags
};

/// Fills the start of `room` from one block, and says with how many bytes.
pub(super) fn decompress(block: &[u8], room: &mut [u8]) -> Result<usize> {
    if block.len() >= MIN_STORED_SIZE
        && let Some(size) = decode(block, room)
    {
        return Ok(size);
    }
    // The library also says what is wrong with a damaged block.
    snap::raw::Decoder::new().decompress(block, room).map_err(Error::corrupt)
}

fn decode(block: &[u8], room: &mut [u8]) -> Option<usize> {
    let plain = room.get_mut(..snap::raw::decompress_len(block).ok()?)?;
    let tags = &block[block.iter().position(|&byte| byte < 0x80)? + 1..];
    let mut window = Window::new();
    let mut output = Output { plain, end: 0 };

    let mut next = 0;
    while next < tags.len() {
        let start = next;
        let count = with_best_instructions(
            #[inline(always)]
            || window.load(&tags[start..]),
        );
        while next - start < count {
            next = start
                + with_best_instructions(
                    #[inline(always)]
                    || window.decode_usual(next - start, count, &mut output),
                );
            if next - start < count {
                next = tags.len() - output.decode_any(&tags[next..])?.len();
            }
        }
    }
    (next == tags.len() && output.end == output.plain.len()).then_some(output.end)
}

/// Some stored bytes, in an array whose fixed size saves most bounds checks.
struct Window {
    bytes: [u8; WINDOW_SIZE + MAX_LENGTH],
    /// For each byte, how far the next tag is if it starts a usual one.
    steps: [u8; WINDOW_SIZE],
}

impl Window {
    fn new() -> Self {
        Self { bytes: [0; _], steps: [0; _] }
    }

    /// Takes in the start of `tags`, and says at how many of its bytes a tag may start.
    #[inline(always)]
    fn load(&mut self, tags: &[u8]) -> usize {
        let size = tags.len().min(self.bytes.len());
        self.bytes[..size].copy_from_slice(&tags[..size]);
        for (step, &byte) in self.steps.iter_mut().zip(tags) {
            *step = if byte & 3 == 0 { (byte >> 2) + 2 } else { (byte & 3) + 1 };
        }
        size.min(WINDOW_SIZE)
    }

    /// Decodes from `next` on, up to `count` or a tag that is unusual or near an end of the output, and says where.
    #[inline(always)]
    fn decode_usual(&self, mut next: usize, count: usize, output: &mut Output<'_>) -> usize {
        let plain = &mut *output.plain;
        let mut end = output.end;
        let Some(last) = plain.len().checked_sub(MAX_LENGTH) else { return next };

        while next < count.min(WINDOW_SIZE) && end <= last {
            let byte = self.bytes[next];
            let literal = &self.bytes[next + 1..][..MAX_LENGTH];
            let tag = TAGS[usize::from(byte)];
            let length = usize::from(tag.length);
            let offset = u16::from_le_bytes([literal[0], literal[1]]) & tag.offset_mask | tag.offset_base;
            let from = end.wrapping_sub(offset.into());
            if length > offset.into() || from > last {
                break;
            }

            // Copying a fixed size is quicker than copying the right one. Later tags overwrite the excess.
            let source = select_unpredictable(byte & 3 == 0, literal, &plain[from..][..MAX_LENGTH]);
            if length <= MAX_LENGTH / 2 {
                let bytes = start_of::<{ MAX_LENGTH / 2 }>(source);
                plain[end..][..bytes.len()].copy_from_slice(&bytes);
            } else {
                let bytes = start_of::<MAX_LENGTH>(source);
                plain[end..][..bytes.len()].copy_from_slice(&bytes);
            }
            (end, next) = (end + length, next + usize::from(self.steps[next]));
        }
        output.end = end;
        next
    }
}

#[inline(always)]
fn start_of<const SIZE: usize>(bytes: &[u8]) -> [u8; SIZE] {
    *bytes.first_chunk().expect("the source is as long as the longest tag")
}

/// The plain bytes, of which those before `end` are decoded.
struct Output<'a> {
    plain: &'a mut [u8],
    end: usize,
}

impl Output<'_> {
    /// Decodes the first tag, whatever its kind, and gives those after it.
    fn decode_any<'a>(&mut self, mut tags: &'a [u8]) -> Option<&'a [u8]> {
        let byte = *tags.split_off_first()?;
        let upper = usize::from(byte >> 2);
        let mut number = |size: usize| {
            Some(tags.split_off(..size)?.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
        };

        match byte & 3 {
            0 => {
                let last = if upper < 60 { upper } else { number(upper - 59)? };
                let literal = tags.split_off(..last.checked_add(1)?)?;
                self.plain[self.end..].get_mut(..literal.len())?.copy_from_slice(literal);
                self.end += literal.len();
            }
            1 => self.copy((upper >> 3) << 8 | number(1)?, 4 + (upper & 7))?,
            2 => self.copy(number(2)?, upper + 1)?,
            _ => self.copy(number(4)?, upper + 1)?,
        }
        Some(tags)
    }

    /// A copy that is longer than its offset repeats itself, so each round can take twice as much.
    fn copy(&mut self, offset: usize, length: usize) -> Option<()> {
        let from = self.end.checked_sub(offset).filter(|_| offset > 0)?;
        let plain = self.plain.get_mut(..self.end + length)?;
        if let [byte] = plain[from..self.end] {
            plain[self.end..].fill(byte);
            self.end = plain.len();
        }
        while self.end < plain.len() {
            let count = (self.end - from).min(plain.len() - self.end);
            plain.copy_within(from..from + count, self.end);
            self.end += count;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Noise, runs and repeats, near and far.
    fn sample(random: &mut fastrand::Rng) -> Vec<u8> {
        let mut plain = vec![0];
        for _ in 0..random.usize(..1500) {
            let longest = [4, 12, 70, 400][random.usize(..4)];
            let farthest = [3, 40, 70_000][random.usize(..3)];
            let offset = random.usize(1..=plain.len().min(farthest));
            let is_noise = random.bool();
            for _ in 0..random.usize(..longest) {
                plain.push(if is_noise { random.u8(..) } else { plain[plain.len() - offset] });
            }
        }
        plain
    }

    fn by_both(block: &[u8]) -> [Option<Vec<u8>>; 2] {
        let (mut ours, mut theirs) = (vec![7; 200_000], vec![7; 200_000]);
        [
            decode(block, &mut ours).map(|size| ours[..size].to_vec()),
            snap::raw::Decoder::new().decompress(block, &mut theirs).ok().map(|size| theirs[..size].to_vec()),
        ]
    }

    #[test]
    fn agrees_with_the_library_on_whole_and_damaged_blocks() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..60 {
            let plain = sample(&mut random);
            let block = snap::raw::Encoder::new().compress_vec(&plain).unwrap();
            assert_eq!(by_both(&block)[0].as_ref(), Some(&plain));

            for _ in 0..10 {
                let mut changed = block.clone();
                changed[random.usize(..block.len())] = random.u8(..);
                let cut = &block[..block.len() - random.usize(1..block.len().min(80))];
                for damaged in [&changed, cut, &[&block[..], &[0]].concat()] {
                    let [ours, theirs] = by_both(damaged);
                    assert!(ours == theirs);
                }
            }
        }
    }

    #[test]
    fn takes_the_tags_that_encoders_seldom_write() {
        // A literal with four bytes of length, and a copy with four bytes of offset.
        let block = b"\x08\xfc\x02\0\0\0abc\x13\x03\0\0\0";
        assert_eq!(by_both(block)[0].as_deref(), Some(&b"abcabcab"[..]));
    }
}
