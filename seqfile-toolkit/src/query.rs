//! Choosing rows and columns.

use std::path::Path;
use std::sync::Arc;

use seqfile_core::{Error, Result};
use seqfile_filters::sql::{Condition, Grouping, Selection};
use seqfile_filters::{Filter, sample};
use seqfile_formats::columns_as_pairs;
use seqfile_join::{Sorter, profile, profile_for_screen};
use seqfile_table::scan::Scan;
use seqfile_table::{ColumnNames, Stream};

use crate::options::{Declared, refuse_any};
use crate::{Files, Format, ReadOptions};
use seqfile_formats::format::Holds;

const GROUP_MEMORY: usize = 64 << 20;

seqfile_formats::options! {
    /// Which rows and columns are wanted. Files, partitions and columns that it rules out are not read.
    ///
    /// ```
    /// use seqfile_toolkit::{Query, ReadOptions};
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
    /// let query = Query::new().condition("length(key) = 3").select("upper(key) AS word");
    /// assert!(query.count(&ReadOptions::new(), [path])? > 0);
    /// # Ok::<(), seqfile_toolkit::Error>(())
    /// ```
    Query
    "Choosing rows and columns" {
        /// Keep the rows for which this SQL condition is true
        condition: maybe String [.named("where").value("CONDITION").hyphen()],
        /// Keep these columns and expressions, as in 'a, b.c AS d'
        select: maybe String [.value("COLUMNS").hyphen()],
        /// Stop after N records
        limit: maybe u64 [.short('n')],
        /// Keep a uniform sample of N records, in their order
        sample: maybe u64 [.rare()],
        /// The sample's seed; the same seed gives the same records (default: 0)
        seed: maybe u64 [.rare()],
    }
    nested {}
    internal {
        filters: Filters,
        keeps_records: bool,
        mixes_files: bool,
        only_counts: bool,
        selects_all: bool,
        keeps_json: bool,
    }
}

seqfile_formats::options! {
    /// The record filters, as options. A record is kept if it passes all of them.
    Filters
    "Filters" {
        /// Keep keys that this Java regex matches as a whole
        regex: maybe String [.value("R").hyphen()],
        /// Keep values in which this Java regex is found
        grep: maybe String [.value("R").hyphen()],
        /// Keep one record in F: the first of each file, and every F-th after it. It is not a percentage
        percent: maybe u32 [.value("F").rare()],
        /// Keep about one key in F, by its MD5: the same keys in every file
        md5: maybe u32 [.value("F").rare()],
        /// Keep keys that start with this
        prefix: maybe Vec<u8> [.value("TEXT").rare()],
        /// Keep keys from this one on, in the order of their class
        start_key: maybe Vec<u8> [.value("KEY").rare()],
        /// Keep keys below this one
        stop_key: maybe Vec<u8> [.value("KEY").rare()],
        /// Keep just the records that would be dropped
        invert: plain bool [],
    }
    nested {}
    internal {}
}

impl Filters {
    fn build(&self) -> Result<Filter> {
        let mut filter = Filter::new().invert(self.invert);
        filter = self.percent.into_iter().try_fold(filter, Filter::percent)?;
        filter = self.prefix.clone().into_iter().fold(filter, Filter::prefix);
        filter = self.start_key.clone().into_iter().fold(filter, Filter::start_key);
        filter = self.stop_key.clone().into_iter().fold(filter, Filter::stop_key);
        filter = self.regex.as_deref().into_iter().try_fold(filter, Filter::regex)?;
        filter = self.md5.into_iter().try_fold(filter, Filter::md5)?;
        self.grep.as_deref().into_iter().try_fold(filter, Filter::grep)
    }
}

impl Query {
    /// Keeps only the records that pass these filters too.
    pub fn filters(self, filters: Filters) -> Self {
        Self { filters, ..self }
    }

    /// Whether [`ReadOptions::key`] only tells the filters what to go by, and leaves stored records as they are.
    pub fn keep_records(self, keeps_records: bool) -> Self {
        Self { keeps_records, ..self }
    }

    /// The query by which to list the files of a sort, merge or join, whose result this one then [finishes](Self::finish).
    pub fn before_mixing(&self) -> Self {
        Self { mixes_files: true, limit: None, ..self.clone() }
    }

    /// The condition, for a source that decides it itself.
    pub fn take_condition(&mut self) -> Option<String> {
        self.condition.take()
    }

    /// The files that `paths` stand for. They give only the rows that are kept, and [`Files::read`] does the rest.
    pub fn list(&self, options: &ReadOptions, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Files> {
        ReadOptions { query: self.clone(), ..options.clone() }.list(paths)
    }

    /// The wanted rows and columns of the files that `paths` stand for.
    pub fn read(&self, options: &ReadOptions, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Stream> {
        self.list(options, paths)?.read()
    }

    /// The number of rows that [`read`](Self::read) gives.
    pub fn count(&self, options: &ReadOptions, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<u64> {
        let files = Self { only_counts: true, ..self.clone() }.list(options, paths)?;
        files.warn_of_batches();
        files.read()?.count()
    }

    /// `GROUP BY`, for an output of `format`: a row for each distinct value of the columns `by`, in their order, with its
    /// count and its `aggregates`, such as `sum(x) AS s, count(DISTINCT y)`. The limit is on the groups.
    pub fn group(
        &self,
        options: &ReadOptions,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        (by, aggregates): (Option<&str>, Option<&str>),
        format: Format,
    ) -> Result<Stream> {
        refuse_any(&[
            (self.select.is_some(), "groups have columns of their own, so {select} does not apply"),
            (by.is_none() && aggregates.is_none(), "groups need columns or aggregates"),
        ])?;
        let Grouping { columns, aggregates } = Grouping::parse(by, aggregates)?;
        let query = Self { select: Some(columns), limit: None, keeps_json: true, ..self.clone() };
        let inputs = query.list(options, paths)?.open()?;
        if !inputs.has_schema() && !aggregates.is_empty() {
            return Err(Error::value("there is no file to tell the columns that the aggregates name"));
        }
        let rows = inputs.finish()?.into_table();
        let groups =
            Sorter::new().memory(GROUP_MEMORY).group(rows, &aggregates, !format.descriptor().holds_json)?;
        Ok(self.limit.into_iter().fold(groups.into(), Stream::limit))
    }

    /// A row for each wanted column, which says what its values are like, for an output of `format`.
    pub fn profile(
        &self,
        options: &ReadOptions,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        format: Format,
    ) -> Result<Stream> {
        // Losses are what a profile reports, so they do not stop one that is stored either.
        let rows =
            Self { keeps_json: true, ..self.clone() }.read(&options.clone().look(true), paths)?.into_table();
        Ok(if format == Format::Table { profile_for_screen(rows)? } else { profile(rows)? }.into())
    }

    /// The wanted rows and columns of any source, for an output of `format` if that is known.
    pub fn apply(&self, mut source: Stream, format: Option<Format>) -> Result<Stream> {
        let request = self.parse()?;
        if !request.filter.is_empty() {
            source = request.filter.clone().apply_to_stream(source);
        }
        if let Some(condition) = &request.condition {
            source = condition.apply(source.into_table())?.into();
        }
        self.finish_parsed(&request, source, format)
    }

    /// What follows the choice of rows, and any sort: the sample, the columns and the limit.
    pub fn finish(&self, source: Stream, format: Option<Format>) -> Result<Stream> {
        self.finish_parsed(&self.parse()?, source, format)
    }

    /// The same, where `request` is this query as it was parsed.
    pub(crate) fn finish_parsed(
        &self,
        request: &Request,
        mut source: Stream,
        format: Option<Format>,
    ) -> Result<Stream> {
        if let Some(selection) = &request.selection {
            source = selection
                .apply(
                    source.into_table(),
                    !self.keeps_json && !format.is_some_and(|format| format.descriptor().holds_json),
                )?
                .into();
        }
        if let Some(size) = self.sample {
            source = sample(source.into_table(), size, self.seed.unwrap_or(0)).into();
        }
        if self.select.is_some() && format.is_some_and(|format| format.descriptor().holds == Holds::Contents)
        {
            source = columns_as_pairs(source.into_table())?.into();
        }
        Ok(self.limit.into_iter().fold(source, Stream::limit))
    }

    /// One query that gives what `next` keeps of this one's result, if there is one. `next` has no filters.
    pub(crate) fn followed_by(&self, next: &Self) -> Option<Self> {
        let is_plain = self.select.is_none() && self.goes_file_by_file() && !self.filters.invert;
        let condition = match (&self.condition, &next.condition) {
            (Some(first), Some(second)) => Some(format!("({first}) AND ({second})")),
            (first, second) => first.clone().or(second.clone()),
        };
        is_plain.then(|| Self { condition, filters: self.filters.clone(), ..next.clone() })
    }

    /// Whether what it gives for some files is what it gives for each of them, one after another.
    pub(crate) fn goes_file_by_file(&self) -> bool {
        self.sample.is_none() && self.limit.is_none()
    }

    pub(crate) fn parse(&self) -> Result<Request> {
        let filter = self.filters.build()?;
        let is_inverted = self.filters.invert;
        refuse_any(&[
            (self.seed.is_some() && self.sample.is_none(), "{seed} needs {sample}"),
            (
                is_inverted && self.condition.is_some() && !filter.is_empty(),
                "{invert} goes with either {where} or the other filters",
            ),
            (is_inverted && self.condition.is_none() && filter.is_empty(), "{invert} needs a filter"),
        ])?;
        let condition = self.condition.as_deref().map(Condition::parse).transpose()?;
        let selection = self.select.as_deref().map(Selection::parse).transpose()?;
        Ok(Request {
            condition: condition.map(|condition| Arc::new(condition.invert(is_inverted))),
            selection: selection.map(|selection| selection.whole(self.selects_all)),
            filter,
        })
    }

    /// What to ask of each file that is read with `options`.
    pub(crate) fn scan(&self, request: &Request, options: &ReadOptions) -> Scan {
        // Casts and filters on records see other things than the file's own columns and rows.
        let is_cast = options.key_class.is_some() || options.value_class.is_some();
        if is_cast || self.filters.has("grep") || self.filters.has("percent") {
            return Scan::default();
        }

        let mut columns = match &request.selection {
            Some(selection) => selection.names(),
            None => self.only_counts.then(Vec::new),
        };
        if let Some(columns) = &mut columns {
            columns.extend(request.condition.iter().flat_map(|condition| condition.names()));
            columns.extend(options.key.iter().flat_map(ColumnNames::candidates).map(String::from));
        }
        let limit = self.limit.filter(|_| self.sample.is_none() && request.filter.is_empty());
        Scan { columns, condition: request.condition.clone().map(|condition| condition as _), limit }
    }
}

/// A query whose texts are parsed.
pub(crate) struct Request {
    pub condition: Option<Arc<Condition>>,
    pub selection: Option<Selection>,
    pub filter: Filter,
}
