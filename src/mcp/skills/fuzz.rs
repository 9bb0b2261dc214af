//! What must hold for any skill file.

use serde_json::json;

use super::fill::Filler;
use super::load;
use crate::mcp::arguments::Signature;

/// A mistake has a place in the file. A skill that loads builds its requests, whatever its placeholders hold.
pub fn skill(text: &str) {
    let skill = match load::skill(text, |_| None) {
        Ok(skill) => skill,
        Err(mistake) => return assert!(mistake.at <= text.len() && !mistake.message.is_empty()),
    };
    let _ = Signature::new(skill.input_schema()).read(Default::default());
    for step in &skill.steps {
        assert!(step.effect <= skill.effect);
        for value in [None, Some(json!("\"}/../?")), Some(json!(-1)), Some(json!([])), Some(json!(["a", 1]))] {
            let (request, _) = step.request(&Filler(&|_| value.clone()));
            assert_eq!(request.endpoint().name, step.endpoint.name);
            let _ = request.prepare();
        }
    }
}
