//! The next file of the log.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use seqfile_core::Result;
use seqfile_table::TableField;
use seqfile_table::written::{Commit, WrittenFile};
use uuid::Uuid;

use super::log::{Listing, State, commit_path};
use super::{protocol, schema, values};
use crate::columns::{follow_on, widened};
use crate::folder::{conflict, now};
use crate::json::{self, Json, json};
use crate::target::{MARK_PROPERTY, unwritable};
use crate::{Change, Snapshot, TableFolder, Target};

/// What is escaped in a path. A folder's name has escapes of its own, which are escaped once more.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'=').remove(b'.').remove(b'-').remove(b'_');

struct DeltaTarget {
    folder: TableFolder,
    /// Empty for a new table.
    state: State,
    snapshot: Option<Snapshot>,
}

pub fn open(folder: TableFolder) -> Result<Box<dyn Target>> {
    let Some(state) = State::read(folder.location())? else {
        return Ok(Box::new(DeltaTarget { folder, state: State::default(), snapshot: None }));
    };
    let snapshot = state.snapshot()?;
    protocol::check_writable(&state.protocol)?;
    if json::parse(json::text(&state.metadata, "schemaString")?.as_bytes())?
        != schema::to_json(&snapshot.columns)
    {
        return Err(unwritable("columns with rules of their own, such as NOT NULL"));
    }
    Ok(Box::new(DeltaTarget { folder, state, snapshot: Some(snapshot) }))
}

impl Target for DeltaTarget {
    fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    fn declare(
        &self,
        wanted: &[TableField],
        partition_columns: &[String],
        keeps_rows: bool,
    ) -> Result<Vec<TableField>> {
        schema::check_names(wanted)?;
        let mut columns = widened(wanted, schema::widen)?;
        if let Some(current) = &self.snapshot {
            follow_on(&mut columns, partition_columns, current, keeps_rows)?;
        }
        Ok(columns)
    }

    fn begin(self: Box<Self>, change: Change) -> Box<dyn Commit> {
        Box::new(DeltaCommit { target: *self, change, time: now() })
    }
}

struct DeltaCommit {
    target: DeltaTarget,
    change: Change,
    time: i64,
}

impl Commit for DeltaCommit {
    fn commit(self: Box<Self>, files: &[WrittenFile]) -> Result<()> {
        let DeltaTarget { folder, state, snapshot } = &self.target;
        if files.is_empty() && snapshot.as_ref().is_some_and(|current| self.change.is_idle(current)) {
            return Ok(());
        }
        let is_append_only = state.metadata["configuration"]["delta.appendOnly"]
            .as_str()
            .is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        if is_append_only && !self.change.removed.is_empty() {
            return Err(unwritable("the property delta.appendOnly, and rows to replace"));
        }

        let log: String = self.actions(files).iter().map(|action| format!("{action}\n")).collect();
        // The next number is free again once old commits have been cleaned up.
        let version = snapshot.as_ref().map(|_| state.version);
        if Listing::of(folder.location())?.last_version() != version {
            return Err(conflict());
        }
        folder.publish(&commit_path(version.map_or(0, |version| version + 1)), log.as_bytes())
    }
}

impl DeltaCommit {
    fn actions(&self, files: &[WrittenFile]) -> Vec<Json> {
        let state = &self.target.state;
        let mode = if self.change.removed.is_empty() { "Append" } else { "Overwrite" };
        let mut actions = vec![json!({"commitInfo": {
            "timestamp": self.time,
            "operation": "WRITE",
            "operationParameters": {"mode": mode},
            "engineInfo": concat!("seqtool/", env!("CARGO_PKG_VERSION")),
        }})];

        let protocol = protocol::needed(&state.protocol, schema::has_wall_clocks(&self.change.columns));
        if protocol != state.protocol {
            actions.push(json!({"protocol": protocol}));
        }
        let metadata = self.metadata();
        if metadata != state.metadata {
            actions.push(json!({"metaData": metadata}));
        }

        let removed = self.change.removed.iter().filter_map(|path| state.files.get(path));
        actions.extend(removed.map(|add| self.removal(add)));
        actions.extend(files.iter().map(|file| self.addition(file)));
        actions
    }

    fn metadata(&self) -> Json {
        let mut metadata = self.target.state.metadata.clone();
        if metadata.is_null() {
            metadata = json!({
                "id": Uuid::new_v4().to_string(),
                "format": {"provider": "parquet", "options": {}},
                "partitionColumns": self.change.partition_columns,
                "createdTime": self.time,
            });
        }
        metadata["schemaString"] = schema::to_json(&self.change.columns).to_string().into();
        json::members(&mut metadata, "configuration")[MARK_PROPERTY] = json!(self.change.mark);
        if let Some(comment) = &self.change.comment {
            metadata["description"] = json!(comment);
        }
        metadata
    }

    fn removal(&self, add: &Json) -> Json {
        json!({"remove": {
            "path": add["path"],
            "deletionTimestamp": self.time,
            "dataChange": true,
            "extendedFileMetadata": true,
            "partitionValues": add["partitionValues"],
            "size": add["size"],
        }})
    }

    fn addition(&self, file: &WrittenFile) -> Json {
        let texts = file.partition.iter().map(values::partition_text);
        let partition: Json = self.change.partition_columns.iter().cloned().zip(texts).collect();
        json!({"add": {
            "path": utf8_percent_encode(&file.path, ESCAPED).to_string(),
            "partitionValues": partition,
            "size": file.size,
            "modificationTime": self.time,
            "dataChange": true,
            "stats": values::statistics(file),
        }})
    }
}
