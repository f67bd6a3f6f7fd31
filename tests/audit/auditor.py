"""A scripted auditor. It gives the next answer in the folder that it is pointed at, and records what it saw."""

import json
import os
import sys
from pathlib import Path

audited = Path(sys.argv[1])
prompt = sys.stdin.buffer.read().decode()
number = len(list(audited.glob("seen-*")))
paths = list(Path().rglob("*"))
files = {str(path): path.read_bytes().decode() for path in paths if path.is_file()}
links = [str(path) for path in paths if path.is_symlink()]
seen = {"prompt": prompt, "files": files, "links": links, "cwd": str(Path.cwd()), "role": os.environ["COCKPIT_ROLE"]}
(audited / f"seen-{number}.json").write_text(json.dumps(seen))
answer = json.loads((audited / "answers.json").read_text())[number]
if "python" in answer:
    exec(answer["python"])
else:
    print(answer["text"])
