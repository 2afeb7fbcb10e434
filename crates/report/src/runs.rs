//! What every kind of run shows alike: its record, its place in a list, its forecast, and one case with its prompts.

use assize_analysis::{
    compare::Comparison,
    summary::{Lead, Summary},
};
use assize_core::{LeftoverKind, Reading};
use assize_store::{Forecast, Kind, Run, RunStatus};
use serde_json::{Value, json};

use crate::{
    Block, Cell, Report, Tone,
    figures::{count, counted, excerpt, listed, money, tokens},
};

pub(crate) const DATE: &str = "%Y-%m-%d %H:%M UTC";

impl Report {
    /// A report on `run` with its title, its record, and the JSON keys that every run has.
    pub fn about(run: &Run) -> Self {
        let mut report = Self { record: vec![record(run)], ..Self::new(title(run)) };
        report.set_all(identity(run));
        report
    }
}

fn identity(run: &Run) -> Value {
    json!({
        "run": run.id, "kind": run.kind, "status": run.status, "cause": run.cause, "abandoned": run.totals.abandoned,
        "started": run.started, "updated": run.updated, "spec": run.spec,
    })
}

fn title(run: &Run) -> String {
    let rubric = run.spec.rubric.as_ref().map(|rubric| format!(", rubric {}", rubric.name)).unwrap_or_default();
    format!("{}{rubric}, judged by {}", run.spec.input.name, run.spec.panel_names().join(" and "))
}

fn record(run: &Run) -> Block {
    let (spec, totals) = (&run.spec, &run.totals);
    let listed = |items: Vec<String>| items.join(", ");
    let facts = [
        ("Run", format!("{} ({})", run.id, run.status.words())),
        ("Input", format!("{}, {}", spec.input.name, counted(spec.input.cases, "case"))),
        ("Input hash (BLAKE3)", spec.input.hash.clone()),
        ("Columns", columns(&spec.input)),
        (
            "Rubric",
            spec.rubric.as_ref().map(|rubric| format!("{} ({})", rubric.name, spec.questions)).unwrap_or_default(),
        ),
        ("Judges", listed(spec.judges.iter().map(|judge| format!("{} ({})", judge.name, judge.fingerprint)).collect())),
        ("Models that answered", listed(totals.models.iter().cloned().collect())),
        ("Repeats", spec.options.repeats.to_string()),
        ("Redacted", if spec.options.redact.is_some() { "yes" } else { "no" }.to_owned()),
        ("Withheld", listed(spec.options.withhold.clone())),
        ("Started", run.started.format(DATE).to_string()),
        ("Last worked on", run.updated.format(DATE).to_string()),
        ("Calls", format!("{}, and {} from the cache", count(totals.calls), count(totals.cached))),
        ("Tokens", tokens(&totals.spend)),
        ("Cost", money(totals.spend.cost_usd)),
        ("Commit", spec.history.commit.clone().unwrap_or_default()),
        ("Agent", spec.history.agent.map(|hash| hash.to_string()).unwrap_or_default()),
        ("Meta", meta(run)),
        ("Version", format!("assize {}", spec.version)),
    ];
    Block::facts(facts)
}

fn meta(run: &Run) -> String {
    run.spec.options.meta.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(", ")
}

/// Which column gave each field.
pub fn columns(input: &Reading) -> String {
    let column =
        |(field, header): &(String, String)| if field == header { field.clone() } else { format!("{field}={header}") };
    input.columns.iter().map(column).collect::<Vec<_>>().join(", ")
}

/// What a reader must know before trusting the figures: that the run is not whole, or that input was left out.
pub fn caveats(run: &Run) -> Vec<Block> {
    let ending = match (run.status, &run.cause) {
        (RunStatus::Done | RunStatus::Planned | RunStatus::GateHeld | RunStatus::GateLost, _) => None,
        (RunStatus::Queued | RunStatus::Running, _) => Some("This run is still being judged.".to_owned()),
        (_, Some(cause)) => Some(format!("This run stopped before the end: {cause}")),
        (status, None) if run.kind == Kind::Suite => Some(format!(
            "This run was {}. Resume it to carry on: the agent's answers so far are kept.",
            status.words()
        )),
        (status, None) => {
            Some(format!("This run was {}. Run it again to carry on: stored replies cost nothing.", status.words()))
        }
    };
    let input = &run.spec.input;
    let leftovers = (input.left_out() > 0).then(|| {
        let parts = counted(input.left_out(), "part");
        let first = input.leftovers.iter().find(|leftover| leftover.kind != LeftoverKind::Title);
        let first = first.map(|first| match excerpt(&first.text, 80).as_str() {
            "" => format!(" ({})", first.place),
            text => format!(" ({}: “{text}”)", first.place),
        });
        let rest = if input.left_out() > 1 { " That is the first: `assize read` lists more." } else { "" };
        let first = first.map_or(". `assize read` shows which.".to_owned(), |first| format!("{first}.{rest}"));
        Block::Note(Tone::Unsure, format!("No case was made of {parts} of {}{first}", input.name))
    });
    let abandoned = (run.totals.abandoned > 0 && !run.is_live()).then(|| {
        let requests = counted(run.totals.abandoned, "request");
        Block::Note(
            Tone::Plain,
            format!("The cost includes an estimate for {requests} that got no reply and may be billed."),
        )
    });
    ending.map(|ending| Block::Note(Tone::Error, ending)).into_iter().chain(leftovers).chain(abandoned).collect()
}

/// Why cases could not be judged, each cause with its count.
pub fn causes<'a>(causes: impl IntoIterator<Item = (&'a String, &'a u64)>) -> Vec<Block> {
    let row = |(cause, cases): (&String, &u64)| vec![counted(*cases, "case").into(), excerpt(cause, 400).into()];
    let rows: Vec<_> = causes.into_iter().map(row).collect();
    if rows.is_empty() { Vec::new() } else { vec![Block::heading("Not judged"), Block::table(&["", ""], rows)] }
}

/// The run's id, columns and cost, to end a summary with.
pub fn footer(run: &Run) -> Block {
    let (calls, cached, spend) = (counted(run.totals.calls, "call"), count(run.totals.cached), &run.totals.spend);
    let cost = format!("{} ({calls}, {cached} cached; tokens {})", money(spend.cost_usd), tokens(spend));
    let facts = [("Run", run.id.clone()), ("Columns", columns(&run.spec.input)), ("Cost", cost)];
    Block::facts(facts)
}

/// The one figure by which a list of runs shows a run's result.
#[derive(Debug, Clone, Copy)]
pub enum ListedResult {
    Passes(Lead),
    /// B's, in a comparison.
    Wins(Lead),
}

impl ListedResult {
    pub fn of(run: &Run) -> Option<Self> {
        match run.kind {
            Kind::Judge | Kind::Suite => run.summary::<Summary>().ok()??.lead(run).map(Self::Passes),
            Kind::Compare => {
                let summary = run.summary::<Comparison>().ok()??;
                summary.leading_range().map(Lead::Range).or(summary.win_rate.map(Lead::Rate)).map(Self::Wins)
            }
            Kind::Audit | Kind::Tune => None,
        }
    }
}

/// Stored runs, one to a line.
pub fn list(runs: &[Run]) -> Report {
    let row = |run: &Run| {
        let result = ListedResult::of(run).map(|result| match result {
            ListedResult::Passes(lead @ Lead::Corrected(_)) => format!("{} pass, corrected", listed(lead)),
            ListedResult::Passes(lead) => format!("{} pass", listed(lead)),
            ListedResult::Wins(lead) => format!("B wins {}", listed(lead)),
        });
        let errors =
            run.summary.as_ref().and_then(|summary| summary.get("errors")?.as_u64()).filter(|errors| *errors > 0);
        let ending = (run.status != RunStatus::Done).then(|| run.status.words().to_owned());
        let result: Vec<_> =
            [result, errors.map(|errors| counted(errors, "error")), ending].into_iter().flatten().collect();
        let commit = run.spec.history.commit.as_deref().unwrap_or_default().chars().take(7).collect::<String>();
        let about = format!("{} {} {}", run.kind.name(), title(run), meta(run));
        vec![
            Cell::from(run.id.as_str()),
            about.into(),
            run.spec.input.cases.into(),
            result.join(", ").into(),
            commit.into(),
        ]
    };
    let mut report = Report::new("Runs, newest first");
    match runs.first() {
        None => {
            report.summary.push(Block::Text("No run matches.".to_owned()));
            report.next.push(("Judge a file".to_owned(), "assize judge FILE".to_owned()));
        }
        Some(run) => {
            report.summary.push(Block::table(&["Run", "What", "Cases", "Result", "Commit"], runs.iter().map(row)));
            report.next.push(("See a run".to_owned(), format!("assize show {}", run.id)));
        }
    }
    let with_summary = |run: &Run| {
        let mut fields = identity(run);
        fields["summary"] = json!(run.summary);
        fields
    };
    report.set("runs", runs.iter().map(with_summary).collect::<Vec<_>>());
    report
}

/// What a planned run would ask and cost.
pub fn forecast(run: &Run, forecast: &Forecast) -> Report {
    let mut report = Report::new(format!("Dry run: {}", title(run)));
    let cost = forecast
        .spend
        .cost_usd
        .map_or("at an unknown cost".to_owned(), |usd| format!("for about {}", money(Some(usd))));
    report.summary.push(Block::Headline {
        tone: Tone::Plain,
        text: format!("{} would take {}, {cost}", counted(forecast.cases, "case"), counted(forecast.calls, "call")),
        detail: format!("{} more would come from the cache. Nothing was sent.", count(forecast.cached)),
    });
    report.summary.extend(caveats(run));
    report.summary.extend(run.spec.notes.iter().map(|note| Block::Note(Tone::Unsure, note.clone())));
    report.summary.push(Block::facts([
        ("Columns", columns(&run.spec.input)),
        ("Tokens", format!("about {}", tokens(&forecast.spend))),
    ]));
    report.summary.extend(forecast.prompt.iter().map(|prompt| Block::quote("The first prompt", prompt)));
    report.set_all(forecast);
    report
}
