//! Judge AI answers, measure the judge, and gate releases on the result.
