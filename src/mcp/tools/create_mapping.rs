//! `create_mapping`.

use serde_json::{Value, json};

use super::{Outcome, mappings};
use crate::api;
use crate::curated::Object;
use crate::mcp::answer::Answer;
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::guard;
use crate::tools::CreateMappingInput;

const NOT_RETROACTIVE: &str = "A new field finds only documents written from now on; reindex brings in older ones.";

pub async fn run(context: &Context<'_>, input: CreateMappingInput) -> Outcome {
    let index = &input.index;
    let mappings = &with_present_entries(context, index, input.mappings).await?;
    let answer = match context.send(api::indices::put_mapping(index).body(mappings)).await {
        Err(failure) if failure.missing_index().is_some() => {
            context.send(api::indices::create(index).body(&json!({"mappings": mappings}))).await?;
            Answer::new().fact("result", "created")
        }
        reply => reply.map(|_| Answer::new().notice(NOT_RETROACTIVE).fact("result", "updated"))?,
    };
    let fields = mappings::all_fields(context, api::indices::get_mapping().index(index).into()).await;
    Ok(answer.and(
        fields.unwrap_or_else(|failure| {
            Answer::new().notice(format!("The new mapping could not be read back: {failure}"))
        }),
    ))
}

/// The cluster replaces `_meta` and `dynamic_templates` whole, so the entries that are not named again are carried over.
async fn with_present_entries(context: &Context<'_>, index: &str, mut mappings: Object) -> Result<Object, Failure> {
    if !mappings.contains_key("_meta") && !mappings.contains_key("dynamic_templates") {
        return Ok(mappings);
    }
    guard::check_index(context, index).await?;
    let present = match context.json::<Object>(api::indices::get_mapping().index(index)).await {
        Err(failure) if failure.missing_index().is_some() => return Ok(mappings),
        reply => reply?.into_values().next().unwrap_or_default(),
    };
    if let (Some(Value::Object(given)), Some(old)) =
        (mappings.get_mut("_meta"), present["mappings"]["_meta"].as_object())
    {
        *given = old.clone().into_iter().chain(std::mem::take(given)).collect();
    }
    if let (Some(Value::Array(given)), Some(old)) =
        (mappings.get_mut("dynamic_templates"), present["mappings"]["dynamic_templates"].as_array())
    {
        // Each entry is an object with its name as the one key. The first that matches wins, so the old ones stay in front.
        let by_name: Object = old.iter().chain(&*given).filter_map(Value::as_object).flat_map(Object::clone).collect();
        *given = by_name.into_iter().map(|(name, template)| json!({name: template})).collect();
    }
    Ok(mappings)
}
