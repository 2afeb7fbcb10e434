use assize_stats::agreement::{Crosstab, Distance, Level, Raters, Row, Weight, analyse};
use proptest::prelude::*;

use super::{close, row, setup};

const FIRST: [u8; 20] = [1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 5, 5, 1, 3, 4, 2, 5, 3, 4, 4];
const SECOND: [u8; 20] = [1, 2, 2, 3, 2, 3, 4, 4, 5, 5, 4, 5, 1, 2, 4, 1, 3, 3, 4, 5];
/// Zero is a missing rating.
const THIRD: [u8; 20] = [1, 1, 3, 2, 0, 3, 3, 5, 4, 5, 0, 4, 2, 3, 4, 2, 5, 0, 3, 4];

fn matrix(counts: &[&[u64]], first: f64) -> Vec<Row> {
    let cell = |a: usize, b: usize| row(&[first + a as f64], Some(first + b as f64), counts[a][b]);
    (0..counts.len()).flat_map(|a| (0..counts.len()).map(move |b| cell(a, b))).collect()
}

#[test]
fn two_raters_match_scikit_learn_and_scipy() {
    let table = Crosstab::new(FIRST.iter().zip(SECOND).map(|(&a, b)| (a.into(), b.into(), 1)));
    close(table.kappa(Distance::Plain).unwrap().value, 0.4339622641509435);
    close(table.kappa(Distance::Linear).unwrap().value, 0.6721311475409837);
    close(table.kappa(Distance::Quadratic).unwrap().value, 0.8358413132694938);
    close(table.spearman().unwrap().value, 0.8287617554858934);
    close(table.kendall().unwrap().value, 0.7295597484276729);
}

#[test]
fn alpha_with_missing_ratings_matches_the_krippendorff_package() {
    let given = |case: usize| [FIRST[case], SECOND[case], THIRD[case]].into_iter().filter(|&r| r > 0).map(f64::from);
    let raters = Raters::new((0..20).map(|case| (given(case), 1)));
    close(raters.alpha(Level::Nominal).unwrap().value, 0.39177657098525986);
    close(raters.alpha(Level::Ordinal).unwrap().value, 0.8319242011103046);
    close(raters.alpha(Level::Interval).unwrap().value, 0.8322762508809021);
}

#[test]
fn on_many_cases_kappas_interval_is_that_of_statsmodels() {
    let rows = matrix(&[&[332, 71, 13], &[86, 360, 20], &[42, 45, 5]], 0.0);
    let kappa = analyse(&rows, &setup(Level::Pairwise, 1)).kappa.unwrap();
    assert!((kappa.low - 0.44632).abs() < 0.003 && (kappa.high - 0.53941).abs() < 0.003, "{kappa:?}");
}

#[test]
fn pairwise_agreement_is_given_with_and_without_ties() {
    let rows = matrix(&[&[8, 2, 1], &[0, 10, 1], &[3, 3, 2]], 0.0);
    let pairwise = analyse(&rows, &setup(Level::Pairwise, 1)).pairwise.unwrap();
    close(pairwise.with_ties.unwrap().value, 20.0 / 30.0);
    close(pairwise.without_ties.unwrap().value, 18.0 / 20.0);
}

#[test]
fn a_level_that_is_not_told_apart_is_named_with_the_agreement_if_merged() {
    let found = analyse(&matrix(&[&[27, 2, 1], &[4, 9, 4], &[4, 5, 44]], 1.0), &setup(Level::Ordinal, 1));
    let recalls: Vec<_> = found.classes.iter().map(|class| (class.recall.unwrap() * 100.0).round()).collect();
    assert_eq!(recalls, [90.0, 53.0, 83.0]);
    let advice = found.advice.iter().find(|advice| advice.starts_with("Level 2 is not told apart")).unwrap();
    assert!(
        advice.contains("Sharpen") && advice.contains("merge it with level 3: merged, accuracy would be 89%"),
        "{advice}"
    );
}

#[test]
fn levels_that_are_all_told_apart_get_no_such_advice() {
    let found = analyse(&matrix(&[&[27, 2, 1], &[2, 26, 2], &[1, 3, 36]], 1.0), &setup(Level::Ordinal, 1));
    assert!(found.advice.iter().all(|advice| !advice.contains("told apart") && !advice.contains("lenient")));
}

#[test]
fn a_lenient_judge_is_told_by_how_much() {
    let found = analyse(&matrix(&[&[20, 20], &[2, 58]], 0.0), &setup(Level::PassFail, 1));
    assert!(found.advice.iter().any(|advice| advice.contains("lenient by 18.0 points")), "{:?}", found.advice);
}

#[test]
fn a_constant_column_is_undefined_with_its_reason() {
    let found = analyse(&[row(&[1.0], Some(3.0), 5), row(&[3.0], Some(3.0), 7)], &setup(Level::Ordinal, 1));
    assert_eq!((found.kappa, found.correlations.spearman), (None, None));
    assert_eq!(found.undefined["kappa"], "one side gave every case the same rating");
    assert_eq!(found.undefined["classes.1.precision"], "the judge never gave this rating");

    let found = analyse(&[row(&[1.0, 1.0], Some(1.0), 12)], &setup(Level::PassFail, 2));
    assert_eq!(found.undefined["humans.alpha"], "every rating is the same");
    close(found.accuracy.unwrap().value, 1.0);
}

#[test]
fn perfect_agreement_on_few_cases_is_not_certain() {
    let kappa = Crosstab::new([(0.0, 0.0, 10), (1.0, 1.0, 10)]).kappa(Distance::Plain).unwrap();
    assert!(kappa.value == 1.0 && kappa.low < 0.8, "{kappa:?}");
}

#[test]
fn cases_that_cannot_be_compared_are_counted() {
    let rows = [
        row(&[], Some(1.0), 5),
        row(&[1.0], None, 3),
        row(&[0.0, 1.0], Some(1.0), 2),
        row(&[0.0, 1.0, 1.0], Some(1.0), 4),
    ];
    let found = analyse(&rows, &setup(Level::PassFail, 3));
    let left = found.left_out;
    assert_eq!((found.n, left.unlabelled, left.no_verdict), (6, 5, 3));
}

#[test]
fn copies_in_one_cluster_do_not_narrow_an_interval() {
    let width = |copies: f64| {
        let weight = |case: usize| Weight { count: copies, cluster: Some(case as u64) };
        let table = Crosstab::new((0..20).map(|case| (FIRST[case].into(), SECOND[case].into(), weight(case))));
        table.kappa(Distance::Plain).map(|kappa| kappa.high - kappa.low).unwrap()
    };
    assert!(width(25.0) > 0.9 * width(1.0));
}

#[test]
fn a_second_rater_who_copies_the_first_narrows_no_interval() {
    let measured = |raters: usize| {
        let rows = (0..20).map(|case| row(&vec![FIRST[case].into(); raters], Some(SECOND[case].into()), 1));
        analyse(&Vec::from_iter(rows), &setup(Level::Ordinal, raters)).against_one_rater()
    };
    assert_eq!(measured(2), measured(1));
}

fn any_rows() -> impl Strategy<Value = Vec<Row>> {
    let rating = || proptest::option::weighted(0.8, (0..3u8).prop_map(f64::from));
    let row = (proptest::collection::vec(rating(), 0..4), rating(), 1..20u64, proptest::option::of(0..3u64));
    let row =
        row.prop_map(|(humans, judge, n, cluster)| Row { humans, judge, weight: Weight { count: n as f64, cluster } });
    proptest::collection::vec(row, 0..8)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn no_table_gives_nan_or_an_interval_without_its_value(rows in any_rows(), level in 0..4usize) {
        let level = [Level::Pairwise, Level::Nominal, Level::Ordinal, Level::Interval][level];
        let found = analyse(&rows, &setup(level, 3));
        let text = format!("{found:?}");
        prop_assert!(!text.contains("NaN") && !text.contains(": inf") && !text.contains("-inf"), "{text}");
        let figures = [found.accuracy, found.kappa, found.correlations.kendall, found.humans.alpha, found.leniency];
        let sides = [found.judge_vs_rater, found.rater_vs_rater].into_iter().flatten();
        let in_matrix: f64 = found.confusion.iter().flatten().map(|cases| cases.0).sum();
        prop_assert!((in_matrix - found.n as f64).abs() < 1e-9);
        let mut figures = figures.into_iter().chain(sides.flat_map(|one| [one.accuracy, one.kappa])).flatten();
        prop_assert!(figures.all(|figure| figure.low <= figure.value && figure.value <= figure.high));
    }

    #[test]
    fn kendall_from_counts_is_kendall_over_all_pairs(pairs in proptest::collection::vec((0..6i32, 0..9i32), 4..30)) {
        let over_pairs = |term: &dyn Fn(i32, i32) -> i32| {
            f64::from(pairs.iter().flat_map(|x| pairs.iter().map(move |y| term((x.0 - y.0).signum(), (x.1 - y.1).signum()))).sum::<i32>())
        };
        let expected = over_pairs(&|a, b| a * b) / (over_pairs(&|a, _| a * a) * over_pairs(&|_, b| b * b)).sqrt();
        match Crosstab::new(pairs.iter().map(|&(a, b)| (a.into(), b.into(), 1))).kendall() {
            Ok(tau) => close(tau.value, expected),
            Err(_) => prop_assert!(expected.is_nan()),
        }
    }
}
