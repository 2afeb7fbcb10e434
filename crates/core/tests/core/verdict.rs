use assize_core::{
    Criterion, Grade, Rubric, Status, Verdict, Vote,
    verdict::{decide, fold, reweigh},
};
use proptest::prelude::*;

/// Criteria `c0`, `c1`, … on 0 to 100, each with its weight and minimum.
fn rubric(threshold: u8, criteria: &[(u8, Option<u8>)]) -> Rubric {
    let criterion = |(number, (weight, min)): (usize, &(u8, Option<u8>))| Criterion {
        name: format!("c{number}"),
        weight: Some(f64::from(*weight)),
        min: min.map(f64::from),
        ..Criterion::default()
    };
    Rubric {
        threshold: Some(threshold.into()),
        criteria: criteria.iter().enumerate().map(criterion).collect(),
        ..Rubric::default()
    }
}

fn grades(scores: impl IntoIterator<Item = Result<u8, Status>>) -> Vec<Grade> {
    let grade = |(number, score): (usize, Result<u8, Status>)| Grade {
        score: score.ok().map(f64::from),
        ..Grade::new(format!("c{number}"), score.err().unwrap_or(Status::Pass), "why")
    };
    scores.into_iter().enumerate().map(grade).collect()
}

#[test]
fn a_mean_equal_to_the_threshold_passes_despite_rounding() {
    let mut rubric = rubric(80, &[(1, None), (1, None), (1, None)]);
    rubric.criteria.iter_mut().zip([0.1, 0.2, 0.7]).for_each(|(criterion, weight)| criterion.weight = Some(weight));
    let vote = decide(&rubric, grades([Ok(80); 3]));
    assert_eq!((vote.verdict, vote.score), (Verdict::Pass, Some(80.0)));
}

#[test]
fn a_skipped_criterion_drops_out_unless_it_has_a_minimum() {
    let scores = || grades([Ok(90), Err(Status::Skipped)]);
    let vote = decide(&rubric(80, &[(1, None), (9, None)]), scores());
    assert_eq!((vote.verdict, vote.score), (Verdict::Pass, Some(90.0)));
    assert_eq!(decide(&rubric(80, &[(1, None), (9, Some(50))]), scores()).verdict, Verdict::Review);
    assert_eq!(decide(&rubric(80, &[(1, None)]), grades([Err(Status::Skipped)])).verdict, Verdict::Review);
}

#[test]
fn every_broken_minimum_is_named() {
    let vote = decide(&rubric(50, &[(1, Some(70)), (1, None), (1, Some(90))]), grades([Ok(10), Ok(0), Ok(20)]));
    assert_eq!(vote.because, "It scored 10 on c0, below the minimum of 70, and 20 on c2, below the minimum of 90.");
}

#[test]
fn votes_fold_by_a_strict_majority_of_them_all() {
    use Verdict::{Error, Fail, Pass, Review};
    for (votes, expected) in [
        (&[Pass, Fail][..], Review),
        (&[Pass, Pass, Error], Pass),
        (&[Pass, Error, Error], Review),
        (&[Fail, Fail, Pass], Fail),
        (&[Error, Error], Error),
    ] {
        let votes = votes.iter().map(|verdict| Vote { verdict: *verdict, ..Vote::default() }).collect();
        assert_eq!(fold(String::new(), votes).verdict, expected);
    }
}

/// Each criterion's weight, minimum and score.
fn scored() -> impl Strategy<Value = Vec<((u8, Option<u8>), u8)>> {
    prop::collection::vec(((1..5u8, prop::option::of(0..=100u8)), 0..=100u8), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_verdict_agrees_with_whole_number_arithmetic(threshold in 0..=100u8, rows in scored()) {
        let (criteria, scores): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
        let margin: i32 = rows.iter().map(|((weight, _), score)| i32::from(*weight) * (i32::from(*score) - i32::from(threshold))).sum();
        let passes = margin >= 0 && rows.iter().all(|((_, min), score)| min.is_none_or(|min| *score >= min));
        let vote = decide(&rubric(threshold, &criteria), grades(scores.into_iter().map(Ok)));
        prop_assert_eq!(vote.verdict.passed(), Some(passes));
    }

    #[test]
    fn with_a_grade_missing_a_case_fails_only_if_the_best_grade_would_not_save_it(threshold in 0..=100u8, rows in scored()) {
        let (criteria, scores): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let verdict = |first| decide(&rubric(threshold, &criteria), grades([first].into_iter().chain(scores[1..].iter().copied().map(Ok)))).verdict;
        let hopeless = verdict(Ok(100)) == Verdict::Fail;
        prop_assert_eq!(verdict(Err(Status::Error)), if hopeless { Verdict::Fail } else { Verdict::Error });
        prop_assert_eq!(verdict(Err(Status::Review)), if hopeless { Verdict::Fail } else { Verdict::Review });
    }

    #[test]
    fn reweighing_gives_what_judging_under_the_new_threshold_would(old in 0..=100u8, new in 0..=100u8, rows in scored()) {
        let (criteria, scores): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let outcome = |threshold| fold("id".into(), vec![decide(&rubric(threshold, &criteria), grades(scores.iter().copied().map(Ok)))]);
        prop_assert_eq!(reweigh(&rubric(new, &criteria), outcome(old)), outcome(new));
    }
}
