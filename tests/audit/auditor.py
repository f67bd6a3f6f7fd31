"""A scripted auditor. It gives the next answer in the folder that it is pointed at, and records what it saw."""
# ruff: noqa: PTH  (importing pathlib would slow each of its many starts)

import json
import os
import sys

desk = sys.argv[1]
prompt = sys.stdin.buffer.read().decode()
number = sum(name.startswith("seen-") for name in os.listdir(desk))
paths = [os.path.join(folder, name) for folder, _, names in os.walk(".") for name in names]
files = {}
for path in paths:
    with open(path, encoding="utf-8") as file:
        files[path[2:]] = file.read()
seen = {
    "prompt": prompt,
    "files": files,
    "links": list(filter(os.path.islink, paths)),
    "cwd": os.getcwd(),
    "env": dict(os.environ),
}
with open(f"{desk}/seen-{number}.json", "w") as file:
    json.dump(seen, file)
with open(f"{desk}/answers.json") as file:
    answer = json.load(file)[number]
if "python" in answer:
    exec(answer["python"])
else:
    print(answer["text"])
