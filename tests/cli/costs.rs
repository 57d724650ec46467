//! What sessions cost. Each expected sum is worked out from the maker's price list.

use serde_json::{Value, json};

use crate::support::records::*;
use crate::support::*;

fn stats_of(project: &Project, transcript: &str) -> Value {
    project.write("~/session.jsonl", transcript);
    project.ok(&format!("archive import {}", project.path("~/session.jsonl").display()));
    project.ok("archive stats --format json").json()
}

#[track_caller]
fn cost_on(day: &str, model: &str, usage: Value) -> Value {
    let message = json!({"id": "m", "model": model, "usage": usage});
    let record = json!({"type": "assistant", "uuid": "u", "timestamp": format!("{day}T10:00:00Z"), "message": message});
    stats_of(&Project::native(), &as_lines([record]))["cost_usd"].take()
}

#[track_caller]
fn cost(model: &str, usage: Value) -> Value {
    cost_on("2026-10-01", model, usage)
}

#[test]
fn each_kind_of_token_has_its_own_rate() {
    let writes = json!({"ephemeral_5m_input_tokens": 30_000, "ephemeral_1h_input_tokens": 10_000});
    let cases = [
        (json!({"input_tokens": 100_000}), 0.5),
        (json!({"output_tokens": 10_000}), 0.25),
        (json!({"cache_read_input_tokens": 100_000}), 0.05),
        (json!({"cache_creation_input_tokens": 40_000}), 0.25),
        (json!({"cache_creation_input_tokens": 40_000, "cache_creation": writes}), 0.2875),
        (json!({"server_tool_use": {"web_search_requests": 3}}), 0.03),
        (json!({"output_tokens": 10_000, "speed": "fast"}), 1.5),
    ];
    for (usage, dollars) in cases {
        assert_eq!(cost("claude-opus-4-7", usage.clone()), dollars, "{usage}");
    }
}

#[test]
fn a_long_prompt_makes_its_whole_request_dearer_while_the_surcharge_holds() {
    let usage = |cached: u64| json!({"input_tokens": 100_000, "cache_read_input_tokens": cached, "output_tokens": 1_000});
    assert_eq!(cost("claude-sonnet-4-5", usage(100_000)), 0.345);
    assert_eq!(cost("claude-sonnet-4-5", usage(110_000)), 0.6885);
    assert_eq!(cost_on("2026-03-12", "claude-sonnet-4-6", usage(110_000)), 0.6885);
    assert_eq!(cost_on("2026-03-13", "claude-sonnet-4-6", usage(110_000)), 0.348);
    // Many short requests never add up to a long one.
    let short = |number| billed(number, 0, "claude-sonnet-4-5", json!({"input_tokens": 150_000}));
    assert_eq!(stats_of(&Project::native(), &(short(1) + &short(2)))["cost_usd"], 0.9);
}

#[test]
fn a_model_is_known_under_any_providers_name_and_never_by_a_neighbours() {
    let usage = || json!({"input_tokens": 100_000});
    #[rustfmt::skip]
    let names = [
        "claude-sonnet-4-5-20250929", "claude-sonnet-4.5", "anthropic/claude-sonnet-4.5", "claude-sonnet-4-5[1m]",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5@20250929",
    ];
    names.into_iter().for_each(|name| assert_eq!(cost(name, usage()), 0.3, "{name}"));
    assert_eq!(cost("gpt-5.2-2025-12-11", usage()), 0.175);
    assert_eq!(cost("gemini-3-pro-preview", usage()), 0.2);
    for name in [
        "claude-sonnet-4-9",
        "gpt-5-pro",
        "gemini-2.5-flash-preview-tts",
        "gpt-5.2-pro",
        "claude-haiku-4-5-fast",
    ] {
        assert_eq!(cost(name, usage()), Value::Null, "{name}");
    }
}

#[test]
fn an_unknown_model_is_named_until_the_config_gives_its_price() {
    let project = Project::new();
    let usage = json!({"input_tokens": 250_000, "cache_read_input_tokens": 10_000});
    let stats = stats_of(&project, &(costing(1, 50) + &billed(2, 0, "Acme-1.5", usage)));
    assert_eq!(
        (&stats["cost_usd"], &stats["unpriced_models"]),
        (&json!(0.5), &json!(["Acme-1.5"]))
    );
    assert_eq!(stats["cost_usd_by_model"]["Acme-1.5"], Value::Null);
    let printed = project.ok("archive stats").says("$0.50 + unknown").says("list prices");
    printed.says("No price is known for Acme-1.5");

    let price = |keys: &str| {
        project.policy(&format!(
            "[guest.archiver.config.prices.'acme-1.5']\ninput = 2\noutput = 8\n{keys}"
        ))
    };
    price("");
    assert_eq!(project.ok("archive stats --format json").json()["cost_usd"], 1.002);
    price("long = { above = 256000, input = 4, output = 8, cache_read = 1 }");
    assert_eq!(project.ok("archive stats --format json").json()["cost_usd"], 1.51);
    price("long = { above = 250000, input = 4, output = 8 }");
    project.run("validate").exits(1).says("one of [32000");
    price("cache_read = -1");
    project.run("validate").exits(1).says("0 or more");
}

#[test]
fn each_clients_way_of_counting_cached_input_gives_the_same_cost() {
    let (time, model) = ("2026-10-01T10:00:00Z", "gpt-5.5");
    let codex = json!({"input_tokens": 100_000, "cached_input_tokens": 80_000, "output_tokens": 1_000, "reasoning_output_tokens": 400});
    let gemini = json!({"input": 100_000, "cached": 80_000, "output": 600, "thoughts": 400});
    let copilot = json!({"model": model, "inputTokens": 100_000, "cacheReadTokens": 80_000, "outputTokens": 1_000});
    let opencode =
        json!({"input": 20_000, "output": 600, "reasoning": 400, "cache": {"read": 80_000}});
    let lines = [
        json!({"timestamp": time, "type": "token_usage_record", "payload": {"model": model, "usage": codex}}),
        json!({"id": "1", "timestamp": time, "type": "gemini", "content": "", "model": model, "tokens": gemini}),
        json!({"id": "1", "timestamp": time, "type": "session.usage_record", "data": {"usage": copilot}}),
        json!({"info": {"id": "1", "role": "assistant", "modelID": model, "tokens": opencode}, "parts": []}),
    ];
    for line in lines {
        assert_eq!(
            stats_of(&Project::native(), &as_lines([line.clone()]))["cost_usd"],
            0.17,
            "{line}"
        );
    }
    let cursor =
        json!({"role": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}});
    let stats = stats_of(&Project::native(), &as_lines([cursor]));
    assert_eq!(
        (&stats["cost_usd"], &stats["uncounted_clients"]),
        (&Value::Null, &json!(["cursor"]))
    );
}

#[test]
fn by_session_a_subagent_counts_for_its_session_and_a_fork_only_for_what_it_added() {
    let project = Project::native();
    project.copy_recorded_transcripts();
    project.ok("archive import");
    let stats = project.ok("archive stats --by session --format json").json();
    let cost_of = |id: &str| {
        let mut groups = stats["groups"].as_array().unwrap().iter();
        groups.find(|group| group["session"] == id).unwrap()["cost_usd"].as_f64().unwrap()
    };
    let (origin, fork) = (cost_of(RECORDED), cost_of(FORK));
    assert_eq!(fork, 0.0006);
    assert!((origin + fork - stats["cost_usd"].as_f64().unwrap()).abs() < 1e-9);
    let tokens = |key: &str| stats["tokens"][key].as_f64().unwrap();
    assert!((origin + fork - (4.0 * tokens("input") + 20.0 * tokens("output")) / 1e6).abs() < 1e-9);
}

#[test]
fn an_archive_that_an_earlier_release_counted_has_its_cost_and_goes_on() {
    let project = Project::native();
    project.say("s1", costing(1, 30));
    project.quiet("Stop", "s1");
    let path = "main-session/.work/checkpoints/s1.json";
    let mut checkpoint = project.stored(path);
    let digest = checkpoint["content"]["digest"].as_object_mut().unwrap();
    for key in ["is_outdated", "bill", "folder", "last_words", "commits"] {
        digest.remove(key).unwrap();
    }
    project.write(&format!("{{state}}/logs/{path}"), checkpoint.to_string());
    project.say("s1", costing(2, 12));
    project.quiet("Stop", "s1");
    let cost = || project.ok("archive stats --format json").json()["cost_usd"].take();
    assert_eq!(cost(), 0.42);
    project.ok("archive reindex");
    assert_eq!(
        (cost(), &project.stored(path)["content"]["digest"]["is_outdated"]),
        (json!(0.42), &json!(false))
    );
}
