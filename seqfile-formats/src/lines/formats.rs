//! The formats that have a line for each record.

use seqfile_core::model::Type;
use seqfile_core::storage::{Destination, Input};
use seqfile_core::stream::Sink;
use seqfile_core::wording::worded;
use seqfile_core::{Class, Error, Result, Schema};
use seqfile_table::Stream;

use super::{JsonSide, LineReader};
use crate::format::{Create, Descriptor, Gives, Holds, Open};
use crate::print::{self, Style};
use crate::spec::{Spec, SpecKind, json_text};
use crate::{ReadRequest, WriteRequest};

pub(crate) const TEXT: Descriptor = Descriptor {
    is_hadoops: true,
    takes_codec: true,
    read_options: &["encoding", "max_record_size", "delimiter"],
    write_options: &["codec", "level", "max_file_size", "keys", "values"],
    open: Some(Open::File(|request, input| LineReader::new(request).text(input).map(Stream::from))),
    is_bare: true,
    create: Some(Create::Records(|request, destination, _| printer(request, destination, Style::Text))),
    ..Descriptor::new("text", &["txt", "log"], Holds::Text)
};

pub(crate) const KV: Descriptor = Descriptor {
    name: "kv",
    endings: &["tsv"],
    read_options: &["encoding", "max_record_size", "delimiter", "separator"],
    write_options: &["codec", "level", "max_file_size", "keys", "values", "output_separator"],
    is_bare: false,
    open: Some(Open::File(|request, input| {
        LineReader::new(request).kv(input, request.separator.as_deref().unwrap_or(b"\t")).map(Stream::from)
    })),
    create: Some(Create::Records(|request, destination, schema| {
        if !request.is_named && matches!(schema.value().data_type(), Type::Row(_)) {
            log::warn!(
                "{}",
                worded(".tsv means kv, with each row as one value; for a column each, use {to=csv}")
            );
        }
        printer(request, destination, Style::Kv)
    })),
    ..TEXT
};

pub(crate) const HEX: Descriptor = Descriptor {
    takes_codec: true,
    read_options: &["encoding", "max_record_size"],
    write_options: TEXT.write_options,
    open: Some(Open::File(open_hex)),
    create: Some(Create::Records(|request, destination, _| printer(request, destination, Style::Hex))),
    torn_end: b"?",
    ..Descriptor::new("hex", &["hex"], Holds::Records)
};

pub(crate) const JSONL: Descriptor = Descriptor {
    takes_codec: true,
    needs_bytes: true,
    read_options: HEX.read_options,
    write_options: &["codec", "level", "max_file_size", "keys", "values", "partition_by"],
    open: Some(Open::File(open_jsonl)),
    gives: Gives::Described,
    holds_json: true,
    create: Some(Create::Text(|request, destination, _| {
        Ok(print::pairs(request.sides, request.outer_codec.clone(), destination.file()?))
    })),
    torn_end: b"{",
    ..Descriptor::new("jsonl", &["jsonl", "ndjson", "json"], Holds::Columns)
};

pub(crate) const OBJECTS: Descriptor = Descriptor {
    name: "objects",
    endings: &["jsonl"],
    read_options: &[],
    open: None,
    create: Some(Create::Text(|request, destination, schema| {
        let columns = request.columns(schema);
        Ok(print::objects(columns, request.outer_codec.clone(), destination.file()?))
    })),
    ..JSONL
};

pub(crate) const PRINTED: Descriptor = Descriptor {
    is_named: false,
    write_options: &["keys", "values", "output_separator"],
    create: Some(Create::Records(|request, destination, _| printer(request, destination, Style::Printed))),
    ..Descriptor::new("printed", &[], Holds::Text)
};

pub(crate) const RAW: Descriptor = Descriptor {
    name: "raw",
    is_bare: true,
    holds: Holds::Contents,
    create: Some(Create::Records(|request, destination, _| printer(request, destination, Style::Raw))),
    ..PRINTED
};

pub(crate) const BARE: Descriptor = Descriptor {
    is_bare: true,
    write_options: &["keys", "values"],
    create: Some(Create::Records(|request, destination, _| printer(request, destination, Style::Bare))),
    ..Descriptor::new("bare", &[], Holds::Contents)
};

fn printer(request: &WriteRequest, destination: Destination, style: Style) -> Result<Box<dyn Sink>> {
    Ok(print::lines(style, request, destination.file()?))
}

fn open_hex(request: &ReadRequest, input: Input) -> Result<Stream> {
    match (request.key.class.clone(), request.value.class.clone()) {
        (Some(key), Some(value)) => LineReader::new(request).hex(input, key, value).map(Stream::from),
        _ => Err(Error::usage(worded("hex input needs {key_class} and {value_class}"))),
    }
}

fn open_jsonl(request: &ReadRequest, input: Input) -> Result<Stream> {
    let keys = &request.key;
    let values = &request.value;
    if let Some(spec) =
        values.spec.as_ref().filter(|spec| spec.kind() == SpecKind::Json && spec.fields().is_some())
    {
        let key = json_side(keys.spec.as_ref(), keys.class.as_ref())?;
        let documents = LineReader::new(request).jsonl(input, key, JsonSide::Class(json_text()))?;
        let schema = spec.apply_to_values(Schema::clone(documents.schema()))?;
        return Ok(documents.relabelled(schema));
    }

    let value = match values.spec.as_ref().and_then(Spec::fields).filter(|_| values.class.is_none()) {
        Some(fields) => JsonSide::Rows(fields),
        None if request.has_key_column => {
            return Err(Error::usage(worded(
                "for JSONL, {key} needs the columns, as in {value_as=hive(id int, name string)}",
            )));
        }
        None => json_side(values.spec.as_ref(), values.class.as_ref())?,
    };

    LineReader::new(request).jsonl(input, json_side(keys.spec.as_ref(), keys.class.as_ref())?, value)
}

fn json_side(spec: Option<&Spec>, class: Option<&Class>) -> Result<JsonSide> {
    match spec {
        Some(spec) => spec.apply(class.unwrap_or(&spec.usual_class())).map(JsonSide::Class),
        None => Ok(class.cloned().map_or(JsonSide::Inferred, JsonSide::Class)),
    }
}
