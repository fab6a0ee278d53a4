//! Which options for reading apply where.

use seqfile_core::{Error, Result};
use seqfile_formats::spec::SpecKind;

use super::Files;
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
            ("--escape", options.escape.is_some() && !formats.contains(&Csv), &[SpecKind::Hive]),
            ("--strict", options.strict, &[SpecKind::Hive, SpecKind::HiveBinary, SpecKind::Protobuf]),
            ("--timezone", options.timezone.is_some(), &[SpecKind::Sqoop]),
        ];
        if let Some((flag, _, kinds)) =
            spec_rules.iter().find(|(_, is_set, kinds)| *is_set && !has_spec(kinds))
        {
            let kind = if kinds[0] == SpecKind::Sqoop { "sqoop" } else { "hive" };
            return Err(Error::usage(format!("{flag} needs a SPEC such as --value-as '{kind}(…)'")));
        }

        if options.no_quotes && options.escape.is_some() {
            return Err(Error::usage(
                "in CSV, --escape works within quotes, so it cannot go with --no-quotes",
            ));
        }

        // Where a SPEC only lists the columns of CSV or JSONL, there is no Hive row for these flags to describe.
        let has_dialect = spec_rules[..4].iter().any(|(_, is_set, _)| *is_set);
        let mut with_hive_rows = vec![Seq, MapFile, Text, Kv, Hex, Zip, Tar, Dir];
        with_hive_rows.extend((self.specs[0].is_some() || self.classes[1].is_some()).then_some(Jsonl));
        let mut with_null = vec![Csv];
        with_null.extend(with_hive_rows.iter().filter(|_| has_spec(&[SpecKind::Hive])));

        let rules: [(_, _, &[Format]); 12] = [
            ("--delimiter", options.delimiter.is_some(), &[Text, Kv]),
            ("--separator", options.separator.is_some(), &[Kv, Csv]),
            ("--skip-lines", options.skip_lines.is_some(), &[Csv]),
            ("--no-header", options.no_header, &[Csv]),
            ("--no-quotes", options.no_quotes, &[Csv]),
            ("--keep-empty-rows", options.keep_empty_rows, &[Csv]),
            ("--null", options.null.is_some(), &with_null),
            (
                "--encoding",
                options.encoding.is_some(),
                &[Seq, MapFile, Text, Kv, Hex, Jsonl, Csv, Zip, Tar, Dir],
            ),
            ("a Hive delimiter or --escape", has_dialect, &with_hive_rows),
            ("--strict", options.strict, &with_hive_rows),
            (
                "--max-record-size",
                options.max_record_size.is_some(),
                &[Seq, MapFile, Text, Kv, Hex, Jsonl, Csv, Zip, Tar, Dir],
            ),
            ("--max-header-size", options.max_header_size.is_some(), &[Seq, MapFile]),
        ];
        check_rules(&rules, formats, "input")
    }
}

impl Files {
    /// Refuses options that would change records, for a look at how a SequenceFile stores them.
    #[doc(hidden)]
    pub fn check_stored_form(&self) -> Result<()> {
        let Opener { options, classes, .. } = &*self.opener;
        match (options.format, classes, options.encoding, &options.key) {
            (None | Some(Seq | MapFile), [None, None], None, None) => Ok(()),
            _ => Err(Error::usage(
                "this describes SequenceFiles as they are, so --from, --encoding, --key and classes do not apply",
            )),
        }
    }
}
