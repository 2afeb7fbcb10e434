//! What must hold of the gates for any counts and any labels.

use assize_stats::{Estimate, agreement::ErrorRates};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn estimate(values: std::ops::Range<f64>) -> impl Strategy<Value = Estimate> {
    (values, 0.0..0.3, 0.0..0.3).prop_map(|(value, down, up): (f64, f64, f64)| Estimate {
        value,
        low: (value - down).max(0.0),
        high: (value + up).min(1.0),
    })
}

fn borrowed() -> impl Strategy<Value = LabelEvidence> {
    prop_oneof![
        (estimate(0.55..1.0), estimate(0.55..1.0))
            .prop_map(|(sensitivity, specificity)| LabelEvidence::ErrorRates(ErrorRates { sensitivity, specificity })),
        (0.0..1.0, 0.0..1.0).prop_map(|(of_passed, of_rest)| LabelEvidence::Shares { of_passed, of_rest }),
    ]
}

fn labels() -> impl Strategy<Value = Option<LabelEvidence>> {
    prop::option::of(prop_oneof![estimate(0.0..1.0).prop_map(LabelEvidence::Own), borrowed()])
}

/// Small counts, so that one case often tips the gate. At least one case passes.
fn counts() -> impl Strategy<Value = Counts> {
    (1..12_u64, prop::array::uniform5(prop_oneof![Just(0), 0..6_u64])).prop_map(
        |(passed, [failed_by_judge, failed_by_check, review, errors, unjudged])| Counts {
            passed,
            failed_by_judge,
            failed_by_check,
            review,
            errors,
            unjudged,
            warned: 0,
        },
    )
}

fn gates() -> impl Strategy<Value = Gates> {
    (0.0..=1.0, prop::option::weighted(0.2, 0..8_u64)).prop_map(|(bar, max_failures)| Gates {
        min_pass_rate: Some(bar),
        max_failures,
        ..Gates::default()
    })
}

fn standing(gates: &Gates, counts: Counts, labels: Option<LabelEvidence>) -> Standing {
    Standing::overall(
        &crate::gate::apply(gates, &Evidence { counts, labels, ..Evidence::default() }),
        counts.ungraded(),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn turning_a_pass_into_anything_else_never_helps(gates in gates(), counts in counts(), labels in labels()) {
        let fewer = Counts { passed: counts.passed - 1, ..counts };
        for worse in [
            Counts { failed_by_judge: counts.failed_by_judge + 1, ..fewer },
            Counts { failed_by_check: counts.failed_by_check + 1, ..fewer },
            Counts { review: counts.review + 1, ..fewer },
            Counts { errors: counts.errors + 1, ..fewer },
            Counts { unjudged: counts.unjudged + 1, ..fewer },
        ] {
            prop_assert!(standing(&gates, worse, labels) >= standing(&gates, counts, labels), "{worse:?}");
        }
    }

    #[test]
    fn another_runs_labels_never_help(gates in gates(), counts in counts(), labels in borrowed()) {
        prop_assert!(standing(&gates, counts, Some(labels)) >= standing(&gates, counts, None));
    }

    #[test]
    fn no_label_makes_up_for_a_failed_check_or_a_case_with_no_grade(
        gates in gates(), counts in counts(), labels in labels(),
    ) {
        let at_most = counts.graded() as f64 / counts.cases() as f64;
        prop_assert!(standing(&gates, counts, labels) != Standing::Holds || Some(at_most) >= gates.min_pass_rate);
    }

    #[test]
    fn its_own_sample_lifts_a_run_only_by_the_low_end(gates in gates(), counts in counts(), rate in estimate(0.0..1.0)) {
        let is_lifted = standing(&gates, counts, Some(LabelEvidence::Own(rate))) < standing(&gates, counts, None);
        prop_assert!(!is_lifted || Some(rate.low) >= gates.min_pass_rate);
    }
}
