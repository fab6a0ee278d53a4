//! Rows as LazyBinarySerDe writes them: presence bits, and then the values that are not null.

use std::any::Any;

use seqfile_core::class::{DataInput, utf8, write_hex};
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Date, Fields, Type, Value};
use seqfile_core::{Error, Result};

use super::writables::{read_decimal, read_timestamp};
use super::{HiveType, Shape, scalar};
use crate::calendar::{self, Clock};
use crate::spec::Content;

/// Reads one row, or one field, at a time.
#[derive(Debug)]
pub struct HiveBinary {
    row: HiveType,
    clock: Clock,
    layout: String,
}

impl HiveBinary {
    pub(crate) fn new(row: HiveType, clock: Clock) -> Result<Self> {
        for unreadable in [Type::Instant, Type::Time, Type::Any] {
            if row.holds(&|found| *found == unreadable) {
                return Err(Error::usage(format!(
                    "Hive's binary rows cannot be read with the type {unreadable}"
                )));
            }
        }
        Ok(Self { layout: format!("hive-binary {}", row.data_type), row, clock })
    }

    /// The columns of its rows.
    pub fn fields(&self) -> Fields {
        self.row.fields()
    }

    /// Whether the column at `place` reads as just the value that its bytes hold.
    pub fn is_plain(&self, place: usize) -> bool {
        self.row.column(place).1.shape == Shape::Plain
    }

    /// Appends the bytes of each column of `row`, without any length in front, or `None` for a null.
    pub fn find_columns<'a>(
        &self,
        row: &'a [u8],
        losses: &Losses,
        cells: &mut Vec<Option<&'a [u8]>>,
    ) -> Result<()> {
        self.find_fields(None, &self.row, row, losses, cells)
    }

    /// Reads the bytes of the column at `place`.
    pub fn read_column<'a>(&self, place: usize, bytes: &'a [u8], losses: &Losses) -> Result<Value<'a>> {
        self.read_field(None, &self.row, place, bytes, losses)
    }

    /// `column` is the one that the struct is in, unless it is the whole row.
    fn find_fields<'a>(
        &self,
        column: Option<&str>,
        row: &HiveType,
        bytes: &'a [u8],
        losses: &Losses,
        cells: &mut Vec<Option<&'a [u8]>>,
    ) -> Result<()> {
        let Shape::Struct(types) = &row.shape else { unreachable!("a row is a struct") };
        let mut input = DataInput::new(bytes);
        let mut presence = None;
        for (place, wanted) in types.iter().enumerate() {
            if place % 8 == 0 {
                presence = input.u8().ok();
            }
            cells.push(match presence {
                None => None,
                Some(bits) if bits >> (place % 8) & 1 == 0 => None,
                Some(_) => Some(
                    take_value(wanted, &mut input).map_err(|error| in_field(error, row.column(place).0))?,
                ),
            });
        }
        // Zeros are the presence bits of more fields, which are all null, unless the last bits announce one.
        let announces_more = presence.is_some_and(|bits| u16::from(bits) >> ((types.len() - 1) % 8 + 1) != 0);
        match input.remaining() {
            rest if rest.is_empty() || !announces_more && rest.iter().all(|&byte| byte == 0) => Ok(()),
            rest => {
                let mut hex = b"0x".to_vec();
                write_hex(&mut hex, &rest[..rest.len().min(40)]);
                super::report_extra(&hex, types.len(), column, losses)
            }
        }
    }

    fn read_field<'a>(
        &self,
        column: Option<&str>,
        row: &HiveType,
        place: usize,
        bytes: &'a [u8],
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let (name, wanted) = row.column(place);
        self.read_value(column.unwrap_or(name), wanted, bytes, losses).map_err(|error| in_field(error, name))
    }

    fn read_struct<'a>(
        &self,
        column: Option<&str>,
        row: &HiveType,
        bytes: &'a [u8],
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let mut cells = Vec::new();
        self.find_fields(column, row, bytes, losses, &mut cells)?;
        let read = |(place, cell): (usize, Option<_>)| {
            cell.map_or(Ok(Value::Null), |bytes| self.read_field(column, row, place, bytes, losses))
        };
        Ok(Value::Row(row.fields(), cells.into_iter().enumerate().map(read).collect::<Result<_>>()?))
    }

    /// Reads a count, then presence bits for that many entries of `types`, then the values.
    fn read_entries<'a>(
        &self,
        name: &str,
        types: &[&HiveType],
        input: &mut DataInput<'a>,
        losses: &Losses,
    ) -> Result<Vec<Value<'a>>> {
        let count = usize::try_from(input.vint()?).map_err(|_| Error::corrupt("the count is negative"))?
            * types.len();
        let presence = input.take(count.div_ceil(8))?;
        let read = |index: usize| match (presence[index / 8] >> (index % 8) & 1, types[index % types.len()]) {
            (0, _) => Ok(Value::Null),
            (_, wanted) => self.read_value(name, wanted, take_value(wanted, input)?, losses),
        };
        (0..count).map(read).collect()
    }

    fn read_value<'a>(
        &self,
        name: &str,
        wanted: &HiveType,
        bytes: &'a [u8],
        losses: &Losses,
    ) -> Result<Value<'a>> {
        DataInput::read_all(bytes, |input| {
            Ok(match &wanted.shape {
                Shape::Struct(_) => self.read_struct(Some(name), wanted, input.take_rest(), losses)?,
                Shape::List(item) => Value::List(self.read_entries(name, &[item], input, losses)?),
                Shape::Map(key, value) => {
                    let mut entries = self.read_entries(name, &[key, value], input, losses)?.into_iter();
                    super::map(
                        std::iter::from_fn(|| Some((entries.next()?, entries.next()?))).collect(),
                        name,
                        losses,
                    )?
                }
                Shape::Union(choices) => {
                    let tag = usize::from(input.u8()?);
                    let choice = choices
                        .get(tag)
                        .ok_or_else(|| Error::corrupt(format!("the union has no tag {tag}")))?;
                    let is_null = input.remaining().is_empty();
                    wanted.union(
                        tag,
                        if is_null {
                            Value::Null
                        } else {
                            self.read_value(name, choice, take_value(choice, input)?, losses)?
                        },
                    )
                }
                _ if wanted.data_type == Type::String => {
                    wanted.string(utf8(input.take_rest())?, name, losses)?
                }
                _ => self.read_scalar(name, &wanted.data_type, input, losses)?,
            })
        })
    }

    fn read_scalar<'a>(
        &self,
        name: &str,
        data_type: &Type,
        input: &mut DataInput<'a>,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        Ok(match (data_type, &self.clock) {
            (Type::Bool, _) => Value::Bool(input.bool()?),
            (Type::Int8, _) => Value::Int(input.i8()?.into()),
            (Type::Int16, _) => Value::Int(input.i16()?.into()),
            (Type::Int32, _) => Value::Int(input.vint()?.into()),
            (Type::Int64, _) => Value::Int(input.vlong()?),
            (Type::Float32, _) => Value::Float32(input.f32()?),
            (Type::Float64, _) => Value::Float64(input.f64()?),
            (Type::Bytes, _) => Value::Bytes(input.take_rest().into()),
            (Type::Date, clock) => {
                let stored = Date::from_days(input.vlong()?)?;
                match (calendar::from_julian(stored)?, clock) {
                    (julian, Clock::Zoned(_)) => Value::Date(julian),
                    (julian, Clock::Unknown) if julian != stored && losses.minds(name) => {
                        return Err(lacks_zone("a date before 1582"));
                    }
                    _ => Value::Date(stored),
                }
            }
            (Type::Timestamp, Clock::Zoned(zone)) => {
                Value::Timestamp(zone.java_wall_clock(read_timestamp(input)?)?)
            }
            (Type::Timestamp, Clock::Unknown) if losses.minds(name) => return Err(lacks_zone("a timestamp")),
            (Type::Timestamp, _) => Value::Timestamp(read_timestamp(input)?),
            (&Type::Decimal { precision, scale }, _) => {
                let number = read_decimal(input)?;
                if let Ok(exact) = number.rescale(precision, scale) {
                    return Ok(Value::Decimal(exact));
                }
                let rounded = scalar::round(number, precision, scale);
                let kind = if rounded.is_some() { LossKind::Rounded } else { LossKind::Unparsable };
                losses.report(kind, name, format_args!("{number} has more digits than {data_type} holds"))?;
                rounded.map_or(Value::Null, Value::Decimal)
            }
            _ => Value::Null,
        })
    }
}

fn lacks_zone(what: &str) -> Error {
    Error::usage(format!("{what} in Hive's binary form has two readings")).suggest(
        "use {timezone=none} if Hive 3.1 or later wrote it, or else name the zone of the older Hive or Spark, \
         as in {timezone=Europe/Berlin}",
    )
}

fn in_field(error: Error, name: &str) -> Error {
    if error.column().is_some() { error } else { error.context(format_args!("field {name}")) }
}

/// Passes over one value, and gives its bytes without any length in front.
#[inline]
fn take_value<'a>(wanted: &HiveType, input: &mut DataInput<'a>) -> Result<&'a [u8]> {
    let start = input.remaining();
    match wanted.data_type {
        Type::String | Type::Bytes => return input.text_bytes(),
        Type::List(_) | Type::Map(..) | Type::Row(_) => return input.bytes(),
        Type::Bool | Type::Int8 => return input.take(1),
        Type::Int16 => return input.take(2),
        Type::Float32 => return input.take(4),
        Type::Float64 => return input.take(8),
        Type::Int32 | Type::Int64 | Type::Date => _ = input.vlong()?,
        Type::Decimal { .. } => _ = (input.vlong()?, input.text_bytes()?),
        Type::Timestamp => _ = read_timestamp(input)?,
        _ => {}
    }
    Ok(&start[..start.len() - input.remaining().len()])
}

impl Content for HiveBinary {
    fn data_type(&self) -> Type {
        self.row.data_type.clone()
    }

    fn decode<'a>(&self, content: &'a [u8], losses: &Losses) -> Result<Value<'a>> {
        self.read_struct(None, &self.row, content, losses)
    }

    fn layout(&self) -> Option<&str> {
        Some(&self.layout)
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}
