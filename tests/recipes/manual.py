"""The recipes, as the manual gives them."""

from workload.commands import CHECKOUT

FORMAT = "Format the edited file"
LINT = "Lint it, and tell the model"
TEST = "Run the tests before stopping"


def policy(*titles):
    page = (CHECKOUT / "docs/recipes.md").read_text()
    sections = (page.split(f"## {title}\n")[1] for title in titles)
    return "version = 1\n" + "".join(part.split("```toml")[1].split("```")[0] for part in sections)
