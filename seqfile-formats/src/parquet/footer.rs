//! A footer that Hive can read.
//!
//! The library marks floats with a column order that is newer than Hive's Parquet, and has no option against it. Hive
//! then takes the column for another than the one it asked for, and fails. The statistics hold under the usual order too.

use std::io::{self, Write};

use parquet::file::writer::SerializedFileWriter;
use seqfile_core::Result;
use seqfile_core::storage::Output;

use super::from_parquet;

/// Each column's order, in Thrift's compact protocol. The footer ends with a list of them.
const USUAL_ORDER: [u8; 3] = [0x1c, 0, 0];
const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];
/// What follows that list: the end of the struct, its length and the magic.
const TRAILER_SIZE: usize = 9;

/// An output that holds back its last bytes, once [`finish`] asks for that.
pub(super) struct Holding {
    output: Output,
    tail: Option<Vec<u8>>,
}

impl Holding {
    pub fn new(output: Output) -> Self {
        Self { output, tail: None }
    }
}

impl Write for Holding {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.tail {
            Some(tail) => tail.write(bytes),
            None => self.output.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// Ends the file, publishes it, and gives its size.
pub(super) fn finish(mut writer: SerializedFileWriter<Holding>) -> Result<u64> {
    let columns = writer.schema_descr().num_columns();
    writer.inner_mut().tail = Some(Vec::new());
    let Holding { mut output, tail } = writer.into_inner().map_err(from_parquet)?;

    let mut tail = tail.unwrap_or_default();
    let end = tail.len() - TRAILER_SIZE;
    let orders = tail[..end].rchunks_exact_mut(USUAL_ORDER.len()).take(columns);
    orders.filter(|order| *order == TOTAL_ORDER).for_each(|order| order.copy_from_slice(&USUAL_ORDER));
    output.write_all(&tail)?;
    let size = output.position();
    output.commit().map(|()| size)
}
