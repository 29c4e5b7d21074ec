//! Panels, drawn by plotters.

use anyhow::Result;
use microbayes_host::text::printable;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::axis::Axis;
use super::panel::{Ink, Layer, Mark, Panel, Point};

const WIDTH: u32 = 1000;
const TITLE_HEIGHT: u32 = 44;
const FONT: &str = "sans-serif";

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plane<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A figure, as text. Each of the `rows` has its panels side by side.
pub(crate) fn svg(title: &str, rows: &[Vec<Panel>]) -> Result<String> {
    let height_of = |row: &Vec<Panel>| if row.len() > 2 { 210 } else { 320 };
    let height = TITLE_HEIGHT + rows.iter().map(height_of).sum::<u32>();
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        page.fill(&WHITE)?;
        page.draw(&Text::new(fitted(title, 90), (16, 14), (FONT, 24)))?;
        let mut rest = page.split_vertically(TITLE_HEIGHT).1;
        for row in rows.iter().filter(|row| !row.is_empty()) {
            let (strip, below) = rest.split_vertically(height_of(row));
            for (area, panel) in strip.split_evenly((1, row.len())).iter().zip(row) {
                if !panel.layers.is_empty() {
                    draw_panel(area, panel)?;
                }
            }
            rest = below;
        }
        page.present()?;
    }
    Ok(svg)
}

/// A user's text, cut to the room that there is for it.
fn fitted(text: &str, characters: usize) -> String {
    let text = printable(text);
    match text.char_indices().nth(characters) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}

fn draw_panel(area: &Area<'_>, panel: &Panel) -> Result<()> {
    const CHARACTER_WIDTH: u32 = 7;
    let (x, y) = (Axis::x(panel), Axis::y(panel));
    let width = area.dim_in_pixel().0;
    let y_ticks = RangedCoordf64::from(y.range()).key_points(6);
    let longest_tick = y_ticks.iter().map(|&tick| y.label(tick).len() as u32).max().unwrap_or(0);
    let label_room = if panel.y_label.is_empty() { 0 } else { 24 };
    // Stacked panels line up as long as their labels are of ordinary length.
    let left =
        (12 + label_room + CHARACTER_WIDTH * longest_tick).max(if width == WIDTH { 84 } else { 0 });
    let title = fitted(&panel.title, (width.saturating_sub(left + 30) / CHARACTER_WIDTH) as usize);
    area.draw(&Text::new(title, (left.cast_signed() + 8, 10), (FONT, 18)))?;

    let mut chart = ChartBuilder::on(area)
        .margin(8)
        .margin_top(30)
        .margin_right(20)
        .x_label_area_size(38)
        .y_label_area_size(left)
        .build_cartesian_2d(x.range(), y.range())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(RGBColor(235, 235, 235))
        .axis_style(RGBColor(150, 150, 150))
        .x_labels((width / 90).max(3) as usize)
        .y_labels(6)
        .x_label_formatter(&|&value| x.label(value))
        .y_label_formatter(&|&value| y.label(value))
        .x_desc(fitted(&panel.x_label, 40))
        .y_desc(fitted(&panel.y_label, 30))
        .label_style((FONT, 14))
        .axis_desc_style((FONT, 15))
        .draw()?;
    for layer in &panel.layers {
        draw_layer(chart.plotting_area(), layer, x, y)?;
    }

    // The legend shares the title's line, where it hides no data.
    let mut right = width.cast_signed() - 20;
    for layer in panel.layers.iter().rev().filter(|layer| !layer.legend.is_empty()) {
        let legend = fitted(&layer.legend, 24);
        right -= (CHARACTER_WIDTH * legend.chars().count() as u32 + 24).cast_signed();
        area.draw(&Rectangle::new([(right, 12), (right + 10, 22)], colour(layer).filled()))?;
        area.draw(&Text::new(legend, (right + 14, 12), (FONT, 14)))?;
    }
    Ok(())
}

fn draw_layer(plane: &Plane<'_>, layer: &Layer, x: Axis, y: Axis) -> Result<()> {
    let colour = colour(layer);
    let shown = |(at, value): Point| {
        (at.is_finite() && !value.is_nan()).then(|| (x.place(at), y.place(value)))
    };
    match &layer.mark {
        Mark::Line(points) => {
            let points: Vec<Point> = points.iter().copied().filter_map(shown).collect();
            let thickness = if points.len() > 200 { 1 } else { 2 };
            plane.draw(&PathElement::new(points, colour.stroke_width(thickness)))?;
        }
        Mark::Dots(points) => {
            for point in points.iter().copied().filter_map(shown) {
                plane.draw(&Circle::new(point, 2, colour.filled()))?;
            }
        }
        Mark::Band(spans) => {
            let lower = spans.iter().map(|span| (span.0, span.1));
            let outline = lower.chain(spans.iter().rev().map(|span| (span.0, span.2)));
            plane.draw(&Polygon::new(outline.filter_map(shown).collect::<Vec<_>>(), colour))?;
        }
        Mark::Strokes(spans) => {
            // A stroke of no length would not show.
            let least = (y.range().end - y.range().start) / 300.0;
            for &(at, lower, upper) in spans {
                if let (Some((at, lower)), Some((_, upper))) =
                    (shown((at, lower)), shown((at, upper)))
                {
                    plane.draw(&PathElement::new(
                        [(at, lower - least), (at, upper + least)],
                        colour,
                    ))?;
                }
            }
        }
        Mark::Bars(bars) => {
            for &(left, right, height) in bars {
                if let (Some(foot), Some(top)) = (shown((left, 0.0)), shown((right, height))) {
                    plane.draw(&Rectangle::new([foot, top], colour.filled()))?;
                }
            }
        }
        Mark::Rules(places) => {
            let mut pixels = std::collections::HashSet::new();
            for at in places.iter().filter(|at| at.is_finite()).map(|&at| x.place(at)) {
                let ends = [(at, y.range().start), (at, y.range().end)];
                if pixels.insert(plane.map_coordinate(&ends[0]).0) {
                    plane.draw(&PathElement::new(ends, colour))?;
                }
            }
        }
    }
    Ok(())
}

fn colour(layer: &Layer) -> RGBAColor {
    // The palette of Okabe and Ito.
    const MODELS: [RGBColor; 6] = [
        RGBColor(0, 114, 178),
        RGBColor(230, 159, 0),
        RGBColor(0, 158, 115),
        RGBColor(204, 121, 167),
        RGBColor(86, 180, 233),
        RGBColor(213, 94, 0),
    ];
    let solid = match layer.ink {
        Ink::Data => RGBColor(40, 40, 40),
        Ink::Guide => RGBColor(150, 150, 150),
        Ink::Alert => RGBColor(213, 94, 0),
        Ink::Model(part) => MODELS[part % MODELS.len()],
    };
    solid.mix(match layer.mark {
        Mark::Band(_) | Mark::Bars(_) => 0.25,
        Mark::Dots(_) | Mark::Strokes(_) => 0.6,
        Mark::Line(_) | Mark::Rules(_) => 1.0,
    })
}
