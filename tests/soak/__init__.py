"""Runs many sessions at once, with kills and a full disk, and checks what was stored.

Eight sessions run while hooks are killed at random and a small tmpfs fills up, which needs root or
user namespaces. Afterwards each acknowledged invocation and transcript line must be stored exactly
once, no planted secret may be in the state folder, and `archive verify` must pass. Each deletion
that passed with no prompt must be undone. An approved prompt must not come again, and no other
prompt may be skipped. Half of the shell calls come from Codex, whose transcripts are not written.
"""
