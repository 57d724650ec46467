import hookhost as host


def handle(event: host.Event) -> list[host.Effect]:
    for command in host.commands():
        context = host.option(command, "--context")
        if not host.runs(command, "kubectl") or context is None:
            continue
        if host.has_subcommand(command, "get", "describe", "logs"):
            continue
        name = host.known(context)
        if name is None:
            return [host.ask("This context may be production.")]
        if name.startswith("prod"):
            return [host.deny("Production is read-only.")]
    return []


Handler = host.export_handler(handle)
