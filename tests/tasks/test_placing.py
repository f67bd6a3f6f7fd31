import random
from itertools import combinations
from pathlib import Path

import pytest

from cockpit.base.errors import CockpitError
from cockpit.project.paths import Project
from cockpit.tasks.board import Board
from cockpit.tasks.file_names import parse_name
from cockpit.tasks.file_operations import Refusal
from cockpit.tasks.placing import Placing
from cockpit.tasks.renumbering import Numbers
from cockpit.tasks.task import Task


@pytest.mark.parametrize(
    ("chosen", "place", "after"),
    [
        ("06", "top", "00_e 01_a done/01.01_x 01.02_y done/02_b 03_c 04_d"),
        ("04 06", "top", "done/02_b 04_d 06_e 07_a done/07.01_x 07.02_y 08_c"),
        ("03", "bottom", "01_a done/01.01_x 01.02_y done/02_b 04_d 06_e 07_c"),
        ("03", "after 04", "01_a done/01.01_x 01.02_y done/02_b 04_d 05_c 06_e"),
        ("03 06", "after 01.02", "01_a done/01.01_x 01.02_y 01.03_c 01.04_e done/02_b 04_d"),
        ("01.02", "before 06", "01_a done/01.01_x done/02_b 03_c 04_d 05_y 06_e"),
    ],
)
def test_a_move_to_a_place_is_one_change(todo, chosen, place, after):
    todo.put("01_a", "done/01.01_x", "01.02_y", "done/02_b", "03_c", "04_d", "06_e")
    before, tasks, (where, *anchor) = todo.files(), todo.tasks(*chosen.split()), place.split()
    todo.store.move_beside(tasks, where, *todo.tasks(*anchor)) if anchor else todo.store.move_to_end(tasks, where)
    assert todo.names() == after.split()
    todo.store.undo()
    assert todo.files() == before


@pytest.mark.parametrize(("anchor", "why"), [("01.01", "among"), ("01", "among"), ("03", "status"), ("02", "already")])
def test_a_place_that_makes_no_sense_is_refused(todo, anchor, why):
    todo.put("01_a", "01.01_b", "02_c", "done/03_d")
    with pytest.raises(CockpitError, match=why):
        todo.store.move_beside(todo.tasks("01"), "before", *todo.tasks(anchor))


def test_no_other_numbering_renames_fewer_files(tmp_path):
    def task(number, status):
        return Task(Path(), f"todo/{status}/{number}_x.md", status, parse_name(f"{number}_x"), "", "")

    project = Project.find(tmp_path)
    for seed in range(300):
        dice = random.Random(seed)
        numbers = sorted(dice.sample(range(8), dice.randint(3, 7)))
        done = dice.sample(numbers, dice.randint(max(0, len(numbers) - 5), len(numbers) - 3))
        row = [task(number, "pending") for number in numbers if number not in done]
        children = [task(f"{each.number}.{n}", "pending") for each in row for n in range(dice.choice([0, 0, 1, 3]))]
        board = Board(Path(), [*row, *children, *(task(number, "done") for number in done)])
        files = {each: dice.choice([1, 1, 2]) for each in board.tasks}
        chosen = sorted(dice.sample(row, dice.randint(1, 2)), key=row.index)
        rest = [each for each in row if each not in chosen]
        index = dice.randint(0, len(rest))
        wanted = [*rest[:index], *chosen, *rest[index:]]
        placing = Placing(board, Numbers(project, board), files.get)
        try:
            if 0 < index < len(rest):
                new = placing.beside(chosen, *dice.choice([("before", rest[index]), ("after", rest[index - 1])]))
            else:
                new = placing.at_end(chosen, "bottom" if index else "top")
        except Refusal:
            new = {}
        cost = [(each.parts[0], sum(map(files.get, [each, *board.descendants(each)]))) for each in wanted]
        ways = combinations([number for number in range(14) if number not in done], len(wanted))
        least = min(sum(size for (old, size), now in zip(cost, way, strict=True) if now != old) for way in ways)
        assert sum(map(files.get, new)) == least, seed
        places = {each: new.get(each, each.parts) for each in board.tasks}
        assert sorted(row, key=places.get) == wanted and len(set(places.values())) == len(places), seed
        assert all(places[each] == (*places[board.parent(each)], each.parts[1]) for each in children), seed


def test_a_typed_number_shifts_only_the_tasks_in_the_way(todo):
    todo.put("01_a", "done/02_b", "03_c", "03.01_x", "05_d", "idea")
    todo.store.renumber(todo.tasks("idea"), "step1")
    assert todo.names() == ["01_idea", "done/02_b", "03_a", "04_c", "04.01_x", "05_d"]
    for number, why in {"2": "another status", "9.1": "go under", "4.1.1": "among", "four": "no task number"}.items():
        with pytest.raises(CockpitError, match=why):
            todo.store.renumber(todo.tasks("04"), number)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Depends on: 01, 2 and step03.", "Depends on: 01, 03 and step02."),
        ("---\r\ndepends_on:\r\n  - '02'\r\n  - 03\r\n---\r\n", "---\r\ndepends_on:\r\n  - '03'\r\n  - 02\r\n---\r\n"),
        ("- **Blocked by:** `step03_c.md` (the API)\n- 02\n", "- **Blocked by:** `step02_c.md` (the API)\n- 02\n"),
        ("dependencies: [2, 3]\n依赖：03、02", "dependencies: [03, 02]\n依赖：02、03"),
        ("Dependencies: react 2, 3 servers, oauth2, step03_other.md\nIt depends on 03.", None),
    ],
)
def test_dependencies_follow_the_tasks_that_they_name(todo, before, after):
    todo.put("step01_a", "step02_b", "step03_c")
    todo.write({"todo/pending/step04_d.md": before.encode()})
    todo.store.move(todo.tasks("03"), "up")
    assert todo.files()["pending/step04_d.md"].decode() == (after or before)
    todo.store.undo()
    assert todo.files()["pending/step04_d.md"].decode() == before
