//! The makers' list prices for the models that the clients use.
//!
//! The figures are from genai-prices 0.4.2, and those for fast mode also from Anthropic's
//! documentation. Sonnet 4 has the long-request surcharge of Sonnet 4.5, as in ccusage.

use super::rates::Rates;

/// The day on which the table was last checked.
pub const AS_OF: &str = "2027-01-02";

#[derive(Clone, Copy)]
struct Row {
    /// Plain names, with spaces between them.
    names: &'static str,
    /// The first day on which the row no longer holds. The next row of that name then does.
    until: Option<&'static str>,
    rates: Rates,
    /// Above this length of prompt, the input costs so many times as much, and the output so many.
    long: Option<(u64, f64, f64)>,
    /// In fast mode, all costs so many times as much.
    fast: Option<f64>,
}

/// Dollars for a million tokens of input, of output, and of input that is read from the cache.
const fn row(names: &'static str, input: f64, output: f64, cache_read: f64) -> Row {
    Row { names, until: None, rates: Rates::new(input, output, cache_read), long: None, fast: None }
}

impl Row {
    const fn until(self, day: &'static str) -> Self {
        Self { until: Some(day), ..self }
    }

    /// The usual surcharge for a prompt above this length.
    const fn long(self, above: u64) -> Self {
        Self { long: Some((above, 2.0, 1.5)), ..self }
    }

    const fn fast(self, factor: f64) -> Self {
        Self { fast: Some(factor), ..self }
    }
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("claude-3-5-haiku", 0.8, 4.0, 0.08),
    row("claude-haiku-4-5", 1.0, 5.0, 0.1),
    Row { long: Some((100_000, 5.0, 5.0)), ..row("claude-haiku-5-5", 0.1, 0.5, 0.01) },
    row("claude-3-5-sonnet claude-3-7-sonnet", 3.0, 15.0, 0.3),
    row("claude-sonnet-4 claude-sonnet-4-0 claude-4-sonnet claude-sonnet-4-5", 3.0, 15.0, 0.3).long(200_000),
    row("claude-sonnet-4-6", 3.0, 15.0, 0.3).long(200_000).until("2026-03-13"),
    row("claude-sonnet-4-6", 3.0, 15.0, 0.3),
    row("claude-sonnet-5", 2.0, 10.0, 0.2),
    row("claude-sonnet-5-5 claude-sonnet-5-6", 2.0, 10.0, 0.1),
    row("claude-3-opus claude-opus-4 claude-opus-4-0 claude-4-opus claude-opus-4-1", 15.0, 75.0, 1.5),
    row("claude-opus-4-5", 5.0, 25.0, 0.5),
    row("claude-opus-4-6", 5.0, 25.0, 0.5).fast(6.0).long(200_000).until("2026-03-13"),
    row("claude-opus-4-6 claude-opus-4-7", 5.0, 25.0, 0.5).fast(6.0),
    row("claude-opus-4-8 claude-opus-5", 5.0, 25.0, 0.5).fast(2.0),
    row("claude-opus-5-5 claude-opus-5-6", 4.0, 20.0, 0.2).fast(2.0),
    row("claude-fable-5", 10.0, 50.0, 1.0),
    row("claude-fable-5-1", 10.0, 50.0, 0.25),
    row("claude-fable-5-2 claude-mythos-5-2", 8.0, 40.0, 0.2).fast(2.0),

    row("gpt-4o", 2.5, 10.0, 1.25),
    row("gpt-4o-mini", 0.15, 0.6, 0.075),
    row("o3", 10.0, 40.0, 2.5).until("2025-06-10"),
    row("gpt-4-1 o3", 2.0, 8.0, 0.5),
    row("gpt-4-1-mini", 0.4, 1.6, 0.1),
    row("o4-mini", 1.1, 4.4, 0.275),
    row("codex-mini", 1.5, 6.0, 0.375),
    row("gpt-5 gpt-5-codex gpt-5-1 gpt-5-1-codex gpt-5-1-codex-max", 1.25, 10.0, 0.125),
    row("gpt-5-mini gpt-5-1-codex-mini", 0.25, 2.0, 0.025),
    row("gpt-5-nano", 0.05, 0.4, 0.005),
    row("gpt-5-2 gpt-5-2-codex gpt-5-3 gpt-5-3-codex", 1.75, 14.0, 0.175),
    row("gpt-5-4", 2.5, 15.0, 0.25).long(272_000),
    row("gpt-5-4-mini", 0.75, 4.5, 0.075),
    row("gpt-5-4-nano", 0.2, 1.25, 0.02),
    row("gpt-5-6 gpt-5-6-sol", 5.0, 30.0, 0.5).long(272_000).until("2026-08-21"),
    row("gpt-5-6 gpt-5-6-sol", 4.0, 20.0, 0.4).long(272_000).until("2026-12-01"),
    row("gpt-5-5 gpt-5-5-codex gpt-5-6 gpt-5-6-sol", 5.0, 30.0, 0.5).long(272_000),
    row("gpt-5-6-terra", 2.5, 15.0, 0.25).long(272_000).until("2026-07-30"),
    row("gpt-5-6-terra", 2.0, 12.0, 0.2).long(272_000),
    row("gpt-5-6-luna", 1.0, 6.0, 0.1).long(272_000).until("2026-07-30"),
    row("gpt-5-6-luna", 0.2, 1.2, 0.02).long(272_000),
    row("gpt-6-luna", 0.1, 0.5, 0.01).long(272_000),
    row("gpt-6-1-terra", 1.0, 5.0, 0.05).long(272_000),
    row("gpt-6-sol", 2.0, 10.0, 0.2).long(272_000),
    row("gpt-6-1-sol gpt-6-2-sol", 2.0, 10.0, 0.1).long(272_000),
    row("gpt-6-astra", 10.0, 50.0, 1.0).long(272_000),
    row("gpt-6-2-astra gpt-6-3-astra", 8.0, 40.0, 0.4).long(272_000),

    row("gemini-2-0-flash", 0.1, 0.4, 0.025),
    row("gemini-2-5-flash-lite", 0.1, 0.4, 0.01),
    row("gemini-2-5-flash gemini-3-5-flash-lite", 0.3, 2.5, 0.03),
    // Since that day, Google has served and billed it as 3.8 Flash.
    row("gemini-2-5-pro", 1.25, 10.0, 0.125).long(200_000).until("2026-12-01"),
    row("gemini-3-flash", 0.5, 3.0, 0.05),
    row("gemini-3-pro gemini-3-1-pro", 2.0, 12.0, 0.2).long(200_000),
    row("gemini-3-1-flash-lite", 0.25, 1.5, 0.025),
    row("gemini-3-5-flash", 1.5, 9.0, 0.15),
    row("gemini-2-5-pro gemini-3-6-flash gemini-3-7-flash gemini-3-8-flash", 0.75, 3.75, 0.075).until("2027-01-01"),
    row("gemini-2-5-pro gemini-3-6-flash gemini-3-7-flash gemini-3-8-flash", 1.5, 7.5, 0.15),
    row("gemini-4-hydrogen", 1.5, 7.5, 0.075),
    row("gemini-4-neon", 3.0, 15.0, 0.15),
    row("gemini-4-argon gemini-4-carbon", 2.0, 10.0, 0.1).until("2026-12-01"),
    row("gemini-4-argon gemini-4-carbon", 4.0, 20.0, 0.2),
];

/// The rates of a model on a day, for a prompt that is longer than `above`.
pub fn rates(name: &str, day: &str, above: u64) -> Option<Rates> {
    let model = name.strip_suffix("-fast").unwrap_or(name);
    let holds = |row: &&Row| {
        row.names.split(' ').any(|known| known == model) && row.until.is_none_or(|end| day < end)
    };
    let Row { rates, long, fast, .. } = *ROWS.iter().find(holds)?;
    let speed = if model == name { 1.0 } else { fast? };
    let (_, input, output) = long.filter(|(start, ..)| above >= *start).unwrap_or((0, 1.0, 1.0));
    let (input, output) = (speed * input, speed * output);
    Some(Rates::new(input * rates.input, output * rates.output, input * rates.cache_read))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meter::TIERS;

    #[test]
    fn every_row_can_be_reached_and_every_model_has_a_price_today() {
        for (index, row) in ROWS.iter().enumerate() {
            assert!(row.long.is_none_or(|(above, ..)| TIERS.contains(&above)), "{}", row.names);
            for name in row.names.split(' ') {
                assert!(!name.contains(['.', '/']), "{name}");
                assert!(rates(name, "9999", 0).is_some(), "{name}");
                let mut earlier =
                    ROWS[..index].iter().filter(|it| it.names.split(' ').any(|it| it == name));
                let end = row.until.unwrap_or("9999");
                assert!(earlier.all(|it| it.until.is_some_and(|until| until < end)), "{name}");
            }
        }
    }
}
