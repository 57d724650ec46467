"""What the guards assume about the shell in which the client runs a line."""

from .case import ClientCase, bash, say


class Shell(ClientCase):
    def test_set_e_ends_a_new_shell_and_not_the_line(self):
        notes = self.write("notes.md", "")
        self.project.hookhost("init")
        self.drive(
            on_permission="allow",
            prompts=["Try it"],
            turns=[
                bash("set -e; cd missing; touch after-line"),
                bash("bash -c 'set -e; cd missing; touch after-shell'"),
                say("Tried."),
            ],
        )
        self.assertEqual([path.name for path in notes.parent.glob("after-*")], ["after-line"])
