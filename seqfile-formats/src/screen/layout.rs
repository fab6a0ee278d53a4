//! How wide each column is on a screen, and which are left out.

use seqfile_core::model::{Field, Type};

use super::cell::Cell;

pub const GAP: &str = "  ";
/// Text that can be cut is given at least this many places, or else left out.
const MIN_WIDTH: usize = 9;

pub struct Column {
    pub width: usize,
    pub is_number: bool,
    /// Half a number or a date would be taken for another.
    pub may_be_cut: bool,
}

/// The first columns of `fields`, as many as fit in `room`, judged by these rows.
pub fn lay_out(fields: &[Field], rows: &[Vec<Cell>], room: usize) -> Vec<Column> {
    let mut columns = Vec::new();
    let mut wishes = Vec::new();
    let mut used = 0;
    for (place, field) in fields.iter().enumerate() {
        let data_type = field.data_type();
        let is_number = data_type.digits().is_some() || matches!(data_type, Type::Float32 | Type::Float64);
        let may_be_cut = data_type.is_nested() || matches!(data_type, Type::String | Type::Bytes | Type::Any);
        let values = rows.iter().map(|row| row[place].width()).max().unwrap_or(0);
        let [name, type_name] = heading(field).map(|cell| cell.width());

        let least = name.min(MIN_WIDTH).max(if may_be_cut { values.min(MIN_WIDTH) } else { values }).max(1);
        let needed = least + if place > 0 { GAP.len() } else { 0 };
        if place > 0 && used + needed > room {
            break;
        }
        used += needed;
        columns.push(Column { width: least, is_number, may_be_cut });
        wishes.push((name.max(values), type_name.min(2 * MIN_WIDTH)));
    }

    let mut spare = room.saturating_sub(used);
    share(&mut columns, &mut spare, |place| wishes[place].0);
    share(&mut columns, &mut spare, |place| wishes[place].1);
    columns
}

pub fn heading(field: &Field) -> [Cell; 2] {
    let type_name = Cell::plain(&field.data_type().to_string(), usize::MAX);
    [Cell::plain(field.name(), usize::MAX), Cell::remark(type_name.text)]
}

/// Gives the `spare` places to the columns that are narrower than they wish. Small wishes are met first.
fn share(columns: &mut [Column], spare: &mut usize, wish: impl Fn(usize) -> usize) {
    let lack = |(place, column): (usize, &Column)| (wish(place).saturating_sub(column.width), place);
    let mut lacking: Vec<_> = columns.iter().enumerate().map(lack).filter(|(lack, _)| *lack > 0).collect();
    lacking.sort_unstable();
    for (served, &(lack, place)) in lacking.iter().enumerate() {
        let given = lack.min(*spare / (lacking.len() - served));
        columns[place].width += given;
        *spare -= given;
    }
}
