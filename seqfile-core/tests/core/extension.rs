//! What users plug in, and what reading costs them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use seqfile_core::codec::{Algorithm, Compressor, Decompressor, Plain};
use seqfile_core::{Codec, Compression, ErrorKind, Reader, Registry, Result, stream};

use crate::support::*;

struct Reversed;

impl Algorithm for Reversed {
    fn compressor(&self, _: Option<i32>) -> Result<Box<dyn Compressor>> {
        Ok(Box::new(Self))
    }

    fn decompressor(&self) -> Result<Box<dyn Decompressor>> {
        Ok(Box::new(Self))
    }
}

impl Compressor for Reversed {
    fn compress(&mut self, plain: &[u8], stored: &mut Vec<u8>) -> Result<()> {
        stored.extend(plain.iter().rev());
        Ok(())
    }
}

impl Decompressor for Reversed {
    fn decompress(&mut self, stored: &[u8], plain: &mut Plain<'_>) -> Result<()> {
        plain.read_from(&stored.iter().rev().copied().collect::<Vec<_>>()[..])
    }
}

#[test]
fn a_codec_of_ones_own_is_read_once_it_is_registered() {
    let (codec, pairs) = (Codec::new("my.Reversed", Reversed), numbered(20));
    let (bytes, _) =
        write(&builder(LAYOUTS[0], "default").compression(Compression::Block(codec.clone())), &pairs);

    let error = Reader::builder().source(input(&bytes)).err().unwrap();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("my.Reversed"));

    let source = Reader::builder().registry(Registry::new().with_codec(codec)).source(input(&bytes));
    assert_eq!(read(source.unwrap()).0, pairs);
}

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

#[allow(unsafe_code, reason = "an allocator cannot be written without it; this one only forwards")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn reading_allocates_nothing_per_record() {
    stream::set_threads(1);
    let pairs = numbered(20_000);

    for layout in LAYOUTS {
        let (bytes, _) = write(&builder(layout, "snappy").block_size(100_000).sync_interval(100_000), &pairs);
        let mut reader = Reader::builder().read_from(input(&bytes)).unwrap();

        let (before, mut count) = (ALLOCATIONS.get(), 0);
        while let Some(record) = reader.read().unwrap() {
            count += usize::from(record.decode().is_ok());
        }
        assert_eq!(count, pairs.len());
        assert!(ALLOCATIONS.get() - before < count / 50, "{layout}: {}", ALLOCATIONS.get() - before);
    }
}
