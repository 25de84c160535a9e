//! Figures, and the table that sets each beside its peer.

use std::fmt;
use std::time::Duration;

pub(crate) fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// By nearest rank, so the answer is always a figure that was measured.
pub(crate) fn percentile(figures: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut figures: Vec<_> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() * percent).div_ceil(100) - 1]
}

pub(crate) fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    percentile(figures, 50)
}

/// A Markdown table. Each row is also shown as it is measured.
#[derive(Default)]
pub(crate) struct Figures(Vec<String>);

impl Figures {
    /// A figure that should be at most `most` times that of `peer`.
    pub(crate) fn beside(&mut self, work: &str, unit: &str, rota: f64, (peer, theirs): (&str, f64), most: f64) {
        let figure = format!("{} {unit}", short(rota));
        let beside = format!("{} {unit}, {peer}", short(theirs));
        self.add([work, &figure, &beside, &ratio(rota / theirs), &ratio(most)], rota / theirs <= most);
    }

    /// A figure that should be under `limit`.
    pub(crate) fn under(&mut self, work: &str, unit: &str, rota: f64, limit: f64) {
        self.add([work, &format!("{} {unit}", short(rota)), "", "", &format!("{limit} {unit}")], rota < limit);
    }

    fn add(&mut self, cells: [&str; 5], is_met: bool) {
        let row = format!("| {} | {} |", cells.join(" | "), if is_met { "yes" } else { "**no**" });
        eprintln!("{row}");
        self.0.push(row);
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Work | Rota | Beside | Ratio | At most | Met |\n|---|---|---|---|---|---|")?;
        self.0.iter().try_for_each(|row| writeln!(f, "{row}"))
    }
}

fn short(figure: f64) -> String {
    match figure {
        ..10.0 => format!("{figure:.2}"),
        ..100.0 => format!("{figure:.1}"),
        _ => format!("{figure:.0}"),
    }
}

fn ratio(ratio: f64) -> String {
    if ratio < 0.2 { format!("1/{:.0}", (1.0 / ratio + 1e-9).floor()) } else { format!("{ratio:.2}") }
}
