"""No output destroys an input, another output or an open file."""

import os
import subprocess
from pathlib import Path

from tests.support.harness import BENCH, QUICK, Case, environment, load

SHAPES = "rows,depth,cols\n4,4,4\n"


class Outputs(Case):
    def test_an_output_may_not_be_an_input_or_another_output_by_any_name(self):
        Path("s.csv").write_text(SHAPES)
        Path("link.csv").symlink_to("s.csv")
        self.refused("s.csv", "--shapes s.csv --csv ./s.csv")
        self.refused("link.csv is an input", "--shapes s.csv --json link.csv")
        self.refused("s.csv", "--shapes s.csv", RUY_TRACE=1, RUY_TRACE_FILE="s.csv")
        self.refused("two outputs", "--square 4 --json out --csv ./out")
        self.assertEqual(Path("s.csv").read_text(), SHAPES)

    def test_an_open_descriptor_is_appended_to(self):
        Path("log").write_text("earlier\n")
        command = f'"$0" --square 4 --vs none {QUICK} --markdown /dev/fd/3 3>>log'
        self.call("sh", "-c", command, BENCH)
        self.assertRegex(Path("log").read_text(), "(?s)^earlier\n.*4x4x4")

    def test_files_are_written_though_standard_output_has_closed(self):
        reader, writer = os.pipe()
        os.close(reader)
        command = [BENCH, *f"--square 4,5,6 --vs none {QUICK} --json r.json".split()]
        subprocess.run(command, stdout=writer, env=environment(), timeout=600)
        os.close(writer)
        self.assertEqual(len(load("r.json")["results"]), 3)
