//! What a thin line does to the glyphs at its height: it strikes them out, parts a fraction, or only underlines.

use super::{
    glyphs::{Glyph, Rule},
    words::Seat,
};
use crate::document::notation::{self, Effect};

pub(super) fn apply(glyphs: &mut [Glyph], seats: &mut [Seat], rules: &[Rule]) {
    let mut by_height: Vec<_> = (0..glyphs.len()).collect();
    by_height.sort_by(|&a, &b| glyphs[a].y.total_cmp(&glyphs[b].y));
    let largest = glyphs.iter().map(|glyph| glyph.size).fold(0.0, f32::max);
    for rule in rules {
        let [low, high] = [-largest, largest].map(|by| by_height.partition_point(|&at| glyphs[at].y < rule.y + by));
        let crosses = |y: f32, size: f32| (0.14..0.5).contains(&((rule.y - y) / size));
        // Some programs strike a script at its own height, where an underline runs through a subscript too.
        let is_crossed = |&at: &usize| {
            let (glyph, seat) = (&glyphs[at], seats[at]);
            spans(rule, glyph)
                && (crosses(seat.y, seat.size)
                    || crosses(glyph.y, glyph.size)
                        && !(glyph.y < seat.y && underlines(rule, &glyphs[..at], seat, rules)))
        };
        let mut crossed: Vec<_> = by_height[low..high].iter().copied().filter(is_crossed).collect();
        crossed.sort_unstable();
        let with = |effect| crossed.iter().filter(|&&at| seats[at].effect == Some(effect)).copied().collect::<Vec<_>>();
        let (over, under) = (with(Effect::Raised), with(Effect::Lowered));
        if !over.is_empty() && !under.is_empty() && over.len() + under.len() == crossed.len() {
            let [over, under] = [(over, true), (under, false)].map(|(part, is_raised)| {
                let text: String = part.into_iter().map(|at| std::mem::take(&mut glyphs[at].text)).collect();
                notation::script(&text, is_raised)
            });
            let first = &mut glyphs[crossed[0]];
            (first.text, first.x, first.width) = (format!("{over}⁄{under}"), rule.left, rule.right - rule.left);
            seats[crossed[0]].effect = None;
        // A line that runs far beyond the glyphs is a part of some drawing.
        } else if crossed.iter().map(|&at| glyphs[at].width).sum::<f32>() * 2.0 > rule.right - rule.left {
            crossed.into_iter().for_each(|at| seats[at].effect = Some(Effect::Struck));
        }
    }
}

fn spans(rule: &Rule, glyph: &Glyph) -> bool {
    (rule.left..=rule.right).contains(&(glyph.x + glyph.width / 2.0))
}

/// Whether the rule, or another piece of it, runs under the last of the glyphs `before` that is on the line.
fn underlines(rule: &Rule, before: &[Glyph], line: Seat, rules: &[Rule]) -> bool {
    let base = before.iter().rfind(|glyph| (glyph.y - line.y).abs() < 0.05 * line.size);
    base.is_some_and(|base| rules.iter().any(|piece| (piece.y - rule.y).abs() < 0.3 && spans(piece, base)))
}
