//! Many files as records, and back: a Text path and BytesWritable content for each file.
//!
//! Folders are no records, and a link or a special file is a loss.

mod dir;
mod names;
#[cfg(feature = "archives")]
mod tar;
#[cfg(feature = "archives")]
mod zip;

use std::io::Read;
use std::sync::Arc;

use seqfile_core::class::DataOutput;
use seqfile_core::limits::{self, FORMAT_MAX_SIZE};
use seqfile_core::loss::Losses;
use seqfile_core::stream::{Batch, Origin, Source};
use seqfile_core::{Error, ErrorKind, Result, Schema};
use seqfile_table::Stream;

use crate::format::{Create, Descriptor, Gives, Holds, Open};

pub(crate) const ZIP: Descriptor = Descriptor {
    gives: Gives::Contents,
    // A name stands in an entry's header, and again in the list at the end.
    overhead: 400,
    read_options: DIR.read_options,
    write_options: &["max_file_size"],
    #[cfg(feature = "archives")]
    open: Some(Open::File(|request, input| {
        zip::source(input, request.max_record_size, &request.losses).map(Stream::from)
    })),
    #[cfg(feature = "archives")]
    create: Some(Create::Records(|_, destination, _| Ok(zip::sink(destination.file()?)))),
    #[cfg(not(feature = "archives"))]
    open: Some(Open::File(|_, _| crate::format::missing("archives"))),
    #[cfg(not(feature = "archives"))]
    create: Some(Create::Records(|_, _, _| crate::format::missing("archives"))),
    ..Descriptor::new("zip", &["zip"], Holds::Contents)
};

pub(crate) const TAR: Descriptor = Descriptor {
    torn_end: b"torn",
    name: "tar",
    endings: &["tar", "tgz"],
    takes_codec: true,
    // A header, padding, and the two blocks that end the archive.
    overhead: 4 * 512,
    write_options: &["codec", "level", "max_file_size"],
    #[cfg(feature = "archives")]
    open: Some(Open::File(|request, input| {
        tar::source(input, request.codec.as_ref(), request.max_record_size, &request.losses).map(Stream::from)
    })),
    #[cfg(feature = "archives")]
    create: Some(Create::Records(|request, destination, _| {
        Ok(tar::sink(destination.file()?, request.outer_codec.clone()))
    })),
    ..ZIP
};

pub(crate) const DIR: Descriptor = Descriptor {
    gives: Gives::Contents,
    is_folder: true,
    read_options: &["encoding", "max_record_size"],
    open: Some(Open::Tree(|request, root| {
        dir::source(root, request.max_record_size, &request.losses).map(Stream::from)
    })),
    create: Some(Create::Records(|_, destination, _| dir::sink(destination))),
    ..Descriptor::new("dir", &[], Holds::Contents)
};

/// The files of an archive or a tree, one after another.
trait Files: Send + 'static {
    /// Adds the next file with [`push_file`], if it is one to keep, or gives `false` at the end.
    fn push_next(&mut self, batch: &mut Batch, limit: usize) -> Result<bool>;
}

struct FileSource<F> {
    files: F,
    name: String,
    schema: Arc<Schema>,
    limit: usize,
    count: u64,
    is_done: bool,
}

fn source(files: impl Files, name: String, limit: usize) -> Box<dyn Source> {
    let schema = Arc::new(Schema::of::<&str, &[u8]>());
    let limit = limit.min(FORMAT_MAX_SIZE);
    Box::new(FileSource { files, name, schema, limit, count: 0, is_done: false })
}

impl<F: Files> Source for FileSource<F> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.begin(&self.schema, Origin::new(&*self.name, self.count));
        while !self.is_done && !batch.is_full() {
            match self.files.push_next(batch, self.limit) {
                Ok(has_more) => self.is_done = !has_more,
                Err(error) => {
                    batch.fail(error);
                    return Ok(true);
                }
            }
        }
        self.count += batch.len() as u64;
        Ok(!batch.is_empty())
    }
}

/// Adds a file that should hold `size` bytes. That number sizes no allocation: memory grows as bytes arrive.
fn push_file(batch: &mut Batch, path: &[u8], size: u64, content: impl Read, limit: usize) -> Result<()> {
    let push = |out: &mut Vec<u8>| {
        if size > limit as u64 {
            return Err(limits::too_large("the file", limit));
        }
        let start = out.len();
        out.put_text(path);
        let key_length = out.len() - start;

        out.extend((size as u32).to_be_bytes());
        // Asking for one byte more reads to the end, where a checksum is tested.
        let count = content.take(size + 1).read_to_end(out)? as u64;
        if count != size {
            return Err(Error::new(
                ErrorKind::Truncated,
                format!("it is cut short or damaged: its size is not the stated {size} bytes"),
            ));
        }
        Ok(key_length)
    };
    batch.push_with(push).map_err(|error| error.context(String::from_utf8_lossy(path)))
}

fn pass_over_link(archive: &str, path: &[u8], losses: &Losses) -> Result<()> {
    let path = format!("{archive}/{}", String::from_utf8_lossy(path));
    losses.pass_over(path, Error::value("this is a link or a special file, so it is skipped"))
}

/// Records have no times, so entries are dated 1980-01-02. Zip knows no earlier year, in any zone.
#[cfg(feature = "archives")]
const MODIFIED: u64 = 315_619_200;
