//! The files of a Hive table, by its DDL or its metastore.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use seqfile_classes::calendar::Clock;
use seqfile_classes::hive::{Conversion, HiveType, Matching};
use seqfile_core::limits::DEFAULT_MAX_HEADER_SIZE;
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::seq::kind_of_start;
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Batch, KeyRole, Need, Source, Staged};
use seqfile_core::wording::worded;
use seqfile_core::{Class, Error, Result, Schema};
use seqfile_hive::ddl;
use seqfile_hive::folders::parse_partition;
use seqfile_hive::metastore::{Address, Metastore, Partition};
use seqfile_hive::table::{Column, Container, RowFormat, Storage, Table};
use seqfile_table::array::{View, each_row};
use seqfile_table::scan::Scan;
use seqfile_table::{Projection, Rows, Sides, Stream};

use super::conform::Conforming;
use super::listing::Lister;
use super::shaping::may_want_partition;
use super::{InputFile, Opener};
use crate::remote::locate;
use crate::{Format, ReadOptions};

type Values = Vec<(String, Option<String>)>;

/// A table's definition, and what all its files share.
#[derive(Debug)]
pub struct HiveTable {
    definition: Table,
    format: Arc<RowFormat>,
    pub partition_types: Arc<[Type]>,
    clock: Clock,
}

/// Where in its table a file is.
#[derive(Debug)]
pub struct PlaceInTable {
    pub table: Arc<HiveTable>,
    pub format: Arc<RowFormat>,
    /// The values in their plain text form.
    pub partition: Values,
    /// Set if the table is Iceberg or Delta, whose rules then say which of the file's columns is which.
    pub projection: Option<Arc<Projection>>,
    /// The partition columns that do not hold all of their folder's text, each with that text.
    unfit: Vec<(Column, String)>,
}

impl PlaceInTable {
    /// The values of its partition that do not fit their columns, and that `scan` wants.
    pub fn unfit_values(&self, scan: &Scan) -> impl Iterator<Item = &(Column, String)> {
        self.unfit.iter().filter(|(column, _)| scan.wants(&Field::new(&column.name, Type::Any)))
    }

    /// What is asked of its file, if that has columns of its own.
    pub fn conforming(&self, scan: &Scan, format: Format) -> Conforming {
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

    /// Whether its rows were written with other types than the table has now.
    pub fn has_old_types(&self) -> bool {
        self.format.serde.fields() != self.table.format.serde.fields()
    }
}

impl HiveTable {
    pub fn new(mut definition: Table, options: &ReadOptions) -> Result<Arc<Self>> {
        definition.adopt_spark_source()?;
        definition.adopt_avro_schema(|url| {
            let file = locate(&options.remote, Path::new(url))?.open()?;
            Ok(std::io::read_to_string(file.take(DEFAULT_MAX_HEADER_SIZE as u64))?)
        })?;
        let clock = Clock::named(options.timezone.as_deref())?;
        let format = Arc::new(definition.row_format(&definition.storage, clock.clone())?);
        let partition_types =
            definition.partition_columns.iter().map(|column| column.data_type.data_type().clone()).collect();
        Ok(Arc::new(Self { definition, format, partition_types, clock }))
    }

    pub fn from_ddl(path: &Path, options: &ReadOptions) -> Result<Arc<Self>> {
        let text = std::fs::read_to_string(path).map_err(Error::usage);
        text.and_then(|text| Self::new(ddl::parse(&text)?, options))
            .map_err(|error| error.in_file(path.display()))
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    pub fn is_transactional(&self) -> bool {
        self.definition.is_transactional()
    }

    /// What its rows are, for when it has no file to tell.
    pub fn schema(&self) -> Schema {
        let rows = self.format.serde.apply(&Class::named("Text"));
        let partition =
            self.definition.partition_columns.iter().map(|column| (column.name.clone(), None)).collect();
        Schema::new(Class::named("BytesWritable"), rows)
            .with_key_role(KeyRole::Filler)
            .with_partition(partition)
            .with_partition_types(self.partition_types.clone())
    }

    pub fn definition(&self) -> &Table {
        &self.definition
    }

    /// The place of a file in these folders, unless they lack a partition column. Skew folders look alike.
    fn place_in(self: &Arc<Self>, folders: &Values, format: &Arc<RowFormat>) -> Result<Option<PlaceInTable>> {
        let (mut partition, mut unfit) = (Vec::new(), Vec::new());
        for column in &self.definition.partition_columns {
            let Some((_, text)) = folders.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(&column.name))
            else {
                return Ok(None);
            };
            let read =
                |text: &str, losses: &Losses| column.data_type.partition_value(&column.name, text, losses);
            let value = text.as_ref().map(|text| read(text, Losses::ignored())).transpose()?;
            partition.push((column.name.clone(), value.flatten()));
            unfit.extend(
                text.iter()
                    .filter(|text| read(text, &Losses::default()).is_err())
                    .map(|text| (column.clone(), text.clone())),
            );
        }
        Ok(Some(PlaceInTable {
            table: self.clone(),
            format: format.clone(),
            partition,
            projection: None,
            unfit,
        }))
    }

    /// The place of a file whose table's metadata has these values for its partition.
    pub fn place_at(self: &Arc<Self>, partition: Values, projection: Arc<Projection>) -> PlaceInTable {
        let format = self.format.clone();
        PlaceInTable {
            table: self.clone(),
            format,
            partition,
            projection: Some(projection),
            unfit: Vec::new(),
        }
    }

    /// Hive reads a partition under the table's columns, by their places. Its rows keep the types they were written with.
    fn format_of_partition(&self, mut storage: Storage) -> Result<Arc<RowFormat>> {
        let written = std::mem::replace(&mut storage.columns, self.definition.storage.columns.clone());
        if !storage.has_own_columns() {
            storage
                .columns
                .iter_mut()
                .zip(written)
                .for_each(|(column, old)| column.data_type = old.data_type);
        }
        if storage == self.definition.storage {
            return Ok(self.format.clone());
        }
        self.definition.row_format(&storage, self.clock.clone()).map(Arc::new)
    }

    /// Makes `files`, which were found at the path that was given with the DDL, the table's.
    pub fn adopt(self: &Arc<Self>, files: Vec<InputFile>, losses: &Losses) -> Result<Vec<InputFile>> {
        let (mut adopted, mut strays) = (Vec::new(), Vec::new());
        for file in with_rows(files, &self.format, losses)? {
            match self
                .place_in(&file.partition_folders(), &self.format)
                .map_err(|error| error.in_file(&file))?
            {
                Some(place) => adopted.push(InputFile { table: Some(Arc::new(place)), ..file }),
                None => strays.push(file),
            }
        }

        let names: Vec<_> =
            self.definition.partition_columns.iter().map(|column| format!("{}=…", column.name)).collect();
        let cause = format!("the file is in no partition folder {}", names.join("/"));
        if let ([], [stray, ..]) = (&adopted[..], &strays[..]) {
            return Err(Error::value(cause).hint("name the table's own folder").in_file(stray));
        }
        for stray in strays {
            losses.pass_over(stray, Error::value(format!("{cause}, so it is skipped, as in Hive")))?;
        }
        Ok(adopted)
    }
}

/// Those of `files` that the table's input format reads.
fn with_rows(files: Vec<InputFile>, format: &RowFormat, losses: &Losses) -> Result<Vec<InputFile>> {
    let is_read = |file: &InputFile| {
        format.container != Container::Lzop || file.path().extension().is_some_and(|ending| ending == "lzo")
    };
    let (read, skipped): (Vec<_>, Vec<_>) = files.into_iter().partition(is_read);
    for file in skipped {
        losses.pass_over(
            file,
            Error::value("skipped, as the table's input format reads only files that end in .lzo"),
        )?;
    }
    Ok(read)
}

pub fn is_address(path: &Path) -> bool {
    path.to_str().and_then(Address::parse).is_some()
}

/// The table at `address`, and the files of those partitions that the scan may want.
pub fn list_table(address: &Address, opener: &Opener) -> Result<(Arc<HiveTable>, Vec<InputFile>)> {
    let name = address.table.as_ref().ok_or_else(|| {
        Error::usage("this names a whole database, which can only be converted to a folder")
            .hint("add /TABLE")
    })?;
    let mut metastore = Metastore::connect(address)?;
    let (definition, location) = metastore.table(name)?;
    let table = HiveTable::new(definition, &opener.options)?;
    let snapshot = table
        .is_transactional()
        .then(|| metastore.snapshot(name, table.definition.is_full_acid()))
        .transpose()?;

    let losses = opener.losses.of_table(table.name());
    let location = table.definition.spark_path().map_or(location, String::from);
    if table.definition.has_unlisted_partitions() {
        let folder = locate(&opener.options.remote, Path::new(&location))?;
        folder.stat()?.ok_or_else(|| missing_folder().in_file(&folder))?;
        let files = table.adopt(Lister::for_table(opener, None).files_in(folder, "".into())?, &losses)?;
        return Ok((table, files));
    }
    let place_of = |name: &str, format: &_| {
        table.place_in(&name.split('/').filter_map(parse_partition).collect(), format)
    };
    let fields: Vec<_> = table
        .definition
        .partition_columns
        .iter()
        .map(|column| Field::new(&column.name, column.data_type.data_type().clone()))
        .collect();
    let is_wanted = |name: &str| match place_of(name, &table.format) {
        Ok(Some(place)) if place.unfit.is_empty() => {
            may_want_partition(&opener.scan, &fields, &place.partition, true)
        }
        _ => true,
    };
    let partitions = match fields[..] {
        [] => vec![Partition { name: String::new(), location, storage: table.definition.storage.clone() }],
        _ => metastore.partitions(name, is_wanted)?,
    };

    let mut files = Vec::new();
    let mut last: Option<(Storage, Arc<RowFormat>)> = None;
    for Partition { name, location, storage } in partitions {
        let format = match last.take() {
            Some((known, format)) if known == storage => format,
            _ if table.definition.is_spark_source() => table.format.clone(),
            _ => table
                .format_of_partition(storage.clone())
                .map_err(|error| error.context(format_args!("the partition {name}")))?,
        };
        last = Some((storage, format.clone()));

        let folder = locate(&opener.options.remote, Path::new(&location))?;
        if folder.stat()?.is_none() {
            losses.pass_over(folder, missing_folder())?;
            continue;
        }
        let place = place_of(&name, &format)?
            .ok_or_else(|| Error::value(format!("the partition {name} lacks a column")))?;
        let place = Arc::new(place);
        let found = Lister::for_table(opener, snapshot.as_ref()).files_in(folder, name.into())?;
        let in_table = |file| InputFile { table: Some(place.clone()), ..file };
        files.extend(with_rows(found, &format, &losses)?.into_iter().map(in_table));
    }
    Ok((table, files))
}

fn missing_folder() -> Error {
    Error::value("the metastore names this folder, but it is not there")
}

pub fn format_of(format: &RowFormat) -> Format {
    match format.container {
        Container::Text | Container::Lzop => Format::Text,
        Container::SequenceFile => Format::Seq,
        Container::RcFile => Format::RcFile,
        Container::Parquet => Format::Parquet,
        Container::Avro => Format::Avro,
        Container::Orc => Format::Orc,
    }
}

/// The format of a table's file. Partitions keep theirs when the table's changes, so there the first bytes decide.
/// Elsewhere they must agree with the definition, but for a copy of the table's lines, which may be a SequenceFile.
pub fn check_start(place: &PlaceInTable, input: &mut Input, takes_copies: bool) -> Result<Format> {
    let declared = format_of(&place.format);
    let found = match (Format::of_start(input)?, kind_of_start(input.peek(512)?)) {
        (Some(Format::Seq), Some("text")) if declared == Format::Text => declared,
        (Some(found), _) => found,
        (None, Some("text")) => Format::Text,
        (None, _)
            if Format::Text.codec_of(Path::new(input.name()))?.is_some()
                && place.format.container.has_own_columns() =>
        {
            Format::Text
        }
        (None, _) => declared,
    };
    let has_cells = declared == Format::RcFile || found == Format::RcFile;
    let may_differ = !place.partition.is_empty()
        && !place.table.definition.is_full_acid()
        && (found.has_columns() || !has_cells);
    if found == declared || may_differ || takes_copies && (declared, found) == (Format::Text, Format::Seq) {
        return Ok(found);
    }
    let error = Error::value(format!("the file is {found}, but the table's definition says {declared}"));
    Err(error.hint("correct its STORED AS, or read it through the metastore, which knows each partition's"))
}

/// The lines of a text file, without those that its table takes for a header or a footer.
pub fn drop_header_and_footer(opener: &Opener, file: &InputFile, source: Stream) -> Result<Stream> {
    let Some(format) = file.row_format().filter(|format| format.header > 0 || format.footer > 0) else {
        return Ok(source);
    };
    let end = match format.footer {
        0 => u64::MAX,
        _ if file.size().is_none() => {
            return Err(Error::usage(worded(
                "with {ddl}, a table that has a footer cannot be read from a pipe",
            )));
        }
        footer => opener.open_format(file)?.map_or(Ok(0), |(_, again)| again.count())?.saturating_sub(footer),
    };
    let rows = format.header..end;
    let keep = move |batch: &mut Batch| batch.try_retain(|_, number| Ok(rows.contains(&number)));
    Ok(Staged::new(source.into_records(), stream::stage(Need::Count, keep)).into())
}

/// `source`, with a loss in each record whose partition has a value that does not fit its column.
pub fn check_partition(opener: &Opener, file: &InputFile, source: Stream) -> Stream {
    let unfit: Vec<_> =
        file.table.iter().flat_map(|place| place.unfit_values(&opener.scan)).cloned().collect();
    if unfit.is_empty() {
        return source;
    }
    let losses = opener.losses_of(file);
    let report = move |(column, text): &(Column, String)| {
        column.data_type.partition_value(&column.name, text, &losses).map(drop)
    };
    source
        .into_table()
        .then(move |batch| each_row(batch.len(), |_| unfit.iter().try_for_each(&report)))
        .into()
}

/// `source` with the types that its table has now.
pub fn with_current_types(file: &InputFile, source: Stream) -> Result<Stream> {
    let Some(place) = file.table.as_ref().filter(|place| place.has_old_types()) else { return Ok(source) };
    let fields = place.table.format.serde.fields();
    // OpenCSVSerde gives strings, whatever the columns' types.
    let declared = Some(&place.table.format.row).filter(|row| *row.data_type() == Type::Row(fields.clone()));
    let wanted = declared.cloned().unwrap_or_else(|| HiveType::of(&Type::Row(fields.clone())));
    let conversion =
        Conversion { matching: Matching::ByPlace, clock: place.table.clock.clone(), is_orc: false };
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
