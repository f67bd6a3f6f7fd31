"""Write screen.svg: the real app on the demo's run, as the second agent takes over a story from the first."""

import asyncio
import re
import tempfile
from pathlib import Path

from cockpit.app import CockpitApp
from cockpit.project.paths import Project
from cockpit.runs.opening import opening_for, start_runner
from cockpit.setup.demo import TASK, build_demo

SIZE = (60, 24)


async def picture(project: Project) -> str:
    app = CockpitApp(project)
    async with app.run_test(size=SIZE) as pilot, asyncio.timeout(300):
        while True:
            await pilot.pause(0.1)
            state = app.feed.state
            call = state.calls[-1] if state and state.calls else None
            if call and call.called.agent == "script2" and app.screen.query_one("#text").count > 3:
                return app.export_screenshot(title="cockpit")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        project = build_demo(Path(folder), pause=0.7, language="en")
        runner = start_runner(project, opening_for(project, str(project.root / TASK)), unattended=True)
        try:
            svg = asyncio.run(picture(project))
        finally:
            runner.terminate()
            runner.wait()
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S)  # it fetches no font from another site
    svg = svg.replace("<text ", '<text xml:space="preserve" ').replace("&#160;", " ")
    Path(__file__).with_name("screen.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
