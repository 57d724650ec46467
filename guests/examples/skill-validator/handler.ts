import { type FileError, readText, stat } from "hookhost:guest/files@1.2.0";
import { variable } from "hookhost:guest/host@1.2.0";
import { parseFrontMatter } from "./front-matter.ts";
import { deny, type Effect, type Event, exportHandler, message } from "./hookhost.ts";
import { findReferences } from "./references.ts";

const LONGEST_DESCRIPTION = 1024;

function handle(event: Event): Effect[] {
  const skill = event.payload.tool_input?.skill;
  // A plugin's `plugin:skill` is kept elsewhere, and a path is no name.
  const name = typeof skill === "string" ? /^\/?(\w[\w.-]*)$/.exec(skill)?.[1] : undefined;
  if (!name) return [];

  const folder = [
    ...variable("claude").map((claude) => `${claude}/skills/${name}`),
    ...variable("project").map((project) => `${project}/.claude/skills/${name}`),
  ].find((candidate) => lookUp(`${candidate}/SKILL.md`) === "found");
  return folder ? validate(name, folder) : [];
}

function validate(name: string, folder: string): Effect[] {
  const path = `${folder}/SKILL.md`;
  const lines = readText(path)
    .replace(/^\uFEFF/, "")
    .split(/\r?\n/);
  const { fields, faults, bodyStart } = parseFrontMatter(lines);
  if (faults.length > 0) {
    return [
      deny(`Repair the front matter of ${path}: ${faults.join("; ")}.`, "skill.front-matter"),
    ];
  }

  const effects: Effect[] = [];
  const missing = findReferences(lines, bodyStart)
    .filter((reference) => lookUp(`${folder}/${reference.path}`) === "missing")
    .map((reference) => `${reference.path} (line ${reference.line})`);
  if (missing.length > 0) {
    const reason = `${path} points to files that do not exist: ${missing.join(", ")}.`;
    effects.push(deny(`${reason} Add them or correct the paths.`, "skill.missing-file"));
  }

  const description = fields.get("description");
  if (!description) {
    const text = `${path} has no description. Add one that says when to use the skill.`;
    effects.push(message(text, "skill.description"));
  } else if ([...description].length > LONGEST_DESCRIPTION) {
    const text = `The description in ${path} is over ${LONGEST_DESCRIPTION} characters.`;
    effects.push(message(text, "skill.description"));
  }

  const declaredName = fields.get("name");
  if (declaredName && declaredName !== name) {
    const text = `${path} names the skill "${declaredName}", but its folder is "${name}".`;
    effects.push(message(text, "skill.name"));
  }
  return effects;
}

/** A path that leads out of the grant, as a symlink may, is unknown rather than missing. */
function lookUp(path: string): "found" | "missing" | "unknown" {
  try {
    stat(path);
    return "found";
  } catch (error) {
    return (error as { payload?: FileError }).payload?.kind === "not-found" ? "missing" : "unknown";
  }
}

export const handler = exportHandler(handle);
