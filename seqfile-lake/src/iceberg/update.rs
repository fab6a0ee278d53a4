//! What one commit changes in a table's metadata. We apply it ourselves, or ask the table's catalog to.

use seqfile_table::TableField;
use uuid::Uuid;

use super::paths::Paths;
use super::schema;
use super::table::current_snapshot_id;
use crate::json::{self, Json, json};

const FIRST_PARTITION_FIELD_ID: usize = 1000;
/// How many earlier metadata files the log names, as in Iceberg's own library.
const MOST_LOGGED: usize = 100;

pub struct Update {
    /// The schema that is to be current, with its id. The table may have it already.
    pub schema: Json,
    pub last_column_id: i32,
    pub snapshot: Json,
    pub properties: Json,
}

/// The metadata of a table that has no schema and no snapshot yet.
pub fn empty_table(paths: &Paths, partition_columns: &[&TableField]) -> Json {
    let field = |(column, id): (&&TableField, usize)| json!({"name": column.name, "transform": "identity", "source-id": column.id, "field-id": id});
    json!({
        "format-version": 2,
        "table-uuid": Uuid::new_v4().to_string(),
        "location": paths.root(),
        "last-sequence-number": 0,
        "last-updated-ms": 0,
        "last-column-id": 0,
        "schemas": [],
        "default-spec-id": 0,
        "partition-specs": [{"spec-id": 0, "fields": Json::from_iter(partition_columns.iter().zip(FIRST_PARTITION_FIELD_ID..).map(field))}],
        "last-partition-id": FIRST_PARTITION_FIELD_ID + partition_columns.len() - 1,
        "default-sort-order-id": 0,
        "sort-orders": [{"order-id": 0, "fields": []}],
        "metadata-log": [],
    })
}

/// The schema that `metadata` has for `columns`, or else a new one.
pub fn schema_for(columns: &[TableField], metadata: &Json) -> Json {
    let fields = schema::to_json(columns);
    let schemas = json::items(metadata, "schemas");
    let next_id = schemas
        .iter()
        .filter_map(|schema| schema["schema-id"].as_i64())
        .max()
        .map_or(0, |id| id.saturating_add(1));
    let known = schemas.iter().rfind(|schema| schema["fields"] == fields);
    known.cloned().unwrap_or_else(|| json!({"type": "struct", "schema-id": next_id, "fields": fields}))
}

impl Update {
    /// The next version of `metadata`, whose own file is at `url` unless the table is new.
    pub fn apply(&self, mut metadata: Json, url: Option<String>) -> Json {
        if let Some(url) = url {
            let entry = json!({"timestamp-ms": metadata["last-updated-ms"], "metadata-file": url});
            let log = json::items(&metadata, "metadata-log");
            metadata["metadata-log"] =
                log[log.len().saturating_sub(MOST_LOGGED - 1)..].iter().cloned().chain([entry]).collect();
        }
        if self.is_new_schema(&metadata) {
            json::push(&mut metadata, "schemas", self.schema.clone());
        }
        metadata["current-schema-id"] = self.schema["schema-id"].clone();
        metadata["last-column-id"] = self.last_column_id.into();
        for (name, value) in self.properties.as_object().into_iter().flatten() {
            json::members(&mut metadata, "properties")[name] = value.clone();
        }

        let id = &self.snapshot["snapshot-id"];
        let time = &self.snapshot["timestamp-ms"];
        json::members(&mut metadata, "refs")["main"] = self.main_branch(&metadata);
        json::push(&mut metadata, "snapshots", self.snapshot.clone());
        json::push(&mut metadata, "snapshot-log", json!({"timestamp-ms": time, "snapshot-id": id}));
        metadata["current-snapshot-id"] = id.clone();
        metadata["last-sequence-number"] = self.snapshot["sequence-number"].clone();
        metadata["last-updated-ms"] = time.clone();
        metadata
    }

    /// The same as a request to a REST catalog, which must refuse it if the table is no longer `metadata`.
    pub fn request(&self, metadata: &Json) -> Json {
        let requirements = json!([
            {"type": "assert-table-uuid", "uuid": metadata["table-uuid"]},
            {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": current_snapshot_id(metadata)},
            {"type": "assert-current-schema-id", "current-schema-id": metadata["current-schema-id"]},
            {"type": "assert-last-assigned-field-id", "last-assigned-field-id": metadata["last-column-id"]},
            {"type": "assert-default-spec-id", "default-spec-id": metadata["default-spec-id"]},
        ]);
        let mut updates = Vec::new();
        if self.is_new_schema(metadata) {
            updates.push(
                json!({"action": "add-schema", "schema": self.schema, "last-column-id": self.last_column_id}),
            );
            // That id stands for the schema that was just added.
            updates.push(json!({"action": "set-current-schema", "schema-id": -1}));
        } else if self.schema["schema-id"] != metadata["current-schema-id"] {
            updates.push(json!({"action": "set-current-schema", "schema-id": self.schema["schema-id"]}));
        }
        let mut branch = self.main_branch(metadata);
        branch["action"] = "set-snapshot-ref".into();
        branch["ref-name"] = "main".into();
        updates.push(json!({"action": "add-snapshot", "snapshot": self.snapshot}));
        updates.push(branch);
        updates.push(json!({"action": "set-properties", "updates": self.properties}));
        json!({"requirements": requirements, "updates": updates})
    }

    fn is_new_schema(&self, metadata: &Json) -> bool {
        !json::items(metadata, "schemas").contains(&self.schema)
    }

    /// It keeps what it says of how long snapshots stay.
    fn main_branch(&self, metadata: &Json) -> Json {
        let mut branch = Json::Object(metadata["refs"]["main"].as_object().cloned().unwrap_or_default());
        branch["snapshot-id"] = self.snapshot["snapshot-id"].clone();
        branch["type"] = "branch".into();
        branch
    }
}
