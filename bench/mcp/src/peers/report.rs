//! The figures as Markdown.

use serde_json::Value;

use super::cases::{CASES, Question};
use super::check;
use super::measure::{Figures, Outcome, tokens};
use crate::table_header;

/// What one server shows in a row.
enum Cell {
    Figure(f64),
    /// For an answer that leaves values out, which can't be the best.
    Incomplete(f64),
    NoTool,
}

/// The last of the servers is ours.
pub fn comparison(servers: &[Figures]) {
    let names = servers.iter().map(|server| server.name.as_str());
    table_header(&Vec::from_iter([""].into_iter().chain(names).chain(["Ours ÷ best", "Target"])));
    let cells = |case: usize, figure: fn(&Outcome) -> Option<f64>| {
        let cell = |server: &Figures| match server.outcomes[case]
            .as_ref()
            .and_then(|it| Some((it.is_complete, figure(it)?)))
        {
            Some((true, figure)) => Cell::Figure(figure),
            Some((false, figure)) => Cell::Incomplete(figure),
            None => Cell::NoTool,
        };
        Vec::from_iter(servers.iter().map(cell))
    };
    for (position, case) in CASES.iter().enumerate().filter(|(_, case)| case.target.is_some()) {
        row(&format!("{}, tokens", case.name), &cells(position, |it| Some(it.tokens as f64)), 0, case.target);
    }
    let each = |figure: fn(&Figures) -> f64| Vec::from_iter(servers.iter().map(figure).map(Cell::Figure));
    row("Start to `tools/list`, ms", &each(|server| server.start_up_ms), 1, Some(0.1));
    row("Memory at rest, MB", &each(|server| server.megabytes_at_rest), 1, Some(0.5));
    row("Of that, not shared, MB", &each(|server| server.own_megabytes_at_rest), 1, None);
    row("Memory after the calls, MB", &each(|server| server.megabytes_after_calls), 1, None);
    let timed = CASES.iter().enumerate().filter(|(_, case)| case.is_timed);
    let ratios = timed.filter_map(|(position, case)| {
        row(&format!("{}, CPU ms", case.name), &cells(position, |it| it.cpu_ms), 2, Some(1.0))
    });
    let logarithms: Vec<_> = ratios.map(f64::ln).collect();
    let mean = (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp());
    println!("| CPU, geometric mean |{} {} |", " |".repeat(servers.len()), verdict(mean, Some(0.5)));
    println!("\nA figure in brackets is for an answer that leaves values out. A dash means no tool for the question.");
}

/// Prints a row, and returns our figure as a share of the best peer's.
fn row(name: &str, cells: &[Cell], decimals: usize, target: Option<f64>) -> Option<f64> {
    let figure = |cell: &Cell| if let Cell::Figure(figure) = cell { Some(*figure) } else { None };
    let (ours, peers) = cells.split_last()?;
    let ratio = figure(ours).zip(peers.iter().filter_map(figure).reduce(f64::min)).map(|(ours, best)| ours / best);
    let texts = cells.iter().map(|cell| match cell {
        Cell::Figure(figure) => format!("{figure:.decimals$}"),
        Cell::Incomplete(figure) => format!("({figure:.decimals$})"),
        Cell::NoTool => "–".to_owned(),
    });
    println!("| {name} | {} | {} |", texts.collect::<Vec<_>>().join(" | "), verdict(ratio, target));
    ratio
}

fn verdict(ratio: Option<f64>, target: Option<f64>) -> String {
    match (ratio, target) {
        (Some(ratio), Some(target)) => {
            format!("{ratio:.3} | {target:.2}, {}", if ratio <= target { "met" } else { "**missed**" })
        }
        (Some(ratio), None) => format!("{ratio:.3} |"),
        (None, _) => "|".to_owned(),
    }
}

/// How much of each page of hits no layout can save.
pub fn floors(truths: &[Value]) {
    table_header(&["", "Tokens of the distinct values and ids alone"]);
    for (case, truth) in CASES.iter().zip(truths) {
        if matches!(case.question, Question::Newest { hits: 2.., .. } | Question::FullText) {
            println!("| {} | {} |", case.name, tokens(&check::bare_values(truth)));
        }
    }
}
