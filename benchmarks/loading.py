"""Reading 486,000 Swiss-Prot proteins as a library, and a tenth of them. Needs Debian's metastudent-data."""

import sys
import zlib
from pathlib import Path

from common import compile_kernels, scratch, timed
from window import launch

sys.path.append(str(Path(__file__).parent.parent / "resources/scripts"))
import swissprot

READ = "import sys; from sclassify_gui import api; sys.argv[1:] and api.read_library(sys.argv[1], cache=False)"

if __name__ == "__main__":
    compile_kernels()
    entries = swissprot.entries("BPO")
    print(f"Starting Python and importing: {timed(sys.executable, '-c', READ)}")
    with scratch() as folder:
        for step in (10, 1):
            with (path := folder / "library.fa").open("w") as file:
                for accession, _, sequence in entries[::step]:
                    lines = "\n".join(sequence[at : at + 60] for at in range(0, len(sequence), 60))
                    file.write(f">{accession} family{zlib.crc32(sequence.encode()) % 20_000}\n{lines}\n")
            cost = timed(sys.executable, "-c", READ, path)
            print(f"{len(entries[::step]):,} proteins, {path.stat().st_size / 2**20:.0f} MB on disk: {cost}")
        launch("In the window", "load", "--library", path)
