//! Where in a file its rows are: what the user says of that, and what there is to choose from.

use serde::{Deserialize, Serialize};

/// What the user says of where the rows are. Whatever is unset is worked out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub sheet: Option<String>,
    /// The number of the row or line that holds the headers.
    pub header_row: Option<u64>,
    /// The path of the list of rows, in a JSON or YAML file that is one object.
    pub list: Option<String>,
    /// Whether a row that cannot be read is left out. `None` where the user has no way to ask for that.
    pub skip_bad_rows: Option<bool>,
}

impl Layout {
    pub fn of_sheet(sheet: Option<String>) -> Self {
        Self { sheet, ..Self::default() }
    }
}

/// What a person can choose from, whether or not the file reads as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Choices {
    /// The sheets that are not hidden.
    pub sheets: Vec<String>,
    /// The first rows of a sheet or a CSV file, each with its number.
    pub header_rows: Vec<(u64, String)>,
    /// The paths of the lists of objects.
    pub lists: Vec<String>,
    /// The first row's headers, and the paths within its values.
    pub columns: Vec<String>,
}
