//! The one request that goes down to a table's source.
//!
//! A source may use it to read less, and may as well ignore it: whatever it lets through is decided above it.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use seqfile_core::model::{Field, Value};

/// What a job wants of a table.
#[derive(Debug, Clone, Default)]
pub struct Scan {
    /// The names of the columns that are looked at, in any letter case. The others may be given as null.
    pub columns: Option<Vec<String>>,
    /// Only rows that meet it are wanted.
    pub condition: Option<Arc<dyn Condition>>,
    /// No more rows than this are wanted, counted after the condition.
    pub limit: Option<u64>,
}

/// A condition, as far as a source needs to know it.
pub trait Condition: Debug + Send + Sync + RefUnwindSafe {
    /// Whether any row could meet it. `bounds` says what is known of the column at a place in `fields`.
    fn may_hold(&self, fields: &[Field], bounds: &dyn Fn(usize) -> Option<Bounds>) -> bool;
}

/// What is known of a column's values in a partition or a row group.
#[derive(Debug, Clone)]
pub enum Bounds {
    /// All are this one, which is the text of a folder's name if the table declares no type for it.
    Constant {
        /// The value in every row.
        value: Value<'static>,
        /// Whether it is a folder's text, whose type no table declares.
        is_untyped: bool,
    },
    /// Each is null, or from `least` to `greatest`.
    Range {
        /// No value is below it.
        least: Value<'static>,
        /// No value is above it.
        greatest: Value<'static>,
        /// Whether any row may be null.
        may_be_null: bool,
    },
}

impl Scan {
    /// Whether the job looks at this column.
    pub fn wants(&self, field: &Field) -> bool {
        self.columns
            .as_ref()
            .is_none_or(|names| names.iter().any(|name| name.to_lowercase() == field.name().to_lowercase()))
    }

    /// Whether rows with such values could be wanted.
    pub fn may_want(&self, fields: &[Field], bounds: &dyn Fn(usize) -> Option<Bounds>) -> bool {
        self.condition.as_ref().is_none_or(|condition| condition.may_hold(fields, bounds))
    }

    /// How many rows a source need give at most.
    pub fn row_limit(&self) -> Option<u64> {
        self.limit.filter(|_| self.condition.is_none())
    }
}
