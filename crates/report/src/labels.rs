//! The views of `label` and `tune`, and of reviewers' decisions.

use assize_analysis::{
    labels::{Gold, Imported, Sheet},
    tuning::Tuning,
};
use assize_store::Review;

use crate::{
    Block, Cell, Report, Tone,
    figures::{count, counted, money, percent, points, shell_word},
};

fn headed(title: String, tone: Tone, text: String, detail: String) -> Report {
    Report { summary: vec![Block::Headline { tone, text, detail }], ..Report::new(title) }
}

/// A sample that was written to `file`.
pub fn drawn(sheet: &Sheet, file: &str) -> Report {
    let (run, cases) = (&sheet.run, sheet.items.len() as u64);
    let mut report = headed(
        format!("A sample of run {run}"),
        Tone::Plain,
        format!("Wrote {}, drawn at random, to {file}", counted(cases, "case")),
        "It holds the judge's instructions and none of its verdicts. Give each rater a copy.".to_owned(),
    );
    report
        .next
        .push(("Import the filled sheet".to_owned(), format!("assize label {run} --import {}", shell_word(file))));
    report.set("run", run);
    report.set("file", file);
    report.set("drawn", sheet.items.iter().map(|item| &item.id).collect::<Vec<_>>());
    report
}

pub fn imported(imported: &Imported) -> Report {
    let Imported { run, labels, cases, raters, blank, changed, outside_sample } = imported;
    let mut report = headed(
        format!("Labels for run {run}"),
        Tone::Plain,
        format!("Imported {} on {}", counted(*labels, "label"), counted(*cases, "case")),
        format!("By {}. {} left blank.", raters.join(", "), counted(*blank, "row")),
    );
    let notes = [
        (
            *changed,
            "label",
            "replaced a different one by the same rater. If this is another person, import each sheet with its own --rater.",
        ),
        (
            *outside_sample,
            "case",
            "did not come from the random sample: good for agreement, but not for the corrected rate.",
        ),
    ];
    let notes = notes.into_iter().filter(|(number, ..)| *number > 0);
    report.summary.extend(
        notes.map(|(number, noun, words)| Block::Note(Tone::Unsure, format!("{} {words}", counted(number, noun)))),
    );
    report.next.push(("Check the judge, and correct its rate".to_owned(), format!("assize agree {run}")));
    report.set_all(imported);
    report
}

/// Reviewers' decisions, each beside the judge's verdict.
pub fn reviews(reviews: &[Review]) -> Vec<Block> {
    let row = |review: &Review| {
        let [judged, decided] = [review.judged, review.verdict].map(|verdict| Cell::toned(verdict, verdict.name()));
        let by = format!("{}, {}", review.reviewer, review.time.format(crate::runs::DATE));
        vec![Cell::case(&review.id), judged, decided, by.into(), review.reason.as_str().into()]
    };
    let table = Block::table(&["Case", "Judge", "Reviewer", "By", "Reason"], reviews.iter().map(row));
    if reviews.is_empty() { Vec::new() } else { vec![Block::heading("Reviews"), table] }
}

/// A suite that was written to `file`.
pub fn exported(gold: &Gold, run: &str, file: &str) -> Report {
    let Gold { approved, corrected, rejected, left_out, .. } = *gold;
    let mut report = headed(
        format!("Suite cases from run {run}"),
        Tone::Plain,
        format!("Wrote {} to {file}", counted(approved + corrected + rejected, "case")),
        format!("{} approved, {} corrected, {} rejected.", count(approved), count(corrected), count(rejected)),
    );
    report.summary.extend((left_out > 0).then(|| {
        let cases = counted(left_out, "failed case");
        Block::Note(Tone::Unsure, format!("Left out: {cases} with no reference, corrected answer or note to grade by."))
    }));
    report.summary.extend(gold.notes.iter().map(|note| Block::Note(Tone::Unsure, note.clone())));
    report.next.push(("Test an agent on them".to_owned(), format!("assize run {}", shell_word(file))));
    report.set("file", file);
    report.set_all(gold);
    report
}

/// `file` is where the new rubric was written, if it was.
pub fn tuned(tuning: &Tuning, file: Option<&str>) -> Report {
    let Tuning { run, gain, .. } = tuning;
    let change = gain.change;
    let change =
        format!("{} points (95% interval {} to {})", points(change.value), points(change.low), points(change.high));
    let (tone, text) = match tuning.improved {
        true => (Tone::Good, format!("Agreement with people gained {change}")),
        false => (Tone::Plain, "No gain was shown on the held-out labels, so keep the old rubric".to_owned()),
    };
    let detail = format!(
        "Balanced accuracy went from {} to {} on {} held out from the fitting, which used {} others.",
        percent(gain.before),
        percent(gain.after),
        counted(tuning.held_out, "label"),
        count(tuning.fitted_on)
    );
    let detail = if tuning.improved { detail } else { format!("{detail} The change is {change}.") };
    let mut report = headed(format!("Tuning the rubric of run {run}"), tone, text, detail);
    report.summary.extend(tuning.notes.iter().map(|note| Block::Note(Tone::Unsure, note.clone())));
    if !tuning.changes.is_empty() {
        let heading = Block::heading(if tuning.improved { "Changes" } else { "Tried" });
        report.summary.extend([heading, Block::List(tuning.changes.clone())]);
    }
    let cost = format!("{} ({})", money(tuning.totals.spend.cost_usd), counted(tuning.totals.calls, "call"));
    report.summary.push(Block::facts(file.map(|file| ("Wrote", file.to_owned())).into_iter().chain([("Cost", cost)])));
    report.next.push(match file {
        Some(file) => (
            "Read the rubric, then judge with it".to_owned(),
            format!("assize judge FILE --rubric {}", shell_word(file)),
        ),
        None => ("Read the disagreements".to_owned(), format!("assize agree {run}")),
    });
    report.set_all(tuning);
    report.set("file", file);
    report
}
