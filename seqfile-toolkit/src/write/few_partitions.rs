//! Writing a few partitions side by side, which saves their sort.
//!
//! The first batch decides which they are, so the output is the same on any number of threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_table::array::{RowError, RowResult, View};
use seqfile_table::sink::BatchSink;
use seqfile_table::{Table, TableBatch};

use super::partitions::Partitioning;
use super::plan::Started;
use super::{Tree, WritePlan};

const MOST_OPEN: usize = 8;
/// Each column of each open file has an encoder.
const MOST_OPEN_COLUMNS: usize = 400;
/// How many plain bytes of rows all open files may gather together.
const MOST_GATHERED: usize = 96 << 20;

/// Writes the rows of those partitions that the first batch of `rows` has, if they are few. Gives all other rows.
///
/// The files are complete once those have been read to their end, and `written` then says how many rows they hold.
pub fn write_few(
    plan: &WritePlan,
    tree: &Tree,
    partitioning: &Arc<Partitioning>,
    rows: Table,
    written: Arc<AtomicU64>,
) -> Result<Table> {
    let schema = rows.schema().records().clone();
    let mut batches = rows.batches();
    let Some(mut first) =
        batches.find(|batch| !batch.as_ref().is_ok_and(TableBatch::is_empty)).transpose()?
    else {
        return Ok(Table::new(&schema, std::iter::empty()));
    };
    let most = MOST_OPEN.min(MOST_OPEN_COLUMNS / partitioning.columns.fields().len());
    let few = distinct(&mut first, partitioning, most)
        .map_err(|failure| first.locate(failure.row, failure.error))?;
    let rows = Table::new(&schema, std::iter::once(Ok(first)).chain(batches));
    if few.is_empty() {
        return Ok(rows);
    }

    let mut plan = plan.clone();
    plan.request.max_gathered = Some(MOST_GATHERED / few.len());
    let mut sinks: Vec<Box<dyn BatchSink>> = Vec::new();
    for partition in &few {
        match partitioning
            .folder(&plan, tree, partition.values.clone())?
            .start(partitioning.in_files.schema())?
        {
            Started::Table(sink) => sinks.push(sink.for_batches()),
            Started::Records(_) => unreachable!("the format takes tables"),
        }
    }

    let partitioning = partitioning.clone();
    let mut shared_out = rows.run(move |batch| share_out(batch, &partitioning, &few));
    let mut next_rest = move || {
        for shares in &mut shared_out {
            let Shares { open, rest } = shares?;
            for (sink, share) in sinks.iter_mut().zip(open).filter(|(_, share)| !share.is_empty()) {
                written.fetch_add(share.len() as u64, Relaxed);
                sink.append(share)?;
            }
            if !rest.is_empty() {
                return Ok(Some(rest));
            }
        }
        sinks.drain(..).try_for_each(BatchSink::finish).map(|()| None)
    };
    Ok(Table::new(&schema, std::iter::from_fn(move || next_rest().transpose())))
}

struct Partition {
    values: Vec<Value<'static>>,
    /// What [`spell`] makes of them.
    text: Vec<u8>,
}

/// Puts into `text` what tells the values in `row` from any others.
fn spell(views: &[View<'_>], row: usize, text: &mut Vec<u8>) {
    text.clear();
    for view in views {
        if view.is_null(row) {
            text.extend(u32::MAX.to_le_bytes());
        } else {
            view.write_plain(row, text);
            text.extend((text.len() as u32).to_le_bytes());
        }
    }
}

/// The partitions that `batch` has, or none if it has more than `most`.
fn distinct(batch: &mut TableBatch, partitioning: &Partitioning, most: usize) -> RowResult<Vec<Partition>> {
    let arrays = batch.columns(&partitioning.columns, &partitioning.chosen)?;
    let views = View::all(&arrays, &partitioning.chosen_fields);
    let mut found: Vec<Partition> = Vec::new();
    let mut text = Vec::new();
    for row in 0..batch.len() {
        spell(&views, row, &mut text);
        if found.iter().any(|partition| partition.text == text) {
            continue;
        }
        if found.len() == most {
            return Ok(Vec::new());
        }
        found.push(Partition {
            values: views.iter().map(|view| view.value(row).into_owned()).collect(),
            text: text.clone(),
        });
    }
    Ok(found)
}

struct Shares {
    /// The rows of each open partition, as its file holds them.
    open: Vec<TableBatch>,
    rest: TableBatch,
}

fn share_out(batch: &mut TableBatch, partitioning: &Partitioning, few: &[Partition]) -> RowResult<Shares> {
    let arrays = batch.columns(&partitioning.columns, &partitioning.chosen)?;
    let views = View::all(&arrays, &partitioning.chosen_fields);
    let mut indexes = vec![Vec::new(); few.len() + 1];
    let mut text = Vec::new();
    for row in 0..batch.len() {
        spell(&views, row, &mut text);
        let home = few.iter().position(|partition| partition.text == text);
        indexes[home.unwrap_or(few.len())].push(row as u32);
    }

    let rest = batch.select(&indexes.pop().unwrap_or_default());
    let in_file = |indexes: Vec<u32>| {
        let mut share = batch.select(&indexes);
        let stored = share.columns(&partitioning.columns, &partitioning.stored_places);
        let stored =
            stored.map_err(|RowError { row, error }| RowError { row: indexes[row] as usize, error })?;
        share.replace(&partitioning.in_files, stored);
        Ok(share)
    };
    Ok(Shares { open: indexes.into_iter().map(in_file).collect::<RowResult<_>>()?, rest })
}
