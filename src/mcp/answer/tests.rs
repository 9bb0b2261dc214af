use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Answer, Datum, Format, Part, fold};

fn text_of(rows: Value) -> String {
    let answer = Answer::new().table("rows", Datum::from(&rows).into_items());
    answer.render(Format::Text, false, 10_000).unwrap().text
}

#[test]
fn shared_values_are_said_once_and_types_stay_apart() {
    let rows = json!([
        {"env": "prod", "a": {"b": 1, "c": "two words"}, "d": "true"},
        {"env": "prod", "a": {"b": "1", "c": "-"}, "d": null},
        {"env": "prod", "a": {"b": [1, 2]}, "d": "all:"},
    ]);
    let expected = "rows (3):\nall: env=prod\na.b a.c d\n1 \"two words\" \"true\"\n\"1\" \"-\" null\n[1,2] - \"all:\"";
    assert_eq!(text_of(rows), expected);
}

#[test]
fn long_values_that_recur_are_said_once() {
    let agents = ["Mozilla/5.0 (X11; Linux x86_64; rv:123.0)", "shop-android/8.4.1-rc.2", "curl", "$1"];
    let row = |nth: usize| json!({"at": format!("2024-03-01T0{}:00:00.000Z", nth / 6), "agent": agents[nth % 4]});
    let text = text_of((0..16).map(row).collect());
    let expected = "rows (16):\n\
        legend: $1=\"Mozilla/5.0 (X11; Linux x86_64; rv:123.0)\" $2=shop-android/8.4.1-rc.2\n\
        at agent\n\
        2024-03-01T00:00:00.000Z $1\n\
        2024-03-01T00:00:00.000Z $2\n\
        2024-03-01T00:00:00.000Z curl\n\
        2024-03-01T00:00:00.000Z \"$1\"\n\
        2024-03-01T00:00:00.000Z $1\n";
    assert!(text.starts_with(expected), "{text}");
    assert!(!text_of((0..9).map(row).collect()).contains("legend:"));
}

#[test]
fn both_spellings_of_a_path_keep_their_values() {
    assert_eq!(text_of(json!([{"a.b": 1, "a": {"b": 2}}, {"a.b": 3}])), "rows (2):\na.b a.b\n1 2\n3 -");
}

#[test]
fn rows_with_little_in_common_name_their_own_fields() {
    assert_eq!(text_of(json!([{"a": 1}, {"b": 2}, {"c": 3}, {"d": 4}])), "rows (4):\na=1\nb=2\nc=3\nd=4");
}

#[test]
fn digits_and_key_order_survive() {
    let json = r#"{"z":9007199254740993,"a":1.10,"m":123456789012345678901234567890,"e":1e400}"#;
    let answer = Answer::new().facts(Datum::parse(json.as_bytes()).unwrap());
    assert_eq!(answer.render(Format::Json, false, 1000).unwrap().text, json);
}

#[test]
fn half_an_emoji_is_replaced_and_endless_nesting_refused() {
    assert_eq!(Datum::parse(br#""a\ud83d \ud83d\ude00 \\ud83d""#).unwrap().text(), "a\u{fffd} 😀 \\ud83d");
    assert!(Datum::parse("[".repeat(100_000).as_bytes()).unwrap_err().contains("nested deeper"));
}

#[test]
fn series_fold_into_ranges_that_lose_no_name() {
    let names = |names: &str| fold::names(names.split(' '));
    assert_eq!(
        names("l-2024.02.28 l-2024.03.01 l-2024.02.29 l-2024.03.05 other"),
        "l-{2024.02.28..2024.03.01,2024.03.05}, other"
    );
    assert_eq!(names("n8-x n9-x n10-x n12-x a1 a2"), "a1, a2, n{8..10,12}-x");
    assert_eq!(
        names("d-2024.01.01-000001 d-2024.01.02-000002 d-2024.01.09-000003"),
        "d-{2024.01.01-000001..2024.01.02-000002,2024.01.09-000003}"
    );
    assert_eq!(fold::paths(&["a", "a.b.c", "a.b.d", "a.e", "f g", "h.i"]), "a a.{b.{c d} e} h.i 'f g'");
}

fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![4 => "[a-c !:=\"\\\\\n\r\u{2028}\u{85}é😀-]{0,8}", 1 => "(<em>|[x é😀\n]){200,900}", 1 => Just("! forged".to_owned())]
}

fn any_value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any_text().prop_map(Value::from)
    ];
    scalar.prop_recursive(3, 30, 8, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..12).prop_map(Value::from), any_object(inner)]
    })
}

fn any_object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec(("[ab.! \n=]{0,3}", values), 0..6).prop_map(Value::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::mcp::seeded() })]

    #[test]
    fn no_answer_exceeds_its_budget(
        rows in prop::collection::vec(any_object(any_value()), 0..12),
        value in any_value(),
        budget in prop_oneof![1..600_usize, 600..9000_usize],
        with_structured: bool,
    ) {
        let rows = || rows.iter().map(Datum::from);
        let answer = Answer::new().notice("Partial.").fact("value", &value).table("rows", rows()).part(Part::lines("lines", rows()));
        for format in [Format::Text, Format::Json] {
            let Some(rendered) = answer.render(format, with_structured, budget) else {
                prop_assert!(budget < 4000, "nothing fitted in {budget} bytes");
                continue;
            };
            prop_assert!(rendered.text.len() + rendered.structured.as_ref().map_or(0, String::len) <= budget);
            for json in rendered.structured.iter().chain((format == Format::Json).then_some(&rendered.text)) {
                let parsed: Value = serde_json::from_str(json).unwrap();
                let is_whole = parsed["value"] == value && parsed["rows"].as_array().map_or(0, Vec::len) == rows().len();
                prop_assert!(is_whole || parsed["notices"].as_array().unwrap().len() > 1, "cut in silence: {json}");
            }
        }
    }

    #[test]
    fn no_value_forges_a_row_or_a_notice(rows in prop::collection::vec(any_object(any_value()), 1..8)) {
        let answer = Answer::new().table("rows", rows.iter().map(Datum::from));
        let text = answer.render(Format::Text, false, 1 << 24).unwrap().text;
        let lines: Vec<_> = text.split(['\n', '\r', '\u{2028}', '\u{85}']).collect();
        prop_assert!(lines.iter().all(|line| !line.starts_with('!')), "{text}");
        // The title, then perhaps what is shared and a header.
        prop_assert!((rows.len() + 1..=rows.len() + 3).contains(&lines.len()), "{text}");
    }

    #[test]
    fn references_read_back_to_their_values(
        values in prop::collection::vec("[$]?[1-3]|(a[0-9]){4,12}", 1..6),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 10..40),
    ) {
        let expected: Vec<_> = picks.iter().map(|pick| pick.get(&values).as_str()).collect();
        // The last row keeps the column from being shared.
        let text = text_of(expected.iter().chain([&"end"]).map(|value| json!({"v": value})).collect());
        let legend = text.lines().find_map(|line| line.strip_prefix("legend: ")).unwrap_or_default();
        let legend: Vec<_> = legend.split(' ').filter_map(|pair| pair.split_once('=')).collect();
        let cells = text.lines().skip_while(|line| *line != "v").skip(1).take(picks.len());
        let read = cells.map(|cell| legend.iter().find(|(name, _)| *name == cell).map_or(cell.trim_matches('"'), |(_, value)| value));
        prop_assert_eq!(read.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn json_passes_through_unchanged(value in any_value()) {
        let answer = Answer::new().part(Part::value("value", Datum::parse(value.to_string().as_bytes()).unwrap()));
        let text = answer.render(Format::Json, false, 1 << 24).unwrap().text;
        prop_assert_eq!(&serde_json::from_str::<Value>(&text).unwrap()["value"], &value);
    }

    #[test]
    fn folded_paths_unfold_to_the_same(paths in prop::collection::vec("[aéè]{1,2}([.][aéè]){0,3}", 1..20)) {
        let (mut parents, mut unfolded) = (Vec::new(), Vec::new());
        let folded = fold::paths(&Vec::from_iter(paths.iter().map(String::as_str)));
        for word in folded.split(' ') {
            parents.extend(word.trim_end_matches('}').split('{'));
            unfolded.push(parents.concat());
            parents.truncate(parents.len() - 1 - word.matches('}').count());
        }
        prop_assert_eq!(unfolded, paths);
    }

    #[test]
    fn folding_keeps_every_member(names in prop::collection::vec("[aé]?-?[0-9.]{0,11}(-[0-9]{1,2})?x?", 0..30)) {
        let mut members: Vec<_> = fold::series(&names, |name| name).into_iter().flat_map(|series| series.members).collect();
        let mut expected: Vec<_> = names.iter().collect();
        members.sort();
        expected.sort();
        prop_assert_eq!(members, expected);
    }
}
