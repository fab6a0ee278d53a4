//! Rows into Hive's partition folders. Unless those are few, the rows are sorted first, so one file is open at a time.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::stream::{Batch, Need, Pipeline, Source};
use seqfile_core::wording::{Setting, worded};
use seqfile_core::{Error, Result, Schema};
use seqfile_formats::format::Create;
use seqfile_formats::spec::stored;
use seqfile_hive::folders::partition_name;
use seqfile_join::Sorter;
use seqfile_table::key::Key;
use seqfile_table::{ColumnNames, Rows, Stream, Table, TableSchema, find_column};

use super::few_partitions::write_few;
use super::parts::PartFolder;
use super::plan::WritePlan;
use super::tree::Tree;
use crate::monitor::lock;

const SORT_MEMORY: usize = 48 << 20;

/// The folders for these values.
pub fn folder_of(
    values: impl IntoIterator<Item = (String, Option<String>)>,
    losses: &Losses,
) -> Result<PathBuf> {
    let name = |(name, value): (String, Option<String>)| {
        if let Some(text @ ("" | "__HIVE_DEFAULT_PARTITION__")) = value.as_deref() {
            let cause = format!(
                "the string '{text}' in the column {name} has no folder but that of null, so it would read back as null"
            );
            let error = Error::value(cause).suggest("change such values with {select}");
            losses.report_whole(LossKind::Changed, Some(&name), error)?;
        }
        Ok(partition_name(&name, value.as_deref().filter(|text| !text.is_empty())))
    };
    values.into_iter().map(name).collect()
}

/// A value's plain text as Hive spells it in a folder's name.
pub fn as_in_folder(text: &str, data_type: &Type) -> String {
    if *data_type == Type::Timestamp { text.replacen('T', " ", 1) } else { text.into() }
}

/// The places among `fields` of the columns `names`, as in `a,b`.
pub fn find_partition_columns(fields: &Fields, names: Option<&ColumnNames>) -> Result<Vec<usize>> {
    let places = names.map_or(Ok(Vec::new()), |names| names.places(fields));
    places.map_err(|error| error.context(Setting::new("partition_by")))
}

/// Writes all of `source` into `tree`, by the columns `names` if there are any, and gives the number of rows.
pub fn write_all(plan: &WritePlan, tree: &Tree, source: Stream, names: Option<&ColumnNames>) -> Result<u64> {
    match names {
        Some(names) => write_partitions(plan, tree, source, names),
        None => plan.fill(source, |schema| PartFolder::new(plan, tree, PathBuf::new()).start(schema)),
    }
}

/// How rows are divided among folders.
pub struct Partitioning {
    /// All columns, under a key of the partition columns.
    by_partition: Rows,
    pub columns: TableSchema,
    /// The places of the partition columns, and those columns.
    pub chosen: Vec<usize>,
    pub chosen_fields: Fields,
    /// The places of the columns that the files hold, and the rows that they make.
    pub stored_places: Vec<usize>,
    pub in_files: Rows,
    losses: Losses,
}

impl Partitioning {
    fn new(plan: &WritePlan, schema: &Arc<Schema>, names: &ColumnNames) -> Result<Self> {
        let columns = TableSchema::new(schema).warning_of_unknown_classes();
        let fields = columns.fields().clone();
        let losses = plan.losses_in_folders(schema.losses()).clone();
        let chosen = find_partition_columns(&fields, Some(names))?;
        let others: Vec<_> = columns.all().into_iter().filter(|place| !chosen.contains(place)).collect();
        if others.is_empty() {
            return Err(Error::usage(worded("{partition_by} leaves no column for the files")));
        }
        if let Some(field) = chosen
            .iter()
            .map(|&place| &fields[place])
            .find(|field| field.data_type().is_nested() || *field.data_type() == Type::Bytes)
        {
            return Err(Error::usage(format!(
                "the column {} is {}, which cannot name a folder",
                field.name(),
                field.data_type()
            )));
        }

        if let Some(name) =
            chosen.iter().map(|&place| fields[place].name()).find(|name| name.starts_with(['_', '.']))
        {
            return Err(Error::usage(format!(
                "readers would pass over folders named after the column {name}"
            ))
            .suggest("rename it with {select}"));
        }

        let stored_places = if plan.stores_partition_columns() { columns.all() } else { others };
        let kept: Fields = stored_places.iter().map(|&place| fields[place].clone()).collect();
        let key: Option<Vec<_>> =
            stored::key_columns(schema).iter().map(|name| find_column(&kept, name).ok()).collect();
        let key = key.filter(|places| !places.is_empty()).map(|places| Key::of_places(&kept, places));
        let in_files = Rows::under(kept, key)?.made_from(schema);
        let by_partition = Rows::under(fields.clone(), Some(Key::of_places(&fields, chosen.clone())))?;
        Ok(Self {
            columns: TableSchema::new(by_partition.schema()),
            by_partition: by_partition.made_from(schema),
            chosen_fields: chosen.iter().map(|&place| fields[place].clone()).collect(),
            chosen,
            stored_places,
            in_files,
            losses,
        })
    }

    /// The folder for the rows that have `partition` in the partition columns.
    pub fn folder(
        &self,
        plan: &WritePlan,
        tree: &Tree,
        partition: Vec<Value<'static>>,
    ) -> Result<PartFolder> {
        let named = self.chosen_fields.iter().zip(&partition);
        let path = folder_of(
            named.map(|(field, value)| (field.name().into(), spelled(value, field.data_type()))),
            &self.losses,
        )?;
        Ok(PartFolder { partition, ..PartFolder::new(plan, tree, path) })
    }
}

/// Writes each row into the folder for its values of the columns `names`, and gives their number.
fn write_partitions(plan: &WritePlan, tree: &Tree, source: Stream, names: &ColumnNames) -> Result<u64> {
    let partitioning = Arc::new(Partitioning::new(plan, source.schema(), names)?);
    let columns = TableSchema::new(source.schema());
    let may_be_few = !matches!(plan.create(), Create::Records(_))
        && plan.options.parts.is_none()
        && !source.schema().losses().sets_aside();

    let rows = source
        .into_table()
        .project(partitioning.by_partition.clone(), move |batch| batch.all_columns(&columns));
    let in_few = Arc::new(AtomicU64::new(0));
    let others = if may_be_few { write_few(plan, tree, &partitioning, rows, in_few.clone())? } else { rows };
    Ok(write_sorted(plan, tree, &partitioning, others)? + in_few.load(Relaxed))
}

fn write_sorted(plan: &WritePlan, tree: &Tree, partitioning: &Arc<Partitioning>, rows: Table) -> Result<u64> {
    let runs = Runs::new(Sorter::new().memory(SORT_MEMORY).sort(rows.encode(Need::Records))?);
    let mut count = 0;
    while let Some(row) = runs.next_run(&partitioning.columns)? {
        let folder = partitioning.folder(
            plan,
            tree,
            partitioning.chosen.iter().map(|&place| row[place].clone()).collect(),
        )?;
        let own = partitioning.clone();
        let rows = Table::decode(runs.clone())
            .project(own.in_files.clone(), move |batch| batch.columns(&own.columns, &own.stored_places));
        count += plan.fill(rows.into(), |schema| folder.start(schema))?;
    }
    Ok(count)
}

fn spelled(value: &Value<'_>, data_type: &Type) -> Option<String> {
    value.plain_text().map(|text| as_in_folder(&text, data_type))
}

/// Sorted records, as a source that ends wherever the key changes. Its clones are the same source.
#[derive(Clone)]
struct Runs {
    schema: Arc<Schema>,
    sorted: Arc<Mutex<Sorted>>,
}

struct Sorted {
    records: Pipeline,
    batch: Batch,
    /// The first record of `batch` that was not yet given.
    position: usize,
    key: Vec<u8>,
}

impl Runs {
    fn new(sorted: Box<dyn Source>) -> Self {
        let schema = sorted.schema().clone();
        let sorted =
            Sorted { records: Pipeline::new(sorted), batch: Batch::new(), position: 0, key: Vec::new() };
        Self { schema, sorted: Arc::new(Mutex::new(sorted)) }
    }

    /// Goes on to the next key, and gives its first row.
    fn next_run(&self, columns: &TableSchema) -> Result<Option<Vec<Value<'static>>>> {
        let sorted = &mut *lock(&self.sorted);
        if !sorted.refill()? {
            return Ok(None);
        }
        let first = sorted.batch.get(sorted.position);
        first.key().clone_into(&mut sorted.key);
        Ok(Some(columns.row(first)?.into_iter().map(Value::into_owned).collect()))
    }
}

impl Sorted {
    fn refill(&mut self) -> Result<bool> {
        while self.position == self.batch.len() {
            if !self.records.read(&mut self.batch)? {
                return Ok(false);
            }
            self.position = 0;
        }
        Ok(true)
    }
}

impl Source for Runs {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let sorted = &mut *lock(&self.sorted);
        if !sorted.refill()? {
            return Ok(false);
        }
        let start = sorted.position;
        sorted.position +=
            sorted.batch.iter().skip(start).take_while(|record| record.key() == sorted.key).count();
        *batch = sorted.batch.select(start..sorted.position)?;
        Ok(sorted.position > start)
    }
}

/// `source` for files that are inside the folders of its partition.
pub fn without_partition(source: Stream) -> Stream {
    if source.schema().partition().is_empty() {
        return source;
    }
    source.with_schemas(|schema| Arc::new(schema.clone().with_partition(Vec::new())))
}
