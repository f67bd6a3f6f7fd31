"""Marks and mutants of Java, with the real `javac`."""

import subprocess

import pytest

from tests.lines.compiled import counts, first_mutant, with_every_mark, with_every_mutant
from tests.runners.outcomes import needs

AWKWARD = """\
import java.util.*;
import java.util.function.*;

public class Main extends Base {
    private static final int LIMIT = 3;
    static List<String> names = List.of("größe");
    private final int size;
    enum Mode { PLAIN, BOLD }
    interface Sized { int NONE = 0; default int size() { return NONE; } }
    record Pair(int left) {
        Pair {
            if (left < 0) throw new IllegalArgumentException("below zero");
        }
    }
    Main(int size) {
        super(size + 1);
        this.size = size;
    }
    int of(Object given) {
        final int found;
        if (given instanceof Pair pair && pair.left() > 0)
            found = pair.left();
        else if (given == null)
            return 0;
        else
            found = size;
        rows: for (int i = 0; i < 3; i++)
            switch (i) {
                case 9 -> names.clear();
                default -> { continue rows; }
            }
        IntUnaryOperator twice = n -> {
            return n * (LIMIT - 1);
        };
        return switch (found) {
            case 1 -> twice.applyAsInt(size);
            default -> throw new IllegalStateException();
        };
    }
    public static void main(String[] arguments) {
        System.out.println(new Main(4).of(new Pair(1)));
    }
}
class Base { Base(long size) {} }
"""


@needs("javac")
@pytest.mark.slow
def test_marks_change_nothing_and_mutants_build(repo, tmp_path):
    def run(command, text):
        repo.write({"Main.java": text.replace("\n", "\r\n")})
        build = "javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -Xlint:all -Werror Main.java"
        return subprocess.run(build + command, shell=True, cwd=repo.root, capture_output=True, text=True)

    log = tmp_path / 'a "log"'
    marked = run(" && java Main", with_every_mark("Main.java", AWKWARD, log))
    assert marked.stdout == "8\n", marked.stderr
    assert counts("Main.java", AWKWARD, log) == (21, [9, 23, 24, 26, 29, 37])
    assert run("", with_every_mutant("Main.java", AWKWARD, log)).stderr == ""


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("return a + b;", "`a + b` could give another value"),
        ('return "n" + 1;', '`"n" + 1` could give another value'),
        ("save(a);", "`save(a)` could be left out"),
        ("var all = new StringBuilder(n + 1);", None),
    ],
)
def test_the_most_telling_mutant(code, words):
    assert first_mutant("A.java", f"class A {{ String f() {{\n{code}\n}} }}\n") == words
