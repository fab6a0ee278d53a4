//! `seqtool join`.

use std::path::PathBuf;

use seqfile_toolkit::join::{Expression, Operation, TableFormat};
use seqfile_toolkit::{Format, Result};

use crate::Job;
use crate::flags::{ReadWriteFlags, SortFlags, keyed};

const AFTER_HELP: &str = "\
In Hadoop: CompositeInputFormat. Sources must be sorted, and have the same parts: `seqtool sort --parts N` sees to both.
With -o, the values are TupleWritables.

Examples:
  seqtool join inner users.seq orders.seq
  seqtool join outer users/ orders/ -o joined.seq
  seqtool join --expr 'inner(a.seq, override(b.seq, c.seq))'";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// inner (keys that all sources have), outer (that any has), or override (values of the last that has the key)
    #[arg(required_unless_present = "expr", requires = "sources")]
    operation: Option<Operation>,

    /// Each a file, or a folder or glob of parts
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,

    /// Nested joins, as CompositeInputFormat.compose spells them or with bare paths
    #[arg(long, conflicts_with = "operation")]
    expr: Option<Expression>,

    #[command(flatten)]
    order: SortFlags,

    #[command(flatten)]
    flags: ReadWriteFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        let mut formats = Vec::new();
        let mut open = |paths: &[PathBuf], format| {
            let files = self.flags.list_as(job, paths, format)?;
            formats.extend(files.formats());
            files.open().map(keyed)
        };

        let tables = match self.expr.clone() {
            Some(expression) => expression.try_map(&mut |table| {
                let paths: Vec<_> = table.paths().iter().map(PathBuf::from).collect();
                open(&paths, table.format().map(format_of))
            })?,
            None => {
                let tables = self.sources.chunks(1).map(|path| open(path, None).map(Expression::Table));
                Expression::Join(self.operation.unwrap_or(Operation::Inner), tables.collect::<Result<_>>()?)
            }
        };
        self.flags.deliver(job, &formats, self.order.sorter().join(tables)?).map(drop)
    }
}

fn format_of(format: TableFormat) -> Format {
    match format {
        TableFormat::KeyValueText => Format::Kv,
        TableFormat::Text => Format::Text,
        _ => Format::Seq,
    }
}
