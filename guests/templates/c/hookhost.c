#define _GNU_SOURCE // for memmem and vasprintf

#include "hookhost.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  EffectKind kind;
  Text text;
  OptionalText rule;
} Effect;

typedef struct {
  Effect *items;
  size_t count;
} Effects;

typedef struct {
  bool failed;
  union {
    Effects effects;
    Text error;
  };
} HandleResult;

typedef struct {
  bool failed;
  union {
    Text text;
    struct {
      uint8_t kind;
      Text message;
    } error;
  };
} ReadResult;

IMPORT("host", "config") void host_config(Json *config);
IMPORT("log", "write") void log_write(LogLevel level, const char *bytes, size_t size);
IMPORT("files", "read-text") void files_read_text(const char *path, size_t size, ReadResult *read);

static Effects effects;

static void *resize(void *memory, size_t size) {
  void *resized = realloc(memory, size ? size : 1);
  if (!resized) {
    __builtin_trap();
  }
  return resized;
}

static Text text_of(const char *string) {
  return (Text){string, strlen(string)};
}

static Text formatted(const char *format, va_list arguments) {
  char *bytes;
  int size = vasprintf(&bytes, format, arguments);
  if (size < 0) {
    __builtin_trap();
  }
  return (Text){bytes, (size_t)size};
}

// The host gets memory for what it passes in from here. realloc aligns enough for any type.
[[clang::export_name("cabi_realloc")]]
void *cabi_realloc(void *memory, size_t /*old_size*/, size_t /*alignment*/, size_t size) {
  return resize(memory, size);
}

[[clang::export_name("hookhost:guest/handler@1.2.0#handle")]]
HandleResult *exported_handle(const Event *event) {
  static HandleResult result;
  const char *error = handle(event);
  result = error ? (HandleResult){.failed = true, .error = text_of(error)}
                 : (HandleResult){.effects = effects};
  return &result;
}

void add_effect(EffectKind kind, const char *rule, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Effect effect = {.kind = kind, .text = formatted(format, arguments)};
  va_end(arguments);
  if (rule) {
    effect.rule = (OptionalText){true, text_of(rule)};
  }
  effects.items = resize(effects.items, (effects.count + 1) * sizeof(Effect));
  effects.items[effects.count++] = effect;
}

void write_log(LogLevel level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Text message = formatted(format, arguments);
  va_end(arguments);
  log_write(level, message.bytes, message.size);
}

Json config(void) {
  Json table;
  host_config(&table);
  return table;
}

bool read_text(Text path, Text *text) {
  ReadResult read;
  files_read_text(path.bytes, path.size, &read);
  *text = read.failed ? read.error.message : read.text;
  return !read.failed;
}

bool text_contains(Text text, Text part) {
  return memmem(text.bytes, text.size, part.bytes, part.size) != nullptr;
}
