// The host's `call`, `shell` and `repo`. wit/guest.wit documents each field.

#pragma once

#include "hookhost.h"

#define LIST(type)                                                                                 \
  struct {                                                                                         \
    const type *items;                                                                             \
    size_t count;                                                                                  \
  }

typedef struct {
  bool is_unknown;
  Text text;
} Piece;

typedef struct {
  bool is_partial;
  union {
    Text text;
    LIST(Piece) pieces;
  };
} Word;

typedef struct {
  LIST(Text) names;
  bool has_value;
  Word value;
} CommandOption;

typedef struct {
  Text name;
  Word value;
} Variable;

typedef struct {
  Word program;
  LIST(Word) arguments, subcommands;
  LIST(CommandOption) options;
  LIST(Word) operands;
  LIST(Variable) env;
  Word input, folder;
  bool is_from_script, is_remote, is_certain;
} Command;

typedef LIST(Command) Commands;

typedef struct {
  enum : uint8_t { FILE_READ, FILE_WRITE, FILE_EDIT, FILE_DELETE } action;
  Text path;
  bool recursive;
} FileAccess;

typedef struct {
  enum : uint8_t {
    CALL_SHELL,
    CALL_POWERSHELL,
    CALL_FILES,
    CALL_MCP,
    CALL_DISCARD,
    CALL_OTHER
  } kind;
  union {
    struct {
      Text text, cwd;
    } line;
    LIST(FileAccess) files;
    struct {
      Text server, tool;
      Json arguments;
    } mcp;
    Text worktree;
  };
} Call;

// False if the event has no call, or one that cannot be read.
bool current_call(Call *call);

// What this call's shell line would run; nothing for another tool. False if the line cannot be
// followed to its end: return an error then, so that the hook's `on_error` decides.
bool current_commands(Commands *commands);

// Needs `repo = true`. False if HEAD is detached, or git cannot say.
bool current_branch(Text folder, Text *branch);

bool runs(const Command *command, const char *program);
bool has_subcommand(const Command *command, const char *name);

// The last value of an option such as `--context`, however it was spelled; or nullptr.
const Word *option(const Command *command, const char *name);
