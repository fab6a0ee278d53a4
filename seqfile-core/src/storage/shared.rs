//! A local file that many threads read at once, each at a place of its own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::Input;
use crate::Result;

/// What gives further [`Input`]s of a file that is open already.
#[derive(Clone)]
pub struct SharedFile(Arc<dyn Fn() -> Input + Send + Sync>);

impl SharedFile {
    pub(super) fn new(open: impl Fn() -> Input + Send + Sync + 'static) -> Self {
        Self(Arc::new(open))
    }

    /// An input of the caller's own, at `position`. What it reads is checked, but not metered.
    pub fn at(&self, position: u64) -> Result<Input> {
        let mut input = self.at_start();
        input.seek_to(position).map(|()| input)
    }

    pub(super) fn at_start(&self) -> Input {
        self.0().without_end_check()
    }
}

/// A file with a position that the system does not keep.
#[derive(Clone)]
pub(super) struct Positioned {
    file: Arc<File>,
    position: u64,
}

impl Positioned {
    pub fn new(file: File) -> Self {
        Self { file: Arc::new(file), position: 0 }
    }
}

impl Read for Positioned {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, room, self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, room, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Positioned {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(position) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.position = position;
        Ok(position)
    }
}

crate::debug_by_name!(SharedFile);
