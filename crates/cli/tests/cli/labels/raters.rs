//! Agreement with several raters, who split on some cases. The figures written here are scikit-learn's.

use serde_json::{Value, json};

use super::{agree, columns::judged_with, is_good, lenient};
use crate::{harness::Project, serve::Served};

/// Ann and Bob split on 30 of 100 cases. On the other 70, the judge's accuracy is 86% and its kappa 0.70.
const TWO: [(&str, usize); 7] = [
    ("pass,pass,pass", 38),
    ("pass,pass,fail", 4),
    ("fail,fail,fail", 22),
    ("fail,fail,pass", 6),
    ("pass,fail,pass", 14),
    ("pass,fail,fail", 4),
    ("fail,pass,fail", 12),
];

/// A project with the table t.csv. Its ids are `c0`, `c1` and so on, and its `part` is `even` or `odd`.
fn table(headers: &str, rows: &[(&str, usize)]) -> Project {
    let rows = rows.iter().flat_map(|&(row, count)| std::iter::repeat_n(row, count)).enumerate();
    let rows: String = rows.map(|(at, row)| format!("c{at},{},{row}\n", ["even", "odd"][at % 2])).collect();
    let project = Project::new();
    project.write("t.csv", format!("id,part,{headers}\n{rows}"));
    project
}

fn measured(project: &Project, raters: &str) -> Value {
    project.run(&format!("agree t.csv --human {raters} --predicted judge --format json")).exits(0).json()
}

#[track_caller]
fn is(estimate: &Value, expected: f64) {
    assert!((estimate["value"].as_f64().unwrap() - expected).abs() < 1e-9, "{estimate} is not {expected}");
}

#[test]
fn the_cases_on_which_two_raters_split_count_in_every_figure() {
    let found = measured(&table("ann,bob,judge", &TWO), "ann,bob");
    assert_eq!((&found["n"], &found["confusion"]), (&json!(100), &json!([[30, 13], [12, 45]])));
    is(&found["accuracy"], 0.75);
    is(&found["kappa"], 0.4885433715220949);
    is(&found["human_rate"], 0.57);
    is(&found["leniency"], 0.01);
    is(&found["classes"]["pass"]["intervals"]["recall"], 45.0 / 57.0);
    for figure in ["n", "accuracy", "kappa"] {
        assert_eq!(found["judge_vs_rater"][figure], found[figure]);
    }
    is(&found["rater_vs_rater"]["accuracy"], 0.7);
    is(&found["rater_vs_rater"]["kappa"], 0.3880048959608323);
}

#[test]
fn a_majority_stands_where_there_is_one_and_the_other_cases_are_shared() {
    let rows = [("a,a,a,a", 6), ("b,b,a,b", 5), ("tie,tie,,a", 2), ("a,b,tie,b", 1), ("a,b,,tie", 1), ("b,,,b", 3)];
    let found = measured(&table("ann,bob,cy,judge", &rows), "ann,bob,cy");
    is(&found["accuracy"], (14.0 + 1.0 / 3.0) / 18.0);
    is(&found["kappa"], 0.648);
    is(&found["judge_vs_rater"]["kappa"], 0.492511013215859);
    is(&found["pairwise"]["without_ties"], (14.0 + 1.0 / 3.0) / (14.0 + 2.0 / 3.0));
    assert_eq!((&found["n"], &found["rater_vs_rater"]["n"]), (&json!(18), &json!(15)));
    assert_eq!((&found["split_count"], &found["no_majority_count"]), (&json!(7), &json!(2)));
    let ids =
        |list: &str| Vec::from_iter(found[list].as_array().unwrap().iter().map(|case| case["id"].as_str().unwrap()));
    assert_eq!(ids("splits"), ["c13", "c14", "c6", "c7", "c8", "c9", "c10"]);
    assert_eq!(ids("disagreements"), ["c11", "c12", "c14"]);
}

#[test]
fn on_a_scale_neither_of_two_raters_is_favoured() {
    let found = measured(&table("ann,bob,judge", &[("1,2,1", 5), ("3,3,3", 3), ("5,4,4", 2)]), "ann,bob");
    is(&found["accuracy"], 0.65);
    is(&found["kappa_quadratic"], 0.891640866873065);
    assert_eq!(found["judge_vs_rater"]["kappa_quadratic"], found["kappa_quadratic"]);
}

#[test]
fn raters_are_set_beside_the_judge_on_the_cases_that_it_decided() {
    let rows = [("pass,pass,pass", 10), ("fail,fail,fail", 10), ("pass,fail,review", 20)];
    let found = measured(&table("ann,bob,judge", &rows), "ann,bob");
    is(&found["rater_vs_rater"]["accuracy"], 1.0);
    assert_eq!((&found["left_out"]["no_verdict"], &found["split_count"]), (&json!(20), &json!(20)));
}

#[test]
fn one_rater_gets_no_figures_for_several() {
    let project = table("ann,bob,judge", &TWO);
    let found = measured(&project, "ann");
    assert!(found["judge_vs_rater"].is_null() && found["rater_vs_rater"].is_null() && found["split_count"] == 0);
    let ran = project.run("agree t.csv --human ann --predicted judge").says("The judge agrees with people on 86%");
    assert!(!ran.stdout.contains("at random") && !ran.stdout.contains("split"));
}

#[test]
fn the_report_leads_with_a_random_rater_and_lists_the_split_cases() {
    let project = table("ann,bob,judge", &TWO);
    let ran = project.run("agree t.csv --human ann,bob --predicted judge --by part --output-file a.html").exits(0);
    ran.says("The judge agrees with a rater picked at random on 75% (95% interval")
        .says("Two raters 100 70% (")
        .says("odd The judge and a rater 50 75% (")
        .says("Cases on which the raters split: 5 of 30")
        .says("c70 ann: pass, bob: fail");
    let page = project.read("a.html");
    assert!(
        page.contains("a rater picked at random on 75%") && page.contains("split: 30 of 30") && page.contains("c99")
    );
}

#[test]
fn a_runs_split_cases_are_listed_until_another_rater_settles_them() {
    let mock = lenient();
    let columns =
        |case: usize| json!({"id": format!("c{case}"), "label ann": is_good(case), "label bob": case % 10 < 5});
    let project = judged_with(&mock, columns);
    let found = agree(&project);
    is(&found["accuracy"], 0.75);
    assert_eq!((&found["n"], &found["no_majority_count"]), (&json!(100), &json!(10)));
    let run = found["run"].as_str().unwrap();
    let page = Served::start(&project, "").get(&format!("/runs/{run}/agreement"));
    page.is(200).says("a rater picked at random on 75%").says("Two raters").says("split: 10 of 10").says("id=c95");

    let settle = format!("label {run} --import settled.csv");
    project.run("agree latest").says(&settle);
    let rows =
        found["splits"].as_array().unwrap().iter().map(|case| format!("{},pass\n", case["id"].as_str().unwrap()));
    project.write("settled.csv", format!("id,label\n{}", String::from_iter(rows))).run(&settle).exits(0);
    let settled = agree(&project);
    is(&settled["accuracy"], 0.8);
    assert_eq!((&settled["no_majority_count"], &settled["split_count"]), (&json!(0), &json!(10)));
}
