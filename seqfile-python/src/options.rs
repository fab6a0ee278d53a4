//! Keyword arguments as the toolkit's options, by their declarations. `_options.py` gives them their types.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use seqfile_toolkit::options::{
    Declaration, Declared, Given, Kind, declaration_of, for_reading, for_writing,
};
use seqfile_toolkit::wording::Setting;
use seqfile_toolkit::{Error, RemoteOptions, WriteOptions};

use crate::error::Outcome;

/// The arguments that nothing has taken yet. One that is `None` counts as not given.
pub struct Options<'py>(Bound<'py, PyDict>);

impl<'py> Options<'py> {
    /// Lets `take` take what it knows, and refuses the rest.
    pub fn parse<T>(arguments: &Bound<'py, PyDict>, take: impl FnOnce(&Self) -> Outcome<T>) -> Outcome<T> {
        let options = Self(arguments.copy()?);
        let taken = take(&options)?;
        match options.0.keys().iter().next() {
            Some(name) => Err(PyTypeError::new_err(format!("there is no option '{name}' here")).into()),
            None => Ok(taken),
        }
    }

    /// Takes all the options that `T` declares.
    pub fn declared<T: Declared>(&self) -> Outcome<T> {
        let mut options = T::default();
        for option in T::declared() {
            for given in self.take(option.keyword, |value| convert(value, option.kind))?.unwrap_or_default() {
                options.set(option.name, &given).map_err(|error| error.context(option.keyword))?;
            }
        }
        Ok(options)
    }

    pub fn writing(&self, path: &Path) -> Outcome<WriteOptions> {
        let remote = self.declared::<RemoteOptions>()?.connect(&[path])?;
        Ok(self.declared::<WriteOptions>()?.remote(remote))
    }

    pub fn text(&self, name: &str) -> Outcome<Option<String>> {
        self.take(name, |value| value.extract())
    }

    pub fn flag(&self, name: &str) -> Outcome<bool> {
        Ok(self.take(name, |value| value.extract())?.unwrap_or(false))
    }

    /// Takes the argument if it is a `T`, and leaves any other.
    pub fn take_if<T: FromPyObjectOwned<'py>>(&self, name: &str) -> Outcome<Option<T>> {
        let taken = self.0.get_item(name)?.and_then(|value| value.extract().ok());
        if taken.is_some() {
            self.0.del_item(name)?;
        }
        Ok(taken)
    }

    fn take<T>(
        &self,
        name: &str,
        convert: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
    ) -> Outcome<Option<T>> {
        let Some(value) = self.0.get_item(name)? else { return Ok(None) };
        self.0.del_item(name)?;
        if value.is_none() {
            return Ok(None);
        }

        convert(&value).map(Some).map_err(|cause| {
            let message = format!("{name}: {}", cause.value(value.py()));
            match cause.is_instance_of::<PyTypeError>(value.py()) {
                true => PyTypeError::new_err(message).into(),
                false => Error::usage(message).into(),
            }
        })
    }
}

fn convert(value: &Bound<'_, PyAny>, kind: Kind) -> PyResult<Vec<Given>> {
    let text = |text: String| vec![Given::Exact(text.into_bytes())];
    let path = |path: PathBuf| Given::Typed(path.into());
    Ok(match kind {
        Kind::Switch => value.extract::<bool>()?.then_some(Given::On).into_iter().collect(),
        Kind::Number => text(value.extract::<i128>()?.to_string()),
        Kind::Text => text(value.extract()?),
        Kind::Bytes if value.is_instance_of::<PyString>() => text(value.extract()?),
        Kind::Bytes | Kind::Marker => vec![Given::Exact(value.extract()?)],
        Kind::Path => vec![path(value.extract()?)],
        Kind::Paths => match value.extract() {
            Ok(one) => vec![path(one)],
            Err(_) => value.extract::<Vec<PathBuf>>()?.into_iter().map(path).collect(),
        },
        Kind::Pairs => {
            let pairs: BTreeMap<String, String> = value.extract()?;
            pairs.into_iter().map(|(key, value)| Given::Pair(key, value)).collect()
        }
        Kind::Range => {
            let (start, length): (u64, u64) = value.extract()?;
            text(format!("{start}+{length}"))
        }
    })
}

/// How messages spell an option: `force=True`, `value_as='bytes'` or just `value_as`.
pub fn keyword(setting: &Setting) -> String {
    let option = declaration_of(setting);
    let name = option.map_or(setting.option(), |option| option.keyword);
    match (option.map(|option| option.kind), setting.value()) {
        (Some(Kind::Switch), _) => format!("{name}=True"),
        (Some(Kind::Number), Some(number)) => format!("{name}={number}"),
        (_, Some(text)) => format!("{name}='{text}'"),
        (_, None) => format!("`{name}`"),
    }
}

/// The kind of each keyword, for reading and for writing. A test holds `_options.py` to it.
#[pyfunction]
pub fn declared() -> [BTreeMap<&'static str, String>; 2] {
    let kind_of = |option: &Declaration| (option.keyword, format!("{:?}", option.kind));
    [for_reading(), for_writing()].map(|options| options.into_iter().map(kind_of).collect())
}
