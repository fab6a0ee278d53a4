//! Records as lines: what `hadoop fs -text` prints, hex, JSONL, and TextOutputFormat.

use std::sync::Once;

use seqfile_core::class::write_hex;
use seqfile_core::model::Value;
use seqfile_core::storage::Output;
use seqfile_core::stream::{Batch, KeyRole, Need, Sink, Stage};
use seqfile_core::{Class, Codec, ErrorKind, Record, Result};

use crate::encoded::EncodedSink;
use crate::warn_once;

/// How a record becomes a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Java's `toString` of the key and the value, as `hadoop fs -text` prints them.
    Printed,
    /// Like `Printed`, but Text and BytesWritable give their bytes untouched.
    Raw,
    /// The serialized key and value in hex.
    Hex,
    /// `{"key":…,"value":…}`, and then any partition columns.
    Jsonl,
    /// TextOutputFormat: like `Printed`, but a Text's bytes are untouched and a NullWritable is left out.
    Kv,
    /// TextOutputFormat with the values alone.
    Text,
}

/// Which parts of each record are wanted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sides {
    /// The key and the value.
    #[default]
    Both,
    /// Only the key.
    Keys,
    /// Only the value.
    Values,
}

/// The options for writing records as lines.
pub struct Printer {
    style: Style,
    sides: Sides,
    separator: Vec<u8>,
    codec: Option<Codec>,
    unknown_class: [Once; 2],
    ambiguous: Once,
    dropped_keys: Once,
}

impl Printer {
    /// Prints both sides, with a tab between them.
    pub fn new(style: Style) -> Self {
        Self {
            style,
            sides: Sides::Both,
            separator: b"\t".to_vec(),
            codec: None,
            unknown_class: [Once::new(), Once::new()],
            ambiguous: Once::new(),
            dropped_keys: Once::new(),
        }
    }

    /// Prints only one side. In JSONL that is the bare JSON value.
    pub fn sides(self, sides: Sides) -> Self {
        Self { sides, ..self }
    }

    /// What goes between the key and the value.
    pub fn separator(self, separator: impl Into<Vec<u8>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// Compresses the whole output.
    pub fn codec(self, codec: impl Into<Option<Codec>>) -> Self {
        Self { codec: codec.into(), ..self }
    }

    /// Starts writing to `output`.
    pub fn sink(self, output: Output) -> Box<dyn Sink> {
        Box::new(EncodedSink::new(output, self.codec.clone(), self))
    }

    /// Encodes each record as a line of the wanted sides, each written by `write` with its number, 0 or 1.
    #[inline(always)]
    fn lines(
        &self,
        batch: &mut Batch,
        write: impl Fn(usize, &Class, &[u8], &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let schema = batch.schema().clone();
        let (keys, values) = (schema.key(), schema.value());
        let skips_null = matches!(self.style, Style::Kv | Style::Text);
        let wants_key = self.sides == Sides::Keys || self.sides == Sides::Both && self.style != Style::Text;
        let has_key = wants_key && !(skips_null && keys.is_null());
        let has_value = self.sides != Sides::Keys && !(skips_null && values.is_null());

        batch.try_encode(|record, out| {
            if has_key {
                write(0, keys, record.key(), out)?;
            }
            match self.separator[..] {
                _ if !(has_key && has_value) => {}
                [byte] => out.push(byte),
                _ => out.extend_from_slice(&self.separator),
            }
            if has_value {
                write(1, values, record.value(), out)?;
            }
            if has_key || has_value {
                out.push(b'\n');
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn unchecked_text(&self, side: usize, class: &Class, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        class
            .write_unchecked_text(bytes, out)
            .or_else(|error| self.hex_if_unknown(error, side, bytes, out, start))
    }

    #[cold]
    fn hex_if_unknown(
        &self,
        error: seqfile_core::Error,
        side: usize,
        bytes: &[u8],
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<()> {
        if error.kind() != ErrorKind::Unsupported {
            return Err(error);
        }
        let flag = ["--key-as", "--value-as"][side];
        warn_once!(
            self.unknown_class[side],
            "{}, so it is printed as hex; describe it with {flag}",
            error.message()
        );
        out.truncate(start);
        write_hex(out, bytes);
        Ok(())
    }

    fn text(&self, batch: &mut Batch) -> Result<()> {
        // One check of the whole output is far cheaper than one for each Text, and nearly always passes.
        let quick = self.lines(
            batch,
            #[inline(always)]
            |side, class, bytes, out| self.unchecked_text(side, class, bytes, out),
        );
        if simdutf8::basic::from_utf8(batch.encoded()).is_err() {
            self.lines(batch, |side, class, bytes, out| {
                let start = out.len();
                class
                    .write_text(bytes, out)
                    .or_else(|error| self.hex_if_unknown(error, side, bytes, out, start))
            })?;
        }
        quick
    }

    fn raw(&self, batch: &mut Batch) -> Result<()> {
        self.lines(batch, |side, class, bytes, out| {
            if class.is_text() || class.is_bytes() {
                return class.content(bytes).map(|content| out.extend_from_slice(content));
            }
            self.unchecked_text(side, class, bytes, out)
        })
    }

    fn text_output_format(&self, batch: &mut Batch) -> Result<()> {
        let drops_keys = self.style == Style::Text && self.sides == Sides::Both;
        if drops_keys && batch.schema().key_role() == KeyRole::Data {
            warn_once!(
                self.dropped_keys,
                "text output has only the values; to keep the keys, write kv (.tsv) or jsonl"
            );
        }

        let separator = memchr::memmem::Finder::new(&self.separator);
        self.lines(batch, |side, class, bytes, out| {
            let start = out.len();
            self.unchecked_text(side, class, bytes, out)?;

            let splits_early =
                side == 0 && self.sides == Sides::Both && separator.find(&out[start..]).is_some();
            if splits_early || memchr::memchr2(b'\n', b'\r', &out[start..]).is_some() {
                let cause =
                    if splits_early { "a key holds the separator" } else { "the data holds line ends" };
                warn_once!(
                    self.ambiguous,
                    "{cause}, so the output will not read back as the same records; jsonl would"
                );
            }
            Ok(())
        })
    }

    fn jsonl(&self, record: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
        let schema = record.schema();
        match self.sides {
            Sides::Keys => schema.key().decode(record.key())?.write_json(out),
            Sides::Values => schema.value().decode(record.value())?.write_json(out),
            Sides::Both => {
                out.extend_from_slice(b"{\"key\":");
                schema.key().decode(record.key())?.write_json(out);
                out.extend_from_slice(b",\"value\":");
                schema.value().decode(record.value())?.write_json(out);
                for (name, value) in schema.partition() {
                    out.push(b',');
                    let name = if name == "key" || name == "value" {
                        format!("_{name}").into()
                    } else {
                        name.into()
                    };
                    Value::String(name).write_json(out);
                    out.push(b':');
                    value.as_ref().map_or(Value::Null, |value| Value::String(value.into())).write_json(out);
                }
                out.push(b'}');
            }
        }
        out.push(b'\n');
        Ok(())
    }
}

impl Stage for Printer {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        match self.style {
            Style::Printed => self.text(batch),
            Style::Raw => self.raw(batch),
            Style::Kv | Style::Text => self.text_output_format(batch),
            Style::Jsonl => {
                let schema = batch.schema().clone();
                for (side, class, flag) in [(0, schema.key(), "--key-as"), (1, schema.value(), "--value-as")]
                {
                    if !class.is_known() && self.sides != [Sides::Values, Sides::Keys][side] {
                        let name = class.name();
                        warn_once!(
                            self.unknown_class[side],
                            "{name} is not known, so it is base64; describe it with {flag}"
                        );
                    }
                }
                batch.try_encode(|record, out| self.jsonl(record, out))
            }
            Style::Hex => {
                let stored = if self.sides == Sides::Keys { Ok(()) } else { batch.store_classes() };
                self.lines(batch, |_, _, bytes, out| {
                    write_hex(out, bytes);
                    Ok(())
                })?;
                stored
            }
        }
    }

    fn need(&self) -> Need {
        if self.sides == Sides::Keys { Need::Keys } else { Need::Records }
    }
}

seqfile_core::debug_by_name!(Printer);
