//! A table's next snapshot.
//!
//! Without a catalog, the commit is the file `vN.metadata.json`, which only one writer can create. Once the table is in a
//! catalog, that makes the commit, and `vN` is a copy of its answer for those who read the folder.

use seqfile_core::model::Value;
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_table::TableField;
use seqfile_table::written::{Commit, WrittenFile};
use uuid::Uuid;

use super::manifest::{self, Layout, PartitionField};
use super::manifest_list::{Count, Counts, NewSnapshot, partition_ranges};
use super::metadata::{Version, Versions, follows_on, read_json};
use super::paths::Paths;
use super::table::{Table, current_schema, current_snapshot_id, partition_spec};
use super::update::{self, Update};
use super::{Catalog, METADATA_FOLDER, avro, schema};
use crate::columns::{follow_on, widened};
use crate::folder::{conflict, now, read_all};
use crate::json::{self, Json, json};
use crate::target::{MARK_PROPERTY, unwritable};
use crate::{Change, Snapshot, TableFolder, Target};

/// Says that a commit past the catalog would be lost to the catalog's readers.
const CATALOG_PROPERTY: &str = "seqtool.has-catalog";
const VERSION_HINT: &str = "metadata/version-hint.text";

struct IcebergTarget {
    folder: TableFolder,
    versions: Versions,
    table: Option<Table>,
    catalog: Option<Catalog>,
    is_registered: bool,
}

pub fn open(folder: TableFolder, catalog: Option<Catalog>) -> Result<Box<dyn Target>> {
    let versions = Versions::of(folder.location())?;
    let registered = catalog.as_ref().map(Catalog::load).transpose()?.flatten();
    let is_registered = registered.is_some();
    let metadata = match registered {
        Some(metadata) => Some(check_registered(metadata, &folder, &versions)?),
        None => check_unregistered(versions.newest(folder.location())?, &versions, catalog.is_some())?,
    };
    let table = metadata.map(|metadata| Table::read(folder.location(), metadata)).transpose()?;
    table.iter().try_for_each(|table| check_writable(table, &folder))?;
    Ok(Box::new(IcebergTarget { folder, versions, table, catalog, is_registered }))
}

/// The catalog's `metadata`, if that is of the table in `folder` and lacks none of its commits.
fn check_registered(metadata: Json, folder: &TableFolder, versions: &Versions) -> Result<Json> {
    let paths = Paths::new(json::text(&metadata, "location")?);
    if !paths.is_at(folder.location()) {
        let cause = format!("the catalog has another table of this name, at {}", paths.root());
        return Err(Error::new(ErrorKind::Exists, cause).hint("write to a folder of another name"));
    }
    if let Some((_, name)) = &versions.last_in_folder
        && !follows_on(&metadata, &read_json(&folder.location().join(METADATA_FOLDER).join(name))?)
    {
        return Err(unwritable(&format!("a commit that its catalog does not know, {name}")));
    }
    Ok(metadata)
}

fn check_unregistered(
    newest: Option<Version>,
    versions: &Versions,
    has_catalog: bool,
) -> Result<Option<Json>> {
    let Some(Version { json: metadata, .. }) = newest else { return Ok(None) };
    let was_registered = metadata["properties"][CATALOG_PROPERTY] == "true";
    if versions.has_catalog() || was_registered && !has_catalog {
        let error = Error::new(
            ErrorKind::Exists,
            "the table belongs to a catalog, whose readers would not see this commit",
        );
        return Err(error.suggest("name the one that has it with {catalog}"));
    }
    Ok(Some(metadata))
}

fn check_writable(Table { metadata, paths, snapshot, .. }: &Table, folder: &TableFolder) -> Result<()> {
    let spec = partition_spec(metadata, json::number(metadata, "default-spec-id")?)?;
    if metadata["format-version"] != 2 {
        Err(unwritable("the format version 1"))
    } else if !paths.is_at(folder.location()) {
        Err(unwritable(&format!("been moved from {}", paths.root())))
    } else if current_schema(metadata)?["fields"] != schema::to_json(&snapshot.columns) {
        Err(unwritable("a column that is required, a uuid or of fixed size"))
    } else if json::items(&spec, "fields").len() != snapshot.partition_columns.len() {
        Err(unwritable("a partition transform, such as a bucket"))
    } else {
        Ok(())
    }
}

impl Target for IcebergTarget {
    fn snapshot(&self) -> Option<&Snapshot> {
        self.table.as_ref().map(|table| &table.snapshot)
    }

    fn declare(
        &self,
        wanted: &[TableField],
        partition_columns: &[String],
        keeps_rows: bool,
    ) -> Result<Vec<TableField>> {
        let mut columns = widened(wanted, schema::widen)?;
        let mut last_id = 0;
        if let Some(table) = &self.table {
            follow_on(&mut columns, partition_columns, &table.snapshot, keeps_rows)?;
            last_id = json::number(&table.metadata, "last-column-id")?;
        }
        schema::number(&mut columns, &mut last_id);
        Ok(columns)
    }

    fn begin(self: Box<Self>, change: Change) -> Box<dyn Commit> {
        Box::new(IcebergCommit { target: *self, change })
    }
}

struct IcebergCommit {
    target: IcebergTarget,
    change: Change,
}

impl Commit for IcebergCommit {
    fn commit(self: Box<Self>, files: &[WrittenFile]) -> Result<()> {
        let IcebergTarget { folder, versions, table, catalog, is_registered } = &self.target;
        let paths = table.as_ref().map_or_else(|| Paths::at(folder.location()), |table| table.paths.clone());
        let old = match table {
            Some(table) => table.metadata.clone(),
            None => update::empty_table(&paths, &self.change.partition_fields()),
        };
        let is_marked = catalog.is_none() || old["properties"][CATALOG_PROPERTY] == "true";
        let is_idle = files.is_empty()
            && is_marked
            && table.as_ref().is_some_and(|table| self.change.is_idle(&table.snapshot));
        let update = if is_idle { None } else { Some(self.write_snapshot(&old, &paths, files)?) };

        if let Some(catalog) = catalog.as_ref().filter(|_| *is_registered) {
            let new = update.map_or(Ok(old.clone()), |update| catalog.commit(&update.request(&old)))?;
            return self.copy_to_folder(&new);
        }
        let url_of = |name: &str| paths.url(&format!("{METADATA_FOLDER}/{name}"));
        let mut last = versions.last_in_folder.clone();
        if let Some(update) = update {
            // The next number is free again once old metadata has been cleaned up.
            if Versions::of(folder.location())? != *versions {
                return Err(conflict());
            }
            let new = update.apply(old, last.as_ref().map(|(_, name)| url_of(name)));
            last = Some(self.publish_after(last.as_ref(), &new)?);
        }
        let (number, name) = last.ok_or_else(|| json::lacks("version"))?;
        self.write_hint(number)?;
        catalog.iter().try_for_each(|catalog| catalog.register(&url_of(&name)))
    }
}

impl IcebergCommit {
    /// Writes `metadata` as the version after `last`, and gives its number and name.
    fn publish_after(&self, last: Option<&(u32, String)>, metadata: &Json) -> Result<(u32, String)> {
        let number = last.map_or(1, |(number, _)| number.saturating_add(1));
        let name = format!("v{number}.metadata.json");
        self.target
            .folder
            .publish(&format!("{METADATA_FOLDER}/{name}"), format!("{metadata:#}").as_bytes())?;
        Ok((number, name))
    }

    /// Some readers go by the hint alone. It is also mended after a run that was killed just before it.
    fn write_hint(&self, number: u32) -> Result<()> {
        let folder = &self.target.folder;
        let old = folder.location().join(VERSION_HINT).open().and_then(read_all).unwrap_or_default();
        let old = str::from_utf8(&old).ok().and_then(|text| text.trim().parse::<u32>().ok());
        if old >= Some(number) { Ok(()) } else { folder.write(VERSION_HINT, number.to_string().as_bytes()) }
    }

    fn copy_to_folder(&self, metadata: &Json) -> Result<()> {
        let location = self.target.folder.location();
        let last = Versions::of(location)?.last_in_folder;
        if let Some((number, name)) = &last
            && follows_on(&read_json(&location.join(METADATA_FOLDER).join(name))?, metadata)
        {
            return self.write_hint(*number);
        }
        let (number, _) = self.publish_after(last.as_ref(), metadata)?;
        self.write_hint(number)
    }

    /// Writes the manifests and their list, which count for nothing until the update is applied to `metadata`.
    fn write_snapshot(&self, metadata: &Json, paths: &Paths, files: &[WrittenFile]) -> Result<Update> {
        let snapshot = NewSnapshot {
            id: (Uuid::new_v4().as_u64_pair().0 >> 1) as i64,
            parent_id: current_snapshot_id(metadata),
            sequence_number: json::number::<i64>(metadata, "last-sequence-number")?.saturating_add(1),
        };
        let schema = update::schema_for(&self.change.columns, metadata);
        let mut added = Count::default();
        files.iter().for_each(|file| added.add(file.rows as i64));

        let mut entries = Vec::new();
        if !files.is_empty() {
            let spec_id = json::number(metadata, "default-spec-id")?;
            let spec = partition_spec(metadata, spec_id)?;
            let fields = json::list(&spec, "fields")?.iter().zip(self.change.partition_fields());
            let fields = fields
                .map(|(field, column)| Ok(PartitionField { id: json::number(field, "field-id")?, column }));
            let partition_fields = fields.collect::<Result<Vec<_>>>()?;
            let ranges = partition_ranges(&partition_fields, files);
            let layout = Layout {
                paths,
                columns: &self.change.columns,
                schema: &schema,
                spec: &spec,
                partition_fields,
            };
            let bytes = layout.manifest(files, snapshot.id)?;
            let url = self.write_avro("manifest", &bytes, paths)?;
            entries.push(snapshot.entry(
                url,
                bytes.len(),
                spec_id,
                &Counts { added, ..Counts::default() },
                ranges,
            ));
        }
        let deleted = self.carry_manifests(snapshot, &mut entries)?;
        let list =
            self.write_avro(&format!("snap-{}", snapshot.id), &snapshot.manifest_list(entries)?, paths)?;

        let mut described = json!({
            "snapshot-id": snapshot.id,
            "sequence-number": snapshot.sequence_number,
            // No two versions have one time, as that is how a later one names an earlier.
            "timestamp-ms": now().max(json::number::<i64>(metadata, "last-updated-ms")?.saturating_add(1)),
            "manifest-list": list,
            "summary": self.summary(files, added, deleted),
            "schema-id": schema["schema-id"],
        });
        if let Some(parent_id) = snapshot.parent_id {
            described["parent-snapshot-id"] = parent_id.into();
        }
        let last_column_id =
            schema::highest_id(&self.change.columns).max(json::number(metadata, "last-column-id")?);
        Ok(Update { schema, last_column_id, snapshot: described, properties: self.properties() })
    }

    /// Adds the table's manifests to `entries`, and writes those anew that lose a file. Gives what they lose.
    fn carry_manifests(&self, snapshot: NewSnapshot, entries: &mut Vec<Value<'static>>) -> Result<Count> {
        let mut deleted = Count::default();
        let Some(table) = &self.target.table else { return Ok(deleted) };
        for old in table.manifests.iter().filter(|old| !old.files.is_empty()) {
            if !table.snapshot.files[old.files.clone()]
                .iter()
                .any(|file| self.change.removed.contains(&file.path))
            {
                entries.push(old.listed.clone());
                continue;
            }
            let is_removed = |url: &str| Ok(self.change.removed.contains(&table.paths.file(url)?));
            let (bytes, counts) = manifest::without(&old.location, &old.listed, snapshot.id, is_removed)
                .map_err(|error| error.in_file(&old.location))?;
            let url = self.write_avro("manifest", &bytes, &table.paths)?;
            let spec_id = avro::number(&old.listed, "partition_spec_id")?;
            entries.push(snapshot.entry(
                url,
                bytes.len(),
                spec_id,
                &counts,
                avro::get(&old.listed, "partitions").clone(),
            ));
            deleted.files += counts.deleted.files;
            deleted.rows = deleted.rows.saturating_add(counts.deleted.rows);
        }
        Ok(deleted)
    }

    /// Writes a file under a new name, and gives its URL.
    fn write_avro(&self, kind: &str, bytes: &[u8], paths: &Paths) -> Result<String> {
        let path = format!("{METADATA_FOLDER}/{kind}-{}.avro", Uuid::new_v4());
        self.target.folder.write(&path, bytes).map(|()| paths.url(&path))
    }

    fn summary(&self, files: &[WrittenFile], added: Count, deleted: Count) -> Json {
        let old_files = self.target.snapshot().map_or(&[][..], |snapshot| &snapshot.files);
        let old_rows = self.target.table.as_ref().map_or(0, |table| table.rows);
        let added_size: i128 = files.iter().map(|file| i128::from(file.size)).sum();
        let kept = old_files.iter().filter(|file| !self.change.removed.contains(&file.path));
        let kept_size: i128 = kept.map(|file| i128::from(file.size)).sum();
        let operation = match (added.files, deleted.files) {
            (_, 0) => "append",
            (0, _) => "delete",
            _ => "overwrite",
        };
        json!({
            "operation": operation,
            "added-data-files": added.files.to_string(),
            "added-records": added.rows.to_string(),
            "added-files-size": added_size.to_string(),
            "deleted-data-files": deleted.files.to_string(),
            "deleted-records": deleted.rows.to_string(),
            "total-data-files": (old_files.len() as i64 + added.files - deleted.files).to_string(),
            "total-records": old_rows.saturating_sub(deleted.rows).saturating_add(added.rows).to_string(),
            "total-files-size": (kept_size + added_size).to_string(),
            "total-delete-files": "0",
            "total-position-deletes": "0",
            "total-equality-deletes": "0",
            "engine-name": "seqtool",
            "engine-version": env!("CARGO_PKG_VERSION"),
            MARK_PROPERTY: self.change.mark,
        })
    }

    fn properties(&self) -> Json {
        let mut properties = json!({MARK_PROPERTY: self.change.mark});
        if let Some(comment) = &self.change.comment {
            properties["comment"] = json!(comment);
        }
        if self.target.catalog.is_some() {
            properties[CATALOG_PROPERTY] = "true".into();
        }
        properties
    }
}
