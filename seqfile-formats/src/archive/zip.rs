//! Zip archives. They are read through the central directory, entry by entry, so repeated names all count.

use std::cell::RefCell;
use std::io::{self, BufWriter, Read, Write};

use flate2::read::DeflateDecoder;
use flate2::{Compression, Crc};
use rawzip::path::EntryPath;
use rawzip::time::UtcDateTime;
use rawzip::{
    CompressionMethod, DataDescriptorOutput, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipArchiveWriter, ZipLocator,
};
use seqfile_core::class::{DataInput, DataOutput};
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::storage::{Input, Output};
use seqfile_core::stream::{Batch, Sink, Source, Stage};
use seqfile_core::{Error, Result};

use super::names::{Namer, content};
use super::{Files, pass_over_link, push_file};

pub(super) fn source(input: Input, limit: usize, losses: &Losses) -> Result<Box<dyn Source>> {
    let name = input.name().to_owned();
    let zip = Zip::open(input.into_seekable()?, losses).map_err(|error| error.in_file(&name))?;
    Ok(super::source(zip, name, limit))
}

struct Zip {
    name: String,
    archive: ZipArchive<AnyOffset>,
    entries: std::vec::IntoIter<Entry>,
    losses: Losses,
}

struct AnyOffset(RefCell<Input>);

impl ReaderAt for AnyOffset {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut input = self.0.borrow_mut();
        input.seek_to(offset)?;
        input.read(buffer)
    }
}

struct Entry {
    path: Vec<u8>,
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
    is_link: bool,
}

impl Zip {
    fn open(input: Input, losses: &Losses) -> Result<Self> {
        let name = input.name().to_owned();
        let mut buffer = vec![0; 4 * rawzip::RECOMMENDED_BUFFER_SIZE];
        let size = input.size().unwrap_or(0);
        let archive = ZipLocator::new().locate_in_reader(AnyOffset(input.into()), &mut buffer, size);
        let archive = archive.map_err(|(_, error)| damaged(error))?;

        let mut entries = Vec::new();
        let mut count = 0;
        let mut stored_size = 0_u64;
        let mut start = u64::MAX;
        let mut directory = archive.entries(&mut buffer);
        while let Some(entry) = directory.next_entry().map_err(damaged)? {
            count += 1;
            start = start.min(entry.local_header_offset());
            stored_size = stored_size.saturating_add(entry.compressed_size_hint());
            entries.extend((!entry.is_dir()).then(|| Entry {
                path: entry.file_path().as_bytes().into(),
                place: entry.wayfinder(),
                method: entry.compression_method(),
                is_encrypted: entry.flags().is_encrypted(),
                is_link: entry.mode().is_symlink(),
            }));
        }

        // Entries that share their bytes are how a small archive is made to unpack without end.
        if count < archive.entries_hint() || stored_size > archive.end_offset() {
            return Err(Error::corrupt(
                "the zip archive is damaged: its directory does not match its entries",
            ));
        }
        if count > 0 && start > 0 {
            let error =
                Error::value(format!("its first {start} bytes are no part of the archive, and are not read"));
            losses.report_whole(LossKind::File, None, error.in_file(&name))?;
        }
        Ok(Self { name, archive, entries: entries.into_iter(), losses: losses.clone() })
    }
}

impl Files for Zip {
    fn push_next(&mut self, batch: &mut Batch, limit: usize) -> Result<bool> {
        let Some(Entry { path, place, method, is_encrypted, is_link }) = self.entries.next() else {
            return Ok(false);
        };
        let refuse = |cause: String| {
            Error::unsupported(cause)
                .suggest("unpack it with a zip tool, and use {from=dir}")
                .context(String::from_utf8_lossy(&path))
        };
        if is_link {
            pass_over_link(&self.name, &path, &self.losses)?;
            return Ok(true);
        }

        let entry = self.archive.get_entry(place).map_err(damaged)?;
        let content: Box<dyn Read> = match method {
            _ if is_encrypted => return Err(refuse("the entry is encrypted".into())),
            CompressionMethod::STORE => Box::new(entry.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.reader())),
            other => return Err(refuse(format!("the entry is compressed with the method {other}"))),
        };
        push_file(batch, &path, place.uncompressed_size_hint(), entry.verifying_reader(content), limit)
            .map(|()| true)
    }
}

fn damaged(error: rawzip::Error) -> Error {
    match error.into_kind() {
        rawzip::ErrorKind::IO(error) => error.into(),
        other => Error::corrupt(format!("not a zip archive, or one that is cut short or damaged: {other}")),
    }
}

pub(super) fn sink(output: Output) -> Box<dyn Sink> {
    Box::new(ZipSink {
        archive: ZipArchiveWriter::new(BufWriter::with_capacity(64 << 10, output)),
        namer: Namer::new(),
    })
}

struct ZipSink {
    archive: ZipArchiveWriter<BufWriter<Output>>,
    namer: Namer,
}

/// Encodes each record's content as its checksum, its size, and its deflated bytes behind their length.
fn deflate_all(batch: &mut Batch) -> Result<()> {
    let mut deflater = flate2::write::DeflateEncoder::new(Vec::new(), Compression::default());
    batch.try_encode(|record, out| {
        let content = content(record)?;
        let mut crc = Crc::new();
        crc.update(&content);
        out.extend(crc.sum().to_be_bytes());
        out.put_vlong(content.len() as i64);
        deflater.write_all(&content)?;
        out.put_bytes(&deflater.reset(Vec::new())?)
    })
}

impl Sink for ZipSink {
    fn encoder(&self) -> Option<std::sync::Arc<dyn Stage>> {
        Some(std::sync::Arc::new(deflate_all))
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        let encoded = std::mem::take(batch.encoded());
        let mut files = DataInput::new(&encoded);
        for (index, record) in batch.iter().enumerate() {
            let name = self.namer.name_in_archive(record).map_err(|error| batch.locate(index, error))?;
            // Only a conformant path is marked as UTF-8, but it is tidied too.
            let is_tidy = |name: &&str| rawzip::path::ZipFilePath::from_str(name).as_str() == *name;
            let path = str::from_utf8(&name)
                .ok()
                .filter(is_tidy)
                .map_or_else(|| EntryPath::verbatim(&name[..]), EntryPath::conformant);

            let entry = self.archive.new_file(path).compression_method(CompressionMethod::DEFLATE);
            let entry = entry
                .unix_permissions(0o100_644)
                .last_modified(UtcDateTime::from_unix(super::MODIFIED as i64));
            let (mut entry, _) = entry.start().map_err(damaged)?;
            let descriptor = DataDescriptorOutput::new(files.i32()? as u32, files.vlong()? as u64);
            entry.write_all(files.bytes()?)?;
            entry.finish(descriptor).map_err(damaged)?;
        }
        Ok(())
    }

    fn size(&mut self) -> Result<u64> {
        Ok(self.archive.stream_offset())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.archive.finish().map_err(damaged)?.into_inner().map_err(|error| error.into_error())?.commit()
    }
}
