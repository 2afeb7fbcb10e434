//! `assize agree` on tables of ratings.

use serde_json::{Value, json};

use crate::harness::{Project, data};

fn agree(table: &str, options: &str) -> Value {
    Project::new().write("t.csv", table).run(&format!("agree t.csv {options} --format json")).exits(0).json()
}

#[test]
fn a_level_that_is_not_told_apart_is_named() {
    let mut table = "human,judge\n".to_owned();
    for (human, row) in (1..).zip([[27, 2, 1], [4, 9, 4], [4, 5, 44]]) {
        table.extend((1..).zip(row).map(|(judge, cases)| format!("{human},{judge}\n").repeat(cases)));
    }
    let ran = Project::new().write("t.csv", table).run("agree t.csv --human human --predicted judge").exits(0);
    ran.says("90% (").says("53% (").says("83% (").says("Level 2 is not told apart").says("2 4 9 4");
}

#[test]
fn raters_in_columns_and_in_one_list_give_the_same_figures() {
    let columns =
        agree("a,b,c,judge\nyes,Y,,pass\n0,no,TRUE,fail\nno,no,no,pass\n1,1,1,\n", "--human a,b,c --predicted judge");
    let lists = "r,judge\n\"[true, true, null]\",1\nno; no; yes,0\n\"[0,0,0]\",1\ny|y|y,error\n";
    let lists = agree(lists, "--human r --predicted judge");
    assert_eq!((&columns["n"], &columns["left_out"]["no_verdict"]), (&json!(3), &json!(1)));
    for figure in ["/n", "/confusion", "/kappa", "/humans/alpha", "/humans/fleiss_kappa"] {
        assert_eq!(columns.pointer(figure).unwrap(), lists.pointer(figure).unwrap());
    }
}

#[test]
fn a_single_class_is_undefined_with_its_reason() {
    let project = Project::new();
    let ran = project.write("t.csv", "h,j\n1,1\n1,1\n").run("agree t.csv --human h --predicted j").exits(0);
    assert!(!ran.says("undefined: every rating is the same").stdout.contains("NaN"));
}

#[test]
fn blank_rows_are_the_rest_once_the_user_vouches_for_the_draw() {
    let table = format!("h,j\n{}{}", "1,1\n1,1\n1,1\n0,1\n0,0\n".repeat(10), ",1\n,1\n,0\n,review\n,1\n".repeat(20));
    assert_eq!(agree(&table, "--human h --predicted j")["corrected_rate"], Value::Null);
    // 100 passes at 75%, 30 failures at 0%, and 20 undecided at the labels' own 60%.
    let corrected =
        agree(&table, "--human h --predicted j --random-sample")["corrected_rate"]["value"].as_f64().unwrap();
    assert!((corrected - 87.0 / 150.0).abs() < 1e-9);
}

#[test]
fn each_part_is_measured_with_its_disagreements() {
    let table = "id,criterion,h,j,reason\n1,tone,2,2,\n2,Tone,3,3,\n3,depth,2,3,Too deep.\n4,depth,3,3,\n";
    let by = agree(table, "--human h --predicted j --by criterion")["by"].take();
    assert_eq!((&by["tone"]["accuracy"]["value"], &by["depth"]["accuracy"]["value"]), (&json!(1.0), &json!(0.5)));
    assert_eq!(by["tone"]["n"], 2);
    assert_eq!(by["depth"]["disagreements"][0]["explanation"], "Too deep.");
}

#[test]
fn a_slip_in_a_table_or_an_option_is_named() {
    let project = Project::new();
    project.write("t.csv", "human,judge\npass,pass\nfail,fail\npsas,pass\n");
    project.run("agree t.csv --human human --predicted judge").exits(2).says("line 4, `human`: `psas`");
    project.run("agree t.csv --human humna --predicted judge").exits(2).says("did you mean `human`?");
    project.write("sum.csv", "id,h,j\na,1,2\nb,3,3\nTotal,4,5\n");
    project.run("agree sum.csv --human h --predicted j").exits(2).says("line 4: this row sums up");
    project.run("agree t.csv").exits(2).says("--human");
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn public_tables_are_read_to_the_published_figures() {
    let run = |file, options| Project::new().run(&format!("agree {} {options}", data(file).display())).exits(0);
    let rounded = |found: &Value| (found["value"].as_f64().unwrap() * 1000.0).round();
    let nq = run("nq301.jsonl", "--human human --predicted gpt4 --format json").json();
    assert_eq!((rounded(&nq["accuracy"]), rounded(&nq["kappa"])), (848.0, 695.0));
    let panda = run("pandalm.jsonl", "--human raters --predicted gpt35 --format json").json();
    assert_eq!(rounded(&panda["humans"]["fleiss_kappa"]), 864.0);
    run("hanna_scores.csv", "--human human_1,human_2,human_3 --predicted chatgpt --by criterion")
        .says("The raters disagree");
}

#[test]
fn probabilities_against_verdicts_get_a_hint_that_works() {
    let table = "h;j\nCorrect;0,69\nwrong;0,2\nCorrect;0,4\nwrong;0\n";
    let project = Project::new();
    project.write("t.csv", table);
    project.run("agree t.csv --human h --predicted j").exits(2).says("`0,69` is a score").says("--level interval");
    project.run("agree t.csv --human j --predicted h").exits(2).says("the judge gave pass or fail");
    assert_eq!(agree(table, "--human h --predicted j --level interval")["accuracy"]["value"], 0.75);
}

#[test]
fn a_judge_that_agrees_poorly_is_not_offered_in_a_raters_place() {
    let table = format!("a,b,c,j\n{}{}{}", "1,1,1,1\n".repeat(180), "0,0,0,1\n".repeat(16), "0,0,0,0\n".repeat(4));
    let project = Project::new();
    let ran = project.write("t.csv", table).run("agree t.csv --human a,b,c --predicted j").exits(0);
    assert!(!ran.says("Keep the raters").says("No: it passes this test").stdout.contains("may replace"));
}
