import gzip
import hashlib
import io
import json
from unittest.mock import Mock
from urllib.error import URLError
from urllib.response import addinfourl

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import lawgold as lg
from lawgold.experiment import fingerprint
from lawgold.learners.mlp import arrays, sources
from lawgold.simulation.training import load_inputs

RNG = np.random.default_rng(0)
DIGITS = np.arange(200, dtype=np.uint8) % 10
IMAGES = (RNG.random((10, 28, 28))[DIGITS] * RNG.random((200, 28, 28)) * 255).astype(np.uint8)
SETS = IMAGES[:150], DIGITS[:150], IMAGES[150:], DIGITS[150:]
ODD = DIGITS % 2


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def write(folder, rename=str, pack=bytes):
    for (name, *_), array in zip(sources.IDX_FILES, SETS, strict=True):
        (folder / rename(name)).write_bytes(pack(idx(array)))
    return folder


def experiment(data, **learner):
    return lg.Experiment(learner={"kind": "mlp", "data": data, **learner}, trials=60)


def decisions(data, **learner):
    return lg.run(experiment(data, **learner)).decision.values


@pytest.mark.parametrize(
    "rename, pack",
    [
        (str, bytes),
        ("{}.gz".format, gzip.compress),
        ("{}.gz".format, bytes),
        (lambda name: name.replace("-idx", ".idx").upper(), bytes),
        (lambda name: f"emnist-digits-{name.replace('t10k', 'test')}.gz", gzip.compress),
    ],
)
def test_idx_files_as_they_are_distributed(tmp_path, rename, pack):
    np.testing.assert_array_equal(
        decisions(write(tmp_path, rename, pack)), decisions(SETS, task="parity")
    )


@pytest.mark.parametrize(
    "contents, cause",
    [
        (idx(SETS[0])[:-5], "truncated: its header promises 117,600 bytes"),
        (idx(SETS[0]) + b"\n", "too long"),
        (gzip.compress(idx(SETS[0]))[:-50], "truncated or damaged"),
        (idx(SETS[1]), "not an IDX file of images"),
        (b"<html>Not found</html>", "not an IDX file"),
        (b"", "not an IDX file"),
        (idx(SETS[2]), "50 images, but their labels"),
        (None, "holds no file train-images"),
    ],
    ids=range(8),
)
def test_a_bad_idx_file_is_named(tmp_path, contents, cause):
    file = write(tmp_path) / "train-images-idx3-ubyte"
    file.unlink() if contents is None else file.write_bytes(contents)
    with pytest.raises(lg.InputError, match=cause):
        decisions(tmp_path)


@pytest.fixture
def network(monkeypatch, tmp_path):
    """What scikit-learn calls to reach OpenML."""
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    monkeypatch.setattr("sklearn.datasets._openml.time", Mock())  # it sleeps between attempts
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", urlopen := Mock())
    return urlopen


def openml(request):
    """Answer as OpenML does, with our 200 images for MNIST."""
    kinds = {f"pixel{n + 1}": "real" for n in range(784)} | {"class": "{0,1,2,3,4,5,6,7,8,9}"}
    header = [f"@attribute {name} {kind}" for name, kind in kinds.items()]
    table = [",".join(map(str, row)) for row in np.c_[IMAGES.reshape(200, -1), DIGITS].tolist()]
    arff = "\n".join(["@relation mnist_784", *header, "@data", *table, ""]).encode()
    flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": str(n), "name": name, "data_type": "numeric", "is_target": "false", **flags}
        for n, name in enumerate(kinds)
    ]
    features[-1] |= {"data_type": "nominal", "is_target": "true"}
    about = {"name": "mnist_784", "version": "1", "status": "active", "format": "ARFF"}
    about |= {"file_id": "1", "url": "https://openml.invalid/data/v1/download/1/mnist_784.arff"}
    about |= {"md5_checksum": hashlib.md5(arff).hexdigest(), "description": ""}
    sizes = {"NumberOfInstances": "200", "NumberOfFeatures": "785"}
    qualities = [{"name": name, "value": value} for name, value in sizes.items()]
    answers = {
        "data_name/mnist_784/": {"data": {"dataset": [{"did": 554}]}},
        "data/554": {"data_set_description": about},
        "features/554": {"data_features": {"feature": features}},
        "qualities/554": {"data_qualities": {"quality": qualities}},
    }
    bodies = {key: json.dumps(answer).encode() for key, answer in answers.items()}
    (body,) = (
        body for key, body in (bodies | {"download/1": arff}).items() if key in request.full_url
    )
    return addinfourl(io.BytesIO(body), {}, request.full_url)


def test_mnist_comes_through_scikit_learn(network, monkeypatch):
    network.side_effect = openml
    monkeypatch.setattr(sources, "MNIST_TRAINING", 150)
    np.testing.assert_array_equal(decisions("MNIST"), decisions(SETS, task="parity"))
    monkeypatch.setattr(sources, "read", read := Mock(return_value=SETS))
    base = experiment("mnist")
    load_inputs([base.replace({"learner.learning_rate": rate}) for rate in (0.1, 0.2, 0.3)])
    assert read.call_count == 1


@pytest.mark.filterwarnings("ignore:A network error")
def test_without_a_network_the_offline_data_are_named(network, cli):
    network.side_effect = URLError("no route")
    done = cli("run", "--set", "learner.kind=mlp", "--set", "learner.data=mnist")
    assert done.status == 2 and "no route" in done.err and "learner.data=digits" in done.err


def test_own_arrays_in_any_form(tmp_path):
    np.savez(tmp_path / "a.npz", IMAGES, ODD)
    np.savez_compressed(tmp_path / "b.npz", X=IMAGES, y=ODD[:, None])
    forms = [
        tmp_path / "a.npz",
        str(tmp_path / "b.npz"),
        {"images": IMAGES, "labels": ODD == 1},
        (IMAGES, pd.Series(np.where(ODD, "odd", "even"))),
        [np.asfortranarray(IMAGES * 4.0), (2 * ODD.astype(int) - 1).tolist()],
    ]
    for data in forms:
        np.testing.assert_array_equal(decisions(data), decisions((IMAGES, ODD)))


def test_a_table_of_features_is_learned_whatever_its_units():
    table = pd.DataFrame(RNG.standard_normal((600, 2)), columns=["a", "b"])
    data = table * [1e4, 1e-3] + 50, table.a + table.b > 0
    assert lg.run(experiment(data).replace({"trials": 3000})).precision > 0.9


def test_a_result_with_own_arrays_loads_and_goes_on_when_they_are_given_again(
    tmp_path, monkeypatch
):
    lg.save(lg.run(experiment((IMAGES, ODD))), tmp_path)
    whole = lg.run(experiment((IMAGES, ODD)).replace({"trials": 120}))
    monkeypatch.setattr(arrays, "_held", {})  # as in a new process
    saved = lg.load(tmp_path)
    assert "own arrays" in lg.plot.summary(saved).get_suptitle()
    with pytest.raises(lg.InputError, match="Give them again"):
        lg.run(start=saved)
    with pytest.raises(lg.InputError, match=r"learner\.data cannot change"):
        lg.run({"learner.data": (IMAGES, 1 - ODD)}, start=saved)
    continued = lg.run({"learner.data": (IMAGES, ODD)}, start=saved)
    xr.testing.assert_equal(continued.decision, whole.decision)


def test_other_data_give_another_fingerprint(tmp_path):
    images, prints = IMAGES.copy(), []
    for _ in range(2):
        np.savez(tmp_path / "own.npz", images, ODD)
        prints += [fingerprint(experiment(data)) for data in ((images, ODD), tmp_path / "own.npz")]
        images[0, 9, 9] ^= 1
    assert len(set(prints)) == 4


@pytest.mark.parametrize(
    "data, learner, cause",
    [
        ((IMAGES, DIGITS), {}, "two classes, but there are 10 .* set learner.task"),
        ((IMAGES, 0 * ODD), {}, "two classes, but there are 1"),
        ((IMAGES, 2 * ODD), {"task": "parity"}, "parity leaves 1"),
        ((IMAGES, DIGITS + 5), {"task": "parity"}, "digits 0 to 9"),
        ((IMAGES, np.where(ODD, "a", "b")), {"task": "parity"}, "digits 0 to 9"),
        ((IMAGES, ODD, IMAGES, ODD + 1), {}, "the same two classes"),
        ((IMAGES, IMAGES, ODD, ODD), {}, "the order is"),
        ((IMAGES, ODD, IMAGES[:, 1:], ODD), {}, "test images have the shape"),
        ((IMAGES, np.where(ODD, np.nan, 1)), {}, "labels .* missing"),
        ((IMAGES, [None, 1] * 100), {}, "labels .* missing"),
        ((IMAGES + np.inf, ODD), {}, "images .* infinite"),
        ((IMAGES * 0, ODD), {}, "all the same"),
        ((IMAGES[:4], ODD[:4]), {}, "at least 5 images"),
        ((ODD, ODD), {}, "should be numbers, as"),
        (([[1, 2], [3]], [0, 1]), {}, "same shape"),
        ((IMAGES, ODD), {"border": 14}, "cannot be cut"),
        (IMAGES, {}, r"\(images, labels\)"),
        ({"pictures": IMAGES}, {}, "holds pictures"),
    ],
)
def test_bad_arrays_are_refused(data, learner, cause):
    with pytest.raises(lg.InputError, match=cause):
        decisions(data, **learner)


def test_bad_files_are_refused_and_never_unpickled(tmp_path):
    np.savez(tmp_path / "objects.npz", IMAGES, ODD.astype(object))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "objects.npz").read_bytes()[:500])
    (tmp_path / "table.csv").write_text("a,b\n")
    causes = {"objects.npz": "arrays of numbers or text", "cut.npz": "truncated"}
    causes |= {"table.csv": "should be an .npz file", "absent": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(lg.InputError, match=cause):
            decisions(tmp_path / name)
