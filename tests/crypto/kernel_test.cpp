// One suite over every cipher, engine and instruction set.
#include "crypto/kernel.h"

#include <gtest/gtest.h>

#include <memory>
#include <set>

#include "crypto/bytes.h"
#include "crypto/ciphers/registry.h"
#include "crypto/targets/dispatch.h"
#include "tests/support/vectors.h"

namespace slicegate::crypto {
namespace {

struct Lane {
  KeyRef key;
};

void run(const Kernel& kernel, Cipher cipher, std::span<const ExpandedKey> keys,
         std::vector<Block>& blocks) {
  std::vector<Lane> lanes;
  for (const ExpandedKey& key : keys) lanes.push_back({key.ref()});
  const auto workspace = std::make_unique<Workspace>();
  kernel.load(cipher, LaneKeys(std::span<const Lane>(lanes)), *workspace);
  kernel.crypt(cipher, *workspace, blocks.data());
}

std::string describe(const Kernel& kernel, Direction direction) {
  return std::string(name(kernel.engine)) + " of " + std::to_string(kernel.lanes) + " lanes, " +
         std::string(name(direction));
}

struct Vector {
  Key key;
  std::uint64_t plaintext, ciphertext;
};

std::vector<Vector> vectors_of(Cipher cipher) {
  std::vector<Vector> vectors;
  for (const auto& row : test::read_vectors("blocks.json")) {
    if (row["cipher"].get<std::string>() != name(cipher)) continue;
    vectors.push_back({make_key(cipher, test::hex(row["key"])),
                       number_from_hex(row["plaintext"].get<std::string>()).value(),
                       number_from_hex(row["ciphertext"].get<std::string>()).value()});
  }
  return vectors;
}

TEST(Reference, AgreesWithTheVectors) {
  for (const Cipher cipher : kCiphers) {
    SCOPED_TRACE(name(cipher));
    const auto vectors = vectors_of(cipher);
    EXPECT_FALSE(vectors.empty());
    for (const auto& [key, plaintext, ciphertext] : vectors) {
      EXPECT_EQ(reference(cipher, Direction::encrypt, key, plaintext), ciphertext);
      EXPECT_EQ(reference(cipher, Direction::decrypt, key, ciphertext), plaintext);
    }
    const Key known = make_key(cipher, std::span(kKnownKey.bytes).first(key_bytes(cipher)));
    EXPECT_EQ(to_hex(reference(cipher, Direction::encrypt, known, kKnownPlaintext)),
              to_hex(known_ciphertext(cipher)));
  }
}

TEST(Key, OfTheWrongSizeIsRefused) {
  EXPECT_THROW(make_key(Cipher::present_80, Bytes(16)), std::invalid_argument);
}

class Kernels : public testing::TestWithParam<std::tuple<Cipher, Target>> {
 protected:
  void SetUp() override {
    if (!is_supported(target)) GTEST_SKIP() << "this CPU lacks " << name(target);
  }

  const Cipher cipher = std::get<0>(GetParam());
  const Target target = std::get<1>(GetParam());
};

TEST_P(Kernels, AgreeWithTheVectors) {
  for (const auto& [key, plaintext, ciphertext] : vectors_of(cipher)) {
    const std::array keys{ExpandedKey(cipher, key)};
    for (const Direction direction : kDirections) {
      const bool forward = direction == Direction::encrypt;
      for (const Kernel& kernel : kernels(cipher, target, direction)) {
        std::vector<Block> blocks(kernel.lanes, big_endian(forward ? plaintext : ciphertext));
        run(kernel, cipher, keys, blocks);
        EXPECT_EQ(blocks, std::vector(kernel.lanes, big_endian(forward ? ciphertext : plaintext)))
            << describe(kernel, direction);
      }
    }
  }
}

TEST_P(Kernels, AgreeWithTheReferenceAtEveryFill) {
  std::mt19937_64 random(1);
  std::vector<ExpandedKey> keys;
  std::vector<Block> input;
  for (std::size_t lane = 0; lane < kMaxLanes; ++lane) {
    keys.emplace_back(cipher, test::random_key(random, cipher));
    input.push_back(random());
  }
  for (const Direction direction : kDirections) {
    std::vector<Block> own_key, first_key;
    for (std::size_t lane = 0; lane < kMaxLanes; ++lane) {
      const auto under = [&](const ExpandedKey& key) {
        return big_endian(reference(cipher, direction, *key.ref().key, big_endian(input[lane])));
      };
      own_key.push_back(under(keys[lane]));
      first_key.push_back(under(keys[0]));
    }
    for (const Kernel& kernel : kernels(cipher, target, direction)) {
      for (std::size_t count = 1; count <= kernel.lanes; ++count) {
        std::vector<Block> blocks(input.data(), input.data() + kernel.lanes);
        run(kernel, cipher, std::span(keys).first(count), blocks);
        const auto& expected = count == 1 ? first_key : own_key;
        blocks.resize(count == 1 ? kernel.lanes : count);
        ASSERT_TRUE(std::equal(blocks.begin(), blocks.end(), expected.begin()))
            << describe(kernel, direction) << ", " << count << " keys";
      }
    }
  }
}

TEST_P(Kernels, AreCompiledForTheirTargetAndOrderedByLanes) {
  const KernelList list = kernels(cipher, target, Direction::encrypt);
  EXPECT_TRUE(std::ranges::is_sorted(list, {}, &Kernel::lanes));
  std::set<Engine> engines;
  for (const Kernel& kernel : list) {
    EXPECT_EQ(kernel.target, target);
    engines.insert(kernel.engine);
  }
  EXPECT_TRUE(engines.contains(Engine::table) && engines.contains(Engine::wide));
  EXPECT_EQ(engines.contains(Engine::vperm), target != Target::scalar);
}

INSTANTIATE_TEST_SUITE_P(All, Kernels,
                         testing::Combine(testing::ValuesIn(kCiphers),
                                          testing::ValuesIn(kBuiltTargets)),
                         [](const auto& each) {
                           return test::test_name(name(std::get<0>(each.param))) + "_" +
                                  test::test_name(name(std::get<1>(each.param)));
                         });

}  // namespace
}  // namespace slicegate::crypto
