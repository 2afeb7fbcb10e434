//! Replacing private values with placeholders.
