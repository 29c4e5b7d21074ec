//! The report: one page with no script, which fetches nothing.

use std::fmt::Write;

use anyhow::Result;
use microbayes_diagnostics::ParameterSummary;
use microbayes_host::diagnosis::Findings;
use microbayes_host::text::printable;
use microbayes_io::draws::Parameter;
use rayon::prelude::*;

use super::figure;
use super::table::{HEADINGS, cells};

/// The parameters that get plots, the worst first.
const MAX_FIGURES: usize = 12;
/// The parameters that get a row in the table.
const MAX_ROWS: usize = 2000;

pub(crate) fn html(findings: &Findings, parameters: &[Parameter]) -> Result<String> {
    let summary = &findings.summary;
    let worst_first = summary.worst_first();
    let draw = |&index: &usize| figure::svg(summary, parameters, index);
    let plotted = &worst_first[..worst_first.len().min(MAX_FIGURES)];
    // Two at a time for each thread, as in the summary, so that memory stays within its bound.
    let figures: Vec<_> = plotted.par_iter().with_min_len(2).map(draw).collect::<Result<_>>()?;
    let ranked: Vec<_> = worst_first.iter().map(|&index| &summary.parameters[index]).collect();

    let mut page = include_str!("head.html").to_owned();
    write_verdict(&mut page, findings)?;
    write_table(&mut page, &ranked)?;
    writeln!(page, "<h2>Plots</h2>")?;
    if ranked.len() > MAX_FIGURES {
        writeln!(
            page,
            "<p>Of the {MAX_FIGURES} worst parameters. Choose others with <code>--only</code>.</p>"
        )?;
    }
    if findings.chains() > figure::MAX_CHAINS {
        writeln!(page, "<p>The first {} chains are drawn.</p>", figure::MAX_CHAINS)?;
    }
    for (rank, (parameter, figure)) in ranked.iter().zip(figures).enumerate() {
        write_figure(&mut page, rank, parameter, figure)?;
    }
    Ok(page + "</body>\n</html>\n")
}

/// Any text, as the content of an element.
fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}

fn write_verdict(page: &mut String, findings: &Findings) -> Result<()> {
    let class = if findings.warnings.is_empty() { "fine" } else { "doubted" };
    writeln!(page, "<h1>Diagnostics of {}</h1>", findings.extent())?;
    writeln!(
        page,
        "<div class=\"verdict {class}\"><p><b>{}</b></p><ul>",
        escaped(&findings.verdict())
    )?;
    for warning in &findings.warnings {
        writeln!(page, "<li>{}</li>", escaped(warning))?;
    }
    writeln!(page, "</ul></div>")?;
    let notes = findings.notes.iter().map(|note| format!("Note: {note}."));
    for remark in findings.precision().into_iter().chain(notes) {
        writeln!(page, "<p>{}</p>", escaped(&remark))?;
    }
    Ok(())
}

fn write_table(page: &mut String, ranked: &[&ParameterSummary]) -> Result<()> {
    writeln!(page, "<h2>Parameters, the worst first</h2>")?;
    if ranked.len() > MAX_ROWS {
        writeln!(
            page,
            "<p>The {MAX_ROWS} worst of {}. The command prints them all.</p>",
            ranked.len()
        )?;
    }
    let headings = HEADINGS.join("<th>");
    writeln!(page, "<div class=\"scroll\" tabindex=\"0\"><table><thead><tr><th>{headings}<tbody>")?;
    for (rank, parameter) in ranked.iter().take(MAX_ROWS).enumerate() {
        let [mut name, numbers @ ..] = cells(parameter).map(|cell| escaped(&cell));
        if rank < MAX_FIGURES {
            name = format!("<a href=\"#plots-{rank}\">{name}</a>");
        }
        let class = if parameter.concerns.is_empty() { "" } else { " class=\"doubted\"" };
        writeln!(page, "<tr{class}><td>{name}<td>{}", numbers.join("<td>"))?;
    }
    Ok(writeln!(page, "</table></div>")?)
}

fn write_figure(
    page: &mut String,
    rank: usize,
    parameter: &ParameterSummary,
    svg: Option<String>,
) -> Result<()> {
    let no_plot = || format!("<p><b>{}</b> cannot be drawn.</p>", escaped(&parameter.name));
    writeln!(page, "<figure id=\"plots-{rank}\">{}", svg.unwrap_or_else(no_plot))?;
    if !parameter.concerns.is_empty() {
        let concerns: Vec<_> = parameter.concerns.iter().map(ToString::to_string).collect();
        writeln!(
            page,
            "<figcaption class=\"doubted\">Not trusted: {}.</figcaption>",
            escaped(&concerns.join("; "))
        )?;
    }
    Ok(writeln!(page, "</figure>")?)
}
