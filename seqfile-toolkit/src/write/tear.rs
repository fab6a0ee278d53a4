//! Telling the reader of a pipe that its writer failed.

use std::io::{self, Write};
use std::path::Path;

use seqfile_core::Result;

use super::{WriteOptions, WritePlan};

impl WriteOptions {
    /// Ends standard output with a torn record, after writing to it has failed.
    pub fn tear_standard_output(&self) -> Result<()> {
        let plan = WritePlan::new(self.clone(), Path::new("-"), false)?;
        let mut end = plan.format.descriptor().torn_end.to_vec();
        if let Some(codec) = &plan.request.outer_codec {
            codec.compress(&std::mem::take(&mut end), &mut end)?;
        }
        io::stdout().write_all(&end)?;
        Ok(io::stdout().flush()?)
    }
}
