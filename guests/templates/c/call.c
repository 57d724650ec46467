#include "call.h"

#include <string.h>

typedef struct {
  bool failed;
  struct {
    bool present;
    Call call;
  } ok;
} CallResult;

typedef struct {
  bool failed;
  struct {
    bool present;
    struct {
      bool is_unknown;
      Commands commands;
      // Room for the paths, and for the longer form of an unknown line.
      uint32_t rest[3];
    } line;
  } ok;
} LineResult;

typedef struct {
  bool failed;
  OptionalText ok;
} BranchResult;

IMPORT("call", "current") void call_current(CallResult *result);
IMPORT("shell", "current") void shell_current(LineResult *result);
IMPORT("repo", "branch") void repo_branch(const char *folder, size_t size, BranchResult *result);

bool current_call(Call *call) {
  CallResult result;
  call_current(&result);
  *call = result.ok.call;
  return !result.failed && result.ok.present;
}

bool current_commands(Commands *commands) {
  LineResult result;
  shell_current(&result);
  if (result.failed || (result.ok.present && result.ok.line.is_unknown)) {
    return false;
  }
  *commands = result.ok.present ? result.ok.line.commands : (Commands){};
  return true;
}

bool current_branch(Text folder, Text *branch) {
  BranchResult result;
  repo_branch(folder.bytes, folder.size, &result);
  *branch = result.ok.text;
  return !result.failed && result.ok.present;
}

static bool equals(Text text, const char *string) {
  return text.size == strlen(string) && memcmp(text.bytes, string, text.size) == 0;
}

static bool is_word(const Word *word, const char *string) {
  return !word->is_partial && equals(word->text, string);
}

bool runs(const Command *command, const char *program) {
  return is_word(&command->program, program);
}

bool has_subcommand(const Command *command, const char *name) {
  for (size_t index = 0; index < command->subcommands.count; index++) {
    if (is_word(&command->subcommands.items[index], name)) {
      return true;
    }
  }
  return false;
}

const Word *option(const Command *command, const char *name) {
  for (size_t index = command->options.count; index-- > 0;) {
    const CommandOption *given = &command->options.items[index];
    for (size_t spelling = 0; spelling < given->names.count; spelling++) {
      if (equals(given->names.items[spelling], name)) {
        return given->has_value ? &given->value : nullptr;
      }
    }
  }
  return nullptr;
}
