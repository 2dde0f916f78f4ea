//! TLS, set up on first use and with no more algorithms than servers need.

use std::io;
use std::sync::{Arc, LazyLock};

use aws_lc_rs::agreement::{self, PrivateKey, PublicKey, UnparsedPublicKey};
use rustls::crypto::aws_lc_rs::{cipher_suite, default_provider, kx_group};
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, GetRandomFailed, SecureRandom, SharedSecret, SupportedKxGroup,
};
use rustls::{ClientConfig, ClientConnection, NamedGroup, PeerMisbehaved, StreamOwned};

use super::Error;
use super::link::Stream;
use super::roots::{self, Verifier};

static CONFIG: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    let provider = CryptoProvider {
        cipher_suites: vec![
            cipher_suite::TLS13_AES_128_GCM_SHA256,
            cipher_suite::TLS13_AES_256_GCM_SHA384,
            cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
            cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
            cipher_suite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
            cipher_suite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
        ],
        kx_groups: vec![&X25519, kx_group::SECP256R1, kx_group::SECP384R1],
        secure_random: &SystemRandom,
        ..default_provider()
    };
    let verifier = Verifier::new(provider.signature_verification_algorithms);
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let builder = builder.expect("the suites above cover both versions").dangerous();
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
            Error::permanent(format!("the certificate of {host} is not trusted ({why}); {}", roots::advice()))
        }
        Some(rustls::Error::InvalidMessage(_)) => Error::permanent(format!(
            "{host} does not speak TLS on this port; should the URL start with http://?"
        )),
        _ => Error::passing(format!("TLS with {host} failed: {error}")),
    }
}

/// The operating system's generator. AWS-LC's own first spends tens of milliseconds gathering CPU
/// jitter, and only a build-time variable, which `cargo install` would not see, turns that off.
#[derive(Debug)]
struct SystemRandom;

impl SecureRandom for SystemRandom {
    fn fill(&self, buffer: &mut [u8]) -> Result<(), GetRandomFailed> {
        for chunk in buffer.chunks_mut(256) {
            // SAFETY: the pointer and the length describe `chunk`, which is within the call's 256 bytes.
            if unsafe { libc::getentropy(chunk.as_mut_ptr().cast(), chunk.len()) } != 0 {
                return Err(GetRandomFailed);
            }
        }
        Ok(())
    }
}

/// AWS-LC's X25519, with a key from `SystemRandom`: any 32 bytes are one.
#[derive(Debug)]
struct X25519;

struct X25519Key {
    private: PrivateKey,
    public: PublicKey,
}

impl SupportedKxGroup for X25519 {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let mut seed = [0; 32];
        SystemRandom.fill(&mut seed)?;
        let private = PrivateKey::from_private_key(&agreement::X25519, &seed).map_err(|_| GetRandomFailed)?;
        let public = private.compute_public_key().map_err(|_| GetRandomFailed)?;
        Ok(Box::new(X25519Key { private, public }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::X25519
    }
}

impl ActiveKeyExchange for X25519Key {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, rustls::Error> {
        let peer = UnparsedPublicKey::new(&agreement::X25519, peer);
        agreement::agree(&self.private, peer, PeerMisbehaved::InvalidKeyShare.into(), |secret| {
            Ok(secret.into())
        })
    }

    fn pub_key(&self) -> &[u8] {
        self.public.as_ref()
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::X25519
    }
}
