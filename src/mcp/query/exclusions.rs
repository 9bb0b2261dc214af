//! Exclusions that exclude nothing through a slip, so that a query matches more than is meant.

use futures_util::future::join_all;

use super::zero::{self, MOST_PROBED_CLAUSES, Verdict};
use super::{Clause, Inspection, Kind, missing};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::fields::Fields;

impl Inspection<'_> {
    /// Refuses a query that chooses what to change, if a slip widens it or makes an exclusion void.
    pub async fn refuse_slips(&self) -> Result<(), Failure> {
        if let Some(slip) = self.slips().await.first() {
            refuse!("`query` may match more than is meant. {slip} Nothing was changed.");
        }
        match self.epoch_seconds().await {
            Verdict::Slip(slip) => refuse!("`query` may match other times than are meant. {slip} Nothing was changed."),
            Verdict::Unknown => refuse!("how the cluster reads the range could not be checked. Nothing was changed."),
            Verdict::Matches | Verdict::Empty(_) => {}
        }
        match self.void_exclusion().await? {
            Some(slip) => refuse!("an exclusion in `query` would spare no document. {slip} Nothing was changed."),
            None => Ok(()),
        }
    }

    /// Notices for a read. Only a value whose spelling could be the cause costs a request.
    pub(super) async fn idle_exclusions(&self, fields: &Fields) -> Vec<String> {
        let values = self.exclusions().flat_map(Clause::alternatives);
        let suspects: Vec<_> = values.filter(|one| is_suspect(one, fields)).take(MOST_PROBED_CLAUSES).collect();
        let verdicts = join_all(suspects.iter().map(|one| zero::probe(self, fields, one))).await;
        // A query may list several spellings on purpose.
        let word = |clause: &Clause| (clause.field.clone(), clause.value.as_deref().map(str::to_lowercase));
        let judged = || suspects.iter().zip(&verdicts);
        let matching = judged().filter(|(_, verdict)| matches!(verdict, Verdict::Matches));
        let excluded: Vec<_> = matching.map(|(clause, _)| word(clause)).collect();
        let notice = |(clause, verdict): (_, &Verdict)| match verdict {
            Verdict::Slip(slip) if !excluded.contains(&word(clause)) => {
                Some(format!("An exclusion leaves out nothing. {slip}"))
            }
            _ => None,
        };
        judged().filter_map(notice).collect()
    }

    fn exclusions(&self) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(|clause| clause.negated)
    }

    /// Before a change every exclusion is probed, against fields that are read afresh.
    async fn void_exclusion(&self) -> Result<Option<String>, Failure> {
        if self.exclusions().next().is_none() {
            return Ok(None);
        }
        let fields = self.context.fields_now(self.index, "*").await?;
        for clause in self.exclusions() {
            if fields.lacks(&clause.field) {
                return Ok(Some(missing::notice(self.context, self.index, &clause.field, &fields).await));
            }
            if let Some(notice) = self.needs_nested(clause, &fields).await {
                return Ok(Some(notice));
            }
            let alternatives = if clause.query.is_null() { Vec::new() } else { clause.alternatives() };
            for verdict in join_all(alternatives.iter().map(|one| zero::probe(self, &fields, one))).await {
                match verdict {
                    Verdict::Slip(slip) => return Ok(Some(slip)),
                    Verdict::Unknown => {
                        refuse!("what `{}` excludes could not be checked. Nothing was changed.", clause.field)
                    }
                    Verdict::Matches | Verdict::Empty(_) => {}
                }
            }
        }
        Ok(None)
    }
}

/// A keyword that has another case, or a term that an analyser would not have left as it is.
fn is_suspect(clause: &Clause, fields: &Fields) -> bool {
    let (Some(field), Some(value)) = (fields.get(&clause.field), &clause.value) else { return false };
    let is_doubtful = match clause.kind {
        Kind::Exact if field.is_text() => {
            value.contains(|c: char| c.is_uppercase() || !(c.is_alphanumeric() || matches!(c, '*' | '?')))
        }
        Kind::Exact | Kind::FullText => field.is("keyword") && value.to_lowercase() != value.to_uppercase(),
        _ => false,
    };
    is_doubtful && zero::can_match(clause, fields)
}
