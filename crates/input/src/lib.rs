//! Tables, documents and traces into cases.
