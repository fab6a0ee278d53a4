//! The options for reading, parsed once, and how they open one file.

use std::sync::Arc;

use seqfile_classes::jar::Jars;
use seqfile_core::limits::{DEFAULT_MAX_HEADER_SIZE, DEFAULT_MAX_SIZE};
use seqfile_core::loss::Losses;
use seqfile_core::seq::{MapFileReader, ReaderBuilder};
use seqfile_core::storage::{Input, Location};
use seqfile_core::stream::{self};
use seqfile_core::wording::{Setting, worded};
use seqfile_core::{Error, Registry, Result, Schema};
use seqfile_formats::format::Open;
use seqfile_formats::spec::{Spec, SpecKind, SpecOptions};
use seqfile_formats::{Encoding, Meaning, ReadRequest};
use seqfile_hive::table::RowFormat;
use seqfile_table::Stream;
use seqfile_table::scan::Scan;

use super::InputFile;
use super::meaning::Derived;
use crate::query::Request;
use crate::{Format, Monitor, ReadOptions};

/// The options, with their SPECs, classes and query resolved.
#[derive(Clone)]
pub struct ReadPlan {
    pub options: ReadOptions,
    pub monitor: Monitor,
    pub registry: Registry,
    pub seq: ReaderBuilder,
    pub key: Meaning,
    pub value: Meaning,
    pub request: Arc<Request>,
    pub scan: Scan,
    pub losses: Losses,
    pub(super) jars: Option<Arc<Derived>>,
}

impl ReadPlan {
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
        let side = |option: &str, spec: &Option<String>, class: &Option<String>| -> Result<Meaning> {
            let spec = spec.as_ref().map(|text| Spec::parse(text, &spec_options)).transpose();
            let spec = spec.map_err(|error| error.context(Setting::new(option)))?;
            Ok(Meaning { spec, class: class.as_ref().map(|name| registry.class(name)) })
        };
        let key = side("key_as", &options.key_as, &options.key_class)?;
        let value = side("value_as", &options.value_as, &options.value_class)?;

        let seq = ReaderBuilder::default()
            .registry(registry.clone())
            .split(options.split)
            .max_record_size(options.max_record_size.unwrap_or(DEFAULT_MAX_SIZE))
            .max_header_size(options.max_header_size.unwrap_or(DEFAULT_MAX_HEADER_SIZE));
        let jars = (!options.jars.is_empty()).then(|| Jars::open(&options.jars)).transpose()?;
        let jars = jars.map(|jars| Arc::new(Derived::new(jars)));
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
            Some(location) if self.options.ignore_crc => location.open_listed(&file.entry)?,
            Some(location) => location.checked(location.open_listed(&file.entry)?)?,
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
        file.row_format().map(RowFormat::file_format).or(self.options.format)
    }

    pub fn format_of(&self, file: &InputFile, input: &mut Input) -> Result<Format> {
        if let Some(place) = &file.table {
            return place.file_format(input, self.options.takes_copies);
        }
        match self.options.format {
            Some(format) => Ok(format),
            None => Format::of_start(input)?.map_or_else(|| Format::of_path(file.path()), Ok),
        }
    }

    /// The file's records, unless it is one of no bytes that counts as having none.
    pub fn open(&self, file: &InputFile) -> Result<Option<Stream>> {
        self.open_fetched(file, None)
    }

    /// Like [`open`](Self::open), where the file may have been fetched ahead of its turn.
    pub fn open_fetched(&self, file: &InputFile, fetched: Option<Result<Input>>) -> Result<Option<Stream>> {
        let open = || {
            let Some((format, mut stream)) = self.open_format(file, fetched)? else { return Ok(None) };
            let losses = self.losses_of(file);
            if let Some(place) = &file.table {
                stream = place.rows(stream, format, &self.scan, &losses, || self.count_lines(file))?;
            }
            let stream = self.type_cells(stream)?;
            let types =
                file.table.as_ref().map(|place| place.table.partition_types.clone()).unwrap_or_default();
            let schema = Schema::clone(stream.schema())
                .with_partition(self.partition_of(file))
                .with_partition_types(types);
            Ok(Some(self.screened(stream.relabelled(schema.with_losses(&losses)))))
        };
        open().map_err(|error: Error| error.in_file(file))
    }

    fn count_lines(&self, file: &InputFile) -> Result<u64> {
        if file.size().is_none() {
            return Err(Error::usage(worded(
                "with {ddl}, a table that has a footer cannot be read from a pipe",
            )));
        }
        self.open_format(file, None)?.map_or(Ok(0), |(_, lines)| lines.count())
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

    fn open_format(
        &self,
        file: &InputFile,
        fetched: Option<Result<Input>>,
    ) -> Result<Option<(Format, Stream)>> {
        if let (Some(format), Some(root)) = (self.options.format, &file.location)
            && let Some(Open::Tree(open)) = format.descriptor().open
        {
            let files = open(&self.request_for(file, format)?, root)?;
            return Ok(Some((format, self.with_meaning(file, format, files)?)));
        }

        let mut input = fetched.unwrap_or_else(|| self.input(file))?;
        let format = self.format_of(file, &mut input)?;
        if is_placeholder(file, format) {
            return Ok(None);
        }
        if !self.can_split(file, format) && self.options.split.is_some_and(|split| !split.covers(&input)) {
            return Err(Error::usage(format!("this {format} cannot be read in splits")));
        }
        let stream = format.open(&self.request_for(file, format)?, input)?;
        Ok(Some((format, self.with_meaning(file, format, stream)?)))
    }

    /// What is asked of `format` for `file`.
    pub fn request_for(&self, file: &InputFile, format: Format) -> Result<ReadRequest> {
        let options = &self.options;
        Ok(ReadRequest {
            options: options.formats.clone(),
            key: self.key.clone(),
            value: self.value.clone(),
            has_key_column: options.key.is_some(),
            only_counts: options.query.only_counts,
            scan: self.scan.clone(),
            split: options.split.filter(|_| self.can_split(file, format)),
            codec: format.codec_of(file.path())?,
            encoding: self.encoding_of(file),
            separator: options.separator.clone(),
            null: options.null.clone(),
            escape: options.escape,
            timezone: options.timezone.clone(),
            max_record_size: self.limit(),
            max_header_size: self.header_limit(),
            registry: self.registry.clone(),
            seq: self.seq.clone(),
            losses: self.losses_of(file),
            table: file.table.clone().map(|place| place as _),
            changes: file.acid.as_ref().map(|place| place.changes(self)),
        })
    }

    pub fn encoding_of(&self, file: &InputFile) -> Option<Encoding> {
        self.options.encoding.or_else(|| file.row_format()?.encoding)
    }

    pub fn can_split(&self, file: &InputFile, format: Format) -> bool {
        format.descriptor().is_hadoops && !file.table.as_ref().is_some_and(|place| place.skips_lines(format))
    }

    /// The names and values of the partition columns that the file's rows get.
    pub fn partition_of(&self, file: &InputFile) -> Vec<(String, Option<String>)> {
        match &file.table {
            Some(place) => place.partition.clone(),
            None if self.options.recursive && !self.options.reads_trees() => file.partition_folders(),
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
            Some(_) => {
                Err(Error::unsupported("this build lacks hbase").hint("build it with the feature `hbase`"))
            }
        }
    }

    pub fn limit(&self) -> usize {
        self.options.max_record_size.unwrap_or(DEFAULT_MAX_SIZE)
    }

    pub fn header_limit(&self) -> usize {
        self.options.max_header_size.unwrap_or(DEFAULT_MAX_HEADER_SIZE)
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
