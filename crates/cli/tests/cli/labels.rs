//! Labels, agreement and tuning, from the command line.

mod columns;
mod other_columns;
mod raters;
mod sheets;
mod tables;
mod tuning;

use assize_analysis::labels::{Decision, Form, Given, review};
use assize_core::Verdict;
use assize_mock::{Answer, Call, Mock};
use assize_store::Store;
use serde_json::{Value, json};

use crate::harness::Project;

/// The number of the case that a call asks about. Worked examples come before it.
fn number(call: &Call) -> usize {
    let prompt = call.prompt();
    prompt.rsplit_once("answer ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok()).unwrap()
}

/// People pass six cases in ten.
fn is_good(case: usize) -> bool {
    case % 10 < 6
}

/// Passes eight cases in ten: the good ones, and half of the rest.
fn lenient() -> Mock {
    Mock::start(|call| Answer::grade(call, number(call) % 10 < 8))
}

/// A project with a run of `cases` under the rubric `correctness`.
fn judged(mock: &Mock, cases: usize) -> Project {
    let project = Project::judged_by(mock);
    project.cases("cases.jsonl", cases).run("judge cases.jsonl --rubric correctness").exits(0);
    project
}

/// Draws `size` cases of the latest run into sheet.csv, and gives their numbers in the order drawn.
fn draw(project: &Project, size: usize) -> Vec<usize> {
    let drawn = project.run(&format!("label latest --sample {size} --output-file sheet.csv --force --format json"));
    let ids = drawn.exits(0).json()["drawn"].take();
    ids.as_array().unwrap().iter().map(|id| id.as_str().unwrap()[1..].parse().unwrap()).collect()
}

fn import(project: &Project, cases: &[usize], passes: impl Fn(usize) -> bool) {
    let rows: String = cases.iter().map(|&case| format!("c{case},{}\n", passes(case))).collect();
    project.write("ann.csv", format!("id,label\n{rows}")).run("label latest --import ann.csv").exits(0);
}

fn agree(project: &Project) -> Value {
    project.run("agree latest --format json").exits(0).json()
}

fn summary(project: &Project) -> Value {
    project.run("report latest --format json").json()["summary"].take()
}

/// Asserts the rate that the labels of `drawn` imply for [`lenient`], whose failures are all right.
#[track_caller]
fn corrects(estimate: &Value, drawn: &[usize]) {
    let among = |kept: fn(usize) -> bool| drawn.iter().filter(|case| kept(**case)).count() as f64;
    let expected = 0.8 * among(is_good) / among(|case| case % 10 < 8);
    assert!((estimate["value"].as_f64().unwrap() - expected).abs() < 1e-9, "{estimate} is not {expected}");
}

#[test]
fn a_labelled_sample_corrects_the_headline_and_decides_the_gate() {
    let mock = lenient();
    let project = judged(&mock, 300);
    project.run("report latest --min-pass-rate 0.75").exits(0);
    let drawn = draw(&project, 100);
    import(&project, &drawn, is_good);

    let (found, summary) = (agree(&project), summary(&project));
    corrects(&found["corrected_rate"], &drawn);
    assert_eq!((&found["n"], &found["corrected_rate"]), (&json!(100), &summary["corrected_rate"]));
    assert_eq!(summary["pass_rate"]["value"], 0.8);
    project.run("agree latest").says("The judge is lenient by").says("It passed every criterion");
    project.run("report latest --min-pass-rate 0.75").exits(1).says("Corrected pass rate").says("is below 75%");
    project.run("runs").says("pass, corrected");
    // The same cases again are the same population, so the sample still holds.
    project.run("judge cases.jsonl --rubric correctness --min-pass-rate 0.75").exits(1).says("drawn at random");
}

#[test]
fn labels_that_someone_picked_give_agreement_and_no_corrected_rate() {
    let mock = lenient();
    let project = judged(&mock, 200);
    let failures: Vec<_> = (0..200).filter(|case| !is_good(*case)).collect();
    import(&project, &failures, is_good);
    assert_eq!((&agree(&project)["n"], &agree(&project)["corrected_rate"]), (&json!(80), &Value::Null));
    // Some of them now lie in a sample, but they are still no random part of it.
    draw(&project, 100);
    assert_eq!(summary(&project)["corrected_rate"], Value::Null);
    project.run("report latest --min-pass-rate 0.6").exits(0).says("do not correct the rate");
    // However they were picked, 80 failures in 200 leave at most 60%.
    project.run("report latest --min-pass-rate 0.75").exits(1).says("at most 60%");
}

#[test]
fn a_sheet_that_skips_the_judges_failures_corrects_nothing() {
    let mock = lenient();
    let project = judged(&mock, 200);
    let passes: Vec<_> = draw(&project, 100).into_iter().filter(|case| case % 10 < 8).collect();
    import(&project, &passes, is_good);
    assert_eq!(agree(&project)["corrected_rate"], Value::Null);
}

#[test]
fn the_top_of_a_sheet_is_a_sample_too_and_a_larger_one_extends_it() {
    let mock = lenient();
    let project = judged(&mock, 200);
    let (first, all) = (draw(&project, 40), draw(&project, 120));
    assert_eq!(first, all[..40]);
    import(&project, &first, is_good);
    assert_eq!(summary(&project)["correction"]["labels"], 40);
    corrects(&summary(&project)["corrected_rate"], &first);
    project.run("label latest --sample 120 --unlabelled").exits(0).says("Wrote 80 cases");
}

#[test]
fn the_next_command_adds_as_many_cases_as_the_advice_asks_for() {
    let mock = lenient();
    let project = judged(&mock, 500);
    import(&project, &draw(&project, 100), is_good);
    let found = agree(&project);
    let (more, size) = (&found["more_labels"], &found["next_sample"]);
    project
        .run("agree latest")
        .says(&format!("Label about {more} more"))
        .says(&format!("--sample {size} --unlabelled"));
    project.run(&format!("label latest --sample {size} --unlabelled")).exits(0).says(&format!("Wrote {more} cases"));
}

#[test]
fn a_later_run_is_corrected_by_the_measured_errors_under_the_same_judge_only() {
    let mock = lenient();
    let project = judged(&mock, 300);
    // With every case labelled, the error rates are exact.
    import(&project, &draw(&project, 300), is_good);
    project.cases("more.jsonl", 400);
    project
        .run("judge more.jsonl --rubric correctness --min-pass-rate 0.75")
        .exits(1)
        .says("This assumes that it errs");
    corrects(&summary(&project)["corrected_rate"], &Vec::from_iter(0..400));
    assert_eq!(agree(&project)["n"], 300, "labels follow a case's content");

    project.run("judge more.jsonl --rubric correctness --judge openai:gpt-4o --min-pass-rate 0.65").exits(0);
    assert_eq!(summary(&project)["corrected_rate"], Value::Null);
    project.run("judge more.jsonl --rubric relevance").exits(0);
    project.run("agree latest").exits(2).says("has a label");
}

#[test]
fn a_suites_run_leads_with_the_corrected_rate_too() {
    let project = Project::new();
    let case = |n: usize| json!({"name": format!("c{n}"), "input": "?", "output": format!("answer {n}."), "expected": {"output_contains": ["answer"]}});
    project.write("s.yaml", json!({"cases": Vec::from_iter((0..20).map(case))}).to_string()).run("run s.yaml").exits(0);
    let drawn = project.run("label latest --output-file sheet.csv --format json").exits(0).json()["drawn"].take();
    let rows = drawn.as_array().unwrap().iter().enumerate().map(|(turn, id)| json!({"id": id, "label": turn < 15}));
    project.rows("ann.jsonl", rows).run("label latest --import ann.jsonl").exits(0);
    project.run("report latest --min-pass-rate 0.9").exits(1).says("Corrected pass rate 75%");
    project.run("run s.yaml").exits(1).says("labels fail 5; every case must pass");
}

#[test]
fn a_judge_near_chance_corrects_no_later_run() {
    let mock = Mock::start(|call| Answer::grade(call, number(call).is_multiple_of(2)));
    let project = judged(&mock, 150);
    import(&project, &draw(&project, 100), is_good);
    project.cases("more.jsonl", 160).run("judge more.jsonl --rubric correctness").exits(0).says("too near chance");
    assert_eq!(summary(&project)["corrected_rate"], Value::Null);
}

#[test]
fn a_label_column_in_the_judged_file_is_measured_and_corrects_only_when_vouched_for() {
    let mock = lenient();
    let project = Project::judged_by(&mock);
    let row = |case: usize| {
        let label = (case < 50).then_some(if is_good(case) { "Yes" } else { "no" });
        json!({"input": "question?", "output": format!("answer {case}."), "label": label})
    };
    project.rows("cases.jsonl", (0..100).map(row)).run("judge cases.jsonl --rubric correctness").exits(0);
    let found = agree(&project);
    assert_eq!((&found["confusion"], &found["corrected_rate"]), (&json!([[10, 10], [0, 30]]), &Value::Null));
    assert_eq!(project.run("agree latest --random-sample --format json").json()["corrected_rate"]["value"], 0.6);
}

#[tokio::test]
async fn an_override_stands_beside_the_verdict_and_becomes_a_suite_case() {
    let mock = lenient();
    let project = judged(&mock, 10);
    let store = Store::open(&project.store()).await.unwrap();
    let (store, run) = (&store, store.run("latest").await.unwrap());
    let decide = |verdict, reason: &str, answer: Option<&str>| Decision {
        reviewer: "Ann".into(),
        verdict,
        reason: reason.into(),
        answer: answer.map(Into::into),
    };
    assert!(review(store, &run, "c6", decide(Verdict::Fail, " ", None)).await.unwrap_err().message.contains("reason"));
    assert!(review(store, &run, "c0", decide(Verdict::Pass, "", None)).await.unwrap().confirms());
    review(store, &run, "c6", decide(Verdict::Pass, "", None)).await.unwrap();
    review(store, &run, "c6", decide(Verdict::Fail, "The dose is wrong.", Some("Take 5 mg."))).await.unwrap();

    let history: Vec<_> = store.reviews_at(&run, &[6]).await.unwrap().iter().map(|r| (r.judged, r.verdict)).collect();
    assert_eq!(history, [(Verdict::Pass, Verdict::Pass), (Verdict::Pass, Verdict::Fail)]);
    assert_eq!((&summary(&project)["passed"], &agree(&project)["corrected_rate"]), (&json!(8), &Value::Null));

    project.run("show latest c6").exits(0).says("c6 pass fail Ann,").says("The dose is wrong.");

    project.run("label latest --export-gold gold.yaml").exits(0).says("1 approved, 1 corrected");
    project.run("validate gold.yaml").says("2 cases");
    let suite: Value = assize_core::yaml::parse(&project.read("gold.yaml"), "gold.yaml").unwrap();
    let references: Vec<_> =
        suite["cases"].as_array().unwrap().iter().map(|case| &case["reference_output"][0]).collect();
    assert_eq!(references, ["answer 0.", "Take 5 mg."]);
}

#[tokio::test]
async fn a_page_walks_each_rater_through_the_same_sample() {
    let mock = lenient();
    let project = judged(&mock, 10);
    let store = Store::open(&project.store()).await.unwrap();
    let run = store.run("latest").await.unwrap();
    let form = Form::of(&store, &run).await.unwrap();
    assert_eq!(form.draw(50).await.unwrap(), 10);
    let given = Given { ratings: [("label".to_owned(), "Y".to_owned())].into(), ..Given::default() };
    form.save("Ann", &form.item(0).await.unwrap().id, &given).await.unwrap();
    assert_eq!(form.progress("Ann").await.unwrap().next, Some(1));
    assert_eq!(form.progress("Bob").await.unwrap().next, Some(0));
    assert!(form.item(10).await.is_err());
}
