//! What a run is to do to a table, decided before it writes anything.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use seqfile_core::storage::Location;
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_lake::{FilePath, Snapshot, Target};
use seqfile_table::TableField;

use super::fingerprint::Fingerprinter;
use super::notes::{Declared, Notes, Piece, Published};
use super::request::Request;
use crate::write::gone::{Fate, InputSizes, Judge, is_lost};
use crate::write::layout::{Job, Unit};
use crate::write::resume::Contents;
use crate::write::{Gone, listed};

/// The outcome.
#[derive(Default)]
pub struct Survey {
    /// As the table will have them.
    pub columns: Vec<TableField>,
    /// The pieces of the table that are up to date, by the names of their units.
    pub current: HashMap<UnitKey, Piece>,
    /// Those that a run which was cut off has written, and that only need the commit.
    pub waiting: HashMap<UnitKey, Piece>,
    /// Those that stay although their partition is gone.
    pub kept: Vec<Piece>,
    /// The files whose rows leave the table.
    pub removed: BTreeSet<FilePath>,
    /// Whether the table's notes would stay as they are if no unit is written.
    pub has_same_pieces: bool,
}

/// The place of a unit's first input among the job's. Only a job's one unit can have none.
pub type UnitKey = Option<usize>;

pub fn key_of(unit: &Unit) -> UnitKey {
    unit.indexes.first().copied()
}

/// What there is to go by.
pub struct Surveyor<'a> {
    pub request: &'a Request<'a>,
    pub root: &'a Location,
    pub target: &'a dyn Target,
    pub notes: &'a Notes,
    /// Set if the inputs are files, whose changes can be noticed.
    pub job: Option<(&'a Job<'a>, &'a Fingerprinter)>,
}

impl Surveyor<'_> {
    pub fn survey(&self) -> Result<Survey> {
        let options = self.request.options;
        let is_resumed = options.resume && self.root.stat()?.is_some();
        let contents = if is_resumed { Contents::of(self.root)? } else { Contents::default() };
        let mut survey = match self.target.snapshot() {
            None => Survey { columns: self.declare(false)?, ..Survey::default() },
            Some(_) if !options.resume && !options.force => {
                let error = Error::new(ErrorKind::Exists, "the table exists already");
                return Err(
                    error.suggest("bring it up to date with {resume}, or replace all its rows with {force}")
                );
            }
            Some(snapshot) if !options.resume => self.replace(snapshot)?,
            Some(snapshot) => match self.catch_up(snapshot, &contents) {
                // One `force` says one thing: to start again, or to drop the rows of inputs that are gone.
                Err(error)
                    if options.force && matches!(error.kind(), ErrorKind::Mismatch | ErrorKind::Corrupt) =>
                {
                    let survey = self.replace(snapshot)?;
                    log::warn!("{}: all its rows are replaced, as {}", self.root, error.bare_message());
                    survey
                }
                survey => survey?,
            },
        };

        if is_resumed {
            let declared =
                Declared { columns: &survey.columns, partition_places: self.request.partition_places };
            let mut waiting = self.notes.waiting(&declared)?;
            let live = self.live_files();
            waiting.retain(|piece| {
                is_intact(piece, &contents) && paths(piece).all(|path| !live.contains(&path))
            });
            survey.waiting = self.take_current(&mut waiting)?;
        }
        Ok(survey)
    }

    fn declare(&self, keeps_rows: bool) -> Result<Vec<TableField>> {
        self.target.declare(&self.request.wanted_columns(), &self.request.partition_columns(), keeps_rows)
    }

    fn live_files(&self) -> BTreeSet<FilePath> {
        self.target
            .snapshot()
            .iter()
            .flat_map(|snapshot| &snapshot.files)
            .map(|file| file.path.clone())
            .collect()
    }

    fn published(&self, snapshot: &Snapshot) -> Result<Option<Published>> {
        snapshot.mark.as_ref().map_or(Ok(None), |run| self.notes.published(run))
    }

    /// All rows leave the table, unless it may be the only copy of some.
    fn replace(&self, snapshot: &Snapshot) -> Result<Survey> {
        let options = self.request.options;
        let pieces =
            self.published(snapshot).ok().flatten().map(|published| published.pieces).unwrap_or_default();
        let judge = self.job.map(|(job, _)| Judge::new(job));
        judge.iter().try_for_each(|judge| judge.check_new_start(with_rows(&pieces)))?;
        let held = with_rows(&pieces).flat_map(|(_, inputs)| inputs);
        let others =
            held.filter(|(input, size)| **size > 0 && judge.as_ref().is_none_or(|judge| judge.lacks(input)));
        let lost: Vec<_> =
            others.map(|(input, _)| input).filter(|input| is_lost(input, &options.remote)).collect();
        if !lost.is_empty() && options.gone != Some(Gone::Drop) {
            let error = Error::new(ErrorKind::Exists, format!("it may be the only copy of {}", listed(lost)));
            return Err(error
                .suggest("write to another folder, or let those rows go with {resume} {force} {gone=drop}"));
        }
        Ok(Survey { columns: self.declare(false)?, removed: self.live_files(), ..Survey::default() })
    }

    /// Only what has changed in the input is written, and only the rows that it replaces leave the table.
    fn catch_up(&self, snapshot: &Snapshot, contents: &Contents) -> Result<Survey> {
        let Some(((job, fingerprinter), Published { recipe, mut pieces })) =
            self.job.zip(self.published(snapshot)?)
        else {
            return Err(refusal("the table has no notes to go on from".into())
                .suggest("replace all its rows with {force}"));
        };
        if recipe != fingerprinter.recipe {
            let cause = format!(
                "the table was started with other options: {}",
                fingerprinter.recipe.differences(&recipe)
            );
            return Err(refusal(cause).suggest("give the same ones, or replace all its rows with {force}"));
        }
        let columns = self.declare(true)?;
        let judge = Judge::new(job);
        judge.check(with_rows(&pieces))?;

        let live = self.live_files();
        let harmed: Vec<_> =
            pieces.extract_if(.., |piece| is_live(piece, &live) && !is_intact(piece, contents)).collect();
        let current = self.take_current(&mut pieces)?;
        pieces.extend(harmed);
        let kept: Vec<_> = pieces
            .extract_if(.., |piece| judge.fate(&piece.folder, &piece.inputs) == Ok(Fate::Kept))
            .collect();

        self.check_rewritten_files(&pieces, &current, &live)?;
        if current.values().any(|piece| piece.tolerance.is_some()) {
            log::warn!("{}: it keeps files that had losses when an earlier run wrote them", self.root);
        }
        let removed = pieces.iter().flat_map(paths).collect();
        Ok(Survey {
            columns,
            current,
            kept,
            removed,
            has_same_pieces: pieces.is_empty(),
            waiting: HashMap::new(),
        })
    }

    /// Once another program has rewritten a file, its rows are in files that no note knows, and cannot be taken out.
    fn check_rewritten_files(
        &self,
        outgoing: &[Piece],
        current: &HashMap<UnitKey, Piece>,
        live: &BTreeSet<FilePath>,
    ) -> Result<()> {
        let place_if_rewritten = |piece: &Piece| (!is_live(piece, live)).then(|| self.place_of(piece));
        let places: BTreeSet<_> = outgoing.iter().filter_map(place_if_rewritten).collect();
        if !places.is_empty() {
            let cause = format!(
                "the input has changed in {}, where another program has rewritten or removed rows",
                listed(places)
            );
            return Err(
                refusal(cause).suggest("replace all the table's rows, that program's too, with {force}")
            );
        }
        let places: BTreeSet<_> = current.values().filter_map(place_if_rewritten).collect();
        if !places.is_empty() {
            log::warn!(
                "another program has rewritten or removed rows in {}, which stay as it left them",
                listed(places)
            );
        }
        Ok(())
    }

    /// Takes those of `pieces` that are what one of the job's units would be written as.
    fn take_current(&self, pieces: &mut Vec<Piece>) -> Result<HashMap<UnitKey, Piece>> {
        let mut current = HashMap::new();
        let Some((job, fingerprinter)) = self.job else { return Ok(current) };
        let least_input = |unit: &Unit| unit.inputs(job.files).iter().map(ToString::to_string).min();
        let units: HashMap<_, _> = job.units.iter().map(|unit| (least_input(unit), unit)).collect();
        for piece in std::mem::take(pieces) {
            match units.get(&piece.inputs.keys().next().cloned()) {
                Some(unit)
                    if !current.contains_key(&key_of(unit))
                        && fingerprinter.is_current(&piece, unit, job.files)? =>
                {
                    current.insert(key_of(unit), piece);
                }
                _ => pieces.push(piece),
            }
        }
        Ok(current)
    }

    fn place_of(&self, piece: &Piece) -> String {
        if piece.folder == Path::new("") {
            self.root.to_string()
        } else {
            self.root.join(&piece.folder).to_string()
        }
    }
}

/// A refusal that only a new start can lift.
fn refusal(cause: String) -> Error {
    Error::new(ErrorKind::Mismatch, cause)
}

/// The folder and the inputs of each piece that has rows.
fn with_rows(pieces: &[Piece]) -> impl Iterator<Item = (&Path, &InputSizes)> {
    pieces.iter().filter(|piece| !piece.files.is_empty()).map(|piece| (&*piece.folder, &piece.inputs))
}

fn is_live(piece: &Piece, live: &BTreeSet<FilePath>) -> bool {
    paths(piece).all(|path| live.contains(&path))
}

fn paths(piece: &Piece) -> impl Iterator<Item = FilePath> {
    piece.files.iter().map(|file| FilePath::Inside(file.path.clone()))
}

fn is_intact(piece: &Piece, contents: &Contents) -> bool {
    contents.has_all(&piece.files.iter().map(|file| (PathBuf::from(&file.path), file.size)).collect())
}
