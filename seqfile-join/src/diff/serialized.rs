//! Records as nothing but their bytes.

use std::sync::Arc;

use seqfile_core::stream::KeyRole;
use seqfile_core::{Class, Schema};
use seqfile_table::Stream;

/// Whether equal bytes mean equal records. A table's rows are compared only by value.
pub fn are_alike(a: &Schema, b: &Schema) -> bool {
    let is_alike = |a: &Class, b: &Class| {
        a.name() == b.name()
            && a.data_type() == b.data_type()
            && a.stored_class().or(b.stored_class()).is_none()
    };
    is_alike(a.key(), b.key()) && is_alike(a.value(), b.value()) && !seqfile_table::is_tabular(a.value())
}

/// The records of `stream`, as if their classes were not known.
pub fn records(stream: Stream) -> Stream {
    Stream::from(stream.into_records()).with_schemas(unknown)
}

fn unknown(schema: &Schema) -> Arc<Schema> {
    let class = |known: &Class| Class::named(&format!("serialized {}", known.name()));
    let role = if schema.key_role() == KeyRole::Blank { KeyRole::Data } else { schema.key_role() };
    Arc::new(
        schema.clone().with_key(class(schema.key())).with_value(class(schema.value())).with_key_role(role),
    )
}
