//! Calls into code that is not followed: the JDK, Hadoop, and classes that are in no jar.
//!
//! A few are known to keep a value as it is. Any other computes its result, and may change its arguments.

use std::slice;

use seqfile_core::Result;

use super::calls::Call;
use super::hadoop::{IO, VARINTS};
use super::instructions::UNSEEN_CONSTANTS;
use super::{Machine, Outcome, Path};
use crate::jar::bytecode::{DYNAMIC, Operator};
use crate::jar::class_file::{Member, Name, is_reference, java_name, simple_name};
use crate::jar::heap::{CONSTANT_NAME, LENGTH, ORDINAL, Object, Slot};
use crate::jar::state::State;
use crate::jar::trace::Wire;
use crate::jar::value::{Atom, Id, Start, Value};

pub(super) const OBJECT: &str = "java/lang/Object";
pub(super) const CONFIGURATION: &str = "the job's configuration";
pub(super) const ITEM_CLASS: Slot = Slot::Fact("item class");

const LOGGERS: [&str; 5] = [
    "org/slf4j/",
    "org/apache/commons/logging/",
    "org/apache/log4j/",
    "java/util/logging/",
    "java/io/PrintStream",
];

const COLLECTIONS: [&str; 8] = [
    "java/util/",
    "scala/collection/",
    "it/unimi/dsi/fastutil/",
    "gnu/trove/",
    "com/carrotsearch/hppc/",
    "com/google/common/collect/",
    "org/apache/hadoop/thirdparty/com/google/common/collect/",
    "org/apache/hadoop/util/Lists",
];

/// Besides the known Writables, these only hold what they are given.
const WRAPPERS: [&str; 13] = [
    "java/lang/String",
    "java/util/Date",
    "java/sql/Date",
    "java/sql/Timestamp",
    "java/time/Instant",
    "java/util/Optional",
    "java/util/UUID",
    "java/nio/ByteBuffer",
    "java/util/concurrent/atomic/AtomicInteger",
    "java/util/concurrent/atomic/AtomicLong",
    "org/apache/hadoop/fs/Path",
    "org/apache/hadoop/fs/permission/FsPermission",
    "org/apache/hadoop/fs/permission/AclEntry$Builder",
];

const BOXES: [&str; 9] =
    ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double", "Number"];

const HADOOP_HELPERS: [&str; 6] = [
    "WritableUtils",
    "WritableFactories",
    "ArrayWritable",
    "TwoDArrayWritable",
    "GenericWritable",
    "VersionedWritable",
];

pub(super) fn is_built_in(class: &str) -> bool {
    let others =
        ["[", "java/", "scala/", "org/apache/hadoop/conf/", "org/apache/hadoop/util/ReflectionUtils"];
    others.iter().chain(&LOGGERS).chain(&COLLECTIONS).any(|start| class.starts_with(start))
        || WRAPPERS.iter().chain(&VARINTS).any(|known| *known == class)
        || class.strip_prefix(IO).is_some_and(|short| HADOOP_HELPERS.contains(&short))
}

/// The value of a library's static field, where it matters.
pub(super) fn constant(field: &Member) -> Option<Value> {
    (&*field.name == "UTF_8" && field.class.ends_with("Charsets")).then(|| Atom::Text("UTF-8".into()).into())
}

pub(super) fn array_values() -> Slot {
    Slot::Field(IO.into(), "values".into())
}

impl Machine<'_> {
    pub(super) fn call_unseen(&mut self, path: &mut Path, class: &Name, call: &Call<'_>) -> Outcome<Value> {
        if call.has_stream() && !is_null_check(call.member) {
            return self.read_built_in(path, class, call);
        }
        match (simple_name(class), &*call.member.name, &call.arguments[..]) {
            ("Class" | "ReflectionUtils" | "WritableFactories", "newInstance", [of, ..])
                if of.sole().is_some()
                    && of.options().all(|atom| matches!(atom, Atom::Class(_) | Atom::Null)) =>
            {
                return self.for_each_option(path, of, call.site, |machine, path, of, site| {
                    match of.sole() {
                        Some(Atom::Class(of)) => machine.create(path, of, site).map(Some),
                        _ => Ok(None),
                    }
                });
            }
            ("Preconditions", "checkArgument" | "checkState", [condition, ..]) => {
                return Ok(self.require(path, condition)?.map(|()| Value::default()));
            }
            ("Enum", "valueOf", [of, name]) => {
                let name = unwrapped(&path.state, name);
                return self.enum_by_name(path, of, &name, call.site).map(Some);
            }
            _ => {}
        }

        let state = &mut path.state;
        self.budget.spend(state.size() / 4)?;
        let mut result = self.language_call(state, class, call);
        self.newest = None;
        if result.is_none() && (WRAPPERS.contains(&&**class) || self.is_known(class)) {
            result = self.wrapper_call(state, class, call)?;
        } else if result.is_none() && COLLECTIONS.iter().any(|start| class.starts_with(start)) {
            result = self.collection_call(state, call)?;
        }
        result.map_or_else(|| self.unknown_call(state, class, call), Ok).map(Some)
    }

    /// Boxes, enums, arrays, and the constructors of Hadoop's containers.
    fn language_call(&mut self, state: &mut State, class: &str, call: &Call<'_>) -> Option<Value> {
        let short = simple_name(class);
        let name = &*call.member.name;
        let is_box = class.starts_with("java/lang/") && BOXES.contains(&short);
        let takes_primitive = !call.member.descriptor.starts_with("(L");
        let is_enum =
            |value: &Value| value.read().is_some_and(|site| !self.wires[&site].constants.is_empty());
        Some(match (short, name, &call.arguments[..]) {
            _ if LOGGERS.iter().any(|start| class.starts_with(start)) => Value::unknown("a logger"),
            (_, _, [value, ..]) if is_null_check(call.member) => value.clone(),
            (_, "valueOf", [value]) if is_box && takes_primitive => value.clone(),
            (_, "<init>", [object, value]) if is_box && takes_primitive => {
                set(state, object, Slot::Held, value)
            }
            (_, _, [value]) if is_box && is_unboxing(short, name) => unwrapped(state, value),
            ("Byte" | "Short", "toUnsignedInt" | "toUnsignedLong", [value]) => {
                let mask = Atom::Int(if short == "Byte" { 0xff } else { 0xffff });
                self.calculate(state, Operator::And, &[value.clone(), mask.into()])
            }
            ("BoxesRunTime", _, [value]) if name.contains("oxTo") => value.clone(),
            ("String", "intern" | "toString", [value]) => value.clone(),
            ("Charset", "forName", [name]) => name.clone(),

            ("Enum", "<init>", [object, name, ordinal]) => {
                set(state, object, CONSTANT_NAME, name);
                set(state, object, ORDINAL, ordinal)
            }
            (_, "ordinal", [value]) if is_enum(value) => value.clone(),
            (_, "ordinal", [value]) => state.heap.exact(value, &ORDINAL)?.clone(),
            (_, "values", []) if call.member.result() == format!("[L{class};") => {
                let array = self.fresh(state, call, Some(format!("the enum {}", java_name(class)).into()));
                set(state, &array, UNSEEN_CONSTANTS, &Value::default());
                array
            }

            (_, "clone", [array]) if call.member.class.starts_with('[') => {
                let copy = state.heap.object(array.object()?)?.clone();
                state.heap.insert(Id { site: call.site, is_many: false }, copy)
            }
            ("System", "arraycopy", [from, start, to, place, _])
                if start.int() == Some(0)
                    && !self.has_bytes(state, from)
                    && !is_shifted(state, from, to, place) =>
            {
                let items = state.heap.get(from, &Slot::Items, &self.here("System.arraycopy"));
                state.heap.add_items(to, &items);
                Value::default()
            }
            ("System", "arraycopy", [from, start, to, place, _])
                if from == to && is_gap_at_counter(start, place) =>
            {
                state.heap.forget_cells(to, |_| true);
                Value::default()
            }
            ("ArrayWritable", "<init>", [object, of, ..])
                if call.member.descriptor.starts_with("(Ljava/lang/Class;") =>
            {
                set(state, object, ITEM_CLASS, of)
            }
            ("Arrays", "copyOf", [array, length]) if !self.has_bytes(state, array) => {
                let items = state.heap.get(array, &Slot::Items, &self.here("Arrays.copyOf"));
                let copy = self.new_array(
                    state,
                    "L",
                    slice::from_ref(length),
                    Id { site: call.site, is_many: false },
                );
                state.heap.add_items(&copy, &items);
                copy
            }
            ("Arrays", "copyOf", [array, length]) => self
                .whole_bytes(state, &[array.clone(), Atom::Int(0).into(), length.clone()])
                .map(|site| Atom::Read(site).into())?,
            ("GenericWritable", "set", [object, instance]) => set(state, object, Slot::Held, instance),
            ("GenericWritable", "get", [object]) => state.heap.exact(object, &Slot::Held)?.clone(),
            ("ArrayWritable", "get", [object]) => state.heap.exact(object, &array_values())?.clone(),
            _ => return None,
        })
    }

    fn wrapper_call(&mut self, state: &mut State, class: &str, call: &Call<'_>) -> Result<Option<Value>> {
        let short = simple_name(class);
        let name = &*call.member.name;
        let given = &call.arguments[usize::from(call.receiver().is_some())..];
        let content = match (short, name, given) {
            ("NullWritable", "get", []) => {
                return self.allocate(state, &class.into(), call.site, None).map(Some);
            }
            ("Text", "toString", []) | ("Text", "decode", [_, ..]) => {
                let content = if given.is_empty() {
                    vec![unwrapped(state, &call.arguments[0])]
                } else {
                    given.to_vec()
                };
                let text = content[0].read().filter(|site| self.wires[site].name.starts_with("text"));
                return Ok(text.map(|site| Atom::Read(site).into()).or_else(|| self.decode(state, &content)));
            }
            (_, "get" | "copyBytes", []) | ("BytesWritable", "getBytes", []) | ("UTF8", "toString", []) => {
                return Ok(call.receiver().and_then(|object| state.heap.exact(object, &Slot::Held)).cloned());
            }
            ("AclEntry$Builder", "build", []) => return Ok(call.receiver().cloned()),
            ("AclEntry$Builder", _, [value]) if let Some(property) = name.strip_prefix("set") => {
                set(
                    state,
                    &call.arguments[0],
                    Slot::Field(class.into(), property.to_lowercase().into()),
                    value,
                );
                return Ok(call.receiver().cloned());
            }

            ("String", "<init>", [bytes @ .., charset]) if is_utf8(charset) => self.decode(state, bytes),
            ("String", ..) => None,
            ("Text", "<init>" | "set", [bytes, ..]) if self.has_bytes(state, bytes) => {
                self.decode(state, given)
            }
            ("Date" | "Timestamp", "<init>" | "setTime", [millis])
            | ("Instant", "ofEpochMilli", [millis]) => self.as_time(millis),
            ("Date" | "Timestamp" | "Instant", ..) => None,
            ("UUID", "<init>", [high, low]) => Some([high, low].into_iter().collect()),
            (_, "<init>" | "set" | "fromShort" | "of" | "ofNullable" | "wrap", [value]) => {
                Some(unwrapped(state, value))
            }
            (_, "set" | "wrap", [_, _, _]) => {
                self.whole_bytes(state, given).map(|site| Atom::Read(site).into())
            }
            _ => None,
        };
        let Some(content) = content else { return Ok(None) };
        let Some(object) = call.receiver() else { return Ok(Some(content)) };
        self.escape_unless_followed(state, object, &content)?;
        Ok(Some(set(state, object, Slot::Held, &content)))
    }

    fn as_time(&mut self, millis: &Value) -> Option<Value> {
        let wire = self.wires.get_mut(&millis.read()?)?;
        if &*wire.name == "long" {
            wire.name = "millis".into();
        }
        Some(millis.clone())
    }

    fn has_bytes(&self, state: &State, array: &Value) -> bool {
        state.heap.any(array, &Slot::Items).sources().any(|site| self.lengths.contains_key(&site))
    }

    /// The read that filled an array, if `slice` is that array or an offset and a length that cover the read.
    fn whole_bytes(&self, state: &State, slice: &[Value]) -> Option<usize> {
        let (array, length) = match slice {
            [array] => (array, state.heap.any(array, &LENGTH)),
            [array, offset, length] if offset.int() == Some(0) => (array, length.clone()),
            _ => return None,
        };
        let items = state.heap.any(array, &Slot::Items);
        let site = items.atoms().filter(|atom| **atom != Atom::Int(0)).cloned().collect::<Value>().read()?;
        (*self.lengths.get(&site)? == length && array.is_only_objects()).then_some(site)
    }

    /// Bytes that were read, as the text that they are in UTF-8.
    fn decode(&mut self, state: &State, slice: &[Value]) -> Option<Value> {
        let site = self.whole_bytes(state, slice)?;
        self.wires.insert(site, Wire::new("text"));
        Some(Atom::Read(site).into())
    }

    fn collection_call(&mut self, state: &mut State, call: &Call<'_>) -> Result<Option<Value>> {
        let name = &*call.member.name;
        let place = self.here(call.member);
        let takes_objects =
            call.member.descriptor.starts_with("(L") || call.member.descriptor.starts_with("([");
        let Some(collection) = call.receiver() else {
            return Ok(match (name, &call.arguments[..]) {
                (_, [view]) if name.starts_with("unmodifiable") || name == "asList" => Some(view.clone()),
                _ if name.starts_with("new") && !takes_objects => Some(self.fresh(state, call, None)),
                _ => None,
            });
        };
        let (keys, items) = match (name, &call.arguments[1..]) {
            ("add" | "addLast" | "addElement" | "offer" | "$plus$eq" | "addOne", [item]) => {
                (None, item.clone())
            }
            ("add", [index, item])
                if matches!(index.sole(), Some(Atom::Counter { start: Start::Int(0), offset: 0, .. })) =>
            {
                (None, item.clone())
            }
            ("put" | "setProperty", [key, item]) => (Some(key.clone()), item.clone()),
            ("<init>" | "addAll" | "putAll", [other]) if takes_objects => {
                (Some(state.heap.any(other, &Slot::Keys)), state.heap.get(other, &Slot::Items, &place))
            }
            ("<init>", _) if is_collection(&call.member.class) => (None, Atom::Null.into()),
            ("size" | "isEmpty", []) => return Ok(Some(Value::unknown("the size of a collection"))),
            ("get", [key]) => {
                self.check_index(collection, key)?;
                let found = state.heap.get(collection, &Slot::Items, &place);
                self.nest.note_pick(&state.heap, key, &found);
                return Ok(Some([&found, &Atom::Null.into(), &key.decision(&place)].into_iter().collect()));
            }
            ("toArray", _) if collection.is_only_objects() && call.member.descriptor.starts_with("()") => {
                return Ok(Some(collection.clone()));
            }
            _ => return Ok(None),
        };
        if name != "<init>" {
            self.check_addition(collection)?;
            self.check_fixed_row(&state.heap, collection, &items)?;
        }
        self.escape_unless_followed(state, collection, &keys.iter().chain([&items]).collect())?;
        keys.iter().for_each(|keys| state.heap.add(collection, &Slot::Keys, keys));
        state.heap.add(collection, &Slot::Items, &items);
        Ok(Some(Value::unknown(place)))
    }

    fn unknown_call(&mut self, state: &mut State, class: &str, call: &Call<'_>) -> Result<Value> {
        let arguments: Value = call.arguments.iter().collect();
        let is_harmless = is_harmless(class, call.member);
        // `getConf` and its like see nothing of the fields that a subclass adds.
        let receiver = call.receiver().and_then(Value::object).and_then(|id| state.heap.object(id));
        let is_inherited = receiver.is_some_and(|object| self.is_in_jar(&object.class));
        let seen = if is_harmless && is_inherited && !is_collection(class) {
            arguments.clone()
        } else {
            state.heap.contents(&arguments)
        };
        if seen.has(&Atom::Stream) {
            return Err(
                self.refuse(format_args!("it hands an object that holds the stream to {}", call.member))
            );
        }

        let how = self.name_call(class, call.member);
        let mut result: Value =
            seen.atoms().filter(|atom| !matches!(atom, Atom::Unknown(_))).cloned().collect();
        result = result.changed(&how);
        if !is_harmless {
            self.spoil(state, call, &result, &how)?;
        }
        if is_reference(call.member.result()) {
            result.merge(&self.fresh(state, call, Some(how)));
        }
        Ok(result)
    }

    /// Whatever a call is given may have been changed, and may now hold what it has `computed`.
    fn spoil(&mut self, state: &mut State, call: &Call<'_>, computed: &Value, how: &Name) -> Result<()> {
        let is_builder = call.member.class.starts_with("java/lang/StringB");
        let exposed: Value = call.arguments.iter().take(if is_builder { 1 } else { usize::MAX }).collect();
        self.refuse_change(&exposed, how)?;
        for id in state.heap.reachable(&exposed) {
            for value in state.heap.slots_mut(id).into_iter().flat_map(|slots| slots.values_mut()) {
                if value.atoms().any(|atom| matches!(atom, Atom::Read(_))) {
                    value.merge(&value.changed(how));
                }
            }
        }
        state.heap.add_items(&exposed, computed);
        match call.receiver() {
            Some(receiver) if receiver.objects().next().is_none() && receiver.read().is_none() => {
                self.escape(state, computed)
            }
            _ => Ok(()),
        }
    }

    fn name_call(&self, class: &str, member: &Member) -> Name {
        let call = format!("{}.{}", simple_name(class), member.name);
        let is_reflection =
            ["java/lang/reflect/", "java/lang/Class"].iter().any(|start| class.starts_with(start))
                || &*member.name == "newInstance";
        match class {
            _ if is_reflection => format!("reflection ({call})").into(),
            _ if class.starts_with("org/apache/hadoop/conf/") => format!("{CONFIGURATION} ({call})").into(),
            DYNAMIC => self.here("a lambda or a joining of strings"),
            _ if is_built_in(class) || self.is_known(class) || self.is_in_jar(class) => self.here(call),
            _ => self.here(format_args!("{}.{}, whose class is in no jar,", java_name(class), member.name)),
        }
    }

    /// A new object of the class that `call` returns.
    fn fresh(&mut self, state: &mut State, call: &Call<'_>, origin: Option<Name>) -> Value {
        let class = call.member.result().strip_prefix('L').map_or("[", |class| class.trim_end_matches(';'));
        state.heap.insert(Id { site: call.site, is_many: false }, Object::new(class, origin))
    }
}

/// Gives what a `void` method does.
fn set(state: &mut State, object: &Value, slot: Slot, value: &Value) -> Value {
    state.heap.set(object, slot, value.clone());
    Value::default()
}

/// What a library's wrapper holds, or else the value itself.
fn unwrapped(state: &State, value: &Value) -> Value {
    let is_wrapper = value.object().is_some_and(|id| id != super::ROOT);
    state.heap.exact(value, &Slot::Held).filter(|_| is_wrapper).unwrap_or(value).clone()
}

/// Whether `System.arraycopy` moves an array's items back, as if to make room before them.
fn is_shifted(state: &State, from: &Value, to: &Value, place: &Value) -> bool {
    let holds_reads = |array| state.heap.contents(array).sources().next().is_some();
    let is_same_array = from.objects().any(|id| to.objects().any(|other| other == id));
    place.int() != Some(0) && holds_reads(from) && (is_same_array || !holds_reads(to))
}

/// Whether items move from `i` to `i + 1`, as a list's `add(i, item)` has them. Those of earlier rounds stay in place.
fn is_gap_at_counter(start: &Value, place: &Value) -> bool {
    let Some(&Atom::Counter { id, start: start @ Start::Int(0), offset: 0 }) = start.sole() else {
        return false;
    };
    place.sole() == Some(&Atom::Counter { id, start, offset: 1 })
}

fn is_utf8(charset: &Value) -> bool {
    matches!(charset.sole(), Some(Atom::Text(name)) if name.replace('-', "").eq_ignore_ascii_case("utf8"))
}

fn is_null_check(member: &Member) -> bool {
    ["requireNonNull", "checkNotNull", "checkNotNullParameter", "checkParameterIsNotNull"]
        .contains(&&*member.name)
}

/// `Long.longValue` keeps the value, and `Long.intValue` may not.
fn is_unboxing(class: &str, method: &str) -> bool {
    method.strip_suffix("Value").is_some_and(|primitive| class.to_lowercase().starts_with(primitive))
}

fn is_collection(class: &str) -> bool {
    COLLECTIONS.iter().any(|start| class.starts_with(start))
        && ["List", "Set", "Map", "Queue", "Deque", "Vector", "table", "Buffer"]
            .iter()
            .any(|end| class.ends_with(end))
        && !class.ends_with("BitSet")
}

/// Whether a method leaves its receiver and its arguments as they are.
fn is_harmless(class: &str, member: &Member) -> bool {
    const ASKING: [&str; 15] = [
        "get",
        "is",
        "has",
        "contains",
        "to",
        "compare",
        "equals",
        "iterator",
        "keySet",
        "entrySet",
        "clear",
        "ensureCapacity",
        "trim",
        "makeConcat",
        "valueOf",
    ];
    let takes_array = member.descriptor.split(')').next().is_some_and(|parameters| parameters.contains('['));
    let is_immutable = [OBJECT, "java/lang/String", "java/lang/Math", "java/util/Objects"].contains(&class);
    let asks = ASKING.iter().any(|start| member.name.starts_with(start))
        && (!takes_array || class == "java/util/Arrays");
    asks || is_immutable && &*member.name != "<init>" && !member.name.starts_with("get") || class == OBJECT
}
