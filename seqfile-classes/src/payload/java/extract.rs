//! Gives each item of an array a stream of its own, with a copy of all that it refers to.

use std::collections::HashMap;

use seqfile_core::{Error, Result};

use super::stream::{
    ARRAY, FIRST_HANDLE, Id, Item, Link, MAGIC, NULL, Node, REFERENCE, Stream, size_of_primitive,
};
use crate::payload::budget::Budget;

impl Stream<'_> {
    /// Hands on a stream with an array of one for each item of the array that this stream is.
    pub fn split_array(&self, emit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let budget = &Budget::new(self.bytes);
        let mut copier =
            Copier { stream: self, budget, out: Vec::new(), handles: HashMap::new(), handle_count: 0 };
        let mut emit_item = |class, item| copier.array_of_one(class, item).and_then(&mut *emit);
        match self.root() {
            Some(Node::Array { class, items }) => items.iter().try_for_each(|item| emit_item(*class, *item)),
            Some(&Node::Primitives { class, letter, bytes }) => bytes
                .chunks(size_of_primitive(letter).unwrap_or(1))
                .try_for_each(|bytes| emit_item(class, Item::Primitive(letter, bytes))),
            _ => {
                Err(Error::corrupt("the value is no array, so it is no batch").suggest("use {value_as=java}"))
            }
        }
    }
}

struct Copier<'s, 'a> {
    stream: &'s Stream<'a>,
    budget: &'s Budget,
    out: Vec<u8>,
    /// The handle in `out` of each node that is there already.
    handles: HashMap<Id, usize>,
    handle_count: usize,
}

impl Copier<'_, '_> {
    fn array_of_one(&mut self, class: Id, item: Item<'_>) -> Result<&[u8]> {
        (self.handles, self.handle_count) = (HashMap::new(), 0);
        self.out.clear();
        self.out.extend(MAGIC.iter().chain(&[ARRAY]));
        self.copy(class)?;
        self.handle_count += 1;
        self.out.extend(1_i32.to_be_bytes());

        match item {
            Item::Null => self.out.push(NULL),
            Item::Node(id) => self.copy(id)?,
            Item::Primitive(_, bytes) | Item::Block(bytes) => self.out.extend_from_slice(bytes),
        }
        self.budget.bytes(self.out.len()).map(|()| &self.out[..])
    }

    fn copy(&mut self, id: Id) -> Result<()> {
        if let Some(&handle) = self.handles.get(&id) {
            self.out.push(REFERENCE);
            self.out.extend((handle as u32).to_be_bytes());
            return Ok(());
        }

        let bytes = self.stream.bytes;
        let span = &self.stream.spans[id];
        let mut start = span.bytes.start;
        for link in &span.links {
            match link {
                Link::Handle => {
                    self.handles.insert(id, FIRST_HANDLE + self.handle_count);
                    self.handle_count += 1;
                }
                Link::Child(place, child) => {
                    self.out.extend_from_slice(&bytes[start..place.start]);
                    self.budget.nested(|| self.copy(*child))?;
                    start = place.end;
                }
            }
        }
        self.out.extend_from_slice(&bytes[start..span.bytes.end]);
        Ok(())
    }
}
