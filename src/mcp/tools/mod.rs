//! The logic of the curated tools that need some. `plain` serves all the others.

mod admin;
mod aliases;
pub mod api;
mod bulk;
mod by_query;
mod create_mapping;
mod document;
mod field_caps;
mod field_list;
mod health;
mod indices;
mod listing;
pub mod mappings;
pub mod plain;
pub mod search;
mod task;
mod templates;

use super::answer::Answer;
use super::context::Context;
use super::failure::Failure;
use super::{knowledge, logs, profile};
use crate::Request;
use crate::curated::{Pending, Shape};
use crate::tools::{self, Handlers};

pub type Outcome = Result<Answer, Failure>;

macro_rules! handlers {
    ($($handler:ident($input:ident) => $function:path,)+) => {
        $(fn $handler(&self, input: tools::$input) -> Pending<'_, Outcome> {
            Box::pin($function(self, input))
        })+
    };
}

impl Handlers for Context<'_> {
    type Outcome = Outcome;

    fn plain(&self, request: Request, shape: &'static Shape) -> Pending<'_, Outcome> {
        Box::pin(plain::run(self, request, shape))
    }

    handlers! {
        health(ElasticsearchHealthInput) => health::run,
        list_indices(ListIndicesInput) => indices::list,
        get_aliases(GetAliasesInput) => aliases::get,
        get_mappings(GetMappingsInput) => mappings::get,
        field_caps(FieldCapsInput) => field_caps::run,
        search(SearchInput) => search::run,
        count(CountInput) => by_query::count,
        get_document(GetDocumentInput) => document::get,
        get_index_template(GetIndexTemplateInput) => templates::get,
        get_task(GetTaskInput) => task::get,

        create_mapping(CreateMappingInput) => create_mapping::run,
        bulk(BulkInput) => bulk::run,
        reindex(ReindexInput) => by_query::reindex,
        create_index_template(CreateIndexTemplateInput) => templates::create,

        diagnose_cluster(DiagnoseClusterInput) => admin::diagnose::run,
        explain_allocation(ExplainAllocationInput) => admin::allocation::explain,
        list_shards(ListShardsInput) => admin::shards::list,
        get_node_stats(GetNodeStatsInput) => admin::nodes::stats,
        get_index_settings(GetIndexSettingsInput) => admin::settings::of_indices,
        find_api(FindApiInput) => api::find,
        call_api(CallApiInput) => api::call,

        delete_by_query(DeleteByQueryInput) => by_query::delete,
        delete_index_template(DeleteIndexTemplateInput) => templates::delete,

        search_logs(SearchLogsInput) => logs::events::search,
        discover_fields(DiscoverFieldsInput) => logs::discover::run,
        top_values(TopValuesInput) => logs::values::top,
        log_histogram(LogHistogramInput) => logs::histogram::run,
        field_stats(FieldStatsInput) => logs::stats::run,
        timeline(TimelineInput) => logs::timeline::run,
        compare_windows(CompareWindowsInput) => logs::compare::run,
        log_patterns(LogPatternsInput) => logs::patterns::run,
        explain_spike(ExplainSpikeInput) => logs::spike::run,
        explain_match(ExplainMatchInput) => logs::explain::run,
        sql(SqlInput) => logs::sql::run,

        test_connection(OpensearchTestInput) => profile::cluster::test,
        index_rows(OpensearchListIndicesInput) => profile::cluster::list_indices,
        index_patterns(OpensearchListIndexPatternsInput) => profile::cluster::list_index_patterns,
        flat_mappings(OpensearchGetMappingInput) => profile::cluster::get_mapping,
        main_settings(OpensearchIndexSettingsInput) => profile::cluster::index_settings,
        read_path(OpensearchApiInput) => profile::cluster::api,
        count_events(OpensearchCountInput) => logs::events::count,
        monitors(OpensearchListMonitorsInput) => profile::plugins::list_monitors,
        alerts(OpensearchGetAlertsInput) => profile::plugins::get_alerts,
        detectors(OpensearchListDetectorsInput) => profile::plugins::list_detectors,
        anomalies(OpensearchGetAnomalyResultsInput) => profile::plugins::get_anomaly_results,

        search_knowledge(SearchKnowledgeInput) => knowledge::search::run,
        fetch_passage(FetchPassageInput) => knowledge::passage::fetch,
        outline(OutlineInput) => knowledge::outline::run,
    }
}
