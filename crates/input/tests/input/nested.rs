//! Fields that are nested, prefixed, doubled or missed, and rows that cannot be read.

use assize_core::LeftoverKind;
use assize_input::{Layout, Options, Source, choices};
use proptest::prelude::*;
use serde_json::json;

use crate::{chat::one, columns::naming, read, read_with, refused, refused_with, seeded};

fn laid_out(layout: Layout) -> Options {
    Options { layout, ..Options::default() }
}

#[test]
fn a_column_may_be_a_path() {
    let row =
        json!({"q": "Q", "run": {"steps": [{"say": "no"}, {"say": "A"}], "hits": [{"t": "C1"}, {"t": "C2"}], "n": 1}});
    let csv = format!("q,run\nQ,\"{}\"\n", row["run"].to_string().replace('"', "\"\""));
    for path in ["run.steps.1.say", "run.steps[-1].say", "Run.Steps[1].Say"] {
        let mut options = naming("output", path);
        options.columns.push(("context".into(), "run.hits[*].t".into()));
        for (name, text) in [("a.jsonl", row.to_string()), ("a.csv", csv.clone())] {
            let read = read_with(name, text, &options).unwrap();
            assert_eq!((read.pairs(), &*read.cases[0].context_text().unwrap()), (vec![("Q", "A")], "C1\n\nC2"));
            assert_eq!(read.cases[0].extra["run"], json!({"n": 1}), "no second copy is kept");
        }
    }
    refused_with("a.jsonl", row.to_string(), &naming("output", "run.nothing"), "names no column");
    refused_with("a.jsonl", row.to_string(), &naming("output", "run.hits[*].txt"), "names no column");
}

#[test]
fn usual_names_are_found_when_nested_prefixed_or_translated() {
    for row in [
        json!({"inputs.query": "Q", "inputs.response": "A", "inputs.context": "C", "inputs.ground_truth": "R"}),
        json!({"inputs": {"question": "Q", "context": "C"}, "outputs": {"answer": "A"}, "truth": {"answer": "R"}}),
        json!({"sample": {"in": {"prompt": "Q", "passage": "C"}, "ideal": "R"}, "run": {"completion": "A"}, "scores": {"answer": "X"}}),
        json!({"Frage / Question": "Q", "Antwort (Answer)": "A", "Kontext | Context": "C", "Answer (expected)": "R"}),
        json!({"问题 Question": "Q", "回答Answer": "A", "Context 上下文": "C", "Ответ - Reference": "R", "Answer (score)": 3}),
    ] {
        let case = one(row.clone());
        let found = (&*case.input, &*case.output, &*case.reference.concat(), &*case.context_text().unwrap_or_default());
        assert_eq!(found, ("Q", "A", "R", "C"), "{row}");
    }
    refused("a.jsonl", json!({"q": "Q", "old": {"answer": "A"}, "new": {"answer": "B"}}).to_string(), "could each be");
}

#[test]
fn the_list_of_cases_may_be_nested_or_named() {
    let rows = |answer: &str| json!([{"question": "Q", "answer": answer}]);
    let nested = json!({"run": "7", "data": {"eval": {"items": rows("A")}, "users": [{"name": "Ann"}]}});
    assert_eq!(read("a.json", nested.to_string()).pairs(), [("Q", "A")]);
    assert_eq!(read("a.yaml", nested.to_string()).pairs(), [("Q", "A")]);
    let two = json!({"splits": {"dev": rows("A"), "test": rows("B")}}).to_string();
    refused("a.json", &two, "--list splits.dev");
    let list = |path: &str| laid_out(Layout { list: Some(path.into()), ..Layout::default() });
    assert_eq!(read_with("a.json", &two, &list("splits.test")).unwrap().pairs(), [("Q", "B")]);
    refused_with("a.json", &two, &list("splits.tests"), "did you mean `splits.test`");
    refused_with("a.csv", "question,answer\nQ,A\n", &list("rows"), "--list is given");
    let source = Source::Bytes { name: "a.json".into(), bytes: two.into() };
    assert_eq!(choices(source, &Options::default()).lists, ["splits.dev", "splits.test"]);
}

#[test]
fn the_right_answer_is_never_judged_in_place_of_another_column() {
    for rival in ["rag_answer", "GPT-4o", "ourResponse", "system output", "y_pred", "Copilot"] {
        let csv = format!("question,answer,{rival}\nQ,R,\nQ2,R2,A\n");
        refused("a.csv", &csv, "could each be the output");
        assert_eq!(read_with("a.csv", &csv, &naming("output", "answer")).unwrap().reading.unused, []);
        let read = read_with("a.csv", &csv, &naming("output", rival)).unwrap();
        assert_eq!((read.pairs()[1], &*read.reading.unused[0].field), (("Q2", "A"), "reference"));
    }
    for row in [
        json!({"question": "Q", "answer": "R", "result": {"response": "A"}}),
        json!({"question": "Q", "answers": ["R"], "pred": "A"}),
        json!({"inputs.question": "Q", "inputs.answer": "R", "outputs.text": "A"}),
    ] {
        refused("a.jsonl", row.to_string(), "could each be the output");
    }
    refused("a.csv", "问题(Question),标准答案(Answer),模型(Model)\nQ,R,A\n", "no column holds the output");
    let named = read("a.csv", "question,answer,o3-mini,ward,result\nQ,R,Lyon,East,pass\nQ2,R2,Rome,East,fail\n");
    assert_eq!(named.reading.notes(|_| false), ["The column `o3-mini` was not used, and could be the output."]);
    refused("a.csv", "question,answer,response\nQ,R,\n", "could each be the output");
    let plain = read("a.csv", "question,answer,answer_relevancy,response_time,answer_id,rag_answer\nQ,A,0.5,3,x,\n");
    assert_eq!(plain.reading.unused, []);
}

#[test]
fn an_unused_column_that_could_be_a_field_is_named() {
    let read = read("a.csv", "question,output,old_answer,gold_text,top_chunks,topic\nQ,A,B,R,C,T\n");
    let unused: Vec<_> = read.reading.unused.iter().map(|unused| (&*unused.header, &*unused.field)).collect();
    assert_eq!(unused, [("old_answer", "output"), ("gold_text", "reference"), ("top_chunks", "context")]);
}

#[test]
fn of_two_columns_for_a_field_the_one_that_is_filled_is_used() {
    let read = read("a.csv", "input,output,context,retrieval_context\nQ,A,,\nQ2,A2,[],C\nQ3,A3,,C\n");
    assert_eq!(
        (read.cases[1].context_text().unwrap(), read.cases[2].context_text().unwrap()),
        ("C".into(), "C".into())
    );
    assert_eq!(one(json!({"input": "Q", "answer": null, "output": "A"})).output, "A");
    refused("a.csv", "input,output,context,contexts\nQ,A,C,\nQ2,A2,,D\n", "could each be the context");
}

#[test]
fn pythons_nan_and_infinity_read_as_missing() {
    let row =
        r#"{"question": "Is \"NaN\" Infinity?", "answer": "NaN", "reference": NaN, "s": [-Infinity, -1e-3, true]}"#;
    for text in [row.to_owned(), format!("{row}\n{row}\n"), format!("[{row}]"), format!(r#"{{"rows": [{row}]}}"#)] {
        let case = read("a.json", &text).cases.remove(0);
        assert_eq!((&*case.input, &*case.output, case.reference.len()), ("Is \"NaN\" Infinity?", "NaN", 0), "{text}");
        assert_eq!(case.extra["s"], json!([null, -0.001, true]));
    }
}

#[test]
fn links_and_citations_are_no_context() {
    let context =
        |header: &str, text: &str| one(json!({"question": "Q", "answer": "A", header: text})).context.is_some();
    for cited in [
        "https://nhs.uk/amoxicillin",
        "BNF p. 12",
        "Smith v Jones [2004] UKHL 22",
        "handbook_2024.pdf",
        "Employee handbook, section 4",
        "Lee et al. (2020). Dosing in the elderly. Lancet 12(3), 45-67.",
        "wikipedia",
    ] {
        assert!(!context("source", cited), "{cited}");
    }
    for text in [
        "Paris is in France.",
        "Returns are taken within 30 days",
        "本店每天上午九点开门营业。",
        "Dose: 500 mg daily",
        "See https://a.b, which says that we open at nine.",
    ] {
        assert!(context("source", text), "{text}");
    }
    assert!(context("context", "BNF p. 12") && !context("context", "https://nhs.uk/a"));
    let csv = "question,answer,source\nQ,A,BNF p. 12\n";
    assert!(read("a.csv", csv).reading.notes(|_| false)[0].contains("`source` holds only links or citations"));
    assert!(read_with("a.csv", csv, &naming("context", "source")).unwrap().cases[0].context.is_some());
}

#[test]
fn a_title_of_two_cells_is_not_the_header_and_any_row_can_be_chosen() {
    let csv = "Report:,Q3 review\n\nTicket,Asked,Draft,Policy\nT1,Q1,A1,P\nT2,Q2,A2,P2\n";
    refused("a.csv", csv, "the headers are `Ticket`, `Asked`, `Draft`, `Policy`");
    let decoy = "question,answer\nAsked,Draft\nQ,A\n";
    let mut options = laid_out(Layout { header_row: Some(2), ..Layout::default() });
    refused_with("a.csv", decoy, &options, "the headers are `Asked`, `Draft`");
    options.layout.header_row = Some(9);
    refused_with("a.csv", decoy, &options, "--header-row 9 is empty");
}

#[test]
fn a_bad_row_is_named_and_can_be_left_out() {
    let good = r#"{"input": "Q", "output": "A"}"#;
    for (name, text, place) in [
        ("a.jsonl", format!("{good}\n{{\"input\": \"cut\n"), "line 2"),
        ("a.jsonl", format!("{{\"input\": \"cut\n{good}\n"), "line 1"),
        ("a.jsonl", format!("{good}\n{{\"input\": \"Q\"}}\n"), "line 2"),
        ("a.json", format!("[{good}, 7]"), "item 2"),
        ("a.csv", "input,output\nQ,A\nQ,A,more\n".to_owned(), "line 3"),
    ] {
        let skipping = |skips| laid_out(Layout { skip_bad_rows: Some(skips), ..Layout::default() });
        refused_with(name, &text, &skipping(false), place);
        refused_with(name, &text, &skipping(false), "--skip-bad-rows");
        let read = read_with(name, &text, &skipping(true)).unwrap();
        assert_eq!((read.pairs(), read.reading.cases_left_out), (vec![("Q", "A")], 1), "{text}");
        assert_eq!((&*read.reading.leftovers[0].place, read.reading.leftovers[0].kind), (place, LeftoverKind::Unread));
    }
}

#[test]
fn a_row_of_millions_of_values_is_refused() {
    let numbers = format!(r#"{{"input": "Q", "output": [{}1]}}"#, "1,".repeat(2_100_000));
    refused("a.jsonl", format!("{numbers}\n{numbers}"), "more values than the limit");
    refused("a.csv", format!("input,output\n{}\n", ",".repeat(20_000)), "more columns than the limit");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_text_survives_nesting_and_the_search_for_nan(answer in r#"x(NaN|Infinity|["\\,:{}\[\] ]|\PC){0,20}"#) {
        let row = json!({"in": {"question": "NaN"}, "out": {"response": answer}});
        for text in [row.to_string(), json!([row]).to_string(), json!({"run": {"rows": [row]}}).to_string()] {
            prop_assert_eq!(&read("a.json", text).cases[0].output, &answer);
        }
    }
}
