//! The formats, and the endings of their files.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use seqfile_core::{Codec, Error, Result};

/// A format of input or output. It parses from, and prints as, its name in `--from` and `--to`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A SequenceFile.
    Seq,
    /// A MapFile folder.
    MapFile,
    /// TextInputFormat; as output, the values, one a line.
    Text,
    /// KeyValueTextInputFormat and TextOutputFormat.
    Kv,
    /// The serialized key and value in hex.
    Hex,
    /// One JSON document a line.
    Jsonl,
    /// Rows under a header line.
    Csv,
    /// Typed columns.
    Parquet,
    /// A zip archive with a file for each record.
    Zip,
    /// A tar archive with a file for each record.
    Tar,
    /// A folder with a file for each record.
    Dir,
    /// Only as output, and without a name to parse: what `hadoop fs -text` prints.
    Printed,
    /// Like `Printed`, but Text and BytesWritable give their bytes untouched.
    Raw,
}

/// Each format with its name and its endings, the usual one first.
const FORMATS: [(Format, &str, &[&str]); 11] = [
    (Format::Seq, "seq", &["seq"]),
    (Format::MapFile, "mapfile", &[]),
    (Format::Text, "text", &["txt", "log"]),
    (Format::Kv, "kv", &["tsv"]),
    (Format::Hex, "hex", &["hex"]),
    (Format::Jsonl, "jsonl", &["jsonl", "ndjson", "json"]),
    (Format::Csv, "csv", &["csv"]),
    (Format::Parquet, "parquet", &["parquet"]),
    (Format::Zip, "zip", &["zip"]),
    (Format::Tar, "tar", &["tar", "tgz"]),
    (Format::Dir, "dir", &[]),
];

/// The endings of compressed files, each with its codec.
const CODECS: [(&str, &str); 8] = [
    ("gz", "gzip"),
    ("tgz", "gzip"),
    ("bz2", "bzip2"),
    ("deflate", "default"),
    ("snappy", "snappy"),
    ("lz4", "lz4"),
    ("zst", "zstd"),
    ("lzo_deflate", "lzo"),
];

/// Endings that promise something that we neither read nor write.
const FOREIGN_ENDINGS: [&str; 12] =
    ["avro", "orc", "rc", "xlsx", "xls", "ods", "arrow", "feather", "xz", "7z", "rar", "lzo"];

impl Format {
    /// The format that the ending of `path` names, in any letter case, or else [`Seq`](Self::Seq).
    pub fn of_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_compressed = ending(path) != "tgz" && CODECS.iter().any(|(known, _)| *known == ending(path));
        let ending = ending(&if is_compressed { path.with_extension("") } else { path.into() });

        match FORMATS.iter().find(|(.., endings)| endings.contains(&&*ending)) {
            Some((Self::Parquet | Self::Zip, name, _)) if is_compressed => {
                Err(Error::usage(format!("a {name} file is compressed inside, never as a whole"))
                    .in_file(path.display()))
            }
            Some((format, ..)) => Ok(*format),
            None if FOREIGN_ENDINGS.contains(&&*ending) => {
                let error = Error::usage(format!("the format .{ending} is not supported"));
                Err(error
                    .hint("if the ending misleads, name the format with --from or --to")
                    .in_file(path.display()))
            }
            None => Ok(Self::Seq),
        }
    }

    /// Whether a file of this format may be compressed as a whole.
    pub(crate) fn takes_codec(self) -> bool {
        !matches!(self, Self::Seq | Self::MapFile | Self::Parquet | Self::Zip | Self::Dir)
    }

    /// The codec that the ending of `path` names for a file of this format.
    pub(crate) fn codec_of(self, path: &Path) -> Result<Option<Codec>> {
        let known = CODECS.iter().find(|(known, _)| self.takes_codec() && *known == ending(path));
        known.map(|(_, name)| name.parse()).transpose()
    }

    /// The usual ending, without its dot.
    pub(crate) fn ending(self) -> Option<&'static str> {
        FORMATS.iter().find(|(format, ..)| *format == self)?.2.first().copied()
    }
}

/// The ending that names `codec`, without its dot.
pub(crate) fn codec_ending(codec: &Codec) -> &'static str {
    let is_same =
        |name: &str| name.parse::<Codec>().is_ok_and(|known| known.class_name() == codec.class_name());
    CODECS.iter().find(|(_, name)| is_same(name)).map_or("deflate", |(ending, _)| ending)
}

/// What stands between the cells of a table at `path`, unless an option says: a tab in a `.tsv`, or else a comma.
pub(crate) fn usual_separator(path: &Path) -> u8 {
    if matches!(Format::of_path(path), Ok(Format::Kv)) { b'\t' } else { b',' }
}

/// `path` without the endings that name a format or a codec.
pub(crate) fn without_endings(path: &Path) -> &Path {
    let is_known = |ending: &str| {
        CODECS.iter().any(|(known, _)| *known == ending)
            || FORMATS.iter().any(|(.., endings)| endings.contains(&ending))
    };
    match path.file_stem() {
        Some(stem) if is_known(&ending(path)) => without_endings(Path::new(stem)),
        _ => path,
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = FORMATS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(format, ..)| *format).ok_or_else(|| {
            let names = FORMATS.map(|(_, name, _)| name).join(", ");
            Error::usage(format!("there is no format '{name}'")).hint(format_args!("choose from {names}"))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unnamed = if *self == Self::Raw { "raw" } else { "printed" };
        f.write_str(FORMATS.iter().find(|(format, ..)| format == self).map_or(unnamed, |(_, name, _)| name))
    }
}
