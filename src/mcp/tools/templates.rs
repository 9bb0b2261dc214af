//! Index templates: composable ones, or legacy ones on a cluster before 7.8.

use serde::Deserialize;

use super::Outcome;
use crate::mcp::answer::{Answer, Datum, Format, Members, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::guard::{self, DESTRUCTIVE_SWITCH};
use crate::mcp::names;
use crate::tools::{CreateIndexTemplateInput, DeleteIndexTemplateInput, GetIndexTemplateInput};
use crate::{Request, api, catalog};

const LEGACY: &str = "This cluster has no composable templates (they came in 7.8), so this is about legacy ones, \
    where `order` stands for priority and all that match are merged.";

struct Templates {
    by_name: Members,
    are_legacy: bool,
}

impl Templates {
    async fn read(context: &Context<'_>, request: Request) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Composable {
            index_templates: Vec<Named>,
        }
        #[derive(Deserialize)]
        struct Named {
            name: String,
            index_template: Datum,
        }
        let name = request.argument("name").map(str::to_owned);
        match context.json::<Composable>(request).await {
            Ok(reply) => Ok(Self {
                by_name: reply
                    .index_templates
                    .into_iter()
                    .map(|named| (named.name.into(), named.index_template))
                    .collect(),
                are_legacy: false,
            }),
            Err(failure) if failure.is_missing_endpoint() => {
                Ok(Self { by_name: legacy(context, name.as_deref()).await?, are_legacy: true })
            }
            Err(failure) if failure.status() == Some(404) => Ok(Self { by_name: Members::new(), are_legacy: false }),
            Err(failure) => Err(failure),
        }
    }

    /// The template that a change is about to replace or delete.
    async fn named(context: &Context<'_>, name: &str) -> Result<Self, Failure> {
        guard::check_name(name)?;
        if name.starts_with('.') {
            refuse!("`{}` is a system template, and those are never changed.", names::short(name));
        }
        Self::read(context, api::indices::get_index_template().name(name).into()).await
    }

    fn answer(&self) -> Answer {
        Answer::new().notices(self.are_legacy.then_some(LEGACY))
    }
}

async fn legacy(context: &Context<'_>, name: Option<&str>) -> Result<Members, Failure> {
    match context.datum(api::indices::get_template().name(name.unwrap_or("*"))).await {
        Err(failure) if failure.status() == Some(404) => Ok(Members::new()),
        reply => Ok(reply?.into_members()),
    }
}

pub async fn get(context: &Context<'_>, input: GetIndexTemplateInput) -> Outcome {
    let mut templates = Templates::read(context, input.request()).await?;
    // Legacy templates still shape new indices on every 7.x.
    let also_legacy = if templates.are_legacy {
        Members::new()
    } else {
        legacy(context, input.name.as_deref()).await.unwrap_or_default()
    };
    let answer = templates.answer().after_cut("Narrow it with name.");
    templates.by_name.sort_by(|a, b| a.0.cmp(&b.0));
    let rows = |templates: &Members, rank: &'static str| -> Vec<_> {
        let row = |(name, template): &(_, Datum)| {
            record! {"name" => name, "patterns" => template.at("index_patterns"), rank => template.at(rank), "version" => template.at("version")}
        };
        templates.iter().map(row).collect()
    };
    Ok(match (templates.by_name.as_slice(), also_legacy.as_slice()) {
        ([], []) => answer
            .notice(input.name.map_or("There is no index template.".to_owned(), |name| {
                format!("No index template matches `{}`.", names::short(&name))
            }))
            .fact("found", false),
        ([(name, template)], []) => answer.fact("name", name).facts(template.clone()),
        ([], [(name, template)]) => answer.fact("name", name).fact("legacy", true).facts(template.clone()),
        _ => answer
            .table("templates", rows(&templates.by_name, if templates.are_legacy { "order" } else { "priority" }))
            .table("legacy_templates", rows(&also_legacy, "order")),
    })
}

pub async fn create(context: &Context<'_>, input: CreateIndexTemplateInput) -> Outcome {
    let before = Templates::named(context, &input.name).await?;
    if let Some((_, replaced)) = before.by_name.first()
        && !context.may_overwrite()
        && !fits_whole(replaced, context.budget)
    {
        refuse!(
            "the template of that name is too large to return whole, so replacing it would lose it. \
             That needs {DESTRUCTIVE_SWITCH}, or a larger ES_MAX_RESULT_BYTES. Nothing was changed."
        );
    }
    let request = if before.are_legacy {
        let mut body = input.template.clone();
        body.insert("index_patterns".to_owned(), input.index_patterns.clone().into());
        let numbers = [("order", input.priority), ("version", input.version)];
        body.extend(numbers.into_iter().filter_map(|(key, number)| Some((key.to_owned(), number?.into()))));
        Request::new(&catalog::INDICES_PUT_TEMPLATE).with("name", &input.name).with_json(&body)
    } else {
        input.request()
    };
    // With `create` the cluster refuses to replace a template that appeared after it was read.
    let reply = context.datum(request.with("create", before.by_name.is_empty().to_string())).await?;
    let answer = before.answer().fact("acknowledged", reply.at("acknowledged"));
    Ok(match before.by_name.into_iter().next() {
        Some((_, replaced)) => {
            answer.notice("It replaced a template of the same name, which follows.").fact("replaced", replaced)
        }
        None => answer.fact("created", input.name),
    })
}

fn fits_whole(template: &Datum, budget: usize) -> bool {
    const ROOM_FOR_NOTICES: usize = 400;
    let rendered = Answer::new().fact("replaced", template).render(Format::Json, false, usize::MAX);
    rendered.is_some_and(|rendered| rendered.text.len() + ROOM_FOR_NOTICES <= budget)
}

pub async fn delete(context: &Context<'_>, input: DeleteIndexTemplateInput) -> Outcome {
    let before = Templates::named(context, &input.name).await?;
    let Some((_, template)) = before.by_name.first() else {
        refuse!(
            "no {} template is named `{}`. Nothing was changed.",
            if before.are_legacy { "index" } else { "composable" },
            names::short(&input.name)
        )
    };
    context
        .send(if before.are_legacy { api::indices::delete_template(&input.name).into() } else { input.request() })
        .await?;
    Ok(before.answer().fact("deleted", template))
}
