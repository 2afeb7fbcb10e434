//! What a page draws: its letters with their places, its thin lines, and whether it holds a large picture.

use std::collections::HashSet;

use encoding_rs::WINDOWS_1252;
use hayro_font::{CharCode, FontCache, FontGlyph, GlyphId, UNITS_PER_EM};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt,
    font::{self, GlyphRun},
    hayro_cmap::BfString,
    hayro_syntax::{
        Pdf,
        object::{self, Array, Dict, Name},
        page::Page,
    },
    interpret_page,
    kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape},
};

/// The letters, or the lines, of one page. A page of small print has a twentieth of this.
pub(super) const MARKS: usize = 500_000;
/// The thickest line that can strike text out, in points.
const THIN: f64 = 2.5;
/// The shortest side of a picture that may be a scanned page, in points.
const SCAN: f64 = 250.0;

/// `x` and `y` are the left end of its baseline, with `y` growing upwards.
pub(super) struct Glyph {
    pub text: String,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub size: f32,
    pub is_bold: bool,
    is_visible: bool,
    /// Quarter turns from upright. `None` for a slant, as in a watermark.
    turns: Option<u8>,
}

pub(super) struct Rule {
    pub left: f32,
    pub right: f32,
    pub y: f32,
}

#[derive(Default)]
pub(super) struct Drawing {
    /// The upright ones, in the order in which they are drawn.
    pub glyphs: Vec<Glyph>,
    /// Watermarks and stamps, which run across or beside the text.
    pub turned: String,
    pub rules: Vec<Rule>,
    pub has_scan: bool,
    pub is_overfull: bool,
}

pub(super) struct Painter<'a> {
    cache: InterpreterCache<'a>,
    bold_fonts: HashSet<u128>,
}

impl<'a> Painter<'a> {
    pub fn new(pdf: &'a Pdf) -> Self {
        Self { cache: InterpreterCache::new(), bold_fonts: bold_fonts(pdf) }
    }

    /// The page, turned so that most of its text is upright.
    pub fn draw(&self, page: &Page<'a>) -> Drawing {
        let mut drawing = self.draw_turned(page, 0);
        let count = |turns| drawing.glyphs.iter().filter(|glyph| glyph.turns == Some(turns)).count();
        if let Some(turns) = (1..4).find(|&turns| count(turns) * 2 > drawing.glyphs.len()) {
            drawing = self.draw_turned(page, turns);
        }
        // Unseen text is what OCR lays over a scan. Beside a page's own text, it is not on the page.
        let unseen = drawing.glyphs.iter().filter(|glyph| !glyph.is_visible).count();
        if !drawing.has_scan && unseen * 2 < drawing.glyphs.len() {
            drawing.glyphs.retain(|glyph| glyph.is_visible);
        }
        drawing.turned =
            drawing.glyphs.extract_if(.., |glyph| glyph.turns != Some(0)).map(|glyph| glyph.text).collect();
        drawing
    }

    fn draw_turned(&self, page: &Page<'a>, turns: u8) -> Drawing {
        let (width, height) = page.render_dimensions();
        let turn = Affine::rotate(-f64::from(turns) * std::f64::consts::FRAC_PI_2);
        let turned = turn.transform_rect_bbox(Rect::new(0.0, 0.0, width.into(), height.into()));
        let transform = turn.then_translate(-turned.origin().to_vec2()) * page.initial_transform(false).to_kurbo();
        let area = turned.with_origin(Point::ZERO);
        let mut canvas = Canvas { drawing: Drawing::default(), bold_fonts: &self.bold_fonts, area, spans: Vec::new() };
        let mut context = Context::new(transform, area, &self.cache, page.xref(), InterpreterSettings::default());
        interpret_page(page, &mut context, &mut canvas);
        for annotation in page.raw().get::<Array>(b"Annots").iter().flat_map(Array::filter_iter::<Dict>) {
            canvas.annotate(&annotation, transform);
        }
        canvas.drawing
    }
}

/// The interpreter tells which font program a glyph is from, but not the font's name, which says whether it is bold.
fn bold_fonts(pdf: &Pdf) -> HashSet<u128> {
    const NAMES: [&str; 9] = ["bold", "black", "heavy", "demi", "-medi", "-bd", "cmbx", "sfbx", "cmssbx"];
    const FORCE_BOLD: u32 = 1 << 18;
    let is_bold = |font: &Dict| {
        let name = font.get::<Name>(b"BaseFont").map(|name| name.as_str().to_lowercase().replace("medium", ""));
        let descendant = font.get::<Array>(b"DescendantFonts").and_then(|fonts| fonts.filter_iter::<Dict>().next());
        let descriptor = descendant.as_ref().unwrap_or(font).get::<Dict>(b"FontDescriptor").unwrap_or_default();
        name.is_some_and(|name| NAMES.iter().any(|word| name.contains(word)))
            || descriptor.get::<u32>(b"FontWeight") >= Some(600)
            || descriptor.get::<u32>(b"Flags").is_some_and(|flags| flags & FORCE_BOLD != 0)
    };
    let (cache, settings) = (FontCache::new(), InterpreterSettings::default());
    let program = |font| {
        let font = cache.font(&font, &settings.font_resolver, &settings.cmap_resolver)?;
        match font.glyph(GlyphId::NOTDEF, CharCode::default()) {
            FontGlyph::Outline(glyph) => Some(glyph.identifier().font_key()),
            FontGlyph::Type3(_) => None,
        }
    };
    let listed = pdf.pages().iter().flat_map(|page| {
        let fonts = &page.resources().fonts;
        fonts.keys().filter_map(|name| fonts.get::<Dict>(name))
    });
    let objects = pdf.objects().into_iter().filter_map(|object| object.into_dict());
    let (bold, others): (Vec<_>, Vec<_>) =
        objects.chain(listed).filter(|font| font.contains_key(b"BaseFont")).partition(is_bold);
    // One stand-in may serve for several fonts that the file does not hold.
    let [bold, others] = [bold, others].map(|fonts| fonts.into_iter().filter_map(&program).collect::<HashSet<_>>());
    &bold - &others
}

struct Canvas<'b> {
    drawing: Drawing,
    bold_fonts: &'b HashSet<u128>,
    area: Rect,
    /// Each open span of marked content: its first glyph, and the text that it says its glyphs stand for.
    spans: Vec<(usize, Option<String>)>,
}

impl Canvas<'_> {
    fn has_room(&mut self) -> bool {
        self.drawing.is_overfull |= self.drawing.glyphs.len().max(self.drawing.rules.len()) >= MARKS;
        !self.drawing.is_overfull
    }

    fn rule(&mut self, area: Rect) {
        if area.height() <= THIN && area.width() > area.height() && self.has_room() {
            self.drawing.rules.push(Rule { left: area.x0 as f32, right: area.x1 as f32, y: area.center().y as f32 });
        }
    }

    /// A reviewer's strike and a form's entry may leave their drawing to the viewer.
    fn annotate(&mut self, annotation: &Dict, transform: Affine) {
        let area = |corners: &[f64]| {
            let points = corners.as_chunks().0.iter().map(|&[x, y]| transform * Point::new(x, y));
            points.map(|point| Rect::from_points(point, point)).reduce(|a, b| a.union(b)).unwrap_or_default()
        };
        let numbers = |key: &[u8]| annotation.get::<Vec<f64>>(key);
        match annotation.get::<Name>(b"Subtype").as_deref() {
            Some(b"StrikeOut") => {
                for corners in numbers(b"QuadPoints").or_else(|| numbers(b"Rect")).unwrap_or_default().chunks(8) {
                    let line = area(corners);
                    self.rule(line.inflate(0.0, -line.height() / 2.0));
                }
            }
            Some(b"Widget") if !annotation.contains_key(b"AP") => {
                let (Some(text), Some(corners)) = (text_of(annotation, b"V"), numbers(b"Rect")) else { return };
                let field = area(&corners);
                let size = field.height().min(11.0) as f32;
                let (x, y, width) = (field.x0 as f32, field.y1 as f32 - size, field.width() as f32);
                let turns = Some(0);
                self.drawing.glyphs.push(Glyph { text, x, y, width, size, is_bold: false, is_visible: true, turns });
            }
            _ => {}
        }
    }
}

/// TeX's bitmap fonts name no letters, and number them by its T1 encoding.
fn bitmap_letters(code: u8) -> Option<String> {
    Some(match code {
        0x10..=0x11 => ["“", "”"][usize::from(code - 0x10)].into(),
        0x15..=0x16 => ["–", "—"][usize::from(code - 0x15)].into(),
        0x1b..=0x1f => ["ff", "fi", "fl", "ffi", "ffl"][usize::from(code - 0x1b)].into(),
        b'!'..=b'~' | 0xc0..=0xd6 | 0xd8..=0xde | 0xe0..=0xf6 | 0xf8..=0xfe => char::from(code).into(),
        _ => return None,
    })
}

fn text_of(dict: &Dict, key: &[u8]) -> Option<String> {
    Some(WINDOWS_1252.decode(dict.get::<object::String>(key)?.as_bytes()).0.into_owned())
}

impl<'a> Device<'a> for Canvas<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let [a, b, c, d, x, y] = transform.as_coeffs();
            if !self.area.inflate(1.0, 1.0).contains(Point::new(x, y)) || !self.has_room() {
                continue;
            }
            let (advance, is_bold, code) = match &**glyph {
                font::Glyph::Outline(glyph) => {
                    (glyph.advance_width(), self.bold_fonts.contains(&glyph.identifier().font_key()), None)
                }
                font::Glyph::Type3(glyph) => (glyph.advance_width(), false, u8::try_from(glyph.char_code()).ok()),
            };
            let text = match glyph.as_unicode() {
                Some(BfString::Char(letter)) => letter.into(),
                Some(BfString::String(letters)) => letters,
                None => code.and_then(bitmap_letters).unwrap_or(char::REPLACEMENT_CHARACTER.into()),
            };
            let quarters = b.atan2(a) / std::f64::consts::FRAC_PI_2;
            self.drawing.glyphs.push(Glyph {
                text,
                x: x as f32,
                y: y as f32,
                width: advance.unwrap_or(UNITS_PER_EM / 2.0) * a.hypot(b) as f32,
                size: ((a * d - b * c).abs() / a.hypot(b)) as f32 * UNITS_PER_EM,
                // A font with no bold face is made bold by tracing its outline.
                is_bold: is_bold || matches!(mode, DrawMode::Stroke(_)),
                is_visible: !matches!(mode, DrawMode::Invisible),
                turns: ((quarters - quarters.round()).abs() < 0.1).then(|| quarters.round().rem_euclid(4.0) as u8),
            });
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let scale = props.transform.determinant().abs().sqrt();
        if !matches!(mode, DrawMode::Stroke(stroke) if f64::from(stroke.line_width) * scale > THIN) {
            for figure in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
                self.rule(props.transform.transform_rect_bbox(figure.bounding_box()));
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let area =
            props.transform.transform_rect_bbox(Rect::new(0.0, 0.0, image.width().into(), image.height().into()));
        self.drawing.has_scan |= area.size().min_side() > SCAN;
        // Some TeX drivers draw a line as a picture.
        self.rule(area);
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.spans.push((self.drawing.glyphs.len(), properties.and_then(|dict| text_of(dict, b"ActualText"))));
    }

    fn end_marked_content(&mut self) {
        let Some((start, Some(text))) = self.spans.pop() else { return };
        let Some([first, rest @ ..]) = self.drawing.glyphs.get_mut(start..) else { return };
        // Over several lines or sizes, the glyphs say more than the text does.
        if rest.iter().all(|glyph| (glyph.y - first.y).abs() < first.size / 2.0 && glyph.size == first.size) {
            let right = rest.iter().map(|glyph| glyph.x + glyph.width).fold(first.x + first.width, f32::max);
            first.x = rest.iter().map(|glyph| glyph.x).fold(first.x, f32::min);
            (first.text, first.width) = (text, right - first.x);
            self.drawing.glyphs.truncate(start + 1);
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}

    fn pop_transparency_group(&mut self) {}
}
