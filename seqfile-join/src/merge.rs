//! Merging sorted cursors.

use std::hint::select_unpredictable;

use std::sync::Arc;

use seqfile_core::class::{Order, Rank};
use seqfile_core::{Result, Schema};
use seqfile_table::key::restore_nulls;

use crate::Parts;
use crate::cursor::{Cursor, compare};
use crate::feed::Feed;
use crate::ranges::{Combine, Ranges, Share};
use crate::run::Scratch;
use crate::spill::spill;

/// How many inputs are open at once. Each holds a block or two in memory.
const MAX_OPEN_PARTS: usize = 16;
/// How many spilled runs are merged at once. Each holds a window in memory.
const MAX_OPEN_RUNS: usize = 128;

/// The records of several cursors in key order, with ties going to the earlier cursor: a tree of losers.
pub struct Merge<C> {
    cursors: Vec<C>,
    order: Order,
    /// The rank of each cursor's key, or `Rank::END`.
    ranks: Vec<Rank>,
    /// The cursor that lost at each inner node, and at index 0 the winner. Empty before the start.
    losers: Vec<usize>,
}

impl<C: Cursor> Merge<C> {
    pub fn new(cursors: Vec<C>, order: Order) -> Self {
        Self { ranks: vec![Rank::END; cursors.len()], losers: Vec::new(), cursors, order }
    }

    /// The place of the cursor whose record it stands on.
    pub fn winner(&self) -> usize {
        self.losers[0]
    }

    pub fn cursor(&self, place: usize) -> &C {
        &self.cursors[place]
    }

    #[inline(always)]
    fn step(&mut self, index: usize) -> Result<()> {
        self.ranks[index] = self.cursors[index].advance_to_rank(&self.order)?.unwrap_or(Rank::END);
        Ok(())
    }

    fn beats(&self, left: usize, right: usize) -> bool {
        let keys = || (self.cursors[left].record().0, self.cursors[right].record().0);
        compare(&self.order, (self.ranks[left], self.ranks[right]), keys).then(left.cmp(&right)).is_lt()
    }

    /// Plays the first round under `node`, and gives its winner.
    fn play(&mut self, node: usize) -> usize {
        if let Some(cursor) = node.checked_sub(self.cursors.len()) {
            return cursor;
        }
        let left = self.play(2 * node);
        let right = self.play(2 * node + 1);
        let (winner, loser) = if self.beats(left, right) { (left, right) } else { (right, left) };
        self.losers[node] = loser;
        winner
    }

    #[cold]
    fn start(&mut self) -> Result<bool> {
        if self.cursors.is_empty() {
            return Ok(false);
        }
        (0..self.cursors.len()).try_for_each(|index| self.step(index))?;
        self.losers = vec![0; self.cursors.len()];
        self.losers[0] = self.play(1);
        Ok(self.ranks[self.losers[0]] != Rank::END)
    }
}

impl<C: Cursor> Cursor for Merge<C> {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        let Some(&(mut winner)) = self.losers.first() else { return self.start() };
        self.step(winner)?;

        let mut node = (self.cursors.len() + winner) / 2;
        let mut least = self.ranks[winner];
        while node > 0 {
            let rival = self.losers[node];
            let rank = self.ranks[rival];
            let rival_wins = if rank == least { self.beats(rival, winner) } else { rank < least };

            self.losers[node] = select_unpredictable(rival_wins, winner, rival);
            winner = select_unpredictable(rival_wins, rival, winner);
            least = select_unpredictable(rival_wins, rank, least);
            node /= 2;
        }
        self.losers[0] = winner;
        Ok(least != Rank::END)
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        self.cursors[self.losers[0]].record()
    }
}

/// The merging of sorted records of one schema.
#[derive(Clone)]
pub struct Merger {
    pub schema: Arc<Schema>,
    pub order: Order,
    pub scratch: Scratch,
}

impl Combine for Merger {
    const NEEDS_WHOLE_KEYS: bool = false;

    fn combine(&self, shares: Vec<Share>) -> impl Cursor + 'static {
        Merge::new(shares, self.order.clone())
    }
}

impl Merger {
    /// The records of `feeds` in key order, with ties going to the earlier one.
    pub fn merge(&self, feeds: Vec<Feed>) -> Ranges<Self> {
        Ranges::new(self.schema.clone(), feeds, self.order.clone(), self.clone())
    }

    /// Merges spilled runs in passes, until few enough are left to merge at once.
    pub fn reduce(&self, mut runs: Vec<Feed>) -> Result<Vec<Feed>> {
        while runs.len() > MAX_OPEN_RUNS {
            let scratch = self.scratch.fresh();
            let mut left = std::mem::take(&mut runs).into_iter();
            while left.len() > 0 {
                runs.push(spill(self.merge(left.by_ref().take(MAX_OPEN_RUNS).collect()), &scratch)?);
            }
        }
        Ok(runs)
    }

    /// Merges any number of parts, through the scratch file if they are too many to hold open.
    pub fn merge_parts(&self, mut parts: impl Parts) -> Result<Ranges<Self>> {
        let count = parts.part_count();
        let Some(schema) = parts.part_schema().map(crate::with_nulls) else {
            return Ok(self.merge(Vec::new()));
        };
        let mut merge_from = |first: usize| {
            let sources =
                (first..count).take(MAX_OPEN_PARTS).filter_map(|index| parts.open_part(index).transpose());
            let feeds =
                sources.map(|source| Ok(Feed::checked(restore_nulls(source?), schema.clone(), &self.order)));
            feeds.collect::<Result<_>>().map(|feeds| self.merge(feeds))
        };
        if count <= MAX_OPEN_PARTS {
            return merge_from(0);
        }
        let runs = (0..count).step_by(MAX_OPEN_PARTS).map(|first| spill(merge_from(first)?, &self.scratch));
        Ok(self.merge(self.reduce(runs.collect::<Result<_>>()?)?))
    }
}
