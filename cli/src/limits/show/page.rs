//! The report as one page that loads nothing and runs nothing.

use std::fmt::Write;

use super::plot;
use super::sections::{Part, Table, evidence, recommendation};
use crate::limits::report::Report;
use crate::terminal::inert;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Size bounds for the Ambient Context Protocol</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2024; background: #fff; max-width: 1080px; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.15rem; margin-top: 2.5rem; border-bottom: 1px solid #d5d9de }
p { max-width: 52rem }
svg { max-width: 100%; height: auto }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #eceef1 }
.words { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 9rem }
.chosen { background: #e3f3ea; font-weight: 600 }
.warning { background: #fff6e0; border-left: 4px solid #e69f00; padding: .4rem .8rem }
</style>
<h1>Size bounds for the Ambient Context Protocol</h1>
"#;

pub fn page(report: &Report) -> anyhow::Result<String> {
    let mut page = String::from(HEAD);
    for section in [recommendation(report)].into_iter().chain(evidence(report)) {
        writeln!(page, "<h2>{}</h2>", escape(&section.heading))?;
        for part in &section.parts {
            match part {
                Part::Text(words) => writeln!(page, "<p>{}</p>", escape(words))?,
                Part::Warning(words) => writeln!(page, "<p class=warning>{}</p>", escape(words))?,
                Part::Table(rows) => table(rows, &mut page)?,
                Part::Plot(quantity) => page += &plot(report, *quantity)?,
            }
        }
    }
    Ok(page + "</html>\n")
}

fn table(table: &Table, page: &mut String) -> std::fmt::Result {
    *page += "<div class=table><table>\n";
    for (index, row) in table.rows.iter().enumerate() {
        *page += if table.chosen == Some(index) { "<tr class=chosen>" } else { "<tr>" };
        for (column, cell) in row.iter().enumerate() {
            let tag = if index == 0 { "th" } else { "td" };
            let class = if table.words.contains(&column) { " class=words" } else { "" };
            write!(page, "<{tag}{class}>{}</{tag}>", escape(cell))?;
        }
        *page += "</tr>\n";
    }
    writeln!(page, "</table></div>")
}

/// For text between tags. Nothing from outside goes into an attribute.
fn escape(text: &str) -> String {
    inert(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
