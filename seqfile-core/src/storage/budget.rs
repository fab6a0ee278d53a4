//! A bound on the bytes that are fetched ahead in the whole process.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// So many bytes, which [`Claim`]s share.
#[derive(Debug)]
pub struct Budget {
    most: u64,
    held: AtomicU64,
}

/// A share of a [`Budget`], until it is dropped.
#[derive(Debug)]
pub struct Claim {
    budget: &'static Budget,
    bytes: u64,
}

impl Budget {
    /// A budget of `most` bytes.
    pub const fn new(most: u64) -> Self {
        Self { most, held: AtomicU64::new(0) }
    }

    /// Whether so many more bytes would fit.
    pub fn has_room(&self, bytes: u64) -> bool {
        self.held.load(Relaxed) + bytes <= self.most
    }

    /// Takes `bytes`, even if they do not fit.
    pub fn claim(&'static self, bytes: u64) -> Claim {
        self.held.fetch_add(bytes, Relaxed);
        Claim { budget: self, bytes }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.budget.held.fetch_sub(self.bytes, Relaxed);
    }
}
