"""Print the seconds that it takes to get a private copy of this checkout at HEAD, without Python's start."""

import time

from cockpit.copies.private_copy import private_copy
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.project.settings import Settings

project, settings = Project.find(), Settings(version=1)
trees = Trees(project)
trees.snapshot()  # as every command has before it asks for a copy
began = time.monotonic()
with private_copy(project, settings, trees.git.tree_of("HEAD")):
    print(time.monotonic() - began)
