"""`set` on 32,768 queries from a stored table of 6.6 million hits: the whole process, reading included."""

from common import compile_kernels, sclassify, scratch
from stored_hits import write_job

QUERIES = 32_768

if __name__ == "__main__":
    compile_kernels()
    for name, family_size in (("families of 256", 256), ("one random graph", QUERIES)):
        with scratch() as folder:
            library, queries, hits = write_job(folder, QUERIES, family_size)
            job = ("--library", library, "--queries", queries, "--hits", hits, "--cutoff", 0.1, "--out", folder / "out")
            print(f"{name}: {sclassify('classify', *job)}")
