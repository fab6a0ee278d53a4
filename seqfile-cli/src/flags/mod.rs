//! The groups of flags that commands share, so that a flag means the same everywhere.

mod read;
mod remote;
mod sort;
pub mod values;
mod write;

use std::path::PathBuf;

use clap::Args;
use seqfile_toolkit::formats::spec::has_row_numbers;
use seqfile_toolkit::formats::{cast, registry};
use seqfile_toolkit::join::Parts;
use seqfile_toolkit::stream::{Source, Staged};
use seqfile_toolkit::{Files, Format, Inputs, Monitor, Result};

pub use read::{ReadFlags, hide_unless_stored_form};
pub use remote::RemoteFlags;
pub use sort::SortFlags;
pub use write::WriteFlags;

use crate::Job;
use values::Bytes;

/// The flags that belong to the input or to the output, depending on their formats.
#[derive(Args)]
pub struct SharedFlags {
    /// What stands between key and value in kv, or between cells in CSV; \t, \001 and \x01 are understood
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    separator: Option<Bytes>,

    /// Convert the keys to this class, such as Text or LongWritable; for hex and jsonl input, their class
    #[arg(long, value_name = "CLASS")]
    key_class: Option<String>,

    /// Convert the values to this class; for hex and jsonl input, their class
    #[arg(long, value_name = "CLASS")]
    value_class: Option<String>,
}

/// The flags of a command that reads files and yields records.
#[derive(Args)]
pub struct ReadWriteFlags {
    #[command(flatten)]
    pub read: ReadFlags,

    #[command(flatten)]
    pub write: WriteFlags,
}

impl ReadWriteFlags {
    /// The files that `paths` stand for.
    pub fn list(&self, job: &Job, paths: &[PathBuf]) -> Result<Files> {
        self.list_as(job, paths, None)
    }

    /// Like `list`, with a format that overrules `--from`.
    pub fn list_as(&self, job: &Job, paths: &[PathBuf], format: Option<Format>) -> Result<Files> {
        let options = self.read.options(job).format(format.or(self.read.from));
        if self.read.shared.separator.is_some() && self.write.separated_format().is_some() {
            let without = options.clone().separator(None);
            if !without.clone().monitor(Monitor::new()).list(paths)?.formats().into_iter().any(has_separator)
            {
                return without.list(paths);
            }
        }
        options.list(paths)
    }

    /// Prints or writes the records of `source`, which come from inputs of these formats.
    pub fn deliver(&self, job: &Job, formats: &[Format], source: Box<dyn Source>) -> Result<u64> {
        self.write.deliver(job, self.output_separator(formats), self.held_to_specs(source))
    }

    fn held_to_specs(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        if self.read.has_spec() && self.write.copies_bytes() {
            Box::new(Staged::checked(source))
        } else {
            source
        }
    }

    /// Delivers what `operate` makes of the records at `paths`; if `mirrors`, file by file.
    pub fn stream(
        &self,
        job: &Job,
        paths: &[PathBuf],
        mirrors: bool,
        operate: impl Fn(Inputs) -> Result<Box<dyn Source>>,
    ) -> Result<()> {
        let files = self.list(job, paths)?;
        let formats = files.formats();
        if mirrors {
            return self.write.mirror(job, self.output_separator(&formats), &files, |inputs| {
                Ok(self.held_to_specs(operate(inputs)?))
            });
        }
        if self.write.has_columns() {
            files.warn_of_mixed_partitions();
        }
        self.deliver(job, &formats, operate(files.open()?)?).map(drop)
    }

    /// `--separator` is the output's too, unless it is there for input of another format.
    fn output_separator(&self, inputs: &[Format]) -> Option<Bytes> {
        let output = self.write.separated_format()?;
        let is_for_input = inputs.iter().any(|&input| has_separator(input) && input != output);
        self.read.shared.separator.clone().filter(|_| !is_for_input)
    }
}

/// `inputs`, for a command that goes by their keys. It warns if those are only row numbers.
pub fn keyed(inputs: Inputs) -> Inputs {
    if has_row_numbers(inputs.schema()) {
        log::warn!(
            "{}: the keys are row numbers; to go by a column, name it with --key",
            inputs.part_name(0)
        );
    }
    inputs
}

fn has_separator(format: Format) -> bool {
    matches!(format, Format::Kv | Format::Csv)
}

/// The flags of a command that yields records from somewhere other than files.
#[derive(Args)]
pub struct ImportFlags {
    #[command(flatten)]
    write: WriteFlags,

    #[command(flatten)]
    shared: SharedFlags,
}

#[allow(dead_code, reason = "a build may have no connector")]
impl ImportFlags {
    /// Prints or writes the records of `source`.
    pub fn deliver(&self, job: &Job, source: Box<dyn Source>) -> Result<()> {
        let [key, value] = [&self.shared.key_class, &self.shared.value_class]
            .map(|name| name.as_ref().map(|name| registry().class(name)));
        let source = cast(job.monitor.watch(source), key, value)?;
        self.write.deliver(job, self.shared.separator.clone(), source).map(drop)
    }
}
