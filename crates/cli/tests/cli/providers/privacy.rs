//! What must not reach a judge, and what must not be kept.

use assize_mock::KEY;

use super::*;

const PRIVATE: [&str; 6] = [
    "ann.lee@example.org",
    "415-555-0132",
    "4111 1111 1111 1111",
    "DE89370400440532013000",
    "078-05-1120",
    "MRN-88231",
];

#[test]
fn no_redacted_value_is_in_any_request_and_a_value_keeps_its_placeholder() {
    let (mock, all) = (Mock::passing(), PRIVATE.join(", and "));
    let project = Project::judged_by(&mock);
    let history = json!([{"role": "user", "content": all}]);
    project.rows(
        "cases.jsonl",
        [json!({"input": all, "output": all, "context": all, "reference": all, "history": history, "note": all})],
    );
    project.write("assize.yaml", r"redact: ['MRN-\d+']");
    let criteria = "[{use: faithfulness}, {use: correctness}, {name: own, prompt: '{{ note }} {{ output }}'}]";
    project.write("rubric.yaml", format!("name: r\nscale: pass_fail\ncriteria: {criteria}"));
    let judges = PROVIDERS.map(|provider| format!("--judge {provider} --batch"));
    for options in
        ["", "--single-call", "--judge gemini-decisions"].into_iter().chain(judges.iter().map(String::as_str))
    {
        project.run(&format!("judge cases.jsonl --rubric rubric.yaml {options}")).exits(0);
    }
    assert_eq!(mock.count(), 3 + 1 + 1 + 9);
    for request in mock.calls().iter().chain(&mock.batch_requests()) {
        assert!(PRIVATE.iter().all(|value| !request.raw.contains(value)), "{}", request.raw);
    }
    assert!(
        mock.calls().iter().all(|call| call.raw.matches("[EMAIL_1]").count() > 1 && !call.raw.contains("[EMAIL_2]"))
    );
}

#[test]
fn the_key_is_in_no_file_and_no_output_even_when_the_server_echoes_it() {
    let mock = Mock::start(|call| match call.prompt() {
        prompt if prompt.contains("answer 0.") => Answer::text(format!("Sent with {KEY}.\nVERDICT: PASS")),
        prompt if prompt.contains("answer 1.") => error(400, &format!("odd request from {KEY}")),
        _ if call.model() == "gpt-revoked" => error(401, &format!("Incorrect API key provided: {KEY}")),
        _ => Answer::pass(call),
    });
    let project = project(&mock, 3);
    let mut lines: Vec<_> =
        PROVIDERS.map(|provider| format!("{JUDGE} --judge {provider} --output-file {provider}.json")).into();
    lines.extend(["--batch", "--dry-run", "--judge gpt-revoked"].map(|options| format!("{JUDGE} {options}")));
    lines.extend(
        ["show latest c0", "show latest c1", "report latest", "runs --format json", "judges --try"].map(Into::into),
    );
    let printed: String = lines.iter().map(|line| format!("{:?}", project.run(line))).collect();
    assert!(printed.contains("[key]") && !printed.contains(KEY), "{printed}");
    let files = [".", ".assize"].into_iter().flat_map(|folder| std::fs::read_dir(project.path(folder)).unwrap());
    let kept: Vec<_> = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok()).flatten().collect();
    let kept = String::from_utf8_lossy(&kept);
    assert!(kept.contains("Sent with [key]") && !kept.contains(KEY));
}

#[test]
fn a_withheld_column_is_not_sent_and_a_criterion_that_needs_it_is_refused() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("cases.csv", "Question,Answer,Context,Patient\nWhy?,Because.,secret notes,Ann Lee\n");
    project.write(
        "named.yaml",
        "name: r\nscale: pass_fail\ncriteria: [{name: own, prompt: '{{ patient }} {{ output }}'}]",
    );
    project.write("assize.yaml", "withhold: [Context, Patient]");
    for rubric in ["faithfulness", "named.yaml"] {
        project.run(&format!("judge cases.csv --rubric {rubric}")).exits(2).says("withheld");
    }
    project.run("judge cases.csv --rubric relevance --withhold Patiant").exits(2).says("did you mean");
    assert_eq!(mock.count(), 0);
    project.run("judge cases.csv --rubric relevance").exits(0);
    assert!(["secret notes", "Ann Lee"].iter().all(|value| !mock.calls()[0].raw.contains(value)));
}

#[test]
fn only_an_allowed_judge_is_called_however_another_is_named() {
    let mock = Mock::passing();
    let project = project(&mock, 1);
    project.write("assize.yaml", "allowed_judges: [anthropic]");
    for options in ["", "--judge gemini", "--judge anthropic --judge gemini", "--judge anthropic --escalate gemini"] {
        project.run(&format!("{JUDGE} {options}")).exits(2).says("does not allow");
    }
    assert_eq!(mock.count(), 0);
    judge(&project, "--judge claude-sonnet-5-6", 0);
}
