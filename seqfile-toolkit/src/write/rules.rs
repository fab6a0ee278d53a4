//! Which options for writing apply where.

use seqfile_core::{Error, Result};
use seqfile_formats::print::Sides;

use crate::Format::{self, *};
use crate::WriteOptions;
use crate::options::check_rules;

const MAX_PARTS: usize = 100_000;

pub fn check_options(options: &WriteOptions, format: Format, is_folder: bool) -> Result<()> {
    let (has_parts, is_rolled) = (options.parts.is_some(), options.max_file_size.is_some());
    let conflicts = [
        (has_parts && is_rolled, "--parts and --max-file-size cannot go together"),
        (
            options.append && (is_folder || options.force),
            "--append adds to one file, and cannot go with --force or a folder of output",
        ),
        (
            options.parts.is_some_and(|count| !(1..=MAX_PARTS).contains(&count)),
            "--parts must be from 1 to 100000",
        ),
        (options.max_file_size == Some(0), "--max-file-size must be above 0"),
    ];
    if let Some((_, conflict)) = conflicts.iter().find(|(is_met, _)| *is_met) {
        return Err(Error::usage(conflict));
    }

    let compressed = [Seq, MapFile, Parquet, Text, Kv, Hex, Jsonl, Csv, Tar];
    let rules: [(_, _, &[Format]); 13] = [
        ("--compression", options.compression.is_some(), &[Seq, MapFile, Parquet]),
        ("--codec", options.codec.is_some(), &compressed),
        ("--level", options.level.is_some(), &compressed),
        ("--block-size", options.block_size.is_some(), &[Seq, MapFile]),
        ("--meta", !options.metadata.is_empty(), &[Seq, MapFile]),
        ("--sync", options.sync_marker.is_some(), &[Seq, MapFile]),
        ("--append", options.append, &[Seq]),
        ("--max-file-size", is_rolled, &[Seq, MapFile, Parquet, Text, Kv, Hex, Jsonl, Csv, Tar, Zip]),
        ("a separator", options.separator.is_some(), &[Kv, Csv, Printed, Raw]),
        (
            "--keys or --values",
            options.sides != Sides::Both,
            &[Text, Kv, Hex, Jsonl, Csv, Parquet, Printed, Raw],
        ),
        ("--output-null", options.null.is_some(), &[Csv]),
        ("--spreadsheet", options.spreadsheet, &[Csv]),
        ("--nanoseconds", options.nanoseconds, &[Parquet]),
    ];
    check_rules(&rules, &[format], "output")
}
