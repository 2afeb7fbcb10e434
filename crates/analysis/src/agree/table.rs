//! Agreement on any table of ratings. Rows that read alike are counted, not kept.

use assize_core::{Error, Key, Result};
use assize_input::{Layout, Source, find_column, read_rows};
use assize_stats::agreement::{Level, Row, Setup, Weight};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::{LISTED, Report, Section, vocabulary::Vocabulary};
use crate::labels::{Parts, words::several};

/// How a spreadsheet's last rows are headed when they sum up the rest.
const SUMS: [&str; 7] = ["total", "totals", "grand total", "sum", "average", "avg", "mean"];
const MAX_RATERS: usize = 500;
/// The most rows whose id and explanation are kept, in case they turn out to be disagreements or split cases.
const MAX_SAMPLES: usize = 50_000;

/// Which columns hold the ratings, and what they mean.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableOptions {
    /// A column for each rater, or one column of lists.
    pub human: Vec<String>,
    /// The judge's column. Without it, people are compared with each other.
    pub predicted: Option<String>,
    /// Worked out from the ratings when unset.
    pub level: Option<Level>,
    /// Worded ratings, from lowest to highest.
    pub order: Vec<String>,
    pub by: Option<String>,
    /// The column with the judge's explanations. One with a usual name is found without it.
    pub explanation: Option<String>,
    /// The user vouches that the rows with labels were drawn at random from all the rows.
    pub random_sample: bool,
    /// For the alternative annotator test; 0.2 when unset.
    pub allowance: Option<f64>,
    pub sheet: Option<String>,
}

/// Reads `source` through and measures it. It blocks.
pub fn table(source: Source, options: &TableOptions) -> Result<Report> {
    let allowance = super::allowance(options.allowance)?;
    let named: Vec<_> = options.human.iter().chain(&options.predicted).chain(&options.by).map(String::as_str).collect();
    if options.human.is_empty() {
        return Err(Error::invalid("no column is named for people's ratings").help("name it with --human COLUMN"));
    }
    let (name, mut tally) = (source.name(), Tally::default());
    let mut each = |row| tally.add(&row, options).map_err(|error| error.at(&name));
    let read = read_rows(source, &Layout::of_sheet(options.sheet.clone()), &named, &mut each)?;
    let columns = Columns::find(&read.headers, options);
    let report = columns.check(&read.headers, options).and_then(|()| tally.report(&columns, options, allowance));
    Ok(Report { file: Some(name.clone()), ..report.map_err(|error| error.at(name))? })
}

/// The headers as the file spells them. In JSON, a column may first appear in a later row.
#[derive(Default)]
struct Columns {
    headers: usize,
    /// The judge's, then people's.
    ratings: Vec<Option<String>>,
    /// The first column, unless it holds ratings.
    first: Option<String>,
    by: Option<String>,
    id: Option<String>,
    group: Option<String>,
    explanation: Option<String>,
}

fn header(headers: &[String], name: &str) -> Option<String> {
    let exact = headers.iter().find(|header| *header == name).cloned();
    exact.or_else(|| find_column(headers, name, &[], &[]).ok().flatten())
}

impl Columns {
    fn find(headers: &[String], options: &TableOptions) -> Self {
        let named = |name: Option<&String>| header(headers, name?);
        let ratings: Vec<_> =
            [options.predicted.as_ref()].into_iter().chain(options.human.iter().map(Some)).map(named).collect();
        let by = named(options.by.as_ref());
        let usual = |prefix: &str| {
            let names = ["explanation", "reason", "reasoning", "because", "reply"].iter();
            names.map(|name| format!("{prefix} {name}")).find_map(|name| header(headers, &name))
        };
        let of_the_judge = options.predicted.as_ref().and_then(|judge| usual(judge).or_else(|| usual("")));
        Self {
            headers: headers.len(),
            first: headers.first().cloned().filter(|first| !ratings.contains(&Some(first.clone()))),
            id: header(headers, "id"),
            group: header(headers, "group")
                .filter(|group| by.as_ref() != Some(group) && !ratings.contains(&Some(group.clone()))),
            explanation: named(options.explanation.as_ref()).or(of_the_judge),
            ratings,
            by,
        }
    }

    fn check(&self, headers: &[String], options: &TableOptions) -> Result<()> {
        let mut named = options.human.iter().chain(&options.predicted).chain(&options.by).chain(&options.explanation);
        if let Some(name) = named.find(|name| header(headers, name).is_none()) {
            return Err(Error::invalid(format!("no column is named `{name}`"))
                .suggest(name, headers.iter().map(String::as_str)));
        }
        let people = &self.ratings[1..];
        match (1..people.len()).find(|&at| people[..at].contains(&people[at])) {
            Some(twice) => Err(Error::invalid(format!("--human names `{}` twice", options.human[twice]))),
            None => Ok(()),
        }
    }
}

/// The rows, counted by what their cells say.
#[derive(Default)]
struct Tally {
    columns: Columns,
    /// For each rating column, its distinct cells, each with the place where it first stands.
    cells: Vec<IndexMap<String, String>>,
    sections: Parts,
    /// The first row that is headed like a sum, and the number of rows from it on.
    sum: Option<(String, usize)>,
    clusters: IndexSet<Key>,
    /// By section, cluster (from 1; 0 is none), and the index of each rating cell.
    counts: IndexMap<Vec<usize>, u64>,
    /// An index into `counts`, the row's id, and its explanation.
    samples: Vec<(usize, String, Option<String>)>,
    key: Vec<usize>,
}

impl Tally {
    fn add(&mut self, row: &assize_input::Row, options: &TableOptions) -> Result<()> {
        if row.headers().len() != self.columns.headers {
            self.columns = Columns::find(row.headers(), options);
            self.cells.resize_with(self.columns.ratings.len(), IndexMap::new);
        }
        let text = |column: &Option<String>| {
            column.as_ref().and_then(|header| row.get(header)).filter(|text| !text.is_empty())
        };
        let section = self.sections.index(text(&self.columns.by).as_deref())?;
        match (&mut self.sum, text(&self.columns.first)) {
            (Some((_, rows)), _) => *rows += 1,
            (None, Some(name)) if SUMS.iter().any(|sum| name.trim_matches([' ', ':']).eq_ignore_ascii_case(sum)) => {
                self.sum = Some((row.place(), 1));
            }
            _ => {}
        }
        let cluster = text(&self.columns.group).map_or(0, |group| 1 + self.clusters.insert_full(Key::of([&*group])).0);
        self.key.clear();
        self.key.extend([section, cluster]);
        let (mut first, mut alike) = (None, true);
        for (column, cells) in self.columns.ratings.iter().zip(&mut self.cells) {
            let cell = text(column).unwrap_or_default();
            self.key
                .push(cells.get_index_of(&*cell).unwrap_or_else(|| cells.insert_full((*cell).into(), row.place()).0));
            alike &= cell.is_empty()
                || *first.get_or_insert_with(|| cell.clone()) == cell && !cell.contains([',', ';', '|']);
        }
        let known = self.counts.get_index_of(&*self.key);
        let index = known.unwrap_or_else(|| self.counts.insert_full(self.key.as_slice().into(), 0).0);
        self.counts[index] += 1;
        if !alike && self.counts[index] <= LISTED as u64 && self.samples.len() < MAX_SAMPLES {
            let id = text(&self.columns.id).map_or_else(|| row.place(), Into::into);
            self.samples.push((index, id, text(&self.columns.explanation).map(Into::into)));
        }
        Ok(())
    }

    fn report(&self, columns: &Columns, options: &TableOptions, allowance: f64) -> Result<Report> {
        if self.counts.is_empty() || self.cells.is_empty() {
            return Err(Error::invalid("the table has no rows"));
        }
        if let Some((place, 1..=3)) = &self.sum {
            let error = Error::invalid("this row sums up the others, and would be counted as a case");
            return Err(error.help("remove it").at(place));
        }
        let (rows, mut setup) = self.rows(columns, options)?;
        (setup.judged, setup.random_sample, setup.allowance) =
            (options.predicted.is_some(), options.random_sample, allowance);
        if rows.iter().all(|row| row.humans.iter().all(Option::is_none)) {
            return Err(Error::invalid(format!("there is no rating in `{}`", options.human.join("`, `"))));
        }
        if !setup.judged && setup.raters.len() < 2 {
            return Err(Error::invalid("one rater's ratings have nothing to be compared with")
                .help("name the judge's column with --predicted, or several raters, as in --human ann,bob"));
        }
        let section_of = |index: usize| self.counts.get_index(index).map(|(key, _)| key[0]);
        let samples = |only: Option<usize>| {
            let kept = self.samples.iter().filter(move |(index, ..)| only.is_none() || section_of(*index) == only);
            kept.map(|(index, id, explanation)| (&rows[*index], id.as_str(), explanation.as_deref()))
        };
        let mut overall = Section::new(&rows, &setup, samples(None));
        suggest_correction(&mut overall, &setup);

        let mut parts = vec![Vec::new(); if options.by.is_some() { self.sections.names().len() } else { 0 }];
        for (key, row) in self.counts.keys().zip(&rows) {
            parts.get_mut(key[0]).into_iter().for_each(|part| part.push(row.clone()));
        }
        let sections = parts.iter().enumerate().map(|(at, part)| Section::new(part, &setup, samples(Some(at))));
        let by = self.sections.names().cloned().zip(sections).collect();
        Ok(Report { judge: columns.ratings[0].clone(), overall, by, ..Report::default() })
    }

    /// One row of numbers for each of `counts`.
    fn rows(&self, columns: &Columns, options: &TableOptions) -> Result<(Vec<Row>, Setup)> {
        let (mut vocabulary, mut raters, mut places) = (Vocabulary::default(), IndexSet::<String>::new(), Vec::new());
        // For each column and each of its distinct cells: the raters in it, and their ratings' indexes.
        let mut read = Vec::new();
        for (column, (cells, header)) in self.cells.iter().zip(&columns.ratings).enumerate() {
            let header = header.as_deref().unwrap_or_default();
            let lists = column > 0 && cells.keys().any(|cell| several(cell).is_some());
            let mut ratings = |(cell, place): (&String, _)| -> Vec<_> {
                places.push((place, header));
                let listed =
                    lists.then(|| several(cell)).flatten().unwrap_or_else(|| vec![("1".into(), cell.to_string())]);
                let rating = |(rater, text): (String, String)| {
                    let name = || if lists { format!("{header} {rater}") } else { header.to_owned() };
                    let rater = (column > 0).then(|| raters.insert_full(name()).0);
                    (rater, vocabulary.add(&text, rater, places.len() as u32 - 1))
                };
                listed.into_iter().map(rating).collect()
            };
            read.push(cells.iter().map(&mut ratings).collect::<Vec<_>>());
        }
        if raters.len() > MAX_RATERS {
            return Err(Error::invalid(format!("there are {} raters, and the limit is {MAX_RATERS}", raters.len())));
        }
        let coding = vocabulary.code(options.level, &options.order).map_err(|(error, place)| {
            let (place, header) = places[place as usize];
            error.at(format_args!("{place}, `{header}`"))
        })?;
        let row = |(key, &count): (&Vec<usize>, &u64)| {
            let weight = Weight { count: count as f64, cluster: (key[1] > 0).then_some(key[1] as u64) };
            let mut row = Row { humans: vec![None; raters.len()], judge: None, weight };
            for &(rater, rating) in read.iter().zip(&key[2..]).flat_map(|(cells, &cell)| &cells[cell]) {
                *rater.map_or(&mut row.judge, |rater| &mut row.humans[rater]) = coding.numbers[rating];
            }
            row
        };
        let rows = self.counts.iter().map(row).collect();
        Ok((rows, Setup { names: coding.names, ..Setup::new(coding.level, raters.into_iter().collect()) }))
    }
}

fn suggest_correction(section: &mut Section, setup: &Setup) {
    let figures = &mut section.figures;
    if setup.level == Level::PassFail && setup.judged && !setup.random_sample && figures.left_out.unlabelled > 0 {
        let advice = "If the labelled rows were drawn at random, add --random-sample for the pass rate that people would \
                      have given all the rows.";
        figures.advice.push(advice.into());
    }
    if setup.level != Level::PassFail && setup.random_sample {
        figures.undefined.insert("corrected_rate".into(), "it needs ratings of pass or fail");
    }
}
