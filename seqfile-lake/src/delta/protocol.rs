//! What a table asks of its readers and writers.

use seqfile_core::{Error, Result};

use crate::json::{self, Json, json};
use crate::target::unwritable;

const WALL_CLOCKS: &str = "timestampNtz";
/// Column mapping and deletion vectors are refused where they are in use, and a widened type where it is not exact.
const READER_FEATURES: [&str; 7] = [
    WALL_CLOCKS,
    "vacuumProtocolCheck",
    "columnMapping",
    "deletionVectors",
    "typeWidening",
    "typeWidening-preview",
    "variantType",
];
/// What version 2 asks of a writer. A schema that has invariants is refused as such.
const USUAL_WRITER_FEATURES: [&str; 2] = ["appendOnly", "invariants"];

pub fn unreadable(what: &str) -> Error {
    Error::unsupported(format!("the Delta table has {what}, which is not supported"))
        .hint("have Spark copy it")
}

fn features<'a>(protocol: &'a Json, list: &str) -> impl Iterator<Item = &'a str> {
    json::items(protocol, list).iter().map(|name| name.as_str().unwrap_or_default())
}

pub fn check_readable(protocol: &Json, metadata: &Json) -> Result<()> {
    let version: u32 = json::number(protocol, "minReaderVersion")?;
    if version > 3 {
        return Err(unreadable(&format!("the reader version {version}")));
    }
    if let Some(name) = features(protocol, "readerFeatures").find(|name| !READER_FEATURES.contains(name)) {
        return Err(unreadable(&format!("the feature {name:.60}")));
    }
    if metadata["configuration"]["delta.columnMapping.mode"].as_str().is_some_and(|mode| mode != "none") {
        return Err(unreadable("column mapping"));
    }
    match json::text(&metadata["format"], "provider")? {
        "parquet" => Ok(()),
        other => Err(unreadable(&format!("files of {other:.60}"))),
    }
}

pub fn check_writable(protocol: &Json) -> Result<()> {
    let is_known = |name: &&str| {
        USUAL_WRITER_FEATURES.contains(name) || [WALL_CLOCKS, "vacuumProtocolCheck"].contains(name)
    };
    if let Some(name) = features(protocol, "writerFeatures").find(|name| !is_known(name)) {
        return Err(unwritable(&format!("the feature {name:.60}")));
    }
    match json::number::<u32>(protocol, "minWriterVersion")? {
        1 | 2 | 7 => Ok(()),
        version => Err(unwritable(&format!("the writer version {version}"))),
    }
}

/// The protocol for a table that has `current`, which is null for a new one. It asks no more than it must.
pub fn needed(current: &Json, has_wall_clocks: bool) -> Json {
    if !has_wall_clocks || features(current, "readerFeatures").any(|name| name == WALL_CLOCKS) {
        return if current.is_null() {
            json!({"minReaderVersion": 1, "minWriterVersion": 2})
        } else {
            current.clone()
        };
    }
    let for_readers: Vec<_> = features(current, "readerFeatures").chain([WALL_CLOCKS]).collect();
    let mut for_writers: Vec<_> = features(current, "writerFeatures").chain([WALL_CLOCKS]).collect();
    if current["minWriterVersion"] == 2 {
        for_writers.extend(USUAL_WRITER_FEATURES);
    }
    json!({"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": for_readers, "writerFeatures": for_writers})
}
