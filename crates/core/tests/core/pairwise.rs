//! Tests of the pairwise prompt, and of how orders and votes fold.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests")]

use std::sync::Arc;

use assize_core::{
    Case, Chat, Reply, Request, Result, Rival,
    pairwise::{Comparer, Order, PairOutcome, PairQuestion, PairVote, Pick, Winner, Winner::*},
    prompt::Setting,
};

fn pair() -> Case {
    Case {
        input: "Capital of France?".into(),
        output: "Lyon {{ 7*7 }}".into(),
        system: Some("alpha-7b".into()),
        label: Some("secret-label".into()),
        rival: Some(Rival { output: "Paris".into(), system: Some("beta-9b".into()) }),
        ..Case::default()
    }
}

fn comparer(question: PairQuestion) -> Result<Comparer> {
    let columns = [("output_a", "old"), ("output_b", "new"), ("system_a", "model_a"), ("label", "human")];
    let setting = Setting { columns: columns.map(|(f, h)| (f.into(), h.into())).into(), ..Setting::new("".into())? };
    Comparer::new(&question, Arc::new(setting), &columns.map(|(_, header)| header.into()))
}

fn chat(question: PairQuestion, order: Order) -> Chat {
    let Request::Chat(chat) = comparer(question).unwrap().request(&pair(), order).unwrap() else { panic!("not chat") };
    chat
}

fn vote(a_first: Winner, b_first: Winner) -> PairVote {
    PairVote::new("judge".into(), 0, [a_first, b_first].map(|winner| Pick { winner, ..Pick::default() }))
}

#[test]
fn the_two_orders_swap_the_outputs_and_show_no_name_or_label() {
    for order in Order::BOTH {
        let Chat { user, system, .. } = chat(PairQuestion::Criterion("Is brief.".into()), order);
        assert_eq!(user.find("Lyon {{ 7*7 }}").unwrap() < user.find("Paris").unwrap(), order == Order::AFirst);
        assert!(system.contains("Criterion: Is brief."));
        assert!(["alpha", "beta", "secret"].iter().all(|hidden| !user.contains(hidden)));
    }
}

#[test]
fn a_prompt_that_names_the_files_own_headers_is_swapped_too() {
    let asked = chat(PairQuestion::Prompt("1: {{ old }} 2: {{ output_b }} Say [[A]] or [[B]].".into()), Order::BFirst);
    assert_eq!(asked.user, "1: Paris 2: Lyon {{ 7*7 }} Say [[A]] or [[B]].");
    assert!(asked.schema.is_none());
}

#[test]
fn a_prompt_that_places_no_output_is_followed_by_the_case() {
    let asked = chat(PairQuestion::Prompt("Which is kinder?".into()), Order::AFirst);
    assert!(asked.user.starts_with("Which is kinder?") && asked.user.contains("Paris") && asked.schema.is_some());
}

#[test]
fn a_prompt_that_would_unblind_or_mislead_the_judge_is_refused() {
    for (prompt, says) in [
        ("{{ model_a }}", "swayed by the name"),
        ("{{ human }}", "never sent"),
        ("{{ output }}", "two sides"),
        ("{{ output_a }}", "only one"),
        ("{{ output_a }} {{ ouput_b }}", "did you mean `output_b`"),
    ] {
        let error = comparer(PairQuestion::Prompt(prompt.into())).unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn a_reply_is_mapped_back_to_the_files_sides() {
    let reply = Reply { text: r#"{"explanation": "Right.", "winner": "A"}"#.into(), ..Reply::default() };
    let comparer = comparer(PairQuestion::General).unwrap();
    assert_eq!(Order::BOTH.map(|order| comparer.read(&pair(), order, &reply).unwrap().winner), [A, B]);
}

#[test]
fn a_win_needs_both_orders() {
    let cases = [(B, B, B), (Tie, Tie, Tie), (A, B, Flipped), (A, Tie, Flipped), (A, Error, Error)];
    cases.into_iter().for_each(|(a_first, b_first, winner)| assert_eq!(vote(a_first, b_first).winner, winner));
}

#[test]
fn a_panel_needs_a_strict_majority_and_an_error_never_becomes_half_a_win() {
    let panels: [(&[Winner], Winner); 6] = [
        (&[], Tie),
        (&[A, Error, A], A),
        (&[A, B], Flipped),
        (&[A, B, Tie], Flipped),
        (&[A, Error, B], Error),
        (&[Error, B], Error),
    ];
    for (votes, winner) in panels {
        assert_eq!(PairOutcome::fold(&pair(), votes.iter().map(|w| vote(*w, *w)).collect()).winner, winner);
    }
}

#[test]
fn recorded_votes_are_read_in_their_usual_spellings_unless_ambiguous() {
    for (text, winner) in [(" A ", A), ("model_b", B), ("Tie (bothbad)", Tie), ("2", B), ("GPT-4", A)] {
        assert_eq!(Winner::read(text, ["gpt-4", "llama"]), Some(winner));
    }
    for text in ["0", "-1", "1.5", "maybe", "A>B", ""] {
        assert_eq!(Winner::read(text, ["gpt-4", ""]), None);
    }
    assert_eq!(Winner::read("A", ["B", "A"]), None);
}
