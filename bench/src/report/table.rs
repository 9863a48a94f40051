//! A Markdown table that also reads well in a terminal.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A head and rows of text.
#[derive(Serialize, Deserialize)]
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these columns.
    pub fn new(head: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { rows: vec![head.into_iter().map(Into::into).collect()] }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        // A cell may hold a file's name, which must not end the cell or drive a terminal.
        let plain = |cell: String| cell.replace(char::is_control, " ").replace('|', "\\|");
        self.rows.push(cells.into_iter().map(|cell| plain(cell).replace('<', "&lt;")).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = |index: usize| self.rows.iter().filter_map(move |row| row.get(index));
        let layout = |index| {
            let width = column(index).map(|cell| cell.chars().count()).max().unwrap_or(0).max(3);
            let figures = column(index)
                .skip(1)
                .all(|cell| cell.chars().count() < 16 && !cell.starts_with(char::is_alphabetic));
            (width, figures)
        };
        let columns: Vec<_> = (0..self.rows[0].len()).map(layout).collect();
        for (index, row) in self.rows.iter().enumerate() {
            for (cell, &(width, figures)) in row.iter().zip(&columns) {
                if figures {
                    write!(f, "| {cell:>width$} ")
                } else {
                    write!(f, "| {cell:width$} ")
                }?;
            }
            writeln!(f, "|")?;
            if index == 0 {
                for &(width, figures) in &columns {
                    write!(f, "|-{}{}", "-".repeat(width), if figures { ':' } else { '-' })?;
                }
                writeln!(f, "|")?;
            }
        }
        Ok(())
    }
}
