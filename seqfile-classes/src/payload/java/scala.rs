//! The values and collections of Scala 2.12 and 2.13, which store them quite differently, and Spark's Rows.

use seqfile_core::model::Value;
use seqfile_core::{Error, Result};

use super::stream::{Item, Layer, Node};
use super::view::{Object, View};
use crate::payload::values;

/// Each level of a Vector's tree takes this many bits of an index.
const VECTOR_BITS: usize = 5;

/// A field's name in the source: without the class in front of a private one, or the mark of a specialized one.
pub(super) fn source_name(stored: &str) -> &str {
    let name = stored.rsplit_once("$$").map_or(stored, |(_, name)| name);
    name.strip_suffix("$sp").and_then(|name| name.rsplit_once("$mc")).map_or(name, |(name, _)| name)
}

/// What `object` means, if the class of `layer` is known.
pub(super) fn value<'a>(
    view: &View<'_, 'a>,
    object: Object<'_, 'a>,
    layer: &Layer<'a>,
) -> Option<Result<Value<'a>>> {
    let field = |name| view.value(object.field(name)?);
    Some(match &*layer.class.name {
        "scala.Some" => {
            if object.find("x").is_some() {
                field("x")
            } else {
                field("value")
            }
        }
        "scala.runtime.BoxedUnit" => Ok(Value::Null),
        "scala.runtime.ModuleSerializationProxy" => module(view, class_name(view, object)),
        "scala.Symbol" => field("name"),
        "scala.Enumeration$Val" => match object.find("name") {
            Some(Item::Node(_)) => field("name"),
            _ => field("i"),
        },
        "scala.math.BigDecimal" => field("bigDecimal"),
        "scala.math.BigInt" => match object.find("bigInteger").or(object.find("_bigInteger")) {
            Some(number @ Item::Node(_)) => view.value(number),
            _ => field("_long"),
        },
        "org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema" => row(view, object),
        "org.apache.spark.sql.catalyst.expressions.GenericRow" => field("values"),
        name if name.ends_with('$') && object.is_empty() => module(view, name),
        name => return collection(view, object, layer, name.strip_prefix("scala.collection.")?),
    })
}

/// The class of an object, or of the singleton that it stands for.
fn class_name<'s>(view: &View<'s, '_>, object: Object<'s, '_>) -> &'s str {
    match object.find("moduleClass").and_then(|class| view.stream.node(class)) {
        Some(Node::Class(class)) => &class.name,
        _ => object.class_name(),
    }
}

/// A singleton. One of the user's is a case object, and so like an enum's constant.
fn module<'a>(view: &View<'_, 'a>, class: &str) -> Result<Value<'a>> {
    view.budget.bytes(class.len())?;
    let name = class.trim_end_matches('$').rsplit(['.', '$']).next().unwrap_or_default();
    match (class.starts_with("scala."), name) {
        (true, "None") => Ok(Value::Null),
        (true, "EmptyMap" | "EmptyListMap") => view.map([]),
        (true, "Nil" | "EmptySet" | "EmptyListSet" | "EmptyQueue" | "Vector0") => view.list([]),
        _ => Ok(values::string(name.to_owned())),
    }
}

fn collection<'a>(
    view: &View<'_, 'a>,
    object: Object<'_, 'a>,
    layer: &Layer<'a>,
    name: &str,
) -> Option<Result<Value<'a>>> {
    let field = |name| view.value(object.field(name)?);
    let numbered =
        |stem: &'static str| (1..=4).map_while(move |number| object.find(&format!("{stem}{number}")));
    let items = || layer.objects().take_while(|&item| !is_end(view, item));

    Some(match name {
        "generic.DefaultSerializationProxy" if makes_maps(view, object) => map_of_tuples(view, items()),
        "generic.DefaultSerializationProxy"
        | "immutable.List$SerializationProxy"
        | "immutable.HashSet$SerializationProxy"
        | "mutable.ListBuffer"
        | "mutable.HashSet"
        | "mutable.LinkedHashSet" => view.list(items()),
        "immutable.HashMap$SerializationProxy" | "mutable.HashMap" | "mutable.LinkedHashMap" => {
            view.map(items())
        }
        "mutable.ArrayBuffer" => view.array_start(object, "array", "size0"),
        "immutable.Vector" => vector(view, object),
        "mutable.MutableList" => linked(view, object),
        "immutable.Range" => range(view, object),
        "immutable.Queue" => queue(view, object),
        "immutable.ListMap$Node" => chain(view, object, &["key", "value"]).and_then(|items| view.map(items)),
        "immutable.ListSet$Node" => chain(view, object, &["elem"]).and_then(|items| view.list(items)),
        "immutable.TreeMap" | "immutable.TreeMap$TreeMapProxy" => {
            tree(view, object, &["key", "value"]).and_then(|items| view.map(items))
        }
        "immutable.TreeSet" | "immutable.TreeSet$TreeSetProxy" => {
            tree(view, object, &["key"]).and_then(|items| view.list(items))
        }
        _ if name.starts_with("immutable.Map$Map") => {
            view.map(numbered("key").zip(numbered("value")).flat_map(<[_; 2]>::from))
        }
        _ if name.starts_with("immutable.Set$Set") => view.list(numbered("elem")),
        _ if name.starts_with("immutable.ArraySeq$of") => field("unsafeArray"),
        _ if name.starts_with("mutable.ArraySeq") || name.starts_with("mutable.WrappedArray$of") => {
            field("array")
        }
        _ => return None,
    })
}

fn is_end(view: &View<'_, '_>, item: Item<'_>) -> bool {
    const ENDS: [&str; 2] =
        ["scala.collection.generic.SerializeEnd$", "scala.collection.immutable.ListSerializeEnd$"];
    view.object(item).is_some_and(|object| ENDS.contains(&class_name(view, object)))
}

/// Only its factory tells a map from a list of pairs.
fn makes_maps(view: &View<'_, '_>, proxy: Object<'_, '_>) -> bool {
    let factory = proxy.find("factory").and_then(|factory| view.object(factory));
    factory.is_some_and(|factory| {
        ["Map$", "MapFactory$"].iter().any(|mark| class_name(view, factory).contains(mark))
    })
}

fn map_of_tuples<'a>(view: &View<'_, 'a>, tuples: impl Iterator<Item = Item<'a>>) -> Result<Value<'a>> {
    let pair = |item| {
        let tuple = view.object(item).ok_or_else(|| Error::corrupt("an entry of a map is no tuple"))?;
        Ok((view.value(tuple.field("_1")?)?, view.value(tuple.field("_2")?)?))
    };
    values::map(tuples.map(pair).collect::<Result<_>>()?)
}

/// A Vector of 2.12. An item is found from the lowest display that it shares with the focus.
fn vector<'a>(view: &View<'_, 'a>, vector: Object<'_, 'a>) -> Result<Value<'a>> {
    let displays: Vec<_> =
        (0..6).map(|level| vector.field(&format!("display{level}"))).collect::<Result<_>>()?;
    let focus = vector.integer("focus")?;
    let item_at = |index: i64| {
        let top = (index ^ focus).checked_ilog2().unwrap_or(0) as usize / VECTOR_BITS;
        let display = *displays.get(top).ok_or_else(|| vector.lacks("focus"))?;
        (0..=top).rev().try_fold(display, |node, level| {
            let slot = (index >> (level * VECTOR_BITS)) as usize % (1 << VECTOR_BITS);
            view.array(node)?.get(slot).copied().ok_or_else(|| vector.lacks("display"))
        })
    };
    let indices = vector.integer("startIndex")?..vector.integer("endIndex")?;
    indices.map(|index| view.value(item_at(index)?)).collect::<Result<_>>().map(Value::List)
}

fn range<'a>(view: &View<'_, 'a>, range: Object<'_, 'a>) -> Result<Value<'a>> {
    let start = range.integer("start")?;
    let step = range.integer("step")?;
    let count = range.integer("numRangeElements")?;
    view.budget.parts(count as usize)?;
    Ok(Value::List(
        (0..count).map(|place| Value::Int(start.wrapping_add(place.wrapping_mul(step)))).collect(),
    ))
}

/// A Queue of 2.12 keeps its newer items in reverse.
fn queue<'a>(view: &View<'_, 'a>, queue: Object<'_, 'a>) -> Result<Value<'a>> {
    match (view.value(queue.field("out")?)?, view.value(queue.field("in")?)?) {
        (Value::List(older), Value::List(newer)) => {
            Ok(Value::List(older.into_iter().chain(newer.into_iter().rev()).collect()))
        }
        _ => Err(queue.lacks("lists")),
    }
}

/// A mutable Queue of 2.12.
fn linked<'s, 'a>(view: &View<'s, 'a>, list: Object<'s, 'a>) -> Result<Value<'a>> {
    let nodes =
        std::iter::successors(view.object(list.field("first0")?), |node| view.object(node.find("next")?));
    let items = nodes.take(list.integer("len")? as usize).map(|node| view.value(node.field("elem")?));
    items.collect::<Result<_>>().map(Value::List)
}

/// The `fields` of each node of a ListMap or ListSet of 2.12, in which each is the outer object of the next.
fn chain<'s, 'a>(view: &View<'s, 'a>, last: Object<'s, 'a>, fields: &[&str]) -> Result<Vec<Item<'a>>> {
    let mut items = Vec::new();
    for node in std::iter::successors(Some(last), |node| view.object(node.find("$outer")?)) {
        view.budget.parts(1)?;
        items.extend(fields.iter().rev().filter_map(|name| node.find(name)));
    }
    items.reverse();
    Ok(items)
}

/// The `fields` of each node of a TreeMap or TreeSet of 2.12, in order.
fn tree<'a>(view: &View<'_, 'a>, owner: Object<'_, 'a>, fields: &[&str]) -> Result<Vec<Item<'a>>> {
    fn walk<'a>(
        view: &View<'_, 'a>,
        item: Item<'a>,
        fields: &[&str],
        items: &mut Vec<Item<'a>>,
    ) -> Result<()> {
        let Some(node) = view.object(item) else { return Ok(()) };
        view.budget.nested(|| {
            walk(view, node.field("left")?, fields, items)?;
            for name in fields {
                items.push(node.field(name)?);
            }
            walk(view, node.field("right")?, fields, items)
        })
    }

    let mut items = Vec::new();
    walk(view, owner.field("tree")?, fields, &mut items).map(|()| items)
}

fn row<'a>(view: &View<'_, 'a>, row: Object<'_, 'a>) -> Result<Value<'a>> {
    let Some(schema) = view.object(row.field("schema")?) else { return view.value(row.field("values")?) };
    let columns = view.array(schema.field("fields")?)?;
    let cells = view.array(row.field("values")?)?;
    if columns.len() != cells.len() {
        return Err(row.lacks("schema"));
    }
    let member = |(&column, &cell)| {
        let column = view.object(column).ok_or_else(|| row.lacks("schema"))?;
        Ok((view.value(column.field("name")?)?, view.value(cell)?))
    };
    values::map(columns.iter().zip(cells).map(member).collect::<Result<_>>()?)
}
