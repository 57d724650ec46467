"""Hooks that run programs."""

from .case import ClientCase, bash, say
from .running_programs import RunningPrograms


class Programs(RunningPrograms, ClientCase):
    shell = staticmethod(bash)

    def init(self):
        self.project.hookhost("init")

    def play(self, *calls):
        self.drive(on_permission="allow", turns=[*calls, say("Done.")])

    def new_file(self, name, text):
        path = str(self.project.root / name)
        return {"tool": "Write", "input": {"file_path": path, "content": text}}
