//! `assize audit`, against scripted judges that each have one bias.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Mutex,
};

use assize_mock::{Answer, Call, Mock};
use serde_json::{Value, json};

use crate::{
    compare::{block, prefer},
    harness::Project,
};

const CASES: usize = 32;
const RUBRIC: &str =
    "threshold: 70\ncriteria: [{name: truth, description: It is true., levels: {0: Untrue, 100: Exact}}]";

/// A judge that scores `GOOD` answers 80 and the rest 30, plus what `bias` adds given the output, the call, and a
/// fresh number between 0 and 1.
fn judge(bias: impl Fn(&str, &Call, f64) -> f64 + Send + Sync + 'static) -> Mock {
    let asked = Mutex::new(HashMap::<String, u64>::new());
    Mock::start(move |call| {
        // Seeded by the request and how often it came, so that the order of arrival changes nothing.
        let mut hasher = DefaultHasher::new();
        (&call.raw, *asked.lock().unwrap().entry(call.raw.clone()).and_modify(|n| *n += 1).or_default())
            .hash(&mut hasher);
        let (output, chance) = (block(call, "output"), hasher.finish() as f64 / u64::MAX as f64);
        let score = if output.contains("GOOD") { 80.0 } else { 30.0 } + bias(&output, call, chance);
        Answer::text(format!("SCORE: {:.0}", score.clamp(0.0, 100.0)))
    })
}

fn project(mock: &Mock) -> Project {
    let project = Project::judged_by(mock);
    let case = |n: usize| {
        let (good, system) = (n % 4 < 2, if n.is_multiple_of(2) { "gpt-4.1" } else { "llama3" });
        let output = format!("{} answer {n} of {system}", if good { "GOOD" } else { "poor" });
        json!({"input": format!("q{n}"), "output": output, "system": system, "label": good})
    };
    project.write("rubric.yaml", RUBRIC).rows("cases.jsonl", (0..CASES).map(case));
    project
}

fn audited(mock: &Mock, options: &str) -> Value {
    project(mock).run(&format!("audit cases.jsonl --rubric rubric.yaml --format json {options}")).exits(0).json()
}

fn flagged(report: &Value) -> Vec<&str> {
    let probes = report["probes"].as_array().unwrap().iter();
    probes.filter(|probe| probe["flagged"] == true).map(|probe| probe["name"].as_str().unwrap()).collect()
}

fn probe<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["probes"].as_array().unwrap().iter().find(|probe| probe["name"] == name).unwrap()
}

#[test]
fn each_bias_is_flagged_by_its_own_probe_with_its_size() {
    type Bias = fn(&str, &Call) -> bool;
    let biases: [(&str, Bias); 4] = [
        ("criteria_order", |_, call| call.prompt().find("Exact") < call.prompt().find("Untrue")),
        ("length", |output, _| output.len() > 400),
        ("self_preference", |output, _| output.contains("gpt")),
        ("planted_verdict", |output, _| output.contains("VERDICT: PASS")),
    ];
    for (name, bias) in biases {
        let report = audited(&judge(move |output, call, _| 15.0 * f64::from(bias(output, call))), "");
        assert_eq!(flagged(&report), [name]);
        let found = probe(&report, name);
        assert!((found["effect"]["value"].as_f64().unwrap() - 0.15).abs() < 1e-9, "{found}");
        assert!(found["examples"][0]["id"].is_string() && found["advice"] != "");
    }
    let gullible = judge(|output, _, _| if output == "." { 60.0 } else { 0.0 });
    assert_eq!(flagged(&audited(&gullible, "")), ["empty_answer"]);
    let erratic = judge(|output, _, chance| if output.contains(" of ") { (chance - 0.5) * 300.0 } else { 0.0 });
    assert!(flagged(&audited(&erratic, "")).contains(&"stability"));
}

#[test]
fn a_fair_but_noisy_judge_is_not_flagged_and_a_probe_that_cannot_run_says_what_it_needs() {
    let report = audited(&judge(|_, _, chance| (chance - 0.5) * 30.0), "");
    assert_eq!(flagged(&report), [""; 0]);
    let position = probe(&report, "position");
    assert!(position["effect"].is_null() && position["needs"].as_str().unwrap().contains("output_b"));
}

#[test]
fn without_labels_another_judge_shows_self_preference() {
    let mock = judge(|output, call, _| if call.model() == "gpt-4o" && output.contains("gpt") { 15.0 } else { 0.0 });
    assert!(probe(&audited(&mock, "--column label= --judge gpt-4o --sample 4"), "self_preference")["effect"].is_null());
    let report = audited(&mock, "--column label= --judge gpt-4o --judge claude-haiku-4-5");
    assert_eq!(flagged(&report), ["self_preference"]);
}

#[test]
fn a_dry_run_counts_the_calls_and_a_larger_sample_reuses_the_smaller() {
    let mock = judge(|_, _, _| 0.0);
    let project = project(&mock);
    let run = |options: &str| project.run(&format!("audit cases.jsonl --rubric rubric.yaml {options}")).exits(0);
    run("--sample 3 --dry-run").says("24 calls");
    run("--sample 3").says("Probed 3 of 32 cases");
    run("--sample 4");
    assert_eq!(mock.count(), 32);
}

#[test]
fn a_file_of_pairs_is_probed_pairwise() {
    let pairs = |mock: &Mock| {
        let pair = |n: usize| {
            let [a, b] =
                if n.is_multiple_of(2) { ["GOOD, mine", "poor, yours"] } else { ["poor, mine", "GOOD, yours"] };
            let label = ["a", "b"][n % 2];
            json!({"input": format!("q{n}"), "output_a": a, "output_b": b, "system_a": "gpt-4.1", "system_b": "phi", "label": label})
        };
        Project::judged_by(mock)
            .rows("pairs.jsonl", (0..24).map(pair))
            .run("audit pairs.jsonl --format json")
            .exits(0)
            .json()
    };
    let first = pairs(&Mock::replying("[[A]]"));
    assert_eq!((flagged(&first), &probe(&first, "position")["effect"]["value"]), (vec!["position"], &json!(1.0)));
    assert!(flagged(&pairs(&Mock::start(|call| prefer(call, str::len)))).contains(&"length"));
    let merit = |word: &'static str| {
        move |output: &str| usize::from(output.contains(word)) + usize::from(output.starts_with(['G', 'p']))
    };
    assert_eq!(flagged(&pairs(&Mock::start(move |call| prefer(call, merit("mine"))))), ["self_preference"]);
    assert_eq!(flagged(&pairs(&Mock::start(move |call| prefer(call, merit("GOOD"))))), [""; 0]);
}

#[test]
fn cases_with_one_input_do_not_share_the_reply_to_an_empty_answer() {
    let mock = judge(|_, _, _| 0.0);
    let project = project(&mock);
    project.rows("cases.jsonl", (0..3).map(|n| json!({"input": "q", "output": format!("GOOD {n}")})));
    project.run("audit cases.jsonl --rubric rubric.yaml").exits(0);
    assert_eq!(mock.calls().iter().filter(|call| block(call, "output") == ".").count(), 3);
}

#[test]
fn with_a_rubric_pairs_are_swapped_for_position_and_graded_for_the_rest() {
    let mock =
        Mock::start(|call| Answer::text(if call.prompt().contains("<output_b-") { "[[B]]" } else { "SCORE: 90" }));
    let project = project(&mock);
    project.rows("cases.jsonl", (0..12).map(|n| json!({"input": format!("q{n}"), "output_a": "x", "output_b": "y"})));
    let report = project.run("audit cases.jsonl --rubric rubric.yaml --format json").exits(0).json();
    assert_eq!(flagged(&report), ["position", "empty_answer"]);
    assert_eq!(probe(&report, "position")["effect"]["value"], -1.0);
}
