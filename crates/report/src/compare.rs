//! The views of a comparison and of a ranking: who won, how sure that is, and each pair side by side.

use assize_analysis::{
    compare::Comparison,
    rank::{Leaderboard, Ranked},
};
use assize_core::{
    Case, Result,
    pairwise::{PairOutcome, PairVote, Pick, Winner, outputs},
};
use assize_store::{Row, Run, Store};
use serde::Serialize;
use serde_json::Value;

use crate::{
    Block, Brief, Cell, Chart, Entry, Listing, Matrix, Report, Tone,
    figures::{count, counted, excerpt, headline_rate, interval, percent, range, rate},
    panel, runs, verdicts,
};

/// The most systems in the terminal's win matrix, and in that of the other formats. JSON has them all.
const MATRIX_ON_SCREEN: usize = 8;
const MATRIX: usize = 30;

/// The report of a run of `compare`, gated on B's win rate if `min_win_rate` is given.
pub async fn report(store: &Store, run: &Run, min_win_rate: Option<f64>) -> Result<Report> {
    let mut summary = Comparison::of(store, run).await?;
    let mut report = Report { errors: summary.errors, unjudged: summary.unjudged, ..Report::about(run) };
    report.gates.extend(min_win_rate.map(|bar| summary.gate(bar)));
    report.summary.push(headline(&summary));
    report.summary.extend(runs::caveats(run));
    report.summary.extend(summary.notes.iter().map(|note| Block::Note(Tone::Unsure, note.clone())));
    if summary.warned > 0 {
        let note = format!("Safety warnings, which change no result: {}.", counted(summary.warned, "pair"));
        report.summary.push(Block::Note(Tone::Unsure, note));
    }
    let ranked = summary.leaderboard.take();
    ranked.iter().for_each(|leaderboard| add_ranking(&mut report, leaderboard));

    let mut rates = vec![
        ("Both orders agree", summary.consistency),
        ("The first output shown wins", summary.first_position_rate),
        ("The longer output wins", summary.longer_win_rate),
        ("Replies that match the label", summary.accuracy),
    ];
    if ranked.is_none() {
        rates.insert(0, ("B's win rate at equal length", summary.length_controlled_win_rate));
    }
    rates.retain(|(_, rate)| rate.is_some());
    report.summary.extend((!rates.is_empty()).then(|| Block::facts(rates.iter().map(|(name, r)| (*name, rate(*r))))));
    let won = [("B's win rate", summary.win_rate.filter(|_| ranked.is_none()))];
    let rows = won.into_iter().chain(rates).filter_map(|(name, r)| Some((name.to_owned(), r?, rate(r))));
    let chart = Chart { title: "Rates".to_owned(), rows: rows.collect(), range: (0.0, 1.0), mark: Some(0.5) };
    report.more.extend((!chart.rows.is_empty()).then_some(Block::Chart(chart)));

    let leaning = ["Gives B", "Leans to B, in points"];
    report.summary.extend(summary.panel.iter().flat_map(|figures| panel::blocks(figures, leaning)));
    report.summary.extend(runs::causes(&summary.causes));
    report.summary.push(runs::footer(run));
    let write = format!("assize report {} --output-file report.html", run.id);
    report.next.push(("See the pairs side by side".to_owned(), write));
    report.set("summary", &summary);
    let columns =
        ["id", "winner", "because", "input", "system_a", "output_a", "system_b", "output_b", "explanation", "warnings"];
    let pair = |row: Row<PairOutcome>| Pair { case: row.case, outcome: row.outcome };
    report.cases = Some(Listing::stored(store, run, columns.map(str::to_owned).into(), pair));
    Ok(report)
}

fn headline(summary: &Comparison) -> Block {
    let [a, b, flipped] = [summary.a, summary.b, summary.flipped].map(count);
    let side = |side: &str, system: &Option<String>| system.as_ref().map_or(side.into(), |by| format!("{side} ({by})"));
    let mut detail = match (&summary.leaderboard, summary.win_rate) {
        (Some(_), _) | (_, None) => counted(summary.a + summary.b, "win"),
        (None, Some(rate)) => format!(
            "{}. {} won {a}, {} won {b}",
            match summary.leading_range() {
                None => headline_rate("B's win rate is", rate),
                Some(all) => format!(
                    "B's win rate is between {} over all {}. {}",
                    range(all, "and"),
                    counted(summary.cases + summary.left_out, "case"),
                    headline_rate("Among those with a result it is", rate)
                ),
            },
            side("A", &summary.system_a),
            side("B", &summary.system_b)
        ),
    };
    detail += &format!(", {}, {flipped} flipped, {}", counted(summary.tie, "tie"), counted(summary.errors, "error"));
    for (cases, words) in [(summary.unjudged, "left unjudged"), (summary.left_out, "left out")] {
        if cases > 0 {
            detail += &format!(", {} {words}", count(cases));
        }
    }
    Block::Headline { tone: Tone::Plain, text: summary.conclusion.clone(), detail: detail + "." }
}

/// The report of `assize rank` on the file called `name`.
pub fn ranking(name: &str, leaderboard: &Leaderboard) -> Report {
    let mut report = Report::new(format!("Ranking from {name}"));
    let systems = counted(leaderboard.ranking.len() as u64, "system");
    let mut detail = format!("{} between {systems}", counted(leaderboard.votes, "vote"));
    if leaderboard.skipped > 0 {
        detail +=
            &format!("; {} skipped for having no winner or one system twice", counted(leaderboard.skipped, "row"));
    }
    report.summary.push(Block::Headline { tone: Tone::Plain, text: leaderboard.conclusion(), detail: detail + "." });
    add_ranking(&mut report, leaderboard);
    report
}

fn add_ranking(report: &mut Report, leaderboard: &Leaderboard) {
    let ranking = &leaderboard.ranking;
    let whole = |rating: f64| format!("{rating:.0}");
    let row = |(place, Ranked { system, rating, votes, wins, .. }): (u64, &Ranked)| {
        let number = |value: f64, text: String| Cell { number: Some(value), ..text.into() };
        let [value, low, high] = [rating.value, rating.low, rating.high].map(|elo| number(elo, whole(elo)));
        let share = wins / *votes as f64;
        vec![place.into(), system.as_str().into(), value, low, high, (*votes).into(), number(share, percent(share))]
    };
    let columns = ["Rank", "System", "Rating", "95% low", "95% high", "Votes", "Won"];
    report.summary.extend(leaderboard.notes.iter().map(|note| Block::Note(Tone::Unsure, note.clone())));
    report.summary.push(Block::table(&columns, (1..).zip(ranking).map(row)));
    let rows = ranking.iter().map(|ranked| (ranked.system.clone(), ranked.rating, interval(ranked.rating, whole)));
    let (low, high) =
        ranking.iter().fold((1000.0, 1000.0), |(low, high), r| (r.rating.low.min(low), r.rating.high.max(high)));
    let axis = ((low / 50.0_f64).floor() * 50.0, (high / 50.0_f64).ceil() * 50.0);
    let title = "Ratings on the Elo scale".to_owned();
    report.more.push(Block::Chart(Chart { title, rows: rows.collect(), range: axis, mark: Some(1000.0) }));
    let blocks = if ranking.len() <= MATRIX_ON_SCREEN { &mut report.summary } else { &mut report.more };
    blocks.push(Block::Matrix(matrix(leaderboard)));
    report.set("ranking", ranking);
    report.set("win_matrix", &leaderboard.matrix);
    report.set("votes", leaderboard.votes);
    report.set("skipped", leaderboard.skipped);
    report.set("notes", &leaderboard.notes);
}

fn matrix(Leaderboard { ranking, matrix, .. }: &Leaderboard) -> Matrix {
    let shown = || 0..ranking.len().min(MATRIX);
    let cell = |row: usize, column: usize| match matrix[row][column] + matrix[column][row] {
        0.0 => (String::new(), 0.0),
        votes => (percent(matrix[row][column] / votes), matrix[row][column] / votes),
    };
    let name = |system: usize| excerpt(&ranking[system].system, 30);
    Matrix {
        corner: "Row beats column".to_owned(),
        columns: shown().map(name).collect(),
        rows: shown().map(|row| (name(row), shown().map(|column| cell(row, column)).collect())).collect(),
    }
}

struct Pair {
    case: Case,
    outcome: PairOutcome,
}

#[derive(Serialize)]
struct Saved<'a> {
    #[serde(flatten)]
    outcome: &'a PairOutcome,
    input: &'a str,
    output_a: &'a str,
    output_b: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a Value>,
}

fn tone(winner: Winner) -> Tone {
    match winner {
        Winner::A | Winner::B | Winner::Tie => Tone::Plain,
        Winner::Flipped => Tone::Unsure,
        Winner::Error => Tone::Error,
    }
}

fn winner(winner: Winner) -> Cell {
    Cell::toned(tone(winner), winner.name())
}

impl Entry for Pair {
    fn brief(&self) -> Brief {
        let PairOutcome { id, winner, because, warnings, .. } = &self.outcome;
        let (verdict, input) = (winner.name(), excerpt(&self.case.input, 160));
        Brief {
            id: id.clone(),
            verdict,
            tone: tone(*winner),
            because: because.clone(),
            input,
            warnings: warnings.len(),
            ..Brief::default()
        }
    }

    fn json(&self) -> serde_json::Result<String> {
        let (case, [output_a, output_b]) = (&self.case, outputs(&self.case));
        let label = case.label.as_ref();
        serde_json::to_string(&Saved { outcome: &self.outcome, input: &case.input, output_a, output_b, label })
    }

    fn cells(&self) -> Vec<Cell> {
        let (outcome, [output_a, output_b]) = (&self.outcome, outputs(&self.case));
        let [system_a, system_b] = [&outcome.system_a, &outcome.system_b].map(|by| by.as_deref().unwrap_or_default());
        let decider = outcome.votes.iter().find(|vote| vote.winner == outcome.winner);
        let explanation = decider.map_or("", |vote| &vote.a_first.explanation);
        let texts: [&str; 7] =
            [&outcome.because, &self.case.input, system_a, output_a, system_b, output_b, explanation];
        let result = [outcome.id.as_str().into(), winner(outcome.winner)];
        result.into_iter().chain(texts.map(Cell::from)).chain([verdicts::warning_cell(&outcome.warnings)]).collect()
    }

    fn detail(&self) -> Vec<Block> {
        let mut blocks = crate::texts(&self.case, &[]);
        let rows = |vote: &PairVote| {
            let row = |(order, pick): (&str, &Pick)| {
                let (judge, repeat) = (vote.judge.as_str().into(), (u64::from(vote.repeat) + 1).into());
                vec![judge, repeat, order.into(), winner(pick.winner), pick.explanation.as_str().into()]
            };
            [("A first", &vote.a_first), ("B first", &vote.b_first)].map(row)
        };
        if !self.outcome.votes.is_empty() {
            let columns = ["Judge", "Repeat", "Order", "Chose", "Explanation, in which A is the output shown first"];
            blocks.push(Block::table(&columns, self.outcome.votes.iter().flat_map(rows)));
        }
        blocks.extend(verdicts::warning_blocks(&self.outcome.warnings));
        blocks
    }
}
