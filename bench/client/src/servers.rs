//! A server that answers from memory, and a link that delays.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::Instant;

use crate::contenders::{Event, INDEX};

const LARGEST_PAGE: usize = 10_000;

/// Serves each connection on one background thread, for the rest of the process. Returns the URL.
fn listen<F: Future<Output = Result<()>> + Send + 'static>(
    serve: impl Fn(TcpStream) -> F + Send + 'static,
) -> Result<String> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let (url, runtime) = (
        format!("http://{}", listener.local_addr()?),
        tokio::runtime::Builder::new_current_thread().enable_all().build()?,
    );
    std::thread::spawn(move || {
        runtime.block_on(async {
            let listener = TcpListener::from_std(listener)?;
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true)?;
                tokio::spawn(serve(socket));
            }
            anyhow::Ok(())
        })
    });
    Ok(url)
}

/// A way to `url` that has this round trip, and no limit of bandwidth.
pub fn link(url: &str, round_trip: Duration) -> Result<String> {
    let address: std::net::SocketAddr = url.trim_start_matches("http://").parse()?;
    listen(move |near| async move {
        let far = TcpStream::connect(address).await?;
        far.set_nodelay(true)?;
        let ((from_near, to_near), (from_far, to_far)) = (near.into_split(), far.into_split());
        tokio::try_join!(delay(from_near, to_far, round_trip / 2), delay(from_far, to_near, round_trip / 2)).map(drop)
    })
}

async fn delay(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, by: Duration) -> Result<()> {
    let (sender, mut queue) = tokio::sync::mpsc::unbounded_channel();
    let read = async move {
        loop {
            let mut bytes = Vec::with_capacity(1 << 16);
            if from.read_buf(&mut bytes).await? == 0 {
                return anyhow::Ok(());
            }
            sender.send((Instant::now() + by, bytes))?;
        }
    };
    let write = async move {
        while let Some((due, bytes)) = queue.recv().await {
            tokio::time::sleep_until(due).await;
            to.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::try_join!(read, write).map(drop)
}

/// Answers as a 7.x node with this many documents and no point in time does, and does no work.
pub fn replay(documents: usize) -> Result<String> {
    listen(move |mut socket| async move {
        let mut buffer = Vec::with_capacity(1 << 16);
        while socket.read_buf(&mut buffer).await? > 0 {
            let mut headers = [httparse::EMPTY_HEADER; 32];
            let mut request = httparse::Request::new(&mut headers);
            let httparse::Status::Complete(head) = request.parse(&buffer)? else { continue };
            let length = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
            let length: usize = length.map_or(Ok("0"), |header| str::from_utf8(header.value))?.parse()?;
            if buffer.len() < head + length {
                continue;
            }
            let (method, path) = request.method.zip(request.path).context("no request line")?;
            let (status, body) = answer(method, path, &buffer[head..], documents)?;
            let head = "x-elastic-product: Elasticsearch\r\ncontent-type: application/json; charset=UTF-8";
            socket
                .write_all(
                    format!("HTTP/1.1 {status} \r\n{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes(),
                )
                .await?;
            buffer.clear();
        }
        Ok(())
    })
}

fn addressed(n: usize, rest: &str) -> String {
    format!(r#"{{"_index":"{INDEX}","_type":"_doc","_id":"Qx3kZ4wB9fT0a{n:07}",{rest}}}"#)
}

fn source(n: usize) -> String {
    serde_json::to_string(&Event::number(n)).expect("an event is plain data")
}

fn answer(method: &str, path: &str, body: &[u8], documents: usize) -> Result<(u16, String)> {
    static FOUND: LazyLock<String> = LazyLock::new(|| {
        addressed(1, &format!(r#""_version":1,"_seq_no":0,"_primary_term":1,"found":true,"_source":{}"#, source(1)))
    });
    static ITEM: LazyLock<String> = LazyLock::new(|| {
        let rest = r#""_version":1,"result":"created","_shards":{"total":1,"successful":1,"failed":0},"_seq_no":123456,"_primary_term":1,"status":201"#;
        format!(r#"{{"index":{}}}"#, addressed(1, rest))
    });
    static HITS: LazyLock<Vec<String>> = LazyLock::new(|| {
        (0..LARGEST_PAGE)
            .map(|n| addressed(n, &format!(r#""_score":null,"_source":{},"sort":[{n}]"#, source(n))))
            .collect()
    });
    Ok(match method {
        "GET" => (200, FOUND.clone()),
        "DELETE" => (200, "{}".to_owned()),
        _ if path.contains("_bulk") => {
            let operations = body.iter().filter(|byte| **byte == b'\n').count() / 2;
            (200, format!(r#"{{"took":30,"errors":false,"items":[{}]}}"#, vec![ITEM.as_str(); operations].join(",")))
        }
        _ if path.contains("_pit") => (400, json!({"error": "not offered"}).to_string()),
        _ => {
            // The scroll id is the page size and the number of hits that are left.
            let request: Value = serde_json::from_slice(body)?;
            let total = documents / request["slice"]["max"].as_u64().unwrap_or(1) as usize;
            let (page, left) = match request["scroll_id"].as_str().and_then(|id| id.split_once('-')) {
                Some((page, left)) => (page.parse()?, left.parse()?),
                None => (request["size"].as_u64().unwrap_or(10) as usize, total),
            };
            let (size, shards) = (left.min(page), r#"{"total":4,"successful":4,"skipped":0,"failed":0}"#);
            let hits = format!(
                r#"{{"total":{{"value":{total},"relation":"eq"}},"max_score":null,"hits":[{}]}}"#,
                HITS[..size].join(",")
            );
            (
                200,
                format!(
                    r#"{{"_scroll_id":"{page}-{}","took":9,"timed_out":false,"_shards":{shards},"hits":{hits}}}"#,
                    left - size
                ),
            )
        }
    })
}
