//! TLS, set up on first use and with no more algorithms than servers need.

use std::io;
use std::sync::{Arc, LazyLock};

use aws_lc_rs::agreement::{self, Algorithm, PrivateKey, PublicKey, UnparsedPublicKey};
use rustls::crypto::aws_lc_rs::{cipher_suite, default_provider};
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, GetRandomFailed, SecureRandom, SharedSecret, SupportedKxGroup,
};
use rustls::{ClientConfig, ClientConnection, NamedGroup, PeerMisbehaved, StreamOwned};

use super::Error;
use super::link::Stream;
use super::roots::{self, Verifier};
use crate::os::system;

static CURVES: [Curve; 3] = [
    Curve { name: NamedGroup::X25519, algorithm: &agreement::X25519, key_bytes: 32 },
    Curve { name: NamedGroup::secp256r1, algorithm: &agreement::ECDH_P256, key_bytes: 32 },
    Curve { name: NamedGroup::secp384r1, algorithm: &agreement::ECDH_P384, key_bytes: 48 },
];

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
        kx_groups: CURVES.iter().map(|curve| curve as _).collect(),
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
            let why = why.to_string();
            let why = if why.contains(roots::SELF_SIGNED) { "it is self-signed" } else { &why };
            Error::permanent(format!("the certificate of {host} is not trusted ({why}); {}", roots::advice()))
        }
        Some(rustls::Error::InvalidMessage(_)) => Error::permanent(format!(
            "{host} does not speak TLS on this port; should the URL start with http://?"
        )),
        _ => Error::transient(format!("TLS with {host} failed: {error}")),
    }
}

/// The operating system's generator. AWS-LC's own first spends tens of milliseconds gathering CPU
/// jitter, and only a build-time variable, which `cargo install` would not see, turns that off.
#[derive(Debug)]
struct SystemRandom;

impl SecureRandom for SystemRandom {
    fn fill(&self, buffer: &mut [u8]) -> Result<(), GetRandomFailed> {
        system::fill_random(buffer).map_err(|_| GetRandomFailed)
    }
}

/// One of AWS-LC's curves, with keys from `SystemRandom`.
#[derive(Debug)]
struct Curve {
    name: NamedGroup,
    algorithm: &'static Algorithm,
    key_bytes: usize,
}

struct Key {
    name: NamedGroup,
    private: PrivateKey,
    public: PublicKey,
}

impl SupportedKxGroup for Curve {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let seed = &mut [0; 48][..self.key_bytes];
        SystemRandom.fill(seed)?;
        // One P-256 seed in four billion is out of range. It is refused here, and the request is retried.
        let private = PrivateKey::from_private_key(self.algorithm, seed).map_err(|_| GetRandomFailed)?;
        let public = private.compute_public_key().map_err(|_| GetRandomFailed)?;
        Ok(Box::new(Key { name: self.name, private, public }))
    }

    fn name(&self) -> NamedGroup {
        self.name
    }
}

impl ActiveKeyExchange for Key {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, rustls::Error> {
        let invalid = rustls::Error::from(PeerMisbehaved::InvalidKeyShare);
        // AWS-LC reads several encodings of a key, and TLS allows only the one that ours is in.
        let ours = self.public.as_ref();
        if peer.len() != ours.len() || self.name != NamedGroup::X25519 && peer[0] != ours[0] {
            return Err(invalid);
        }
        let peer = UnparsedPublicKey::new(self.private.algorithm(), peer);
        agreement::agree(&self.private, peer, invalid, |secret| Ok(secret.into()))
    }

    fn pub_key(&self) -> &[u8] {
        self.public.as_ref()
    }

    fn group(&self) -> NamedGroup {
        self.name
    }
}

#[cfg(test)]
mod tests {
    use rustls::crypto::aws_lc_rs::kx_group;

    use super::*;

    #[test]
    fn each_curve_agrees_with_the_one_in_rustls_and_refuses_a_bad_key() {
        for (ours, theirs) in CURVES.iter().zip([kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1])
        {
            let key = ours.start().unwrap();
            assert_ne!(key.pub_key(), ours.start().unwrap().pub_key());
            let answer = theirs.start_and_complete(key.pub_key()).unwrap();
            assert_eq!(key.group(), answer.group);
            assert_eq!(key.complete(&answer.pub_key).unwrap().secret_bytes(), answer.secret.secret_bytes());
            assert!(ours.start().unwrap().complete(&vec![0; answer.pub_key.len()]).is_err());
        }
    }
}
