//! A manifest list: the manifests of one snapshot, each with its counts and the range of its partitions.

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_core::storage::Location;
use seqfile_formats::avro::for_each_datum;
use seqfile_table::written::{WrittenFile, stretch};

use super::avro::{self, optional, record, record_schema, required};
use super::manifest::PartitionField;
use super::values;
use crate::json::{Json, json};

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub files: i64,
    pub rows: i64,
}

impl Count {
    pub fn add(&mut self, rows: i64) {
        self.files += 1;
        self.rows = self.rows.saturating_add(rows);
    }
}

/// What a manifest holds.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub added: Count,
    pub existing: Count,
    pub deleted: Count,
    /// Among the existing files.
    pub lowest_sequence_number: Option<i64>,
}

/// The numbers of the snapshot that is being made.
#[derive(Clone, Copy)]
pub struct NewSnapshot {
    pub id: i64,
    pub parent_id: Option<i64>,
    pub sequence_number: i64,
}

pub fn read(file: &Location) -> Result<Vec<Value<'static>>> {
    let mut entries = Vec::new();
    let read = for_each_datum(file.open()?, |entry| {
        if let Value::Row(fields, values) = entry.into_owned() {
            // Older writers have `added_data_files_count` and so on.
            entries.push(record(
                fields.iter().map(|field| field.name().replace("_data_files_", "_files_")).zip(values),
            ));
        }
        Ok(())
    });
    read.map(|_| entries).map_err(|error| error.in_file(file))
}

impl NewSnapshot {
    /// The entry for a manifest that this snapshot wrote.
    pub fn entry(
        &self,
        url: String,
        size: usize,
        spec_id: i64,
        counts: &Counts,
        partitions: Value<'static>,
    ) -> Value<'static> {
        let numbers = [
            ("manifest_length", size as i64),
            ("partition_spec_id", spec_id),
            ("content", 0),
            ("sequence_number", self.sequence_number),
            ("min_sequence_number", counts.lowest_sequence_number.unwrap_or(self.sequence_number)),
            ("added_snapshot_id", self.id),
            ("added_files_count", counts.added.files),
            ("existing_files_count", counts.existing.files),
            ("deleted_files_count", counts.deleted.files),
            ("added_rows_count", counts.added.rows),
            ("existing_rows_count", counts.existing.rows),
            ("deleted_rows_count", counts.deleted.rows),
        ];
        let others = [("manifest_path", Value::String(url.into())), ("partitions", partitions)];
        record(numbers.map(|(name, number)| (name, Value::Int(number))).into_iter().chain(others))
    }

    pub fn manifest_list(&self, entries: Vec<Value<'static>>) -> Result<Vec<u8>> {
        let notes = [
            ("snapshot-id", json!(self.id)),
            ("parent-snapshot-id", json!(self.parent_id)),
            ("sequence-number", json!(self.sequence_number)),
            ("format-version", json!(2)),
        ];
        avro::file(&entry_schema(), notes.map(|(name, note)| (name.into(), note.to_string())).into(), entries)
    }
}

/// What `files` have in each partition field.
pub fn partition_ranges(fields: &[PartitionField<'_>], files: &[WrittenFile]) -> Value<'static> {
    let range = |(place, field): (usize, &PartitionField<'_>)| {
        let mut bounds = None;
        let mut has_null = false;
        let mut has_nan = false;
        for file in files {
            match &file.partition[place] {
                Value::Null => has_null = true,
                Value::Float32(number) if number.is_nan() => has_nan = true,
                Value::Float64(number) if number.is_nan() => has_nan = true,
                value => stretch(&mut bounds, value),
            }
        }
        let bounds = bounds.map(|bounds| values::bounds_to_bytes(&bounds, &field.column.data_type));
        let [lower, upper] = bounds.unwrap_or([Value::Null, Value::Null]);
        record([
            ("contains_null", Value::Bool(has_null)),
            ("contains_nan", Value::Bool(has_nan)),
            ("lower_bound", lower),
            ("upper_bound", upper),
        ])
    };
    Value::List(fields.iter().enumerate().map(range).collect())
}

fn entry_schema() -> Json {
    let range = [
        required("contains_null", 509, "boolean"),
        optional("contains_nan", 518, "boolean"),
        optional("lower_bound", 510, "bytes"),
        optional("upper_bound", 511, "bytes"),
    ];
    let entry = [
        required("manifest_path", 500, "string"),
        required("manifest_length", 501, "long"),
        required("partition_spec_id", 502, "int"),
        required("content", 517, "int"),
        required("sequence_number", 515, "long"),
        required("min_sequence_number", 516, "long"),
        required("added_snapshot_id", 503, "long"),
        required("added_files_count", 504, "int"),
        required("existing_files_count", 505, "int"),
        required("deleted_files_count", 506, "int"),
        required("added_rows_count", 512, "long"),
        required("existing_rows_count", 513, "long"),
        required("deleted_rows_count", 514, "long"),
        optional(
            "partitions",
            507,
            json!({"type": "array", "element-id": 508, "items": record_schema("r508", range)}),
        ),
        optional("key_metadata", 519, "bytes"),
    ];
    record_schema("manifest_file", entry)
}
