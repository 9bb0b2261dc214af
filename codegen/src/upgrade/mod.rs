//! Moving between minors: `import`, `diff` and `check-minors`.

mod changes;
pub mod check;
pub mod pins;
mod report;
mod source;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::minors::{Minor, Minors};
use crate::model::Api;
use crate::spec::{self, Spec};
use crate::{curation, tree};
use pins::Pin;

pub fn diff(root: &Path, old: &str, new: &str) -> Result<()> {
    let minors = Minors::load(root)?;
    let model = |source: &str| Api::build(root, &source::read(source)?, minors.clone()).context(source.to_owned());
    print!("{}", report::text(&model(old)?, &model(new)?, &curation::needs(root)?));
    Ok(())
}

pub fn import(root: &Path, source: &str, minor: Option<Minor>) -> Result<()> {
    let import = Import::read(root, source, minor)?;
    let needs = curation::needs(root)?;
    let report = report::text(&import.old, &import.new, &needs);
    let (count, minor) = (import.spec.len(), import.new.minors.imported);

    let mut pins = pins::load(root, &import.old)?;
    // A later minor has what an older one lacks, so the tools stay. What the newest lacks is gone.
    if import.new.minors.is_older() {
        pins.extend(needs.iter().filter_map(|need| import.old.endpoint(&need.endpoint)).map(Pin::whole));
    }
    let kept = import.write(root, &pins)?;
    print!("{report}{}", report::section("Kept as it was, for the pins and the tools", &kept));
    println!("Imported {count} endpoints of {minor}. Now run `cargo codegen`.");
    Ok(())
}

/// A spec that has been read and understood, beside the one that it is to replace.
struct Import {
    spec: Spec,
    old: Api,
    new: Api,
}

impl Import {
    fn read(root: &Path, source: &str, minor: Option<Minor>) -> Result<Self> {
        let mut spec = source::read(source)?;
        let minor = minor.or_else(|| source::minor(source));
        let minor = minor.with_context(|| format!("the name {source} does not tell its minor: add `--minor 7.N`"))?;
        spec.values_mut().for_each(|endpoint| endpoint.documentation.point_at(minor));
        let old = Api::load(root)?;
        let mut minors = old.minors.clone();
        minors.record_import(minor, &spec);
        let new = Api::build(root, &spec, minors).context(source.to_owned())?;
        Ok(Self { spec, old, new })
    }

    /// Replaces the spec, all or nothing. Returns what the pins kept of the old one.
    fn write(mut self, root: &Path, pins: &[Pin]) -> Result<Vec<String>> {
        let present = spec::read_folder(&root.join(spec::IMPORTED))?;
        let kept = pins::keep(pins, &changes::between(&self.old, &self.new), &present, &mut self.spec);
        tree::replace(root, "rest-api-spec", |staged| {
            let folder = staged.join(spec::IMPORTED);
            fs::remove_dir_all(&folder)?;
            fs::create_dir(&folder)?;
            for (name, endpoint) in &self.spec {
                let text = serde_json::to_string_pretty(&BTreeMap::from([(name, endpoint)]))?;
                fs::write(folder.join(format!("{name}.json")), text + "\n").with_context(|| format!("{name}.json"))?;
            }
            self.new.minors.save(staged)
        })?;
        Ok(kept)
    }
}
