//! A greedy LZO1X compressor. The permissively licensed crates offer only the slow, thorough kind.

const HASH_BITS: u32 = 13;
const MIN_MATCH: usize = 4;
const MAX_DISTANCE: usize = 0xbfff;

/// Appends one raw block that holds `plain`, which is at most 64 KiB.
pub(super) fn compress(plain: &[u8], stored: &mut Vec<u8>) {
    let mut last_seen = [0_u16; 1 << HASH_BITS];
    let mut literals_start = 0;
    let mut at = 1;

    while let Some(word) = plain.get(at..).and_then(<[u8]>::first_chunk::<MIN_MATCH>) {
        let hash = u32::from_le_bytes(*word).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS);
        let earlier = usize::from(std::mem::replace(&mut last_seen[hash as usize], at as u16));
        if at - earlier > MAX_DISTANCE || !plain[earlier..].starts_with(word) {
            // Stride faster through data that does not compress.
            at += 1 + (at - literals_start) / 32;
            continue;
        }

        let length = plain[at..].iter().zip(&plain[earlier..]).take_while(|(new, old)| new == old).count();
        put_literals(stored, &plain[literals_start..at], literals_start == 0);
        put_match(stored, at - earlier, length);
        at += length;
        literals_start = at;
    }

    put_literals(stored, &plain[literals_start..], literals_start == 0);
    stored.extend([0x11, 0, 0]);
}

fn put_literals(stored: &mut Vec<u8>, literals: &[u8], is_first: bool) {
    match literals.len() {
        0 => {}
        count @ ..=238 if is_first => stored.push(17 + count as u8),
        // A short run is counted in the spare bits of the match before it.
        count @ ..=3 => {
            let at = stored.len() - 2;
            stored[at] |= count as u8;
        }
        count => put_length(stored, 0, 15, count - 3),
    }
    stored.extend_from_slice(literals);
}

fn put_match(stored: &mut Vec<u8>, distance: usize, length: usize) {
    let offset = match distance {
        ..=0x800 if length <= 8 => {
            let offset = distance - 1;
            return stored.extend([((length - 1) << 5 | (offset & 7) << 2) as u8, (offset >> 3) as u8]);
        }
        ..=0x4000 => {
            put_length(stored, 0x20, 31, length - 2);
            distance - 1
        }
        _ => {
            let offset = distance - 0x4000;
            put_length(stored, 0x10 | (offset >> 11 & 8) as u8, 7, length - 2);
            offset
        }
    };
    stored.extend(((offset << 2) as u16).to_le_bytes());
}

/// A length goes into its instruction if it fits; otherwise zeros follow that count 255 each, then the rest.
fn put_length(stored: &mut Vec<u8>, instruction: u8, most: usize, length: usize) {
    if length <= most {
        return stored.push(instruction | length as u8);
    }
    let excess = length - most - 1;
    stored.push(instruction);
    stored.resize(stored.len() + excess / 255, 0);
    stored.push((excess % 255 + 1) as u8);
}
