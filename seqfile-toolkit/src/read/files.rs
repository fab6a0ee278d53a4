//! Input files before they are read, and what can be asked of each.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use seqfile_core::seq::{Header, Loss, SYNC_INTERVAL, Salvage};
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Need, Source, Staged};
use seqfile_core::{Error, ErrorKind, Result, Split};

use super::opener::{Opener, is_placeholder, is_splittable};
use super::pieces::Pieces;
use super::{Advice, InputFile, Inputs, Lookup, Stats};
use crate::remote::locate;
use crate::{Format, Monitor};

/// The files that some paths stand for, with the options to read them by.
#[derive(Clone)]
pub struct Files {
    pub(super) files: Vec<InputFile>,
    pub(super) opener: Arc<Opener>,
}

impl Files {
    pub(super) fn new(files: Vec<InputFile>, opener: Opener) -> Result<Self> {
        if opener.options.split.is_some() && files.len() > 1 {
            return Err(Error::usage(format!(
                "--split is a range of one file, but there are {}",
                files.len()
            )));
        }

        let files = Self { files, opener: Arc::new(opener) };
        files.opener.check_options(&files.formats())?;
        Ok(files)
    }

    /// The files, in the order in which they are read.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &InputFile> {
        self.files.iter()
    }

    /// Calls `visit` on each file. Under [`keep_going`](crate::ReadOptions::keep_going), damage is only noted.
    #[doc(hidden)]
    pub fn try_for_each(&self, mut visit: impl FnMut(&InputFile) -> Result<()>) -> Result<()> {
        self.iter().try_for_each(|file| visit(file).or_else(|error| self.forgive(file, error)))
    }

    /// Gives `error` back, unless it is about `file` and the job is to keep going.
    pub(super) fn forgive(&self, file: &InputFile, error: Error) -> Result<()> {
        let options = &self.opener.options;
        let is_output = error.io_kind() == Some(std::io::ErrorKind::BrokenPipe);
        if !options.keep_going || is_output || error.kind() == ErrorKind::Usage {
            return Err(error);
        }
        self.monitor().note_damage(file.to_string(), &error);
        Ok(())
    }

    pub(crate) fn monitor(&self) -> &Monitor {
        &self.opener.monitor
    }

    /// The formats that the options or the endings name, each once. A file's first bytes may yet overrule them.
    #[doc(hidden)]
    pub fn formats(&self) -> Vec<Format> {
        let mut formats = Vec::new();
        for file in &self.files {
            let format = self.opener.options.format.or_else(|| Format::of_path(file.path()).ok());
            formats.extend(format.filter(|format| !formats.contains(format)));
        }
        formats
    }

    /// Warns if the files are in different partition folders, which will be no columns.
    #[doc(hidden)]
    pub fn warn_of_mixed_partitions(&self) {
        let [first, others @ ..] = &self.files[..] else { return };
        let partition = first.partition();
        if !self.opener.options.recursive && others.iter().any(|file| file.partition() != partition) {
            log::warn!(
                "the inputs are in different partition folders, which are columns only with --recursive"
            );
        }
    }

    /// The records of all the files, one file after another.
    pub fn open(self) -> Result<Inputs> {
        Inputs::new(self)
    }

    /// The records of one file alone, without partition columns, as for an output that keeps the folders.
    pub(crate) fn open_alone(&self, file: &InputFile) -> Result<Inputs> {
        let mut opener = Opener::clone(&self.opener);
        opener.options.recursive = false;
        Self { files: vec![file.clone()], opener: Arc::new(opener) }.open()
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
        self.iter().enumerate().map(move |(index, file)| {
            (file, pieces.count(index).map_or_else(|| self.verify_in_order(file), Ok))
        })
    }

    fn verify_in_order(&self, file: &InputFile) -> Result<u64> {
        let mut opener = Opener::clone(&self.opener);
        opener.seq = opener.seq.refuse_quirks(true);
        let Some(source) = opener.open(file)? else { return Ok(0) };
        let has_order = source.schema().key().order().is_ok();
        let count = stream::count(Staged::checked(source), Need::Records)?;

        match file.index()?.filter(|_| opener.options.split.is_none()) {
            Some(_) if has_order => opener.map_file(file)?.verify()?,
            Some(index) => {
                _ = stream::count(opener.seq.source(opener.open_location(&index)?)?, Need::Records)?;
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
        self.opener.seq.header(&mut self.seq_input(file)?).map(Some)
    }

    fn seq_input(&self, file: &InputFile) -> Result<Input> {
        let mut input = self.opener.input(file)?;
        match self.opener.format_of(file, &mut input)? {
            Format::Seq | Format::MapFile => Ok(input),
            format => Err(Error::value(format!("this is {format}, not a SequenceFile"))
                .hint("look into it with `seqtool cat --limit 10`")
                .in_file(file)),
        }
    }

    /// What probably wrote the SequenceFile with this `header`, and how to read it.
    #[doc(hidden)]
    pub fn advice(&self, file: &InputFile, header: &Header) -> Option<Advice> {
        // A pipe cannot be read twice, and a damaged record only leaves less to go by.
        let source = file.size().and_then(|_| self.opener.seq.source(self.opener.input(file).ok()?).ok());
        Advice::guess(header, source)
    }

    /// Reads all of a SequenceFile, and gives its header and figures, unless it is a file of no bytes in a folder.
    pub fn stats(&self, file: &InputFile) -> Result<Option<(Header, Stats)>> {
        self.check_stored_form()?;
        if is_placeholder(file, Format::Seq) {
            return Ok(None);
        }
        let source = self.opener.seq.source(self.seq_input(file)?)?;
        let (header, schema) = (source.header().clone(), self.opener.describe_stored(source.schema())?);
        let size = file.size().filter(|_| self.opener.options.split.is_none());
        Ok(Some((header, Stats::measure(source.with_schema(schema), size)?)))
    }

    /// FileInputFormat's splits of `size` bytes. A file that cannot be split is one split.
    pub fn splits(&self, file: &InputFile, size: u64) -> Result<impl Iterator<Item = Split> + use<>> {
        let file_size = file.size().filter(|_| self.opener.options.split.is_none());
        let file_size =
            file_size.ok_or_else(|| Error::usage("only a whole file can be split").in_file(file))?;
        let format = self.opener.format_of(file, &mut self.opener.input(file)?)?;
        let is_plain_or_bzip2 = format.codec_of(file.path())?.is_none_or(|codec| codec.is_splittable());

        let size = match format {
            Format::Seq | Format::MapFile => size.max(SYNC_INTERVAL),
            _ if is_splittable(format) && is_plain_or_bzip2 && self.opener.options.encoding.is_none() => size,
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
        let mut input = self.opener.input(file)?;
        match self.opener.format_of(file, &mut input)? {
            format @ (Format::Text | Format::Kv) => {
                self.opener.lines(file, format)?.plan_by_lines(input, lines, emit)
            }
            format => Err(Error::usage(format!("{format} cannot be split by lines"))
                .hint("use --size, or --from text")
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
    ) -> Result<Box<dyn Source>> {
        let Opener { options, seq, .. } = &*self.opener;
        if options.split.is_some() || !matches!(options.format, None | Some(Format::Seq | Format::MapFile)) {
            return Err(Error::usage("only a whole SequenceFile can be repaired"));
        }

        if options.keep_going {
            return Err(Error::usage("--keep-going does not apply to a repair, which always goes on"));
        }

        let mut builder = Salvage::builder().options(seq.clone()).ignore_crc(options.ignore_crc);
        if let Some(like) = like {
            let like = locate(&options.remote, like)?;
            builder = builder.like(seq.header(&mut like.open()?)?);
            self.monitor().note_input(like, 0);
        }
        let salvage = match &file.location {
            Some(location) => builder.open(location, report)?,
            None => builder.read_from(self.opener.input(file)?, report)?,
        };
        self.opener.adapt(file, Format::Seq, self.monitor().watch(salvage))
    }
}

seqfile_core::debug_by_name!(Files);
