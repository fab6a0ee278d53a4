//! Numbers from text. Up to eight bytes are worked on at once, as the lanes of a word, so their count costs no branch.

use seqfile_core::stream::Excerpt;

/// Any number of this many digits fits 63 bits.
const MAX_DIGITS: usize = 18;
pub const POWERS_OF_TEN: [i64; MAX_DIGITS + 1] = {
    let (mut powers, mut exponent) = ([1; MAX_DIGITS + 1], 1);
    while exponent <= MAX_DIGITS {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

const fn in_each_lane(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Eight bytes of text, the first in the lowest lane. The lane of a digit holds its value.
#[derive(Clone, Copy)]
pub struct Lanes(u64);

impl Lanes {
    #[inline(always)]
    pub fn new(word: u64) -> Self {
        Self(word ^ in_each_lane(b'0'))
    }

    /// One to eight bytes, with zeros in front.
    #[inline(always)]
    fn padded(text: Excerpt<'_>) -> Option<Self> {
        (1..=8).contains(&text.len()).then(|| Self(Self::new(text.word()).0 << (64 - 8 * text.len())))
    }

    /// The top bit of each lane that holds no digit.
    #[inline(always)]
    fn strays(self) -> u64 {
        (((self.0 & in_each_lane(0x7f)) + in_each_lane(0x80 - 10)) | self.0) & in_each_lane(0x80)
    }

    /// How many digits it starts with.
    #[inline(always)]
    pub fn leading_digits(self) -> usize {
        self.strays().trailing_zeros() as usize / 8
    }

    /// The other lanes with one more zero in front, if `lane` holds a point.
    #[inline(always)]
    fn without_point(self, lane: usize) -> Option<Self> {
        let before = (1 << (8 * lane)) - 1;
        let is_point = (self.0 >> (8 * lane)) as u8 == b'.' ^ b'0';
        is_point.then_some(Self((self.0 & before) << 8 | self.0 & !before << 8))
    }

    /// The four numbers of two digits, if all lanes hold digits.
    #[inline(always)]
    pub fn pairs(self) -> Option<[u32; 4]> {
        (self.strays() == 0).then(|| [0, 16, 32, 48].map(|shift| (self.in_pairs() >> shift) as u32 & 0xff))
    }

    #[inline(always)]
    fn in_pairs(self) -> u64 {
        self.0.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff
    }

    #[inline(always)]
    fn number(self) -> Option<i64> {
        let fours = self.in_pairs().wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        (self.strays() == 0).then_some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
    }
}

/// A number of digits alone.
#[inline(always)]
pub fn whole(text: Excerpt<'_>) -> Option<i64> {
    match text.len() {
        ..=8 => Lanes::padded(text)?.number(),
        length @ ..=16 => {
            let head = Lanes::padded(text.part(0..length - 8)?)?.number()?;
            Some(head * POWERS_OF_TEN[8] + Lanes::padded(text.part(length - 8..length)?)?.number()?)
        }
        _ => one_by_one(text.bytes()).and_then(|(number, scale)| (scale == 0).then_some(number)),
    }
}

/// All the digits of a short number that has just `scale` of them after its point, as those of a column mostly do.
#[inline(always)]
pub fn at_scale(text: Excerpt<'_>, scale: u8) -> Option<i64> {
    let lanes = Lanes::padded(text)?;
    match usize::from(scale) {
        0 => lanes.number(),
        scale if text.len() > scale + 1 => lanes.without_point(7 - scale)?.number(),
        _ => None,
    }
}

/// All the digits of a number such as `12.50`, and how many of them follow its point.
#[inline(always)]
pub fn with_scale(text: Excerpt<'_>) -> Option<(i64, usize)> {
    let Some(lanes) = Lanes::padded(text) else { return one_by_one(text.bytes()) };
    let point = lanes.leading_digits();
    if point == 8 {
        return Some((lanes.number()?, 0));
    }
    if point + text.len() == 8 || point == 7 {
        return None;
    }
    Some((lanes.without_point(point)?.number()?, 7 - point))
}

/// Like [`with_scale`], for any length.
fn one_by_one(text: &[u8]) -> Option<(i64, usize)> {
    if !(1..=MAX_DIGITS).contains(&text.len()) {
        return None;
    }
    let mut number = 0;
    let mut scale = 0;
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => number = number * 10 + i64::from(byte - b'0'),
            b'.' if scale == 0 && index > 0 && index + 1 < text.len() => scale = text.len() - index - 1,
            _ => return None,
        }
    }
    Some((number, scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_read_what_the_plain_loop_reads() {
        let mut random = fastrand::Rng::with_seed(3);
        let alphabet = b"01234567890123456789012345678999..-/:e \xb0\xae\0";
        for _ in 0..200_000 {
            let buffer =
                Vec::from_iter((0..random.usize(..24)).map(|_| alphabet[random.usize(..alphabet.len())]));
            let text = Excerpt::of(&buffer, 0..random.usize(..=buffer.len())).unwrap();
            let plain = one_by_one(text.bytes());
            assert_eq!(with_scale(text), plain, "{text:?}");
            for scale in 0..10 {
                let wanted =
                    plain.filter(|(_, own)| *own == scale && text.len() <= 8).map(|(number, _)| number);
                assert_eq!(at_scale(text, scale as u8), wanted, "{text:?}");
            }
            assert_eq!(
                whole(text),
                plain.filter(|(_, scale)| *scale == 0).map(|(number, _)| number),
                "{text:?}"
            );
        }
    }
}
