//! The commonest classes, for loops that look a class up once.

use super::Scalar;
use crate::model::java;
use crate::stream::Excerpt;

/// A class that has short cuts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UsualClass {
    /// Text.
    Text,
    /// LongWritable.
    Long,
}

impl UsualClass {
    /// Appends what [`write_unchecked_text`](super::Class::write_unchecked_text) would. `None` decides nothing.
    #[inline(always)]
    pub fn write_text(self, value: Excerpt<'_>, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Text => {
                let length = Scalar::Text.quick_content(value.bytes())?.len();
                value.part(value.len() - length..value.len())?.append_to(out);
            }
            Self::Long => java::write_integer(out, i64::from_be_bytes(value.bytes().try_into().ok()?)),
        }
        Some(())
    }
}
