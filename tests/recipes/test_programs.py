"""Each tool is installed where users have it: in a virtual environment, in node_modules, by rustup."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from client import ordinary_user

from . import manual

IS_ROOT = os.geteuid() == 0
IDENTITY = ordinary_user.identity() if IS_ROOT else {}


def call(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def install_rust(home):
    """The parts of this machine's toolchain that `cargo fmt` needs, behind rustup if it is here."""
    sysroot, rustup = Path(call("rustc", "--print", "sysroot").strip()), shutil.which("rustup")
    toolchain, programs = home / ".rustup/toolchains" / sysroot.name, home / ".cargo/bin"
    names = ["cargo", "cargo-fmt", "rustfmt", "rustc"]
    for folder in (toolchain / "bin", toolchain / "lib", programs, home / ".rustup/update-hashes"):
        folder.mkdir(parents=True)
    for file in [*(sysroot / "bin" / name for name in names), *sysroot.glob("lib/*.so*")]:
        shutil.copy(file, toolchain / file.relative_to(sysroot))
    if rustup:
        shutil.copy(rustup, programs)
        settings = f'version = "12"\ndefault_toolchain = "{sysroot.name}"\n'
        (home / ".rustup/settings.toml").write_text(settings)
    for name in names:
        (programs / name).symlink_to("rustup" if rustup else toolchain / "bin" / name)


class Recipes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = home = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.root = root = home / "my project"
        (root / ".claude").mkdir(parents=True)
        (root / ".claude/hookhost.toml").write_text(
            manual.policy(manual.FORMAT, manual.LINT, manual.TEST)
        )
        call("git", "init", "--quiet", root)

        venv = home / "venv"
        call(
            ordinary_user.python() if IS_ROOT else sys.executable,
            "-m",
            "venv",
            "--without-pip",
            venv,
        )
        pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
        call(*pip, "install", "ruff==0.17.8", "pytest==9.2.0")
        (root / "package.json").write_text("{}")
        call("npm", "install", "--no-audit", "prettier@3.10.3", "typescript@7.1.2", cwd=root)
        install_rust(home)
        programs = home / ".local/bin"
        programs.mkdir(parents=True)
        shutil.copy(shutil.which("node"), programs)
        shutil.copy(os.environ["HOOKHOST_BINARY"], programs / "hookhost")

        path = [venv / "bin", home / ".cargo/bin", programs, "/usr/bin", "/bin"]
        cls.env = {"HOME": str(home), "PATH": os.pathsep.join(map(str, path))}
        if IS_ROOT:
            ordinary_user.give(home)
        cls.hookhost("init")
        cls.hookhost("trust", "--yes")

    @classmethod
    def hookhost(cls, *arguments, stdin=""):
        binary = cls.home / ".local/bin/hookhost"
        return call(binary, *arguments, input=stdin, cwd=cls.root, env=cls.env, **IDENTITY)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self.addCleanup(path.unlink, missing_ok=True)
        if IS_ROOT:
            ordinary_user.give(self.root)
        return path

    def event(self, name, **fields):
        payload = {"hook_event_name": name, "session_id": self.id(), "cwd": str(self.root)}
        answer = json.loads(self.hookhost("run", stdin=json.dumps(payload | fields)) or "{}")
        self.assertNotIn("systemMessage", answer)
        return answer

    def edit(self, name, text):
        """Returns the file's text after the hooks, and what the model is told."""
        path = self.write(name, text)
        answer = self.event("PostToolUse", tool_name="Write", tool_input={"file_path": str(path)})
        return path.read_text(), answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def test_the_recipes_are_valid_together(self):
        problems = json.loads(self.hookhost("validate", "--format", "json"))["problems"]
        self.assertEqual([one for one in problems if one["id"] != "partly-confined"], [])

    def test_ruff(self):
        for name in ["app/main.py", "--fix.py", "a b; $(c) [id].py"]:
            self.assertEqual(self.edit(name, "x=( 1 )\n"), ("x = 1\n", ""))
        text, told = self.edit("unused.py", "import  os\n")
        self.assertEqual(text, "import os\n")
        self.assertRegex(told, r"Mend what ruff has found:\n.*unused.py:1:8: .*`os` imported")
        self.assertIn("ruff could not format this.", self.edit("broken.py", "def (\n")[1])

    def test_prettier_and_tsc(self):
        self.write("tsconfig.json", '{"compilerOptions": {"strict": true}}')
        text, told = self.edit("app/[id]/page.ts", "export const a:number='x'")
        self.assertEqual(text, 'export const a: number = "x";\n')
        self.assertRegex(told, r"Mend these type errors:\n.*page.ts\(1,14\): error TS2322")
        self.assertEqual(self.edit("app/[id]/page.ts", "export const a=1")[1], "")

    def test_cargo_fmt(self):
        self.write("Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n')
        self.assertEqual(self.edit("src/main.rs", "fn  main( ){ }"), ("fn main() {}\n", ""))

    def test_pytest(self):
        uses_its_temp_folder = (
            "import shutil, subprocess\n"
            "def test_it(tmp_path):\n"
            "    (tmp_path / 'a').write_text('#!/bin/sh\\necho 2')\n"
            "    (tmp_path / 'a').chmod(0o755)\n"
            "    subprocess.run(['git', 'init', tmp_path], check=True)\n"
            "    copy = shutil.copy2(tmp_path / 'a', tmp_path / 'b')\n"
            "    assert int(subprocess.check_output(copy)) == "
        )
        self.write("test_sum.py", uses_its_temp_folder + "3\n")
        reason = self.event("Stop", stop_hook_active=False)["reason"]
        self.assertRegex(reason, r"(?s)The tests fail.*assert 2 == 3.*1 failed")
        self.assertEqual(self.event("Stop", stop_hook_active=True), {})
        self.write("test_sum.py", uses_its_temp_folder + "2\n")
        self.assertEqual(self.event("Stop", stop_hook_active=False), {})
