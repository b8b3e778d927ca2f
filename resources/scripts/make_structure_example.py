"""Makes resources/example/structures/: C-alpha traces of PDB chains, from Debian's theseus-examples."""

import gzip
from pathlib import Path

SOURCE, TARGET = Path("/usr/share/doc/theseus/examples"), Path(__file__).parent.parent / "example/structures"
DEHYDROGENASE, PROTEASE = "Rossmann plus LDH-like/LDH and MDH", "Two barrels/Trypsin-like"
LIBRARY = {
    f"{DEHYDROGENASE}/Vertebrate LDH": "1i0z_A 1i10_A 1ldm_A 9ldb_A 1v6a_A",
    f"{DEHYDROGENASE}/Bacterial LDH": "1a5z_A 1ez4_A 1ldn_A 1lld_A 2v6m_A",
    f"{DEHYDROGENASE}/Mitochondrial-type MDH": "1emd_A 1mld_A 1sev_A",
    f"{DEHYDROGENASE}/Cytosolic-type MDH": "1b8p_A 1bmd_A 1civ_A 5mdh_A",
    f"{PROTEASE}/Trypsins": "1A0J_A 1TRN_A 1HJ8_A 1TAW_A",
    f"{PROTEASE}/Thrombins": "1ABI_H 1BBR_K",
    f"{PROTEASE}/Plasminogen activators": "1C5W_B 1BDA_A 1A5I_A",
    f"{PROTEASE}/Granule proteases": "1AU8_A 1FI8_A 3RP2_A 1PJP_A",
    "Cytochrome c/Cytochrome c/Mitochondrial": "d1crj__ d1yeb__ d1m60a_",
}
QUERIES = "2v65_A 3d0o_A 2dfd_A 3d5t_A 1F7Z_A 1IAU_A d1lfma_ 1ceq_A 1oc4_A 1pze_A 1C5M_D 1KIG_H 1OS8_A 1adz 2sdf 1s40"


def copy_trace(name: str, folder: str) -> None:
    [path] = SOURCE.rglob(f"{name}.pdb.gz")
    lines = gzip.decompress(path.read_bytes()).decode().partition("ENDMDL")[0].splitlines()
    trace = [line[:54] for line in lines if line.startswith(("ATOM", "HETATM")) and line[12:16] == " CA "]
    (TARGET / folder).mkdir(parents=True, exist_ok=True)
    (TARGET / folder / f"{name}.pdb.gz").write_bytes(gzip.compress("\n".join([*trace, "END\n"]).encode(), mtime=0))


if __name__ == "__main__":
    labels = {name: label for label, names in LIBRARY.items() for name in names.split()}
    for folder, names in (("library", labels), ("queries", QUERIES.split())):
        for name in names:
            copy_trace(name, folder)
    rows = ("\t".join((name, *label.split("/")[::-1])) + "\n" for name, label in labels.items())
    (TARGET / "labels.tsv").write_text("".join(["id\tfamily\tsuperfamily\tfold\n", *rows]), "utf-8")
