//! Two inputs compared as bags of rows, whatever their formats, order, files and partitioning.
//!
//! ```
//! use seqfile_core::{Reader, storage::Location};
//! use seqfile_join::diff::{Diff, Input};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
//! # let (old, new) = (path, path);
//! let input = |path| Input::new(path, move || Reader::builder().source(Location::from(path).open()?));
//! let report = Diff::new().run(input(old), input(new))?;
//! assert!(report.is_equal(), "{report}");
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! Columns are matched by name, and each cell is written in a form that equal values share. The SHA-256 of each row is
//! added to a sum, so order plays no part and nothing is kept. Smaller sums, by bucket of rows, tell where two
//! inputs differ. A second reading then picks up the rows of a few buckets that disagree, and sums up each column.

mod audit;
mod canonical;
mod columns;
mod digest;
mod examples;
mod json_tree;
mod matching;
mod proof;
mod report;
mod row;
mod serialized;
mod sums;
mod theirs;

use seqfile_classes::calendar::Zone;
use seqfile_core::{Error, ErrorKind, Result};

pub use audit::Audit;
pub use digest::Digest;
pub use proof::{Proof, ProofSide};
pub use report::{Example, Partition, Report, Side, Summary};

use examples::Suspects;
use matching::Matching;
use seqfile_table::Stream;
use sums::{Extras, Sums};

/// What an input's format cannot tell about its values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Each value has its own type.
    #[default]
    Typed,
    /// CSV: bytes are base64, and `""` is null where no text can stand.
    Csv,
    /// JSONL: bytes are base64, and a line has a key even if its row had none.
    Jsonl,
}

/// One of the two things to compare.
pub struct Input<'a> {
    name: String,
    open: Box<dyn FnMut() -> Result<Stream> + 'a>,
    form: Form,
    is_repeatable: bool,
}

impl<'a> Input<'a> {
    /// The records that `open` gives. If the inputs differ, it is called a second time.
    pub fn new<S: Into<Stream>>(name: impl Into<String>, mut open: impl FnMut() -> Result<S> + 'a) -> Self {
        let open = Box::new(move || open().map(Into::into));
        Self { name: name.into(), open, form: Form::Typed, is_repeatable: true }
    }

    /// Records that can be read only once, as a pipe's. The report then has no examples.
    pub fn once(name: impl Into<String>, source: impl Into<Stream>) -> Self {
        let mut source = Some(source.into());
        let open = move || source.take().ok_or_else(|| Error::usage("the input cannot be read again"));
        Self { is_repeatable: false, ..Self::new(name, open) }
    }

    /// Says what its format cannot tell.
    pub fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    fn serialized(mut self) -> Self {
        Self::new(self.name, move || (self.open)().map(serialized::records))
    }
}

/// The options for comparing.
#[derive(Debug, Clone)]
pub struct Diff {
    examples: usize,
    zone: Zone,
    audits: bool,
}

impl Diff {
    /// Shows up to five rows of each side, and takes wall clocks for UTC.
    pub fn new() -> Self {
        Self { examples: 5, zone: Zone::UTC, audits: false }
    }

    /// How many rows that only it has to show of each side. With 0, nothing is read twice.
    pub fn examples(self, examples: usize) -> Self {
        Self { examples, ..self }
    }

    /// Whether to give each column an [`Audit`] too, which takes a little longer.
    pub fn audit(self, audits: bool) -> Self {
        Self { audits, ..self }
    }

    /// The zone of the wall clocks in a column that holds instants on the other side.
    pub fn timezone(self, zone: Option<Zone>) -> Self {
        Self { zone: zone.unwrap_or(Zone::UTC), ..self }
    }

    /// Reads both inputs to their ends.
    ///
    /// If records of the same classes turn out not to decode, as a Text that is not UTF-8 does not, it starts again
    /// and compares their serialized bytes.
    pub fn run(&self, mut a: Input<'_>, mut b: Input<'_>) -> Result<Report> {
        let sources = ((a.open)()?, (b.open)()?);
        let has_bytes = a.is_repeatable
            && b.is_repeatable
            && serialized::are_alike(sources.0.schema(), sources.1.schema());
        match self.compare(&mut a, &mut b, sources) {
            Err(error) if has_bytes && matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Value) => {
                let mut a = a.serialized();
                let mut b = b.serialized();
                let sources = ((a.open)()?, (b.open)()?);
                let mut report = self.compare(&mut a, &mut b, sources)?;
                report
                    .notes
                    .push(format!("records are compared as serialized bytes: {}", error.bare_message()));
                Ok(report)
            }
            outcome => outcome,
        }
    }

    fn compare(
        &self,
        a: &mut Input<'_>,
        b: &mut Input<'_>,
        (source_a, source_b): (Stream, Stream),
    ) -> Result<Report> {
        let matching = Matching::new((source_a.schema(), a.form), (source_b.schema(), b.form), &self.zone);
        let losses = [source_a.schema().losses().clone(), source_b.schema().losses().clone()];
        let may_read_again = self.examples > 0 && a.is_repeatable && b.is_repeatable;
        let extras = Extras { audits: self.audits, columns: !may_read_again };
        let mut sums_a = Sums::of(source_a.into_table(), &matching.a, extras)?;
        let mut sums_b = Sums::of(source_b.into_table(), &matching.b, extras)?;

        let mut report = Report::new((&a.name, &sums_a), (&b.name, &sums_b), &matching);
        for (side, losses) in [&mut report.a, &mut report.b].into_iter().zip(losses) {
            (side.losses, side.left_out) = (losses.counts(), losses.left_out());
        }
        if sums_a.total == sums_b.total {
            return Ok(report);
        }
        if may_read_again {
            let suspects = Suspects::new(&sums_a, &sums_b, self.examples);
            let (rows_a, rows_b);
            (rows_a, sums_a.columns) = suspects.find((a.open)()?.into_table(), &matching.a)?;
            (rows_b, sums_b.columns) = suspects.find((b.open)()?.into_table(), &matching.b)?;
            report.a.examples = examples::surplus(&rows_a, &rows_b, self.examples);
            report.b.examples = examples::surplus(&rows_b, &rows_a, self.examples);
        } else if self.examples > 0 {
            report.notes.push("no rows are shown, since a pipe cannot be read twice".into());
        }
        let differing = sums_a.columns.differing(&sums_b.columns, (sums_a.total.rows, sums_b.total.rows));
        report.differing_columns =
            differing.into_iter().map(|place| matching.a.cells[place].name.clone()).collect();
        Ok(report)
    }
}

impl Default for Diff {
    fn default() -> Self {
        Self::new()
    }
}

seqfile_core::debug_by_name!(Input<'a>);
