//! The header of an Avro file, and the frames of its blocks.

use std::collections::HashMap;
use std::io::Read;

use seqfile_core::class::unzigzag;
use seqfile_core::storage::Input;
use seqfile_core::{Error, ErrorKind, Result, limits};

pub const MAGIC: &[u8] = b"Obj\x01";
const SYNC_SIZE: usize = 16;
/// Writers end a block at some tens of kilobytes. Each row takes memory before it is known to be there.
const MAX_BLOCK_ROWS: u64 = 1 << 22;

pub struct Header {
    pub notes: HashMap<String, String>,
    sync: Vec<u8>,
}

impl Header {
    pub fn read(input: &mut Input, limit: usize) -> Result<Self> {
        if take(input, MAGIC.len() as u64)? != MAGIC {
            return Err(Error::corrupt("not an Avro file: the header's magic is missing"));
        }
        let mut notes = HashMap::new();
        let text = |input: &mut Input| {
            let size = size(input)?;
            if input.position().saturating_add(size) > limit as u64 {
                return Err(limits::too_large("the header", limit));
            }
            Ok(String::from_utf8_lossy(&take(input, size)?).into_owned())
        };
        while let count @ (..=-1 | 1..) = long(input)? {
            if count < 0 {
                let _size_in_bytes = long(input)?;
            }
            for _ in 0..count.unsigned_abs() {
                notes.insert(text(input)?, text(input)?);
            }
        }
        Ok(Self { notes, sync: take(input, SYNC_SIZE as u64)? })
    }

    /// The number of rows in the next block, and its stored bytes.
    pub fn read_block(&self, input: &mut Input, limit: usize) -> Result<Option<(usize, Vec<u8>)>> {
        if input.peek(1)?.is_empty() {
            return Ok(None);
        }
        let count = size(input)?;
        let size = size(input)?;
        if size > limit as u64 {
            return Err(limits::too_large("the block", limit));
        }
        if count > MAX_BLOCK_ROWS {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("the block has more than the limit of {MAX_BLOCK_ROWS} rows"),
            ));
        }
        let stored = take(input, size)?;
        if take(input, SYNC_SIZE as u64)? != self.sync {
            return Err(Error::corrupt("the block is damaged: its sync marker is wrong"));
        }
        Ok(Some((count as usize, stored)))
    }
}

/// Memory grows only as the bytes arrive.
fn take(input: &mut Input, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count.min(1 << 20) as usize);
    match input.by_ref().take(count).read_to_end(&mut bytes)? as u64 {
        read if read < count => Err(Error::new(ErrorKind::Truncated, "the Avro file is truncated")),
        _ => Ok(bytes),
    }
}

fn long(input: &mut Input) -> Result<i64> {
    let mut zigzag = 0_u64;
    for shift in (0..64).step_by(7) {
        let byte = take(input, 1)?[0];
        zigzag |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(unzigzag(zigzag));
        }
    }
    Err(Error::corrupt("the Avro file is damaged: a number is too long"))
}

fn size(input: &mut Input) -> Result<u64> {
    long(input)?.try_into().map_err(|_| Error::corrupt("the Avro file is damaged: a size is negative"))
}
