//! Time per search as the index grows. The model's own time is not in it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use testbed::Target;
use testbed::mock::{Mock, Reply};

use super::program::{Program, search};

const DIMENSIONS: usize = 384;
const VOCABULARY: f64 = 50_000.0;
const WORDS_PER_CHUNK: usize = 150;
const WORDS_PER_QUESTION: usize = 8;
const WARM_UP: usize = 100;
const TIMED: usize = 100;

pub fn run(program: Program, node: &Target, sizes: &[usize]) -> Result<()> {
    let endpoint = Mock::start(|request| {
        let data: Vec<_> = request.json()["input"].as_array().into_iter().flatten().map(embedding).collect();
        Reply::text(200, &format!(r#"{{"data":[{}]}}"#, data.join(",")))
    });
    let program = program.with("ES_EMBEDDING_URL", endpoint.url()).with("ES_EMBEDDING_MODEL", "made-up");
    let (folder, mut random, mut loaded) = (tempfile::tempdir()?, Rng::with_seed(7), 0);
    for &size in sizes {
        let path = folder.path().join(format!("{size}.jsonl"));
        let mut file = BufWriter::new(std::fs::File::create(&path)?);
        for id in loaded..size {
            let (title, text) = (words(&mut random, 5), words(&mut random, WORDS_PER_CHUNK));
            writeln!(file, "{}", json!({"id": id, "title": title, "text": text}))?;
        }
        file.flush()?;
        program.ingest(&path)?;
        loaded = loaded.max(size);
        let chunks = node.get("/bench/_count")["count"].take();

        for (label, program) in [("keyword only", &program.without_model()), ("with vectors", &program)] {
            let (mut session, mut millis) = (program.serve()?, Vec::new());
            for _ in 0..WARM_UP + TIMED {
                let (question, started) = (words(&mut random, WORDS_PER_QUESTION), Instant::now());
                let answer = search(&mut session, &question)?;
                millis.push(started.elapsed().as_secs_f64() * 1000.0);
                let is_whole = answer.notices.len() <= usize::from(label == "keyword only");
                ensure!(is_whole, "the search was not a whole one: {:?}", answer.notices);
            }
            let timed = &mut millis[WARM_UP..];
            timed.sort_by(f64::total_cmp);
            println!(
                "{chunks} chunks, {label}: median {:.0} ms, p95 {:.0} ms",
                timed[TIMED / 2],
                timed[TIMED * 95 / 100]
            );
        }
    }
    Ok(())
}

/// Words that are as unevenly common as a language's are (Zipf's law).
fn words(random: &mut Rng, count: usize) -> String {
    let mut text = String::new();
    for _ in 0..count {
        text += &format!("w{} ", VOCABULARY.powf(random.f64()) as u32);
    }
    text
}

fn embedding(text: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    text.as_str().hash(&mut hasher);
    let mut random = Rng::with_seed(hasher.finish());
    let values: Vec<_> = (0..DIMENSIONS).map(|_| ["-2", "-1", "1", "2"][random.usize(..4)]).collect();
    format!(r#"{{"embedding":[{}]}}"#, values.join(","))
}
