//! Compression codecs: Hadoop's own, and a way to add more.

mod block;
mod bzip2;
#[cfg(feature = "libdeflate")]
mod libdeflate;
mod lzo;
mod lzop;
mod plain;
mod runs;
mod short_zlib;
mod snappy;
mod zlib;
#[cfg(feature = "zstd")]
mod zstd;

use std::fmt;
use std::io::{BufRead, Read};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

pub use block::BlockCodec;
pub use plain::Plain;

use crate::{Error, ErrorKind, Result};

/// A way to compress. Implement it, wrap it in a [`Codec`], and add that to a [`Registry`](crate::Registry).
pub trait Algorithm: Send + Sync + 'static {
    /// Makes a compressor. `level` is within [`levels`](Self::levels), or `None` for the default.
    fn compressor(&self, level: Option<i32>) -> Result<Box<dyn Compressor>>;

    /// Makes a decompressor.
    fn decompressor(&self) -> Result<Box<dyn Decompressor>>;

    /// The compression levels, if there is a choice.
    fn levels(&self) -> Option<RangeInclusive<i32>> {
        None
    }

    /// Decompresses a whole file of one or more streams bit by bit. SequenceFiles do not need it.
    fn reader(&self, _stored: Box<dyn BufRead + Send>) -> Result<Box<dyn Read + Send>> {
        Err(Error::unsupported("this codec cannot read a whole compressed file"))
    }
}

/// Compresses one stream after another, with no state passing between them.
pub trait Compressor: Send {
    /// Appends one whole stream that holds `plain`.
    fn compress(&mut self, plain: &[u8], stored: &mut Vec<u8>) -> Result<()>;
}

/// Decompresses one stream after another, with no state passing between them.
pub trait Decompressor: Send {
    /// Appends what `stored` holds, using all of it and testing any checksum.
    fn decompress(&mut self, stored: &[u8], plain: &mut Plain<'_>) -> Result<()>;
}

/// An algorithm under a Java class name, at a compression level.
///
/// Parse one from its short name: `default`, `deflate`, `gzip`, `bzip2`, `snappy`, `lz4`, `zstd` or `lzo`.
#[derive(Clone)]
pub struct Codec(Arc<Shared>);

struct Shared {
    class_name: String,
    algorithm: Arc<dyn Algorithm>,
    level: Option<i32>,
    // Setting these up costs more than a small stream does, so idle ones are kept.
    compressors: Mutex<Vec<Box<dyn Compressor>>>,
    decompressors: Mutex<Vec<Box<dyn Decompressor>>>,
}

/// All that is particular to a built-in codec.
struct Descriptor {
    name: &'static str,
    /// The ending of a file that it compresses as a whole.
    ending: &'static str,
    /// The Java classes with this framing. We write the first.
    classes: &'static [&'static str],
    algorithm: fn() -> Arc<dyn Algorithm>,
}

const DESCRIPTORS: &[Descriptor] = &[
    zlib::DEFAULT,
    zlib::DEFLATE,
    zlib::GZIP,
    bzip2::BZIP2,
    runs::SNAPPY,
    runs::LZ4,
    #[cfg(feature = "zstd")]
    zstd::ZSTD,
    runs::LZO,
    lzop::LZOP,
];

/// A codec for each class of each descriptor.
static BUILT_IN: LazyLock<Vec<(&Descriptor, Codec)>> = LazyLock::new(|| {
    let codecs = |known: &'static Descriptor| {
        known
            .classes
            .iter()
            .map(move |&class| (known, Codec::at_level(class.into(), (known.algorithm)(), None)))
    };
    DESCRIPTORS.iter().flat_map(codecs).collect()
});

impl Codec {
    /// A codec of your own, which files name by `class_name`.
    pub fn new(class_name: impl Into<String>, algorithm: impl Algorithm) -> Self {
        Self::at_level(class_name.into(), Arc::new(algorithm), None)
    }

    fn at_level(class_name: String, algorithm: Arc<dyn Algorithm>, level: Option<i32>) -> Self {
        Self(Arc::new(Shared {
            class_name,
            algorithm,
            level,
            compressors: <_>::default(),
            decompressors: <_>::default(),
        }))
    }

    pub(crate) fn built_in(class_name: &str) -> Result<Self> {
        let found = BUILT_IN.iter().find(|(_, codec)| codec.class_name() == class_name);
        found.map(|(_, codec)| codec.clone()).ok_or_else(|| match class_name {
            _ if class_name.contains("ZStandardCodec") || class_name.contains(".zstd.") => without_zstd(),
            _ => Error::unsupported(format!("the codec {class_name} is not known"))
                .hint("a program that has it must rewrite the file with another"),
        })
    }

    /// The same codec at another compression level.
    pub fn with_level(&self, level: i32) -> Result<Self> {
        match self.0.algorithm.levels() {
            Some(levels) if levels.contains(&level) => {
                Ok(Self::at_level(self.0.class_name.clone(), self.0.algorithm.clone(), Some(level)))
            }
            Some(levels) => {
                Err(Error::usage(format!("{self} has the levels {} to {}", levels.start(), levels.end())))
            }
            None => Err(Error::usage(format!("{self} has no compression levels"))),
        }
    }

    /// The compression level, unless it is the default.
    pub fn level(&self) -> Option<i32> {
        self.0.level
    }

    /// The Java class name that a header gives.
    pub fn class_name(&self) -> &str {
        &self.0.class_name
    }

    /// The built-in codec for files with this ending, which has no dot.
    pub fn of_ending(ending: &str) -> Option<Result<Self>> {
        let found = BUILT_IN.iter().find(|(known, _)| known.ending == ending);
        found.map(|(_, codec)| Ok(codec.clone())).or_else(|| (ending == "zst").then(|| Err(without_zstd())))
    }

    /// The ending of a file that it compresses as a whole, if it is built in.
    pub fn ending(&self) -> Option<&'static str> {
        DESCRIPTORS.iter().find(|known| known.classes.contains(&self.class_name())).map(|known| known.ending)
    }

    /// Whether a file that it compressed as a whole can be read in splits, as only bzip2's can.
    pub fn is_splittable(&self) -> bool {
        self.class_name().ends_with(".BZip2Codec")
    }

    /// Appends one whole stream that holds `plain`.
    pub fn compress(&self, plain: &[u8], stored: &mut Vec<u8>) -> Result<()> {
        self.with_compressor(|compressor| compressor.compress(plain, stored))
    }

    /// Decompresses `stored`, unless it holds more than `limit` bytes.
    pub fn decompress(&self, stored: &[u8], limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let length =
            self.with_decompressor(|decompressor| decompress_at(decompressor, stored, &mut bytes, 0, limit))?;
        bytes.truncate(length);
        Ok(bytes)
    }

    /// Decompresses a whole file of one or more streams bit by bit.
    pub fn reader(&self, stored: impl BufRead + Send + 'static) -> Result<Box<dyn Read + Send>> {
        self.0.algorithm.reader(Box::new(stored))
    }

    pub(crate) fn with_compressor<T>(
        &self,
        work: impl FnOnce(&mut dyn Compressor) -> Result<T>,
    ) -> Result<T> {
        borrow(
            &self.0.compressors,
            || self.0.algorithm.compressor(self.0.level),
            |compressor| work(compressor.as_mut()),
        )
    }

    pub(crate) fn with_decompressor<T>(
        &self,
        work: impl FnOnce(&mut dyn Decompressor) -> Result<T>,
    ) -> Result<T> {
        borrow(
            &self.0.decompressors,
            || self.0.algorithm.decompressor(),
            |decompressor| work(decompressor.as_mut()),
        )
    }
}

/// Lends `work` an idle item or a new one, and keeps it unless the work failed.
fn borrow<I, T>(
    idle: &Mutex<Vec<I>>,
    make: impl FnOnce() -> Result<I>,
    work: impl FnOnce(&mut I) -> Result<T>,
) -> Result<T> {
    let lock = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = lock().pop();
    let mut item = kept.map_or_else(make, Ok)?;
    let result = work(&mut item)?;
    lock().push(item);
    Ok(result)
}

/// Decompresses into `bytes` from `start` on, and gives the end. Whatever lies past the end is left to be
/// overwritten next time, which saves clearing it.
#[inline]
pub(crate) fn decompress_at(
    decompressor: &mut dyn Decompressor,
    stored: &[u8],
    bytes: &mut Vec<u8>,
    start: usize,
    limit: usize,
) -> Result<usize> {
    let mut plain = Plain::new(bytes, start, limit);
    match decompressor.decompress(stored, &mut plain) {
        Ok(()) => Ok(plain.end()),
        Err(error) if error.kind() == ErrorKind::Limit => Err(error),
        Err(error) => Err(Error::corrupt(format!("the compressed data is damaged: {}", error.message()))),
    }
}

fn without_zstd() -> Error {
    Error::unsupported("this build lacks the zstd codec").hint("build it with the feature `zstd`")
}

/// Zlib, which every Hadoop can read.
impl Default for Codec {
    fn default() -> Self {
        BUILT_IN[0].1.clone()
    }
}

impl FromStr for Codec {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = BUILT_IN
            .iter()
            .find(|(known, codec)| known.name.eq_ignore_ascii_case(name) || codec.class_name() == name);
        found.map(|(_, codec)| codec.clone()).ok_or_else(|| match name {
            "zstd" => without_zstd(),
            "none" => Error::usage("there is no codec 'none'").suggest("use {compression=none}"),
            _ => {
                let names: Vec<_> = DESCRIPTORS.iter().map(|known| known.name).collect();
                Error::usage(format!("there is no codec '{name}'"))
                    .hint(format_args!("choose from {}", names.join(", ")))
            }
        })
    }
}

/// Prints the class name without its package.
impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.class_name().rsplit('.').next().unwrap_or_default())
    }
}

impl fmt::Debug for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Codec").field(&self.class_name()).finish()
    }
}
