//! The JVM's 200 instructions, as the few kinds that differ for a layout: chapter 6 of its specification.

use seqfile_core::class::DataInput;
use seqfile_core::{Error, Result};

use super::class_file::{Constant, Member, Name, Pool};
use super::ranges::Relation;
use super::value::Atom;

/// How many slots a value takes on the stack: two for a long or a double.
pub(super) type Width = usize;

/// The class under which `invokedynamic` goes.
pub(super) const DYNAMIC: &str = "java/lang/invoke/CallSite";

/// The target of a jump is the index of another `Op`.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Op {
    Push(Atom, Width),
    Load(usize, Width),
    Store(usize, Width),
    Increment(usize, i64),
    /// Takes so many slots off the stack, and puts these of them back.
    Shuffle(usize, &'static [usize]),
    /// The widths of the operands, and of the result.
    Calculate(Operator, &'static [Width], Width),
    If(Relation, Operands, usize),
    Switch(Vec<(i64, usize)>, usize),
    Goto(usize),
    Return(Width),
    Throw,
    New(Name),
    /// The descriptor of the items, and how many lengths are given.
    NewArray(Name, usize),
    Length,
    GetItem(Width),
    PutItem(Width),
    GetField(Member),
    PutField(Member),
    GetStatic(Member),
    PutStatic(Member),
    Call(Dispatch, Member),
    /// `jsr` and `ret`, which no compiler has written since Java 5.
    Subroutine,
}

/// What an `if` compares.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Operands {
    /// The top of the stack with this.
    With(Atom),
    /// The top two with each other.
    Two(Width),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    /// A conversion that keeps every value.
    Widen,
    /// A conversion that keeps the values from one bound to the other.
    Narrow(i64, i64),
    /// Any other, in words.
    Other(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Dispatch {
    Static,
    /// A constructor, a private method, or one of the superclass.
    Direct,
    Virtual,
}

const NOTHING: Op = Op::Shuffle(0, &[]);

/// Opcodes come in runs by type: int, long, float, double, and then narrower ones.
fn width(place_in_run: u8) -> Width {
    if let 1 | 3 = place_in_run { 2 } else { 1 }
}

pub(super) fn parse(code: &[u8], pool: &Pool) -> Result<Vec<Op>> {
    if code.len() > u16::MAX.into() {
        return Err(Error::corrupt("the code is longer than a method's can be"));
    }
    let mut offsets = Vec::new();
    let mut ops = Vec::new();
    let mut input = DataInput::new(code);
    while !input.remaining().is_empty() {
        let offset = code.len() - input.remaining().len();
        offsets.push(offset);
        ops.push(instruction(&mut input, offset, pool)?);
    }

    for target in ops.iter_mut().flat_map(Op::targets) {
        *target =
            offsets.binary_search(target).map_err(|_| Error::corrupt("a jump leads to no instruction"))?;
    }
    match ops.last() {
        Some(Op::Return(_) | Op::Throw | Op::Goto(_) | Op::Switch(..) | Op::Subroutine) => Ok(ops),
        _ => Err(Error::corrupt("the code runs past its end")),
    }
}

impl Op {
    fn targets(&mut self) -> Vec<&mut usize> {
        match self {
            Self::If(_, _, target) | Self::Goto(target) => vec![target],
            Self::Switch(cases, default) => {
                cases.iter_mut().map(|(_, target)| target).chain([default]).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn instruction(input: &mut DataInput<'_>, offset: usize, pool: &Pool) -> Result<Op> {
    let jump = |distance: i32| offset.wrapping_add_signed(distance as isize);
    let relation = |place: u8| Relation::IN_OPCODE_ORDER[usize::from(place)];
    let opcode = input.u8()?;
    Ok(match opcode {
        0x00 => NOTHING,
        0x01 => Op::Push(Atom::Null, 1),
        0x02..=0x08 => Op::Push(Atom::Int(i64::from(opcode) - 0x03), 1),
        0x09..=0x0a => Op::Push(Atom::Int(i64::from(opcode) - 0x09), 2),
        0x0b..=0x0d => Op::Push(fraction(), 1),
        0x0e..=0x0f => Op::Push(fraction(), 2),
        0x10 => Op::Push(Atom::Int(input.i8()?.into()), 1),
        0x11 => Op::Push(Atom::Int(input.i16()?.into()), 1),
        0x12 => Op::Push(constant(pool, input.u8()?.into())?, 1),
        0x13 => Op::Push(constant(pool, input.u16()?)?, 1),
        0x14 => Op::Push(constant(pool, input.u16()?)?, 2),
        0x15..=0x19 => Op::Load(input.u8()?.into(), width(opcode - 0x15)),
        0x1a..=0x2d => Op::Load(((opcode - 0x1a) % 4).into(), width((opcode - 0x1a) / 4)),
        0x2e..=0x35 => Op::GetItem(width(opcode - 0x2e)),
        0x36..=0x3a => Op::Store(input.u8()?.into(), width(opcode - 0x36)),
        0x3b..=0x4e => Op::Store(((opcode - 0x3b) % 4).into(), width((opcode - 0x3b) / 4)),
        0x4f..=0x56 => Op::PutItem(width(opcode - 0x4f)),
        0x57 | 0xc2 | 0xc3 => Op::Shuffle(1, &[]), // pop, monitorenter, monitorexit
        0x58 => Op::Shuffle(2, &[]),
        0x59 => Op::Shuffle(1, &[0, 0]),
        0x5a => Op::Shuffle(2, &[1, 0, 1]),
        0x5b => Op::Shuffle(3, &[2, 0, 1, 2]),
        0x5c => Op::Shuffle(2, &[0, 1, 0, 1]),
        0x5d => Op::Shuffle(3, &[1, 2, 0, 1, 2]),
        0x5e => Op::Shuffle(4, &[2, 3, 0, 1, 2, 3]),
        0x5f => Op::Shuffle(2, &[1, 0]),
        // `lcmp` and the `if` after it are one test.
        0x94 if let Some(next @ 0x99..=0x9e) = input.remaining().first() => {
            input.u8()?;
            Op::If(relation(next - 0x99), Operands::Two(2), jump(1 + i32::from(input.i16()?)))
        }
        0x60..=0x83 | 0x85..=0x98 => calculation(opcode),
        0x84 => Op::Increment(input.u8()?.into(), input.i8()?.into()),
        0x99..=0x9e => {
            Op::If(relation(opcode - 0x99), Operands::With(Atom::Int(0)), jump(input.i16()?.into()))
        }
        0x9f..=0xa6 => Op::If(relation((opcode - 0x9f) % 6), Operands::Two(1), jump(input.i16()?.into())),
        0xa7 => Op::Goto(jump(input.i16()?.into())),
        0xa8 => input.take(2).map(|_| Op::Subroutine)?,
        0xa9 => input.take(1).map(|_| Op::Subroutine)?,
        0xaa | 0xab => {
            let _padding = input.take(3 - offset % 4)?;
            let default = jump(input.i32()?);
            let cases = if opcode == 0xaa {
                (input.i32()?..=input.i32()?).map(|value| Ok((value.into(), jump(input.i32()?)))).collect()
            } else {
                input.list(|input| Ok((input.i32()?.into(), jump(input.i32()?))))
            };
            Op::Switch(cases?, default)
        }
        0xac..=0xb0 => Op::Return(width(opcode - 0xac)),
        0xb1 => Op::Return(0),
        0xb2 => Op::GetStatic(pool.member(input.u16()?)?),
        0xb3 => Op::PutStatic(pool.member(input.u16()?)?),
        0xb4 => Op::GetField(pool.member(input.u16()?)?),
        0xb5 => Op::PutField(pool.member(input.u16()?)?),
        0xb6 => Op::Call(Dispatch::Virtual, pool.member(input.u16()?)?),
        0xb7 => Op::Call(Dispatch::Direct, pool.member(input.u16()?)?),
        0xb8 => Op::Call(Dispatch::Static, pool.member(input.u16()?)?),
        0xb9 => Op::Call(Dispatch::Virtual, pool.member(padded_index(input)?)?),
        0xba => Op::Call(Dispatch::Static, pool.member_of(DYNAMIC.into(), padded_index(input)?)?),
        0xbb => Op::New(pool.class(input.u16()?)?),
        0xbc => Op::NewArray(if input.u8()? == 8 { "B" } else { "I" }.into(), 1),
        0xbd => input.take(2).map(|_| Op::NewArray("L".into(), 1))?,
        0xbe => Op::Length,
        0xbf => Op::Throw,
        0xc0 => input.take(2).map(|_| NOTHING)?, // checkcast
        0xc1 => input.take(2).map(|_| Op::Calculate(Operator::Other("instanceof"), &[1], 1))?,
        0xc4 => match (input.u8()?, input.u16()?.into()) {
            (opcode @ 0x15..=0x19, local) => Op::Load(local, width(opcode - 0x15)),
            (opcode @ 0x36..=0x3a, local) => Op::Store(local, width(opcode - 0x36)),
            (0x84, local) => Op::Increment(local, input.i16()?.into()),
            _ => Op::Subroutine,
        },
        0xc5 => {
            let class = pool.class(input.u16()?)?;
            let dimensions = input.u8()?.into();
            Op::NewArray(class.get(dimensions..).unwrap_or_default().into(), dimensions)
        }
        0xc6 | 0xc7 => Op::If(relation(opcode - 0xc6), Operands::With(Atom::Null), jump(input.i16()?.into())),
        0xc8 => Op::Goto(jump(input.i32()?)),
        0xc9 => input.take(4).map(|_| Op::Subroutine)?,
        _ => return Err(Error::corrupt(format!("{opcode:#x} is no instruction"))),
    })
}

fn calculation(opcode: u8) -> Op {
    use Operator::*;
    const ARITHMETIC: Operator = Other("arithmetic");
    const CAST: Operator = Other("a cast");

    // Up to the conversions, every second opcode is for a long or a double.
    let width = width(opcode % 2);
    let (one, two, shifted): (&[Width], &[Width], &[Width]) =
        if width == 1 { (&[1], &[1, 1], &[1, 1]) } else { (&[2], &[2, 2], &[2, 1]) };
    let (operator, operands, result): (_, &[Width], _) = match opcode {
        0x60 | 0x61 => (Add, two, width),
        0x64 | 0x65 => (Subtract, two, width),
        0x68 => (Multiply, two, 1),
        ..=0x73 => (ARITHMETIC, two, width),
        0x74..=0x77 => (ARITHMETIC, one, width),
        0x78..=0x7d => (Other("a shift"), shifted, width),
        0x7e..=0x7f => (And, two, width),
        0x80..=0x84 => (Other("a mask"), two, width),
        0x85 | 0x87 | 0x8d => (Widen, &[1], 2), // i2l, i2d, f2d
        0x86 | 0x8b => (CAST, &[1], 1),
        0x88 => (Narrow(i32::MIN.into(), i32::MAX.into()), &[2], 1),
        0x89 | 0x8e | 0x90 => (CAST, &[2], 1),
        0x8a | 0x8f => (CAST, &[2], 2),
        0x8c => (CAST, &[1], 2),
        0x91 => (Narrow(i8::MIN.into(), i8::MAX.into()), &[1], 1),
        0x92 => (Narrow(0, u16::MAX.into()), &[1], 1),
        0x93 => (Narrow(i16::MIN.into(), i16::MAX.into()), &[1], 1),

        0x95 | 0x96 => (Other("a comparison"), &[1, 1], 1),
        0x94 | 0x97.. => (Other("a comparison"), &[2, 2], 1),
    };
    Op::Calculate(operator, operands, result)
}

fn padded_index(input: &mut DataInput<'_>) -> Result<u16> {
    let index = input.u16()?;
    input.take(2).map(|_| index)
}

fn fraction() -> Atom {
    Atom::Unknown("a floating-point number".into())
}

fn constant(pool: &Pool, index: u16) -> Result<Atom> {
    Ok(match pool.get(index)? {
        Constant::Integer(number) => Atom::Int(*number),
        Constant::String(text) => Atom::Text(pool.text(*text)?),
        Constant::Class(name) => Atom::Class(pool.text(*name)?),
        _ => Atom::Unknown("a constant".into()),
    })
}
