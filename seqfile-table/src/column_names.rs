//! The columns that an option names.

use std::fmt;

use seqfile_core::model::Fields;
use seqfile_core::{Error, IntoOption, Result};

use crate::find_column;

/// Some columns: a list of their names, or one text with commas between them, as in `"a,b"`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnNames {
    names: Vec<String>,
    /// The text that they were cut from. A column that has all of it as its name comes first.
    text: Option<String>,
}

impl ColumnNames {
    /// Their places among `fields`.
    pub fn places(&self, fields: &Fields) -> Result<Vec<usize>> {
        if let Some(text) = &self.text {
            match find_column(fields, text) {
                Err(_) if text.contains(',') => {}
                whole => return Ok(vec![whole?]),
            }
        }
        if self.names.is_empty() {
            return Err(Error::usage("the list of columns is empty"));
        }
        let mut places = Vec::new();
        for name in &self.names {
            let place = find_column(fields, name)?;
            if places.contains(&place) {
                return Err(Error::usage(format!("the column {} is named twice", fields[place].name())));
            }
            places.push(place);
        }
        Ok(places)
    }

    /// Every name that may be meant, before the columns are known.
    pub fn candidates(&self) -> impl Iterator<Item = &str> {
        self.names.iter().chain(&self.text).map(String::as_str)
    }
}

impl From<&str> for ColumnNames {
    fn from(text: &str) -> Self {
        Self { names: text.split(',').map(|name| name.trim().into()).collect(), text: Some(text.into()) }
    }
}

impl<S: Into<String>> FromIterator<S> for ColumnNames {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), text: None }
    }
}

impl fmt::Display for ColumnNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.text {
            Some(text) => f.write_str(text),
            None => f.write_str(&self.names.join(",")),
        }
    }
}

impl IntoOption<ColumnNames> for &str {
    fn into_option(self) -> Option<ColumnNames> {
        Some(self.into())
    }
}

impl IntoOption<ColumnNames> for String {
    fn into_option(self) -> Option<ColumnNames> {
        Some(self.as_str().into())
    }
}

impl<S: Into<String>, const N: usize> IntoOption<ColumnNames> for [S; N] {
    fn into_option(self) -> Option<ColumnNames> {
        Some(self.into_iter().collect())
    }
}

impl<S: Into<String>> IntoOption<ColumnNames> for Vec<S> {
    fn into_option(self) -> Option<ColumnNames> {
        Some(self.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use seqfile_core::model::{Field, Type};

    use super::*;

    #[test]
    fn a_list_can_name_what_a_text_cannot() {
        let fields: Fields = ["a", "b", "a,b"].map(|name| Field::new(name, Type::String)).into();
        let places = |names: ColumnNames| names.places(&fields).ok();
        assert_eq!(places("b, a".into()), Some(vec![1, 0]));
        assert_eq!(places("a,b".into()), Some(vec![2]));
        assert_eq!(places(ColumnNames::from_iter(["a", "b"])), Some(vec![0, 1]));
        assert_eq!(places(ColumnNames::from_iter(["a,b", "a"])), Some(vec![2, 0]));
        assert_eq!([places("a,a".into()), places("a,c".into())], [None, None]);
    }
}
