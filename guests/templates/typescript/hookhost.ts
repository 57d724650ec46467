// A thin layer over wit/guest.wit. Import other host functions by their interface:
//
//   import { readText } from "hookhost:guest/files@1.2.0";
//
// The engine is QuickJS: standard JavaScript, without fetch, timers, process or node:fs.

import { current as currentCall } from "hookhost:guest/call@1.2.0";
import { config as configJson } from "hookhost:guest/host@1.2.0";
import { get, type Scope, set } from "hookhost:guest/keyvalue@1.2.0";
import { type Level, write } from "hookhost:guest/log@1.2.0";
import { type Outcome, complaint as rawComplaint, run } from "hookhost:guest/programs@1.2.0";
import { type Command, current as currentLine, type Word } from "hookhost:guest/shell@1.2.0";
import type { Effect, EffectKind, Event as RawEvent } from "hookhost:guest/types@1.2.0";

export { client, current as currentCall } from "hookhost:guest/call@1.2.0";
export { remove as removeValue, set as setValue } from "hookhost:guest/keyvalue@1.2.0";
export { notify } from "hookhost:guest/notices@1.2.0";
export { branch, isIgnored } from "hookhost:guest/repo@1.2.0";
export type { Command, Effect, Outcome, Scope, Word };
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

/** The absolute paths of the files that this call writes or edits; none for a shell line. */
export function writtenFiles(): string[] {
  const call = currentCall();
  if (call?.tag !== "files") return [];
  const written = call.val.filter(({ action }) => action === "write" || action === "edit");
  return [...new Set(written.map(({ path }) => path))];
}

/** Runs a program that the hook's `run` lists. An exit status other than 0 is no error. */
export function runProgram(command: string[], stdin = ""): Outcome {
  const outcome = run(command, stdin);
  return { ...outcome, status: outcome.status ?? undefined };
}

/** Runs a check such as a linter. If it fails, returns the end of what it printed. */
export function complaint(command: string[]): string | undefined {
  return rawComplaint(command) ?? undefined;
}

/** What `setValue` stored, on this event or an earlier one. */
export function getValue(scope: Scope, key: string): string | undefined {
  return get(scope, key) ?? undefined;
}

/** Adds one to a stored count, which starts at 0, and returns the new count. */
export function increment(scope: Scope, key: string): number {
  const count = Number(get(scope, key) ?? 0) + 1;
  if (!Number.isInteger(count)) throw new Error(`the value of \`${key}\` is not a count`);
  set(scope, key, String(count));
  return count;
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
  if (!("payload" in value)) return String(value);
  // A host function's error is in `payload`: a string, or a record with a message.
  return Object(value.payload).message ?? String(value.payload);
}

type Logger = (...values: unknown[]) => void;

function loggerOf(level: Level): Logger {
  return (...values) => write(level, values.map(describe).join(" "));
}

declare global {
  /** Writes to `hook-errors.log`. */
  var console: Record<"log" | "warn" | "error", Logger>;

  /** The build adds these two to each module that names them. */
  class TextEncoder {
    encode(text?: string): Uint8Array;
    encodeInto(text: string, bytes: Uint8Array): { read: number; written: number };
  }
  class TextDecoder {
    constructor(encoding?: string, options?: { fatal?: boolean; ignoreBOM?: boolean });
    decode(bytes?: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string;
  }
}

globalThis.console = { log: loggerOf("info"), warn: loggerOf("warning"), error: loggerOf("error") };
