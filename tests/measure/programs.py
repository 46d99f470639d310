"""Real workloads. `python programs.py NAME` runs one for a second or two, and prints a checksum."""

import sys


def tensor(*sizes):
    import torch

    torch.manual_seed(0)
    return torch.randn(*sizes)


def array(*sizes):
    import numpy

    return numpy.random.default_rng(0).standard_normal(sizes)


def attention():
    import torch

    tokens = tensor(8, 128, 512)
    layer = torch.nn.MultiheadAttention(512, 8, batch_first=True).eval()
    return torch.no_grad()(lambda: layer(tokens, tokens, tokens)[0])


def encoder(training):
    import torch

    tokens = tensor(8, 128, 512)
    layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True).train(training)

    def gradient():
        (layer(tokens) * tokens).sum().backward()
        return layer.linear1.weight.grad

    return gradient if training else torch.no_grad()(lambda: layer(tokens))


def bmm():
    queries, keys = tensor(2, 256, 48, 64)
    return lambda: (queries @ keys.transpose(1, 2)) @ keys


def decoding():
    import torch

    token = tensor(1, 768)
    widths = [(768, 2304), (2304, 768), (768, 3072), (3072, 768)] * 3
    layers = torch.nn.Sequential(*(torch.nn.Linear(*width) for width in widths))
    return torch.no_grad()(lambda: layers(token))


def pca():
    import sklearn.decomposition

    samples = array(10000, 1000)
    model = sklearn.decomposition.PCA(50, svd_solver="randomized", random_state=0)
    return lambda: model.fit(samples).singular_values_


def kmeans():
    import sklearn.cluster

    samples = array(50000, 100)
    model = sklearn.cluster.KMeans(100, init=samples[:100], n_init=1, max_iter=20)
    return lambda: model.fit(samples).cluster_centers_


def ridge():
    import sklearn.linear_model

    samples = array(10000, 1000)
    targets = samples.sum(axis=1)
    return lambda: sklearn.linear_model.Ridge().fit(samples, targets).coef_


def qr():
    import scipy.linalg

    matrix = array(1500, 1000)
    return lambda: scipy.linalg.qr(matrix)[1]


def eigh():
    import scipy.linalg

    matrix = array(1000, 1000)
    return lambda: scipy.linalg.eigh(matrix + matrix.T)[0]


def complex_product():
    real, imaginary = array(2, 600, 600)
    matrix = real + 1j * imaginary
    return lambda: matrix @ matrix.conj().T


def stacked():
    left, right = array(2, 2000, 20, 20)
    return lambda: left @ right


# Each has its rounds.
ON_TORCH = {
    "attention": (attention, 80),
    "inference": (lambda: encoder(False), 40),
    "training": (lambda: encoder(True), 12),
    "bmm": (bmm, 1000),
    "decoding": (decoding, 500),
}
ON_SCIPY = {
    "pca": (pca, 4),
    "kmeans": (kmeans, 8),
    "ridge": (ridge, 10),
    "qr": (qr, 8),
    "eigh": (eigh, 10),
    "complex": (complex_product, 120),
    "stacked": (stacked, 800),
}

if __name__ == "__main__":
    prepare, rounds = (ON_TORCH | ON_SCIPY)[sys.argv[1]]
    step = prepare()
    for _ in range(rounds):
        result = step()
    print(float(abs(result).sum()))
