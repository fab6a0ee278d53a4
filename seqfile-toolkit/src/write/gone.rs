//! What becomes of rows that an earlier run wrote, and whose input is no longer there.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use seqfile_core::{Error, ErrorKind, Result};

use super::layout::Job;
use super::listed;
use crate::options::{Declaration, Given, Kind, OptionValue};
use crate::remote::locate;
use crate::{InputFile, Remote};

/// What becomes of a partition that the input no longer has, when a job is resumed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gone {
    /// It stays in the output.
    Keep,
    /// It leaves the output too.
    Drop,
}

impl FromStr for Gone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known =
            [Self::Keep, Self::Drop].into_iter().find(|known| known.to_string().eq_ignore_ascii_case(name));
        known.ok_or_else(|| Error::usage("expected keep or drop"))
    }
}

impl fmt::Display for Gone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Keep { "keep" } else { "drop" })
    }
}

/// The size that each input of a unit had, by its path.
pub type InputSizes = BTreeMap<String, u64>;

/// What becomes of a unit of an earlier run.
#[derive(Debug, PartialEq, Eq)]
pub enum Fate {
    /// It stays as long as it is up to date.
    Follows,
    /// It stays although its partition is gone.
    Kept,
}

/// Knows what a job has, and what its options allow.
pub struct Judge<'a> {
    job: &'a Job<'a>,
    /// Those of the job's inputs that have bytes.
    inputs: HashSet<String>,
    /// The folders of the output that some input goes to, each with how many bytes do.
    folders: HashMap<&'a Path, u64>,
}

impl<'a> Judge<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let inputs =
            job.files.iter().filter(|file| file.size() != Some(0)).map(ToString::to_string).collect();
        let mut folders = HashMap::new();
        for unit in job.units.iter().filter(|unit| !unit.indexes.is_empty()) {
            let bytes: u64 = unit.inputs(job.files).into_iter().filter_map(InputFile::size).sum();
            *folders.entry(&*unit.folder).or_default() += bytes;
        }
        Self { job, inputs, folders }
    }

    /// Whether the job does not have this input, or has it without a byte.
    pub fn lacks(&self, input: &str) -> bool {
        !self.inputs.contains(input)
    }

    /// The fate of a unit in `folder` that was made of `inputs`, or else those of them whose rows may not be lost.
    pub fn fate<'i>(&self, folder: &Path, inputs: &'i InputSizes) -> Result<Fate, Vec<&'i str>> {
        let Job { files, options, follows_partitions, .. } = *self.job;
        let missing: Vec<_> = inputs
            .iter()
            .filter(|(input, size)| **size > 0 && self.lacks(input))
            .map(|(input, _)| &**input)
            .collect();
        let is_unpartitioned = files.table.as_ref().is_some_and(|table| table.partition_types.is_empty());
        let (is_rewritten, is_gone) = match self.folders.get(folder) {
            // Such a table is one partition, wherever its rows went.
            _ if is_unpartitioned => (!self.inputs.is_empty(), false),
            _ if !follows_partitions => (false, false),
            // Files without a byte look more like an accident than like a rewrite.
            Some(bytes) => (*bytes > 0, false),
            None => (false, true),
        };
        // A table's history keeps the old rows, and the source's definition says that the new files replace them.
        let is_safe = options.table_format().is_some() && files.table.is_some();

        match options.gone {
            _ if missing.is_empty() => Ok(Fate::Follows),
            Some(Gone::Drop) => Ok(Fate::Follows),
            Some(Gone::Keep) if is_rewritten => Ok(Fate::Follows),
            Some(Gone::Keep) if is_gone => Ok(Fate::Kept),
            None if options.force || is_rewritten && is_safe => Ok(Fate::Follows),
            _ => Err(missing),
        }
    }

    /// Refuses to convert everything again if any of these units, each a folder and its inputs, is to be kept.
    pub fn check_new_start<'i>(&self, units: impl Iterator<Item = (&'i Path, &'i InputSizes)>) -> Result<()> {
        let kept = units.filter(|(folder, inputs)| self.fate(folder, inputs) == Ok(Fate::Kept));
        let folders: BTreeSet<_> = kept.map(|(folder, _)| folder.display().to_string()).collect();
        if folders.is_empty() {
            return Ok(());
        }
        let cause = format!("a new start cannot keep {}, which the input no longer has", listed(folders));
        Err(Error::new(ErrorKind::Exists, cause).hint("write to another folder"))
    }

    /// Refuses to go on if any of these units, each a folder and its inputs, would lose rows unasked.
    pub fn check<'i>(&self, units: impl Iterator<Item = (&'i Path, &'i InputSizes)>) -> Result<()> {
        let missing: BTreeSet<_> =
            units.filter_map(|(folder, inputs)| self.fate(folder, inputs).err()).flatten().collect();
        if missing.is_empty() {
            return Ok(());
        }
        let cause = format!(
            "it holds the rows of what is no longer among the inputs, or is empty now: {}",
            listed(missing)
        );
        Err(Error::new(ErrorKind::Exists, cause).suggest(match self.job.options.gone {
            Some(_) => "only whole partitions can be kept, so bring back the same inputs, or drop those rows with {gone=drop}",
            None if self.job.follows_partitions => {
                "bring back the same inputs, keep such partitions with {gone=keep}, or drop those rows with {gone=drop} or {force}"
            }
            None => "bring back the same inputs, or drop those rows with {force}",
        }))
    }
}

/// Whether an input of an earlier job no longer exists, or has no bytes.
pub fn is_lost(input: &str, remote: &Remote) -> bool {
    let found = locate(remote, input.as_ref()).and_then(|input| input.stat());
    !found.is_ok_and(|found| found.is_some_and(|entry| entry.size() > 0))
}

impl OptionValue for Gone {
    const KIND: Kind = Kind::Text;

    fn read(_: &Declaration, given: &Given) -> Result<Self> {
        given.text()?.parse()
    }

    fn spelled(&self) -> String {
        self.to_string()
    }
}
