//! Agreement between raters, and rates corrected by labels.
