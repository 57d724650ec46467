// A thin layer over wit/guest.wit. Import other host functions by their interface:
//
//   import { readText } from "hookhost:guest/files@1.2.0";
//
// The engine is QuickJS: standard JavaScript, without fetch, timers, process or node:fs.

/** @import { Level } from "hookhost:guest/log@1.2.0" */
/** @import { Command, Word } from "hookhost:guest/shell@1.2.0" */
/** @import { EffectKind, Event as RawEvent } from "hookhost:guest/types@1.2.0" */
import { config as configJson } from "hookhost:guest/host@1.2.0";
import { write } from "hookhost:guest/log@1.2.0";
import { current as currentLine } from "hookhost:guest/shell@1.2.0";

export { client, current as currentCall } from "hookhost:guest/call@1.2.0";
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
  // A host function's error is in `payload`.
  return "payload" in value ? describe(value.payload) : String(value);
}

/** @type {(level: Level) => (...values: unknown[]) => void} */
function loggerOf(level) {
  return (...values) => write(level, values.map(describe).join(" "));
}

// QuickJS has no console. This one writes to `hook-errors.log`.
Object.assign(globalThis, {
  console: { log: loggerOf("info"), warn: loggerOf("warning"), error: loggerOf("error") },
});
