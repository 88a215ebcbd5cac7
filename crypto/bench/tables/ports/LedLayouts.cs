// The LED layouts of Raza et al. in C#. None is constant time. ../led_layouts.h describes the
// layouts, and compare_ports.py the requests that this program answers.
//
// A block is a grid of 4 by 4 nibbles, filled row by row from the most significant. A unit is
// `bits` adjacent bits of a row: one nibble or two.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class LedLayouts {
  // Mono inlines only the smallest methods unless it is asked.
  const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;

  static readonly int[] Sbox = { 12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2 };
  static readonly int[] NoSbox = Enumerable.Range(0, 16).ToArray();
  static readonly int[] InverseSbox = Array.ConvertAll(NoSbox, x => Array.IndexOf(Sbox, x));
  static readonly int[] Matrix = { 4, 1, 2, 2, 8, 6, 5, 6, 11, 14, 10, 9, 2, 2, 15, 11 };
  static readonly int[] InverseMatrix = { 12, 12, 13, 4, 3, 8, 4, 5, 7, 6, 2, 14, 13, 9, 9, 13 };

  // Doubles a nibble in GF(16), modulo x^4 + x + 1.
  [MethodImpl(Inline)]
  static int Twice(int x) => x << 1 ^ (x >> 3) * 0x13;

  static int Multiply(int factor, int x) {
    return factor == 0 ? 0 : (factor & 1) * x ^ Multiply(factor >> 1, Twice(x));
  }

  static long[] RoundConstants(int keyBits) {
    var constants = new long[keyBits == 64 ? 32 : 48];
    for (int round = 0, counter = 0; round < constants.Length; round++) {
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
  static byte[] Products(int[] sbox, int factor, int bits) {
    var table = new byte[1 << bits];
    for (int x = 0; x < table.Length; x++) {
      for (int at = 0; at < bits; at += 4)
        table[x] |= (byte)(Multiply(factor, sbox[x >> at & 15]) << at);
    }
    return table;
  }

  // Returns a table for each entry of `matrix`. Equal entries share one.
  static byte[][] MatrixProducts(int[] sbox, int[] matrix, int bits) {
    var tables = matrix.Distinct().ToDictionary(f => f, f => Products(sbox, f, bits));
    return Array.ConvertAll(matrix, factor => tables[factor]);
  }

  // Returns the four rows' tables, end to end. Each maps a unit to its share of the mixed column.
  static int[] ColumnShares(int bits) {
    byte[][] products = MatrixProducts(Sbox, Matrix, bits);
    var shares = new int[4 << bits];
    for (int i = 0; i < 16; i++) {
      for (int x = 0; x < 1 << bits; x++)
        shares[i % 4 << bits | x] |= products[i][x] << i / 4 * bits;
    }
    return shares;
  }

  // Returns a column of units as a word, with row 0 lowest.
  [MethodImpl(Inline)]
  static int PackColumn(long block, int column, int bits) {
    long x = block >> 16 - bits * (column + 1), mask = (1 << bits) - 1;
    return (int)(x >> 48 & mask | (x >> 32 & mask) << bits | (x >> 16 & mask) << 2 * bits |
                 (x & mask) << 3 * bits);
  }

  [MethodImpl(Inline)]
  static long UnpackColumn(int word, int column, int bits) {
    long mask = (1 << bits) - 1;
    long x = (word & mask) << 48 | (word >> bits & mask) << 32 | (word >> 2 * bits & mask) << 16 |
             word >> 3 * bits & mask;
    return x << 16 - bits * (column + 1);
  }

  static int[] PackColumns(long[] blocks, int column, int bits) {
    return Array.ConvertAll(blocks, block => PackColumn(block, column, bits));
  }

  abstract class Layout {
    // Processes one block. LED's steps add the two subkeys alternately.
    public abstract long Crypt(long evenKey, long oddKey, long block);
  }

  // The layouts that have a byte for each unit, stored column by column. They reuse their arrays,
  // so that no garbage collection is timed.
  abstract class ByteLayout : Layout {
    readonly int bits;
    protected readonly byte[][] keys;
    // Each round's constant, for the column of units in which it changes.
    protected readonly int[] changing;
    protected int fixedColumn;  // the constant of column 0, where that is a column of its own
    protected byte[] state, next;

    protected ByteLayout(long[] constants, int bits) {
      this.bits = bits;
      keys = new[] { new byte[64 / bits], new byte[64 / bits] };
      state = new byte[64 / bits];
      next = new byte[64 / bits];
      changing = PackColumns(constants, bits == 4 ? 1 : 0, bits);
      fixedColumn = PackColumn(constants[0], 0, 4);
    }

    // Applies the S-boxes, the row rotation and the matrix.
    protected abstract void Round();

    public override long Crypt(long evenKey, long oddKey, long block) {
      Load(evenKey, oddKey, block);
      for (int round = 0; round < changing.Length; round++) {
        AddKeyAndConstant(round);
        Round();
      }
      return Unpack() ^ evenKey;
    }

    protected void Load(long evenKey, long oddKey, long block) {
      Pack(evenKey, keys[0]);
      Pack(oddKey, keys[1]);
      Pack(block, state);
    }

    protected void Pack(long block, byte[] units) {
      for (int i = 0; i < units.Length; i++) units[i] = (byte)(block >> BitOf(i) & (1 << bits) - 1);
    }

    protected long Unpack() {
      long block = 0;
      for (int i = 0; i < state.Length; i++) block |= (long)state[i] << BitOf(i);
      return block;
    }

    [MethodImpl(Inline)]
    int BitOf(int unit) => 64 - 16 * (unit & 3) - bits * ((unit >> 2) + 1);

    protected void AddKeyAndConstant(int round) {
      byte[] x = state, key = keys[round >> 2 & 1];
      if ((round & 3) == 0) {
        for (int i = 0; i < x.Length; i++) x[i] ^= key[i];
      }
      for (int row = 0, word = changing[round]; row < 4; row++) {
        if (bits == 8) {
          x[row] ^= (byte)(word >> 8 * row);
        } else {
          x[row] ^= (byte)(fixedColumn >> 4 * row & 15);
          x[4 + row] ^= (byte)(word >> 4 * row & 15);
        }
      }
    }

    // Stores the matrix `t` times the column (a, b, c, d) in the next state, from index `at`.
    [MethodImpl(Inline)]
    protected void MixColumn(byte[][] t, int at, int a, int b, int c, int d) {
      byte[] y = next;
      y[at] = (byte)(t[0][a] ^ t[1][b] ^ t[2][c] ^ t[3][d]);
      y[at + 1] = (byte)(t[4][a] ^ t[5][b] ^ t[6][c] ^ t[7][d]);
      y[at + 2] = (byte)(t[8][a] ^ t[9][b] ^ t[10][c] ^ t[11][d]);
      y[at + 3] = (byte)(t[12][a] ^ t[13][b] ^ t[14][c] ^ t[15][d]);
    }

    // Rotates each row r of nibbles left by r * `cells`, and then applies the matrix `t`.
    protected void MixNibbles(byte[][] t, int cells) {
      byte[] x = state;
      for (int i = 0, step = 4 * cells + 1; i < 16; i += 4)
        MixColumn(t, i, x[i], x[i + step & 15], x[i + 2 * step & 15], x[i + 3 * step & 15]);
      Advance();
    }

    [MethodImpl(Inline)]
    protected void Advance() {
      byte[] old = state;
      state = next;
      next = old;
    }
  }

  sealed class Serial : ByteLayout {
    readonly byte[] sbox = Products(Sbox, 1, 4);

    public Serial(long[] constants) : base(constants, 4) {}

    protected override void Round() {
      byte[] x = state, y = next;
      for (int i = 0; i < 16; i += 4) {
        int a = sbox[x[i]], b = sbox[x[i + 5 & 15]];
        int c = sbox[x[i + 10 & 15]], d = sbox[x[i + 15 & 15]];
        y[i] = (byte)(a = b ^ Twice(Twice(a) ^ c ^ d));
        y[i + 1] = (byte)(b = c ^ Twice(Twice(b) ^ d ^ a));
        y[i + 2] = (byte)(c = d ^ Twice(Twice(c) ^ a ^ b));
        y[i + 3] = (byte)(a ^ Twice(Twice(d) ^ b ^ c));
      }
      Advance();
    }
  }

  sealed class Bits4 : ByteLayout {
    readonly byte[][] tables = MatrixProducts(Sbox, Matrix, 4);

    public Bits4(long[] constants) : base(constants, 4) {}

    protected override void Round() => MixNibbles(tables, 1);
  }

  // Decryption 1 has separate tables for the matrix and the S-boxes.
  class Decryption1 : ByteLayout {
    readonly byte[] sbox = Products(InverseSbox, 1, 4);
    protected readonly byte[][] unmix = MatrixProducts(NoSbox, InverseMatrix, 4);

    public Decryption1(long[] constants) : base(constants, 4) {}

    public override long Crypt(long evenKey, long oddKey, long block) {
      Load(evenKey, oddKey, block ^ evenKey);
      for (int round = changing.Length - 1; round >= 0; round--) {
        Round();
        AddKeyAndConstant(round);
      }
      return Unpack();
    }

    protected override void Round() {
      MixNibbles(unmix, 0);
      Unsubstitute();
    }

    // Undoes the row rotation and the S-boxes.
    protected void Unsubstitute() {
      byte[] x = state, y = next;
      for (int i = 0; i < 16; i++) y[i] = sbox[x[13 * i & 15]];
      Advance();
    }
  }

  // Decryption 2 merges each round's S-boxes with the next round's matrix. The keys and constants
  // that lie between the two must therefore pass through the inverse matrix too.
  sealed class Decryption2 : Decryption1 {
    readonly byte[][] merged = MatrixProducts(InverseSbox, InverseMatrix, 4);
    readonly long firstConstant;

    public Decryption2(long[] constants) : base(constants) {
      firstConstant = constants[0];
      for (int round = 0; round < constants.Length; round++) {
        Pack(constants[round], state);
        MixNibbles(unmix, 0);
        fixedColumn = PackColumn(Unpack(), 0, 4);
        changing[round] = PackColumn(Unpack(), 1, 4);
      }
    }

    public override long Crypt(long evenKey, long oddKey, long block) {
      for (int i = 0; i < 2; i++) {
        Pack(i == 0 ? evenKey : oddKey, state);
        MixNibbles(unmix, 0);
        Buffer.BlockCopy(state, 0, keys[i], 0, 16);
      }
      Pack(block ^ evenKey, state);
      MixNibbles(unmix, 0);
      for (int round = changing.Length - 1; round > 0; round--) {
        Round();
        AddKeyAndConstant(round);
      }
      Unsubstitute();
      return Unpack() ^ firstConstant ^ evenKey;
    }

    protected override void Round() => MixNibbles(merged, 3);
  }

  sealed class Bits8 : ByteLayout {
    readonly byte[][] tables = MatrixProducts(Sbox, Matrix, 8);

    public Bits8(long[] constants) : base(constants, 8) {}

    protected override void Round() {
      byte[] x = state;
      for (int i = 0; i < 8; i += 4) {
        int other = 4 - i;
        int b = (x[i + 1] & 15) << 4 | x[other + 1] >> 4;
        int d = (x[other + 3] & 15) << 4 | x[i + 3] >> 4;
        MixColumn(tables, i, x[i], b, x[other + 2], d);
      }
      Advance();
    }
  }

  sealed class Bits16 : Layout {
    readonly ushort[] shares = Array.ConvertAll(ColumnShares(4), share => (ushort)share);
    readonly int[] changing;
    readonly int fixedColumn;

    public Bits16(long[] constants) {
      changing = PackColumns(constants, 1, 4);
      fixedColumn = PackColumn(constants[0], 0, 4);
    }

    // Mixes row 0 of `a`, row 1 of `b`, row 2 of `c` and row 3 of `d` into a column.
    [MethodImpl(Inline)]
    static int Mix(ushort[] t, int a, int b, int c, int d) {
      return t[a & 15] ^ t[16 + (b >> 4 & 15)] ^ t[32 + (c >> 8 & 15)] ^ t[48 + (d >> 12 & 15)];
    }

    // Returns the four columns side by side.
    static long Pack(long block) {
      long columns = 0;
      for (int i = 0; i < 4; i++) columns |= (long)PackColumn(block, i, 4) << 16 * i;
      return columns;
    }

    public override long Crypt(long evenKey, long oddKey, long block) {
      long even = Pack(evenKey), odd = Pack(oddKey), x = Pack(block);
      int a = (int)x, b = (int)(x >> 16), c = (int)(x >> 32), d = (int)(x >> 48);
      for (int round = 0; round < changing.Length; round++) {
        if ((round & 3) == 0) {
          long key = (round & 4) == 0 ? even : odd;
          a ^= (int)key;
          b ^= (int)(key >> 16);
          c ^= (int)(key >> 32);
          d ^= (int)(key >> 48);
        }
        int p = a ^ fixedColumn, q = b ^ changing[round], r = c, s = d;
        a = Mix(shares, p, q, r, s);
        b = Mix(shares, q, r, s, p);
        c = Mix(shares, r, s, p, q);
        d = Mix(shares, s, p, q, r);
      }
      return UnpackColumn(a, 0, 4) ^ UnpackColumn(b, 1, 4) ^ UnpackColumn(c, 2, 4) ^
             UnpackColumn(d, 3, 4) ^ evenKey;
    }
  }

  sealed class Bits32 : Layout {
    readonly int[] shares = ColumnShares(8), changing;

    public Bits32(long[] constants) {
      changing = PackColumns(constants, 0, 8);
    }

    // Returns the next value of the word `x`. The rotated rows take nibbles from the `other` word.
    [MethodImpl(Inline)]
    static int Mix(int[] t, int x, int other) {
      return t[x & 255] ^ t[256 + (x >> 4 & 0xf0 | other >> 12 & 15)] ^
             t[512 + (other >> 16 & 255)] ^ t[768 + (other >> 20 & 0xf0 | x >> 28 & 15)];
    }

    public override long Crypt(long evenKey, long oddKey, long block) {
      int evenLeft = PackColumn(evenKey, 0, 8), evenRight = PackColumn(evenKey, 1, 8);
      int oddLeft = PackColumn(oddKey, 0, 8), oddRight = PackColumn(oddKey, 1, 8);
      int left = PackColumn(block, 0, 8), right = PackColumn(block, 1, 8);
      for (int round = 0; round < changing.Length; round++) {
        if ((round & 3) == 0) {
          left ^= (round & 4) == 0 ? evenLeft : oddLeft;
          right ^= (round & 4) == 0 ? evenRight : oddRight;
        }
        int old = left ^ changing[round];
        left = Mix(shares, old, right);
        right = Mix(shares, right, old);
      }
      return UnpackColumn(left, 0, 8) ^ UnpackColumn(right, 1, 8) ^ evenKey;
    }
  }

  sealed class Bits64 : Layout {
    readonly long[] tables = new long[8 * 256], constants;  // the lowest byte's table is first

    public Bits64(long[] constants) {
      this.constants = constants;
      int[] shares = ColumnShares(4);
      for (int cell = 0; cell < 16; cell++) {
        int row = cell / 4, column = cell - row & 3, bit = 60 - 4 * cell;
        for (int x = 0; x < 256; x++)
          tables[bit / 8 * 256 + x] ^=
              UnpackColumn(shares[16 * row + (x >> bit % 8 & 15)], column, 4);
      }
    }

    public override long Crypt(long evenKey, long oddKey, long x) {
      long[] t = tables;
      for (int round = 0; round < constants.Length; round++) {
        if ((round & 3) == 0)
          x ^= (round & 4) == 0 ? evenKey : oddKey;
        x ^= constants[round];
        int low = (int)x, high = (int)(x >> 32);
        x = t[low & 255] ^ t[256 + (low >> 8 & 255)] ^ t[512 + (low >> 16 & 255)] ^
            t[768 + (low >> 24 & 255)] ^ t[1024 + (high & 255)] ^ t[1280 + (high >> 8 & 255)] ^
            t[1536 + (high >> 16 & 255)] ^ t[1792 + (high >> 24 & 255)];
      }
      return x ^ evenKey;
    }
  }

  static Layout Create(string name, int keyBits) {
    var factories = new Dictionary<string, Func<long[], Layout>>();
    factories["4-bit serial"] = constants => new Serial(constants);
    factories["4-bit"] = constants => new Bits4(constants);
    factories["8-bit"] = constants => new Bits8(constants);
    factories["16-bit"] = constants => new Bits16(constants);
    factories["32-bit"] = constants => new Bits32(constants);
    factories["64-bit"] = constants => new Bits64(constants);
    factories["decryption 1"] = constants => new Decryption1(constants);
    factories["decryption 2"] = constants => new Decryption2(constants);
    return factories[name](RoundConstants(keyBits));
  }

  static long Chain(Layout layout, long evenKey, long oddKey, long block, int count) {
    for (int i = 0; i < count; i++) block = layout.Crypt(evenKey ^ i, oddKey ^ i, block);
    return block;
  }

  // The class library has no precise clock for a thread's CPU time, so this calls 64-bit Linux's.
  [DllImport("libc")]
  static extern int clock_gettime(int clock, [Out] long[] time);

  static long ThreadNanoseconds() {
    const int ThreadCpuClock = 3;
    var time = new long[2];
    if (clock_gettime(ThreadCpuClock, time) != 0)
      throw new SystemException("no thread CPU clock");
    return time[0] * 1000000000 + time[1];
  }

  static void Main() {
    var layouts = new Dictionary<string, Layout>();
    for (string line; (line = Console.ReadLine()) != null;) {
      string[] fields = line.Split(',');
      int keyBits = 4 * fields[1].Length, count = int.Parse(fields[3]);
      string id = fields[0] + keyBits, repeatedKey = fields[1] + fields[1];
      if (!layouts.ContainsKey(id))
        layouts[id] = Create(fields[0], keyBits);
      Layout layout = layouts[id];
      long evenKey = Convert.ToInt64(repeatedKey.Substring(0, 16), 16);
      long oddKey = Convert.ToInt64(repeatedKey.Substring(16, 16), 16);
      long block = Convert.ToInt64(fields[2], 16);
      long start = ThreadNanoseconds();
      block = Chain(layout, evenKey, oddKey, block, count);
      long nanoseconds = ThreadNanoseconds() - start;
      Console.WriteLine($"{block:x},{nanoseconds}");
    }
  }
}
