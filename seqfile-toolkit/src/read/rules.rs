//! Which options for reading apply where.

use seqfile_core::{Error, Result};
use seqfile_formats::spec::SpecKind;

use super::opener::Opener;
use crate::Format::{self, *};
use crate::options::check_rules;

impl Opener {
    /// Refuses options that mean nothing for any of these formats, or for the SPECs.
    pub fn check_options(&self, formats: &[Format]) -> Result<()> {
        let options = &self.options;
        let has_spec =
            |kinds: &[SpecKind]| self.specs.iter().flatten().any(|spec| kinds.contains(&spec.kind()));
        let spec_rules: [(_, _, &[SpecKind]); 6] = [
            ("--field-delimiter", options.field_delimiter.is_some(), &[SpecKind::Hive]),
            ("--collection-delimiter", options.collection_delimiter.is_some(), &[SpecKind::Hive]),
            ("--map-key-delimiter", options.map_key_delimiter.is_some(), &[SpecKind::Hive]),
            ("--escape", options.escape.is_some(), &[SpecKind::Hive]),
            ("--strict", options.strict, &[SpecKind::Hive, SpecKind::HiveBinary, SpecKind::Protobuf]),
            ("--timezone", options.timezone.is_some(), &[SpecKind::Sqoop]),
        ];
        if let Some((flag, _, kinds)) =
            spec_rules.iter().find(|(_, is_set, kinds)| *is_set && !has_spec(kinds))
        {
            let kind = if kinds[0] == SpecKind::Sqoop { "sqoop" } else { "hive" };
            return Err(Error::usage(format!("{flag} needs a SPEC such as --value-as '{kind}(…)'")));
        }

        let has_dialect = spec_rules[..4].iter().any(|(_, is_set, _)| *is_set);
        let rules: [(_, _, &[Format]); 11] = [
            ("--delimiter", options.delimiter.is_some(), &[Text, Kv]),
            ("--separator", options.separator.is_some(), &[Kv, Csv]),
            ("--skip-lines", options.skip_lines.is_some(), &[Csv]),
            ("--no-header", options.no_header, &[Csv]),
            ("--keep-empty-rows", options.keep_empty_rows, &[Csv]),
            ("--null", options.null.is_some() && !has_spec(&[SpecKind::Hive]), &[Csv]),
            ("--key", options.key.is_some(), &[Csv, Parquet, Jsonl]),
            (
                "--encoding",
                options.encoding.is_some(),
                &[Seq, MapFile, Text, Kv, Hex, Jsonl, Csv, Zip, Tar, Dir],
            ),
            (
                "a Hive delimiter or --escape",
                has_dialect,
                &[Seq, MapFile, Text, Kv, Hex, Jsonl, Zip, Tar, Dir],
            ),
            (
                "--max-record-size",
                options.max_record_size.is_some(),
                &[Seq, MapFile, Text, Kv, Hex, Jsonl, Csv, Zip, Tar, Dir],
            ),
            ("--max-header-size", options.max_header_size.is_some(), &[Seq, MapFile]),
        ];
        check_rules(&rules, formats, "input")
    }

    /// Refuses options that would change records, for a look at how a SequenceFile stores them.
    pub fn check_stored_form(&self) -> Result<()> {
        match (self.options.format, &self.classes, self.options.encoding) {
            (None | Some(Seq | MapFile), [None, None], None) => Ok(()),
            _ => Err(Error::usage(
                "this describes SequenceFiles as they are, so --from, --encoding and classes do not apply",
            )),
        }
    }
}
