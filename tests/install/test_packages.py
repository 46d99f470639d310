"""The installed product, away from the checkout."""

import shutil
import sys
from pathlib import Path

from tests.support.harness import BUILD, QUICK, SOURCE, Case, load

CONSUMER = SOURCE / "tests/install"


class Packages(Case):
    def install_and_move(self, name):
        self.call("cmake", "--install", BUILD, "--prefix", Path("first").resolve())
        return Path("first").rename(name).resolve()

    def assert_bench_works_from(self, prefix):
        bench = prefix / "bin/bench"
        self.assertIn(f"libgemmscope_blas.so.0 => {prefix}", self.call("ldd", bench).stdout)
        self.call(bench, *f"--rows 512 --depth 512 --cols 512 {QUICK} --json r.json".split())
        self.assertGreater(load("r.json")["results"][0]["libraries"]["openblas"]["ratio"], 0)
        self.call(
            bench,
            "record",
            "-o",
            "s.csv",
            "--",
            sys.executable,
            prefix / "share/doc/gemmscope/docs/train.py",
        )
        self.assertIn("768,768,128", Path("s.csv").read_text())
        line = "import numpy; numpy.ones((9, 8)) @ numpy.ones((8, 7))"
        self.call(bench, *"try --runs 1 --json t.json --".split(), sys.executable, "-c", line)
        self.assertEqual(load("t.json")["libraries"]["gemmscope"]["reached_by"], "1 product")
        shutil.copy(prefix / "share/doc/gemmscope/docs/kernel.c", "kernel.c")
        options = "--subject mine=./kernel.c --square 128 --threads 1 --explain --json r.json"
        self.call(bench, *options.split())
        for entry in load("r.json")["results"][0]["libraries"].values():
            self.assertIn("phases", entry, entry.get("not_sampled_because"))
            self.assertGreater(entry["phases"]["kernel"], 0.3)

    def assert_consumers_build(self, option):
        self.call("cmake", "-S", CONSUMER, "-B", "consumer", "-G", "Ninja", option)
        self.call("cmake", "--build", "consumer")
        for name in ("with_gemmscope", "with_gemmscope_static"):
            self.assertEqual(self.call(f"consumer/{name}").stdout, "success 14\n")

    def test_a_moved_prefix(self):
        prefix = self.install_and_move("moved, with spaces")
        self.assert_bench_works_from(prefix)
        manual = self.call(
            "man", "--warnings", "-l", prefix / "share/man/man1/bench.1", MANWIDTH=100
        )
        self.assertIn("--square SIZES", manual.stdout)
        self.assertEqual(manual.stderr, "")

    def test_the_debian_package(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake")
        (package,) = Path().glob("gemmscope_*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends").stdout
        for name in ("libhwloc", "libjansson", "libcsv", "libopenblas"):
            self.assertIn(name, depends)
        self.call("apt-get", "install", "--simulate", package.resolve())
        self.call("dpkg-deb", "--extract", package, "root")
        self.assert_bench_works_from(Path("root/usr").resolve())

    def test_find_package(self):
        self.assert_consumers_build(f"-DCMAKE_PREFIX_PATH={self.install_and_move('moved')}")

    def test_pkg_config_from_c_and_cpp(self):
        lib = self.install_and_move("moved") / "lib"
        flags = self.call(
            "pkg-config", "--cflags", "--libs", "gemmscope", PKG_CONFIG_PATH=lib / "pkgconfig"
        ).stdout
        for language in ("c", "c++"):
            self.call(
                "cc",
                "-x",
                language,
                "-Wall",
                "-Wpedantic",
                "-Werror",
                CONSUMER / "consumer.c",
                *flags.split(),
            )
            self.assertEqual(self.call("./a.out", LD_LIBRARY_PATH=lib).stdout, "success 14\n")

    def test_pkg_config_links_the_archive_into_a_program_with_any_names(self):
        lib = self.install_and_move("moved") / "lib"
        for shared in lib.glob("*.so*"):
            shared.unlink()
        query = "pkg-config --static --cflags --libs gemmscope".split()
        flags = self.call(*query, PKG_CONFIG_PATH=lib / "pkgconfig").stdout.split()
        Path("clash.c").write_text("int pool_release, trace_stop;")
        self.call("cc", CONSUMER / "consumer.c", "clash.c", *flags)
        self.assertEqual(self.call("./a.out").stdout, "success 14\n")

    def test_a_chosen_library_folder_is_used(self):
        options = "-G Ninja -DGEMMSCOPE_BUILD_TESTS=OFF -DCMAKE_INSTALL_LIBDIR=lib64/deep".split()
        self.call("cmake", "-S", SOURCE, "-B", "tree", *options)
        self.call("cmake", "--build", "tree")
        prefix = Path("prefix").resolve()
        self.call("cmake", "--install", "tree", "--prefix", prefix)
        self.assertFalse((prefix / "lib").exists())
        self.assert_bench_works_from(prefix)
        query = "pkg-config --cflags --libs gemmscope".split()
        flags = self.call(*query, PKG_CONFIG_PATH=prefix / "lib64/deep/pkgconfig").stdout.split()
        self.call("cc", CONSUMER / "consumer.c", *flags)

    def test_fetch_content_builds_the_library_alone(self):
        shutil.copytree(
            SOURCE, "upstream", ignore=shutil.ignore_patterns(".git", "build", "build-*")
        )
        for words in ("init -b main", "add .", "-c user.name=test -c user.email= commit -m test"):
            self.call("git", "-C", "upstream", *words.split())
        self.assert_consumers_build(f"-DGIT_URL={Path('upstream').resolve().as_uri()}")
        self.assertNotRegex(
            Path("consumer/CMakeCache.txt").read_text(), "JANSSON|CSV_LIBRARY|CMOCKA"
        )
