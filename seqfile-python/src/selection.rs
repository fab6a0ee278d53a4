//! The records that some paths and options select, before any is read.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::{Error, Files, Monitor, PerProcess, Query, ReadOptions, RemoteOptions, Result, Split};

use crate::engine::own;
use crate::error::Outcome;
use crate::options::Options;

/// Files that are listed once in each process, and can be opened any number of times.
pub struct Selection {
    paths: Vec<PathBuf>,
    split: Option<FileSplit>,
    reading: ReadOptions,
    remote: RemoteOptions,
    pub query: Query,
    pub nanoseconds: bool,
    /// A forked child lists them again, as a remote file holds on to the parent's connections.
    files: PerProcess<Files>,
    monitor: PerProcess<Monitor>,
}

/// A `seqtool.Split`. Unlike a plain range, it says which of the files it is in.
#[derive(FromPyObject)]
struct FileSplit {
    path: PathBuf,
    start: u64,
    length: u64,
}

impl FileSplit {
    fn choose_from(&self, files: &Files) -> Result<Files> {
        if !files.iter().any(|file| file.path() == self.path) {
            let cause = format!("the split is of {}, which is not among these files", self.path.display());
            return Err(Error::usage(cause).hint("give the same path and options as to `splits`"));
        }
        files.only_split(&self.path, Split::new(self.start, self.length))
    }
}

impl Selection {
    pub fn new(paths: Vec<PathBuf>, options: &Bound<'_, PyDict>) -> Outcome<Self> {
        Options::parse(options, |options| {
            Self::take(paths, options.declared::<Query>()?.filters(options.declared()?), options)
        })
    }

    /// All records: the options that choose some are refused.
    pub fn whole(paths: Vec<PathBuf>, options: &Bound<'_, PyDict>) -> Outcome<Self> {
        Options::parse(options, |options| Self::take(paths, Query::new(), options))
    }

    fn take(paths: Vec<PathBuf>, query: Query, options: &Options<'_>) -> Outcome<Self> {
        Ok(Self {
            paths,
            split: options.take_if("split")?,
            reading: options.declared()?,
            remote: options.declared()?,
            query,
            nanoseconds: options.flag("nanoseconds")?,
            files: PerProcess::empty(),
            monitor: PerProcess::empty(),
        })
    }

    pub fn files(&self) -> Result<Files> {
        own(&self.files, || self.list(&self.query)).cloned()
    }

    /// Lists the files anew, by any query.
    pub fn list(&self, query: &Query) -> Result<Files> {
        let reading = self.reading.clone().remote(self.remote.connect(&self.paths)?);
        let files = query.list(&reading.monitor(self.monitor().clone()), &self.paths)?;
        match &self.split {
            Some(split) => split.choose_from(&files),
            None => Ok(files),
        }
    }

    pub fn monitor(&self) -> &Monitor {
        self.monitor.get_or_init(Monitor::new)
    }
}
