//! From a path and options to a sink.

mod parts;
mod plan;
mod rules;

use std::path::Path;
use std::sync::Arc;

use seqfile_core::seq::Layout;
use seqfile_core::storage::{Destination, Location};
use seqfile_core::stream::{self, Sink, Source};
use seqfile_core::{Codec, Error, ErrorKind, Result, Schema};
use seqfile_formats::print::Sides;

use crate::format::without_endings;
use crate::options::options;
use crate::remote::locate;
use crate::{Files, Format, Inputs, Monitor, Remote};
use parts::{FilledParts, HashedParts, PartFolder};
use plan::Plan;

options! {
    /// The options for writing.
    WriteOptions
    optional {
        /// The format. By default it goes by the ending of the path.
        format: Format,
        /// What a SequenceFile compresses: by default what the input did, or else blocks.
        compression: Layout,
        /// The codec. For a SequenceFile it means blocks, unless the compression is set too.
        codec: Codec,
        /// The codec's level.
        level: i32,
        /// How many plain bytes fill a SequenceFile's block.
        block_size: usize,
        /// Fixed bytes for the sync marker, which make a SequenceFile reproducible.
        sync_marker: [u8; 16],
        /// Writes a folder of this many parts, by Hadoop's HashPartitioner.
        parts: usize,
        /// Writes a folder, and fills one part after another up to about this many bytes.
        max_file_size: u64,
        /// What goes between key and value, or between the cells of CSV.
        separator: Vec<u8>,
        /// The text for null in CSV, in place of an empty cell.
        null: Vec<u8>,
    }
    defaulted {
        /// Which sides of each record a text format or a table gets.
        sides: Sides,
        /// Whether to replace what is there.
        force: bool,
        /// Whether to add to a SequenceFile that is there.
        append: bool,
        /// Whether to write Hadoop's `.NAME.crc` beside each file.
        crc: bool,
        /// Whether to guard the cells of CSV that a spreadsheet would run as formulas.
        spreadsheet: bool,
        /// Whether Parquet holds times in nanoseconds rather than microseconds.
        nanoseconds: bool,
        /// The settings for URLs.
        remote: Remote,
        /// What watches the job's inputs.
        monitor: Monitor,
    }
    gathered {
        metadata: Vec<(String, String)>,
    }
}

/// The name that errors give it.
#[doc(hidden)]
pub const STANDARD_OUTPUT: &str = "standard output";

impl WriteOptions {
    /// Adds a pair to a SequenceFile's header.
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.push((key.into(), value.into()));
        self
    }

    /// Starts an output for records of `schema` at a path, a URL, or `-` for standard output.
    ///
    /// It appears when the sink is finished; a sink that is dropped leaves no trace.
    pub fn create(&self, path: impl AsRef<Path>, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
        let path = path.as_ref();
        let plan = Plan::new(self.clone(), path, self.parts.is_some() || self.max_file_size.is_some())?;
        match self.location(path)? {
            Some(location) if self.append && location.stat()?.is_some() => plan.append(&location, schema),
            None if self.append => Err(Error::usage("--append needs a file: use -o OUT")),
            location => start(plan, self.destination(location), schema),
        }
    }

    /// Writes and publishes all records of `source`, and gives their number.
    pub fn write(&self, source: impl Source, path: impl AsRef<Path>) -> Result<u64> {
        let sink = self.create(path, source.schema())?;
        fill(source, sink)
    }

    /// Writes a folder with the same tree as `files` have, and an output for each: what `operate` makes of its
    /// records. Gives the number of all records.
    pub fn mirror(
        &self,
        files: &Files,
        path: impl AsRef<Path>,
        operate: impl Fn(Inputs) -> Result<Box<dyn Source>>,
    ) -> Result<u64> {
        let plan = Plan::new(self.clone(), path.as_ref(), true)?;
        let folder = self.destination(self.location(path.as_ref())?).folder()?;

        let mut count = 0;
        for file in files.iter() {
            let inputs = files.open_alone(file)?;
            if !inputs.has_schema() {
                continue;
            }

            let mut name = file.relative_path.clone();
            if !plan.keeps_name(&name) {
                let mut stem =
                    without_endings(Path::new(name.file_name().unwrap_or_default())).as_os_str().to_owned();
                stem.push(plan.ending());
                name.set_file_name(stem);
            }
            let source = operate(inputs)?;
            let name_clash = |error: Error| match error.kind() {
                ErrorKind::Exists => error.hint(format_args!("{file} and another input have one name here")),
                _ => error,
            };
            let sink = start(plan.clone(), folder.child(name)?, source.schema()).map_err(name_clash)?;
            count += fill(source, sink)?;
        }
        parts::publish(folder, files.monitor()).map(|()| count)
    }

    /// The place of an output in a format of your own, under the same rules for replacing as any other.
    pub fn destination_at(&self, path: impl AsRef<Path>) -> Result<Destination> {
        Ok(self.destination(self.location(path.as_ref())?))
    }

    /// Where `path` leads, unless to standard output.
    fn location(&self, path: &Path) -> Result<Option<Location>> {
        let location = (path != "-").then(|| locate(&self.remote, path)).transpose()?;
        location.iter().try_for_each(|location| self.monitor.check_output(location))?;
        Ok(location)
    }

    fn destination(&self, location: Option<Location>) -> Destination {
        let destination = location
            .map_or_else(|| Destination::stream(STANDARD_OUTPUT, std::io::stdout()), Destination::from);
        destination.replace(self.force).crc(self.crc)
    }
}

fn start(plan: Plan, destination: Destination, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
    plan.warn_of_losses(schema);
    match (plan.options.parts, plan.options.max_file_size) {
        (Some(count), _) => {
            Ok(Box::new(HashedParts::new(PartFolder::new(plan, destination, schema)?, count)?))
        }
        (_, Some(size)) => Ok(Box::new(FilledParts::new(PartFolder::new(plan, destination, schema)?, size)?)),
        _ => plan.sink(destination, schema),
    }
}

fn fill(source: impl Source, mut sink: Box<dyn Sink>) -> Result<u64> {
    let count = stream::copy(source, &mut *sink)?;
    sink.finish().map(|()| count)
}
