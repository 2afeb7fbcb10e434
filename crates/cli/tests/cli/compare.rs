//! `assize compare`, `assize rank`, and the figures of a panel.

use std::collections::HashMap;

use assize_mock::{Answer, Call, Mock};
use serde_json::{Value, json};

use crate::harness::{Project, data};

/// The text of the prompt's block called `name`.
pub fn block(call: &Call, name: &str) -> String {
    let prompt = call.prompt();
    let start = prompt.split_once(&format!("<{name}-")).unwrap().1.split_once(">\n").unwrap().1;
    start.split_once(&format!("\n</{name}-")).unwrap().0.to_owned()
}

/// Prefers the output that `merit` puts higher.
pub fn prefer(call: &Call, merit: impl Fn(&str) -> usize) -> Answer {
    let order = merit(&block(call, "output_a")).cmp(&merit(&block(call, "output_b")));
    Answer::text(["[[B]]", "[[C]]", "[[A]]"][(order as i8 + 1) as usize])
}

fn by_stars() -> Mock {
    Mock::start(|call| prefer(call, |output| output.matches('*').count()))
}

fn pair(n: usize, a: &str, b: &str) -> Value {
    json!({"id": format!("p{n}"), "input": format!("question {n}?"), "output_a": a, "output_b": b})
}

fn counts(report: &Value) -> [u64; 5] {
    ["a", "b", "tie", "flipped", "errors"].map(|key| report["summary"][key].as_u64().unwrap())
}

fn systems(report: &Value) -> Vec<&str> {
    report["ranking"].as_array().unwrap().iter().map(|ranked| ranked["system"].as_str().unwrap()).collect()
}

fn lines(name: &str) -> Vec<Value> {
    std::fs::read_to_string(data(name)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_judge_that_always_picks_the_first_output_flips_every_pair() {
    let mock = Mock::replying("[[A]]");
    let project = Project::judged_by(&mock);
    project.rows("pairs.jsonl", (0..10).map(|n| pair(n, "one", "other")));
    let report = project.run("compare pairs.jsonl --format json").exits(0).json();
    assert_eq!((counts(&report), mock.count()), ([0, 0, 0, 10, 0], 20));
    let rates = ["first_position_rate", "win_rate", "consistency"].map(|key| report["summary"][key]["value"].clone());
    assert_eq!(rates, [1.0, 0.5, 0.0]);
}

#[test]
fn wins_ties_and_identical_outputs_make_the_win_rate_that_is_gated() {
    let mock = by_stars();
    let project = Project::judged_by(&mock);
    let others = [pair(17, "*", "no"), pair(18, "so", "so so"), pair(19, "same", "same")];
    project.rows("pairs.jsonl", (0..17).map(|n| pair(n, "no", "*")).chain(others));
    let report = project.run("compare pairs.jsonl --format json --output-file pairs.html").exits(0).json();
    assert_eq!((counts(&report), mock.count()), ([1, 17, 2, 0, 0], 38));
    assert_eq!((&report["summary"]["win_rate"]["value"], &report["cases"][17]["winner"]), (&json!(0.9), &json!("a")));
    assert!(project.read("pairs.html").contains("so so"));

    project.run("compare pairs.jsonl --min-win-rate 0.9").exits(0).says("B is better.");
    project.run("compare pairs.jsonl --min-win-rate 0.91").exits(1);
    project.run("show latest p17").exits(0).says("B first").says("[[B]]");
    assert_eq!(mock.count(), 38);
}

#[test]
fn an_error_is_no_win_and_leaves_a_close_gate_undecided() {
    let mock = Mock::start(|call| match block(call, "output_a").as_str() {
        "odd" => Answer::text("Both have merits."),
        _ => prefer(call, str::len),
    });
    let project = Project::judged_by(&mock);
    project.rows("pairs.jsonl", [pair(0, "a", "long"), pair(1, "a", "odd")]);
    let report = project.run("compare pairs.jsonl --format json").exits(3).json();
    assert_eq!((counts(&report), &report["summary"]["win_rate"]["value"]), ([0, 1, 0, 0, 1], &json!(1.0)));
    project.run("compare pairs.jsonl --min-win-rate 0.5").exits(0);
    project.run("compare pairs.jsonl --min-win-rate 0.6").exits(3);
}

#[test]
fn files_are_joined_on_id_or_input_and_the_judge_never_sees_their_names() {
    let mock = by_stars();
    let project = Project::judged_by(&mock);
    project.write("alpaca.csv", "id,question,answer\n1,One?,*\n2,Two?,no\n3,Three?,no\n");
    project.write("vicuna.csv", "id,question,answer\n2,Two?,*\n1,One?,no\n");
    project
        .write("bare.csv", "question,answer\nThree?,*\nOne?,**\n")
        .write("shifted.csv", "id,question,answer\n1,Two?,x\n");

    let report = project.run("compare alpaca.csv vicuna.csv --format json").exits(0).json();
    assert_eq!([0, 1].map(|case| report["cases"][case]["winner"].clone()), ["a", "b"]);
    assert_eq!(report["summary"]["system_b"], "vicuna");
    assert!(report["summary"]["notes"][0].as_str().unwrap().contains("Left out of alpaca.csv"));
    assert_eq!(counts(&project.run("compare alpaca.csv bare.csv --format json").exits(0).json()), [0, 2, 0, 0, 0]);
    project
        .run("compare alpaca.csv shifted.csv")
        .exits(2)
        .says("has one input in alpaca.csv and another in shifted.csv");
    assert!(mock.calls().iter().all(|call| !call.raw.contains("alpaca") && !call.raw.contains("vicuna")));
}

#[test]
fn three_files_are_ranked_and_an_unbeaten_system_gets_a_finite_rating() {
    let mock = by_stars();
    let project = Project::judged_by(&mock);
    for (name, output) in [("mid", "*"), ("top", "**"), ("low", "none")] {
        project.rows(&format!("{name}.jsonl"), (0..6).map(|n| json!({"input": format!("q{n}"), "output": output})));
    }
    let report = project.run("compare mid.jsonl top.jsonl low.jsonl --format json").exits(0).json();
    assert_eq!((systems(&report), mock.count()), (vec!["top", "mid", "low"], 36));
    assert!(report["ranking"][0]["rating"]["high"].is_f64());
    assert_eq!(report["win_matrix"][0], json!([0.0, 6.0, 6.0]));
    project.run("compare mid.jsonl top.jsonl low.jsonl --min-win-rate 0.5").exits(2).says("not the same system");
}

#[test]
fn a_question_that_cannot_be_asked_is_refused_before_any_call() {
    let mock = by_stars();
    let project = Project::judged_by(&mock);
    project.rows("pairs.jsonl", [pair(0, "*", "no")]).write("typo.txt", "{{ inptu }}");
    project.run("compare pairs.jsonl --judge embedded").exits(2).says("name a chat model");
    project.run("compare pairs.jsonl --prompt typo.txt").exits(2).says("did you mean `input`?");
    project.run("compare pairs.jsonl --withhold output_b").exits(2).says("withheld");
    project
        .run("compare pairs.jsonl --dry-run --criterion Brevity")
        .exits(0)
        .says("2 calls")
        .says("Criterion: Brevity");
    project.run("compare pairs.jsonl --dry-run --rubric general").exits(0).says("- correctness (weight 1):");
    assert_eq!(mock.count(), 0);
}

#[test]
fn recorded_votes_are_read_as_people_write_them() {
    let project = Project::new();
    project.write("votes.csv", "model_a,model_b,winner\nx,y,model_a\ny,x,x\nX,Y.,A\nx,y,b\nx,y,tie\nx,y,tie\nx,y,\n");
    let report = project.run("rank votes.csv --format json").exits(0).json();
    // Four wins in six are odds of two to one.
    let lead = report["ranking"][0]["rating"]["value"].as_f64().unwrap() - 1000.0;
    assert!((lead - 200.0 * 2.0_f64.log10()).abs() < 1e-6);
    assert_eq!((systems(&report), &report["skipped"]), (vec!["x", "y"], &json!(1)));

    project.write("odd.csv", "system_a,system_b,winner\nx,y,a\nx,y,z\n");
    project.run("rank odd.csv").exits(2).says("the winner `z`");
    project.write("apart.csv", "system_a,system_b,winner\nx,y,a\nv,w,b\n");
    project.run("rank apart.csv").exits(2).says("(x, y), (v, w)");
    project.run("rank apart.csv --column winer=x").exits(2).says("did you mean `winner`?");
}

#[test]
fn a_panel_shows_who_is_lenient_and_who_sat_out() {
    let mock = Mock::start(|call| Answer::grade(call, call.model() == "gpt-4o" || !call.prompt().contains("WEAK")));
    let project = Project::judged_by(&mock);
    let case = |n: usize| {
        let (output, system) = (if n < 4 { "WEAK" } else { "fine" }, if n < 8 { "llama3" } else { "GPT-4.1" });
        json!({"input": format!("q{n}"), "output": output, "system": system})
    };
    project.rows("cases.jsonl", (0..10).map(case));
    let line =
        "judge cases.jsonl --rubric correctness --judge gpt-4o --judge claude-haiku-4-5 --judge gemini-2.5-flash";
    let report = project.run(&format!("{line} --format json")).exits(0).json();
    let (panel, lenient) = (&report["summary"]["panel"], &report["summary"]["panel"]["judges"][0]);
    assert_eq!(
        [&lenient["sat_out"], &lenient["votes"], &lenient["leniency"]["value"]],
        [&json!(2), &json!(8), &json!(0.5)]
    );
    assert!((panel["agreement"]["value"].as_f64().unwrap() - (6.0 + 4.0 / 3.0) / 10.0).abs() < 1e-9);
    project.run(line).exits(0).says("Independent votes");
}

#[test]
fn a_panel_compares_by_majority() {
    let mock =
        Mock::start(|call| if call.model() == "gpt-4o" { Answer::text("[[A]]") } else { prefer(call, str::len) });
    let project = Project::judged_by(&mock);
    project.rows("pairs.jsonl", (0..4).map(|n| pair(n, "a", "long")));
    let line = "compare pairs.jsonl --judge gpt-4o --judge claude-haiku-4-5 --judge gemini-2.5-flash --format json";
    let report = project.run(line).exits(0).json();
    assert_eq!(counts(&report), [0, 4, 0, 0, 0]);
    assert_eq!(report["summary"]["panel"]["judges"][0]["leniency"]["value"], -0.5);
}

/// Compares pairs that stand for `recorded`, before a judge that gives each order's recorded reply.
fn replay(recorded: Vec<Value>, label: impl Fn(&Value) -> Value) -> Value {
    let row = |(n, row)| json!({"input": format!("{n}"), "output_a": "ab", "output_b": "ba", "label": label(row)});
    let pairs: Vec<_> = recorded.iter().enumerate().map(row).collect();
    let mock = Mock::start(move |call| {
        let row = &recorded[block(call, "input").parse::<usize>().unwrap()];
        Answer::text(row[format!("reply_{}", block(call, "output_a"))].as_str().unwrap())
    });
    Project::judged_by(&mock).rows("pairs.jsonl", pairs).run("compare pairs.jsonl --format json").json()
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn mt_bench_replies_are_read_as_recorded() {
    let recorded = lines("mtbench_gpt4_pair.jsonl");
    let report = replay(recorded.clone(), |_| Value::Null);
    for (row, case) in recorded.iter().zip(report["cases"].as_array().unwrap()) {
        for (order, pick) in [("winner_ab", "a_first"), ("winner_ba", "b_first")] {
            assert_eq!(case["votes"][0][pick]["winner"], row[order].as_str().unwrap_or("error"), "{case}");
        }
    }
    assert_eq!(counts(&report), [18, 20, 8, 27, 2]);
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn llmbar_replays_to_the_published_accuracy_and_position_agreement() {
    let labels: HashMap<_, _> =
        lines("llmbar.jsonl").into_iter().map(|row| (row["id"].clone(), row["label"].clone())).collect();
    let replies = lines("llmbar_replies_short.jsonl");
    let published = std::fs::read_to_string(data("llmbar_published.csv")).unwrap();
    let rows: Vec<Vec<_>> =
        published.lines().filter(|l| l.contains(",GPT-4,Vanilla,")).map(|l| l.split(',').collect()).collect();
    assert_eq!(rows.len(), 5);
    for row in rows {
        let chosen = |reply: &&Value| {
            reply["judge"] == "GPT-4"
                && reply["strategy"] == "Vanilla"
                && reply["id"].as_str().unwrap().starts_with(row[0])
        };
        let summary =
            &replay(replies.iter().filter(chosen).cloned().collect(), |r| labels[&r["id"]].clone())["summary"];
        let [pairs, agreeing, accuracy] = [3, 7, 8].map(|column| row[column].parse::<f64>().unwrap());
        let [seen_accuracy, consistency] =
            ["accuracy", "consistency"].map(|key| summary[key]["value"].as_f64().unwrap());
        assert!((seen_accuracy * 100.0 - accuracy).abs() < 1e-6, "{row:?}: {summary}");
        assert!((consistency - agreeing / pairs).abs() < 1e-9, "{row:?}: {summary}");
    }
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn pandalm_ranks_to_the_reference_strengths() {
    let reference: Value = serde_json::from_slice(&std::fs::read(data("reference_values.json")).unwrap()).unwrap();
    let strengths = reference.as_object().unwrap().values().find_map(|set| set.get("bradley_terry")).unwrap();
    for column in ["label", "gpt35"] {
        let line = format!("rank {} --column winner={column} --format json", data("pandalm.jsonl").display());
        let report = Project::new().run(&line).exits(0).json();
        assert_eq!(systems(&report).len(), 5);
        for ranked in report["ranking"].as_array().unwrap() {
            let expected = strengths[column][ranked["system"].as_str().unwrap()].as_f64().unwrap();
            assert!((ranked["strength"]["value"].as_f64().unwrap() - expected).abs() < 1e-6, "{column}: {ranked}");
        }
    }
}
