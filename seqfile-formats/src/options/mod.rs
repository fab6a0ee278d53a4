//! Options, each declared once. The command line and Python build their flags and keywords from the declarations.

mod values;

use std::ffi::OsString;

use seqfile_core::wording::Setting;
use seqfile_core::{Error, Result};

pub use values::{OptionValue, PlainValue, Slot, seconds, size, unescape};

/// What a front end needs to know of an option.
#[derive(Debug, Clone, Copy)]
pub struct Declaration {
    /// Its name in messages, and with hyphens its flag.
    pub name: &'static str,
    /// Its name in Python.
    pub keyword: &'static str,
    /// What it does, in one sentence.
    pub help: &'static str,
    /// The kind of its value.
    pub kind: Kind,
    /// What stands for its value in the help, such as `SIZE`.
    pub value_name: &'static str,
    /// Its heading in the help.
    pub group: &'static str,
    /// Its flag of one letter.
    pub short: Option<char>,
    /// Whether the short help leaves it out.
    pub is_rare: bool,
    /// Whether its value may start with a hyphen.
    pub takes_hyphen: bool,
}

impl Declaration {
    /// An option whose flag and keyword are both `name`.
    pub const fn new(name: &'static str, help: &'static str, kind: Kind, group: &'static str) -> Self {
        let takes_hyphen = matches!(kind, Kind::Bytes);
        Self {
            name,
            keyword: name,
            help,
            kind,
            value_name: "N",
            group,
            short: None,
            is_rare: false,
            takes_hyphen,
        }
    }

    /// The same under another name than its field has.
    pub const fn named(self, name: &'static str) -> Self {
        Self { name, keyword: name, ..self }
    }

    /// The same under another name in Python.
    pub const fn keyword(self, keyword: &'static str) -> Self {
        Self { keyword, ..self }
    }

    /// The same with this word for its value.
    pub const fn value(self, value_name: &'static str) -> Self {
        Self { value_name, ..self }
    }

    /// The same with a flag of one letter too.
    pub const fn short(self, letter: char) -> Self {
        Self { short: Some(letter), ..self }
    }

    /// The same, left out of the short help.
    pub const fn rare(self) -> Self {
        Self { is_rare: true, ..self }
    }

    /// The same, with values that may start with a hyphen.
    pub const fn hyphen(self) -> Self {
        Self { takes_hyphen: true, ..self }
    }

    /// The option as messages name it.
    pub fn setting(&self) -> Setting {
        Setting::new(self.name)
    }
}

/// The kinds of value that options take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// On or off.
    Switch,
    /// A count, a size or a time.
    Number,
    /// A name, a list or an expression.
    Text,
    /// Any bytes.
    Bytes,
    /// One path.
    Path,
    /// Any number of paths.
    Paths,
    /// Any number of keys with their values.
    Pairs,
    /// A start and a length.
    Range,
    /// Sixteen bytes.
    Marker,
}

/// A value for an option.
#[derive(Debug, Clone)]
pub enum Given {
    /// For a switch.
    On,
    /// As it is typed in a shell, with escapes such as `\t` and units such as `64K`.
    Typed(OsString),
    /// Just these bytes. A number is its digits.
    Exact(Vec<u8>),
    /// A key with its value.
    Pair(String, String),
}

/// A struct of declared options.
pub trait Declared: Default {
    /// Each option with its field, in the order of the help.
    fn slots(&self) -> Vec<(&'static Declaration, &dyn Slot)>;

    /// The same, to change.
    fn slots_mut(&mut self) -> Vec<(&'static Declaration, &mut dyn Slot)>;

    /// All of its options.
    fn declared() -> Vec<&'static Declaration> {
        Self::default().slots().into_iter().map(|(option, _)| option).collect()
    }

    /// Sets the option of this name. One that may be repeated keeps its earlier values.
    fn set(&mut self, name: &str, given: &Given) -> Result<()> {
        match self.slots_mut().into_iter().find(|(option, _)| option.name == name) {
            Some((option, slot)) => slot.set(option, given),
            None => Err(Error::usage(format!("there is no option '{name}'"))),
        }
    }

    /// Gives the option of this name its default.
    fn unset(&mut self, name: &str) {
        if let Some((_, slot)) = self.slots_mut().into_iter().find(|(option, _)| option.name == name) {
            slot.unset();
        }
    }

    /// The options that are set.
    fn given(&self) -> Vec<&'static Declaration> {
        self.slots().into_iter().filter(|(_, slot)| slot.is_set()).map(|(option, _)| option).collect()
    }

    /// Whether the option of this name is set.
    fn has(&self, name: &str) -> bool {
        self.given().iter().any(|option| option.name == name)
    }

    /// The name of each option that is set, with its value in a spelling that stays from release to release.
    fn spelled(&self) -> Vec<(&'static str, String)> {
        let set = self.slots().into_iter().filter(|(_, slot)| slot.is_set());
        set.map(|(option, slot)| (option.name, slot.spelled())).collect()
    }
}

/// Declares a struct of options. Each gets a builder method, whose doc comment is its help too.
///
/// An option is `name: Type` and then, in brackets, what differs from [`Declaration::new`]. One that is `maybe Type`
/// is unset by default, and its method takes a value or an `Option` of one. A field under `nested` is a struct of
/// further options, and one under `internal` is no option.
#[macro_export]
macro_rules! options {
    (
        $(#[$doc:meta])*
        $name:ident
        $($group:literal {
            $($(#[doc = $help:literal])* $field:ident: $how:ident $type:ty [$($change:tt)*],)*
        })*
        nested { $($nested:ident: $nested_type:ty,)* }
        internal { $($internal:ident: $internal_type:ty,)* }
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default)]
        #[must_use]
        pub struct $name {
            $($(pub(crate) $field: $crate::options!(@type $how $type),)*)*
            $(pub(crate) $nested: $nested_type,)*
            $(pub(crate) $internal: $internal_type,)*
        }

        impl $name {
            const OWN: &[$crate::options::Declaration] = &[$($(
                $crate::options::Declaration::new(
                    stringify!($field),
                    concat!($($help),*),
                    $crate::options!(@kind $how $type),
                    $group,
                )$($change)*,
            )*)*];

            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $($($crate::options!(@method $(#[doc = $help])* $field $how $type);)*)*
        }

        $(impl AsMut<$nested_type> for $name {
            fn as_mut(&mut self) -> &mut $nested_type {
                &mut self.$nested
            }
        })*

        impl $crate::options::Declared for $name {
            fn slots(&self) -> Vec<(&'static $crate::options::Declaration, &dyn $crate::options::Slot)> {
                let own: Vec<&dyn $crate::options::Slot> = vec![$($(&self.$field,)*)*];
                Self::OWN.iter().zip(own)$(.chain(self.$nested.slots()))*.collect()
            }

            fn slots_mut(&mut self) -> Vec<(&'static $crate::options::Declaration, &mut dyn $crate::options::Slot)> {
                let own: Vec<&mut dyn $crate::options::Slot> = vec![$($(&mut self.$field,)*)*];
                Self::OWN.iter().zip(own)$(.chain(self.$nested.slots_mut()))*.collect()
            }
        }
    };
    (@type maybe $type:ty) => { Option<$type> };
    (@type $how:ident $type:ty) => { $type };
    (@kind maybe $type:ty) => { <$type as $crate::options::OptionValue>::KIND };
    (@kind $how:ident $type:ty) => { <$type as $crate::options::PlainValue>::KIND };
    (@method $(#[$doc:meta])* $field:ident maybe $type:ty) => {
        $(#[$doc])*
        pub fn $field(mut self, $field: impl seqfile_core::IntoOption<$type>) -> Self {
            self.$field = $field.into_option();
            self
        }
    };
    (@method $(#[$doc:meta])* $field:ident plain $type:ty) => {
        $(#[$doc])*
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field;
            self
        }
    };
    (@method $(#[$doc:meta])* $field:ident gathered $type:ty) => {};
}

/// Refuses the first of some mistakes that is made. Each is worded with `{option}`.
pub fn refuse_any(mistakes: &[(bool, &str)]) -> Result<()> {
    match mistakes.iter().find(|(is_made, _)| *is_made) {
        Some((_, mistake)) => Err(Error::usage(seqfile_core::wording::worded(mistake))),
        None => Ok(()),
    }
}
