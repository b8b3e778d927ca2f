"""The window with 100,000 queries, and with a family of 500. Needs a display and Debian's metastudent-data."""

import sys
from pathlib import Path

from common import compile_kernels, sclassify, scratch
from stored_hits import write_job
from window import launch

sys.path.append(str(Path(__file__).parent.parent / "resources/scripts"))
import swissprot

ENOLASES = "GO:0004634"

if __name__ == "__main__":
    compile_kernels()
    with scratch() as folder:
        library, queries, hits = write_job(folder, 100_000, 250)
        project = folder / "large.sclassify"
        job = ("--library", library, "--queries", queries, "--hits", hits, "--cutoff", 0.1)
        sclassify("classify", *job, "--out", folder / "out", "--project", project)
        launch(f"100,000 queries, 200 hits each, a project of {project.stat().st_size >> 20} MB", "workbench", project)

        family = [(accession, sequence) for accession, terms, sequence in swissprot.entries() if ENOLASES in terms][
            :500
        ]
        for path, part in ((library, family[:480]), (queries, family[480:])):
            path.write_text("".join(f">{accession} enolase\n{sequence}\n" for accession, sequence in part))
        launch(f"{len(family)} enolases", "inspect", "--library", library, "--queries", queries)
