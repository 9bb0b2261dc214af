//! Whether our cost grows faster than the reply. The replies are made up, in the node's shapes, and served by a mock.

use anyhow::{Context, Result};
use serde_json::json;
use testbed::data::{Logs, date};
use testbed::mock::{Mock, Reply};

use crate::host::Call;
use crate::servers::Server;
use crate::stdio::Session;
use crate::{milliseconds, table_header};

struct Load {
    name: &'static str,
    size: usize,
    tool: &'static str,
    /// Part of the path that gets the reply. Any other gets an empty list.
    path: &'static str,
    reply: fn(usize) -> String,
}

const LOADS: [Load; 8] = [
    Load { name: "100 hits, 50 MB of text", size: 500_000, tool: "search", path: "_search", reply: long_texts },
    Load { name: "100 hits, 50 MB of small objects", size: 20_000, tool: "search", path: "_search", reply: long_lists },
    Load { name: "100 hits of 10,000 fields", size: 10_000, tool: "search", path: "_search", reply: wide_hits },
    Load { name: "10,000 buckets", size: 10_000, tool: "search", path: "_search", reply: buckets },
    Load { name: "Mapping of 10,000 fields", size: 10_000, tool: "get_mappings", path: "_mapping", reply: mapping },
    Load { name: "3,650 daily indices", size: 3_650, tool: "list_indices", path: "indices", reply: daily_rows },
    Load { name: "3,650 unrelated indices", size: 3_650, tool: "list_indices", path: "indices", reply: unrelated_rows },
    Load {
        name: "3,650 shards of unrelated indices",
        size: 3_650,
        tool: "list_shards",
        path: "shards",
        reply: unrelated_rows,
    },
];

pub fn report(ours: &Server) -> Result<()> {
    table_header(&["", "Reply, MB", "CPU ms at a tenth", "CPU ms", "Growth", "Peak memory, MB"]);
    for load in &LOADS {
        let (_, tenth, _) = measure(ours, load, load.size / 10).context(load.name)?;
        let (megabytes, whole, peak) = measure(ours, load, load.size).context(load.name)?;
        println!("| {} | {megabytes:.1} | {tenth:.1} | {whole:.1} | {:.1} × | {peak:.0} |", load.name, whole / tenth);
    }
    Ok(())
}

/// The reply's megabytes, the CPU time of a call, and the peak memory.
fn measure(ours: &Server, load: &Load, size: usize) -> Result<(f64, f64, f64)> {
    let (body, path) = ((load.reply)(size), load.path);
    let megabytes = body.len() as f64 / 1e6;
    let mock = Mock::start(move |request| {
        let body = if request.path().contains(path) { &body } else { "[]" };
        Reply::status(200).header("content-type", "application/json").body(body)
    });
    let arguments = match load.tool {
        "search" => json!({"index": "big", "queryBody": {"size": 100}}),
        "get_mappings" => json!({"index": "big"}),
        _ => json!({}),
    };
    let mut session = Session::start(ours.command(mock.url()))?;
    let time = session.cost(&Call(load.tool, arguments), 3)?.cpu;
    Ok((megabytes, milliseconds(time), session.process.peak_megabytes()?))
}

fn joined(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(",")
}

fn search(hits: &str, aggregations: &str) -> String {
    let head = r#""took":1,"timed_out":false,"_shards":{"total":1,"successful":1,"skipped":0,"failed":0}"#;
    format!(
        r#"{{{head},"hits":{{"total":{{"value":500,"relation":"eq"}},"hits":[{hits}]}},"aggregations":{{{aggregations}}}}}"#
    )
}

fn hits(fields: &str) -> String {
    let hit = |n| {
        format!(
            r#"{{"_index":"big","_id":"d{n}","_source":{{{}}},"sort":[1,"big",{n}]}}"#,
            fields.replace('#', &format!("{}", n % 10))
        )
    };
    search(&joined(100, hit), "")
}

fn long_texts(bytes: usize) -> String {
    hits(&format!(r##""text":"#{}""##, "some more ".repeat(bytes / 10)))
}

fn long_lists(items: usize) -> String {
    hits(&format!(r#""points":[{}]"#, joined(items, |n| format!(r#"{{"at":{n},"value":1#.5}}"#))))
}

fn wide_hits(fields: usize) -> String {
    hits(&joined(fields, |n| format!(r#""field{n}":"value #""#)))
}

fn buckets(count: usize) -> String {
    let bucket = |n| format!(r#"{{"key":"user{n}","doc_count":{n},"took":{{"value":{n}.5}}}}"#);
    search("", &format!(r#""users":{{"buckets":[{}]}}"#, joined(count, bucket)))
}

fn mapping(fields: usize) -> String {
    let field = |n: usize| format!(r#""field_{n}":{{"type":"{}"}}"#, ["keyword", "long", "date"][n % 3]);
    format!(r#"{{"big":{{"mappings":{{"properties":{{{}}}}}}}}}"#, joined(fields, field))
}

/// Rows that serve as both `_cat/indices` and `_cat/shards`.
fn rows(names: &[String]) -> String {
    let rest = r#""health":"green","status":"open","shard":"0","prirep":"p","state":"STARTED","node":"a""#;
    let row = |n: usize| {
        format!(r#"{{"index":"{}",{rest},"docs":"{n}","docs.count":"{n}","store":"{n}","store.size":"{n}"}}"#, names[n])
    };
    format!("[{}]", joined(names.len(), row))
}

fn daily_rows(days: usize) -> String {
    let logs = Logs { first_day: date(2015, 1, 1), days: days as u32, ..Logs::new(0) };
    rows(&Vec::from_iter(logs.daily("logs").map(|(index, _)| index)))
}

fn unrelated_rows(count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(7);
    rows(&Vec::from_iter((0..count).map(|_| String::from_iter((0..12).map(|_| random.lowercase())))))
}
