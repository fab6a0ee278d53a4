//! A uniform sample of a fixed size.
//!
//! Each record draws a lot from its number in the stream and the seed, and the lowest lots win. So the sample does not
//! depend on how the records fall into batches or threads.

use std::collections::BTreeMap;
use std::sync::Arc;

use seqfile_core::stream::{Batch, Need, Origin, Source};
use seqfile_core::{Result, Schema};
use seqfile_table::Table;

/// `size` rows of `table`, or all if it has no more, in their order. Only those that may win become records.
pub fn sample(table: Table, size: u64, seed: u64) -> Box<dyn Source> {
    let schema = table.schema().records().clone();
    Box::new(Sample { schema, unread: Some(table), size, seed, drawn: Vec::new(), count: 0 })
}

struct Sample {
    schema: Arc<Schema>,
    unread: Option<Table>,
    size: u64,
    seed: u64,
    /// The last record first.
    drawn: Vec<Drawn>,
    count: u64,
}

struct Drawn {
    number: u64,
    schema: Arc<Schema>,
    key: Vec<u8>,
    value: Vec<u8>,
}

/// The mixing step of SplitMix64. No two numbers give the same result.
fn mix(number: u64) -> u64 {
    let number = (number ^ number >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ number >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ number >> 31
}

impl Sample {
    fn draw(&self, table: Table) -> Result<Vec<Drawn>> {
        let lot = |number: u64| {
            mix(number.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(mix(self.seed.wrapping_add(1))))
        };
        let mut winners = BTreeMap::new();
        let mut first = 0;
        for batch in table.batches() {
            let mut batch = batch?;
            let highest = winners
                .last_key_value()
                .filter(|_| winners.len() as u64 == self.size)
                .map_or(u64::MAX, |(lot, _)| *lot);
            let numbers = first..first + batch.len() as u64;
            batch.retain(|index| lot(first + index as u64) <= highest);
            let batch =
                batch.to_records(Need::Records).map_err(|failed| batch.locate(failed.row, failed.error))?;
            first = numbers.end;

            for (number, record) in numbers.filter(|&number| lot(number) <= highest).zip(batch.iter()) {
                winners.insert(
                    lot(number),
                    Drawn {
                        number,
                        schema: batch.schema().clone(),
                        key: record.key().into(),
                        value: record.value().into(),
                    },
                );
                if winners.len() as u64 > self.size {
                    winners.pop_last();
                }
            }
        }
        let mut drawn: Vec<_> = winners.into_values().collect();
        drawn.sort_unstable_by_key(|record| std::cmp::Reverse(record.number));
        Ok(drawn)
    }
}

impl Source for Sample {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if let Some(table) = self.unread.take() {
            self.drawn = self.draw(table)?;
        }
        let Some(schema) = self.drawn.last().map(|record| record.schema.clone()) else { return Ok(false) };
        batch.begin(&schema, Origin::unnamed(self.count));
        while let Some(record) =
            self.drawn.pop_if(|record| Arc::ptr_eq(&record.schema, &schema) && !batch.is_full())
        {
            batch.push(&record.key, &record.value)?;
        }
        self.count += batch.len() as u64;
        Ok(true)
    }
}
