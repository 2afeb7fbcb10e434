//! Taking labels in: one case's from a page, or whole sheets as people fill them.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use assize_core::{Case, Error, Key, Result, prompt::same_name};
use assize_input::{Row, Source, find_column, read_rows};
use assize_store::{Kind, Label};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use indexmap::{IndexMap, IndexSet, map::Entry};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{Form, LabelQuestion, columns::rater_in, filled, header, person, sample::short_key};

/// Other headers for the grade of the whole case. `verdict` is not one: in a report, it is the judge's.
const LABEL_NAMES: [&str; 5] = ["human label", "human", "your label", "human verdict", "your verdict"];

/// What one person says of one case.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Given {
    /// By the question's name, as typed: `pass`, `B`, `4`.
    pub ratings: IndexMap<String, String>,
    pub note: Option<String>,
    /// A right answer, in place of a wrong one.
    pub answer: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// Who filled the sheet, where it does not say. By default, the file's name.
    pub rater: Option<String>,
    pub sheet: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Imported {
    pub run: String,
    pub labels: u64,
    pub cases: u64,
    pub raters: Vec<String>,
    /// Rows with no rating.
    pub blank: u64,
    /// Labels that replaced a different one by the same rater.
    pub changed: u64,
    /// Cases outside the random sample. They count for agreement, and not for the corrected rate.
    pub outside_sample: u64,
}

/// A row with at least one rating.
struct Filled {
    place: String,
    key: Option<String>,
    id: Option<String>,
    /// By question.
    labels: Vec<(Key, Label)>,
}

impl Form<'_> {
    /// Saves what `rater` says of the case with this id.
    pub async fn save(&self, rater: &str, id: &str, given: &Given) -> Result<()> {
        let (rater, mut labels) = (person(rater)?, IndexMap::new());
        for (name, text) in &given.ratings {
            let question = self.question(name)?;
            let (note, answer) = (filled(given.note.as_deref()), filled(given.answer.as_deref()));
            if let Some(rating) = question.kind.read(text)? {
                labels.insert(question.key, Label { rater: rater.clone(), rating, note, answer });
            }
        }
        if labels.is_empty() {
            return Err(Error::invalid("no rating was given"));
        }
        let content = match self.store.row::<IgnoredAny>(self.run, id).await {
            Ok(row) => self.content(&row.case),
            Err(error) => *self.contents(&HashSet::from([id])).await?.by_id.get(id).ok_or(error)?,
        };
        let labels = labels.into_iter().map(|(question, label)| (question, content, label)).collect();
        self.store.save_labels(self.run, &format!("case {id}"), labels).await
    }

    /// Saves the labels in filled sheets: all of them, or none if one cannot be read.
    pub async fn import(&self, sources: Vec<Source>, options: &ImportOptions) -> Result<Imported> {
        if sources.len() > 1 && options.rater.is_some() {
            return Err(Error::invalid("--rater names one person, but there are several sheets")
                .help("import them one by one, or leave it out: each file's name then names its rater"));
        }
        let names: Vec<_> = sources.iter().map(Source::name).collect();
        let stem = |name: &str| Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (mut rows, mut blank) = (Vec::new(), 0);
        for (source, name) in sources.into_iter().zip(&names) {
            let shared = names.iter().filter(|other| stem(other) == stem(name)).count() > 1;
            let rater = options
                .rater
                .clone()
                .unwrap_or_else(|| if shared { name.clone() } else { without_copy_marks(&stem(name)).to_owned() });
            let reader = Reader { questions: self.headed_questions(), rater: person(&rater)?, file: name.clone() };
            let sheet = options.sheet.clone();
            let read = tokio::task::spawn_blocking(move || reader.read(source, sheet.as_deref())).await;
            let (more, unrated) =
                read.map_err(|error| Error::invalid(format!("{name} could not be read: {error}")))??;
            rows.extend(more);
            blank += unrated;
        }
        let labels = self.place(&rows).await?;
        let imported = Imported { blank, ..self.count(&labels).await? };
        self.store.save_labels(self.run, &names.join(", "), labels).await.map(|()| imported)
    }

    /// Each question under each header that stands for it.
    fn headed_questions(&self) -> Vec<(String, LabelQuestion)> {
        let criteria = self.run.spec.rubric.iter().flat_map(|rubric| &rubric.criteria).map(|c| c.name.as_str());
        let fields: Vec<_> = self.field_names().collect();
        let criteria = criteria.flat_map(|name| {
            // A criterion named as a field is, such as `context`, is only found under its longer header.
            let bare = (!fields.iter().any(|field| same_name(field, name))).then(|| name.to_owned());
            let question = self.question(name).ok();
            [Some(header::criterion(name)), bare]
                .into_iter()
                .filter_map(move |header| Some((header?, question?.clone())))
        });
        let whole = [header::LABEL].into_iter().chain(LABEL_NAMES).map(|name| (name.to_owned(), self.whole().clone()));
        whole.chain(criteria).collect()
    }

    /// Every case that has an output, with its position.
    pub(super) fn all_cases(&self) -> BoxStream<'_, Result<(u64, Case)>> {
        match self.run.kind {
            Kind::Suite => self.store.rows::<IgnoredAny>(self.run).map_ok(|row| (row.position, row.case)).boxed(),
            _ => self.store.cases(self.run),
        }
    }

    /// The contents of the cases whose id or short key is `wanted`.
    async fn contents(&self, wanted: &HashSet<&str>) -> Result<Contents> {
        let mut cases = self.all_cases();
        let mut found = Contents::default();
        while let Some((_, case)) = cases.try_next().await? {
            let content = self.content(&case);
            found.by_key.extend(Some((short_key(content), content)).filter(|(key, _)| wanted.contains(key.as_str())));
            found.by_id.extend(Some((case.id, content)).filter(|(id, _)| wanted.contains(id.as_str())));
        }
        Ok(found)
    }

    /// Finds each row's case, and gives the labels by question and content.
    async fn place(&self, rows: &[Filled]) -> Result<Vec<(Key, Key, Label)>> {
        let wanted = rows.iter().flat_map(|row| row.key.iter().chain(&row.id)).map(String::as_str).collect();
        let contents = self.contents(&wanted).await?;
        let mut labels = IndexMap::<_, (&Filled, &Label)>::new();
        for row in rows {
            let content = contents.find(row, &self.run.id).map_err(|error| error.at(&row.place))?;
            for (question, label) in &row.labels {
                match labels.entry((*question, content, &label.rater)) {
                    Entry::Vacant(entry) => drop(entry.insert((row, label))),
                    Entry::Occupied(entry) if entry.get().1.rating == label.rating => {}
                    Entry::Occupied(entry) => {
                        let (rater, other) = (&label.rater, &entry.get().0.place);
                        return Err(Error::invalid(format!("{rater} rated the same case differently at {other}"))
                            .help("keep one rating, or name two people in the `rater` column")
                            .at(&row.place));
                    }
                }
            }
        }
        Ok(labels.into_iter().map(|((question, content, _), (_, label))| (question, content, label.clone())).collect())
    }

    async fn count(&self, labels: &[(Key, Key, Label)]) -> Result<Imported> {
        let mut changed = 0;
        for question in labels.iter().map(|(question, ..)| *question).collect::<HashSet<_>>() {
            let stored = self.store.labels(question).await?;
            let replaces = |(of, content, new): &&(Key, Key, Label)| {
                let mut earlier = stored.get(content).into_iter().flatten();
                *of == question && earlier.any(|old| old.rater == new.rater && old.rating != new.rating)
            };
            changed += labels.iter().filter(replaces).count() as u64;
        }
        let drawn: HashSet<_> = self.draws().await?.into_iter().map(|draw| draw.content).collect();
        let cases: HashSet<_> = labels.iter().map(|(_, content, _)| *content).collect();
        let raters: IndexSet<_> = labels.iter().map(|(.., label)| &label.rater).collect();
        Ok(Imported {
            run: self.run.id.clone(),
            labels: labels.len() as u64,
            cases: cases.len() as u64,
            raters: raters.into_iter().cloned().collect(),
            blank: 0,
            changed,
            outside_sample: cases.difference(&drawn).count() as u64,
        })
    }
}

/// A file's name without what browsers and file managers add to a copy: `ann (1)`, `ann - Copy`, `ann copy 2`,
/// `Copy of ann`. A sheet's default name is nobody's, so its copies, which may be several people's, stay apart.
fn without_copy_marks(stem: &str) -> &str {
    fn shorter(name: &str) -> Option<&str> {
        let is_count = |text: &str| text.len() <= 2 && text.parse::<u8>().is_ok();
        let bracketed = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
        let bracketed = bracketed.filter(|(_, mark)| is_count(mark) || *mark == "copy");
        let numbered = name.rsplit_once(" copy ").filter(|(_, mark)| is_count(mark));
        let worded =
            [" - Copy", " - Kopie", " - Copie", " - copia", " copy"].iter().find_map(|mark| name.strip_suffix(*mark));
        let name = bracketed.or(numbered).map(|(name, _)| name).or(worded).or(name.strip_prefix("Copy of "))?;
        Some(name.trim()).filter(|name| !name.is_empty())
    }
    let mut name = stem;
    while let Some(rest) = shorter(name) {
        name = rest;
    }
    if name.starts_with("labels-") && name.ends_with(|c: char| c.is_ascii_digit()) { stem } else { name }
}

#[derive(Default)]
struct Contents {
    by_id: HashMap<String, Key>,
    by_key: HashMap<String, Key>,
}

impl Contents {
    fn find(&self, row: &Filled, run: &str) -> Result<Key> {
        let by_id = row.id.as_ref().and_then(|id| self.by_id.get(id));
        match (&row.key, &row.id) {
            (Some(key), _) => self.by_key.get(key).copied().ok_or_else(|| {
                Error::invalid(format!("no case of run {run} has the text that this row was drawn with"))
                    .help("name the run that the sheet was drawn from")
            }),
            (None, Some(id)) => by_id.copied().ok_or_else(|| Error::invalid(format!("run {run} has no case `{id}`"))),
            (None, None) => Err(Error::invalid(format!("the row has a rating, but no `id` or `{}`", header::KEY))),
        }
    }
}

/// Reads one sheet.
struct Reader {
    questions: Vec<(String, LabelQuestion)>,
    rater: String,
    file: String,
}

/// A column of ratings, with its rater where the header names one, as in `label ann`.
type Column<'a> = (String, &'a LabelQuestion, Option<String>);

impl Reader {
    /// The rows with a rating, and the number without.
    fn read(&self, source: Source, sheet: Option<&str>) -> Result<(Vec<Filled>, u64)> {
        let (mut rows, mut blank, mut columns, mut seen) = (Vec::new(), 0, Vec::new(), 0);
        let table = read_rows(
            source,
            &assize_input::Layout::of_sheet(sheet.map(str::to_owned)),
            &[header::ID, header::LABEL, header::KEY],
            &mut |row| {
                if row.headers().len() != seen {
                    (columns, seen) = (self.columns(row.headers()), row.headers().len());
                }
                let row = self.row(&row, &columns)?;
                if row.labels.is_empty() {
                    blank += 1
                } else {
                    rows.push(row)
                }
                Ok(())
            },
        )?;
        if self.columns(&table.headers).is_empty() {
            let error =
                Error::invalid(format!("no column holds labels; the headers are `{}`", table.headers.join("`, `")));
            return Err(error.help("head it `label`, or with a criterion's name").at(&self.file));
        }
        if rows.is_empty() {
            return Err(Error::invalid("no row has a label")
                .help("fill the `label` column and save the file")
                .at(&self.file));
        }
        Ok((rows, blank))
    }

    fn columns(&self, headers: &[String]) -> Vec<Column<'_>> {
        let column = |header: &String| {
            if let Some((_, question)) = self.questions.iter().find(|(name, _)| same_name(name, header)) {
                return Some((header.clone(), question, None));
            }
            rater_in(header).map(|rater| (header.clone(), &self.questions[0].1, Some(rater.to_owned())))
        };
        headers.iter().filter_map(column).collect()
    }

    fn row(&self, row: &Row, columns: &[Column<'_>]) -> Result<Filled> {
        let place = format!("{}, {}", self.file, row.place());
        let cell = |name: &str, others: &[&str]| -> Result<_> {
            let header = match row.headers().iter().find(|header| same_name(header, name)) {
                Some(header) => Some(header.clone()),
                None => find_column(row.headers(), name, others, &[]).map_err(|error| error.at(&self.file))?,
            };
            Ok(filled(header.and_then(|header| row.get(&header)).as_deref()))
        };
        let rater = cell(header::RATER, &["annotator", "labeller", "labeler"])?.unwrap_or_else(|| self.rater.clone());
        let (note, answer) = (cell(header::NOTE, &["notes", "comment", "comments"])?, cell(header::ANSWER, &[])?);
        let mut labels = Vec::new();
        for (header, question, named) in columns {
            let at = |error: Error| error.at(format_args!("{place}, `{header}`"));
            if let Some(rating) = question.kind.read(&row.get(header).unwrap_or_default()).map_err(at)? {
                let rater = person(named.as_ref().unwrap_or(&rater)).map_err(at)?;
                labels.push((question.key, Label { rater, rating, note: note.clone(), answer: answer.clone() }));
            }
        }
        let key = cell(header::KEY, &[])?.map(|key| key.to_lowercase());
        Ok(Filled { key, id: cell(header::ID, &["case id", "case"])?, place, labels })
    }
}
