//! Joins each row of answers to its question in a second file.

use std::{path::Path, sync::Arc};

use assize_core::{
    Error, LeftoverKind, Result,
    text::{decoded, text},
};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{Options, mapping};
use crate::{
    Choices, Layout, Row, Source, Table,
    columns::given,
    fields::{field_of, usual_field},
    path,
    reshape::Reshaper,
    row::{Headers, position, same_name},
    table::read_reshaped,
};

/// The headers that the files may be joined on, the surest first.
const KEYS: [&str; 10] =
    ["question_id", "qid", "query_id", "prompt_id", "id", "key", "case_id", "sample_id", "example_id", "uid"];
/// MT-Bench's answer where the call failed.
const FAILED: &str = "$ERROR$";

pub(super) struct Questions {
    table: Table,
    rows: Vec<Row>,
    /// The header that both files share.
    key: Option<String>,
    /// By its id, each question's row and how many answers it got.
    ids: IndexMap<String, (usize, u32)>,
    named_key: Option<String>,
    pub headers: Arc<Headers>,
}

impl Questions {
    pub fn read(file: &Path, options: &Options) -> Result<Self> {
        let (mut rows, wanted) = (Vec::new(), [mapping::wanted(options), KEYS.to_vec()].concat());
        let (source, reshaper) = (Source::Path(file.into()), Reshaper::new(options.named(), true));
        let table =
            read_reshaped(source, &Layout::default(), &wanted, reshaper, &mut Choices::default(), &mut |row| {
                rows.push(row);
                Ok(())
            })?;
        let named_key = given(&options.columns, "id")?.filter(|header| !header.is_empty()).map(str::to_owned);
        Ok(Self { table, rows, key: None, ids: IndexMap::new(), named_key, headers: Arc::default() })
    }

    /// Finds the header that `answer` shares with the questions.
    pub fn prepare(&mut self, answer: &Row) -> Result<()> {
        if self.key.is_some() {
            return Ok(());
        }
        let is_shared = |name: &&str| answer.get(name).is_some() && position(&self.table.headers, name).is_some();
        let key = self.named_key.as_deref().into_iter().chain(KEYS).find(is_shared).ok_or_else(|| {
            Error::invalid(format!("it shares no column of ids with {}", self.table.name))
                .help("give both files a column called `id`, or name one that both have with --column id=HEADER")
        })?;
        for (index, row) in self.rows.iter().enumerate() {
            let id = row.get(key).unwrap_or_default().trim().to_owned();
            if let Some((first, _)) = self.ids.insert(id.clone(), (index, 0)) {
                let (first, name) = (self.rows[first].place, &self.table.name);
                return Err(Error::invalid(format!(
                    "{name} has two questions with the {key} `{id}` ({first}; {})",
                    row.place
                )));
            }
        }
        self.key = Some(key.to_owned());
        Ok(())
    }

    /// The answer's row with its question's columns. MT-Bench's give one row for each turn.
    pub fn join(&mut self, answer: Row) -> Result<Vec<Row>> {
        let (place, Some(key)) = (answer.place, &self.key) else { return Ok(vec![answer]) };
        let id = answer.get(key).unwrap_or_default().trim().to_owned();
        let Some((index, answers)) = self.ids.get_mut(&id) else {
            return Err(Error::invalid(format!("{} has no question with the {key} `{id}`", self.table.name)));
        };
        *answers += 1;
        let mut row = answer.into_map();
        let question = self.rows[*index].clone().into_map();
        let has_reference = row.keys().chain(question.keys()).any(|header| field_of(header) == Some("reference"));
        for (header, value) in question {
            let own = row.iter().find(|(own, _)| {
                same_name(own, &header) || usual_field(own).is_some_and(|field| usual_field(&header) == Some(field))
            });
            let words = |value: &Value| text(value.clone()).split_whitespace().collect::<Vec<_>>().join(" ");
            let header = match (field_of(&header), own.map(|(_, own)| words(own))) {
                // An answer that stands beside the question is the right one.
                (Some("output"), _) => if has_reference { "other_reference" } else { "reference" }.to_owned(),
                (_, None) => header,
                // A prompt may wrap its question.
                (Some("input"), Some(own)) if !own.contains(&words(&value)) => {
                    return Err(Error::invalid(format!(
                        "its question differs from that with the {key} `{id}` in {}",
                        self.table.name
                    )));
                }
                (None, Some(own)) if own != words(&value) => format!("question_{header}"),
                _ => continue,
            };
            row.entry(header).or_insert(value);
        }
        if path::get(&row, "id").is_none() {
            row.insert("id".to_owned(), if *answers == 1 { id.clone() } else { format!("{id}#{answers}") }.into());
            row.entry("group").or_insert(id.into());
        }
        let keyed = |row: Map<String, Value>| {
            Row::keyed(&mut self.headers, place, row.into_iter().map(|(header, value)| (header, value.into())))
        };
        turns(row)?.into_iter().map(keyed).collect()
    }

    /// Adds the second file to the record of the first. A question with no answer is a case that was left out.
    pub fn add_to(self, table: &mut Table) {
        for (id, (index, _)) in self.ids.into_iter().filter(|(_, (_, answers))| *answers == 0) {
            let place = self.rows[index].place;
            table.leave_case(
                format_args!("{}, {place}", self.table.name),
                LeftoverKind::Unanswered,
                &format!("question {id}"),
            );
        }
        table.hash = blake3::hash([&*table.hash, &self.table.hash].concat().as_bytes()).to_hex().to_string();
        table.headers.clone_from(&self.headers.names);
        table.leave_all(self.table);
    }
}

/// A row with the lists `turns` and `replies`, as one for each turn with the turns before it.
fn turns(mut row: Map<String, Value>) -> Result<Vec<Map<String, Value>>> {
    if !row.contains_key("turns") || !row.contains_key("replies") {
        return Ok(vec![row]);
    }
    let [asked, replies, references] = ["turns", "replies", "reference"].map(|key| {
        let said = |turn: Value| text(turn.get("content").cloned().unwrap_or(turn));
        match decoded(row.shift_remove(key).unwrap_or_default()) {
            Value::Array(turns) => turns.into_iter().map(said).collect(),
            _ => Vec::new(),
        }
    });
    if asked.len() != replies.len() {
        return Err(Error::invalid(format!(
            "its question has {} turns, and it answers {}",
            asked.len(),
            replies.len()
        )));
    }
    let (mut rows, mut history) = (Vec::new(), Vec::new());
    for (index, (input, output)) in asked.into_iter().zip(replies).enumerate() {
        let id = format!("{}/{}", text(row["id"].clone()), index + 1);
        let unreadable = (output == FAILED).then_some("the call to the model failed");
        let turn = json!({
            "id": id, "input": input, "output": output, "reference": references.get(index), "history": history, "turn": index + 1,
        });
        let mut turn = turn.as_object().cloned().unwrap_or_default();
        turn.extend(unreadable.map(|cause| ("unreadable".to_owned(), cause.into())));
        rows.push(row.clone().into_iter().chain(turn).collect());
        history.extend([json!({"role": "user", "content": input}), json!({"role": "assistant", "content": output})]);
    }
    Ok(rows)
}
