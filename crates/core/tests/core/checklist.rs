//! Checklists as people write them.

use assize_core::checklist::items;
use serde_json::json;

#[test]
fn points_are_read_wherever_people_put_them() {
    let lines = "- Gives the dose (2 points)\n[-3] Promises a cure\n\n+2 Gives the dose\nPromises a cure: −3\n\
        Promises a cure (-3)\nNames the year (2026)\nSays to take: 2";
    let read: Vec<_> = items(json!(lines)).unwrap().into_iter().map(|item| (item.text, item.points)).collect();
    let (dose, cure) = (("Gives the dose".to_owned(), 2.0), ("Promises a cure".to_owned(), -3.0));
    let plain = ["Names the year (2026)", "Says to take: 2"].map(|text| (text.to_owned(), 1.0));
    assert_eq!(read, [&[dose.clone(), cure.clone(), dose, cure.clone(), cure][..], &plain].concat());
}

#[test]
fn an_item_that_could_not_count_is_refused() {
    for (item, words) in [(json!({"text": "a", "points": 0}), "0 points"), (json!({"text": "a", "pts": -2}), "`pts`")] {
        assert!(items(json!([item])).unwrap_err().to_string().contains(words));
    }
}
