//! `sqoop(…)`: the record classes that Sqoop generates. Each column is a null flag and then its value.

use std::sync::Arc;

use seqfile_core::class::{DataInput, Serialization};
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Decimal, Field, Fields, Time, Timestamp, Type, Value};
use seqfile_core::{Class, Error, Result};

use super::{Column, Descriptor, Layout, SpecKind};
use crate::calendar::Clock;
use crate::hive::writables::ANY_DECIMAL;

const CHOICES: &str =
    "int, bigint, real, double, boolean, varchar, varbinary, decimal(P,S), date, time, timestamp, clob, blob";

pub(super) const SQOOP: Descriptor = Descriptor {
    kind: SpecKind::Sqoop,
    options: &["timezone"],
    ..Descriptor::new(
        "sqoop",
        "sqoop(id int, name varchar)",
        "a record class that Sqoop generated",
        |parser, options| Ok(Layout::Whole(class(&parser.columns()?, options.clock()?)?)),
    )
};

fn class(columns: &[Column<'_>], clock: Clock) -> Result<Class> {
    let field = |Column { name, data_type }: &Column<'_>| {
        Ok(Field::new(
            name,
            match data_type.name.as_str() {
                "tinyint" | "smallint" | "mediumint" | "int" | "integer" => Type::Int32,
                "bigint" | "long" => Type::Int64,
                "real" => Type::Float32,
                "float" | "double" => Type::Float64,
                "boolean" | "bool" | "bit" => Type::Bool,
                "char" | "character" | "varchar" | "varchar2" | "nchar" | "nvarchar" | "longvarchar"
                | "text" | "string" | "clob" => Type::String,
                "binary" | "varbinary" | "longvarbinary" | "bytes" | "blob" => Type::Bytes,
                "decimal" | "numeric" | "number" => data_type.decimal(ANY_DECIMAL)?,
                "date" => Type::Date,
                "time" => Type::Time,
                "timestamp" | "datetime" => Type::Timestamp,
                _ => return Err(data_type.unknown(CHOICES)),
            },
        ))
    };
    let are_large =
        columns.iter().map(|column| matches!(column.data_type.name.as_str(), "clob" | "blob")).collect();
    Ok(Class::new(
        "SqoopRecord",
        Record {
            fields: columns.iter().map(field).collect::<Result<_>>()?,
            are_large,
            clock,
            losses: Losses::default(),
        },
    ))
}

#[derive(Clone)]
struct Record {
    fields: Fields,
    /// For each field, whether it is a CLOB or BLOB.
    are_large: Vec<bool>,
    clock: Clock,
    losses: Losses,
}

impl Record {
    fn read_column<'a>(
        &self,
        field: &Field,
        is_large: bool,
        input: &mut DataInput<'a>,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let data_type = field.data_type();
        let local = |millis| self.local(millis, losses.minds(field.name()));
        match input.u8()? {
            0 => {}
            1 => return Ok(Value::Null),
            other => {
                return Err(Error::corrupt(format!(
                    "its null flag is {other}, so an earlier type must be wrong"
                )));
            }
        }
        if is_large && input.bool()? {
            let _ = input.text()?;
            let file = input.text()?;
            return Err(Error::value(format!(
                "Sqoop stored this large object outside the file, in {file:.200}"
            )));
        }

        Ok(match *data_type {
            Type::Int32 => Value::Int(input.i32()?.into()),
            Type::Int64 => Value::Int(input.i64()?),
            Type::Float32 => Value::Float32(input.f32()?),
            Type::Float64 => Value::Float64(input.f64()?),
            Type::Bool => Value::Bool(input.bool()?),
            Type::String => Value::String(input.text()?.into()),
            Type::Bytes => Value::Bytes(input.bytes()?.into()),
            Type::Date => {
                let moment = local(input.i64()?)?;
                let midnight = Timestamp::new(moment.date(), Time::from_nanos(0)?);
                if moment != midnight && !self.clock.zone().is_some_and(|zone| zone.skips(midnight)) {
                    let cause = format_args!("{moment} is cut to its date, so the zone may be the wrong one");
                    losses.report(LossKind::Cut, field.name(), cause)?;
                }
                Value::Date(moment.date())
            }
            Type::Time => Value::Time(local(input.i64()?)?.time()),
            Type::Decimal { precision, scale } => {
                let stored_scale = input.i32()?;
                let unscaled = if input.bool()? {
                    input.i64()?.into()
                } else {
                    input.text()?.parse::<Decimal>()?.unscaled()
                };
                let number = Decimal::new(unscaled, stored_scale)?;
                Value::Decimal(if *data_type == ANY_DECIMAL {
                    number
                } else {
                    number.rescale(precision, scale)?
                })
            }
            _ => {
                let millis = input.i64()?;
                let nanos = input.i32()?;
                let second = local(millis.saturating_sub(millis.rem_euclid(1000)))?;
                Value::Timestamp(Timestamp::from_nanos(second.nanos() + i128::from(nanos))?)
            }
        })
    }

    /// What Sqoop's clock showed at this moment. That must be known if the column `is_wanted`.
    fn local(&self, millis: i64, is_wanted: bool) -> Result<Timestamp> {
        match (&self.clock, Timestamp::from_millis(millis)?) {
            (Clock::Zoned(zone), stored) => zone.java_wall_clock(stored),
            (Clock::Unknown, _) if is_wanted => {
                Err(Error::usage("Sqoop's dates and times depend on the zone that it ran in")
                    .suggest("name it, as in {timezone=UTC} or {timezone=Europe/Berlin}"))
            }
            (_, stored) => Ok(stored),
        }
    }

    fn read_row<'a>(&self, input: &mut DataInput<'a>, losses: &Losses) -> Result<Value<'a>> {
        let values = self.fields.iter().zip(&self.are_large).map(|(field, &is_large)| {
            self.read_column(field, is_large, input, losses).map_err(|error| error.in_column(field.name()))
        });
        Ok(Value::Row(self.fields.clone(), values.collect::<Result<_>>()?))
    }
}

impl Serialization for Record {
    fn data_type(&self) -> Type {
        Type::Row(self.fields.clone())
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        self.read_row(input, &self.losses)
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        self.read_row(input, Losses::ignored()).map(drop)
    }

    fn with_losses(&self, losses: &Losses) -> Option<Arc<dyn Serialization>> {
        Some(Arc::new(Self { losses: losses.clone(), ..self.clone() }))
    }
}
