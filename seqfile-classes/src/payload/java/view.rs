//! Java's objects as data. An object of a class that is not known shows its fields.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;

use seqfile_core::class::DataInput;
use seqfile_core::model::Value;
use seqfile_core::{Error, Result};

use super::stream::{Id, Item, Layer, Node, Stream, size_of_primitive};
use super::{jdk, scala};
use crate::payload::budget::Budget;
use crate::payload::values;

/// The object that a stream holds, or a list if it holds several.
pub(super) fn to_value<'a>(stream: &Stream<'a>) -> Result<Value<'a>> {
    let view = View { stream, budget: Budget::new(stream.bytes), path: RefCell::default() };
    match stream.contents[..] {
        [only] => view.value(only),
        _ => view.list(stream.contents.iter().copied()),
    }
}

pub(super) struct View<'s, 'a> {
    pub stream: &'s Stream<'a>,
    pub budget: Budget,
    /// The nodes that the one at hand is a part of.
    path: RefCell<Vec<Id>>,
}

impl<'s, 'a> View<'s, 'a> {
    pub fn value(&self, item: Item<'a>) -> Result<Value<'a>> {
        self.budget.nested(|| match item {
            Item::Null => Ok(Value::Null),
            Item::Primitive(letter, bytes) => primitive(letter, bytes),
            Item::Block(bytes) => self.bytes(bytes).map(|bytes| Value::Bytes(bytes.into())),
            Item::Node(id) if self.path.borrow().contains(&id) => Ok(values::cycle()),
            Item::Node(id) => {
                self.path.borrow_mut().push(id);
                let value = self.node(&self.stream.nodes[id]);
                self.path.borrow_mut().pop();
                value
            }
        })
    }

    pub fn values(&self, items: impl IntoIterator<Item = Item<'a>>) -> Result<Vec<Value<'a>>> {
        items.into_iter().map(|item| self.value(item)).collect()
    }

    pub fn list(&self, items: impl IntoIterator<Item = Item<'a>>) -> Result<Value<'a>> {
        self.values(items).map(Value::List)
    }

    /// The map of keys and values that come in turn.
    pub fn map(&self, items: impl IntoIterator<Item = Item<'a>>) -> Result<Value<'a>> {
        values::map_in_turn(self.values(items)?)
    }

    /// Bytes that are about to be looked at once more.
    pub fn bytes(&self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        self.budget.bytes(bytes.len()).map(|()| bytes)
    }

    pub fn object(&self, item: Item<'_>) -> Option<Object<'s, 'a>> {
        if let Node::Object(layers) = self.stream.node(item)? { Some(Object(layers)) } else { None }
    }

    /// The items of an array of objects.
    pub fn array(&self, item: Item<'_>) -> Result<&'s [Item<'a>]> {
        match self.stream.node(item) {
            Some(Node::Array { items, .. }) => Ok(items),
            _ => Err(Error::corrupt("a collection lacks its array")),
        }
    }

    /// The list of the first items of an array, with both in fields of `object`.
    pub fn array_start(&self, object: Object<'_, 'a>, array: &str, count: &str) -> Result<Value<'a>> {
        let items = self.array(object.field(array)?)?.get(..object.integer(count)? as usize);
        self.list(
            items.ok_or_else(|| Error::corrupt("a collection is larger than its array"))?.iter().copied(),
        )
    }

    fn node(&self, node: &Node<'a>) -> Result<Value<'a>> {
        match node {
            Node::Pending => Ok(Value::Null),
            Node::String(bytes) => text(self.bytes(bytes)?).map(Value::String),
            Node::Descriptor(class) | Node::Class(class) => {
                self.budget.bytes(class.name.len()).map(|()| Value::String(class.name.clone()))
            }
            Node::Enum(name) => self.value(*name),
            Node::Array { items, .. } => self.list(items.iter().copied()),
            Node::Primitives { letter: b'B', bytes, .. } => Ok(Value::Bytes(self.bytes(bytes)?.into())),
            Node::Primitives { letter, bytes, .. } => {
                let items = bytes.chunks(size_of_primitive(*letter).unwrap_or(1));
                self.list(items.map(|bytes| Item::Primitive(*letter, bytes)))
            }
            Node::Object(layers) => {
                self.budget
                    .bytes(layers.iter().map(|layer| 1 + layer.values.len() + layer.extra.len()).sum())?;
                self.known(Object(layers)).unwrap_or_else(|| self.members(layers))
            }
        }
    }

    /// A subclass of a known class goes as that class, unless it has data of its own, which would be lost.
    fn known(&self, object: Object<'_, 'a>) -> Option<Result<Value<'a>>> {
        for layer in object.0.iter().rev() {
            let value = jdk::value(self, object, layer).or_else(|| scala::value(self, object, layer));
            let is_of_jdk = layer.class.name.starts_with("java.");
            if value.is_some() || !(is_of_jdk || layer.is_empty()) {
                return value;
            }
        }
        None
    }

    fn members(&self, layers: &[Layer<'a>]) -> Result<Value<'a>> {
        // A field that a subclass hides goes by its class too.
        let mut fields = Vec::new();
        let mut names = HashSet::new();
        for layer in layers.iter().rev() {
            for (stored_name, item) in layer.fields().rev() {
                self.budget.bytes(stored_name.len())?;
                let name = scala::source_name(stored_name);
                match item {
                    _ if names.insert(name) => fields.push((name.to_owned(), item)),
                    // Scala's specialized classes leave the general field null.
                    Item::Null => {}
                    _ => fields.push((format!("{:.200}.{stored_name}", layer.class.name), item)),
                }
            }
        }

        let member = |(name, item)| Ok((values::string(name), self.value(item)?));
        let mut members: Vec<_> = fields.into_iter().rev().map(member).collect::<Result<_>>()?;
        let extra = self.values(layers.iter().flat_map(|layer| layer.extra.iter().copied()))?;
        if !extra.is_empty() {
            members.push((values::string("$data"), Value::List(extra)));
        }
        Ok(Value::Map(members))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Object<'s, 'a>(&'s [Layer<'a>]);

impl<'s, 'a> Object<'s, 'a> {
    pub fn class_name(self) -> &'s str {
        self.0.last().map_or("", |layer| &layer.class.name)
    }

    pub fn is_empty(self) -> bool {
        self.0.iter().all(Layer::is_empty)
    }

    pub fn layer(self, class_name: &str) -> Option<&'s Layer<'a>> {
        self.0.iter().find(|layer| layer.class.name == class_name)
    }

    pub fn find(self, name: &str) -> Option<Item<'a>> {
        // No known class has more fields or longer names, and the bounds keep each look-up quick.
        let mut fields =
            self.0.iter().rev().flat_map(Layer::fields).take(32).filter(|(stored, _)| stored.len() < 100);
        fields.find(|(stored, _)| scala::source_name(stored) == name).map(|(_, item)| item)
    }

    pub fn field(self, name: &str) -> Result<Item<'a>> {
        self.find(name).ok_or_else(|| self.lacks(name))
    }

    pub fn integer(self, name: &str) -> Result<i64> {
        match self.field(name)? {
            Item::Primitive(letter, bytes) if let Ok(Value::Int(number)) = primitive(letter, bytes) => {
                Ok(number)
            }
            _ => Err(self.lacks(name)),
        }
    }

    pub fn lacks(self, name: &str) -> Error {
        Error::corrupt(format!("the {:.100} has no valid {name}", self.class_name()))
    }
}

impl<'a> Layer<'a> {
    fn is_empty(&self) -> bool {
        self.values.is_empty() && self.extra.is_empty()
    }

    fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, Item<'a>)> {
        self.class.fields.iter().zip(&self.values).map(|((_, name), item)| (&**name, *item))
    }

    /// The objects that the class's write method added. A collection's counts and sizes are not among them.
    pub fn objects(&self) -> impl DoubleEndedIterator<Item = Item<'a>> {
        self.extra.iter().copied().filter(|item| !matches!(item, Item::Block(_)))
    }

    /// The first bytes that the class's write method added.
    pub fn block(&self) -> DataInput<'a> {
        DataInput::new(if let Some(Item::Block(bytes)) = self.extra.first() { bytes } else { &[] })
    }
}

fn primitive<'a>(letter: u8, bytes: &[u8]) -> Result<Value<'a>> {
    let mut input = DataInput::new(bytes);
    Ok(match letter {
        b'Z' => Value::Bool(input.bool()?),
        b'B' => Value::Int(input.i8()?.into()),
        b'S' => Value::Int(input.i16()?.into()),
        b'I' => Value::Int(input.i32()?.into()),
        b'J' => Value::Int(input.i64()?),
        b'F' => Value::Float32(input.f32()?),
        b'D' => Value::Float64(input.f64()?),
        _ => {
            // Half of a surrogate pair is no text, so it shows as its number.
            let unit = input.u16()?;
            char::from_u32(unit.into())
                .map_or(Value::Int(unit.into()), |letter| values::string(letter.to_string()))
        }
    })
}

fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    cesu8::from_java_cesu8(bytes).map_err(|_| {
        Error::value("a Java string is not valid Unicode").suggest("keep the bytes with {value_as=bytes}")
    })
}
