"""Compression by Huffman and arithmetic coding, and substitution ciphers."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.coding.ciphers import Deciphered as Deciphered
    from lexiscope.coding.compression import byte_code as byte_code

_HOMES = {
    "ciphers": ["Deciphered"],
    "compression": ["byte_code"],
}
lazy.export(__name__, _HOMES)
