//! A table that is about to be changed, whatever its format.

use std::collections::BTreeSet;

use seqfile_core::{Error, Result};
use seqfile_table::TableField;
use seqfile_table::written::Commit;

use crate::{FilePath, Snapshot};

/// The property that holds a [mark](Change::mark).
pub(crate) const MARK_PROPERTY: &str = "seqtool.notes";

/// A table as it was when it was opened. Its commit fails if anybody has changed it since.
pub trait Target: Send {
    /// What it holds, unless it is yet to be made.
    fn snapshot(&self) -> Option<&Snapshot>;

    /// The `wanted` columns as new files must hold them: in the format's types, and with the table's ids.
    ///
    /// If the table `keeps_rows` that it has, columns can only be added.
    fn declare(
        &self,
        wanted: &[TableField],
        partition_columns: &[String],
        keeps_rows: bool,
    ) -> Result<Vec<TableField>>;

    /// What makes `change`, along with the files that it is given, one snapshot. If nothing differs, it makes none.
    fn begin(self: Box<Self>, change: Change) -> Box<dyn Commit>;
}

/// What a commit does besides adding files.
#[derive(Debug, Clone, Default)]
pub struct Change {
    /// As the table [declared](Target::declare) them.
    pub columns: Vec<TableField>,
    /// The columns of which [`WrittenFile::partition`](seqfile_table::written::WrittenFile::partition) has the values.
    pub partition_columns: Vec<String>,
    /// The files whose rows no longer count. They are not deleted, as earlier snapshots have them.
    pub removed: BTreeSet<FilePath>,
    /// The table's comment, if it is to get one.
    pub comment: Option<String>,
    /// Any text, which the table keeps through other writers' commits. By it a job knows which of its runs counted.
    pub mark: String,
}

impl Change {
    /// Whether a table that is `current` would stay as it is, if no file is added.
    pub(crate) fn is_idle(&self, current: &Snapshot) -> bool {
        self.removed.is_empty()
            && self.columns == current.columns
            && (self.comment.is_none() || self.comment == current.comment)
            && self.mark == current.mark.as_deref().unwrap_or_default()
    }

    /// The partition columns, in their order.
    pub(crate) fn partition_fields(&self) -> Vec<&TableField> {
        let field = |name: &String| self.columns.iter().find(|column| column.name == *name);
        self.partition_columns.iter().filter_map(field).collect()
    }
}

/// The refusal to write to a table that has `what`.
pub(crate) fn unwritable(what: &str) -> Error {
    Error::unsupported(format!("the table has {what}, so it cannot be written to here"))
        .hint("write to another folder")
}
