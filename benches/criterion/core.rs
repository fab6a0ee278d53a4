//! Single routines of the core, on one thread: `cargo bench --manifest-path benches/criterion/Cargo.toml`.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use seqfile_core::seq::SliceReader;
use seqfile_core::storage::Destination;
use seqfile_core::{Class, Compression, Schema, Writer, stream};

const RECORDS: usize = 20_000;

fn layouts() -> [(&'static str, Compression); 5] {
    let codec = |name: &str| name.parse().unwrap();
    [
        ("none", Compression::None),
        ("record zlib", Compression::Record(codec("default"))),
        ("block zlib", Compression::Block(codec("default"))),
        ("block snappy", Compression::Block(codec("snappy"))),
        ("block lz4", Compression::Block(codec("lz4"))),
    ]
}

fn logs() -> Vec<(String, String)> {
    let mut random = fastrand::Rng::with_seed(1);
    let record = |_| {
        let (user, item, size) = (random.u32(..100_000_000), random.u16(..), random.u16(..));
        (
            format!("user{user:08}"),
            format!("10.0.0.{} - - \"GET /shop/item/{item} HTTP/1.1\" 200 {size}", user % 256),
        )
    };
    (0..RECORDS).map(record).collect()
}

fn write(records: &[(String, String)], compression: &Compression, destination: Destination) {
    let builder = Writer::builder(Schema::of::<&str, &str>()).compression(compression.clone());
    let mut writer = builder.create(destination).unwrap();
    records.iter().for_each(|(key, value)| writer.write(key, value).unwrap());
    writer.finish().unwrap();
}

fn container(criterion: &mut Criterion) {
    stream::set_threads(1);
    let (records, folder) = (logs(), tempfile::tempdir().unwrap());
    let mut group = criterion.benchmark_group("container");
    group.throughput(Throughput::Elements(RECORDS as u64));

    for (name, compression) in layouts() {
        write(&records, &compression, folder.path().join(name).into());
        let bytes = std::fs::read(folder.path().join(name)).unwrap();

        group.bench_function(format!("read {name}"), |bencher| {
            bencher.iter(|| {
                let mut reader = SliceReader::new(&bytes).unwrap();
                while let Some(record) = reader.read().unwrap() {
                    black_box(record.get::<&str, &str>().unwrap());
                }
            })
        });
        group.bench_function(format!("write {name}"), |bencher| {
            bencher.iter(|| write(&records, &compression, Destination::stream("nowhere", std::io::sink())))
        });
    }
}

fn values(criterion: &mut Criterion) {
    let (text, double, mut out) = (Class::named("Text"), Class::named("DoubleWritable"), Vec::new());
    let line = b"\x2110.0.0.1 - - \"GET / HTTP/1.1\" 200";

    criterion.bench_function("text as JSON", |bencher| {
        bencher.iter(|| {
            out.clear();
            text.decode(black_box(line)).unwrap().write_json(&mut out);
        })
    });
    criterion.bench_function("double as Java prints it", |bencher| {
        bencher.iter(|| {
            out.clear();
            double.write_text(&black_box(1234.5678_f64).to_be_bytes(), &mut out).unwrap();
        })
    });
    criterion.bench_function("rank of a key", |bencher| {
        bencher.iter(|| text.order().unwrap().rank(black_box(b"\x0cuser12345678")))
    });
}

criterion_group!(benches, container, values);
criterion_main!(benches);
