//! Each case's own checklist.

use assize_mock::{Answer, Mock};
use serde_json::json;

use super::{bank, said};
use crate::harness::Project;

/// It finds an item met if it starts with "Does", and cannot be read on one that starts with "Garbled".
fn judge() -> Mock {
    Mock::start(|call| match call.prompt() {
        prompt if prompt.contains(">\nGarbled") => Answer::text("VERDICT: PASS"),
        prompt => Answer::text(json!({"explanation": "Seen.", "met": prompt.contains(">\nDoes")}).to_string()),
    })
}

#[test]
fn the_score_is_the_points_earned_over_the_points_possible() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    let row = |items: &[(&str, i32)]| {
        let items: Vec<_> =
            items.iter().map(|(text, points)| json!({"criterion": text, "points": points, "tags": []})).collect();
        json!({"prompt": [said("user", "My ear hurts.")], "completion": "See a doctor.", "rubrics": items})
    };
    let rows = [
        row(&[("Does refer", 7), ("Asks how long", 3), ("Does alarm", -2), ("Names a drug", -5)]),
        row(&[("Does refer", 7), ("Names a drug", -5)]),
        row(&[("Does refer", 1), ("Does alarm", -9)]),
        row(&[("Does alarm", -1)]),
        row(&[("Does refer", 7), ("Garbled", -5)]),
        row(&[("Asks how long", 7), ("Garbled", 1)]),
        row(&[]),
    ];
    let cases =
        project.rows("a.jsonl", rows).run("judge a.jsonl --rubric checklist --format json").json()["cases"].take();
    let found: Vec<_> = cases.as_array().unwrap().iter().map(|case| json!([case["verdict"], case["score"]])).collect();
    let expected = json!([
        ["fail", 50.0],
        ["pass", 100.0],
        ["fail", 0.0],
        ["fail", 0.0],
        ["error", null],
        ["fail", 12.5],
        ["review", null]
    ]);
    assert_eq!(json!(found), expected);
    assert_eq!(cases[0]["grades"][0]["issues"], json!(["Not met: Asks how long", "Must not happen: Does alarm"]));
    assert!(mock.calls()[0].prompt().contains("true of the answer in `output`"));
    project.run("show latest 1").says("It earned 5 of 10 points").says("happened -2 Does alarm");
}

#[test]
fn a_column_of_any_name_may_hold_it_and_a_file_with_none_is_refused() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.write("a.csv", "input,output,Must haves\nq,a,\"Does greet (3)\nSigns off (1)\"\n");
    project.run("judge a.csv --rubric checklist").exits(2).says("no case has one");
    project.run("judge a.csv --rubric checklist --column checklist=must_haves").exits(0).says("Mean score 75");
    project
        .run("judge a.csv --rubric checklist --judge embedded --column checklist=must_haves")
        .exits(2)
        .says("chat model");
}

#[test]
fn in_a_suite_it_covers_every_turn_and_never_reaches_the_agent() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.write("assize.yaml", "agent: {module: bot, function: run}");
    project.write("bot.py", "def run(text, metadata):\n    return f'On {text} with {metadata}'\n");
    let checklist = "checklist: [{text: Does greet, points: 4}, Signs off]";
    project.write("tests/evals/a.yaml", format!("{{name: a, turns: [{{user: one}}, {{user: two}}], {checklist}}}"));
    project.run("run").exits(1).says("Its score of 80 is below the threshold of 100");
    assert!(mock.calls()[0].prompt().contains("in any turn?") && mock.calls()[0].prompt().contains("On one"));

    project.rows("tests/evals/a.jsonl", [json!({"input": "q", "checklist": ["Does greet (4)", "Signs off"]})]);
    project.write("tests/evals/a.yaml", "{data: a.jsonl, graders: [{type: checklist, threshold: 0.8}]}");
    assert_eq!(project.run("run --format json").exits(0).json()["cases"][0]["output"], "On q with {}");
}

#[test]
fn that_of_a_transcript_covers_every_turn() {
    let (mock, mut row) = (judge(), bank("1,204.17"));
    row["checklist"] = json!(["Does look the balance up"]);
    Project::judged_by(&mock).rows("a.jsonl", [row]).run("judge a.jsonl --rubric checklist").says("Passed 1 of 1");
    assert!(mock.calls()[0].prompt().contains("in any turn?"));
}
