//! The table that an export fills, and the statements that make and fill it.

use seqfile_core::model::{Fields, Type};
use seqfile_core::{Error, Result};

use super::Dialect;
use super::dialect::is_sqlite_number;

#[derive(Clone)]
pub(super) struct Table {
    pub dialect: Dialect,
    /// Quoted, as are the columns.
    pub name: String,
    pub columns: Vec<String>,
    /// Without quotes and schema.
    pub bare_name: String,
    pub fields: Fields,
    /// The places of the columns on which rows are merged. Without any, rows are only added.
    pub key: Vec<usize>,
    /// Whether a clash in SQLite is an error, whatever the table's `ON CONFLICT` clauses say.
    pub overrules_conflict_clauses: bool,
}

impl Table {
    pub fn new(dialect: Dialect, name: &str, fields: Fields, key: &[String]) -> Result<Self> {
        let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
        let place = |wanted: &String| {
            names.iter().position(|name| name == wanted).ok_or_else(|| {
                Error::usage(format!(
                    "there is no column '{wanted}'; the columns are {:.400}",
                    names.join(", ")
                ))
            })
        };

        let key = key.iter().map(place).collect::<Result<_>>()?;
        Ok(Self {
            dialect,
            name: dialect.quote_table(name)?,
            columns: dialect.quote_all(&names)?,
            bare_name: name.rsplit('.').next().unwrap_or(name).into(),
            fields,
            key,
            overrules_conflict_clauses: false,
        })
    }

    /// Drops the columns at `places`, none of which is in the key.
    pub fn remove_columns(&mut self, places: &[usize]) {
        let kept: Vec<_> = (0..self.columns.len()).filter(|place| !places.contains(place)).collect();
        self.columns = kept.iter().map(|&place| self.columns[place].clone()).collect();
        self.fields = kept.iter().map(|&place| self.fields[place].clone()).collect();
        self.key = self.key.iter().map(|place| kept.partition_point(|other| other < place)).collect();
    }

    pub fn column_list(&self) -> String {
        self.columns.join(", ")
    }

    pub fn key_list(&self) -> String {
        self.each(true, ", ", str::to_owned)
    }

    /// Joins a phrase for each column in the key, or for each outside it.
    fn each(&self, in_key: bool, separator: &str, phrase: impl Fn(&str) -> String) -> String {
        let chosen = self.columns.iter().enumerate().filter(|(place, _)| self.key.contains(place) == in_key);
        chosen.map(|(_, column)| phrase(column)).collect::<Vec<_>>().join(separator)
    }

    pub fn create(&self) -> String {
        let define = |(place, column): (usize, &String)| {
            let data_type = self.fields[place].data_type();
            if self.key.contains(&place) {
                format!("{column} {}", self.dialect.key_type(data_type, self.key.len()))
            } else {
                format!("{column} {}", self.dialect.column_type(data_type))
            }
        };

        let mut lines: Vec<_> = self.columns.iter().enumerate().map(define).collect();
        if !self.key.is_empty() {
            lines.push(format!("PRIMARY KEY ({})", self.key_list()));
        }
        let options =
            if self.dialect == Dialect::Mysql { " ENGINE=InnoDB CHARACTER SET utf8mb4" } else { "" };
        format!("CREATE TABLE {} (\n  {}\n){options}", self.name, lines.join(",\n  "))
    }

    /// Names the decimals that a new SQLite table can only hold as text.
    pub fn warn_of_text_decimals(&self) {
        for field in self.fields.iter().filter(|_| self.dialect == Dialect::Sqlite) {
            let name = field.name();
            let data_type = field.data_type();
            if matches!(data_type, Type::Decimal { .. }) && !is_sqlite_number(data_type) {
                log::warn!(
                    "SQLite's numbers cannot hold every {data_type}, so the column {name} is text; \
                     to compare or sort it, CAST it AS REAL"
                );
            }
        }
    }

    /// A query that gives no rows, and fails unless the table has all the columns.
    pub fn probe(&self) -> String {
        format!("SELECT {} FROM {} WHERE 1 = 0", self.column_list(), self.name)
    }

    /// What stands before and after the values of a row, which commas separate. In an `INSERT`, `), (` may
    /// separate several rows.
    pub fn around_values(&self) -> (String, String) {
        let name = &self.name;
        let columns = self.column_list();
        if self.key.is_empty() || !matches!(self.dialect, Dialect::Oracle | Dialect::Ansi) {
            let verb = if self.overrules_conflict_clauses { "INSERT OR ABORT" } else { "INSERT" };
            // As `COPY` does, we bring our own values for an identity column.
            let own = if self.dialect == Dialect::Postgres { " OVERRIDING SYSTEM VALUE" } else { "" };
            return (
                format!("{verb} INTO {name} ({columns}){own} VALUES ("),
                format!("){}", self.on_conflict()),
            );
        }

        let (before, after) = match self.dialect {
            Dialect::Oracle => {
                (format!("WITH v ({columns}) AS (SELECT "), " FROM dual) SELECT * FROM v) s".into())
            }
            _ => ("VALUES (".into(), format!(")) s ({columns})")),
        };
        let matches = self.each(true, " AND ", |column| format!("t.{column} = s.{column}"));
        let update = match self.each(false, ", ", |column| format!("{column} = s.{column}")) {
            changes if changes.is_empty() => changes,
            changes => format!("\nWHEN MATCHED THEN UPDATE SET {changes}"),
        };
        let values: Vec<_> = self.columns.iter().map(|column| format!("s.{column}")).collect();
        let insert = format!("\nWHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({})", values.join(", "));
        (format!("MERGE INTO {name} t USING ({before}"), format!("{after} ON ({matches}){update}{insert}"))
    }

    /// The clause that makes an `INSERT` an upsert, if there is a key.
    pub fn on_conflict(&self) -> String {
        let is_all_key = self.key.len() == self.columns.len();
        match self.dialect {
            _ if self.key.is_empty() => String::new(),
            Dialect::Mysql => {
                let changes = self.each(false, "", |column| format!(", {column} = VALUES({column})"));
                format!(" ON DUPLICATE KEY UPDATE {}{changes}", self.same_key_guard())
            }
            _ if is_all_key => format!(" ON CONFLICT ({}) DO NOTHING", self.key_list()),
            _ => {
                let changes = self.each(false, ", ", |column| format!("{column} = excluded.{column}"));
                format!(" ON CONFLICT ({}) DO UPDATE SET {changes}", self.key_list())
            }
        }
    }

    /// MySQL updates whichever row is in the way, on any unique index. This assignment changes nothing, but fails
    /// unless that row has the same key: in strict mode, a cast of words to a number is an error that quotes them.
    fn same_key_guard(&self) -> String {
        const REFUSAL: &str = "a row with another key has the same value in a unique index";

        let is_same = self.each(true, " AND ", |column| format!("{column} = VALUES({column})"));
        let column = &self.columns[self.key[0]];
        format!("{column} = IF(CAST(IF({is_same}, '1', '{REFUSAL}') AS SIGNED), {column}, NULL)")
    }

    /// The statement for `rows` rows, with a `?` for each value.
    pub fn with_parameters(&self, rows: usize) -> String {
        let (before, after) = self.around_values();
        let row = vec!["?"; self.columns.len()].join(", ");
        format!("{before}{}{after}", vec![row; rows].join("), ("))
    }
}
