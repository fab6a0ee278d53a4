//! Making sure that joining parts by their position missed no match.
//!
//! If every key is in the part that Hadoop's HashPartitioner gives it, none can be missed. Otherwise the keys
//! of all parts are merged, to see whether two tables hold one key in parts of different numbers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use seqfile_core::class::Order;
use seqfile_core::stream::{Batch, Records, Source, Staged};
use seqfile_core::{Class, Error, ErrorKind, Result, Schema};

use seqfile_table::key::{holds_null, restore_nulls};

use crate::Parts;
use crate::merge::Merger;
use crate::run::Scratch;

/// `source`, which sets `has_strays` if it holds a key that HashPartitioner would not put in `part` of `count`.
pub fn watch(
    source: Box<dyn Source>,
    order: Order,
    (part, count): (usize, usize),
    has_strays: Arc<AtomicBool>,
) -> Box<dyn Source> {
    if count == 1 {
        return source;
    }
    Box::new(Staged::new(source, move |batch: &mut Batch| {
        batch.try_for_each(|record| {
            record.schema().key().check(record.key())?;
            if order.partition(record.key(), count) != part {
                has_strays.store(true, Relaxed);
            }
            Ok(())
        })
    }))
}

/// Fails if two tables hold one key in parts of different numbers.
pub fn check<P: Parts>(tables: Vec<P>, key_class: &Class, order: &Order, scratch: Scratch) -> Result<()> {
    let count = tables[0].part_count();
    let names: Vec<_> =
        tables.iter().flat_map(|table| (0..count).map(|part| table.part_name(part))).collect();
    let schema = Arc::new(Schema::new(key_class.clone(), Class::named("LongWritable")));
    let merger = Merger { schema: schema.clone(), order: order.clone(), scratch };
    let mut merged = Records::new(merger.merge_parts(Keys { tables, count, schema })?);

    // The files that hold the current key, each by its place among all tables' parts.
    let mut current = Vec::new();
    let mut holders = Vec::new();
    while let Some(record) = merged.read()? {
        let key = record.key();
        let place = u64::from_be_bytes(record.value().try_into().unwrap_or_default()) as usize;
        if holders.is_empty() || order.compare(&current, key).is_ne() {
            key.clone_into(&mut current);
            holders.clear();
        }

        if holds_null(key_class, key) {
            continue;
        }
        if let Some(&other) =
            holders.iter().find(|&&other| other / count != place / count && other % count != place % count)
        {
            let mut text = Vec::new();
            let shown =
                key_class.write_text(key, &mut text).map_or("".into(), |()| String::from_utf8_lossy(&text));
            let cause = format!(
                "the sources are partitioned in different ways, so matches were missed: the key {shown:.100} is in {} and in {}",
                names[other], names[place]
            );
            return Err(Error::new(ErrorKind::Mismatch, cause)
                .suggest(&format!("rewrite each with `seqtool sort` and {{parts={count}}}")));
        }
        if holders.last() != Some(&place) {
            holders.push(place);
        }
    }
    Ok(())
}

/// The parts of all tables, with each value replaced by the place of its file.
struct Keys<P> {
    tables: Vec<P>,
    count: usize,
    schema: Arc<Schema>,
}

impl<P: Parts> Parts for Keys<P> {
    fn part_schema(&self) -> Option<&Arc<Schema>> {
        Some(&self.schema)
    }

    fn part_count(&self) -> usize {
        self.tables.len() * self.count
    }

    fn part_name(&self, index: usize) -> String {
        self.tables[index / self.count].part_name(index % self.count)
    }

    fn open_part(&mut self, index: usize) -> Result<Option<Box<dyn Source>>> {
        let Some(source) = self.tables[index / self.count].open_part(index % self.count)? else {
            return Ok(None);
        };
        let tag = move |batch: &mut Batch| {
            batch.try_rewrite(|record, out| {
                out.extend_from_slice(record.key());
                out.extend((index as u64).to_be_bytes());
                Ok(record.key().len())
            })
        };
        Ok(Some(Box::new(Staged::new(restore_nulls(source), tag).with_schema(self.schema.clone()))))
    }
}
