"""Constructed result files."""

import json
from pathlib import Path

MARKUP = '=1+1 </script><img src=x onerror="alert(1)"> | *a* [b](c)'


def result(size, ratio=1.5, gflops=100.0, peer="openblas", **fields):
    libraries = {"gemmscope": {"gflops": gflops, "verified": True}}
    if peer:
        bounds = {"ratio": ratio, "ratio_low": ratio * 0.99, "ratio_high": ratio * 1.01}
        libraries[peer] = {"gflops": gflops / ratio, "verified": True} | bounds
    shape = {"rows": size, "depth": size, "cols": size, "type": "f32", "trans": "NN", "threads": 2}
    return shape | {"libraries": libraries} | fields


def save(path, results, cpu="Some CPU", **fields):
    Path(path).write_text(
        json.dumps({"schema": 1, "machine": {"cpu": cpu}, "results": results} | fields)
    )
    return path


def assert_holds(case, new, old):
    """Every key of `old` is in `new` with the same value, at any depth."""
    if isinstance(old, dict):
        case.assertLessEqual(set(old), set(new))
        for key in old:
            assert_holds(case, new[key], old[key])
    elif isinstance(old, list):
        case.assertEqual(len(new), len(old))
        for pair in zip(new, old):
            assert_holds(case, *pair)
    elif isinstance(old, float):
        case.assertAlmostEqual(new, old, delta=abs(old) * 1e-6)
    else:
        case.assertEqual(new, old)


def save_history(runs, slower_from):
    return [
        save(
            f"{i}.json",
            [result(size, 1.2 if i >= slower_from else 1.5 + i % 3 / 200) for size in (64, 128)],
            commit=f"c{i:06}",
            date=f"2026-01-{i + 1:02}T00:00:00Z",
        )
        for i in range(runs)
    ]


def save_comparisons(changes, label="changing", base=None):
    """Each is against the commit before it, or else all against `base`."""

    def shape(name, change):
        bounds = {"change": change, "change_low": change - 0.01, "change_high": change + 0.01}
        verdict = "slower" if change > 0.05 else "same"
        return {"shape": name, "verdict": verdict, "processes": 13} | bounds

    for i, change in enumerate(changes):
        comparison = {
            "comparison_schema": 1,
            "date": f"2026-01-{i + 1:02}T00:00:00Z",
            "base_commit": base or f"c{i:06}",
            "head_commit": f"c{i + 1:06}",
            "shapes": [shape(label, change), shape("steady", 0)],
        }
        Path(f"c{i}.json").write_text(json.dumps(comparison))
    return [f"c{i}.json" for i in range(len(changes))]
