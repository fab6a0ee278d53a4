//! The SequenceFile container, and the MapFile that is built on it.

mod block;
mod cutter;
mod frame;
mod header;
mod mapfile;
mod pairs;
mod reader;
mod reminder;
mod salvage;
mod slice;
mod source;
mod unpack;
mod writer;

pub use header::{Compression, Header, Layout, Metadata};
pub use header::{is_packed_file, kind_of_start};
pub use mapfile::{MapFileReader, MapFileWriter};
pub use pairs::Pairs;
pub use reader::{Reader, ReaderBuilder};
pub use salvage::{Loss, Salvage, SalvageBuilder};
pub use slice::SliceReader;
pub use source::SeqSource;
pub use writer::{TypedWriter, Writer, WriterBuilder};

/// How many bytes Hadoop 3 puts between sync markers, and so the smallest split that it plans.
pub const SYNC_INTERVAL: u64 = 100 << 10;
