//! Charts as inline SVG. Every figure in them is also written out.

use std::fmt::{self, Formatter};

use super::escaped;
use crate::{
    Chart,
    figures::{count, percent},
};

/// A histogram's width, its tallest bar, and the line that its bars stand on, in SVG units.
const WIDTH: f64 = 300.0;
const TALLEST: f64 = 72.0;
const BASE: f64 = 88.0;

pub fn histogram(title: &str, bars: &[(String, u64)], f: &mut Formatter<'_>) -> fmt::Result {
    let most = bars.iter().map(|(_, cases)| *cases).max().unwrap_or_default().max(1);
    let words: Vec<_> = bars.iter().map(|(label, cases)| format!("{label}: {}", count(*cases))).collect();
    write!(f, r#"<figure class="histogram"><figcaption>{}</figcaption>"#, escaped(title))?;
    write!(f, r#"<svg viewBox="0 0 {WIDTH} 106" role="img" aria-label="{}">"#, escaped(&words.join("; ")))?;
    let step = WIDTH / bars.len() as f64;
    for (index, (label, cases)) in bars.iter().enumerate() {
        let middle = (index as f64 + 0.5) * step;
        if *cases > 0 {
            let (width, height) = (step * 0.8, (*cases as f64 / most as f64 * TALLEST).max(1.0));
            let (left, top) = (middle - width / 2.0, BASE - height);
            write!(f, r#"<rect x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}"/>"#)?;
            write!(f, r#"<text x="{middle:.1}" y="{:.1}">{}</text>"#, top - 4.0, count(*cases))?;
        }
        write!(f, r#"<text class="tick" x="{middle:.1}" y="{}">{}</text>"#, BASE + 13.0, escaped(label))?;
    }
    write!(f, r#"<line x1="0" x2="{WIDTH}" y1="{BASE}" y2="{BASE}"/></svg></figure>"#)
}

pub fn intervals(chart: &Chart, f: &mut Formatter<'_>) -> fmt::Result {
    let at = |value: f64| format!("{:.1}%", chart.along(value) * 100.0);
    write!(f, r#"<figure class="chart"><figcaption>{}</figcaption><table>"#, escaped(&chart.title))?;
    for (label, estimate, words) in &chart.rows {
        write!(f, r#"<tr><th scope="row">{}</th><td><svg aria-hidden="true">"#, escaped(label))?;
        f.write_str(r#"<line class="track" x1="0" x2="100%" y1="50%" y2="50%"/>"#)?;
        if let Some(mark) = chart.mark {
            write!(f, r#"<line class="mark" x1="{0}" x2="{0}" y1="0" y2="100%"/>"#, at(mark))?;
        }
        write!(f, r#"<line class="span" x1="{}" x2="{}" y1="50%" y2="50%"/>"#, at(estimate.low), at(estimate.high))?;
        write!(
            f,
            r#"<circle cx="{}" cy="50%" r="4.5"/></svg></td><td>{}</td></tr>"#,
            at(estimate.value),
            escaped(words)
        )?;
    }
    f.write_str(r#"<tr aria-hidden="true"><td></td><td><svg>"#)?;
    let clear_of_the_ends = chart.mark.filter(|mark| (0.15..0.85).contains(&chart.along(*mark)));
    for value in [chart.range.0, chart.range.1].into_iter().chain(clear_of_the_ends) {
        write!(f, r#"<text class="tick" x="{}" y="12">{}</text>"#, at(value), tick(chart, value))?;
    }
    f.write_str("</svg></td><td></td></tr></table></figure>")
}

/// A value on the axis, as a percentage if the chart is of rates.
fn tick(chart: &Chart, value: f64) -> String {
    let of_rates = chart.range.1 <= 1.0 && chart.rows.iter().all(|(_, _, words)| words.contains('%'));
    if of_rates { percent(value) } else { ((value * 100.0).round() / 100.0 + 0.0).to_string() }
}
