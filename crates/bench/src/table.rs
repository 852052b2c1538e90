use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use crate::Outcome;

/// A Markdown table whose first column is a label.
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self { rows: vec![headings.iter().map(ToString::to_string).collect()] }
    }

    /// A NaN leaves its cell empty.
    pub fn row(&mut self, label: &str, figures: impl IntoIterator<Item = f64>) {
        self.rows.push([label.to_owned()].into_iter().chain(figures.into_iter().map(three_digits)).collect());
    }

    /// Puts the table between `<!-- name -->` and the next `<!-- end -->`, on the page that has that mark.
    pub fn replace_in(&self, pages: &[PathBuf], name: &str) -> Outcome<()> {
        let marker = format!("<!-- {name} -->\n");
        for page in pages {
            if let Some((before, rest)) = std::fs::read_to_string(page)?.split_once(&marker)
                && let Some((_, after)) = rest.split_once("<!-- end -->")
            {
                return Ok(std::fs::write(page, format!("{before}{marker}{self}<!-- end -->{after}"))?);
            }
        }
        Err(format!("no page has a place for `{name}`").into())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, row) in self.rows.iter().enumerate() {
            writeln!(f, "| {} |", row.join(" | "))?;
            if index == 0 {
                writeln!(f, "|---|{}", "--:|".repeat(row.len() - 1))?;
            }
        }
        Ok(())
    }
}

pub fn three_digits(figure: f64) -> String {
    match figure.abs() {
        _ if figure.is_nan() => String::new(),
        100.0.. | 0.0 => format!("{figure:.0}"),
        10.0.. => format!("{figure:.1}"),
        _ => format!("{figure:.2}"),
    }
}

/// The result, and the microseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    (result, start.elapsed().as_secs_f64() * 1e6)
}

pub fn geometric_mean(figures: impl Iterator<Item = f64>) -> f64 {
    let logs: Vec<f64> = figures.filter(|figure| !figure.is_nan()).map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

pub fn percentile(figures: &[f64], share: f64) -> f64 {
    let mut sorted = figures.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
