//! Keeping a file's `.crc` true while the file changes.

use std::io::{self, Write};

use super::crc::Summer;
use super::{Access, Cleanup, Location, PendingFile, unfinished_name_for};
use crate::Result;

/// A new sidecar, which is given the bytes of its file.
pub(super) struct Sidecar {
    summer: Summer,
    pub file: Box<dyn PendingFile>,
}

impl Sidecar {
    pub fn new(file: Box<dyn PendingFile>) -> Self {
        Self { summer: Summer::new(), file }
    }

    pub fn at(place: &Location) -> Result<Self> {
        place.storage.create(&place.path, true).map(Self::new)
    }

    /// Writes the last sums. It is then ready to be committed.
    pub fn end(&mut self) -> io::Result<()> {
        self.summer.end_chunk();
        self.file.write_all(self.summer.sidecar())
    }
}

impl Write for Sidecar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.summer.update(bytes);
        if self.summer.sidecar().len() >= 64 << 10 {
            self.file.write_all(&std::mem::take(self.summer.sidecar()))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An old sidecar under a hidden name, which goes back to its place when this is dropped.
pub(super) struct SetAside {
    hidden: Location,
    cleanup: Cleanup,
}

impl SetAside {
    pub fn new(sidecar: Location) -> Result<Self> {
        let hidden = aside(&sidecar);
        let from = hidden.path.clone();
        let ((), cleanup) = Cleanup::after(|| {
            sidecar.storage.rename(&sidecar.path, &from)?;
            Ok(((), move || drop(sidecar.storage.rename(&from, &sidecar.path))))
        })?;
        Ok(Self { hidden, cleanup })
    }

    pub fn discard(self) -> Result<()> {
        // The file has changed, so these sums must not return even if they cannot be deleted.
        self.cleanup.finish(|| Ok(()))?;
        self.hidden.storage.remove(&self.hidden.path)
    }
}

fn aside(sidecar: &Location) -> Location {
    sidecar.sibling(unfinished_name_for(&sidecar.path.with_added_extension("old")))
}

impl Location {
    /// Removes what a job left that was killed while it replaced this file, and makes anew a `.crc` that it had set aside.
    pub fn mend(&self) -> Result<()> {
        let target = self.followed();
        let sidecars = self.sidecar_places();
        let unfinished = |place: &Location| place.sibling(unfinished_name_for(&place.path));
        let mut leftovers = Vec::new();
        for place in sidecars.iter().chain([&target]).map(unfinished).chain(sidecars.iter().map(aside)) {
            leftovers.extend(place.stat()?.map(|_| place));
        }
        if leftovers.is_empty() {
            return Ok(());
        }

        let _lock = self.lock()?;
        for sidecar in &sidecars {
            if aside(sidecar).stat()?.is_some() && sidecar.stat()?.is_none() {
                self.sum_anew(sidecar).map_err(sidecar.blame())?;
            }
        }
        leftovers.iter().try_for_each(Location::remove_all)
    }

    fn sum_anew(&self, place: &Location) -> Result<()> {
        let mut sidecar = Sidecar::at(place)?;
        let mut access = Access::default();
        self.stat()?.iter().for_each(|entry| access.narrow(entry));
        sidecar.file.limit(&access)?;
        io::copy(&mut self.open_unchecked()?, &mut sidecar)?;
        sidecar.end()?;
        sidecar.file.commit()
    }
}
