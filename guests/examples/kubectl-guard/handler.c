#include "call.h"

const char *handle(const Event * /*event*/) {
  Commands commands;
  if (!current_commands(&commands)) {
    return "the command cannot be followed to its end";
  }
  for (size_t index = 0; index < commands.count; index++) {
    const Command *command = &commands.items[index];
    const Word *context = option(command, "--context");
    if (!runs(command, "kubectl") || !context || has_subcommand(command, "get") ||
        has_subcommand(command, "describe") || has_subcommand(command, "logs")) {
      continue;
    }
    if (context->is_partial) {
      add_effect(EFFECT_ASK, nullptr, "This context may be production.");
    } else if (text_contains(context->text, TEXT("prod"))) {
      add_effect(EFFECT_DENY, nullptr, "Production is read-only.");
    }
  }
  return nullptr;
}
