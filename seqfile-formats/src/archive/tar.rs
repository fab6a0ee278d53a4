//! Tar archives, also compressed ones.

use seqfile_core::loss::Losses;
use seqfile_core::storage::{Input, Output};
use seqfile_core::stream::{Batch, Sink, Source};
use seqfile_core::{Codec, Error, ErrorKind, Result};
use tar::{Archive, EntryType, Header, PaxExtension};

use super::names::{Namer, content};
use super::{Files, pass_over_link, push_file};
use crate::encoded::ByteOutput;
use crate::lines::decompressed;

const BLOCK_SIZE: usize = 512;

pub(super) fn source(
    input: Input,
    codec: Option<&Codec>,
    limit: usize,
    losses: &Losses,
) -> Result<Box<dyn Source>> {
    let name = input.name().to_owned();
    Ok(super::source(
        Tar { input: decompressed(input, codec)?, has_ended: false, losses: losses.clone() },
        name,
        limit,
    ))
}

struct Tar {
    input: Input,
    /// Whether the last block was one of the zeros that end an archive.
    has_ended: bool,
    losses: Losses,
}

impl Files for Tar {
    fn push_next(&mut self, batch: &mut Batch, limit: usize) -> Result<bool> {
        // Reading on past the end tests a codec's checksum, and finds archives that were joined by `cat`.
        let offset = self.input.position();
        let name = self.input.name().to_owned();
        match self.input.peek(BLOCK_SIZE)? {
            [] if self.has_ended => return Ok(false),
            [0x1f, 0x8b, 8, ..] if offset == 0 => {
                return Err(Error::corrupt("the archive is compressed with gzip")
                    .hint("name it .tgz, or pipe it through gunzip"));
            }
            block if block.iter().all(|&byte| byte == 0) && (self.has_ended || block.len() == BLOCK_SIZE) => {
                self.has_ended = true
            }
            block if block.len() < BLOCK_SIZE => {
                return Err(
                    Error::new(ErrorKind::Truncated, "the tar archive is cut short").at_offset(offset)
                );
            }
            _ => {
                self.has_ended = false;
                push_entry(&mut self.input, &name, batch, limit, &self.losses)
                    .map_err(|error| error.at_offset(offset))?;
            }
        }
        self.input.seek_to(self.input.position().max(offset + 1).next_multiple_of(BLOCK_SIZE as u64))?;
        Ok(true)
    }
}

fn push_entry(
    input: &mut Input,
    archive_name: &str,
    batch: &mut Batch,
    limit: usize,
    losses: &Losses,
) -> Result<()> {
    // The library's messages may quote the bytes of a damaged header.
    let damaged = |error: std::io::Error| match error.downcast::<Error>() {
        Ok(ours) => ours,
        Err(error) => Error::corrupt(format!(
            "not a tar archive, or a damaged one: {:.100}",
            error.to_string().escape_debug().to_string()
        )),
    };
    let mut archive = Archive::new(input);
    let Some(entry) = archive.entries()?.next() else { return Ok(()) };
    let mut entry = entry.map_err(damaged)?;
    let path = entry.path_bytes().into_owned();

    let is_sparse = |extension: PaxExtension<'_>| extension.key_bytes().starts_with(b"GNU.sparse.");
    if entry.pax_extensions().map_err(damaged)?.is_some_and(|extensions| extensions.flatten().any(is_sparse))
    {
        let error = Error::unsupported("a sparse file in the PAX format cannot be read")
            .context(String::from_utf8_lossy(&path));
        return Err(error.suggest("unpack it with tar, and use {from=dir}"));
    }

    match entry.header().entry_type() {
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse if !path.ends_with(b"/") => {
            return push_file(batch, &path, entry.size(), entry, limit);
        }
        EntryType::Regular | EntryType::Directory | EntryType::XGlobalHeader => {}
        _ => pass_over_link(archive_name, &path, losses)?,
    }
    std::io::copy(&mut entry, &mut std::io::sink())?;
    Ok(())
}

pub(super) fn sink(output: Output, codec: Option<Codec>) -> Box<dyn Sink> {
    Box::new(TarSink { bytes: ByteOutput::new(output, codec), namer: Namer::new() })
}

/// Names depend on earlier records, so entries are made in order.
struct TarSink {
    bytes: ByteOutput,
    namer: Namer,
}

impl Sink for TarSink {
    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        let mut entries = Vec::new();
        batch.try_for_each(|record| {
            let name = self.namer.name_in_archive(record)?;
            if name.len() > 100 {
                put_entry(
                    &mut entries,
                    EntryType::GNULongName,
                    b"././@LongLink",
                    &[&name[..], b"\0"].concat(),
                );
            }
            put_entry(&mut entries, EntryType::Regular, &name, &content(record)?);
            Ok(())
        })?;
        self.bytes.write(entries)
    }

    fn size(&mut self) -> Result<u64> {
        Ok(self.bytes.size())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.bytes.write(vec![0; 2 * BLOCK_SIZE])?;
        self.bytes.finish()
    }
}

/// The name is put in as bytes, since the library's own way would tidy it and need it to be a local path.
fn put_entry(out: &mut Vec<u8>, kind: EntryType, name: &[u8], content: &[u8]) {
    let mut header = Header::new_gnu();
    header.as_old_mut().name.iter_mut().zip(name).for_each(|(slot, byte)| *slot = *byte);
    header.set_entry_type(kind);
    header.set_size(content.len() as u64);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(super::MODIFIED);
    header.set_cksum();

    out.extend_from_slice(header.as_bytes());
    out.extend_from_slice(content);
    out.resize(out.len().next_multiple_of(BLOCK_SIZE), 0);
}
