use std::path::Path;

use proptest::test_runner::{Config, RngSeed};
use seqfile_core::seq::{Layout, WriterBuilder};
use seqfile_core::storage::Input;
use seqfile_core::stream::{Records, Source};
use seqfile_core::{Compression, Error, Schema, Writer};

pub type Pair = (Vec<u8>, Vec<u8>);

pub const LAYOUTS: [Layout; 3] = [Layout::None, Layout::Record, Layout::Block];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn testdata(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata").join(name)
}

pub fn input(bytes: &[u8]) -> Input {
    Input::from_bytes("memory", bytes.to_vec())
}

/// Options for BytesWritable pairs, with many markers and small blocks.
pub fn builder(layout: Layout, codec: &str) -> WriterBuilder {
    let compression = Compression::new(layout, codec.parse().unwrap());
    Writer::builder(Schema::of::<&[u8], &[u8]>()).compression(compression).sync_interval(150).block_size(120)
}

/// The file's bytes, and the writer's position after each record.
pub fn write(builder: &WriterBuilder, pairs: &[Pair]) -> (Vec<u8>, Vec<u64>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let mut writer = builder.create(&path).unwrap();

    let mut positions = Vec::new();
    for (key, value) in pairs {
        writer.write(&key.as_slice(), &value.as_slice()).unwrap();
        positions.push(writer.position().unwrap());
    }
    writer.finish().unwrap();
    (std::fs::read(path).unwrap(), positions)
}

/// The records up to the end or the first error.
pub fn read(source: impl Source) -> (Vec<Pair>, Option<Error>) {
    let mut records = Records::new(source);
    let mut pairs = Vec::new();
    loop {
        match records.read().and_then(|record| record.map(|record| record.get::<&[u8], &[u8]>()).transpose())
        {
            Ok(Some((key, value))) => pairs.push((key.to_vec(), value.to_vec())),
            Ok(None) => return (pairs, None),
            Err(error) => return (pairs, Some(error)),
        }
    }
}

pub fn numbered(count: usize) -> Vec<Pair> {
    (0..count).map(|number| (format!("key {number}").into(), "value ".repeat(number % 7).into())).collect()
}
