//! The queries of an import: one for the whole, or one for each split.

use seqfile_core::model::Value;
use seqfile_core::{Error, Result};

use super::{Import, Subject};
use crate::sql::driver::Connection;
use crate::sql::{Dialect, literal};

/// The parts of a `SELECT`. The user's SQL always ends a line, as it may end in a comment.
pub(super) struct Selection {
    dialect: Dialect,
    columns: String,
    from: String,
    condition: Option<String>,
    /// The user's query, if nothing is added to it. A subquery could lose its order.
    verbatim: Option<String>,
}

fn statement(sql: &str) -> &str {
    sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace())
}

impl Selection {
    pub fn new(import: &Import, dialect: Dialect) -> Result<Self> {
        let (from, query) = match &import.subject {
            Subject::Table(name) => (dialect.quote_table(name)?, None),
            Subject::Query(sql) => (format!("({}\n) q", statement(sql)), Some(statement(sql).to_owned())),
        };
        let has_columns = !import.columns.is_empty();
        Ok(Self {
            dialect,
            columns: if has_columns { dialect.quote_all(&import.columns)?.join(", ") } else { "*".into() },
            from,
            condition: import.condition.as_ref().map(|sql| format!("({sql}\n)")),
            verbatim: query.filter(|_| !has_columns && import.condition.is_none()),
        })
    }

    /// Reads these columns, if there are any.
    pub fn name_columns(&mut self, names: &[String]) -> Result<()> {
        if !names.is_empty() {
            self.columns = self.dialect.quote_all(names)?.join(", ");
        }
        Ok(())
    }

    pub fn whole(&self) -> String {
        self.verbatim.clone().unwrap_or_else(|| self.select(&self.columns, &[]))
    }

    fn select(&self, list: &str, conditions: &[String]) -> String {
        let conditions: Vec<_> = self.condition.iter().chain(conditions).map(String::as_str).collect();
        let keyword = if conditions.is_empty() { "" } else { " WHERE " };
        format!("SELECT {list} FROM {}{keyword}{}", self.from, conditions.join(" AND "))
    }

    pub fn count(&self, connection: &mut dyn Connection, query: Option<&str>) -> Result<u64> {
        let query = query.map_or_else(|| self.select("COUNT(*)", &[]), |sql| statement(sql).into());
        let mut text = Vec::new();
        connection.first_value(&query)?.unwrap_or(Value::Null).write_plain(&mut text);

        let count = String::from_utf8_lossy(&text).parse::<f64>();
        Ok(count.map_err(|_| Error::usage("the count query must give a number"))? as u64)
    }

    /// Takes the bounds from the data, so that any type that sorts will do, however skewed its values are.
    pub fn key_ranges(
        &self,
        connection: &mut dyn Connection,
        column: &str,
        splits: u64,
        rows_each: u64,
    ) -> Result<Vec<String>> {
        let column = self.dialect.quote(column)?;
        connection.describe(&self.select(&column, &["1 = 0".into()]))?;

        // A range keeps all the earlier lower bounds. So the ranges cannot overlap even where `<` and `ORDER BY`
        // disagree, as they do for MySQL's enums.
        let mut queries = Vec::new();
        let mut lower = vec![format!("{column} IS NOT NULL")];
        for _ in 1..splits {
            let page = self.dialect.page(rows_each - 1, Some(1));
            let last = format!("{} ORDER BY {column} {page}", self.select(&column, &lower));
            // A value that has no literal cannot be a bound, which only makes the splits uneven.
            let Some(Ok(bound)) =
                connection.first_value(&last)?.map(|value| literal::of(self.dialect, &value))
            else {
                break;
            };

            queries
                .push(self.select(&self.columns, &[&lower[..], &[format!("{column} <= {bound}")]].concat()));
            lower.push(format!("{column} > {bound}"));
        }

        let rest = format!("({} OR {column} IS NULL)", lower.join(" AND "));
        queries.push(self.select(&self.columns, &[rest]));
        Ok(queries)
    }

    /// The last range is open, so a count that is too low loses nothing.
    pub fn row_ranges(
        &self,
        connection: &mut dyn Connection,
        order: &[String],
        splits: u64,
        rows_each: u64,
    ) -> Result<Vec<String>> {
        let order = self.dialect.quote_all(order)?.join(", ");
        let counts = self.select("COUNT(*)", &[]);
        let first = self.dialect.page(0, Some(1));
        let tie = format!("{counts} GROUP BY {order} HAVING COUNT(*) > 1 ORDER BY {order} {first}");
        if connection.first_value(&tie)?.is_some() {
            return Err(Error::value(format!(
                "some rows tie in the order {order}, so they could repeat or vanish"
            ))
            .suggest("order by a unique key, or use {split_by}"));
        }

        let all = self.select(&self.columns, &[]);
        let page = |split| self.dialect.page(split * rows_each, (split + 1 < splits).then_some(rows_each));
        Ok((0..splits).map(|split| format!("{all} ORDER BY {order} {}", page(split))).collect())
    }
}
