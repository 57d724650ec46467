"""What masking a call's output costs, beside guarding the same call."""

import json
from random import Random

from workload import payloads
from workload.commands import require
from workload.fake_secrets import holds_secret, token
from workload.transcript import Transcript

from .. import checks
from ..case import event
from ..setting import HOOKS, Setting
from ..targets import Row, times
from .events import HARMLESS_COMMAND

TITLE = "Masking"
OUTPUT_BYTES = 30_000
SECRET_FILES = ["project/.env", "project/web/.env.local", "home/.zshrc", "home/.npmrc"]


def rows(setting: Setting) -> list[Row]:
    project, rng = setting.project("masking"), Random(1)
    values = [token(rng) for _ in range(5 * len(SECRET_FILES))]
    for index, name in enumerate(SECRET_FILES):
        place, within = name.split("/", 1)
        path = (project.root if place == "project" else project.home) / within
        path.parent.mkdir(exist_ok=True)
        own = values[5 * index :][:5]
        path.write_text("".join(f"KEY_{n}_TOKEN={value}\nPORT_{n}=80\n" for n, value in enumerate(own)))
    session = Transcript(project, rng)
    project.hookhost("run", stdin=payloads.event(session, "SessionStart", source="startup"))
    before = payloads.before_bash(session, HARMLESS_COMMAND)
    sources = sorted(HOOKS.parent.glob("**/*.py"))
    code = "".join(path.read_text() for path in sources)[:OUTPUT_BYTES]

    def after(text: str) -> bytes:
        response = {"stdout": text, "stderr": "", "interrupted": False}
        fields = {"hook_event_name": "PostToolUse", "tool_response": response}
        return json.dumps({**json.loads(before), **fields}).encode()

    def masks(output: bytes) -> None:
        require(b"REDACTED" in output and not holds_secret(output), "a secret was not masked")

    guarded = event("Bash PreToolUse", project, before, checks.ran(project, "PreToolUse", "secrets"))
    has_run = checks.ran(project, "PostToolUse", "sanitizer")
    cases = [
        event("PostToolUse, 30 KB with no secret", project, after(code), has_run),
        event("The same with three secrets", project, after(" ".join([*values[:3], code])), masks),
    ]
    return [Row(guarded), *(Row(case, times(guarded, at_most=1, called="PreToolUse")) for case in cases)]
