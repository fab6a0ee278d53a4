//! A stripe's footer: where each column's streams are, and how they are encoded.

use std::collections::HashMap;
use std::ops::Range;

use seqfile_classes::calendar::Clock;
use seqfile_core::Result;

use super::budget::Budget;
use super::damaged;
use super::file::{OrcFile, StripePlace};
use super::protobuf::Message;
use super::runs::{Bits, Runs};
use super::stream::Stream;
use super::types::Node;

/// What a stream holds of its column.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Present = 0,
    Data = 1,
    Length = 2,
    DictionaryData = 3,
    Secondary = 5,
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    is_version_2: bool,
    pub dictionary_size: Option<usize>,
}

pub(super) struct Stripe<'a> {
    pub file: &'a OrcFile,
    /// The name of the writer's time zone, and what stands in if there is none.
    pub zone: Option<String>,
    pub clock: &'a Clock,
    pub budget: Budget,
    /// By column and part.
    streams: HashMap<(u64, u64), Range<u64>>,
    encodings: Vec<Encoding>,
}

impl<'a> Stripe<'a> {
    pub fn open(file: &'a OrcFile, place: &StripePlace, clock: &'a Clock) -> Result<Self> {
        let bytes = file.read_footer(place.footer.clone())?;
        let footer = Message::parse(&bytes)?;

        let mut streams = HashMap::new();
        let mut start = place.streams.start;
        for stream in footer.messages(1) {
            let stream = stream?;
            let [part, column, size] = [1, 2, 3].map(|id| stream.number(id).unwrap_or(0));
            let end = start.saturating_add(size);
            if end > place.streams.end {
                return Err(damaged("a stream runs past the end of its stripe"));
            }
            if size > 0 {
                streams.insert((column, part), start..end);
            }
            start = end;
        }
        Ok(Self {
            file,
            zone: footer
                .bytes(3)
                .filter(|name| !name.is_empty())
                .map(|name| String::from_utf8_lossy(name).into()),
            clock,
            budget: Budget::new("what a stripe's dictionaries and buffers hold", file.max_size),
            streams,
            encodings: footer.messages(2).map(|message| encoding(message?)).collect::<Result<_>>()?,
        })
    }

    pub fn encoding(&self, node: &Node) -> Result<Encoding> {
        self.encodings.get(node.id).copied().ok_or_else(|| damaged("a column has no encoding"))
    }

    /// Writers leave out a stream that has no bytes.
    pub fn stream(&self, node: &Node, part: Part) -> Stream {
        let range = self.streams.get(&(node.id as u64, part as u64)).cloned().unwrap_or_default();
        self.file.stored.stream(range, &self.budget)
    }

    /// Which values are not null, if any is.
    pub fn presence(&self, node: &Node) -> Option<Bits> {
        let has_nulls = self.streams.contains_key(&(node.id as u64, Part::Present as u64));
        has_nulls.then(|| Bits::new(self.stream(node, Part::Present)))
    }

    pub fn signed(&self, node: &Node, part: Part) -> Result<Runs<i64>> {
        Ok(Runs::of_integers(self.stream(node, part), self.encoding(node)?.is_version_2, true))
    }

    pub fn unsigned(&self, node: &Node, part: Part) -> Result<Runs<i64>> {
        Ok(Runs::of_integers(self.stream(node, part), self.encoding(node)?.is_version_2, false))
    }
}

fn encoding(message: Message<'_>) -> Result<Encoding> {
    let size = usize::try_from(message.number(2).unwrap_or(0)).unwrap_or(usize::MAX);
    match message.number(1).unwrap_or(0) {
        code @ 0..=3 => {
            Ok(Encoding { is_version_2: code >= 2, dictionary_size: (code % 2 == 1).then_some(size) })
        }
        _ => Err(damaged("a column's encoding is not known")),
    }
}
