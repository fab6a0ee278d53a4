//! Many files as one source, or as the parts of a merge or join.

use std::sync::Arc;

use seqfile_core::stream::{Batch, Pipeline, Source, Staged};
use seqfile_core::{Result, Schema};
use seqfile_join::Parts;

use super::Files;
use crate::Monitor;

/// The records of some files: a [`Source`] that reads one after another, and [`Parts`] that opens each alone.
///
/// Its schema is that of the first file. A sink that needs all records alike checks each batch.
pub struct Inputs {
    files: Files,
    schema: Arc<Schema>,
    /// Which file gave the schema. Those before it have no records.
    first_index: Option<usize>,
    /// That file, or later the one that is being read.
    current: Option<Box<dyn Source>>,
    next_index: usize,
    /// Whether `current` is past its start, and so cannot serve as a part.
    has_read: bool,
}

impl Inputs {
    pub(super) fn new(files: Files) -> Result<Self> {
        let schema = Arc::new(files.opener.blank_schema());
        let mut inputs =
            Self { files, schema, first_index: None, current: None, next_index: 0, has_read: false };
        if let Some(first) = inputs.open_next()? {
            (inputs.schema, inputs.first_index) = (first.schema().clone(), Some(inputs.next_index - 1));
            inputs.current = Some(first);
        }
        Ok(inputs)
    }

    /// Whether any file could tell what its records are.
    pub(crate) fn has_schema(&self) -> bool {
        self.first_index.is_some()
    }

    fn open_next(&mut self) -> Result<Option<Box<dyn Source>>> {
        while self.next_index < self.files.files.len() {
            self.next_index += 1;
            if let Some(source) = self.open_file(self.next_index - 1)? {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    fn open_file(&self, index: usize) -> Result<Option<Box<dyn Source>>> {
        let (file, monitor) = (&self.files.files[index], self.files.monitor());
        let source = match self.files.opener.open(file) {
            Ok(None) => return Ok(None),
            Ok(Some(source)) if self.files.opener.options.keep_going => {
                let (pipeline, monitor) = (Pipeline::new(Staged::checked(source)), monitor.clone());
                Box::new(UntilDamage { pipeline, name: file.to_string(), monitor })
            }
            Ok(Some(source)) => source,
            Err(error) => return self.files.forgive(file, error).map(|()| None),
        };
        Ok(Some(monitor.watch(source)))
    }
}

impl Source for Inputs {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        self.has_read = true;
        while let Some(source) = &mut self.current {
            if source.read(batch)? {
                return Ok(true);
            }
            self.current = None;
            self.current = self.open_next()?;
        }
        Ok(false)
    }
}

impl Parts for Inputs {
    fn part_schema(&self) -> Option<&Arc<Schema>> {
        self.has_schema().then_some(&self.schema)
    }

    fn part_count(&self) -> usize {
        self.files.files.len()
    }

    fn part_name(&self, index: usize) -> String {
        self.files.files[index].to_string()
    }

    fn open_part(&mut self, index: usize) -> Result<Option<Box<dyn Source>>> {
        match self.first_index {
            Some(first) if index == first && self.current.is_some() && !self.has_read => {
                Ok(self.current.take())
            }
            Some(first) if index >= first => self.open_file(index),
            _ => Ok(None),
        }
    }
}

/// The records of a file up to its first damage, which is noted and is no error.
struct UntilDamage {
    pipeline: Pipeline<Staged<Box<dyn Source>>>,
    name: String,
    monitor: Monitor,
}

impl Source for UntilDamage {
    fn schema(&self) -> &Arc<Schema> {
        self.pipeline.schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        self.pipeline.read(batch).or_else(|error| {
            self.monitor.note_damage(self.name.clone(), &error);
            Ok(false)
        })
    }
}

seqfile_core::debug_by_name!(Inputs);
