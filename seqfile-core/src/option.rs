//! Arguments that may be left out.

/// What a builder takes for an option: a value, or an `Option` of one. Text and bytes may be borrowed.
pub trait IntoOption<T> {
    /// The value, if there is one.
    fn into_option(self) -> Option<T>;
}

impl<T> IntoOption<T> for T {
    fn into_option(self) -> Option<T> {
        Some(self)
    }
}

impl<T> IntoOption<T> for Option<T> {
    fn into_option(self) -> Option<T> {
        self
    }
}

impl IntoOption<String> for &str {
    fn into_option(self) -> Option<String> {
        Some(self.into())
    }
}

impl<B: AsRef<[u8]> + ?Sized> IntoOption<Vec<u8>> for &B {
    fn into_option(self) -> Option<Vec<u8>> {
        Some(self.as_ref().into())
    }
}

impl<P: AsRef<std::path::Path> + ?Sized> IntoOption<std::path::PathBuf> for &P {
    fn into_option(self) -> Option<std::path::PathBuf> {
        Some(self.as_ref().into())
    }
}

impl IntoOption<std::path::PathBuf> for String {
    fn into_option(self) -> Option<std::path::PathBuf> {
        Some(self.into())
    }
}
