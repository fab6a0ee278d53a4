//! Character sets other than UTF-8. Bytes that do not belong to the set are an error, never a U+FFFD.

use std::borrow::Cow;
use std::io::{self, BufRead, Cursor, Read};
use std::str::FromStr;

use encoding_rs::DecoderResult;
use seqfile_core::class::DataOutput;
use seqfile_core::storage::Input;
use seqfile_core::stream::{Batch, Stage};
use seqfile_core::{Class, Error, Result};

/// A character set, parsed from a label as on the web: `gbk`, `shift_jis`, `utf-16`, `latin1` and so on.
///
/// As a [`Stage`], it turns the keys and values that are Text into UTF-8.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    set: &'static encoding_rs::Encoding,
    /// Whether each byte is its own code point, as in Java's ISO-8859-1. On the web that label means windows-1252.
    is_latin1: bool,
}

impl Encoding {
    /// UTF-8's mark.
    pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

    fn of(set: &'static encoding_rs::Encoding) -> Self {
        Self { set, is_latin1: false }
    }

    /// The set that Java knows by this name, unless that is UTF-8.
    pub fn of_java(name: &str) -> Result<Option<Self>> {
        let plain = name.to_ascii_lowercase().replace(['-', '_'], "");
        let is_latin1 = ["iso88591", "88591", "latin1", "l1"].contains(&&*plain);
        let label = match &*plain {
            _ if is_latin1 => "latin1",
            "cp936" | "ms936" => "gbk",
            _ => name,
        };
        let named: Self = label.parse().or_else(|error| plain.parse().map_err(|_| error))?;
        Ok((named.set != encoding_rs::UTF_8).then_some(Self { is_latin1, ..named }))
    }

    /// The set that a byte order mark at the start of `input` names, if that is UTF-16.
    pub fn of_utf16_mark(input: &mut Input) -> Result<Option<Self>> {
        let marked = encoding_rs::Encoding::for_bom(input.peek(3)?).map(|(encoding, _)| encoding);
        Ok(marked.filter(|&encoding| encoding != encoding_rs::UTF_8).map(Self::of))
    }

    /// All of `input` as UTF-8. A byte order mark takes precedence over this set.
    pub fn decode(self, input: Input) -> Input {
        let name = input.name().to_owned();
        let decoder = Some(self.set.new_decoder());
        let is_latin1 = self.is_latin1;
        Input::from_reader(
            name,
            Decoded { input, decoder, is_latin1, text: Cursor::default(), failure: None },
        )
    }

    fn transcode(self, class: &Class, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        if !class.is_text() {
            out.extend_from_slice(bytes);
            return Ok(());
        }
        self.to_utf8(class.content(bytes)?).map(|text| out.put_text(text.as_bytes()))
    }

    /// `bytes`, which are in this character set, as text.
    pub fn to_utf8(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        if self.is_latin1 {
            return Ok(encoding_rs::mem::decode_latin1(bytes));
        }
        self.set.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| malformed(self.set))
    }
}

fn malformed(encoding: &'static encoding_rs::Encoding) -> Error {
    Error::value(format!("the text is not valid {}", encoding.name()))
        .suggest("name its character set with {encoding}")
}

impl std::fmt::Display for Encoding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.is_latin1 { "ISO-8859-1" } else { self.set.name() })
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self::of);
        encoding.ok_or_else(|| {
            Error::usage(format!("there is no character set '{label}'"))
                .hint("try gbk, shift_jis, utf-16 or latin1")
        })
    }
}

impl Stage for Encoding {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        batch.try_rewrite(|record, out| {
            let start = out.len();
            self.transcode(record.schema().key(), record.key(), out)?;
            let key_length = out.len() - start;
            self.transcode(record.schema().value(), record.value(), out).map(|()| key_length)
        })
    }
}

struct Decoded {
    input: Input,
    /// `None` once the input has ended.
    decoder: Option<encoding_rs::Decoder>,
    is_latin1: bool,
    text: Cursor<Vec<u8>>,
    /// Waits until the text before it is read.
    failure: Option<Error>,
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            let Some(decoder) = &mut self.decoder else {
                return self.failure.take().map_or(Ok(0), |error| Err(error.into()));
            };
            let bytes = self.input.fill_buf()?;
            let (is_last, mut text) = (bytes.is_empty(), vec![0; bytes.len() * 3 + 16]);
            let (result, used, size) = if self.is_latin1 {
                (
                    DecoderResult::InputEmpty,
                    bytes.len(),
                    encoding_rs::mem::convert_latin1_to_utf8(bytes, &mut text),
                )
            } else {
                decoder.decode_to_utf8_without_replacement(bytes, &mut text, is_last)
            };
            self.input.consume(used);
            text.truncate(size);
            self.text = Cursor::new(text);

            if let DecoderResult::Malformed(bad, after) = result {
                let offset = self.input.position().saturating_sub(u64::from(bad + after));
                self.failure = Some(malformed(decoder.encoding()).at_offset(offset));
            }
            if is_last || self.failure.is_some() {
                self.decoder = None;
            }
        }
        self.text.read(buffer)
    }
}
