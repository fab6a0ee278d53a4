//! What earlier runs left in an output, and whether this one may go on from there.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use seqfile_core::storage::{EntryKind, Location};
use seqfile_core::{Error, ErrorKind, Result};

use super::ledger::{self, CLAIMS, Contents, DONE, JOB, Ledger, NEW, NOTE, RUN, SUCCESS};
use super::legacy;
use super::note::Note;
use super::recipe::Recipe;
use crate::Remote;
use crate::job_output::{JOURNAL_FOLDER, check_job_output};
use crate::write::gone::{Fate, Judge, is_lost};
use crate::write::layout::Job;
use crate::write::listed;

/// The unit of a note that holds files on their way out.
pub const REPLACED: &str = "replaced";

pub struct Earlier {
    pub recipe: Option<Recipe>,
    /// The notes of the published units, by their own names.
    pub done: BTreeMap<String, Note>,
    /// The whole units that wait to be swapped in.
    pub waiting: BTreeMap<String, Note>,
    pub contents: Contents,
    /// The files of units that were cut off.
    claimed: BTreeSet<PathBuf>,
    /// Whether `recipe` and `done` are not stored in today's form yet.
    is_legacy: bool,
}

impl Earlier {
    /// Reads the output and changes nothing. Refuses what `job` may not do to it.
    pub fn survey(ledger: &Ledger, job: &Job<'_>, recipe: &Recipe) -> Result<Self> {
        let mut earlier = Self::read(ledger)?;
        if earlier.recipe.is_none()
            && let Some((recipe, done)) = legacy::upgrade(ledger, job, recipe, &earlier.contents)?
        {
            earlier = Self { recipe: Some(recipe), done, is_legacy: true, ..earlier };
        }
        if earlier.recipe.is_none() {
            earlier.adopt(ledger.root(), job.options.force)?;
        }
        earlier.refuse_foreign_files(ledger.root())?;
        earlier.check(job, recipe).map_err(|error| error.in_file(ledger.root()))?;
        Ok(earlier)
    }

    fn read(ledger: &Ledger) -> Result<Self> {
        let done = ledger::notes(&ledger.own(DONE))?;
        let contents = Contents::of(ledger.root())?;
        let mut claims = ledger::notes(&ledger.own(CLAIMS))?;
        claims.retain(|name, _| notes_of(&done, ledger::unit_of(name)).next().is_none());

        let mut waiting = BTreeMap::new();
        for id in ledger::names(&ledger.own(NEW))? {
            let folder = ledger.own(NEW).join(&id);
            let Some(note) = ledger::read_as(&folder.join(NOTE), Note::parse)? else { continue };
            let staged =
                note.files.iter().map(|(path, size)| (ledger::staged_name(path).into(), *size)).collect();
            if note.count.is_some() && Contents::of(&folder)?.has_all(&staged) {
                waiting.insert(id, note);
            }
        }

        let recipe = ledger::read_as(&ledger.own(JOB), Recipe::parse)?;
        let claimed = claims.into_values().flat_map(|claim| claim.files.into_keys()).collect();
        Ok(Self { recipe, done, waiting, contents, claimed, is_legacy: false })
    }

    /// Takes the files of a job without notes for a unit that is out of date.
    fn adopt(&mut self, root: &Location, force: bool) -> Result<()> {
        let mut files = self.contents.files.clone();
        if files.is_empty() {
            return Ok(());
        }
        if !force {
            let error =
                Error::new(ErrorKind::Exists, "the output exists already, and has no notes to go on from");
            return Err(error.suggest("use {force} to replace it").in_file(root));
        }
        root.check_free(true, check_job_output)?;
        files.remove(Path::new(SUCCESS));
        self.done.entry(REPLACED.into()).or_default().files.extend(files);
        Ok(())
    }

    fn refuse_foreign_files(&self, root: &Location) -> Result<()> {
        let noted: HashSet<_> = self.done.values().flat_map(|note| note.files.keys()).collect();
        let is_claimed = |path: &Path| path.ancestors().any(|path| self.claimed.contains(path));
        refuse_foreign_files(root, &self.contents, |path| noted.contains(path) || is_claimed(path))
    }

    /// Whether there are files that another recipe made.
    pub fn is_for_other(&self, recipe: &Recipe) -> bool {
        self.recipe.as_ref() != Some(recipe) && self.done.values().any(|note| self.has_any_file_of(note))
    }

    fn has_any_file_of(&self, note: &Note) -> bool {
        note.files.keys().any(|path| self.contents.files.contains_key(path))
    }

    /// The notes whose rows are in the output, each with its name and a place where they are.
    fn held(&self) -> impl Iterator<Item = (&str, &Note, PathBuf)> {
        let published = self.done.iter().filter_map(|(name, note)| {
            let file = note.files.keys().find(|path| self.contents.files.contains_key(*path))?;
            Some((&**name, note, file.parent().filter(|folder| *folder != "").unwrap_or(file).to_owned()))
        });
        let waiting =
            self.waiting.iter().map(|(id, note)| (&**id, note, [JOURNAL_FOLDER, NEW, id].iter().collect()));
        waiting.chain(published).filter(|(_, note, _)| note.count != Some(0))
    }

    /// The inputs whose rows are in the output, each with a place where they are.
    fn held_inputs(&self) -> BTreeMap<&str, PathBuf> {
        let mut held = BTreeMap::new();
        for (_, note, place) in self.held() {
            held.extend(
                note.inputs.iter().filter(|(_, size)| **size > 0).map(|(input, _)| (&**input, place.clone())),
            );
        }
        held
    }

    /// Those of the held inputs that `job` does not have, or has without a byte.
    pub fn dropped_inputs(&self, job: &Job<'_>) -> BTreeMap<&str, PathBuf> {
        let judge = Judge::new(job);
        let mut inputs = self.held_inputs();
        inputs.retain(|input, _| judge.lacks(input));
        inputs
    }

    /// Takes out the notes of the partitions that are gone and are to stay: the published ones, and those that wait.
    pub fn take_kept(&mut self, job: &Job<'_>) -> [BTreeMap<String, Note>; 2] {
        let judge = Judge::new(job);
        let is_kept = |(name, note, _): &(&str, &Note, _)| {
            ledger::unit_of(name) != REPLACED
                && matches!(judge.fate(note.folder(), &note.inputs), Ok(Fate::Kept))
        };
        let names: HashSet<_> = self.held().filter(is_kept).map(|(name, ..)| name.to_owned()).collect();
        let published: BTreeMap<_, _> = self.done.extract_if(.., |name, _| names.contains(name)).collect();
        let folders: HashSet<_> = published.values().map(Note::folder).collect();
        let waiting = self
            .waiting
            .extract_if(.., |id, note| names.contains(id) && !folders.contains(note.folder()))
            .collect();
        [published, waiting]
    }

    /// One `force` says one thing: to start again, or to drop the rows of inputs that are gone.
    fn check(&self, job: &Job<'_>, recipe: &Recipe) -> Result<()> {
        let force = job.options.force;
        if self.is_for_other(recipe) {
            let held = self.held().map(|(_, note, _)| (note.folder(), &note.inputs));
            let refusal = refuse_only_copies(self.dropped_inputs(job), &job.files.plan.options.remote)
                .and_then(|()| Judge::new(job).check_new_start(held));
            let Some(earlier) = self.recipe.as_ref().filter(|_| !force) else { return refusal };
            let cause = format!(
                "this output was started with other options or columns: {}",
                recipe.differences(earlier)
            );
            let error = Error::new(ErrorKind::Exists, cause);
            return Err(match refusal {
                Ok(()) => error.suggest("give the same ones, or start again with {force}"),
                Err(refusal) => {
                    error.hint(format_args!("give the same ones, or else note that {}", refusal.message()))
                }
            });
        }
        // The run that was cut off while it replaced files had been allowed to.
        let is_settled = |name: &str| job.options.gone.is_some() && ledger::unit_of(name) == REPLACED;
        let held = self.held().filter(|(name, ..)| !is_settled(name));
        Judge::new(job).check(held.map(|(_, note, _)| (note.folder(), &note.inputs)))
    }

    /// Stores the notes in today's form, and removes what runs left that were cut off.
    pub fn tidy(&mut self, ledger: &Ledger) -> Result<()> {
        if let Some(recipe) = self.recipe.as_ref().filter(|_| self.is_legacy) {
            self.done.iter().try_for_each(|(id, note)| ledger.write(&ledger.own(DONE).join(id), note))?;
            ledger.write(&ledger.own(JOB), recipe)?;
        }

        self.claimed.iter().try_for_each(|path| ledger.remove_part(path))?;
        let mut leftovers: Vec<_> =
            self.contents.unfinished.iter().map(|path| ledger.root().join(path)).collect();
        let mut add = |folder: Location, is_wanted: &dyn Fn(&str) -> bool| -> Result<()> {
            let names = ledger::names(&folder)?;
            leftovers.extend(names.iter().filter(|name| !is_wanted(name)).map(|name| folder.join(name)));
            Ok(())
        };
        add(ledger.own(""), &|name| [JOB, RUN, DONE, NEW].contains(&name))?;
        add(ledger.own(DONE), &|name| !name.starts_with('.'))?;
        add(ledger.own(NEW), &|name| self.waiting.contains_key(name))?;
        leftovers.iter().try_for_each(|place| ledger.remove(place))
    }
}

/// The notes of the unit `id`, with their names. It has several only where two runs met.
pub fn notes_of<'a>(
    done: &'a BTreeMap<String, Note>,
    id: &'a str,
) -> impl Iterator<Item = (&'a String, &'a Note)> {
    done.range(id.to_owned()..).take_while(move |(name, _)| ledger::unit_of(name) == id)
}

/// Refuses the files that readers would take for parts, but that are not `ours`.
pub fn refuse_foreign_files(
    root: &Location,
    contents: &Contents,
    is_ours: impl Fn(&PathBuf) -> bool,
) -> Result<()> {
    let is_hidden =
        |path: &Path| path.iter().any(|name| matches!(name.as_encoded_bytes(), [b'_' | b'.', ..]));
    let foreign: Vec<_> = contents.files.keys().filter(|path| !is_hidden(path) && !is_ours(path)).collect();
    if foreign.is_empty() {
        return Ok(());
    }
    let names = listed(foreign.iter().map(|path| root.join(path)));
    Err(Error::new(
        ErrorKind::Exists,
        format!("readers would take for parts what this job did not write: {names}"),
    )
    .hint("move that out of the folder")
    .in_file(root))
}

/// Refuses to replace the output at `root` as a whole, if its notes show that it holds rows which are nowhere else.
pub fn refuse_replacing_only_copies(root: &Location, remote: &Remote) -> Result<()> {
    let is_folder = root.stat()?.is_some_and(|entry| entry.kind() == EntryKind::Folder);
    if !is_folder || root.join(JOURNAL_FOLDER).stat()?.is_none() {
        return Ok(());
    }
    let ledger = Ledger::new(root.clone(), Default::default())?;
    let mut earlier = Earlier::read(&ledger)?;
    if earlier.recipe.is_none() {
        earlier.done.extend(legacy::outdated_notes(&ledger, &earlier.contents)?);
    }
    refuse_only_copies(earlier.held_inputs(), remote).map_err(|error| error.in_file(root))
}

/// Refuses those of the `held` inputs that no longer exist, or have no bytes.
fn refuse_only_copies(held: BTreeMap<&str, PathBuf>, remote: &Remote) -> Result<()> {
    let mut inputs = Vec::new();
    let mut places = BTreeSet::new();
    for (input, place) in held {
        if is_lost(input, remote) {
            inputs.push(input);
            places.insert(place.display().to_string());
        }
    }
    if inputs.is_empty() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Exists, format!("it may be the only copy of {}", listed(inputs)))
        .hint(format_args!("write to another folder, or first move out of this one {}", listed(places))))
}
