//! Questions and answers in Markdown and plain text.

use assize_core::LeftoverKind;
use assize_input::Options;
use proptest::prelude::*;

use crate::{read, read_with, refused, seeded};

#[test]
fn each_way_of_marking_questions_gives_the_same_pairs() {
    for layout in [
        "Q: {q}\nA: {a}\n",
        "Q{n}. {q}\nA{n}. {a}\n\n",
        "Question {n}: {q}\n\nAnswer:\n{a}\n\n---\n\n",
        "**Q:** {q}\n\n**A:** {a}\n\n",
        "## Question {n}\n\n{q}\n\n**Answer:** {a}\n\n",
        "Q: {q} A: {a}\n\n",
        "User: {q}\nAssistant: {a}\n\n",
        "### {q}\n\n{a}\n\n",
        "**{q}**\n{a}\n\n",
        "**{q}** {a}\n\n",
        "{n}. {q}\n{a}\n\n",
        "{q}\n\n{a}\n\n",
        "<details>\n<summary>{q}</summary>\n\n{a}\n</details>\n\n",
    ] {
        let pairs = [
            ("Is it safe?", "Yes.\n\nTake these steps:\n1. Read the label.\n2. Call us."),
            ("What does it cost?", "Ten pounds."),
            ("Who pays?", "The tenant:\n- monthly\n- in advance"),
        ];
        let fill =
            |(n, (q, a)): (u8, (&str, &str))| layout.replace("{n}", &n.to_string()).replace("{q}", q).replace("{a}", a);
        let text: String = (1..).zip(pairs).map(fill).collect();
        for name in ["a.md", "a.txt"] {
            let read = read(name, format!("Written in March.\n\n{text}"));
            assert_eq!(read.pairs(), pairs, "{layout}");
            assert_eq!(read.left(LeftoverKind::Unpaired), ["Written in March."], "{layout}");
        }
    }
}

#[test]
fn an_answer_keeps_its_own_headings_code_and_tables() {
    let answer = "Like so.\n\n### Why this way?\n\n```\nQ: not a question\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |";
    let read = read("a.md", format!("# Help\n\n## How?\n\n{answer}\n\n## When?\n\nNow.\n"));
    assert_eq!(read.pairs(), [("How?", answer), ("When?", "Now.")]);
}

#[test]
fn choices_belong_to_the_question_and_a_quarter_to_the_answer() {
    let read = read("a.txt", "Question 1: Which?\nA. One\nB. Two\nAnswer: B\nQ3: revenue rose.\n");
    assert_eq!(read.pairs(), [("Which?\nA. One\nB. Two", "B\nQ3: revenue rose.")]);
}

#[test]
fn a_question_with_no_answer_is_a_case_with_an_empty_output() {
    for text in ["Q: Why?\nQ: How?\nA: So.\n", "| Question | Answer |\n|---|---|\n| Why? | |\n| How? | So. |\n"] {
        let read = read("a.md", text);
        assert_eq!(read.pairs(), [("Why?", ""), ("How?", "So.")]);
    }
}

#[test]
fn text_with_no_pairs_is_refused() {
    refused("a.txt", "Minutes of the meeting.\n\nNothing was decided.\n", "no question with an answer was found");
}

/// Lines of every kind that the reader tells apart. Each `@` becomes a word that stands nowhere else.
#[rustfmt::skip]
const LINES: &[&str] = &[
    "", "", "", "@", "@ @.", "What @?", "Is @? Yes, @.", "@:", "Explain @.", "Q: @?", "A: @", "Q:", "A:", "Q2: @", "Q: @? A: @",
    "Question 1", "Answer: @", "A. @", "B. @", "User: @", "Context: @", "Expected answer: @", "# @", "## @?", "### @?", "**@?**",
    "**@?** @", "**@**", "1. @?", "2. @?", "1. @", "2. @", "   3) @", "- @", "- @?", "> @", "---", "===", "```", "é@？中", "| @? | @ |",
    "| @ | @ | @ |", "| | @ |", "|---|---|", "| Question | Answer |\n|---|---|", "| Q | @ |", "<summary>@?</summary>",
];

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_word_is_in_a_case_or_is_reported(lines in prop::collection::vec(prop::sample::select(LINES), 1..25)) {
        let template = lines.join("\n");
        let text: String = template.split('@').enumerate().map(|(number, part)| format!("{part}w{number}x")).collect();
        match read_with("a.md", &text, &Options::default()) {
            Ok(read) => {
                let found = format!("{:?} {:?}", read.cases, read.reading.leftovers);
                for number in 0..=template.matches('@').count() {
                    prop_assert!(found.contains(&format!("w{number}x")), "w{}x is lost from:\n{}", number, text);
                }
            }
            // A panic would have been caught, and called damage.
            Err(error) => prop_assert!(!error.message.contains("damaged"), "{} in:\n{}", error, text),
        }
    }
}
