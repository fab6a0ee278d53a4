//! A tree of files.

use std::io::Write;
use std::path::PathBuf;

use seqfile_core::loss::Losses;
use seqfile_core::storage::{Destination, Entry, EntryKind, Folder, Location};
use seqfile_core::stream::{Batch, Sink, Source};
use seqfile_core::{ErrorKind, Record, Result};

use super::names::{Namer, content};
use super::{Files, pass_over_link, push_file};

pub(super) fn source(root: &Location, limit: usize, losses: &Losses) -> Result<Box<dyn Source>> {
    // The tree is listed first, so that output written into it meanwhile is not read.
    let mut files = Vec::new();
    let mut folders = vec![(Vec::new(), root.clone())];
    while let Some((prefix, folder)) = folders.pop() {
        for entry in folder.list()? {
            let path = [&prefix[..], entry.name().as_encoded_bytes()].concat();
            match kind_unless_link(&entry) {
                _ if entry
                    .name()
                    .as_encoded_bytes()
                    .starts_with(seqfile_core::storage::UNFINISHED_PREFIX.as_bytes()) =>
                {
                    log::warn!("{}: skipped, as it is unfinished output", folder.join(entry.name()))
                }
                Some(EntryKind::File) => files.push((path, folder.join(entry.name()))),
                Some(EntryKind::Folder) => {
                    folders.push(([&path[..], b"/"].concat(), folder.join(entry.name())))
                }
                _ => pass_over_link(&root.to_string(), &path, losses)?,
            }
        }
    }
    files.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    Ok(super::source(files.into_iter(), root.to_string(), limit))
}

fn kind_unless_link(entry: &Entry) -> Option<EntryKind> {
    (!entry.is_link()).then(|| entry.kind())
}

impl Files for std::vec::IntoIter<(Vec<u8>, Location)> {
    fn push_next(&mut self, batch: &mut Batch, limit: usize) -> Result<bool> {
        let Some((path, location)) = self.next() else { return Ok(false) };
        let input = location.open_unchecked()?;
        push_file(batch, &path, input.size().unwrap_or(0), input, limit).map(|()| true)
    }
}

pub(super) fn sink(destination: Destination) -> Result<Box<dyn Sink>> {
    Ok(Box::new(DirSink { folder: destination.folder()?, namer: Namer::new() }))
}

struct DirSink {
    folder: Folder,
    namer: Namer,
}

impl DirSink {
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        let name = self.namer.name(record)?;
        let create = |name: Vec<u8>| self.folder.child(to_path(name))?.file();
        let is_taken = |file: &Result<_>| file.as_ref().is_err_and(|error| error.kind() == ErrorKind::Exists);

        let mut file = create(name.clone());
        if is_taken(&file) {
            let [beside, at_top] = self.namer.alternatives(&name);
            file = Some(create(beside)).filter(|file| !is_taken(file)).unwrap_or_else(|| create(at_top));
        }

        let mut file = file?;
        file.write_all(&content(record)?)?;
        file.commit()
    }
}

impl Sink for DirSink {
    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        batch.try_for_each(|record| self.write(record))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.folder.commit()
    }
}

#[cfg(unix)]
fn to_path(name: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(name).into()
}

#[cfg(not(unix))]
fn to_path(name: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&name).into_owned().into()
}
