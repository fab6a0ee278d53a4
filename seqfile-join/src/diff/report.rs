//! What a comparison found, as text and as JSON.

use std::collections::BTreeSet;
use std::fmt;

use seqfile_core::loss::{LeftOut, LossCount};
use seqfile_core::model::Value;
use seqfile_core::wording::{counted, worded};

use super::Audit;
use super::Digest;
use super::matching::{Matching, Reading};
use super::sums::Sums;

/// What a comparison found. It prints as a few lines for a person, without the partitions that are equal.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report {
    /// The first input.
    pub a: Side,
    /// The second input.
    pub b: Side,
    /// The columns that both have, in the order in which digests take them.
    pub columns: Vec<String>,
    /// Those of them whose values differ, each column taken as a bag of its own. With more rows on one side,
    /// those in which the other side is seen to have values of its own.
    pub differing_columns: Vec<String>,
    /// The first input's partitions or, if it has none, the second's. The other's rows are grouped in the same way.
    pub partitions: Vec<Partition>,
    /// What was taken for granted or left out.
    pub notes: Vec<String>,
    /// The files that were read only up to their damage. Nothing is known of the rest, so the inputs are not equal.
    pub damaged_files: Vec<String>,
}

/// What was found of one input.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Side {
    /// Its name.
    pub name: String,
    /// All its rows, in the columns that both have.
    pub total: Summary,
    /// The columns that only it has.
    pub own_columns: Vec<String>,
    /// Some rows that it has more often than the other.
    pub examples: Vec<Example>,
    /// What it stores that was not compared.
    pub losses: Vec<LossCount>,
    /// Its files and folders that were not read.
    pub left_out: Vec<LeftOut>,
    /// Under [`Diff::audit`](super::Diff::audit), the name and the figures of each column that both have.
    pub audits: Vec<(String, Audit)>,
}

/// A bag of rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many there are.
    pub rows: u64,
    /// What they hold.
    pub digest: Digest,
}

/// The rows of each input that have the same values in the partition columns.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Partition {
    /// Those values, as in `year=2020/month=1`.
    pub name: String,
    /// The first input's rows.
    pub a: Summary,
    /// The second input's rows.
    pub b: Summary,
}

/// A row that one input has more often than the other.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Example {
    /// The row as a JSON object. Long cells are cut short.
    pub row: String,
    /// How many times more.
    pub times: u64,
}

impl Report {
    pub(super) fn new(a: (&str, &Sums), b: (&str, &Sums), matching: &Matching) -> Self {
        // A folder without files does not know its columns, and is what an empty table may become.
        let are_empty =
            a.1.total.rows + b.1.total.rows == 0 && !(matching.a.knows_columns && matching.b.knows_columns);
        let side = |(name, sums): (&str, &Sums), reading: &Reading| Side {
            name: name.into(),
            total: sums.total,
            own_columns: if are_empty { Vec::new() } else { reading.unmatched.clone() },
            examples: Vec::new(),
            losses: Vec::new(),
            left_out: Vec::new(),
            audits: named_audits(sums, reading),
        };
        let side_a = side(a, &matching.a);
        let side_b = side(b, &matching.b);
        let a = a.1;
        let b = b.1;

        let partition = |key: &Vec<u8>| {
            let ours = a.partitions.get(key);
            let theirs = b.partitions.get(key);
            let summary =
                |found: Option<&(String, Summary)>| found.map(|(_, summary)| *summary).unwrap_or_default();
            Some(Partition { name: ours.or(theirs)?.0.clone(), a: summary(ours), b: summary(theirs) })
        };
        let keys: BTreeSet<_> = a.partitions.keys().chain(b.partitions.keys()).collect();
        let mut partitions: Vec<_> = keys.into_iter().filter_map(partition).collect();
        partitions.sort_by(|left, right| left.name.cmp(&right.name));

        Self {
            a: side_a,
            b: side_b,
            columns: matching
                .a
                .cells
                .iter()
                .filter(|cell| !cell.is_for_others())
                .map(|cell| cell.name.clone())
                .collect(),
            differing_columns: Vec::new(),
            partitions,
            notes: matching.notes.clone(),
            damaged_files: Vec::new(),
        }
    }

    /// Whether the inputs have the same columns and the same rows, each as often.
    pub fn is_equal(&self) -> bool {
        let have_same_columns = self.a.own_columns.is_empty() && self.b.own_columns.is_empty();
        self.a.total == self.b.total && have_same_columns && self.damaged_files.is_empty()
    }

    /// All of it as one line of JSON.
    pub fn to_json(&self) -> String {
        json_of(&object(self.members()))
    }

    /// The members of its JSON object.
    pub(super) fn members(&self) -> Vec<(&'static str, Value<'static>)> {
        let summary =
            |summary: Summary| [("rows", Value::Int(summary.rows as i64)), ("digest", text(summary.digest))];
        let example = |example: &Example| {
            object([
                ("row", Value::Json(example.row.clone().into())),
                ("times", Value::Int(example.times as i64)),
            ])
        };
        let side = |side: &Side| {
            let examples = Value::List(side.examples.iter().map(example).collect());
            let loss = |loss: &LossCount| {
                let column = loss.column.as_ref().map_or(Value::Null, text);
                object([
                    ("kind", text(loss.kind)),
                    ("column", column),
                    ("count", Value::Int(loss.count as i64)),
                ])
            };
            let left_out =
                |file: &LeftOut| object([("path", text(&file.path)), ("reason", text(&file.reason))]);
            let sums = side.audits.iter().map(|(name, audit)| (text(name), audit.to_value()));
            let more = [
                ("own_columns", names(&side.own_columns)),
                ("examples", examples),
                ("losses", Value::List(side.losses.iter().map(loss).collect())),
                ("left_out", Value::List(side.left_out.iter().map(left_out).collect())),
                ("sums", Value::Map(sums.collect())),
            ];
            object([("path", text(&side.name))].into_iter().chain(summary(side.total)).chain(more))
        };
        let partition = |partition: &Partition| {
            object([
                ("name", text(&partition.name)),
                ("equal", Value::Bool(partition.a == partition.b)),
                ("a", object(summary(partition.a))),
                ("b", object(summary(partition.b))),
            ])
        };
        vec![
            ("equal", Value::Bool(self.is_equal())),
            ("a", side(&self.a)),
            ("b", side(&self.b)),
            ("columns", names(&self.columns)),
            ("differing_columns", names(&self.differing_columns)),
            ("partitions", Value::List(self.partitions.iter().map(partition).collect())),
            ("notes", names(&self.notes)),
            ("damaged_files", names(&self.damaged_files)),
        ]
    }
}

fn named_audits(sums: &Sums, reading: &Reading) -> Vec<(String, Audit)> {
    let columns = reading.cells.iter().zip(&sums.audits).filter(|(cell, _)| !cell.is_for_others());
    columns.map(|(cell, audit)| (cell.name.clone(), audit.clone())).collect()
}

pub(super) fn names(names: &[String]) -> Value<'static> {
    Value::List(names.iter().map(text).collect())
}

pub(super) fn text(text: impl ToString) -> Value<'static> {
    Value::String(text.to_string().into())
}

pub(super) fn object(members: impl IntoIterator<Item = (&'static str, Value<'static>)>) -> Value<'static> {
    Value::Map(members.into_iter().map(|(name, value)| (text(name), value)).collect())
}

pub(super) fn json_of(value: &Value<'_>) -> String {
    let mut json = Vec::new();
    value.write_json(&mut json);
    String::from_utf8_lossy(&json).into_owned()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides = [("A", &self.a), ("B", &self.b)];
        writeln!(f, "{}", if self.is_equal() { "equal" } else { "different" })?;
        for (letter, Side { name, total, .. }) in sides {
            writeln!(f, "{letter}: {}, digest {}, {name}", counted(total.rows, "row"), total.digest)?;
        }
        for (letter, side) in sides.iter().filter(|(_, side)| !side.own_columns.is_empty()) {
            writeln!(f, "columns only in {letter}: {}", side.own_columns.join(", "))?;
        }
        if self.columns.is_empty() && !self.is_equal() {
            writeln!(
                f,
                "{}",
                worded(
                    "no column has the same name on both sides; name the columns with {ddl} or {value_as}"
                )
            )?;
        }
        if !self.differing_columns.is_empty() {
            writeln!(f, "columns that differ: {}", self.differing_columns.join(", "))?;
        } else if self.a.total != self.b.total && self.a.total.rows == self.b.total.rows {
            writeln!(f, "each column has the same values, but in other rows")?;
        }

        let differing: Vec<_> =
            self.partitions.iter().filter(|partition| partition.a != partition.b).collect();
        if !self.partitions.is_empty() {
            writeln!(f, "partitions that differ: {} of {}", differing.len(), self.partitions.len())?;
        }
        for Partition { name, a, b } in differing {
            writeln!(f, "  {name}: {} in A, {} in B", counted(a.rows, "row"), b.rows)?;
        }
        for (letter, side) in sides.iter().filter(|(_, side)| !side.examples.is_empty()) {
            writeln!(f, "some rows only in {letter}:")?;
            side.examples.iter().try_for_each(|Example { row, times }| match times {
                1 => writeln!(f, "  {row}"),
                _ => writeln!(f, "  {row} ({times} times)"),
            })?;
        }
        for (letter, side) in sides {
            for LossCount { kind, column, count, .. } in &side.losses {
                let column = column.as_ref().map_or(String::new(), |name| format!(" in {name}"));
                writeln!(f, "not compared in {letter}: {count} of the kind {kind}{column}")?;
            }
        }
        for file in &self.damaged_files {
            writeln!(f, "not read to its end: {file}")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "note: {note}"))
    }
}
