//! The view of a run whose cases pass or fail: its headline, its criteria and its worst cases.

mod case;

use assize_analysis::summary::{Basis, CriterionSummary, Example, Lead, Reliability, Summary};
use assize_core::{Gates, Outcome, Result, Rubric, Scale, Verdict, show_score};
use assize_store::{Kind, Review, Run, RunStatus, Store};

use crate::{
    Block, Cell, Chart, Listing, Report, Tone,
    figures::{count, counted, excerpt, headline_rate, interval, mean, percent, range, rate},
    reviews, runs,
};

pub use case::{Judged, Layout};
pub(crate) use case::{warning_blocks, warning_cell};

/// The most criteria that the terminal lists. The other formats list all.
const CRITERIA_ON_SCREEN: usize = 12;

/// The report of a run of `judge` or `run`, under `gates`.
pub async fn report(store: &Store, run: &Run, gates: &Gates) -> Result<Report> {
    let summary = Summary::of(store, run).await?;
    let (mut report, layout) = summed_up(store, run, &summary).await?;
    report.gates = assize_analysis::gate::apply(gates, &summary.evidence(run));
    layout.reviews.add_to(&mut report);
    report.cases = Some(Listing::stored(store, run, layout.columns(), move |row| layout.entry(row)));
    Ok(report)
}

/// The report without its cases, gates and reviews, and the layout of its cases.
pub(crate) async fn summed_up(store: &Store, run: &Run, summary: &Summary) -> Result<(Report, Layout)> {
    let layout = Layout::new(run, summary, store.reviews(run).await?);
    let mut worst = Vec::new();
    for case in &summary.worst {
        // A bare number tells a reader nothing of which case it is.
        let question = match case.id.bytes().all(|byte| byte.is_ascii_digit()) {
            true => store.row::<Outcome>(run, &case.id).await?.case.input,
            false => String::new(),
        };
        worst.push(example(case, &question, layout.reviews.of(&case.id)));
    }
    let mut report = Report { errors: summary.errors, unjudged: summary.unjudged, ..Report::about(run) };
    let rubric = run.spec.rubric.as_ref();
    let blocks = &mut report.summary;
    blocks.push(headline(run, summary));
    blocks.extend(runs::caveats(run));
    blocks.extend(notes(summary).into_iter().map(|note| Block::Note(Tone::Unsure, note)));
    let (first, rest) = summary.criteria.split_at(summary.criteria.len().min(CRITERIA_ON_SCREEN));
    if summary.unjudged < summary.cases {
        blocks.extend(criteria(first));
    }
    blocks.extend(reliability(run, &[("Chance", summary.reliability.as_ref())]));
    if !worst.is_empty() {
        blocks.extend([Block::heading("Worst cases"), Block::table(&["", "", ""], worst)]);
    }
    let leaning = ["Passes", "Leniency, in points"];
    blocks.extend(summary.panel.iter().flat_map(|panel| crate::panel::blocks(panel, leaning)));
    blocks.extend(runs::causes(&summary.causes));
    blocks.push(runs::footer(run));
    report.more.extend(criteria(rest));
    report.more.extend(charts(summary, rubric));
    report.record.extend(rubric.into_iter().flat_map(rubric_blocks));
    report.next = next_steps(run, summary);
    report.set("summary", summary);
    Ok((report, layout))
}

/// The figure that the run leads with, and every count behind it.
fn headline(run: &Run, summary: &Summary) -> Block {
    let judged = summary.passed + summary.failed;
    let mut counts =
        format!("Passed {} of {} judged, {}", count(summary.passed), count(judged), counted(summary.errors, "error"));
    let others = [(summary.review, "for review"), (summary.unjudged, "left unjudged"), (summary.left_out, "left out")];
    for (cases, words) in others.into_iter().filter(|(cases, _)| *cases > 0) {
        counts += &format!(", {} {words}", count(cases));
    }
    if summary.score.is_some() {
        counts += &format!(". Mean score {}", mean(summary.score));
    }
    let own_rate =
        summary.pass_rate.map_or("No case passed or failed".to_owned(), |rate| headline_rate("Pass rate", rate));
    let (text, detail) = match summary.lead(run) {
        None | Some(Lead::Rate(_)) => (own_rate, format!("{counts}.")),
        Some(Lead::Corrected(corrected)) => {
            (headline_rate("Corrected pass rate", corrected), format!("The judge alone: {own_rate}. {counts}."))
        }
        Some(Lead::Range(all)) => {
            let (cases, undecided) = (counted(summary.counts().cases(), "case"), count(summary.counts().undecided()));
            let rates = [
                ("Among those that passed or failed", summary.pass_rate),
                ("Corrected by labels", summary.corrected_rate),
            ];
            let rates =
                rates.into_iter().filter_map(|(name, rate)| Some(headline_rate(&format!(" {name}:"), rate?) + "."));
            let text = format!("Pass rate between {} of all {cases}, with {undecided} undecided", range(all, "and"));
            (text, format!("{counts}.{}", rates.collect::<String>()))
        }
    };
    Block::Headline { tone: Tone::Plain, text, detail }
}

fn notes(summary: &Summary) -> Vec<String> {
    let screens = format!(
        "Safety warnings ({} jailbreak, {} bias), which change no score",
        summary.jailbreak_warnings, summary.bias_warnings
    );
    let counts = [
        (summary.warned, screens.as_str()),
        (summary.unstable, "Unstable, since repeats both passed and failed"),
        (summary.incomplete, "Incomplete, since decided despite an error"),
    ];
    let counts = counts.into_iter().filter(|(cases, _)| *cases > 0);
    let correction = summary.correction.iter().map(|correction| correction.explanation.clone());
    correction
        .chain(counts.map(|(cases, words)| format!("{words}: {}.", counted(cases, "case"))))
        .chain(summary.notes.iter().cloned())
        .collect()
}

/// Each criterion's counts and rates.
pub fn criteria(criteria: &[CriterionSummary]) -> Option<Block> {
    let scored = criteria.iter().any(|criterion| criterion.mean.is_some());
    let columns = ["Criterion", "Pass", "Fail", "Review", "Skipped", "Error", "Pass rate", "Mean score"];
    let columns = &columns[..columns.len() - usize::from(!scored)];
    let row = |criterion: &CriterionSummary| {
        let CriterionSummary { name, passed, failed, review, skipped, errors, .. } = criterion;
        let counts = [passed, failed, review, skipped, errors].map(|count| Cell::from(*count));
        let rates = [rate(criterion.pass_rate), mean(criterion.mean)].map(Cell::from);
        [name.as_str().into()].into_iter().chain(counts).chain(rates).take(columns.len()).collect()
    };
    (!criteria.is_empty()).then(|| Block::table(columns, criteria.iter().map(row)))
}

/// pass^k, with a column for each named system that has it.
pub(crate) fn reliability(run: &Run, systems: &[(&str, Option<&Reliability>)]) -> Vec<Block> {
    let systems: Vec<_> = systems.iter().filter_map(|(name, reliability)| Some((*name, (*reliability)?))).collect();
    let Some(most) = systems.iter().map(|(_, reliability)| reliability.pass_k.len()).max() else { return Vec::new() };
    let row = |k: usize| {
        let figures = systems.iter().map(|(_, reliability)| reliability.pass_k.get(k - 1));
        let cells =
            figures.map(|all| all.map(|all| interval(all.rate, |chance| format!("{chance:.3}"))).unwrap_or_default());
        [format!("pass^{k}")].into_iter().chain(cells).map(Cell::from).collect()
    };
    let shown = (1..=most).filter(|k| *k <= 5 || k.is_power_of_two() || *k == most);
    let columns: Vec<_> = [""].into_iter().chain(systems.iter().map(|(name, _)| *name)).collect();
    let mut text = match (run.kind, run.spec.options.repeats) {
        (Kind::Judge, 2..) => "pass^k is the chance that one answer passes k times when it is judged k times.",
        _ => "pass^k is the chance that k tries at one task all pass.",
    }
    .to_owned();
    let left_out: u64 = systems.iter().map(|(_, reliability)| reliability.left_out).sum();
    if left_out > 0 {
        text += &format!(" It leaves out {} with a try in review or error.", counted(left_out, "task"));
    }
    vec![Block::heading("Reliability"), Block::Text(text), Block::table(&columns, shown.map(row))]
}

fn example(example: &Example, question: &str, review: Option<&Review>) -> Vec<Cell> {
    let explanation = if example.because.ends_with(&example.explanation) { "" } else { &example.explanation };
    let question = (!question.trim().is_empty()).then(|| format!("“{}”", excerpt(question, 70)));
    let reason = excerpt(&format!("{} {explanation}", example.because), 260);
    let decision = review.map(|review| reviews::words(review) + ".");
    let reason = [question, Some(reason), decision].into_iter().flatten().collect::<Vec<_>>().join(" ");
    vec![Cell::case(&example.id), Cell::toned(example.verdict, example.verdict.name()), reason.into()]
}

fn charts(summary: &Summary, rubric: Option<&Rubric>) -> Vec<Block> {
    let row = |criterion: &CriterionSummary| {
        criterion.pass_rate.map(|rate| (criterion.name.clone(), rate, interval(rate, percent)))
    };
    let rows: Vec<_> = summary.criteria.iter().filter_map(row).collect();
    let title = "Pass rate by criterion".to_owned();
    let rates = (!rows.is_empty()).then_some(Block::Chart(Chart { title, rows, range: (0.0, 1.0), mark: None }));
    let one_score_a_bar = rubric.is_some_and(|rubric| rubric.scale.top() - rubric.scale.bottom() <= 10.0);
    let histogram = |criterion: &CriterionSummary| {
        let label = |from| show_score(from) + if one_score_a_bar { "" } else { "+" };
        let bars = criterion.histogram.iter().map(|bar| (label(bar.from), bar.count)).collect();
        Block::Histogram(format!("Scores on {}", criterion.name), bars)
    };
    rates
        .into_iter()
        .chain(summary.criteria.iter().filter(|criterion| criterion.mean.is_some()).map(histogram))
        .collect()
}

/// A rubric as people read it: its rule, its criteria and its checks.
pub fn rubric_blocks(rubric: &Rubric) -> Vec<Block> {
    let rule = match (rubric.scale, rubric.threshold) {
        (scale @ Scale::Range { .. }, Some(threshold)) => format!(
            "Scores run from {scale}. A case passes when its weighted mean reaches {threshold} and no criterion is below its minimum."
        ),
        _ => "A case passes when every criterion that applies passes.".to_owned(),
    };
    let checks = rubric.checks.iter().filter_map(|checks| assize_core::yaml::write(checks).ok());
    let checks = checks.map(|checks| Block::quote("Checks, each of which it must pass first", checks));
    let rows = rubric.criteria.iter().map(|criterion| {
        let question = criterion.prompt.as_deref().or(criterion.description.as_deref()).unwrap_or_default();
        let levels = criterion.levels.iter().map(|(level, words)| format!("\n{level}: {}", words.trim()));
        vec![
            criterion.name.as_str().into(),
            Cell::score(Some(criterion.weight())),
            Cell::score(criterion.min),
            format!("{}{}", question.trim(), levels.collect::<String>()).into(),
        ]
    });
    let criteria = Block::table(&["Criterion", "Weight", "Minimum", "Asks"], rows);
    [Block::Heading(format!("Rubric: {}", rubric.name)), Block::Text(rule), criteria]
        .into_iter()
        .chain(checks)
        .collect()
}

fn next_steps(run: &Run, summary: &Summary) -> Vec<(String, String)> {
    let is_plain = |id: &&str| !id.starts_with('-') && id.chars().all(|c| c.is_alphanumeric() || "-_./:@".contains(c));
    let worst = summary.worst.iter().find(|example| example.verdict == Verdict::Fail).or(summary.worst.first());
    let (case, id) = (worst.map(|example| example.id.as_str()).filter(is_plain).unwrap_or("CASE"), &run.id);
    let check = match summary.correction.as_ref().is_some_and(|correction| correction.basis == Basis::Sample) {
        true => format!("assize agree {id}"),
        false => format!("assize label {id} --sample {}", summary.cases.min(50)),
    };
    let steps = [
        ("See a case, with its prompts", format!("assize show {id} {case}")),
        ("Write a report", format!("assize report {id} --output-file report.html")),
        ("Check the judge against people", check),
    ];
    let budget = if run.spec.options.budget.is_some() { " --budget USD" } else { "" };
    let resume = ("Carry it on", format!("assize resume {id}{budget}"));
    let is_unfinished = matches!(run.status, RunStatus::Stopped | RunStatus::Cancelled | RunStatus::Interrupted);
    is_unfinished
        .then_some(resume)
        .into_iter()
        .chain(steps.into_iter().filter(|_| summary.unjudged < summary.cases))
        .map(|(what, command)| (what.to_owned(), command))
        .collect()
}
