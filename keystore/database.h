// SQLite, owned by RAII types. Every failure throws Error, naming the file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "util/files.h"
#include "util/hex.h"

struct sqlite3;
struct sqlite3_stmt;

namespace slicegate::keystore {

// For one thread at a time.
class Database {
 public:
  explicit Database(Path path);

  void execute(const char* sql);
  [[nodiscard]] std::int64_t query_number(const char* sql);
  // A consistent copy, in a file that does not exist yet.
  void copy_to(const Path& path);
  // All or nothing.
  void replace_with(const Database& other);
  // By the last statement.
  [[nodiscard]] int rows_changed() const;
  [[nodiscard]] const Path& path() const { return path_; }

 private:
  friend class Patch;
  friend class Statement;
  friend class Transaction;
  void check(int result) const;

  Path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(Database& database, std::string_view sql);

  // Starts again with these parameters. Text and bytes must last until the rows have been read.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  // Whether there is another row.
  bool step();

  // Of the current row.
  [[nodiscard]] std::int64_t number(int column) const;
  [[nodiscard]] std::optional<std::int64_t> optional_number(int column) const;
  [[nodiscard]] ByteView bytes(int column) const;
  [[nodiscard]] std::string_view text(int column) const { return as_text(bytes(column)); }

 private:
  void reset();
  void bind(int index, std::int64_t number);
  void bind(int index, const std::optional<std::int64_t>& number);
  void bind(int index, std::string_view text);
  void bind(int index, ByteView bytes);

  Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

// Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  // Durable when it returns.
  void commit() { database_.execute("COMMIT"); }

 private:
  Database& database_;
};

}  // namespace slicegate::keystore
