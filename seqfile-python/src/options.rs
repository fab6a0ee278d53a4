//! Keyword arguments as the toolkit's options. `_options.py` declares the same names, with their types.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use seqfile_toolkit::connectors::remote::Credentials;
use seqfile_toolkit::formats::spec::{Spec, SpecKind, SpecOptions};
use seqfile_toolkit::{Error, Filter, ReadOptions, Remote, Split, WriteOptions};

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

    pub fn reading(&self, paths: &[impl AsRef<Path>]) -> Outcome<ReadOptions> {
        Ok(ReadOptions::new()
            .format(self.word("format")?)
            .recursive(self.flag("recursive")?)
            .split(self.get("split")?.map(|(start, length)| Split::new(start, length)))
            .ignore_crc(self.flag("ignore_crc")?)
            .max_record_size(self.get::<usize>("max_record_size")?)
            .max_header_size(self.get::<usize>("max_header_size")?)
            .key_as(self.text("key_as")?)
            .value_as(self.text("value_as")?)
            .key_class(self.text("key_class")?)
            .value_class(self.text("value_class")?)
            .encoding(self.word("encoding")?)
            .delimiter(self.bytes("delimiter")?)
            .separator(self.bytes("separator")?)
            .key(self.text("key")?)
            .skip_lines(self.get::<u64>("skip_lines")?)
            .no_header(self.flag("no_header")?)
            .no_quotes(self.flag("no_quotes")?)
            .keep_empty_rows(self.flag("keep_empty_rows")?)
            .null(self.bytes("null")?)
            .field_delimiter(self.byte("field_delimiter")?)
            .collection_delimiter(self.byte("collection_delimiter")?)
            .map_key_delimiter(self.byte("map_key_delimiter")?)
            .escape(self.byte("escape")?)
            .strict(self.flag("strict")?)
            .timezone(self.text("timezone")?)
            .remote(self.remote(paths)?))
    }

    pub fn filter(&self) -> Outcome<Filter> {
        let (is_inverted, mut filter) = (self.flag("invert")?, Filter::new());
        filter = self.text("regex")?.iter().try_fold(filter, |filter, pattern| filter.regex(pattern))?;
        filter = self.text("grep")?.iter().try_fold(filter, |filter, pattern| filter.grep(pattern))?;
        filter = self.get("percent")?.into_iter().try_fold(filter, Filter::percent)?;
        filter = self.get("md5")?.into_iter().try_fold(filter, Filter::md5)?;
        filter = self.bytes("prefix")?.into_iter().fold(filter, Filter::prefix);
        filter = self.bytes("start_key")?.into_iter().fold(filter, Filter::start_key);
        filter = self.bytes("stop_key")?.into_iter().fold(filter, Filter::stop_key);

        if is_inverted && filter.is_empty() {
            return Err(Error::usage("invert needs a filter, or it would drop every record").into());
        }
        Ok(filter.invert(is_inverted))
    }

    pub fn writing(&self, path: &Path) -> Outcome<WriteOptions> {
        let metadata: Option<BTreeMap<String, String>> = self.get("metadata")?;
        let options = WriteOptions::new()
            .format(self.word("format")?)
            .force(self.flag("force")?)
            .append(self.flag("append")?)
            .parts(self.get::<usize>("parts")?)
            .max_file_size(self.get::<u64>("max_file_size")?)
            .compression(self.word("compression")?)
            .codec(self.word("codec")?)
            .level(self.get::<i32>("level")?)
            .block_size(self.get::<usize>("block_size")?)
            .sync_marker(self.get::<[u8; 16]>("sync")?)
            .crc(self.flag("crc")?)
            .separator(self.bytes("separator")?)
            .null(self.bytes("output_null")?)
            .spreadsheet(self.flag("spreadsheet")?)
            .nanoseconds(self.flag("nanoseconds")?)
            .remote(self.remote(&[path])?);
        Ok(metadata.into_iter().flatten().fold(options, |options, (key, value)| options.metadata(key, value)))
    }

    /// The layouts in which keys and values are to be written.
    pub fn specs(&self) -> Outcome<[Option<Spec>; 2]> {
        let (field, item) = (self.byte("field_delimiter")?, self.byte("collection_delimiter")?);
        let (map_key, escape, null) =
            (self.byte("map_key_delimiter")?, self.byte("escape")?, self.bytes("null")?);
        let needs_hive = field.or(item).or(map_key).or(escape).is_some() || null.is_some();

        let hive = SpecOptions::default().field_delimiter(field).collection_delimiter(item);
        let hive = hive.map_key_delimiter(map_key).escape(escape).null(null);
        let parse = |text: Option<String>| text.map(|text| Spec::parse(&text, &hive)).transpose();
        let specs = [parse(self.text("key_as")?)?, parse(self.text("value_as")?)?];
        if needs_hive && !specs.iter().flatten().any(|spec| spec.kind() == SpecKind::Hive) {
            return Err(Error::usage("Hive's delimiters need a SPEC such as value_as='hive(…)'").into());
        }
        Ok(specs)
    }

    pub fn remote(&self, paths: &[impl AsRef<Path>]) -> Outcome<Remote> {
        let (endpoint, seconds) = (self.text("endpoint")?, self.get::<NonZero<u32>>("remote_timeout")?);
        let credentials = match (self.flag("anonymous")?, self.flag("instance_credentials")?) {
            (false, false) => Credentials::Environment,
            (true, false) => Credentials::Anonymous,
            (false, true) => Credentials::Instance,
            _ => return Err(Error::usage("anonymous and instance_credentials exclude each other").into()),
        };

        let timeout = seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
        let remote = endpoint.into_iter().fold(Remote::new().credentials(credentials), Remote::endpoint);
        let remote = timeout.into_iter().fold(remote, Remote::first_answer_timeout);
        remote.check_applies(paths.iter().map(|path| path.as_ref()))?;
        Ok(remote)
    }

    pub fn text(&self, name: &str) -> Outcome<Option<String>> {
        self.get(name)
    }

    pub fn flag(&self, name: &str) -> Outcome<bool> {
        Ok(self.get(name)?.unwrap_or(false))
    }

    /// The name of a format, a codec or the like.
    fn word<T: FromStr<Err = Error>>(&self, name: &str) -> Outcome<Option<T>> {
        Ok(self.text(name)?.map(|word| word.parse()).transpose()?)
    }

    fn bytes(&self, name: &str) -> Outcome<Option<Vec<u8>>> {
        match self.0.get_item(name)? {
            Some(text) if text.is_instance_of::<PyString>() => Ok(self.text(name)?.map(String::into_bytes)),
            _ => self.get(name),
        }
    }

    fn byte(&self, name: &str) -> Outcome<Option<u8>> {
        match self.bytes(name)?.as_deref() {
            None => Ok(None),
            Some(&[byte]) => Ok(Some(byte)),
            Some(_) => Err(Error::usage(format!("{name} must be one byte")).into()),
        }
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> Outcome<Option<T>> {
        let Some(value) = self.0.get_item(name)? else { return Ok(None) };
        self.0.del_item(name)?;
        if value.is_none() {
            return Ok(None);
        }

        value.extract::<T>().map(Some).map_err(|cause| {
            let cause: PyErr = cause.into();
            let message = format!("{name}: {}", cause.value(value.py()));
            match cause.is_instance_of::<PyTypeError>(value.py()) {
                true => PyTypeError::new_err(message).into(),
                false => Error::usage(message).into(),
            }
        })
    }
}
