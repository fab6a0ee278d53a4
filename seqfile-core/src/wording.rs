//! How messages name options. A library says which option it means, and each front end spells that in its own
//! way: the command line as a flag, and Python as a keyword.

use std::fmt;
use std::sync::{PoisonError, RwLock};

type Spelling = fn(&Setting) -> String;

static SPELLING: RwLock<Option<Spelling>> = RwLock::new(None);

/// An option, and perhaps a value to give it. It prints as the front end spells it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    option: String,
    value: Option<String>,
}

impl Setting {
    /// The option of this name, such as `value_as`.
    pub fn new(option: impl Into<String>) -> Self {
        Self { option: option.into(), value: None }
    }

    /// The same option with a value.
    pub fn to(self, value: impl Into<String>) -> Self {
        Self { value: Some(value.into()), ..self }
    }

    /// The option's name, with underscores between its words.
    pub fn option(&self) -> &str {
        &self.option
    }

    /// The value to give it, if a particular one is meant.
    pub fn value(&self) -> Option<&str> {
        self.value.as_deref()
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelling = *SPELLING.read().unwrap_or_else(PoisonError::into_inner);
        match (spelling, self.value()) {
            (Some(spell), _) => f.write_str(&spell(self)),
            (None, Some(value)) => write!(f, "`{}` = `{value}`", self.option),
            (None, None) => write!(f, "`{}`", self.option),
        }
    }
}

/// Sets how this process spells options in messages.
pub fn set_spelling(spell: fn(&Setting) -> String) {
    *SPELLING.write().unwrap_or_else(PoisonError::into_inner) = Some(spell);
}

/// `template` with each `{option}` and `{option=value}` spelled out. It must hold no text from a file.
pub fn worded(template: &str) -> String {
    expand(template).0
}

/// A number with its noun, as in "1 row" and "2 rows".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The worded text, and the settings that it names.
pub(crate) fn expand(mut template: &str) -> (String, Vec<Setting>) {
    let mut text = String::new();
    let mut settings = Vec::new();
    while let Some((before, rest)) = template.split_once('{')
        && let Some((inside, after)) = rest.split_once('}')
    {
        let setting = match inside.split_once('=') {
            Some((option, value)) => Setting::new(option).to(value),
            None => Setting::new(inside),
        };
        text.push_str(&format!("{before}{setting}"));
        settings.push(setting);
        template = after;
    }
    (text + template, settings)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn an_error_keeps_the_settings_that_it_names() {
        let error = Error::value("it is not {text}").suggest("use {encoding}, or {value_as=bytes}");
        assert_eq!(error.message(), "it is not {text}; use `encoding`, or `value_as` = `bytes`");
        assert_eq!(error.ways_out(), [Setting::new("encoding"), Setting::new("value_as").to("bytes")]);
    }
}
