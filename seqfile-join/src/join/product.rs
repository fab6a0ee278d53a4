//! One join: for each key, the product of the values that its sources have.

use std::ops::Range;

use seqfile_core::class::{Order, Rank, TupleClass};
use seqfile_core::{Class, Result};
use seqfile_table::key::{holds_null, is_nullable};

use super::Operation;
use crate::cursor::{Cursor, compare};
use crate::ranges::Share;
use crate::run::{Run, Scratch};

/// How many bytes of one key's values a source may hold before they spill.
const MAX_GROUP_SIZE: usize = 4 << 20;

/// What a join takes as a source.
pub enum Operand {
    Table(Share),
    Join(Box<Product>),
}

impl Cursor for Operand {
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        match self {
            Self::Table(share) => share.advance(),
            Self::Join(product) => product.advance(),
        }
    }

    #[inline(always)]
    fn record(&self) -> (&[u8], &[u8]) {
        match self {
            Self::Table(share) => share.record(),
            Self::Join(product) => product.record(),
        }
    }
}

pub struct Product {
    operation: Operation,
    order: Order,
    /// The class of the keys, if they can be null.
    nullable: Option<Class>,
    sides: Vec<Side>,
    is_started: bool,
    /// Whether some source has more than one value for the current key.
    has_repeats: bool,
    key: Vec<u8>,
    value: Vec<u8>,
}

struct Side {
    cursor: Operand,
    /// The rank of the cursor's key, until it ends.
    rank: Option<Rank>,
    has_key: bool,
    /// Whether its values for the current key are in the result.
    is_present: bool,
    /// Where the first of them is in the first result.
    first: Range<usize>,
    /// All of them, if any source has more than one.
    group: Run,
    scratch: Scratch,
}

impl Side {
    #[inline]
    fn step(&mut self, order: &Order) -> Result<()> {
        self.rank = self.cursor.advance_to_rank(order)?;
        Ok(())
    }

    #[inline(always)]
    fn stands_on(&self, order: &Order, rank: Rank, key: &[u8]) -> bool {
        self.rank.is_some_and(|own| compare(order, (own, rank), || (self.cursor.record().0, key)).is_eq())
    }

    /// Moves past the key that it stands on. If it is present and has more values than the `first`, it keeps them all,
    /// and says so.
    #[inline(always)]
    fn pass_key(&mut self, order: &Order, rank: Rank, key: &[u8], first: &[u8]) -> Result<bool> {
        self.step(order)?;
        if self.stands_on(order, rank, key) { self.pass_repeats(order, rank, key, first) } else { Ok(false) }
    }

    fn pass_repeats(&mut self, order: &Order, rank: Rank, key: &[u8], first: &[u8]) -> Result<bool> {
        if self.is_present {
            self.group.push(&[], first);
        }
        while self.stands_on(order, rank, key) {
            if self.is_present {
                self.group.push(&[], self.cursor.record().1);
            }
            if self.group.memory() > MAX_GROUP_SIZE {
                self.group.spill(&self.scratch)?;
            }
            self.step(order)?;
        }
        Ok(self.is_present)
    }

    #[inline(always)]
    fn restart_group(&mut self) -> Result<()> {
        self.group.rewind()?;
        self.group.advance().map(drop)
    }
}

impl Product {
    pub fn new(
        operation: Operation,
        cursors: Vec<Operand>,
        order: Order,
        key_class: &Class,
        scratch: &Scratch,
    ) -> Self {
        let side = |cursor| Side {
            cursor,
            rank: None,
            has_key: false,
            is_present: false,
            first: 0..0,
            group: Run::default(),
            scratch: scratch.fresh(),
        };
        let sides = cursors.into_iter().map(side).collect();
        Self {
            operation,
            order,
            nullable: is_nullable(key_class).then(|| key_class.clone()),
            sides,
            is_started: false,
            has_repeats: false,
            key: Vec::new(),
            value: Vec::new(),
        }
    }

    /// Moves to the next combination of this key's values, with the last source changing fastest.
    fn next_combination(&mut self) -> Result<bool> {
        for side in self.sides.iter_mut().rev().filter(|side| side.is_present) {
            if side.group.advance()? {
                return Ok(true);
            }
            side.restart_group()?;
        }
        Ok(false)
    }

    /// Moves to the next key that gives a result. Sources are read to their ends, lest disorder hide a match.
    fn next_key(&mut self) -> Result<bool> {
        loop {
            let heads = self.sides.iter().filter_map(|side| Some((side.rank?, &side.cursor)));
            let least = heads.min_by(|left, right| {
                compare(&self.order, (left.0, right.0), || (left.1.record().0, right.1.record().0))
            });
            let Some((rank, cursor)) = least else { return Ok(false) };
            cursor.record().0.clone_into(&mut self.key);

            let order = &self.order;
            let key = &self.key[..];
            for side in &mut self.sides {
                side.has_key = side.stands_on(order, rank, key);
            }
            // As in SQL, null matches nothing: the sources that have it take their turns alone.
            if self.nullable.as_ref().is_some_and(|class| holds_null(class, key)) {
                for later in self.sides.iter_mut().filter(|side| side.has_key).skip(1) {
                    later.has_key = false;
                }
            }
            let is_match = match self.operation {
                Operation::Inner => self.sides.iter().all(|side| side.has_key),
                Operation::Left => self.sides[0].has_key,
                _ => true,
            };
            let mut wants_more = is_match;
            for side in self.sides.iter_mut().rev() {
                side.is_present = wants_more && side.has_key;
                wants_more &= !(side.has_key && self.operation == Operation::Override);
            }
            self.value.clear();
            for side in self.sides.iter_mut().filter(|_| is_match) {
                let value = side.is_present.then(|| side.cursor.record().1);
                put_value(self.operation, value, &mut self.value);
                side.first = self.value.len() - value.map_or(0, <[u8]>::len)..self.value.len();
            }

            for side in self.sides.iter_mut().rev().filter(|side| side.has_key) {
                let first = self.value.get(side.first.clone()).unwrap_or_default();
                self.has_repeats |= side.pass_key(order, rank, key, first)?;
            }
            if is_match {
                return if self.has_repeats { self.start_groups().map(|()| true) } else { Ok(true) };
            }
        }
    }

    /// Has each source that is present stand on the first value of its group.
    fn start_groups(&mut self) -> Result<()> {
        for side in self.sides.iter_mut().filter(|side| side.is_present) {
            if side.group.is_empty() {
                side.group.push(&[], &self.value[side.first.clone()]);
            }
            side.restart_group()?;
        }
        Ok(())
    }
}

#[inline(always)]
fn put_value(operation: Operation, value: Option<&[u8]>, out: &mut Vec<u8>) {
    match operation {
        Operation::Override => out.extend_from_slice(value.unwrap_or_default()),
        _ => TupleClass::put_slot(out, value),
    }
}

impl Cursor for Product {
    fn advance(&mut self) -> Result<bool> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.sides.iter_mut().try_for_each(|side| side.step(&self.order))?;
        }
        if self.has_repeats {
            if self.next_combination()? {
                self.value.clear();
                for side in &self.sides {
                    put_value(
                        self.operation,
                        side.is_present.then(|| side.group.record().1),
                        &mut self.value,
                    );
                }
                return Ok(true);
            }
            self.has_repeats = false;
            self.sides.iter_mut().try_for_each(|side| side.group.clear())?;
        }
        self.next_key()
    }

    fn record(&self) -> (&[u8], &[u8]) {
        (&self.key, &self.value)
    }
}
