//! What a job does at a loss: a look follows Hive, and a copy loses nothing.

use seqfile_core::loss::{LossKind, Losses, Policy};
use seqfile_core::model::Type;
use seqfile_core::stream::{Batch, Staged};
use seqfile_core::{Error, Result};
use seqfile_table::scan::Scan;
use seqfile_table::{Sides, Stream, TableBatch, is_tabular};

use super::{Files, OldBadRows};
use crate::ReadOptions;
use crate::options::refuse_any;

impl ReadOptions {
    /// Says that the records are only shown. Losses are then counted, unless [`strict`](Self::strict).
    pub fn look(self, is_look: bool) -> Self {
        Self { is_look, ..self }
    }

    /// What becomes of a file of [`bad_rows`](Self::bad_rows) that an earlier job left.
    pub fn old_bad_rows(self, old_bad_rows: OldBadRows) -> Self {
        Self { old_bad_rows, ..self }
    }

    /// The same options for a first glance at the inputs, which minds no loss and sets nothing aside.
    pub fn glance(&self) -> Self {
        self.clone().monitor(crate::Monitor::new()).bad_rows(None).losses(Losses::ignored().clone())
    }

    /// Where losses go, whatever the options say of them.
    pub fn losses(self, losses: Losses) -> Self {
        Self { losses: Some(losses), ..self }
    }

    /// The options by which losses are accepted, as text.
    pub(crate) fn tolerance(&self) -> String {
        let bad_rows = self.bad_rows.as_ref().map(|path| format!(" bad_rows {}", path.display()));
        format!("{}{}", if self.lenient { "lenient" } else { "" }, bad_rows.unwrap_or_default())
    }

    pub(super) fn new_losses(&self) -> Result<Losses> {
        refuse_any(&[(self.strict && self.lenient, "{strict} and {lenient} cannot go together")])?;
        if let Some(losses) = &self.losses {
            return Ok(losses.clone());
        }
        let counts = self.lenient || self.is_look && !self.strict;
        let losses = Losses::new(if counts { Policy::Count } else { Policy::Refuse });
        Ok(self
            .bad_rows
            .iter()
            .fold(losses, |losses, path| losses.with_bad_rows(self.bad_row_files.at(path))))
    }
}

impl Files {
    /// What was lost of these files so far, and which were left out.
    pub fn losses(&self) -> &Losses {
        &self.plan.losses
    }

    /// Reports it if the files are in different partition folders, which will be no columns.
    pub fn check_mixed_partitions(&self) -> Result<()> {
        let [first, others @ ..] = &self.files[..] else { return Ok(()) };
        let partition = first.partition_folders();
        let options = &self.plan.options;
        let is_mixed = others.iter().any(|file| file.partition_folders() != partition);
        if options.recursive || self.table.is_some() || self.plan.scan.columns.is_some() || !is_mixed {
            return Ok(());
        }
        let error = Error::value("the inputs are in different partition folders, which are left out");
        let column = partition.first().map(|(name, _)| &**name);
        self.losses().report_whole(
            LossKind::Partition,
            column,
            error.suggest("{recursive} makes them columns, in a format that has columns"),
        )
    }
}

/// `source`, with a check that each record is well-formed, or that each column can be read.
pub fn checked(source: Stream) -> Stream {
    match source {
        Stream::Records(records) => Staged::checked(records).into(),
        Stream::Table(table) => table.then(TableBatch::load).into(),
    }
}

/// `source`, with the columns that `scan` wants decoded, so that their losses come to light. The records stay as they are.
pub fn decoded(source: Stream, scan: &Scan) -> Stream {
    let class = source.schema().value();
    if !matches!(class.data_type(), Type::Row(_)) || !is_tabular(class) && scan.columns.is_some() {
        return Staged::checked(source.into_records()).into();
    }
    if !is_tabular(class) {
        let decode = |batch: &mut Batch| batch.try_for_each(|record| record.decode().map(drop));
        return Staged::new(source.into_records(), decode).into();
    }

    let table = source.into_table();
    let columns = table.schema().sides(Sides::Values);
    let columns = if scan.columns.is_some() { columns.picked() } else { columns };
    let places: Vec<_> =
        (0..columns.partition_places().start).filter(|&place| scan.wants(&columns.fields()[place])).collect();
    table.then(move |batch| batch.columns(&columns, &places).map(drop)).into()
}
