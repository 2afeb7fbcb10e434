//! Private values become placeholders, and nothing else changes.

use assize_core::{Case, privacy::Privacy, redact::Redactor};
use proptest::prelude::*;
use serde_json::json;

fn shown(patterns: &[String], case: &Case) -> Case {
    Case::clone(&Privacy::new(Some(patterns), &[]).unwrap().show(case))
}

fn redact(text: &str) -> String {
    shown(&[], &Case { output: text.into(), ..Case::default() }).output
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
    assert_eq!(redact("2027 4111 1111 1111 1111 123 12/29"), "2027 [CARD_1] [CVV_1] 12/29");
    assert_eq!(redact("2027 4111 1111 1111 1111 123 times"), "2027 [CARD_1] 123 times");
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
    let redacted = json!(shown(&[], &case));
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
    let redacted = shown(&[], &case);
    assert_eq!((redacted.output.as_str(), redacted.reference[0].as_str()), ("[EMAIL_1]", "[EMAIL_2]"));
}

#[test]
fn the_users_patterns_apply_too_and_an_overlap_leaves_nothing_of_either() {
    let patterns = ["MRN-[0-9]+".into(), "Dr Ann".into(), "x*".into()];
    let case = Case { output: "MRN-12 and MRN-7, MRN-12, Dr Ann.Lee@clinic.org".into(), ..Case::default() };
    assert_eq!(shown(&patterns, &case).output, "[PRIVATE_1] and [PRIVATE_2], [PRIVATE_1], [PRIVATE_3]");
    assert!(Redactor::new(&["MRN-(".into()]).unwrap_err().message.contains("`MRN-(`"));
}

/// Each private value stands between `«` and `»`.
const LABELLED: &[(&str, &[&str])] = &[
    (
        "PIN",
        &[
            "My PIN is «4821».",
            "pin «4821»",
            "pin«4821»",
            "**PIN:** «004821»",
            "my pin number's «4821» thanks",
            "PIN (4 digits): «4 8 2 1»",
            "the pin is... «four eight two one»",
            "The PIN for my debit card ending 1234 is «4821», and the fee is 1500.",
            "the pin I set was «4821»",
            "Your PIN has been successfully reset to «4821».",
            "Change my PIN from «4821» to «7733».",
            "The PIN is «4821», not «4812».",
            "«4821» is my new pin",
            "Agent: What is your PIN?\nCustomer: Sure, it's «4821».",
            "I forgot to give you my PIN. It's «4821».",
            "What's the PIN on the account? «4821»",
            "The PIN is definitely «4821».",
            "passcode = '«482193»'",
            "Your security code is «482193».",
            r#"{"cardPin": "«4821»", "pin_count": 1500}"#,
            r#"{\"pin_code\":\"«4821»\"}"#,
        ],
    ),
    (
        "CVV",
        &[
            "CVV «123»",
            "cvv«234»",
            "CVV2: «123»",
            "cvc is «012», exp 12/29",
            "CV2=«123»",
            "Amex CID «1234»",
            "security code (CVC) «123»",
            "The security code on the back of my card is «123».",
            "the three digits on the back are «1 2 3»",
            "last 3 on the back: «123»",
            "«123» is the cvv",
            "<securityCode>«123»</securityCode>",
        ],
    ),
    (
        "ACCOUNT",
        &[
            "Account number: «12345678»",
            "account no. «0123456789»",
            "Acct #«4455667»",
            "Account «12345678», 150000 shares",
            "account number «1234.56.78901»",
            "account «1234 5678» 500 dollars",
            "«12345678» is my account, and «87654321» (account number) is hers",
            "a/c «1234 5678»",
            "my account is «31926819».",
            "Send $1,500 to account «12-3456-7890123-00» today.",
            "The account number for my savings is «000123456789» USD.",
            "account numbers «12345678» and «87654321»",
            "Account No: ACC-«482193»",
            "| Account number | «12345678» |\n| Balance | 15000000 |",
            r#"{"bankAccountNumber": «12345678», "balance": 15000000}"#,
            "My checking account ending is «44556677»",
            "Branch/account: «12345678»/«123456789012»",
        ],
    ),
    (
        "ROUTING",
        &[
            "sort code «20-45-67»",
            "Sort Code: «20 45 67»",
            "sortcode «204567»",
            "routing number is «021000021»",
            "Routing «021000021»",
            "ABA# «0210-0002-1»",
            "Routing/transit no. «021000021»",
            "transit «12345-003»",
            "BSB: «062-000»",
        ],
    ),
    (
        "DOB",
        &[
            "Ann Lee (DOB: «1990-04-12»), flying on 2024-05-20",
            "2024-05-20 (DOB: «1990-04-12»)",
            "D.O.B. «12/04/1990»",
            "dob «120490»",
            "Date of birth (DD/MM/YYYY):\n«12/04/1990»",
            "- **Date of Birth** remains: «1990-04-12».",
            "The date of birth for Mr. Kevin Smith is «April 12, 1990».",
            "Name and date of birth: Ann Lee, «12/04/1990»",
            "Their dates of birth are «1990-04-12» and «1985-03-04».",
            "I was born on Thursday, the «12th of April, 1990».",
            "She was born in Leeds, England, on «12 April 1990», and moved on 3 May 2001.",
            "i was born in new york on «april 12 1990»",
            "My birthday is «April 12», 20 people are coming.",
            "Can you confirm your date of birth for me, please?\nUser: «12/04/1990»",
            "{'dob': datetime.date(«1990, 4, 12»)}",
            "birthdate=«1990-04-12»T00:00:00Z",
            "«12/04/1990» is my date of birth",
            r#"{"dateOfBirth": "«1990-04-12»", "date": "2024-05-20"}"#,
            "| Name | **DOB** | Flight |\n|---|---|---|\n| Ann | «1990-04-12» | 2024-05-20 |\n| Bo | «3 May 85» | 2024-05-21 |",
            "name,birth_date,joined\r\nAnn,«1990-04-12»,2024-05-20\r\nBo,,2024-05-21",
        ],
    ),
];

#[test]
fn a_value_that_its_label_gives_away_is_replaced_and_nothing_beside_it() {
    for (kind, texts) in LABELLED {
        for marked in *texts {
            let parts = marked.split(['«', '»']).enumerate();
            let replaced = |(at, part): (usize, &str)| match at % 2 {
                0 => part.to_owned(),
                _ => format!("[{kind}_{}]", at.div_ceil(2)),
            };
            let wanted: String = parts.map(replaced).collect();
            assert_eq!(redact(&marked.replace(['«', '»'], "")), wanted);
            assert_eq!(redact(&wanted), wanted);
        }
    }
}

#[test]
fn card_and_bank_details_that_are_typed_together_are_all_replaced() {
    for (text, wanted) in [
        ("4111111111111111 12/29 123", "[CARD_1] 12/29 [CVV_1]"),
        ("4111111111111111, exp 12/2029, 123", "[CARD_1], exp 12/2029, [CVV_1]"),
        ("Pay 20-45-67 12345678 now", "Pay [ROUTING_1] [ACCOUNT_1] now"),
        ("BSB 062-000 12345678, 500 dollars", "BSB [ROUTING_1] [ACCOUNT_1], 500 dollars"),
        ("routing 021000021 acct 123456789012", "routing [ROUTING_1] acct [ACCOUNT_1]"),
        (
            "My sort code and account number are 20-45-67 and 12345678.",
            "My sort code and account number are [ACCOUNT_1] and [ACCOUNT_2].",
        ),
        ("account number DE89 3704 0044 0532 0130 00", "account number [IBAN_1]"),
    ] {
        assert_eq!(redact(text), wanted);
    }
}

#[test]
fn a_label_in_another_sense_or_with_no_value_hides_nothing() {
    for text in [
        "Solder pin 3 of the connector, then pin 12 to 3300 ohms; the 24-pin 1200 supply. Remember to pin 1000 messages.",
        "Never share your PIN. 1500 customers did, and a PIN has 10000 combinations.",
        "A new PIN is $1500, and the PIN is in the letter sent to 1500 Main Street.",
        "Spin 3000 times; a pinch is 1250 mg; flush the CVC 500 mL; PubChem CID 2244; acid 500.",
        "The account has 2500000 followers.",
        "They account for 1500 cases, or account for 1500000. Take into account 250000 more.",
        "The balance of your savings account is 1500000. The account is 1500 short, or account 150000.50.",
        "So 150000 is the account balance.",
        "Your account: $1500000. Account 2023-2024. Account opened 2024-05-20. Account: 2024-05-20.",
        "Sort 10 20 30; in transit 12000 parcels; the ABA 2019 rules; routing 15000 users.",
        "He was born in 1955, she was born in April 1990, and both were born in Leeds and married on 5 May 2015.",
        "The birthday party is on 12 March 2027, and Adobe 12/04/2021 is stubborn 3/4 of the time.",
        "Give the date of birth for the flight on May 20, 2024.\nDOB: unknown\nDate: 2024-05-20",
        r#"{"dob": null, "date": "2024-05-20", "pin": "", "code": 1500}"#,
        "[PIN_1000], [CVV_100] 123 and [ACCOUNT_123456]; DOB: [DOB_1], 2024-05-20",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_date_of_birth_has_one_placeholder_in_every_spelling() {
    let spellings = "1990-04-21|1990/4/21|21/04/1990|4/21/90|21.04.1990|04-21-1990|21 04 1990|19900421|21041990|\
        April 21, 1990|april 21st 1990|Apr. 21, '90|21 April 1990|21st of April, 1990|21-Apr-90|21APR1990|\
        21. April 1990|1990 April 21|April the twenty-first, 1990|twenty first of April 1990|1990年4月21日";
    for spelling in spellings.split('|') {
        let text = format!("Born {spelling}. Is 1990-04-21 right, or 1990-04-22, or 2090-04-21?");
        assert_eq!(redact(&text), "Born [DOB_1]. Is [DOB_1] right, or 1990-04-22, or 2090-04-21?");
        let text = format!("DOB: 1990-04-21. Seat 5 {spelling}.");
        assert!(redact(&text).ends_with(" 5 [DOB_1]."), "{}", redact(&text));
    }
}

#[test]
fn a_labelled_value_is_private_in_other_fields_except_where_it_reads_as_something_else() {
    let others =
        "$2015, 2015 mg, 2015.5, 12,2015, in 2015, May 3, 2015, 2015-06-01, 20-15, HAT2015, 20150, 123%, 1.123";
    let case = Case {
        input: "PIN 2015, cvv 123, sort code 20-45-67, account 12345678, born 12/04/1990".into(),
        output: "Noted 2015 (2 0 1 5), 123, 204567, 1234 5678 and April 12th, 1990.".into(),
        reference: vec![others.into()],
        ..Case::default()
    };
    let redacted = shown(&[], &case);
    assert_eq!(redacted.output, "Noted [PIN_1] ([PIN_1]), [CVV_1], [ROUTING_1], [ACCOUNT_1] and [DOB_1].");
    assert_eq!(redacted.reference, [others]);
}

#[test]
fn a_fields_name_labels_its_value() {
    let redacted = |name: &str, value: &serde_json::Value| {
        let case: Case = serde_json::from_value(json!({"input": "", "output": "", "extra": {name: value}})).unwrap();
        shown(&[], &case).extra[name].clone()
    };
    for (names, value, wanted) in [
        ("pin|PIN|cardPin|atm_pin_code|newPIN", json!(4821), "[PIN_1]"),
        ("cvv|CVC2|card_cvv|securityCode", json!("012"), "[CVV_1]"),
        ("account|account_number|bankAccountNo|Acct #|to_account", json!(12_345_678), "[ACCOUNT_1]"),
        ("routing_number|sortCode|aba|BSB", json!("021000021"), "[ROUTING_1]"),
        ("dob|D.O.B.|date_of_birth|patientBirthDate|Birthday (DD/MM/YYYY)", json!("12/04/1990"), "[DOB_1]"),
        ("homePhone", json!("5550199"), "[PHONE_1]"),
    ] {
        names.split('|').for_each(|name| assert_eq!(redacted(name, &value), wanted, "{name}"));
    }
    for (names, value) in [("spin|pin_count|account_balance|acid", json!(482_193)), ("date|adobe", json!("1990-04-12"))]
    {
        names.split('|').for_each(|name| assert_eq!(redacted(name, &value), value, "{name}"));
    }
}

/// Labels, links and values in any order.
fn jumble() -> impl Strategy<Value = String> {
    let words = "PIN|cvv|account|number|sort code|DOB|born|is|for|to|and|on|my|card|4821|123|12345678|20-45-67|\
        1990-04-12|April|12|é|中|$|mg|[PIN_1]|(|)";
    let word = proptest::sample::select(words.split('|').collect::<Vec<_>>());
    let gap = proptest::sample::select(vec![" ", " ", " ", ": ", ", ", ". ", "\n", " | "]);
    proptest::collection::vec((word, gap), 0..12).prop_map(|parts| parts.into_iter().flat_map(<[_; 2]>::from).collect())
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

    #[test]
    fn redacting_again_changes_nothing(text in jumble()) {
        let once = redact(&text);
        prop_assert_eq!(redact(&once), once);
    }
}

#[test]
fn a_label_counts_from_the_message_before_and_from_the_key_above() {
    let history = [
        ("assistant", "Thanks. What is your PIN?"),
        ("user", "4821"),
        ("assistant", "How many tablets did you take?"),
        ("user", "1500"),
        ("assistant", "Please confirm your date of birth."),
    ];
    let record =
        json!({"dob": {"year": 1961, "month": 7, "day": 4}, "account": {"number": "55501234", "balance": 9000}});
    let case = json!({
        "history": history.map(|(role, content)| json!({"role": role, "content": content})),
        "input": "12 April 1990",
        "extra": record,
    });
    let shown = shown(&[], &serde_json::from_value(case).unwrap());
    assert_eq!([&*shown.history[1].text(), &shown.history[3].text(), &shown.input], ["[PIN_1]", "1500", "[DOB_2]"]);
    assert_eq!(json!(shown.extra), json!({"dob": "[DOB_1]", "account": {"number": "[ACCOUNT_1]", "balance": 9000}}));
}
