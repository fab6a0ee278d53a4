//! What the options for reading and for writing share.

use seqfile_core::{Error, Result};

use crate::Format;

/// Declares a struct of options with a builder method for each.
///
/// Those under `optional` are unset by default, and their methods take a value or an `Option` of one.
/// Those under `gathered` get no method here.
macro_rules! options {
    (
        $(#[$doc:meta])*
        $name:ident
        optional { $($(#[$optional_doc:meta])* $optional:ident: $optional_type:ty,)* }
        defaulted { $($(#[$plain_doc:meta])* $plain:ident: $plain_type:ty,)* }
        $(gathered { $($gathered:ident: $gathered_type:ty,)* })?
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default)]
        pub struct $name {
            $(pub(crate) $optional: Option<$optional_type>,)*
            $(pub(crate) $plain: $plain_type,)*
            $($(pub(crate) $gathered: $gathered_type,)*)?
        }

        impl $name {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$optional_doc])*
                pub fn $optional(self, $optional: impl seqfile_core::IntoOption<$optional_type>) -> Self {
                    Self { $optional: $optional.into_option(), ..self }
                }
            )*
            $(
                $(#[$plain_doc])*
                pub fn $plain(self, $plain: $plain_type) -> Self {
                    Self { $plain, ..self }
                }
            )*
        }
    };
}
pub(crate) use options;

/// A flag, whether it is set, and the formats that it applies to.
pub type Rule<'a> = (&'a str, bool, &'a [Format]);

/// Refuses the first flag that is set but applies to none of the `formats` of this `side`.
pub fn check_rules(rules: &[Rule<'_>], formats: &[Format], side: &str) -> Result<()> {
    let is_idle =
        |(_, is_set, fitting): &&Rule<'_>| *is_set && !formats.iter().any(|format| fitting.contains(format));
    let (Some((flag, _, fitting)), [format, ..]) = (rules.iter().find(is_idle), formats) else {
        return Ok(());
    };

    let chooser = if side == "input" { "--from" } else { "--to" };
    let fitting: Vec<_> = fitting.iter().map(Format::to_string).collect();
    Err(Error::usage(format!("{flag} does not apply to {format} {side}"))
        .hint(format_args!("it is for {}, which {chooser} can name", fitting.join(", "))))
}

/// The one byte that CSV allows between cells.
pub fn csv_separator(separator: Option<&[u8]>) -> Result<Option<u8>> {
    match separator {
        None => Ok(None),
        Some(&[byte]) if !b"\"\r\n".contains(&byte) => Ok(Some(byte)),
        Some(_) => Err(Error::usage("a CSV separator is one byte, and neither a quote nor a line end")),
    }
}

/// The refusal of a format that was left out of this build.
#[cfg(not(all(feature = "archives", feature = "parquet")))]
pub fn missing_feature(format: Format, feature: &str) -> Error {
    Error::unsupported(format!("this build lacks {format}"))
        .hint(format_args!("build it with the feature `{feature}`"))
}
