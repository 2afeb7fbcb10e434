//! The parts that every view is made of. All of their text is plain: each format escapes it for itself.

use assize_analysis::gate::Standing;
use assize_core::{Image, Status, Verdict};
use assize_stats::Estimate;

/// How something went. It picks a colour, so the words beside it must say the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    /// A person should look.
    Unsure,
    /// It could not be judged.
    Error,
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Pass => Self::Good,
            Status::Fail => Self::Bad,
            Status::Review => Self::Unsure,
            Status::Skipped => Self::Plain,
            Status::Error => Self::Error,
        }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        Status::from(verdict).into()
    }
}

impl From<Standing> for Tone {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Holds => Self::Good,
            Standing::Unclear => Self::Unsure,
            Standing::Lost => Self::Bad,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    /// The result in a few words, and the counts behind it.
    Headline {
        tone: Tone,
        text: String,
        detail: String,
    },
    Heading(String),
    Text(String),
    /// Something that the reader should not miss: a gate, a caveat or advice.
    Note(Tone, String),
    List(Vec<String>),
    /// Names with their values.
    Facts(Vec<(String, String)>),
    Table(Table),
    /// Texts of a case, each under its label, with their line breaks kept. Several stand side by side.
    Quotes(Vec<(String, String)>),
    Conversation(Vec<Turn>),
    Images(Vec<Image>),
    /// How many fell in each part of a scale: a title, then each bar's label and count.
    Histogram(String, Vec<(String, u64)>),
    Chart(Chart),
    Matrix(Matrix),
}

impl Block {
    pub fn heading(text: impl Into<String>) -> Self {
        Self::Heading(text.into())
    }

    pub fn quote(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self::Quotes(vec![(label.into(), text.into())])
    }

    /// The facts that have a value.
    pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        Self::Facts(
            facts
                .into_iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.to_owned(), value))
                .collect(),
        )
    }

    pub fn table(columns: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let columns = columns.iter().map(|column| (*column).to_owned()).collect();
        Self::Table(Table { columns, rows: rows.into_iter().collect() })
    }

    /// The block as a spreadsheet holds it, unless it is [running text](Self::to_lines).
    pub(crate) fn to_table(&self) -> Option<Table> {
        match self {
            Self::Facts(pairs) | Self::Quotes(pairs) => Some(Table::of_pairs(pairs)),
            Self::Conversation(turns) => Some(Table::of_pairs(&Turn::quotes(turns))),
            Self::Table(table) => Some(table.clone()),
            Self::Histogram(title, bars) => Some(Table::of_bars(title, bars)),
            Self::Chart(chart) => Some(chart.to_table()),
            Self::Matrix(matrix) => Some(matrix.to_table()),
            _ => None,
        }
    }

    /// The block's running text, if that is what it is.
    pub(crate) fn to_lines(&self) -> Vec<Cell> {
        match self {
            Self::Headline { tone, text, detail } => vec![Cell::toned(*tone, text), detail.as_str().into()],
            Self::Heading(text) | Self::Text(text) => vec![text.as_str().into()],
            Self::Note(tone, text) => vec![Cell::toned(*tone, text)],
            Self::List(items) => items.iter().map(|item| item.as_str().into()).collect(),
            _ => Vec::new(),
        }
    }
}

/// One turn of a conversation. Turn 0 is what came before the user spoke.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub number: u32,
    /// The criteria and checks that it is the first to fail.
    pub faults: Vec<String>,
    pub lines: Vec<Line>,
}

/// A message or a tool call.
#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub speaker: String,
    pub text: String,
    /// What shows of it until it is opened, in the formats that can fold.
    pub folded: Option<String>,
    pub failed: bool,
}

impl Line {
    pub(crate) fn said(speaker: &str, text: &str) -> Self {
        Self { speaker: speaker.to_owned(), text: text.to_owned(), folded: None, failed: false }
    }
}

impl Turn {
    pub(crate) fn fault(&self) -> Option<String> {
        (!self.faults.is_empty()).then(|| format!("At fault: {}", self.faults.join(", ")))
    }

    /// The turns for a format that cannot fold: each line under its turn and its speaker.
    pub(crate) fn quotes(turns: &[Self]) -> Vec<(String, String)> {
        let of_turn = |turn: &Self| {
            let title = if turn.number == 0 { String::new() } else { format!("Turn {}: ", turn.number) };
            let lines = turn.lines.iter().map(|line| (format!("{title}{}", line.speaker), line.text.clone()));
            let fault = (!turn.faults.is_empty()).then(|| (format!("{title}At fault"), turn.faults.join(", ")));
            lines.chain(fault).collect::<Vec<_>>()
        };
        turns.iter().flat_map(of_turn).collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(crate) fn of_pairs(pairs: &[(String, String)]) -> Self {
        let rows = pairs.iter().map(|(name, value)| vec![name.as_str().into(), value.as_str().into()]);
        Self { columns: vec![String::new(); 2], rows: rows.collect() }
    }

    /// A histogram on its side: its labels over its counts.
    pub(crate) fn of_bars(title: &str, bars: &[(String, u64)]) -> Self {
        let columns = [title.to_owned()].into_iter().chain(bars.iter().map(|(label, _)| label.clone()));
        let counts = [Cell::from("Cases")].into_iter().chain(bars.iter().map(|(_, count)| Cell::from(*count)));
        Self { columns: columns.collect(), rows: vec![counts.collect()] }
    }

    /// Whether a column holds numbers, and so aligns to the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row.get(column).is_some_and(|cell| cell.number.is_some()))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cell {
    pub text: String,
    /// What a spreadsheet holds in place of the text.
    pub number: Option<f64>,
    pub tone: Tone,
    /// The id of the case that it links to, in the formats that have links.
    pub case: Option<String>,
}

impl Cell {
    /// A case's id, shortened, as a link to that case.
    pub fn case(id: &str) -> Self {
        Self { case: Some(id.to_owned()), ..crate::figures::excerpt(id, 40).into() }
    }

    pub fn toned(tone: impl Into<Tone>, text: impl Into<String>) -> Self {
        Self { text: text.into(), tone: tone.into(), ..Self::default() }
    }

    /// A score, or an empty cell.
    pub fn score(score: Option<f64>) -> Self {
        Self { text: score.map(assize_core::show_score).unwrap_or_default(), number: score, ..Self::default() }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self { text: crate::figures::count(count), number: Some(count as f64), ..Self::default() }
    }
}

/// Estimates with their intervals, drawn on one axis.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Chart {
    pub title: String,
    /// Each row's label, its estimate, and the estimate in words.
    pub rows: Vec<(String, Estimate, String)>,
    /// The ends of the axis.
    pub range: (f64, f64),
    /// A line to compare with, such as a threshold or zero.
    pub mark: Option<f64>,
}

impl Chart {
    /// Differences between fractions, drawn in percentage points around zero. `None` when there are no rows.
    pub fn of_points(title: &str, rows: impl IntoIterator<Item = (String, Estimate, String)>) -> Option<Self> {
        let scaled = |(label, Estimate { value, low, high }, words)| {
            (label, Estimate { value: value * 100.0, low: low * 100.0, high: high * 100.0 }, words)
        };
        let rows: Vec<_> = rows.into_iter().map(scaled).collect();
        let widest = rows.iter().map(|(_, points, _)| points.high.max(-points.low)).reduce(f64::max)?;
        let reach = (widest / 5.0).ceil().max(1.0) * 5.0;
        Some(Self { title: title.to_owned(), rows, range: (-reach, reach), mark: Some(0.0) })
    }

    fn to_table(&self) -> Table {
        let row = |(label, estimate, _): &(String, Estimate, String)| {
            let numbers = [estimate.value, estimate.low, estimate.high]
                .map(|number| Cell::score(Some((number * 1e4).round() / 1e4)));
            [Cell::from(label.as_str())].into_iter().chain(numbers).collect()
        };
        let columns = [self.title.as_str(), "Value", "95% low", "95% high"].map(str::to_owned);
        Table { columns: columns.into(), rows: self.rows.iter().map(row).collect() }
    }

    /// Where `value` lies along the axis, from 0 to 1.
    pub fn along(&self, value: f64) -> f64 {
        let (low, high) = self.range;
        if high > low { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 }
    }
}

/// A heat map, such as a confusion matrix or a win matrix.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matrix {
    /// What the rows and the columns are, such as `People \ Judge`.
    pub corner: String,
    pub columns: Vec<String>,
    /// Each row's label, then each cell's text and its heat from 0 to 1.
    pub rows: Vec<(String, Vec<(String, f64)>)>,
}

impl Matrix {
    /// The matrix for a format that cannot shade.
    pub fn to_table(&self) -> Table {
        let cell = |(text, _): &(String, f64)| Cell { number: text.parse().ok(), ..text.as_str().into() };
        let row = |(label, cells): &(String, Vec<_>)| {
            [label.as_str().into()].into_iter().chain(cells.iter().map(cell)).collect()
        };
        let columns = [&self.corner].into_iter().chain(&self.columns).cloned().collect();
        Table { columns, rows: self.rows.iter().map(row).collect() }
    }
}
