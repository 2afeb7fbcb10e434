//! Private values become placeholders, and nothing else changes.

use assize_core::{Case, redact::Redactor};
use proptest::prelude::*;
use serde_json::json;

fn redact(text: &str) -> String {
    Redactor::new(&[]).unwrap().apply(&Case { output: text.into(), ..Case::default() }).output
}

const PRIVATE: &[(&str, &[&str])] = &[
    ("EMAIL", &["jane.doe+tax@mail.example.co.uk", "o'neil@example.org", "józef@przykład.pl", "jane%40example.com"]),
    (
        "PHONE",
        &[
            "+1 415 555 0132",
            "(415) 555-0132",
            "415.555.0132",
            "1-800-555-0199",
            "+14155550132",
            "+44 (0)20 7946 0958",
            "020 7946 0958",
            "07700900123",
            "+49 30 901820",
            "06 12 34 56 78",
            "+91-98765-43210",
            "415\u{2011}555\u{2011}0132",
        ],
    ),
    (
        "CARD",
        &["4111 1111 1111 1111", "5500-0000-0000-0004", "378282246310005", "3782 822463 10005", "2223003122003222"],
    ),
    (
        "IBAN",
        &[
            "DE89 3704 0044 0532 0130 00",
            "GB82WEST12345698765432",
            "nl91 abna 0417 1643 00",
            "BE68 5390 0754 7034",
            "MT84 MALT 0110 0001 2345 MTLC AST0 01S",
            "DE00 3704 0044 0532 0130 00",
        ],
    ),
    ("ID", &["078-05-1120", "AB 12 34 56 C", "12345678Z", "RSSMRA85T10A562S", "123.456.789-09", "11010519491231002X"]),
];

#[test]
fn each_kind_of_value_is_replaced_whole_wherever_it_stands() {
    for (kind, values) in PRIVATE {
        for value in *values {
            for frame in ["{}", "Use {}.", "({}) from now", "**{}**, then", "号码是{}。", "a,{},b", "see {} then more"]
            {
                assert_eq!(redact(&frame.replace("{}", value)), frame.replace("{}", &format!("[{kind}_1]")), "{value}");
            }
        }
    }
}

#[test]
fn amounts_doses_dates_and_citations_are_left_for_the_judge() {
    for text in [
        "Revenue was $1,234,567,890.12, up +12.3456789012% or +1 250 000 on 123 456 789.",
        "2019 2020 2021 2022 2023",
        "Due 2027-01-02 10:30, or 01.02.2027 14:00, or 03/04/2026 09:15.",
        "Give 500 mg every 4-6 hours, at most 4000 mg; eGFR 0.0123456789.",
        "Brown v. Board, 347 U.S. 483 (1954); 42 U.S.C. § 1983; No. 1:20-cv-03010.",
        "Order 1234567890123456 at 1798913464000, ISBN 978-3-16-148410-0, ratio 0.4111111111111111.",
        "Call on 2027-01-02 about FY24 results for the year 2025 and 2026.",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_card_is_found_between_other_numbers() {
    assert_eq!(redact("2027 4111 1111 1111 1111 123 12/29"), "2027 [CARD_1] 123 12/29");
    assert_eq!(redact("415-555-0132 415-555-0133"), "[PHONE_1] [PHONE_2]");
}

#[test]
fn a_value_keeps_its_placeholder_across_fields_and_spellings() {
    let case: Case = serde_json::from_value(json!({
        "input": "I am Ann@Example.com, SSN: 078051120, on (415) 555-0132.",
        "output": "Wrote to bob@example.com, not ann@example.com, about 078051120.",
        "reference": ["+1 415 555 0132"],
        "context": "078-05-1120",
        "history": [{"role": "user", "content": "bob@example.com"}],
        "rival": {"output": "ann@example.com", "system": null},
        "trace": {"steps": [{"type": "tool_call", "tool_args": {"card": 4111111111111111_u64, "n": 3},
            "tool_result": {"bob@example.com": ["415-555-0132"]}}]},
        "extra": {"phone_number": "5550199", "total": "5550123"},
    }))
    .unwrap();
    let redacted = json!(Redactor::new(&[]).unwrap().apply(&case));
    assert_eq!(redacted["input"], "I am [EMAIL_1], SSN: [ID_1], on [PHONE_1].");
    assert_eq!(redacted["output"], "Wrote to [EMAIL_2], not [EMAIL_1], about [ID_1].");
    assert_eq!((&redacted["reference"][0], &redacted["context"]), (&json!("[PHONE_1]"), &json!("[ID_1]")));
    assert_eq!(redacted["history"][0]["content"], "[EMAIL_2]");
    assert_eq!(redacted["rival"]["output"], "[EMAIL_1]");
    assert_eq!(redacted["trace"]["steps"][0]["tool_args"], json!({"card": "[CARD_1]", "n": 3}));
    assert_eq!(redacted["trace"]["steps"][0]["tool_result"], json!({"[EMAIL_2]": ["[PHONE_1]"]}));
    assert_eq!(redacted["extra"], json!({"phone_number": "[PHONE_2]", "total": "5550123"}));
}

#[test]
fn an_output_that_writes_a_placeholder_does_not_come_to_match_the_reference() {
    let case = Case { output: "[EMAIL_1]".into(), reference: vec!["ann@example.com".into()], ..Case::default() };
    let redacted = Redactor::new(&[]).unwrap().apply(&case);
    assert_eq!((redacted.output.as_str(), redacted.reference[0].as_str()), ("[EMAIL_1]", "[EMAIL_2]"));
}

#[test]
fn the_users_patterns_apply_too_and_an_overlap_leaves_nothing_of_either() {
    let redactor = Redactor::new(&["MRN-[0-9]+".into(), "Dr Ann".into(), "x*".into()]).unwrap();
    let case = Case { output: "MRN-12 and MRN-7, MRN-12, Dr Ann.Lee@clinic.org".into(), ..Case::default() };
    assert_eq!(redactor.apply(&case).output, "[PRIVATE_1] and [PRIVATE_2], [PRIVATE_1], [PRIVATE_3]");
    assert!(Redactor::new(&["MRN-(".into()]).unwrap_err().message.contains("`MRN-(`"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn no_value_survives_among_any_other_text(
        value in proptest::sample::select(PRIVATE.iter().flat_map(|(_, values)| *values).collect::<Vec<_>>()),
        before in "[a-zé中0-9 +().@-]{0,20}",
        after in "[a-zé中0-9 +().@-]{0,20}",
    ) {
        let redacted = redact(&format!("{before}; {value}; {after}"));
        prop_assert!(!redacted.contains(value), "{}", redacted);
    }
}
