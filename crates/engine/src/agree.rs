//! Agreement between the judge and people.
