//! Losses: whatever is stored that the result will not hold.
//!
//! Each goes to the job's one [`Losses`], which refuses it or counts it. They travel in the [`Schema`](crate::Schema),
//! and refuse unless they were told otherwise.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use crate::model::Value;
use crate::stream::{Origin, Place, Record};
use crate::wording::worded;
use crate::{Error, Result};

/// How many columns the warning names for each kind of loss.
const MAX_NAMED: usize = 8;
/// The members of JSON can have names without end.
const MAX_COUNTED: usize = 10_000;
const OTHERS: &str = "others";

/// What becomes of a loss.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// It is an error.
    Refuse,
    /// It is an error that no option lifts.
    Forbid,
    /// It is counted, and the job ends with a warning.
    Count,
    /// It is of no interest, as where bytes are only checked.
    Ignore,
}

/// What is lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum LossKind {
    /// A field that is read as null.
    Unparsable,
    /// Digits of a number.
    Rounded,
    /// The end of a string, or the time of a date.
    Cut,
    /// A field or a member that has no column.
    Extra,
    /// A map's entry whose key is null, or stands twice.
    MapEntry,
    /// A key that holds data, where keys are left out.
    Key,
    /// A value that a condition cannot compare, and so takes for null.
    Incomparable,
    /// A value that the output holds as another.
    Changed,
    /// A row of CSV whose cells are all empty.
    EmptyRow,
    /// A partition column.
    Partition,
    /// A whole file or folder.
    File,
    /// A record that was set aside.
    BadRow,
}

impl LossKind {
    /// Its name in reports, and what the warning says of it.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Unparsable => ("unparsable", "unparsable (read as null) in"),
            Self::Rounded => ("rounded", "rounded to their type in"),
            Self::Cut => ("cut", "cut to their type in"),
            Self::Extra => ("extra", "extra (ignored) in"),
            Self::MapEntry => ("map_entry", "with a null or repeated map key (dropped) in"),
            Self::Key => ("key", "left out in"),
            Self::Incomparable => ("incomparable", "that cannot be compared (taken for null) in"),
            Self::Changed => ("changed", "that the output cannot hold (changed) in"),
            Self::EmptyRow => ("empty_row", ""),
            Self::Partition => ("partition", ""),
            Self::File => ("file", ""),
            Self::BadRow => ("bad_row", ""),
        }
    }
}

/// Prints as its name in reports.
impl fmt::Display for LossKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words().0)
    }
}

/// How often one kind of loss befell one column.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LossCount {
    /// What was lost.
    pub kind: LossKind,
    /// The column, unless whole rows or files were lost.
    pub column: Option<String>,
    /// How often.
    pub count: u64,
}

/// A file or folder that was not read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its path or URL.
    pub path: String,
    /// Why.
    pub reason: String,
}

/// Keeps the records that a job sets aside.
pub trait BadRows: Send + Sync + std::panic::RefUnwindSafe {
    /// Keeps one.
    fn keep(&self, row: &BadRow) -> Result<()>;
}

/// A record that a job leaves out.
#[derive(Debug)]
pub struct BadRow {
    /// The path or URL of its input.
    pub path: Option<String>,
    /// How many records came before it there.
    pub number: u64,
    /// What is wrong with it.
    pub error: Error,
    /// All that it holds.
    pub stored: Stored,
    losses: Losses,
}

/// A record or a row as its file has it.
#[derive(Debug)]
pub enum Stored {
    /// A serialized key and value.
    Record {
        /// Empty for a NullWritable.
        key: Vec<u8>,
        /// With any length in front.
        value: Vec<u8>,
        /// The value without its length, if it is well-formed.
        content: Option<Vec<u8>>,
    },
    /// Cells of text or bytes.
    Cells(Vec<Vec<u8>>),
    /// Typed values.
    Row(Value<'static>),
}

impl Stored {
    /// A copy of `record`. One whose layout exists only in memory is decoded.
    pub fn of_record(record: Record<'_>) -> Result<Self> {
        let class = record.schema().value();
        if class.stored_class().is_some() {
            return Ok(Self::Row(class.decode(record.value())?.into_owned()));
        }
        let key = if record.schema().key().is_null() { &[] } else { record.key() };
        let content = class.content(record.value()).ok().map(Vec::from);
        Ok(Self::Record { key: key.into(), value: record.value().into(), content })
    }
}

impl BadRow {
    /// Hands it to its job's [`BadRows`], and counts it.
    pub fn keep(self) -> Result<()> {
        self.losses.bad_rows.iter().try_for_each(|bad_rows| bad_rows.keep(&self))?;
        self.losses.count(LossKind::BadRow, self.error.column().unwrap_or_default());
        Ok(())
    }
}

/// The one place that a job's losses go to. Its clones share their counts, and the last of them logs the totals.
#[derive(Clone)]
pub struct Losses {
    policy: Policy,
    bad_rows: Option<Arc<dyn BadRows>>,
    table: Option<Arc<str>>,
    scope: Option<Arc<Scope>>,
    ledger: Arc<Mutex<Ledger>>,
}

/// The columns whose losses count: those that are named, or else all others.
struct Scope {
    names: BTreeSet<String>,
    is_inverted: bool,
}

#[derive(Default)]
struct Ledger {
    counts: BTreeMap<LossKind, BTreeMap<String, u64>>,
    left_out: BTreeSet<LeftOut>,
    tables: BTreeSet<Arc<str>>,
    is_quiet: bool,
}

impl Losses {
    /// For a new job.
    pub fn new(policy: Policy) -> Self {
        Self { policy, bad_rows: None, table: None, scope: None, ledger: Arc::default() }
    }

    /// Losses that are passed over in silence.
    pub fn ignored() -> &'static Self {
        static IGNORED: LazyLock<Losses> = LazyLock::new(|| Losses::new(Policy::Ignore));
        &IGNORED
    }

    /// Has each record with a loss go to `bad_rows`. The policy then decides only of what is no one record's.
    pub fn with_bad_rows(self, bad_rows: Arc<dyn BadRows>) -> Self {
        Self { bad_rows: Some(bad_rows), ..self }
    }

    /// The same, with messages that name this table.
    pub fn of_table(&self, name: &str) -> Self {
        Self { table: Some(name.into()), ..self.clone() }
    }

    /// The same, ignoring all but these columns.
    pub fn only_in<'a>(&self, columns: impl IntoIterator<Item = &'a str>) -> Self {
        self.within(columns, false)
    }

    /// The same, ignoring these columns.
    pub fn except_in<'a>(&self, columns: impl IntoIterator<Item = &'a str>) -> Self {
        self.within(columns, true)
    }

    fn within<'a>(&self, columns: impl IntoIterator<Item = &'a str>, is_inverted: bool) -> Self {
        let scope = Scope { names: columns.into_iter().map(String::from).collect(), is_inverted };
        Self { scope: Some(Arc::new(scope)), ..self.clone() }
    }

    /// The same policy, with counts of its own and no warnings, for records that were read before.
    pub fn uncounted(&self) -> Self {
        let losses = Self { ledger: Arc::default(), ..self.clone() };
        losses.ledger().is_quiet = true;
        losses
    }

    /// Whether records with a loss are set aside.
    pub fn sets_aside(&self) -> bool {
        self.bad_rows.is_some()
    }

    /// Whether no loss is of interest.
    pub fn is_ignored(&self) -> bool {
        self.policy == Policy::Ignore
    }

    /// Whether losses in this column are of interest.
    pub fn minds(&self, column: &str) -> bool {
        let is_in = |scope: &Arc<Scope>| scope.names.contains(column) != scope.is_inverted;
        !self.is_ignored() && self.scope.as_ref().is_none_or(is_in)
    }

    /// Takes a loss in one record. `cause` shows the stored value, and is worded only for a refusal.
    #[cold]
    pub fn report(&self, kind: LossKind, column: &str, cause: fmt::Arguments<'_>) -> Result<()> {
        if !self.minds(column) {
            return Ok(());
        }
        if self.policy == Policy::Count && !self.sets_aside() {
            self.count(kind, column);
            return Ok(());
        }
        let error = self.naming_table(Error::value(cause).in_column(column));
        Err(match self.sets_aside() {
            _ if self.policy == Policy::Forbid => error,
            true => error.suggest("use {lenient} in place of {bad_rows} to accept such losses"),
            false => {
                error.suggest("use {lenient} to accept such losses, or {bad_rows} to set their records aside")
            }
        })
    }

    /// Takes a loss that is no one record's, such as that of a column. `error` says it, with any way out of its own.
    #[cold]
    pub fn report_whole(&self, kind: LossKind, column: Option<&str>, error: Error) -> Result<()> {
        let error = self.naming_table(error);
        match self.policy {
            Policy::Refuse => return Err(error.suggest("use {lenient} to accept the loss")),
            Policy::Forbid => return Err(error),
            Policy::Count if !self.ledger().is_quiet => log::warn!("{error}"),
            _ => return Ok(()),
        }
        self.count(kind, column.unwrap_or_default());
        Ok(())
    }

    /// Takes the loss of a file or folder that may hold data.
    pub fn pass_over(&self, path: impl fmt::Display, error: Error) -> Result<()> {
        self.leave_out(&path, error.bare_message());
        self.report_whole(LossKind::File, None, error.in_file(path))
    }

    /// Notes a file or folder that is not read. That alone is no loss: a hidden file is no part of a table.
    pub fn leave_out(&self, path: impl fmt::Display, reason: &str) {
        if !self.is_ignored() {
            self.ledger().left_out.insert(LeftOut { path: path.to_string(), reason: reason.into() });
        }
    }

    /// The record at `place`, to be [kept](BadRow::keep) once the records before it are delivered.
    pub fn bad_row(&self, origin: &Origin, place: Place, error: Error, stored: Stored) -> BadRow {
        let path = origin.name().map(String::from);
        BadRow { path, number: origin.number(place), error, stored, losses: self.clone() }
    }

    /// What was lost so far.
    pub fn counts(&self) -> Vec<LossCount> {
        let mut counts = Vec::new();
        for (&kind, columns) in &self.ledger().counts {
            for (name, &count) in columns {
                counts.push(LossCount { kind, column: (!name.is_empty()).then(|| name.clone()), count });
            }
        }
        counts
    }

    /// The files and folders that were not read.
    pub fn left_out(&self) -> Vec<LeftOut> {
        self.ledger().left_out.iter().cloned().collect()
    }

    fn naming_table(&self, error: Error) -> Error {
        match &self.table {
            Some(table) => error.context(format_args!("table {table}")),
            None => error,
        }
    }

    fn count(&self, kind: LossKind, column: &str) {
        let mut ledger = self.ledger();
        ledger.tables.extend(self.table.clone());
        let columns = ledger.counts.entry(kind).or_default();
        let name = if columns.len() < MAX_COUNTED || columns.contains_key(column) { column } else { OTHERS };
        match columns.get_mut(name) {
            Some(total) => *total += 1,
            None => drop(columns.insert(name.into(), 1)),
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Refuses.
impl Default for Losses {
    fn default() -> Self {
        static REFUSED: LazyLock<Losses> = LazyLock::new(|| Losses::new(Policy::Refuse));
        REFUSED.clone()
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if self.is_quiet {
            return;
        }
        let in_columns = self.counts.iter().filter(|(kind, _)| !kind.words().1.is_empty());
        let report: Vec<_> = in_columns.map(|(kind, columns)| describe(*kind, columns)).collect();
        if !report.is_empty() {
            let tables: Vec<_> =
                self.tables.iter().take(MAX_NAMED).map(|name| format!("table {name}: ")).collect();
            let way_out = worded("{strict} refuses them");
            log::warn!("{}values were lost: {}; {way_out}", tables.concat(), report.join(", "));
        }
        if let Some(columns) = self.counts.get(&LossKind::BadRow) {
            let count = crate::wording::counted(columns.values().sum(), "record");
            log::warn!("{} took {count}", worded("{bad_rows}"));
        }
    }
}

fn describe(kind: LossKind, columns: &BTreeMap<String, u64>) -> String {
    let name = |(name, count): (&String, &u64)| {
        if columns.len() == 1 { name.clone() } else { format!("{name} ({count})") }
    };
    let mut names: Vec<_> = columns.iter().take(MAX_NAMED).map(name).collect();
    names.extend((columns.len() > MAX_NAMED).then(|| OTHERS.to_owned()));
    format!("{} {} {}", columns.values().sum::<u64>(), kind.words().1, names.join(" and "))
}

/// Stored bytes, as a message shows them: in quotes, and cut short.
#[derive(Debug, Clone, Copy)]
pub struct Shown<'a>(pub &'a [u8]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, rest) = self.0.split_at(self.0.len().min(80));
        write!(f, "'{}{}'", String::from_utf8_lossy(start), if rest.is_empty() { "" } else { "…" })
    }
}

crate::debug_by_name!(Losses);
