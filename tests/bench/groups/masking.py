"""What masking a call's output costs, beside guarding the same call."""

import json
from random import Random

from workload import payloads
from workload.commands import require
from workload.fake_secrets import holds_secret, token
from workload.project import Project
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
    rng = Random(1)
    values = [token(rng) for _ in range(5 * len(SECRET_FILES))]
    sources = sorted(HOOKS.parent.glob("**/*.py"))
    code = "".join(path.read_text() for path in sources)[:OUTPUT_BYTES]
    leaky = " ".join([*values[:3], code])

    project, plain = setting.project("masking"), setting.project("not-masking")
    (plain.home / ".claude/hookhost.toml").write_text(
        f'version = 1\n[project."{plain.root}"]\ndisable = ["sanitizer"]\n'
    )
    call, plain_call = start_call(project, values), start_call(plain, values)

    def masks(output: bytes) -> None:
        require(b"REDACTED" in output and not holds_secret(output), "a secret was not masked")

    def does_not_mask(output: bytes) -> None:
        require(b"REDACTED" not in output, "the baseline masks too")

    guarded = event("Bash PreToolUse", project, call, checks.ran(project, "PreToolUse", "secrets"))
    unmasked = event(
        "PostToolUse, 30 KB, masking off", plain, end_of(plain_call, leaky), does_not_mask
    )
    has_run = checks.ran(project, "PostToolUse", "sanitizer")
    masked = [
        event("PostToolUse, 30 KB with no secret", project, end_of(call, code), has_run),
        event("The same with three secrets", project, end_of(call, leaky), masks),
    ]
    return [
        Row(guarded),
        Row(unmasked, times(guarded, called="PreToolUse")),
        *(Row(case, times(guarded, at_most=1, called="PreToolUse")) for case in masked),
    ]


def start_call(project: Project, values: list[str]) -> bytes:
    """Spreads the values over the secret files, starts a session and returns a PreToolUse."""
    for index, name in enumerate(SECRET_FILES):
        place, within = name.split("/", 1)
        path = (project.root if place == "project" else project.home) / within
        path.parent.mkdir(exist_ok=True)
        own = enumerate(values[5 * index :][:5])
        path.write_text("".join(f"KEY_{n}_TOKEN={value}\nPORT_{n}=80\n" for n, value in own))
    session = Transcript(project, Random(1))
    project.hookhost("run", stdin=payloads.event(session, "SessionStart", source="startup"))
    return payloads.before_bash(session, HARMLESS_COMMAND)


def end_of(call: bytes, output: str) -> bytes:
    response = {"stdout": output, "stderr": "", "interrupted": False}
    fields = {"hook_event_name": "PostToolUse", "tool_response": response}
    return json.dumps({**json.loads(call), **fields}).encode()
