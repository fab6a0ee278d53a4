//! How keys sort and hash in Hadoop.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{DataInput, Scalar};
use crate::model::Value;

/// The order and hash of a key class of your own, over serialized keys.
pub trait KeyOrder: Send + Sync + 'static {
    /// Java's `compareTo`.
    fn compare(&self, left: &[u8], right: &[u8]) -> Ordering;

    /// Java's `hashCode`.
    fn hash(&self, key: &[u8]) -> i32;
}

/// How serialized keys sort and hash. Keys must have passed [`Class::check`](super::Class::check).
#[derive(Clone)]
pub struct Order(Rule);

#[derive(Clone)]
enum Rule {
    Scalar(Scalar),
    Bytes,
    Custom(Arc<dyn KeyOrder>),
}

/// The start of a key as a number, which decides most comparisons without a look at the key.
///
/// It is 15 bytes of the key and then one more than its length, or `PARTIAL` if there is more to the key.
/// A key of no bytes stands for null, and has the lowest rank.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(u128);

impl Rank {
    /// Above the rank of every key.
    pub const END: Self = Self(u128::MAX);
    const PARTIAL: u8 = 17;

    #[inline]
    fn new(high: u64, low: u64) -> Self {
        Self(u128::from(high) << 64 | u128::from(low))
    }

    /// Whether keys with this rank are all equal.
    #[inline]
    pub fn is_whole_key(self) -> bool {
        self.0 as u8 != Self::PARTIAL
    }

    #[inline]
    fn of_integer(number: i64) -> Self {
        Self::new(number as u64 ^ 1 << 63, 1)
    }

    #[inline]
    fn of_bytes(content: &[u8]) -> Self {
        let word = |bytes: &[u8; 8]| u64::from_be_bytes(*bytes);
        let length = content.len() as u64;
        match (content.first_chunk(), content.get(..16).unwrap_or(content).last_chunk()) {
            (Some(head), Some(tail)) if length >= 16 => {
                Self::new(word(head), word(tail) & !0xff | u64::from(Self::PARTIAL))
            }
            // The tail overlaps the head; two shifts, because one of 64 bits is not allowed.
            (Some(head), Some(tail)) => {
                Self::new(word(head), word(tail) << (8 * (15 - length)) << 8 | (length + 1))
            }
            _ => Self::new(
                content.iter().rev().fold(0, |head, &byte| head >> 8 | u64::from(byte) << 56),
                length + 1,
            ),
        }
    }
}

impl Order {
    /// An order of your own.
    pub fn new(order: impl KeyOrder) -> Self {
        Self(Rule::Custom(Arc::new(order)))
    }

    /// The order of the serialized bytes, unsigned. It suits any class, though it is seldom Hadoop's.
    pub fn bytes() -> Self {
        Self(Rule::Bytes)
    }

    pub(super) fn of_scalar(scalar: Scalar) -> Self {
        Self(Rule::Scalar(scalar))
    }

    /// Java's `compareTo`.
    #[inline]
    pub fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        match &self.0 {
            Rule::Custom(order) => order.compare(left, right),
            _ => match (self.ordered_bytes(left), self.ordered_bytes(right)) {
                (Some(ours), Some(theirs)) => ours.cmp(theirs).then(right.is_empty().cmp(&left.is_empty())),
                _ => self.rank(left).cmp(&self.rank(right)),
            },
        }
    }

    /// Keys with different ranks sort as their ranks do.
    #[inline(always)]
    pub fn rank(&self, key: &[u8]) -> Rank {
        match self.ordered_bytes(key) {
            Some(_) if key.is_empty() => Rank::default(),
            Some(content) => Rank::of_bytes(content),
            None => match (&self.0, key) {
                (Rule::Scalar(Scalar::Long), &[a, b, c, d, e, f, g, h]) => {
                    Rank::of_integer(i64::from_be_bytes([a, b, c, d, e, f, g, h]))
                }
                (Rule::Scalar(Scalar::Int), &[a, b, c, d]) => {
                    Rank::of_integer(i32::from_be_bytes([a, b, c, d]).into())
                }
                _ => self.rank_of_number(key),
            },
        }
    }

    fn rank_of_number(&self, key: &[u8]) -> Rank {
        match self.number(key) {
            Some(Value::Null) => Rank::new(0, 0),
            Some(Value::Bool(flag)) => Rank::new(flag.into(), 1),
            Some(Value::Int(number)) => Rank::of_integer(number),
            Some(Value::Float32(number)) => Rank::new(float_rank(number.into()), 0),
            Some(Value::Float64(number)) => Rank::new(float_rank(number), 0),
            _ => Rank::new(0, Rank::PARTIAL.into()),
        }
    }

    /// Java's `hashCode`.
    pub fn hash(&self, key: &[u8]) -> i32 {
        match (&self.0, self.ordered_bytes(key)) {
            (Rule::Custom(order), _) => order.hash(key),
            (Rule::Scalar(Scalar::Md5), _) => key.first_chunk().map_or(0, |start| i32::from_be_bytes(*start)),
            (_, Some(content)) => content
                .iter()
                .fold(1_i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add((byte as i8).into())),
            (_, None) => match self.number(key) {
                Some(Value::Bool(flag)) => (!flag).into(),
                Some(Value::Int(number)) => number as i32,
                Some(Value::Float32(number)) if number.is_nan() => 0x7fc0_0000,
                Some(Value::Float32(number)) => number.to_bits() as i32,
                Some(Value::Float64(number)) if !number.is_nan() => number.to_bits() as i32,
                _ => 0,
            },
        }
    }

    /// Which of `parts` parts Hadoop's HashPartitioner gives the key to.
    ///
    /// # Panics
    /// If `parts` is 0.
    pub fn partition(&self, key: &[u8], parts: usize) -> usize {
        (self.hash(key) & i32::MAX) as usize % parts
    }

    /// The bytes that decide the order, for the classes that sort by bytes.
    #[inline]
    fn ordered_bytes<'a>(&self, key: &'a [u8]) -> Option<&'a [u8]> {
        let length_size = match self.0 {
            Rule::Scalar(Scalar::Text) => key.first().map_or(0, |&first| crate::vint::size(first)),
            Rule::Scalar(Scalar::Bytes) => 4,
            Rule::Scalar(Scalar::Utf8) => 2,
            Rule::Scalar(Scalar::Md5) | Rule::Bytes => 0,
            _ => return None,
        };
        Some(key.get(length_size..).unwrap_or_default())
    }

    fn number<'a>(&self, key: &'a [u8]) -> Option<Value<'a>> {
        match self.0 {
            Rule::Scalar(scalar) => Some(scalar.read(&mut DataInput::new(key)).unwrap_or(Value::Null)),
            _ => None,
        }
    }
}

/// As `Double.compare`: -0.0 is below 0.0, and all NaNs are equal and above everything.
fn float_rank(number: f64) -> u64 {
    match number.to_bits() {
        _ if number.is_nan() => u64::MAX,
        bits if number.is_sign_negative() => !bits,
        bits => bits | 1 << 63,
    }
}

crate::debug_by_name!(Order);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_agree_with_comparing_the_bytes() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut key = || {
            (0..random.usize(..19)).map(|_| [0, 0, 0, 0, 0, 1, 255][random.usize(..7)]).collect::<Vec<u8>>()
        };
        for _ in 0..50_000 {
            let left = key();
            let right = key();
            let left_rank = Rank::of_bytes(&left);
            let right_rank = Rank::of_bytes(&right);
            if left_rank != right_rank || left_rank.is_whole_key() {
                assert_eq!(left_rank.cmp(&right_rank), left.cmp(&right), "{left:?} {right:?}");
            }
        }
    }

    #[test]
    fn hashes_are_javas() {
        let text = Order::of_scalar(Scalar::Text);
        assert_eq!(
            [text.hash(b"\x00"), text.hash(b"\x02\xc3\xa9"), text.hash(b"\x05hello")],
            [1, -1017, 127791473]
        );
        assert_eq!(Order::of_scalar(Scalar::Boolean).hash(&[1]), 0);
        assert_eq!(Order::of_scalar(Scalar::Long).hash(&(5_i64 << 32 | 7).to_be_bytes()), 7);
    }
}
