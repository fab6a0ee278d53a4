//! The parameters of `read_seq`, made from the toolkit's declarations of options.

use seqfile_toolkit::options::{Declaration, Declared, Given, Kind, declaration_of, for_reading};
use seqfile_toolkit::wording::Setting;
use seqfile_toolkit::{Error, Result};

/// The one parameter that is no option for reading.
pub const NANOSECONDS: &str = "nanoseconds";
/// Words of SQL, which need quotes to be names.
const RESERVED: [&str; 4] = ["where", "select", "limit", "null"];

/// The name and kind of each named parameter.
pub fn all() -> impl Iterator<Item = (&'static str, Kind)> {
    let offered = for_reading().into_iter().filter(|option| is_offered(option));
    offered.map(|option| (option.keyword, option.kind)).chain([(NANOSECONDS, Kind::Switch)])
}

/// A query has no way to tell which files were damaged.
fn is_offered(option: &Declaration) -> bool {
    option.name != "keep_going"
}

/// The arguments of a call, as text. A list gives several values, and NULL none.
pub struct Arguments {
    pub paths: Vec<String>,
    pub named: Vec<(&'static str, Vec<String>)>,
}

impl Arguments {
    fn values(&self, name: &str) -> &[String] {
        self.named.iter().find(|(known, _)| *known == name).map_or(&[], |(_, values)| values)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.values(name) == ["true"]
    }

    /// All the options that `T` declares. SQL's strings have no escapes, so they are read as on the command line.
    pub fn options<T: Declared>(&self) -> Result<T> {
        let mut options = T::default();
        for option in T::declared() {
            let values = self.values(option.keyword);
            let mut set =
                |given| options.set(option.name, &given).map_err(|error| error.context(option.setting()));
            match option.kind {
                Kind::Switch => {
                    self.is_on(option.keyword).then_some(Given::On).into_iter().try_for_each(set)?
                }
                kind if values.len() > 1 && kind != Kind::Paths => {
                    return Err(Error::usage(format!("{} takes one value, not a list", option.setting())));
                }
                _ => values.iter().try_for_each(|text| set(Given::Typed(text.into())))?,
            }
        }
        Ok(options)
    }
}

/// How messages spell an option: `recursive := true`, `value_as := 'bytes'` or just `value_as`.
pub fn spell(setting: &Setting) -> String {
    let option = declaration_of(setting);
    let name = option.map_or(setting.option(), |option| option.keyword);
    let name = if RESERVED.contains(&name) { format!("\"{name}\"") } else { name.into() };
    match (option.map(|option| option.kind), setting.value()) {
        (Some(Kind::Switch), _) => format!("{name} := true"),
        (_, Some(text)) => format!("{name} := '{text}'"),
        (_, None) => format!("`{name}`"),
    }
}
