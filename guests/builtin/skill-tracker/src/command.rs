//! `hookhost skills`

use std::collections::BTreeMap;

use chrono::TimeDelta;
use clap::Parser;
use hookhost_sdk::{Result, cli, terminal, time};
use hookhost_transcript::skill_files::JOURNAL;
use hookhost_transcript::{damage, projects};
use serde::Serialize;
use serde_json::json;

use crate::config::Config;
use crate::journal::{self, Invocation, Source, short_name};
use crate::tally::{Skill, Tally};
use crate::usage::SkillUsage;
use crate::views::category_of;
use crate::{baseline, import, installed, refresh};

const TREND_DAYS: i64 = 14;
const DETAIL_ROWS: usize = 20;

/// Show which skills get used
#[derive(Parser)]
#[command(bin_name = "hookhost skills")]
struct Args {
    /// One skill in detail; or `import`, which counts past use from the archive
    #[arg(value_name = "SKILL")]
    skill: Option<String>,
    /// Only use from this date (2026-03-04) or age (7d) on
    #[arg(long, value_name = "WHEN", value_parser = time::parse_since)]
    since: Option<String>,
    /// List the skills that are installed and have not been used
    #[arg(long, conflicts_with = "skill")]
    unused: bool,
    /// Cover every project that hookhost has seen
    // The host handles this flag, and removes it from the arguments.
    #[arg(long)]
    all: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

#[derive(Serialize)]
struct Row<'a> {
    /// Set only in a report on all projects.
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a str>,
    name: &'a str,
    category: &'a str,
    #[serde(flatten)]
    usage: SkillUsage,
    /// Invocations on each of the last `TREND_DAYS` days, ending today.
    trend: Vec<u64>,
}

pub fn run(arguments: &[String]) -> Result<u8> {
    damage::end_command(cli::run("hookhost skills", arguments, |args: Args| {
        let config: Config = hookhost_sdk::config::load()?;
        if args.skill.as_deref() == Some("import") {
            let (imported, known) = import::import()?;
            refresh::for_report(&config)?;
            match args.format {
                Format::Json => {
                    cli::print_json(&json!({"imported": imported, "already_counted": known}))?
                }
                _ => cli::print(format!(
                    "Invocations imported: {imported}. Already counted: {known}."
                ))?,
            }
            return Ok(0);
        }
        let skills_of = |tally: Tally| match &args.since {
            Some(since) => tally_since(since, &tally, &config).map(|recent| recent.merged_skills()),
            None => Ok(tally.merged_skills()),
        };
        let mut reports = Vec::new();
        for project in projects::all() {
            project.enter();
            let skills = match project.name {
                Some(_) => {
                    damage::tolerate(JOURNAL, refresh::unwritten(&config).and_then(skills_of))
                }
                None => Some(skills_of(refresh::for_report(&config)?)?),
            };
            reports.extend(skills.map(|skills| (project.name, skills)));
        }
        match &args.skill {
            _ if args.unused => print_unused(&in_all(&reports, &config), args.format),
            Some(name) => print_detail(name, &in_all(&reports, &config), &config, args.format),
            None => print_overview(&reports, &config, args.format),
        }
        .map(|()| 0)
    }))
}

/// A project's skills, and its name if the report is on all projects.
type Report = (Option<String>, BTreeMap<String, Skill>);

fn in_all(reports: &[Report], config: &Config) -> BTreeMap<String, Skill> {
    let mut all = BTreeMap::<String, Skill>::new();
    for (name, skill) in reports.iter().flat_map(|(_, skills)| skills) {
        all.entry(name.clone()).or_default().absorb(skill.clone(), refresh::kept(config));
    }
    all
}

fn tally_since(since: &str, all: &Tally, config: &Config) -> Result<Tally> {
    let (mut tally, full_names) = (refresh::empty(config), all.full_names());
    let mut add = |invocation: Invocation| {
        if invocation.timestamp.as_str() >= since {
            let skill = full_names
                .get(invocation.skill.as_str())
                .map_or(invocation.skill.clone(), |n| (*n).into());
            tally.add(Invocation { skill, is_local: true, ..invocation });
        }
    };
    let earlier = damage::tolerate(baseline::FILE, baseline::read()).flatten();
    for (name, skill) in earlier.into_iter().flat_map(|usage| usage.skills) {
        for listed in skill.invocations {
            let context = listed.context.unwrap_or_default();
            let invocation = Invocation::new(
                Source::Model,
                &name,
                &context,
                &listed.session_id,
                listed.timestamp,
            );
            let duration_ms = listed.duration_ms.and_then(|ms| ms.as_u64());
            add(Invocation { success: listed.success, duration_ms, ..invocation });
        }
    }
    journal::read(0, &mut add)?;
    Ok(tally)
}

fn row<'a>(name: &'a str, skill: &Skill, config: &'a Config, most_listed: usize) -> Row<'a> {
    let days = (0..TREND_DAYS).rev().map(|ago| time::format(time::now() - TimeDelta::days(ago)));
    let trend = days.map(|time| skill.by_day.get(time::day_of(&time)).copied().unwrap_or_default());
    Row {
        project: None,
        name,
        category: category_of(name, config),
        usage: SkillUsage::of(skill, most_listed),
        trend: trend.collect(),
    }
}

fn print_overview(reports: &[Report], config: &Config, format: Format) -> Result<()> {
    let rows = reports.iter().flat_map(|(project, skills)| {
        skills
            .iter()
            .map(|(name, skill)| Row { project: project.as_deref(), ..row(name, skill, config, 0) })
    });
    let mut rows: Vec<Row> = rows.collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.usage.count));
    let total: u64 = rows.iter().map(|row| row.usage.count).sum();
    match format {
        Format::Json => cli::print_json(&json!({"total_invocations": total, "skills": rows})),
        Format::Text if rows.is_empty() => cli::print(
            "No skill use is on record. `hookhost skills import` counts past use from the archive.",
        ),
        Format::Text => print_table(&rows),
        Format::Csv => {
            #[rustfmt::skip]
            let heading = [
                "skill", "category", "count", "success_rate", "avg_duration_ms", "sessions",
                "first_used", "last_used",
            ];
            let cells = |Row { name, category, usage, .. }: &Row| {
                let number =
                    |number: Option<f64>| number.map(|n| n.to_string()).unwrap_or_default();
                vec![
                    name.to_string(),
                    category.to_string(),
                    usage.count.to_string(),
                    number(usage.success_rate),
                    number(usage.avg_duration_ms),
                    usage.sessions.len().to_string(),
                    usage.first_used.clone().unwrap_or_default(),
                    usage.last_used.clone().unwrap_or_default(),
                ]
            };
            let (heading, rows) = with_projects("project", &heading, &rows, cells);
            print_csv(&heading, rows)
        }
    }
}

fn print_table(rows: &[Row]) -> Result<()> {
    let cells = |Row { name, usage, trend, .. }: &Row| {
        vec![
            name.to_string(),
            usage.count.to_string(),
            usage.success_rate.map_or("-".into(), |rate| format!("{}%", (rate * 100.0).floor())),
            usage.avg_duration_ms.map_or("-".into(), |ms| format!("{ms:.0}")),
            usage.sessions.len().to_string(),
            usage.last_used.as_deref().map_or("-", time::day_of).into(),
            sparkline(trend),
        ]
    };
    let trend = format!("LAST {TREND_DAYS} DAYS");
    let heading = ["SKILL", "USES", "SUCCESS", "AVG MS", "SESSIONS", "LAST USED", &trend];
    let (heading, rows) = with_projects("PROJECT", &heading, rows, cells);
    cli::print_table(&heading, rows)
}

/// Builds the heading and rows, with a leading project column if any row names a project.
fn with_projects<'a>(
    title: &'a str,
    heading: &[&'a str],
    rows: &[Row],
    cells: impl Fn(&Row) -> Vec<String>,
) -> (Vec<&'a str>, Vec<Vec<String>>) {
    let title = rows.iter().any(|row| row.project.is_some()).then_some(title);
    let row = |row: &Row| row.project.map(String::from).into_iter().chain(cells(row)).collect();
    (title.into_iter().chain(heading.iter().copied()).collect(), rows.iter().map(row).collect())
}

fn sparkline(counts: &[u64]) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = counts.iter().copied().max().unwrap_or_default().max(1);
    counts.iter().map(|count| BARS[(count * 8).div_ceil(most) as usize]).collect()
}

fn print_detail(
    wanted: &str,
    skills: &BTreeMap<String, Skill>,
    config: &Config,
    format: Format,
) -> Result<()> {
    let wanted = wanted.trim_start_matches('/');
    let found = skills
        .get_key_value(wanted)
        .or_else(|| skills.iter().find(|(name, _)| short_name(name) == wanted));
    let (name, skill) = found.ok_or_else(|| {
        format!("no use of `{wanted}` is on record; `hookhost skills` lists what is")
    })?;
    let row = row(name, skill, config, config.max_invocations_per_skill);
    let newest_first = row.usage.invocations.iter().rev().map(|listed| {
        let duration = listed.duration_ms.as_ref().map(ToString::to_string).unwrap_or_default();
        let context = listed.context.clone().unwrap_or_default();
        vec![
            listed.timestamp.clone(),
            listed.session_id.clone(),
            listed.success.to_string(),
            duration,
            context,
        ]
    });
    match format {
        Format::Json => cli::print_json(&row),
        Format::Csv => print_csv(
            &["timestamp", "session_id", "success", "duration_ms", "context"],
            newest_first,
        ),
        Format::Text => {
            print_table(std::slice::from_ref(&row))?;
            cli::print("")?;
            cli::print_table(
                &["TIME", "SESSION", "SUCCESS", "MS", "ARGUMENTS"],
                newest_first.take(DETAIL_ROWS),
            )
        }
    }
}

fn print_unused(skills: &BTreeMap<String, Skill>, format: Format) -> Result<()> {
    let mut unused = installed::all();
    let local: Vec<String> = unused.iter().map(|skill| skill.name.clone()).collect();
    unused.retain(|skill| {
        let short = short_name(&skill.name);
        let is_used_by_short_name =
            skills.contains_key(short) && !local.iter().any(|name| name == short);
        !skills.contains_key(&skill.name) && !is_used_by_short_name
    });
    let rows =
        unused.iter().map(|skill| vec![skill.name.clone(), skill.scope.into(), skill.path.clone()]);
    match format {
        Format::Json => cli::print_json(&unused),
        Format::Csv => print_csv(&["skill", "scope", "path"], rows),
        Format::Text if unused.is_empty() => cli::print("No installed skill is unused."),
        Format::Text => cli::print_table(&["SKILL", "SCOPE", "PATH"], rows),
    }
}

fn print_csv(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    // A spreadsheet would run a cell that starts like a formula.
    let inert = |cell: &String| {
        let quote = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        format!("{quote}{}", cli::printable(cell))
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(heading)?;
    rows.into_iter().try_for_each(|row| writer.write_record(row.iter().map(inert)))?;
    Ok(terminal::write_stdout(&writer.into_inner().map_err(|error| error.to_string())?)?)
}
