//! Values of any type in a form that compares and hashes quickly, and as bytes that sort.

use std::borrow::Cow;
use std::hash::Hash;

use foldhash::HashMap;
use seqfile_classes::{json, key};
use seqfile_core::Result;
use seqfile_core::class::{DataInput, DataOutput};
use seqfile_core::model::{Type, Value};
use seqfile_table::array::{Values, View, excerpt};

/// One value of a column. Cells of one column are equal, and in order, as their values are.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell<'a> {
    Null,
    Number(i128),
    Bytes(Cow<'a, [u8]>),
}

impl Cell<'_> {
    /// Appends bytes that only equal cells share, and that are the start of no other cell's.
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.push(0),
            Self::Number(number) if let Ok(short) = i64::try_from(*number) => {
                let [a, b, c, d, e, f, g, h] = short.to_le_bytes();
                out.extend_from_slice(&[1, a, b, c, d, e, f, g, h]);
            }
            Self::Number(number) => {
                out.push(2);
                out.extend(number.to_le_bytes());
            }
            Self::Bytes(bytes) => {
                out.push(3);
                out.put_text(bytes);
            }
        }
    }
}

/// A column of one batch.
pub struct Column<'a> {
    pub view: View<'a>,
    pub data_type: &'a Type,
}

impl<'a> Column<'a> {
    #[inline(always)]
    pub fn cell(&self, row: usize) -> Result<Cell<'a>> {
        Ok(match self.view.values {
            _ if self.view.is_null(row) => Cell::Null,
            Values::Int32(numbers) | Values::Date(numbers) => Cell::Number(numbers[row].into()),
            Values::Int64(numbers) | Values::Time(numbers) => Cell::Number(numbers[row].into()),
            Values::Decimal(numbers, _) | Values::Timestamp(numbers) | Values::Instant(numbers) => {
                Cell::Number(numbers[row])
            }
            Values::String(texts) => Cell::Bytes(texts.value(row).as_bytes().into()),
            Values::Bytes(bytes) => Cell::Bytes(bytes.value(row).into()),
            _ if self.is_null(row) => Cell::Null,
            _ => Cell::Bytes(self.ordered(row)?.into()),
        })
    }

    /// A word for each of the first `count` values that only equal values share, if there is no null and all are small enough.
    fn words(&self, count: usize) -> Option<Vec<u64>> {
        match self.view.values {
            _ if self.view.has_nulls() => None,
            Values::Int32(numbers) | Values::Date(numbers) => {
                Some(numbers[..count].iter().map(|&number| number as u64).collect())
            }
            Values::Int64(numbers) => Some(numbers[..count].iter().map(|&number| number as u64).collect()),
            Values::Decimal(numbers, _)
                if numbers[..count].iter().all(|&number| i64::try_from(number).is_ok()) =>
            {
                Some(numbers[..count].iter().map(|&number| number as u64).collect())
            }
            Values::String(texts)
                if texts.offsets().lengths().take(count).fold(0, |all, length| all | length) < 8 =>
            {
                let word = |row| {
                    let text = excerpt(texts, row);
                    let end = 1 << (8 * text.len());
                    text.word() & (end - 1) | end
                };
                Some((0..count).map(word).collect())
            }
            _ => None,
        }
    }

    /// JSON's null is null too.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.view.is_null(row)
            || matches!(self.view.values, Values::Json(texts) if texts.value(row) == "null")
    }

    pub fn may_have_nulls(&self) -> bool {
        self.view.has_nulls() || matches!(self.view.values, Values::Json(_))
    }

    /// Where a number or a time lies on its axis.
    pub fn position(&self, row: usize) -> Option<f64> {
        match self.view.values {
            _ if self.view.is_null(row) => None,
            Values::Int8(numbers) => Some(numbers[row].into()),
            Values::Int16(numbers) => Some(numbers[row].into()),
            Values::Int32(numbers) | Values::Date(numbers) => Some(numbers[row].into()),
            Values::Int64(numbers) | Values::Time(numbers) => Some(numbers[row] as f64),
            Values::Decimal(numbers, _) | Values::Timestamp(numbers) | Values::Instant(numbers) => {
                Some(numbers[row] as f64)
            }
            Values::Float32(numbers) => Some(numbers[row].into()),
            Values::Float64(numbers) => Some(numbers[row]),
            Values::Json(texts) => texts.value(row).parse().ok(),
            _ => None,
        }
        .filter(|position: &f64| position.is_finite())
    }

    pub fn ordered(&self, row: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_ordered(row, &mut bytes).map(|()| bytes)
    }

    pub fn write_ordered(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        write_ordered(self.data_type, &self.view.value(row), out)
    }
}

const NO_GROUP: u32 = u32::MAX;

/// The rows of one batch, in groups that are numbered from 0.
pub struct Groups {
    pub of_rows: Vec<u32>,
    pub first_rows: Vec<usize>,
    pub sizes: Vec<i64>,
}

impl Groups {
    /// All rows in one group.
    pub fn one(row_count: usize) -> Self {
        let (first_rows, sizes) = (row_count > 0).then_some((0, row_count as i64)).into_iter().unzip();
        Self { of_rows: vec![0; row_count], first_rows, sizes }
    }

    /// Each row in a group of its own.
    pub fn apart(row_count: usize) -> Self {
        Self {
            of_rows: (0..row_count as u32).collect(),
            first_rows: (0..row_count).collect(),
            sizes: vec![1; row_count],
        }
    }

    /// Each group parted by the values of `column`.
    pub fn parted_by(&self, column: &Column<'_>) -> Result<Self> {
        let Some(words) = column.words(self.of_rows.len()) else {
            return self.parted_by_hashing(|row| column.cell(row));
        };
        let (least, greatest) = words
            .iter()
            .fold((u64::MAX, 0), |(least, greatest), &word| (least.min(word), greatest.max(word)));
        let spread = greatest.saturating_sub(least);
        if spread >= (2 * words.len() / self.sizes.len().max(1)) as u64 {
            return self.parted_by_hashing(|row| Ok(words[row]));
        }
        let width = spread as usize + 1;
        let mut numbers = vec![NO_GROUP; width * self.sizes.len()];
        self.parted(|row, group, next| {
            let number = &mut numbers[group as usize * width + (words[row] - least) as usize];
            if *number == NO_GROUP {
                *number = next;
            }
            Ok(*number)
        })
    }

    #[inline(always)]
    fn parted_by_hashing<K: Hash + Eq>(&self, key_of: impl Fn(usize) -> Result<K>) -> Result<Self> {
        /// If so many rows are mostly in groups of their own, the others will be too.
        const SAMPLE: usize = 128;

        let mut numbers = HashMap::default();
        self.parted(|row, group, next| {
            if row == SAMPLE && numbers.len() > SAMPLE / 2 {
                numbers.reserve(self.of_rows.len());
            }
            Ok(*numbers.entry((group, key_of(row)?)).or_insert(next))
        })
    }

    /// `number_of` is given a row, its group so far, and the number to give it if it is the first of a new group.
    #[inline(always)]
    fn parted(&self, mut number_of: impl FnMut(usize, u32, u32) -> Result<u32>) -> Result<Self> {
        let mut first_rows = Vec::new();
        let mut of_rows = self.of_rows.clone();
        for (row, group) in of_rows.iter_mut().enumerate() {
            *group = number_of(row, *group, first_rows.len() as u32)?;
            if *group as usize == first_rows.len() {
                first_rows.push(row);
            }
        }
        let mut sizes = vec![0; first_rows.len()];
        of_rows.iter().for_each(|&group| sizes[group as usize] += 1);
        Ok(Self { of_rows, first_rows, sizes })
    }

    /// How many rows of each group are not null in `column`.
    pub fn counts_of_values(&self, column: &Column<'_>) -> Vec<i64> {
        let mut counts = self.sizes.clone();
        if !column.may_have_nulls() {
            return counts;
        }
        let nulls = self.of_rows.iter().enumerate().filter(|(row, _)| column.is_null(*row));
        nulls.for_each(|(_, &group)| counts[group as usize] -= 1);
        counts
    }
}

/// The kinds of JSON, in their order.
const NULL: u8 = 0;
const BOOLEAN: u8 = 1;
const NUMBER: u8 = 2;
const STRING: u8 = 3;
const NESTED: u8 = 4;

/// Appends bytes that sort as `value` does, and that are the start of no other value's. JSON sorts by what it holds.
pub fn write_ordered(data_type: &Type, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    if *data_type != Type::Any {
        return key::write(data_type, value, out);
    }
    let mut bytes = Vec::new();
    value.write_json(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let (kind, number, text) = match &*text {
        "null" => {
            out.push(NULL);
            return Ok(());
        }
        "true" | "false" => (BOOLEAN, None, text.clone()),
        quoted if quoted.starts_with('"') => (STRING, None, json::string(quoted)?),
        other => {
            other.parse().map_or((NESTED, None, other.into()), |number| (NUMBER, Some(number), other.into()))
        }
    };
    // The double orders numbers of any size, and the decimal those that share a double.
    let exact = number.and_then(|_| text.parse().ok()).map(Value::Decimal);
    let text = if exact.is_some() { Value::Null } else { Value::String(text) };
    out.push(kind);
    key::write(&Type::Float64, &number.map_or(Value::Null, Value::Float64), out)?;
    key::write(&Type::Int64, &exact.unwrap_or(Value::Null), out)?;
    key::write(&Type::String, &text, out)
}

/// Reads what [`write_ordered`] appended.
pub fn read_ordered(data_type: &Type, input: &mut DataInput<'_>) -> Result<Value<'static>> {
    if *data_type != Type::Any {
        return key::read(data_type, input);
    }
    let kind = input.u8()?;
    if kind == NULL {
        return Ok(Value::Null);
    }
    key::read(&Type::Float64, input)?;
    let exact = key::read(&Type::Int64, input)?;
    Ok(match key::read(&Type::String, input)? {
        Value::String(text) if kind != STRING => Value::Json(text),
        Value::Null => exact,
        string => string,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_sorts_by_what_it_holds_and_reads_back() {
        let rising = "null false true -1e300 -10 -9.5 0 9 10 9007199254740992 9007199254740993 1e300 \"\" \"10\" \"9\" [1] {}";
        let mut last = Vec::new();
        for text in rising.split(' ') {
            let mut bytes = Vec::new();
            let mut json = Vec::new();
            write_ordered(&Type::Any, &Value::Json(text.into()), &mut bytes).unwrap();
            read_ordered(&Type::Any, &mut DataInput::new(&bytes)).unwrap().write_json(&mut json);
            assert_eq!(json, text.as_bytes());
            assert!(last < bytes, "{text}");
            last = bytes;
        }
    }
}
