//! From a table's metadata down to its files.

use std::ops::Range;

use seqfile_core::model::Value;
use seqfile_core::storage::Location;
use seqfile_core::{Error, Result};
use seqfile_formats::avro::for_each_datum;
use seqfile_table::TableField;

use super::manifest::DELETED;
use super::paths::Paths;
use super::schema::{self, NameMapping};
use super::{avro, manifest_list, unreadable, values};
use crate::json::{self, Json, json, lacks};
use crate::target::MARK_PROPERTY;
use crate::{DataFile, Snapshot};

/// One version of a table.
pub struct Table {
    pub metadata: Json,
    pub paths: Paths,
    pub snapshot: Snapshot,
    pub manifests: Vec<Manifest>,
    pub rows: i64,
}

pub struct Manifest {
    /// Its entry in the manifest list.
    pub listed: Value<'static>,
    pub location: Location,
    /// The places of its files among those of the snapshot.
    pub files: Range<usize>,
}

impl Table {
    /// The table that `metadata` describes, which is now in `folder`.
    pub fn read(folder: &Location, metadata: Json) -> Result<Self> {
        let version: u32 = json::number(&metadata, "format-version")?;
        if version > 2 {
            return Err(unreadable(&format!("the format version {version}")));
        }
        let properties = &metadata["properties"];
        let mapping = NameMapping::parse(properties["schema.name-mapping.default"].as_str())?;
        let columns = schema::parse(current_schema(&metadata)?, &mapping)?;
        let spec = partition_spec(&metadata, metadata["default-spec-id"].as_i64().unwrap_or(0))?;
        let snapshot = Snapshot {
            partition_columns: identity_fields(&spec, &columns)?
                .iter()
                .map(|(_, column)| column.name.clone())
                .collect(),
            files: Vec::new(),
            comment: properties["comment"].as_str().map(String::from),
            mark: mark(&metadata).map(String::from),
            columns,
        };

        let paths = Paths::new(json::text(&metadata, "location")?);
        let listed = match current_snapshot_id(&metadata) {
            Some(id) => {
                let current = find(&metadata, "snapshots", "snapshot-id", id)
                    .ok_or_else(|| lacks("current-snapshot-id"))?;
                manifest_list::read(&paths.locate(json::text(current, "manifest-list")?, folder)?)?
            }
            None => Vec::new(),
        };
        let mut table = Self { metadata, paths, snapshot, manifests: Vec::new(), rows: 0 };
        for listed in listed {
            let location = table.paths.locate(avro::text(&listed, "manifest_path")?, folder)?;
            let first = table.snapshot.files.len();
            table.read_manifest(&location, &listed).map_err(|error| error.in_file(&location))?;
            table.manifests.push(Manifest { listed, location, files: first..table.snapshot.files.len() });
        }
        table.check_total()?;
        Ok(table)
    }

    fn read_manifest(&mut self, location: &Location, listed: &Value<'_>) -> Result<()> {
        let input = location.open()?;
        // An Avro file that is cut between two blocks looks whole.
        if input.size() != u64::try_from(avro::number(listed, "manifest_length")?).ok() {
            return Err(Error::corrupt("the manifest does not have the size that its table says"));
        }
        let spec = partition_spec(&self.metadata, avro::number(listed, "partition_spec_id")?)?;
        let partition_fields = identity_fields(&spec, &self.snapshot.columns)?;

        for_each_datum(input, |entry| {
            if avro::number(&entry, "status")? == DELETED {
                return Ok(());
            }
            let file = avro::get(&entry, "data_file");
            check_is_data(file)?;
            let Value::Row(_, stored) = avro::get(file, "partition") else { return Err(lacks("partition")) };
            let mut partition = Vec::new();
            for (place, column) in &partition_fields {
                let value = stored.get(*place).ok_or_else(|| lacks("partition"))?;
                partition.push((column.name.clone(), values::from_avro(value, &column.data_type)?));
            }
            self.rows = self.rows.saturating_add(avro::number(file, "record_count")?);
            self.snapshot.files.push(DataFile {
                path: self.paths.file(avro::text(file, "file_path")?)?,
                size: avro::number(file, "file_size_in_bytes")?
                    .try_into()
                    .map_err(|_| lacks("file_size_in_bytes"))?,
                partition,
            });
            Ok(())
        })
        .map(drop)
    }

    /// Nothing else would show that a manifest list was cut short.
    fn check_total(&self) -> Result<()> {
        let current = current_snapshot_id(&self.metadata)
            .and_then(|id| find(&self.metadata, "snapshots", "snapshot-id", id));
        let total = current
            .and_then(|current| current["summary"]["total-data-files"].as_str()?.parse::<usize>().ok());
        match total {
            Some(total) if total > 0 && self.manifests.is_empty() => Err(Error::corrupt(format!(
                "the snapshot should have {total} files, but its manifest list is empty"
            ))),
            _ => Ok(()),
        }
    }
}

fn check_is_data(file: &Value<'_>) -> Result<()> {
    if avro::maybe_number(file, "content").is_some_and(|content| content != 0) {
        let error = Error::unsupported("the Iceberg table has delete files, which are not supported");
        return Err(error.hint("have Spark rewrite its data files and drop the delete files, or copy it"));
    }
    if *avro::get(file, "key_metadata") != Value::Null {
        return Err(unreadable("encryption"));
    }
    match avro::text(file, "file_format")? {
        format if format.eq_ignore_ascii_case("parquet") => Ok(()),
        other => Err(unreadable(&format!("data in {other:.60}"))),
    }
}

/// The item of a `list` whose member `key` is `id`.
fn find<'a>(metadata: &'a Json, list: &str, key: &str, id: i64) -> Option<&'a Json> {
    json::items(metadata, list).iter().find(|item| item[key] == id)
}

pub fn current_snapshot_id(metadata: &Json) -> Option<i64> {
    metadata["current-snapshot-id"].as_i64().filter(|id| *id != -1)
}

/// Version 1 may have just the one schema, and the one partition spec.
pub fn current_schema(metadata: &Json) -> Result<&Json> {
    match metadata["current-schema-id"].as_i64() {
        Some(id) => find(metadata, "schemas", "schema-id", id).ok_or_else(|| lacks("current-schema-id")),
        None => Ok(&metadata["schema"]),
    }
}

pub fn partition_spec(metadata: &Json, id: i64) -> Result<Json> {
    match find(metadata, "partition-specs", "spec-id", id) {
        Some(spec) => Ok(spec.clone()),
        None if id == 0 => Ok(json!({"spec-id": 0, "fields": json::list(metadata, "partition-spec")?})),
        None => Err(lacks("partition-specs")),
    }
}

/// The columns whose plain values `spec` partitions by, each with the place of its field.
fn identity_fields<'a>(spec: &Json, columns: &'a [TableField]) -> Result<Vec<(usize, &'a TableField)>> {
    let mut fields = Vec::new();
    for (place, field) in
        json::list(spec, "fields")?.iter().enumerate().filter(|(_, field)| field["transform"] == "identity")
    {
        let source = json::number(field, "source-id")?;
        fields.extend(columns.iter().find(|column| column.id == Some(source)).map(|column| (place, column)));
    }
    Ok(fields)
}

/// The mark of the nearest snapshot that has one, which is right after a rollback too. The property outlives them all.
fn mark(metadata: &Json) -> Option<&str> {
    let snapshot = |id: Option<i64>| find(metadata, "snapshots", "snapshot-id", id?);
    let lineage = std::iter::successors(snapshot(current_snapshot_id(metadata)), |child| {
        snapshot(child["parent-snapshot-id"].as_i64())
    });
    let nearest = lineage
        .take(json::items(metadata, "snapshots").len())
        .find_map(|snapshot| snapshot["summary"][MARK_PROPERTY].as_str());
    nearest.or(metadata["properties"][MARK_PROPERTY].as_str())
}
