//! The file formats. Each declares itself once, in a [`Descriptor`].

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use seqfile_core::storage::{Destination, Input, Location};
use seqfile_core::stream::Sink;
use seqfile_core::{Codec, Error, Result, Schema};
use seqfile_table::Stream;
use seqfile_table::sink::{ColumnSink, TextSink};

use crate::options::Declaration;
use crate::{
    ReadRequest, WriteRequest, archive, avro, csv, lines, orc, parquet_formats, rcfile, screen, seq,
};

macro_rules! formats {
    ($($(#[$doc:meta])* $format:ident => $descriptor:path,)*) => {
        /// A format of input or output. It parses from, and prints as, its name in `--from` and `--to`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $format,)*
        }

        const FORMATS: &[(Format, Descriptor)] = &[$((Format::$format, $descriptor),)*];
    };
}

formats! {
    /// A SequenceFile.
    Seq => seq::SEQ,
    /// A MapFile folder.
    MapFile => seq::MAP_FILE,
    /// TextInputFormat; as output, the values, one a line.
    Text => lines::formats::TEXT,
    /// KeyValueTextInputFormat and TextOutputFormat.
    Kv => lines::formats::KV,
    /// The serialized key and value in hex.
    Hex => lines::formats::HEX,
    /// One JSON document a line.
    Jsonl => lines::formats::JSONL,
    /// Rows under a header line.
    Csv => csv::CSV,
    /// Typed columns.
    Parquet => parquet_formats::PARQUET,
    /// A zip archive with a file for each record.
    Zip => archive::ZIP,
    /// A tar archive with a file for each record.
    Tar => archive::TAR,
    /// A folder with a file for each record.
    Dir => archive::DIR,
    /// Only as output, and without a name to parse: what `hadoop fs -text` prints.
    Printed => lines::formats::PRINTED,
    /// Like `Printed`, but Text and BytesWritable give their bytes untouched.
    Raw => lines::formats::RAW,
    /// Only as output: the bytes of the values, back to back.
    Bare => lines::formats::BARE,
    /// Only as input: Hive's RCFile.
    RcFile => rcfile::RC_FILE,
    /// Only as input: Avro's container file.
    Avro => avro::AVRO,
    /// Only as output: JSON lines with the columns that CSV has, side by side.
    Objects => lines::formats::OBJECTS,
    /// Only as output, and without a name to parse: columns under their names and types, fitted to standard output.
    Table => screen::TABLE,
    /// Only as input: typed columns in stripes.
    Orc => orc::ORC,
    /// An Iceberg table in a folder. As input, it is known by its metadata.
    Iceberg => parquet_formats::ICEBERG,
    /// A Delta table in a folder. As input, it is known by its log.
    Delta => parquet_formats::DELTA,
}

/// Starts one file, and gives its sink.
pub type CreateSink<S> = fn(&WriteRequest, Destination, &Arc<Schema>) -> Result<S>;
type Append = fn(&WriteRequest, &Location, &Arc<Schema>) -> Result<Box<dyn Sink>>;

/// How to read one input.
#[derive(Debug, Clone, Copy)]
pub enum Open {
    /// From its bytes.
    File(fn(&ReadRequest, Input) -> Result<Stream>),
    /// From a whole tree of files.
    Tree(fn(&ReadRequest, &Location) -> Result<Stream>),
}

/// How to start one file, by what its format takes.
#[derive(Debug, Clone, Copy)]
pub enum Create {
    /// Keys and values.
    Records(CreateSink<Box<dyn Sink>>),
    /// Rows, which become text one by one.
    Text(CreateSink<TextSink>),
    /// Whole columns.
    Columns(CreateSink<ColumnSink>),
}

/// All that is particular to one format. Start from `Descriptor::new`, and set what differs.
#[derive(Debug)]
#[non_exhaustive]
pub struct Descriptor {
    /// Its name in `--from`, `--to` and messages.
    pub name: &'static str,
    /// Whether the user can choose it by that name.
    pub is_named: bool,
    /// The usual one comes first.
    pub endings: &'static [&'static str],
    /// Whether a file's first bytes show it to be of this format, whatever its ending.
    pub is_start: fn(&mut Input) -> Result<bool>,
    /// What it keeps of records.
    pub holds: Holds,
    /// What the reader leaves for its caller to do.
    pub gives: Gives,
    /// Whether it is read as a table, and not as records.
    pub is_table: bool,
    /// Whether it has a place for JSON as such. Elsewhere JSON becomes text, in which a string has no quotes.
    pub holds_json: bool,
    /// Whether it holds the values alone, so that choosing it says to do without keys and partition columns.
    pub is_bare: bool,
    /// Whether it is one of Hadoop's own, which can be read in splits, and whose parts have no ending.
    pub is_hadoops: bool,
    /// Whether a split starts at a sync marker, whatever the codec.
    pub has_sync_markers: bool,
    /// Whether a file may be compressed as a whole.
    pub takes_codec: bool,
    /// Whether one output is a folder.
    pub is_folder: bool,
    /// Whether a file of no bytes is no valid one.
    pub needs_bytes: bool,
    /// The most bytes that a record takes beyond its own and what the encoder makes of it.
    pub overhead: usize,
    /// What makes a reader refuse an output that stops between two records, where it would pass for a whole one.
    pub torn_end: &'static [u8],
    /// The names of the options for reading that are for it. An option that no format or SPEC lists is for all.
    pub read_options: &'static [&'static str],
    /// The same for writing.
    pub write_options: &'static [&'static str],
    /// Set if it can be read.
    pub open: Option<Open>,
    /// Set if it can be written.
    pub create: Option<Create>,
    /// Set if records can be added to a file that exists.
    pub append: Option<Append>,
}

/// What a format's reader gives, as far as its meaning goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gives {
    /// Records as a SequenceFile stores them. Its header, a jar or a SPEC says what they mean, and text is undecoded.
    Stored,
    /// The contents of files. A SPEC says what they mean, and text is undecoded.
    Contents,
    /// Records or rows whose text is UTF-8. A SPEC or a table says what they mean.
    Decoded,
    /// Records or rows to which it has applied the SPECs itself.
    Described,
}

/// What a format keeps of records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    /// Keys and values as they are serialized.
    Records,
    /// The bytes of each value, perhaps under a name.
    Contents,
    /// Keys and values as text.
    Text,
    /// Typed columns, those of partitions too.
    Columns,
}

impl Descriptor {
    pub(crate) const fn new(name: &'static str, endings: &'static [&'static str], holds: Holds) -> Self {
        Self {
            name,
            is_named: true,
            endings,
            is_start: |_| Ok(false),
            holds,
            is_hadoops: false,
            takes_codec: false,
            is_folder: false,
            gives: Gives::Decoded,
            is_table: matches!(holds, Holds::Columns),
            holds_json: false,
            is_bare: false,
            has_sync_markers: false,
            append: None,
            needs_bytes: false,
            overhead: 32,
            torn_end: b"",
            read_options: &[],
            write_options: &[],
            open: None,
            create: None,
        }
    }
}

/// Reading or writing.
#[derive(Debug, Clone, Copy)]
pub enum Direction {
    /// Reading.
    Input,
    /// Writing.
    Output,
}

/// Endings that promise something that we neither read nor write.
const FOREIGN_ENDINGS: [&str; 8] = ["xlsx", "xls", "ods", "arrow", "feather", "xz", "7z", "rar"];

impl Format {
    /// The format that the ending of `path` names, in any letter case, or else [`Seq`](Self::Seq).
    pub fn of_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_compressed = Codec::of_ending(&ending(path)).is_some();
        let ending = ending(&if is_compressed { path.with_extension("") } else { path.into() });
        match Self::of_ending(&ending) {
            Some(format) if is_compressed && format != Self::Seq && !format.descriptor().takes_codec => {
                Err(Error::usage(format!("a {format} file is compressed inside, never as a whole"))
                    .in_file(path.display()))
            }
            Some(format) => Ok(format),
            None if FOREIGN_ENDINGS.contains(&&*ending) => {
                let error = Error::usage(format!("the format .{ending} is not supported"));
                Err(error
                    .suggest("if the ending misleads, name the format with {from} or {to}")
                    .in_file(path.display()))
            }
            // A SequenceFile is never inside lzop.
            None if self::ending(path) == "lzo" => Ok(Self::Text),
            None => Ok(Self::Seq),
        }
    }

    /// Reads `input` as this format.
    pub fn open(self, request: &ReadRequest, input: Input) -> Result<Stream> {
        match self.descriptor().open {
            Some(Open::File(open)) => open(request, input),
            _ => Err(Error::usage(format!("this cannot be read as {self}"))),
        }
    }

    /// Whether one input is a whole tree of files.
    pub fn is_tree(self) -> bool {
        matches!(self.descriptor().open, Some(Open::Tree(_)))
    }

    /// Whether its records are those of a SequenceFile.
    pub fn is_sequence_file(self) -> bool {
        self.descriptor().gives == Gives::Stored
    }

    fn of_ending(ending: &str) -> Option<Self> {
        Self::all().find(|format| format.descriptor().endings.contains(&ending))
    }

    /// The format that the first bytes of `input` show. A later one goes first, as an RCFile may pose as a SequenceFile.
    pub fn of_start(input: &mut Input) -> Result<Option<Self>> {
        for format in Self::all().rev() {
            if (format.descriptor().is_start)(input)? {
                return Ok(Some(format));
            }
        }
        Ok(None)
    }

    fn all() -> impl DoubleEndedIterator<Item = Self> {
        FORMATS.iter().map(|(format, _)| *format)
    }

    /// The names of the formats that can be read, or else of those that can be written.
    pub fn names(to_read: bool) -> Vec<&'static str> {
        let is_offered = |known: &&Descriptor| {
            known.is_named && if to_read { known.open.is_some() } else { known.create.is_some() }
        };
        Self::all().map(Self::descriptor).filter(is_offered).map(|known| known.name).collect()
    }

    /// All that is particular to it.
    pub fn descriptor(self) -> &'static Descriptor {
        &FORMATS[self as usize].1
    }

    /// Whether it lists the option of this name.
    pub fn takes(self, option: &str, direction: Direction) -> bool {
        match direction {
            Direction::Input => self.descriptor().read_options.contains(&option),
            Direction::Output => self.descriptor().write_options.contains(&option),
        }
    }

    /// Whether it has a place for partition columns.
    pub fn has_columns(self) -> bool {
        self.descriptor().holds == Holds::Columns
    }

    /// Whether it has something between its keys and values, or between its cells.
    pub fn has_separator(self) -> bool {
        self.takes("separator", Direction::Input)
    }

    /// The codec that the ending of `path` names for a file of this format.
    pub fn codec_of(self, path: &Path) -> Result<Option<Codec>> {
        let ending = ending(path).replace("tgz", "gz");
        Codec::of_ending(&ending).filter(|_| self.descriptor().takes_codec).transpose()
    }
}

/// Refuses an option that is for some formats, but for none of these.
pub fn check_applies(option: &Declaration, formats: &[Format], direction: Direction) -> Result<()> {
    let fitting: Vec<_> = Format::all().filter(|format| format.takes(option.name, direction)).collect();
    let Some(format) = formats.first() else { return Ok(()) };
    let is_for_all = fitting.is_empty();
    if is_for_all || formats.iter().any(|format| fitting.contains(format)) {
        return Ok(());
    }
    let (side, chooser) = match direction {
        Direction::Input => ("input", "{from}"),
        Direction::Output => ("output", "{to}"),
    };
    let names: Vec<_> = fitting.iter().map(Format::to_string).collect();
    Err(Error::usage(format!("{} does not apply to {format} {side}", option.setting()))
        .suggest(&format!("it is for {}, which {chooser} can name", names.join(", "))))
}

/// `path` without the endings that name a format or a codec.
pub fn without_endings(path: &Path) -> &Path {
    let ending = ending(path);
    match path.file_stem() {
        Some(stem) if Codec::of_ending(&ending).is_some() || Format::of_ending(&ending).is_some() => {
            without_endings(Path::new(stem))
        }
        _ => path,
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The refusal of what was left out of this build.
#[cfg(not(all(feature = "archives", feature = "parquet")))]
pub(crate) fn missing<T>(feature: &str) -> Result<T> {
    Err(Error::unsupported(format!("this build lacks {feature}"))
        .hint(format_args!("build it with the feature `{feature}`")))
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = || Self::all().filter(|format| format.descriptor().is_named);
        named().find(|format| format.descriptor().name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = named().map(|format| format.to_string()).collect();
            Error::usage(format!("there is no format '{name}'"))
                .hint(format_args!("choose from {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.descriptor().name)
    }
}
