//! The values of options as text. Its digests are stored, so a spelling must never change.

use std::path::PathBuf;
use std::time::Duration;

use seqfile_core::seq::Layout;
use seqfile_core::{Codec, Split};
use seqfile_formats::Encoding;

use crate::{Format, Gone};

pub trait Spelled {
    fn spelled(&self) -> String;
}

macro_rules! spell {
    ($($($type:ty),* => |$value:ident| $text:expr;)*) => {$($(
        impl Spelled for $type {
            fn spelled(&self) -> String {
                let $value = self;
                $text
            }
        }
    )*)*};
}

spell! {
    bool, u8, i32, u32, u64, usize, String, Format, Gone, Layout, Encoding, Split => |value| value.to_string();
    Codec => |codec| codec.class_name().into();
    Duration => |time| time.as_nanos().to_string();
    PathBuf => |path| path.display().to_string();
    [u8; 16] => |bytes| const_hex::encode(bytes);
    (String, String) => |pair| format!("{}\0{}", pair.0, pair.1);
}

impl<T: Spelled> Spelled for Option<T> {
    fn spelled(&self) -> String {
        self.as_ref().map(T::spelled).unwrap_or_default()
    }
}

impl<T: Spelled> Spelled for Vec<T> {
    fn spelled(&self) -> String {
        self.iter().map(T::spelled).collect::<Vec<_>>().join("\0")
    }
}
