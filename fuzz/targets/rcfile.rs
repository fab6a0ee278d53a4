//! Any bytes as an RCFile: as plain cells, as each SerDe's rows, and in a split.
#![no_main]

use seqfile_core::loss::Losses;
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Need};
use seqfile_core::{Class, Split};
use seqfile_formats::rcfile::RcReader;
use seqfile_formats::spec::{Spec, SpecOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    stream::set_threads(1);
    let class = |serde| {
        let spec = format!("{serde}(a decimal(9,2), b map<string,timestamp>, c string)");
        Spec::parse(&spec, &SpecOptions::default()).unwrap().apply(&Class::named("BytesWritable")).unwrap()
    };
    let half = Split::new(bytes.len() as u64 / 2, 2000);

    for (row_class, split) in
        [(None, None), (Some(class("hive")), Some(half)), (Some(class("hive-binary")), None)]
    {
        let reader = RcReader {
            row_class,
            split,
            scan: Default::default(),
            registry: seqfile_formats::registry(),
            max_group_size: 1 << 14,
            max_header_size: 1 << 14,
            losses: Losses::ignored().clone(),
        };
        if let Ok(source) = reader.source(Input::from_bytes("fuzz", bytes.to_vec())) {
            stream::count(source.encode(Need::Records), Need::Records).ok();
        }
    }
});
