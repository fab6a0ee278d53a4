//! Files as a table for a query engine, which asks for the columns first and says later what it wants of them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use seqfile_core::{Error, Result, Schema, Split};
use seqfile_table::scan::Scan;
use seqfile_table::{Stream, TableSchema};

use super::file_steps::may_want;
use super::{Files, InputFile, Inputs, ReadPlan, inputs};
use crate::Query;
use crate::monitor::lock;

/// What some files give under the [`Query`] that listed them. Each scan reads them anew, and has the same types.
pub struct Dataset {
    files: Files,
    schema: Arc<Schema>,
    /// What all files fit, before the query. Without it, the columns would depend on the files that a scan prunes.
    united: Option<Arc<Schema>>,
    /// The source that gave the schema, if a pipe is among its files and no scan has taken it.
    unread: Mutex<Option<Stream>>,
}

impl Dataset {
    /// Looks at the files for their columns, unless a Hive table's definition says them.
    pub fn new(files: Files) -> Result<Self> {
        files.check_mixed_partitions()?;
        let has_pipe = files.pipe().is_some();
        let table_of = |file: &InputFile| file.table.as_ref().map(|place| Arc::as_ptr(&place.table));
        let is_one_table = files.table.is_some()
            && files.iter().all(|file| table_of(file) == files.table.as_ref().map(Arc::as_ptr));

        let inputs = if is_one_table && !has_pipe { files.with(Vec::new()) } else { files.clone() }.open()?;
        let united = inputs.united().cloned();
        let source = inputs.finish()?;
        Ok(Self {
            files,
            schema: source.schema().clone(),
            united,
            unread: Mutex::new(has_pipe.then_some(source)),
        })
    }

    /// The schema of a scan that asks for all columns.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The files that it reads.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// What `request`, which has at most a condition, columns and a limit, keeps of the rows.
    pub fn scan(&self, request: &Query) -> Result<Stream> {
        let request = &Query { selects_all: self.is_all_in(request)?, ..request.clone() };
        if let Some(pipe) = self.files.pipe() {
            let unread = lock(&self.unread).take();
            let unread = unread.ok_or_else(|| Error::usage("a pipe can be read only once").in_file(pipe))?;
            return request.apply(unread, None);
        }
        let Some(united) = &self.united else { return request.apply(self.files.clone().read()?, None) };

        match self.files.plan.options.query.followed_by(request) {
            Some(both) => Inputs::under(self.files.with_query(both)?, united.clone())?.finish(),
            None => request.apply(Inputs::under(self.files.clone(), united.clone())?.finish()?, None),
        }
    }

    /// Whether `request` names every column, as an engine does for `*`.
    fn is_all_in(&self, request: &Query) -> Result<bool> {
        let scan = Scan {
            columns: request.parse()?.selection.and_then(|selection| selection.names()),
            ..Scan::default()
        };
        Ok(TableSchema::new(&self.schema).fields().iter().all(|field| scan.wants(field)))
    }
}

impl Files {
    fn pipe(&self) -> Option<&InputFile> {
        self.iter().find(|file| file.size().is_none() && !self.plan.options.reads_trees())
    }

    /// The same files under another query.
    pub fn with_query(&self, query: Query) -> Result<Self> {
        let mut plan = ReadPlan::clone(&self.plan);
        plan.request = Arc::new(query.parse()?);
        plan.scan = query.scan(&plan.request, &plan.options);
        plan.options.query = query;
        Ok(Self { plan: Arc::new(plan), ..self.clone() })
    }

    /// The files whose partitions the condition does not rule out.
    pub fn wanted(self) -> Result<Self> {
        if self.plan.scan.condition.is_none() {
            return Ok(self);
        }
        let first = inputs::first_schema_of(&self)?;
        Ok(self
            .with(self.iter().filter(|file| may_want(&self.plan, file, first.as_ref())).cloned().collect()))
    }

    /// Just one split of the file at `path`, which keeps its place in its table.
    pub fn only_split(&self, path: &Path, split: Split) -> Result<Self> {
        let file = self.iter().find(|file| file.path() == path);
        let file =
            file.ok_or_else(|| Error::value("the table has this file no more").in_file(path.display()))?;
        let mut plan = ReadPlan::clone(&self.plan);
        plan.options.split = Some(split);
        plan.seq = plan.seq.split(split);
        Ok(Self { plan: Arc::new(plan), ..self.with(vec![file.clone()]) })
    }
}

seqfile_core::debug_by_name!(Dataset);
