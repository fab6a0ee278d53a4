//! How far one stored value may nest and grow. Back references and items of no bytes would know no bound.

use std::cell::Cell;

use seqfile_core::limits::{self, DEFAULT_MAX_SIZE, MAX_DEPTH};
use seqfile_core::model::Value;
use seqfile_core::{Error, ErrorKind, Result};

/// How many parts and bytes of text each stored byte may stand for. It bounds what a batch of records prints.
const MAX_GROWTH: usize = 1000;

/// The memory that even a small value may take. A larger one may take as much as it could without references.
const BASE_MEMORY: usize = 64 << 20;
const MEMORY_PER_BYTE: usize = 2 * size_of::<Value<'_>>();

pub(crate) struct Budget {
    stored_size: usize,
    growth: Cell<usize>,
    memory: Cell<usize>,
    depth: Cell<usize>,
}

impl Budget {
    pub fn new(stored: &[u8]) -> Self {
        Self::of_size(stored.len())
    }

    pub fn of_size(size: usize) -> Self {
        let memory = size.saturating_mul(MEMORY_PER_BYTE).min(DEFAULT_MAX_SIZE.saturating_add(size));
        Self {
            stored_size: size,
            growth: size.saturating_add(16).saturating_mul(MAX_GROWTH).into(),
            memory: memory.saturating_add(BASE_MEMORY).into(),
            depth: 0.into(),
        }
    }

    /// Pays for one part, and runs `read` one level deeper.
    pub fn nested<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.depth.get() > MAX_DEPTH {
            return Err(limits::too_deep("the value"));
        }
        self.parts(1)?;
        self.depth.update(|depth| depth + 1);
        let part = read();
        self.depth.update(|depth| depth - 1);
        part
    }

    pub fn parts(&self, count: usize) -> Result<()> {
        self.spend(count, count.saturating_mul(size_of::<Value<'_>>()))
    }

    pub fn bytes(&self, count: usize) -> Result<()> {
        self.spend(count, count)
    }

    fn spend(&self, growth: usize, memory: usize) -> Result<()> {
        match (self.growth.get().checked_sub(growth), self.memory.get().checked_sub(memory)) {
            (Some(growth), Some(memory)) => {
                self.growth.set(growth);
                self.memory.set(memory);
                Ok(())
            }
            _ => Err(self.refusal()),
        }
    }

    #[cold]
    fn refusal(&self) -> Error {
        let size = self.stored_size;
        let message =
            format!("a value of {size} bytes is too large once it is spelled out: it grows past the limit");
        Error::new(ErrorKind::Limit, message).suggest("keep its bytes with {value_as=bytes}")
    }
}
