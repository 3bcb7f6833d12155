"""What RDKit says of the atoms and bonds of molecules. No feature depends on how a molecule is spelt."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

_ATOM = ("atomic number", "degree", "charge", "hydrogens", "radicals", "hybridisation", "aromatic", "in a ring")
_BOND = ("begin", "end", "bond type", "bond stereo", "conjugated", "ring bond")
FLAGS = ("aromatic", "in a ring", "conjugated", "ring bond")
"""The others are categories."""
_CHIRALITY = {"R": 1, "S": 2}

_PARSING: Any = Chem.SmilesParserParams()  # RDKit's stubs give its fields the wrong types
_PARSING.parseName = False  # else "CC O" is ethane, with the name O


def parse(smiles: str) -> Chem.Mol | None:
    if not smiles.isascii():  # RDKit passes over such letters at either end
        return None
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles, _PARSING)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def fault(smiles: str) -> str:
    """Why `parse` refuses it."""
    if not smiles:
        return "the cell is empty"
    if " " in smiles:
        return "it has a space"
    with rdBase.BlockLogs():
        unchecked = Chem.MolFromSmiles(smiles, sanitize=False)
        problems = [] if unchecked is None else Chem.DetectChemistryProblems(unchecked)
    return problems[0].Message().strip() if problems else "RDKit cannot parse it"


class Molecules:
    """The atoms and bonds of all that can be read, numbered throughout."""

    def __init__(self, texts: Iterable[str], for_splits: bool) -> None:
        self.unread: list[int] = []
        self.sizes: list[int] = []
        self.canonical: list[str] = []
        self.scaffolds: list[str] = []
        """Bemis and Murcko's, without stereochemistry. It is empty where there is no ring."""
        self._atoms, self._bonds, self._chirality = array("i"), array("i"), array("i")
        for position, text in enumerate(texts):
            if (molecule := parse(text)) is None:
                self.unread.append(position)
                continue
            self._add(molecule, is_chiral="@" in text)
            if for_splits:
                self.canonical.append(Chem.MolToSmiles(molecule))
                self.scaffolds.append(Chem.MolToSmiles(Chem.MurckoDecompose(molecule), isomericSmiles=False))

    def tables(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """The columns of the atoms, and those of the bonds."""
        atoms, bonds = (
            dict(zip(columns, np.asarray(values).reshape(-1, len(columns)).T, strict=True))
            for columns, values in ((_ATOM, self._atoms), (_BOND, self._bonds))
        )
        return atoms | {"chirality": np.asarray(self._chirality)}, bonds

    def _add(self, molecule: Chem.Mol, is_chiral: bool) -> None:
        start = len(self._chirality)
        self.sizes.append(molecule.GetNumAtoms())
        for atom in map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())):  # GetAtoms is far slower
            self._atoms.extend(
                (
                    atom.GetAtomicNum(),
                    atom.GetDegree(),
                    atom.GetFormalCharge(),
                    atom.GetTotalNumHs(),
                    atom.GetNumRadicalElectrons(),
                    atom.GetHybridization(),
                    atom.GetIsAromatic(),
                    atom.IsInRing(),
                )
            )
            # R or S, since the sense that a SMILES gives changes with the order of its atoms.
            is_centre = is_chiral and atom.HasProp("_CIPCode")
            self._chirality.append(_CHIRALITY.get(atom.GetProp("_CIPCode"), 0) if is_centre else 0)
        for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
            self._bonds.extend(
                (
                    start + bond.GetBeginAtomIdx(),
                    start + bond.GetEndAtomIdx(),
                    bond.GetBondType(),
                    bond.GetStereo(),
                    bond.GetIsConjugated(),
                    bond.IsInRing(),
                )
            )
