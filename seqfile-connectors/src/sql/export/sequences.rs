//! PostgreSQL's sequences, which do not notice the numbers that a load brings, and would hand them out again.

use seqfile_core::Result;
use seqfile_core::model::Value;

use crate::sql::table::Table;
use crate::sql::{Dialect, literal};

/// The statement that moves the sequences of the loaded columns past their values, and never back.
pub(super) fn advance(table: &Table) -> Result<Option<String>> {
    if table.dialect != Dialect::Postgres {
        return Ok(None);
    }
    let string = |text: &str| literal::of(Dialect::Postgres, &Value::String(text.into()));
    let columns = table.fields.iter().map(|field| string(field.name())).collect::<Result<Vec<_>>>()?;
    let name = string(&table.name)?;
    let columns = columns.join(", ");

    let block = format!(
        "DECLARE s record; BEGIN FOR s IN SELECT c, seqrelid::regclass AS id, seqincrement > 0 AS rises \
         FROM unnest(ARRAY[{columns}]) c JOIN pg_sequence ON seqrelid = pg_get_serial_sequence({name}, c)::regclass \
         LOOP EXECUTE format('SELECT setval(%L, edge) FROM (SELECT %s(%I)::bigint AS edge FROM %s) t, %s \
         WHERE edge %s last_value OR edge = last_value AND NOT is_called', \
         s.id, CASE WHEN s.rises THEN 'max' ELSE 'min' END, s.c, {name}, s.id, CASE WHEN s.rises THEN '>' ELSE '<' END); \
         END LOOP; END"
    );
    Ok(Some(format!("DO {}", string(&block)?)))
}
