//! Finds the compressed streams in a sound SequenceFile, so that only the codec is left to time.

/// Reads forward through bytes that are trusted.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).expect("the workload is cut off")
    }

    pub fn int(&mut self) -> usize {
        big_endian(self.take(4))
    }

    fn vint(&mut self) -> usize {
        match self.take(1)[0] {
            small @ ..0x80 => small.into(),
            first => big_endian(self.take(usize::from(0x90 - first))),
        }
    }

    fn prefixed(&mut self) -> &'a [u8] {
        let length = self.vint();
        self.take(length)
    }
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// The streams of a compressed file without metadata: one a record, or four a block.
pub fn streams(file: &[u8]) -> Vec<&[u8]> {
    const MARKER: usize = 0xffff_ffff;

    let mut cursor = Cursor(&file[4..]);
    let (_key_class, _value_class) = (cursor.prefixed(), cursor.prefixed());
    let in_blocks = cursor.take(2)[1] != 0;
    let (_codec, _metadata, _sync) = (cursor.prefixed(), cursor.int(), cursor.take(16));

    let mut streams = Vec::new();
    while !cursor.0.is_empty() {
        match cursor.int() {
            MARKER if in_blocks => {
                let (_sync, _records) = (cursor.take(16), cursor.vint());
                streams.extend([(); 4].map(|()| cursor.prefixed()));
            }
            MARKER => _ = cursor.take(16),
            length => {
                let key_length = cursor.int();
                streams.push(&cursor.take(length)[key_length..]);
            }
        }
    }
    streams
}
