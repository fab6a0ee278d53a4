//! Input files before they are read, and what can be asked of each.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use seqfile_core::loss::{BadRow, BadRows, Losses, Policy};
use seqfile_core::seq::{Header, Loss, SYNC_INTERVAL, Salvage};
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Need, Pipeline, Source, Staged};
use seqfile_core::wording::worded;
use seqfile_core::{Error, ErrorKind, Result, Split};
use seqfile_formats::format::Direction;
use seqfile_formats::lines::plan_by_lines;
use seqfile_hive::rows::HiveTable;
use seqfile_table::Stream;
use seqfile_table::scan::Scan;

use super::ahead::ReadAhead;
use super::file_steps::FileSteps;
use super::listing::Listing;
use super::losses::{checked, decoded};
use super::pieces::Pieces;
use super::plan::{ReadPlan, is_placeholder};
use super::{InputFile, Inputs, Lookup, Stats};
use crate::options::Declared;
use crate::remote::locate;
use crate::{Format, Monitor};

/// The files that some paths stand for, with the options to read them by.
#[derive(Clone)]
pub struct Files {
    pub(crate) files: Vec<InputFile>,
    pub(crate) plan: Arc<ReadPlan>,
    /// The first Hive table among the paths.
    pub(crate) table: Option<Arc<HiveTable>>,
    pub(crate) unread: Arc<[Error]>,
}

impl Files {
    pub(super) fn new(Listing { files, table, unread }: Listing, plan: ReadPlan) -> Result<Self> {
        if plan.options.split.is_some() && files.len() > 1 {
            return Err(Error::usage(worded(&format!(
                "{{split}} is a range of one file, but there are {}",
                files.len()
            ))));
        }

        let files = Self { files, plan: Arc::new(plan), table, unread: unread.into() };
        let formats = files.formats();
        let options = &files.plan.options;
        // The listing has seen to it that an Iceberg or Delta table is what `from` calls it.
        let names_lake = options.format.is_some_and(|format| seqfile_lake::TableFormat::of(format).is_some())
            && files.iter().all(InputFile::is_in_lake);
        for option in options.given().into_iter().filter(|option| option.name != "from" || !names_lake) {
            files.plan.check_option(option, &formats, files.table.is_some())?;
        }
        Ok(files)
    }

    /// Some of the files, with the same options.
    pub(crate) fn with(&self, files: Vec<InputFile>) -> Self {
        Self { files, plan: self.plan.clone(), table: self.table.clone(), unread: self.unread.clone() }
    }

    /// The files, in the order in which they are read.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &InputFile> {
        self.files.iter()
    }

    /// Under [`list_all`](crate::ReadOptions::list_all), why each subfolder that is left out could not be listed.
    pub fn unread_folders(&self) -> &[Error] {
        &self.unread
    }

    /// Calls `visit` on each file. Under [`keep_going`](crate::ReadOptions::keep_going), damage is only noted.
    pub fn try_for_each(&self, mut visit: impl FnMut(&InputFile) -> Result<()>) -> Result<()> {
        self.iter().try_for_each(|file| visit(file).or_else(|error| self.forgive(file, error)))
    }

    /// Gives `error` back, unless it is about `file` and the job is to keep going.
    pub fn forgive(&self, file: &InputFile, error: Error) -> Result<()> {
        let options = &self.plan.options;
        let is_output = error.io_kind() == Some(std::io::ErrorKind::BrokenPipe);
        if !options.keep_going || is_output || error.kind() == ErrorKind::Usage {
            return Err(error);
        }
        self.monitor().note_damage(file.to_string(), &error);
        Ok(())
    }

    pub(crate) fn monitor(&self) -> &Monitor {
        &self.plan.monitor
    }

    /// The formats that the options or the endings name, each once. A file's first bytes may yet overrule them.
    pub fn formats(&self) -> Vec<Format> {
        let mut formats = Vec::new();
        for file in &self.files {
            let format = self.plan.declared_format(file).or_else(|| Format::of_path(file.path()).ok());
            formats.extend(format.filter(|format| !formats.contains(format)));
        }
        formats
    }

    /// The records of all the files, one file after another.
    pub fn open(self) -> Result<Inputs> {
        Inputs::new(self)
    }

    /// Like [`open`](Self::open), with the sample, the columns and the limit of the [`Query`](crate::Query) that listed them.
    pub fn read(self) -> Result<Stream> {
        self.open()?.finish()
    }

    /// The files as the parts of a MapFile, in which keys can be looked up.
    pub fn lookup(self) -> Result<Lookup> {
        Lookup::new(self)
    }

    /// Decompresses and decodes all of each file, and gives the files in order, each with its number of records.
    ///
    /// What Hadoop cannot read is an error, and so is a MapFile's index that does not match its data.
    pub fn verify(&self) -> impl Iterator<Item = (&InputFile, Result<u64>)> {
        let mut pieces = Pieces::new(self);
        let mut ahead = ReadAhead::new(&self.plan, self.iter().enumerate());
        self.iter().enumerate().map(move |(index, file)| {
            (file, pieces.count(index).map_or_else(|| self.verify_in_order(file, ahead.take(index)), Ok))
        })
    }

    fn verify_in_order(&self, file: &InputFile, fetched: Option<Result<Input>>) -> Result<u64> {
        let mut plan = ReadPlan::clone(&self.plan);
        plan.seq = plan.seq.refuse_quirks(true);
        plan.options.query.only_counts = true;
        let Some(source) = plan.open_fetched(file, fetched)? else { return Ok(0) };
        let source = FileSteps::new(&self.plan, source.schema().clone())?.convert(source)?;
        let has_order = source.schema().key().order().is_ok();
        let count = decoded(checked(source), &Scan::default()).count()?;

        match file.index()?.filter(|_| plan.options.split.is_none()) {
            Some(_) if has_order => plan.map_file(file)?.verify()?,
            Some(index) => {
                _ = stream::count(plan.seq.source(plan.open_location(&index)?)?, Need::Records)?;
            }
            None => {}
        }
        Ok(count)
    }

    /// A SequenceFile's header, unless it is a file of no bytes in a folder.
    pub fn header(&self, file: &InputFile) -> Result<Option<Header>> {
        if is_placeholder(file, Format::Seq) {
            return Ok(None);
        }
        self.plan.seq.header(&mut self.seq_input(file)?).map(Some)
    }

    fn seq_input(&self, file: &InputFile) -> Result<Input> {
        let mut input = self.plan.input(file)?;
        match self.plan.format_of(file, &mut input)? {
            format if format.is_sequence_file() => Ok(input),
            format => Err(not_a_sequence_file(file, format)),
        }
    }

    /// Reads all of a SequenceFile, and gives its header and figures, unless it is a file of no bytes in a folder.
    pub fn stats(&self, file: &InputFile) -> Result<Option<(Header, Stats)>> {
        self.check_stored_form()?;
        if is_placeholder(file, Format::Seq) {
            return Ok(None);
        }
        let source = self.plan.seq.source(self.seq_input(file)?)?;
        let header = source.header().clone();
        let schema = self.plan.describe_stored(file, source.schema())?;
        let size = file.size().filter(|_| self.plan.options.split.is_none());
        Ok(Some((header, Stats::measure(source.with_schema(schema), size)?)))
    }

    /// FileInputFormat's splits of `size` bytes. A file that cannot be split is one split.
    pub fn splits(&self, file: &InputFile, size: u64) -> Result<impl Iterator<Item = Split> + use<>> {
        let file_size = file.size().filter(|_| self.plan.options.split.is_none());
        let file_size =
            file_size.ok_or_else(|| Error::usage("only a whole file can be split").in_file(file))?;
        let format = self.plan.format_of(file, &mut self.plan.input(file)?)?;
        let is_plain_or_bzip2 = format.codec_of(file.path())?.is_none_or(|codec| codec.is_splittable());

        let is_decoded = self.plan.encoding_of(file).is_some();
        let size = match format {
            _ if !self.plan.can_split(file, format) => u64::MAX,
            _ if format.descriptor().has_sync_markers => size.max(SYNC_INTERVAL),
            _ if is_plain_or_bzip2 && !is_decoded => size,
            _ => u64::MAX,
        };
        Ok(Split::plan(file_size, size))
    }

    /// NLineInputFormat: calls `emit` with a split for each `lines` lines of a text file.
    pub fn splits_by_lines(
        &self,
        file: &InputFile,
        lines: NonZero<u64>,
        emit: impl FnMut(Split) -> Result<()>,
    ) -> Result<()> {
        let mut input = self.plan.input(file)?;
        match self.plan.format_of(file, &mut input)? {
            format if format.takes("delimiter", Direction::Input) => {
                plan_by_lines(&self.plan.request_for(file, format)?, input, lines, emit)
            }
            format => Err(Error::usage(format!("{format} cannot be split by lines"))
                .suggest("use {size}, or {from=text}")
                .in_file(file)),
        }
    }

    /// The intact records of a damaged SequenceFile. `report` hears of each loss.
    ///
    /// If the header is gone, `like` is the path or URL of an intact file that was written in the same way.
    pub fn salvage(
        &self,
        file: &InputFile,
        like: Option<&Path>,
        report: impl FnMut(Loss) + Send + 'static,
    ) -> Result<Stream> {
        let ReadPlan { options, seq, .. } = &*self.plan;
        if options.split.is_some() || !options.format.is_none_or(Format::is_sequence_file) {
            return Err(Error::usage("only a whole SequenceFile can be repaired"));
        }

        if options.keep_going {
            return Err(Error::usage(worded(
                "{keep_going} does not apply to a repair, which always goes on",
            )));
        }

        let mut builder = Salvage::builder().options(seq.clone()).ignore_crc(options.ignore_crc);
        if let Some(like) = like {
            let like = locate(&options.remote, like)?;
            builder = builder.like(seq.header(&mut like.open()?)?);
            self.monitor().note_input(like, 0);
        }
        let salvage = match &file.location {
            Some(location) => builder.open(location, report)?,
            None => builder.read_from(self.plan.input(file)?, report)?,
        };
        let source = self.plan.stored(file, self.monitor().watch(Stream::records(salvage)).into_records())?;
        self.shaped(self.without_undecodable(source))
    }

    /// A record can be whole while the payload that a SPEC describes is not.
    fn without_undecodable(&self, source: Box<dyn Source>) -> Stream {
        struct Dropped;
        impl BadRows for Dropped {
            fn keep(&self, row: &BadRow) -> Result<()> {
                log::warn!("left out a record that cannot be decoded: {}", row.error);
                Ok(())
            }
        }
        match self.losses().sets_aside() {
            true => self.plan.screened(source.into()),
            false if self.plan.options.has_spec() => {
                let dropped = Losses::new(Policy::Ignore).with_bad_rows(Arc::new(Dropped));
                Stream::records(Pipeline::new(stream::screen(Staged::checked(source), &dropped)))
            }
            false => source.into(),
        }
    }

    /// Records that were found in the SequenceFile `file`, as the options have them.
    pub(super) fn adapt(&self, file: &InputFile, source: Box<dyn Source>) -> Result<Stream> {
        self.shaped(self.plan.stored(file, source)?.into())
    }

    fn shaped(&self, source: Stream) -> Result<Stream> {
        let steps = FileSteps::new(&self.plan, source.schema().clone())?;
        Ok(steps.choose(steps.convert(source)?))
    }
}

fn not_a_sequence_file(file: &InputFile, format: Format) -> Error {
    let error = Error::value(format!("this is {format}, not a SequenceFile"));
    error.suggest("look into it with `seqtool cat {limit=10}`").in_file(file)
}

seqfile_core::debug_by_name!(Files);
