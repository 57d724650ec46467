"""Counts tool calls, and asks once the model has made too many for one prompt."""

from hookhost import Effect, Event, Scope, ask, config, export_handler, increment, keyvalue, message


def handle(event: Event) -> list[Effect]:
    if event.name == "PreToolUse":
        return count_call()
    if event.name == "Stop":
        return report()
    if event.name == "UserPromptSubmit":
        keyvalue.remove(Scope.SESSION, "since-prompt")
    return []


def count_call() -> list[Effect]:
    limit = config().get("ask_after", 100)
    if type(limit) is not int:
        raise TypeError("`ask_after` must be a whole number")

    increment(Scope.PROJECT, "calls")
    increment(Scope.SESSION, "calls")
    count = increment(Scope.SESSION, "since-prompt")
    if count <= limit:
        return []
    return [ask(f"This is tool call {count} since the last prompt. Go on?", "calls.too-many")]


def report() -> list[Effect]:
    in_session = keyvalue.get(Scope.SESSION, "calls")
    if in_session is None:
        return []
    in_project = keyvalue.get(Scope.PROJECT, "calls")
    return [message(f"Tool calls: {in_session} in this session, {in_project} in this project.")]


Handler = export_handler(handle)
