use assize_stats::comparison::Ballots;

/// Three judges on every combination of three coins, each voting by `vote(judge, coins)`.
fn ballots(vote: impl Fn(u32, u32) -> Option<u32>) -> Ballots {
    let mut ballots = Ballots::new(3);
    (0..80).for_each(|coins| ballots.add(&[0, 1, 2].map(|judge| vote(judge, coins % 8).map(f64::from)), None));
    ballots
}

#[test]
fn copies_of_one_judge_are_worth_one_vote_and_unrelated_judges_three() {
    let copies = ballots(|_, coins| Some(coins & 1)).concord();
    assert_eq!((copies.agreement.unwrap().value, copies.effective_votes.unwrap().value), (1.0, 1.0));
    let unrelated = ballots(|judge, coins| Some(coins >> judge & 1)).concord();
    assert!((unrelated.agreement.unwrap().value - 0.5).abs() < 1e-9);
    assert!((unrelated.effective_votes.unwrap().value - 3.0).abs() < 1e-9);
}

#[test]
fn leniency_compares_a_judge_with_the_others_on_the_same_cases() {
    let generous = ballots(|judge, coins| Some(if judge == 0 { 1 } else { coins & 1 }));
    let leniency: Vec<_> = generous.leanings().map(|judge| judge.leniency.unwrap().value).collect();
    assert_eq!(leniency, [0.5, -0.25, -0.25]);

    let sees_only_passes = ballots(|judge, coins| (judge > 0 || coins & 1 == 1).then_some(coins & 1));
    let first = sees_only_passes.leanings().next().unwrap();
    assert_eq!((first.votes, first.rate.unwrap().value, first.leniency.unwrap().value), (40, 1.0, 0.0));
}
