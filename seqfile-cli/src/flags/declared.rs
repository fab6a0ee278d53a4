//! Flags made from the toolkit's declarations of options.

use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use seqfile_toolkit::Format;
use seqfile_toolkit::formats::spec;
use seqfile_toolkit::options::{Declaration, Declared, Given, Kind};

/// Some or all of a struct of options.
pub trait Offer {
    type Options: Declared + 'static;
    /// Whether the flags may stand before or after any command.
    const IS_GLOBAL: bool = false;

    fn offers(_option: &Declaration) -> bool {
        true
    }
}

impl<T: Declared + 'static> Offer for T {
    type Options = T;
}

/// A flag for each option on offer, and the options that they set.
pub struct Flags<T: Offer> {
    pub options: T::Options,
    typed: Vec<(&'static str, Given)>,
}

impl<T: Offer> Flags<T> {
    fn declared() -> impl Iterator<Item = &'static Declaration> {
        T::Options::declared().into_iter().filter(|option| T::offers(option))
    }

    /// Each option that was set, with what was typed for it.
    pub fn typed(&self) -> impl Iterator<Item = &(&'static str, Given)> {
        self.typed.iter()
    }

    /// What was typed for the option of this name.
    pub fn text_of(&self, option: &str) -> Option<String> {
        self.typed().find_map(|(name, given)| match given {
            Given::Typed(text) if *name == option => Some(text.to_string_lossy().into()),
            _ => None,
        })
    }
}

impl<T: Offer> Args for Flags<T> {
    fn augment_args(command: Command) -> Command {
        let place = |flag: Arg| if T::IS_GLOBAL { flag.global(true).display_order(910) } else { flag };
        command.args(Self::declared().map(flag::<T::Options>).map(place))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Offer> FromArgMatches for Flags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self { options: T::Options::default(), typed: Vec::new() };
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for option in Self::declared() {
            let values: Vec<_> = match option.kind {
                Kind::Switch => matches.get_flag(option.name).then_some(Given::On).into_iter().collect(),
                _ => matches
                    .get_many::<OsString>(option.name)
                    .into_iter()
                    .flatten()
                    .cloned()
                    .map(Given::Typed)
                    .collect(),
            };
            for given in values {
                self.options.set(option.name, &given).expect("the flag's parser accepted it");
                self.typed.push((option.name, given));
            }
        }
        Ok(())
    }
}

fn flag<T: Declared + 'static>(option: &'static Declaration) -> Arg {
    let flag = Arg::new(option.name)
        .long(option.name.replace('_', "-"))
        .short(option.short)
        .help(option.help.trim())
        .long_help(
            details(option)
                .map(|details| format!("{}\n{details}", option.help.trim()))
                .unwrap_or(option.help.trim().into()),
        )
        .help_heading(option.group)
        .hide_short_help(option.is_rare);
    let check = |text: OsString| T::default().set(option.name, &Given::Typed(text.clone())).map(|()| text);
    match option.kind {
        Kind::Switch => flag.action(ArgAction::SetTrue),
        kind => flag
            .action(if matches!(kind, Kind::Paths | Kind::Pairs) {
                ArgAction::Append
            } else {
                ArgAction::Set
            })
            .value_name(option.value_name)
            .allow_hyphen_values(option.takes_hyphen)
            .value_parser(OsStringValueParser::new().try_map(check)),
    }
}

/// The choices of an option, which the formats and the SPECs declare themselves.
fn details(option: &Declaration) -> Option<String> {
    match option.name {
        "from" | "to" => Some(format!("One of {}", Format::names(option.name == "from").join(", "))),
        "value_as" => {
            let specs = spec::help().chain([("@FILE", "the SPEC in that file")]);
            Some(specs.map(|(usage, help)| format!("  {usage:27}  {help}")).collect::<Vec<_>>().join("\n"))
        }
        _ if option.kind == Kind::Bytes => Some(r"\t, \n, \001 and \x01 each stand for one byte".into()),
        _ => None,
    }
}
