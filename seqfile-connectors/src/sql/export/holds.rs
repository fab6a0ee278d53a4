//! What a column can hold unchanged, by its declared type.

use seqfile_core::model::Type;

use super::affinity::Affinity;
use crate::sql::Dialect;

pub(super) enum Holds {
    /// It stores a value as it is, or the database refuses that.
    Anything,
    Bool,
    /// Integers too, with no places.
    Decimal {
        places: i32,
    },
    Float {
        is_single: bool,
        places: Option<i32>,
    },
    /// A padded column forgets the blanks at the end of a shorter text.
    Text {
        length: Option<usize>,
        is_padded: bool,
    },
    /// With a length, shorter values are padded with zeros.
    Bytes {
        length: Option<usize>,
    },
    /// A date or a time of this type, with so many digits of a second.
    Time {
        data_type: Type,
        digits: usize,
    },
    /// Text that we do not read, such as an interval, with so many digits of a second.
    Span {
        digits: usize,
    },
    /// MySQL's `ENUM`, or its `SET`.
    Choice {
        words: Vec<String>,
        is_set: bool,
    },
    /// MySQL's `YEAR`.
    Year,
    /// PostgreSQL's arrays, and whether their items are JSON.
    Array {
        item: Box<Holds>,
        is_json: bool,
    },
    Sqlite(Affinity),
}

impl Holds {
    /// For a column that was declared as `type_name`, if that is known, and that a query gives as `described`.
    pub fn new(dialect: Dialect, type_name: &str, described: &Type) -> Self {
        match dialect {
            Dialect::Sqlite if *described == Type::Bytes => Self::Bytes { length: None },
            Dialect::Sqlite => Affinity::new(type_name, described).map_or(Self::Anything, Self::Sqlite),
            _ => Self::declared(dialect, type_name).unwrap_or_else(|| Self::described(described)),
        }
    }

    fn declared(dialect: Dialect, type_name: &str) -> Option<Self> {
        let is_postgres = dialect == Dialect::Postgres;
        if let Some(item) = type_name.strip_suffix("[]").filter(|_| is_postgres) {
            let is_json = matches!(item, "json" | "jsonb");
            return Some(Self::Array { item: Box::new(Self::new(dialect, item, &Type::String)), is_json });
        }

        let numbers: Vec<i32> = type_name.split(['(', ',', ')']).filter_map(|it| it.parse().ok()).collect();
        let size = numbers.first().map(|&size| size as usize);
        let places = numbers.get(1).copied();
        let digits = size.unwrap_or(if is_postgres { 6 } else { 0 });
        let time = |data_type| Self::Time { data_type, digits };
        let has_zone = type_name.ends_with("with time zone");

        Some(match type_name.split(['(', ' ']).next()? {
            "boolean" => Self::Bool,
            "smallint" | "integer" | "bigint" => Self::Decimal { places: 0 },
            "numeric" | "decimal" => Self::Decimal { places: places.unwrap_or(i32::MAX) },
            "money" => Self::Decimal { places: 2 },
            "real" | "float" => Self::Float { is_single: true, places },
            "double" => Self::Float { is_single: false, places },
            "char" | "character" | "varchar" => {
                Self::Text { length: size, is_padded: !type_name.contains("var") }
            }
            "name" => Self::Text { length: Some(63), is_padded: false },
            "\"char\"" => Self::Text { length: Some(1), is_padded: false },
            "bit" if is_postgres => Self::Anything,
            "bytea" => Self::Bytes { length: None },
            "binary" => Self::Bytes { length: size },
            "date" => time(Type::Date),
            "time" if has_zone => Self::Span { digits },
            "interval" => Self::Span { digits },
            "time" => time(Type::Time),
            "timestamp" if has_zone || !is_postgres => time(Type::Instant),
            "timestamp" | "datetime" => time(Type::Timestamp),
            "year" if !is_postgres => Self::Year,
            kind @ ("enum" | "set") if !is_postgres => {
                Self::Choice { words: words(type_name), is_set: kind == "set" }
            }
            _ => return None,
        })
    }

    fn described(data_type: &Type) -> Self {
        match data_type {
            Type::Bool => Self::Bool,
            Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => Self::Decimal { places: 0 },
            Type::Decimal { scale, .. } => Self::Decimal { places: (*scale).into() },
            Type::Float32 | Type::Float64 => {
                Self::Float { is_single: *data_type == Type::Float32, places: None }
            }
            Type::Bytes => Self::Bytes { length: None },
            Type::Date | Type::Time | Type::Timestamp | Type::Instant => {
                Self::Time { data_type: data_type.clone(), digits: 9 }
            }
            _ => Self::Text { length: None, is_padded: false },
        }
    }

    /// Whether the empty string is one of its values.
    pub fn takes_text(&self) -> bool {
        match self {
            Self::Anything | Self::Text { .. } | Self::Bytes { .. } | Self::Choice { .. } => true,
            Self::Sqlite(affinity) => affinity.takes_text(),
            _ => false,
        }
    }
}

/// The words in a type such as `enum('a','it''s')`.
fn words(type_name: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut characters = type_name.chars().peekable();
    while characters.any(|c| c == '\'') {
        let mut word = String::new();
        while let Some(character) = characters.next() {
            match character {
                '\'' if characters.next_if_eq(&'\'').is_none() => break,
                '\\' => word.extend(characters.next().map(|c| if c == 'n' { '\n' } else { c })),
                _ => word.push(character),
            }
        }
        words.push(word);
    }
    words
}
