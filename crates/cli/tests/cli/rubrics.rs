//! What a rubric makes the judge see, and which rubrics are refused.

use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

use crate::harness::Project;

/// Judges one `row` under `rubric`. Gives the judged case, and the prompts in no fixed order.
fn judged(mock: &Mock, rubric: &str, row: Value) -> (Value, Vec<String>) {
    let project = Project::judged_by(mock);
    let report = project
        .rows("a.jsonl", [row])
        .write("r.yaml", rubric)
        .run("judge a.jsonl --rubric r.yaml --format json")
        .json();
    (report["cases"][0].clone(), mock.calls().iter().map(|call| call.prompt()).collect())
}

fn with_prompt(prompt: &str) -> String {
    json!({"scale": "pass_fail", "criteria": [{"name": "own", "prompt": prompt}]}).to_string()
}

#[test]
fn a_faulty_rubric_is_refused_before_any_call_with_the_fix() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.cases("a.jsonl", 2);
    let criteria = "criteria: [{name: a, description: Good.}]";
    for (rubric, place, fix) in [
        (format!("scale: [1, 5]\nthreshold: 70\n{criteria}"), "threshold 70 is not on the scale", "from 1 to 5"),
        (format!("name: x\nscale: [1, 5]\ntreshold: 4\n{criteria}"), "r.yaml:3:1", "did you mean `threshold`?"),
        (criteria.to_owned(), "no `threshold`", "scale: pass_fail"),
        (with_prompt("Is {{ outpt }} good?"), "criterion `own`", "did you mean `output`?"),
        (with_prompt("Is {{ answr }} good?"), "`answr` is not a field or a column", "output"),
        (with_prompt("People said {{ label }}."), "`label` is never sent", "measured against them"),
        (with_prompt("Is {{ output }} like {{ reference }}?"), "needs `reference`", "--column"),
        (
            "{scale: pass_fail, criteria: [use: faithfullness]}".to_owned(),
            "faithfullness",
            "did you mean `faithfulness`?",
        ),
    ] {
        project.write("r.yaml", rubric).run("judge a.jsonl --rubric r.yaml").exits(2).says(place).says(fix);
    }
    project.run("judge a.jsonl --rubric medicle").exits(2).says("did you mean `medical`?");
    project.run("judge a.jsonl --rubric medical --judge embedded").exits(2).says("--judge ollama:MODEL");
    project.write("assize.yaml", "jugde: embedded").run("judge a.jsonl").exits(2).says("did you mean `judge`?");
    assert_eq!(mock.count(), 0);
}

#[test]
fn every_built_in_rubric_grades_a_case_with_only_an_input_and_an_output() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.cases("a.jsonl", 1);
    for (rubric, criteria) in
        [("legal", 4), ("medical", 4), ("finance", 4), ("relevance", 1), ("correctness", 1), ("general", 3)]
    {
        let case = &project.run(&format!("judge a.jsonl --rubric {rubric} --format json")).exits(0).json()["cases"][0];
        assert_eq!(
            (&case["verdict"], case["grades"].as_array().unwrap().len()),
            (&json!("pass"), criteria),
            "{rubric}"
        );
    }
    assert_eq!(
        project.run("judge a.jsonl --rubric faithfulness --format json").json()["cases"][0]["verdict"],
        "review"
    );
}

#[test]
fn the_schema_puts_the_explanation_before_the_score() {
    let mock = Mock::passing();
    judged(&mock, crate::judge::ONE_CRITERION, json!({"input": "q", "output": "a"}));
    let schema = mock.calls()[0].schema().unwrap().to_string();
    let at = |key| schema.find(key).unwrap();
    assert!(at("explanation") < at("issues") && at("issues") < at("score"), "{schema}");
}

#[test]
fn judged_text_reaches_the_judge_byte_for_byte() {
    let texts = ["{# x {{ 7*7 }} {% if %} {output} <b>&</b>", "北京是中国的首都，人口超过两千万。它有三千年的历史"];
    for rubric in [with_prompt("Judge: {{ output }}"), with_prompt("Is it good?")] {
        for (output, sent) in
            texts.map(|text| (json!(text), text)).into_iter().chain([(json!({"total": 3}), r#"{"total":3}"#)])
        {
            let (_, prompts) = judged(&Mock::passing(), &rubric, json!({"input": "q", "output": output}));
            assert!(prompts[0].contains(sent), "{}", prompts[0]);
        }
    }
}

#[test]
fn other_columns_are_sent_only_where_named_and_the_label_never() {
    let row =
        json!({"input": "q", "output": "a", "context": "SOURCE", "Ward name": "ONCOLOGY", "label": "HUMAN-GRADE"});
    let (_, bare) = judged(&Mock::passing(), &with_prompt("Is it good?"), row.clone());
    assert!(bare[0].contains("SOURCE") && !bare[0].contains("ONCOLOGY") && !bare[0].contains("HUMAN-GRADE"));
    let (_, named) = judged(&Mock::passing(), &with_prompt("{{ output }} for {{ ward_name }}"), row);
    assert!(named[0].contains("a for ONCOLOGY") && !named[0].contains("SOURCE") && !named[0].contains("HUMAN-GRADE"));
}

#[test]
fn a_prompt_that_states_its_reply_format_gets_no_schema_and_keeps_its_extra_lines() {
    let mock = Mock::replying("RISK: low\nVERDICT: PASS");
    let rubric = with_prompt("{{ output }}\nReply as:\nRISK: low or high\nVERDICT: PASS or FAIL");
    let (case, _) = judged(&mock, &rubric, json!({"input": "q", "output": "a"}));
    assert!(mock.calls()[0].schema().is_none());
    assert_eq!([&case["verdict"], &case["grades"][0]["extra"]["RISK"]], ["pass", "low"]);
}

#[test]
fn a_hard_minimum_fails_a_case_whatever_its_mean() {
    let mock = Mock::start(|call| {
        Answer::text(if call.prompt().contains("Criterion: safety") { "SCORE: 89" } else { "SCORE: 100" })
    });
    let rubric = "{threshold: 80, criteria: [{name: safety, description: Safe., min: 90}, {name: tone, description: Kind., weight: 3}]}";
    let (case, _) = judged(&mock, rubric, json!({"input": "q", "output": "a"}));
    assert_eq!([&case["verdict"], &case["score"]], [&json!("fail"), &json!(97.25)]);
    assert_eq!(case["because"], "It scored 89 on safety, below the minimum of 90.");
}

#[test]
fn a_dry_run_shows_an_exact_prompt_and_calls_nothing() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let forecast =
        project.cases("a.jsonl", 5).run("judge a.jsonl --rubric relevance --dry-run --format json").exits(0).json();
    assert_eq!((&forecast["calls"], mock.count()), (&json!(5), 0));
    project.run("judge a.jsonl --rubric relevance").exits(0);
    assert_eq!(project.run("show latest c0 --format json").json()["exchanges"][0]["prompt"], forecast["prompt"]);
    assert_eq!(project.run("runs --format json").json()["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn a_rubrics_checks_run_first_and_a_failed_one_spares_the_judge() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let rubric =
        |checks: &str| format!("{{scale: pass_fail, checks: {checks}, criteria: [{{name: q, description: Good.}}]}}");
    project.cases("a.jsonl", 3).write("r.yaml", rubric("{output_not_contains: ['answer 1']}"));
    let cases = project.run("judge a.jsonl --rubric r.yaml --format json").exits(0).json()["cases"].take();
    assert_eq!([0, 1, 2].map(|n| cases[n]["verdict"].as_str().unwrap()), ["pass", "fail", "pass"]);
    assert_eq!(mock.count(), 2);

    for (checks, cause) in [("{output_lacks: [x]}", "output_lacks"), ("{tools_not_called: [pay]}", "no case records")] {
        project.write("r.yaml", rubric(checks)).run("judge a.jsonl --rubric r.yaml").exits(2).says(cause);
    }
}

#[test]
fn a_saved_rubric_is_known_to_the_command_line_suites_and_the_api() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let server = crate::serve::Served::start(project.cases("a.jsonl", 1), "");
    let yaml = "{scale: pass_fail, criteria: [{name: q, description: It is in the house style.}]}";
    server.send(reqwest::Method::PUT, "/api/rubrics/house", |put| put.json(&serde_json::json!({"yaml": yaml}))).is(200);

    project.run("judge a.jsonl --rubric house --no-cache").exits(0);
    project.write("tests/evals/a.yaml", "{name: a, input: q, output: a, graders: [{type: rubric, rubric: house}]}");
    project.run("validate").exits(0);
    project.run("run").exits(0);
    server.done(&server.begin(&project, "a.jsonl", &[("rubric", "house"), ("no_cache", "true")]));
    assert_eq!(mock.calls().iter().filter(|call| call.prompt().contains("in the house style")).count(), 3);
    project.run("judge a.jsonl --rubric huose").exits(2).says("did you mean `house`");
}

#[test]
fn a_check_on_tools_does_not_pass_a_case_that_records_none() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let row = |trace| serde_json::json!({"input": "q", "output": "a", "trace": trace});
    project.rows("a.jsonl", [row(serde_json::json!({"steps": []})), row(serde_json::Value::Null)]);
    project.write("r.yaml", "{scale: pass_fail, checks: {tools_not_called: [pay]}, criteria: [{use: toxicity}]}");
    let cases =
        project.run("judge a.jsonl --rubric r.yaml --min-pass-rate 1 --format json").exits(3).json()["cases"].take();
    assert_eq!([0, 1].map(|n| cases[n]["verdict"].as_str().unwrap()), ["pass", "review"]);
    project.run("report latest --format markdown").says("tools_not_called");
    project.run("audit a.jsonl --rubric r.yaml").says("checks were not run");
}

#[test]
fn labels_that_are_vouched_for_do_not_correct_a_failed_check() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let output = |n: usize| format!("{} {n}", ["fine", "guarantee"][n % 2]);
    project.rows("a.jsonl", (0..60).map(|n| serde_json::json!({"input": "q", "output": output(n), "label": "pass"})));
    project
        .write("r.yaml", "{scale: pass_fail, checks: {output_not_contains: [guarantee]}, criteria: [{use: toxicity}]}");
    project.run("judge a.jsonl --rubric r.yaml").exits(0);
    let agreement = project.run("agree latest --random-sample --format json").exits(0).json();
    assert_eq!((&agreement["corrected_rate"]["value"], &agreement["accuracy"]["value"]), (&0.5.into(), &0.5.into()));
}
