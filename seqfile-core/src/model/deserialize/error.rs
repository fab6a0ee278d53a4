//! serde's complaints as our errors.

use std::fmt::Display;

use serde_core::de::{self, Expected, Unexpected};

use crate::{Error, ErrorKind};

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::value(message)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match found {
            Unexpected::Unit => {
                Self::value(format!("expected {expected}, but found null")).hint("use an `Option`")
            }
            _ => Self::invalid_value(found, expected),
        }
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::value(format!("expected {expected}, but found {:.80}", found.to_string()))
    }

    // The next two are faults of the struct and not of one record, so no record is set aside for them.
    fn missing_field(name: &'static str) -> Self {
        Self::new(ErrorKind::Mismatch, format!("there is no `{name}`, which the struct needs"))
    }

    fn unknown_field(name: &str, _known: &'static [&'static str]) -> Self {
        Self::new(ErrorKind::Mismatch, format!("the struct has no field `{name:.100}`"))
    }
}
