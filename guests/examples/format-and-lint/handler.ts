import { readText } from "hookhost:guest/files@1.2.0";
import { variable } from "hookhost:guest/host@1.2.0";
import { complaint, context, type Effect, exportHandler, writtenFiles } from "./hookhost.ts";

function handle(): Effect[] {
  const [project] = variable("project");
  return writtenFiles()
    .filter((path) => path.endsWith(".py") && path.startsWith(`${project}/`))
    .flatMap(formatAndLint);
}

function formatAndLint(path: string): Effect[] {
  const before = readText(path);
  const formatFault = ruff("format", path);
  if (formatFault !== undefined) {
    // This is mostly a syntax error, which the linter would only repeat.
    return [context(`ruff cannot format ${path}:\n${formatFault}`, "ruff.format")];
  }

  const effects: Effect[] = [];
  if (readText(path) !== before) {
    const text = `ruff has reformatted ${path}. Read it again before you edit it.`;
    effects.push(context(text, "ruff.reformatted"));
  }
  const findings = ruff("check", path);
  if (findings !== undefined) {
    effects.push(context(`Fix what ruff found in ${path}:\n${findings}`, "ruff.check"));
  }
  return effects;
}

function ruff(subcommand: "format" | "check", path: string): string | undefined {
  // Without the option, ruff takes a file that is named even if the project excludes it.
  return complaint(["ruff", subcommand, "--force-exclude", path]);
}

export const handler = exportHandler(handle);
