"""The folders depend one way, as docs/architecture.md says."""

import re
import unittest

from tests.support.harness import SOURCE

# A folder may include itself, and any of an earlier layer.
LAYERS = [
    ["call"],
    ["kernels", "blockmap", "pool", "trace"],
    ["gemm"],
    ["bench/support"],
    ["bench/shapes", "bench/worker", "bench/record"],
    ["bench/timing"],
    ["bench/scope", "bench/programs"],
    ["bench/results"],
    ["bench/formats"],
    ["bench/explain", "bench/compare"],
    ["bench/commands"],
]
LAYER_OF = {folder: number for number, layer in enumerate(LAYERS) for folder in layer}


def includes():
    for folder in LAYER_OF:
        for path in (SOURCE / folder).rglob("*.[ch]"):
            for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
                yield folder, path.name, header


class Folders(unittest.TestCase):
    def test_each_includes_only_earlier_ones(self):
        for folder, name, header in includes():
            other = next((f for f in LAYER_OF if header.startswith(f"{f}/")), folder)
            self.assertTrue(
                other == folder or LAYER_OF[other] < LAYER_OF[folder], f"{folder}/{name}: {header}"
            )

    def test_every_folder_of_bench_has_a_layer(self):
        found = {f"bench/{path.name}" for path in (SOURCE / "bench").iterdir() if path.is_dir()}
        self.assertLessEqual(found, set(LAYER_OF))

    def test_json_is_only_in_the_formats(self):
        users = {f for f, _, header in includes() if re.search("jansson|yajl|/json.h", header)}
        self.assertEqual(users, {"bench/formats"})
