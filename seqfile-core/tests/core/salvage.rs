use std::sync::mpsc;

use seqfile_core::Reader;
use seqfile_core::seq::{Layout, Loss, Salvage};

use crate::support::*;

fn salvage(bytes: &[u8], like: Option<&[u8]>) -> Option<(Vec<Pair>, Vec<Loss>)> {
    let mut builder = Salvage::builder();
    if let Some(like) = like {
        builder = builder.like(Reader::builder().header(&mut input(like)).unwrap());
    }

    let (sender, losses) = mpsc::channel();
    let (pairs, error) = read(builder.read_from(input(bytes), move |loss| sender.send(loss).unwrap()).ok()?);
    assert!(error.is_none(), "{error:?}");
    Some((pairs, losses.try_iter().collect()))
}

/// Where each record, or the block that holds it, ends in the file.
fn record_ends(layout: Layout, positions: &[u64], size: usize) -> Vec<u64> {
    if layout != Layout::Block {
        return positions.to_vec();
    }
    // The position moves when a record completes a block.
    let completes = |index: &usize| *index > 0 && positions[*index] != positions[*index - 1];
    let end = |index| (index..positions.len()).find(completes).map_or(size as u64, |last| positions[last]);
    (0..positions.len()).map(end).collect()
}

#[test]
fn at_every_cut_exactly_the_whole_records_are_saved() {
    for layout in LAYOUTS {
        let pairs = numbered(25);
        let (bytes, positions) = write(&builder(layout, "default"), &pairs);
        let ends = record_ends(layout, &positions, bytes.len());
        let header_size = write(&builder(layout, "default"), &[]).0.len();

        for cut in header_size..=bytes.len() {
            let (saved, losses) = salvage(&bytes[..cut], None).unwrap();
            let whole = ends.iter().filter(|&&end| end <= cut as u64).count();

            assert_eq!(saved, pairs[..whole], "{layout}, cut at {cut}");
            assert!(losses.len() <= 1 && losses.iter().all(|loss| loss.range().end == cut as u64));
        }
    }
}

#[test]
fn a_hole_costs_only_the_records_near_it() {
    for layout in LAYOUTS {
        let pairs = numbered(60);
        let (bytes, _) = write(&builder(layout, "default"), &pairs);

        for start in (200..bytes.len() - 40).step_by(13) {
            let mut damaged = bytes.clone();
            damaged.drain(start..start + 37);
            let (saved, losses) = salvage(&damaged, None).unwrap();

            let mut originals = pairs.iter();
            let foreign = saved.iter().filter(|pair| !pairs.contains(pair)).count();
            // A hole as long as a record can splice two into one that nothing tells from a real one.
            let is_invisible = losses.is_empty() && layout != Layout::Block;
            // Uncompressed, nothing shows whether the damage began inside the record before the lost bytes.
            assert!(
                foreign <= usize::from(is_invisible || layout == Layout::None),
                "{layout}, hole at {start}"
            );
            assert!(
                saved
                    .iter()
                    .filter(|pair| pairs.contains(pair))
                    .all(|pair| originals.any(|original| original == pair))
            );
            assert!(saved.len() >= pairs.len() - 12, "{layout}, hole at {start}: {} saved", saved.len());
            assert!(
                !losses.is_empty() || is_invisible && saved.len() == pairs.len() - 1,
                "{layout}, hole at {start}"
            );
        }
    }
}

#[test]
fn glued_files_and_a_tail_of_zeros_are_mended() {
    let pairs = numbered(30);
    for layout in LAYOUTS {
        let (first, _) = write(&builder(layout, "default"), &pairs[..12]);
        let (second, _) = write(&builder(Layout::Block, "snappy"), &pairs[12..]);
        let glued = [first, second, vec![0; 500]].concat();

        let (saved, losses) = salvage(&glued, None).unwrap();
        assert_eq!(saved, pairs);
        assert_eq!(
            losses.iter().map(Loss::range).collect::<Vec<_>>().as_slice(),
            std::slice::from_ref(&(glued.len() as u64 - 500..glued.len() as u64))
        );
    }
}

#[test]
fn a_lost_header_is_taken_from_a_like_file() {
    let pairs = numbered(30);
    for layout in LAYOUTS {
        let (mut bytes, _) = write(&builder(layout, "default"), &pairs);
        let (like, _) = write(&builder(layout, "default"), &[]);
        bytes[..like.len()].fill(0);

        assert!(salvage(&bytes, None).is_none());
        assert_eq!(salvage(&bytes, Some(&like)).unwrap().0, pairs, "{layout}");
    }
}
