//! Redirects and private certificate authorities.

use std::{
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
};

use rustls::{
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use super::*;

const CA_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/fixtures/ca.pem");

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let elsewhere = Mock::passing();
    for provider in CHAT_PROVIDERS {
        for status in [301, 302, 307, 308] {
            let (outcome, _) = given(provider, Answer::status(status, "").header("location", elsewhere.url())).await;
            assert!(stop_message(outcome).contains("redirect"));
        }
    }
    assert_eq!(elsewhere.count(), 0);
}

#[tokio::test]
async fn a_redirect_within_the_origin_is_followed() {
    let mock = Mock::start(|call| match call.number {
        0 => Answer::status(308, "").header("location", "/v2/chat/completions"),
        _ => Answer::text("moved"),
    });
    assert_eq!(ask(&open(&mock, "openai")).await.unwrap().text, "moved");
}

/// The URL of a server whose certificate `CA_FILE` signed. Its key protects nothing but this test.
fn serve_tls() -> String {
    let chain = vec![CertificateDer::from_pem_slice(include_bytes!("fixtures/server.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(include_bytes!("fixtures/server.key")).unwrap();
    // This installs the process's cryptography.
    drop(assize_judges::http_builder());
    let builder = rustls::ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone());
    let config = Arc::new(
        builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap(),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    let answer = move |socket: TcpStream| {
        let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
        let body = json!({"choices": [{"message": {"content": "private"}, "finish_reason": "stop"}]}).to_string();
        stream.read_exact(&mut [0; 4])?;
        stream.write_all(format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
        io::copy(&mut stream, &mut io::sink())
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(answer(socket))));
    url
}

#[tokio::test]
async fn a_private_authority_is_trusted_once_its_file_is_named() {
    let (unused, url) = (Mock::passing(), serve_tls());
    let judge = |settings: Value| open_with(&unused, "house:m", json!({"house": settings}), None);
    assert!(stop_message(ask(&judge(json!({"base_url": url}))).await).contains("`ca_file`"));
    assert_eq!(ask(&judge(json!({"base_url": url, "ca_file": CA_FILE}))).await.unwrap().text, "private");
}
