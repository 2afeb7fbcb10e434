//! Joining one file for each system into pairs, on their ids or else on their inputs.

use std::{collections::HashMap, path::Path};

use assize_analysis::spool::{Spool, Spooler};
use assize_core::{
    Case, Error, Key, Leftover, Passages, Reading, Result, Rival, Trace, pairwise::system_key, question_key,
};
use assize_input::{Options, Source, read_cases};
use indexmap::{IndexMap, IndexSet};

/// Every two files are compared, so the calls grow with the square of this.
const MAX_FILES: usize = 50;

/// How many ids a note names.
const NAMED: usize = 5;

struct File {
    system: String,
    reading: Reading,
    /// Each case's id, and a hash of what it was asked.
    keys: Vec<(String, Key)>,
    cases: Spool,
}

/// What the run should record of the files.
#[derive(Default)]
pub(super) struct Joined {
    readings: Vec<Reading>,
    pub notes: Vec<String>,
    /// The questions that only one file answers.
    unmatched: u64,
}

impl Joined {
    pub(super) fn describe(&self, input: &mut Reading) {
        for reading in &self.readings {
            input.former_columns.extend(reading.former_columns.iter().chain(&reading.columns).cloned());
            input.unused.extend(
                reading.unused.iter().filter(|unused| !input.unused.contains(unused)).cloned().collect::<Vec<_>>(),
            );
            input.leftover_count += reading.leftover_count;
            input.cases_left_out += reading.cases_left_out;
            let placed = |leftover: &Leftover| Leftover {
                place: format!("{}, {}", reading.name, leftover.place),
                ..leftover.clone()
            };
            input.leftovers.extend(reading.leftovers.iter().map(placed));
        }
        input.cases_left_out += self.unmatched;
    }

    /// A prompt may name a shared field by its header, but an output only by its side.
    pub(super) fn shared_columns(self) -> impl Iterator<Item = (String, String)> {
        let columns = self.readings.into_iter().flat_map(|reading| reading.columns);
        columns.filter(|(field, _)| field != "output" && field != "system")
    }
}

/// The pairs, as a source: for each question, every two systems that answered it, the earlier file as side A.
pub(super) fn join(sources: Vec<Source>, options: &Options) -> Result<(Source, Joined)> {
    if !(2..=MAX_FILES).contains(&sources.len()) {
        return Err(Error::invalid(format!("a comparison takes 1 to {MAX_FILES} files, not {}", sources.len())));
    }
    let mut files = sources.into_iter().map(|source| read(source, options)).collect::<Result<Vec<_>>>()?;
    name_apart(&mut files);
    let by_id = files.iter().all(|file| file.reading.ids_given);
    let questions = questions(&files, by_id);
    let name = files.iter().map(|file| file.reading.name.as_str()).collect::<Vec<_>>().join(", ");
    let key = if by_id { "id" } else { "input" };

    let mut notes = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let alone = questions.iter().filter(|answers| answers.len() == 1 && answers[0].0 == index);
        let ids: Vec<_> = alone.map(|answers| file.keys[answers[0].1].0.as_str()).collect();
        if ids.len() == file.keys.len() {
            return Err(Error::invalid(format!("{}: no other file has a case with the same {key}", file.reading.name))
                .help("files are joined on `id` if all have one, else on `input`; --column id= joins on `input`"));
        } else if !ids.is_empty() {
            let (named, more) = (ids[..ids.len().min(NAMED)].join(", "), if ids.len() > NAMED { ", …" } else { "" });
            let (count, name) = (ids.len(), &file.reading.name);
            notes.push(format!("Left out of {name}, as no other file has their {key}: {count} ({named}{more})."));
        }
    }
    let unmatched = questions.iter().filter(|answers| answers.len() == 1).count() as u64;
    let joined = Joined { readings: files.iter().map(|file| file.reading.clone()).collect(), notes, unmatched };
    let pairs = (1..).zip(questions).flat_map(move |(number, answers)| match pairs(&files, &answers, by_id, number) {
        Ok(pairs) => pairs.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    });
    Ok((Source::Cases { name, cases: Box::new(pairs) }, joined))
}

fn read(source: Source, options: &Options) -> Result<File> {
    let (mut spooler, mut keys, mut systems) = (Spooler::default(), Vec::new(), IndexSet::new());
    let reading = read_cases(source, options, &mut |case| {
        spooler.push(&serde_json::to_vec(&case).map_err(|error| Error::invalid(error.to_string()))?)?;
        keys.push((case.id.clone(), asked(&case)));
        systems.extend(case.system.filter(|_| systems.len() < 2));
        Ok(())
    })?;
    let stem = Path::new(&reading.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let system = systems.pop().filter(|_| systems.is_empty()).unwrap_or(stem);
    Ok(File { system, reading, keys, cases: spooler.finish()? })
}

fn asked(case: &Case) -> Key {
    question_key(&case.history, &case.input)
}

/// Systems of one name, such as one model under two prompts, are told apart by their files.
fn name_apart(files: &mut [File]) {
    let marks: [fn(usize, &File) -> String; 2] = [
        |_, file| format!("{} ({})", file.system, file.reading.name),
        |at, file| format!("{} {}", file.system, at + 1),
    ];
    for mark in marks {
        let names: Vec<_> = files.iter().map(|file| system_key(&file.system)).collect();
        for (index, file) in files.iter_mut().enumerate() {
            if names.iter().filter(|name| **name == names[index]).count() > 1 {
                file.system = mark(index, file);
            }
        }
    }
}

/// For each question, its answers as (file, position). Repeats of an input are matched in their order.
fn questions(files: &[File], by_id: bool) -> Vec<Vec<(usize, usize)>> {
    let mut questions = IndexMap::<(Key, u32), Vec<_>>::new();
    for (index, file) in files.iter().enumerate() {
        let mut seen = HashMap::<Key, u32>::new();
        for (position, (id, asked)) in file.keys.iter().enumerate() {
            let key = if by_id { Key::of([id]) } else { *asked };
            let turn = seen.entry(key).and_modify(|turn| *turn += 1).or_default();
            questions.entry((key, *turn)).or_default().push((index, position));
        }
    }
    questions.into_values().collect()
}

fn pairs(files: &[File], answers: &[(usize, usize)], by_id: bool, number: u64) -> Result<Vec<Case>> {
    let load = |&(file, position): &(usize, usize)| Ok((&files[file], files[file].cases.get::<Case>(position)?));
    let answers = answers.iter().map(load).collect::<Result<Vec<_>>>()?;
    let mut pairs = Vec::new();
    for (index, (file_a, a)) in answers.iter().enumerate() {
        for (file_b, b) in &answers[index + 1..] {
            if !a.input.is_empty() && !b.input.is_empty() && asked(a) != asked(b) {
                let (name_a, name_b) = (&file_a.reading.name, &file_b.reading.name);
                return Err(Error::invalid(format!(
                    "the case `{}` has one input in {name_a} and another in {name_b}",
                    a.id
                ))
                .help("only answers to the same input can be compared; to join on `input`, pass --column id="));
            }
            let id = if by_id || files.len() == 2 { a.id.clone() } else { number.to_string() };
            let id = if files.len() == 2 { id } else { format!("{id}: {} vs {}", file_a.system, file_b.system) };
            let rival = Some(Rival { output: b.output.clone(), system: Some(file_b.system.clone()) });
            pairs.push(Case { id, system: Some(file_a.system.clone()), rival, ..shared(a, b) });
        }
    }
    Ok(pairs)
}

/// Side A with what either file says of the question. Where they differ the judge gets both, in an order that does
/// not depend on the sides. A label or a step of the last turn is about one output, so the pair has none.
fn shared(a: &Case, b: &Case) -> Case {
    let both = |mut texts: Vec<String>, other: &[String]| {
        if texts != other {
            texts.extend_from_slice(other);
            texts.sort();
            texts.dedup();
        }
        texts
    };
    let asker = if a.input.is_empty() { b } else { a };
    let [of_a, of_b] = [a, b].map(|case| Vec::from_iter(case.context_text().map(String::from)));
    let context = if a.context == b.context { a.context.clone() } else { Passages::of(both(of_a, &of_b)) };
    let steps: Vec<_> = asker.steps().iter().filter(|step| step.earlier_turn.is_some()).cloned().collect();
    Case {
        trace: (!steps.is_empty()).then(|| Box::new(Trace { steps, ..Trace::default() })),
        images: a.images.iter().chain(b.images.iter().filter(|image| !a.images.contains(image))).cloned().collect(),
        unreadable: a.unreadable.clone().or_else(|| b.unreadable.clone()),
        input: asker.input.clone(),
        history: asker.history.clone(),
        output: a.output.clone(),
        reference: both(a.reference.clone(), &b.reference),
        context,
        group: a.group.clone().or_else(|| b.group.clone()),
        place: a.place.clone(),
        extra: b.extra.clone().into_iter().chain(a.extra.clone()).collect(),
        ..Case::default()
    }
}
