//! The keys of an upsert into SQLite. It holds times as text, so one matches only if it is spelled as the table's.

use seqfile_core::model::{Field, Time, Type, Value};
use seqfile_core::{Error, Result};

use super::fit::plain;
use crate::sql::Dialect;
use crate::sql::driver::Connection;
use crate::sql::table::Table;

/// How the keys in a column are spelled.
pub(super) enum Keys {
    AsWeSpell,
    Alike(Spelling),
    /// In no one way that we know, as this one shows.
    Unlike(String),
}

#[derive(Clone, Copy)]
pub(super) struct Spelling {
    separator: char,
    fraction: Fraction,
    zone: &'static str,
}

/// How many digits of a second are written.
#[derive(Clone, Copy)]
enum Fraction {
    /// None, 3, 6 or 9.
    InThrees,
    AtLeast(usize),
    /// As Python does.
    NoneOrSix,
}

impl Keys {
    /// Looks at all the keys in the column at `place`, which a query gives as `described`.
    pub fn survey(
        connection: &mut dyn Connection,
        table: &Table,
        place: usize,
        described: &Type,
    ) -> Result<Self> {
        let data_type = if *described == Type::String { table.fields[place].data_type() } else { described };
        let has_spellings = matches!(
            data_type,
            Type::Date | Type::Time | Type::Timestamp | Type::Instant | Type::Decimal { .. }
        );
        if table.dialect != Dialect::Sqlite || !has_spellings {
            return Ok(Self::AsWeSpell);
        }

        let column = &table.columns[place];
        let decode = connection.decoder();
        let query = format!("SELECT {column} || '' FROM {} WHERE typeof({column}) = 'text'", table.name);
        let mut spellings = Spelling::all();
        let mut keys = Self::AsWeSpell;
        connection.scan(&query, &[Field::new("key", Type::String)], &mut |mut row| {
            let stored = plain(decode(&mut row, &Type::String)?);
            if let Some(key) = read(&stored, data_type).filter(|_| !spellings.is_empty()) {
                spellings.retain(|spelling| spelling.write(&key) == stored);
                keys =
                    spellings.first().map_or_else(|| Self::Unlike(stored.to_string()), |&it| Self::Alike(it));
            }
            Ok(())
        })?;
        Ok(keys)
    }

    pub fn respell<'a>(&self, key: Value<'a>) -> Result<Value<'a>> {
        match (self, key) {
            (Self::AsWeSpell, key) | (_, key @ Value::String(_)) => Ok(key),
            (Self::Alike(spelling), key) => Ok(Value::String(spelling.write(&key).into())),
            (Self::Unlike(example), _) => Err(Error::value(format!(
                "the table spells its keys in several ways or an unusual one, such as '{example:.60}', so some would \
                 not match"
            ))
            .hint("spell them all alike, as SQLite's datetime() does")),
        }
    }
}

fn read<'a>(text: &'a str, data_type: &Type) -> Option<Value<'a>> {
    match data_type {
        Type::Timestamp | Type::Instant => {
            Value::parse(text, &Type::Timestamp).or_else(|_| Value::parse(text, &Type::Instant)).ok()
        }
        _ => Value::parse(text, data_type).ok(),
    }
}

impl Spelling {
    /// Our own comes first.
    fn all() -> Vec<Self> {
        use Fraction::{AtLeast, InThrees, NoneOrSix};

        let mut all = Vec::new();
        for fraction in [InThrees, NoneOrSix, AtLeast(0), AtLeast(3), AtLeast(6), AtLeast(9)] {
            for separator in [' ', 'T'] {
                all.extend(["", "+00:00", "Z"].map(|zone| Self { separator, fraction, zone }));
            }
        }
        all
    }

    fn write(self, key: &Value<'_>) -> String {
        match key {
            Value::Timestamp(moment) | Value::Instant(moment) => {
                format!("{}{}{}{}", moment.date(), self.separator, self.time(moment.time()), self.zone)
            }
            Value::Time(time) => self.time(*time),
            _ => plain(key.clone()).into_owned(),
        }
    }

    fn time(self, time: Time) -> String {
        let text = time.to_string();
        let (clock, digits) = text.split_once('.').unwrap_or((&text, ""));
        let width = match self.fraction {
            Fraction::InThrees => digits.len(),
            Fraction::AtLeast(width) => width,
            Fraction::NoneOrSix if digits.is_empty() => 0,
            Fraction::NoneOrSix => 6,
        };
        match format!("{:0<width$}", digits.trim_end_matches('0')) {
            digits if digits.is_empty() => clock.into(),
            digits => format!("{clock}.{digits}"),
        }
    }
}
