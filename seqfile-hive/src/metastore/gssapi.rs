//! The system's Kerberos library, which is loaded only when a login needs it. This is its C interface, of RFC 2744.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;
use seqfile_core::{Error, ErrorKind, Result};

const LIBRARY: &str = if cfg!(windows) {
    "gssapi64.dll"
} else if cfg!(target_os = "macos") {
    "libgssapi_krb5.dylib"
} else {
    "libgssapi_krb5.so.2"
};

const COMPLETE: u32 = 0;
const CONTINUE_NEEDED: u32 = 1;
/// The server proves itself too, and messages are in sequence, confidential and intact.
const FLAGS: u32 = 2 | 8 | 16 | 32;
/// The kinds of status: GSS's general one, and that of Kerberos.
const MAJOR: c_int = 1;
const MINOR: c_int = 2;

type Handle = *mut c_void;
/// An optional argument that we always leave out. The defaults are Kerberos, its names, and the user's ticket.
type Omitted = *const c_void;

#[repr(C)]
struct Buffer {
    length: usize,
    bytes: *const u8,
}

impl Buffer {
    const EMPTY: Self = Self { length: 0, bytes: null() };

    fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len(), bytes: bytes.as_ptr() }
    }
}

struct Functions {
    import_name: unsafe extern "C" fn(&mut u32, &Buffer, Omitted, &mut Handle) -> u32,
    init_sec_context: unsafe extern "C" fn(
        &mut u32,
        Omitted,
        &mut Handle,
        Handle,
        Omitted,
        u32,
        u32,
        Omitted,
        &Buffer,
        Omitted,
        &mut Buffer,
        Omitted,
        Omitted,
    ) -> u32,
    wrap: unsafe extern "C" fn(&mut u32, Handle, c_int, u32, &Buffer, &mut c_int, &mut Buffer) -> u32,
    unwrap: unsafe extern "C" fn(&mut u32, Handle, &Buffer, &mut Buffer, &mut c_int, Omitted) -> u32,
    display_status: unsafe extern "C" fn(&mut u32, u32, c_int, Omitted, &mut u32, &mut Buffer) -> u32,
    release_buffer: unsafe extern "C" fn(&mut u32, &mut Buffer) -> u32,
    release_name: unsafe extern "C" fn(&mut u32, &mut Handle) -> u32,
    delete_sec_context: unsafe extern "C" fn(&mut u32, &mut Handle, Omitted) -> u32,
    _library: Library,
}

impl Functions {
    fn get() -> Result<&'static Self> {
        static LOADED: OnceLock<Option<Functions>> = OnceLock::new();
        LOADED.get_or_init(|| Self::load().ok()).as_ref().ok_or_else(|| {
            Error::unsupported(format!("a login with Kerberos needs {LIBRARY}, which cannot be loaded"))
                .hint("install MIT Kerberos, such as Debian's libgssapi-krb5-2")
        })
    }

    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: the types are those of RFC 2744, and the library stays loaded for as long as they are kept.
        unsafe {
            let library = Library::new(LIBRARY)?;
            Ok(Self {
                import_name: *library.get("gss_import_name")?,
                init_sec_context: *library.get("gss_init_sec_context")?,
                wrap: *library.get("gss_wrap")?,
                unwrap: *library.get("gss_unwrap")?,
                display_status: *library.get("gss_display_status")?,
                release_buffer: *library.get("gss_release_buffer")?,
                release_name: *library.get("gss_release_name")?,
                delete_sec_context: *library.get("gss_delete_sec_context")?,
                _library: library,
            })
        }
    }

    /// The bytes of a buffer that the library has filled.
    fn take(&self, mut buffer: Buffer) -> Vec<u8> {
        if buffer.bytes.is_null() {
            return Vec::new();
        }
        // SAFETY: the library made the buffer with this length, and it is copied before it is released.
        unsafe {
            let bytes = std::slice::from_raw_parts(buffer.bytes, buffer.length).to_vec();
            (self.release_buffer)(&mut 0, &mut buffer);
            bytes
        }
    }

    fn check(&self, major: u32, minor: u32) -> Result<()> {
        if major == COMPLETE {
            return Ok(());
        }
        let (status, kind) = if minor == 0 { (major, MAJOR) } else { (minor, MINOR) };
        let mut words = Buffer::EMPTY;
        // SAFETY: it only writes to the places that it is given.
        unsafe { (self.display_status)(&mut 0, status, kind, null(), &mut 0, &mut words) };
        Err(Error::new(ErrorKind::Io, String::from_utf8_lossy(&self.take(words)).trim_end_matches('\0')))
    }
}

/// A login to one service, and afterwards the keys for its messages.
pub struct Context {
    functions: &'static Functions,
    service: Handle,
    context: Handle,
}

// SAFETY: a context may be used from any thread, by one at a time, and all methods take `&mut self`.
unsafe impl Send for Context {}

impl Context {
    pub fn new(principal: &str) -> Result<Self> {
        let functions = Functions::get()?;
        let mut minor = 0;
        let mut service = null_mut();
        // SAFETY: the name outlives the call, which copies it.
        let major = unsafe {
            (functions.import_name)(&mut minor, &Buffer::of(principal.as_bytes()), null(), &mut service)
        };
        functions.check(major, minor).map(|()| Self { functions, service, context: null_mut() })
    }

    /// Takes the server's last token. Gives ours, and whether the login is complete.
    pub fn step(&mut self, token: &[u8]) -> Result<(Vec<u8>, bool)> {
        let mut minor = 0;
        let mut output = Buffer::EMPTY;
        // SAFETY: the handles are the library's own, and the token outlives the call.
        let major = unsafe {
            (self.functions.init_sec_context)(
                &mut minor,
                null(),
                &mut self.context,
                self.service,
                null(),
                FLAGS,
                0,
                null(),
                &Buffer::of(token),
                null(),
                &mut output,
                null(),
                null(),
            )
        };
        let output = self.functions.take(output);
        if major == CONTINUE_NEEDED {
            return Ok((output, false));
        }
        self.functions.check(major, minor).map(|()| (output, true))
    }

    /// Signs a message, and encrypts it if it `is_secret`.
    pub fn wrap(&mut self, message: &[u8], is_secret: bool) -> Result<Vec<u8>> {
        let mut minor = 0;
        let mut encrypted = 0;
        let mut output = Buffer::EMPTY;
        let wrap = self.functions.wrap;
        let input = Buffer::of(message);
        // SAFETY: as in `step`.
        let major = unsafe {
            wrap(&mut minor, self.context, is_secret.into(), 0, &input, &mut encrypted, &mut output)
        };
        self.finish(major, minor, output, is_secret && encrypted == 0)
    }

    /// Checks and opens the server's next message.
    pub fn unwrap(&mut self, message: &[u8], is_secret: bool) -> Result<Vec<u8>> {
        let mut minor = 0;
        let mut encrypted = 0;
        let mut output = Buffer::EMPTY;
        let unwrap = self.functions.unwrap;
        let input = Buffer::of(message);
        // SAFETY: as in `step`.
        let major = unsafe { unwrap(&mut minor, self.context, &input, &mut output, &mut encrypted, null()) };
        self.finish(major, minor, output, is_secret && encrypted == 0)
    }

    fn finish(&self, major: u32, minor: u32, output: Buffer, is_exposed: bool) -> Result<Vec<u8>> {
        let output = self.functions.take(output);
        self.functions.check(major, minor)?;
        if is_exposed { Err(Error::new(ErrorKind::Io, "a message is not encrypted")) } else { Ok(output) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the handles are the library's own, and are not used again.
        unsafe {
            if !self.context.is_null() {
                (self.functions.delete_sec_context)(&mut 0, &mut self.context, null());
            }
            (self.functions.release_name)(&mut 0, &mut self.service);
        }
    }
}
