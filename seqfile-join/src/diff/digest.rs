//! The hash of a row, and the sum of many.

use std::fmt;

use sha2::block_api::compress256;

/// SHA-256's state before the first block.
const START: [u32; 8] =
    [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a, 0x510e_527f, 0x9b05_688c, 0x1f83_d9ab, 0x5be0_cd19];
const BLOCK_SIZE: usize = 64;

/// The sum, modulo 2²⁵⁶, of the SHA-256 of each row. Unlike with XOR, a row that stands twice does not cancel out.
///
/// It prints as 64 hex digits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest {
    pub(super) high: u128,
    pub(super) low: u128,
}

impl Digest {
    /// That of each of `rows`, which are left with SHA-256's padding after them.
    ///
    /// Each block of a row waits for the one before it. So the rows take turns, and the processor works on two at once.
    pub(super) fn of_each(rows: &mut [Vec<u8>]) -> Vec<Self> {
        rows.iter_mut().for_each(pad);
        let mut states = vec![START; rows.len()];
        let most_blocks = rows.iter().map(|row| row.len() / BLOCK_SIZE).max().unwrap_or(0);
        for index in 0..most_blocks {
            for (state, row) in states.iter_mut().zip(&*rows) {
                if let Some(block) = row.as_chunks().0.get(index..=index) {
                    compress256(state, block);
                }
            }
        }
        let half = |words: &[u32]| words.iter().fold(0, |half, &word| half << 32 | u128::from(word));
        states.iter().map(|state| Self { high: half(&state[..4]), low: half(&state[4..]) }).collect()
    }

    pub(super) fn add(&mut self, other: Self) {
        let (low, carry) = self.low.overflowing_add(other.low);
        *self = Self { high: self.high.wrapping_add(other.high).wrapping_add(carry.into()), low };
    }
}

/// Appends a set bit, zeros, and the number of bits before them, up to the end of a block.
fn pad(row: &mut Vec<u8>) {
    let length = row.len();
    row.push(0x80);
    row.extend_from_slice(&[0; BLOCK_SIZE]);
    row.truncate((length + 9).next_multiple_of(BLOCK_SIZE) - 8);
    row.extend_from_slice(&(8 * length as u64).to_be_bytes());
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}{:032x}", self.high, self.low)
    }
}

#[cfg(test)]
mod tests {
    use sha2::{Digest as _, Sha256};

    use super::*;

    #[test]
    fn rows_of_any_length_have_the_librarys_hash() {
        let rows =
            Vec::from_iter((0..300).map(|length| Vec::from_iter((0..length).map(|index| (index * 7) as u8))));
        for (row, digest) in rows.iter().zip(Digest::of_each(&mut rows.clone())) {
            assert_eq!(
                [digest.high.to_be_bytes(), digest.low.to_be_bytes()].concat(),
                Sha256::digest(row).to_vec()
            );
        }
    }
}
