//! Follows a pickle's opcodes to the graph that they build. A call becomes a node like any other.

use std::collections::HashMap;

use seqfile_core::class::{DataInput, utf8};
use seqfile_core::model::Value;
use seqfile_core::{Error, Result};

use super::literals::{self, line, unsigned};
use super::opcodes::*;
use crate::payload::budget::Budget;

const NEWEST_PROTOCOL: u8 = 5;

/// A node's place in its pickle.
pub(super) type Id = usize;

pub(super) enum Node<'a> {
    /// A value, and the opcode that spelled it with its argument.
    Literal(Value<'a>, &'a [u8]),
    /// A class or function, by its module and name.
    Global(String, String),
    List(Vec<Id>),
    Tuple(Vec<Id>),
    Set(Vec<Id>),
    FrozenSet(Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    Call(Box<Call>),
}

#[derive(Default)]
pub(super) struct Call {
    pub opcode: u8,
    /// What is called, and then the rest of what the opcode takes.
    pub operands: Vec<Id>,
    /// What later opcodes add to the result.
    pub items: Vec<Id>,
    pub entries: Vec<Id>,
    pub state: Option<Id>,
    /// A call that is made only to fill the result in.
    pub setup: Option<Id>,
}

pub(in crate::payload) struct Pickle<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) root: Id,
}

impl<'a> Pickle<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut machine = Machine::default();
        let budget = Budget::new(bytes);
        let root = DataInput::read_all(bytes, |input| machine.run(input, &budget));
        Ok(Self { bytes, root: root.map_err(|error| error.context("as a pickle"))?, nodes: machine.nodes })
    }
}

#[derive(Default)]
struct Machine<'a> {
    nodes: Vec<Node<'a>>,
    stack: Vec<Id>,
    /// How high the stack was at each mark.
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

impl<'a> Machine<'a> {
    fn run(&mut self, input: &mut DataInput<'a>, budget: &Budget) -> Result<Id> {
        loop {
            budget.parts(1)?;
            match input.remaining() {
                [STOP, ..] if self.stack.len() == 1 => return input.u8().and(self.top()),
                [STOP, ..] => return Err(Error::corrupt("it does not end with one value")),
                _ => self.step(input, budget)?,
            }
        }
    }

    fn step(&mut self, input: &mut DataInput<'a>, budget: &Budget) -> Result<()> {
        let start = input.remaining();
        match input.u8()? {
            PROTO => check_protocol(input.u8()?)?,
            FRAME => drop(input.take(8)?),
            MARK => self.marks.push(self.stack.len()),
            POP if self.marks.last() != Some(&self.stack.len()) => {
                self.pop(1).map(|dropped| self.keep_setup(dropped[0]))?
            }
            POP | POP_MARK => drop(self.pop_to_mark()?),
            DUP => self.stack.push(self.top()?),

            MEMOIZE => self.remember(self.memo.len() as u64)?,
            opcode @ (PUT | BINPUT | LONG_BINPUT) => self.remember(memo_key(opcode, input)?)?,
            opcode @ (GET | BINGET | LONG_BINGET) => self.recall(memo_key(opcode, input)?)?,

            APPEND => self.pop(1).and_then(|items| self.add_items(items))?,
            APPENDS | ADDITEMS => self.pop_to_mark().and_then(|items| self.add_items(items))?,
            SETITEM => self.pop(2).and_then(|entries| self.add_entries(entries))?,
            SETITEMS => self.pop_to_mark().and_then(|entries| self.add_entries(entries))?,
            BUILD => self.pop(1).and_then(|state| self.set_state(state[0]))?,

            opcode => {
                let node = match self.composite(opcode, input, budget)? {
                    Some(node) => node,
                    None => {
                        let value = literals::read(opcode, input)?;
                        Node::Literal(value, &start[..start.len() - input.remaining().len()])
                    }
                };
                let id = self.add(node);
                self.stack.push(id);
            }
        }
        Ok(())
    }

    /// The node that an opcode makes, unless it is a literal.
    fn composite(
        &mut self,
        opcode: u8,
        input: &mut DataInput<'a>,
        budget: &Budget,
    ) -> Result<Option<Node<'a>>> {
        let call = |opcode, operands| Node::Call(Box::new(Call { opcode, operands, ..Call::default() }));
        let mut global =
            || Ok::<_, Error>(Node::Global(utf8(line(input)?)?.into(), utf8(line(input)?)?.into()));
        Ok(Some(match opcode {
            EMPTY_LIST => Node::List(Vec::new()),
            EMPTY_TUPLE => Node::Tuple(Vec::new()),
            EMPTY_SET => Node::Set(Vec::new()),
            EMPTY_DICT => Node::Dict(Vec::new()),
            LIST => Node::List(self.pop_to_mark()?),
            TUPLE => Node::Tuple(self.pop_to_mark()?),
            TUPLE1..=TUPLE3 => Node::Tuple(self.pop(usize::from(opcode - TUPLE1) + 1)?),
            FROZENSET => Node::FrozenSet(self.pop_to_mark()?),
            DICT => Node::Dict(self.pop_to_mark().and_then(in_pairs)?),
            GLOBAL => global()?,
            STACK_GLOBAL => {
                let names = self.pop(2)?;
                Node::Global(self.name(names[0], budget)?, self.name(names[1], budget)?)
            }
            REDUCE | NEWOBJ => call(opcode, self.pop(2)?),
            NEWOBJ_EX => call(opcode, self.pop(3)?),
            OBJ => call(
                OBJ,
                Some(self.pop_to_mark()?).filter(|operands| !operands.is_empty()).ok_or_else(underflow)?,
            ),
            INST => call(OBJ, [vec![self.add(global()?)], self.pop_to_mark()?].concat()),
            _ => return Ok(None),
        }))
    }

    fn name(&self, id: Id, budget: &Budget) -> Result<String> {
        match &self.nodes[id] {
            Node::Literal(Value::String(name), _) if !name.contains('\n') => {
                budget.bytes(name.len()).map(|()| name.to_string())
            }
            _ => Err(Error::corrupt("a class or function has no valid name")),
        }
    }

    fn add(&mut self, node: Node<'a>) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().ok_or_else(underflow)
    }

    fn pop(&mut self, count: usize) -> Result<Vec<Id>> {
        let floor = self.marks.last().copied().unwrap_or(0);
        let start = self.stack.len().checked_sub(count).filter(|&start| start >= floor);
        Ok(self.stack.split_off(start.ok_or_else(underflow)?))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>> {
        Ok(self.stack.split_off(self.marks.pop().ok_or_else(underflow)?))
    }

    fn remember(&mut self, key: u64) -> Result<()> {
        self.memo.insert(key, self.top()?);
        Ok(())
    }

    fn recall(&mut self, key: u64) -> Result<()> {
        let id = self.memo.get(&key).ok_or_else(|| Error::corrupt(format!("the memo has no entry {key}")))?;
        self.stack.push(*id);
        Ok(())
    }

    fn top_node(&mut self) -> Result<&mut Node<'a>> {
        self.top().map(|id| &mut self.nodes[id])
    }

    fn add_items(&mut self, more: Vec<Id>) -> Result<()> {
        match self.top_node()? {
            Node::List(items) | Node::Set(items) => items.extend(more),
            Node::Call(call) => call.items.extend(more),
            _ => return Err(Error::corrupt("items are added to what is no list")),
        }
        Ok(())
    }

    fn add_entries(&mut self, more: Vec<Id>) -> Result<()> {
        match self.top_node()? {
            Node::Dict(entries) => entries.extend(in_pairs(more)?),
            Node::Call(call) => call.entries.extend(in_pairs(more)?),
            _ => return Err(Error::corrupt("entries are added to what is no dict")),
        }
        Ok(())
    }

    /// A call whose result is dropped sets up its first argument.
    fn keep_setup(&mut self, dropped: Id) {
        if let Node::Call(setup) = &self.nodes[dropped]
            && let [_, arguments] = setup.operands[..]
            && let Node::Tuple(arguments) = &self.nodes[arguments]
            && let [target, _state] = arguments[..]
            && let Node::Call(target) = &mut self.nodes[target]
        {
            target.setup = Some(dropped);
        }
    }

    fn set_state(&mut self, state: Id) -> Result<()> {
        match self.top_node()? {
            Node::Call(call) if call.state.is_none() => call.state = Some(state),
            _ => return Err(Error::corrupt("a state is given to what is no new object")),
        }
        Ok(())
    }
}

fn check_protocol(protocol: u8) -> Result<()> {
    if protocol > NEWEST_PROTOCOL {
        return Err(Error::unsupported(format!(
            "its protocol is {protocol}, but the newest is {NEWEST_PROTOCOL}"
        )));
    }
    Ok(())
}

fn memo_key(opcode: u8, input: &mut DataInput<'_>) -> Result<u64> {
    match opcode {
        BINPUT | BINGET => unsigned(input, 1),
        LONG_BINPUT | LONG_BINGET => unsigned(input, 4),
        _ => literals::parse(line(input)?),
    }
}

fn in_pairs(entries: Vec<Id>) -> Result<Vec<Id>> {
    if entries.len().is_multiple_of(2) { Ok(entries) } else { Err(Error::corrupt("a key has no value")) }
}

fn underflow() -> Error {
    Error::corrupt("an opcode takes more than is on the stack")
}
