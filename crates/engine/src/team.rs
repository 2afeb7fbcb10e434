//! Sharing one store between machines and people.
