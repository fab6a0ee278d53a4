//! What lets a folder of output be resumed. [`ledger`] has the stored format.
//!
//! A unit that adds to the output is published at once. One that replaces another waits in `_resume` until the whole
//! job is done, so a job that fails has harmed nothing. Only noted files are ever removed.

mod earlier;
mod forecast;
mod ledger;
mod legacy;
mod note;
mod recipe;
mod swap;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use md5::{Digest, Md5};
use seqfile_core::loss::Losses;
use seqfile_core::storage::{Access, Destination, EntryKind, Location, changed_meanwhile};
use seqfile_core::wording::worded;
use seqfile_core::{Error, ErrorKind, Result};

use super::layout::Job;
use super::{listed, write_text};
use crate::job_output::{JOURNAL_FOLDER, TABLE_DEFINITIONS};
use crate::monitor::lock;
use crate::{InputFile, Monitor};
pub use earlier::refuse_replacing_only_copies;
use earlier::{Earlier, REPLACED, notes_of, refuse_foreign_files};
pub use forecast::forecast;
use ledger::{CLAIMS, JOB, Ledger, NOTE, SUCCESS};
pub use ledger::{Contents, NEW, names, read};
use note::{Note, Sizes};
pub use recipe::{Recipe, stamp, stamp_within, suffix};
use swap::Swap;

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Md5::digest(bytes))
}

fn unit_id(name: &Path) -> String {
    digest(name.as_os_str().as_encoded_bytes())
}

/// The fingerprint of a unit that had losses. Only a run with the same `tolerance` for them can keep it.
fn with_losses(fingerprint: &str, tolerance: &str) -> String {
    digest(format!("{fingerprint}{tolerance}"))
}

pub struct Journal {
    ledger: Ledger,
    recipe: Recipe,
    recipe_digest: String,
    crc: bool,
    losses: Losses,
    /// The options by which this run accepts losses.
    tolerance: String,
    /// Whether the published files are of another recipe.
    is_restart: bool,
    /// Whether a unit may want the name of a file whose own unit is not coming.
    stages_all: bool,
    /// The inputs of the units that were published before this run.
    earlier_inputs: HashSet<String>,
    state: Mutex<State>,
}

/// What a run does about a unit.
enum Turn {
    /// An earlier run wrote it, with so many records.
    Keep(u64),
    Write(Arc<OpenUnit>),
}

struct State {
    /// Its notes are taken out as this run finds them up to date.
    earlier: Earlier,
    /// The units of this run that are published, and those that wait.
    published: BTreeMap<String, Note>,
    staged: BTreeMap<String, Note>,
    /// The files of both.
    live: BTreeSet<PathBuf>,
    /// The units that are under way, and the paths that they have begun.
    open: HashSet<String>,
    begun: HashSet<PathBuf>,
    /// The files that belong to no unit, with their text.
    extras: Vec<(String, String)>,
    /// Whether `_SUCCESS` is gone.
    is_reopened: bool,
}

/// A unit that is being written.
pub struct OpenUnit {
    id: String,
    is_staged: bool,
    children: Mutex<Vec<PathBuf>>,
    /// Whether one of its files was cleared to appear.
    has_passed_guard: Arc<AtomicBool>,
}

impl Journal {
    /// Goes on with the output of `job` at `root`, or starts it.
    pub fn open(root: Location, job: &Job<'_>, access: Access) -> Result<Self> {
        let recipe = Recipe::of(job)?;
        stamp(&Vec::from_iter(job.files.iter()))?;
        match root.stat()?.map(|entry| entry.kind()) {
            None => Destination::from(&root).limit(access.clone()).folder()?.commit()?,
            Some(EntryKind::Folder) => {}
            Some(_) => {
                let error = Error::new(ErrorKind::Exists, "the output exists already, and is no folder");
                return Err(error.hint("remove it, or choose another").in_file(root));
            }
        }

        // A job that is refused must not take over from one that is running.
        let ledger = Ledger::new(root, access)?;
        if ledger::read_as(&ledger.own(JOB), Recipe::parse)?.as_ref() != Some(&recipe) {
            Earlier::survey(&ledger, job, &recipe)?;
        }
        ledger.take_over()?;
        let mut earlier = Earlier::survey(&ledger, job, &recipe)?;
        earlier.tidy(&ledger)?;

        let is_restart = earlier.is_for_other(&recipe);
        if !is_restart && earlier.recipe.as_ref() != Some(&recipe) {
            ledger.write(&ledger.own(JOB), &recipe)?;
        }
        let [published, staged] = if is_restart { Default::default() } else { earlier.take_kept(job) };
        for (input, place) in earlier.dropped_inputs(job).into_iter().filter(|_| job.options.gone.is_none()) {
            log::warn!(
                "{}: its rows from {input} go when this job ends, as that is no longer an input",
                ledger.root().join(place)
            );
        }

        let inputs: HashSet<_> = job.files.iter().map(InputFile::to_string).collect();
        let earlier_inputs: HashSet<_> =
            earlier.done.values().flat_map(|note| note.inputs.keys().cloned()).collect();
        Ok(Self {
            ledger,
            recipe_digest: digest(recipe.to_string()),
            recipe,
            crc: job.options.crc,
            losses: job.files.losses().clone(),
            tolerance: job.files.plan.options.tolerance(),
            is_restart,
            stages_all: is_restart
                || notes_of(&earlier.done, REPLACED).next().is_some()
                || !earlier_inputs.is_subset(&inputs),
            earlier_inputs,
            state: Mutex::new(State {
                earlier,
                live: published
                    .values()
                    .chain(staged.values())
                    .flat_map(|note| note.files.keys().cloned())
                    .collect(),
                published,
                staged,
                open: HashSet::new(),
                begun: HashSet::new(),
                extras: Vec::new(),
                is_reopened: false,
            }),
        })
    }

    /// The folder must not look whole while it changes.
    fn reopen(&self, state: &mut State) -> Result<()> {
        if !state.is_reopened {
            self.ledger.remove(&self.ledger.root().join(SUCCESS))?;
        }
        state.is_reopened = true;
        Ok(())
    }

    /// Has `write` make the unit `name` of `inputs`, unless an earlier run did. Gives its number of records.
    pub fn unit(
        &self,
        name: &Path,
        inputs: &[&InputFile],
        monitor: &Monitor,
        write: impl FnOnce(Arc<OpenUnit>) -> Result<u64>,
    ) -> Result<u64> {
        let id = unit_id(name);
        let mut note = Note {
            fingerprint: recipe::fingerprint(&self.recipe_digest, inputs)?,
            inputs: inputs.iter().map(|file| (file.to_string(), file.entry.size())).collect(),
            ..Note::default()
        };
        let unit = match self.keep_or_start(&id, name, &note)? {
            Turn::Write(unit) => unit,
            Turn::Keep(count) => {
                monitor.spare(note.inputs.values().sum());
                return Ok(count);
            }
        };

        // The losses of a unit beside this one count too, which errs on the safe side.
        let lost = self.losses.counts();
        let outcome = write(unit.clone());
        let may_have_published = !unit.is_staged && unit.has_passed_guard.load(Relaxed);
        let count = if may_have_published { self.ledger.vouch_after(outcome) } else { outcome }?;
        if self.losses.counts() != lost {
            note.fingerprint = with_losses(&note.fingerprint, &self.tolerance);
        }
        let is_damaged = monitor.damaged_files().iter().any(|file| note.inputs.contains_key(file));
        self.end_unit(&unit, Note { count: (!is_damaged).then_some(count), ..note })?;
        Ok(count)
    }

    /// Keeps the unit if an earlier run wrote it as `wanted`.
    fn keep_or_start(&self, id: &str, name: &Path, wanted: &Note) -> Result<Turn> {
        let state = &mut *lock(&self.state);
        let place = self.ledger.root().join(name);
        if state.published.contains_key(id) || state.staged.contains_key(id) || state.open.contains(id) {
            return Err(Error::new(ErrorKind::Exists, "two inputs have one name here").in_file(place));
        }
        let lossy = with_losses(&wanted.fingerprint, &self.tolerance);
        let is_current =
            |note: &Note| note.count.is_some() && [&wanted.fingerprint, &lossy].contains(&&note.fingerprint);

        let old: Vec<_> =
            notes_of(&state.earlier.done, id).map(|(name, note)| (name.clone(), note.clone())).collect();
        let is_intact = |note: &Note| state.earlier.contents.has_all(&note.files);
        let is_harmed = old.iter().any(|(_, note)| !is_intact(note));
        if let Some((name, note)) = old.iter().find(|(_, note)| is_current(note) && is_intact(note)) {
            if note.fingerprint == lossy {
                log::warn!(
                    "{}: it keeps parts that had losses when an earlier run wrote them",
                    self.ledger.root()
                );
            }
            state.earlier.done.remove(name);
            return self.add_unit(state, id, note.clone(), false).map(Turn::Keep);
        }
        if let Some(note) = state.earlier.waiting.remove(id) {
            if is_current(&note) {
                return self.add_unit(state, id, note, true).map(Turn::Keep);
            }
            self.ledger.remove(&self.ledger.own(NEW).join(id))?;
        }

        if is_harmed {
            self.reopen(state)?;
        }
        if !self.is_restart && old.iter().any(|(_, note)| note.count.is_some()) {
            log::warn!(
                "{place}: its inputs or its files have changed, or it had losses, so it is written again"
            );
        }
        let is_staged = self.stages_all
            || !old.is_empty()
            || wanted.inputs.keys().any(|input| self.earlier_inputs.contains(input));
        state.open.insert(id.into());
        Ok(Turn::Write(Arc::new(OpenUnit {
            id: id.into(),
            is_staged,
            children: Mutex::default(),
            has_passed_guard: Arc::default(),
        })))
    }

    fn add_unit(&self, state: &mut State, id: &str, note: Note, is_staged: bool) -> Result<u64> {
        if let Some(twin) = note.files.keys().find(|path| !state.live.insert(path.to_path_buf())) {
            return Err(taken(&self.ledger.root().join(twin)));
        }
        let count = note.count.unwrap_or(0);
        if is_staged { &mut state.staged } else { &mut state.published }.insert(id.into(), note);
        Ok(count)
    }

    /// The place of a file or folder of `unit`.
    pub fn child(&self, unit: &OpenUnit, path: &Path) -> Result<Destination> {
        let mut place = self.ledger.root().join(path);
        if path.to_str().is_none() {
            return Err(Error::usage(worded("{resume} needs names in UTF-8")).in_file(place));
        }
        if !self.reserve(path) || !unit.is_staged && place.stat()?.is_some() {
            return Err(taken(&place));
        }
        let mut children = lock(&unit.children);
        children.push(path.into());

        if unit.is_staged {
            place = self.ledger.staged(&unit.id, path);
        } else {
            let claim = self.claim(&unit.id, children.len() - 1);
            self.reopen(&mut lock(&self.state))?;
            self.ledger.write(&claim, &Note { files: [(path.into(), 0)].into(), ..Note::default() })?;
        }
        let ledger = self.ledger.clone();
        let has_passed = unit.has_passed_guard.clone();
        let guard = move || ledger.check_turn().map(|()| has_passed.store(true, Relaxed));
        Ok(self.ledger.destination(&place)?.guard(guard).crc(self.crc))
    }

    /// Whether no other unit of this run has `path`.
    fn reserve(&self, path: &Path) -> bool {
        let state = &mut *lock(&self.state);
        !state.live.contains(path) && state.begun.insert(path.into())
    }

    fn claim(&self, id: &str, number: usize) -> Location {
        self.ledger.own(CLAIMS).join(format!("{id}-{}-{number}", self.ledger.run()))
    }

    fn end_unit(&self, unit: &OpenUnit, mut note: Note) -> Result<()> {
        let ledger = &self.ledger;
        let children = lock(&unit.children);
        for path in children.iter() {
            let files = self.measure(unit, path)?;
            // Only a folder of no records has no file.
            if files.is_empty() && note.count.is_some_and(|count| count > 0) {
                return Err(changed_meanwhile().in_file(ledger.root().join(path)));
            }
            note.files.extend(files);
        }

        if unit.is_staged {
            ledger.write(&ledger.own(NEW).join(&unit.id).join(NOTE), &note)?;
        } else {
            ledger.write(&ledger.note(&unit.id), &note)?;
            (0..children.len()).try_for_each(|number| self.claim(&unit.id, number).remove_all())?;
        }
        self.add_unit(&mut lock(&self.state), &unit.id, note, unit.is_staged).map(drop)
    }

    /// The file that `unit` wrote at `path`, or those in its folder there. Staged ones get the names under which they wait.
    fn measure(&self, unit: &OpenUnit, path: &Path) -> Result<Sizes> {
        let ledger = &self.ledger;
        let place = if unit.is_staged { ledger.staged(&unit.id, path) } else { ledger.root().join(path) };
        let mut files = Sizes::new();
        match place.stat()? {
            Some(entry) if entry.kind() == EntryKind::Folder => {
                for (inner, size) in Contents::of(&place)?.files {
                    if unit.is_staged {
                        ledger.rename(&place.join(&inner), &ledger.staged(&unit.id, &path.join(&inner)))?;
                    }
                    files.insert(path.join(inner), size);
                }
            }
            found => files.extend(found.map(|entry| (path.into(), entry.size()))),
        }
        Ok(files)
    }

    /// Adds a file that each run writes anew, when it ends.
    pub fn add_file(&self, name: &str, content: &str) {
        lock(&self.state).extras.push((name.into(), content.into()));
    }

    /// Swaps in the units that waited, and marks the folder, if all input was read.
    pub fn finish(&self, is_whole: bool) -> Result<()> {
        let state = &mut *lock(&self.state);
        let root = self.ledger.root();
        if !is_whole {
            if !state.staged.is_empty() {
                log::error!("{root}: since an input is damaged, no earlier file was replaced");
            }
            return if self.is_restart {
                Ok(())
            } else {
                self.reopen(state).and_then(|()| self.write_extras(state))
            };
        }

        if !state.staged.is_empty() || !state.earlier.done.is_empty() {
            self.swap(state)?;
        }
        self.write_extras(state)?;
        self.verify_and_tidy(state)?;
        let mark = self.ledger.destination(&root.join(SUCCESS))?.replace(true).crc(self.crc);
        self.ledger.vouch_for(|| write_text(mark, ""))
    }

    fn swap(&self, state: &mut State) -> Result<()> {
        let ledger = &self.ledger;
        let root = self.ledger.root();
        let noted: HashSet<_> = state
            .earlier
            .done
            .values()
            .chain(state.published.values())
            .flat_map(|note| note.files.keys())
            .collect();
        refuse_foreign_files(root, &Contents::of(root)?, |path| noted.contains(path))?;

        self.reopen(state)?;
        if self.is_restart {
            TABLE_DEFINITIONS.iter().try_for_each(|name| ledger.remove(&root.join(name)))?;
        }
        Swap { ledger, recipe: &self.recipe, old: &state.earlier.done, new: &state.staged, live: &state.live }
            .run()
    }

    fn write_extras(&self, state: &State) -> Result<()> {
        state.extras.iter().try_for_each(|(name, content)| {
            write_text(
                self.ledger.destination(&self.ledger.root().join(name))?.replace(true).crc(self.crc),
                content,
            )
        })
    }

    /// Checks that the folder holds just what the notes say, whatever other programs did to it meanwhile.
    fn verify_and_tidy(&self, state: &mut State) -> Result<()> {
        let root = self.ledger.root();
        let contents = Contents::of(root)?;
        let files = state.published.values().chain(state.staged.values()).flat_map(|note| &note.files);
        let harmed: Vec<_> = files
            .filter(|(path, size)| contents.files.get(*path) != Some(size))
            .map(|(path, _)| root.join(path))
            .collect();
        if !harmed.is_empty() {
            self.reopen(state)?;
            let cause = format!("something else has changed or removed {}", listed(harmed));
            return Err(Error::new(ErrorKind::Io, cause).hint("run this again").in_file(root));
        }
        refuse_foreign_files(root, &contents, |path| state.live.contains(path))?;

        contents.empty_folders.iter().try_for_each(|path| self.ledger.remove_part(path))?;
        let unfinished = contents.unfinished.iter().map(|path| root.join(path));
        unfinished
            .chain([NEW, CLAIMS].map(|name| self.ledger.own(name)))
            .try_for_each(|place| self.ledger.remove(&place))
    }
}

impl Drop for Journal {
    /// Another job's output that this one failed to replace must not look unfinished.
    fn drop(&mut self) {
        let state = lock(&self.state);
        let is_untouched = state.earlier.recipe.is_none() && !state.is_reopened;
        if self.is_restart && is_untouched && state.staged.is_empty() && state.earlier.waiting.is_empty() {
            let _ = self.ledger.remove(&self.ledger.root().join(JOURNAL_FOLDER));
        }
    }
}

fn taken(place: &Location) -> Error {
    Error::new(ErrorKind::Exists, "a file of this name is there already").in_file(place)
}
