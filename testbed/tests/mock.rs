use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;
use testbed::mock::{Mock, Reply};

const GET: &str = "GET / HTTP/1.1\r\n\r\n";

fn send(mock: &Mock, requests: &str) -> TcpStream {
    let mut stream = TcpStream::connect(mock.address()).unwrap();
    stream.write_all(requests.as_bytes()).unwrap();
    stream
}

fn read_all(stream: impl Read) -> String {
    std::io::read_to_string(stream).unwrap()
}

#[test]
fn records_and_answers_several_requests_on_one_connection() {
    let mock = Mock::sequence([
        Reply::status(429).header("Retry-After", 1),
        Reply::status(200).body("unsent"),
        Reply::status(200).body("done").header("connection", "close"),
    ]);
    let answers = read_all(send(
        &mock,
        "PUT /a%2Fb?q=x%20y HTTP/1.1\r\nX-Id: 7\r\nContent-Length: 7\r\n\r\n{\"a\":1}\
         HEAD / HTTP/1.1\r\n\r\n\
         POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n",
    ));
    assert_eq!(
        answers,
        "HTTP/1.1 429 Mock\r\nretry-after: 1\r\ncontent-length: 0\r\n\r\n\
         HTTP/1.1 200 Mock\r\ncontent-length: 6\r\n\r\n\
         HTTP/1.1 200 Mock\r\nconnection: close\r\ncontent-length: 4\r\n\r\ndone"
    );
    let [put, _, post] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
    assert_eq!((&*put.method, &*put.target, put.path()), ("PUT", "/a%2Fb?q=x%20y", "/a%2Fb"));
    assert_eq!((put.query("q").as_deref(), put.header("x-ID")), (Some("x y"), Some("7")));
    assert_eq!((put.json(), post.text()), (json!({"a": 1}), "abc"));
    assert_eq!((mock.connections(), mock.disconnects()), (1, 0));
}

#[test]
fn hangs_up_and_cuts_off() {
    let mock = Mock::sequence([Reply::hang_up(), Reply::text(200, "abcdef").cut_off(2)]);
    assert_eq!(read_all(send(&mock, GET)), "");
    assert!(read_all(send(&mock, GET)).ends_with("content-length: 6\r\n\r\nab"));
}

#[test]
fn sees_a_client_leave_a_reply_that_is_not_complete() {
    let text = || Reply::text(200, "abcdef");
    for reply in [Reply::hang(), text().after(Duration::from_secs(3600)), text().stall(2), text().endless()] {
        let mock = Mock::sequence([reply]);
        let client = send(&mock, GET);
        mock.wait_for_requests(1);
        assert_eq!(mock.disconnects(), 0);
        drop(client);
        mock.wait_for_disconnects(1);
    }
}

#[test]
fn an_endless_body_goes_on_and_dropping_the_mock_ends_a_hang() {
    let mock = Mock::sequence([Reply::text(200, "[").endless(), Reply::hang()]);
    assert_eq!(read_all(send(&mock, GET).take(1 << 20)).len(), 1 << 20);
    let client = send(&mock, GET);
    mock.wait_for_requests(2);
    drop(mock);
    assert_eq!(read_all(client), "");
}

#[test]
#[should_panic(expected = "the mock's script panicked")]
fn a_panic_in_the_script_fails_the_test() {
    let mock = Mock::start(|_| panic!("unexpected request"));
    read_all(send(&mock, GET));
}
