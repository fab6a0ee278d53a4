//! How far an increment has come. That is kept in a file until it is complete, so that the same records are not
//! added again by a second run, however the first one ended.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, fmt};

use seqfile_core::storage::Cleanup;
use seqfile_core::wording::{Setting, counted};
use seqfile_core::{Error, ErrorKind, Result};

use super::table::Table;

/// How long a signal waits for the answer to the record that is under way.
const LAST_ANSWER: Duration = Duration::from_secs(2);

#[derive(Default, PartialEq)]
struct Progress {
    applied: u64,
    /// The row of the next record, if that was sent and not answered.
    in_doubt: Option<String>,
}

/// A run's file, which is locked for as long as the run lives.
struct Note {
    file: File,
    path: PathBuf,
    progress: Progress,
}

pub struct Ledger {
    shared: Arc<(Mutex<Note>, Condvar)>,
    last_words: Cleanup,
}

impl Ledger {
    /// Starts after `skip` records. If earlier runs on the table have stopped, that must be where one of them did.
    pub fn open(table: &Table, is_new_table: bool, skip: Option<u64>) -> Result<Self> {
        let folder = folder(table)?;
        let blame = |error: Error| {
            error
                .context("cannot note the progress")
                .hint("name another folder with XDG_STATE_HOME")
                .in_file(folder.display())
        };

        // A note that another run is looking at would pass for that of a live one.
        let _turn = take_turn(&folder).map_err(blame)?;
        let mut stopped =
            if is_new_table { Vec::new() } else { Note::of_stopped_runs(&folder).map_err(blame)? };
        let continued =
            stopped.iter().position(|note| skip.is_some_and(|skip| note.progress.goes_on_at(skip)));
        let mut note = match (continued, stopped.first()) {
            (Some(place), _) => stopped.swap_remove(place),
            (None, Some(note)) => return Err(note.refusal(table)),
            (None, None) => Note::create(&folder).map_err(blame)?,
        };
        note.set(Progress { applied: skip.unwrap_or(0), in_doubt: None })?;
        note.file.sync_all()?;

        let shared = Arc::new((Mutex::new(note), Condvar::new()));
        let at_signal = shared.clone();
        let report = move || {
            let (note, answered) = &*at_signal;
            let waited =
                answered.wait_timeout_while(lock(note), LAST_ANSWER, |it| it.progress.in_doubt.is_some());
            log::warn!("interrupted; {}", waited.unwrap_or_else(PoisonError::into_inner).0.progress);
        };
        Cleanup::after(|| Ok(((), report))).map(|((), last_words)| Self { shared, last_words })
    }

    /// Notes that the next record is about to be sent. After a signal this never returns, so none is.
    pub fn sending(&self, row: &[u8]) -> Result<()> {
        let row = format!("{:.200}", row.escape_ascii().to_string());
        self.last_words.guard(|| self.change(0, Some(row)))
    }

    /// Notes what became of the next record.
    pub fn settle(&self, is_applied: bool) -> Result<()> {
        self.change(is_applied.into(), None)
    }

    fn change(&self, more_applied: u64, in_doubt: Option<String>) -> Result<()> {
        let (note, answered) = &*self.shared;
        let mut note = lock(note);
        let applied = note.progress.applied + more_applied;
        answered.notify_all();
        note.set(Progress { applied, in_doubt })
    }

    /// Gives the number of records that all runs applied, or adds to the error how to go on.
    pub fn close(self, outcome: Result<()>) -> Result<u64> {
        self.last_words.finish(|| Ok(()))?;
        let note = lock(&self.shared.0);
        if outcome.is_ok() || note.progress == Progress::default() {
            fs::remove_file(&note.path).map_err(|error| {
                Error::from(error)
                    .context("the increment has ended, but its note stays")
                    .in_file(note.path.display())
            })?;
        }
        outcome.map(|()| note.progress.applied).map_err(|error| error.hint(&note.progress))
    }
}

fn lock(note: &Mutex<Note>) -> MutexGuard<'_, Note> {
    note.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One table has many gateways, so its name alone counts.
fn folder(table: &Table) -> Result<PathBuf> {
    let named = env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let state = named.or_else(|| Some(env::home_dir()?.join(".local/state")));
    let state = state.ok_or_else(|| {
        Error::usage("there is no home folder to note the progress in")
            .hint("name a folder with XDG_STATE_HOME")
    })?;
    let (namespace, name) = table.parts();
    Ok(state.join("seqtool/increments").join(namespace).join(name))
}

fn take_turn(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("lock"))?;
    file.lock()?;
    Ok(file)
}

impl Note {
    fn create(folder: &Path) -> Result<Self> {
        let (file, path) =
            tempfile::Builder::new().prefix("run-").tempfile_in(folder)?.keep().map_err(|it| it.error)?;
        file.lock()?;
        Ok(Self { file, path, progress: Progress::default() })
    }

    /// Those of the runs that are over, and that may have changed the table.
    fn of_stopped_runs(folder: &Path) -> Result<Vec<Self>> {
        let mut notes = Vec::new();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let mut file = match File::options().read(true).write(true).open(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // A run that has just ended well has deleted its file.
            if file.try_lock().is_err() || !path.exists() {
                continue;
            }
            let mut text = String::new();
            file.read_to_string(&mut text)?;
            notes.push(Self { file, path, progress: Progress::parse(&text) });
        }
        notes.retain(|note| note.progress != Progress::default());
        Ok(notes)
    }

    /// One write replaces the first line, so a kill leaves the old one or the new.
    fn set(&mut self, progress: Progress) -> Result<()> {
        let line = format!("{} {}\n", progress.applied, progress.in_doubt.as_deref().unwrap_or_default());
        self.progress = progress;
        let written = self.file.rewind().and_then(|()| self.file.write_all(line.as_bytes()));
        written.map_err(|error| Error::from(error).in_file(self.path.display()))
    }

    fn refusal(&self, table: &Table) -> Error {
        Error::new(ErrorKind::Io, format!("an earlier increment of the table '{table}' stopped"))
            .hint(&self.progress)
            .hint(format_args!("to start anew, or with other input, delete {}", self.path.display()))
    }
}

impl Progress {
    fn parse(text: &str) -> Self {
        let (applied, row) = text.lines().next().and_then(|line| line.split_once(' ')).unwrap_or_default();
        Self { applied: applied.parse().unwrap_or(0), in_doubt: (!row.is_empty()).then(|| row.into()) }
    }

    fn goes_on_at(&self, skip: u64) -> bool {
        skip == self.applied || self.in_doubt.is_some() && skip == self.applied + 1
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skip = |count: u64| Setting::new("skip").to(count.to_string());
        let applied = self.applied;
        let records = counted(self.applied, "record");
        match &self.in_doubt {
            None if applied == 0 => write!(f, "nothing was applied"),
            None => {
                write!(f, "it applied {records}; to go on, run it on the same input with {}", skip(applied))
            }
            Some(row) => write!(
                f,
                "it applied {records}, and perhaps the next one, to the row '{row}'; to go on, look at that row, and \
                 run it on the same input with {} if the amount is missing, or else with {}",
                skip(applied),
                skip(applied + 1)
            ),
        }
    }
}
