//! Whom to trust, and the certificate to show.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use aws_lc_rs::digest::{SHA256, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

type Certificate = CertificateDer<'static>;

#[derive(Clone, Debug, Default)]
pub(super) struct Trust {
    /// Trusted beside the system's authorities.
    pub authorities: Vec<Certificate>,
    /// The SHA-256 of the one certificate to trust, in lower-case hex.
    pub fingerprint: Option<String>,
    pub accepts_any: bool,
}

fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::aws_lc_rs::default_provider().into()
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| match path.to_string_lossy().contains("-----BEGIN") {
        true => "give the path of a PEM file, not its content".to_owned(),
        false => format!("cannot read {}: {error}", path.display()),
    })
}

fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}

pub(super) fn certificates(pem: &[u8]) -> Result<Vec<Certificate>, String> {
    let found: Result<Vec<_>, _> = Certificate::pem_slice_iter(without_bom(pem)).collect();
    let found = found.ok().filter(|found| !found.is_empty()).ok_or("it holds no whole certificate in PEM format")?;
    let unusable = found.iter().find_map(|certificate| RootCertStore::empty().add(certificate.clone()).err());
    unusable.map_or(Ok(found), |error| Err(format!("it holds an unusable certificate: {error}")))
}

pub(super) fn identity(certificate_pem: &[u8], key_pem: &[u8]) -> Result<Arc<CertifiedKey>, String> {
    let key = PrivateKeyDer::from_pem_slice(without_bom(key_pem))
        .map_err(|_| "the key is not an unencrypted private key in PEM format")?;
    let identity = CertifiedKey::from_der(certificates(certificate_pem)?, key, &provider());
    identity.map(Arc::new).map_err(|error| format!("the key does not go with the certificate: {error}"))
}

pub(super) fn parse_fingerprint(text: &str) -> Result<String, &'static str> {
    let hex = text.trim().replace(':', "").to_ascii_lowercase();
    let is_sha256 = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_sha256.then_some(hex).ok_or("not a SHA-256 fingerprint: 64 hex digits, with or without colons")
}

fn fingerprint(certificate: &CertificateDer) -> String {
    digest(&SHA256, certificate).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn config(trust: Trust, identity: Option<Arc<CertifiedKey>>) -> Result<ClientConfig, Error> {
    let provider = provider();
    let verifier = Verifier { trust, provider: provider.clone(), system: OnceLock::new() };
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let config = config.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(match identity {
        Some(identity) => config.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => config.with_no_client_auth(),
    })
}

#[derive(Debug)]
struct Verifier {
    trust: Trust,
    provider: Arc<CryptoProvider>,
    /// Loaded at the first handshake, so that plain HTTP never pays for it.
    system: OnceLock<Result<rustls_platform_verifier::Verifier, Error>>,
}

impl Verifier {
    fn system(&self) -> Result<&impl ServerCertVerifier, Error> {
        let load = || {
            let authorities = self.trust.authorities.iter().cloned();
            rustls_platform_verifier::Verifier::new_with_extra_roots(authorities, self.provider.clone())
        };
        self.system.get_or_init(load).as_ref().map_err(Error::clone)
    }

    /// Trusts the pinned certificate as the only authority. That the server shows it proves nothing.
    fn pinned(
        &self,
        pin: &str,
        leaf: &CertificateDer,
        chain: &[CertificateDer],
    ) -> Result<Arc<WebPkiServerVerifier>, Error> {
        let Some(authority) = chain.iter().chain(&self.trust.authorities).find(|known| fingerprint(known) == pin)
        else {
            let seen: Vec<_> = [leaf].into_iter().chain(chain).map(fingerprint).collect();
            return Err(Error::General(format!(
                "no certificate has the pinned fingerprint; seen: {}",
                seen.join(", ")
            )));
        };
        let mut roots = RootCertStore::empty();
        roots.add(authority.clone())?;
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), self.provider.clone()).build();
        verifier.map_err(|error| Error::General(error.to_string()))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match &self.trust.fingerprint {
            Some(pin) if fingerprint(leaf) == *pin => Ok(ServerCertVerified::assertion()),
            Some(pin) => self.pinned(pin, leaf, chain)?.verify_server_cert(leaf, chain, name, ocsp, now),
            None if self.trust.accepts_any => Ok(ServerCertVerified::assertion()),
            None => match self.system()?.verify_server_cert(leaf, chain, name, ocsp, now) {
                // `openssl req -x509` marks a self-signed certificate as an authority, which may not serve.
                Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.trust.authorities.contains(leaf) => {
                    verify_server_name(&ParsedCertificate::try_from(leaf)?, name)
                        .map(|()| ServerCertVerified::assertion())
                }
                verdict => verdict,
            },
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

/// What to do about a failed handshake, or `None` for an error that can also come later in a connection.
pub(super) fn advice(error: &Error) -> Option<&'static str> {
    use rustls::AlertDescription::{
        BadCertificate, CertificateRequired, CertificateUnknown, HandshakeFailure, UnknownCA,
    };
    match error {
        Error::InvalidCertificate(_) | Error::General(_) => Some(
            "to trust a private authority set ES_CA_CERT or ES_CA_FINGERPRINT; ES_SSL_SKIP_VERIFY turns the check off",
        ),
        Error::AlertReceived(
            BadCertificate | CertificateRequired | CertificateUnknown | HandshakeFailure | UnknownCA,
        ) => Some("the server may want a client certificate that it trusts: ES_CLIENT_CERT and ES_CLIENT_KEY"),
        _ => None,
    }
}
