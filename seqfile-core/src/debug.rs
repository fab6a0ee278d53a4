//! `Debug` for types whose fields are buffers, open files or closures.

/// Implements `Debug` by the type's name alone.
#[macro_export]
macro_rules! debug_by_name {
    ($($name:ident $(<$parameter:tt>)?),+) => {$(
        impl$(<$parameter>)? ::std::fmt::Debug for $name$(<$parameter>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )+};
}

type Source = dyn crate::stream::Source;
type Sink = dyn crate::stream::Sink;

debug_by_name!(Source, Sink);
