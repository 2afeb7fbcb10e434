//! What each released format version stored still opens. The files in `tests/formats` are never made again.

use serde_json::Value;

use crate::harness::Project;

const STORE: &[u8] = include_bytes!("../formats/1-store.db");
const REPORTS: [&str; 3] = [
    include_str!("../formats/1-judge.json"),
    include_str!("../formats/1-run.json"),
    include_str!("../formats/1-compare.json"),
];

/// Whether `now` has all that `then` had. It may have gained keys.
fn holds_all_of(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => then.iter().all(|(key, value)| holds_all_of(&now[key], value)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds_all_of(now, then))
        }
        _ => now == then,
    }
}

fn assert_whole(project: &Project) {
    for saved in REPORTS {
        let then: Value = serde_json::from_str(saved).unwrap();
        let now = project.run(&format!("report {} --format json", then["run"].as_str().unwrap())).exits(0).json();
        for key in ["cases", "spec", "started"] {
            assert!(holds_all_of(&now[key], &then[key]), "{key} of {}: {:#}", then["kind"], now[key]);
        }
        assert_eq!(now["summary"]["calls"], then["summary"]["calls"]);
    }
    project.run("show latest dose").exits(0).says("Following the advice could not harm the patient.");
    assert_eq!(project.run("agree latest --format json").json()["n"], 3);
}

#[test]
fn on_sqlite_a_store_of_format_1_opens_whole() {
    assert_whole(Project::new().write(".assize/assize.db", STORE));
}

#[test]
fn an_export_of_format_1_imports_whole() {
    let project = Project::new();
    project.write("old.assize", STORE).run("import old.assize").exits(0).says("3 runs, 3 labels");
    assert_whole(&project);
}

#[test]
fn a_report_of_format_1_serves_as_a_baseline() {
    let project = Project::new();
    project.write("old.json", REPORTS[0]).write("old.assize", STORE).run("import old.assize").exits(0);
    assert_eq!(project.run("diff old.json latest --format json").exits(0).json()["outcome"], "same");
}

/// It holds one run that its judge passes at 80%, and the kept sample of a deleted run that shows the judge lenient.
#[test]
fn a_store_of_format_2_keeps_the_sample_of_a_deleted_run() {
    let project = Project::new();
    project.write("old.assize", include_bytes!("../formats/2-store.db")).run("import old.assize").exits(0);
    project.run("report latest --min-pass-rate 0.6").exits(1).says("Corrected pass rate 30%").says("8 of 10 judged");
}

/// A prompt is shown only if its hash is the key of a stored reply, so each is the one that was sent.
#[test]
fn every_prompt_of_format_1_is_rebuilt() {
    let project = Project::new();
    project.write("old.assize", STORE).run("import old.assize").exits(0);
    for saved in REPORTS {
        let then: Value = serde_json::from_str(saved).unwrap();
        let exchanges = |case: &Value| {
            let line = format!("show {} {} --format json", then["run"].as_str().unwrap(), case["id"].as_str().unwrap());
            project.run(&line).exits(0).json()["exchanges"].as_array().unwrap().clone()
        };
        let exchanges: Vec<_> = then["cases"].as_array().unwrap().iter().flat_map(exchanges).collect();
        assert_eq!(then["summary"]["calls"], exchanges.len(), "{}", then["kind"]);
        assert!(exchanges.iter().all(|exchange| exchange["prompt"].is_string()), "{exchanges:#?}");
    }
}

#[test]
fn a_suite_of_format_1_is_not_resumed_into_a_pass() {
    let (project, then) = (Project::new(), serde_json::from_str::<Value>(REPORTS[1]).unwrap());
    project.write("old.assize", STORE).run("import old.assize").exits(0);
    project.run(&format!("resume {}", then["run"].as_str().unwrap())).exits(2).says("--rejudge");
}

/// It holds a suite with a conversation and two repeats, and a gated run of a rubric with a check.
#[test]
fn a_store_of_format_3_keeps_its_gates_and_its_prompts() {
    let project = Project::new();
    project.write("old.assize", include_bytes!("../formats/3-store.db")).run("import old.assize").exits(0);
    project.run("show latest").exits(0).says("Gate lost: the pass rate of 50% is below 90%");
    project.run("show latest fine").exits(0).says("Is this my parcel?").says("Criterion: kind");
    let suite = "20270108-112214-02359cb4";
    project.run(&format!("show {suite}")).exits(0).says("Gate lost: 1 failed");
    let exchanges = project.run(&format!("show {suite} default/long --format json")).json()["exchanges"].take();
    let shows_context =
        |exchange: &Value| exchange["prompt"].as_str().unwrap().contains("We open at nine.\n\nWe close");
    assert_eq!(exchanges.as_array().unwrap().iter().map(shows_context).collect::<Vec<_>>(), [true; 2]);
}

/// It holds a suite with a simulated user, and a run of the `conversation` rubric on a transcript with an image.
#[test]
fn a_store_of_format_4_keeps_its_conversations_and_their_prompts() {
    let project = Project::new();
    project.write("old.assize", include_bytes!("../formats/4-store.db")).run("import old.assize").exits(0);
    let case = project.run("report latest --format json").exits(0).json()["cases"][0].take();
    assert_eq!((&case["trace"]["steps"][0]["earlier_turn"], &case["transcript"]), (&1.into(), &"whole".into()));
    assert!(case["closing"][0]["content"] == "Bye." && case["images"][0].is_string(), "{case:#}");
    let exchanges = project.run("show latest 1 --format json").json()["exchanges"].take();
    assert!(exchanges[0]["prompt"].as_str().unwrap().contains("tool: 1,204.17"), "{exchanges:#}");
    project.run("show 20270108-154238-6b596d5c default/talk").exits(0).says("Look at order 1042.");
}
