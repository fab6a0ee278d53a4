//! Comparing a database with its copy, table by table.

use std::collections::HashSet;

use seqfile_core::storage::Location;
use seqfile_core::{Error, Result};
use seqfile_join::diff::{Proof, ProofSide, Report};

use super::{Database, TableName};
use crate::{Comparison, Files, Operand};

impl Comparison {
    /// The two databases that `a` and `b` stand for, if either names a Hive database or a whole metastore.
    pub fn databases(&self, a: &Operand, b: &Operand) -> Result<Option<[Database; 2]>> {
        // A slip in the condition is no fault of each table.
        self.query.parse()?;
        let Operand::Path(a) = a else { return Ok(None) };
        let Operand::Path(b) = b else { return Ok(None) };
        if let Some(original) = Database::at(a, &self.read)? {
            let copy = original.copy_at(b)?;
            return Ok(Some([original, copy]));
        }
        let Some(original) = Database::at(b, &self.read)? else { return Ok(None) };
        Ok(Some([original.copy_at(a)?, original]))
    }

    /// Compares each table that both have. One that cannot be read fails the proof, and does not stop the others.
    pub fn prove(&self, a: &Database, b: &Database) -> Proof {
        let of_tables = Self { read: a.read.clone(), ..self.clone() };
        let mut proof = Proof { a: a.beyond(b), b: b.beyond(a), tables: Vec::new() };
        for table in a.tables.iter().filter(|table| b.tables.contains(table)) {
            proof.tables.push((table.to_string(), of_tables.run_on_table(table, a, b)));
        }
        proof
    }

    fn run_on_table(&self, table: &TableName, a: &Database, b: &Database) -> Result<Report> {
        let in_a = Operand::Path(a.path_of(table)?);
        let in_b = Operand::Path(b.path_of(table)?);
        // Two metastores may well describe the same files, as after one was moved.
        if a.address.is_some() && b.address.is_some() {
            return self.run(&in_a, &in_b);
        }
        self.run_if(&in_a, &in_b, refuse_shared_files)
    }
}

/// A table equals its own folder, and whoever took that for a proof would delete the only copy.
fn refuse_shared_files(a: &Files, b: &Files) -> Result<()> {
    let of_a: HashSet<_> = locations(a).map(Location::canonical_path).collect();
    match locations(b).find(|file| of_a.contains(&file.canonical_path())) {
        Some(file) => Err(Error::value("both sides read this file, so neither is a copy of the other")
            .hint("compare before the table is pointed at its copy")
            .in_file(file)),
        None => Ok(()),
    }
}

fn locations(files: &Files) -> impl Iterator<Item = &Location> {
    files.iter().filter_map(|file| file.location.as_ref())
}

impl Database {
    /// What it has that `other` lacks.
    fn beyond(&self, other: &Self) -> ProofSide {
        let missing = |ours: &[TableName], theirs: &[TableName]| {
            ours.iter().filter(|name| !theirs.contains(name)).map(ToString::to_string).collect()
        };
        ProofSide {
            name: self.path.display().to_string(),
            own_tables: missing(&self.tables, &other.tables),
            own_views: missing(&self.views, &other.views),
            not_chosen: self.not_chosen.iter().map(ToString::to_string).collect(),
        }
    }
}
