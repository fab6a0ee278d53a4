//! The cryptography behind every TLS connection.

use std::sync::Arc;

use rustls::crypto::{self, CryptoProvider};

/// The process's provider, which is ring unless the program chose another. Libraries look for it there, and panic
/// without one, so call this before making a client.
pub(crate) fn provider() -> Arc<CryptoProvider> {
    #[allow(
        deprecated,
        reason = "it lacks only post-quantum key exchange, and compiles far quicker than aws-lc"
    )]
    let _ = crypto::ring::default_provider().install_default();
    CryptoProvider::get_default().expect("a provider was just installed").clone()
}
