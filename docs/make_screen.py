"""Write screen.svg: the real app beside the demo's agent, which has just said that it is done."""

import asyncio
import re
import tempfile
from pathlib import Path

from cockpit.app import CockpitApp
from cockpit.project.paths import Project
from cockpit.setup.demo import build_demo
from cockpit.setup.demo_agent import SCENES, DemoAgent

SIZE = (60, 22)


async def picture(project: Project) -> str:
    app = CockpitApp(project)
    async with app.run_test(size=SIZE) as pilot, asyncio.timeout(60):
        while not app.is_open:
            await pilot.pause(0.1)
        await pilot.pause()
        return app.export_screenshot(title="cockpit")


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        project = build_demo(Path(folder), pause=0, language="en")
        false_done, *others = SCENES
        for scene in (*others, false_done):
            DemoAgent(project, 0).play(scene)
        svg = asyncio.run(picture(project))
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S)  # it fetches no font from another site
    svg = svg.replace("<text ", '<text xml:space="preserve" ').replace("&#160;", " ")
    Path(__file__).with_name("screen.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
