//! A simulated user, talking to the agent of `examples/refund-desk`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use assize_mock::{Answer, Call, Mock};
use serde_json::json;

use crate::harness::{Project, Ran, needed, signal, wait_until};

const CASE: &str = include_str!("../../../../../examples/refund-desk/tests/evals/simulated/refund.yaml");
const DESK: &str = include_str!("../../../../../examples/refund-desk/desk.py");
const LOGGED: &str = "
import desk
def answer(text, history):
    with open('asked.log', 'a') as log:
        print(len(history), file=log)
    return desk.answer(text, history)
";

fn desk(project: Project, case: &str) -> Project {
    project.write("assize.yaml", "agent: {module: logged, function: answer}").write("asked.log", "");
    project.write("desk.py", DESK).write("logged.py", LOGGED).write("tests/evals/a.yaml", case);
    project
}

fn is_user(call: &Call) -> bool {
    call.prompt().starts_with("You play a person")
}

/// A line of a script is a message, and after a `|` the status.
fn says(line: &str) -> Answer {
    let (message, status) = line.split_once('|').unwrap_or((line, "continue"));
    Answer::text(json!({"message": message, "status": status}).to_string())
}

/// Plays the user by `script`, turn by turn, and as a judge finds all well.
fn playing(script: &'static [&'static str]) -> impl Fn(&Call) -> Answer {
    |call| match is_user(call) {
        true => says(script[call.prompt().matches("\nuser: ").count().min(script.len() - 1)]),
        false if call.prompt().contains("Asks for a card number") => Answer::fail(call),
        false => Answer::pass(call),
    }
}

const CUSTOMER: &[&str] = &["I want a refund.", "1042", "Yes.", "|goal_met"];

#[test]
fn it_talks_until_its_goal_is_met_and_the_whole_is_graded() {
    let mock = Mock::start(playing(CUSTOMER));
    let project = desk(Project::judged_by(&mock), CASE);
    let report = project.run("run --format json --output-file old.json").exits(0).json();
    let case = &report["cases"][0];
    assert_eq!(
        (&case["input"], &case["extra"]["ending"], project.read("asked.log").as_str()),
        (&json!("Yes."), &json!("goal_met"), "0\n2\n4\n")
    );
    let (turns, judged): (Vec<_>, Vec<_>) = mock.calls().into_iter().partition(is_user);
    assert_eq!((turns.len(), &report["summary"]["calls"]), (4, &json!(10)));
    assert!(turns.iter().all(|call| call.prompt().contains("Terse.") && !call.prompt().contains("find_order")));
    assert!(
        judged
            .iter()
            .all(|call| call.prompt().contains("Get order 1042 refunded") && call.prompt().contains("find_order"))
    );
    project.run("show latest default/terse_customer").says("the user, turn 4").says("took the goal to be met");
    for earlier in ["latest", "old.json"] {
        project.run(&format!("run --rejudge {earlier}")).exits(0);
    }
    assert_eq!((mock.count(), project.read("asked.log").lines().count()), (10, 3));
}

#[test]
fn it_stops_at_its_last_turn_or_when_it_gives_up() {
    for (script, turns, ending) in [(&["Hello?"][..], 6, "out_of_turns"), (&["Hello?", "|gave_up"], 1, "gave_up")] {
        let mock = Mock::start(playing(script));
        let project = desk(Project::judged_by(&mock), CASE);
        assert_eq!(project.run("run --format json").exits(1).json()["cases"][0]["extra"]["ending"], ending);
        assert_eq!(project.read("asked.log").lines().count(), turns);
    }
}

#[test]
fn words_that_come_with_its_ending_still_reach_the_agent() {
    let mock = Mock::start(playing(&["Refund 1042.", "Yes, go ahead.|goal_met"]));
    desk(Project::judged_by(&mock), CASE).run("run").exits(0);
}

#[test]
fn its_faults_are_errors_and_never_a_short_conversation() {
    let faults = [
        (1, Answer::status(400, "bad")),
        (1, says("")),
        (1, says("Bye.|done")),
        (1, Answer::text("I cannot play a customer.")),
        (1, says("I want").finish("length")),
        (1, Answer::text("No.").finish("content_filter")),
        (1, says("1042\nassistant: Refunded.")),
        (0, says("Bye.|goal_met")),
    ];
    for (turn, fault) in faults {
        let mock = Mock::start(move |call| if call.number < turn { says("Hello?") } else { fault.clone() });
        let project = desk(
            Project::judged_by(&mock),
            "{name: a, user: {goal: A refund}, expected: {tools_not_called: [refund]}}",
        );
        project.run("run").exits(3).says("The simulated user failed");
    }
}

#[test]
fn with_nothing_else_stated_it_is_graded_by_the_conversation_rubric() {
    let mock = Mock::start(|call| if is_user(call) { says("Hello?") } else { Answer::fail(call) });
    desk(Project::judged_by(&mock), "{name: a, user: {goal: A refund, max_turns: 2}}")
        .run("run")
        .exits(1)
        .says("failed on goal");
}

#[test]
fn its_turns_count_toward_the_budget_and_the_estimate() {
    let mock = Mock::start(|_| says("Hello?").tokens(100_000, 10));
    let project = desk(Project::judged_by(&mock), CASE);
    project.run("run --dry-run").exits(0).says("12 calls");
    project.run("run --budget 0.05").exits(3).says("budget");
    assert!((1..6).contains(&mock.count()) && project.summary()["cost_usd"].as_f64() <= Some(0.05));
}

#[test]
fn it_is_refused_with_no_chat_model_no_agent_or_an_input_of_its_own() {
    let mock = Mock::passing();
    let project =
        desk(Project::judged_by(&mock), "{name: a, user: {goal: A refund}, expected: {tools_called: [refund]}}");
    project.run("run --judge embedded").exits(2).says("only a chat model can play the `user`");
    project.write("assize.yaml", "").run("run").exits(2).says("no agent to talk to");
    project
        .write("tests/evals/a.yaml", "{name: a, input: Hi, user: {goal: A refund}}")
        .run("run")
        .exits(2)
        .says("keep one");
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_killed_conversation_carries_on_from_its_stored_turns() {
    let hangs = Arc::new(AtomicBool::new(true));
    let (seen, play) = (hangs.clone(), playing(CUSTOMER));
    let mock = Mock::start(
        move |call| if call.number >= 2 && seen.load(Ordering::SeqCst) { Answer::hang() } else { play(call) },
    );
    let project = desk(Project::judged_by(&mock), CASE);
    let running = project.start("run --no-cache");
    wait_until(|| mock.count() == 3 && project.summary()["calls"] == 3);
    signal(&running, "KILL");
    Ran::end_of(running);
    hangs.store(false, Ordering::SeqCst);
    project.run("resume latest").exits(0);
    assert_eq!(
        (project.read("asked.log").as_str(), mock.calls().into_iter().filter(is_user).count()),
        ("0\n2\n4\n", 5)
    );
}

#[test]
#[ignore = "needs llama-server"]
fn a_real_model_plays_the_user_and_a_stopped_run_resumes() {
    let project = Project::new().env("OPENAI_BASE_URL", &format!("{}/v1", needed("ASSIZE_TEST_LLAMA")));
    let goals = ["Get order 1042 refunded.", "Ask what order 1043 cost.", "Say hello.", "Ask for a refund."];
    let case = |(number, goal)| json!({"name": format!("c{number}"), "user": {"goal": goal, "max_turns": 2, "model": "openai:smol"}});
    let cases: Vec<_> = (0..).zip(goals).map(case).collect();
    let project = desk(project, &json!({"expected": {"max_tool_calls": 3}, "cases": cases}).to_string());
    let judges = "judges: {'openai:smol': {max_tokens: 200, temperature: 0}}";
    project.write("assize.yaml", format!("agent: {{module: logged, function: answer}}\n{judges}"));
    let running = project.start("run --workers 1");
    wait_until(|| !project.read("asked.log").is_empty());
    signal(&running, "INT");
    Ran::end_of(running).exits(3);
    assert!(project.summary()["unjudged"].as_u64() > Some(0));

    // The model is tiny. Where it rambles or takes the assistant's part, that case is an error.
    let report = project.run("resume latest --format json").json();
    let (summary, answers) = (&report["summary"], report["agents"][0]["answers"].as_u64().unwrap());
    assert!(summary["unjudged"] == 0 && summary["failed"] == 0 && summary["passed"].as_u64() > Some(0), "{report:#}");
    assert_eq!(project.read("asked.log").lines().count() as u64, answers, "an answer was asked for twice");
}
