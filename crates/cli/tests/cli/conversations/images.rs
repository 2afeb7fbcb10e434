//! Images in cases.

use assize_mock::Mock;
use serde_json::{Value, json};

use super::said;
use crate::{harness::Project, serve::Served};

/// The first bytes of a PNG file, and their Base64.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0";
const BASE64: &str = "iVBORw0KGgoA";

fn data_url() -> String {
    format!("data:image/png;base64,{BASE64}")
}

fn with_image(name: &str) -> Value {
    json!({"input": "What is this?", "image": name, "output": "A rash."})
}

#[test]
fn each_provider_gets_an_image_in_its_own_form() {
    for (judge, place, part) in [
        ("openai", "/messages/1/content/1", json!({"type": "image_url", "image_url": {"url": data_url()}})),
        (
            "anthropic",
            "/messages/0/content/1/source",
            json!({"type": "base64", "media_type": "image/png", "data": BASE64}),
        ),
        ("gemini", "/contents/0/parts/1", json!({"inlineData": {"mimeType": "image/png", "data": BASE64}})),
        ("openai-decisions", "/input/0/content/1", json!({"type": "input_image", "image_url": data_url()})),
        ("gemini-decisions", "/input/1", json!({"type": "image", "mime_type": "image/png", "data": BASE64})),
    ] {
        let mock = Mock::passing();
        let project = Project::judged_by(&mock);
        project.write("x.png", PNG).rows("a.jsonl", [with_image("x.png")]);
        project.run(&format!("judge a.jsonl --rubric correctness --judge {judge}")).exits(0).says("Passed 1 of 1");
        assert_eq!(mock.calls()[0].body.pointer(place), Some(&part), "{judge}");
        assert!(!mock.calls()[0].prompt().contains(BASE64));
    }
}

#[test]
fn it_may_be_a_part_a_data_url_or_a_file_in_an_input_or_an_output() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let parts = json!([{"type": "text", "text": "As a part"}, {"type": "image_url", "image_url": {"url": data_url()}}]);
    let outputs = [parts.clone(), data_url().into(), "pictures/x.png".into(), "Here: ![chart](pictures/x.png)".into()];
    let rows = outputs.into_iter().map(|output| json!({"input": "Draw it.", "output": output}));
    let inputs = [parts.clone(), format!("See {}", data_url()).into(), json!([said("user", parts)])];
    project.rows("data/a.jsonl", rows.chain((0..).zip(inputs).map(|(n, input)| json!({"input": input, "output": n}))));
    project
        .write("data/pictures/x.png", PNG)
        .run("judge data/a.jsonl --rubric correctness --output-file r.html")
        .exits(0);
    assert_eq!(project.summary()["passed"], 7);
    assert!(mock.calls().iter().all(|call| call.raw.matches(BASE64).count() == 1 && !call.prompt().contains(BASE64)));
    assert!(project.read("r.html").contains(&format!(r#"<img src="{}""#, data_url())));
    project.run("show latest 1").says("Criterion: correctness");
}

#[test]
fn another_image_under_the_same_name_is_judged_afresh() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    for bytes in [PNG, PNG, &[PNG, b"more"].concat()] {
        project
            .write("x.png", bytes)
            .rows("a.jsonl", [with_image("x.png")])
            .run("judge a.jsonl --rubric correctness")
            .exits(0);
    }
    assert_eq!(mock.count(), 2);
}

#[test]
fn text_that_only_speaks_of_an_image_stays_text() {
    let project = Project::new();
    let outputs = ["logo.png", "![logo](https://example.com/logo.png)", &format!("<img src=\"{}\">", data_url())];
    project.rows("a.jsonl", outputs.map(|output| json!({"input": "q", "output": output, "image": "nginx:1.27"})));
    let cases = project.run("read a.jsonl --format json").exits(0).json()["cases"].take();
    for (case, output) in cases.as_array().unwrap().iter().zip(outputs) {
        assert_eq!(
            (&case["output"], &case["image"], &case["images"]),
            (&json!(output), &json!("nginx:1.27"), &Value::Null)
        );
    }
}

#[test]
fn judges_that_take_none_and_redaction_refuse_the_plan_unless_images_are_withheld() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.rows("a.jsonl", [with_image(&data_url())]);
    project.write("tests/evals/a.yaml", "{data: ../../a.jsonl, graders: [{type: correctness}]}");
    for command in ["judge a.jsonl", "run"] {
        project.run(&format!("{command} --judge embedded")).exits(2).says("takes none");
        project.run(&format!("{command} --judge deepseek-v4-pro")).exits(2).says("takes none");
        project.run(&format!("{command} --redact")).exits(2).says("redaction cannot read an image");
    }
    assert_eq!(mock.count(), 0);
    project.run("judge a.jsonl --redact --withhold images").exits(0).says("Passed 1 of 1");
    project.rows("b.jsonl", [json!({"input": "Draw.", "output": data_url()})]);
    project.run("judge b.jsonl --withhold images").exits(3).says("only an image");
    assert!(mock.calls().iter().all(|call| !call.raw.contains(BASE64)));
}

#[test]
fn an_agents_image_is_not_sent_past_redaction() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project
        .write("assize.yaml", "agent: {module: bot, function: run}")
        .write("bot.py", "def run(text, images):\n    return images[0]\n");
    project.write("tests/evals/x.png", PNG);
    project
        .write("tests/evals/a.yaml", "{name: a, input: Copy it., images: [x.png], graders: [{type: llm}]}")
        .run("run")
        .exits(0);
    assert_eq!(mock.calls()[0].raw.matches(BASE64).count(), 1);

    project.write("bot.py", format!("def run(text):\n    return '{}'\n", data_url()));
    project.write("tests/evals/a.yaml", "{name: a, input: Draw., graders: [{type: llm}]}");
    project.run("run --redact").exits(3).says("redaction cannot read");
    assert_eq!(mock.count(), 1);
}

#[test]
fn nothing_outside_the_folder_is_read_no_address_is_fetched_and_size_is_limited() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project
        .write("secret.png", PNG)
        .write("data/big.png", [PNG, &vec![0; 5 << 20]].concat())
        .write("data/note.png", "text");
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.path("secret.png"), project.path("data/link.png")).unwrap();
    let faults = [
        ("../secret.png".to_owned(), "outside the folder"),
        (project.path("secret.png").display().to_string(), "outside the folder"),
        #[cfg(unix)]
        ("link.png".to_owned(), "outside the folder"),
        ("gone.png".to_owned(), "is not there"),
        ("big.png".to_owned(), "limit of 5 MB"),
        ("note.png".to_owned(), "not PNG"),
        (format!("{}/x.png", mock.url()), "is not fetched"),
    ];
    project.rows("data/a.jsonl", faults.iter().map(|(name, _)| with_image(name)));
    let cases = project.run("judge data/a.jsonl --format json").exits(3).json()["cases"].take();
    for (case, (_, words)) in cases.as_array().unwrap().iter().zip(&faults) {
        assert!(case["verdict"] == "error" && case["because"].as_str().unwrap().contains(words), "{case}");
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn an_upload_names_no_file_on_the_server() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let absolute = project.write("x.png", PNG).path("x.png").display().to_string();
    project.rows("a.jsonl", [with_image("x.png"), with_image(&absolute), json!({"input": "q", "output": "x.png"})]);
    let served = Served::start(&project, "");
    assert_eq!(served.done(&served.begin(&project, "a.jsonl", &[]))["summary"]["errors"], 2);
    assert_eq!(served.post("/api/judge", with_image("x.png")).json()["verdict"], "error");
    assert!(mock.calls().iter().all(|call| !call.raw.contains(BASE64)));
}
