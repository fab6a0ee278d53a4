//! What users plug in, and what reading costs them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use seqfile_core::class::{DataInput, KeyOrder, Order, Serialization, TupleClass};
use seqfile_core::codec::{Algorithm, Compressor, Decompressor, Plain};
use seqfile_core::model::{Type, Value};
use seqfile_core::seq::{MapFileReader, MapFileWriter};
use seqfile_core::storage::Location;
use seqfile_core::{Class, Codec, Compression, ErrorKind, Reader, Registry, Result, Schema, Writer, stream};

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
    let codec = Codec::new("my.Reversed", Reversed);
    let pairs = numbered(20);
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

        let before = ALLOCATIONS.get();
        let mut count = 0;
        while let Some(record) = reader.read().unwrap() {
            count += usize::from(record.decode().is_ok());
        }
        assert_eq!(count, pairs.len());
        assert!(ALLOCATIONS.get() - before < count / 50, "{layout}: {}", ALLOCATIONS.get() - before);
    }
}

/// A class of one byte, whose keys sort from high to low.
struct Level;

impl Serialization for Level {
    fn data_type(&self) -> Type {
        Type::Int16
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        Ok(Value::Int(input.u8()?.into()))
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let &Value::Int(level @ 0..256) = value else { return Err(value.mismatch("a level")) };
        out.push(level as u8);
        Ok(())
    }
}

impl KeyOrder for Level {
    fn compare(&self, left: &[u8], right: &[u8]) -> std::cmp::Ordering {
        right.cmp(left)
    }

    fn hash(&self, key: &[u8]) -> i32 {
        key[0].into()
    }
}

#[test]
fn a_class_of_ones_own_has_values_and_an_order() {
    let class = Class::new("my.Level", Level).with_order(Order::new(Level));
    let folder = tempfile::tempdir().unwrap();
    let builder = Writer::builder(Schema::new(class.clone(), class.clone()));
    let options = Reader::builder().registry(Registry::new().with_class(class));

    let mut writer = builder.create(folder.path().join("plain")).unwrap();
    assert_eq!(writer.write_values(&Value::Int(256), &Value::Int(0)).unwrap_err().kind(), ErrorKind::Value);
    writer.write_values(&Value::Int(200), &Value::Int(7)).unwrap();
    writer.finish().unwrap();
    let mut reader = options.open(folder.path().join("plain")).unwrap();
    assert_eq!(reader.read().unwrap().unwrap().decode().unwrap(), (Value::Int(200), Value::Int(7)));

    let mut writer = MapFileWriter::create(&builder, folder.path().join("map")).unwrap();
    (0..=255).rev().for_each(|level| writer.write_raw(&[level], &[!level]).unwrap());
    assert_eq!(writer.write_raw(&[9], &[0]).unwrap_err().kind(), ErrorKind::Unsorted);
    writer.finish().unwrap();
    let [data, index] =
        ["map/data", "map/index"].map(|name| Location::from(folder.path().join(name)).open().unwrap());
    assert_eq!(
        MapFileReader::new(data, index, &options, None).unwrap().get(&[3]).unwrap().unwrap().value(),
        [252]
    );
}

#[test]
fn a_layout_of_memory_never_reaches_the_file() {
    let text = Class::named("Text");
    let folder = tempfile::tempdir().unwrap();
    let mut tuple = Vec::new();
    TupleClass::put_slot(&mut tuple, Some(b"\x01a"));

    let mut writer = Writer::builder(Schema::new(text.clone(), TupleClass::of(vec![text])))
        .create(folder.path().join("a"))
        .unwrap();
    writer.write_raw(b"\x01k", &tuple).unwrap();
    writer.finish().unwrap();

    let mut reader = Reader::open(folder.path().join("a")).unwrap();
    assert_eq!(reader.read().unwrap().unwrap().value(), b"\x01\x01\x19org.apache.hadoop.io.Text\x01a");
}
