//! Which columns of two inputs are compared, and how each input's rows become those cells.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use seqfile_classes::calendar::Zone;
use seqfile_classes::json;
use seqfile_core::model::{Field, Type, Value, match_fields};
use seqfile_core::stream::KeyRole;
use seqfile_core::{Result, Schema};
use seqfile_table::TableSchema;
use seqfile_table::array::{RowError, RowResult, View};

use super::Form;
use super::canonical::{Canonical, as_value};
use super::theirs::Theirs;

/// The last column where JSON objects stand for rows. It holds what they have beyond the other input's columns.
const OTHER_MEMBERS: &str = "(other members)";

pub struct Matching {
    pub a: Arc<Reading>,
    pub b: Arc<Reading>,
    /// What was taken for granted.
    pub notes: Vec<String>,
}

/// One input's way to the compared cells.
pub struct Reading {
    pub columns: TableSchema,
    /// The compared columns, in the order of their names.
    pub cells: Vec<Cell>,
    /// The places in `cells` of the columns that rows are summed up by.
    pub partition: Vec<usize>,
    /// The names of the columns that the other input lacks.
    pub unmatched: Vec<String>,
    /// A folder without files does not.
    pub knows_columns: bool,
    objects: Option<Objects>,
    pub canonical: Canonical,
}

pub struct Cell {
    pub name: String,
    /// Its place in `columns`, unless it is a member of the JSON objects.
    pub place: Option<usize>,
    pub theirs: Theirs,
}

impl Cell {
    /// Its type in the other input.
    pub fn their_type(&self) -> &Type {
        &self.theirs.data_type
    }

    pub fn is_for_others(&self) -> bool {
        self.place.is_none() && self.name == OTHER_MEMBERS
    }
}

/// A column of JSON objects that stand for rows.
struct Objects {
    place: usize,
    /// The place in `cells` for a member's name, as the table spells it and in lower case.
    cells: HashMap<String, usize>,
}

/// What one input offers.
struct Offer {
    columns: TableSchema,
    form: Form,
    key_role: KeyRole,
    /// Each field with its place in `columns`, unless it is a member of the JSON objects.
    fields: Vec<(Field, Option<usize>)>,
    objects: Option<usize>,
}

impl Offer {
    fn new((schema, form): (&Arc<Schema>, Form)) -> Self {
        let columns = TableSchema::new(schema);
        let fields = columns.fields().iter().cloned().zip((0..).map(Some)).collect();
        Self { columns, form, key_role: schema.key_role(), fields, objects: None }
    }

    fn fields(&self) -> Vec<Field> {
        self.fields.iter().map(|(field, _)| field.clone()).collect()
    }

    /// Its fields that `other` lacks.
    fn beyond(&self, other: &Self) -> Vec<Field> {
        let ours = self.fields();
        let theirs = other.fields();
        let places = match_fields(&ours, &theirs);
        ours.into_iter().zip(places).filter(|(_, place)| place.is_none()).map(|(field, _)| field).collect()
    }

    /// Leaves out a key that only its format made up, unless `other` has kept it as data.
    fn drop_made_up_key(&mut self, other: &Self, notes: &mut Vec<String>) {
        let is_alone = |offer: &Self| offer.beyond(other).first() == offer.fields.first().map(|(key, _)| key);
        match self.key_role {
            KeyRole::Offset if other.key_role == KeyRole::Offset || is_alone(self) => {}
            KeyRole::Data if self.form == Form::Jsonl && is_alone(self) => {
                notes.push(
                    "the keys of the JSON lines are not compared, since the other input has none".into(),
                );
            }
            _ => return,
        }
        self.fields.remove(0);
    }

    /// If its values are JSON and `other` has columns that it lacks, takes those for members of the JSON.
    fn spread_objects(&mut self, other: &Self) {
        let is_json = |(field, _): &(Field, _)| field.name() == "value" && *field.data_type() == Type::Any;
        let Some(index) = self.fields.iter().position(is_json) else { return };
        if other.objects.is_none() && self.is_one_value() && !other.beyond(self).is_empty() {
            self.objects = self.fields.remove(index).1;
            let members =
                other.beyond(self).into_iter().map(|field| (Field::new(field.name(), Type::Any), None));
            self.fields.extend(members);
        }
    }

    /// Whether its objects may be lines with a key that `other` has no column for.
    fn may_hide_keys(&self, other: &Self) -> bool {
        let has_key = other.fields.iter().any(|(field, _)| field.name() == "key");
        self.objects.is_some() && self.key_role != KeyRole::Data && !has_key
    }

    fn is_one_value(&self) -> bool {
        self.columns.partition_places().start == 1 + usize::from(matches!(self.key_role, KeyRole::Data))
    }
}

impl Matching {
    pub fn new(a: (&Arc<Schema>, Form), b: (&Arc<Schema>, Form), zone: &Zone) -> Self {
        let mut a = Offer::new(a);
        let mut b = Offer::new(b);
        let mut notes = Vec::new();
        a.drop_made_up_key(&b, &mut notes);
        b.drop_made_up_key(&a, &mut notes);
        a.spread_objects(&b);
        b.spread_objects(&a);

        if a.may_hide_keys(&b) || b.may_hide_keys(&a) {
            notes.push(
                "where a JSON line is a key, a value and partition columns, its key is not compared".into(),
            );
        }
        let places = match_fields(&a.fields(), &b.fields()).into_iter().enumerate();
        let mut pairs: Vec<_> = places.filter_map(|(ours, theirs)| Some((ours, theirs?))).collect();
        pairs.sort_by_cached_key(|&(ours, _)| {
            let name = a.fields[ours].0.name();
            (name.to_lowercase(), name.to_owned())
        });

        let swapped: Vec<_> = pairs.iter().map(|&(ours, theirs)| (theirs, ours)).collect();
        let canonical = |form| Canonical { is_text: form != Form::Typed, zone: zone.clone() };
        let mut reading_a = Reading::new(&a, &b, &pairs, canonical(a.form));
        let mut reading_b = Reading::new(&b, &a, &swapped, canonical(b.form));
        if reading_a.partition.is_empty() {
            reading_a.partition = reading_b.partition.clone();
        }
        reading_b.partition = reading_a.partition.clone();
        Self { a: reading_a.into(), b: reading_b.into(), notes }
    }
}

impl Reading {
    /// `pairs` are the places of the compared fields in `ours` and in `theirs`.
    fn new(ours: &Offer, theirs: &Offer, pairs: &[(usize, usize)], canonical: Canonical) -> Self {
        let cell = |&(own, other): &(usize, usize)| {
            let ((field, place), (other, other_place)) = (&ours.fields[own], &theirs.fields[other]);
            // A member takes its type from us, so ours needs no reading.
            let theirs = if other_place.is_some() { other } else { field };
            let theirs = Theirs::new(theirs.data_type());
            Cell { name: field.name().into(), place: *place, theirs }
        };
        let mut cells: Vec<_> = pairs.iter().map(cell).collect();
        let partition = ours.columns.partition_places();
        let partition =
            partition.filter_map(|place| cells.iter().position(|cell| cell.place == Some(place))).collect();

        let members = || cells.iter().zip(0..).filter(|(cell, _)| cell.place.is_none());
        let folded = members().map(|(cell, index)| (cell.name.to_lowercase(), index));
        let names = folded.chain(members().map(|(cell, index)| (cell.name.clone(), index)));
        let objects = ours.objects.map(|place| Objects { place, cells: names.collect() });
        if ours.objects.or(theirs.objects).is_some() {
            cells.push(Cell { name: OTHER_MEMBERS.into(), place: None, theirs: Theirs::new(&Type::Null) });
        }

        let is_known = |field: &Field| *field.data_type() != Type::Null;
        let knows_columns = ours.fields().iter().any(is_known);
        let unmatched = ours.beyond(theirs).into_iter().filter(is_known);
        let unmatched = unmatched.map(|field| field.name().into()).collect();
        Self { columns: ours.columns.clone(), cells, partition, unmatched, knows_columns, objects, canonical }
    }

    /// For each of `rows` and each cell in turn, the member of the row's JSON object. It is empty if all cells are columns.
    pub fn members(&self, views: &[View<'_>], rows: Range<usize>) -> RowResult<Vec<Value<'static>>> {
        let has_members = self.cells.iter().any(|cell| cell.place.is_none());
        let mut members = vec![Value::Null; if has_members { rows.len() * self.cells.len() } else { 0 }];
        if let Some(objects) = &self.objects {
            for (row, members) in rows.zip(members.chunks_mut(self.cells.len())) {
                objects.spread(&views[objects.place].value(row), members).map_err(RowError::at(row))?;
            }
        }
        Ok(members)
    }
}

impl Objects {
    fn place_of(&self, name: &str) -> Option<usize> {
        self.cells.get(name).or_else(|| self.cells.get(&name.to_lowercase())).copied()
    }

    /// Puts each member of `document` among `values`, and into the last of them what has no place.
    fn spread(&self, document: &Value<'_>, values: &mut [Value<'_>]) -> Result<()> {
        let mut others = Vec::new();
        match document {
            Value::Json(text) if text.starts_with('{') => {
                for (name, member) in self.members(json::parse(text)?)? {
                    match (self.place_of(&name), as_value(member).into_owned()) {
                        (_, Value::Null) => {}
                        (Some(place), value) if values[place] == Value::Null => values[place] = value,
                        (_, value) => others.push((Value::String(name.into_owned().into()), value)),
                    }
                }
            }
            other => others.push((Value::String("value".into()), other.clone().into_owned())),
        }
        if let Some(last) = values.last_mut().filter(|_| !others.is_empty()) {
            *last = Value::Map(others);
        }
        Ok(())
    }

    /// The lines of a partitioned table are `{"key":…,"value":{…},"dt":…}`, and their row is in `value`.
    fn members<'a>(&self, object: &'a json::RawValue) -> Result<Vec<(Cow<'a, str>, &'a json::RawValue)>> {
        let mut members = json::members(object)?;
        if let [(first, _), (second, row), ..] = &members[..]
            && (&**first, &**second) == ("key", "value")
            && row.get().starts_with('{')
            && self.place_of("value").is_none()
        {
            members.extend(json::members(row)?);
            members.remove(1);
            if self.place_of("key").is_none() {
                members.remove(0);
            }
        }
        Ok(members)
    }
}
