//! One file in its table.

use std::path::Path;
use std::sync::Arc;

use seqfile_classes::hive::{Conversion, HiveType, Matching};
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::seq::kind_of_start;
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Batch, KeyRole, Need, Staged};
use seqfile_core::{Class, Error, Result, Schema};
use seqfile_formats::{Format, InTable};
use seqfile_table::array::{View, each_row};
use seqfile_table::scan::Scan;
use seqfile_table::{Projection, Rows, Sides, Stream};

use super::conform::Conforming;
use super::{HiveTable, Values};
use crate::avro::SCHEMA_PROPERTY;
use crate::table::{Column, RowFormat};

/// Where in its table a file is.
#[derive(Debug)]
pub struct PlaceInTable {
    /// The table.
    pub table: Arc<HiveTable>,
    /// How its partition holds rows.
    pub format: Arc<RowFormat>,
    /// The values in their plain text form.
    pub partition: Values,
    /// Set if the table is Iceberg or Delta, whose rules then say which of the file's columns is which.
    pub projection: Option<Arc<Projection>>,
    /// The partition columns that do not hold all of their folder's text, each with that text.
    pub(super) unfit: Vec<(Column, String)>,
}

impl PlaceInTable {
    /// The values of its partition that do not fit their columns, and that `scan` wants.
    pub fn unfit_values(&self, scan: &Scan) -> impl Iterator<Item = &(Column, String)> {
        self.unfit.iter().filter(|(column, _)| scan.wants(&Field::new(&column.name, Type::Any)))
    }

    /// What is asked of its file, if that has columns of its own.
    fn conforming(&self, scan: &Scan, format: Format) -> Conforming {
        let is_set = |name: &str| self.format.properties.get(name).is_some_and(|flag| flag == "true");
        let matching = match format {
            Format::Orc if is_set("orc.force.positional.evolution") => Matching::ByPlace,
            Format::Orc => Matching::ByNameOrPlace,
            _ if is_set("parquet.column.index.access") => Matching::ByPlace,
            _ => Matching::ByName,
        };
        Conforming {
            row: self.table.format.row.clone(),
            matching,
            conversion: Conversion {
                matching: Matching::ByName,
                clock: self.table.clock.clone(),
                is_orc: format == Format::Orc,
            },
            scan: scan.clone(),
        }
    }

    /// The format of its file. Partitions keep theirs when the table's changes, so there the first bytes decide.
    /// Elsewhere they must agree with the definition, but for a copy of the table's lines, which may be a SequenceFile.
    pub fn file_format(&self, input: &mut Input, takes_copies: bool) -> Result<Format> {
        let declared = self.format.file_format();
        let found = match (Format::of_start(input)?, kind_of_start(input.peek(512)?)) {
            (Some(Format::Seq), Some("text")) if declared == Format::Text => declared,
            (Some(found), _) => found,
            (None, Some("text")) => Format::Text,
            (None, _)
                if Format::Text.codec_of(Path::new(input.name()))?.is_some()
                    && self.format.container.has_own_columns() =>
            {
                Format::Text
            }
            (None, _) => declared,
        };
        let has_cells = declared == Format::RcFile || found == Format::RcFile;
        let may_differ = !self.partition.is_empty()
            && !self.table.definition.is_full_acid()
            && (found.has_columns() || !has_cells);
        if found == declared || may_differ || takes_copies && (declared, found) == (Format::Text, Format::Seq)
        {
            return Ok(found);
        }
        let error = Error::value(format!("the file is {found}, but the table's definition says {declared}"));
        Err(error
            .hint("correct its STORED AS, or read it through the metastore, which knows each partition's"))
    }

    /// Whether each value of its partition fits its column.
    pub fn fits(&self) -> bool {
        self.unfit.is_empty()
    }

    /// Whether its table takes some lines of a file of `format` for a header or a footer.
    pub fn skips_lines(&self, format: Format) -> bool {
        format == Format::Text && self.format.header + self.format.footer > 0
    }

    /// `schema`, that of its file's records, with the values as the table's SerDe reads them.
    pub fn describe(&self, schema: Schema) -> Schema {
        // Hive never looks at the keys, and leaves them blank.
        let role = if schema.key_role() == KeyRole::Data { KeyRole::Blank } else { KeyRole::MadeUp };
        let rows = self.row_class(schema.value());
        schema.with_value(rows).with_key_role(role)
    }

    /// What its file of `format` gave for `scan`, as rows of the table. `count_lines` reads a text file once more.
    pub fn rows(
        &self,
        mut stream: Stream,
        format: Format,
        scan: &Scan,
        losses: &Losses,
        count_lines: impl FnOnce() -> Result<u64>,
    ) -> Result<Stream> {
        if format.has_columns() {
            stream = self.conforming(scan, format).apply(stream.into_table(), losses)?.into();
        }
        if self.skips_lines(format) {
            stream = self.without_header_and_footer(stream, count_lines)?;
        }
        if self.has_old_types() {
            stream = self.with_current_types(stream)?;
        }
        Ok(self.with_unfit_partition(stream, scan, losses))
    }

    fn without_header_and_footer(
        &self,
        lines: Stream,
        count_lines: impl FnOnce() -> Result<u64>,
    ) -> Result<Stream> {
        let end = match self.format.footer {
            0 => u64::MAX,
            footer => count_lines()?.saturating_sub(footer),
        };
        let rows = self.format.header..end;
        let keep = move |batch: &mut Batch| batch.try_retain(|_, number| Ok(rows.contains(&number)));
        Ok(Staged::new(lines.into_records(), stream::stage(Need::Count, keep)).into())
    }

    /// `source` with the types that its table has now.
    fn with_current_types(&self, source: Stream) -> Result<Stream> {
        let fields = self.table.format.serde.fields();
        // OpenCSVSerde gives strings, whatever the columns' types.
        let declared =
            Some(&self.table.format.row).filter(|row| *row.data_type() == Type::Row(fields.clone()));
        let wanted = declared.cloned().unwrap_or_else(|| HiveType::of(&Type::Row(fields.clone())));
        let conversion =
            Conversion { matching: Matching::ByPlace, clock: self.table.clock.clone(), is_orc: false };
        let rows = Rows::in_place_of_values(fields, source.schema())?;
        let table = source.into_table();
        let written = table.schema().sides(Sides::Values);
        let converted = table.project(rows.clone(), move |batch| {
            let arrays = batch.all_columns(&written)?;
            let views = View::all(&arrays, written.fields());
            rows.columns_of(batch.len(), |row| {
                let old =
                    Value::Row(written.fields().clone(), views.iter().map(|view| view.value(row)).collect());
                conversion.row(&wanted, old, batch.schema().losses())
            })
        });
        Ok(converted.into())
    }

    /// `source`, with a loss in each row if its partition has a value that does not fit its column.
    fn with_unfit_partition(&self, source: Stream, scan: &Scan, losses: &Losses) -> Stream {
        let unfit: Vec<_> = self.unfit_values(scan).cloned().collect();
        if unfit.is_empty() {
            return source;
        }
        let losses = losses.clone();
        let report = move |(column, text): &(Column, String)| {
            column.data_type.partition_value(&column.name, text, &losses).map(drop)
        };
        let check = move |batch: &mut seqfile_table::TableBatch| {
            each_row(batch.len(), |_| unfit.iter().try_for_each(&report))
        };
        source.into_table().then(check).into()
    }

    /// Whether its rows were written with other types than the table has now.
    pub fn has_old_types(&self) -> bool {
        self.format.serde.fields() != self.table.format.serde.fields()
    }
}

impl InTable for PlaceInTable {
    fn row_class(&self, stored: &Class) -> Class {
        self.format.serde.apply(stored)
    }

    fn delimiter(&self) -> Option<&[u8]> {
        self.format.delimiter.as_deref()
    }

    fn avro_schema(&self) -> Option<&str> {
        self.table.definition.properties.get(SCHEMA_PROPERTY).map(String::as_str)
    }

    fn projection(&self) -> Option<Arc<Projection>> {
        self.projection.clone()
    }

    fn scan_of_file(&self, scan: &Scan, format: Format, stored: Option<&[Field]>) -> Scan {
        let conforming = self.conforming(scan, format);
        match stored {
            Some(stored) => conforming.scan_of_columns(stored),
            None => conforming.scan_of_file(),
        }
    }
}
