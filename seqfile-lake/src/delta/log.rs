//! Replaying the log: the last whole checkpoint, and each commit after it.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use seqfile_core::storage::Location;
use seqfile_core::{Error, Result};
use seqfile_table::TableField;

use super::{LOG_FOLDER, protocol, schema, values};
use crate::folder::{entries, read_all};
use crate::json::{self, Json, lacks};
use crate::target::MARK_PROPERTY;
use crate::{DataFile, FilePath, Snapshot};

/// What the actions of a log add up to.
#[derive(Default)]
pub struct State {
    pub version: u64,
    pub protocol: Json,
    pub metadata: Json,
    /// The `add` action of each file whose rows count.
    pub files: BTreeMap<FilePath, Json>,
}

/// The files of a log.
#[derive(Default)]
pub struct Listing {
    commits: BTreeSet<u64>,
    /// The names of a checkpoint's files, by its version and by how many it should have.
    checkpoints: BTreeMap<(u64, usize), Vec<String>>,
    /// The last version that has a checkpoint of a kind that is not read.
    last_v2_checkpoint: Option<u64>,
}

impl Listing {
    pub fn of(folder: &Location) -> Result<Self> {
        let mut listing = Self::default();
        for entry in entries(&folder.join(LOG_FOLDER))? {
            let name = entry.name().to_string_lossy();
            let words: Vec<_> = name.split('.').collect();
            let Some(version) = words[0].parse::<i64>().ok().and_then(|version| u64::try_from(version).ok())
            else {
                continue;
            };
            match words[1..] {
                ["json"] => _ = listing.commits.insert(version),
                ["checkpoint", "parquet"] => {
                    listing.checkpoints.entry((version, 1)).or_default().push(name.into())
                }
                ["checkpoint", _, count, "parquet"] if let Ok(count) = count.parse() => {
                    listing.checkpoints.entry((version, count)).or_default().push(name.into())
                }
                ["checkpoint", _, "json" | "parquet"] => listing.last_v2_checkpoint = Some(version),
                _ => {}
            }
        }
        Ok(listing)
    }

    fn last_checkpoint(&self) -> Option<(u64, &[String])> {
        let whole = self.checkpoints.iter().rfind(|((_, count), names)| names.len() == *count);
        whole.map(|((version, _), names)| (*version, &names[..]))
    }

    pub fn last_version(&self) -> Option<u64> {
        let last_checkpoint = self.checkpoints.keys().last().map(|(version, _)| *version);
        self.commits.last().copied().max(last_checkpoint).max(self.last_v2_checkpoint)
    }
}

pub fn commit_path(version: u64) -> String {
    format!("{LOG_FOLDER}/{version:020}.json")
}

impl State {
    /// The state of the table in `folder`, if it has a log.
    pub fn read(folder: &Location) -> Result<Option<Self>> {
        let listing = Listing::of(folder)?;
        let Some(version) = listing.last_version() else { return Ok(None) };
        if listing.last_v2_checkpoint.is_some() {
            return Err(protocol::unreadable("the feature v2Checkpoint"));
        }

        let mut state = Self { version, ..Self::default() };
        let mut first_commit = 0;
        if let Some((version, names)) = listing.last_checkpoint() {
            for name in names {
                let file = folder.join(LOG_FOLDER).join(name);
                state.read_checkpoint(&file).map_err(|error| error.in_file(file))?;
            }
            first_commit = version + 1;
        }
        for version in first_commit..=version {
            if !listing.commits.contains(&version) {
                return Err(Error::corrupt(format!("the Delta log lacks the commit {version}")));
            }
            let file = folder.join(commit_path(version));
            state.replay(&read_all(file.open()?)?).map_err(|error| error.in_file(file))?;
        }
        Ok(Some(state))
    }

    #[cfg(feature = "parquet")]
    fn read_checkpoint(&mut self, file: &Location) -> Result<()> {
        // Its `remove` actions are of files that it does not add.
        let wanted =
            ["protocol", "metaData", "add.path", "add.size", "add.partitionValues", "add.deletionVector"];
        seqfile_formats::parquet::for_each_row(file.open()?, &wanted, |row| {
            let mut text = Vec::new();
            row.write_json(&mut text);
            self.take(json::parse(&text)?)
        })
    }

    #[cfg(not(feature = "parquet"))]
    fn read_checkpoint(&mut self, _file: &Location) -> Result<()> {
        Err(Error::unsupported("this build lacks parquet").hint("build it with the feature `parquet`"))
    }

    /// Takes the actions of one commit. Their order has no meaning, and a file may be removed and added again.
    pub fn replay(&mut self, commit: &[u8]) -> Result<()> {
        let lines = commit.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        let actions = lines.map(json::parse).collect::<Result<Vec<_>>>()?;
        if actions.is_empty() {
            return Err(Error::corrupt("the commit is empty"));
        }
        for removal in actions.iter().map(|action| &action["remove"]).filter(|removal| !removal.is_null()) {
            self.files.remove(&file_path(removal)?);
        }
        actions.into_iter().try_for_each(|action| self.take(action))
    }

    fn take(&mut self, action: Json) -> Result<()> {
        let Json::Object(members) = action else { return Err(lacks("action")) };
        for (kind, member) in members {
            match (&*kind, member) {
                (_, Json::Null) => {}
                ("protocol", protocol) => self.protocol = protocol,
                ("metaData", metadata) => self.metadata = metadata,
                ("add", Json::Object(mut add)) => {
                    add.remove("stats");
                    let add = Json::Object(add);
                    self.files.insert(file_path(&add)?, add);
                }
                ("add", _) => return Err(lacks("add")),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        protocol::check_readable(&self.protocol, &self.metadata)?;
        let columns = schema::parse(&json::parse(json::text(&self.metadata, "schemaString")?.as_bytes())?)?;
        let mut partition_fields = Vec::new();
        for name in json::list(&self.metadata, "partitionColumns")? {
            let field = columns.iter().find(|column| *name == *column.name);
            partition_fields.push(field.ok_or_else(|| lacks("partitionColumns"))?);
        }

        let data_file = |(path, add): (&FilePath, &Json)| data_file(path, add, &partition_fields);
        Ok(Snapshot {
            files: self.files.iter().map(data_file).collect::<Result<_>>()?,
            partition_columns: partition_fields.iter().map(|field| field.name.clone()).collect(),
            comment: self.metadata["description"].as_str().map(String::from),
            mark: self.metadata["configuration"][MARK_PROPERTY].as_str().map(String::from),
            columns,
        })
    }
}

fn data_file(path: &FilePath, add: &Json, partition_fields: &[&TableField]) -> Result<DataFile> {
    if !add["deletionVector"].is_null() {
        let error = Error::unsupported("the Delta table has deletion vectors, which are not supported");
        return Err(error.hint("have Spark run REORG TABLE … APPLY (PURGE), or copy it"));
    }
    let mut partition = Vec::new();
    for field in partition_fields {
        let value = values::parse_partition(add["partitionValues"][&field.name].as_str(), &field.data_type);
        partition.push((field.name.clone(), value.map_err(|error| error.in_column(&field.name))?));
    }
    Ok(DataFile { path: path.clone(), size: json::number(add, "size")?, partition })
}

/// The path of an action is a URI, relative or not.
fn file_path(action: &Json) -> Result<FilePath> {
    let uri = json::text(action, "path")?;
    let path = percent_decode_str(uri).decode_utf8().map_err(|_| lacks("path"))?;
    let has_scheme =
        uri.split_once(":/").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric));
    if has_scheme || uri.starts_with('/') {
        Ok(FilePath::Outside(path.into()))
    } else {
        FilePath::inside(&path)
    }
}
