"""The tests use each real library that can be imported, and its double in doubles/ otherwise."""

import os
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest
import torch

HERE = Path(__file__).parent


class Doubles:
    """Comes after every other finder, such as that of an editable install."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        return None if path else PathFinder.find_spec(name, [str(HERE / "doubles")])


sys.meta_path.append(Doubles)


def pytest_report_header():
    import MinkowskiEngine
    import spconv
    import torchsparse
    from support import is_double

    libraries = [spconv, MinkowskiEngine, torchsparse]
    return ", ".join([f"torch {torch.__version__}", *(f"{x.__name__} {'double' if is_double(x) else x.__version__}" for x in libraries)])


@pytest.fixture(scope="session", autouse=True)
def latticebench(tmp_path_factory):
    """Puts this checkout's command on the path."""
    if shutil.which("go") is None:
        pytest.exit("the tests need Go, to build latticebench")
    folder = tmp_path_factory.mktemp("bin")
    subprocess.run(["go", "build", "-o", folder, "./cmd/latticebench"], cwd=HERE.parent.parent, check=True)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)  # spconv's threads race
