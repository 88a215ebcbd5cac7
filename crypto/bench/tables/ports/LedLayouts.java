// The LED layouts of Raza et al. in Java. None is constant time. ../led_layouts.h describes the
// layouts, and compare_ports.py the requests that this program answers.
//
// A block is a grid of 4 by 4 nibbles, filled row by row from the most significant. A unit is
// `bits` adjacent bits of a row: one nibble or two.

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;
import java.util.stream.IntStream;

final class LedLayouts {
  static final int[] SBOX = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
  static final int[] NO_SBOX = IntStream.range(0, 16).toArray();
  static final int[] INVERSE_SBOX = invert(SBOX);
  static final int[] MATRIX = {4, 1, 2, 2, 8, 6, 5, 6, 11, 14, 10, 9, 2, 2, 15, 11};
  static final int[] INVERSE_MATRIX = {12, 12, 13, 4, 3, 8, 4, 5, 7, 6, 2, 14, 13, 9, 9, 13};

  static int[] invert(int[] sbox) {
    int[] inverse = new int[16];
    for (int x = 0; x < 16; x++) inverse[sbox[x]] = x;
    return inverse;
  }

  // Doubles a nibble in GF(16), modulo x^4 + x + 1.
  static int twice(int x) {
    return x << 1 ^ (x >> 3) * 0x13;
  }

  static int multiply(int factor, int x) {
    return factor == 0 ? 0 : (factor & 1) * x ^ multiply(factor >> 1, twice(x));
  }

  static long[] roundConstants(int keyBits) {
    long[] constants = new long[keyBits == 64 ? 32 : 48];
    for (int round = 0, counter = 0; round < constants.length; round++) {
      counter = (counter << 1 & 63) | (~(counter >> 5 ^ counter >> 4) & 1);
      for (int row = 0; row < 4; row++) {
        long size = (row < 2 ? keyBits >> 4 : keyBits & 15) ^ row;
        long count = row % 2 == 0 ? counter >> 3 : counter & 7;
        constants[round] |= (size << 4 | count) << 56 - 16 * row;
      }
    }
    return constants;
  }

  // Returns the table that applies `sbox` to each nibble of a unit and multiplies it by `factor`.
  static byte[] products(int[] sbox, int factor, int bits) {
    byte[] table = new byte[1 << bits];
    for (int x = 0; x < table.length; x++) {
      for (int at = 0; at < bits; at += 4)
        table[x] |= (byte) (multiply(factor, sbox[x >> at & 15]) << at);
    }
    return table;
  }

  // Returns a table for each entry of `matrix`. Equal entries share one.
  static byte[][] matrixProducts(int[] sbox, int[] matrix, int bits) {
    Map<Integer, byte[]> tables = new HashMap<>();
    for (int factor : matrix) tables.put(factor, products(sbox, factor, bits));
    return Arrays.stream(matrix).mapToObj(tables::get).toArray(byte[][] ::new);
  }

  // Returns the four rows' tables, end to end. Each maps a unit to its share of the mixed column.
  static int[] columnShares(int bits) {
    byte[][] products = matrixProducts(SBOX, MATRIX, bits);
    int[] shares = new int[4 << bits];
    for (int i = 0; i < 16; i++) {
      for (int x = 0; x < 1 << bits; x++)
        shares[i % 4 << bits | x] |= (products[i][x] & 255) << i / 4 * bits;
    }
    return shares;
  }

  // Returns a column of units as a word, with row 0 lowest.
  static int packColumn(long block, int column, int bits) {
    long x = block >>> 16 - bits * (column + 1), mask = (1 << bits) - 1;
    return (int) (x >> 48 & mask | (x >> 32 & mask) << bits | (x >> 16 & mask) << 2 * bits
        | (x & mask) << 3 * bits);
  }

  static long unpackColumn(int word, int column, int bits) {
    long mask = (1 << bits) - 1;
    long x = (word & mask) << 48 | (word >> bits & mask) << 32 | (word >> 2 * bits & mask) << 16
        | word >> 3 * bits & mask;
    return x << 16 - bits * (column + 1);
  }

  static int[] packColumns(long[] blocks, int column, int bits) {
    return Arrays.stream(blocks).mapToInt(block -> packColumn(block, column, bits)).toArray();
  }

  interface Layout {
    // Processes one block. LED's steps add the two subkeys alternately.
    long crypt(long evenKey, long oddKey, long block);
  }

  // The layouts that have a byte for each unit, stored column by column. They reuse their arrays,
  // so that no garbage collection is timed.
  abstract static class ByteLayout implements Layout {
    final int bits;
    final byte[][] keys;
    final int[] changing; // each round's constant, for the column of units in which it changes
    int fixed; // the constant of column 0, where that is a column of its own
    byte[] state, next;

    ByteLayout(long[] constants, int bits) {
      this.bits = bits;
      keys = new byte[2][64 / bits];
      state = new byte[64 / bits];
      next = new byte[64 / bits];
      changing = packColumns(constants, bits == 4 ? 1 : 0, bits);
      fixed = packColumn(constants[0], 0, 4);
    }

    // Applies the S-boxes, the row rotation and the matrix.
    abstract void round();

    @Override
    public long crypt(long evenKey, long oddKey, long block) {
      load(evenKey, oddKey, block);
      for (int round = 0; round < changing.length; round++) {
        addKeyAndConstant(round);
        round();
      }
      return unpack() ^ evenKey;
    }

    final void load(long evenKey, long oddKey, long block) {
      pack(evenKey, keys[0]);
      pack(oddKey, keys[1]);
      pack(block, state);
    }

    final void pack(long block, byte[] units) {
      for (int i = 0; i < units.length; i++)
        units[i] = (byte) (block >> bitOf(i) & (1 << bits) - 1);
    }

    final long unpack() {
      long block = 0;
      for (int i = 0; i < state.length; i++) block |= (state[i] & 255L) << bitOf(i);
      return block;
    }

    final int bitOf(int unit) {
      return 64 - 16 * (unit & 3) - bits * ((unit >> 2) + 1);
    }

    final void addKeyAndConstant(int round) {
      byte[] x = state, key = keys[round >> 2 & 1];
      if ((round & 3) == 0) {
        for (int i = 0; i < x.length; i++) x[i] ^= key[i];
      }
      for (int row = 0, word = changing[round]; row < 4; row++) {
        if (bits == 8) {
          x[row] ^= (byte) (word >> 8 * row);
        } else {
          x[row] ^= (byte) (fixed >> 4 * row & 15);
          x[4 + row] ^= (byte) (word >> 4 * row & 15);
        }
      }
    }

    // Stores the matrix `t` times the column (a, b, c, d) in the next state, from index `at`.
    final void mixColumn(byte[][] t, int at, int a, int b, int c, int d) {
      byte[] y = next;
      y[at] = (byte) (t[0][a] ^ t[1][b] ^ t[2][c] ^ t[3][d]);
      y[at + 1] = (byte) (t[4][a] ^ t[5][b] ^ t[6][c] ^ t[7][d]);
      y[at + 2] = (byte) (t[8][a] ^ t[9][b] ^ t[10][c] ^ t[11][d]);
      y[at + 3] = (byte) (t[12][a] ^ t[13][b] ^ t[14][c] ^ t[15][d]);
    }

    // Rotates each row r of nibbles left by r * `cells`, and then applies the matrix `t`.
    final void mixNibbles(byte[][] t, int cells) {
      byte[] x = state;
      for (int i = 0, step = 4 * cells + 1; i < 16; i += 4)
        mixColumn(t, i, x[i], x[i + step & 15], x[i + 2 * step & 15], x[i + 3 * step & 15]);
      advance();
    }

    final void advance() {
      byte[] old = state;
      state = next;
      next = old;
    }
  }

  static final class Serial extends ByteLayout {
    final byte[] sbox = products(SBOX, 1, 4);

    Serial(long[] constants) {
      super(constants, 4);
    }

    @Override
    void round() {
      byte[] x = state, y = next;
      for (int i = 0; i < 16; i += 4) {
        int a = sbox[x[i]], b = sbox[x[i + 5 & 15]];
        int c = sbox[x[i + 10 & 15]], d = sbox[x[i + 15 & 15]];
        y[i] = (byte) (a = b ^ twice(twice(a) ^ c ^ d));
        y[i + 1] = (byte) (b = c ^ twice(twice(b) ^ d ^ a));
        y[i + 2] = (byte) (c = d ^ twice(twice(c) ^ a ^ b));
        y[i + 3] = (byte) (a ^ twice(twice(d) ^ b ^ c));
      }
      advance();
    }
  }

  static final class Bits4 extends ByteLayout {
    final byte[][] tables = matrixProducts(SBOX, MATRIX, 4);

    Bits4(long[] constants) {
      super(constants, 4);
    }

    @Override
    void round() {
      mixNibbles(tables, 1);
    }
  }

  // Decryption 1 has separate tables for the matrix and the S-boxes.
  static class Decryption1 extends ByteLayout {
    final byte[] sbox = products(INVERSE_SBOX, 1, 4);
    final byte[][] unmix = matrixProducts(NO_SBOX, INVERSE_MATRIX, 4);

    Decryption1(long[] constants) {
      super(constants, 4);
    }

    @Override
    public long crypt(long evenKey, long oddKey, long block) {
      load(evenKey, oddKey, block ^ evenKey);
      for (int round = changing.length - 1; round >= 0; round--) {
        round();
        addKeyAndConstant(round);
      }
      return unpack();
    }

    @Override
    void round() {
      mixNibbles(unmix, 0);
      unsubstitute();
    }

    // Undoes the row rotation and the S-boxes.
    final void unsubstitute() {
      byte[] x = state, y = next;
      for (int i = 0; i < 16; i++) y[i] = sbox[x[13 * i & 15]];
      advance();
    }
  }

  // Decryption 2 merges each round's S-boxes with the next round's matrix. The keys and constants
  // that lie between the two must therefore pass through the inverse matrix too.
  static final class Decryption2 extends Decryption1 {
    final byte[][] merged = matrixProducts(INVERSE_SBOX, INVERSE_MATRIX, 4);
    final long firstConstant;

    Decryption2(long[] constants) {
      super(constants);
      firstConstant = constants[0];
      for (int round = 0; round < constants.length; round++) {
        pack(constants[round], state);
        mixNibbles(unmix, 0);
        fixed = packColumn(unpack(), 0, 4);
        changing[round] = packColumn(unpack(), 1, 4);
      }
    }

    @Override
    public long crypt(long evenKey, long oddKey, long block) {
      for (int i = 0; i < 2; i++) {
        pack(i == 0 ? evenKey : oddKey, state);
        mixNibbles(unmix, 0);
        System.arraycopy(state, 0, keys[i], 0, 16);
      }
      pack(block ^ evenKey, state);
      mixNibbles(unmix, 0);
      for (int round = changing.length - 1; round > 0; round--) {
        round();
        addKeyAndConstant(round);
      }
      unsubstitute();
      return unpack() ^ firstConstant ^ evenKey;
    }

    @Override
    void round() {
      mixNibbles(merged, 3);
    }
  }

  static final class Bits8 extends ByteLayout {
    final byte[][] tables = matrixProducts(SBOX, MATRIX, 8);

    Bits8(long[] constants) {
      super(constants, 8);
    }

    @Override
    void round() {
      byte[] x = state;
      for (int i = 0; i < 8; i += 4) {
        int other = 4 - i;
        int b = (x[i + 1] & 15) << 4 | x[other + 1] >> 4 & 15;
        int d = (x[other + 3] & 15) << 4 | x[i + 3] >> 4 & 15;
        mixColumn(tables, i, x[i] & 255, b, x[other + 2] & 255, d);
      }
      advance();
    }
  }

  static final class Bits16 implements Layout {
    final char[] shares = new char[64];
    final int[] changing;
    final int fixed;

    Bits16(long[] constants) {
      int[] wide = columnShares(4);
      for (int i = 0; i < 64; i++) shares[i] = (char) wide[i];
      changing = packColumns(constants, 1, 4);
      fixed = packColumn(constants[0], 0, 4);
    }

    // Mixes row 0 of `a`, row 1 of `b`, row 2 of `c` and row 3 of `d` into a column.
    static int mix(char[] t, int a, int b, int c, int d) {
      return t[a & 15] ^ t[16 + (b >> 4 & 15)] ^ t[32 + (c >> 8 & 15)] ^ t[48 + (d >> 12 & 15)];
    }

    // Returns the four columns side by side.
    static long pack(long block) {
      long columns = 0;
      for (int i = 0; i < 4; i++) columns |= (long) packColumn(block, i, 4) << 16 * i;
      return columns;
    }

    @Override
    public long crypt(long evenKey, long oddKey, long block) {
      long even = pack(evenKey), odd = pack(oddKey), x = pack(block);
      int a = (int) x, b = (int) (x >> 16), c = (int) (x >> 32), d = (int) (x >> 48);
      for (int round = 0; round < changing.length; round++) {
        if ((round & 3) == 0) {
          long key = (round & 4) == 0 ? even : odd;
          a ^= (int) key;
          b ^= (int) (key >> 16);
          c ^= (int) (key >> 32);
          d ^= (int) (key >> 48);
        }
        int p = a ^ fixed, q = b ^ changing[round], r = c, s = d;
        a = mix(shares, p, q, r, s);
        b = mix(shares, q, r, s, p);
        c = mix(shares, r, s, p, q);
        d = mix(shares, s, p, q, r);
      }
      return unpackColumn(a, 0, 4) ^ unpackColumn(b, 1, 4) ^ unpackColumn(c, 2, 4)
          ^ unpackColumn(d, 3, 4) ^ evenKey;
    }
  }

  static final class Bits32 implements Layout {
    final int[] shares = columnShares(8), changing;

    Bits32(long[] constants) {
      changing = packColumns(constants, 0, 8);
    }

    // Returns the next value of the word `x`. The rotated rows take nibbles from the `other` word.
    static int mix(int[] t, int x, int other) {
      return t[x & 255] ^ t[256 + (x >> 4 & 0xf0 | other >> 12 & 15)] ^ t[512 + (other >> 16 & 255)]
          ^ t[768 + (other >> 20 & 0xf0 | x >>> 28)];
    }

    @Override
    public long crypt(long evenKey, long oddKey, long block) {
      int evenLeft = packColumn(evenKey, 0, 8), evenRight = packColumn(evenKey, 1, 8);
      int oddLeft = packColumn(oddKey, 0, 8), oddRight = packColumn(oddKey, 1, 8);
      int left = packColumn(block, 0, 8), right = packColumn(block, 1, 8);
      for (int round = 0; round < changing.length; round++) {
        if ((round & 3) == 0) {
          left ^= (round & 4) == 0 ? evenLeft : oddLeft;
          right ^= (round & 4) == 0 ? evenRight : oddRight;
        }
        int old = left ^ changing[round];
        left = mix(shares, old, right);
        right = mix(shares, right, old);
      }
      return unpackColumn(left, 0, 8) ^ unpackColumn(right, 1, 8) ^ evenKey;
    }
  }

  static final class Bits64 implements Layout {
    final long[] tables = new long[8 * 256], constants; // the lowest byte's table is first

    Bits64(long[] constants) {
      this.constants = constants;
      int[] shares = columnShares(4);
      for (int cell = 0; cell < 16; cell++) {
        int row = cell / 4, column = cell - row & 3, bit = 60 - 4 * cell;
        for (int x = 0; x < 256; x++)
          tables[bit / 8 * 256 + x] ^=
              unpackColumn(shares[16 * row + (x >> bit % 8 & 15)], column, 4);
      }
    }

    @Override
    public long crypt(long evenKey, long oddKey, long x) {
      long[] t = tables;
      for (int round = 0; round < constants.length; round++) {
        if ((round & 3) == 0)
          x ^= (round & 4) == 0 ? evenKey : oddKey;
        x ^= constants[round];
        int low = (int) x, high = (int) (x >> 32);
        x = t[low & 255] ^ t[256 + (low >> 8 & 255)] ^ t[512 + (low >> 16 & 255)]
            ^ t[768 + (low >>> 24)] ^ t[1024 + (high & 255)] ^ t[1280 + (high >> 8 & 255)]
            ^ t[1536 + (high >> 16 & 255)] ^ t[1792 + (high >>> 24)];
      }
      return x ^ evenKey;
    }
  }

  static Layout create(String name, int keyBits) {
    long[] constants = roundConstants(keyBits);
    return switch (name) {
      case "4-bit serial" -> new Serial(constants);
      case "4-bit" -> new Bits4(constants);
      case "8-bit" -> new Bits8(constants);
      case "16-bit" -> new Bits16(constants);
      case "32-bit" -> new Bits32(constants);
      case "64-bit" -> new Bits64(constants);
      case "decryption 1" -> new Decryption1(constants);
      case "decryption 2" -> new Decryption2(constants);
      default -> throw new IllegalArgumentException("unknown layout: " + name);
    };
  }

  static long chain(Layout layout, long evenKey, long oddKey, long block, int count) {
    for (int i = 0; i < count; i++) block = layout.crypt(evenKey ^ i, oddKey ^ i, block);
    return block;
  }

  public static void main(String[] arguments) {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    Map<String, Layout> layouts = new HashMap<>();
    for (Scanner input = new Scanner(System.in); input.hasNextLine();) {
      String[] fields = input.nextLine().split(",");
      int keyBits = 4 * fields[1].length(), count = Integer.parseInt(fields[3]);
      Layout layout =
          layouts.computeIfAbsent(fields[0] + keyBits, id -> create(fields[0], keyBits));
      long evenKey = Long.parseUnsignedLong(fields[1], 0, 16, 16);
      long oddKey = Long.parseUnsignedLong(fields[1].repeat(2), 16, 32, 16);
      long block = Long.parseUnsignedLong(fields[2], 16);
      long start = clock.getCurrentThreadCpuTime();
      block = chain(layout, evenKey, oddKey, block, count);
      long nanoseconds = clock.getCurrentThreadCpuTime() - start;
      System.out.println(Long.toHexString(block) + "," + nanoseconds);
    }
  }
}
