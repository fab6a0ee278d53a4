//! The groups of flags that commands share, so that a flag means the same everywhere.

mod declared;
mod duckdb;
mod login;
mod sort;
mod tables;
pub mod values;
mod write;

use std::path::PathBuf;

use clap::Args;
use seqfile_toolkit::formats::spec::{has_row_numbers, stored};
use seqfile_toolkit::join::Parts;
use seqfile_toolkit::model::Type;
use seqfile_toolkit::options::{Declaration, Declared};
use seqfile_toolkit::stream::Source;
use seqfile_toolkit::{
    Error, Format, Inputs, OldBadRows, Query, ReadOptions, RemoteOptions, Result, Stream, WriteOptions,
};

pub use declared::{Flags, Offer};
pub use login::LoginFlags;
pub use sort::SortFlags;
pub use tables::TableFlags;
pub use write::{PrintFormat, WriteFlags};

use crate::Job;

/// The flags of every command that reads files.
pub type ReadFlags = Flags<ReadOptions>;

impl ReadFlags {
    pub fn options(&self, job: &Job) -> ReadOptions {
        self.options.clone().remote(job.remote.clone()).monitor(job.monitor.clone())
    }
}

/// The flags for URLs, which every command has.
pub struct ForUrls;

impl Offer for ForUrls {
    type Options = RemoteOptions;
    const IS_GLOBAL: bool = true;
}

/// The flags of a command that reads files and yields records.
#[derive(Args)]
pub struct ReadWriteFlags {
    #[command(flatten)]
    pub query: Flags<Query>,

    #[command(flatten)]
    pub read: ReadFlags,

    #[command(flatten)]
    pub write: WriteFlags,
}

/// The options of one job.
pub struct Settings {
    pub read: ReadOptions,
    pub query: Query,
    pub write: WriteOptions,
    /// The output's format.
    pub format: Format,
}

impl ReadWriteFlags {
    /// The options for inputs at `paths`. `--separator` is for the input or the output, whichever has one, or for both.
    pub fn settings(&self, job: &Job, paths: &[PathBuf]) -> Result<Settings> {
        self.check_functions(paths, None, None)?;
        let mut write = self.write.options(job)?;
        let old_bad_rows = match (write.has("resume") || write.has("append"), write.has("force")) {
            (true, _) => OldBadRows::Keep,
            (_, true) => OldBadRows::Replace,
            _ => OldBadRows::Refuse,
        };
        let mut read = self.read.options(job).look(self.write.output.is_none()).old_bad_rows(old_bad_rows);
        let format = write.format_at(self.write.path())?;
        if write.has("keys") && self.query.options.has("select") {
            return Err(Error::usage("--keys cannot go with --select; select the key as a column"));
        }
        if let Some((_, separator)) =
            self.read.typed().find(|(name, _)| *name == "separator").filter(|_| format.has_separator())
        {
            let without = read.clone().separator(None);
            let mut inputs = without.glance().list(paths)?.formats();
            inputs.retain(|input| input.has_separator());
            if inputs.iter().all(|input| *input == format) && !write.has("output_separator") {
                write.set("output_separator", separator)?;
            }
            if inputs.is_empty() {
                read = without;
            }
        }
        Ok(Settings { read, query: self.query.options.clone(), write, format })
    }

    /// Prints or writes the records of `source`.
    pub fn deliver(&self, job: &Job, settings: &Settings, source: Stream) -> Result<u64> {
        let source = settings.read.hold_to_specs(source, Some(settings.format));
        self.write.run(job, |output| settings.write.write(source, output))
    }

    /// Prints or writes the records that the query keeps of `paths`; if `mirrors`, each file's on their own.
    pub fn stream(
        &self,
        job: &Job,
        Settings { read, query, write, .. }: Settings,
        paths: &[PathBuf],
        mirrors: bool,
    ) -> Result<()> {
        if !write.has("parts") {
            crate::allocator::keep_freed_buffers();
        }
        let write = |output: &_| match mirrors {
            true => write.mirror(&query.list(&read, paths)?, output),
            false => write.convert(&read, &query, paths, output),
        };
        self.write.run(job, write).map(drop)
    }

    /// Prints or writes what `order` makes of the records that the query keeps of `paths`.
    pub fn reorder(
        &self,
        job: &Job,
        paths: &[PathBuf],
        order: impl FnOnce(Inputs) -> Result<Box<dyn Source>>,
    ) -> Result<()> {
        let settings = self.settings(job, paths)?;
        let files = settings.query.before_mixing().list(&settings.read, paths)?;
        if settings.format.has_columns() {
            files.check_mixed_partitions()?;
        }
        let ordered = settings.query.finish(order(keyed(files.open()?))?.into(), Some(settings.format))?;
        self.deliver(job, &settings, ordered).map(drop)
    }
}

/// `inputs`, for a command that goes by their keys. It warns if those will not order as the user expects.
fn keyed(inputs: Inputs) -> Inputs {
    let schema = inputs.schema();
    if has_row_numbers(schema) && inputs.part_count() > 0 {
        log::warn!(
            "{}: the keys are row numbers; to go by a column, name it with --key",
            inputs.part_name(0)
        );
    }
    warn_of_text_keys(&inputs);
    inputs
}

/// Warns if the keys are a column of decimals, which an earlier release stored as text.
pub fn warn_of_text_keys(inputs: &Inputs) {
    let schema = inputs.schema();
    if let (Type::Row(fields), [name], Type::String) =
        (schema.value().data_type(), &stored::key_columns(schema)[..], schema.key().data_type())
        && fields
            .iter()
            .any(|field| field.name() == name && matches!(field.data_type(), Type::Decimal { .. }))
    {
        log::warn!(
            "the keys are the column {name} as text, and order as text; to go by its values, name it with --key"
        );
    }
}

/// The options for reading that mean something for records from anywhere.
struct Conversions;

impl Offer for Conversions {
    type Options = ReadOptions;

    fn offers(option: &Declaration) -> bool {
        ["separator", "key_class", "value_class", "lenient"].contains(&option.name)
    }
}

/// The flags of a command that yields records from somewhere other than files.
#[derive(Args)]
pub struct ImportFlags {
    #[command(flatten)]
    pub query: Flags<Query>,

    #[command(flatten)]
    write: WriteFlags,

    #[command(flatten)]
    conversions: Flags<Conversions>,
}

impl ImportFlags {
    /// Prints or writes the records that the query keeps of `source`.
    pub fn deliver(&self, job: &Job, source: Result<impl Into<Stream>>) -> Result<()> {
        let source = source.inspect_err(|_| self.write.fail_the_reader(job))?;
        let mut write = self.write.options(job)?;
        if let Some((_, separator)) =
            self.conversions.typed().find(|(name, _)| *name == "separator" && !write.has("output_separator"))
        {
            write.set("output_separator", separator)?;
        }
        let source = self
            .conversions
            .options
            .clone()
            .look(self.write.output.is_none())
            .cast(job.monitor.watch(source))?;
        let source = self.query.options.apply(source, Some(write.format_at(self.write.path())?))?;
        self.write.run(job, |output| write.write(source, output)).map(drop)
    }
}
