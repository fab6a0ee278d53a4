//! Zlib and gzip through libdeflate, which is about half again as fast as zlib-rs on whole buffers.
//!
//! It is called directly because its safe wrapper does not say how much input a stream used. Without that,
//! a second stream after the first would be dropped in silence.
#![allow(unsafe_code)]

use std::io;
use std::ptr::NonNull;

use libdeflate_sys as sys;

use super::zlib::Wrapper;
use super::{Compressor, Plain};
use crate::{Error, Result, limits};

pub struct Deflater(Wrapper, NonNull<sys::libdeflate_compressor>);

// SAFETY: the state belongs to this value alone, and libdeflate does not tie it to a thread.
unsafe impl Send for Deflater {}

impl Deflater {
    pub fn new(wrapper: Wrapper, level: i32) -> Result<Self> {
        // SAFETY: any level may be passed; a bad one gives null.
        allocated(unsafe { sys::libdeflate_alloc_compressor(level) }).map(|state| Self(wrapper, state))
    }
}

impl Compressor for Deflater {
    fn compress(&mut self, plain: &[u8], stored: &mut Vec<u8>) -> Result<()> {
        let compress = match self.0 {
            Wrapper::Zlib => sys::libdeflate_zlib_compress,
            Wrapper::Gzip => sys::libdeflate_gzip_compress,
            Wrapper::None => sys::libdeflate_deflate_compress,
        };

        // SAFETY: the state is live. The bound for gzip covers zlib's shorter wrapper too.
        let bound = unsafe { sys::libdeflate_gzip_compress_bound(self.1.as_ptr(), plain.len()) };
        limits::reserve(stored, bound)?;
        let room = stored.spare_capacity_mut().as_mut_ptr();

        // SAFETY: `room` has `bound` bytes, of which libdeflate initializes the `count` that it returns.
        unsafe {
            let count = compress(self.1.as_ptr(), plain.as_ptr().cast(), plain.len(), room.cast(), bound);
            stored.set_len(stored.len() + count);
        }
        Ok(())
    }
}

impl Drop for Deflater {
    fn drop(&mut self) {
        // SAFETY: the state is live, and is not used again.
        unsafe { sys::libdeflate_free_compressor(self.1.as_ptr()) }
    }
}

pub struct Inflater(Wrapper, NonNull<sys::libdeflate_decompressor>);

// SAFETY: as for `Deflater`.
unsafe impl Send for Inflater {}

impl Inflater {
    pub fn new(wrapper: Wrapper) -> Result<Self> {
        // SAFETY: it has no preconditions.
        allocated(unsafe { sys::libdeflate_alloc_decompressor() }).map(|state| Self(wrapper, state))
    }

    /// Inflates the first stream, and gives what follows it.
    pub fn inflate_one<'a>(&mut self, stored: &'a [u8], plain: &mut Plain<'_>) -> Result<&'a [u8]> {
        let inflate = match self.0 {
            Wrapper::Zlib => sys::libdeflate_zlib_decompress_ex,
            Wrapper::Gzip => sys::libdeflate_gzip_decompress_ex,
            Wrapper::None => sys::libdeflate_deflate_decompress_ex,
        };

        // No plain size is stored, so guess and try again. A reused buffer has room at the first try.
        let mut wanted = (stored.len() * 5).min(stored.len() + (4 << 20));
        loop {
            let room = plain.spare(wanted)?;
            let mut used = 0;
            let mut count = 0;
            // SAFETY: the state is live, and both buffers are passed with their true lengths.
            let status = unsafe {
                let input = stored.as_ptr().cast();
                let output = room.as_mut_ptr().cast();
                inflate(self.1.as_ptr(), input, stored.len(), output, room.len(), &mut used, &mut count)
            };

            match status {
                sys::libdeflate_result_LIBDEFLATE_SUCCESS => {
                    return plain.advance(count).map(|()| &stored[used..]);
                }
                sys::libdeflate_result_LIBDEFLATE_INSUFFICIENT_SPACE => {
                    let tried = room.len();
                    plain.check_room(tried)?;
                    wanted = tried * 2 + 4096;
                }
                _ => return Err(Error::corrupt("the deflate stream is invalid, or its checksum is wrong")),
            }
        }
    }
}

impl Drop for Inflater {
    fn drop(&mut self) {
        // SAFETY: the state is live, and is not used again.
        unsafe { sys::libdeflate_free_decompressor(self.1.as_ptr()) }
    }
}

fn allocated<T>(state: *mut T) -> Result<NonNull<T>> {
    NonNull::new(state).ok_or_else(|| io::Error::from(io::ErrorKind::OutOfMemory).into())
}
