//! The grammar of Java's serialization streams. It gives a graph of objects, and knows no class by name.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use seqfile_core::class::DataInput;
use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::{Error, Result};

use crate::payload::budget::Budget;

pub(super) const MAGIC: &[u8] = b"\xac\xed\0\x05";
pub(super) const FIRST_HANDLE: usize = 0x7e_0000;

pub(super) const NULL: u8 = 0x70;
pub(super) const REFERENCE: u8 = 0x71;
const DESCRIPTOR: u8 = 0x72;
const OBJECT: u8 = 0x73;
const STRING: u8 = 0x74;
pub(super) const ARRAY: u8 = 0x75;
const CLASS: u8 = 0x76;
const BLOCK: u8 = 0x77;
const END: u8 = 0x78;
pub(super) const RESET: u8 = 0x79;
const LONG_BLOCK: u8 = 0x7a;
const LONG_STRING: u8 = 0x7c;
const PROXY_DESCRIPTOR: u8 = 0x7d;
const ENUM: u8 = 0x7e;

const HAS_WRITE_METHOD: u8 = 1;
const EXTERNALIZABLE: u8 = 4;
const HAS_BLOCKS: u8 = 8;

/// About how many values take the memory of one node with its span.
const PARTS_PER_NODE: usize = 4;

/// A node's place in its stream.
pub(super) type Id = usize;

#[derive(Debug, Clone, Copy)]
pub(super) enum Item<'a> {
    Null,
    Node(Id),
    /// Java's letter for its type, and its bytes.
    Primitive(u8, &'a [u8]),
    /// Bytes that a class wrote for itself.
    Block(&'a [u8]),
}

pub(super) enum Node<'a> {
    /// One that is still being read.
    Pending,
    /// In modified UTF-8.
    String(&'a [u8]),
    Descriptor(Rc<Descriptor<'a>>),
    Class(Rc<Descriptor<'a>>),
    Enum(Item<'a>),
    Array {
        class: Id,
        items: Vec<Item<'a>>,
    },
    Primitives {
        class: Id,
        letter: u8,
        bytes: &'a [u8],
    },
    /// What each of its classes wrote, the superclass first.
    Object(Vec<Layer<'a>>),
}

pub(super) struct Descriptor<'a> {
    pub name: Cow<'a, str>,
    /// The letter of each field's type, and its name.
    pub fields: Vec<(u8, Cow<'a, str>)>,
    flags: u8,
    parent: Option<Rc<Descriptor<'a>>>,
}

impl<'a> Descriptor<'a> {
    /// The class and its superclasses.
    fn lineage(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |class| class.parent.as_ref())
    }
}

pub(super) struct Layer<'a> {
    pub class: Rc<Descriptor<'a>>,
    /// One for each field, or none if the class left its fields out.
    pub values: Vec<Item<'a>>,
    /// What its own write method added.
    pub extra: Vec<Item<'a>>,
}

/// Where a node is in the stream, and all in those bytes that depends on the numbering of handles.
#[derive(Default)]
pub(super) struct Span {
    pub bytes: Range<usize>,
    pub links: Vec<Link>,
}

pub(super) enum Link {
    /// Here the node got its handle.
    Handle,
    /// These bytes define another node, or refer to it.
    Child(Range<usize>, Id),
}

pub(in crate::payload) struct Stream<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) spans: Vec<Span>,
    /// What was written in turn: nearly always one object.
    pub(super) contents: Vec<Item<'a>>,
}

impl<'a> Stream<'a> {
    /// Reads a whole stream, or the part of one that starts with a reset.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let body =
            bytes.strip_prefix(MAGIC).or(bytes.strip_prefix(&[RESET])).ok_or_else(|| no_stream(bytes))?;
        let attempt = |doubts_fields| {
            let stream = Self { bytes, nodes: Vec::new(), spans: Vec::new(), contents: Vec::new() };
            let input = DataInput::new(body);
            let budget = &Budget::new(bytes);
            Reader { stream, input, budget, handles: Vec::new(), parent: None, doubts_fields }.read_all()
        };
        attempt(false).or_else(|error| attempt(true).map_err(|_| error.context("as Java serialization")))
    }

    /// The items, if the stream is one `byte[][]`.
    pub fn byte_arrays(&self) -> Option<Vec<&'a [u8]>> {
        let Node::Array { items, .. } = self.root()? else { return None };
        let bytes = |item: &Item<'a>| match self.node(*item)? {
            Node::Primitives { letter: b'B', bytes, .. } => Some(*bytes),
            _ => None,
        };
        items.iter().map(bytes).collect()
    }

    pub(super) fn root(&self) -> Option<&Node<'a>> {
        if let [only] = self.contents[..] { self.node(only) } else { None }
    }

    pub(super) fn node(&self, item: Item<'_>) -> Option<&Node<'a>> {
        if let Item::Node(id) = item { self.nodes.get(id) } else { None }
    }
}

fn no_stream(bytes: &[u8]) -> Error {
    let verdict = if super::is_kryo(bytes) { "it looks like Kryo" } else { "it may be Kryo" };
    Error::corrupt(format!(
        "the value is no Java serialization stream, which starts with aced0005: {verdict}, \
         which cannot be read without the program that wrote it"
    ))
    .suggest("keep its bytes with {value_as=bytes}")
}

/// The size of a primitive whose type has this letter.
pub(super) fn size_of_primitive(letter: u8) -> Option<usize> {
    match letter {
        b'B' | b'Z' => Some(1),
        b'C' | b'S' => Some(2),
        b'I' | b'F' => Some(4),
        b'J' | b'D' => Some(8),
        _ => None,
    }
}

struct Reader<'a, 'b> {
    stream: Stream<'a>,
    input: DataInput<'a>,
    budget: &'b Budget,
    handles: Vec<Id>,
    /// The node whose bytes are being read.
    parent: Option<Id>,
    /// Whether a number that starts like a tag is taken for one. A stream that fails is read again that way.
    doubts_fields: bool,
}

impl<'a> Reader<'a, '_> {
    fn read_all(mut self) -> Result<Stream<'a>> {
        while self.stream.contents.is_empty() || self.peek().is_some() {
            if self.peek() == Some(RESET) {
                self.input.u8()?;
                self.handles.clear();
            } else {
                let content = self.content()?;
                self.stream.contents.push(content);
            }
        }
        Ok(self.stream)
    }

    fn peek(&self) -> Option<u8> {
        self.input.remaining().first().copied()
    }

    fn position(&self) -> usize {
        self.stream.bytes.len() - self.input.remaining().len()
    }

    fn content(&mut self) -> Result<Item<'a>> {
        match self.peek() {
            Some(BLOCK) => {
                self.input.take(2).and_then(|head| self.input.take(head[1].into())).map(Item::Block)
            }
            Some(LONG_BLOCK) => self.input.u8().and_then(|_| self.input.bytes()).map(Item::Block),
            _ => self.object(),
        }
    }

    fn contents_to_end(&mut self) -> Result<Vec<Item<'a>>> {
        let mut contents = Vec::new();
        while self.peek() != Some(END) {
            contents.push(self.content()?);
        }
        self.input.u8().map(|_| contents)
    }

    fn object(&mut self) -> Result<Item<'a>> {
        self.budget.parts(1)?;
        let start = self.position();
        let id = match self.input.u8()? {
            NULL => return Ok(Item::Null),
            REFERENCE => self.referred()?,
            tag => self.budget.nested(|| self.define(tag, start))?,
        };
        self.link(Link::Child(start..self.position(), id));
        Ok(Item::Node(id))
    }

    fn referred(&mut self) -> Result<Id> {
        let handle = self.input.i32()? as usize;
        let id = self.handles.get(handle.wrapping_sub(FIRST_HANDLE));
        id.copied().ok_or_else(|| Error::corrupt(format!("there is no object with the handle {handle:#x}")))
    }

    fn link(&mut self, link: Link) {
        if let Some(parent) = self.parent {
            self.stream.spans[parent].links.push(link);
        }
    }

    fn take_handle(&mut self) {
        self.handles.extend(self.parent);
        self.link(Link::Handle);
    }

    fn define(&mut self, tag: u8, start: usize) -> Result<Id> {
        self.budget.parts(PARTS_PER_NODE)?;
        let id = self.stream.nodes.len();
        self.stream.nodes.push(Node::Pending);
        self.stream.spans.push(Span::default());

        let outer = self.parent.replace(id);
        self.stream.nodes[id] = match tag {
            STRING | LONG_STRING => self.string(tag),
            DESCRIPTOR | PROXY_DESCRIPTOR => self.descriptor(tag),
            OBJECT | ARRAY | CLASS | ENUM => self.instance(tag),
            _ => Err(Error::corrupt(format!("no object starts with the byte {tag:02x}"))),
        }?;
        (self.parent, self.stream.spans[id].bytes) = (outer, start..self.position());
        Ok(id)
    }

    fn string(&mut self, tag: u8) -> Result<Node<'a>> {
        self.take_handle();
        let length = if tag == STRING { self.input.u16()?.into() } else { self.input.i64()? };
        self.input.take(self.input.count(length)?).map(Node::String)
    }

    fn descriptor(&mut self, tag: u8) -> Result<Node<'a>> {
        self.take_handle();
        let (name, flags, fields) = if tag == PROXY_DESCRIPTOR {
            self.input.list(DataInput::utf).map(|_interfaces| ("$Proxy".into(), 0, Vec::new()))?
        } else {
            let name = self.input.utf()?;
            let _version = self.input.i64()?;
            let flags = self.input.u8()?;
            (name, flags, (0..self.input.u16()?).map(|_| self.field()).collect::<Result<_>>()?)
        };
        self.contents_to_end()?;

        let parent = self.class()?.map(|(_, parent)| parent);
        if parent.as_ref().is_some_and(|parent| parent.lineage().count() >= MAX_DEPTH) {
            return Err(limits::too_deep("the class"));
        }
        Ok(Node::Descriptor(Descriptor { name, fields, flags, parent }.into()))
    }

    fn field(&mut self) -> Result<(u8, Cow<'a, str>)> {
        let letter = self.input.u8()?;
        let name = self.input.utf()?;
        if matches!(letter, b'L' | b'[') {
            let _type_name = self.object()?;
        } else if size_of_primitive(letter).is_none() {
            return Err(Error::corrupt(format!("the field {name:.60} has no valid type")));
        }
        Ok((letter, name))
    }

    fn class(&mut self) -> Result<Option<(Id, Rc<Descriptor<'a>>)>> {
        match self.object()? {
            Item::Null => Ok(None),
            Item::Node(id) if let Node::Descriptor(class) = &self.stream.nodes[id] => {
                Ok(Some((id, class.clone())))
            }
            _ => Err(Error::corrupt("a class was expected")),
        }
    }

    fn instance(&mut self, tag: u8) -> Result<Node<'a>> {
        let (id, class) = self.class()?.ok_or_else(|| Error::corrupt("an object has no class"))?;
        self.take_handle();
        match tag {
            CLASS => Ok(Node::Class(class)),
            ENUM => self.object().map(Node::Enum),
            ARRAY => self.array(id, class.name.as_bytes().get(1).copied().unwrap_or_default()),
            _ if class.flags & EXTERNALIZABLE != 0 => self.external(class),
            _ => {
                let lineage: Vec<_> = class.lineage().collect();
                self.budget.parts(2 * lineage.len())?;
                lineage
                    .into_iter()
                    .rev()
                    .map(|class| self.layer(class))
                    .collect::<Result<_>>()
                    .map(Node::Object)
            }
        }
    }

    fn array(&mut self, class: Id, letter: u8) -> Result<Node<'a>> {
        let count = self.input.i32().and_then(|count| self.input.count(count))?;
        Ok(match size_of_primitive(letter) {
            Some(size) => {
                Node::Primitives { class, letter, bytes: self.input.take(count.saturating_mul(size))? }
            }
            None => Node::Array { class, items: (0..count).map(|_| self.object()).collect::<Result<_>>()? },
        })
    }

    fn external(&mut self, class: Rc<Descriptor<'a>>) -> Result<Node<'a>> {
        if class.flags & HAS_BLOCKS == 0 {
            let name = &class.name;
            return Err(Error::unsupported(format!("only the class {name:.100} knows where its bytes end")));
        }
        Ok(Node::Object(vec![Layer { class, values: Vec::new(), extra: self.contents_to_end()? }]))
    }

    /// A write method may leave the fields out, as Scala's ListBuffer does, and nothing says that it did.
    fn lacks_fields(&self, class: &Descriptor<'_>) -> bool {
        match (class.fields.first().map(|(letter, _)| *letter), self.input.remaining()) {
            (Some(b'L' | b'['), [tag, ..]) => matches!(*tag, BLOCK | LONG_BLOCK | END),
            (Some(b'Z'), [2..=255, ..]) | (_, [REFERENCE, 0, 0x7e, ..]) => true,
            (_, [NULL..=ENUM, ..]) => self.doubts_fields,
            _ => false,
        }
    }

    fn layer(&mut self, class: &Rc<Descriptor<'a>>) -> Result<Layer<'a>> {
        let has_extra = class.flags & HAS_WRITE_METHOD != 0;
        let fields = if has_extra && self.lacks_fields(class) { &[] } else { &class.fields[..] };

        let values = fields.iter().map(|&(letter, _)| match size_of_primitive(letter) {
            Some(size) => {
                self.budget.parts(1).and(self.input.take(size)).map(|bytes| Item::Primitive(letter, bytes))
            }
            None => self.object(),
        });
        let values = values.collect::<Result<_>>()?;
        let extra = if has_extra { self.contents_to_end()? } else { Vec::new() };
        Ok(Layer { class: class.clone(), values, extra })
    }
}
