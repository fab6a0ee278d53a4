//! One file as a source: its format, and then what its bytes mean.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use seqfile_classes::calendar::Clock;
use seqfile_classes::jar::Jars;
use seqfile_classes::payload;
use seqfile_core::limits::{DEFAULT_MAX_HEADER_SIZE, DEFAULT_MAX_SIZE};
use seqfile_core::loss::Losses;
use seqfile_core::model::Field;
use seqfile_core::seq::{MapFileReader, ReaderBuilder};
use seqfile_core::storage::{Input, Location};
use seqfile_core::stream::{self, KeyRole, Source, Staged};
use seqfile_core::wording::{Setting, worded};
use seqfile_core::{Class, Codec, Error, Registry, Result, Schema};
use seqfile_formats::Encoding;
use seqfile_formats::archive::ArchiveReader;
use seqfile_formats::lines::LineReader;
use seqfile_formats::spec::{Spec, SpecKind, SpecOptions, apply_stored, stored};
use seqfile_table::Stream;
use seqfile_table::scan::Scan;

use super::conform::Conforming;
use super::{InputFile, hive};
use crate::monitor::lock;
use crate::query::Request;
use crate::{Format, Monitor, ReadOptions};

/// The options, with their SPECs, classes and query resolved.
#[derive(Clone)]
pub struct Opener {
    pub options: ReadOptions,
    pub monitor: Monitor,
    pub registry: Registry,
    pub seq: ReaderBuilder,
    pub key: Side,
    pub value: Side,
    pub request: Arc<Request>,
    pub scan: Scan,
    pub losses: Losses,
    pub(super) jars: Option<Arc<Derived>>,
}

/// What the options say of the keys, or of the values.
#[derive(Clone)]
pub struct Side {
    pub spec: Option<Spec>,
    pub class: Option<Class>,
}

impl Side {
    pub fn is_as_stored(&self) -> bool {
        self.spec.is_none() && self.class.is_none()
    }
}

/// Jars, and the SPECs that were derived from them so far.
pub(super) struct Derived {
    jars: Jars,
    specs: Mutex<HashMap<String, String>>,
}

impl Opener {
    pub fn new(options: ReadOptions) -> Result<Self> {
        if options.keep_going && options.monitor.is_none() {
            return Err(Error::usage("keeping going needs a monitor, which tells what was passed over"));
        }

        let registry = options.registry.clone().unwrap_or_else(seqfile_formats::registry);
        let spec_options = SpecOptions::default()
            .registry(registry.clone())
            .field_delimiter(options.field_delimiter)
            .collection_delimiter(options.collection_delimiter)
            .map_key_delimiter(options.map_key_delimiter)
            .escape(options.escape)
            .null(options.null.clone())
            .timezone(options.timezone.clone())
            .encoding(options.encoding);
        let side = |option: &str, spec: &Option<String>, class: &Option<String>| -> Result<Side> {
            let spec = spec.as_ref().map(|text| Spec::parse(text, &spec_options)).transpose();
            let spec = spec.map_err(|error| error.context(Setting::new(option)))?;
            Ok(Side { spec, class: class.as_ref().map(|name| registry.class(name)) })
        };
        let key = side("key_as", &options.key_as, &options.key_class)?;
        let value = side("value_as", &options.value_as, &options.value_class)?;

        let seq = ReaderBuilder::default()
            .registry(registry.clone())
            .split(options.split)
            .max_record_size(options.max_record_size.unwrap_or(DEFAULT_MAX_SIZE))
            .max_header_size(options.max_header_size.unwrap_or(DEFAULT_MAX_HEADER_SIZE));
        let jars = (!options.jars.is_empty()).then(|| Jars::open(&options.jars)).transpose()?;
        let jars = jars.map(|jars| Arc::new(Derived { jars, specs: Mutex::default() }));
        let request = Arc::new(options.query.parse()?);
        let scan = options.query.scan(&request, &options);

        let monitor = options.monitor.clone().unwrap_or_default();
        options
            .jars
            .iter()
            .chain(&options.ddl)
            .filter(|path| path.is_file())
            .for_each(|path| monitor.note_input(path.into(), 0));
        Ok(Self {
            losses: options.new_losses()?,
            options,
            monitor,
            registry,
            seq,
            key,
            value,
            request,
            scan,
            jars,
        })
    }

    pub fn input(&self, file: &InputFile) -> Result<Input> {
        let input = match &file.location {
            None => Input::from_reader(file.to_string(), std::io::stdin()),
            Some(location) => self.open_location(location)?,
        };
        Ok(file.valid_length.into_iter().fold(input, Input::cut).metered(self.monitor.bytes_read.clone()))
    }

    pub fn open_location(&self, location: &Location) -> Result<Input> {
        if self.options.ignore_crc { location.open_unchecked() } else { location.open() }
    }

    pub fn map_file(&self, file: &InputFile) -> Result<MapFileReader> {
        let Some(index) = file.index()? else {
            let error = Error::value("this is not in a MapFile, a folder with `data` and `index`");
            return Err(error.suggest("make one with {to=mapfile}").in_file(file));
        };
        let key_class =
            self.key.spec.as_ref().filter(|spec| spec.kind() == SpecKind::Class).map(Spec::usual_class);
        MapFileReader::new(self.input(file)?, self.open_location(&index)?, &self.seq, key_class)
    }

    /// The format that an option or a table's definition names for `file`.
    pub fn declared_format(&self, file: &InputFile) -> Option<Format> {
        file.row_format().map(hive::format_of).or(self.options.format)
    }

    pub fn format_of(&self, file: &InputFile, input: &mut Input) -> Result<Format> {
        if let Some(place) = &file.table {
            return hive::check_start(place, input, self.options.takes_copies);
        }
        match self.options.format {
            Some(format) => Ok(format),
            None => Format::of_start(input)?.map_or_else(|| Format::of_path(file.path()), Ok),
        }
    }

    /// The file's records, unless it is one of no bytes that counts as having none.
    pub fn open(&self, file: &InputFile) -> Result<Option<Stream>> {
        let open = || {
            let Some((format, stream)) = self.open_format(file)? else { return Ok(None) };
            let stream = if format == Format::Text {
                hive::drop_header_and_footer(self, file, stream)?
            } else {
                stream
            };
            let stream = hive::with_current_types(file, stream)?;
            let stream = hive::check_partition(self, file, self.type_cells(stream)?);
            let types =
                file.table.as_ref().map(|place| place.table.partition_types.clone()).unwrap_or_default();
            let schema = Schema::clone(stream.schema())
                .with_partition(self.partition_of(file))
                .with_partition_types(types);
            Ok(Some(self.screened(stream.relabelled(schema.with_losses(&self.losses_of(file))))))
        };
        open().map_err(|error: Error| error.in_file(file))
    }

    pub fn losses_of(&self, file: &InputFile) -> Losses {
        file.table
            .as_ref()
            .map_or_else(|| self.losses.clone(), |place| self.losses.of_table(place.table.name()))
    }

    /// `stream` without its bad rows, if those are set aside. A table sees to that itself.
    pub fn screened(&self, stream: Stream) -> Stream {
        match stream {
            Stream::Records(records) if self.losses.sets_aside() => {
                Stream::records(stream::screen(records, &self.losses))
            }
            other => other,
        }
    }

    pub(super) fn open_format(&self, file: &InputFile) -> Result<Option<(Format, Stream)>> {
        if let (Some(Format::Dir), Some(root)) = (self.options.format, &file.location) {
            let opening = self.opening(file, Format::Dir);
            return opening.unpacked(opening.archives().dir(root)?).map(|files| Some((Format::Dir, files)));
        }

        let mut input = self.input(file)?;
        let format = self.format_of(file, &mut input)?;
        if is_placeholder(file, format) {
            return Ok(None);
        }
        if !self.can_split(file, format) && self.options.split.is_some_and(|split| !split.covers(&input)) {
            return Err(Error::usage(format!("this {format} cannot be read in splits")));
        }
        let open = format
            .descriptor()
            .open
            .ok_or_else(|| Error::usage(format!("this cannot be read as {format}")))?;
        let opening = self.opening(file, format);
        let stream = open(&opening, input)?;
        let stream = match opening.conforming() {
            Some(conforming) => conforming.apply(stream.into_table(), &self.losses_of(file))?.into(),
            None => stream,
        };
        Ok(Some((format, stream)))
    }

    pub fn opening<'a>(&'a self, file: &'a InputFile, format: Format) -> Opening<'a> {
        Opening { opener: self, file, format }
    }

    pub fn can_split(&self, file: &InputFile, format: Format) -> bool {
        let skips_lines =
            format == Format::Text && file.row_format().is_some_and(|rows| rows.header + rows.footer > 0);
        format.descriptor().is_hadoops && !skips_lines
    }

    /// The names and values of the partition columns that the file's rows get.
    pub fn partition_of(&self, file: &InputFile) -> Vec<(String, Option<String>)> {
        match &file.table {
            Some(place) => place.partition.clone(),
            None if self.options.recursive && self.options.format != Some(Format::Dir) => {
                file.partition_folders()
            }
            None => Vec::new(),
        }
    }

    fn type_cells(&self, source: Stream) -> Result<Stream> {
        match &self.options.cells {
            None => Ok(source),
            #[cfg(feature = "hbase")]
            Some(layout) => {
                seqfile_connectors::hbase::to_rows(source.into_records(), layout).map(Stream::from)
            }
            #[cfg(not(feature = "hbase"))]
            Some(_) => crate::format::missing("hbase"),
        }
    }

    pub fn limit(&self) -> usize {
        self.options.max_record_size.unwrap_or(DEFAULT_MAX_SIZE)
    }

    pub fn header_limit(&self) -> usize {
        self.options.max_header_size.unwrap_or(DEFAULT_MAX_HEADER_SIZE)
    }

    /// The SPEC that the jars give for `class`, if there are jars and the class needs one.
    pub fn derive(&self, class: &Class) -> Result<Option<String>> {
        let Some(derived) = self.jars.as_ref().filter(|_| !class.is_known()) else { return Ok(None) };
        let mut specs = lock(&derived.specs);
        if !specs.contains_key(class.name()) {
            specs.insert(class.name().into(), derived.jars.spec(class.name(), &self.registry)?);
        }
        Ok(specs.get(class.name()).cloned())
    }

    pub fn derived_spec(&self, class: &Class) -> Result<Option<Spec>> {
        let options = SpecOptions::default().registry(self.registry.clone());
        self.derive(class)?.map(|text| Spec::parse(&text, &options)).transpose()
    }

    /// The schema of a SequenceFile as its header, the jars and the user's SPECs have it.
    pub fn describe_stored(&self, file: &InputFile, schema: &Schema) -> Result<Schema> {
        if file.table.is_some() {
            // A copy of a text table has the offsets of its lines.
            let has_offsets = schema.key().name().ends_with(".LongWritable");
            let is_copy =
                self.options.takes_copies && has_offsets && self.declared_format(file) == Some(Format::Text);
            let role =
                if is_copy || stored::has_made_up_keys(schema) { KeyRole::Filler } else { KeyRole::Data };
            return self.describe(file, stored::forget(schema.clone()).with_key_role(role));
        }
        // A SPEC is also the way out of a header whose own is damaged.
        let overruled = |error| if self.value.spec.is_some() { Ok(schema.clone()) } else { Err(error) };
        let mut schema = apply_stored(schema.clone()).and_then(payload::describe).or_else(overruled)?;

        let derived = |side: &Side, class: &Class| match side.spec {
            Some(_) => Ok(None),
            None => self.derived_spec(class),
        };
        if let Some(spec) = derived(&self.key, schema.key())? {
            schema = spec.apply_to_keys(schema)?;
        }
        if let Some(spec) = derived(&self.value, schema.value())? {
            schema = spec.apply_to_values(schema)?;
        }
        self.describe(file, schema)
    }

    fn describe(&self, file: &InputFile, mut schema: Schema) -> Result<Schema> {
        if let Some(format) = file.row_format() {
            // Hive never looks at the keys, and leaves them blank.
            let role = if schema.key_role() == KeyRole::Data { KeyRole::Blank } else { KeyRole::Filler };
            let rows = format.serde.apply(schema.value());
            schema = schema.with_value(rows).with_key_role(role);
        }
        let schema = self.value.spec.iter().try_fold(schema, |schema, spec| spec.apply_to_values(schema))?;
        let schema = self.key.spec.iter().try_fold(schema, |schema, spec| spec.apply_to_keys(schema))?;
        Ok(schema.with_losses(&self.losses_of(file)))
    }
}

/// One file that is being opened, with what the formats share for that.
pub struct Opening<'a> {
    pub opener: &'a Opener,
    pub file: &'a InputFile,
    format: Format,
}

impl Opening<'_> {
    pub fn options(&self) -> &ReadOptions {
        &self.opener.options
    }

    pub fn losses(&self) -> Losses {
        self.opener.losses_of(self.file)
    }

    /// What its table asks of a file that has columns of its own.
    fn conforming(&self) -> Option<Conforming> {
        let place = self.file.table.as_ref().filter(|_| self.format.has_columns())?;
        Some(place.conforming(&self.opener.scan, self.format))
    }

    /// What is wanted of the columns that the file names itself.
    #[cfg(feature = "parquet")]
    pub fn scan(&self) -> Scan {
        self.conforming().map_or_else(|| self.opener.scan.clone(), |conforming| conforming.scan_of_file())
    }

    /// Like [`scan`](Self::scan), once those columns are known.
    pub fn scan_of_columns(&self, stored: &[Field]) -> Scan {
        self.conforming()
            .map_or_else(|| self.opener.scan.clone(), |conforming| conforming.scan_of_columns(stored))
    }

    pub fn clock(&self) -> Result<Clock> {
        Clock::named(self.options().timezone.as_deref())
    }

    pub fn codec(&self) -> Result<Option<Codec>> {
        self.format.codec_of(self.file.path())
    }

    pub fn encoding(&self) -> Option<Encoding> {
        self.options().encoding.or_else(|| self.file.row_format()?.encoding)
    }

    pub fn lines(&self) -> Result<LineReader> {
        let options = self.options();
        Ok(LineReader::new()
            .delimiter(options.delimiter.clone().or_else(|| self.file.row_format()?.delimiter.clone()))
            .split(options.split.filter(|_| self.opener.can_split(self.file, self.format)))
            .codec(self.codec()?)
            .encoding(self.encoding())
            .losses(self.losses())
            .max_record_size(self.opener.limit()))
    }

    pub fn archives(&self) -> ArchiveReader {
        ArchiveReader::new().max_record_size(self.opener.limit()).losses(self.losses())
    }

    /// For formats that have columns and no keys.
    pub fn refuse_key_spec(&self) -> Result<()> {
        match self.opener.key.spec {
            Some(_) => Err(Error::usage(worded("{key_as} does not apply to rows"))
                .suggest("choose the key column with {key}")),
            None => Ok(()),
        }
    }

    /// The records of a SequenceFile, as its header and the options describe them.
    pub fn stored(&self, source: Box<dyn Source>) -> Result<Box<dyn Source>> {
        let source = self.unbatched(source);
        let schema = self.opener.describe_stored(self.file, source.schema())?;
        Ok(self.decoded(Box::new(Staged::relabelled(source, schema))))
    }

    /// Records whose text is UTF-8 already, as the options describe them.
    pub fn described(&self, stream: impl Into<Stream>) -> Result<Stream> {
        let stream = match stream.into() {
            table if self.conforming().is_some() => return Ok(table),
            Stream::Records(records) => self.unbatched(records).into(),
            table => table,
        };
        let schema = self.opener.describe(self.file, Schema::clone(stream.schema()))?;
        Ok(stream.relabelled(schema))
    }

    /// The files of an archive, as the options describe them.
    pub fn unpacked(&self, source: Box<dyn Source>) -> Result<Stream> {
        self.described(source).map(|files| self.decoded(files.into_records()).into())
    }

    fn unbatched(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        self.opener.value.spec.iter().fold(source, |source, spec| spec.unbatch(source))
    }

    fn decoded(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        self.encoding().into_iter().fold(source, |source, encoding| Box::new(Staged::new(source, encoding)))
    }
}

/// Whether this is a file of no bytes that a job left in a folder, in a format that needs some.
pub fn is_placeholder(file: &InputFile, format: Format) -> bool {
    let needs_bytes = format.descriptor().needs_bytes || file.table.is_some() && format.has_columns();
    let is_placeholder = file.size() == Some(0) && !file.is_named_outright && needs_bytes;
    // Empty buckets are normal in a Hive table.
    if is_placeholder && file.table.is_none() {
        log::warn!("{file}: the file has no bytes, so it counts as having no records");
    }
    is_placeholder
}
