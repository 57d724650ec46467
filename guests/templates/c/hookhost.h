// A thin layer over wit/guest.wit. `wit-bindgen c wit --world hook` generates the rest of it.
//
// Each event gets a fresh instance, so nothing needs freeing. The structs that cross to the host
// follow the component model's canonical ABI: keep their fields as they are.

#pragma once

#include <stddef.h>
#include <stdint.h>

#define IMPORT(interface, name)                                                                    \
  [[clang::import_module("hookhost:guest/" interface "@1.2.0"), clang::import_name(name)]]

// UTF-8, with no terminating NUL. Print it with "%.*s".
typedef struct {
  const char *bytes;
  size_t size;
} Text;

#define TEXT(literal) ((Text){"" literal, sizeof(literal) - 1})

typedef struct {
  bool present;
  Text text;
} OptionalText;

// One value in the strict JSON that the host sends, or an absent one.
typedef struct {
  Text source;
} Json;

typedef struct {
  Text name;
  OptionalText session_id, prompt_id, cwd, transcript_path;
  OptionalText agent_id, agent_type, agent_transcript_path;
  OptionalText tool_name, tool_use_id;
  Json payload;
} Event;

typedef enum : uint8_t {
  EFFECT_DENY,
  EFFECT_ASK,
  EFFECT_CONTEXT,
  EFFECT_MESSAGE,
  EFFECT_ALLOW,
  EFFECT_REWRITE,
  EFFECT_REPLACE,
  EFFECT_HALT,
  EFFECT_EXTRA,
} EffectKind;

typedef enum { LOG_INFO, LOG_WARNING, LOG_ERROR } LogLevel;

// Yours to write. Returns nullptr, or the text of an error.
const char *handle(const Event *event);

// Adds to the answer. `rule` is a stable id for the journal, or nullptr.
[[gnu::format(printf, 3, 4)]]
void add_effect(EffectKind kind, const char *rule, const char *format, ...);

// Writes to `hook-errors.log`.
[[gnu::format(printf, 2, 3)]]
void write_log(LogLevel level, const char *format, ...);

// The guest's `config` table in the policy.
Json config(void);

// Reads a file under a `read` grant. On failure, returns false and puts the reason in `text`.
bool read_text(Text path, Text *text);

bool text_contains(Text text, Text part);

// Absent unless `object` is an object with that key. Nested objects are not searched.
Json json_field(Json object, const char *key);

bool json_exists(Json value);

// These return false, and leave their output alone, when the value is absent or of another type.
bool json_text(Json value, Text *text);
bool json_integer(Json value, int64_t *integer);
