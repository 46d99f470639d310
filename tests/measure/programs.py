"""Six real workloads. `python programs.py NAME` prints the seconds that one round of it takes."""

import statistics
import sys
import time


def attention():
    import torch

    layer = torch.nn.MultiheadAttention(512, 8, batch_first=True).eval()
    tokens = torch.randn(8, 128, 512)
    return torch.no_grad()(lambda: layer(tokens, tokens, tokens))


def encoder(training):
    import torch

    layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True).train(training)
    tokens = torch.randn(8, 128, 512)
    if training:
        return lambda: layer(tokens).sum().backward()
    return torch.no_grad()(lambda: layer(tokens))


def random_matrix(rows, cols):
    import numpy

    return numpy.random.default_rng(0).standard_normal((rows, cols))


def qr():
    import scipy.linalg

    matrix = random_matrix(1500, 1000)
    return lambda: scipy.linalg.qr(matrix)


def eigh():
    import scipy.linalg

    matrix = random_matrix(1000, 1000)
    symmetric = matrix + matrix.T
    return lambda: scipy.linalg.eigh(symmetric)


def pca():
    import sklearn.decomposition

    samples = random_matrix(10000, 1000)
    model = sklearn.decomposition.PCA(50, svd_solver="randomized", random_state=0)
    return lambda: model.fit(samples)


WORKLOADS = {
    "attention": attention,
    "inference": lambda: encoder(False),
    "training": lambda: encoder(True),
    "qr": qr,
    "eigh": eigh,
    "pca": pca,
}


def median_seconds(step, seconds):
    times = []
    while sum(times) < seconds or len(times) < 3:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    workload = WORKLOADS[sys.argv[1]]()
    median_seconds(workload, 0.3)
    print(median_seconds(workload, 1))
