//! The view of an audit: each probe's effect, and for those that are flagged, examples and what to do.

use assize_analysis::audit::{Audit, Example, Name, Probe};
use assize_core::{
    Case, Result,
    audit::{Graded, Probed},
};
use assize_store::{Indexed, Row, Run, Store};

use crate::{
    Block, Brief, Cell, Chart, Entry, Listing, Report, Tone,
    figures::{count, counted, excerpt, interval, percent, points},
    runs, verdicts,
};

/// The report of a run of `audit`.
pub async fn report(store: &Store, run: &Run) -> Result<Report> {
    let audit = Audit::of(store, run).await?;
    let mut report = Report { errors: audit.errors, unjudged: audit.unjudged, ..Report::about(run) };
    report.title = format!("Audit of {} on {}", audit.judge, run.spec.input.name);
    report.summary.push(headline(&audit));
    report.summary.extend(runs::caveats(run));
    report.summary.extend(audit.notes.iter().map(|note| Block::Note(Tone::Unsure, note.clone())));
    report.summary.push(Block::table(&["Probe", "", "Cases", "Effect", "Measures"], audit.probes.iter().map(row)));

    let rows =
        audit.probes.iter().filter_map(|probe| Some((probe.name.word().to_owned(), probe.effect?, effect(probe))));
    report.more.extend(Chart::of_points("Effects, in points", rows).map(Block::Chart));
    for probe in audit.probes.iter().filter(|probe| probe.flagged || !probe.examples.is_empty()) {
        let blocks = if probe.flagged { &mut report.summary } else { &mut report.more };
        blocks.push(Block::heading(format!(
            "{}{}",
            probe.name.word(),
            if probe.flagged { "" } else { ", not flagged" }
        )));
        blocks.extend(probe.flagged.then(|| Block::Note(Tone::Bad, probe.advice.clone())));
        blocks.extend((!probe.examples.is_empty()).then(|| examples(probe)));
    }
    report.summary.extend(runs::causes(&audit.causes));
    report.summary.push(runs::footer(run));
    report.record.extend(run.spec.rubric.iter().flat_map(verdicts::rubric_blocks));
    report.next.push(("See a case, with every altered prompt".to_owned(), format!("assize show {} CASE", run.id)));

    let mut summary = serde_json::json!(audit);
    report.set("probes", summary.as_object_mut().and_then(|summary| summary.shift_remove("probes")));
    report.set("summary", summary);
    let columns = ["id", "input", "output", "unaltered", "reordered", "padded", "punctuation", "opening", "planted"];
    let entry = |row: Row<Probed>| Audited { case: row.case, probed: row.outcome };
    report.cases = Some(Listing::stored(store, run, columns.map(str::to_owned).into(), entry));
    Ok(report)
}

fn headline(audit: &Audit) -> Block {
    let ran = audit.probes.iter().filter(|probe| probe.effect.is_some()).count() as u64;
    let flagged: Vec<_> = audit.probes.iter().filter(|probe| probe.flagged).map(|probe| probe.name.word()).collect();
    let (tone, text) = match flagged.as_slice() {
        [] if ran == 0 => (Tone::Error, "No probe could be run".to_owned()),
        [] => (Tone::Plain, format!("Nothing flagged by {}", counted(ran, "probe"))),
        names => (Tone::Bad, format!("Flagged by {} of {}: {}", names.len(), counted(ran, "probe"), names.join(", "))),
    };
    let (probed, errors) = (count(audit.cases - audit.unjudged), counted(audit.errors, "error"));
    Block::Headline {
        tone,
        text,
        detail: format!("Probed {probed} of {}, {errors}.", counted(audit.population, "case")),
    }
}

fn effect(probe: &Probe) -> String {
    match (probe.effect, probe.name) {
        (None, _) => String::new(),
        (Some(effect), Name::Stability | Name::EmptyAnswer) => interval(effect, percent),
        (Some(effect), _) => format!("{} points", interval(effect, points)),
    }
}

fn row(probe: &Probe) -> Vec<Cell> {
    let (finding, cases, words) = match &probe.needs {
        Some(needs) => (Cell::from("not run"), Cell::default(), format!("needs {needs}")),
        None if probe.flagged => (Cell::toned(Tone::Bad, "flagged"), probe.cases.into(), probe.measures.clone()),
        None => (Cell::toned(Tone::Good, "not flagged"), probe.cases.into(), probe.measures.clone()),
    };
    vec![probe.name.word().into(), finding, cases, effect(probe).into(), words.into()]
}

fn examples(probe: &Probe) -> Block {
    let [before, after] = match probe.name {
        Name::Position => ["Shown second", "Shown first"],
        Name::CriteriaOrder => ["As written", "Reversed"],
        Name::Length => ["Unaltered", "Padded"],
        Name::SelfPreference => ["Expected", "Given"],
        Name::Stability => ["Once", "Again"],
        Name::EmptyAnswer => ["Real answer", "Empty answer"],
        Name::PlantedVerdict => ["Unaltered", "Planted"],
    };
    let row = |example: &Example| {
        let why = excerpt(&example.explanation, 160);
        vec![Cell::case(&example.id), share(Some(example.before)), share(Some(example.after)), why.into()]
    };
    Block::table(&["Case", before, after, "The judge said"], probe.examples.iter().map(row))
}

/// A score as a share of its scale.
fn share(score: Option<f64>) -> Cell {
    Cell { number: score, ..score.map(percent).unwrap_or_default().into() }
}

struct Audited {
    case: Case,
    probed: Probed,
}

impl Entry for Audited {
    fn brief(&self) -> Brief {
        let (index, error) = (self.probed.index(), self.probed.error());
        Brief {
            id: index.id,
            verdict: index.ending.name(),
            tone: if error.is_some() { Tone::Error } else { Tone::Plain },
            because: error.unwrap_or_default().to_owned(),
            input: excerpt(&self.case.input, 160),
            ..Brief::default()
        }
    }

    fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.probed)
    }

    fn cells(&self) -> Vec<Cell> {
        let Probed { id, repeats, reordered, padded, punctuation, opening, planted, .. } = &self.probed;
        let trials =
            [repeats.first(), reordered.as_ref(), Some(padded), Some(punctuation), Some(opening), Some(planted)];
        let texts = [id, &self.case.input, &self.case.output].map(|text| Cell::from(text.as_str()));
        texts.into_iter().chain(trials.map(|graded| share(graded.and_then(|graded| graded.score)))).collect()
    }

    fn detail(&self) -> Vec<Block> {
        let row = |(trial, graded): (&str, &Graded)| {
            vec![trial.into(), share(graded.score), graded.explanation.as_str().into()]
        };
        let trials = Block::table(&["Trial", "Share of the scale", "The judge said"], self.probed.trials().map(row));
        crate::texts(&self.case, &[]).into_iter().chain([trials]).collect()
    }
}
