"""Put a run's commits on a starting branch that no longer holds the commits under them, so that those stay dropped."""

import os

from cockpit.pipeline import entries as e
from cockpit.pipeline.workshop import Workshop

_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def fork_point(shop: Workshop, start: str) -> str:
    """The last commit that the run has from its starting branch, even one that the person merged in by hand."""
    git, base = shop.git, shop.state.base or ""
    found = git.attempt("merge-base", "--fork-point", f"refs/heads/{start}", shop.head).stdout.decode().strip()
    if not found or found == base or not git.is_ancestor(base, found):
        return base
    holds_the_run = f"Cockpit-Run: {shop.state.id}" in git.run("log", "--format=%B", f"{base}..{found}", "--")
    return base if holds_the_run else found


def transplant(shop: Workshop, fork: str, tip: str) -> None:
    """The files are merged and verified already, so only the history changes."""
    git, state, tree = shop.git, shop.state, shop.git.tree_of(shop.head)
    own = git.run("rev-list", "--reverse", "--first-parent", "--no-merges", shop.head, f"^{fork}", f"^{tip}").split()
    moved, head = {}, tip
    for commit in own:
        if (replayed := shop.trees.replay(f"{commit}^", commit, head)) is None:
            break  # it touched what was dropped, so the rest become one commit
        head = moved[commit] = _again(shop, commit, replayed, head)
    if git.tree_of(head) != tree:
        head = shop.work.commit(head, tree, f"chore: complete {state.opened.name}\n\nCockpit-Run: {state.id}\n")
    moved = dict.fromkeys([*own, shop.head], head) | moved | {shop.head: head}
    moved.setdefault(state.first_head or fork, tip)
    shop.record(e.Based(commit=head, expected=tree, base=tip, moved=moved))


def _again(shop: Workshop, commit: str, tree: str, parent: str) -> str:
    shown = shop.git.raw("log", "-1", "--date=raw", "--format=format:%an%x00%ae%x00%ad%x00%B", commit, "--")
    *author, message = os.fsdecode(shown).split("\0")
    return shop.work.commit(parent, tree, message, dict(zip(_AUTHOR, author, strict=True)))
