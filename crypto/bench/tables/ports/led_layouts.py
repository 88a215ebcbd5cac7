"""The LED layouts of Raza et al. in Python. None is constant time.

../led_layouts.h describes the layouts, and compare_ports.py the requests that this program answers.

A block is a grid of 4 by 4 nibbles, filled row by row from the most significant. A unit is `bits`
adjacent bits of a row: one nibble or two.
"""

import functools
import sys
import time
from collections.abc import Callable
from operator import xor

# Processes one block, given (even key, odd key, block). LED's steps add the two keys alternately.
Layout = Callable[[int, int, int], int]
# Maps one state to the next. A state is a list of units, column by column.
Layer = Callable[[list[int]], list[int]]

SBOX = [12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2]
NO_SBOX = list(range(16))
INVERSE_SBOX = [SBOX.index(x) for x in range(16)]
MATRIX = [4, 1, 2, 2, 8, 6, 5, 6, 11, 14, 10, 9, 2, 2, 15, 11]
INVERSE_MATRIX = [12, 12, 13, 4, 3, 8, 4, 5, 7, 6, 2, 14, 13, 9, 9, 13]

# For each size of unit, the position in the block of each unit's lowest bit.
UNIT_BITS = {
    bits: [64 - 16 * (i % 4) - bits * (i // 4 + 1) for i in range(64 // bits)] for bits in (4, 8)
}


def twice(x: int) -> int:
    """Doubles a nibble in GF(16), modulo x^4 + x + 1."""
    return x << 1 ^ (x >> 3) * 0x13


def multiply(factor: int, x: int) -> int:
    return 0 if factor == 0 else (factor & 1) * x ^ multiply(factor >> 1, twice(x))


def round_constants(key_bits: int) -> list[int]:
    constants, counter = [], 0
    for _ in range(32 if key_bits == 64 else 48):
        counter = (counter << 1 & 63) | (~(counter >> 5 ^ counter >> 4) & 1)
        sizes = [(key_bits >> 4 if row < 2 else key_bits & 15) ^ row for row in range(4)]
        constants.append(unpack(sizes + [counter >> 3, counter & 7] * 2 + [0] * 8, 4))
    return constants


def matrix_products(sbox: list[int], matrix: list[int], bits: int) -> list[list[int]]:
    """Returns, for each entry of `matrix`, the table of its products with a substituted unit."""
    tables = {factor: [multiply(factor, x) for x in sbox] for factor in matrix}
    if bits == 8:
        tables = {factor: [a << 4 | b for a in t for b in t] for factor, t in tables.items()}
    return [tables[factor] for factor in matrix]


def column_shares(bits: int) -> list[list[int]]:
    """Returns a table for each row, which maps a unit to its share of the mixed column."""
    products = matrix_products(SBOX, MATRIX, bits)
    return [
        [sum(products[4 * to + row][x] << bits * to for to in range(4)) for x in range(1 << bits)]
        for row in range(4)
    ]


def pack(block: int, bits: int) -> list[int]:
    mask = (1 << bits) - 1
    return [block >> bit & mask for bit in UNIT_BITS[bits]]


def unpack(units: list[int], bits: int) -> int:
    return sum(unit << bit for unit, bit in zip(units, UNIT_BITS[bits], strict=True))


def pack_columns(block: int, bits: int) -> list[int]:
    """Returns a word for each column of units, with row 0 lowest."""
    x = pack(block, bits)
    return [
        x[i] | x[i + 1] << bits | x[i + 2] << 2 * bits | x[i + 3] << 3 * bits
        for i in range(0, len(x), 4)
    ]


def unpack_columns(words: list[int], bits: int) -> int:
    mask = (1 << bits) - 1
    return unpack([word >> bits * row & mask for word in words for row in range(4)], bits)


def rotated_columns(cells: int) -> list[list[int]]:
    """Returns the indices of each column's nibbles after each row r rotates left by r * `cells`."""
    return [[4 * ((column + cells * row) % 4) + row for row in range(4)] for column in range(4)]


def serial_layer() -> Layer:
    columns = rotated_columns(1)

    def layer(x: list[int]) -> list[int]:
        y: list[int] = []
        for i, j, k, m in columns:
            a, b, c, d = SBOX[x[i]], SBOX[x[j]], SBOX[x[k]], SBOX[x[m]]
            a = b ^ twice(twice(a) ^ c ^ d)
            b = c ^ twice(twice(b) ^ d ^ a)
            c = d ^ twice(twice(c) ^ a ^ b)
            y += a, b, c, a ^ twice(twice(d) ^ b ^ c)
        return y

    return layer


def product_layer(sbox: list[int], matrix: list[int], bits: int, columns: list[list[int]]) -> Layer:
    """Returns the layer that applies `sbox` and `matrix` to the units that `columns` selects."""
    t = matrix_products(sbox, matrix, bits)

    def layer(x: list[int]) -> list[int]:
        y: list[int] = []
        for i, j, k, m in columns:
            a, b, c, d = x[i], x[j], x[k], x[m]
            y += (
                t[0][a] ^ t[1][b] ^ t[2][c] ^ t[3][d],
                t[4][a] ^ t[5][b] ^ t[6][c] ^ t[7][d],
                t[8][a] ^ t[9][b] ^ t[10][c] ^ t[11][d],
                t[12][a] ^ t[13][b] ^ t[14][c] ^ t[15][d],
            )
        return y

    return layer


def byte_layer() -> Layer:
    mix = product_layer(SBOX, MATRIX, 8, [[0, 1, 6, 7], [4, 5, 2, 3]])

    def layer(x: list[int]) -> list[int]:
        # Rows 1 and 3 rotate by an odd number of nibbles, which selecting bytes cannot do.
        x[1], x[5] = (x[1] & 15) << 4 | x[5] >> 4, (x[5] & 15) << 4 | x[1] >> 4
        x[3], x[7] = (x[3] & 15) << 4 | x[7] >> 4, (x[7] & 15) << 4 | x[3] >> 4
        return mix(x)

    return layer


def add_key_and_constant(
    x: list[int], keys: list[list[int]], constant: list[int], round_: int
) -> list[int]:
    if round_ & 3 == 0:
        x = list(map(xor, x, keys[round_ >> 2 & 1]))
    x[: len(constant)] = map(xor, x, constant)
    return x


def unit_layout(constants: list[int], bits: int, layer: Layer) -> Layout:
    """Returns the 4-bit serial, 4-bit or 8-bit layout, which differ only in their `layer`."""
    packed = [pack(constant, bits)[: 32 // bits] for constant in constants]  # the rest is zero

    def crypt(even_key: int, odd_key: int, block: int) -> int:
        keys, x = [pack(even_key, bits), pack(odd_key, bits)], pack(block, bits)
        for round_, constant in enumerate(packed):
            x = layer(add_key_and_constant(x, keys, constant, round_))
        return unpack(x, bits) ^ even_key

    return crypt


def decryption(constants: list[int], merged: bool) -> Layout:
    """Returns the 4-bit layout's decryption 2 if `merged`, and else its decryption 1.

    Decryption 2 merges each round's S-boxes with the next round's matrix. The keys and constants
    that lie between the two must therefore pass through the inverse matrix too.
    """
    unmix = product_layer(NO_SBOX, INVERSE_MATRIX, 4, rotated_columns(0))
    both = product_layer(INVERSE_SBOX, INVERSE_MATRIX, 4, rotated_columns(3))
    sources = [i for column in rotated_columns(3) for i in column]

    def unsubstitute(x: list[int]) -> list[int]:
        return [INVERSE_SBOX[x[i]] for i in sources]

    def load(block: int) -> list[int]:
        return unmix(pack(block, 4)) if merged else pack(block, 4)

    packed = [load(constant)[:8] for constant in constants]

    def crypt(even_key: int, odd_key: int, block: int) -> int:
        keys, x = [load(even_key), load(odd_key)], load(block ^ even_key)
        for round_ in range(len(packed) - 1, 0, -1):
            x = both(x) if merged else unsubstitute(unmix(x))
            x = add_key_and_constant(x, keys, packed[round_], round_)
        return unpack(unsubstitute(x if merged else unmix(x)), 4) ^ constants[0] ^ even_key

    return crypt


def layout_16(constants: list[int]) -> Layout:
    t0, t1, t2, t3 = column_shares(4)
    fixed = pack_columns(constants[0], 4)[0]
    changing = [pack_columns(constant, 4)[1] for constant in constants]

    def crypt(even_key: int, odd_key: int, block: int) -> int:
        keys = pack_columns(even_key, 4), pack_columns(odd_key, 4)
        a, b, c, d = pack_columns(block, 4)
        for round_, constant in enumerate(changing):
            if round_ & 3 == 0:
                key = keys[round_ >> 2 & 1]
                a, b, c, d = a ^ key[0], b ^ key[1], c ^ key[2], d ^ key[3]
            a, b = a ^ fixed, b ^ constant
            a, b, c, d = (
                t0[a & 15] ^ t1[b >> 4 & 15] ^ t2[c >> 8 & 15] ^ t3[d >> 12],
                t0[b & 15] ^ t1[c >> 4 & 15] ^ t2[d >> 8 & 15] ^ t3[a >> 12],
                t0[c & 15] ^ t1[d >> 4 & 15] ^ t2[a >> 8 & 15] ^ t3[b >> 12],
                t0[d & 15] ^ t1[a >> 4 & 15] ^ t2[b >> 8 & 15] ^ t3[c >> 12],
            )
        return unpack_columns([a, b, c, d], 4) ^ even_key

    return crypt


def layout_32(constants: list[int]) -> Layout:
    t0, t1, t2, t3 = column_shares(8)
    changing = [pack_columns(constant, 8)[0] for constant in constants]

    def crypt(even_key: int, odd_key: int, block: int) -> int:
        keys = pack_columns(even_key, 8), pack_columns(odd_key, 8)
        a, b = pack_columns(block, 8)
        for round_, constant in enumerate(changing):
            if round_ & 3 == 0:
                key = keys[round_ >> 2 & 1]
                a, b = a ^ key[0], b ^ key[1]
            a ^= constant
            # Rows 1 and 3 take one nibble from each word.
            a1, a3 = a >> 4 & 0xF0 | b >> 12 & 15, b >> 20 & 0xF0 | a >> 28
            b1, b3 = b >> 4 & 0xF0 | a >> 12 & 15, a >> 20 & 0xF0 | b >> 28
            a, b = (
                t0[a & 255] ^ t1[a1] ^ t2[b >> 16 & 255] ^ t3[a3],
                t0[b & 255] ^ t1[b1] ^ t2[a >> 16 & 255] ^ t3[b3],
            )
        return unpack_columns([a, b], 8) ^ even_key

    return crypt


def layout_64(constants: list[int]) -> Layout:
    cells = []  # for each cell, row by row, the table of its share of the next state
    for row, shares in enumerate(column_shares(4)):
        for column in range(4):
            moved = 4 * ((column - row) % 4)
            cells.append([unpack_columns([share, 0, 0, 0], 4) >> moved for share in shares])
    t0, t1, t2, t3, t4, t5, t6, t7 = (
        [high ^ low for high in cells[i] for low in cells[i + 1]] for i in range(0, 16, 2)
    )

    def crypt(even_key: int, odd_key: int, x: int) -> int:
        for round_, constant in enumerate(constants):
            if round_ & 3 == 0:
                x ^= odd_key if round_ & 4 else even_key
            x ^= constant
            upper = t0[x >> 56] ^ t1[x >> 48 & 255] ^ t2[x >> 40 & 255] ^ t3[x >> 32 & 255]
            x = upper ^ t4[x >> 24 & 255] ^ t5[x >> 16 & 255] ^ t6[x >> 8 & 255] ^ t7[x & 255]
        return x ^ even_key

    return crypt


LAYOUTS: dict[str, Callable[[list[int]], Layout]] = {
    "4-bit serial": lambda c: unit_layout(c, 4, serial_layer()),
    "4-bit": lambda c: unit_layout(c, 4, product_layer(SBOX, MATRIX, 4, rotated_columns(1))),
    "8-bit": lambda c: unit_layout(c, 8, byte_layer()),
    "16-bit": layout_16,
    "32-bit": layout_32,
    "64-bit": layout_64,
    "decryption 1": lambda c: decryption(c, merged=False),
    "decryption 2": lambda c: decryption(c, merged=True),
}


@functools.cache
def create(name: str, key_bits: int) -> Layout:
    return LAYOUTS[name](round_constants(key_bits))


def main() -> None:
    for line in sys.stdin:
        name, key, block_hex, count = line.split(",")
        layout = create(name, 4 * len(key))
        even_key, odd_key, block = int(key[:16], 16), int((2 * key)[16:32], 16), int(block_hex, 16)
        start = time.thread_time_ns()
        for i in range(int(count)):
            block = layout(even_key ^ i, odd_key ^ i, block)
        nanoseconds = time.thread_time_ns() - start
        print(f"{block:x},{nanoseconds}", flush=True)


if __name__ == "__main__":
    main()
