// The globals that a guest has besides those of standard JavaScript.

/** Writes to `hook-errors.log`. */
declare var console: Record<"log" | "warn" | "error", (...values: unknown[]) => void>;

/** The build adds these two to each module that names them. */
declare class TextEncoder {
  encode(text?: string): Uint8Array;
  encodeInto(text: string, bytes: Uint8Array): { read: number; written: number };
}
declare class TextDecoder {
  constructor(encoding?: string, options?: { fatal?: boolean; ignoreBOM?: boolean });
  decode(bytes?: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string;
}
