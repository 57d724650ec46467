// A thin layer over wit/guest.wit. Import other host functions by their interface:
//
//   import { readText } from "hookhost:guest/files@1.2.0";
//
// The engine is QuickJS: standard JavaScript, without fetch, timers, process or node:fs.

/** @import { Scope } from "hookhost:guest/keyvalue@1.2.0" */
/** @import { Level } from "hookhost:guest/log@1.2.0" */
/** @import { Outcome } from "hookhost:guest/programs@1.2.0" */
/** @import { Command, Word } from "hookhost:guest/shell@1.2.0" */
/** @import { EffectKind, Event as RawEvent } from "hookhost:guest/types@1.2.0" */
import { current as currentCall } from "hookhost:guest/call@1.2.0";
import { config as configJson } from "hookhost:guest/host@1.2.0";
import { get, set } from "hookhost:guest/keyvalue@1.2.0";
import { write } from "hookhost:guest/log@1.2.0";
import { complaint as rawComplaint, run } from "hookhost:guest/programs@1.2.0";
import { current as currentLine } from "hookhost:guest/shell@1.2.0";

export { client, current as currentCall } from "hookhost:guest/call@1.2.0";
export { remove as removeValue, set as setValue } from "hookhost:guest/keyvalue@1.2.0";
export { notify } from "hookhost:guest/notices@1.2.0";
export { branch, isIgnored } from "hookhost:guest/repo@1.2.0";

/** @typedef {import("hookhost:guest/types@1.2.0").Effect} Effect */
/** @typedef {Record<string, unknown>} JsonObject */

/**
 * An event, with its payload parsed. A field that the client did not send is null.
 * @typedef {Omit<RawEvent, "payload"> & { payload: JsonObject & { tool_input?: JsonObject } }} Event
 */

/**
 * The guest's `config` table in the policy.
 * @type {() => JsonObject}
 */
export function config() {
  return JSON.parse(configJson());
}

/**
 * What this call's shell line would run; nothing for another tool. It throws if the line cannot be
 * followed to its end, so that the hook's `on_error` decides.
 * @type {() => Command[]}
 */
export function commands() {
  const line = currentLine();
  if (line?.tag === "unknown") throw new Error("the command cannot be followed to its end");
  return line?.val.commands ?? [];
}

/**
 * A word's text, if all of it is known before the line runs.
 * @type {(word: Word) => string | undefined}
 */
export function known(word) {
  return word.tag === "known" ? word.val : undefined;
}

/** @type {(command: Command, program: string) => boolean} */
export function runs(command, program) {
  return known(command.program) === program;
}

/** @type {(command: Command, ...names: string[]) => boolean} */
export function hasSubcommand(command, ...names) {
  return command.subcommands.some((word) => word.tag === "known" && names.includes(word.val));
}

/**
 * The last value of an option such as `--context`, however it was spelled.
 * @type {(command: Command, name: string) => Word | undefined}
 */
export function option(command, name) {
  return command.options.findLast((given) => given.names.includes(name))?.value ?? undefined;
}

/**
 * The absolute paths of the files that this call writes or edits; none for a shell line.
 * @type {() => string[]}
 */
export function writtenFiles() {
  const call = currentCall();
  if (call?.tag !== "files") return [];
  const written = call.val.filter(({ action }) => action === "write" || action === "edit");
  return [...new Set(written.map(({ path }) => path))];
}

/**
 * Runs a program that the hook's `run` lists. An exit status other than 0 is no error.
 * @type {(command: string[], stdin?: string) => Outcome}
 */
export function runProgram(command, stdin = "") {
  const outcome = run(command, stdin);
  return { ...outcome, status: outcome.status ?? undefined };
}

/**
 * Runs a check such as a linter. If it fails, returns the end of what it printed.
 * @type {(command: string[]) => string | undefined}
 */
export function complaint(command) {
  return rawComplaint(command) ?? undefined;
}

/**
 * What `setValue` stored, on this event or an earlier one.
 * @type {(scope: Scope, key: string) => string | undefined}
 */
export function getValue(scope, key) {
  return get(scope, key) ?? undefined;
}

/**
 * Adds one to a stored count, which starts at 0, and returns the new count.
 * @type {(scope: Scope, key: string) => number}
 */
export function increment(scope, key) {
  const count = Number(get(scope, key) ?? 0) + 1;
  if (!Number.isInteger(count)) throw new Error(`the value of \`${key}\` is not a count`);
  set(scope, key, String(count));
  return count;
}

/** @type {(kind: EffectKind) => (text: string, rule?: string) => Effect} */
function effectOf(kind) {
  return (text, rule) => ({ kind, text, rule });
}

export const deny = effectOf("deny");
export const ask = effectOf("ask");
export const context = effectOf("context");
export const message = effectOf("message");

/**
 * Makes the `handler` export. Whatever `handle` throws becomes the hook's error.
 * @type {(handle: (event: Event) => Effect[]) => { handle(event: RawEvent): Effect[] }}
 */
export function exportHandler(handle) {
  return {
    handle(event) {
      try {
        return handle({ ...event, payload: JSON.parse(event.payload) });
      } catch (error) {
        // Only a thrown string reaches the host as text.
        throw describe(error);
      }
    },
  };
}

/** @type {(value: unknown) => string} */
function describe(value) {
  if (!(value instanceof Error)) {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  }
  if (!("payload" in value)) return String(value);
  // A host function's error is in `payload`: a string, or a record with a message.
  return Object(value.payload).message ?? String(value.payload);
}

/** @type {(level: Level) => (...values: unknown[]) => void} */
function loggerOf(level) {
  return (...values) => write(level, values.map(describe).join(" "));
}

// QuickJS has no console. This one writes to `hook-errors.log`.
Object.assign(globalThis, {
  console: { log: loggerOf("info"), warn: loggerOf("warning"), error: loggerOf("error") },
});
