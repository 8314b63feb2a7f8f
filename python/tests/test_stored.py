"""testdata/exported has a network of each library, exported from the real one. That ties the doubles to the libraries.

To write it anew, run these tests with the real libraries and GOLATTICE_RECORD=1.
"""

import os
from pathlib import Path

import MinkowskiEngine
import pytest
import spconv
import test_minkowski
import test_spconv
import test_torchsparse
import torch
import torchsparse
from safetensors.torch import load_file
from support import VOXEL, by_cell, is_double, simulated, stored, trained

import golattice

STORED = Path(__file__).parents[2] / "testdata" / "exported"
NETWORKS = {"spconv": (spconv, test_spconv), "minkowski": (MinkowskiEngine, test_minkowski), "torchsparse": (torchsparse, test_torchsparse)}


def output(folder):
    example = load_file(folder / "example.safetensors")
    return by_cell(example["outputs.output.cells"], example["outputs.output.values"])


@pytest.mark.parametrize("name", NETWORKS)
def test_the_export_is_that_of_the_real_library(name, tmp_path):
    library, tests = NETWORKS[name]
    if name == "torchsparse" and library.__version__ >= "2.1":
        pytest.skip("the stored one is of 1.4")
    model = tests.UNet()
    torch.manual_seed(0)
    for _, parameter in sorted(model.named_parameters()):
        parameter.data.uniform_(-0.4, 0.4)
    recording = os.environ.get("GOLATTICE_RECORD") == "1" and not is_double(library)
    folder = STORED / name if recording else tmp_path / "m"
    golattice.export(trained(model), tests.feed(simulated(1, count=400)), folder, VOXEL, classes="low,wall,high", force=True)
    assert stored(folder) == stored(STORED / name)
    assert stored(folder, "model.json") == stored(STORED / name, "model.json")
    torch.testing.assert_close(output(folder), output(STORED / name), rtol=1e-4, atol=1e-4)
