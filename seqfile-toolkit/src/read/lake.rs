//! The files of an Iceberg or Delta table. From here on it is read as any table of Parquet files is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqfile_classes::calendar::Clock;
use seqfile_classes::hive::HiveType;
use seqfile_connectors::remote::is_url;
use seqfile_core::model::{Type, Value};
use seqfile_core::storage::{Entry, EntryKind, Location};
use seqfile_core::{Error, Result};
use seqfile_hive::folders::partition_name;
use seqfile_hive::rows::HiveTable;
use seqfile_hive::table::{Column, PARQUET_INPUT, Storage, Table};
use seqfile_lake::{DataFile, FilePath, Snapshot, TableFormat};
use seqfile_table::{Projection, TableField};

use super::{InputFile, ReadPlan, hive};
use crate::remote::locate;

/// The table in `folder`, which is at `relative_path` among the inputs, and its files.
pub fn list_table(
    folder: &Location,
    mut snapshot: Snapshot,
    relative_path: &Path,
    plan: &ReadPlan,
) -> Result<(Arc<HiveTable>, Vec<InputFile>)> {
    snapshot.files.sort_unstable_by(|left, right| left.path.cmp(&right.path));
    let partition_fields = partition_fields(&snapshot);
    let stored: Vec<_> =
        snapshot.columns.iter().filter(|column| !partition_fields.contains(column)).cloned().collect();
    let definition = Table {
        name: folder.canonical_path().file_name().unwrap_or_default().to_string_lossy().into(),
        storage: Storage {
            columns: stored.iter().map(column).collect(),
            input_format: PARQUET_INPUT.into(),
            ..Storage::default()
        },
        partition_columns: partition_fields.iter().copied().map(column).collect(),
        properties: snapshot.comment.iter().map(|comment| ("comment".into(), comment.clone())).collect(),
    };
    let table = hive::table_of(definition, &plan.options)?;
    let clock = Clock::named(plan.options.timezone.as_deref())?;

    let mut projections = HashMap::new();
    let mut files = Vec::new();
    for file in &snapshot.files {
        let mut partition = Vec::new();
        for field in &partition_fields {
            let value = value_of(file, &field.name).unwrap_or(&Value::Null);
            partition.push((field.name.clone(), partition_text(value, field, &clock)?));
        }
        // A file that was partitioned in another way must hold those columns itself.
        let is_known =
            |column: &&TableField| value_of(file, &column.name).is_some_and(|value| *value != Value::Null);
        let required: Vec<_> = stored.iter().filter(is_known).map(|column| column.name.clone()).collect();
        let projection = projections
            .entry(required.clone())
            .or_insert_with(|| Arc::new(Projection { columns: stored.clone(), required }));

        let location = locate_file(folder, &file.path, plan)?;
        // A mirror keeps the partition only in its folders, and a table's own need not name it.
        let folders = partition.iter().map(|(name, value)| partition_name(name, value.as_deref()));
        let path = PathBuf::from_iter(folders).join(location.path().file_name().unwrap_or_default());
        let entry = entry_of(&location, file.size)?;
        plan.monitor.note_source(location.clone(), &entry);
        let place = Arc::new(table.place_at(partition, projection.clone()));
        files.push(InputFile {
            table: Some(place),
            ..InputFile::new(Some(location), entry, relative_path.join(path))
        });
    }
    Ok((table, files))
}

/// The refusal to read the files in `folder`, which is a table, as they lie there.
pub fn not_a_plain_folder(format: TableFormat, folder: &Location) -> Error {
    Error::value(format!("this is {}, whose metadata says which files and columns count", format.a_table()))
        .suggest("name this folder itself, and leave out any {ddl}; {where} picks partitions")
        .in_file(folder)
}

/// Refuses a folder of a table's data or partitions, which holds the files of earlier snapshots too.
pub fn refuse_inside_table(folder: &Location) -> Result<()> {
    let is_for_data = |folder: &Location| {
        let name = folder.path().file_name().unwrap_or_default();
        name == TableFormat::Iceberg.data_folder() || name.as_encoded_bytes().contains(&b'=')
    };
    let mut folder = if is_url(folder.path()) { folder.clone() } else { folder.canonical_path().into() };
    while is_for_data(&folder) {
        folder = folder.sibling("");
        // One may have the right to read a folder, but not the one above.
        if let Ok(Some(format)) = TableFormat::at(&folder) {
            return Err(not_a_plain_folder(format, &folder));
        }
    }
    Ok(())
}

/// The partition columns for which every file has a value. Some column must be left for the files.
fn partition_fields(snapshot: &Snapshot) -> Vec<&TableField> {
    let is_everywhere = |name: &&String| snapshot.files.iter().all(|file| value_of(file, name).is_some());
    let field = |name: &String| snapshot.columns.iter().find(|column| column.name == *name);
    let fields: Vec<_> = snapshot.partition_columns.iter().filter(is_everywhere).filter_map(field).collect();
    if fields.len() < snapshot.columns.len() { fields } else { Vec::new() }
}

fn value_of<'a>(file: &'a DataFile, column: &str) -> Option<&'a Value<'static>> {
    file.partition.iter().find(|(name, _)| name == column).map(|(_, value)| value)
}

fn column(field: &TableField) -> Column {
    Column { comment: field.comment.clone(), ..Column::new(&field.name, HiveType::of(&field.data_type)) }
}

fn partition_text(value: &Value<'_>, field: &TableField, clock: &Clock) -> Result<Option<String>> {
    let value = match (value, &field.data_type, clock) {
        (Value::Timestamp(moment), Type::Instant, Clock::Zoned(zone)) => {
            Value::Instant(zone.instant(*moment)?)
        }
        (Value::Timestamp(moment), Type::Instant, _) => {
            let error = Error::value(format!(
                "the partition {moment} is a wall clock, and the table does not say whose"
            ));
            return Err(error
                .suggest("name the zone of the program that wrote it, as in {timezone=UTC}")
                .in_column(&field.name));
        }
        _ => value.clone(),
    };
    Ok(value.plain_text())
}

/// The place of a file. Metadata cannot send a job to another kind of store.
fn locate_file(folder: &Location, path: &FilePath, plan: &ReadPlan) -> Result<Location> {
    let url = match path {
        FilePath::Inside(path) => return Ok(folder.join(path)),
        FilePath::Outside(url) => url,
    };
    let kind_of_store = |url: &str| match url.split_once(":/").map_or("file", |(scheme, _)| scheme) {
        "s3a" | "s3n" => "s3".into(),
        scheme => scheme.to_owned(),
    };
    if kind_of_store(url) != kind_of_store(&folder.to_string()) {
        return Err(Error::unsupported(format!("the table has a file in another kind of store, {url:.200}"))
            .hint("have Spark copy it"));
    }
    locate(&plan.options.remote, Path::new(url))
}

/// An output takes on its inputs' permissions, so a file is looked at where it has any. Elsewhere that is a request saved.
fn entry_of(location: &Location, size: u64) -> Result<Entry> {
    let entry = match location.has_permissions() {
        true => location.stat()?,
        false => Some(Entry::new(location.path().file_name().unwrap_or_default(), EntryKind::File, size)),
    };
    let is_whole = |entry: &Entry| entry.kind() == EntryKind::File && entry.size() == size && size > 0;
    entry.filter(is_whole).ok_or_else(|| {
        Error::corrupt(format!(
            "its table says that this is a file of {size} bytes, but it is missing or has changed"
        ))
        .in_file(location)
    })
}
