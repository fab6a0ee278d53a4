//! What Hadoop, Hive, Spark and we leave in a folder. Only such a folder is ever replaced.

use seqfile_core::storage::{EntryKind, Location, UNFINISHED_PREFIX};
use seqfile_core::{Error, ErrorKind, Result};

/// The folder in an output that says which of its files are complete.
pub const JOURNAL_FOLDER: &str = "_resume";
/// The file in an output that holds its `CREATE TABLE`.
pub const TABLE_DEFINITIONS: [&str; 2] = ["_table.sql", "_table.spark.sql"];

/// What Hadoop, Hive, Spark and we put after the dots in a part's name.
const PART_ENDINGS: [&str; 23] = [
    "seq",
    "txt",
    "tsv",
    "csv",
    "json",
    "jsonl",
    "hex",
    "parquet",
    "orc",
    "avro",
    "zip",
    "tar",
    "deflate",
    "gz",
    "bz2",
    "snappy",
    "lz4",
    "lz4raw",
    "zst",
    "zstd",
    "zlib",
    "lzo",
    "lzo_deflate",
];
/// The length of the shortest id by which a job tells its parts from another's.
const MIN_JOB_ID: usize = 12;

/// The [`FolderCheck`](seqfile_core::storage::FolderCheck) that lets a folder go only if it is surely a job's output.
pub fn check_job_output(folder: &Location, replace: bool) -> Result<()> {
    let taken = |cause: &str| Error::new(ErrorKind::Exists, cause).in_file(folder);
    if replace {
        if let Some(file) = find_foreign_file(folder)? {
            return Err(taken(&format!("the folder is not job output, as it holds {file}"))
                .hint("remove it yourself"));
        }
    } else if folder.join(JOURNAL_FOLDER).stat()?.is_some() {
        return Err(
            taken("the output exists already").suggest("go on with {resume}, or use {force} to replace it")
        );
    }
    Ok(())
}

/// Finds something in the tree that no Hadoop, Hive or Spark job would have written.
fn find_foreign_file(folder: &Location) -> Result<Option<Location>> {
    let entries = folder.list()?;
    let is_map_file = folder.is_map_file(&entries)?;
    let is_job_file = |name: &str| {
        is_part_name(name)
            || name == "_SUCCESS"
            || TABLE_DEFINITIONS.contains(&name)
            || is_map_file && ["data", "index"].contains(&name)
    };

    for entry in &entries {
        let name = entry.name().to_string_lossy();
        let place = folder.join(entry.name());
        let summed = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc"));
        let foreign = match entry.kind() {
            EntryKind::Folder if !entry.is_link() && is_staging_name(&name) => None,
            EntryKind::Folder if !entry.is_link() && is_job_folder_name(&name) => find_foreign_file(&place)?,
            EntryKind::File if is_job_file(summed.unwrap_or(&name)) => None,
            _ if name.starts_with(UNFINISHED_PREFIX) => None,
            _ => Some(place),
        };
        if foreign.is_some() {
            return Ok(foreign);
        }
    }
    Ok(None)
}

fn is_staging_name(name: &str) -> bool {
    ["_temporary", JOURNAL_FOLDER].contains(&name) || name.strip_prefix("_temporary-").is_some_and(is_job_id)
}

/// A partition, a MapFile that is a part, or a branch of Hive's `UNION ALL`.
fn is_job_folder_name(name: &str) -> bool {
    name.contains('=') || is_part_name(name) || name.strip_prefix("HIVE_UNION_SUBDIR_").is_some_and(is_number)
}

/// Whether a job gives its parts such names: `part-r-00000`, `part-00000-ID-c000.snappy.parquet` or `000000_0_copy_1`.
pub fn is_part_name(name: &str) -> bool {
    let mut pieces = name.split('.');
    let stem = pieces.next().unwrap_or_default();
    let is_ending =
        |ending: &str| PART_ENDINGS.contains(&ending) || ending.strip_prefix('c').is_some_and(is_number);
    (is_hadoop_stem(stem) || is_hive_stem(stem)) && pieces.all(is_ending)
}

fn is_hadoop_stem(stem: &str) -> bool {
    let Some(rest) = ["part-r-", "part-m-", "part-"].iter().find_map(|start| stem.strip_prefix(start)) else {
        return false;
    };
    let (number, id) = rest.split_once('-').map_or((rest, None), |(number, id)| (number, Some(id)));
    number.len() == 5 && is_number(number) && id.is_none_or(is_job_id)
}

/// A task's number has leading zeros, which tells it from a month such as `202401`.
fn is_hive_stem(stem: &str) -> bool {
    let Some((task, attempt)) = stem.split_once('_') else { return false };
    task.len() == 6 && task.starts_with("00") && is_number(task) && attempt.split("_copy_").all(is_number)
}

fn is_job_id(id: &str) -> bool {
    id.len() >= MIN_JOB_ID && id.bytes().all(|byte| byte.is_ascii_hexdigit() || b"-_".contains(&byte))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::is_part_name;

    #[test]
    fn only_the_names_that_jobs_give_are_parts() {
        let spark = "part-00003-0b5e1c1e-7c5a-4c1e-9d55-2f0c8a8e3b11";
        let parts = format!(
            "part-00000 part-m-00012.gz 000001_0_copy_1 000002_0.deflate {spark}-c000.csv {spark}_00001.c000.snappy.parquet"
        );
        for name in parts.split(' ') {
            assert!(is_part_name(name), "{name}");
        }
        let others = "202401_invoice.pdf 202401_1 000001_notes 000001_0.jpg part-00000-notes part-00000.bak part-000001x part-00000-bad";
        for name in others.split(' ') {
            assert!(!is_part_name(name), "{name}");
        }
    }
}
