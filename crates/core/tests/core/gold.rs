//! Ideal answers: reading their items, and the arithmetic of a match.

use std::sync::Arc;

use assize_core::{
    Case, Evidence, Reply, Rubric, Spend, Status, builtin,
    gold::{self, Item, Matching},
    grading::{Replied, RubricPrompts, Style},
    prompt::Setting,
};
use proptest::prelude::*;

fn item(text: &str, weight: f64, required: bool) -> Item {
    Item { text: text.to_owned(), weight, required }
}

fn items(reference: &[&str]) -> Vec<Item> {
    gold::items(&reference.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_points_of_a_text_are_its_entries_and_sentences_without_its_headings() {
    let text = "# Threat model\n\n**Risks:**\n1. Spoofing. Of users.\n- Tampering\n---\nAsk Dr. Lee first. Then wait 2.5 days.";
    assert_eq!(gold::points(text), ["Spoofing. Of users.", "Tampering", "Ask Dr. Lee first.", "Then wait 2.5 days."]);
    assert_eq!(gold::points("数据会泄露。密码太弱。"), ["数据会泄露。", "密码太弱。"]);
    assert_eq!(gold::points("# Only a heading"), ["# Only a heading"]);
}

#[test]
fn an_item_takes_its_weight_and_need_from_marks_or_from_json() {
    let written =
        items(&["Spoofing (required) (weight: 3)", "Tampering (of logs)", r#"{"item": "Leaks", "weight": 2}"#]);
    assert_eq!(
        written,
        [item("Spoofing", 3.0, true), item("Tampering (of logs)", 1.0, false), item("Leaks", 2.0, false)]
    );
    for bad in ["Spoofing (weight 0)", r#"{"text": "x", "weight": -1}"#, r#"{"text": "x", "wieght": 2}"#] {
        assert!(gold::items(&[bad.to_owned()]).is_err(), "{bad}");
    }
}

/// The status under `threshold`, when the judge finds each item as `found` says.
fn status(reference: &[&str], found: &[Option<bool>], threshold: f64) -> Status {
    let rubric = Rubric { threshold: Some(threshold), ..builtin::rubric("gold").unwrap() };
    let grader =
        RubricPrompts::new(Arc::new(rubric), Style::Embedded, Arc::new(Setting::new(String::new()).unwrap())).unwrap();
    let reference = reference.iter().map(|text| (*text).to_owned()).collect();
    let case = Case { output: "x".to_owned(), reference, ..Case::default() };
    let sheet = grader.sheet(&case, &[]);
    let mark = |(ask, passes): (_, &Option<bool>)| {
        let evidence = Evidence { explanation: String::new(), issues: Vec::new(), probability: 0.5, passes: *passes };
        let reply = Reply { text: serde_json::to_string(&evidence).unwrap(), ..Reply::default() };
        Replied { findings: Ok(grader.read(ask, &case, &reply).unwrap()), spend: Spend::default() }
    };
    let findings = sheet.asks.iter().zip(found.iter().chain([&Some(true)])).map(mark).collect();
    grader.grades(sheet, findings, "embedded")[0].status
}

#[test]
fn an_undecided_item_leaves_a_case_for_review_only_where_it_could_matter() {
    let (yes, no) = (Some(true), Some(false));
    assert_eq!(status(&["a", "b"], &[yes, None], 100.0), Status::Review);
    assert_eq!(status(&["a", "b"], &[yes, None], 50.0), Status::Pass);
    assert_eq!(status(&["a", "b (required)"], &[yes, None], 50.0), Status::Review);
    assert_eq!(status(&["a", "b"], &[no, None], 60.0), Status::Fail);
    assert_eq!(status(&["a (weight 9)", "b (required)"], &[yes, no], 50.0), Status::Fail);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), ..ProptestConfig::with_cases(100) })]

    #[test]
    fn recall_is_the_matched_share_of_the_weight(found in prop::collection::vec((1..100_u32, any::<Option<bool>>()), 1..20)) {
        let weight = |wanted: &[Option<bool>]| f64::from(found.iter().filter(|(_, is)| wanted.contains(is)).map(|(w, _)| w).sum::<u32>());
        let matching = Matching::new(found.iter().map(|(w, is)| (item("x", f64::from(*w), false), *is)).collect(), Vec::new());
        let all = weight(&[Some(true), Some(false), None]);
        prop_assert!((matching.recall - weight(&[Some(true)]) / all).abs() < 1e-12);
        prop_assert!((matching.best_recall() - weight(&[Some(true), None]) / all).abs() < 1e-12);
        prop_assert!(matching.decided_recall().is_none_or(|recall| matching.recall - 1e-12 <= recall && recall <= matching.best_recall() + 1e-12));
    }

    #[test]
    fn any_text_that_is_not_blank_makes_a_point(text in "[-#*:. (a-cA-C1\n。]{0,40}") {
        prop_assert_eq!(gold::points(&text).is_empty(), text.trim().is_empty());
    }
}
