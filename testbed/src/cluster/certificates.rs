//! A private certificate authority for one cluster.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};

/// The PEM files that a client of a TLS cluster needs.
#[derive(Clone, Debug)]
pub struct Certificates {
    /// The authority that signed the nodes' certificate, which is for `127.0.0.1` and `localhost`.
    pub ca: PathBuf,
    pub client_certificate: PathBuf,
    /// In PKCS #8.
    pub client_key: PathBuf,
}

/// Issues certificates for `127.0.0.1` and `localhost`, good for a client or a server.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

fn params(common_name: &str) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
    params.distinguished_name.push(DnType::CommonName, common_name);
    // Strict verifiers, such as Python's, ask for this.
    params.use_authority_key_identifier_extension = true;
    Ok(params)
}

impl Authority {
    pub fn new() -> Result<Self> {
        let mut params = params("testbed authority")?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        Ok(Self(CertifiedIssuer::self_signed(params, KeyPair::generate()?)?))
    }

    /// Names and contents of the authority's certificate, a new certificate and its key.
    pub fn issue(&self, holder: &str) -> Result<[(String, String); 3]> {
        let key = KeyPair::generate()?;
        let certificate = params(holder)?.signed_by(&key, &self.0)?;
        Ok([
            ("ca.pem".to_owned(), self.0.pem()),
            (format!("{holder}.pem"), certificate.pem()),
            (format!("{holder}.key"), key.serialize_pem()),
        ])
    }

    pub fn write_client_files(&self, folder: &Path) -> Result<Certificates> {
        let files = self.issue("client")?;
        for (name, pem) in &files {
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(folder.join(name))?;
            file.write_all(pem.as_bytes())?;
        }
        let [ca, client_certificate, client_key] = files.map(|(name, _)| folder.join(name));
        Ok(Certificates { ca, client_certificate, client_key })
    }
}
