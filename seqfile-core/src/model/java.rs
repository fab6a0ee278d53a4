//! Numbers and strings exactly as Java prints and stores them.

use std::borrow::Cow;
use std::fmt::LowerExp;

/// Appends the digits of `number`.
#[inline(always)]
pub fn write_integer(out: &mut Vec<u8>, number: i64) {
    let Ok(number @ ..100_000_000) = u64::try_from(number) else {
        return out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    };

    let (digits, leading_zeros) = eight_digits(number);
    write_first(out, digits >> (8 * leading_zeros), 8 - leading_zeros);
}

/// Appends the lowest `count` bytes of `word`. Copying a fixed size is quicker than copying the right one.
#[inline(always)]
pub(super) fn write_first(out: &mut Vec<u8>, word: u64, count: usize) {
    let end = out.len() + count;
    out.extend_from_slice(&word.to_le_bytes());
    out.truncate(end);
}

/// A number below 10<sup>8</sup> as eight digits, the first in the lowest byte; and how many zeros only pad it.
#[inline(always)]
pub(super) fn eight_digits(number: u64) -> (u64, usize) {
    // Lengths come in no pattern, so all eight digits are made at once, without a branch: the number is
    // halved into lanes of four digits, of two, and of one. The multiplications divide by 100 and by 10.
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = tens | (twos - tens * 10) << 8;

    // Counted from the number, not from the digits, so that what is written next need not wait for them.
    let leading_zeros: usize = (1..8).map(|power| usize::from(number < 10_u64.pow(power))).sum();
    (digits | u64::from_le_bytes([b'0'; 8]), leading_zeros)
}

/// `Float.toString` and `Double.toString` of JDK 19 and later.
pub(crate) fn write_float<F: zmij::Float + Into<f64> + LowerExp>(out: &mut Vec<u8>, number: F) {
    let wide: f64 = number.into();
    if wide.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if wide.is_sign_negative() {
        out.push(b'-');
    }
    if wide.is_infinite() || wide == 0.0 {
        return out.extend_from_slice(if wide == 0.0 { b"0.0" } else { b"Infinity" });
    }

    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(number);
    // Here Java uses no exponent, and nor does the library.
    if (1e-3..1e7).contains(&wide.abs()) {
        return out.extend_from_slice(text.trim_start_matches('-').as_bytes());
    }

    let mut shortest = Digits::of(text);
    // Java picks the nearest of at least two digits. Only among the tiniest numbers is the second not 0.
    if shortest.count == 1 && wide.abs() < f64::from(f32::MIN_POSITIVE) {
        shortest = Digits::of(&format!("{number:.1e}"));
    }

    out.extend([shortest.digits[0], b'.']);
    out.extend_from_slice(&shortest.digits[1..shortest.count.max(2)]);
    out.push(b'E');
    write_integer(out, shortest.exponent.into());
}

/// The significant digits of a number, padded with zeros, and the power of ten of the first.
struct Digits {
    digits: [u8; 32],
    count: usize,
    exponent: i32,
}

impl Digits {
    fn of(number: &str) -> Self {
        let (mantissa, exponent) = number.trim_start_matches('-').split_once('e').unwrap_or((number, "0"));
        let mantissa = mantissa.trim_start_matches('-');
        let whole = mantissa.find('.').unwrap_or(mantissa.len());
        let all = mantissa.bytes().filter(u8::is_ascii_digit);
        let leading_zeros = all.clone().take_while(|&digit| digit == b'0').count();

        let mut digits = [b'0'; 32];
        digits.iter_mut().zip(all.skip(leading_zeros)).for_each(|(slot, digit)| *slot = digit);
        let count = digits.iter().rposition(|&digit| digit != b'0').map_or(1, |last| last + 1);
        Self {
            digits,
            count,
            exponent: exponent.parse().unwrap_or(0) + whole as i32 - 1 - leading_zeros as i32,
        }
    }
}

/// Appends `bytes` as Java decodes UTF-8: like `from_utf8_lossy`, but an encoded surrogate is one U+FFFD.
pub(crate) fn write_lossy(out: &mut Vec<u8>, mut bytes: &[u8]) {
    while let Err(error) = simdutf8::compat::from_utf8(bytes) {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        out.extend_from_slice(valid);
        out.extend_from_slice("\u{fffd}".as_bytes());
        bytes = match rest {
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, rest @ ..] | [0xed, 0xa0..=0xbf, rest @ ..] => rest,
            _ => &rest[error.error_len().unwrap_or(rest.len())..],
        };
    }
    out.extend_from_slice(bytes);
}

/// Decodes Java's modified UTF-8 and the CESU-8 of Hadoop's `UTF8`, or gives `None` for other bytes.
///
/// A lone surrogate becomes `lone`, or fails the decoding if that is `None`.
pub(crate) fn decode_utf(bytes: &[u8], lone: Option<char>) -> Option<Cow<'_, str>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Some(text.into());
    }

    let mut units = Vec::with_capacity(bytes.len());
    let mut rest = bytes;
    while let Some((&first, tail)) = rest.split_first() {
        let following =
            [Some(0), None, Some(1), Some(2), Some(3)].get(first.leading_ones() as usize).copied()??;
        let (continuation, tail) = tail.split_at_checked(following)?;
        let lead = u32::from(first & (0x7f >> following));
        let code = continuation.iter().fold(lead, |code, byte| code << 6 | u32::from(byte & 0x3f));
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => units.extend_from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])),
        }
        rest = tail;
    }
    char::decode_utf16(units).map(|decoded| decoded.ok().or(lone)).collect::<Option<String>>().map(Cow::Owned)
}

/// Encodes CESU-8, and NUL in two bytes if `modified`, as `DataOutput.writeUTF` does.
pub(crate) fn encode_utf(text: &str, modified: bool) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for unit in text.encode_utf16() {
        let low_bits = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            0..0x80 if unit != 0 || !modified => bytes.push(unit as u8),
            0..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, low_bits(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, low_bits(6), low_bits(0)]),
        }
    }
    bytes
}

/// `BytesWritable.toString`: hex pairs with a space between.
pub(crate) fn write_spaced_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";

    let start = out.len();
    out.resize(start + bytes.len() * 3, b' ');
    for (cell, byte) in out[start..].as_chunks_mut::<3>().0.iter_mut().zip(bytes) {
        cell[0] = DIGITS[usize::from(byte >> 4)];
        cell[1] = DIGITS[usize::from(byte & 15)];
    }
    out.truncate(out.len() - usize::from(!bytes.is_empty()));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn integers_print_as_in_rust() {
        let edges = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10_i64.pow(power) + step));
        for number in (-10..20_000).chain((0..100_000_000).step_by(9973)).chain(edges).chain([i64::MIN]) {
            assert_eq!(printed(|out| write_integer(out, number)), number.to_string());
        }
    }

    #[test]
    fn floats_print_as_in_java() {
        let doubles = [
            (100.0, "100.0"),
            (-0.001, "-0.001"),
            (9.99e-4, "9.99E-4"),
            (9999999.5, "9999999.5"),
            (1e7, "1.0E7"),
            (2e23, "2.0E23"),
            (5e-324, "4.9E-324"),
            (1e-323, "9.9E-324"),
            (-0.0, "-0.0"),
        ];
        for (number, text) in doubles {
            assert_eq!(printed(|out| write_float::<f64>(out, number)), text);
        }
        assert_eq!(printed(|out| write_float(out, 1e-45_f32)), "1.4E-45");
        assert_eq!(printed(|out| write_float(out, 0.001_f32)), "0.001");
        assert_eq!(printed(|out| write_float(out, 9e6_f32)), "9000000.0");
        assert_eq!(printed(|out| write_float(out, 2_097_152.0_f32 + 0.25)), "2097152.2");
    }

    #[test]
    fn an_encoded_surrogate_is_one_replacement() {
        assert_eq!(
            printed(|out| write_lossy(out, b"a\xed\xa0\x80b\xff\xe2\x82")),
            "a\u{fffd}b\u{fffd}\u{fffd}"
        );
    }

    #[test]
    fn surrogate_pairs_and_nul_survive() {
        assert_eq!(encode_utf("\0🙂", true), b"\xc0\x80\xed\xa0\xbd\xed\xb9\x82");
        assert_eq!(decode_utf(b"\xc0\x80\xed\xa0\xbd\xed\xb9\x82", None).unwrap(), "\0🙂");
        assert_eq!(decode_utf(b"\xed\xa0\xbd", Some('?')).unwrap(), "?");
        assert_eq!(decode_utf(b"\xed\xa0\xbd", None), None);
    }
}
