//! What a run of suites adds to the view of its verdicts.
