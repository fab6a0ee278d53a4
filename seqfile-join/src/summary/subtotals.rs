//! The totals of each group, added up in memory for as long as they fit there.
//!
//! Each batch is first added up on its own, where that pays. Its groups are then shared out among some hash tables, each of which one
//! thread updates at a time, and in the order of the batches. So sums of floats do not depend on the threads.
//!
//! Full tables are emptied into records. A record's key is its group and then 0, and its value the totals. For a
//! distinct value the key has the number of its aggregate in place of 0, and then the value.

use std::hash::{BuildHasher, Hash, Hasher};
use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use foldhash::HashMap;
use seqfile_core::class::DataOutput;
use seqfile_core::stream::{Batch, Home, Need, Ordered, Origin, Source};
use seqfile_core::{Class, Result, Schema};
use seqfile_table::array::{RowError, RowResult};
use seqfile_table::{Aggregate, Results, Table, TableSchema};

use super::cell::{Column, Groups};
use super::columns_of;
use super::group::Layout;
use super::total::Total;

const TABLES: usize = 16;
/// How many groups, or bytes of columns, are handed to the tables at a time.
const STEP_GROUPS: usize = 128 << 10;
const STEP_SIZE: usize = 4 << 20;
/// What a group takes in a table besides its keys and totals.
const GROUP_OVERHEAD: usize = 96;
const SHORT_KEY: usize = 16;
/// If nearly all of so many rows differ, a batch is not added up on its own.
const SAMPLE: usize = 512;

/// The bytes that tell a group from the others.
enum Key {
    /// With zeros after them. No key is another with zeros after it.
    Short([u8; SHORT_KEY]),
    /// Their place in the part.
    Long(Range<u32>),
}

/// One batch, added up.
struct Part {
    arrays: Vec<ArrayRef>,
    /// For each measure, the total of each group.
    totals: Vec<Vec<Total>>,
    keys: Vec<u8>,
    /// For each table, what goes to it.
    entries: [Vec<Entry>; TABLES],
}

/// A group of a batch, or a distinct value in one.
struct Entry {
    key: Key,
    row: u32,
    adds: Adds,
}

#[derive(Clone, Copy)]
enum Adds {
    Group {
        number: u32,
        size: NonZero<u32>,
    },
    /// With one more than the place of its measure.
    DistinctValue(u32),
}

impl Part {
    fn new(layout: &Layout, arrays: Vec<ArrayRef>, count: usize) -> RowResult<Self> {
        let columns = columns_of(&arrays, &layout.fields);
        let (grouped, measured) = columns.split_at(layout.grouped().len());
        let groups_of = |count| {
            grouped
                .iter()
                .try_fold(Groups::one(count), |groups, column| groups.parted_by(column))
                .map_err(RowError::at(0))
        };
        let are_apart = count > SAMPLE && groups_of(SAMPLE)?.sizes.len() > SAMPLE * 15 / 16;
        let groups = if are_apart { Groups::apart(count) } else { groups_of(count)? };
        let totals =
            layout.measures.iter().zip(measured).map(|(measure, column)| measure.totals(column, &groups));
        let totals = totals.collect::<RowResult<_>>()?;

        let mut part = Self { arrays: arrays.clone(), totals, keys: Vec::new(), entries: Default::default() };
        part.add_entries(&groups, &groups.first_rows, grouped, None).map_err(RowError::at(0))?;
        for (number, (measure, column)) in (1..).zip(layout.measures.iter().zip(measured)) {
            if measure.aggregate == Aggregate::CountDistinct {
                let mut rows = groups.parted_by(column).map_err(RowError::at(0))?.first_rows;
                rows.retain(|&row| !column.is_null(row));
                part.add_entries(&groups, &rows, grouped, Some((number, column))).map_err(RowError::at(0))?;
            }
        }
        Ok(part)
    }

    fn add_entries(
        &mut self,
        groups: &Groups,
        rows: &[usize],
        grouped: &[Column<'_>],
        distinct: Option<(u32, &Column<'_>)>,
    ) -> Result<()> {
        self.entries.iter_mut().for_each(|entries| entries.reserve(rows.len() * 5 / 4 / TABLES));
        let mut start = self.keys.len();
        let mut ends = Vec::with_capacity(rows.len());
        for &row in rows {
            for column in grouped {
                column.cell(row)?.write(&mut self.keys);
            }
            if let Some((number, column)) = distinct {
                self.keys.extend(number.to_le_bytes());
                column.cell(row)?.write(&mut self.keys);
            }
            ends.push(self.keys.len());
        }
        // In a loop of their own, since reading bytes that were just written is slow.
        self.keys.extend([0; SHORT_KEY]);
        let hasher = foldhash::quality::FixedState::default();
        for (&row, end) in rows.iter().zip(ends) {
            let (key, hash) = match (end - start, self.keys[start..].first_chunk()) {
                (length @ ..SHORT_KEY, Some(bytes)) => {
                    let short = u128::from_le_bytes(*bytes) & ((1 << (8 * length)) - 1);
                    (Key::Short(short.to_le_bytes()), hasher.hash_one(short))
                }
                _ => (Key::Long(start as u32..end as u32), hasher.hash_one(&self.keys[start..end])),
            };
            let number = groups.of_rows[row];
            let size = NonZero::new(groups.sizes[number as usize] as u32).expect("a group has a row");
            let adds =
                distinct.map_or(Adds::Group { number, size }, |(measure, _)| Adds::DistinctValue(measure));
            self.entries[hash as usize % TABLES].push(Entry { key, row: row as u32, adds });
            start = end;
        }
        Ok(())
    }
}

#[derive(PartialEq, Eq)]
struct Short([u8; SHORT_KEY]);

impl Hash for Short {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u128(u128::from_le_bytes(self.0));
    }
}

/// The totals of some of the groups.
#[derive(Default)]
struct HashTable {
    /// The place of each key. A short one is held in the table itself, which saves a miss of the cache.
    short_places: HashMap<Short, u32>,
    places: HashMap<Box<[u8]>, u32>,
    /// What each has as a record's key, one after another.
    ordered: Vec<u8>,
    /// Where each of those ends, and whether it is a group's.
    keys: Vec<(usize, bool)>,
    sizes: Vec<i64>,
    /// For each in turn, a total for each measure.
    totals: Vec<Total>,
    memory: usize,
    home: Home,
}

impl HashTable {
    /// Brings the table into this core's cache, if `count` lookups will touch most of it. In order that is far quicker.
    fn fetch(&mut self, count: usize) {
        self.home = Home::here();
        if count >= self.sizes.len() / 2 {
            std::hint::black_box((self.short_places.values().max(), self.sizes.iter().step_by(8).max()));
        }
    }

    fn add(&mut self, layout: &Layout, part: &Part, entries: &[Entry]) -> Result<()> {
        let columns = columns_of(&part.arrays, &layout.fields);
        let width = layout.measures.len();
        // All are looked up first, so that the misses of the cache overlap.
        let places = Vec::from_iter(entries.iter().map(|entry| self.place_of(part, entry)));
        for (entry, known) in entries.iter().zip(places) {
            let place = match known.or_else(|| self.place_of(part, entry)) {
                Some(place) => place as usize,
                None => self.insert(layout, &columns, part, entry)?,
            };
            let Adds::Group { number, size } = entry.adds else { continue };
            self.sizes[place] += i64::from(size.get());
            let totals = layout.measures.iter().zip(&mut self.totals[place * width..]);
            for ((measure, total), more) in totals.zip(&part.totals) {
                self.memory -= total.memory();
                measure.merge(total, &more[number as usize])?;
                self.memory += total.memory();
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn place_of(&self, part: &Part, entry: &Entry) -> Option<u32> {
        match &entry.key {
            Key::Short(bytes) => self.short_places.get(&Short(*bytes)).copied(),
            Key::Long(range) => {
                self.places.get(&part.keys[range.start as usize..range.end as usize]).copied()
            }
        }
    }

    #[inline(never)]
    fn insert(
        &mut self,
        layout: &Layout,
        columns: &[Column<'_>],
        part: &Part,
        entry: &Entry,
    ) -> Result<usize> {
        let (grouped, measured) = columns.split_at(layout.grouped().len());
        let measure = if let Adds::DistinctValue(measure) = entry.adds { measure } else { 0 };
        let start = self.ordered.len();
        for column in grouped {
            column.write_ordered(entry.row as usize, &mut self.ordered)?;
        }
        self.ordered.extend(measure.to_be_bytes());
        if let Some(place) = measure.checked_sub(1) {
            measured[place as usize].write_ordered(entry.row as usize, &mut self.ordered)?;
        }

        self.memory +=
            GROUP_OVERHEAD + 2 * (self.ordered.len() - start) + measured.len() * Total::default().memory();
        let place = self.keys.len() as u32;
        match &entry.key {
            Key::Short(bytes) => self.short_places.insert(Short(*bytes), place),
            Key::Long(range) => {
                self.places.insert(part.keys[range.start as usize..range.end as usize].into(), place)
            }
        };
        self.keys.push((self.ordered.len(), measure == 0));
        self.sizes.push(0);
        self.totals.resize(self.totals.len() + measured.len(), Total::default());
        Ok(self.keys.len() - 1)
    }

    fn write_to(&self, batch: &mut Batch) -> Result<()> {
        let width = self.totals.len() / self.keys.len().max(1);
        let mut key_start = 0;
        for (place, (key_end, is_group)) in self.keys.iter().enumerate() {
            let key = &self.ordered[std::mem::replace(&mut key_start, *key_end)..*key_end];
            batch.push_with(|out| {
                let start = out.len();
                out.put_bytes(key)?;
                let key_length = out.len() - start;
                if *is_group {
                    out.extend(self.sizes[place].to_be_bytes());
                    self.totals[place * width..][..width].iter().try_for_each(|total| total.write(out))?;
                }
                Ok(key_length)
            })?;
        }
        Ok(())
    }
}

/// The records for all rows of a table. A group may have several.
pub struct Subtotals {
    schema: Arc<Schema>,
    layout: Arc<Layout>,
    parts: Option<Results<Part>>,
    memory: usize,
    /// The tables, unless they are being updated.
    tables: Vec<HashTable>,
    updating: Ordered<Result<HashTable>>,
}

impl Subtotals {
    pub fn new(table: Table, columns: TableSchema, layout: Arc<Layout>, memory: usize) -> Self {
        let of_parts = layout.clone();
        let parts = table.run(move |batch| Part::new(&of_parts, batch.all_columns(&columns)?, batch.len()));
        let schema = Arc::new(Schema::new(Class::named("BytesWritable"), Class::named("totals")));
        Self { schema, layout, parts: Some(parts), memory, tables: Vec::new(), updating: Ordered::new() }
    }

    /// Adds up batches until the tables are full or there are no more.
    fn fill(&mut self) -> Result<()> {
        self.tables.resize_with(TABLES, HashTable::default);
        while self.parts.is_some() {
            let parts = Arc::new(self.next_parts()?);
            self.wait()?;
            let is_full = self.tables.iter().map(|table| table.memory).sum::<usize>() > self.memory;
            for (place, mut table) in self.tables.drain(..).enumerate() {
                let parts = parts.clone();
                let layout = self.layout.clone();
                self.updating.submit_at(table.home, 0, move || {
                    table.fetch(parts.iter().map(|part| part.entries[place].len()).sum());
                    parts
                        .iter()
                        .try_for_each(|part| table.add(&layout, part, &part.entries[place]))
                        .map(|()| table)
                });
            }
            if is_full {
                break;
            }
        }
        self.wait()
    }

    fn next_parts(&mut self) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        let mut groups = 0;
        let mut size = 0;
        while groups < STEP_GROUPS && size < STEP_SIZE {
            let Some(part) = self.parts.as_mut().and_then(Iterator::next).transpose()? else {
                self.parts = None;
                break;
            };
            groups += part.entries.iter().map(Vec::len).sum::<usize>() + 1;
            size += seqfile_table::array::size(&part.arrays)
                + part.totals.iter().map(|totals| size_of_val(&totals[..])).sum::<usize>();
            parts.push(part);
        }
        Ok(parts)
    }

    fn wait(&mut self) -> Result<()> {
        while let Some(table) = self.updating.take() {
            self.tables.push(table?);
        }
        Ok(())
    }
}

impl Source for Subtotals {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if self.tables.is_empty() && self.parts.is_some() {
            self.fill()?;
        }
        let Some(table) = self.tables.pop() else { return Ok(false) };
        batch.begin(&self.schema, Origin::default());
        batch.defer_unpacking(Need::Count, Arc::new(move |batch: &mut Batch| table.write_to(batch)));
        Ok(true)
    }
}
