//! A job's units, one after another or, where a store is distant, side by side.

use std::path::Path;

use seqfile_core::Result;
use seqfile_core::storage::{REQUESTS_AT_ONCE, side_by_side};

use super::layout::{Job, Shape, Unit};
use super::tree::Tree;
use crate::InputFile;

/// About how much memory the units that are under way may hold together.
const MEMORY: u64 = 96 << 20;
/// A unit may hold all its rows, which take several times their stored size, and an encoder for each column.
const GROWTH: u64 = 8;
const MEMORY_OF_A_COLUMN: u64 = 64 << 10;
/// A mirror's columns are not known before its files are opened.
const MEMORY_OF_A_MIRRORED_FILE: u64 = 8 << 20;

impl Job<'_> {
    /// Has `write` make each unit that `tree`, which is at `path`, lacks. Gives the number of all records.
    pub fn write_units(
        &self,
        tree: &Tree,
        path: &Path,
        write: impl Fn(&Unit, &Tree) -> Result<u64> + Sync,
    ) -> Result<u64> {
        let is_distant = self.options.location(path)?.is_some_and(|root| root.is_distant())
            || self.files.iter().any(InputFile::is_distant);
        // Bad rows are set aside in the order of the input.
        let may_overlap = is_distant && !self.files.losses().sets_aside();
        let width_for = |unit: &Unit| match may_overlap {
            true => REQUESTS_AT_ONCE.min((MEMORY / self.memory_of(unit)) as usize),
            false => 1,
        };

        let mut count = 0;
        for units in self.units.chunk_by(|unit, next| width_for(unit) > 1 && width_for(next) > 1) {
            let width = units.iter().map(width_for).min().unwrap_or(1);
            let counts =
                side_by_side(units, width, |unit| tree.unit(unit, self.files, |tree| write(unit, tree)))?;
            count += counts.iter().sum::<u64>();
        }
        Ok(count)
    }

    fn memory_of(&self, unit: &Unit) -> u64 {
        let stored: u64 = unit.inputs(self.files).iter().map(|file| file.size().unwrap_or(MEMORY)).sum();
        let of_encoders = match self.shape {
            Shape::Mirror => MEMORY_OF_A_MIRRORED_FILE,
            Shape::Parts { fields, .. } => (fields.len() as u64 + 1) * MEMORY_OF_A_COLUMN,
        };
        stored * GROWTH + of_encoders * self.options.parts.unwrap_or(1) as u64
    }
}
