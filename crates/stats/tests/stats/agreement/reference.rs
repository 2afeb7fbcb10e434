//! Public data against `reference_values.json`. Figures written here are SciPy's and scikit-learn's on the same data.

use std::{collections::HashMap, fs, path::PathBuf};

use assize_stats::agreement::{Agreement, Level, Row, Setup, analyse};
use serde_json::{Value, json};

use super::{close, setup};

fn text(file: &str) -> String {
    fs::read_to_string(PathBuf::from(std::env::var("ASSIZE_TEST_DATA").expect("ASSIZE_TEST_DATA")).join(file)).unwrap()
}

fn reference(set: &str) -> Value {
    serde_json::from_str::<Value>(&text("reference_values.json")).unwrap()[set].take()
}

/// The rows of a JSON Lines file, whose ratings are among `codes`.
fn lines(file: &str, judge: &str, codes: &[Value]) -> Vec<Row> {
    let code = |value: &Value| codes.iter().position(|code| code == value).map(|code| code as f64);
    let row = |line: Value| Row {
        humans: line["raters"].as_array().unwrap().iter().map(code).collect(),
        judge: code(&line[judge]),
        weight: 1.into(),
    };
    text(file).lines().map(|line| row(serde_json::from_str(line).unwrap())).collect()
}

fn scores(file: &str, criterion: &str, rater: &str, judge: &str) -> Vec<Row> {
    let text = text(file);
    let records = csv::Reader::from_reader(text.as_bytes()).into_deserialize::<HashMap<String, String>>();
    let row = |record: HashMap<String, String>| Row {
        humans: (1..=3).map(|number| record[&format!("{rater}_{number}")].parse().ok()).collect(),
        judge: record.get(judge).map(|score| score.parse().unwrap()),
        weight: 1.into(),
    };
    records.map(Result::unwrap).filter(|record| record["criterion"] == criterion).map(row).collect()
}

#[track_caller]
fn matches(found: Option<assize_stats::Estimate>, expected: &Value) {
    close(found.unwrap().value, expected.as_f64().unwrap());
}

fn judge_matches(found: &Agreement, expected: &Value) {
    assert_eq!(
        (json!(found.n), json!(found.confusion)),
        (expected["n"].clone(), expected["confusion_rows_human"].clone())
    );
    matches(found.accuracy, &expected["accuracy"]);
    matches(found.kappa, &expected["cohen_kappa"]);
    for (name, found) in [("precision", found.macro_precision), ("recall", found.macro_recall), ("f1", found.macro_f1)]
    {
        expected[format!("macro_{name}")].as_f64().into_iter().for_each(|expected| close(found.unwrap(), expected));
    }
}

fn raters_match(rows: &[Row], expected: &Value) {
    let humans = |level| analyse(rows, &Setup { judged: false, ..setup(level, 3) }).humans;
    let ordinal = humans(Level::Ordinal);
    matches(ordinal.fleiss_kappa, &expected["fleiss_kappa"]);
    matches(ordinal.alpha, &expected["alpha_ordinal"]);
    matches(humans(Level::Nominal).alpha, &expected["alpha_nominal"]);
    matches(humans(Level::Interval).alpha, &expected["alpha_interval"]);
    let (pair, expected) = (&ordinal.pairs[0], &expected["cohen_kappa_raters_1_2"]);
    matches(pair.kappa, &expected["plain"]);
    matches(pair.kappa_linear, &expected["linear"]);
    matches(pair.kappa_quadratic, &expected["quadratic"]);
}

fn replacement_matches(found: Agreement, p_values: [f64; 3], advantage: f64, won: [bool; 3]) {
    let test = found.replacement.unwrap();
    test.raters.iter().zip(p_values).for_each(|(duel, expected)| close(duel.p_value, expected));
    close(test.advantage_probability, advantage);
    assert_eq!(test.raters.iter().map(|duel| duel.won).collect::<Vec<_>>(), won);
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn pandalm_matches_the_reference() {
    let expected = reference("pandalm");
    let against = |judge| {
        analyse(&lines("pandalm.jsonl", judge, &[json!("a"), json!("b"), json!("tie")]), &setup(Level::Pairwise, 3))
    };
    judge_matches(&against("pandalm7b"), &expected["pandalm7b"]);
    let found = against("gpt35");
    judge_matches(&found, &expected["gpt35_unparsed_left_out"]);
    assert_eq!(found.left_out.no_verdict, 25);
    matches(found.humans.fleiss_kappa, &expected["fleiss_kappa"]);
    matches(found.humans.alpha, &expected["alpha_nominal"]);
    for (pair, name) in found.humans.pairs.iter().zip(["1-2", "1-3", "2-3"]) {
        matches(pair.kappa, &expected["cohen_kappa"][name]);
    }
    replacement_matches(
        found,
        [0.9393899878230311, 0.8121646219062069, 0.9479328013072935],
        0.7580424366872004,
        [false; 3],
    );
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn nq301_matches_the_reference() {
    let expected = reference("nq301");
    let mut rows = lines("nq301.jsonl", "gpt4", &[json!(false), json!(true)]);
    let found = analyse(&rows, &Setup { allowance: 0.1, ..setup(Level::PassFail, 3) });
    judge_matches(&found, &expected["gpt4"]);
    matches(found.humans.alpha, &expected["alpha_nominal_3_raters_with_missing"]);
    matches(found.humans.pairs[0].kappa, &expected["raters_1_2"]["cohen_kappa"]);
    replacement_matches(
        found,
        [0.11799028168380139, 4.6179273344031856e-7, 0.0],
        0.9218779977018041,
        [false, true, true],
    );

    rows.iter_mut().for_each(|row| row.humans.truncate(2));
    matches(analyse(&rows, &setup(Level::PassFail, 2)).humans.fleiss_kappa, &expected["raters_1_2"]["fleiss_kappa"]);
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn summeval_matches_the_reference() {
    let expected = reference("summeval");
    for criterion in ["coherence", "consistency", "fluency", "relevance"] {
        raters_match(&scores("summeval_experts.csv", criterion, "expert", ""), &expected[criterion]);
    }
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn hanna_matches_the_reference_and_its_raters_disagree() {
    let expected = reference("hanna");
    for criterion in ["coherence", "complexity", "empathy", "engagement", "relevance", "surprise"] {
        let rows = scores("hanna_scores.csv", criterion, "human", "chatgpt");
        raters_match(&rows, &expected[criterion]);
        let found = analyse(&rows, &setup(Level::Ordinal, 3));
        let (mean, expected) = (found.against_mean.unwrap(), &expected[criterion]["chatgpt"]);
        matches(mean.pearson, &expected["pearson"]);
        matches(mean.spearman, &expected["spearman"]);
        matches(mean.kendall, &expected["kendall_tau_b"]);
        assert!(found.advice[0].starts_with("The raters disagree"));
        if criterion == "coherence" {
            matches(found.correlations.spearman, &json!(0.4124064418491577));
            matches(found.correlations.kendall, &json!(0.3625888306698449));
            matches(found.kappa_quadratic, &json!(0.20783281781267837));
            let p_values = [0.9553628248446716, 0.9993597697598607, 0.7877847224871546];
            replacement_matches(found, p_values, 0.5044191919191919, [false; 3]);
        }
    }
}
