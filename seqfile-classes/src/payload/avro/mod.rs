//! Avro's binary datums: `avro(FILE.avsc)`, and AvroSequenceFile, whose header has the schemas.

mod datum;
mod resolve;
mod schema;

use std::sync::Arc;

use seqfile_core::{Class, Error, Schema};

use super::guess;
use crate::spec::{Descriptor, Framed, Layout};
pub use datum::{Block, Datums};

const WRAPPERS: [&str; 3] = [
    "org.apache.avro.mapred.AvroKey",
    "org.apache.avro.mapred.AvroValue",
    "org.apache.avro.mapred.AvroWrapper",
];

pub(super) const AVRO: Descriptor = Descriptor {
    recognise: |sample| {
        let is_avro = is_wrapper(sample.schema.key()) || is_wrapper(sample.schema.value());
        is_avro.then(|| guess::by_header("Avro's AvroSequenceFile"))
    },
    ..Descriptor::new("avro", "avro(FILE.avsc)", "an Avro datum of that schema", |parser, _| {
        parser.expect('(')?;
        let file = parser.path(')')?;
        let text = std::fs::read_to_string(file).map_err(Error::usage);
        text.and_then(|text| Datums::new(&text)).map(Layout::content).map_err(|error| error.in_file(file))
    })
};

fn is_wrapper(class: &Class) -> bool {
    WRAPPERS.contains(&class.name())
}

pub(super) fn describe(schema: Schema) -> Schema {
    let described = |class: &Class, entry: &str| {
        let text = schema.metadata().get(entry).filter(|_| is_wrapper(class) && !class.is_known());
        match text.map(|text| Datums::new(&text)) {
            Some(Ok(datums)) => return Framed::class(class, Arc::new(datums), false),
            // The records can still be counted, copied and shown as bytes.
            Some(Err(error)) => log::warn!("the header's {entry} is passed over: {error}"),
            None => {}
        }
        class.clone()
    };
    let key = described(schema.key(), "avro.key.schema");
    let value = described(schema.value(), "avro.value.schema");
    schema.with_key(key).with_value(value)
}
