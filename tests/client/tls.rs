//! Certificates, on a real node and on a server that shows the chain that a test gives it.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use es7::{Client, api};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use testbed::{ADMIN, Cluster, Server};

use crate::support::*;

fn fingerprint(certificate: &CertificateDer) -> String {
    digest(&SHA256, certificate).as_ref().iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(":")
}

fn params(name: &str, host: &str, is_ca: bool) -> CertificateParams {
    let mut params = CertificateParams::new([host.to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = if is_ca { IsCa::Ca(BasicConstraints::Unconstrained) } else { IsCa::NoCa };
    params
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    CertifiedIssuer::self_signed(params(name, "127.0.0.1", true), KeyPair::generate().unwrap()).unwrap()
}

/// Answers one request on each connection, for the rest of the process. Returns its URL.
fn serve(chain: &[&CertificateDer<'static>], key: &KeyPair) -> String {
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    let config = Arc::new(config.with_single_cert(chain.iter().copied().cloned().collect(), key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            _ = socket.set_nodelay(true);
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
            if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                _ = stream
                    .write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 11\r\n\r\n{\"count\":3}");
            }
        }
    });
    url
}

/// A server whose certificate for `host` is signed by `issuer`, and which sends `shown` as its authority.
fn serve_signed(host: &str, issuer: &CertifiedIssuer<KeyPair>, shown: &CertifiedIssuer<KeyPair>) -> String {
    let key = KeyPair::generate().unwrap();
    serve(&[params("node", host, false).signed_by(&key, issuer).unwrap().der(), shown.der()], &key)
}

fn pinned(url: &str, pin: &str) -> Client {
    configured(&[("ES_HOST", url), ("ES_CA_FINGERPRINT", pin)]).unwrap()
}

#[tokio::test]
async fn a_pinned_authority_holds_on_every_connection() {
    let ca = authority("ca");
    let (url, pin) = (serve_signed("127.0.0.1", &ca, &ca), fingerprint(ca.der()));
    for es in [pinned(&url, &pin), pinned(&url, &pin.replace(':', "").to_lowercase())] {
        for _ in 0..50 {
            assert_eq!(count(&es).await.unwrap(), 3);
        }
    }
    let error = count(&pinned(&url, &"0".repeat(64))).await.unwrap_err();
    assert_says(error, &["pinned fingerprint", &pin.replace(':', "").to_lowercase()]);
}

#[tokio::test]
async fn showing_the_pinned_authority_is_not_enough() {
    let (ca, other) = (authority("ca"), authority("other"));
    for url in [serve_signed("127.0.0.1", &other, &ca), serve_signed("elsewhere.test", &ca, &ca)] {
        assert_says(count(&pinned(&url, &fingerprint(ca.der()))).await.unwrap_err(), &["invalid peer certificate"]);
    }
}

#[tokio::test]
async fn a_self_signed_certificate_can_be_trusted_or_pinned_while_it_is_valid() {
    for is_ca in [false, true] {
        let key = KeyPair::generate().unwrap();
        let trusting = async |params: CertificateParams| {
            let certificate = params.self_signed(&key).unwrap();
            let url = serve(&[certificate.der()], &key);
            count(&pinned(&url, &fingerprint(certificate.der()))).await.unwrap();
            count(&hasty(&url).ca_certificate(certificate.pem().as_bytes()).build().unwrap()).await
        };
        let mut expired = params("node", "127.0.0.1", is_ca);
        expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
        trusting(params("node", "127.0.0.1", is_ca)).await.unwrap();
        assert_says(trusting(params("node", "elsewhere.test", is_ca)).await.unwrap_err(), &["not valid for name"]);
        assert_says(trusting(expired).await.unwrap_err(), &["expired"]);
    }
}

#[tokio::test]
async fn a_real_node_is_checked_by_default_and_trusted_by_its_authority() {
    let cluster = testbed::shared_tls();
    let (url, ca, log) = (cluster.url_as(ADMIN), &cluster.certificates().ca, Log::start());
    let with = async |more: &[(&str, &str)]| count(&configured(&[&[("ES_HOST", &*url)], more].concat()).unwrap()).await;
    assert_says(
        with(&[]).await.unwrap_err(),
        &["UnknownIssuer", "ES_CA_CERT", "ES_CA_FINGERPRINT", "ES_SSL_SKIP_VERIFY"],
    );

    let as_saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&as_saved, format!("\u{feff}{}", std::fs::read_to_string(ca).unwrap().replace('\n', "\r\n")))
        .unwrap();
    let (file, pin) =
        (("ES_CA_CERT", as_saved.path().to_str().unwrap()), fingerprint(&CertificateDer::from_pem_file(ca).unwrap()));
    with(&[file]).await.unwrap();
    with(&[file, ("ES_CA_FINGERPRINT", &pin)]).await.unwrap();

    assert!(!log.text().contains("certificates are not checked"));
    with(&[("ES_SSL_SKIP_VERIFY", "true")]).await.unwrap();
    assert_says(log.text(), &["WARN es7::client::builder certificates are not checked"]);

    let es = hasty(&url).ca_file(ca).build().unwrap();
    es.sniff().await.unwrap();
    assert_eq!(es.node_urls(), cluster.urls(), "sniffing keeps https");
}

#[tokio::test]
async fn https_goes_through_a_proxys_tunnel() {
    let ca = authority("ca");
    let (url, proxy) = (serve_signed("127.0.0.1", &ca, &ca), TcpListener::bind("127.0.0.1:0").unwrap());
    let es = hasty(&url).proxy(&format!("http://{}", proxy.local_addr().unwrap())).ca_certificate(ca.pem().as_bytes());
    let node = url.replace("https://", "");
    let tunnel = std::thread::spawn(move || {
        let (caller, _) = proxy.accept().unwrap();
        let head: Vec<_> =
            BufReader::new(&caller).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert_eq!(head[0], format!("CONNECT {node} HTTP/1.1"));
        let node = TcpStream::connect(node).unwrap();
        (&caller).write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let (mut from, mut to) = (caller.try_clone().unwrap(), node.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        _ = std::io::copy(&mut &node, &mut &caller);
    });
    assert_eq!(count(&es.build().unwrap()).await.unwrap(), 3);
    tunnel.join().unwrap();
}

#[tokio::test]
async fn a_client_certificate_is_shown_but_not_for_another_caller() {
    let cluster = Cluster::builder(Server::Es7_10).heap_mb(512).require_client_certificate().start().unwrap();
    let (files, url) = (cluster.certificates(), cluster.url_as(ADMIN));
    let settings = [
        ("ES_HOST", &*url),
        ("ES_CA_CERT", files.ca.to_str().unwrap()),
        ("ES_CLIENT_CERT", files.client_certificate.to_str().unwrap()),
        ("ES_CLIENT_KEY", files.client_key.to_str().unwrap()),
    ];
    let es = configured(&settings).unwrap();
    assert!(api::ping().send(&es).await.unwrap());
    for without in [configured(&settings[..2]).unwrap(), es.with_authorization(None)] {
        let error = api::ping().send(&without).await.unwrap_err();
        assert!(matches!(error, es7::Error::Connection { .. }), "{error}");
    }
}
