//! The whole picture of a table of ratings: the judge against people, and people against each other.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{
    Cases, Crosstab, Distance, Level, OneToOne, Raters, Replacement, Row, Setup, Stratum, Undefined, Weight, advice,
    corrected_rate,
    crosstab::{Cell, NO_CASES, Pairs},
    linear, replacement,
};
use crate::Estimate;

/// The most classes that get a confusion matrix and figures of their own.
const MAX_CLASSES: usize = 200;
/// The most raters that are compared two by two.
const MAX_PAIRED_RATERS: usize = 12;

/// A figure is `None` where it does not apply, or is undefined. `undefined` then has the reason, under its name.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Agreement {
    pub level: Option<Level>,
    /// The cases compared: with a judge, those that it and people rated; without, those with two ratings.
    pub n: u64,
    pub left_out: LeftOut,
    /// These two are there when some case has two ratings.
    pub judge_vs_rater: Option<OneToOne>,
    pub rater_vs_rater: Option<OneToOne>,
    /// Against people's majority, or on a scale their median. A case with neither is shared among its ratings.
    pub accuracy: Option<Estimate>,
    pub kappa: Option<Estimate>,
    pub kappa_linear: Option<Estimate>,
    pub kappa_quadratic: Option<Estimate>,
    /// Against people's median.
    #[serde(flatten)]
    pub correlations: Correlations,
    /// Against people's mean, which is what most papers report.
    pub against_mean: Option<Correlations>,
    /// The judge's mean rating less people's. For pass/fail, the difference in pass rates.
    pub leniency: Option<Estimate>,
    pub pairwise: Option<Pairwise>,
    #[serde(serialize_with = "by_label")]
    pub classes: Vec<Class>,
    /// Means over the classes. As in scikit-learn, a class's undefined figure counts as 0.
    pub macro_precision: Option<f64>,
    pub macro_recall: Option<f64>,
    pub macro_f1: Option<f64>,
    /// The order of the rows and columns of `confusion`.
    pub labels: Vec<String>,
    /// A row for each of people's ratings, a column for each of the judge's.
    pub confusion: Vec<Vec<Cases>>,
    /// The judge's ratings that were rounded to be put in a class, as people's were whole numbers.
    pub rounded: u64,
    pub humans: Humans,
    pub replacement: Option<Replacement>,
    /// The judge's own pass rate, over all the cases that it decided.
    pub judge_rate: Option<Estimate>,
    /// People's pass rate, over the cases that they rated.
    pub human_rate: Option<Estimate>,
    pub corrected_rate: Option<Estimate>,
    pub undefined: BTreeMap<String, &'static str>,
    pub advice: Vec<String>,
    /// How many more cases the advice asks people to label.
    pub more_labels: Option<u64>,
}

/// The cases that could not be compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    pub unlabelled: u64,
    /// Rated by people, but not by the judge.
    pub no_verdict: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Correlations {
    pub spearman: Option<Estimate>,
    pub kendall: Option<Estimate>,
    pub pearson: Option<Estimate>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Pairwise {
    pub with_ties: Option<Estimate>,
    /// Over the pairs that neither side called a tie.
    pub without_ties: Option<Estimate>,
    pub n_without_ties: Cases,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Class {
    #[serde(skip)]
    pub label: String,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub f1: Option<f64>,
    /// The cases that people put in it.
    pub n: Cases,
    pub intervals: ClassIntervals,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ClassIntervals {
    pub precision: Option<Estimate>,
    pub recall: Option<Estimate>,
    pub f1: Option<Estimate>,
}

/// People against each other.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Humans {
    pub raters: Vec<String>,
    /// The cases with two or more ratings.
    pub n: u64,
    pub fleiss_kappa: Option<Estimate>,
    pub alpha: Option<Estimate>,
    pub pairs: Vec<RaterPair>,
}

/// Cohen's kappa of two people, on the cases that both rated.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RaterPair {
    pub raters: [String; 2],
    pub n: u64,
    pub kappa: Option<Estimate>,
    pub kappa_linear: Option<Estimate>,
    pub kappa_quadratic: Option<Estimate>,
}

fn by_label<S: Serializer>(classes: &[Class], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(classes.iter().map(|class| (&class.label, class)))
}

/// Measures all that applies to the `rows`, and says in plain words what to do about it.
pub fn analyse(rows: &[Row], setup: &Setup) -> Agreement {
    let mut found = Agreement { level: Some(setup.level), ..Agreement::default() };
    found.compare_humans(rows, setup);
    found.n = found.humans.n;
    let classes = setup.judged.then(|| found.compare_judge(rows, setup));
    if setup.level == Level::PassFail {
        found.rates(rows, setup);
    }
    found.advice = advice::advise(&found, classes.as_ref(), setup);
    let left = found.left_out;
    if let Some(rate) = found.corrected_rate {
        found.ask_for_labels("The corrected rate", rate, found.n + left.no_verdict, Some(left.unlabelled));
    } else if let Some(accuracy) = found.accuracy {
        found.ask_for_labels("Accuracy", accuracy, found.n, None);
    }
    found
}

impl Agreement {
    /// The figure, or `None` with the reason noted under `name`.
    pub fn note<T>(&mut self, name: &str, figure: Result<T, Undefined>) -> Option<T> {
        figure.map_err(|reason| self.undefined.insert(name.into(), reason.0)).ok()
    }

    fn compare_humans(&mut self, rows: &[Row], setup: &Setup) {
        let raters = Raters::new(rows.iter().map(|row| (row.given(), row.weight)));
        self.humans = Humans {
            raters: setup.raters.clone(),
            n: raters.count(),
            fleiss_kappa: self.note("humans.fleiss_kappa", raters.fleiss_kappa()),
            alpha: self.note("humans.alpha", raters.alpha(setup.level)),
            pairs: Vec::new(),
        };
        if self.humans.n > 0 {
            self.compare_two_raters(rows, setup, &raters);
        }
        let count = if setup.raters.len() > MAX_PAIRED_RATERS { 0 } else { setup.raters.len() };
        for (a, b) in (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))) {
            let table = Crosstab::new(rows.iter().filter_map(|row| Some((row.by(a)?, row.by(b)?, row.weight))));
            let weighted = |distance| setup.level.is_scale().then(|| table.kappa(distance).ok()).flatten();
            let name = format!("humans.pairs.{}.kappa", self.humans.pairs.len());
            let kappa = self.note(&name, table.kappa(Distance::Plain));
            self.humans.pairs.push(RaterPair {
                raters: [setup.raters[a].clone(), setup.raters[b].clone()],
                n: table.count(),
                kappa,
                kappa_linear: weighted(Distance::Linear),
                kappa_quadratic: weighted(Distance::Quadratic),
            });
        }
    }

    /// Returns people's classes against the judge's.
    fn compare_judge(&mut self, rows: &[Row], setup: &Setup) -> Crosstab {
        let whole = rows.iter().flat_map(Row::given).all(|rating| rating.fract() == 0.0);
        if self.humans.n > 0 {
            self.compare_judge_with_a_rater(rows, setup, whole);
        }
        let (mut classes, mut medians, mut means, mut given) = (Pairs::default(), Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            given.clear();
            given.extend(row.given());
            let count = row.weight.count as u64;
            match row.judge {
                _ if given.is_empty() => self.left_out.unlabelled += count,
                None => self.left_out.no_verdict += count,
                Some(judge) => {
                    let nearest = setup.level.judge_class(judge, whole);
                    self.rounded += if nearest == judge { 0 } else { count };
                    classes.add(setup.level.leading(&mut given), nearest, row.weight);
                    if setup.level.is_scale() {
                        medians.extend(setup.level.merge(&mut given).map(|median| (median, judge, row.weight)));
                        means.push((given.iter().sum::<f64>() / given.len() as f64, judge, row.weight));
                    }
                }
            }
        }
        // Sorting is most of the work on a table of measurements, and with one rater these two are the same.
        let medians = (setup.level.is_scale() && !classes.are(&medians)).then(|| Crosstab::new(medians));
        let classes = classes.count();
        self.n = classes.count();
        self.accuracy = self.note("accuracy", classes.accuracy());
        self.kappa = self.note("kappa", classes.kappa(Distance::Plain));
        self.describe_classes(&classes, setup);
        if setup.level.is_scale() {
            self.kappa_linear = self.note("kappa_linear", classes.kappa(Distance::Linear));
            self.kappa_quadratic = self.note("kappa_quadratic", classes.kappa(Distance::Quadratic));
        }
        if setup.level.is_scale() || setup.level == Level::PassFail {
            let medians = medians.as_ref().unwrap_or(&classes);
            self.correlations = self.correlate("", medians);
            self.leniency = self.note("leniency", medians.shift());
        }
        if setup.level.is_scale() && self.humans.n > 0 {
            self.against_mean = Some(self.correlate("against_mean.", &Crosstab::new(means)));
        }
        if setup.level == Level::Pairwise {
            self.pairwise = Some(self.prefer(&classes));
        }
        if setup.raters.len() >= 3 {
            self.replacement = self.note("replacement", replacement::test(rows, setup));
        }
        classes
    }

    fn correlate(&mut self, prefix: &str, table: &Crosstab) -> Correlations {
        Correlations {
            spearman: self.note(&format!("{prefix}spearman"), table.spearman()),
            kendall: self.note(&format!("{prefix}kendall"), table.kendall()),
            pearson: self.note(&format!("{prefix}pearson"), table.pearson()),
        }
    }

    fn prefer(&mut self, table: &Crosstab) -> Pairwise {
        let is_decided = |cell: &Cell| table.levels[cell.a] < 2.0 && table.levels[cell.b] < 2.0;
        let agreed = table.agreement_among(is_decided);
        Pairwise {
            with_ties: self.accuracy,
            without_ties: self
                .note("pairwise.without_ties", agreed.ok_or(Undefined("one side called every pair a tie"))),
            n_without_ties: table
                .cells
                .iter()
                .filter(|cell| is_decided(cell))
                .map(|cell| Cases(cell.weight.count))
                .sum(),
        }
    }

    fn describe_classes(&mut self, table: &Crosstab, setup: &Setup) {
        let count = table.levels.len();
        if count == 0 || count > MAX_CLASSES {
            let reason = if count == 0 { NO_CASES } else { Undefined("there are over 200 different ratings") };
            self.note::<()>("classes", Err(reason));
            return;
        }
        self.labels = table.levels.iter().map(|&rating| setup.name(rating)).collect();
        self.confusion = vec![vec![Cases(0.0); count]; count];
        table.cells.iter().for_each(|cell| self.confusion[cell.a][cell.b].0 += cell.weight.count);
        for (class, label) in self.labels.clone().into_iter().enumerate() {
            let mut hits_among = |name: &str, among: &dyn Fn(&Cell) -> bool, reason| {
                self.note(&format!("classes.{label}.{name}"), table.agreement_among(among).ok_or(Undefined(reason)))
            };
            let precision = hits_among("precision", &|cell| cell.b == class, "the judge never gave this rating");
            let recall = hits_among("recall", &|cell| cell.a == class, "people never gave this rating");
            // F1 rises with the share of hits among the cases that either side put in the class, which is a plain rate.
            let shared = hits_among("f1", &|cell| cell.a == class || cell.b == class, "nobody gave this rating");
            let dice = |share: f64| 2.0 * share / (1.0 + share);
            let f1 =
                shared.map(|share| Estimate { value: dice(share.value), low: dice(share.low), high: dice(share.high) });
            self.classes.push(Class {
                label,
                precision: precision.map(|figure| figure.value),
                recall: recall.map(|figure| figure.value),
                f1: f1.map(|figure| figure.value),
                n: self.confusion[class].iter().copied().sum(),
                intervals: ClassIntervals { precision, recall, f1 },
            });
        }
        let mean = |figure: fn(&Class) -> Option<f64>| {
            Some(self.classes.iter().filter_map(figure).sum::<f64>() / count as f64)
        };
        (self.macro_precision, self.macro_recall, self.macro_f1) =
            (mean(|c| c.precision), mean(|c| c.recall), mean(|c| c.f1));
    }

    fn rates(&mut self, rows: &[Row], setup: &Setup) {
        self.judge_rate = linear::rate(rows.iter().filter_map(|row| Some((row.judge? == 1.0, row.weight))));
        // Raters who split evenly give half a pass.
        let passed =
            |row: &Row| (setup.level.merge(&mut row.given().collect::<Vec<_>>()).unwrap_or(0.5), 1.0, row.weight);
        self.human_rate = linear::rate_of_parts(rows.iter().filter(|row| row.given().count() > 0).map(passed));
        let mut strata = [Stratum::default(); 3];
        for row in rows {
            let stratum = &mut strata[row.judge.map_or(2, |verdict| usize::from(verdict == 1.0))];
            stratum.cases += row.weight.count;
            stratum.label(&mut row.given().collect::<Vec<_>>(), row.weight.count);
        }
        let corrected = match setup.random_sample {
            true => corrected_rate(&strata, design_effect(rows)),
            false => Err(Undefined("the labels are not known to be a random sample")),
        };
        self.corrected_rate = self.note("corrected_rate", corrected);
    }
}

/// How many times the variance of the judge's pass rate exceeds that of independent cases.
fn design_effect(rows: &[Row]) -> f64 {
    let passes = linear::Linear::mean(rows.iter().map(|row| (f64::from(row.judge == Some(1.0)), row.weight)));
    let clustered = passes.error(rows.iter().map(|row| row.weight));
    match clustered.zip(passes.error(rows.iter().map(|row| Weight { cluster: None, ..row.weight }))) {
        Some(((clustered, _), (independent, _))) if independent > 0.0 => (clustered / independent).powi(2),
        _ => 1.0,
    }
}
