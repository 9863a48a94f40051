//! A section's findings, saved under the target folder and written into PERF.md.

mod machine;
mod plot;
mod table;
pub mod units;
mod verdict;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::programs::repository;
pub use plot::Plot;
pub use table::Table;
pub use verdict::{Goal, Verdict, each_verdict};

/// What one section found.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// Its targets.
    pub verdicts: Vec<Verdict>,
    tables: Vec<(String, Table)>,
    plots: Vec<Plot>,
}

impl Findings {
    /// Adds a table, under a line that says what its figures are.
    pub fn table(mut self, caption: &str, table: Table) -> Self {
        self.tables.push((caption.into(), table));
        self
    }

    /// Adds a plot.
    pub fn plot(mut self, plot: Plot) -> Self {
        self.plots.push(plot);
        self
    }

    /// Judges the engine's figure on a tree of this many elements, beside its peer's.
    pub fn judge(&mut self, what: &str, elements: usize, goal: Goal, [engine, peer]: [f64; 2]) {
        self.verdicts.push(Verdict::new(what, Some(elements), goal, engine, peer));
    }

    /// The tables, as Markdown.
    pub fn text(&self) -> String {
        let tables = self.tables.iter().map(|(caption, table)| format!("{caption}\n\n{table}"));
        tables.collect::<Vec<_>>().join("\n")
    }
}

fn saved_path(section: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name("perf").join(section).with_extension("json"))
}

/// Keeps a section's findings for [`rewrite`].
pub fn save(section: &str, findings: &Findings, corpus: Option<&Path>) -> Result<()> {
    let path = saved_path(section)?;
    fs::create_dir_all(path.parent().context("the program is in no folder")?)?;
    Ok(fs::write(path, serde_json::to_vec(&(machine::describe(corpus)?, findings))?)?)
}

/// What a section was last measured on, and what it found.
pub fn load(section: &str) -> Result<(String, Findings)> {
    let saved = fs::read(saved_path(section)?)
        .with_context(|| format!("the section {section} has no saved results: run it first"))?;
    Ok(serde_json::from_slice(&saved)?)
}

/// Replaces what stands between PERF.md's markers, and draws the plots.
pub fn rewrite<'a>(sections: impl Iterator<Item = &'a str>) -> Result<()> {
    let path = repository().join("PERF.md");
    let mut page = fs::read_to_string(&path)?;
    let (mut verdicts, mut plots, mut setting) = (Vec::new(), Vec::new(), None);
    for section in sections {
        let (machine, findings) = load(section)?;
        ensure!(
            *setting.get_or_insert_with(|| machine.clone()) == machine,
            "{section} was measured with other workloads or versions than the sections before it"
        );
        let images =
            findings.plots.iter().map(|plot| format!("![{}]({})\n\n", plot.title, plot.file));
        page = replace(&page, section, &(images.collect::<String>() + &findings.text()))?;
        verdicts.extend(findings.verdicts);
        plots.extend(findings.plots);
    }
    page = replace(&page, "targets", &verdict::each_target(&verdicts).to_string())?;
    page = replace(&page, "machine", &setting.unwrap_or_default())?;
    fs::create_dir_all(repository().join("docs/perf"))?;
    plots.iter().try_for_each(|plot| plot.draw(repository()))?;
    Ok(fs::write(path, page)?)
}

/// Puts `text` between the markers `<!-- begin NAME -->` and `<!-- end NAME -->`.
fn replace(page: &str, name: &str, text: &str) -> Result<String> {
    let (begin, end) = (format!("<!-- begin {name} -->"), format!("<!-- end {name} -->"));
    let parts =
        page.split_once(&begin).and_then(|(head, rest)| Some((head, rest.split_once(&end)?.1)));
    let (head, tail) = parts.with_context(|| format!("the page lacks {begin} or {end}"))?;
    Ok(format!("{head}{begin}\n\n{text}\n{end}{tail}"))
}
