//! The report in a terminal.

use unicode_width::UnicodeWidthStr;

use super::sections::{Part, Table, evidence, recommendation};
use crate::limits::report::Report;
use crate::terminal::inert;

const COLUMNS: usize = 96;

/// The recommendation comes last, where the prompt leaves it in view.
pub fn text(report: &Report) -> String {
    let mut text = String::new();
    for section in evidence(report).into_iter().chain([recommendation(report)]) {
        text += &format!("{}\n\n", section.heading);
        for part in &section.parts {
            match part {
                Part::Text(words) => paragraph("  ", words, &mut text),
                Part::Warning(words) => paragraph("! ", words, &mut text),
                Part::Table(rows) => table(rows, &mut text),
                Part::Plot(_) => continue,
            }
            text.push('\n');
        }
    }
    text
}

fn paragraph(lead: &str, words: &str, text: &mut String) {
    let options = textwrap::Options::new(COLUMNS).initial_indent(lead).subsequent_indent("  ");
    *text += &textwrap::fill(&inert(words), options);
    text.push('\n');
}

fn table(table: &Table, text: &mut String) {
    let rows: Vec<Vec<_>> =
        table.rows.iter().map(|row| row.iter().map(|cell| inert(cell)).collect()).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(widest).collect();
    for (index, row) in rows.iter().enumerate() {
        let mut line = String::from(if table.chosen == Some(index) { "> " } else { "  " });
        for (column, cell) in row.iter().enumerate() {
            let gap = " ".repeat(widths[column] - cell.width());
            let left = table.words.contains(&column);
            line += &if left { format!("{cell}{gap}  ") } else { format!("{gap}{cell}  ") };
        }
        *text += line.trim_end();
        text.push('\n');
    }
}
