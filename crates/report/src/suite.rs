//! What a run of suites adds to the view of its verdicts: its agents, gold matching, and where it fails.

use assize_analysis::{
    gate::Range,
    suite::{AgentSummary, Count, Difference, Failures, Findings, FullSummary, GoldSummary, Theme},
    summary::Lead,
};
use assize_core::{AnsweredTurn, Attempt, Gates, Outcome, Result};
use assize_stats::Estimate;
use assize_store::{Row, Run, Store};
use futures::TryStreamExt;

use crate::{
    Block, Brief, Cell, Chart, Entry, JunitName, Listing, Report, Tone,
    figures::{count, counted, excerpt, interval, money, plotted, rate},
    verdicts::{self, Judged, Layout},
};

/// How many of each kind of failure the terminal lists. The other formats list the rest.
const ON_SCREEN: usize = 4;

/// The report of a run of `assize run`, under `gates`.
pub async fn report(store: &Store, run: &Run, gates: &Gates) -> Result<Report> {
    let whole = FullSummary::of(store, run).await?;
    let Findings { agents, differences, failures, gold, themes, .. } = &whole.findings;
    let (mut report, layout) = verdicts::summed_up(store, run, &whole.summary).await?;
    let reviews = layout.reviews.clone();
    report.cases = Some(Listing::stored(store, run, layout.columns(), move |row| Tested::new(row, &layout)));
    report.gates = whole.gates(run, gates);
    report.set_all(&whole.findings);

    let footer = report.summary.pop();
    if agents.len() > 1 {
        let rest = report.summary.split_off(1);
        let each: Vec<_> = agents.iter().map(|agent| (name(agent), agent.reliability.as_ref())).collect();
        report.summary = [selection(agents, differences), verdicts::reliability(run, &each), rest].concat();
        report.more.insert(0, chart(agents));
    }
    report.summary.extend(gold.iter().map(matching));
    let (first, rest) = where_it_fails(failures);
    if whole.summary.failed > 1 {
        report.summary.extend(first.into_iter().flat_map(|table| [Block::heading("Where it fails"), table]));
        report.more.extend(rest.into_iter().flat_map(|table| [Block::heading("Where else it fails"), table]));
    }
    if !themes.is_empty() {
        report.summary.extend([
            Block::heading("Themes, as the judge sees them"),
            Block::List(themes.iter().map(theme).collect()),
        ]);
    }
    if let [agent] = agents.as_slice() {
        report.summary.extend(effort(agent));
    }
    report.summary.extend(footer);
    reviews.add_to(&mut report);

    if run.totals.calls + run.totals.cached == 0 {
        report.title.clone_from(&run.spec.input.name);
        report.next.retain(|(_, command)| !command.starts_with("assize label"));
    }
    Ok(report)
}

/// Every case's verdict with its reason, for a reader who asked for them all.
pub async fn every_case(store: &Store, run: &Run) -> Result<[Block; 2]> {
    let row = |(_, outcome): (u64, Outcome)| {
        let against = outcome.grades.iter().filter(|grade| grade.status == outcome.verdict.into());
        let more = against
            .filter(|grade| outcome.verdict.passed() != Some(true) && !outcome.because.contains(&grade.explanation));
        let reasons: Vec<_> = [&outcome.because]
            .into_iter()
            .chain(more.map(|grade| &grade.explanation))
            .map(|text| excerpt(text, 600))
            .collect();
        vec![
            outcome.id.as_str().into(),
            Cell::toned(outcome.verdict, outcome.verdict.name()),
            reasons.join("\n").into(),
        ]
    };
    let rows: Vec<_> = store.outcomes(run).map_ok(row).try_collect().await?;
    Ok([Block::heading("Every case"), Block::table(&["", "", ""], rows)])
}

/// A judged case, with its place in its suite and the steps behind its earlier turns and other repeats.
struct Tested {
    judged: Judged,
    test: JunitName,
    attempts: Vec<Attempt>,
}

impl Tested {
    fn new(mut row: Row, layout: &Layout) -> Self {
        let seconds = row.outcome.duration_ms().map(|ms| ms / 1000.0);
        let (suite, attempts) =
            (row.outcome.suite.take().unwrap_or_default(), std::mem::take(&mut row.outcome.attempts));
        let name = row.outcome.id.strip_prefix(&format!("{suite}/")).unwrap_or(&row.outcome.id).to_owned();
        row.outcome.asked = None;
        Self { judged: layout.entry(row), test: JunitName { suite, name, seconds }, attempts }
    }
}

impl Entry for Tested {
    fn brief(&self) -> Brief {
        self.judged.brief()
    }

    fn json(&self) -> serde_json::Result<String> {
        self.judged.json()
    }

    fn cells(&self) -> Vec<Cell> {
        self.judged.cells()
    }

    fn detail(&self) -> Vec<Block> {
        let mut blocks = self.judged.detail();
        let turns = (1_u64..)
            .zip(&self.attempts)
            .flat_map(|(repeat, attempt)| (1_u64..).zip(&attempt.turns).map(move |turn| (repeat, turn)));
        let row = |(repeat, (turn, said)): (u64, (u64, &AnsweredTurn))| {
            let (trace, output) = (&said.answer.trace, excerpt(&said.answer.output, 300));
            let tools = trace.tools_called().collect::<Vec<_>>().join(", ");
            let counts = [repeat, turn, trace.steps.len() as u64, trace.total_tokens()].map(Cell::from);
            counts.into_iter().chain([duration(trace.duration_ms), tools, output].map(Cell::from)).collect()
        };
        let rows: Vec<_> = turns.map(row).collect();
        if self.attempts.len() > 1 {
            let columns = ["Repeat", "Turn", "Steps", "Tokens", "Time", "Tools", "Output"];
            blocks.extend([Block::heading("The agent's answers"), Block::table(&columns, rows)]);
        }
        blocks
    }

    fn test(&self) -> Option<JunitName> {
        Some(self.test.clone())
    }
}

fn name(agent: &AgentSummary) -> &str {
    agent.name.as_deref().unwrap_or_default()
}

/// A rate pooled over several agents describes none of them, so the leader makes the headline.
fn selection(agents: &[AgentSummary], differences: &[Difference]) -> Vec<Block> {
    let best = name(&agents[0]);
    let leads = differences.iter().filter(|difference| difference.real && difference.ahead == best).count();
    let text = match agents.len() - 1 {
        others if leads == others => format!("{best} passes the most cases, and its lead is real"),
        _ => "No agent is clearly the best".to_owned(),
    };
    let total = |of: fn(&AgentSummary) -> u64| agents.iter().map(of).sum::<u64>();
    let detail = format!(
        "{} agents on {}, with {}, {} for review and {} left unjudged.",
        agents.len(),
        counted(agents[0].cases, "case"),
        counted(total(|agent| agent.errors), "error"),
        count(total(|agent| agent.review)),
        count(total(|agent| agent.unjudged)),
    );
    let columns = ["Agent", "Pass rate", "Undecided", "Unstable", "Tokens", "Cost", "Median time", "95th percentile"];
    let row = |agent: &AgentSummary| {
        let counts = [agent.review + agent.errors + agent.unjudged, agent.unstable, agent.tokens].map(Cell::from);
        let figures = [money(agent.cost_usd), duration(agent.median_ms), duration(agent.p95_ms)].map(Cell::from);
        [name(agent).into(), pass_rate(agent).map(|(_, words)| words).unwrap_or_default().into()]
            .into_iter()
            .chain(counts)
            .chain(figures)
            .collect()
    };
    let points = |share: f64| format!("{}", (share * 1000.0).round() / 10.0 + 0.0);
    let pair = |difference: &Difference| {
        let (tone, words) = if difference.real { (Tone::Good, "real") } else { (Tone::Plain, "could be chance") };
        let (ahead, behind) = (difference.ahead.as_str(), difference.behind.as_str());
        vec![ahead.into(), behind.into(), interval(difference.lead, points).into(), Cell::toned(tone, words)]
    };
    let pairs = Block::table(&["Ahead", "Behind", "Lead in points", "The difference"], differences.iter().map(pair));
    let blocks = [Block::Headline { tone: Tone::Plain, text, detail }, Block::table(&columns, agents.iter().map(row))];
    blocks.into_iter().chain((!differences.is_empty()).then_some(pairs)).collect()
}

/// An agent's pass rate to draw and in words: over all its cases, where more than a few are undecided.
fn pass_rate(agent: &AgentSummary) -> Option<(Estimate, String)> {
    let counts = agent.counts();
    match Range::is_needed(counts.undecided(), counts.cases()) {
        true => Some(plotted(Lead::Range(counts.range()))),
        false => agent.pass_rate.map(Lead::Rate).map(plotted),
    }
}

fn chart(agents: &[AgentSummary]) -> Block {
    let row = |agent: &AgentSummary| pass_rate(agent).map(|(rate, words)| (name(agent).to_owned(), rate, words));
    let rows = agents.iter().filter_map(row).collect();
    Block::Chart(Chart { title: "Pass rate by agent".to_owned(), rows, range: (0.0, 1.0), mark: None })
}

fn duration(ms: Option<f64>) -> String {
    match ms {
        None => String::new(),
        Some(..1.0) => "under 1 ms".to_owned(),
        Some(ms @ ..1000.0) => format!("{ms:.0} ms"),
        Some(ms) => format!("{:.1} s", ms / 1000.0),
    }
}

/// What the only agent took, as far as it said.
fn effort(agent: &AgentSummary) -> Option<Block> {
    let counts = [(agent.steps, "step"), (agent.tool_calls, "tool call"), (agent.tokens, "token")];
    let mut parts: Vec<_> =
        counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| counted(number, noun)).collect();
    parts.extend(agent.cost_usd.map(|usd| format!("cost {}", money(Some(usd)))));
    parts.extend(agent.median_ms.map(|ms| format!("median time {}", duration(Some(ms)))));
    (!parts.is_empty())
        .then(|| Block::Text(format!("The agent gave {}: {}.", counted(agent.answers, "answer"), parts.join(", "))))
}

fn matching(gold: &GoldSummary) -> Block {
    let [matched, missed, undecided, extra] = [gold.matched, gold.missed, gold.undecided, gold.extra].map(count);
    let rates =
        [("Recall", gold.recall), ("Precision", gold.precision)].into_iter().filter(|(_, share)| share.is_some());
    let rates: String = rates.map(|(name, share)| format!(" {name} {}.", rate(share))).collect();
    Block::Text(format!("Gold items: {matched} matched, {missed} missed, {undecided} undecided, {extra} extra.{rates}"))
}

/// The commonest failures of each kind, and the rest.
fn where_it_fails(failures: &Failures) -> (Option<Block>, Option<Block>) {
    let kinds = [("criterion", &failures.criteria), ("tag", &failures.tags), ("gold item", &failures.gold_items)];
    let row = |kind: &str, failure: &Count| {
        let failed = format!("{} of {}", count(failure.failed), count(failure.decided));
        let example = failure.examples.first().map(|id| Cell::case(id)).unwrap_or_default();
        vec![kind.into(), excerpt(&failure.name, 120).into(), failed.into(), example]
    };
    let table = |skip, take| {
        let rows =
            kinds.iter().flat_map(|(kind, all)| all.iter().skip(skip).take(take).map(|failure| row(kind, failure)));
        let rows: Vec<_> = rows.collect();
        (!rows.is_empty()).then(|| Block::table(&["By", "Which", "Failed", "Such as"], rows))
    };
    (table(0, ON_SCREEN), table(ON_SCREEN, usize::MAX))
}

fn theme(Theme { name, explanation, cases }: &Theme) -> String {
    let example = cases.first().map(|id| excerpt(id, 40)).unwrap_or_default();
    format!(
        "{} ({}, such as {example}): {}",
        excerpt(name, 80),
        counted(cases.len() as u64, "case"),
        excerpt(explanation, 400)
    )
}
