//! The view of a regression test: its outcome, what moved, what changed between the runs, and the cases that fell.

use assize_analysis::diff::{Answered, Diff, Example, Outcome, Reason, Shift};
use assize_core::show_score;
use assize_stats::comparison::Change;

use crate::{
    Block, Brief, Cell, Chart, Entry, Listing, Report, Tone,
    figures::{count, counted, excerpt, interval, percent, points},
};

/// How many cases and unchanged criteria the terminal lists.
const CASES_ON_SCREEN: usize = 5;
const CRITERIA_ON_SCREEN: usize = 10;

/// How many cases stand side by side in the report of a run that had a baseline.
const CASES_IN_RUN: usize = 20;

/// The report of `assize diff`.
pub fn report(mut diff: Diff) -> Report {
    let mut report = Report::new(format!("{} against the baseline {}", diff.new, diff.base));
    report.summary.push(headline(&diff));
    report.summary.extend(findings(&diff));
    report.more.extend(details(&diff));
    if diff.regressed.len() > diff.examples.len() {
        let note = format!(
            "Only {} are listed here. --format json has every id.",
            counted(diff.examples.len() as u64, "case")
        );
        report.more.push(Block::Note(Tone::Plain, note));
    }
    report.gates.push(diff.gate());
    if !diff.examples.is_empty() {
        report.next.push(("To see the cases side by side, add".to_owned(), "--output-file diff.html".to_owned()));
    }
    let columns = ["id", "before", "after", "because", "input", "output before", "output after"];
    report.cases = Some(Listing::held(columns.map(str::to_owned).into(), std::mem::take(&mut diff.examples)));
    report.set_all(&diff);
    report.json.shift_remove("examples");
    report
}

/// Adds a test against a baseline to the report of the new run, as a gate.
pub fn attach(report: &mut Report, diff: &Diff) {
    let footer = report.summary.len().saturating_sub(1);
    let heading = Block::Heading(format!("Against the baseline {}", diff.base));
    report.summary.splice(footer..footer, [heading, headline(diff)].into_iter().chain(findings(diff)));
    report.more.extend(details(diff));
    for example in diff.examples.iter().take(CASES_IN_RUN) {
        report.more.push(Block::Heading(format!("Against the baseline: {}", example.new.id)));
        report.more.extend(example.detail());
    }
    report.gates.push(diff.gate());
    report.set("diff", diff);
}

fn word(outcome: Outcome) -> (Tone, &'static str) {
    match outcome {
        Outcome::Worse => (Tone::Bad, "worse"),
        Outcome::Unclear => (Tone::Unsure, "unclear"),
        Outcome::Same => (Tone::Plain, "same"),
        Outcome::Better => (Tone::Good, "better"),
    }
}

fn headline(diff: &Diff) -> Block {
    let (tone, outcome) = word(diff.outcome);
    let delta = diff.delta.map(|delta| {
        let [value, low, high] = [delta.value, delta.low, delta.high].map(points);
        format!(": pass rate {value} points (95% interval {low} to {high})")
    });
    let mut detail = format!("{} paired", counted(diff.pass_rate.paired, "case"));
    detail += &format!(", {} regressed, {} improved", total(&diff.regressed), total(&diff.improved));
    for (ids, words) in unpaired(diff).into_iter().filter(|(ids, _)| !ids.is_empty()) {
        detail += &format!(", {} {}", total(ids), words.to_lowercase());
    }
    let text = format!("{}{}{}", outcome[..1].to_uppercase(), &outcome[1..], delta.unwrap_or_default());
    Block::Headline { tone, text, detail: detail + "." }
}

fn total(ids: &[String]) -> String {
    count(ids.len() as u64)
}

fn unpaired(diff: &Diff) -> [(&[String], &'static str); 5] {
    [
        (&diff.undecided, "Now in review or error"),
        (&diff.undecided_before, "In review or error in the baseline"),
        (&diff.missing, "Missing from the new run"),
        (&diff.added, "New"),
        (&diff.unselected, "Not selected"),
    ]
}

/// The cases that decided the gate by themselves, other than those that [`unpaired`] lists.
fn blockers(diff: &Diff) -> impl Iterator<Item = (&[String], &'static str)> {
    diff.blockers.iter().filter_map(|blocker| {
        let words = match blocker.reason {
            Reason::Forbidden => "Newly used a forbidden tool or text",
            Reason::Critical => "Critical, and newly failed",
            Reason::Repeatable => "Failed every time when asked again",
            Reason::NewFailure => "Failed, with no verdict in the baseline",
            Reason::Unconfirmed => "Fell, and could not be asked again enough",
            Reason::Undecided | Reason::Missing => return None,
        };
        Some((blocker.cases.as_slice(), words))
    })
}

fn measures(diff: &Diff) -> impl Iterator<Item = (String, &Change)> {
    let criteria = diff.criteria.iter().map(|each| (format!("{}: {}", each.name, each.figure.words()), &each.change));
    std::iter::once(("Pass rate".to_owned(), &diff.pass_rate)).chain(criteria)
}

fn measure_table<'a>(measures: impl Iterator<Item = (String, &'a Change)>) -> Block {
    let row = |(name, change): (String, &Change)| {
        let (tone, outcome) = word(change.outcome);
        let level = |level: Option<f64>| Cell { number: level, ..level.map(percent).unwrap_or_default().into() };
        let delta = change.delta.map(|delta| interval(delta, points)).unwrap_or_default();
        let [base, new] = [change.base, change.new].map(level);
        vec![
            name.into(),
            (change.paired + change.unpaired_new).into(),
            base,
            new,
            delta.into(),
            Cell::toned(tone, outcome),
        ]
    };
    Block::table(&["", "Cases", "Before", "After", "Change in points", ""], measures.map(row))
}

fn on_screen((index, (_, change)): &(usize, (String, &Change))) -> bool {
    *index <= CRITERIA_ON_SCREEN || change.outcome != Outcome::Same
}

/// What fits a screen, below the headline.
fn findings(diff: &Diff) -> Vec<Block> {
    let mut blocks: Vec<_> = diff.notes.iter().map(|note| Block::Note(Tone::Unsure, note.clone())).collect();
    blocks.push(measure_table(measures(diff).enumerate().filter(on_screen).map(|(_, measure)| measure)));
    blocks.extend(effort(diff));
    if !diff.changed.is_empty() {
        let shown = |value: &Option<String>| Cell::from(excerpt(value.as_deref().unwrap_or("none"), 40));
        let rows = diff.changed.iter().map(|fact| vec![fact.what.as_str().into(), shown(&fact.base), shown(&fact.new)]);
        blocks.push(Block::table(&["What changed", "Before", "After"], rows));
    }
    if !diff.examples.is_empty() {
        let row = |Example { base, new }: &Example| {
            let texts = [excerpt(&base.output, 90), excerpt(&new.output, 90), excerpt(&reason(new), 160)];
            [Cell::case(&new.id)].into_iter().chain(texts.map(Cell::from)).collect()
        };
        let rows = diff.examples.iter().take(CASES_ON_SCREEN).map(row);
        blocks.push(Block::table(&["Fell", "Output before", "Output after", "Why"], rows));
    }
    let noise = [(diff.passed_when_asked_again.as_slice(), "Fell, but passed when asked again")];
    let listed = blockers(diff).chain(noise).chain(unpaired(diff)).filter(|(ids, _)| !ids.is_empty());
    let listed: Vec<_> = listed.map(|(ids, words)| (words, first(ids, CASES_ON_SCREEN))).collect();
    blocks.extend((!listed.is_empty()).then(|| Block::facts(listed)));
    blocks
}

/// The mean cost and time of a case's answers, where both runs record them.
fn effort(diff: &Diff) -> Option<Block> {
    let row = |name: &str, shift: &Option<Shift>, show: fn(f64) -> String| {
        let Shift { cases, base, new, delta } = shift.as_ref()?;
        let signed = |change: f64| format!("{}{}", if change < 0.0 { "-" } else { "+" }, show(change.abs()));
        Some(vec![name.into(), (*cases).into(), show(*base).into(), show(*new).into(), interval(*delta, signed).into()])
    };
    let cost = row("Cost of a case", &diff.cost_usd, |usd| format!("${usd:.4}"));
    let time = row("Latency of a case", &diff.seconds, |seconds| format!("{seconds:.3} s"));
    let rows: Vec<_> = cost.into_iter().chain(time).collect();
    (!rows.is_empty()).then(|| Block::table(&["", "Cases", "Before", "After", "Change"], rows))
}

fn first(ids: &[String], most: usize) -> String {
    let named: Vec<_> = ids.iter().take(most).map(|id| excerpt(id, 60)).collect();
    match ids.len().saturating_sub(most) {
        0 => named.join(", "),
        more => format!("{} and {} more", named.join(", "), count(more as u64)),
    }
}

/// The chart, and what the screen had no room for.
fn details(diff: &Diff) -> Vec<Block> {
    let row = |(name, change): (String, &Change)| change.delta.map(|d| (name, d, interval(d, points)));
    let chart = Chart::of_points("Change from the baseline, in points", measures(diff).filter_map(row));
    let rest: Vec<_> = measures(diff).enumerate().filter(|each| !on_screen(each)).map(|(_, measure)| measure).collect();
    let moved = [("Regressed", &diff.regressed), ("Improved", &diff.improved)].into_iter();
    let moved: Vec<_> = moved.filter(|(_, ids)| !ids.is_empty()).map(|(words, ids)| (words, first(ids, 200))).collect();
    let rest = (!rest.is_empty()).then(|| measure_table(rest.into_iter()));
    [chart.map(Block::Chart), rest, (!moved.is_empty()).then(|| Block::facts(moved))].into_iter().flatten().collect()
}

fn reason(answered: &Answered) -> String {
    let against = answered.grades.iter().find(|grade| grade.status.passed() == Some(false));
    let explanation = against.map(|grade| grade.explanation.as_str()).filter(|text| *text != answered.because);
    format!("{} {}", answered.because, explanation.unwrap_or_default()).trim_end().to_owned()
}

impl Entry for Example {
    fn brief(&self) -> Brief {
        let new = &self.new;
        let (verdict, tone) = ("fell", new.verdict.into());
        let because = format!("From {} to {}. {}", self.base.verdict, new.verdict, new.because);
        Brief { id: new.id.clone(), verdict, tone, because, input: excerpt(&new.input, 160), ..Brief::default() }
    }

    fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&serde_json::json!({"id": self.new.id, "base": self.base, "new": self.new}))
    }

    fn cells(&self) -> Vec<Cell> {
        let Self { base, new } = self;
        let verdicts = [base, new].map(|side| Cell::toned(side.verdict, side.verdict.name()));
        let texts = [&reason(new), &new.input, &base.output, &new.output].map(|text| Cell::from(text.as_str()));
        [new.id.as_str().into()].into_iter().chain(verdicts).chain(texts).collect()
    }

    fn detail(&self) -> Vec<Block> {
        let Self { base, new } = self;
        let input = match base.input == new.input {
            true => Block::quote("Input", &new.input),
            false => Block::Quotes(vec![
                ("Input before".into(), base.input.clone()),
                ("Input after".into(), new.input.clone()),
            ]),
        };
        let output =
            |(when, side): (&str, &Answered)| (format!("Output {when}: {}", side.verdict), side.output.clone());
        let graded = |side: &Answered, name: &str| {
            let Some(grade) = side.grades.iter().find(|grade| grade.criterion == name) else {
                return Default::default();
            };
            let score = grade.score.map(|score| format!(" ({})", show_score(score))).unwrap_or_default();
            [Cell::toned(grade.status, format!("{}{score}", grade.status)), grade.explanation.as_str().into()]
        };
        let only_before = base.grades.iter().filter(|old| new.grades.iter().all(|g| g.criterion != old.criterion));
        let rows = new.grades.iter().chain(only_before).map(|grade| {
            let name = grade.criterion.as_str();
            [name.into()].into_iter().chain(graded(base, name)).chain(graded(new, name)).collect()
        });
        let grades = Block::table(&["Criterion", "Before", "Why", "After", "Why"], rows);
        vec![input, Block::Quotes([("before", base), ("after", new)].map(output).into()), grades]
    }
}
