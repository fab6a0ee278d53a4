//! Many files as one source, or as the parts of a merge or join.

use std::sync::Arc;

use seqfile_core::storage::Input;
use seqfile_core::stream::{Batch, Pipeline, Source};
use seqfile_core::{Class, Result, Schema};
use seqfile_join::Parts;
use seqfile_table::{Stream, Table};

use super::ahead::ReadAhead;
use super::file_steps::{self, FileSteps};
use super::losses::{checked, decoded};
use super::{Files, InputFile};
use crate::Monitor;

/// The records of some files: a [`Source`] that reads one after another, and [`Parts`] that opens each alone.
///
/// Its schema is that of the first file, with the columns of all files if they are tables. A sink that needs all
/// records alike checks each batch.
pub struct Inputs {
    files: Files,
    /// `None` if nothing could tell what the records are.
    steps: Option<Arc<FileSteps>>,
    schema: Arc<Schema>,
    states: Vec<State>,
    current: Option<Box<dyn Source>>,
    next_index: usize,
    /// Set once the files are read one after another.
    ahead: Option<ReadAhead>,
}

/// What is known of a file before its turn.
enum State {
    Closed,
    /// It gave the schema. A pipe could not be opened again.
    Open(Stream),
    /// It has no records, or none that are wanted.
    Skipped,
}

impl Inputs {
    pub(super) fn new(files: Files) -> Result<Self> {
        let plan = &files.plan;
        let mut states = Vec::from_iter(files.iter().map(|_| State::Closed));
        let Some(first) = first_schema(&files, &mut states)? else {
            let [key, value] = [&plan.key, &plan.value]
                .map(|side| side.class.clone().unwrap_or_else(|| Class::named("NullWritable")));
            let schema = Arc::new(Schema::new(key, value));
            let states = files.iter().map(|_| State::Skipped).collect();
            return Ok(Self {
                files,
                steps: None,
                schema,
                states,
                current: None,
                next_index: 0,
                ahead: None,
            });
        };

        skip_unwanted(&files, &mut states, &first);
        let wanted = files
            .files
            .iter()
            .zip(&states)
            .filter(|(_, state)| !matches!(state, State::Skipped))
            .map(|(file, _)| file);
        let is_alone = files.iter().len() == 1 && files.table.is_none();
        let schema = if is_alone { first } else { file_steps::united(plan, &first, wanted)? };
        Self::shaped(files, states, schema)
    }

    /// Like [`new`](Self::new), where the schema that all files fit is known. No file is opened before its turn.
    pub(super) fn under(files: Files, united: Arc<Schema>) -> Result<Self> {
        let mut states = Vec::from_iter(files.iter().map(|_| State::Closed));
        skip_unwanted(&files, &mut states, &united);
        Self::shaped(files, states, united)
    }

    fn shaped(files: Files, states: Vec<State>, united: Arc<Schema>) -> Result<Self> {
        let steps = Arc::new(FileSteps::new(&files.plan, united)?);
        Ok(Self {
            schema: steps.schema.clone(),
            steps: Some(steps),
            files,
            states,
            current: None,
            next_index: 0,
            ahead: None,
        })
    }

    /// Whether anything could tell what the records are.
    pub(crate) fn has_schema(&self) -> bool {
        self.steps.is_some()
    }

    pub(super) fn united(&self) -> Option<&Arc<Schema>> {
        self.steps.as_ref().map(|steps| &steps.united)
    }

    /// The records with the query's sample, columns and limit.
    pub(crate) fn finish(self) -> Result<Stream> {
        let plan = self.files.plan.clone();
        if self.has_schema() {
            plan.options.query.finish_parsed(&plan.request, self.into(), None)
        } else {
            Ok(self.into())
        }
    }

    /// Whether the files are best read as one table. Either way, each of them can be.
    fn is_table(&self) -> bool {
        let is_opened_as_table = |state: &State| matches!(state, State::Open(Stream::Table(_)));
        self.steps.as_ref().is_some_and(|steps| steps.makes_tables())
            || self.states.iter().any(is_opened_as_table)
            || self.files.formats().iter().any(|format| format.descriptor().is_table)
            || self.files.losses().sets_aside()
    }

    /// The files that may have wanted records, each with its place.
    pub(crate) fn wanted_files(&self) -> impl Iterator<Item = (usize, &InputFile)> {
        self.files.iter().enumerate().filter(|(index, _)| !matches!(self.states[*index], State::Skipped))
    }

    /// The records of the files at these places, under the schema of all.
    pub(crate) fn take(&mut self, indexes: &[usize]) -> Self {
        let files = self.files.with(indexes.iter().map(|&index| self.files.files[index].clone()).collect());
        let states =
            indexes.iter().map(|&index| std::mem::replace(&mut self.states[index], State::Closed)).collect();
        Self {
            files,
            steps: self.steps.clone(),
            schema: self.schema.clone(),
            states,
            current: None,
            next_index: 0,
            ahead: None,
        }
    }

    /// Like [`open_file`](Self::open_file), for a caller who will go on with the files after it.
    fn open_in_turn(&mut self, index: usize) -> Result<Option<Stream>> {
        let ahead = self.ahead.get_or_insert_with(|| {
            let closed = self
                .files
                .iter()
                .enumerate()
                .filter(|(index, _)| matches!(self.states[*index], State::Closed));
            ReadAhead::new(&self.files.plan, closed)
        });
        let fetched = ahead.take(index);
        self.open_file(index, fetched)
    }

    fn open_file(&mut self, index: usize, fetched: Option<Result<Input>>) -> Result<Option<Stream>> {
        let file = &self.files.files[index];
        let plan = &self.files.plan;
        let (Some(steps), false) = (&self.steps, matches!(self.states[index], State::Skipped)) else {
            return Ok(None);
        };
        let opened = match std::mem::replace(&mut self.states[index], State::Closed) {
            State::Open(source) => Ok(Some(source)),
            _ => plan.open_fetched(file, fetched),
        };

        let source = match opened.and_then(|source| source.map(|source| steps.convert(source)).transpose()) {
            Ok(None) => return Ok(None),
            Ok(Some(source)) if plan.options.keep_going => {
                plan.screened(until_damage(source, file.to_string(), plan.monitor.clone()))
            }
            Ok(Some(source)) => source,
            Err(error) => return self.files.forgive(file, error.in_file(file)).map(|()| None),
        };
        let kept = steps.choose(plan.monitor.watch(source));
        // What a sort or a limit has taken can be set aside no more.
        Ok(Some(if plan.losses.sets_aside() { decoded(kept, &plan.scan) } else { kept }))
    }
}

fn skip_unwanted(files: &Files, states: &mut [State], schema: &Arc<Schema>) {
    for (file, state) in files.iter().zip(states) {
        if !file_steps::may_want(&files.plan, file, Some(schema)) {
            *state = State::Skipped;
        }
    }
}

pub(super) fn first_schema_of(files: &Files) -> Result<Option<Arc<Schema>>> {
    first_schema(files, &mut Vec::from_iter(files.iter().map(|_| State::Closed)))
}

/// The schema of the first file that has one. A file that the condition rules out is asked only if no other can tell.
fn first_schema(files: &Files, states: &mut [State]) -> Result<Option<Arc<Schema>>> {
    let plan = &files.plan;
    for (file, state) in files.iter().zip(states).filter(|(file, _)| file_steps::may_want(plan, file, None)) {
        match plan.open(file).or_else(|error| files.forgive(file, error).map(|()| None))? {
            Some(source) => {
                let schema = source.schema().clone();
                *state = State::Open(source);
                return Ok(Some(schema));
            }
            None => *state = State::Skipped,
        }
    }
    if let Some(table) = &files.table {
        return Ok(Some(Arc::new(table.schema().with_losses(&plan.losses))));
    }
    let mut ruled_out = files.iter().filter(|file| !file_steps::may_want(plan, file, None));
    Ok(ruled_out.find_map(|file| Some(plan.open(file).ok()??.schema().clone())))
}

impl Source for Inputs {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        loop {
            if let Some(source) = &mut self.current
                && source.read(batch)?
            {
                return Ok(true);
            }
            self.current = None;
            if self.next_index == self.states.len() {
                return Ok(false);
            }
            self.next_index += 1;
            self.current = self.open_in_turn(self.next_index - 1)?.map(Stream::into_records);
        }
    }
}

impl From<Inputs> for Stream {
    fn from(mut inputs: Inputs) -> Self {
        if !inputs.is_table() {
            return Self::records(inputs);
        }
        let schema = inputs.schema.clone();
        let begun = inputs.current.take().map(|records| Ok(Table::decode(records)));
        let unread = (inputs.next_index..inputs.states.len())
            .filter_map(move |index| inputs.open_in_turn(index).transpose());
        Table::chain(&schema, begun.into_iter().chain(unread.map(|file| file.map(Stream::into_table)))).into()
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
        Ok(self.open_file(index, None)?.map(Stream::into_records))
    }
}

/// A file up to its first damage, which is noted and is no error.
fn until_damage(file: Stream, name: String, monitor: Monitor) -> Stream {
    match checked(file) {
        Stream::Records(records) => {
            Stream::records(UntilDamage { pipeline: Pipeline::new(records), name, monitor })
        }
        Stream::Table(table) => {
            let schema = table.schema().records().clone();
            let note = move |error| monitor.note_damage(name.clone(), &error);
            Table::new(&schema, table.batches().map_while(move |batch| batch.map_err(&note).ok().map(Ok)))
                .into()
        }
    }
}

struct UntilDamage {
    pipeline: Pipeline,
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
