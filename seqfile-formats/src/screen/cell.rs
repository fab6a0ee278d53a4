//! One value as a person is shown it.

use seqfile_core::model::Value;
use seqfile_core::wording::counted;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// More binary than this is shown by its size alone.
const MAX_HEX_BYTES: usize = 32;

pub struct Cell {
    /// It holds nothing that a terminal would obey.
    pub text: String,
    /// What stands for it where it does not fit.
    summary: Option<String>,
    /// Whether the text is a word about the value, and not the value.
    pub is_remark: bool,
}

impl Cell {
    /// Text is kept up to a little over `room` characters.
    pub fn of(value: &Value<'_>, room: usize) -> Self {
        let summary = match value {
            Value::Null => return Self::remark("null".into()),
            Value::String(text) => return Self::plain(text, room),
            Value::Bytes(bytes) => return Self::of_bytes(bytes, room),
            Value::List(items) => Some(format!("[{}]", counted(items.len() as u64, "item"))),
            Value::Map(pairs) => Some(format!("{{{}}}", counted(pairs.len() as u64, "key"))),
            Value::Row(_, values) => Some(format!("{{{}}}", counted(values.len() as u64, "field"))),
            _ => None,
        };
        let mut text = Vec::new();
        value.write_plain(&mut text);
        Self { summary, ..Self::plain(&String::from_utf8_lossy(&text), room) }
    }

    pub fn plain(text: &str, room: usize) -> Self {
        let mut shown = String::new();
        let mut width = 0;
        for character in text.chars() {
            match character {
                _ if width > room => break,
                '\t' | '\n' | '\r' => shown.extend(character.escape_default()),
                _ if character.is_control() => shown.push_str(&format!("\\x{:02x}", u32::from(character))),
                // These break the line, or turn the rest of it around.
                '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(character.escape_unicode()),
                _ => shown.push(character),
            }
            width += character.width().unwrap_or(1).min(1);
        }
        Self { text: shown, summary: None, is_remark: false }
    }

    pub fn remark(text: String) -> Self {
        Self { text, summary: None, is_remark: true }
    }

    fn of_bytes(bytes: &[u8], room: usize) -> Self {
        let size = counted(bytes.len() as u64, "byte");
        let is_text = |text: &&str| {
            !text.contains(|found: char| found.is_control() && !"\t\n\r\x01\x02\x03".contains(found))
        };
        if let Some(text) = str::from_utf8(bytes)
            .ok()
            .filter(is_text)
            .filter(|text| !text.starts_with(['\x01', '\x02', '\x03']))
        {
            return Self::plain(text, room);
        }
        if let (Ok(kind), Ok(image)) = (imagesize::image_type(bytes), imagesize::blob_size(bytes)) {
            let image = format!("{} {}×{}", format!("{kind:?}").to_uppercase(), image.width, image.height);
            return Self { summary: Some(image.clone()), ..Self::remark(format!("{image}, {size}")) };
        }
        match bytes.len() {
            ..=MAX_HEX_BYTES => {
                Self { summary: Some(size), ..Self::plain(&const_hex::encode_prefixed(bytes), room) }
            }
            _ => Self::remark(size),
        }
    }

    pub fn width(&self) -> usize {
        self.text.width()
    }

    /// What stands for it in `room` places, if it does not fit them.
    pub fn shortened(&self, room: usize) -> Option<Self> {
        if self.width() <= room {
            return None;
        }
        if let Some(summary) = self.summary.as_ref().filter(|summary| summary.width() <= room) {
            return Some(Self::remark(summary.clone()));
        }
        let ends = self.text.char_indices().map(|(end, _)| end);
        let end = ends.take_while(|&end| self.text[..end].width() < room).last().unwrap_or(0);
        Some(Self { text: format!("{}…", &self.text[..end]), summary: None, is_remark: self.is_remark })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(35), ..Default::default() })]

        #[test]
        fn any_text_fits_its_room_and_steers_nothing(text in "(?s).{0,40}", room in 1_usize..30) {
            let whole = Cell::plain(&text, room);
            let cell = whole.shortened(room).unwrap_or(whole);
            assert!(cell.width() <= room && !cell.text.contains(char::is_control), "{}", cell.text);
        }
    }

    #[test]
    fn binary_is_shown_as_what_it_is() {
        let shown = |bytes: &[u8]| Cell::of(&Value::Bytes(bytes.into()), 80).text;
        assert_eq!(shown(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x03\0\0\0\x02"), "PNG 3×2, 24 bytes");
        assert_eq!(shown(b"row\x011"), "row\\x011");
        assert_eq!(shown(b"\0\xff"), "0x00ff");
        assert_eq!(shown(&[0; 100]), "100 bytes");
    }
}
