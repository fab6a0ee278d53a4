//! Decimals: the digits as a varint of any length, and a scale for each value.

use seqfile_core::Result;
use seqfile_core::class::unzigzag;
use seqfile_core::loss::LossKind;

use super::budget::Budget;
use super::column::Fault;
use super::protobuf::varint;
use super::runs::Runs;
use super::stream::Stream;
use super::stripe::{Part, Stripe};
use super::types::Node;
use super::{Parsed, fail};

/// How many bytes 128 bits take.
const MAX_VARINT_SIZE: usize = 19;
/// How many values are parsed from one look at the stream.
const GROUP_SIZE: usize = 256;

pub(super) struct Decimals {
    digits: Stream,
    scales: Runs<i64>,
    precision: u8,
    scale: u8,
}

impl Decimals {
    pub fn new(stripe: &Stripe<'_>, node: &Node, precision: u8, scale: u8) -> Result<Self> {
        let digits = stripe.stream(node, Part::Data);
        let scales = stripe.signed(node, Part::Secondary)?;
        Ok(Self { digits, scales, precision, scale })
    }

    /// The digits of `count` values at the column's scale.
    pub fn read(&mut self, count: usize, budget: &Budget) -> Result<(Vec<i128>, Vec<Fault>)> {
        let scales = self.scales.read(count)?;
        let mut values = vec![0; count];
        for group in values.chunks_mut(GROUP_SIZE) {
            self.digits.parse(GROUP_SIZE * MAX_VARINT_SIZE, |mut input| {
                for value in group {
                    (input, *value) = digits(input)?;
                }
                Ok((input, ()))
            })?;
        }

        let bound = 10_u128.pow(self.precision.into());
        let mut faults = Vec::new();
        for (row, (value, scale)) in values.iter_mut().zip(scales).enumerate() {
            let stored = *value;
            let rescaled = rescale(stored, i64::from(self.scale).saturating_sub(scale));
            let (kind, verb);
            (*value, kind, verb) = match rescaled.filter(|(digits, _)| digits.unsigned_abs() < bound) {
                Some((digits, true)) => {
                    *value = digits;
                    continue;
                }
                Some((digits, false)) => (digits, LossKind::Rounded, "would be rounded to"),
                None => (0, LossKind::Unparsable, "does not fit"),
            };
            let stored = format!("{stored}e{}", -i128::from(scale));
            let cause = format!("{stored} {verb} decimal({},{})", self.precision, self.scale);
            faults.push(Fault { stored: Some(stored.into()), ..Fault::new(row, kind, cause, budget)? });
        }
        Ok((values, faults))
    }
}

/// `digits` times ten to the power of `shift`, rounded half up, and whether that is exact.
#[inline]
fn rescale(digits: i128, shift: i64) -> Option<(i128, bool)> {
    if shift == 0 || digits == 0 {
        return Some((digits, true));
    }
    let factor = u32::try_from(shift.unsigned_abs()).ok().and_then(|power| 10_i128.checked_pow(power));
    match factor {
        _ if shift > 0 => Some((digits.checked_mul(factor?)?, true)),
        None => Some((0, false)),
        Some(factor) => {
            let rest = digits % factor;
            Some((digits / factor + if rest.abs() >= factor / 2 { digits.signum() } else { 0 }, rest == 0))
        }
    }
}

#[inline]
fn digits(input: &[u8]) -> Parsed<'_, i128> {
    // Nine bytes fit in 64 bits, which are much faster.
    if let Ok((rest, number)) = varint(input)
        && input.len() - rest.len() <= 9
    {
        return Ok((rest, unzigzag(number).into()));
    }
    let mut number = 0_u128;
    for (index, &byte) in input.iter().take(MAX_VARINT_SIZE).enumerate() {
        if index == MAX_VARINT_SIZE - 1 && byte > 3 {
            break;
        }
        number |= u128::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((&input[index + 1..], (number >> 1) as i128 ^ -((number & 1) as i128)));
        }
    }
    fail()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_rounded_half_up_to_its_columns_scale() {
        assert_eq!([rescale(15, 2), rescale(1500, -2)], [Some((1500, true)), Some((15, true))]);
        assert_eq!([rescale(-15, -1), rescale(14, -1)], [Some((-2, false)), Some((1, false))]);
        assert_eq!([rescale(1, 39), rescale(1, i64::MIN)], [None, Some((0, false))]);
    }

    #[test]
    fn digits_beyond_128_bits_are_refused() {
        let ending_in = |last| [&[0xff; 18][..], &[last]].concat();
        assert_eq!(digits(&ending_in(3)).unwrap().1, i128::MIN);
        assert!(digits(&ending_in(4)).is_err());
    }
}
