//! The objects that the code has made, and what their fields may hold.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::class_file::Name;
use super::value::{Atom, Id, Value};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    /// The class that declares a field, and its name.
    Field(Name, Name),
    /// The content of a library's wrapper, such as a Text.
    Held,
    Keys,
    /// All items of an array or a collection, or all values of a map.
    Items,
    /// The one of an array's `Items` that is at this index.
    Cell(Atom),
    /// What is known of an object and is none of its data, such as an array's length.
    Fact(&'static str),
}

pub(super) const LENGTH: Slot = Slot::Fact("length");
pub(super) const ORDINAL: Slot = Slot::Fact("ordinal");
pub(super) const CONSTANT_NAME: Slot = Slot::Fact("name");

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Object {
    pub class: Name,
    /// For an object that unseen code made: where it came from. It may then be null, or of a subclass.
    pub origin: Option<Name>,
    pub slots: BTreeMap<Slot, Value>,
}

impl Object {
    pub fn new(class: &str, origin: Option<Name>) -> Self {
        Self { class: class.into(), origin, slots: BTreeMap::new() }
    }

    /// The slots that hold its data, each once.
    pub fn data(&self) -> impl Iterator<Item = (&Slot, &Value)> {
        self.slots.iter().filter(|(slot, _)| !matches!(slot, Slot::Cell(_) | Slot::Fact(_)))
    }
}

/// Objects are shared until they change, since each branch has a heap of its own.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Heap(pub BTreeMap<Id, Rc<Object>>);

impl Heap {
    pub fn insert(&mut self, id: Id, object: Object) -> Value {
        self.0.insert(id, Rc::new(object));
        Atom::Object(id).into()
    }

    pub fn object(&self, id: Id) -> Option<&Object> {
        self.0.get(&id).map(Rc::as_ref)
    }

    pub fn slots_mut(&mut self, id: Id) -> Option<&mut BTreeMap<Slot, Value>> {
        self.0.get_mut(&id).map(|object| &mut Rc::make_mut(object).slots)
    }

    /// The slot of the one object that `owner` is.
    pub fn exact(&self, owner: &Value, slot: &Slot) -> Option<&Value> {
        self.object(owner.object()?)?.slots.get(slot)
    }

    /// What the slot holds in any object that `owner` may be.
    pub fn any(&self, owner: &Value, slot: &Slot) -> Value {
        owner.objects().filter_map(|id| self.object(id)?.slots.get(slot)).collect()
    }

    /// Like `any`, but with all that is not known of `owner` too. `what` names the slot.
    pub fn get(&self, owner: &Value, slot: &Slot, what: &Name) -> Value {
        let mut value = self.any(owner, slot);
        for object in owner.objects().filter_map(|id| self.object(id)) {
            if object.origin.is_some() || !object.slots.contains_key(slot) {
                value.add(Atom::Unknown(object.origin.as_ref().unwrap_or(what).clone()));
            }
        }
        if !owner.is_only_objects() || value.size() == 0 {
            value.merge(&owner.changed(what));
        }
        value
    }

    /// Replaces what the slot holds if it is sure which object is meant, and otherwise adds to it.
    pub fn set(&mut self, owner: &Value, slot: Slot, value: Value) {
        match owner.object().filter(|id| !id.is_many).and_then(|id| self.slots_mut(id)) {
            Some(slots) => drop(slots.insert(slot, value)),
            None => self.add(owner, &slot, &value),
        }
    }

    pub fn add(&mut self, owner: &Value, slot: &Slot, value: &Value) {
        for id in owner.objects() {
            if let Some(slots) = self.slots_mut(id) {
                slots.entry(slot.clone()).or_default().merge(value);
            }
        }
    }

    /// Adds to an array's items, at places that are not known.
    pub fn add_items(&mut self, array: &Value, items: &Value) {
        self.forget_cells(array, |_| true);
        self.add(array, &Slot::Items, items);
    }

    pub fn forget_cells(&mut self, array: &Value, is_stale: impl Fn(&Atom) -> bool) {
        for id in array.objects() {
            if let Some(slots) = self.slots_mut(id) {
                slots.retain(|slot, _| !matches!(slot, Slot::Cell(index) if is_stale(index)));
            }
        }
    }

    /// The cells of an array, if all are known.
    pub fn cells(&self, array: &Value) -> Option<Vec<Value>> {
        let length = self.exact(array, &LENGTH)?.int()?;
        (0..length).map(|index| self.exact(array, &Slot::Cell(Atom::Int(index))).cloned()).collect()
    }

    pub fn reachable(&self, from: &Value) -> BTreeSet<Id> {
        let mut found = BTreeSet::new();
        let mut pending = from.objects().collect::<Vec<_>>();
        while let Some(id) = pending.pop() {
            if let Some(object) = self.object(id).filter(|_| found.insert(id)) {
                pending.extend(object.data().flat_map(|(_, value)| value.objects()));
            }
        }
        found
    }

    /// `from`, and all that the objects within its reach hold.
    pub fn contents(&self, from: &Value) -> Value {
        let objects = self.reachable(from).into_iter().filter_map(|id| self.object(id));
        objects.flat_map(|object| object.data().map(|(_, value)| value)).chain([from]).collect()
    }
}
