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

#[test]
fn markdown_scripts_footnotes_and_struck_out_text_keep_their_meaning() {
    let text = "## Is it safe?[^a]\n\nUp to 40[^2] ~~grams\nor~~ mg of CO<sub>2</sub> in 10<sup>3</sup> <del>days</del> h.\n\n\
        ## Why?\n\nFor ~5 to ~9 `~~uses~~` of <sup> tags.\n\n[^2]: For adults.\n[^a]: At home.\n";
    let read = read("a.md", text);
    let first = ("Is it safe? [Note: At home.]", "Up to 40 [Note: For adults.]\nmg of CO₂ in 10³ h.");
    assert_eq!(read.pairs(), [first, ("Why?", "For ~5 to ~9 `~~uses~~` of <sup> tags.")]);
    assert_eq!(read.left(LeftoverKind::Unpaired), ["struck out: grams", "struck out: or", "struck out: days"]);
}

#[test]
fn labels_in_other_languages_are_dropped() {
    for labels in
        ["Q R", "Q1 R1", "P R", "F A", "V A", "В О", "Domanda Risposta", "ВОПРОС ОТВЕТ", "Swali Jibu", "질문 답변"]
    {
        let (q, a) = labels.split_once(' ').unwrap();
        for layout in ["{}: ", "{} : ", "**{}:** "] {
            let [q, a] = [q, a].map(|label| layout.replace("{}", label));
            let read =
                read("a.md", format!("{q}Où ?\n{a}Ici.\n\n{q}Quand ?\n{a}Demain.\n\n{q}Dites pourquoi.\n{a}Non.\n"));
            assert_eq!(read.pairs(), [("Où ?", "Ici."), ("Quand ?", "Demain."), ("Dites pourquoi.", "Non.")], "{q}{a}");
        }
    }
}

#[test]
fn a_word_that_opens_every_answer_is_no_label() {
    for label in ["Q: ", ""] {
        let read = read("a.txt", format!("{label}Is it safe?\nNo: it burns.\n\n{label}Is it free?\nNo: it costs.\n"));
        assert_eq!(read.pairs(), [("Is it safe?", "No: it burns."), ("Is it free?", "No: it costs.")]);
    }
}

#[test]
fn a_plain_request_with_no_question_mark_is_a_pair() {
    for layout in ["{q}\n{a}\n\n", "{q}\n\n{a}\n\n", "{q}\n{a}\n", "**{q}**\n\n{a}\n\n", "{q}\nA: {a}\n\n"] {
        let pairs = [("Is it safe?", "Yes."), ("Describe the refund.", "It is full."), ("Who pays?", "We do.")];
        for pairs in [pairs, [pairs[0], pairs[2], pairs[1]]] {
            let text = pairs.map(|(q, a)| layout.replace("{q}", q).replace("{a}", a)).concat();
            assert_eq!(read("a.md", &text).pairs(), pairs, "{text}");
        }
    }
}

#[test]
fn a_line_that_may_be_a_request_is_kept_in_its_answer_and_reported() {
    for line in ["List three risks.", "Explain the delay to your bank.", "Noem drie risico's.", "Refund for order 12"] {
        let read = read("a.txt", format!("Is it safe?\nYes.\n\n{line}\nFire and flood.\n\nWho pays?\nWe do.\n"));
        assert_eq!(read.cases[0].output, format!("Yes.\n\n{line}\nFire and flood."));
        let report = format!("kept in the answer above it, but may be a question: {line}");
        assert_eq!(read.left(LeftoverKind::Unpaired), [report]);
    }
}

#[test]
fn questions_with_long_numbers_do_not_merge() {
    for numbers in [["9999", "10000", "10001"], ["9,999", "10,000", "10,001"], ["250000", "250001", "250002"]] {
        for layout in ["{}. ", "{}) ", "Question {}: ", "### {}. "] {
            let text = numbers.map(|number| layout.replace("{}", number) + "Is it due?\nNot yet.\n\n").concat();
            assert_eq!(read("a.md", &text).pairs(), [("Is it due?", "Not yet."); 3], "{text}");
        }
    }
}

#[test]
fn a_text_too_large_to_hold_is_refused_with_the_limit() {
    refused("a.md", "ok\n".repeat(1_000_001), "more lines than the limit of 1000000");
    refused("a.md", "*a* ".repeat(2_000_001), "more marks of Markdown than the limit of 4000000");
}

/// Lines of every kind that the reader tells apart. Each `@` becomes a word that stands nowhere else.
#[rustfmt::skip]
const LINES: &[&str] = &[
    "", "", "", "@", "@ @.", "What @?", "Is @? Yes, @.", "@:", "Explain @.", "Q: @?", "A: @", "Q:", "A:", "Q2: @", "Q: @? A: @",
    "Question 1", "Answer: @", "A. @", "B. @", "User: @", "Context: @", "Expected answer: @", "# @", "## @?", "### @?", "**@?**",
    "**@?** @", "**@**", "1. @?", "2. @?", "1. @", "2. @", "   3) @", "- @", "- @?", "> @", "---", "===", "```", "é@？中", "| @? | @ |",
    "| @ | @ | @ |", "| | @ |", "|---|---|", "| Question | Answer |\n|---|---|", "| Q | @ |", "<summary>@?</summary>",
    "~~@~~ @", "@<sup>@</sup>", "@[^1]", "[^1]: @", "P: @?", "R: @",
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
