"""The budget stops a session, and the user lets it go on."""

from .case import ClientCase, agent, bash, say

POLICY = """version = 1
preset = ["default", "budget"]
[guest.budget.config]
session_usd = 1
"""


def costing(cents, turn):
    """The client's model costs $4 for a million tokens of input.

    The client writes its transcript a tenth of a second late, and no real model answers sooner.
    """
    return {**turn, "input_tokens": 2_500 * cents, "delay_s": 0.5}


class Budget(ClientCase):
    def setUp(self):
        super().setUp()
        self.write(".claude/hookhost.toml", POLICY)
        self.project.hookhost("init")

    def test_the_limit_stops_a_session_and_allow_lets_it_go_on(self):
        turns = [costing(42, bash(f"touch {number}")) for number in range(9)]
        result = self.drive(on_permission="allow", turns=turns)
        ran = [call["ran"] for call in result["tool_calls"]]
        # The client may write a reply to its transcript only after the reply's own call has begun.
        self.assertIn(ran, [[True] * count + [False] * 4 for count in (2, 3)], result)
        self.assertIn("of a budget of $1.00. That is 84%", str(result["notices"]))

        [session] = self.json_from("report")["sessions"]
        [stop] = session["stops"]
        self.project.hookhost(*stop["answer"].split()[1:], "--yes")
        more = [costing(42, bash("touch a")), costing(42, bash("touch b")), say("Done.")]
        expect = {"ran": [True, True], "exists": ["a", "b"]}
        self.drive(on_permission="allow", turns=more, client_args=["--continue"], expect=expect)
        self.assertEqual(self.project.logged("ERROR") + self.project.logged("WARNING"), [])

    def test_a_subagent_spends_its_sessions_budget(self):
        inner = [costing(120, bash("ls")), costing(1, bash("touch inner")), say("Stopped.")]
        turns = [agent("general-purpose", "Look", *inner), bash("touch outer"), say("Done.")]
        self.drive(on_permission="allow", turns=turns, expect={"missing": ["inner", "outer"]})
