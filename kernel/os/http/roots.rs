//! Which certificate authorities are trusted. A source is read only when those before it did not do.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

/// Debian and Alpine, Fedora, openSUSE, macOS and the BSDs.
const SYSTEM_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// Read once, since the file may be a pipe.
static NAMED: LazyLock<Vec<CertificateDer>> = LazyLock::new(|| certificates_in(named_file()));
static NAMED_FILE: LazyLock<RootCertStore> = LazyLock::new(|| store(NAMED.clone()));
static SYSTEM: LazyLock<RootCertStore> = LazyLock::new(|| {
    store(certificates_in(SYSTEM_BUNDLES.iter().map(PathBuf::from).find(|path| path.exists())))
});
static FOLDERS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let folders = env::var_os("SSL_CERT_DIR").unwrap_or_else(|| "/etc/ssl/certs".into());
    let files = env::split_paths(&folders).flat_map(fs::read_dir).flatten().flatten();
    store(files.flat_map(|file| certificates_in(Some(file.path()))))
});

fn named_file() -> Option<PathBuf> {
    env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// What to do about a certificate that was refused.
pub fn advice() -> String {
    match named_file() {
        Some(path) if NAMED_FILE.is_empty() => {
            format!("SSL_CERT_FILE names {}, where no PEM certificate could be read", path.display())
        }
        None if SYSTEM.is_empty() && FOLDERS.is_empty() => {
            "this machine has no root certificates; install ca-certificates, or set SSL_CERT_FILE to a PEM file".into()
        }
        _ => "if a private authority signed it, set SSL_CERT_FILE to that authority's PEM file".into(),
    }
}

fn store(certificates: impl IntoIterator<Item = CertificateDer<'static>>) -> RootCertStore {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    store
}

fn certificates_in(path: Option<PathBuf>) -> Vec<CertificateDer<'static>> {
    let file = path.and_then(|path| fs::read(path).ok()).unwrap_or_default();
    let pem = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file);
    CertificateDer::pem_slice_iter(pem).flatten().collect()
}

/// `openssl req -x509` makes such a certificate. webpki refuses it for a server, after it has checked the dates.
pub fn is_own_authority(refusal: &CertificateError) -> bool {
    matches!(refusal, CertificateError::Other(other) if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

/// rustls's usual checks, against one source of roots after another.
#[derive(Debug)]
pub struct Verifier(pub WebPkiSupportedAlgorithms);

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(leaf)?;
        let check_name = || verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion());
        let mut refusal = CertificateError::UnknownIssuer.into();
        for roots in [&NAMED_FILE, &SYSTEM, &FOLDERS] {
            match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.0.all) {
                Ok(()) => return check_name(),
                Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {}
                // Like curl, we take a self-signed certificate that the user has named, byte for byte.
                Err(Error::InvalidCertificate(why)) if is_own_authority(&why) && NAMED.contains(leaf) => {
                    return check_name();
                }
                Err(more_telling) => refusal = more_telling,
            }
        }
        Err(refusal)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
