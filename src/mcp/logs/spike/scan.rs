//! Finding the stretches of a series that stand out from what lies on either side.

use std::ops::Range;

/// A rise by less than this factor is not worth an alarm, however certain it is.
pub const LEAST_RISE: f64 = 1.5;
/// The log-likelihood ratio that chance reaches in well under one series in a thousand.
pub const LEAST_EVIDENCE: f64 = 15.0;
const LEAST_EDGE_EVIDENCE: f64 = 3.5;
const LEAST_EVENTS: f64 = 10.0;
const SHORTEST_FLANK: usize = 60;
/// Enough for a week of nightly jobs not to hide a smaller incident.
const BEST_OF_EACH_WIDTH: usize = 12;
const MOST_CANDIDATES: usize = 120;

/// Counts in buckets of equal length.
pub struct Series {
    /// The sum of the buckets before each position.
    sums: Vec<u64>,
}

#[derive(Clone)]
pub struct Candidate {
    pub buckets: Range<usize>,
    /// The buckets that it was compared with.
    pub flank: Range<usize>,
    pub evidence: f64,
}

/// The log-likelihood ratio of two Poisson rates against one, or zero unless the first is the higher.
pub fn evidence((count, length): (f64, f64), (other, other_length): (f64, f64)) -> f64 {
    let pooled = (count + other) / (length + other_length);
    let term = |count: f64, length: f64| if count > 0.0 { count * (count / length / pooled).ln() } else { 0.0 };
    if count / length > pooled { term(count, length) + term(other, other_length) } else { 0.0 }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Series {
    pub fn new(counts: impl IntoIterator<Item = u64>) -> Self {
        let sums = counts.into_iter().scan(0, |sum: &mut u64, count| {
            *sum = sum.saturating_add(count);
            Some(*sum)
        });
        Self { sums: [0].into_iter().chain(sums).collect() }
    }

    pub fn len(&self) -> usize {
        self.sums.len() - 1
    }

    pub fn count(&self, buckets: &Range<usize>) -> u64 {
        self.sums[buckets.end.min(self.len())] - self.sums[buckets.start.min(self.len())]
    }

    /// Events for each bucket.
    pub fn rate(&self, buckets: &Range<usize>) -> f64 {
        self.count(buckets) as f64 / buckets.len().max(1) as f64
    }

    /// The stretch with up to `margin` more buckets on each side.
    pub fn widened(&self, buckets: &Range<usize>, margin: usize) -> Range<usize> {
        buckets.start.saturating_sub(margin)..(buckets.end + margin).min(self.len())
    }

    /// The stretches that stand out and touch `asked`, the clearest first. They may overlap.
    pub fn candidates(&self, asked: &Range<usize>) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = Vec::new();
        let widths = std::iter::successors(Some(1), |width| Some(width + (width / 3_usize).max(1)));
        for width in widths.take_while(|width| *width < self.len()) {
            let stretches = (0..=self.len() - width).map(|start| start..start + width);
            let mut judged: Vec<_> =
                stretches.filter(|own| overlap(own, asked)).filter_map(|own| self.judge(own)).collect();
            judged.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
            let best = apart(judged, BEST_OF_EACH_WIDTH);
            found.extend(best.iter().filter_map(|rough| self.judge(self.edges(rough))));
        }
        found.sort_by(|a, b| b.evidence.total_cmp(&a.evidence).then(a.buckets.start.cmp(&b.buckets.start)));
        found.dedup_by(|a, b| a.buckets == b.buckets);
        found.retain(|own| {
            overlap(&own.buckets, asked) && own.evidence >= LEAST_EVIDENCE * self.burstiness(&own.buckets)
        });
        found.truncate(MOST_CANDIDATES);
        found
    }

    /// One candidate for each of the clearest rises. Those that overlap were each judged by their own flanks,
    /// so the choice among them is made anew, on common ground.
    pub fn distinct(&self, mut candidates: Vec<Candidate>, most: usize) -> Vec<Candidate> {
        candidates.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        let mut chosen = Vec::new();
        while let Some(clearest) = candidates.first().filter(|_| chosen.len() < most) {
            let rivals = || candidates.iter().filter(|own| overlap(&own.buckets, &clearest.buckets));
            let near = self.widened(&clearest.buckets, clearest.flank.len());
            let ground = rivals().fold(near, |all, own| all.start.min(own.buckets.start)..all.end.max(own.buckets.end));
            let fit = |own: &Candidate| {
                let ((count, length), (all, whole)) = (self.measure(&own.buckets), self.measure(&ground));
                evidence((count, length), (all - count, (whole - length).max(1.0)))
            };
            let best = rivals().max_by(|a, b| fit(a).total_cmp(&fit(b))).unwrap_or(clearest).clone();
            candidates.retain(|own| !overlap(&own.buckets, &best.buckets));
            chosen.push(best);
        }
        chosen
    }

    /// Whether the count doubles from the `step` buckets outside an end to those inside, as it does not with
    /// the rhythm of a day.
    pub fn has_sharp_edge(&self, buckets: &Range<usize>, step: usize) -> bool {
        let step = step.clamp(1, buckets.len());
        let (Range { start, end }, outer) = (buckets.clone(), self.widened(buckets, step));
        let sides = [(start..start + step, outer.start..start), (end - step..end, end..outer.end)];
        sides.iter().any(|(inside, outside)| {
            // Twice the rate outside is what must be beaten, since the edges were placed where chance helped them.
            let (count, length) = self.measure(outside);
            let evidence = evidence(self.measure(inside), (count, length / 2.0));
            !outside.is_empty() && evidence >= LEAST_EDGE_EVIDENCE * self.burstiness(inside)
        })
    }

    fn measure(&self, buckets: &Range<usize>) -> (f64, f64) {
        (self.count(buckets) as f64, buckets.len().max(1) as f64)
    }

    /// Compares a stretch with the busier of its two sides, so that a slope is no spike.
    fn judge(&self, buckets: Range<usize>) -> Option<Candidate> {
        let reach = buckets.len().max(SHORTEST_FLANK.min(self.len() / 4));
        let outer = self.widened(&buckets, reach);
        let flanks = [outer.start..buckets.start, buckets.end..outer.end];
        let flanks = flanks.into_iter().filter(|flank| flank.len() >= (reach / 4).max(3));
        let flank = flanks.max_by(|a, b| self.rate(a).total_cmp(&self.rate(b)))?;
        let stands_out =
            self.count(&buckets) as f64 >= LEAST_EVENTS && self.rate(&buckets) >= LEAST_RISE * self.rate(&flank);
        let evidence = stands_out.then(|| evidence(self.measure(&buckets), self.measure(&flank)))?;
        (evidence >= LEAST_EVIDENCE / 2.0).then_some(Candidate { buckets, flank, evidence })
    }

    /// The nearby stretch whose buckets are most like the candidate's rate and least like its flank's.
    fn edges(&self, rough: &Candidate) -> Range<usize> {
        let low = (self.count(&rough.flank) as f64 + 0.5) / rough.flank.len() as f64;
        let mut best = rough.buckets.clone();
        for _ in 0..2 {
            let high = self.rate(&best).max(low * LEAST_RISE);
            // Above the logarithmic mean of two rates, a count is likelier under the higher.
            let divide = (high - low) / (high / low).ln();
            let near = self.widened(&best, best.len());
            let (mut start, mut sum, mut best_sum) = (near.start, 0.0, 0.0);
            for at in near {
                if sum <= 0.0 {
                    (start, sum) = (at, 0.0);
                }
                sum += self.rate(&(at..at + 1)) - divide;
                if sum > best_sum {
                    (best, best_sum) = (start..at + 1, sum);
                }
            }
        }
        best
    }

    /// How many times more the counts around a stretch vary than independent events would. Real logs come in clumps.
    fn burstiness(&self, buckets: &Range<usize>) -> f64 {
        let own_scale = buckets.len().min(self.len() / 48).max(1);
        [1, own_scale].map(|width| self.dispersion(width, buckets)).into_iter().fold(1.0, f64::max)
    }

    /// Measured by the jumps between neighbouring blocks, less the largest tenth, which may be other incidents.
    fn dispersion(&self, width: usize, apart_from: &Range<usize>) -> f64 {
        // The mean of the lowest nine tenths of a chi-squared variable with one degree of freedom.
        const TRIMMED_MEAN: f64 = 0.623;
        let pairs = (0..self.len() / width / 2).map(|pair| 2 * pair * width..2 * (pair + 1) * width);
        let mut jumps: Vec<_> = (pairs.filter(|pair| !overlap(pair, apart_from) && self.count(pair) > 0))
            .map(|pair| {
                let (both, first) = (self.count(&pair) as f64, self.count(&(pair.start..pair.start + width)) as f64);
                (2.0 * first - both).powi(2) / both
            })
            .collect();
        jumps.sort_by(f64::total_cmp);
        jumps.truncate(jumps.len() * 9 / 10);
        // A few bursts in a quiet series are incidents, not its nature.
        if jumps.len() < 18 { 1.0 } else { jumps.iter().sum::<f64>() / jumps.len() as f64 / TRIMMED_MEAN }
    }
}

/// The first few that overlap no earlier one.
fn apart(candidates: Vec<Candidate>, most: usize) -> Vec<Candidate> {
    let mut kept: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        if kept.len() < most && !kept.iter().any(|known| overlap(&known.buckets, &candidate.buckets)) {
            kept.push(candidate);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::Series;

    /// A day in minutes, in which events come in clumps of up to `clump`.
    fn day(seed: u64, rate: f64, clump: u64, extra: impl Fn(usize) -> f64) -> Series {
        let mut random = fastrand::Rng::with_seed(seed);
        Series::new((0..1440).map(|minute| {
            let (mut count, mut time) = (0, -(1.0 - random.f64()).ln());
            while time < rate + extra(minute) {
                count += random.u64(1..=clump);
                time -= (1.0 - random.f64()).ln();
            }
            count
        }))
    }

    #[test]
    fn chance_makes_no_spike() {
        for seed in 0..24 {
            let (rate, clump) = [(0.05, 1), (1.0, 1), (40.0, 1), (2.0, 20)][seed as usize % 4];
            assert!(day(seed, rate, clump, |_| 0.0).candidates(&(0..1440)).is_empty(), "seed {seed}");
        }
    }

    #[test]
    fn a_busy_morning_has_no_sharp_edge_and_a_long_outage_has() {
        for seed in 0..8 {
            let morning =
                day(seed, 0.3, 1 + seed % 2 * 5, |minute| 2.0 * (-(minute as f64 / 60.0 - 10.5).powi(2) / 8.0).exp());
            let rises = morning.candidates(&(0..1440));
            assert!(!rises.is_empty() && rises.iter().all(|rise| !morning.has_sharp_edge(&rise.buckets, 30)), "{seed}");
            let outage = day(seed, 2.0, 1, |minute| if (400..900).contains(&minute) { 6.0 } else { 0.0 });
            assert!(outage.has_sharp_edge(&outage.candidates(&(0..1440))[0].buckets, 30));
        }
    }

    #[test]
    fn finds_the_edges_of_short_long_and_unfinished_rises() {
        for (seed, (start, end)) in [(300, 302), (700, 725), (200, 560), (1300, 1440), (0, 40)].into_iter().enumerate()
        {
            let series = day(seed as u64, 5.0, 1, |minute| if (start..end).contains(&minute) { 30.0 } else { 0.0 });
            assert_eq!(series.distinct(series.candidates(&(0..1440)), 1)[0].buckets, start..end);
        }
    }
}
