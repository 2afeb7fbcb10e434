//! Views of a run: terminal, JSON, HTML, spreadsheets and JUnit.
