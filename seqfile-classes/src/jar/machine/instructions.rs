//! The instructions that neither jump nor call.

use seqfile_core::Result;

use super::Machine;
use crate::jar::bytecode::{Op, Operator};
use crate::jar::class_file::width;
use crate::jar::heap::{CONSTANT_NAME, LENGTH, ORDINAL, Object, Slot};
use crate::jar::ranges::Ranges;
use crate::jar::state::State;
use crate::jar::value::{Atom, Id, Site, Start, Value};

/// The longest array whose cells are told apart, as those of an enum's constants must be.
const MAX_CELLS: i64 = 512;

/// Marks the `values()` of an enum that is in no jar.
pub(super) const UNSEEN_CONSTANTS: Slot = Slot::Fact("unseen constants");

impl Machine<'_> {
    pub(super) fn execute(&mut self, state: &mut State, op: &Op, site: Site) -> Result<()> {
        let (result, width) = match op {
            Op::Push(atom, width) => (atom.clone().into(), *width),
            Op::Load(local, width) => (state.locals.get(local).cloned().unwrap_or_default(), *width),
            Op::Calculate(operator, operands, width) => {
                let operands = state.pop_all(operands)?;
                (self.calculate(state, *operator, &operands), *width)
            }
            Op::New(class) => (self.allocate(state, class, site, None)?, 1),
            Op::NewArray(item, dimensions) => {
                let lengths = state.pop_slots(*dimensions)?;
                (self.new_array(state, item, &lengths, Id { site, is_many: false }), 1)
            }
            Op::Length => {
                let array = state.pop(1)?;
                (state.heap.get(&array, &LENGTH, &self.here("an array's length")), 1)
            }
            Op::GetItem(width) => {
                let index = state.pop(1)?;
                let array = state.pop(1)?;
                self.check_index(&array, &index)?;
                let item = self.item(state, &array, &index);
                self.nest.note_pick(&state.heap, &index, &item);
                (item, *width)
            }
            Op::GetField(field) => {
                let owner = state.pop(1)?;
                let slot = self.field_slot(field)?;
                (state.heap.get(&owner, &slot, &format!("the field {field}").into()), width(field.result()))
            }
            Op::GetStatic(field) => (self.get_static(state, field)?, width(field.result())),
            Op::Return(width) => {
                let result = state.pop(*width)?;
                (state.locals, state.stack) = Default::default();
                (result, 1)
            }
            _ => return self.change(state, op),
        };
        self.budget.spend(result.size())?;
        state.push(result, width);
        Ok(())
    }

    fn change(&mut self, state: &mut State, op: &Op) -> Result<()> {
        if matches!(op, Op::PutItem(_) | Op::PutField(_) | Op::PutStatic(_)) {
            self.newest = None;
        }
        match op {
            Op::Store(local, width) => {
                let value = state.pop(*width)?;
                state.locals.insert(*local, value);
            }
            Op::Increment(local, step) => {
                let operands = [state.locals.remove(local).unwrap_or_default(), Atom::Int(*step).into()];
                let sum = self.calculate(state, Operator::Add, &operands);
                state.locals.insert(*local, sum);
            }
            Op::Shuffle(taken, kept) => {
                let slots = state.pop_slots(*taken)?;
                state.stack.extend(kept.iter().map(|&place| slots[place].clone()));
            }
            Op::PutItem(width) => {
                let value = state.pop(*width)?;
                let index = state.pop(1)?;
                let array = state.pop(1)?;
                self.put_item(state, &array, &index, value)?;
            }
            Op::PutField(field) => {
                let value = state.pop(width(field.result()))?;
                let owner = state.pop(1)?;
                self.escape_unless_followed(state, &owner, &value)?;
                state.heap.set(&owner, self.field_slot(field)?, value);
            }
            Op::PutStatic(field) => {
                let value = state.pop(width(field.result()))?;
                self.put_static(state, field, value)?;
            }
            Op::Subroutine => return Err(self.refuse("it has a finally block from before Java 5")),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn escape_unless_followed(
        &self,
        state: &mut State,
        owner: &Value,
        value: &Value,
    ) -> Result<()> {
        let is_followed = owner.is_only_objects() && owner.objects().next().is_some();
        if is_followed { Ok(()) } else { self.escape(state, value) }
    }

    pub(super) fn new_array(&mut self, state: &mut State, item: &str, lengths: &[Value], id: Id) -> Value {
        let mut array = Object::new("[", None);
        let blank = match lengths {
            [_, inner @ ..] if !inner.is_empty() => {
                let id = Id { site: self.site(id.site, "row", 0), is_many: true };
                self.new_array(state, item, inner, id)
            }
            _ => super::classes::blank(item),
        };
        let length = lengths.first().cloned().unwrap_or_default();
        let cells = length.int().filter(|&length| length <= MAX_CELLS && item != "B" && !id.is_many);
        array
            .slots
            .extend((0..cells.unwrap_or(0)).map(|index| (Slot::Cell(Atom::Int(index)), blank.clone())));
        array.slots.extend([(LENGTH, length), (Slot::Items, blank)]);
        state.heap.insert(id, array)
    }

    fn item(&mut self, state: &mut State, array: &Value, index: &Value) -> Value {
        if let Some(cell) = index.sole().and_then(|index| state.heap.exact(array, &Slot::Cell(index.clone())))
        {
            return cell.clone();
        }
        if let Some(found) = index.read().and_then(|site| self.look_up(state, array, site)) {
            return found.into();
        }
        let place = self.here("an array's index");
        let mut items = state.heap.get(array, &Slot::Items, &place);
        if items.sources().any(|site| self.lengths.contains_key(&site)) && items.objects().next().is_none() {
            items = items.changed(&self.here("single bytes of an array"));
        }
        let contents = state.heap.contents(&items);
        if contents.sources().next().is_some() && is_out_of_order(index, &contents) {
            items.merge(&contents.changed(&place));
        }
        items.merge(&index.decision(&place));
        items
    }

    /// The item at an index that was read, in an array of constants.
    fn look_up(&mut self, state: &mut State, array: &Value, site: Site) -> Option<Atom> {
        self.wires[&site].range()?;
        if state.heap.exact(array, &UNSEEN_CONSTANTS).is_some() {
            return Some(Atom::Read(site));
        }
        if self.wires[&site].is_integer() && self.name_constants(state, array, site) {
            return Some(Atom::Read(site));
        }
        let entry = |(index, cell): (i64, Value)| {
            Some((Ranges::only(index), cell.sole().filter(|atom| atom.is_definite())?.clone()))
        };
        Some(Atom::Table(site, (0..).zip(state.heap.cells(array)?).map(entry).collect::<Option<_>>()?))
    }

    /// Makes the read at `site` an enum, if `array` has an enum's constants in their order.
    pub(super) fn name_constants(&mut self, state: &State, array: &Value, site: Site) -> bool {
        let name = |(index, cell): (i64, Value)| match state.heap.exact(&cell, &CONSTANT_NAME)?.sole()? {
            Atom::Text(name) if state.heap.exact(&cell, &ORDINAL)?.int() == Some(index) => Some(name.clone()),
            _ => None,
        };
        let names =
            state.heap.cells(array).and_then(|cells| (0..).zip(cells).map(name).collect::<Option<Vec<_>>>());
        let named = names.filter(|names| !names.is_empty()).zip(self.wires.get_mut(&site));
        named.map(|(names, wire)| wire.constants = names).is_some()
    }

    /// An array that a built-in helper has read is one symbol, in which a change cannot be noted.
    pub(super) fn refuse_change(&self, target: &Value, how: &str) -> Result<()> {
        match target.atoms().any(|atom| matches!(atom, Atom::Read(site) if self.wires[site].is_array())) {
            true => Err(self.refuse(format_args!("an array that was read is changed by {how}"))),
            false => Ok(()),
        }
    }

    fn put_item(&mut self, state: &mut State, array: &Value, index: &Value, mut value: Value) -> Result<()> {
        self.refuse_change(array, "an assignment")?;
        self.check_index(array, index)?;
        self.check_fixed_row(&state.heap, array, &value)?;
        self.escape_unless_followed(state, array, &value)?;
        let is_exact = array.object().is_some_and(|id| !id.is_many);
        match index.sole() {
            Some(cell @ (Atom::Int(_) | Atom::Counter { start: Start::Int(_), .. })) if is_exact => {
                let is_constant = |index: &Atom| matches!(index, Atom::Int(_));
                state.heap.forget_cells(array, |other| !is_constant(cell) || !is_constant(other));
                state.heap.add(array, &Slot::Items, &value);
                state.heap.set(array, Slot::Cell(cell.clone()), value);
            }
            _ => {
                let place = self.here("an array's index");
                let contents = state.heap.contents(&value);
                if is_out_of_order(index, &contents) {
                    value.merge(&contents.changed(&place));
                }
                self.hashed.extend(index.sources().filter(|&site| contents.has(&Atom::Read(site))));
                value.merge(&index.decision(&place));
                state.heap.add_items(array, &value);
            }
        }
        Ok(())
    }
}

/// Whether items may land in another order than they are read. A hash table, whose index comes from the item, has none.
fn is_out_of_order(index: &Value, item: &Value) -> bool {
    index.atoms().any(|atom| match atom {
        Atom::Position | Atom::Counter { start: Start::Read(_), .. } => true,
        Atom::Computed(site, _) => !item.has(&Atom::Read(*site)),
        _ => false,
    })
}
