//! Compile speed against code quality, as SVG. Both axes are logarithmic.

use std::fmt::{self, Write};
use std::ops::Range;

use super::Table;
use super::measure::COMPILERS;
use super::report::Ratios;

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 420.0;
/// The pixels of each axis, from its least value to its greatest.
const ACROSS: Range<f64> = 70.0..590.0;
const UP: Range<f64> = 360.0..20.0;
/// One for each target; they stay distinct to colour-blind readers.
const COLOURS: [&str; 4] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"];
const TICKS: [f64; 14] = [0.1, 0.2, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 30.0, 50.0, 100.0, 200.0];
/// By what factor an axis goes past its outermost points.
const MARGIN: f64 = 1.25;

struct Point {
    target: usize,
    compiler: usize,
    speed: f64,
    executed: f64,
}

struct Axis {
    values: Range<f64>,
    pixels: Range<f64>,
}

impl Axis {
    fn new(values: impl Iterator<Item = f64>, pixels: Range<f64>) -> Axis {
        let (least, most) = values.fold((1.0, 1.0), |(least, most), value| (value.min(least), value.max(most)));
        Axis { values: least / MARGIN..most * MARGIN, pixels }
    }

    fn pixel(&self, value: f64) -> f64 {
        let share = (value / self.values.start).ln() / (self.values.end / self.values.start).ln();
        (self.pixels.start + share * (self.pixels.end - self.pixels.start)).round()
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        TICKS.into_iter().filter(|tick| self.values.contains(tick)).map(|tick| (tick, self.pixel(tick)))
    }
}

pub(super) fn svg(tables: &[Table]) -> Result<String, fmt::Error> {
    let point = |target: usize, compiler: usize| {
        let ratios = Ratios::of(&tables[target].rows, compiler);
        Some(Point { target, compiler, speed: ratios.speed?, executed: ratios.executed? })
    };
    let points: Vec<_> =
        (0..tables.len()).flat_map(|t| (0..COMPILERS.len()).filter_map(move |c| point(t, c))).collect();
    let across = Axis::new(points.iter().map(|point| point.speed), ACROSS);
    let up = Axis::new(points.iter().map(|point| point.executed), UP);
    let style = r#"font-family="sans-serif" font-size="13" text-anchor="middle""#;
    let mut out = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" {style}>"#);
    writeln!(out, "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>")?;
    draw_axes(&mut out, &across, &up)?;
    draw_points(&mut out, &points, &across, &up)?;
    for (index, table) in tables.iter().enumerate() {
        let (x, y) = (ACROSS.end + 30.0, UP.end + 10.0 + 22.0 * index as f64);
        dot(&mut out, x, y, COLOURS[index % COLOURS.len()])?;
        text(&mut out, x + 12.0, y + 4.0, r#"text-anchor="start""#, table.target)?;
    }
    Ok(out + "</svg>\n")
}

fn draw_axes(out: &mut String, across: &Axis, up: &Axis) -> fmt::Result {
    for (tick, x) in across.ticks() {
        writeln!(out, r#"<path d="M{x} {}V{}" stroke="gainsboro"/>"#, UP.start, UP.end)?;
        text(out, x, UP.start + 18.0, "", format_args!("{tick}×"))?;
    }
    for (tick, y) in up.ticks() {
        writeln!(out, r#"<path d="M{} {y}H{}" stroke="gainsboro"/>"#, ACROSS.start, ACROSS.end)?;
        text(out, ACROSS.start - 8.0, y + 4.0, r#"text-anchor="end""#, tick)?;
    }
    text(out, ACROSS.start.midpoint(ACROSS.end), HEIGHT - 14.0, "", "compile speed (higher is better)")?;
    let title = "executed instructions (lower is better)";
    text(out, -UP.start.midpoint(UP.end), 22.0, r#"transform="rotate(-90)""#, title)
}

/// Each compiler's name goes above its points.
fn draw_points(out: &mut String, points: &[Point], across: &Axis, up: &Axis) -> fmt::Result {
    for (index, compiler) in COMPILERS.iter().enumerate() {
        let (mut count, mut sum, mut top) = (0.0, 0.0, HEIGHT);
        for point in points.iter().filter(|point| point.compiler == index) {
            let (x, y) = (across.pixel(point.speed), up.pixel(point.executed));
            dot(out, x, y, if index == 0 { "black" } else { COLOURS[point.target % COLOURS.len()] })?;
            (count, sum, top) = (count + 1.0, sum + x, y.min(top));
        }
        if count > 0.0 {
            text(
                out,
                (sum / count).round(),
                top - 12.0,
                if compiler.is_extant { r#"font-weight="bold""# } else { "" },
                compiler,
            )?;
        }
    }
    Ok(())
}

fn dot(out: &mut String, x: f64, y: f64, colour: &str) -> fmt::Result {
    writeln!(out, r#"<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>"#)
}

fn text(out: &mut String, x: f64, y: f64, style: &str, words: impl fmt::Display) -> fmt::Result {
    writeln!(out, r#"<text x="{x}" y="{y}" {style}>{words}</text>"#)
}
