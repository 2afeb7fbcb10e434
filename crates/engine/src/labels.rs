//! People's grades.
