"""A hook that blocks by its exit status, before and after `hookhost import --write`."""

import json

from .case import ClientCase, bash

COMPLAINT = "The tests still fail"
GATE = f"""#!/bin/sh
test -e "$CLAUDE_PROJECT_DIR/tests-pass" && exit 0
echo '{COMPLAINT}' >&2
exit 2
"""


class TaskGate(ClientCase):
    def setUp(self):
        super().setUp()
        self.write("gate.sh", GATE)
        gate = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/gate.sh'}
        hooks = {"TaskCompleted": [{"hooks": [gate]}]}
        self.settings = self.write(".claude/settings.json", json.dumps({"hooks": hooks}))

    def assert_task_stays_open_until_the_tests_pass(self):
        create = {"tool": "TaskCreate", "input": {"subject": "Release", "description": "Tag it"}}
        complete = {"tool": "TaskUpdate", "input": {"taskId": "1", "status": "completed"}}
        look = {"tool": "TaskList", "input": {}}
        result = self.drive(
            blocked_by_exit=["TaskCompleted"],
            on_permission="allow",
            # The client offers the task tools only on request.
            env={"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"},
            turns=[create, complete, look, bash("touch tests-pass"), complete, look],
        )
        _, refusal, before, _, _, after = (call["result"] for call in result["tool_calls"])
        self.assertIn(COMPLAINT, refusal)
        self.assertIn("[pending]", before)
        self.assertIn("[completed]", after)

    def test_it_blocks_where_it_is(self):
        self.assert_task_stays_open_until_the_tests_pass()

    def test_it_still_blocks_once_imported(self):
        self.project.hookhost("import", "--write")
        self.assertNotIn("gate.sh", self.settings.read_text())
        self.assert_task_stays_open_until_the_tests_pass()
