//! Steps as the text of a SPEC. The names, and the nesting of structs, come from where the reads are kept.

use std::collections::{BTreeMap, BTreeSet};

use seqfile_core::{Error, Result};

use super::fate::{self, Home, Homes};
use super::heap::Slot;
use super::ranges::Ranges;
use super::trace::{self, Arm, Count, Step, Trace};
use super::value::Site;

const MAX_STEPS: usize = 5000;

pub(super) fn spec(steps: &[Step], trace: &Trace, homes: &Homes) -> Result<String> {
    let all = trace::flatten(steps);
    if all.len() > MAX_STEPS {
        return Err(Error::unsupported(format!("its SPEC would have more than {MAX_STEPS} parts")));
    }
    if trace::reads(steps).is_empty() {
        return Ok("NullWritable".into());
    }
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for step in all {
        if let Some(site) = step.reference() {
            uses.entry(site).or_default().push(step);
        }
    }
    let mut speller = Speller {
        trace,
        homes,
        readers: fate::readers(trace),
        fields: homes.values().flatten().filter_map(fate::field_name).map(|name| &**name).collect(),
        uses,
        spelled: BTreeMap::new(),
        scope: Vec::new(),
    };
    Ok(format!("fields({})", speller.entries(steps, Level::default(), &mut Row::default())?))
}

/// How much of a read's home the enclosing arrays and structs have named already.
#[derive(Clone, Copy, Default)]
struct Level {
    loops: usize,
    structs: usize,
}

impl Level {
    /// The fields that lead from this level along `home`, up to the next collection.
    fn path(self, home: &Home) -> Vec<&str> {
        let slots = home.split(is_collection).nth(self.loops).unwrap_or_default();
        slots.iter().filter_map(fate::field_name).skip(self.structs).map(|name| &**name).collect()
    }
}

/// The columns of one struct, with their types.
#[derive(Clone, Default)]
struct Row {
    taken: BTreeMap<String, String>,
    /// Those of the other arms of a case, which this arm may fill too.
    shared: BTreeMap<String, String>,
    /// How much of the scope lies outside it, and the reads by which its steps go.
    outer: usize,
    references: Vec<Site>,
}

/// What becomes one entry: a step, or the steps that fill the object in one field.
enum Part<'a> {
    Step(&'a Step),
    Struct(String, &'a [Step]),
}

struct Speller<'a> {
    trace: &'a Trace,
    homes: &'a Homes,
    readers: Homes,
    /// The names of the Java fields that keep reads. No name that is made up may be one of them.
    fields: BTreeSet<&'a str>,
    /// The steps that go by each read, and how many of them are spelled.
    uses: BTreeMap<Site, Vec<&'a Step>>,
    spelled: BTreeMap<Site, usize>,
    /// The reads that a count or a case can name here.
    scope: Vec<(Site, String)>,
}

impl Speller<'_> {
    fn entries(&mut self, steps: &[Step], level: Level, row: &mut Row) -> Result<String> {
        let mut entries = Vec::new();
        for part in self.parts(steps, level) {
            entries.push(match part {
                Part::Step(Step::Case(site, arms)) => self.case(*site, arms, level, row)?,
                Part::Step(Step::Optional(_, body)) if self.single(body, level).is_none() => {
                    let name = self.unique("#present", "", None, row);
                    let body = self.scoped(|speller| speller.entries(body, level, row))?;
                    format!("{name} boolean, case {name} {{false; true: {body}}}")
                }
                _ => self.field(&part, level, row)?,
            });
        }
        Ok(entries.join(", "))
    }

    fn field(&mut self, part: &Part<'_>, level: Level, row: &mut Row) -> Result<String> {
        let data_type = self.data_type(part, level)?;
        let read = if let Part::Step(Step::Read(site, _)) = part { Some(*site) } else { None };
        let is_integer = read.is_some_and(|site| self.trace.wires[&site].is_integer());
        let name = self.unique(
            &self.name(part, level),
            if is_integer { "an integer" } else { &data_type },
            read,
            row,
        );
        self.scope.extend(read.map(|site| (site, name.clone())));
        Ok(format!("{name} {data_type}"))
    }

    fn case(&mut self, site: Site, arms: &[Arm], level: Level, row: &mut Row) -> Result<String> {
        let subject = self.reference(site)?;
        let before = row.taken.clone();
        let mut spelled = Vec::new();
        for arm in arms {
            let mut own = Row { taken: before.clone(), ..row.clone() };
            own.shared.extend(row.taken.clone());
            let entries = self.scoped(|speller| speller.entries(&arm.steps, level, &mut own))?;
            row.taken.extend(own.taken);
            let values = self.values(site, &arm.values);
            spelled.push(if entries.is_empty() { values } else { format!("{values}: {entries}") });
        }
        Ok(format!("case {subject} {{{}}}", spelled.join("; ")))
    }

    fn data_type(&mut self, part: &Part<'_>, level: Level) -> Result<String> {
        Ok(match part {
            Part::Struct(_, steps) => self.row(steps, Level { structs: level.structs + 1, ..level })?,
            Part::Step(Step::Read(site, count)) => {
                let wire = &self.trace.wires[site];
                let null = if wire.has_null { "?" } else { "" };
                let constants: Vec<_> = wire.constants.iter().map(|name| quoted(name)).collect();
                match count.as_ref().map(|count| self.count(count)).transpose()? {
                    Some(count) if [("bytes", "int"), ("text", "vint")].contains(&(&wire.name, &count)) => {
                        wire.name.to_string()
                    }
                    Some(count) => format!("{}[{count}]", wire.name),
                    None if constants.is_empty() => format!("{}{null}", wire.name),
                    None => format!("enum<{}{null}>{{{}}}", wire.name, constants.join(", ")),
                }
            }
            Part::Step(Step::Optional(_, body)) => format!("optional<{}>", self.item(body, level)?),
            Part::Step(Step::Loop(count, body)) => {
                let count = self.count(count)?;
                let level = Level { loops: level.loops + 1, structs: 0 };
                let collection = match self.pair(body, level) {
                    Some((key, value)) => {
                        format!("map<{}, {}>", self.item(key, level)?, self.element(value, level)?)
                    }
                    None => format!("array<{}>", self.element(body, level)?),
                };
                if count == "int" { collection } else { format!("{collection}[{count}]") }
            }
            Part::Step(_) => return Err(Error::unsupported("its jumps are tangled")),
        })
    }

    /// An item of a collection. If it is an object with fields, it is a struct even if it has only one.
    fn element(&mut self, steps: &[Step], level: Level) -> Result<String> {
        let is_own = |site| {
            self.readers.get(site).is_some_and(|reader| reader.split(is_collection).count() > level.loops)
        };
        match steps {
            [Step::Optional(site, body)] if !is_own(site) => {
                Ok(format!("optional<{}>", self.element(body, level)?))
            }
            _ if steps.iter().flat_map(|step| self.paths(step, level)).all(|path| path.is_empty()) => {
                self.item(steps, level)
            }
            _ => self.scoped(|speller| speller.row(steps, level)),
        }
    }

    fn item(&mut self, steps: &[Step], level: Level) -> Result<String> {
        self.scoped(|speller| match speller.single(steps, level) {
            Some(part) => speller.data_type(&part, level),
            None if steps.is_empty() => Ok("NullWritable".into()),
            None => speller.row(steps, level),
        })
    }

    fn row(&mut self, steps: &[Step], level: Level) -> Result<String> {
        let references = trace::flatten(steps).into_iter().filter_map(Step::reference).collect();
        let mut row = Row { outer: self.scope.len(), references, ..Row::default() };
        Ok(format!("struct<{}>", self.entries(steps, level, &mut row)?))
    }

    fn count(&mut self, count: &Count) -> Result<String> {
        Ok(match count {
            Count::Fixed(number) => number.to_string(),
            Count::Earlier(site) => self.reference(*site)?,
            Count::Stored { wire, is_nullable } => format!("{wire}{}", if *is_nullable { "?" } else { "" }),
            Count::Flagged => "while".into(),
        })
    }

    fn reference(&mut self, site: Site) -> Result<String> {
        *self.spelled.entry(site).or_default() += 1;
        let name = self.scope.iter().rfind(|(earlier, _)| *earlier == site).map(|(_, name)| name.clone());
        name.ok_or_else(|| {
            Error::unsupported("a count or a branch goes by a value that is not always read before it")
        })
    }

    fn values(&self, site: Site, values: &Ranges) -> String {
        let wire = &self.trace.wires[&site];
        let is_end = |number: Option<i64>| {
            wire.is_integer() && !number.zip(wire.range()).is_some_and(|(n, all)| all.contains(n))
        };
        let range =
            |&(low, high): &(i64, i64)| match (is_end(low.checked_sub(1)), is_end(high.checked_add(1))) {
                _ if low == high && &*wire.name == "boolean" => (low == 1).to_string(),
                _ if low == high => low.to_string(),
                (true, false) if low != 0 => format!("..{high}"),
                (false, true) => format!("{low}.."),
                _ => format!("{low}..{high}"),
            };
        values.parts().iter().map(range).collect::<Vec<_>>().join(", ")
    }

    fn scoped(&mut self, spell: impl FnOnce(&mut Self) -> Result<String>) -> Result<String> {
        let outer = self.scope.len();
        let text = spell(self);
        self.scope.truncate(outer);
        text
    }

    /// `name`, with a number if the row has it already, or if a later step still means an earlier field by it.
    fn unique(&self, name: &str, data_type: &str, read: Option<Site>, row: &mut Row) -> String {
        let is_awaited =
            |site: &Site| self.uses.get(site).map_or(0, Vec::len) > self.spelled.get(site).map_or(0, |&n| n);
        // Within a struct its own field is meant, and after it the one outside.
        let inside = |site: Site| row.references.iter().filter(|&&reference| reference == site).count();
        let stays_inside = read.is_none_or(|read| inside(read) == self.uses.get(&read).map_or(0, Vec::len));
        let may_hide = |place: usize, site: Site| place < row.outer && stays_inside && inside(site) == 0;
        let is_free = |name: &String| {
            !row.taken.contains_key(name)
                && row.shared.get(name).is_none_or(|other| other == data_type)
                && self.scope.iter().enumerate().all(|(place, (site, earlier))| {
                    earlier != name || !is_awaited(site) || may_hide(place, *site)
                })
        };
        let (mark, word) = name.strip_prefix('#').map_or(("", name), |word| ("#", word));
        let numbered =
            |n| format!("{mark}{}", if n == 1 { quoted(word) } else { quoted(&format!("{word}_{n}")) });
        let is_another_field = |&n: &u32| match n {
            _ if !mark.is_empty() => false,
            1 => read.is_some_and(|site| !self.homes.contains_key(&site)) && self.fields.contains(word),
            _ => self.fields.contains(&*format!("{word}_{n}")),
        };
        let name = (1..).filter(|n| !is_another_field(n)).map(numbered).find(is_free).unwrap_or_default();
        if mark.is_empty() {
            row.taken.insert(name.clone(), data_type.into());
        }
        name
    }

    fn name(&self, part: &Part<'_>, level: Level) -> String {
        let step = match part {
            Part::Struct(name, _) => return name.clone(),
            Part::Step(step) => *step,
        };
        let mut names: Vec<_> =
            self.paths(step, level).into_iter().filter_map(|path| path.first().copied()).collect();
        names.dedup();
        match step {
            _ if !names.is_empty() => names[..names.len().min(3)].join("_"),
            Step::Read(site, _) => match self.homes.get(site) {
                Some(home) => {
                    home.iter().filter_map(fate::field_name).next_back().map_or("value", |name| name).into()
                }
                None => self.role(*site).into(),
            },
            _ => "values".into(),
        }
    }

    /// The name of a read that no field keeps. It is hidden only if the values show all that it says.
    fn role(&self, site: Site) -> &'static str {
        let uses = self.uses.get(&site).map_or(&[][..], Vec::as_slice);
        let is_guard = |step: &&Step| matches!(step, Step::Case(_, arms) if arms.iter().filter(|arm| !arm.steps.is_empty()).count() == 1);
        match uses {
            [] => "unnamed",
            _ if uses.iter().any(|step| step.is_counted_by(site)) => "#count",
            _ if &*self.trace.wires[&site].name == "boolean" && uses.iter().any(is_guard) => "#flag",
            _ if &*self.trace.wires[&site].name == "boolean" => "flag",
            _ => "tag",
        }
    }

    /// The path of each read of `step` that is kept.
    fn paths(&self, step: &Step, level: Level) -> Vec<Vec<&str>> {
        let homes =
            trace::reads(std::slice::from_ref(step)).into_iter().filter_map(|site| self.homes.get(&site));
        homes.map(|home| level.path(home)).collect()
    }

    /// The field whose object keeps all the reads of `step`.
    fn owner(&self, step: &Step, level: Level) -> Option<&str> {
        let paths = self.paths(step, level);
        let owner = *paths.first()?.first()?;
        paths.iter().all(|path| path.len() > 1 && path[0] == owner).then_some(owner)
    }

    fn parts<'s>(&self, mut steps: &'s [Step], level: Level) -> Vec<Part<'s>> {
        let mut parts = Vec::new();
        while let Some(first) = steps.first() {
            let owner = self.owner(first, level);
            let may_belong =
                |step: &&Step| self.owner(step, level) == owner || self.paths(step, level).is_empty();
            let reach = if owner.is_some() { steps.iter().take_while(may_belong).count() } else { 1 };
            let length = steps[..reach]
                .iter()
                .rposition(|step| self.owner(step, level) == owner)
                .map_or(1, |last| last + 1);
            // A guard that the object does not read itself stays outside, so that the object is what is null.
            let is_own = |site| {
                self.readers.get(site).is_some_and(|reader| level.path(reader).first().copied() == owner)
            };
            let is_guard = length == 1
                && matches!(first, Step::Optional(site, _) | Step::Case(site, _) if !is_own(site));
            parts.push(match owner {
                Some(owner) if !is_guard => Part::Struct(owner.into(), &steps[..length]),
                _ => Part::Step(first),
            });
            steps = &steps[length..];
        }
        parts
    }

    /// The part that `steps` are, if they are just one value.
    fn single<'s>(&self, steps: &'s [Step], level: Level) -> Option<Part<'s>> {
        let [part] = self.parts(steps, level).try_into().ok()?;
        match part {
            Part::Step(Step::Case(..)) => None,
            Part::Step(Step::Optional(_, body)) => self.single(body, level).map(|_| part),
            _ => Some(part),
        }
    }

    /// The steps for the key and for the value, if the body of a loop puts one entry into a map.
    fn pair<'s>(&self, body: &'s [Step], level: Level) -> Option<(&'s [Step], &'s [Step])> {
        let [Step::Read(key, _), value @ ..] = body else { return None };
        let home = self.homes.get(key)?;
        let place = home.iter().enumerate().filter(|(_, slot)| is_collection(slot)).nth(level.loops - 1)?.0;
        let is_in_map = |home: &Vec<Slot>, other: &Vec<Slot>| {
            other.starts_with(&home[..place]) && other.get(place) == Some(&Slot::Items)
        };
        let wire = &self.trace.wires[key];
        let is_plain_key = home[place] == Slot::Keys
            && !self.uses.contains_key(key)
            && !wire.name.contains(char::is_uppercase);
        let is_value = trace::reads(value)
            .iter()
            .filter_map(|site| self.homes.get(site))
            .all(|other| is_in_map(home, other));
        (is_plain_key && is_value && !value.is_empty()).then(|| body.split_at(1))
    }
}

fn is_collection(slot: &Slot) -> bool {
    matches!(slot, Slot::Items | Slot::Keys)
}

/// A name that a SPEC could take for something else goes in backticks.
fn quoted(name: &str) -> String {
    const WORDS: [&str; 13] = [
        "byte", "ubyte", "short", "ushort", "int", "long", "vint", "vlong", "varint", "varlong", "uvarint",
        "uvarlong", "while",
    ];
    let is_word = name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    if is_word && !WORDS.contains(&name.to_lowercase().as_str()) {
        return name.into();
    }
    format!("`{}`", name.replace('`', "``").replace(char::is_control, "_"))
}
