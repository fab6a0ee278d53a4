//! What the comparison of two databases found, as text and as JSON.

use std::fmt;

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_core::wording::{counted, worded};

use super::Report;
use super::report::{json_of, names, object, text};

/// Two databases, compared table by table. It prints as a line for each table, with more where there is more to say.
#[derive(Debug, Default)]
pub struct Proof {
    /// The first database.
    pub a: ProofSide,
    /// The second.
    pub b: ProofSide,
    /// The name of each table that both have, with what was found, or why it could not be compared.
    pub tables: Vec<(String, Result<Report>)>,
}

/// What is said of one database alone.
#[derive(Debug, Default)]
pub struct ProofSide {
    /// Its path or URL.
    pub name: String,
    /// The tables that only it has.
    pub own_tables: Vec<String>,
    /// The views that only it has. They hold no rows, and so make no difference.
    pub own_views: Vec<String>,
    /// The tables and views that the user left out.
    pub not_chosen: Vec<String>,
}

impl Proof {
    /// Whether both have the same tables, and each was read on both sides and found equal.
    pub fn is_equal(&self) -> bool {
        self.equal_tables() == self.all_tables()
    }

    fn equal_tables(&self) -> usize {
        self.tables.iter().filter(|(_, outcome)| outcome.as_ref().is_ok_and(Report::is_equal)).count()
    }

    fn all_tables(&self) -> usize {
        self.tables.len() + self.a.own_tables.len() + self.b.own_tables.len()
    }

    /// All of it as one line of JSON.
    pub fn to_json(&self) -> String {
        let side = |side: &ProofSide| {
            object([
                ("path", text(&side.name)),
                ("own_tables", names(&side.own_tables)),
                ("own_views", names(&side.own_views)),
                ("not_chosen", names(&side.not_chosen)),
            ])
        };
        let table = |(name, outcome): &(String, Result<Report>)| {
            let mut members = vec![("table", text(name))];
            match outcome {
                Ok(report) => members.extend(report.members()),
                Err(error) => members.extend([("equal", Value::Bool(false)), ("error", text(error))]),
            }
            object(members)
        };
        json_of(&object([
            ("equal", Value::Bool(self.is_equal())),
            ("a", side(&self.a)),
            ("b", side(&self.b)),
            ("tables", Value::List(self.tables.iter().map(table).collect())),
        ]))
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", if self.is_equal() { "equal" } else { "different" })?;
        writeln!(f, "A: {}\nB: {}", self.a.name, self.b.name)?;
        for (name, outcome) in &self.tables {
            match outcome {
                Ok(report) => write_table(f, name, report)?,
                Err(error) => writeln!(f, "{name}: not compared: {error}")?,
            }
        }

        let left_out = worded("left out by {tables}");
        for (letter, side) in [("A", &self.a), ("B", &self.b)] {
            let lists = [
                ("tables only", &side.own_tables),
                ("views only", &side.own_views),
                (&left_out, &side.not_chosen),
            ];
            for (what, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
                writeln!(f, "{what} in {letter}: {}", names.join(", "))?;
            }
        }
        writeln!(f, "tables that are equal: {} of {}", self.equal_tables(), self.all_tables())
    }
}

fn write_table(f: &mut fmt::Formatter<'_>, name: &str, report: &Report) -> fmt::Result {
    let has_remarks = !report.notes.is_empty() || !report.a.losses.is_empty() || !report.b.losses.is_empty();
    if report.is_equal() && !has_remarks {
        let total = report.a.total;
        return writeln!(f, "{name}: equal, {}, digest {}", counted(total.rows, "row"), total.digest);
    }
    writeln!(f, "{name}: {}", report.to_string().trim_end().replace('\n', "\n  "))
}
