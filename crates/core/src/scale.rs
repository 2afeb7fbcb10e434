//! The range that a rubric's scores lie in.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A whole-number range, or pass/fail, which scores 1 and 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
pub enum Scale {
    PassFail,
    Range { low: i32, high: i32 },
}

impl Scale {
    pub fn bottom(self) -> f64 {
        match self {
            Self::PassFail => 0.0,
            Self::Range { low, .. } => low.into(),
        }
    }

    pub fn top(self) -> f64 {
        match self {
            Self::PassFail => 1.0,
            Self::Range { high, .. } => high.into(),
        }
    }

    pub fn contains(self, score: f64) -> bool {
        (self.bottom()..=self.top()).contains(&score)
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self::Range { low: 0, high: 100 }
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PassFail => f.write_str("pass/fail"),
            Self::Range { low, high } => write!(f, "{low} to {high}"),
        }
    }
}

/// A score as people read it. It is cut, not rounded, at two decimals, so a score below 80 never shows as 80.
pub fn show_score(score: f64) -> String {
    ((score * 100.0 + 1e-7).floor() / 100.0 + 0.0).to_string()
}

const FORMS: &str = "a scale is two whole numbers, the lower first, such as [1, 5], or `pass_fail`";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a scale is two whole numbers such as [1, 5], or `pass_fail`")]
enum Written {
    Range([i32; 2]),
    Name(String),
    #[schemars(skip)]
    Quoted([serde_json::Value; 2]),
}

impl TryFrom<Written> for Scale {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::Quoted(ends) => match ends.map(|end| crate::text::text(end).trim().parse()) {
                [Ok(low), Ok(high)] => Written::Range([low, high]).try_into(),
                _ => Err(FORMS),
            },
            Written::Range([low, high]) if low < high => Ok(Self::Range { low, high }),
            Written::Name(name) if name == "pass_fail" => Ok(Self::PassFail),
            _ => Err(FORMS),
        }
    }
}

impl From<Scale> for Written {
    fn from(scale: Scale) -> Self {
        match scale {
            Scale::PassFail => Self::Name("pass_fail".into()),
            Scale::Range { low, high } => Self::Range([low, high]),
        }
    }
}
