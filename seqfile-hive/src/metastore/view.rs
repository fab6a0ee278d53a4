//! A view, which is a query and has no files.

use seqfile_classes::thrift::Item;

use crate::create::quoted;

/// Presto and Trino keep their views in a comment of the original text, and leave a stub in the expanded one.
const PRESTO_STUB: &str = "/* Presto View */";

/// The definition of a view.
#[derive(Debug, Clone)]
pub struct View {
    name: String,
    columns: Vec<String>,
    query: String,
}

impl View {
    /// The view that Thrift's `Table` describes.
    pub(super) fn of(table: &Item) -> Self {
        let columns = table.field(7).field(1).items().iter().chain(table.field(8).items());
        // The expanded text spells out each `*` as it stood when the view was made, which is what Hive runs.
        let expanded = table.field(11).text();
        let query = match &*expanded {
            "" | PRESTO_STUB => table.field(10).text(),
            _ => expanded,
        };
        Self {
            name: table.field(1).text().into(),
            columns: columns.map(|column| column.field(1).text().into()).collect(),
            query: query.into(),
        }
    }

    /// The `CREATE VIEW` that makes it again.
    pub fn statement(&self) -> String {
        let names: Vec<_> = self.columns.iter().map(|name| quoted(name)).collect();
        let columns = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
        // The query may end in a comment, so the semicolon has a line of its own.
        format!("CREATE VIEW {}{columns} AS\n{}\n;\n", quoted(&self.name), self.query.trim())
    }
}
