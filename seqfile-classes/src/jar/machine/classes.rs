//! Classes: their members, their static state, and new objects of them.

use std::collections::BTreeSet;
use std::rc::Rc;

use seqfile_core::{Error, ErrorKind, Result};

use super::calls::Call;
use super::{Machine, Path, library};
use crate::jar::bytecode::Dispatch;
use crate::jar::class_file::{ClassFile, Member, Method, Name, is_reference, java_name, simple_name};
use crate::jar::heap::{ORDINAL, Object, Slot};
use crate::jar::state::State;
use crate::jar::value::{Atom, Id, Site, Value};

const MAX_ANCESTORS: usize = 100;

/// Where a call leads.
pub(super) enum Target {
    Code(Rc<Method>),
    /// To this class, which is built in or in no jar.
    Unseen(Name),
}

/// What a field or an item of this type holds at first.
pub(super) fn blank(descriptor: &str) -> Value {
    if is_reference(descriptor) { Atom::Null } else { Atom::Int(0) }.into()
}

pub(super) fn missing(class: &str) -> Error {
    Error::unsupported(format!("no jar has the class {}", java_name(class))).suggest("add its jar with {jar}")
}

impl Machine<'_> {
    /// Whether the registry knows the layout of `class`.
    pub(super) fn is_known(&self, class: &str) -> bool {
        let name = java_name(class);
        let class = self.registry.class(&name);
        class.is_known() && class.name() == name
    }

    /// Whether `class` has been loaded from a jar.
    pub(super) fn is_in_jar(&self, class: &str) -> bool {
        self.classes.get(class).is_some_and(Option::is_some)
    }

    /// What is built in goes before a jar's copy of it.
    pub(super) fn load(&mut self, name: &Name) -> Result<Option<Rc<ClassFile>>> {
        if let Some(class) = self.classes.get(name) {
            return Ok(class.clone());
        }
        let is_built_in = library::is_built_in(name) || self.is_known(name);
        let bytes = if is_built_in { None } else { self.classpath.find(name)? };
        self.budget.spend(bytes.as_ref().map_or(0, Vec::len) / 16)?;
        let damaged = |error: Error| error.context(format_args!("the class {} is damaged", java_name(name)));
        let class = bytes.map(|bytes| ClassFile::parse(&bytes).map(Rc::new).map_err(damaged)).transpose()?;
        if let Some(other) = class.as_ref().filter(|class| class.name != *name) {
            return Err(damaged(Error::corrupt(format!("its file holds {}", java_name(&other.name)))));
        }
        self.classes.insert(name.clone(), class.clone());
        Ok(class)
    }

    /// `class` and its superclasses as far as the jars have them, and the name of the first that they lack.
    fn lineage(&mut self, class: &Name) -> Result<(Vec<Rc<ClassFile>>, Name)> {
        let mut classes = Vec::new();
        let mut name = class.clone();
        while let Some(class) = self.load(&name)? {
            if classes.len() == MAX_ANCESTORS {
                return Err(Error::corrupt(format!("the superclasses of {} have no end", java_name(&name))));
            }
            self.budget.spend(1 + (class.fields.len() + class.methods.len()) / 16)?;
            name = class.parent.clone().unwrap_or_else(|| library::OBJECT.into());
            classes.push(class);
        }
        Ok((classes, name))
    }

    /// Finds `wanted` from `class` upwards, and then among the default methods of their interfaces.
    pub(super) fn resolve(&mut self, class: &Name, wanted: &Member) -> Result<Target> {
        let (mut classes, unseen) = self.lineage(class)?;
        let mut next = 0;
        let mut seen = BTreeSet::new();
        while let Some(class) = classes.get(next).cloned() {
            if let Some(method) = class.method(wanted).filter(|method| !method.code.is_empty()) {
                return Ok(Target::Code(method));
            }
            // An unseen superclass may have the method, and would go before any interface.
            for interface in class
                .interfaces
                .iter()
                .filter(|name| &*unseen == library::OBJECT && seen.insert((*name).clone()))
            {
                classes.extend(self.load(interface)?);
            }
            next += 1;
        }
        Ok(Target::Unseen(unseen))
    }

    /// The class that declares `field`. Code may name it through a subclass.
    fn declarer(&mut self, field: &Member) -> Result<Name> {
        let (classes, unseen) = self.lineage(&field.class)?;
        let declares = |class: &&Rc<ClassFile>| class.fields.iter().any(|own| own.member.name == field.name);
        Ok(classes.iter().find(declares).map_or(unseen, |class| class.name.clone()))
    }

    pub(super) fn field_slot(&mut self, field: &Member) -> Result<Slot> {
        Ok(Slot::Field(self.declarer(field)?, field.name.clone()))
    }

    pub(super) fn allocate(
        &mut self,
        state: &mut State,
        class: &Name,
        site: Site,
        origin: Option<Name>,
    ) -> Result<Value> {
        let mut object = Object::new(class, origin);
        for class in self.lineage(class)?.0 {
            object.slots.extend(blank_fields(&class, false));
        }
        self.budget.spend(object.slots.len())?;
        Ok(state.heap.insert(Id { site, is_many: false }, object))
    }

    /// Makes an object as Hadoop's `ReflectionUtils.newInstance` does.
    pub(super) fn create(&mut self, path: &mut Path, class: &Name, site: Site) -> Result<Value> {
        let constructor = Member::new(class, "<init>", "()V");
        if self.load(class)?.is_some_and(|class| class.method(&constructor).is_none()) {
            let origin = format!("the arguments of the constructor of {}", simple_name(class));
            return self.allocate(&mut path.state, class, site, Some(origin.into()));
        }
        let object = self.allocate(&mut path.state, class, site, None)?;
        let mut outcome =
            self.call(path, Dispatch::Direct, &Call::new(&constructor, vec![object.clone()], site))?;

        let configure = Member::new(class, "setConf", "(Lorg/apache/hadoop/conf/Configuration;)V");
        if outcome.is_some() && matches!(self.resolve(class, &configure)?, Target::Code(_)) {
            let arguments = vec![object.clone(), Value::unknown(library::CONFIGURATION)];
            outcome = self.call(path, Dispatch::Direct, &Call::new(&configure, arguments, site))?;
        }
        outcome.ok_or_else(|| {
            self.refuse(format_args!("a new {} always throws an exception", simple_name(class)))
        })?;
        self.doubt_settings(&mut path.state, &object)?;
        Ok(object)
    }

    /// A setting that a setter or an earlier record may have changed must not choose the layout.
    fn doubt_settings(&mut self, state: &mut State, from: &Value) -> Result<()> {
        for id in state.heap.reachable(from) {
            let (owner, Some(object)) = (Atom::Object(id).into(), state.heap.object(id)) else { continue };
            for class in self.lineage(&object.class.clone())?.0 {
                for field in &class.fields {
                    let slot = Slot::Field(class.name.clone(), field.member.name.clone());
                    let value = state.heap.any(&owner, &slot);
                    let is_setting = matches!(value.sole(), Some(Atom::Int(_) | Atom::Class(_)))
                        || state.heap.exact(&value, &ORDINAL).is_some();
                    self.budget.spend(class.methods.len())?;
                    if is_setting && class.may_change(field) {
                        let origin = format!("the field {}, which other code may set", field.member);
                        state.heap.add(&owner, &slot, &Value::unknown(origin));
                    }
                }
            }
        }
        Ok(())
    }

    /// The object that holds the static fields of `class`.
    fn statics_id(&mut self, class: &str) -> Id {
        Id { site: self.site(0, class, usize::MAX), is_many: false }
    }

    pub(super) fn get_static(&mut self, state: &mut State, field: &Member) -> Result<Value> {
        let declarer = self.declarer(field)?;
        let id = self.statics_id(&declarer);
        let slot = Slot::Field(declarer.clone(), field.name.clone());
        let owner = Atom::Object(id).into();
        let what = format!("the field {field}").into();
        if state.heap.object(id).is_some() {
            return Ok(state.heap.get(&owner, &slot, &what));
        }
        if self.statics.object(id).is_none() {
            // An initializer cannot see the last read.
            let newest = self.newest;
            self.initialize(&declarer, id)?;
            self.newest = newest;
        }
        let value = library::constant(field).unwrap_or_else(|| self.statics.get(&owner, &slot, &what));
        for id in self.statics.reachable(&value) {
            self.budget.spend(1)?;
            state.heap.0.entry(id).or_insert_with(|| self.statics.0[&id].clone());
        }
        Ok(value)
    }

    pub(super) fn put_static(&mut self, state: &mut State, field: &Member, value: Value) -> Result<()> {
        let id = self.statics_id(&field.class);
        if state.heap.object(id).is_none() {
            return self.escape(state, &value);
        }
        state.heap.set(&Atom::Object(id).into(), self.field_slot(field)?, value);
        Ok(())
    }

    /// Follows the static initializer. Until it is done, and if it cannot be followed, the fields are unknown.
    fn initialize(&mut self, name: &Name, id: Id) -> Result<()> {
        self.statics.insert(id, Object::new(name, None));
        let Some(class) = self.load(name)? else { return Ok(()) };
        let mut path = Path::default();
        let mut fields = Object::new(name, None);
        // A final field that the initializer leaves alone has its value from elsewhere in the file.
        fields.slots.extend(blank_fields(&class, true).filter(|(_, blank)| blank.int().is_none()));
        let owner = path.state.heap.insert(id, fields);

        let initializer = Member::new(name, "<clinit>", "()V");
        if let Some(method) = class.method(&initializer) {
            match self.invoke(&mut path, &method, &Call::new(&initializer, Vec::new(), id.site)) {
                Ok(Some(_)) => {}
                Err(error) if error.kind() != ErrorKind::Unsupported => return Err(error),
                _ => return Ok(()),
            }
        }
        self.doubt_settings(&mut path.state, &owner)?;
        self.statics.0.extend(path.state.heap.0);
        Ok(())
    }
}

fn blank_fields(class: &ClassFile, are_static: bool) -> impl Iterator<Item = (Slot, Value)> {
    let fields = class.fields.iter().filter(move |field| field.access.is_static() == are_static);
    fields.map(|field| {
        (Slot::Field(class.name.clone(), field.member.name.clone()), blank(field.member.result()))
    })
}
