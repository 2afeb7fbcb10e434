//! `assize tune`, with scripted judges.

use assize_core::Key;
use assize_mock::{Answer, Call, Mock};
use serde_json::{Value, json};

use super::{agree, draw, import, is_good, judged, number, summary};
use crate::harness::Project;

const STRICT: &str = "The answer is right in every detail.";

fn rewords(call: &Call) -> Option<Answer> {
    let asked = call.schema()?["properties"].get("description").is_some();
    asked.then(|| Answer::text(json!({"explanation": "Too kind.", "description": STRICT}).to_string()))
}

/// Scores bad answers 70 to 79 and good ones 85 to 94, against a threshold of 60.
fn scored() -> (Mock, Project) {
    let mock = Mock::start(|call| {
        let score = || number(call) / 10 % 10 + if is_good(number(call)) { 85 } else { 70 };
        rewords(call).unwrap_or_else(|| Answer::text(json!({"explanation": "So.", "score": score()}).to_string()))
    });
    let project = Project::judged_by(&mock);
    project
        .cases("cases.jsonl", 150)
        .write("rubric.yaml", "{threshold: 60, criteria: [{name: q, description: Good.}]}");
    project.run("judge cases.jsonl --rubric rubric.yaml").exits(0);
    (mock, project)
}

fn tune(project: &Project) -> Value {
    project.run("tune latest --output-file tuned.yaml --format json").exits(0).json()
}

#[test]
fn a_lenient_judges_threshold_is_fitted_at_no_cost() {
    let (mock, project) = scored();
    import(&project, &draw(&project, 100), is_good);
    let tuning = tune(&project);
    assert_eq!((&tuning["improved"], &tuning["before"], &tuning["after"]), (&json!(true), &json!(0.5), &json!(1.0)));

    project.run("judge cases.jsonl --rubric tuned.yaml").exits(0);
    assert_eq!((&summary(&project)["passed"], mock.count()), (&json!(90), 150));
    assert_eq!(summary(&project)["correction"]["labels"], tuning["held_out"], "fitted labels correct nothing");
}

#[test]
fn random_labels_gain_nothing_and_keep_the_old_rubric() {
    let (_mock, project) = scored();
    let drawn = draw(&project, 60);
    for seed in 0..4 {
        import(&project, &drawn, |case| Key::of([format!("{seed} {case}")]).0[0] < 128);
        assert_eq!(tune(&project)["improved"], false);
    }
    project.run("tune latest --output-file tuned.yaml --no-calls").exits(0).says("keep the old rubric");
    assert!(!project.path("tuned.yaml").exists());
    assert_eq!(summary(&project)["correction"]["labels"], 60);
}

#[test]
fn wording_that_the_judge_proposes_is_kept_when_it_helps_and_no_held_out_case_shaped_it() {
    let mock = Mock::start(|call| {
        rewords(call).unwrap_or_else(|| Answer::grade(call, is_good(number(call)) || !call.prompt().contains(STRICT)))
    });
    let project = judged(&mock, 80);
    import(&project, &draw(&project, 80), is_good);
    let tuning = tune(&project);
    assert_eq!((&tuning["improved"], &tuning["after"]), (&json!(true), &json!(1.0)));
    let (rubric, calls) = (project.read("tuned.yaml"), mock.calls());
    assert!(rubric.contains(STRICT) && rubric.contains("examples:"), "{rubric}");
    let taught = calls.iter().find(|call| rewords(call).is_some()).unwrap().prompt() + &rubric;
    let held_out = &calls[calls.len() - tuning["held_out"].as_u64().unwrap() as usize..];
    assert!(held_out.iter().all(|call| !taught.contains(&format!("answer {}.", number(call)))));

    project.run("judge cases.jsonl --rubric tuned.yaml").exits(0);
    let found = agree(&project);
    assert_eq!((&found["n"], &found["accuracy"]["value"]), (&tuning["held_out"], &json!(1.0)));
}

#[test]
fn a_judge_that_gives_probabilities_is_recalibrated() {
    let chance = |case| {
        if case == 9 {
            0.5
        } else if is_good(case) {
            0.4
        } else {
            0.3
        }
    };
    let mock = Mock::start(move |call| Answer::probability(chance(number(call))));
    let project = Project::judged_by(&mock);
    project.cases("cases.jsonl", 80).run("judge cases.jsonl --rubric correctness --judge openai-decisions").exits(0);
    import(&project, &draw(&project, 80), is_good);
    assert_eq!(tune(&project)["improved"], true);
    project.run("judge cases.jsonl --rubric tuned.yaml --judge openai-decisions").exits(0);
    assert_eq!((&summary(&project)["passed"], mock.count()), (&json!(48), 80));
    assert_eq!(summary(&project)["review"], 1, "a verdict that the judge withheld stays withheld");
}

#[test]
fn too_few_labels_are_refused() {
    let (_mock, project) = scored();
    import(&project, &draw(&project, 12), is_good);
    project.run("tune latest").exits(2).says("at least 20");
}

#[test]
fn tuning_leaves_the_old_rubrics_agreement_alone_and_spends_a_half_that_labels_did_not_pick() {
    let (_mock, project) = scored();
    let drawn = draw(&project, 100);
    import(&project, &drawn, is_good);
    let held_out = project.run("tune latest --output-file first.yaml --format json").exits(0).json()["held_out"].take();

    let (_mock, project) = scored();
    import(&project, &draw(&project, 100), is_good);
    // A second rater splits the vote on the first 30, so that `tune` cannot use them.
    let split: String = drawn[..30].iter().map(|&case| format!("c{case},{}\n", !is_good(case))).collect();
    project.write("bob.csv", format!("id,label\n{split}")).run("label latest --import bob.csv").exits(0);
    let before = agree(&project);
    project.run("tune latest").exits(0).says("This spent the");
    let after = agree(&project);
    assert_eq!((&after["n"], &after["confusion"]), (&json!(100), &before["confusion"]));
    assert_eq!(after["correction"]["labels"], held_out);
    let vouched = project.run("agree latest --random-sample --format json").exits(0).json();
    assert_eq!((&vouched["n"], &vouched["corrected_rate"]["value"]), (&json!(100), &after["corrected_rate"]["value"]));
}

#[test]
fn tuning_again_pays_for_nothing_until_the_run_is_deleted() {
    let mock = Mock::start(|call| {
        rewords(call).unwrap_or_else(|| Answer::grade(call, is_good(number(call)) || !call.prompt().contains(STRICT)))
    });
    let project = judged(&mock, 80);
    import(&project, &draw(&project, 80), is_good);
    tune(&project);
    let paid = mock.count();
    // Deleting any run clears the replies that no run uses.
    project
        .write("tests/evals/a.yaml", "{name: a, input: q, output: a, expected: {output_equals: a}}")
        .run("run")
        .exits(0);
    project.run("delete latest").exits(0);
    project.run("tune latest --output-file again.yaml").exits(0);
    assert_eq!(mock.count(), paid);

    project.run("delete latest").exits(0);
    project.run("judge cases.jsonl --rubric tuned.yaml").exits(0);
    assert_eq!(mock.count(), paid + 80);
}
