//! Filtering SequenceFiles where they are.

mod remains;
mod survey;

use std::path::Path;

use seqfile_core::loss::{Losses, Policy};
use seqfile_core::seq::WriterBuilder;
use seqfile_core::storage::Destination;
use seqfile_core::stream::{self, Sink, Source, Staged};
use seqfile_core::wording::worded;
use seqfile_core::{Error, Result, Schema, Writer};
use seqfile_hive::metastore::Address;

use crate::options::{Declared, refuse_any};
use crate::read::ReadPlan;
use crate::{Files, InputFile, Query, ReadOptions};
use survey::Finding;

/// The options that would change a record that is kept, or let one be judged without being read whole.
const UNFIT_OPTIONS: [&str; 8] =
    ["key_class", "value_class", "encoding", "cells", "split", "keep_going", "lenient", "bad_rows"];

/// What a filter in place did, or would do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InPlace {
    /// How many records were removed.
    pub removed_records: u64,
    /// How many files lost any.
    pub changed_files: u64,
    /// How many files there are.
    pub files: u64,
}

impl Query {
    /// Replaces each SequenceFile that has a record which is not kept, atomically, unless this `is_dry_run`.
    ///
    /// A file keeps all but those records, or is not replaced. It is an error if something else changes a file
    /// meanwhile, or if such records may remain in a file that readers pass over.
    pub fn filter_in_place(
        &self,
        read: &ReadOptions,
        paths: &[impl AsRef<Path>],
        is_dry_run: bool,
    ) -> Result<InPlace> {
        self.filter_in_place_and_report(read, paths, is_dry_run, |_, _| {})
    }

    /// Like [`filter_in_place`](Self::filter_in_place). `report` hears of each file that has lost records, and how many.
    pub fn filter_in_place_and_report(
        &self,
        read: &ReadOptions,
        paths: &[impl AsRef<Path>],
        is_dry_run: bool,
        mut report: impl FnMut(&InputFile, u64),
    ) -> Result<InPlace> {
        let read = read.clone().monitor(read.monitor.clone().unwrap_or_default());
        let plan = self.opener_in_place(&read)?;
        plan.monitor.start_over();

        // The listing has no condition, since a partition that fails it loses all its records.
        let has_metastore =
            paths.iter().any(|path| path.as_ref().to_str().and_then(Address::parse).is_some());
        let files = Files { plan: plan.into(), ..read.strict(false).look(true).list(paths)? };

        // Nothing changes until every file has been read, and can be replaced.
        let findings = survey::survey(&files)?;
        let changing: Vec<_> = findings.iter().filter(|finding| finding.removed > 0).collect();
        if !is_dry_run {
            findings.iter().try_for_each(|finding| finding.location.mend())?;
            changing.iter().skip(1).try_for_each(|finding| destination(finding).file().map(drop))?;
        }

        for finding in &changing {
            if !is_dry_run {
                rewrite(&files, finding)?;
            }
            report(finding.file, finding.removed);
            for copy in finding.location.earlier_copies()? {
                log::warn!("{}: the removed records stay in {copy}, until you delete that", finding.file);
            }
        }
        remains::refuse(&files, &findings, has_metastore)?;
        Ok(InPlace {
            removed_records: changing.iter().map(|finding| finding.removed).sum(),
            changed_files: changing.len() as u64,
            files: findings.len() as u64,
        })
    }

    /// What gives the records that stay, and refuses any that it cannot judge.
    fn opener_in_place(&self, read: &ReadOptions) -> Result<ReadPlan> {
        if let Some(option) = read.given().iter().find(|option| UNFIT_OPTIONS.contains(&option.name)) {
            return Err(Error::usage(format!(
                "{} cannot go with {}",
                option.setting(),
                worded("{in_place}")
            )));
        }
        let options = ReadOptions { query: self.clone().keep_records(true), ..read.clone() };
        let plan = ReadPlan::new(options.losses(Losses::new(Policy::Forbid)))?;
        refuse_any(&[
            (
                self.select.is_some() || !self.goes_file_by_file(),
                "{in_place} only removes records, so it cannot go with {select}, {sample} or {limit}",
            ),
            (
                self.filters.has("percent"),
                "{percent} cannot go with {in_place}, as a second run would thin the finished files again; use {md5} or {mirror}",
            ),
            (
                plan.value.spec.as_ref().is_some_and(|spec| spec.reads_batches()),
                "{in_place} cannot remove elements from Spark's batches",
            ),
        ])?;
        survey::deciding(plan, self)
    }
}

fn destination(finding: &Finding<'_>) -> Destination {
    Destination::rewriting(finding.location, &finding.file.entry)
}

fn rewrite(files: &Files, finding: &Finding<'_>) -> Result<()> {
    let source = files.plan.seq.source(files.plan.input(finding.file)?)?;
    let schema = Schema::clone(source.schema());
    let sync = source.header().sync();
    let builder =
        Writer::builder(schema.clone()).compression(schema.compression().cloned().unwrap_or_default());
    let builder = sync.into_iter().fold(builder, WriterBuilder::sync_marker);

    let mut writer: Box<dyn Sink> = Box::new(builder.create(destination(finding))?);
    stream::copy(Staged::relabelled(files.with(vec![finding.file.clone()]).open()?, schema), &mut *writer)?;
    writer.finish()
}
