//! The page's two charts. They are boxes of HTML, so that their text keeps its size at any width.

use std::collections::BTreeMap;

use hookhost_sdk::time;
use hookhost_transcript::prices::dollars;

use super::session::Session;
use super::whole::Report;
use crate::commands::html::excerpt;
use crate::commands::markup::escaped;

/// The seconds between two ticks. The shortest that gives few enough ticks is used.
#[rustfmt::skip]
const TICK_STEPS: [i64; 14] = [
    1, 5, 15, 60, 300, 900, 1_800, 3_600, 10_800, 21_600, 43_200, DAY, 2 * DAY, 7 * DAY,
];
const DAY: i64 = 86_400;
const MOST_TICKS: i64 = 4;
/// `report.css` has this many colours. The last is for all further models.
const COLOURS: usize = 7;

/// A lane for each session, oldest first.
pub fn time_axis(report: &Report) -> String {
    let seconds = |time: &str| time::parse(time.max(&report.since)).unwrap_or_default().timestamp();
    let lane =
        |(index, it): (usize, &Session)| (seconds(&it.started_at), seconds(&it.ended_at), index);
    let mut lanes = Vec::from_iter(report.sessions.iter().enumerate().map(lane));
    lanes.sort();
    let start = lanes.first().map_or(0, |(start, ..)| *start);
    let end = lanes.iter().map(|(_, end, _)| *end).fold(start + 1, i64::max);
    let share = |seconds: i64| format!("{:.2}%", 100.0 * seconds as f64 / (end - start) as f64);

    let least = (end - start) / MOST_TICKS + 1;
    let step =
        TICK_STEPS.into_iter().find(|step| *step >= least).unwrap_or((least / DAY + 1) * DAY);
    let form = match step {
        ..60 => "%H:%M:%S",
        60..21_600 => "%H:%M",
        21_600..DAY => "%a %Hh",
        _ if end - start > 300 * DAY => "%Y-%m",
        _ => "%b %-d",
    };
    let ticks = ((start + step - 1) / step..=end / step).map(|count| {
        let label = time::from_ms((count * step * 1_000).cast_unsigned()).format(form);
        format!("<span style=\"left:{}\">{label}</span>", share(count * step - start))
    });
    let mut html =
        format!("<div class=\"chart\"><div class=\"ticks\">{}</div>", ticks.collect::<String>());
    for (from, to, index) in lanes {
        let session = &report.sessions[index];
        let (class, mark) =
            if session.needs_the_user() { ("urgent", "Needs you: ") } else { ("colour-0", "") };
        html += &format!(
            "<a href=\"#session-{index}\"><b>{mark}</b><span class=\"facts\">{}</span> {}</a><div class=\"track\"><i class=\"{class}\" style=\"left:{};width:{}\"></i></div><span>{}</span>",
            escaped(session.client.as_deref().unwrap_or_default()),
            excerpt(session.title(), 100),
            share(from - start),
            share(to - from),
            session.cost,
        );
    }
    html + "</div>"
}

/// A bar for each day, with a part for each model.
pub fn costs(sessions: &[Session]) -> String {
    let (mut days, mut models) =
        (BTreeMap::<&str, BTreeMap<&str, f64>>::new(), BTreeMap::<&str, f64>::new());
    for (day, of_day) in sessions.iter().flat_map(|session| &session.cost_usd_by_day) {
        for (model, cost) in of_day {
            *days.entry(day).or_default().entry(model).or_default() += cost;
            *models.entry(model).or_default() += cost;
        }
    }
    let mut models = Vec::from_iter(models);
    models.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let coloured = || models.iter().enumerate().map(|(rank, it)| (rank.min(COLOURS - 1), it));
    let dearest = days.values().map(|day| day.values().sum()).fold(0.0, f64::max);
    let mut html = String::from("<div class=\"chart days\">");
    for (day, of_day) in &days {
        let part = |(colour, (model, _)): (usize, &(&str, f64))| {
            let cost = of_day.get(model)?;
            let (width, title) =
                (100.0 * cost / dearest, escaped(&format!("{model}: {}", dollars(*cost))));
            Some(format!(
                "<i class=\"colour-{colour}\" style=\"width:{width:.2}%\" title=\"{title}\"></i>"
            ))
        };
        let (parts, sum) =
            (coloured().filter_map(part).collect::<String>(), dollars(of_day.values().sum()));
        html += &format!(
            "<span>{}</span><div class=\"stack\">{parts}</div><span>{sum}</span>",
            escaped(day)
        );
    }
    let key = |(colour, (model, cost)): (usize, &(&str, f64))| {
        format!("<li><i class=\"colour-{colour}\"></i> {} {}", excerpt(model, 100), dollars(*cost))
    };
    format!("{html}</div><ul class=\"legend\">{}</ul>", coloured().map(key).collect::<String>())
}
