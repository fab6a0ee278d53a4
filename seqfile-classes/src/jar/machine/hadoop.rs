//! The methods that take the stream, in the classes that are built in.

use seqfile_core::Result;

use super::calls::Call;
use super::classes::missing;
use super::library::{self, ITEM_CLASS};
use super::{Machine, Outcome, Path};
use crate::jar::bytecode::{DYNAMIC, Dispatch};
use crate::jar::class_file::{Member, java_name, simple_name};
use crate::jar::heap::Slot;
use crate::jar::ranges::Ranges;
use crate::jar::trace::{Count, Step};
use crate::jar::value::{Atom, Id, Site, Value};

pub(super) const IO: &str = "org/apache/hadoop/io/";

/// Their numbers have seven bits a byte.
pub(super) const VARINTS: [&str; 2] = ["org/apache/mahout/math/Varint", "org/apache/giraph/utils/Varint"];

impl Machine<'_> {
    pub(super) fn read_built_in(&mut self, path: &mut Path, class: &str, call: &Call<'_>) -> Outcome<Value> {
        let name = &*call.member.name;
        let site = call.site;
        let short = class.strip_prefix(IO).unwrap_or(class);
        if let Some(wire) = helper_wire(short, name) {
            return Ok(Some(self.read(path, wire, None, site)));
        }
        let (object, held) = match (short, name, &call.arguments[..]) {
            ("WritableUtils", "readEnum", [_, class]) => {
                let text = self.read(path, "text", None, site);
                return self.enum_by_name(path, class, &text, site).map(Some);
            }
            (_, "read" | "readVector" | "readMatrix", [_]) | ("ObjectWritable", "readObject", [_, _])
                if self.is_known(class) =>
            {
                return Ok(Some(self.read(path, &writable_wire(class), None, site)));
            }
            ("ArrayWritable", "readFields", [object, _]) => return self.read_array(path, object, 1, site),
            ("TwoDArrayWritable", "readFields", [object, _]) => {
                return self.read_array(path, object, 2, site);
            }
            ("GenericWritable", "readFields", [object, _]) => return self.read_generic(path, object, site),
            ("VersionedWritable", "readFields", [object, _]) => return self.read_version(path, object, site),
            ("Text", "readWithKnownLength", [object, _, length]) => {
                (object, self.read_sized(path, "text", length, site)?)
            }
            ("NullWritable", "readFields", _) => return Ok(Some(Value::default())),
            (_, "readFields", [object, ..]) if self.is_known(class) => {
                (object, self.read(path, &writable_wire(class), None, site))
            }
            (DYNAMIC, ..) => return Err(self.refuse("it hands the stream to a lambda")),
            (library::OBJECT, ..) => return Err(self.refuse(format_args!("it has no code for {name}"))),
            _ if library::is_built_in(class) || self.is_known(class) => {
                return Err(self.refuse(format_args!("it hands the stream to {}.{name}", simple_name(class))));
            }
            _ => return Err(missing(class)),
        };
        path.state.heap.set(object, Slot::Held, held);
        Ok(Some(Value::default()))
    }

    /// The constant of `class` that is called `text`.
    pub(super) fn enum_by_name(
        &mut self,
        path: &mut Path,
        class: &Value,
        text: &Value,
        site: Site,
    ) -> Result<Value> {
        if let (Some(Atom::Class(class)), Some(read)) = (class.sole(), text.read())
            && matches!(&*self.wires[&read].name, "text" | "utf")
            && !self.lengths.contains_key(&read)
        {
            let member = Member::new(class, "values", &format!("()[L{class};"));
            let constants = self.call(path, Dispatch::Static, &Call::new(&member, Vec::new(), site))?;
            self.name_constants(&path.state, &constants.unwrap_or_default(), read);
        }
        Ok(text.clone())
    }

    /// A new object of `class`, which reads itself.
    fn read_new(&mut self, path: &mut Path, class: &Value, site: Site) -> Outcome<Value> {
        let Some(Atom::Class(class)) = class.sole() else {
            return Err(self.refuse(format_args!("the class of its items depends on {}", class.origin())));
        };
        let site = self.site(site, class, 0);
        let object = self.create(path, class, site)?;
        Ok(self.read_fields(path, object.clone(), site)?.map(|_| object))
    }

    fn read_array(
        &mut self,
        path: &mut Path,
        object: &Value,
        dimensions: usize,
        site: Site,
    ) -> Outcome<Value> {
        if dimensions == 2 {
            return Err(self.refuse("a TwoDArrayWritable has the lengths of all its rows before the first"));
        }
        let class = path.state.heap.get(object, &ITEM_CLASS, &"what its constructor is given".into());
        let length = self.read(path, "int", None, site);

        let mut round = self.fork(path);
        let Some(item) = self.read_new(&mut round, &class, site)? else { return Ok(None) };
        path.state = round.state;
        path.steps.push(Step::Loop(Count::Earlier(site), round.steps));

        let id = Id { site: self.site(site, "values", 0), is_many: false };
        let array = self.new_array(&mut path.state, "L", &[length], id);
        path.state.heap.add_items(&array, &item);
        path.state.heap.set(object, library::array_values(), array);
        Ok(Some(Value::default()))
    }

    fn read_generic(&mut self, path: &mut Path, object: &Value, site: Site) -> Outcome<Value> {
        let Some(types) = self.ask(path, object, "getTypes", "()[Ljava/lang/Class;", site)? else {
            return Ok(None);
        };
        let unsure = || self.refuse(format_args!("the classes of getTypes depend on {}", types.origin()));
        let types = path.state.heap.cells(&types).ok_or_else(unsure)?;

        let tag = self.read(path, "ubyte", None, site);
        path.state.heap.set(object, Slot::Field(IO.into(), "type".into()), tag);
        let targets = (0..).map(Ranges::only).zip(types).collect();
        let outcome = self.choose(path, site, targets, |machine, path, class: Value| {
            let Some(instance) = machine.read_new(path, &class, site)? else { return Ok(None) };
            if let Some(Atom::Class(class)) = class.sole() {
                path.state.heap.set(object, Slot::Field(class.clone(), simple_name(class).into()), instance);
            }
            Ok(Some(()))
        })?;
        Ok(outcome.map(|()| Value::default()))
    }

    fn read_version(&mut self, path: &mut Path, object: &Value, site: Site) -> Outcome<Value> {
        let Some(version) = self.ask(path, object, "getVersion", "()B", site)? else { return Ok(None) };
        let unsure = || self.refuse(format_args!("getVersion depends on {}", version.origin()));
        let version = version.int().ok_or_else(unsure)?;

        let stored = self.read(path, "byte", None, site);
        path.state.heap.set(object, Slot::Field(IO.into(), "version".into()), stored);
        Ok(self.restrict(path, site, Ranges::only(version))?.map(|()| Value::default()))
    }

    /// Calls a hook that Hadoop leaves to the subclass.
    fn ask(
        &mut self,
        path: &mut Path,
        object: &Value,
        name: &str,
        descriptor: &str,
        site: Site,
    ) -> Outcome<Value> {
        let member = Member::new(library::OBJECT, name, descriptor);
        let site = self.site(site, name, 0);
        self.call(path, Dispatch::Virtual, &Call::new(&member, vec![object.clone()], site))
    }
}

/// The type that a static helper reads.
fn helper_wire(class: &str, method: &str) -> Option<&'static str> {
    Some(match (class, method) {
        ("WritableUtils", "readVInt" | "readVIntInRange") => "vint",
        ("WritableUtils", "readVLong") => "vlong",
        ("Text", "readString") | ("WritableUtils", "readStringSafely") => "text",
        ("UTF8", "readString") => "utf8",
        ("java/io/DataInputStream", "readUTF") => "utf",
        ("WritableUtils", "readString") => "text[int?]",
        ("WritableUtils", "readStringArray") => "array<text[int?]>[int?]",
        ("WritableUtils", "readCompressedByteArray") => "gzip<bytes>",
        ("WritableUtils", "readCompressedString") => "gzip<text>",
        ("WritableUtils", "readCompressedStringArray") => "array<gzip<text>>[int?]",
        _ if !VARINTS.contains(&class) => return None,
        (_, "readSignedVarInt") => "varint",
        (_, "readSignedVarLong") => "varlong",
        (_, "readUnsignedVarInt") => "uvarint",
        (_, "readUnsignedVarLong") => "uvarlong",
        _ => return None,
    })
}

/// The type of a known class: a number or a string goes by the name that a plain read of it has.
fn writable_wire(class: &str) -> String {
    let Some(short) = class.strip_prefix(IO).filter(|short| !short.contains('/')) else {
        return java_name(class);
    };
    match short.trim_end_matches("Writable") {
        plain @ ("Boolean" | "Byte" | "Short" | "Int" | "Long" | "VInt" | "VLong" | "Float" | "Double"
        | "Text" | "Bytes") => plain.to_lowercase(),
        _ => short.into(),
    }
}
