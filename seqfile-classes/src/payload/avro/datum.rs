//! Avro's binary encoding.

use seqfile_core::class::{DataInput, unzigzag, utf8};
use seqfile_core::loss::Losses;
use seqfile_core::model::{Date, Decimal, Field, Fields, Time, Timestamp, Type, Value};
use seqfile_core::{Error, Result};

use super::resolve::resolve;
use super::schema::{self, Member, Record, Shape};
use crate::known::read_leb;
use crate::payload::budget::Budget;
use crate::payload::record_types::RecordTypes;
use crate::payload::values;
use crate::spec::Content;

/// The datums of one schema.
pub struct Datums {
    shape: Shape,
    data_type: Type,
    records: Vec<Record>,
    fields: Vec<Fields>,
    /// Whether a union of several types is a struct of `tag_0`, `tag_1` and so on, as in Hive, and not JSON.
    has_tags: bool,
}

impl Datums {
    pub(super) fn new(schema: &str) -> Result<Self> {
        let mut records = Vec::new();
        let shape = schema::parse(schema, &mut records)?;
        Ok(Self::of_shape(shape, records, false))
    }

    /// The datums of a file that was `written` with one schema, with the aliases and defaults of one that is `wanted`.
    pub fn of_file(written: &str, wanted: Option<&str>) -> Result<Self> {
        let mut records = Vec::new();
        let shape = schema::parse(written, &mut records)?;
        if let Some(wanted) = wanted {
            resolve(&shape, &schema::parse(wanted, &mut records)?, &mut records)?;
        }
        Ok(Self::of_shape(shape, records, true))
    }

    fn of_shape(shape: Shape, records: Vec<Record>, has_tags: bool) -> Self {
        let fields_of = |place: usize, types: &mut RecordTypes<'_>| {
            records[place]
                .iter()
                .map(|field| Field::new(&field.name, type_of(&field.shape, types, has_tags)))
                .collect()
        };
        let mut types = RecordTypes::new(records.len(), &fields_of);
        let data_type = type_of(&shape, &mut types, has_tags);
        let fields = types.into_fields();
        Self { shape, data_type, records, fields, has_tags }
    }

    /// The type of a datum.
    pub fn datum_type(&self) -> &Type {
        &self.data_type
    }

    /// The datums that stand end to end in `block`.
    pub fn in_block<'a>(&'a self, block: &'a [u8]) -> Block<'a> {
        Block { datums: self, input: DataInput::new(block), budget: Budget::new(block) }
    }

    fn read<'a>(&self, input: &mut DataInput<'a>, shape: &Shape, budget: &Budget) -> Result<Value<'a>> {
        let inner = |input: &mut DataInput<'a>, shape| budget.nested(|| self.read(input, shape, budget));
        Ok(match shape {
            Shape::Union(branches) if self.has_tags && only_type(branches).is_none() => {
                let chosen = choose(input, branches)?;
                let mut value = Some(inner(input, chosen)?);
                let slot =
                    |branch: &Shape| value.take_if(|_| std::ptr::eq(branch, chosen)).unwrap_or(Value::Null);
                let slots: Vec<_> = tagged(branches).map(slot).collect();
                budget.parts(slots.len())?;
                let tags = (0..slots.len()).map(|tag| Field::new(format!("tag_{tag}"), Type::Any));
                if matches!(chosen, Shape::Null) { Value::Null } else { Value::Row(tags.collect(), slots) }
            }
            Shape::Absent(default, shape) => {
                budget.bytes(default.len())?;
                self.read(&mut DataInput::new(default), shape, budget)?.into_owned()
            }
            Shape::Union(branches) => {
                choose(input, branches).and_then(|shape| self.read(input, shape, budget))?
            }
            Shape::Array(item) => Value::List(blocks(input, |input| inner(input, item))?),
            Shape::Map(value) => {
                Value::Map(blocks(input, |input| Ok((inner(input, &Shape::String)?, inner(input, value)?)))?)
            }
            Shape::Record(place) => {
                let fields = self.records[*place].iter().map(|Member { name, shape, .. }| {
                    budget.bytes(name.len())?;
                    inner(input, shape).map_err(|error| in_field(error, name))
                });
                Value::Row(self.fields[*place].clone(), fields.collect::<Result<_>>()?)
            }
            Shape::Enum(symbols) => {
                let symbol = choose(input, symbols)?;
                budget.bytes(symbol.len()).map(|()| values::string(symbol.clone()))?
            }
            scalar => read_scalar(input, scalar)?,
        })
    }
}

/// Reads the datums of one block.
pub struct Block<'a> {
    datums: &'a Datums,
    input: DataInput<'a>,
    budget: Budget,
}

impl<'a> Block<'a> {
    /// The next datum.
    pub fn read(&mut self) -> Result<Value<'a>> {
        self.budget.nested(|| self.datums.read(&mut self.input, &self.datums.shape, &self.budget))
    }

    /// Like [`read`](Self::read), but hands `take` each field of a record with its place, or else the datum as field 0.
    #[inline]
    pub fn read_fields(&mut self, mut take: impl FnMut(usize, Value<'a>) -> Result<()>) -> Result<()> {
        let Shape::Record(record) = self.datums.shape else {
            return match self.read()? {
                Value::Row(_, values) if matches!(self.datums.data_type, Type::Row(_)) => {
                    values.into_iter().enumerate().try_for_each(|(place, value)| take(place, value))
                }
                Value::Null if let Type::Row(fields) = &self.datums.data_type => {
                    (0..fields.len()).try_for_each(|place| take(place, Value::Null))
                }
                other => take(0, other),
            };
        };
        self.budget.parts(1)?;
        for (place, Member { name, shape, .. }) in self.datums.records[record].iter().enumerate() {
            let value = match read_usual(self.input.remaining(), shape) {
                Some((value, rest)) => {
                    self.input = DataInput::new(rest);
                    value
                }
                None => {
                    let value = self.budget.nested(|| self.datums.read(&mut self.input, shape, &self.budget));
                    value.map_err(|error| in_field(error, name))?
                }
            };
            take(place, value)?;
        }
        Ok(())
    }

    /// Whether all its bytes were read.
    pub fn is_at_end(&self) -> bool {
        self.input.remaining().is_empty()
    }
}

/// The value that `bytes` start with and what follows it, if it is sound and of one of the commonest shapes.
#[inline(always)]
fn read_usual<'a>(bytes: &'a [u8], shape: &Shape) -> Option<(Value<'a>, &'a [u8])> {
    let (shape, mut rest) = match (shape, bytes) {
        (Shape::Union(branches), [choice @ (0 | 2), rest @ ..]) => match &branches[..] {
            [Shape::Null, _] | [_, Shape::Null] => (&branches[usize::from(choice / 2)], rest),
            _ => return None,
        },
        _ => (shape, bytes),
    };
    let has_choice = rest.len() < bytes.len();
    let mut long = || prost::encoding::decode_varint(&mut rest).ok().map(unzigzag);
    let value = match *shape {
        // Without a choice it takes no bytes, so the budget has to bound it.
        Shape::Null if has_choice => Value::Null,
        Shape::Int => Value::Int(i32::try_from(long()?).ok()?.into()),
        Shape::Long => Value::Int(long()?),
        Shape::Date => Value::Date(Date::from_days(long()?).ok()?),
        Shape::Double => Value::Float64(f64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
        Shape::String => {
            let length = usize::try_from(long()?).ok()?;
            Value::String(str::from_utf8(rest.split_off(..length)?).ok()?.into())
        }
        Shape::Decimal { size, scale: scale @ 0..=38, .. } => {
            let length = size.or_else(|| long()?.try_into().ok()).filter(|length| *length <= 8)?;
            let (first, others) = rest.split_off(..length)?.split_first()?;
            let digits =
                others.iter().fold(i64::from(*first as i8), |number, &byte| number << 8 | i64::from(byte));
            Value::Decimal(Decimal::new(digits.into(), scale).ok()?)
        }
        _ => return None,
    };
    Some((value, rest))
}

/// The one type of a union, if it has no other but null.
fn only_type(branches: &[Shape]) -> Option<&Shape> {
    match branches {
        [only] | [Shape::Null, only] | [only, Shape::Null] => Some(only),
        _ => None,
    }
}

fn tagged(branches: &[Shape]) -> impl Iterator<Item = &Shape> {
    branches.iter().filter(|branch| !matches!(branch, Shape::Null))
}

/// Names only the innermost field, since a record may be a hundred levels inside itself.
fn in_field(error: Error, name: &str) -> Error {
    if error.message().starts_with("field ") {
        error
    } else {
        error.context(format_args!("field {name:.60}"))
    }
}

fn read_scalar<'a>(input: &mut DataInput<'a>, shape: &Shape) -> Result<Value<'a>> {
    let moment = |count: i64, unit: i64| Timestamp::from_nanos(i128::from(count) * i128::from(unit));
    Ok(match *shape {
        Shape::Boolean => Value::Bool(*choose_by(input.u8()?.into(), &[false, true])?),
        Shape::Int => match long(input)? {
            number if i32::try_from(number).is_ok() => Value::Int(number),
            number => return Err(Error::corrupt(format!("{number} is too large for an int"))),
        },
        Shape::Long => Value::Int(long(input)?),
        Shape::Float => Value::Float32(f32::from_bits(input.i32()?.swap_bytes() as u32)),
        Shape::Double => Value::Float64(f64::from_bits(input.i64()?.swap_bytes() as u64)),
        Shape::String => values::string(utf8(bytes(input, None)?)?),
        Shape::Bytes(size) => Value::Bytes(bytes(input, size)?.into()),
        Shape::Decimal { size, scale, .. } => {
            values::decimal(&values::twos_complement(bytes(input, size)?)?, scale)
        }
        Shape::Uuid => values::uuid(input.take(16)?),
        Shape::Date => Value::Date(Date::from_days(long(input)?)?),
        Shape::Time(unit) => Value::Time(Time::from_nanos(long(input)?.saturating_mul(unit))?),
        Shape::Timestamp(unit) => Value::Timestamp(moment(long(input)?, unit)?),
        Shape::Instant(unit) => Value::Instant(moment(long(input)?, unit)?),
        _ => Value::Null,
    })
}

fn long(input: &mut DataInput<'_>) -> Result<i64> {
    read_leb(input).map(unzigzag)
}

fn bytes<'a>(input: &mut DataInput<'a>, size: Option<usize>) -> Result<&'a [u8]> {
    let length = size.map_or_else(|| long(input).and_then(|length| input.count(length)), Ok)?;
    input.take(length)
}

fn choose<'c, T>(input: &mut DataInput<'_>, choices: &'c [T]) -> Result<&'c T> {
    choose_by(long(input)?, choices)
}

fn choose_by<T>(index: i64, choices: &[T]) -> Result<&T> {
    let choice = usize::try_from(index).ok().and_then(|index| choices.get(index));
    choice.ok_or_else(|| Error::corrupt(format!("choice {index} is stored, but there are {}", choices.len())))
}

/// The items of an array or a map. They may take no bytes, so it is `read` that must bound their number.
fn blocks<'a, T>(
    input: &mut DataInput<'a>,
    read: impl Fn(&mut DataInput<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    loop {
        let count = long(input)?;
        if count == 0 {
            return Ok(items);
        } else if count < 0 {
            let _size_in_bytes = long(input)?;
        }
        for _ in 0..count.unsigned_abs() {
            items.push(read(input)?);
        }
    }
}

fn type_of(shape: &Shape, records: &mut RecordTypes<'_>, has_tags: bool) -> Type {
    match shape {
        Shape::Null => Type::Null,
        Shape::Boolean => Type::Bool,
        Shape::Int => Type::Int32,
        Shape::Long => Type::Int64,
        Shape::Float => Type::Float32,
        Shape::Double => Type::Float64,
        Shape::String | Shape::Uuid | Shape::Enum(_) => Type::String,
        Shape::Bytes(_) => Type::Bytes,
        Shape::Decimal { precision, .. } if *precision > Decimal::MAX_PRECISION.into() => Type::Any,
        Shape::Decimal { precision, scale, .. } => {
            Type::Decimal { precision: *precision as u8, scale: *scale as u8 }
        }
        Shape::Date => Type::Date,
        Shape::Time(_) => Type::Time,
        Shape::Timestamp(_) => Type::Timestamp,
        Shape::Instant(_) => Type::Instant,
        Shape::Array(item) => Type::list(type_of(item, records, has_tags)),
        Shape::Map(value) => Type::map(Type::String, type_of(value, records, has_tags)),
        Shape::Record(place) => records.of(*place),
        Shape::Absent(_, shape) => type_of(shape, records, has_tags),
        Shape::Union(branches) => match only_type(branches) {
            Some(only) => type_of(only, records, has_tags),
            None if has_tags && tagged(branches).next().is_some() => {
                let field =
                    |(tag, branch)| Field::new(format!("tag_{tag}"), type_of(branch, records, has_tags));
                Type::Row(tagged(branches).enumerate().map(field).collect())
            }
            None => Type::Any,
        },
    }
}

seqfile_core::debug_by_name!(Datums);

impl std::fmt::Debug for Block<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Block")
    }
}

impl Content for Datums {
    fn data_type(&self) -> Type {
        self.data_type.clone()
    }

    fn decode<'a>(&self, content: &'a [u8], _: &Losses) -> Result<Value<'a>> {
        DataInput::read_all(content, |input| self.read(input, &self.shape, &Budget::new(content)))
            .map_err(|error| error.context("as Avro"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::payload::testing::{shown, tree};

    /// Any tree: each node is a record whose one field is a union.
    const TREE: &str = r#"{"type": "record", "name": "a.T", "fields": [{"name": "v", "type":
        ["null", "boolean", "long", "string", {"type": "array", "items": "T"}, {"type": "map", "values": "a.T"}]}]}"#;

    fn put(number: i64) -> Vec<u8> {
        let mut out = Vec::new();
        prost::encoding::encode_varint(((number << 1) ^ (number >> 63)) as u64, &mut out);
        out
    }

    /// The datum of a tree, and the JSON that it should read as. Arrays have blocks with a size.
    fn write(value: &Value<'_>) -> (Vec<u8>, Value<'static>) {
        let text = |text: &str| [put(text.len() as i64), text.into()].concat();
        let mut body = Vec::new();
        let mut read = value.clone().into_owned();
        let branch = match &mut read {
            Value::Bool(flag) => [put(1), vec![u8::from(*flag)]].concat(),
            Value::Int(number) => [put(2), put(*number)].concat(),
            Value::String(word) => [put(3), text(word)].concat(),
            Value::List(items) => {
                for item in items {
                    let bytes;
                    (bytes, *item) = write(item);
                    body.extend([put(-1), put(bytes.len() as i64), bytes].concat());
                }
                [put(4), body, put(0)].concat()
            }
            Value::Map(pairs) => {
                for (key, item) in pairs {
                    let (Value::String(key), bytes) = (key, write(item)) else { panic!("keys are strings") };
                    body.extend([put(1), text(key), bytes.0].concat());
                    *item = bytes.1;
                }
                [put(5), body, put(0)].concat()
            }
            _ => put(0),
        };
        (branch, values::object([("v", read)]))
    }

    #[test]
    fn random_trees_read_back() {
        let datums = Datums::new(TREE).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (bytes, expected) = write(&tree(&mut random, 4));
            assert_eq!(shown(datums.decode(&bytes, Losses::ignored())), shown(Ok(expected)));
            assert!(datums.decode(&bytes[..random.usize(..bytes.len())], Losses::ignored()).is_err());
        }
    }

    #[test]
    fn usual_values_read_as_they_do_the_plain_way() {
        let mut random = fastrand::Rng::with_seed(2);
        let datums = Datums::of_file(r#""null""#, None).unwrap();
        let decimal = |size| Shape::Decimal { size, precision: 20, scale: 2 };
        let shapes = [
            Shape::Int,
            Shape::Long,
            Shape::Date,
            Shape::Double,
            Shape::String,
            decimal(None),
            decimal(Some(3)),
        ];
        let mut count = 0;
        for _ in 0..20_000 {
            let plain = random.choice(&shapes).unwrap().clone();
            let unions =
                [vec![Shape::Null, plain.clone()], vec![plain.clone(), Shape::Null]].map(Shape::Union);
            let shape = random.choice([&plain, &unions[0], &unions[1]]).unwrap();
            let bytes = Vec::from_iter((0..random.usize(..14)).map(|_| random.u8(..) >> random.u8(..8)));
            let Some((quick, rest)) = read_usual(&bytes, shape) else { continue };
            let mut input = DataInput::new(&bytes);
            let slow = datums.read(&mut input, shape, &Budget::new(&bytes)).unwrap();
            assert_eq!((format!("{quick:?}"), rest), (format!("{slow:?}"), input.remaining()));
            count += 1;
        }
        assert!(count > 5000, "only {count} values were compared");
    }

    #[test]
    fn what_takes_no_bytes_is_bounded() {
        let decode =
            |schema, bytes: &[u8]| shown(Datums::new(schema).unwrap().decode(bytes, Losses::ignored()));
        let nulls = r#"{"type": "array", "items": "null"}"#;
        assert_eq!(decode(nulls, &[4, 0]), "[null,null]");
        assert!(decode(nulls, &put(i64::MAX)).contains("grows past the limit"));
        let endless = r#"{"type": "record", "name": "A", "fields": [{"name": "a", "type": "A"}]}"#;
        assert!(decode(endless, &[]).contains("100 levels"));
    }

    #[test]
    fn a_schema_that_doubles_at_each_level_has_a_small_type() {
        let schema =
            (1..30).fold(r#"{"type": "fixed", "name": "R0", "size": 0}"#.to_owned(), |inner, level| {
                let fields =
                    format!(r#"{{"name": "a", "type": {inner}}}, {{"name": "b", "type": "R{}"}}"#, level - 1);
                format!(r#"{{"type": "record", "name": "R{level}", "fields": [{fields}]}}"#)
            });
        let datums = Datums::new(&schema).unwrap();
        assert!(datums.data_type().to_string().len() < 200_000);
        assert!(shown(datums.decode(&[], Losses::ignored())).contains("grows past the limit"));
    }

    #[test]
    fn mistakes_in_a_schema_are_named() {
        for (schema, cause) in [
            (r#""Missing""#, "'Missing' is not defined"),
            (r#"{"type": "array"}"#, "expected a valid 'items'"),
            (r#"{"type": "fixed", "name": "F", "size": -1}"#, "expected a valid 'size'"),
            (&"[".repeat(5000), "recursion limit"),
        ] {
            assert!(Datums::new(schema).err().unwrap().message().contains(cause), "{cause}");
        }
    }
}
