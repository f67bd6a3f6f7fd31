"""A folder of tasks with no git, and short ways to set it up and look at it."""

from cockpit.tasks.store import TaskStore
from tests.support import Repo


class TaskProject(Repo):
    def __init__(self, root):
        super().__init__(root, git=False)
        self.store = TaskStore(self.project)

    def put(self, *names):
        """`01_a` is a pending task titled `a`; `done/01_a` is a finished one."""
        self.write({f"todo/{n if '/' in n else f'pending/{n}'}.md": f"# {n.rpartition('_')[2]}\n" for n in names})

    def tasks(self, *references):
        return [self.store.read().get(reference) for reference in references]

    def names(self):
        return [task.file.removeprefix("todo/").removeprefix("pending/")[:-3] for task in self.store.read().tasks]

    def files(self):
        todo = self.root / "todo"
        return {str(path.relative_to(todo)): path.read_bytes() for path in todo.rglob("*") if path.is_file()}
