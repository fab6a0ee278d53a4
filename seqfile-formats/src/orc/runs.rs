//! The run-length encodings of bytes, booleans and integers.

use arrow_buffer::BooleanBuffer;
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{be_i8, be_u8, be_u16};
use seqfile_core::Result;
use seqfile_core::class::unzigzag;

use super::protobuf::varint;
use super::stream::Stream;
use super::{Parsed, fail};

/// No run takes more bytes: 512 values and 31 patches of 64 bits, and a header.
const MAX_RUN_SIZE: usize = 4400;
/// The numbers of bits that a code of five bits stands for.
const WIDTHS: [usize; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32,
    40, 48, 56, 64,
];

/// Appends the values of one run.
type RunParser<T> = for<'a> fn(&'a [u8], &mut Vec<T>) -> Parsed<'a, ()>;

/// A stream of runs.
pub(super) struct Runs<T> {
    stream: Stream,
    parser: RunParser<T>,
    /// What the last run had beyond the values that were asked for.
    left_over: Vec<T>,
}

impl<T> Runs<T> {
    /// The next `count` values. The caller's budget has room for them.
    pub fn read(&mut self, count: usize) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(count.min(1 << 16) + 512);
        values.append(&mut self.left_over);
        while values.len() < count {
            self.stream.parse(MAX_RUN_SIZE, |input| (self.parser)(input, &mut values))?;
        }
        self.left_over.extend(values.drain(count..));
        Ok(values)
    }
}

impl Runs<u8> {
    pub fn of_bytes(stream: Stream) -> Self {
        Self { stream, parser: byte_run, left_over: Vec::new() }
    }
}

impl Runs<i64> {
    pub fn of_integers(stream: Stream, is_version_2: bool, is_signed: bool) -> Self {
        let parser = match (is_version_2, is_signed) {
            (false, false) => version_1_run::<false>,
            (false, true) => version_1_run::<true>,
            (true, false) => version_2_run::<false>,
            (true, true) => version_2_run::<true>,
        };
        Self { stream, parser, left_over: Vec::new() }
    }
}

/// Booleans: runs of bytes, each with its first value in its highest bit.
pub(super) struct Bits {
    bytes: Runs<u8>,
    /// The last byte in Arrow's order of bits, and how many of them were not asked for yet.
    last: u8,
    unused: usize,
}

impl Bits {
    pub fn new(stream: Stream) -> Self {
        Self { bytes: Runs::of_bytes(stream), last: 0, unused: 0 }
    }

    pub fn read(&mut self, count: usize) -> Result<BooleanBuffer> {
        let fresh = self.bytes.read(count.saturating_sub(self.unused).div_ceil(8))?;
        let mut bytes = vec![self.last];
        bytes.extend(fresh.iter().map(|byte| byte.reverse_bits()));
        let start = 8 - self.unused;
        (self.last, self.unused) = (bytes[fresh.len()], self.unused + 8 * fresh.len() - count);
        Ok(BooleanBuffer::new(bytes.into(), start, count))
    }
}

fn byte_run<'a>(input: &'a [u8], values: &mut Vec<u8>) -> Parsed<'a, ()> {
    let (input, header) = be_i8(input)?;
    match usize::from(header.unsigned_abs()) {
        count if header < 0 => take(count).map(|bytes| values.extend_from_slice(bytes)).parse(input),
        count => be_u8.map(|byte| values.resize(values.len() + count + 3, byte)).parse(input),
    }
}

#[inline]
fn integer<const SIGNED: bool>(stored: u64) -> i64 {
    if SIGNED { unzigzag(stored) } else { stored as i64 }
}

/// `count` values from `first` on, in equal steps.
fn push_steps(values: &mut Vec<i64>, first: i64, step: i64, count: usize) {
    values.extend((0..count as i64).map(|index| first.wrapping_add(step.wrapping_mul(index))));
}

fn version_1_run<'a, const SIGNED: bool>(input: &'a [u8], values: &mut Vec<i64>) -> Parsed<'a, ()> {
    let (mut input, header) = be_i8(input)?;
    if header >= 0 {
        let (input, (step, first)) = (be_i8, varint).parse(input)?;
        push_steps(values, integer::<SIGNED>(first), step.into(), header as usize + 3);
        return Ok((input, ()));
    }
    for _ in 0..header.unsigned_abs() {
        let stored;
        (input, stored) = varint(input)?;
        values.push(integer::<SIGNED>(stored));
    }
    Ok((input, ()))
}

fn version_2_run<'a, const SIGNED: bool>(input: &'a [u8], values: &mut Vec<i64>) -> Parsed<'a, ()> {
    let (after_byte, first_byte) = be_u8.map(usize::from).parse(input)?;
    if first_byte >> 6 == 0 {
        let (input, stored) = big_endian(after_byte, (first_byte >> 3) + 1)?;
        values.resize(values.len() + (first_byte & 7) + 3, integer::<SIGNED>(stored));
        return Ok((input, ()));
    }
    let (input, header) = be_u16.map(usize::from).parse(input)?;
    let width_code = header >> 9 & 31;
    let count = (header & 511) + 1;
    match header >> 14 {
        1 => unpack(input, WIDTHS[width_code], count, values, integer::<SIGNED>),
        2 => patched_run(input, WIDTHS[width_code], count, values),
        _ => delta_run::<SIGNED>(input, width_code, count, values),
    }
}

/// Narrow distances from a base, and then the high bits of the few that are wider.
fn patched_run<'a>(input: &'a [u8], width: usize, count: usize, values: &mut Vec<i64>) -> Parsed<'a, ()> {
    let (input, header) = be_u16.map(usize::from).parse(input)?;
    let base_size = (header >> 13) + 1;
    let patch_width = WIDTHS[header >> 8 & 31];
    let gap_width = (header >> 5 & 7) + 1;
    let patch_count = header & 31;
    let Some(&entry_width) = WIDTHS.iter().find(|&&known| known >= gap_width + patch_width) else {
        return fail();
    };

    let (input, base) = big_endian(input, base_size)?;
    let sign = 1 << (8 * base_size - 1);
    let base = if base & sign == 0 { base as i64 } else { -((base ^ sign) as i64) };

    let start = values.len();
    let mut entries = Vec::new();
    let (input, ()) = unpack(input, width, count, values, |distance| distance as i64)?;
    let (input, ()) = unpack(input, entry_width, patch_count, &mut entries, |entry| entry)?;
    let mut place = start;
    for entry in entries {
        place = place.saturating_add((entry >> patch_width) as usize);
        let Some(value) = values.get_mut(place) else { return fail() };
        *value |= (entry & ((1 << patch_width) - 1)).unbounded_shl(width as u32) as i64;
    }
    values[start..].iter_mut().for_each(|value| *value = value.wrapping_add(base));
    Ok((input, ()))
}

/// A first value and a first step, and then the sizes of the other steps, which all go the same way.
fn delta_run<'a, const SIGNED: bool>(
    input: &'a [u8],
    width_code: usize,
    count: usize,
    values: &mut Vec<i64>,
) -> Parsed<'a, ()> {
    let (input, (first, step)) = (varint.map(integer::<SIGNED>), varint.map(unzigzag)).parse(input)?;
    if width_code == 0 {
        push_steps(values, first, step, count);
        return Ok((input, ()));
    }
    let Some(others) = count.checked_sub(2) else { return fail() };
    let mut last = first.wrapping_add(step);
    values.extend([first, last]);
    unpack(input, WIDTHS[width_code], others, values, |size| {
        last = if step < 0 { last.wrapping_sub_unsigned(size) } else { last.wrapping_add_unsigned(size) };
        last
    })
}

fn big_endian(input: &[u8], size: usize) -> Parsed<'_, u64> {
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    take(size).map(number).parse(input)
}

/// Appends what `convert` makes of `count` numbers of `width` bits each, the highest bit first.
#[inline]
fn unpack<'a, T>(
    input: &'a [u8],
    width: usize,
    count: usize,
    values: &mut Vec<T>,
    mut convert: impl FnMut(u64) -> T,
) -> Parsed<'a, ()> {
    let (rest, _) = take((width * count).div_ceil(8))(input)?;
    // Any number is within eight bytes, since the widths above 32 are whole bytes.
    values.extend((0..count).map(|index| {
        let bytes = &input[index * width / 8..];
        let skipped = index * width % 8;
        let word = bytes.first_chunk().copied().unwrap_or_else(|| padded(bytes));
        convert(u64::from_be_bytes(word) << skipped >> (64 - width))
    }));
    Ok((rest, ()))
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 8] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values<T>(parser: RunParser<T>, hex: &str) -> Vec<T> {
        let bytes = const_hex::decode(hex).unwrap();
        let mut values = Vec::new();
        assert!(parser(&bytes, &mut values).unwrap().0.is_empty());
        values
    }

    #[test]
    fn the_examples_of_the_specification() {
        assert_eq!(values(byte_run, "6100"), [0; 100]);
        assert_eq!(values(byte_run, "fe4445"), [0x44, 0x45]);
        assert_eq!(values(version_1_run::<false>, "61ff64"), Vec::from_iter((1..=100).rev()));
        assert_eq!(values(version_1_run::<false>, "fb020306070b"), [2, 3, 6, 7, 11]);
        let run = |hex| values(version_2_run::<false>, hex);
        assert_eq!(run("0a2710"), [10_000; 5]);
        assert_eq!(run("5e035ca1ab1edeadbeef"), [23_713, 43_806, 57_005, 48_879]);
        assert_eq!(run("c609020222424246"), [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]);
        let patched = run("8e132b2107d01e00147028323c46505a646e78828c96a0aab4befce8");
        assert_eq!((&patched[..5], patched[19]), (&[2030, 2000, 2020, 1_000_000, 2040][..], 2190));
    }

    #[test]
    fn numbers_of_any_width_are_unpacked() {
        let mut random = fastrand::Rng::with_seed(33);
        for width in WIDTHS {
            let numbers = Vec::from_iter((0..random.usize(1..99)).map(|_| random.u64(..) >> (64 - width)));
            let mut bytes = vec![0; (numbers.len() * width).div_ceil(8)];
            for bit in 0..numbers.len() * width {
                let is_set = numbers[bit / width] >> (width - 1 - bit % width) & 1;
                bytes[bit / 8] |= (is_set as u8) << (7 - bit % 8);
            }
            let mut read = Vec::new();
            unpack(&bytes, width, numbers.len(), &mut read, |number| number).unwrap();
            assert_eq!(read, numbers);
        }
    }

    #[test]
    fn any_bytes_are_a_bounded_run_or_an_error() {
        let mut random = fastrand::Rng::with_seed(33);
        for _ in 0..3000 {
            let bytes = Vec::from_iter((0..random.usize(..6000)).map(|_| random.u8(..)));
            for parser in [version_1_run::<true>, version_2_run::<true>, version_2_run::<false>] {
                let mut values = Vec::new();
                if let Ok((rest, ())) = parser(&bytes, &mut values) {
                    assert!((1..=512).contains(&values.len()) && bytes.len() - rest.len() <= MAX_RUN_SIZE);
                }
            }
        }
    }
}
