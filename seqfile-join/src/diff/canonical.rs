//! The bytes that equal values share, whatever their types. No value's bytes begin with another's.
//!
//! Text and JSON have no type of their own, so they are read as the type that the other input has. What does not read
//! as that type stays as it is, and so differs.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use seqfile_classes::calendar::Zone;
use seqfile_classes::json;
use seqfile_core::Result;
use seqfile_core::cpu::with_best_instructions;
use seqfile_core::model::{Decimal, Field, Time, Timestamp, Type, Value};
use seqfile_table::array::{RowError, RowResult, Values, View, excerpt};

use super::json_tree::Node;
use super::theirs::{Theirs, folded};

/// The first byte of each kind of value. Digests depend on these numbers.
#[derive(Clone, Copy)]
enum Tag {
    Null,
    Bool,
    Number,
    /// NaN, an infinity, or a number in JSON that has more than 38 digits.
    OddNumber,
    Bytes,
    Time,
    Moment,
    List,
    Members,
}

pub const NULL: u8 = Tag::Null as u8;

/// How one input's values are written.
#[derive(Clone)]
pub struct Canonical {
    /// Whether the values were read from text, in which bytes are base64.
    pub is_text: bool,
    pub zone: Zone,
}

/// The members of a map, a struct or an object while they are written. Their order means nothing.
struct Members {
    start: usize,
    ends: Vec<usize>,
}

impl Members {
    fn start(out: &mut Vec<u8>) -> Self {
        write_count(Tag::Members, 0, out);
        Self { start: out.len(), ends: Vec::new() }
    }

    fn finish(self, out: &mut [u8]) {
        out[self.start - 4..self.start].copy_from_slice(&(self.ends.len() as u32).to_le_bytes());
        let starts = std::iter::once(&self.start).chain(&self.ends);
        let mut members: Vec<_> = starts.zip(&self.ends).map(|(&start, &end)| &out[start..end]).collect();
        if !members.is_sorted() {
            members.sort_unstable();
            let sorted = members.concat();
            out[self.start..].copy_from_slice(&sorted);
        }
    }
}

impl Canonical {
    /// Appends a whole cell. `theirs` is its column's type in the other input.
    #[inline]
    pub fn write(&self, value: &Value<'_>, theirs: &Theirs, out: &mut Vec<u8>) -> Result<()> {
        let meets_instant = || theirs.data_type == Type::Instant;
        match *value {
            Value::Bool(flag) => out.extend([Tag::Bool as u8, flag.into()]),
            Value::Int(number) => write_number(number.into(), 0, out),
            Value::Decimal(number) => write_number(number.unscaled(), -i32::from(number.scale()), out),
            Value::Float32(number) => write_float(number, out),
            Value::Float64(number) if theirs.data_type == Type::Float32 && was_float(number) => {
                write_float(number as f32, out);
            }
            Value::Float64(number) => write_float(number, out),
            Value::Bytes(ref bytes) => write_bytes(Tag::Bytes, bytes, out),
            Value::Time(time) => write_nanos(Tag::Time, time.nanos().into(), out),
            Value::Date(date) => {
                write_nanos(Tag::Moment, Timestamp::new(date, Time::from_nanos(0)?).nanos(), out)
            }
            // No instant shows such a time, so it must equal none.
            Value::Timestamp(clock) if meets_instant() && self.zone.skips(clock) => {
                write_nanos(Tag::Time, clock.nanos(), out);
            }
            Value::Timestamp(clock) if meets_instant() => {
                write_nanos(Tag::Moment, self.zone.instant(clock)?.nanos(), out);
            }
            Value::Timestamp(moment) | Value::Instant(moment) => {
                write_nanos(Tag::Moment, moment.nanos(), out)
            }
            Value::String(ref text) => self.write_text(text, theirs, self.is_text, out)?,
            Value::Json(ref text) => self.write_json(&Node::parse(text)?, theirs, out)?,
            Value::List(ref items) => {
                write_count(Tag::List, items.len(), out);
                items.iter().try_for_each(|item| self.write(item, theirs.item(), out))?;
            }
            Value::Map(ref pairs) => self.write_map(pairs, theirs, out)?,
            Value::Row(ref fields, ref values) => self.write_struct(fields, values, theirs, out)?,
            _ => out.push(NULL),
        }
        Ok(())
    }

    /// Appends to each of `outs` what [`write`](Self::write) would for its row of a column, from the row `first` on.
    pub fn write_column(
        &self,
        view: &View<'_>,
        first: usize,
        theirs: &Theirs,
        outs: &mut [Vec<u8>],
    ) -> RowResult<()> {
        #[inline(always)]
        fn each(view: &View<'_>, first: usize, outs: &mut [Vec<u8>], write: impl Fn(usize, &mut Vec<u8>)) {
            let has_nulls = view.has_nulls();
            with_best_instructions(
                #[inline(always)]
                move || {
                    for (row, out) in (first..).zip(outs) {
                        if has_nulls && view.is_null(row) { out.push(NULL) } else { write(row, out) }
                    }
                },
            )
        }

        match view.values {
            Values::Int32(numbers) => each(
                view,
                first,
                outs,
                #[inline(always)]
                move |row, out| write_short_number(numbers[row].into(), 0, out),
            ),
            Values::Int64(numbers) => each(
                view,
                first,
                outs,
                #[inline(always)]
                move |row, out| write_short_number(numbers[row], 0, out),
            ),
            Values::Decimal(numbers, scale) => each(
                view,
                first,
                outs,
                #[inline(always)]
                move |row, out| write_number(numbers[row], -i32::from(scale), out),
            ),
            Values::Date(days) => each(
                view,
                first,
                outs,
                #[inline(always)]
                move |row, out| {
                    // A day has 864 × 10¹¹ nanoseconds.
                    out.push(Tag::Moment as u8);
                    write_short_number(i64::from(days[row]) * 864, 11, out);
                },
            ),
            Values::String(texts) if theirs.data_type == Type::String => each(
                view,
                first,
                outs,
                #[inline(always)]
                move |row, out| {
                    let text = excerpt(texts, row);
                    write_count(Tag::Bytes, text.len(), out);
                    text.append_to(out);
                },
            ),
            _ => {
                for (row, out) in (first..).zip(outs) {
                    self.write(&view.value(row), theirs, out).map_err(RowError::at(row))?;
                }
            }
        }
        Ok(())
    }

    fn write_text(&self, text: &str, theirs: &Theirs, is_base64: bool, out: &mut Vec<u8>) -> Result<()> {
        let read = match &theirs.data_type {
            Type::String | Type::Null => None,
            Type::Bytes if !is_base64 => None,
            Type::Any if text.starts_with('"') && json::parse(text).is_ok() => {
                json::string(text.trim_end()).ok().map(Value::String)
            }
            Type::Any => None,
            // CSV of one column has nothing else for null.
            other if text.is_empty() && self.is_text && *other != Type::Bytes => Some(Value::Null),
            nested if nested.is_nested() => json::read_plain(text, &Type::Any).ok(),
            Type::Float32 | Type::Float64 if has_leading_zero(text) => None,
            float @ (Type::Float32 | Type::Float64) => {
                Value::parse(text, float).ok().filter(|number| !number.is_rounded_from(text))
            }
            exact if exact.digits().is_some() => {
                text.parse().ok().filter(|_| !has_leading_zero(text)).map(Value::Decimal)
            }
            Type::Instant => {
                Value::parse(text, &Type::Instant).or_else(|_| Value::parse(text, &Type::Timestamp)).ok()
            }
            other => Value::parse(text, other).ok(),
        };
        match read {
            Some(Value::String(text)) => write_bytes(Tag::Bytes, text.as_bytes(), out),
            Some(value) => self.write(&value, theirs, out)?,
            None => write_bytes(Tag::Bytes, text.as_bytes(), out),
        }
        Ok(())
    }

    fn write_json(&self, node: &Node<'_>, theirs: &Theirs, out: &mut Vec<u8>) -> Result<()> {
        let text = node.text;
        let theirs = if theirs.data_type == Type::Any { Theirs::unknown() } else { theirs };
        match text.as_bytes()[0] {
            b'n' => out.push(NULL),
            b'"' => self.write_text(&json::string(text)?, theirs, true, out)?,
            _ if theirs.data_type == Type::String => write_bytes(Tag::Bytes, text.as_bytes(), out),
            b't' | b'f' => self.write(&Value::Bool(text == "true"), theirs, out)?,
            b'[' => {
                write_count(Tag::List, node.parts.len(), out);
                node.parts.iter().try_for_each(|item| self.write_json(item, theirs.item(), out))?;
            }
            b'{' => self.write_object(node, theirs, out)?,
            _ if matches!(theirs.data_type, Type::Float32 | Type::Float64) => {
                self.write_text(text, theirs, true, out)?
            }
            _ => write_digits(text, out),
        }
        Ok(())
    }

    fn write_object(&self, node: &Node<'_>, theirs: &Theirs, out: &mut Vec<u8>) -> Result<()> {
        let in_json = Self { is_text: true, ..self.clone() };
        let mut members = Members::start(out);
        for (name, member) in node.members()? {
            if let Some(theirs) =
                in_json.write_key(&Value::String(name), member.text == "null", theirs, out)?
            {
                in_json.write_json(member, theirs, out)?;
                members.ends.push(out.len());
            }
        }
        members.finish(out);
        Ok(())
    }

    fn write_map(&self, pairs: &[(Value<'_>, Value<'_>)], theirs: &Theirs, out: &mut Vec<u8>) -> Result<()> {
        let mut members = Members::start(out);
        for (key, value) in pairs {
            if let Some(theirs) = self.write_key(key, *value == Value::Null, theirs, out)? {
                self.write(value, theirs, out)?;
                members.ends.push(out.len());
            }
        }
        members.finish(out);
        Ok(())
    }

    /// Appends a member's key, and gives the other input's type for its value. To a struct, a null is no member.
    fn write_key<'t>(
        &self,
        key: &Value<'_>,
        is_null: bool,
        theirs: &'t Theirs,
        out: &mut Vec<u8>,
    ) -> Result<Option<&'t Theirs>> {
        let (key_type, value_type) = theirs.key_and_value();
        match (&theirs.data_type, key) {
            (Type::Row(_), _) if is_null => Ok(None),
            (Type::Row(_), Value::String(name)) => {
                let (name, field) = theirs.field(name).unwrap_or((name, Theirs::unknown()));
                write_bytes(Tag::Bytes, name.as_bytes(), out);
                Ok(Some(field))
            }
            _ => self.write(key, key_type, out).map(|()| Some(value_type)),
        }
    }

    /// A field that a struct lacks is the same as a null one.
    fn write_struct(
        &self,
        fields: &[Field],
        values: &[Value<'_>],
        theirs: &Theirs,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let names = folded(fields.iter().map(Field::name));
        let mut members = Members::start(out);
        for ((field, name), value) in
            fields.iter().zip(names).zip(values).filter(|(_, value)| **value != Value::Null)
        {
            write_bytes(Tag::Bytes, name.as_bytes(), out);
            self.write(value, theirs.field(field.name()).map_or(Theirs::unknown(), |(_, field)| field), out)?;
            members.ends.push(out.len());
        }
        members.finish(out);
        Ok(())
    }
}

/// Whether a double is a float that was widened, or read from the digits that it prints as.
fn was_float(number: f64) -> bool {
    let float = number as f32;
    f64::from(float) == number || float.is_finite() && float.to_string().parse() == Ok(number)
}

pub fn as_value(document: &json::RawValue) -> Value<'_> {
    if document.get() == "null" { Value::Null } else { Value::Json(Cow::Borrowed(document.get())) }
}

/// Such text is a code, and a number in its place has lost something.
fn has_leading_zero(text: &str) -> bool {
    matches!(text.trim_start().trim_start_matches(['+', '-']).as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// `digits` × 10^`exponent`.
#[inline(always)]
fn write_number(digits: i128, exponent: i32, out: &mut Vec<u8>) {
    // Dividing 128 bits is slow.
    match i64::try_from(digits) {
        Ok(short) => write_short_number(short, exponent, out),
        Err(_) => write_long_number(digits, exponent, out),
    }
}

#[inline(always)]
fn write_short_number(digits: i64, mut exponent: i32, out: &mut Vec<u8>) {
    // Many numbers end in one zero, in no pattern, so the first takes no branch.
    let mut magnitude = digits.unsigned_abs();
    let has_zero = tenth(magnitude) <= u64::MAX / 10;
    magnitude = select_unpredictable(has_zero, tenth(magnitude), magnitude);
    exponent += i32::from(has_zero);
    while (1..=u64::MAX / 10).contains(&tenth(magnitude)) {
        magnitude = tenth(magnitude);
        exponent += 1;
    }
    let digits = select_unpredictable(digits < 0, magnitude.wrapping_neg(), magnitude) as i64;
    let length = (72 - (digits ^ digits >> 63).leading_zeros() as usize) / 8;
    let exponent = select_unpredictable(digits == 0, 0, exponent as u16);

    // Stores of fixed sizes that overlap are quicker than those of the right sizes.
    let start = out.len();
    let [a, b, c, d, e, f, g, h] = digits.to_le_bytes();
    out.extend_from_slice(&[Tag::Number as u8, length as u8, a, b, c, d, e, f, g, h, 0, 0]);
    out[start + 2 + length..][..2].copy_from_slice(&exponent.to_le_bytes());
    out.truncate(start + 4 + length);
}

/// A tenth of a multiple of ten. For any other number it is above a tenth of the greatest.
#[inline(always)]
fn tenth(number: u64) -> u64 {
    const INVERSE_OF_FIVE: u64 = 0xcccc_cccc_cccc_cccd;
    number.wrapping_mul(INVERSE_OF_FIVE).rotate_right(1)
}

fn write_long_number(mut digits: i128, mut exponent: i32, out: &mut Vec<u8>) {
    while digits != 0 && digits % 10 == 0 {
        digits /= 10;
        exponent += 1;
    }
    let length = (136 - (digits ^ digits >> 127).leading_zeros() as usize) / 8;
    out.extend([Tag::Number as u8, length as u8]);
    out.extend_from_slice(&digits.to_le_bytes()[..length]);
    out.extend((if digits == 0 { 0 } else { exponent as i16 }).to_le_bytes());
}

/// A whole float is the integer that it is exactly, and any other the digits that it prints as.
fn write_float<F: Into<f64> + Copy + std::fmt::LowerExp>(number: F, out: &mut Vec<u8>) {
    match number.into() {
        whole if whole.fract() == 0.0 && whole.abs() < 1e38 => write_number(whole as i128, 0, out),
        _ => write_digits(&format!("{number:e}"), out),
    }
}

fn write_digits(text: &str, out: &mut Vec<u8>) {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    match (mantissa.parse::<Decimal>(), exponent.parse::<i16>()) {
        (Ok(mantissa), Ok(exponent @ -10_000..10_000)) => {
            write_number(mantissa.unscaled(), i32::from(exponent) - i32::from(mantissa.scale()), out);
        }
        _ => write_bytes(Tag::OddNumber, text.as_bytes(), out),
    }
}

fn write_nanos(tag: Tag, nanos: i128, out: &mut Vec<u8>) {
    out.push(tag as u8);
    write_number(nanos, 0, out);
}

#[inline]
fn write_bytes(tag: Tag, bytes: &[u8], out: &mut Vec<u8>) {
    write_count(tag, bytes.len(), out);
    out.extend_from_slice(bytes);
}

#[inline]
fn write_count(tag: Tag, count: usize, out: &mut Vec<u8>) {
    let [a, b, c, d] = (count as u32).to_le_bytes();
    out.extend_from_slice(&[tag as u8, a, b, c, d]);
}

#[cfg(test)]
mod tests {
    use seqfile_core::model::Date;
    use seqfile_table::array;

    use super::*;

    #[test]
    fn short_numbers_are_written_as_long_ones_are() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let digits = (random.i64(..) >> random.u32(..64)).saturating_mul(10_i64.pow(random.u32(..4)));
            let exponent = random.i32(-40..40);
            let [mut short, mut long] = [vec![7], vec![7]];
            write_short_number(digits, exponent, &mut short);
            write_long_number(digits.into(), exponent, &mut long);
            assert_eq!(short, long, "{digits}e{exponent}");
        }
    }

    #[test]
    fn a_column_is_written_as_its_values_are() {
        let canonical = Canonical { is_text: false, zone: Zone::UTC };
        let day = |days| Value::Date(Date::from_days(days).unwrap());
        let price = |digits| Value::Decimal(Decimal::new(digits, 2).unwrap());
        for (data_type, values) in [
            (Type::Date, [-719_162, -1, 0, 125, 10_000, 2_932_896].map(day).to_vec()),
            (Type::Int32, [i32::MIN.into(), 0, 500].map(Value::Int).to_vec()),
            (Type::Decimal { precision: 30, scale: 2 }, [0, -150, 10_i128.pow(25)].map(price).to_vec()),
            (Type::String, vec![Value::Null, Value::String("é".into())]),
        ] {
            let column = array::build(&data_type, values.len(), |row| Ok(values[row].clone())).unwrap();
            let theirs = Theirs::new(&data_type);
            for (row, value) in values.iter().enumerate() {
                let (mut quick, mut plain) = ([Vec::new()], Vec::new());
                canonical.write_column(&View::new(&column, &data_type), row, &theirs, &mut quick).unwrap();
                canonical.write(value, &theirs, &mut plain).unwrap();
                assert_eq!(quick, [plain], "{value:?}");
            }
        }
    }
}
