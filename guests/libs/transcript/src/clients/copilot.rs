//! Copilot CLI's `events.jsonl`, which a session shares with its subagents.

use serde_json::{Value, json};

use super::format::{Context, Format, Origin, Subagent};
use super::shape::{Line, count, items, owned, text_in, with};
use crate::json::{Fields, Json};
use crate::usage::Usage;

pub const FORMAT: Format =
    Format { client: "copilot", recognises, line_id: |fields| fields.get("id"), records, origin };

fn recognises(fields: &Fields) -> bool {
    fields.has("data") && fields.has("id") && fields.has("type")
}

fn records(line: &Value, context: &mut Context) -> Vec<Value> {
    let (at, data) = (Line::new(&line["id"], &line["timestamp"]), &line["data"]);
    match line["type"].as_str().unwrap_or_default() {
        "session.start" | "session.resume" => {
            let [branch, cwd] = ["branch", "cwd"].map(|key| &data["context"][key]);
            vec![at.facts(json!({"sessionId": data["sessionId"], "gitBranch": branch, "cwd": cwd}))]
        }
        "user.message" => vec![at.prompt(&text_in(&data["content"]))],
        "assistant.message" => {
            let calls = items(&data["toolRequests"])
                .map(|call| at.call(&call["toolCallId"], &call["name"], &call["arguments"]));
            let said = [
                at.thinking(&text_in(&data["reasoningText"])),
                at.words(&text_in(&data["content"])),
            ];
            [at.reply(&data["model"])]
                .into_iter()
                .chain(said.into_iter().flatten())
                .chain(calls)
                .collect()
        }
        "tool.execution_complete" => {
            let text = text_in(data["result"].get("content").unwrap_or(&data["error"]["message"]));
            vec![at.result(&data["toolCallId"], &text, data["success"] == false)]
        }
        "session.usage_record" => {
            context.counts_requests = true;
            vec![at.tokens(&data["usage"]["model"], usage(&data["usage"]))]
        }
        "session.shutdown" if !context.counts_requests => growth_of_totals(line, context),
        // A skill that the model invokes is already recorded as a tool call.
        "skill.invoked" if data["trigger"] == "user-invoked" => {
            vec![at.facts(json!({"loadedSkills": [data["name"]], "promptId": line["id"]}))]
        }
        _ => Vec::new(),
    }
}

/// Older versions count tokens only when they exit, as totals that go on after a resume.
fn growth_of_totals(line: &Value, context: &mut Context) -> Vec<Value> {
    let data = &line["data"];
    let by_model = data.get("modelMetrics").unwrap_or(&data["accountingSnapshot"]["modelMetrics"]);
    let growth = |(model, metrics): (&String, &Value)| {
        let total = usage(&metrics["usage"]);
        let earlier = context.totals.insert(model.clone(), total).unwrap_or_default();
        // A total that has shrunk was started afresh.
        let has_gone_on = total.prompt() >= earlier.prompt() && total.output >= earlier.output;
        let growth = if has_gone_on { total.zip(earlier, u64::saturating_sub) } else { total };
        let at = Line::new(&format!("{} {model}", line["id"]).into(), &line["timestamp"]);
        with(at.tokens(&model.as_str().into(), growth), json!({"isTotal": true}))
    };
    by_model.as_object().into_iter().flatten().map(growth).collect()
}

fn usage(usage: &Value) -> Usage {
    let (cache_read, cache_write) =
        (count(&usage["cacheReadTokens"]), count(&usage["cacheWriteTokens"]));
    let input = count(&usage["inputTokens"]).saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, output: count(&usage["outputTokens"]), cache_read, cache_write }
}

fn origin(line: &Value) -> Option<Origin> {
    Some(Origin { id: owned(&line["data"]["sessionId"])?, subagent: None })
}

/// The id of the subagent that a line belongs to, and any details of it that the line gives.
pub fn subagent_of(line: &str) -> Option<(String, Subagent)> {
    let fields = Json(line).object().filter(recognises)?;
    let (id, data) = (fields.text("agentId")?, fields.get("data").fields());
    let text = |key| data.text(key).map(String::from);
    let subagent = match &*fields.text("type")? {
        "subagent.started" => Subagent {
            kind: text("agentType").or_else(|| text("agentName")),
            description: text("agentDescription"),
            ..Subagent::default()
        },
        "subagent.completed" => {
            Subagent { outcome: Some("completed".into()), ..Subagent::default() }
        }
        "subagent.failed" => Subagent { outcome: Some("failed".into()), ..Subagent::default() },
        _ => Subagent::default(),
    };
    Some((id.into(), subagent))
}
