//! The view of `agree`: the corrected rate, advice, the confusion matrix, the figures and the disagreements.

mod raters;

use assize_analysis::agree::{self, Disagreement, Section};
use assize_core::show_score;
use assize_stats::{
    Estimate,
    agreement::{Agreement, Cases, Correlations, Level, RELIABLE_ALPHA, RaterPair},
};

use crate::{
    Block, Brief, Cell, Entry, Listing, Matrix, Report, Tone,
    figures::{count, counted, excerpt, headline_rate, interval, percent, rate},
};

/// With more classes than this, a matrix is too wide to read. The JSON has it.
const CLASSES_SHOWN: usize = 15;
const CASES_ON_SCREEN: usize = 5;
const PARTS_ON_SCREEN: usize = 30;

pub fn view(found: &agree::Report) -> Report {
    let subject = found.run.as_ref().map(|run| format!("run {run}")).or(found.file.clone()).unwrap_or_default();
    let mut report = Report::new(match &found.judge {
        Some(judge) => format!("Agreement of {judge} with people, in {subject}"),
        None => format!("Agreement among people, in {subject}"),
    });
    let (overall, judged) = (&found.overall, found.judge.is_some());
    let blocks = &mut report.summary;
    blocks.extend(lead(overall, judged));
    blocks.extend(found.correction.iter().map(|correction| Block::Note(Tone::Unsure, correction.explanation.clone())));
    blocks.extend(section(overall));
    if !found.by.is_empty() {
        let parts: Vec<_> = found.by.iter().map(|(name, part)| (name.as_str(), &part.figures)).collect();
        let (first, rest) = parts.split_at(parts.len().min(PARTS_ON_SCREEN));
        blocks.push(Block::heading("One by one"));
        let side_by_side = raters::side_by_side(first);
        let others = by_part(first, side_by_side.is_none());
        blocks.extend(side_by_side.into_iter().chain([others]));
        blocks.extend(
            (!rest.is_empty()).then(|| Block::Text(format!("{} more are in the JSON and HTML reports.", rest.len()))),
        );
        let advised = first.iter().filter_map(|(name, part)| Some(format!("{name}: {}", part.advice.first()?)));
        blocks.push(Block::List(advised.collect()));
    }
    blocks.extend(listed_cases(overall, judged));
    // With no judge, the report's own list of cases holds them.
    report.more.extend(if judged { raters::all_splits(overall) } else { Vec::new() });
    for (name, part) in &found.by {
        report.more.push(Block::heading(name));
        report.more.extend([lead(part, judged), section(part), listed_cases(part, judged)].concat());
    }
    let columns = ["id", "people", "judge", "ratings", "explanation"].map(str::to_owned).into();
    report.cases = Some(Listing::held(columns, overall.disagreements.clone()));
    report.next = found.run.iter().flat_map(|run| next_steps(run, found)).collect();
    report.set_all(found);
    report
}

fn coefficient(estimate: Estimate) -> String {
    interval(estimate, |value| format!("{:.2}", (value * 100.0).round() / 100.0 + 0.0))
}

fn lead(section: &Section, judged: bool) -> Vec<Block> {
    [headline(section, judged)].into_iter().chain(raters::side_by_side(&[("", &section.figures)])).collect()
}

fn headline(section: &Section, judged: bool) -> Block {
    let figures = &section.figures;
    let several = figures.judge_vs_rater.is_some();
    let agreement = match (figures.against_one_rater().and_then(|one| one.accuracy), figures.humans.alpha) {
        (Some(accuracy), _) if several => headline_rate("The judge agrees with a rater picked at random on", accuracy),
        (Some(accuracy), _) => headline_rate("The judge agrees with people on", accuracy),
        (None, Some(alpha)) if !judged => format!("Among people, Krippendorff's alpha is {}", coefficient(alpha)),
        _ => "Agreement is undefined".to_owned(),
    };
    let left = figures.left_out;
    let left = [(left.no_verdict, "with no verdict"), (left.unlabelled, "with no label")];
    let left: Vec<_> =
        left.iter().filter(|(cases, _)| *cases > 0).map(|(cases, why)| format!("{} {why}", count(*cases))).collect();
    let left = if left.is_empty() { String::new() } else { format!("; left out: {}", left.join(", ")) };
    let mut detail = format!("{} compared{left}.", counted(figures.n, "case"));
    if section.split_count > 0 {
        detail += &format!(" The raters split on {}.", counted(section.split_count, "case"));
    }
    let (text, detail) = match figures.corrected_rate.map(|rate| headline_rate("Corrected pass rate", rate)) {
        Some(corrected) if several => (agreement, format!("{corrected}. {detail}")),
        Some(corrected) => (corrected, format!("{agreement}. {detail}")),
        None => (agreement, detail),
    };
    Block::Headline { tone: Tone::Plain, text, detail }
}

fn section(section: &Section) -> Vec<Block> {
    let (figures, mut blocks) = (&section.figures, Vec::new());
    if !figures.advice.is_empty() {
        blocks.extend([Block::heading("Advice"), Block::List(figures.advice.clone())]);
    }
    let facts = against_people(figures);
    if !facts.is_empty() {
        blocks.push(match figures.judge_vs_rater {
            Some(_) => Block::Heading(format!("The judge against people's {}", raters::merged_name(figures))),
            None => Block::heading("The judge against people"),
        });
        if section.no_majority_count > 0 {
            blocks.push(Block::Text(
                "A case in which no rating leads counts once, shared equally among its ratings.".into(),
            ));
        }
        blocks.push(Block::Facts(facts));
    }
    if (1..=CLASSES_SHOWN).contains(&figures.classes.len()) {
        blocks.extend([confusion(figures), classes(figures)]);
    }
    if figures.humans.raters.len() > 1 {
        blocks.push(Block::heading("People against each other"));
        blocks.extend(among_people(figures));
    }
    if let Some(test) = &figures.replacement {
        let rows = test.raters.iter().map(|duel| {
            let (close, p) = (percent(duel.advantage_probability), format!("{:.3}", duel.p_value));
            vec![
                duel.rater.as_str().into(),
                duel.n.into(),
                close.into(),
                p.into(),
                if duel.won { "yes" } else { "no" }.into(),
            ]
        });
        let answer = match (test.may_replace, figures.humans.alpha) {
            (true, Some(alpha)) if alpha.value < RELIABLE_ALPHA => {
                "Yes, but against raters who disagree with each other"
            }
            (true, _) if figures.agrees_poorly() => "No: it passes this test, but agrees poorly with people",
            (true, _) => "Yes",
            (false, _) => "Not shown",
        };
        let heading = format!("May the judge replace a rater? {answer}");
        blocks.extend([
            Block::Heading(heading),
            Block::table(&["Rater", "Cases", "Judge as close to the rest", "p", "Holds its own"], rows),
        ]);
    }
    blocks
}

/// The figure in words, or why it is undefined. `None` where it does not apply.
fn fact(figures: &Agreement, name: &str, key: &str, value: Option<String>) -> Option<(String, String)> {
    let undefined = || figures.undefined.get(key).map(|reason| format!("undefined: {reason}"));
    Some((name.to_owned(), value.or_else(undefined)?))
}

fn against_people(figures: &Agreement) -> Vec<(String, String)> {
    let share =
        |name, key, value: Option<Estimate>| fact(figures, name, key, value.map(|value| interval(value, percent)));
    let number = |name: &str, key: &str, value: Option<Estimate>| fact(figures, name, key, value.map(coefficient));
    let correlations = |of: Correlations, key: &str, suffix: &str| {
        let named = [("Spearman", of.spearman), ("Kendall", of.kendall), ("Pearson", of.pearson)];
        named.map(|(name, value)| number(&format!("{name}{suffix}"), &format!("{key}{}", name.to_lowercase()), value))
    };
    let mut facts = vec![
        share("Accuracy", "accuracy", figures.accuracy),
        share("Without ties", "pairwise.without_ties", figures.pairwise.and_then(|pairs| pairs.without_ties)),
        number("Cohen's kappa", "kappa", figures.kappa),
        number("Kappa, linear", "kappa_linear", figures.kappa_linear),
        number("Kappa, quadratic", "kappa_quadratic", figures.kappa_quadratic),
    ];
    if figures.level.is_some_and(Level::is_scale) {
        facts.extend(correlations(figures.correlations, "", ""));
        facts.extend(
            figures.against_mean.into_iter().flat_map(|mean| correlations(mean, "against_mean.", ", people's mean")),
        );
    }
    if figures.judge_rate.is_some() {
        facts.push(share("Judge's pass rate", "", figures.judge_rate));
        facts.push(share("Pass rate of the labels alone", "", figures.human_rate));
        let asked = figures.corrected_rate.is_some() || figures.left_out.unlabelled > 0;
        facts.push(share("Corrected pass rate", "corrected_rate", figures.corrected_rate).filter(|_| asked));
    }
    let rounded =
        (figures.rounded > 0).then(|| format!("{} of the judge's, for accuracy and kappa", count(figures.rounded)));
    facts.push(fact(figures, "Ratings rounded", "", rounded));
    facts.push(fact(figures, "Alternative annotator test", "replacement", None));
    facts.into_iter().flatten().collect()
}

/// Each cell's heat is its share of its row, so that a rare class shows as clearly as a common one.
fn confusion(figures: &Agreement) -> Block {
    let row = |(label, counts): (&String, &Vec<Cases>)| {
        let total = counts.iter().copied().sum::<Cases>().0.max(f64::MIN_POSITIVE);
        (label.clone(), counts.iter().map(|&cases| (cases.to_string(), cases.0 / total)).collect())
    };
    let rows = figures.labels.iter().zip(&figures.confusion).map(row).collect();
    Block::Matrix(Matrix { corner: "People \\ Judge".to_owned(), columns: figures.labels.clone(), rows })
}

fn classes(figures: &Agreement) -> Block {
    let rows = figures.classes.iter().map(|class| {
        let of = class.intervals;
        let shown = [("precision", of.precision), ("recall", of.recall), ("f1", of.f1)].map(|(name, value)| {
            let whole = value.map(|value| interval(value, |share| format!("{:.0}%", share * 100.0)));
            Cell::from(fact(figures, "", &format!("classes.{}.{name}", class.label), whole).unwrap_or_default().1)
        });
        let cases = class.n.whole().map_or_else(|| class.n.to_string().into(), Cell::from);
        [class.label.as_str().into(), cases].into_iter().chain(shown).collect()
    });
    Block::table(&["Class", "Cases", "Precision", "Recall", "F1"], rows)
}

fn among_people(figures: &Agreement) -> Vec<Block> {
    let humans = &figures.humans;
    let facts = [
        fact(figures, "Cases with two ratings", "", Some(count(humans.n))),
        fact(figures, "Fleiss' kappa", "humans.fleiss_kappa", humans.fleiss_kappa.map(coefficient)),
        fact(figures, "Krippendorff's alpha", "humans.alpha", humans.alpha.map(coefficient)),
    ];
    let row = |(index, pair): (usize, &RaterPair)| {
        let kappa = fact(figures, "", &format!("humans.pairs.{index}.kappa"), pair.kappa.map(coefficient))
            .unwrap_or_default()
            .1;
        let weighted =
            [pair.kappa_linear, pair.kappa_quadratic].map(|kappa| kappa.map(coefficient).unwrap_or_default().into());
        [pair.raters.join(" and ").into(), pair.n.into(), kappa.into()].into_iter().chain(weighted).collect()
    };
    let pairs = humans.pairs.iter().enumerate().map(row);
    let pairs =
        (!humans.pairs.is_empty()).then(|| used(&["Raters", "Cases", "Cohen's kappa", "Linear", "Quadratic"], pairs));
    [Block::Facts(facts.into_iter().flatten().collect())].into_iter().chain(pairs).collect()
}

/// A table without the columns that are empty in every row.
fn used(columns: &[&str], rows: impl Iterator<Item = Vec<Cell>>) -> Block {
    let rows: Vec<_> = rows.collect();
    let kept: Vec<_> = (0..columns.len()).filter(|&at| rows.iter().any(|row| !row[at].text.is_empty())).collect();
    let columns: Vec<_> = kept.iter().map(|&at| columns[at]).collect();
    Block::table(&columns, rows.iter().map(|row| kept.iter().map(|&at| row[at].clone()).collect()))
}

/// Accuracy and the kappas are shown only if `with_agreement`.
fn by_part(parts: &[(&str, &Agreement)], with_agreement: bool) -> Block {
    let row = |(name, part): &(&str, &Agreement)| {
        let on_scale = part.level.is_some_and(Level::is_scale);
        let [accuracy, kappa, quadratic] = [part.accuracy, part.kappa.filter(|_| !on_scale), part.kappa_quadratic]
            .map(|figure| figure.filter(|_| with_agreement));
        let numbers = [kappa, quadratic, part.correlations.spearman.filter(|_| on_scale), part.humans.alpha];
        let numbers = numbers.map(|number| number.map(coefficient).unwrap_or_default().into());
        let first = [(*name).into(), part.n.into(), rate(accuracy).into()];
        first.into_iter().chain(numbers).chain([rate(part.corrected_rate).into()]).collect()
    };
    used(
        &["", "Cases", "Accuracy", "Kappa", "Quadratic kappa", "Spearman", "People's alpha", "Corrected rate"],
        parts.iter().map(row),
    )
}

/// With no judge, the disagreements are the split cases.
fn listed_cases(section: &Section, judged: bool) -> Vec<Block> {
    [if judged { disagreements(section) } else { Vec::new() }, raters::first_splits(section)].concat()
}

fn disagreements(section: &Section) -> Vec<Block> {
    let shown = &section.disagreements[..section.disagreements.len().min(CASES_ON_SCREEN)];
    if shown.is_empty() {
        return Vec::new();
    }
    let row = |case: &Disagreement| {
        let mut cells = case.cells();
        cells[2] = cells[2].text.parse().map_or_else(|_| cells[2].clone(), |score| show_score(score).into());
        cells[3] = if case.ratings.len() > 1 { excerpt(&cells[3].text, 80).into() } else { Cell::default() };
        (cells[0], cells[4]) = (Cell::case(&case.id), excerpt(&cells[4].text, 240).into());
        cells
    };
    let heading = format!("Disagreements: {} of {}", shown.len(), count(section.disagreement_count));
    vec![
        Block::Heading(heading),
        used(&["Case", "People", "Judge", "Ratings", "The judge's explanation"], shown.iter().map(row)),
    ]
}

fn next_steps(run: &str, found: &agree::Report) -> Vec<(String, String)> {
    let (overall, figures) = (&found.overall, &found.overall.figures);
    let (verdicts, errs) = (figures.level == Some(Level::PassFail), overall.disagreement_count > 0);
    let read =
        if overall.split_count > 0 { "Read every disagreement and split case" } else { "Read every disagreement" };
    let steps = [
        (errs || overall.split_count > 0, read, format!("assize agree {run} --output-file agreement.html")),
        (
            overall.no_majority_count > 0,
            "Settle split cases, from a table of `id` and `label`",
            format!("assize label {run} --import settled.csv"),
        ),
        (
            found.next_sample.is_some(),
            "Label more",
            format!("assize label {run} --sample {} --unlabelled", found.next_sample.unwrap_or_default()),
        ),
        (errs && verdicts, "Fit the rubric to the labels", format!("assize tune {run}")),
        (
            found.correction.as_ref().is_some_and(|correction| correction.rate.is_some()),
            "Gate on the corrected rate",
            format!("assize report {run} --min-pass-rate 0.8"),
        ),
    ];
    steps.into_iter().filter(|(applies, ..)| *applies).map(|(_, what, command)| (what.to_owned(), command)).collect()
}

fn ratings(case: &Disagreement) -> String {
    case.ratings.iter().map(|(rater, rating)| format!("{rater}: {rating}")).collect::<Vec<_>>().join(", ")
}

impl Entry for Disagreement {
    fn brief(&self) -> Brief {
        let sides = [("People", &self.human), ("Judge", &self.predicted)];
        let sides: Vec<_> =
            sides.iter().filter_map(|(who, said)| Some(format!("{who}: {}.", said.as_ref()?))).collect();
        Brief {
            id: self.id.clone(),
            verdict: "disagreement",
            tone: Tone::Unsure,
            because: sides.join(" "),
            ..Brief::default()
        }
    }

    fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }

    fn cells(&self) -> Vec<Cell> {
        let texts = [
            Some(self.id.clone()),
            self.human.clone(),
            self.predicted.clone(),
            Some(ratings(self)),
            self.explanation.clone(),
        ];
        texts.map(|text| text.unwrap_or_default().into()).into()
    }

    fn detail(&self) -> Vec<Block> {
        let ratings = Block::facts(self.ratings.iter().map(|(rater, rating)| (rater.as_str(), rating.clone())));
        [ratings]
            .into_iter()
            .chain(self.explanation.iter().map(|why| Block::quote("The judge's explanation", why)))
            .collect()
    }
}
