//! Copies the records of about one key in N: `cargo run --example sample_keys 100 visits.seq sample.seq`.
//!
//! The same keys are kept of every file, so the samples of two files still join.

use seqfile_core::storage::Location;
use seqfile_core::stream::{self, Source};
use seqfile_core::{Error, Reader, Result, Schema, Writer};
use seqfile_filters::Filter;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [frequency, input, output] = &arguments[..] else {
        return Err(Error::usage("give N, an input and an output"));
    };
    let frequency = frequency.parse().map_err(|_| Error::usage("N must be a whole number"))?;

    let records = Reader::builder().source(Location::from(input).open()?)?;
    let sample = Filter::new().md5(frequency)?.apply(records);

    let mut writer = Writer::builder(Schema::clone(sample.schema())).create(output)?;
    let count = stream::copy(sample, &mut writer)?;
    writer.finish()?;
    println!("kept {count}");
    Ok(())
}
