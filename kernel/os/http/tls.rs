//! TLS, set up on first use.

use std::io::{self, Read, Write};
use std::sync::{Arc, LazyLock};

use rustls::{ClientConfig, ClientConnection, StreamOwned};

use super::Error;
use super::roots::{self, Verifier};

pub trait Stream: Read + Write + Send + Sync {}

impl<T: Read + Write + Send + Sync> Stream for T {}

static CONFIG: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let verifier = Verifier(provider.signature_verification_algorithms);
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let builder = builder.expect("the stock provider covers both versions").dangerous();
    builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth().into()
});

/// Shakes hands with `host` over `stream`.
pub fn wrap(mut stream: Box<dyn Stream>, host: &str) -> Result<Box<dyn Stream>, Error> {
    let name = host.to_owned().try_into().map_err(|_| Error::permanent(format!("bad host name {host:?}")))?;
    let connection = ClientConnection::new(CONFIG.clone(), name).map_err(io::Error::other);
    let mut connection = connection.map_err(|error| explain(host, &error))?;
    while connection.is_handshaking() {
        connection.complete_io(&mut stream).map_err(|error| explain(host, &error))?;
    }
    Ok(Box::new(StreamOwned::new(connection, stream)))
}

fn explain(host: &str, error: &io::Error) -> Error {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(why)) => {
            let why = if roots::is_own_authority(why) { "it is self-signed".into() } else { why.to_string() };
            Error::permanent(format!("the certificate of {host} is not trusted ({why}); {}", roots::advice()))
        }
        Some(rustls::Error::InvalidMessage(_)) => Error::permanent(format!(
            "{host} does not speak TLS on this port; should the URL start with http://?"
        )),
        _ => Error::transient(format!("TLS with {host} failed: {error}")),
    }
}
