//! A script of one transaction, with a statement for each record.

use std::io::Write;
use std::sync::Arc;

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_core::storage::Output;
use seqfile_table::array::RowResult;
use seqfile_table::sink::Encoder;
use seqfile_table::{TableBatch, TableSink};

use super::{Cells, sequences};
use crate::sql::table::Table;
use crate::sql::{Dialect, literal};

/// SQLite's shell goes on after an error, and would commit the other rows. So they gather in this table, from which
/// one statement moves them all.
const STAGE: &str = "temp.seqtool_stage";

pub(super) struct Script {
    output: Output,
    table: Table,
    create: bool,
    statements: Arc<Statements>,
    count: usize,
}

impl Script {
    pub fn start(mut output: Output, table: Table, cells: Cells, create: bool) -> Result<Self> {
        let dialect = table.dialect;
        if dialect == Dialect::Oracle {
            // SQL*Plus would otherwise prompt at each `&`, commit half a script, and carry on after errors.
            output.write_all(b"SET DEFINE OFF EXITCOMMIT OFF\nWHENEVER SQLERROR EXIT FAILURE ROLLBACK\n")?;
        }
        opening(&table, create).iter().try_for_each(|statement| writeln!(output, "{statement};"))?;

        let (before, after) = match dialect {
            Dialect::Sqlite => (format!("INSERT INTO {STAGE} VALUES ("), ")".into()),
            _ => table.around_values(),
        };
        let statements = Arc::new(Statements { dialect, cells, before, after });
        Ok(Self { output, table, create, statements, count: 0 })
    }

    /// The statements between the last row and the commit.
    fn closing(&self) -> Result<Vec<String>> {
        let Self { table, count, .. } = self;
        if table.dialect != Dialect::Sqlite {
            return Ok(sequences::advance(table)?
                .filter(|_| !self.create && *count > 0)
                .into_iter()
                .collect());
        }

        let mut statements = Vec::new();
        if self.create {
            // If the table is there already, it gets no rows.
            let name = literal::of(Dialect::Sqlite, &Value::String(table.bare_name.as_str().into()))?;
            statements
                .push(format!("DELETE FROM {STAGE} WHERE EXISTS (SELECT 1 FROM pragma_table_info({name}))"));
            statements.push(table.create());
        }
        if *count > 0 {
            statements.push(format!(
                "INSERT OR ROLLBACK INTO {} ({})\nSELECT * FROM {STAGE} WHERE (SELECT count(*) FROM {STAGE}) = {count} \
                 ORDER BY _rowid_{}",
                table.name,
                table.column_list(),
                table.on_conflict()
            ));
        }
        statements.push(format!("DROP TABLE IF EXISTS {STAGE}"));
        Ok(statements)
    }
}

fn opening(table: &Table, create: bool) -> Vec<String> {
    let create = create.then(|| table.create());
    let mut statements: Vec<_> = table.dialect.write_settings().iter().map(|&it| it.to_owned()).collect();
    match table.dialect {
        Dialect::Oracle => statements.extend(create),
        // In MySQL, making a table ends the transaction.
        Dialect::Mysql => statements.extend(create.into_iter().chain(["START TRANSACTION".into()])),
        Dialect::Ansi => statements.extend(["START TRANSACTION".into()].into_iter().chain(create)),
        // A time without a zone may meet a column that has one.
        Dialect::Postgres => {
            statements
                .extend(["BEGIN".into(), "SET LOCAL TimeZone = 'UTC'".into()].into_iter().chain(create));
        }
        Dialect::Sqlite => {
            let columns: Vec<_> = (0..table.columns.len()).map(|place| format!("c{place}")).collect();
            statements.extend(["BEGIN".into(), format!("CREATE TABLE {STAGE} ({})", columns.join(", "))]);
        }
    }
    statements
}

impl TableSink for Script {
    /// Statements, and their number.
    type Encoded = (Vec<u8>, usize);

    fn encoder(&self) -> Encoder<Self::Encoded> {
        let statements = self.statements.clone();
        Arc::new(move |batch| Ok((statements.write(batch)?, batch.len())))
    }

    fn append(&mut self, (statements, count): Self::Encoded) -> Result<()> {
        self.count += count;
        Ok(self.output.write_all(&statements)?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.closing()?.iter().try_for_each(|statement| writeln!(self.output, "{statement};"))?;
        self.output.write_all(b"COMMIT;\n")?;
        self.output.commit()
    }
}

struct Statements {
    dialect: Dialect,
    cells: Cells,
    before: String,
    after: String,
}

impl Statements {
    fn write(&self, batch: &mut TableBatch) -> RowResult<Vec<u8>> {
        // SQL*Plus takes only short lines.
        let separator: &[u8] = if self.dialect == Dialect::Oracle { b",\n  " } else { b", " };

        let mut out = Vec::new();
        self.cells.for_each_row(batch, |row| {
            row.for_each(|place, value| {
                out.extend_from_slice(if place == 0 { self.before.as_bytes() } else { separator });
                literal::write(self.dialect, value, &mut out)
            })?;
            Ok(writeln!(out, "{};", self.after)?)
        })?;
        Ok(out)
    }
}
