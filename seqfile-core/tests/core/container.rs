use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use seqfile_core::seq::{Layout, SliceReader};
use seqfile_core::storage::Input;
use seqfile_core::{ErrorKind, Reader, Split};

use crate::support::*;

fn pairs() -> impl Strategy<Value = Vec<Pair>> {
    let repetitive = (any::<u8>(), 0..400_usize).prop_map(|(byte, count)| vec![byte; count]);
    vec((vec(any::<u8>(), 0..12), prop_oneof![vec(any::<u8>(), 0..60), repetitive]), 0..40)
}

fn codecs() -> impl Strategy<Value = &'static str> {
    let codecs = ["default", "deflate", "gzip", "bzip2", "snappy", "lz4", "lzo", "zstd"];
    select(codecs[..7 + usize::from(cfg!(feature = "zstd"))].to_vec())
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn files_pipes_and_slices_give_what_was_written(pairs in pairs(), layout in select(&LAYOUTS), codec in codecs()) {
        let (bytes, _) = write(&builder(layout, codec), &pairs);

        for input in [input(&bytes), Input::from_reader("pipe", std::io::Cursor::new(bytes.clone()))] {
            let (found, error) = read(Reader::builder().source(input).unwrap());
            prop_assert!(error.is_none(), "{error:?}");
            prop_assert_eq!(&found, &pairs);
        }

        let mut reader = SliceReader::new(&bytes).unwrap();
        for (key, value) in &pairs {
            prop_assert_eq!(reader.read().unwrap().unwrap().get::<&[u8], &[u8]>().unwrap(), (&key[..], &value[..]));
        }
        prop_assert!(reader.read().unwrap().is_none());
    }

    #[test]
    fn splits_that_tile_a_file_give_each_record_once(pairs in pairs(), layout in select(&LAYOUTS), size in 7..500_u64) {
        let (bytes, _) = write(&builder(layout, "snappy"), &pairs);

        let split = |split| read(Reader::builder().split(split).source(input(&bytes)).unwrap()).0;
        prop_assert_eq!(Split::plan(bytes.len() as u64, size).flat_map(split).collect::<Vec<_>>(), pairs);
    }
}

#[test]
fn a_position_leads_back_to_its_record() {
    for layout in [Layout::None, Layout::Record] {
        let pairs = numbered(30);
        let (bytes, written) = write(&builder(layout, "default"), &pairs);
        let mut reader = Reader::builder().read_from(input(&bytes)).unwrap();

        let mut positions = vec![reader.position()];
        while reader.read().unwrap().is_some() {
            positions.push(reader.position());
        }
        for (index, (key, _)) in pairs.iter().enumerate().skip(1).rev() {
            for position in [positions[index], written[index - 1]] {
                reader.seek(position).unwrap();
                assert_eq!(&reader.read().unwrap().unwrap().key()[4..], key);
            }
        }
    }
}

#[test]
fn a_cut_is_an_error_unless_it_falls_between_frames() {
    for layout in LAYOUTS {
        let pairs = numbered(25);
        let (bytes, ends) = write(&builder(layout, "default"), &pairs);
        let header_size = write(&builder(layout, "default"), &[]).0.len();
        let marker = &bytes[header_size - 16..header_size];

        for cut in 0..bytes.len() {
            let Ok(source) = Reader::builder().source(input(&bytes[..cut])) else {
                assert!(cut < header_size);
                continue;
            };
            let (found, error) = read(source);
            let ends_in_marker = bytes[..cut].ends_with(marker) && layout != Layout::Block;

            assert_eq!(found, pairs[..found.len()]);
            match error {
                Some(error) => {
                    assert!(error.kind() == ErrorKind::Truncated && error.offset().is_some(), "{error}")
                }
                None => assert!(
                    cut == header_size || ends.contains(&(cut as u64)) || ends_in_marker,
                    "{layout} {cut}"
                ),
            }
        }
    }
}

#[test]
fn a_value_that_inflates_past_the_limit_is_refused() {
    for (layout, codec) in [
        (Layout::Record, "default"),
        (Layout::Record, "lz4"),
        (Layout::Block, "gzip"),
        (Layout::Block, "bzip2"),
    ] {
        let (bytes, _) = write(&builder(layout, codec), &[(vec![1], vec![0; 300_000])]);
        let (found, error) = read(Reader::builder().max_record_size(100_000).source(input(&bytes)).unwrap());

        assert!(found.is_empty());
        assert_eq!(error.unwrap().kind(), ErrorKind::Limit);
    }
}

#[test]
fn hadoops_file_reads_as_rust_types() {
    let mut reader = Reader::open(testdata("words.seq")).unwrap();
    let record = reader.read().unwrap().unwrap();

    assert_eq!(record.get::<&str, i32>().unwrap(), ("apple", 12));
    assert_eq!(record.get::<&str, i64>().unwrap_err().kind(), ErrorKind::Mismatch);
}
