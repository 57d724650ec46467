import type { Effect } from "./hookhost.ts";
import * as host from "./hookhost.ts";

function handle(): Effect[] {
  for (const command of host.commands()) {
    if (!host.runs(command, "kubectl")) continue;
    const context = host.option(command, "--context");
    if (!context || host.hasSubcommand(command, "get", "describe", "logs")) continue;
    const name = host.known(context);
    if (name === undefined) return [host.ask("This context may be production.")];
    if (name.startsWith("prod")) return [host.deny("Production is read-only.")];
  }
  return [];
}

export const handler = host.exportHandler(handle);
