//! What must hold for any skill file.

use serde_json::json;

use super::fill::Filler;
use super::load;
use crate::client::Effect;
use crate::mcp::arguments::Signature;
use crate::mcp::guard;

/// A mistake has a place in the file. A skill that is listed as a read stays one, whatever its placeholders hold.
pub fn skill(text: &str) -> bool {
    let skill = match load::skill(text, |_| None) {
        Ok(skill) => skill,
        Err(mistake) => {
            assert!(mistake.at <= text.len() && !mistake.message.is_empty());
            return false;
        }
    };
    let _ = Signature::new(skill.input_schema()).read(Default::default());
    for step in &skill.steps {
        for value in [None, Some(json!("\"}/../?")), Some(json!(-1)), Some(json!([])), Some(json!(["a", 1]))] {
            let (request, _) = step.request(&Filler(&|_| value.clone()));
            let Ok(sent) = request.prepare() else { continue };
            let segments = |path: &str| path.split('?').next().unwrap_or_default().matches('/').count();
            assert_eq!(segments(&sent.target), segments(sent.route.template), "{sent:?}");
            // Where a body decides the effect, the guard judges each call.
            let is_read = skill.effect == Effect::Read && step.endpoint.effect == Effect::Read;
            assert!(!is_read || guard::needed_ceiling(&request) == Effect::Read, "{request:?}");
        }
    }
    true
}
