//! Hadoop's variable-length integers (`WritableUtils.writeVLong`), which are not LEB128.

use std::hint::select_unpredictable;

/// How many bytes the number that starts with `first` takes, `first` included.
#[inline]
pub(crate) fn size(first: u8) -> usize {
    match first {
        0x80..=0x87 => usize::from(0x89 - first),
        0x88..=0x8f => usize::from(0x91 - first),
        _ => 1,
    }
}

/// Splits a number off the front of `bytes`, or gives `None` if they end inside it.
#[inline]
pub(crate) fn split(bytes: &[u8]) -> Option<(i64, &[u8])> {
    let (&first, rest) = bytes.split_first()?;
    if first as i8 >= -112 {
        return Some((i64::from(first as i8), rest));
    }

    let (digits, rest) = rest.split_at_checked(size(first) - 1)?;
    let magnitude = digits.iter().fold(0, |number: i64, &digit| number << 8 | i64::from(digit));
    Some((if first < 0x88 { !magnitude } else { magnitude }, rest))
}

/// Appends `number` in the fewest bytes.
#[inline]
pub(crate) fn write(out: &mut Vec<u8>, number: i64) {
    match u8::try_from(number) {
        // The lengths of rows often lie on both sides of 128, so that takes no branch.
        Ok(byte) => {
            let end = out.len() + 1 + usize::from(byte >> 7);
            out.extend_from_slice(&[select_unpredictable(byte < 0x80, byte, 0x8f), byte]);
            out.truncate(end);
        }
        Err(_) => write_any(out, number),
    }
}

fn write_any(out: &mut Vec<u8>, number: i64) {
    if (-112..=127).contains(&number) {
        out.push(number as u8);
        return;
    }

    let (magnitude, base) = if number < 0 { (!number, 0x88) } else { (number, 0x90) };
    let skipped = magnitude.leading_zeros() as usize / 8;
    out.push(base - (8 - skipped) as u8);
    out.extend_from_slice(&magnitude.to_be_bytes()[skipped..]);
}

/// The signed number that a varint of Avro, ORC, Protocol Buffers or Thrift stands for.
#[inline]
pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_hadoops_bytes() {
        let cases: [(i64, &[u8]); 7] = [
            (127, b"\x7f"),
            (128, b"\x8f\x80"),
            (256, b"\x8e\x01\x00"),
            (-112, b"\x90"),
            (-113, b"\x87\x70"),
            (i64::MAX, b"\x88\x7f\xff\xff\xff\xff\xff\xff\xff"),
            (i64::MIN, b"\x80\x7f\xff\xff\xff\xff\xff\xff\xff"),
        ];
        for (number, bytes) in cases {
            let mut out = Vec::new();
            write(&mut out, number);
            assert_eq!(out, bytes);
            assert_eq!(split(bytes), Some((number, &[][..])));
            assert_eq!(split(&bytes[..bytes.len() - 1]), None);
        }
    }
}
