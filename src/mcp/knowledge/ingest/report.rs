//! What a run tells its user: progress and problems on standard error, the summary on standard output.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::record::Record;
use crate::mcp::answer::counted;
use crate::mcp::knowledge::search::QUALITY_FLAGS;
use crate::mcp::names;

const PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Report {
    /// Done, and in all.
    pub files: (usize, usize),
    pub written: u64,
    pub embedded: u64,
    pub unchanged: u64,
    pub removed: u64,
    documents: u64,
    problems: u64,
    other_flags: HashSet<String>,
    last_progress: Option<Instant>,
}

impl Report {
    /// A closed pipe is no reason to stop loading.
    pub fn note(&self, line: &str) {
        let _ = writeln!(io::stderr(), "{line}");
    }

    pub fn problem(&mut self, place: &str, problem: &str) {
        self.problems += 1;
        self.note(&format!("{place}: {problem}"));
    }

    pub fn document(&mut self, place: &str, record: &Record) {
        if record.text.trim().is_empty() {
            return self.note(&format!("{place}: skipped, since it has no text"));
        }
        self.documents += 1;
        let known = QUALITY_FLAGS.map(|(flag, _)| flag);
        for flag in record.about.flags.iter().filter(|flag| !known.contains(&flag.as_str())) {
            if self.other_flags.insert(flag.clone()) {
                let hint = names::did_you_mean(flag, known);
                self.note(&format!("{place}: the flag {flag:?} is kept, but does not affect ranking.{hint}"));
            }
        }
    }

    pub fn orphans(&self, files: &BTreeSet<&Path>) {
        if let Some(first) = files.first() {
            self.note(&format!(
                "Kept the documents of {} that can't be found here, such as {}. \
                 To remove them, give all your paths with --prune.",
                counted(files.len(), "file"),
                first.display()
            ));
        }
    }

    pub fn progress(&mut self) {
        if self.last_progress.get_or_insert_with(Instant::now).elapsed() >= PROGRESS_EVERY {
            self.last_progress = Some(Instant::now());
            self.note(&format!("file {} of {}, {}", self.files.0 + 1, self.files.1, self.counts()));
        }
    }

    /// Prints the summary, and returns whether every record went in.
    pub fn finish(&self, index: &str) -> bool {
        let mut summary = format!("{index}: {}, {} removed.", self.counts(), self.removed);
        if self.problems > 0 {
            let problems = counted(self.problems, "bad record");
            summary += &format!(" {problems} did not go in, and what may be their older form was kept.");
        }
        let _ = writeln!(io::stdout(), "{summary}");
        self.problems == 0
    }

    fn counts(&self) -> String {
        let Self { written, embedded, unchanged, .. } = self;
        let documents = counted(self.documents, "document");
        format!("{documents}; passages: {written} written, {embedded} embedded, {unchanged} unchanged")
    }
}
