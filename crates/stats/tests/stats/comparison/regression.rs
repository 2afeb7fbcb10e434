use assize_stats::comparison::{Measure, Outcome, Regression, repeatable_streak};
use rand::RngExt;

use super::{Random, share};

/// A pass/fail measure with so many cases that fell, rose and kept passing.
fn counted(fell: usize, rose: usize, kept: usize) -> Measure {
    let mut measure = Measure::default();
    for (count, base, new) in [(fell, 1.0, 0.0), (rose, 0.0, 1.0), (kept, 1.0, 1.0)] {
        (0..count).for_each(|_| measure.add(Some(base), Some(new), None));
    }
    measure
}

fn drawn(cases: usize, falls: f64, rises: f64, random: &mut Random) -> Measure {
    let draws: Vec<f64> = (0..cases).map(|_| random.random()).collect();
    let fell = draws.iter().filter(|draw| **draw < falls).count();
    let rose = draws.iter().filter(|draw| **draw > 1.0 - rises).count();
    counted(fell, rose, cases - fell - rose)
}

fn alone(measure: &Measure) -> Regression {
    Regression::test(measure, &[], 0.05)
}

/// The criteria are unchanged and independent, the worst case both for power and for false alarms.
fn called_worse(falls: f64, rises: f64, random: &mut Random) -> bool {
    let criteria: Vec<_> = (0..5).map(|_| drawn(200, 0.07, 0.07, random)).collect();
    Regression::test(&drawn(200, falls, rises, random), &criteria, 0.05).outcome == Outcome::Worse
}

#[test]
fn a_ten_point_drop_in_200_cases_is_called_worse() {
    assert!(share(500, |random| called_worse(0.12, 0.02, random)) >= 0.96);
}

#[test]
fn no_change_is_seldom_called_worse() {
    assert!(share(1000, |random| called_worse(0.07, 0.07, random)) <= 0.045);
}

#[test]
fn p_values_match_the_binomial_distribution() {
    // The chance of at most `rose` heads in `fell + rose` tosses, from exact integer arithmetic.
    for (fell, rose, exact) in [(5, 0, 0.03125), (9, 3, 0.072_998_046_875), (115, 85, 0.020_018_6)] {
        let p_value = alone(&counted(fell, rose, 50)).pass_rate.p_value;
        assert!((p_value - exact).abs() < 2e-4, "{p_value} for {exact}");
    }
}

#[test]
fn changes_of_several_sizes_are_weighed_by_size() {
    let mut measure = Measure::default();
    [(1.0, 0.0), (1.0, 0.5), (1.0, 0.25), (0.0, 0.25)]
        .into_iter()
        .for_each(|(a, b)| measure.add(Some(a), Some(b), None));
    // Of the 16 ways to sign these changes, only this one and all four falling are as low.
    assert_eq!(alone(&measure).pass_rate.p_value, 2.0 / 16.0);
}

#[test]
fn copies_of_one_case_count_once() {
    let mut measure = Measure::default();
    (0..200).for_each(|case| measure.add(Some(1.0), Some(f64::from(case >= 20)), Some(case / 10)));
    assert_eq!(alone(&measure).outcome, Outcome::Unclear);
    assert_eq!(alone(&counted(20, 0, 180)).outcome, Outcome::Worse);
}

#[test]
fn an_unclear_drop_names_enough_cases_to_settle_it() {
    let change = alone(&counted(4, 1, 25)).pass_rate;
    assert_eq!(change.outcome, Outcome::Unclear);
    let needed = change.cases_needed.unwrap() as usize;
    let power = share(400, |random| alone(&drawn(needed, 4.0 / 30.0, 1.0 / 30.0, random)).outcome == Outcome::Worse);
    assert!((0.7..0.9).contains(&power));
}

#[test]
fn the_detectable_drop_is_detected_about_four_times_in_five() {
    for noise in [0, 10] {
        let drop = alone(&counted(noise, noise, 200 - 2 * noise)).pass_rate.detectable_drop.unwrap();
        let noise = noise as f64 / 200.0;
        let power = share(400, |random| alone(&drawn(200, noise + drop, noise, random)).outcome == Outcome::Worse);
        assert!((0.7..0.9).contains(&power));
    }
    assert_eq!(alone(&counted(0, 0, 4)).pass_rate.detectable_drop, None);
}

#[test]
fn a_drop_of_exactly_the_margin_is_the_same() {
    assert_eq!(alone(&counted(1, 0, 19)).outcome, Outcome::Same);
    assert_eq!(alone(&counted(0, 8, 19)).outcome, Outcome::Better);
}

#[test]
fn lost_cases_make_it_unclear_only_if_they_could_hide_a_drop() {
    for (lost, base, outcome) in [(10, 1.0, Outcome::Unclear), (2, 1.0, Outcome::Same), (10, 0.0, Outcome::Same)] {
        let mut measure = counted(0, 0, 90);
        (0..lost).for_each(|_| measure.add(Some(base), None, None));
        assert_eq!(alone(&measure).outcome, outcome);
    }
    assert_eq!(alone(&Measure::default()).outcome, Outcome::Unclear);
}

#[test]
fn one_criterion_can_make_it_worse_while_more_cases_pass() {
    let result = Regression::test(&counted(0, 20, 80), &[counted(0, 0, 100), counted(15, 0, 85)], 0.05);
    assert_eq!((result.outcome, result.pass_rate.outcome), (Outcome::Worse, Outcome::Better));
}

/// Two samples of different cases, of these sizes and pass rates, beside `paired` cases that did not change.
fn sampled(paired: usize, sides: [(usize, f64); 2], random: &mut Random) -> Measure {
    let (mut measure, [(before, base), (after, new)]) = (counted(0, 0, paired), sides);
    (0..before).for_each(|_| measure.add_unpaired_base(Some(random.random_bool(base).into()), None));
    (0..after).for_each(|_| measure.add_unpaired_new(Some(random.random_bool(new).into()), None));
    measure
}

#[test]
fn two_samples_of_the_same_traffic_are_seldom_called_worse() {
    for (paired, before, after, rate) in [(0, 200, 200, 0.8), (0, 1000, 30, 0.95), (0, 20, 500, 0.6), (60, 40, 40, 0.9)]
    {
        let worse = |random: &mut Random| {
            alone(&sampled(paired, [(before, rate), (after, rate)], random)).outcome == Outcome::Worse
        };
        assert!(share(1000, worse) <= 0.055);
    }
}

#[test]
fn a_drop_between_two_samples_is_found_and_its_interval_covers_it() {
    let change = |random: &mut Random| alone(&sampled(0, [(500, 0.85), (500, 0.75)], random)).pass_rate;
    assert!(share(400, |random| change(random).outcome == Outcome::Worse) >= 0.95);
    assert!(share(400, |random| super::covers(change(random).delta.unwrap(), -0.1)) >= 0.93);
}

#[test]
fn lost_cases_within_the_margin_are_unclear_if_their_failure_would_be_significant() {
    let mut measure = counted(0, 0, 990);
    (0..10).for_each(|_| measure.add(Some(1.0), None, None));
    assert_eq!(alone(&measure).outcome, Outcome::Unclear);
}

/// Asks the cases that fell again, as a suite does, until they pass or count as repeatable.
fn has_repeatable_failure(mut chances: Vec<f64>, random: &mut Random) -> bool {
    let asked = chances.len() as u64;
    (1..)
        .find_map(|streak| {
            chances.retain(|chance| !random.random_bool(*chance));
            let found = repeatable_streak(asked, &vec![streak; chances.len()]).is_some();
            (found || chances.is_empty()).then_some(found)
        })
        .unwrap()
}

#[test]
fn asking_again_finds_a_case_that_never_passes_and_seldom_blames_the_noisiest() {
    for noisy in [1, 4, 40] {
        assert!(share(2000, |random| has_repeatable_failure(vec![0.2; noisy], random)) <= 0.007);
        assert_eq!(share(50, |random| has_repeatable_failure([vec![0.5; noisy], vec![0.0]].concat(), random)), 1.0);
    }
    assert_eq!([repeatable_streak(4, &[9; 4]), repeatable_streak(4, &[10; 4])], [None, Some(10)]);
}

#[test]
fn an_unchanged_agent_with_chances_from_a_fifth_up_is_seldom_called_worse() {
    let called_worse = |random: &mut Random| {
        let (mut measure, mut fell) = (Measure::default(), Vec::new());
        for chance in (0..200).map(|case| 0.2 + 0.8 * f64::from(case) / 199.0) {
            let [base, new] = [(); 2].map(|()| random.random_bool(chance.min(1.0)));
            measure.add(Some(base.into()), Some(new.into()), None);
            fell.extend((base && !new).then_some(chance.min(1.0)));
        }
        alone(&measure).outcome == Outcome::Worse || has_repeatable_failure(fell, random)
    };
    assert!(share(2000, called_worse) <= 0.05);
}
