// A thin layer over wit/guest.wit. Import other host functions by their interface:
//
//   import { readText } from "hookhost:guest/files@1.2.0";
//
// The engine is QuickJS: standard JavaScript, without fetch, timers, process or node:fs.

import { config as configJson } from "hookhost:guest/host@1.2.0";
import { type Level, write } from "hookhost:guest/log@1.2.0";
import { type Command, current as currentLine, type Word } from "hookhost:guest/shell@1.2.0";
import type { Effect, EffectKind, Event as RawEvent } from "hookhost:guest/types@1.2.0";

export { client, current as currentCall } from "hookhost:guest/call@1.2.0";
export { branch, isIgnored } from "hookhost:guest/repo@1.2.0";
export type { Command, Effect, Word };
export type JsonObject = Record<string, unknown>;

/** An event, with its payload parsed. A field that the client did not send is null. */
export interface Event extends Omit<RawEvent, "payload"> {
  payload: JsonObject & { tool_input?: JsonObject };
}

/** The guest's `config` table in the policy. */
export function config(): JsonObject {
  return JSON.parse(configJson());
}

/**
 * What this call's shell line would run; nothing for another tool. It throws if the line cannot be
 * followed to its end, so that the hook's `on_error` decides.
 */
export function commands(): Command[] {
  const line = currentLine();
  if (line?.tag === "unknown") throw new Error("the command cannot be followed to its end");
  return line?.val.commands ?? [];
}

/** A word's text, if all of it is known before the line runs. */
export function known(word: Word): string | undefined {
  return word.tag === "known" ? word.val : undefined;
}

export function runs(command: Command, program: string): boolean {
  return known(command.program) === program;
}

export function hasSubcommand(command: Command, ...names: string[]): boolean {
  return command.subcommands.some((word) => word.tag === "known" && names.includes(word.val));
}

/** The last value of an option such as `--context`, however it was spelled. */
export function option(command: Command, name: string): Word | undefined {
  return command.options.findLast((given) => given.names.includes(name))?.value ?? undefined;
}

function effectOf(kind: EffectKind): (text: string, rule?: string) => Effect {
  return (text, rule) => ({ kind, text, rule });
}

export const deny = effectOf("deny");
export const ask = effectOf("ask");
export const context = effectOf("context");
export const message = effectOf("message");

/** Makes the `handler` export. Whatever `handle` throws becomes the hook's error. */
export function exportHandler(handle: (event: Event) => Effect[]): {
  handle(event: RawEvent): Effect[];
} {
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

function describe(value: unknown): string {
  if (!(value instanceof Error)) {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  }
  // A host function's error is in `payload`.
  return "payload" in value ? describe(value.payload) : String(value);
}

type Logger = (...values: unknown[]) => void;

function loggerOf(level: Level): Logger {
  return (...values) => write(level, values.map(describe).join(" "));
}

declare global {
  /** Writes to `hook-errors.log`. */
  var console: Record<"log" | "warn" | "error", Logger>;
}

globalThis.console = { log: loggerOf("info"), warn: loggerOf("warning"), error: loggerOf("error") };
