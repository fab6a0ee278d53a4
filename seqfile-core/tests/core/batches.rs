//! Whole batches, which workers cut and copy, against a record at a time.

use seqfile_core::seq::Layout;
use seqfile_core::storage::{Input, Location};
use seqfile_core::stream::{self, Pipeline};
use seqfile_core::{Reader, Result};

use crate::support::{LAYOUTS, Pair, builder, input};

fn pairs() -> Vec<Pair> {
    let mut random = fastrand::Rng::with_seed(6);
    let pair = |number: u32| {
        let most = if random.u16(..2000) == 0 { 400_000 } else { 150 };
        (number.to_be_bytes().into(), Vec::from_iter((0..random.usize(..most)).map(|_| random.u8(..3))))
    };
    (0..20_000).map(pair).collect()
}

/// The number and the size of each batch's first record.
fn cuts(input: Input) -> Result<Vec<(u64, usize)>> {
    let mut batches = Pipeline::new(Reader::builder().source(input)?);
    let mut cuts = Vec::new();
    while let Some(batch) = batches.next_batch()? {
        cuts.extend(batch.sizes().next().map(|size| (batch.number(0), size)));
    }
    Ok(cuts)
}

#[test]
fn a_copy_by_batches_has_the_same_bytes_and_the_same_cuts() {
    let folder = tempfile::tempdir().unwrap();
    let pairs = pairs();
    for (layout, size) in LAYOUTS.into_iter().flat_map(|layout| [(layout, 100), (layout, 300_000)]) {
        let options =
            builder(layout, "lz4").sync_marker([7; 16]).sync_interval(size).block_size(size as usize);
        let [plain, singly, copied] =
            ["plain", "singly", "copied"].map(|name| folder.path().join(format!("{name}{layout}{size}")));
        for (path, options) in [(&plain, builder(Layout::None, "lz4")), (&singly, options.clone())] {
            let mut writer = options.create(path).unwrap();
            pairs.iter().for_each(|(key, value)| writer.write(&key.as_slice(), &value.as_slice()).unwrap());
            writer.finish().unwrap();
        }

        let mut writer = options.create(&copied).unwrap();
        stream::copy(Reader::builder().source(Location::from(&plain).open().unwrap()).unwrap(), &mut writer)
            .unwrap();
        writer.finish().unwrap();
        let bytes = std::fs::read(&copied).unwrap();
        assert!(bytes == std::fs::read(&singly).unwrap(), "{layout} {size}");
        assert_eq!(cuts(Location::from(&copied).open().unwrap()).unwrap(), cuts(input(&bytes)).unwrap());
    }
}
