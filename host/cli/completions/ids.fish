complete --command hookhost --keep-order --arguments '(hookhost complete-ids (commandline -opc)[2..] 2>/dev/null)'
complete --command hookhost --condition '__fish_seen_subcommand_from undo' --long-option to --exclusive --keep-order --arguments '(hookhost complete-ids undo 2>/dev/null)'
