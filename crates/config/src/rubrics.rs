//! Finding the rubric that a user names, from any front.

use std::path::Path;

use assize_core::{Error, Result, Rubric, builtin};

use crate::read_text;

/// The rubrics that can be named besides the built-in ones.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rubrics<'a> {
    /// Those saved in the store.
    pub saved: &'a [Rubric],
    /// The folder that files are found from. With none, no file is read, since the name may come from anyone.
    pub folder: Option<&'a Path>,
}

impl Rubrics<'_> {
    /// A rubric written out as YAML, or else the built-in rubric, the file or the saved rubric of this name.
    pub fn find(&self, given: &str) -> Result<Rubric> {
        let name = given.trim();
        let file = self.folder.map(|folder| folder.join(given));
        if name.contains('\n') || name.starts_with('{') || file.is_none() && name.contains(':') {
            return Rubric::parse(given, "rubric");
        }
        if builtin::names().any(|known| known == name) {
            return builtin::rubric(name);
        }
        let saved = self.saved.iter().find(|rubric| rubric.name == name);
        match (file, saved) {
            (Some(file), _) if file.is_file() || saved.is_none() && name.contains(['.', '/', '\\']) => {
                Rubric::parse(&read_text(&file)?, &file.display().to_string())
            }
            (_, Some(saved)) => Ok(saved.clone()),
            (_, None) => {
                let mut names: Vec<&str> = builtin::names().collect();
                names.extend(self.saved.iter().map(|rubric| rubric.name.as_str()));
                Err(Error::invalid(format!("there is no rubric `{name}`")).suggest(name, names))
            }
        }
    }
}
