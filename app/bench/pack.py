#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""Usage: pack.py PROGRAM FILE...

Packs the files of mlxring_bench into one program, which runs wherever it is installed.
"""

import shutil
import sys
import tempfile
import zipapp
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    package = Path(folder, "mlxring_bench")
    package.mkdir()
    for file in sys.argv[2:]:
        shutil.copyfile(file, package / Path(file).name)
    zipapp.create_archive(folder, sys.argv[1], "/usr/bin/python3", "mlxring_bench.main:main")
