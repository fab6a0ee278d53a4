//! Output as a folder of parts.

use std::sync::Arc;

use seqfile_core::class::Order;
use seqfile_core::storage::{Destination, Folder};
use seqfile_core::stream::{Batch, Sink, Stage};
use seqfile_core::{Record, Result, Schema};

use super::plan::Plan;
use crate::Monitor;

/// Publishes a folder, with `_SUCCESS` only if all input was read.
pub fn publish(folder: Folder, monitor: &Monitor) -> Result<()> {
    if monitor.damaged_files().is_empty() {
        folder.mark_success()?;
    }
    folder.commit()
}

/// A folder that gets `part-r-00000` and so on.
pub struct PartFolder {
    plan: Plan,
    schema: Arc<Schema>,
    folder: Folder,
    count: usize,
}

impl PartFolder {
    pub fn new(plan: Plan, destination: Destination, schema: &Arc<Schema>) -> Result<Self> {
        Ok(Self { plan, schema: schema.clone(), folder: destination.folder()?, count: 0 })
    }

    fn next_part(&mut self) -> Result<Box<dyn Sink>> {
        let name = format!("part-r-{:05}{}", self.count, self.plan.ending());
        self.count += 1;
        self.plan.sink(self.folder.child(name)?, &self.schema)
    }

    fn publish(self) -> Result<()> {
        publish(self.folder, &self.plan.options.monitor)
    }
}

/// Some records of a batch, encoded, with a number that the sink gives its own meaning.
type Piece = (usize, Batch);

/// An encoder that has `cut` choose each piece's number and records, and then runs the encoder of `part` on them.
fn piece_encoder(
    part: &dyn Sink,
    cut: impl Fn(&mut Batch) -> Result<Vec<(usize, Vec<usize>)>> + Send + Sync + 'static,
) -> Option<Arc<dyn Stage>> {
    let encoder = part.encoder();
    Some(Arc::new(move |batch: &mut Batch| {
        let encode = |batch: &Batch, (number, indexes)| {
            let mut piece = batch.select(indexes)?;
            encoder.iter().try_for_each(|encoder| encoder.run(&mut piece))?;
            Ok((number, piece))
        };
        let pieces =
            cut(batch)?.into_iter().map(|chosen| encode(batch, chosen)).collect::<Result<Vec<Piece>>>()?;
        batch.attach(pieces);
        Ok(())
    }))
}

/// Hadoop's HashPartitioner. All parts are open at once.
pub struct HashedParts {
    parts: Vec<Box<dyn Sink>>,
    folder: PartFolder,
    order: Order,
}

impl HashedParts {
    pub fn new(mut folder: PartFolder, count: usize) -> Result<Self> {
        let order = if count == 1 { Order::bytes() } else { folder.schema.key().order()?.clone() };
        Ok(Self { parts: (0..count).map(|_| folder.next_part()).collect::<Result<_>>()?, folder, order })
    }
}

impl Sink for HashedParts {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        let (schema, order, count) = (self.folder.schema.clone(), self.order.clone(), self.parts.len());
        piece_encoder(&*self.parts[0], move |batch| {
            batch.expect_schema(&schema)?;
            let mut homes = Vec::with_capacity(batch.len());
            batch.try_for_each(|record| {
                homes.push((order.partition(record.key(), count), homes.len()));
                schema.key().check(record.key())
            })?;

            homes.sort_unstable();
            let groups = homes.chunk_by(|left, right| left.0 == right.0);
            Ok(groups.map(|group| (group[0].0, group.iter().map(|(_, index)| *index).collect())).collect())
        })
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        let pieces: Vec<Piece> = batch.detach().unwrap_or_default();
        pieces.into_iter().try_for_each(|(part, mut piece)| self.parts[part].append_encoded(&mut piece))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.parts.into_iter().try_for_each(Sink::finish)?;
        self.folder.publish()
    }
}

/// How many plain bytes are added to a part of at most `max_size` at a time, and fill one of its blocks.
pub fn piece_size(max_size: u64) -> usize {
    (max_size / 16).clamp(1, 1_000_000) as usize
}

/// Parts that are filled one after another.
pub struct FilledParts {
    part: Box<dyn Sink>,
    folder: PartFolder,
    max_size: u64,
    /// No less than the size of the part, or 0 while it has no records. Asking a sink makes it wait for its workers.
    size_bound: u64,
}

impl FilledParts {
    pub fn new(mut folder: PartFolder, max_size: u64) -> Result<Self> {
        Ok(Self { part: folder.next_part()?, folder, max_size, size_bound: 0 })
    }

    fn make_room(&mut self, size: u64) -> Result<()> {
        // A block that is still open, or the header, comes on top.
        let room = self.max_size.saturating_sub(size + piece_size(self.max_size) as u64);
        if self.size_bound > room {
            self.size_bound = self.part.size()?.max(1);
        }
        if self.size_bound > room {
            std::mem::replace(&mut self.part, self.folder.next_part()?).finish()?;
            self.size_bound = 0;
        }
        self.size_bound += size;
        Ok(())
    }
}

impl Sink for FilledParts {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        let most = piece_size(self.max_size);
        piece_encoder(&*self.part, move |batch| {
            let mut pieces: Vec<(usize, Vec<usize>)> = Vec::new();
            for (index, size) in batch.iter().map(framed_size).enumerate() {
                match pieces.last_mut() {
                    Some((total, indexes)) if *total + size <= most => {
                        *total += size;
                        indexes.push(index);
                    }
                    _ => pieces.push((size, vec![index])),
                }
            }
            Ok(pieces)
        })
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        for (_, mut piece) in batch.detach::<Vec<Piece>>().unwrap_or_default() {
            let plain_size: usize = piece.iter().map(framed_size).sum();
            self.make_room(plain_size.max(piece.encoded().len()) as u64)?;
            self.part.append_encoded(&mut piece)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.part.finish()?;
        self.folder.publish()
    }
}

/// A record's size in a SequenceFile, with its lengths and what a codec may add to a short value.
fn framed_size(record: Record<'_>) -> usize {
    record.key().len() + record.value().len() + 32
}
