//! A manifest: the files of one commit, each with its partition and its statistics.

use std::collections::{BTreeMap, HashMap};

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_core::storage::Location;
use seqfile_formats::avro::for_each_datum;
use seqfile_table::TableField;
use seqfile_table::written::WrittenFile;

use super::avro::{self, optional, record, record_schema, required};
use super::manifest_list::Counts;
use super::paths::Paths;
use super::values;
use crate::json::{self, Json, json};

/// What a snapshot did with a file.
const EXISTING: i64 = 0;
const ADDED: i64 = 1;
pub const DELETED: i64 = 2;

/// A column by whose plain values a table is partitioned.
pub struct PartitionField<'a> {
    pub id: i32,
    pub column: &'a TableField,
}

/// What all manifests of a commit say of the table.
pub struct Layout<'a> {
    pub paths: &'a Paths,
    pub columns: &'a [TableField],
    pub schema: &'a Json,
    pub spec: &'a Json,
    pub partition_fields: Vec<PartitionField<'a>>,
}

impl Layout<'_> {
    /// The manifest that adds `files`. They take the snapshot's sequence number from the manifest list.
    pub fn manifest(&self, files: &[WrittenFile], snapshot_id: i64) -> Result<Vec<u8>> {
        let notes = [
            ("schema", self.schema.to_string()),
            ("schema-id", self.schema["schema-id"].to_string()),
            ("partition-spec", self.spec["fields"].to_string()),
            ("partition-spec-id", self.spec["spec-id"].to_string()),
            ("format-version", "2".into()),
            ("content", "data".into()),
        ];
        let by_name: HashMap<_, _> = self.columns.iter().map(|column| (&*column.name, column)).collect();
        let entry = |file: &WrittenFile| {
            record([
                ("status", Value::Int(ADDED)),
                ("snapshot_id", Value::Int(snapshot_id)),
                ("data_file", self.data_file(file, &by_name)),
            ])
        };
        avro::file(
            &self.entry_schema(),
            notes.map(|(name, note)| (name.into(), note)).into(),
            files.iter().map(entry),
        )
    }

    fn data_file(&self, file: &WrittenFile, columns: &HashMap<&str, &TableField>) -> Value<'static> {
        let [mut all, mut nulls, mut nans, mut lower, mut upper] = [const { Vec::new() }; 5];
        for statistics in &file.columns {
            let Some(column) = columns.get(&*statistics.name) else { continue };
            let pair =
                |value| record([("key", Value::Int(column.id.unwrap_or_default().into())), ("value", value)]);
            all.push(pair(Value::Int(file.rows as i64)));
            nulls.push(pair(Value::Int(statistics.nulls as i64)));
            nans.extend(statistics.nans.map(|count| pair(Value::Int(count as i64))));
            if let Some(bounds) = &statistics.bounds {
                let [least, greatest] = values::bounds_to_bytes(bounds, &column.data_type).map(pair);
                lower.push(least);
                upper.push(greatest);
            }
        }
        let partition_names = self.partition_fields.iter().map(|field| avro_name(&field.column.name));
        record([
            ("content", Value::Int(0)),
            ("file_path", Value::String(self.paths.url(&file.path).into())),
            ("file_format", Value::String("PARQUET".into())),
            ("partition", record(partition_names.zip(file.partition.iter().cloned()))),
            ("record_count", Value::Int(file.rows as i64)),
            ("file_size_in_bytes", Value::Int(file.size as i64)),
            ("value_counts", Value::List(all)),
            ("null_value_counts", Value::List(nulls)),
            ("nan_value_counts", Value::List(nans)),
            ("lower_bounds", Value::List(lower)),
            ("upper_bounds", Value::List(upper)),
        ])
    }

    fn entry_schema(&self) -> Json {
        let by_column = |key_id: i32, value: &str| {
            let pair = [required("key", key_id, "int"), required("value", key_id + 1, value)];
            json!({"type": "array", "logicalType": "map", "items": record_schema(&format!("k{key_id}_v{}", key_id + 1), pair)})
        };
        let partition_field = |PartitionField { id, column }: &PartitionField<'_>| {
            optional(&avro_name(&column.name), *id, values::avro_type(&column.data_type, *id))
        };
        let data_file = [
            required("content", 134, "int"),
            required("file_path", 100, "string"),
            required("file_format", 101, "string"),
            required(
                "partition",
                102,
                record_schema("r102", self.partition_fields.iter().map(partition_field)),
            ),
            required("record_count", 103, "long"),
            required("file_size_in_bytes", 104, "long"),
            optional("value_counts", 109, by_column(119, "long")),
            optional("null_value_counts", 110, by_column(121, "long")),
            optional("nan_value_counts", 137, by_column(138, "long")),
            optional("lower_bounds", 125, by_column(126, "bytes")),
            optional("upper_bounds", 128, by_column(129, "bytes")),
        ];
        let entry = [
            required("status", 0, "int"),
            optional("snapshot_id", 1, "long"),
            optional("sequence_number", 3, "long"),
            optional("file_sequence_number", 4, "long"),
            required("data_file", 2, record_schema("r2", data_file)),
        ];
        record_schema("manifest_entry", entry)
    }
}

/// `name` with only the characters that Avro allows in one.
fn avro_name(name: &str) -> String {
    let spell = |(place, found): (usize, char)| match found {
        '0'..='9' if place == 0 => format!("_{found}"),
        '0'..='9' | 'a'..='z' | 'A'..='Z' | '_' => found.into(),
        _ => format!("_x{:X}", u32::from(found)),
    };
    name.chars().enumerate().map(spell).collect()
}

/// The manifest in `file`, with the files that `is_removed` picks marked as deleted by the snapshot `snapshot_id`.
///
/// `listed` is its entry in the manifest list, from which its own entries take the numbers that they leave out.
pub fn without(
    file: &Location,
    listed: &Value<'_>,
    snapshot_id: i64,
    is_removed: impl Fn(&str) -> Result<bool>,
) -> Result<(Vec<u8>, Counts)> {
    let mut entries = Vec::new();
    let mut counts = Counts::default();
    let notes = for_each_datum(file.open()?, |entry| {
        if avro::number(&entry, "status")? == DELETED {
            return Ok(());
        }
        let mut entry = entry.into_owned();
        let inherited = [
            ("snapshot_id", "added_snapshot_id"),
            ("sequence_number", "sequence_number"),
            ("file_sequence_number", "sequence_number"),
        ];
        for (name, in_list) in inherited {
            if *avro::get(&entry, name) == Value::Null {
                avro::set(&mut entry, name, Value::Int(avro::number(listed, in_list)?));
            }
        }

        let data_file = avro::get(&entry, "data_file");
        let rows = avro::number(data_file, "record_count")?;
        if is_removed(avro::text(data_file, "file_path")?)? {
            counts.deleted.add(rows);
            avro::set(&mut entry, "status", Value::Int(DELETED));
            avro::set(&mut entry, "snapshot_id", Value::Int(snapshot_id));
        } else {
            counts.existing.add(rows);
            let own = avro::maybe_number(&entry, "sequence_number").unwrap_or(0);
            counts.lowest_sequence_number =
                Some(counts.lowest_sequence_number.map_or(own, |lowest| lowest.min(own)));
            avro::set(&mut entry, "status", Value::Int(EXISTING));
        }
        entries.push(entry);
        Ok(())
    })?;
    let schema = json::parse(notes.get("avro.schema").map_or("", String::as_str).as_bytes())?;
    Ok((avro::file(&schema, BTreeMap::from_iter(notes), entries)?, counts))
}
