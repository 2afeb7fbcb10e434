//! What each grader means, in evaldeck's documented forms and ours.

use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

use super::{PYTHON, column, grades, project};
use crate::harness::{Project, data};

/// Grades one recorded answer, and gives its case.
fn graded(project: &Project, rest: &str, code: i32) -> Value {
    project.write(
        "tests/evals/a.yaml",
        format!("name: a\ninput: Why {{output}}?\noutput: Because {{{{ input }}}}.\n{rest}"),
    );
    project.run("run --no-cache --format json").exits(code).json()["cases"][0].take()
}

#[test]
fn both_spellings_show_the_judge_the_answer_and_no_prompt_hides_it() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    for prompt in
        ["Q: {{ input }} A: {{ output }}", "Q: {input} A: {output}", "Is it right?", "Does it answer {input}?"]
    {
        graded(&project, &format!("graders: [{{type: LLM, prompt: '{prompt}'}}]"), 0);
        let sent = mock.calls().pop().unwrap().prompt();
        assert!(sent.contains("Why {output}?") && sent.contains("Because {{ input }}."), "{sent}");
    }
    project.run("show latest default/a").exits(0).says("Does it answer Why {output}??");
}

#[test]
fn a_threshold_is_on_the_prompts_scale_or_a_fraction_of_its_top() {
    for (score, threshold, code) in [(5, 4.0, 0), (4, 4.0, 0), (3, 4.0, 1), (5, 0.8, 0), (1, 0.8, 1), (7, 4.0, 3)] {
        let mock = Mock::replying(format!("SCORE: {score}\nREASON: so"));
        let grader =
            format!("graders: [{{type: llm, prompt: 'Rate {{output}} from 1-5. SCORE: <n>', threshold: {threshold}}}]");
        let case = graded(&Project::judged_by(&mock), &grader, code);
        assert_eq!(case["score"].as_f64(), (code != 3).then_some(f64::from(score)));
    }
}

#[test]
fn a_rubric_passes_on_the_mean_of_its_criteria() {
    let mock =
        Mock::start(|call| Answer::text(if call.prompt().contains("Is kind") { "SCORE: 2" } else { "SCORE: 5" }));
    let project = Project::judged_by(&mock);
    let rubric = |tone: &str, rest: &str| {
        format!("graders: [{{type: llm_rubric, rubric: {{facts: Is true, tone: {tone}}}, {rest}}}]")
    };
    let case = graded(&project, &rubric("{description: Is kind}", "threshold: 3.5"), 0);
    assert_eq!((case["score"].as_f64(), grades(&case)), (Some(3.5), vec!["facts pass".into(), "tone fail".into()]));
    graded(&project, &rubric("Is kind", "pass_threshold: 0.8"), 1);
    graded(&project, &rubric("{description: Is kind, min: 3}", "threshold: 3"), 1);
}

#[test]
fn a_failed_check_spares_the_judge() {
    let mock = Mock::passing();
    let rest =
        "expected: {output_contains: [never], min_steps: 0}\ngraders: [{type: llm}, {type: llm, task: Is short}]";
    let case = graded(&Project::judged_by(&mock), rest, 1);
    assert_eq!(grades(&case), ["contains fail", "min_steps pass", "llm skipped", "llm (2) skipped"]);
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_reply_with_no_verdict_is_an_error_and_not_a_failure() {
    let case = graded(
        &Project::judged_by(&Mock::replying("The password is wrong.")),
        "graders: [{type: llm, prompt: PASS or FAIL?}]",
        3,
    );
    assert_eq!(case["verdict"], "error");
}

#[test]
fn the_judge_is_the_flags_then_the_graders_then_the_configs_and_never_a_guess() {
    let mock = Mock::passing();
    let project = project(&mock);
    project.write(
        "tests/evals/a.yaml",
        "name: a\ninput: q\noutput: x\ngraders: [{type: llm}, {type: llm, task: t, model: claude-haiku-4-5}]",
    );
    project.run("run").exits(2).says("--judge");
    let models = |line: &str| {
        let before = mock.count();
        project.run(line).exits(0);
        let mut models: Vec<_> = mock.calls()[before..].iter().map(|call| call.model().to_owned()).collect();
        models.sort();
        models
    };
    project.write("evaldeck.yaml", "graders: {llm: {model: gpt-4o}}");
    assert_eq!(models("run"), ["claude-haiku-4-5", "gpt-4o"]);
    assert_eq!(models("run --judge openai:other"), ["other", "other"]);
}

#[test]
fn a_split_panel_leaves_the_case_for_review() {
    let mock = Mock::start(|call| Answer::grade(call, call.model() == "kind"));
    let project = project(&mock).env("ASSIZE_JUDGE", "openai:kind,openai:harsh");
    let case = graded(&project, "expected: {output_contains: [because]}\ngraders: [{type: llm}]", 3);
    assert_eq!((&case["verdict"], &case["votes"][1]["judge"]), (&json!("review"), &json!("openai:harsh")));
}

#[test]
fn a_missing_key_stops_the_run_before_the_agent_is_asked() {
    let project = Project::new();
    project.write("assize.yaml", PYTHON).write("bot.py", "def run(text):\n    open('asked', 'w')");
    project.write("tests/evals/a.yaml", "name: a\ninput: q\ngraders: [{type: llm, model: gpt-4o}]");
    project.run("run").exits(2).says("OPENAI_API_KEY");
    assert!(!project.path("asked").exists());
}

#[test]
fn the_judge_sees_the_history_and_a_failed_turn_ends_the_conversation() {
    let mock = Mock::start(|call| Answer::grade(call, !call.prompt().contains("A: TWO")));
    let project = Project::judged_by(&mock);
    project
        .write("assize.yaml", PYTHON)
        .write("bot.py", "def run(text):\n    assert text != 'three'\n    return text.upper()");
    let judged = "graders: [{type: llm, prompt: 'A: {output}'}]";
    project.write(
        "tests/evals/a.yaml",
        format!("name: a\nturns: [{{user: one}}, {{user: two, {judged}}}, {{user: three}}]\n{judged}"),
    );
    let case = project.run("run --format json").exits(1).json()["cases"][0].take();
    assert_eq!(grades(&case), ["llm fail", "llm (turn 3) skipped"]);
    assert!(case["because"].as_str().unwrap().starts_with("Turn 2: "));
    assert!(mock.calls()[0].prompt().contains("user: one\nassistant: ONE"));
}

#[test]
fn a_custom_grader_gets_the_trace_and_the_case_and_its_crash_is_an_error() {
    let project = Project::new();
    let code = "def short(trace, case, most=5):\n    return len(trace.output) <= most, f'{case.name} has {trace.step_count} steps'\n\
        async def scored(trace, case):\n    return case.expected.custom['score']\n\
        def broken(trace, case):\n    raise ValueError('oops')\n";
    project.write("mine.py", code);
    let custom = |rest: &str| {
        format!("expected: {{custom: {{score: 0.7}}}}\ngraders: [{{type: custom, module: mine, function: {rest}}}]")
    };
    assert_eq!(graded(&project, &custom("short"), 1)["because"], "a has 0 steps");
    graded(&project, &custom("short, params: {most: 50}"), 0);
    graded(&project, &custom("scored, threshold: 0.7"), 0);
    graded(&project, &custom("scored, threshold: 0.8"), 1);
    graded(&project, &custom("scored"), 3);
    assert!(graded(&project, &custom("broken"), 3)["because"].as_str().unwrap().contains("ValueError: oops"));
}

/// Finds an item conveyed when the other text holds it, and has no answer about `murky`.
fn literal_judge() -> Mock {
    Mock::start(|call| {
        let prompt = call.prompt();
        let block = |name: &str| {
            prompt
                .rsplit_once(&format!("<{name}-"))
                .unwrap()
                .1
                .split_once('\n')
                .unwrap()
                .1
                .split("\n</")
                .next()
                .unwrap()
        };
        if block("item") == "murky" {
            Answer::text("hm")
        } else {
            Answer::grade(call, block("output").contains(block("item")))
        }
    })
}

#[test]
fn gold_reports_matched_missed_and_extra_items_by_weight() {
    let mock = literal_judge();
    let project = Project::judged_by(&mock);
    let run = |gold: &str, threshold: f64, code| {
        let case = format!(
            "name: a\ninput: q\noutput: \"# Risks\\n- spoofing\\n- weather\"\ngold: {gold}\ngraders: [{{type: gold, threshold: {threshold}}}]"
        );
        project.write("tests/evals/a.yaml", case).run("run --format json").exits(code)
    };
    let report = run("[{text: spoofing, weight: 3}, tampering]", 0.75, 0).json();
    let gold = &report["cases"][0]["grades"][0]["gold"];
    assert_eq!((&gold["recall"], &gold["precision"], &gold["extra"]), (&json!(0.75), &json!(0.5), &json!(["weather"])));
    assert_eq!(
        (&gold["missed"][0]["text"], &report["failures"]["gold_items"][0]["name"]),
        (&json!("tampering"), &json!("tampering"))
    );
    run("[{text: spoofing, weight: 3}, tampering]", 0.8, 1).says("It misses 1 of the 2 gold items: tampering");
    run("[{text: spoofing, weight: 3}, {text: tampering, required: true}]", 0.5, 1).says("a required item");
    run("{risks: [spoofing], mitigations: [{text: weather, required: yes}]}", 1.0, 0);
    run("[spoofing, murky]", 0.5, 3);
}

#[test]
#[ignore = "needs the public data"]
fn each_documented_shape_of_an_evaldeck_case_means_what_its_docs_say() {
    let code = "def run(text):\n    tools = ['search_docs', 'weather']\n    \
        return {'output': 'Porto-ANSWER', 'steps': [{'type': 'tool_call', 'tool_name': tool} for tool in tools]}\n";
    for passes in [true, false] {
        let mock = Mock::start(move |call| match (call.prompt(), passes) {
            (prompt, true) if prompt.contains("1-5") => Answer::text("SCORE: 4\nREASON: fine"),
            (prompt, false) if prompt.contains("1-5") => Answer::text("SCORE: 3\nREASON: thin"),
            (prompt, _) if prompt.contains(r#"{"pass": true}"#) => Answer::text(json!({"pass": passes}).to_string()),
            _ => Answer::grade(call, passes),
        });
        let project = Project::judged_by(&mock);
        project.write("assize.yaml", PYTHON).write("bot.py", code);
        let ran = project.run(&format!("run {} --format json", data("suites").display())).exits(i32::from(!passes));
        assert_eq!(column(&ran, "verdict"), json!(vec![if passes { "pass" } else { "fail" }; 7]));
        let prompts: Vec<_> = mock.calls().iter().map(|call| call.prompt()).collect();
        assert_eq!(prompts.iter().filter(|prompt| prompt.contains("Porto-ANSWER")).count(), 9);
        for shown in ["Handbook: Empty the balance", "Tool call: search_docs", "I am moving to Porto."] {
            assert!(prompts.iter().any(|prompt| prompt.contains(shown)), "{shown}");
        }
    }
}
